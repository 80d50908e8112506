//! The neutral reader: makes an [`Event`] of a JSON object, after its adapter has translated it.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tollbar_model::{
    Action, Attendance, Dialect, Event, EventKind, StopRequest, ToolCall, home_folder, normalize,
};

use crate::fields::{self, any, any_text, is_true, look_up, same_name, take, text};
use crate::shell::{Host, dialect_of, local_path};
use crate::{Error, Moment, Object, Occasion, RUNTIMES, Runtime, background, outcome, relocate, tools};

const EVENT_NAME: &[&str] = &["hook_event_name", "event_name", "hook_name"];
const TOOL_NAME: &[&str] = &["tool_name", "tool"];
const TOOL_INPUT: &[&str] = &["tool_input", "tool_args", "input", "arguments", "args", "parameters"];
const TOOL_RESPONSE: &[&str] = &["tool_response", "tool_result", "tool_output"];

/// Marks a prompt that is the reason for a refused stop.
pub(crate) const OWN_PROMPT: &str = "[Tollbar] ";

#[derive(Clone, Copy)]
enum Name {
    SessionStart,
    Prompt,
    BeforeTool,
    AfterTool,
    ToolFailed,
    Stop,
    SubagentStop,
    SessionEnd,
    Other,
}

const NAMES: &[(Name, &str)] = &[
    (Name::BeforeTool, "PreToolUse PermissionRequest BeforeTool"),
    (Name::AfterTool, "PostToolUse AfterTool"),
    (Name::ToolFailed, "PostToolUseFailure"),
    (Name::Stop, "Stop AgentStop AfterAgent"),
    (Name::Prompt, "UserPromptSubmit UserPromptSubmitted BeforeSubmitPrompt BeforeAgent"),
    (Name::SessionStart, "SessionStart"),
    (Name::SubagentStop, "SubagentStop"),
    (Name::SessionEnd, "SessionEnd"),
];

/// Values of `permission_mode` under which no prompt reaches a person.
const UNATTENDED_MODES: &[&str] = &["bypassPermissions", "dontAsk", "yolo"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// A runtime waits for the answer, so the event's folder is meant as it stands.
    Live,
    /// The event may have been recorded elsewhere, but the environment belongs to it.
    Piped,
    /// The event may have been recorded elsewhere, and the environment says nothing about it.
    Replay,
}

/// What an event is taken for when neither a name nor its fields tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unnamed {
    ToolCall,
    Stop,
    Other,
}

#[derive(Debug, Clone, Copy)]
pub struct Reader {
    /// Said outright. Otherwise each event is recognised by its marks.
    pub runtime: Option<&'static Runtime>,
    pub origin: Origin,
    pub unnamed: Unnamed,
}

#[derive(Debug)]
pub struct Received {
    pub event: Event,
    pub occasion: Occasion,
}

impl Reader {
    pub const REPLAY: Self = Self { runtime: None, origin: Origin::Replay, unnamed: Unnamed::ToolCall };

