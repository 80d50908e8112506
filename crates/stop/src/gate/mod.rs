//! Gathers what is known of a session at its stop. `checks` and `lists` find what is open, and
//! `ending` decides what becomes of the agent.

mod checks;
mod dependents;
mod elsewhere;
mod ending;
mod failed;
mod lists;
mod reasons;
mod standing;
mod work;

use std::path::Path;
use std::time::{Duration, Instant};

use tollbar_model::Attendance;
use tollbar_model::limits::stop::{ALL_CHECKS_TIME, CHECK_TIME, GATE_TIME};
use tollbar_policy::Policy;
use tollbar_repo::Disk;
use tollbar_session::calls::Milestone;
use tollbar_session::{Author, Base, Changed, ContentId, Journal, Session, Snapshot};
use tollbar_store::after;

use crate::checks::CheckOrigin;
use crate::entries::Ran;
use crate::evidence::Recognizer;
use crate::files::Family;
use crate::notes::{self, Memory, Notes};
use crate::runs::{Run, RunResult};
use crate::transcript::History;
use crate::{Error, Judgement, Options};

/// With no session to end it, a project's memory of passes is dropped after this long.
const PROJECT_MEMORY: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Request<'a> {
    pub root: &'a Path,
    pub policy: &'a Policy,
    pub session: Option<&'a str>,
    pub transcript: Option<&'a Path>,
    pub asker: Asker,
    pub attendance: Attendance,
    pub options: Options,
    /// Opens the session, or without one the project's own journal.
    pub open: &'a dyn Fn() -> tollbar_session::Result<Session>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asker {
    Hook,
    /// `tollbar status`, which is about the whole project and counts no blocks.
    Person,
    /// `tollbar review`, which is about all of one session's work, even what was raised before.
    Review,
}

/// How the gate knows what the session did.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Witness {
    Journal,
    Transcript,
    None,
}

pub struct Gate<'a> {
    request: &'a Request<'a>,
    disk: Disk,
    memory: Memory,
    witness: Witness,
    /// Part of the session is in neither the journal nor a transcript.
    has_gap: bool,
    /// Files that a transcript shows to have been edited, beside those that the tree shows.
    edited: Vec<String>,
    pub check_broke: bool,
}

impl<'a> Gate<'a> {
    /// Holds the session's lock until the gate is dropped.
    pub fn open(request: &'a Request) -> Result<Self, Error> {
        let (root, disk) = (request.root, Disk::new());
        if !root.is_dir() {
            return Err(Error::NoProject(root.to_owned()));
        }
        let mut session = (request.open)()?;
        let journal = session.journal.clone();
        // This also shows whether the journal can still be written.
        journal.append(&Milestone::Stopping);
        let known = journal.summary::<Notes>();
        let is_recent = known.began.is_some_and(|began| after(began, PROJECT_MEMORY) > journal.now());
        let is_known = session.tree().is_some_and(|tree| tree.relative(root).is_some());
        let is_new = !(is_known && (request.session.is_some() || is_recent));
        let (calls, is_witnessed) = (session.calls(), known.witnessed && !is_new);
        let has_gap = request.session.is_some() && (journal.gap().is_some() || journal.fault().is_some());
        let history = request.transcript.filter(|_| !is_witnessed || has_gap).and_then(|transcript| {
            History::read(transcript, root, &Recognizer::new(Some(request.policy), root, &disk), &disk)
        });
        if is_new {
            let revision = history.as_ref().map_or("HEAD".into(), History::first_revision);
            session.begin_tree(root, Base::at(&disk, root, &revision));
        }
        let mut tree = session.into_tree().expect("it was known, or has just begun");

        let (witness, (mut memory, edited)) = if let Some(history) = history {
            (Witness::Transcript, history.apply(tree, is_new, &disk)?)
        } else {
            let mut changes = tree.look(&disk)?;
            for change in &mut changes {
                change.author =
                    if is_new && !tree.has_git() { Author::Earlier } else { calls.bystander(&change.path) };
            }
            tree.record(Changed { changes, ..Changed::default() });
            let mut memory = Memory::of(tree);
            if !memory.notes.witnessed {
                memory.notes.runs.keep_only_own_passes();
            }
            (if is_witnessed { Witness::Journal } else { Witness::None }, (memory, Vec::new()))
        };
        let has_gap = request.session.is_some()
            && witness != Witness::Transcript
            && (has_gap || journal.gap().is_some());
        // Where records of changes are lost, a run may only seem to have come before them.
        if has_gap {
            memory.notes.runs.forget_old_failures();
        }
        Ok(Self { request, disk, memory, witness, has_gap, edited, check_broke: false })
    }

    fn journal(&self) -> &Journal {
        self.memory.tree.journal()
    }

    /// The gate of a session as its journal has it, without a look at the files.
    pub fn of_journal(request: &'a Request) -> Result<Option<Self>, Error> {
        let Some(tree) = (request.open)()?.into_tree() else { return Ok(None) };
        let (has_gap, memory) = (tree.journal().gap().is_some(), Memory::of(tree));
        let (disk, witness, edited) = (Disk::new(), Witness::Journal, Vec::new());
        Ok(Some(Self { request, disk, memory, witness, has_gap, edited, check_broke: false }))
    }

    pub fn last_stop(&self) -> Option<(u64, Judgement)> {
        self.memory.notes.concluded.clone()
    }

    pub fn tree_id(&self) -> ContentId {
        notes::fingerprint(&self.memory.tree.snapshot())
    }

    /// Runs the checks that lack evidence, where that is allowed. The lock is given up meanwhile, so
    /// that the session's other hooks go on. `announce` is given each command before it runs.
    pub fn run_due_checks(self, announce: &dyn Fn(&str)) -> Result<Self, Error> {
        let due = self.due_checks();
        if due.is_empty() {
            return Ok(self);
        }
        let (request, before) = (self.request, self.memory.tree.snapshot());
        let root = self.memory.tree.root().to_owned();
        drop(self);

        let began = Instant::now();
        let mut results = Vec::new();
        for check in &due {
            let time = match check.origin {
                CheckOrigin::Policy { timeout: Some(timeout), .. } => timeout,
                _ => CHECK_TIME.min(ALL_CHECKS_TIME.saturating_sub(began.elapsed())),
            };
            (request.options.allow_time)(time.saturating_add(GATE_TIME));
            announce(&check.shown());
            results.push(check.run(&root, time));
        }
        (request.options.allow_time)(GATE_TIME);

        let mut gate = Self::open(request)?;
        // What a check leaves behind belongs to its run. Code that changed meanwhile does not.
        let now = gate.memory.tree.snapshot();
        let changed = before.differences(&now).into_iter().filter(|path| Family::of(path).is_some());
        let doubted: Vec<String> =
            changed.filter(|_| gate.witness != Witness::None).map(str::to_owned).collect();
        for (check, result) in due.iter().zip(results) {
            gate.check_broke |= matches!(result, RunResult::Unverified(_));
            let run = Run::of(check, Snapshot::default(), result);
            let ran = Ran { run, doubted: doubted.clone(), began: None };
            gate.journal().append(&ran);
            gate.memory.notes.add_run(ran);
        }
        Ok(gate)
    }
}
