//! The interpreter: walks commands without running them, and records their effects.
//!
//! Words, variables, pipes and files all hold plain strings. A piece that cannot be known is one
//! private-use character in the string (see `data`), so it passes through quoting, `eval` and
//! nested languages like any other, and still says where it came from. A condition that cannot be
//! decided is walked both ways, and the two states are merged (see `state`).

mod command;
mod data;
mod destroy;
mod doubt;
mod expand;
mod files;
mod git_memory;
mod overlay;
mod parameter;
mod paths;
mod redirect;
mod scripts;
mod state;
mod variables;
mod walk;
mod zsh;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use tollbar_model::{
    Effect, ExitStatus, Hazard, Nature, Plan, Step, Unanswered, World, limits, path_of, word_of, word_text,
};

pub use data::{Source, is_known, is_unknown};
pub use destroy::Depth;
pub use git_memory::{GitMemory, Holder, IndexChange, RepositoryMemory, Save, entries_at};
pub use paths::{Place, REMOTE_HOME};
pub use state::{Halt, Setting, Status};

use data::{Input, Unknown};
use state::State;

use crate::Programs;
use crate::syntax::{Command, Substitution};

/// Enough to find what the rest of a call plainly does, once part of it has gone too deep.
const DEPTH_PAST_LIMIT: usize = 4;

pub struct Machine<'w> {
    pub world: &'w dyn World,
    programs: &'w dyn Programs,
    plan: Plan,
    state: State,
    /// The folder that the call starts in.
    start: PathBuf,
    home: OnceCell<Option<PathBuf>>,
    /// The host or container that commands run in, if not this machine.
    place: Option<Place>,
    unknowns: Vec<Unknown>,
    stdin: Input,
    /// The pipes, substitutions and files that output is being captured for. With none, the model sees it.
    captures: usize,
    /// The commands of each `>(...)`, with the settings that they started with.
    sinks: Vec<(Rc<Substitution>, state::Settings)>,
    fifos: Vec<PathBuf>,
    /// The bodies of all functions defined so far.
    functions: Vec<Rc<Command>>,
    /// Whether any variable is a name reference.
    has_references: bool,
    /// Whether a pattern in the current command's words matched nothing.
    unmatched: bool,
    jobs: walk::Jobs,
    /// Whether the current command has said what it prints.
    printed: bool,
    /// The command that effects are put down to.
    current: Option<usize>,
    status: Status,
    status_use: ExitStatus,
    /// The first command of a pipe whose status the next command prints. Only its address is used.
    printed_stage: *const crate::syntax::Command,
    /// The state in which a command that may fail leaves the shell if it does.
    if_failed: Option<State>,
    /// States that left by `exit`, `return`, `break` or `continue`, until their way rejoins.
    parked: Vec<State>,
    /// The functions being called, innermost last.
    calls: Vec<command::Call>,
    /// Pipelines and background jobs that the current command is in.
    forks: usize,
    /// Scripts, functions and wrappers that the current command is in.
    depth: usize,
    /// How far `depth` may go.
    deepest: usize,
    turn: state::Turn,
    walked: usize,
    visited: usize,
    recopied: usize,
    /// Why the text that is being worked out could not be.
    doubt: Option<Unanswered>,
    /// The kinds of doubt that the plan already holds.
    reported: Vec<Hazard>,
    /// What went where it cannot be followed.
    untraced: Vec<Source>,
    lists: Lists,
}

/// How lists of more than [`limits::LOOP_TURNS`] items are walked.
#[derive(Clone, Copy, PartialEq)]
enum Lists {
    /// Once, for one item that stands for them all.
    Abridged,
    /// That item has been used in a way that makes each one matter.
    Insufficient,
    Whole,
}