    pub fn read(&self, mut object: Object) -> Result<Received, Error> {
        let runtime = self.runtime.or_else(|| Runtime::recognise(&object));
        let name = text(&object, EVENT_NAME)?.map(str::to_owned);
        if let Some(runtime) = runtime {
            (runtime.translate)(&mut object);
        }
        let host = Host::of(&object, self.origin);
        let given = object.remove("given").filter(|given| self.origin == Origin::Replay && !given.is_null());
        let folder = self.folder(&mut object, given.is_some())?;
        let mode = any_text(&object, &["permission_mode"]).unwrap_or_default();
        let attended = !UNATTENDED_MODES.iter().any(|unattended| same_name(unattended, mode))
            && runtime.is_none_or(|runtime| (runtime.can_ask)(&object, self.origin));
        let planning = same_name(mode, "plan");
        let mut kind = self.kind(&mut object)?;
        let mut workdir = None;
        if let EventKind::BeforeTool(call) | EventKind::AfterTool(call, _) = &mut kind {
            if let Some(runtime) = runtime {
                runtime.refine(call, &host);
            }
            if let Some(shell) = given.as_ref().and_then(|given| given["shell"].as_str()) {
                call.actions.iter_mut().flatten().for_each(|action| use_shell(action, shell));
            }
            workdir = tools::workdir(call);
        }
        let moment = if is_permission_request(&object) { Moment::Permission } else { Moment::of(&kind) };
        let start_folder = self.start_folder(runtime, &object).unwrap_or(folder.clone());
        let person_asks = match (&kind, runtime) {
            (EventKind::BeforeTool(call), Some(runtime)) if moment == Moment::Permission => {
                runtime.person_asks_about(call, &start_folder, &folder)
            }
            _ => false,
        };
        let occasion = Occasion { moment, name, person_asks };
        let event = Event {
            runtime: runtime.map(|runtime| runtime.name),
            session: text(&object, &["session_id", "conversation_id"])?.map(str::to_owned),
            agent: any_text(&object, &["agent_id"]).map(str::to_owned),
            cwd: workdir.map_or_else(|| folder.clone(), |workdir| folder.join(workdir)),
            transcript: text(&object, &["transcript_path"])?
                // A replay would count the tokens of the whole session at its first call.
                .filter(|_| {
                    self.origin != Origin::Replay || matches!(kind, EventKind::Stop(_)) && given.is_none()
                })
                .map(|path| folder.join(tools::expand_home(path))),
            start_folder,
            attendance: if attended { Attendance::Attended } else { Attendance::Unattended },
            planning,
            kind,
            given,
            response: take(&mut object, TOOL_RESPONSE).unwrap_or_default(),
        };
        Ok(Received { event, occasion })
    }

    /// The event's folder on this machine.
    fn folder(&self, object: &mut Object, has_given: bool) -> Result<PathBuf, Error> {
        let here = || env::current_dir().map_err(Error::NoFolder);
        let stated = text(object, &["cwd"])?.map(str::to_owned);
        let is_portable = |cwd: &String| {
            Path::new(cwd).is_relative()
                || Path::new(cwd).starts_with(relocate::HOME)
                || Path::new(cwd).starts_with(relocate::PROJECT)
        };
        if has_given && stated.as_ref().is_none_or(is_portable) {
            return place_recording(object, &here()?);
        }
        let Some(stated) = stated else { return here() };
        let path = &tollbar_model::find_garbled(&local_path(&stated));
        let project = any_text(object, &["project_dir"])
            .filter(|project| path.starts_with(local_path(project)))
            .unwrap_or(&stated)
            .to_owned();
        if self.origin == Origin::Live || path.is_dir() || local_path(&project).is_dir() {
            return std::path::absolute(path).map_err(Error::NoFolder);
        }
        let Ok(here) = here() else { return std::path::absolute(path).map_err(Error::NoFolder) };
        relocate::move_paths(object, &project, &here.to_string_lossy());
        Ok(normalize(&here.join(path.strip_prefix(local_path(&project)).unwrap_or(Path::new("")))))
    }

    fn start_folder(&self, runtime: Option<&'static Runtime>, object: &Object) -> Option<PathBuf> {
        let stated = any_text(object, &["project_dir"]).map(local_path).filter(|path| path.is_dir());
        let candidates = runtime.as_ref().map_or(RUNTIMES, std::slice::from_ref);
        let variables = candidates.iter().filter(|_| self.origin != Origin::Replay);
        let set = variables.filter_map(|runtime| env::var_os(runtime.project_variable?));
        let set = set.map(|folder| folder.to_str().map_or_else(|| PathBuf::from(&folder), local_path));
        set.chain(stated).find(|path| path.is_absolute())
    }

    fn name(&self, object: &Object) -> Result<Name, Error> {
        let has = |names| any(object, names).is_some();
        Ok(match text(object, EVENT_NAME)? {
            Some(name) => look_up(NAMES, name).unwrap_or(Name::Other),
            None if has(TOOL_NAME) && has(TOOL_RESPONSE) => Name::AfterTool,
            None if has(TOOL_NAME) && has(&["error"]) => Name::ToolFailed,
            None if has(TOOL_NAME) || has(&["tool_input"]) => Name::BeforeTool,
            None if has(&["stop_hook_active", "stop_reason"]) || self.unnamed == Unnamed::Stop => Name::Stop,
            None if has(&["source"]) => Name::SessionStart,
            None if has(&["prompt"]) => Name::Prompt,
            None if self.unnamed == Unnamed::ToolCall => Name::BeforeTool,
            None => Name::Other,
        })
    }

