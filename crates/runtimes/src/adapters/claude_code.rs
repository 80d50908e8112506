//! Claude Code, whose field names are the neutral ones.

use std::env;

use serde_json::{Value, json};
use tollbar_model::{Decision, Dialect, EventKind, Verdict};

use super::{field, rename, warnings};
use crate::event::prompt;
use crate::outcome::output_of;
use crate::replacing::Replacing;
use crate::shell::Host;
use crate::transcript::{Format, Record};
use crate::{Entry, Layout, Masking, Moment, Object, Occasion, Origin, Runtime, Setup, tool_call};

pub const RUNTIME: Runtime = Runtime {
    name: "claude-code",
    title: "Claude Code",
    aliases: &["claude"],
    project_variable: Some("CLAUDE_PROJECT_DIR"),
    runs_hooks_of: None,
    recognises: |event| event.get("hook_event_name").is_some_and(Value::is_string),
    translate: |event| {
        // A skill's inline command runs with no PreToolUse, but this event has the same fields.
        if field(event, "hook_event_name") == SKILL_COMMAND {
            rename(event, "PreToolUse");
        }
    },
    inert_tools: &[],
    shell,
    can_ask,
    answer,
    masking: |_| Masking::OnSuccess,
    replacing: Replacing::InShape(|answer, output| {
        answer["hookSpecificOutput"]["hookEventName"] = "PostToolUse".into();
        answer["hookSpecificOutput"]["updatedToolOutput"] = output.clone();
    }),
    transcript: Some(Format { recognises: is_transcript_line, read: read_transcript_line }),
    setup: Setup {
        program: "claude",
        tested_version: Some("2.1.358"),
        user_folder: ".claude",
        user_variable: Some(("CLAUDE_CONFIG_DIR", "")),
        user_files: &["settings.json"],
        project_files: &[".claude/settings.json", ".claude/settings.local.json"],
        system_folders: &[
            "/etc/claude-code",
            "/Library/Application Support/ClaudeCode",
            "C:/Program Files/ClaudeCode",
            "C:/ProgramData/ClaudeCode",
        ],
        layout: Layout::Grouped,
        events: &EVENTS,
        entry,
        obstacles: |site| {
            site.switch("/disableAllHooks", true).into_iter().chain(site.needs_strict_json()).collect()
        },
    },
};

const SKILL_COMMAND: &str = "PreSkillShellCommand";

/// Qwen Code has all but the last.
pub(super) const EVENTS: [(Moment, &str); 10] = [
    (Moment::BeforeTool, "PreToolUse"),
    (Moment::Permission, "PermissionRequest"),
    (Moment::AfterTool, "PostToolUse"),
    (Moment::AfterTool, "PostToolUseFailure"),
    (Moment::Stop, "Stop"),
    (Moment::SessionStart, "SessionStart"),
    (Moment::Prompt, "UserPromptSubmit"),
    (Moment::Other, "SessionEnd"),
    (Moment::Other, "SubagentStop"),
    (Moment::BeforeTool, SKILL_COMMAND),
];

pub(super) fn entry(hook: &Entry) -> Value {
    let mut entry = json!({"type": "command", "command": hook.command, "timeout": hook.seconds});
    if hook.guards {
        entry["onFailure"] = "block".into();
    }
    entry
}

/// On Windows its Bash tool starts Git Bash, and PowerShell is another tool.
fn shell(host: &Host) -> Dialect {
    if host.is_windows {
        Dialect::Posix
    } else {
        host.shell_in("CLAUDE_CODE_SHELL").unwrap_or_else(|| host.login_shell())
    }
}

/// No event says that a run is headless, but the hook's environment does.
fn can_ask(_: &Object, origin: Origin) -> bool {
    origin == Origin::Replay
        || match env::var_os("CLAUDE_CODE_SESSION_ATTENDED") {
            Some(attended) => attended != "0",
            None => env::var_os("CLAUDE_CODE_ENTRYPOINT").is_none_or(|entry| entry != "sdk-cli"),
        }
}

