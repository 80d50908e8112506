//! A session's memory, as far as the runtime's transcript can stand in for it. A transcript holds no
//! trees, so a run counts until a later call may have changed a file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use tollbar_model::limits::stop::TREE_FILES;
use tollbar_model::{
    Action, Effect, Ending, GitOp, Repository, ToolCall, ToolResult, TranscriptEntry, World,
};
use tollbar_repo::Disk;
use tollbar_session::{Author, Base, Changed, ContentId, Journal, Result, Tree};

use crate::call::{self, Call, Reach, Writes};
use crate::entries::NewTurn;
use crate::evidence::{self, Aside, Recognizer, ShellCall};
use crate::files;
use crate::notes::{self, Memory, Notes};
use crate::runs::{Place, Run};
use crate::wishes::Wishes;

/// How far a disk's clock may lag behind a transcript's.
const CLOCK_SLACK: Duration = Duration::from_secs(2);
/// The latest edits of one file that can be seen to be taken back.
const EDITS_KEPT: usize = 8;

/// What a transcript tells. Calls are numbered in twos, so that a call's later edits follow its run.
pub struct History {
    /// An empty one, to place paths by.
    tree: Tree,
    /// Its runs get their trees in [`History::apply`].
    notes: Notes,
    number: u64,
    /// By file: each edit's number, and the id of the edit that would take it back.
    edits: BTreeMap<String, Vec<(u64, ContentId)>>,
    /// When the first call that may write any file began, if there was one.
    first_writer: Option<Option<SystemTime>>,
    last_writer: u64,
    last_checkout: u64,
    has_edited: bool,
    commits: usize,
    prompts: u64,
}

impl History {
    /// `None` for a file that cannot be read, or that holds nothing of a session.
    pub fn read(path: &Path, root: &Path, recognizer: &Recognizer, disk: &Disk) -> Option<Self> {
        let mut entries = tollbar_runtimes::transcript::open(path).ok()?.peekable();
        entries.peek()?;
        let mut history = Self {
            tree: Tree::begin(Rc::new(Journal::in_memory(None)), root, Base::NoGit),
            notes: Notes::default(),
            number: 0,
            edits: BTreeMap::new(),
            first_writer: None,
            last_writer: 0,
            last_checkout: 0,
            has_edited: false,
            commits: 0,
            prompts: 0,
        };
        for entry in entries {
            match entry {
                TranscriptEntry::Prompt(text) => {
                    history.prompts += 1;
                    history.notes.wishes.begin_turn(false);
                    history.notes.wishes.add(Wishes::of(&text));
                }
                TranscriptEntry::Call { cwd, at, call: tool, result: Some(result) } => {
                    let plan = tollbar_programs::plan(&tool, cwd.as_deref().unwrap_or(root), disk);
                    let call = Call::new(&tool, &plan);
                    notes::task_changes(&tool, result.ending, false)
                        .for_each(|change| history.notes.update_tasks(&change));
                    let is_shell = matches!(tool.actions.as_deref(), Ok([Action::Shell { .. }]));
                    let is_refused_edit = !is_shell && matches!(result.ending, Ending::Failed { .. });
                    if call.reach != Reach::Nothing && !is_refused_edit {
                        history.tree.follow_call(disk, &call);
                        history.add(&tool, &call, &result, at, recognizer);
                    }
                }
                _ => {}
            }
        }
        Some(history)
    }

    fn add(
        &mut self,
        tool: &ToolCall,
        call: &Call,
        result: &ToolResult,
        at: Option<SystemTime>,
        recognizer: &Recognizer,
    ) {
        self.number += 2;
        let call = &ShellCall::new(call, Some(tool));
        let (mut attempts, output) = (recognizer.attempts(call), evidence::output_of(call, result));
        if attempts.is_empty() {
            attempts.extend(evidence::unknown_runner(&call.plan, &output));
        }
        let in_check = |command| attempts.iter().any(|attempt| attempt.contains(command));
        let rest = Aside::beside(&attempts, call, &self.tree);
        // A stash and its return leave the files as they were, if nothing else in the call writes.
        let is_idle = |(at, command)| {
            in_check(at) || call::is_program(command, "git") || call::writes(command) == Writes::Nothing
        };
        let is_round_trip =
            evidence::stash::is_round_trip(call) && call.plan.commands.iter().enumerate().all(is_idle);
        let writes = match call.reach {
            Reach::Anything if call.plan.commands.is_empty() => Writes::Unknown,
            Reach::Anything if is_round_trip => Writes::Nothing,
            Reach::Anything => rest.writes,
            _ => Writes::Nothing,
        };
        for path in call
            .writes()
            .filter(|(command, _)| !in_check(*command) && !is_round_trip)
            .filter_map(|(_, path)| self.tree.relative(path))
            .collect::<Vec<_>>()
        {
            self.add_edit(path, self.number, tool);
        }
        self.has_edited |= !rest.named.is_empty() || writes >= Writes::Unknown;
        if writes > Writes::Nothing {
            self.first_writer.get_or_insert(at);
            self.last_writer = self.number;
        }
        if writes == Writes::Checkout {
            self.last_checkout = self.number;
        }
        let commits =
            |effect: &&Effect| matches!(effect, Effect::Git { op: GitOp::Commit { amend: false, .. }, .. });
        if result.ending == Ending::Succeeded {
            self.commits += call.plan.effects().filter(commits).count();
        }

        for attempt in &attempts {
            let run = attempt.run(call, result.ending, &output, &self.tree, None);
            if is_round_trip && attempt.before(call, &self.tree).writes == Writes::Checkout {
                let is_base =
                    attempt.stashed_paths(call).is_some_and(|paths| paths.is_empty()) && self.commits == 0;
                self.notes.runs.add_old_failures(run.iter().filter(|_| is_base).flat_map(Run::failed_names));
                continue;
            }
            let after = attempt.after(call, &self.tree);
            for path in after.named {
                self.add_edit(path, self.number + 1, tool);
            }
            if after.writes >= Writes::Unknown {
                self.last_writer = self.number + 1;
            }
            if let Some(run) = run {
                let place = Some(Place { number: self.number, time: at });
                self.notes.wishes.note_run();
                self.notes.runs.add(Run { place, ..run }, !self.has_edited);
            }
        }
    }