    fn kind(&self, object: &mut Object) -> Result<EventKind, Error> {
        Ok(match self.name(object)? {
            Name::SessionStart => EventKind::SessionStart,
            Name::Prompt => prompt(any_text(object, &["prompt"]).unwrap_or_default()),
            Name::BeforeTool => EventKind::BeforeTool(call(object)?),
            Name::AfterTool => {
                let mut call = call(object)?;
                let result = outcome::of_response(
                    &mut call,
                    any(object, TOOL_RESPONSE).unwrap_or(&Value::Null),
                    object,
                );
                EventKind::AfterTool(call, result)
            }
            Name::ToolFailed => {
                let error = any_text(object, &["error", "error_message"]).unwrap_or_default();
                let result = outcome::of_failure(error, is_true(object, &["is_interrupt"]));
                EventKind::AfterTool(call(object)?, result)
            }
            Name::Stop => EventKind::Stop(StopRequest {
                after_block: is_true(object, &["stop_hook_active"]),
                last_message: any_text(object, &["last_assistant_message"]).map(str::to_owned),
                background_tasks: background::awaited(object),
            }),
            Name::SubagentStop => EventKind::SubagentStop,
            Name::SessionEnd => EventKind::SessionEnd,
            Name::Other => EventKind::Other,
        })
    }
}

/// Puts an event that names no folder of any machine in the project around `here`, and returns its folder.
fn place_recording(object: &mut Object, here: &Path) -> Result<PathBuf, Error> {
    let root = here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(here);
    relocate::move_paths(object, relocate::PROJECT, &root.to_string_lossy());
    if let Some(home) = home_folder() {
        relocate::move_paths(object, relocate::HOME, &home.to_string_lossy());
    }
    object.insert("project_dir".to_owned(), root.to_string_lossy().into());
    Ok(normalize(&root.join(text(object, &["cwd"])?.unwrap_or_default())))
}

/// Whether the runtime is about to ask a person for leave to run a call that the hooks have let pass.
pub fn is_permission_request(event: &Object) -> bool {
    any_text(event, EVENT_NAME).is_some_and(|name| same_name(name, "PermissionRequest"))
}

fn use_shell(action: &mut Action, shell: &str) {
    if let Action::Shell { dialect: dialect @ Dialect::Posix, .. } = action {
        *dialect = dialect_of(shell);
    }
}

fn call(object: &mut Object) -> Result<ToolCall, Error> {
    let tool = text(object, TOOL_NAME)?.ok_or(Error::Missing("tool_name"))?.to_owned();
    let id = any_text(object, &["tool_use_id", "tool_call_id", "call_id"]).map(str::to_owned);
    let input = take(object, TOOL_INPUT).unwrap_or_else(|| {
        // Hand-written events often put the command beside the tool's name.
        Object::from_iter(object.remove_entry("command")).into()
    });
    let found = fields::type_of(&input);
    let call = tools::tool_call(id, tool, input);
    // A tool that Tollbar does not know may take free text.
    let is_free_text = call.input.is_string() && call.actions.is_ok();
    if !call.input.is_object() && !is_free_text {
        return Err(Error::Mistyped { field: "tool_input", expected: "an object", found });
    }
    Ok(call)
}

/// Runtimes also report prompts that are no person's, such as the end of a background call.
pub(crate) fn prompt(text: &str) -> EventKind {
    let is_no_persons = |start| text.trim_start().starts_with(start);
    if text.contains(OWN_PROMPT)
        || ["<system_notification>", "<teammate-message "].into_iter().any(is_no_persons)
    {
        return EventKind::Other;
    }
    if !text.trim_start().starts_with("<task-notification>") {
        return EventKind::Prompt(text.to_owned());
    }
    let tag =
        |name: &str| Some(text.split_once(&format!("<{name}>"))?.1.split_once(&format!("</{name}>"))?.0);
    let stated =
        tag("summary").and_then(|summary| outcome::leading_number(summary.rsplit_once("exit code")?.1));
    EventKind::BackgroundEnd {
        call_id: tag("tool-use-id").map(str::to_owned),
        exit_code: stated,
        output: tag("output-file").map(PathBuf::from),
    }
}
