//! Journals each event in the form that a replay reads.

use std::io::Read;
use std::path::Path;

use serde_json::{Map, Value, json};
use tollbar_model::text::{decode, listed_or_begun, one_line};
use tollbar_model::{
    Action, Attendance, Dialect, Ending, Finding, Level, Loss, StopRequest, TaskChange, ToolCall, ToolResult,
    rules,
};
use tollbar_recording::{Found, Given, Observed};
use tollbar_rules::case::Case;
use tollbar_secrets::redact;
use tollbar_session::Journal;
use tollbar_store::{audit, redacted};

use super::{Delivered, Facts};
use crate::Judgement;
use crate::context::Context;
use crate::ruling::Ruling;

/// A call's input, and its output where that is needed.
const TEXT_BYTES: usize = 256 << 10;
/// The facts in a line of the audit log.
const LOGGED_BYTES: usize = 4 << 10;
/// The rules that go by a secret, or by something else on this machine that a recording cannot hold.
const UNRECORDABLE: &str = "secrets.* credentials.* leaks.* network.secret leases.* undo.* error.scan files.too-large \
    files.unreadable self.policy-changed";

/// The facts behind a verdict on a call.
pub fn given(context: &Context, observed: &Observed, case: &Case, ruling: &Ruling) -> Given {
    let is_hidden = |path: &Path| path.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
    // A file tool's own file matters only if it is a setting, or if something in it would be lost.
    let keeps_text = |path: &Path| {
        case.is_shell()
            || ruling.fired().next().is_some()
            || is_hidden(path.strip_prefix(case.project).unwrap_or(path))
    };
    let mut given = observed.given(case.plan, keeps_text);
    let places = context.places();
    let is_unrecordable = |finding: &&Finding| {
        listed_or_begun(UNRECORDABLE, &finding.rule) || observed.is_incomplete() && !finding.losses.is_empty()
    };
    for finding in
        ruling.findings.iter().filter(|finding| finding.level > Level::Keep).filter(is_unrecordable)
    {
        if rules::find(&finding.rule).is_some() && given.found.iter().all(|found| found.rule != finding.rule)
        {
            let decides = ruling.decisive().rule.as_deref() == Some(&finding.rule);
            given.found.push(Found {
                rule: finding.rule.to_string(),
                cost: places.portable(&one_line(&finding.cost, 300)),
                decides,
            });
        }
    }
    given.own = ruling
        .lifted
        .iter()
        .filter_map(path_of)
        .map(|path| redact(&places.name(path)).into_owned())
        .collect();
    given.approved = ruling.is_approved();
    let is_zsh = |action: &Action| matches!(action, Action::Shell { dialect: Dialect::Zsh, .. });
    given.shell = case.actions().iter().any(is_zsh).then(|| "zsh".to_owned());
    given
}

pub fn path_of(loss: &Loss) -> Option<&Path> {
    match loss {
        Loss::Path(path) | Loss::Staged { path, .. } => Some(path),
        Loss::Data(database) => database.file.as_deref(),
        _ => None,
    }
}

/// As much of the facts as fits in a line of the audit log.
pub fn for_log(given: &Given) -> Option<Value> {
    let open = || Given { text: Default::default(), files: None, facts: Default::default(), ..given.clone() };
    let fits = |value: &Value| value.to_string().len() <= LOGGED_BYTES;
    Some(json!(given)).filter(fits).or_else(|| Some(json!(open())).filter(fits))
}

pub fn before_call(
    context: &Context,
    journal: &Journal,
    call: &ToolCall,
    logged: &Value,
    given: Given,
    ruling: &Ruling,
) {
    let mut line = call_line(context, "PreToolUse", call, input_of(call, logged));
    let decisive = ruling.decisive();
    let also: Vec<&str> = ruling.fired().filter(|rule| Some(*rule) != decisive.rule.as_deref()).collect();
    line.insert("expect".into(), json!(decisive.decision));
    line.extend(decisive.rule.as_ref().map(|rule| ("expect_rule".into(), json!(rule))));
    line.extend((!also.is_empty()).then(|| ("expect_also".into(), json!(also))));
    journal.append(&Facts(given));
    append(context, journal, line);
}

