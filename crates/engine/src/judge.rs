//! Hands each event to its pipeline, and keeps what outlives one event.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use serde_json::{Map, Value};
use tollbar_model::rules::error;
use tollbar_model::{Event, EventKind, Finding, Plan, StopRequest, ToolCall, Verdict, text};
use tollbar_repo::Disk;
use tollbar_rules::session::MadeOnce;
use tollbar_scan::Overrides;
use tollbar_session::Journal;
use tollbar_store::{Key, State};

use crate::context::Context;
use crate::{Project, after_call, at_stop, before_call, leaks, milestones, recording};

/// What was seen of the disk is dropped after this many events, which bounds a replay's memory.
const EVENTS_PER_LOOK: u64 = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Live,
    /// Reads what is stored, stores nothing, and uses up no approval.
    DryRun,
    /// Stores nothing, and knows of a session only what its earlier events said.
    Replay,
}

/// Which events a program answers for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Duty {
    /// Calls about to run, by every rule.
    Guard,
    /// Calls about to run, by the commit scan alone.
    Scanner,
    Gate,
    /// Records everything but stops, and refuses nothing.
    Observer,
    Everything,
}

impl Duty {
    /// The program's name in the audit log.
    pub fn hook(self) -> &'static str {
        match self {
            Self::Guard | Self::Everything => "pre-tool-use",
            Self::Scanner => "pre-commit-secrets",
            Self::Gate => "on-stop",
            Self::Observer => "on-event",
        }
    }

    fn covers(self, kind: &EventKind) -> bool {
        match self {
            Self::Guard | Self::Scanner => matches!(kind, EventKind::BeforeTool(_)),
            Self::Gate => matches!(kind, EventKind::Stop(_)),
            Self::Observer | Self::Everything => true,
        }
    }
}

#[derive(Clone)]
pub struct Settings {
    pub duty: Duty,
    /// Takes the place of each project's policy.
    pub policy_file: Option<PathBuf>,
    pub scanner: Overrides,
    /// The gate runs the detected checks, even for a runtime.
    pub run_tests: bool,
    /// A flag or a variable shows that a runtime started the hook.
    pub under_runtime: bool,
    /// Told how long a slow step may take.
    pub allow_time: fn(Duration),
    pub pipelines: Pipelines,
}

/// What a duty runs. A program links only its own pipelines, and so starts sooner.
#[derive(Clone, Copy)]
pub struct Pipelines {
    before_call: fn(&Context, &ToolCall) -> Judgement,
    stop: fn(&Context, &StopRequest) -> Judgement,
}

impl Settings {
    #[inline(always)]
    pub fn of(duty: Duty) -> Self {
        let pipelines = Pipelines {
            before_call: match duty {
                Duty::Observer => |context, call| before_call::announce(context, call).into(),
                Duty::Scanner => before_call::scan,
                Duty::Guard | Duty::Gate | Duty::Everything => before_call::judge,
            },
            stop: match duty {
                Duty::Gate | Duty::Everything => stop,
                _ => |context, _| milestones::record(context).into(),
            },
        };
        let scanner = Overrides::default();
        Self {
            duty,
            policy_file: None,
            scanner,
            run_tests: false,
            under_runtime: false,
            allow_time: drop,
            pipelines,
        }
    }
}

/// Judges any number of events. It reads each project's policy once.
pub struct Judge {
    pub(crate) mode: Mode,
    pub(crate) settings: Settings,
    pub(crate) state: Option<State>,
    /// When the process started, in milliseconds since 1970.
    pub(crate) started: u64,
    /// By the folder where the agent started.
    projects: RefCell<HashMap<PathBuf, Rc<Project>>>,
    pub(crate) disk: Disk,
    pub(crate) key: OnceCell<Key>,
    /// The journals of a replay by session, the one that was used last last.
    pub(crate) journals: RefCell<Vec<(String, Rc<Journal>)>>,
    pub(crate) made_once: MadeOnce,
    judged: u64,
}