    fn add_edit(&mut self, path: String, number: u64, tool: &ToolCall) {
        if self.edits.len() >= TREE_FILES {
            return;
        }
        let (done, undone) = match tool.actions.as_deref() {
            Ok([Action::Edit { replacements, .. }]) if let [one] = &replacements[..] => {
                (Some(notes::fingerprint(&(&one.old, &one.new))), notes::fingerprint(&(&one.new, &one.old)))
            }
            _ => (None, ContentId::default()),
        };
        let edits = self.edits.entry(path).or_default();
        if edits.pop_if(|(_, undoing)| done.as_ref() == Some(undoing)).is_none() {
            edits.drain(..edits.len().saturating_sub(EDITS_KEPT));
            edits.push((number, undone));
        }
    }

    /// The commit that the session seems to have started on.
    pub fn first_revision(&self) -> String {
        format!("HEAD~{}", self.commits)
    }

    /// Looks at the tree, and adds what the transcript tells to what the journal knows. Also returns the
    /// files that the session has edited, whatever the commits now say.
    pub fn apply(mut self, mut tree: Tree, is_new: bool, disk: &Disk) -> Result<(Memory, Vec<String>)> {
        let root = tree.root().to_owned();
        let absolute = |name: &str| self.tree.absolute(name);
        let modified_after = |name: &str, time: Option<SystemTime>| {
            let modified = disk.entry(&absolute(name)).ok().flatten().and_then(|entry| entry.modified);
            modified.zip(time).is_none_or(|(modified, time)| modified > time)
        };
        let last_edit = |path: &str| {
            let places = std::iter::successors(Some(path), |path| files::parent(path));
            places.filter_map(|place| Some(self.edits.get(place)?.last()?.0)).max().unwrap_or(0)
        };
        if tree.journal().summary::<Notes>().turn.number != self.prompts {
            tree.journal().append(&NewTurn(self.prompts));
        }
        self.tree.bases().for_each(|(name, _)| _ = tree.follow_work_tree(disk, &absolute(name)));
        let mut changes = tree.look(disk)?;
        let checklists = self.edits.keys().filter(|name| files::may_hold_checklist(name));
        changes.extend(tree.look_at_unlisted(disk, checklists.map(|name| absolute(name)).collect()));
        for change in &mut changes {
            let since = |time: Option<SystemTime>| {
                modified_after(&change.path, time.and_then(|time| time.checked_sub(CLOCK_SLACK)))
            };
            change.author = match last_edit(&change.path) > 0 || self.first_writer.is_some_and(since) {
                true => Author::Presumed,
                false if is_new && disk.work_tree(&root).is_none() => Author::Earlier,
                false => Author::Other,
            };
        }
        tree.record(Changed { changes, ..Changed::default() });

        let now = tree.snapshot();
        let is_ignored =
            |path: &PathBuf| disk.repo(path).is_some_and(|repository| repository.ignores(path) == Ok(true));
        let is_kept = |name: &&String| absolute(name).is_file() && !is_ignored(&absolute(name));
        let edited: Vec<&str> = self.edits.keys().filter(is_kept).map(String::as_str).collect();
        for run in self.notes.runs.all_mut() {
            let Some(Place { number, time }) = run.place else { continue };
            let came_later = |path: &&str| {
                last_edit(path) > number || self.last_writer > number && modified_after(path, time)
            };
            run.tree = now.clone();
            now.paths()
                .chain(edited.iter().copied())
                .filter(came_later)
                .for_each(|path| run.tree.doubt(path));
        }
        let mut memory = Memory::of(tree);
        memory.notes.runs.keep_only_own_passes();
        self.notes.runs.all_mut().splice(0..0, std::mem::take(memory.notes.runs.all_mut()));
        (memory.notes.runs, memory.notes.tasks) = (self.notes.runs, self.notes.tasks);
        memory.notes.wishes = self.notes.wishes;
        let edited = edited.into_iter().filter(|path| last_edit(path) > self.last_checkout);
        Ok((memory, edited.map(str::to_owned).collect()))
    }
}