impl<'w> Machine<'w> {
    pub fn new(cwd: &Path, world: &'w dyn World, programs: &'w dyn Programs) -> Self {
        let mut machine = Self {
            world,
            programs,
            plan: Plan::default(),
            state: State::default(),
            start: cwd.to_owned(),
            home: OnceCell::new(),
            place: None,
            unknowns: Vec::new(),
            stdin: Input::default(),
            captures: 0,
            sinks: Vec::new(),
            fifos: Vec::new(),
            functions: Vec::new(),
            has_references: false,
            unmatched: false,
            jobs: walk::Jobs::default(),
            printed: false,
            current: None,
            status: Status::Success,
            status_use: ExitStatus::Reported,
            printed_stage: std::ptr::null(),
            if_failed: None,
            parked: Vec::new(),
            calls: Vec::new(),
            forks: 0,
            depth: 0,
            deepest: limits::SCRIPT_DEPTH,
            turn: state::Turn::default(),
            walked: 0,
            visited: 0,
            recopied: 0,
            doubt: None,
            reported: Vec::new(),
            untraced: Vec::new(),
            lists: Lists::Abridged,
        };
        machine.set_folder(&word_of(cwd));
        machine
    }

    /// Walks a tool call, and walks it anew with whole lists if abridging one was not enough.
    pub fn walk(&mut self, call: impl Fn(&mut Self)) {
        call(self);
        if self.lists == Lists::Insufficient {
            *self = Self { lists: Lists::Whole, ..Self::new(&self.start, self.world, self.programs) };
            call(self);
        }
    }

    pub fn into_plan(mut self) -> Plan {
        self.report_untraced();
        self.plan
    }

    pub fn emit(&mut self, effect: Effect) {
        let command = self.command_index();
        if !self.plan.steps.last().is_some_and(|last| last.command == command && last.effect == effect) {
            self.plan.steps.push(Step { command, effect });
        }
    }

    /// `what` completes "it would ...".
    pub fn hazard(&mut self, kind: Hazard, what: impl AsRef<str>) {
        use Hazard::{Firewall, Kill, KillAll, PowerOff, Schedule, Users};
        let stays_inside = matches!(kind, Users | Firewall | Schedule | Kill | KillAll | PowerOff);
        if !(stays_inside && self.place.as_ref().is_some_and(|place| place.disposable)) {
            self.emit(Effect::Hazard { kind, what: word_text(&self.show(what.as_ref())) });
        }
    }

    /// Records a command, to which effects are put down from now on.
    pub fn begin_command(&mut self, words: &[String], nature: Nature) {
        let folder = self.folder();
        self.plan.commands.push(tollbar_model::Command {
            words: words.iter().map(|word| self.show(word)).collect(),
            unknown: (0..words.len()).filter(|at| !is_known(&words[*at])).collect(),
            cwd: (is_known(&folder) && self.place.is_none()).then(|| path_of(&folder)),
            parent: self.current,
            nature,
            status: self.status_use,
        });
        self.current = Some(self.plan.commands.len() - 1);
    }

    pub fn end_commands(&mut self) {
        self.current = None;
    }

    /// For a program whose nature depends on its arguments.
    pub fn set_nature(&mut self, nature: Nature) {
        let command = self.command_index();
        self.plan.commands[command].nature = nature;
    }

    pub fn start(&self) -> &Path {
        &self.start
    }

    /// The commands so far.
    pub fn commands(&self) -> &[tollbar_model::Command] {
        &self.plan.commands
    }

    /// A number that no other command of the call has. It is the same in each of the command's turns.
    pub fn serial(&self) -> usize {
        self.plan.commands.len() - self.turn.repeated
    }

    pub fn set_status(&mut self, status: Status) {
        self.status = status;
    }

    /// An effect outside any command, such as one of a `for` loop's words, gets a blank one.
    fn command_index(&mut self) -> usize {
        self.current.unwrap_or_else(|| {
            self.begin_command(&[":".to_owned()], Nature::ReadOnly);
            self.current.take().unwrap_or_default()
        })
    }

    /// Counts a command, and says whether it is still within the limit.
    pub fn may_walk(&mut self) -> bool {
        self.walked += 1;
        if self.walked == limits::COMMANDS {
            self.past_limit(&format!("run more than {} commands", limits::COMMANDS));
        }
        self.walked < limits::COMMANDS && self.lists != Lists::Insufficient
    }

    /// Goes one script, function or wrapper deeper.
    pub fn deeper(&mut self, run: impl FnOnce(&mut Self)) {
        if self.depth >= self.deepest {
            // The call is stopped anyway, and a script that runs itself twice would branch for long.
            self.deepest = DEPTH_PAST_LIMIT;
            return self.past_limit(&format!("run scripts nested more than {} deep", limits::SCRIPT_DEPTH));
        }
        self.depth += 1;
        run(self);
        self.depth -= 1;
    }
}