#[derive(Debug, Default)]
pub struct Judgement {
    pub verdict: Verdict,
    /// Further fields of the neutral answer.
    pub extra: Map<String, Value>,
    /// Of the call as it would run, so after any rewrite.
    pub plan: Plan,
    /// Redacted, at the policy's levels.
    pub findings: Vec<Finding>,
    /// Every rule that objected, warned, rewrote or allowed.
    pub fired: Vec<String>,
    /// The verdict that the `observe` profile held back.
    pub would: Option<Verdict>,
    /// `None` for an event that needed no policy.
    pub project: Option<Rc<Project>>,
}

impl From<Verdict> for Judgement {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, ..Self::default() }
    }
}

impl Judge {
    /// Answers for every event. `policy_file` takes the place of each project's policy.
    pub fn new(policy_file: Option<&Path>, mode: Mode) -> Self {
        Self::with(
            Settings { policy_file: policy_file.map(Path::to_owned), ..Settings::of(Duty::Everything) },
            mode,
        )
    }

    pub fn with(settings: Settings, mode: Mode) -> Self {
        Self {
            mode,
            settings,
            state: State::locate().ok(),
            started: tollbar_store::now(),
            projects: RefCell::default(),
            disk: Disk::new(),
            key: OnceCell::new(),
            journals: RefCell::default(),
            made_once: MadeOnce::default(),
            judged: 0,
        }
    }

    /// An event that is not this program's to answer for is allowed.
    pub fn judge(&mut self, event: &Event) -> Judgement {
        self.judged += 1;
        if self.mode == Mode::Live || self.judged.is_multiple_of(EVENTS_PER_LOOK) {
            self.disk = Disk::new();
        }
        let duty = self.settings.duty;
        let is_own = duty.covers(&event.kind);
        // In a replay no other hook keeps the journal.
        let mut judgement = match self.mode {
            _ if is_own => self.handle(event, duty),
            Mode::Replay if duty == Duty::Gate => self.handle(event, Duty::Everything),
            Mode::Replay if duty == Duty::Guard => self.handle(event, Duty::Observer),
            _ => Judgement::default(),
        };
        if !is_own {
            judgement = Judgement::default();
        }
        let always: &[(&str, Value)] = match duty {
            Duty::Scanner => &[("findings", Value::Array(Vec::new())), ("skipped", Value::Array(Vec::new()))],
            Duty::Gate => &[("outcome", Value::from("pass"))],
            _ => &[],
        };
        for (field, empty) in always {
            judgement.extra.entry(*field).or_insert_with(|| empty.clone());
        }
        judgement
    }

    fn handle(&self, event: &Event, duty: Duty) -> Judgement {
        let context = match Context::new(self, event, duty) {
            Ok(context) => context,
            Err(mistake) => {
                let (id, mistake) = (error::EVENT.id, text::one_line(&mistake.to_string(), 300));
                return Verdict::deny(id, format!("The event's `given` cannot be read ({id}): {mistake}."))
                    .into();
            }
        };
        leaks::prepare(&context);
        let Pipelines { before_call, stop } = self.settings.pipelines;
        let judgement = match &event.kind {
            EventKind::BeforeTool(call) => before_call(&context, call),
            EventKind::AfterTool(call, result) => after_call::record(&context, call, result).into(),
            EventKind::Stop(request) => stop(&context, request),
            _ => milestones::record(&context).into(),
        };
        Judgement { project: context.into_project(), ..judgement }
    }

    pub fn project(&self, start_folder: &Path) -> Rc<Project> {
        if let Some(project) = self.projects.borrow().get(start_folder) {
            return project.clone();
        }
        let project = Rc::new(Project::around(start_folder, self.settings.policy_file.as_deref()));
        self.projects.borrow_mut().insert(start_folder.to_owned(), project.clone());
        project
    }
}

/// Judges a stop, between what a recording says of it and what is recorded of it.
fn stop(context: &Context, request: &StopRequest) -> Judgement {
    let session = |is_needed: bool| {
        context.event.session.as_ref().filter(|_| is_needed).and_then(|_| context.session().ok())
    };
    if let Some(mut session) = session(context.given().is_some_and(|given| given.changed.is_some())) {
        recording::replay::enter_changes(context, &mut session, None);
    }
    let judgement = at_stop::judge(context, request);
    if let Some(session) = session(context.is_live()) {
        recording::live::stop(context, &session.journal, request, &judgement);
    }
    judgement
}
