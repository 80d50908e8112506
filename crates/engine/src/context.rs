//! One event, with what every pipeline needs around it.

use std::cell::OnceCell;
use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use serde::Deserialize;
use serde_json::Value;
use tollbar_model::limits::audit::{LOGGED_COMMAND_BYTES, LOGGED_INPUT_BYTES};
use tollbar_model::{Action, Event, EventKind, Plan, ToolCall, World, text};
use tollbar_recording::{Described, Given, Observed, Places};
use tollbar_repo::Disk;
use tollbar_rules::case::{Case, action_digest};
use tollbar_session::calls::Announced;
use tollbar_session::{Journal, Result, Session, Start, Storage};
use tollbar_store::audit::{self, Entry};
use tollbar_store::{Key, State, redacted};

use crate::{Duty, Judge, Mode, Project, keep, recording, released};

/// A replay remembers this many sessions at one time.
const SESSIONS_IN_MEMORY: usize = 64;
/// Past this, the lines of a journal in memory are summarised and freed.
const JOURNAL_BYTES_IN_MEMORY: usize = 1 << 20;
const SUBJECT_CHARS: usize = 200;

pub struct Context<'a> {
    pub judge: &'a Judge,
    pub event: &'a Event,
    pub duty: Duty,
    pub started: Instant,
    project: OnceCell<Rc<Project>>,
    with_packages: OnceCell<Project>,
    sight: Sight<'a>,
}