/// Never says "allow" before a call, which would switch off the user's own permission prompts.
pub(super) fn answer(occasion: &Occasion, verdict: &Verdict) -> Option<Value> {
    if occasion.moment == Moment::Permission {
        let allowed = json!({"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}});
        // What is approved after a rewrite is not the call that the runtime asks about.
        return (verdict.approved && verdict.updated_input.is_none() && !occasion.person_asks)
            .then(|| json!({"hookSpecificOutput": allowed}));
    }
    let warnings = warnings(verdict);
    let refused = verdict.decision != Decision::Allow;
    let mut answer = Value::Null;
    if matches!(occasion.moment, Moment::Stop | Moment::Other) {
        if refused && occasion.moment == Moment::Stop {
            answer = json!({"decision": "block", "reason": verdict.reason});
        }
        if let Some(warnings) = warnings {
            answer["systemMessage"] = warnings.into();
        }
        return answer.is_object().then_some(answer);
    }
    if occasion.moment == Moment::BeforeTool {
        if refused {
            answer =
                json!({"permissionDecision": verdict.decision, "permissionDecisionReason": verdict.reason});
        }
        if let Some(input) = verdict.updated_input.as_ref().filter(|_| verdict.decision != Decision::Deny) {
            answer["updatedInput"] = input.clone();
        }
    }
    if let Some(warnings) = warnings {
        answer["additionalContext"] = warnings.into();
    }
    let usual_name = match occasion.moment {
        Moment::SessionStart => "SessionStart",
        Moment::Prompt => "UserPromptSubmit",
        Moment::AfterTool => "PostToolUse",
        _ => "PreToolUse",
    };
    answer
        .as_object_mut()?
        .insert("hookEventName".into(), occasion.name.as_deref().unwrap_or(usual_name).into());
    Some(json!({"hookSpecificOutput": answer}))
}

fn is_transcript_line(line: &Object) -> bool {
    let has = |field| line.contains_key(field);
    has("type")
        && (has("sessionId")
            || has("leafUuid")
            || has("snapshot")
            || line.get("message").is_some_and(Value::is_object))
}

fn read_transcript_line(line: Object) -> Vec<Record> {
    let mut line = Value::Object(line);
    let mut records = Vec::from_iter(line["cwd"].as_str().map(|cwd| Record::Folder(cwd.into())));
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let branch = line["gitBranch"].as_str().filter(|branch| !branch.is_empty());
    records
        .extend(branch.map(|branch| Record::Branch(if branch == "HEAD" { "" } else { branch }.to_owned())));
    let content = line.pointer_mut("/message/content").map(Value::take).unwrap_or_default();
    let has_results =
        content.as_array().is_some_and(|blocks| blocks.iter().any(|block| block["type"] == "tool_result"));
    let is_own = ["isMeta", "isSidechain", "isCompactSummary"].iter().any(|flag| line[flag] == true);
    if line["type"] == "user"
        && !has_results
        && !is_own
        && let EventKind::Prompt(text) = prompt(&output_of(&content))
    {
        records.push(Record::Prompt(text));
    }
    if let Some(usage) = line["message"]["usage"].as_object() {
        let kinds =
            ["input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
        let tokens = kinds.iter().filter_map(|kind| usage.get(*kind)?.as_u64()).fold(0, u64::saturating_add);
        records.push(Record::Tokens { reply: text(&line["message"]["id"]), tokens });
    }
    let Value::Array(blocks) = content else { return records };
    for mut block in blocks {
        let id = text(&block["tool_use_id"]);
        records.push(match block["type"].as_str() {
            Some("text") if line["type"] == "assistant" && !is_own => Record::Message(text(&block["text"])),
            Some("tool_use") => {
                Record::Call(tool_call(Some(text(&block["id"])), text(&block["name"]), block["input"].take()))
            }
            Some("tool_result") if !line["toolDenialKind"].is_null() => Record::Denied { id },
            Some("tool_result") if block["is_error"] == true => {
                let error = output_of(&block["content"]);
                Record::Failure { id, interrupted: error.contains("[Request interrupted by user"), error }
            }
            Some("tool_result") => {
                let response = Some(line["toolUseResult"].take()).filter(Value::is_object);
                Record::Response { id, response: response.unwrap_or_else(|| block["content"].take()) }
            }
            _ => continue,
        });
    }
    records
}