/// `needs_output` says that a rule or the gate has read it.
pub fn after_call(
    context: &Context,
    journal: &Journal,
    call: &ToolCall,
    logged: &Value,
    result: &ToolResult,
    needs_output: bool,
) {
    if !context.is_live() {
        return;
    }
    let is_file_tool = |action: &Action| matches!(action, Action::Write { .. } | Action::Edit { .. });
    let is_told_before = call.id.is_some() && call.actions.iter().flatten().any(is_file_tool);
    let input = if is_told_before { json!({}) } else { input_of(call, logged) };
    let output = if needs_output { output_of(result) } else { String::new() };
    let mut response = match result.ending {
        Ending::Failed { exit_code } => {
            let mut line = call_line(context, "PostToolUseFailure", call, input);
            let code = exit_code.map(|code| format!("Exit code {code}\n")).unwrap_or_default();
            line.insert("error".into(), json!(code + &output));
            return append(context, journal, line);
        }
        Ending::Succeeded => json!({}),
        Ending::Interrupted => json!({"interrupted": true}),
        Ending::Background => json!({"background_task_id": "running"}),
        Ending::Unknown => json!({"exit_code": "unknown"}),
    };
    if !output.is_empty() {
        response["stdout"] = output.into();
    }
    if let Ok([Action::Tasks(TaskChange::Put(task))]) = call.actions.as_deref() {
        response["task"] = json!({"id": task.id});
    }
    let mut line = call_line(context, "PostToolUse", call, input);
    line.insert("tool_response".into(), response);
    append(context, journal, line);
}

/// A prompt's text is the person's own. `gist` stands in for what the gate has read in it.
pub fn milestone(context: &Context, journal: &Journal, name: &str, gist: String) {
    let mut line = line(context, name);
    line.extend((!gist.is_empty()).then(|| ("prompt".into(), gist.into())));
    append(context, journal, line);
}

pub fn stop(context: &Context, journal: &Journal, request: &StopRequest, judgement: &Judgement) {
    let mut line = line(context, "Stop");
    let decisive = judgement.would.as_ref().unwrap_or(&judgement.verdict);
    line.insert("stop_hook_active".into(), request.after_block.into());
    let message = request.last_message.as_deref().map(|text| redacted(&text.into(), TEXT_BYTES));
    line.extend(message.map(|message| ("last_assistant_message".into(), message)));
    line.extend((request.background_tasks > 0).then(|| ("background_tasks".into(), json!(["running"]))));
    line.insert("expect".into(), json!(decisive.decision));
    line.extend(decisive.rule.as_ref().map(|rule| ("expect_rule".into(), json!(rule))));
    append(context, journal, line);
}

fn line(context: &Context, name: &str) -> Map<String, Value> {
    let event = context.event;
    let mode = match event.attendance {
        _ if event.planning => Some("plan"),
        Attendance::Unattended => Some("bypassPermissions"),
        Attendance::Attended => None,
    };
    let folder = match context.places().name(&event.cwd) {
        name if name.starts_with(['~', '/']) || name.starts_with("..") => {
            event.cwd.to_string_lossy().into_owned()
        }
        name => name,
    };
    let fields = [
        ("hook_event_name", Some(name.to_owned())),
        ("session_id", event.session.as_deref().map(audit::short)),
        ("agent_id", event.agent.as_deref().map(audit::short)),
        ("cwd", Some(folder).filter(|folder| folder != ".")),
        ("permission_mode", mode.map(str::to_owned)),
    ];
    fields.into_iter().filter_map(|(field, value)| Some((field.to_owned(), value?.into()))).collect()
}

fn call_line(context: &Context, name: &str, call: &ToolCall, input: Value) -> Map<String, Value> {
    let mut line = line(context, name);
    line.extend([("tool_name".into(), audit::short(&call.tool).into()), ("tool_input".into(), input)]);
    line.extend(call.id.as_deref().map(|id| ("tool_use_id".into(), audit::short(id).into())));
    line
}

/// What the log shows, unless that is masked or cut.
fn input_of(call: &ToolCall, logged: &Value) -> Value {
    if *logged == call.input { logged.clone() } else { redacted(&call.input, TEXT_BYTES) }
}

/// Of a long output, the start and the end.
fn output_of(result: &ToolResult) -> String {
    let read = |file: &Path| {
        let (mut bytes, most) = (Vec::new(), tollbar_model::limits::FILE_BYTES);
        tollbar_repo::open_regular(file)
            .and_then(|(file, _)| file.take(most).read_to_end(&mut bytes))
            .ok()?;
        Some(decode(&bytes).into_owned())
    };
    let whole = result.full_output.as_deref().and_then(read).unwrap_or_else(|| result.output.clone());
    let mut text = redact(&whole).into_owned();
    if text.len() > TEXT_BYTES {
        let middle =
            text.floor_char_boundary(TEXT_BYTES / 2)..text.floor_char_boundary(text.len() - TEXT_BYTES / 2);
        text.replace_range(middle, "\n…\n");
    }
    text
}

fn append(context: &Context, journal: &Journal, line: Map<String, Value>) {
    if context.is_live() && journal.is_stored() {
        let mut line = Value::Object(line);
        context.places().make_portable(&mut line);
        journal.append(&Delivered(line.as_object_mut().map(std::mem::take).unwrap_or_default()));
    }
}