/// What the interpreter and the rules look through.
enum Sight<'a> {
    Disk,
    Observed(Observed<'a>),
    Described(Described<'a>),
}

/// A call as it may be stored.
pub struct Fit {
    /// Redacted, and cut where it is long.
    pub input: Value,
    pub announced: Announced,
}

impl<'a> Context<'a> {
    /// Fails for a `given` that cannot be read.
    pub fn new(judge: &'a Judge, event: &'a Event, duty: Duty) -> serde_json::Result<Self> {
        let mut context = Self {
            judge,
            event,
            duty,
            started: Instant::now(),
            project: OnceCell::new(),
            with_packages: OnceCell::new(),
            sight: Sight::Disk,
        };
        context.sight = match (&event.given, &event.kind) {
            (Some(given), _) => {
                Sight::Described(Described::new(&judge.disk, Given::deserialize(given)?, context.places()))
            }
            (None, EventKind::BeforeTool(call)) if context.is_live() && duty != Duty::Observer => {
                let climbs = !event.cwd.starts_with(&context.project().root)
                    || call
                        .input
                        .as_object()
                        .into_iter()
                        .flatten()
                        .any(|(_, value)| value.as_str().is_some_and(|text| text.contains("..")));
                Sight::Observed(Observed::new(&judge.disk, Places { climbs, ..context.places() }))
            }
            _ => Sight::Disk,
        };
        Ok(context)
    }

    /// The world for reading secrets, of which a recording must note nothing.
    pub fn unobserved_world(&self) -> &dyn World {
        match &self.sight {
            Sight::Described(world) => world,
            _ => self.disk(),
        }
    }

    pub fn world(&self) -> &dyn World {
        match &self.sight {
            Sight::Disk => self.disk(),
            Sight::Observed(world) => world,
            Sight::Described(world) => world,
        }
    }

    pub fn observed(&self) -> Option<&Observed<'a>> {
        if let Sight::Observed(observed) = &self.sight { Some(observed) } else { None }
    }

    pub fn given(&self) -> Option<&Given> {
        if let Sight::Described(described) = &self.sight { Some(described.given()) } else { None }
    }

    pub fn places(&self) -> Places {
        Places::of(&self.project().root)
    }

    pub fn is_replay(&self) -> bool {
        self.judge.mode == Mode::Replay
    }

    /// From now on the policies of the packages that the call reaches count too. Returns whether there are any.
    pub fn enter_packages(&self, plan: &Plan) -> bool {
        self.project()
            .reached_by(plan, self.disk())
            .is_some_and(|project| self.with_packages.set(project).is_ok())
    }

    pub fn project(&self) -> &Project {
        self.with_packages.get().unwrap_or_else(|| self.project_around(&self.event.start_folder))
    }

    /// The first folder that is asked about decides.
    pub fn project_around(&self, folder: &Path) -> &Project {
        self.project.get_or_init(|| self.judge.project(folder))
    }

    pub fn into_project(self) -> Option<Rc<Project>> {
        self.project.into_inner()
    }

    pub fn disk(&self) -> &'a Disk {
        &self.judge.disk
    }

    pub fn is_live(&self) -> bool {
        self.judge.mode == Mode::Live
    }

    /// The state folder, if this event may change it.
    pub fn writable_state(&self) -> Option<&'a State> {
        self.judge.state.as_ref().filter(|_| self.is_live())
    }

    pub fn storage(&self) -> Storage<'a> {
        match (self.judge.mode, &self.judge.state) {
            (Mode::Live, Some(state)) => Storage::Write(state),
            (Mode::DryRun, Some(state)) => Storage::Read(state),
            _ => Storage::Memory,
        }
    }

    /// The event's session, or an empty one in memory if it names none.
    pub fn session(&self) -> Result<Session> {
        match &self.event.session {
            Some(id) => self.session_named(id),
            None => Ok(Session::in_memory()),
        }
    }

    /// A live session is locked until it is dropped.
    pub fn session_named(&self, id: &str) -> Result<Session> {
        let mut session = match (self.judge.mode, &self.judge.state) {
            (Mode::Replay, _) => Session::around(self.replayed_journal(id)),
            (_, None) => return Err(tollbar_store::Error::NoHome.into()),
            (_, Some(state)) => {
                let mut session = Session::open(self.storage(), id, &self.project().root)?;
                if session.journal.is_new() {
                    released::import(&mut session, &state.session(id), self);
                }
                session
            }
        };
        session.keeper = keep::keeper(self);
        tollbar_leaks::recall(&session.journal);
        Ok(session)
    }

    fn replayed_journal(&self, id: &str) -> Rc<Journal> {
        let mut journals = self.judge.journals.borrow_mut();
        let known = journals.iter().rposition(|(session, _)| session == id).map(|at| journals.remove(at));
        let (id, journal) = known.unwrap_or_else(|| {
            let journal = Session::in_memory().journal;
            // The clock moves only as the events say.
            journal.set_time(Some(self.judge.started));
            journal.append(&Start::default());
            (id.to_owned(), journal)
        });
        recording::replay::set_clock(self, &journal);
        if journal.bytes_held() > JOURNAL_BYTES_IN_MEMORY {
            tollbar_stop::catch_up(&journal);
            Session::around(journal.clone()).free_lines();
        }
        journals.push((id, journal.clone()));
        let excess = journals.len().saturating_sub(SESSIONS_IN_MEMORY);
        journals.drain(..excess);
        journal
    }

    /// This machine's key for digests, or one for this process where nothing is stored.
    pub fn key(&self) -> &Key {
        let stored = |state: &State| {
            let is_there =
                self.is_live() || self.judge.mode == Mode::DryRun && state.root().join("key").exists();
            is_there.then(|| Key::of(state).ok()).flatten()
        };
        self.judge
            .key
            .get_or_init(|| self.judge.state.as_ref().and_then(stored).unwrap_or_else(Key::throwaway))
    }

    pub fn fit(&self, call: &ToolCall) -> Fit {
        let is_shell = call.actions.iter().flatten().any(|action| matches!(action, Action::Shell { .. }));
        let input = redacted(&call.input, if is_shell { LOGGED_COMMAND_BYTES } else { LOGGED_INPUT_BYTES });
        let plain = action_digest(call);
        // What the log does not show could be guessed against a plain digest.
        let action = if input == call.input { plain } else { self.key().digest(plain) };
        let announced = Announced {
            call: call.id.as_deref().map_or_else(|| action.clone(), audit::short),
            action,
            agent: self.event.agent.as_deref().map(audit::short),
            subject: text::one_line(&audit::subject(&audit::short(&call.tool), &input), SUBJECT_CHARS),
            ..Announced::default()
        };
        Fit { input, announced }
    }

    pub fn plan(&self, call: &ToolCall) -> Plan {
        tollbar_programs::plan_with(call, &self.event.cwd, self.world(), &self.project().policy.programs)
    }

    pub fn case<'b>(&'b self, call: &'b ToolCall, plan: &'b Plan) -> Case<'b> {
        let Project { root, policy, guarded, .. } = self.project();
        Case { event: self.event, call, plan, project: root, policy, world: self.world(), guarded }
    }

    /// Adds a line to the audit log, unless nothing may be stored.
    pub fn log(&self, entry: impl FnOnce() -> Entry) -> tollbar_store::Result<()> {
        match (self.judge.mode, &self.judge.state) {
            (Mode::Live, Some(state)) => audit::append(state, &entry().of(self.event, &self.project().root)),
            (Mode::Live, None) => Err(tollbar_store::Error::NoHome),
            _ => Ok(()),
        }
    }
}
