//! What a runtime reports, in terms that no longer depend on the runtime.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone)]
pub struct Event {
    /// The runtime's name, for the audit log. `None` for a neutral event.
    pub runtime: Option<&'static str>,
    pub session: Option<String>,
    /// Set when a subagent of the session acts.
    pub agent: Option<String>,
    /// The folder that the call runs in. Absolute.
    pub cwd: PathBuf,
    /// The folder where the agent started, from which the project is found. Absolute.
    pub start_folder: PathBuf,
    pub transcript: Option<PathBuf>,
    pub attendance: Attendance,
    /// The agent is only drawing up a plan.
    pub planning: bool,
    pub kind: EventKind,
    /// A call's result as the runtime sent it, which a replacement must be shaped like. Otherwise null.
    pub response: Value,
    /// What a recorded event says of the world that it happened in. A live event has none.
    pub given: Option<Value>,
}

/// Whether an "ask" would reach a person.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Attendance {
    Attended,
    /// Headless, prompts bypassed, or a runtime that cannot ask.
    Unattended,
}

#[derive(Debug, Clone)]
pub enum EventKind {
    SessionStart,
    /// A person's prompt.
    Prompt(String),
    /// A call that went to the background has ended.
    BackgroundEnd {
        call_id: Option<String>,
        exit_code: Option<i32>,
        output: Option<PathBuf>,
    },
    BeforeTool(ToolCall),
    AfterTool(ToolCall, ToolResult),
    Stop(StopRequest),
    SubagentStop,
    SessionEnd,
    /// An event that Tollbar has nothing to say about.
    Other,
}

#[derive(Debug, Clone)]
pub struct ToolCall {
    pub id: Option<String>,
    /// The tool's name as the runtime spells it.
    pub tool: String,
    pub input: Value,
    /// What the input asks for. Empty for a tool that Tollbar does not know.
    pub actions: Result<Vec<Action>, Malformed>,
    pub background: bool,
}

/// A known tool's argument that is missing or of the wrong type.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Malformed {
    pub field: String,
    pub cause: String,
    /// A correct input, as JSON.
    pub example: String,
}

/// One thing that a call asks for. Paths may be relative to the event's `cwd`, or start with `~`.
#[derive(Debug, Clone, PartialEq)]
pub enum Action {
    Shell {
        script: String,
        dialect: Dialect,
    },
    /// Shows the model a file, or the matching lines of the files in a folder.
    Read {
        path: PathBuf,
    },
    Write {
        path: PathBuf,
        content: Arc<str>,
    },
    /// Changes part of a file. No replacements means that the change is not known.
    Edit {
        path: PathBuf,
        replacements: Vec<Replacement>,
    },
    Delete {
        path: PathBuf,
    },
    Move {
        from: PathBuf,
        to: PathBuf,
    },
    Sql {
        text: String,
    },
    Fetch {
        url: String,
    },
    Tasks(TaskChange),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Posix,
    Zsh,
    PowerShell,
    Cmd,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    pub everywhere: bool,
}

/// A change to the runtime's own task list.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskChange {
    /// Adds a task, or updates the one with this id.
    Put(Task),
    ReplaceAll(Vec<Task>),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    pub id: String,
    /// `None` keeps the earlier text.
    pub text: Option<String>,
    /// `None` keeps the earlier state; a new task is open.
    pub open: Option<bool>,
}

#[derive(Debug, Clone)]
pub struct ToolResult {
    pub ending: Ending,
    /// Standard output and error together, as far as the runtime kept them.
    pub output: String,
    /// A file with the whole output, where `output` was cut.
    pub full_output: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Succeeded,
    Failed {
        exit_code: Option<i32>,
    },
    Interrupted,
    /// Still running: sent to the background, or past its timeout.
    Background,
    /// The runtime does not say.
    Unknown,
}

#[derive(Debug, Clone, Default)]
pub struct StopRequest {
    /// An earlier stop in this turn was refused.
    pub after_block: bool,
    pub last_message: Option<String>,
    pub background_tasks: usize,
}

/// What a runtime's transcript holds, in order.
#[derive(Debug, Clone)]
#[expect(clippy::large_enum_variant, reason = "entries are streamed, and most are calls")]
pub enum TranscriptEntry {
    Prompt(String),
    /// A call with its result, or with none if it was denied or has not ended.
    Call {
        cwd: Option<PathBuf>,
        at: Option<std::time::SystemTime>,
        call: ToolCall,
        result: Option<ToolResult>,
    },
    /// Tokens spent on one model reply, each reply counted once.
    Tokens(u64),
}
