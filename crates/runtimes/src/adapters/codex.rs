//! Codex. It speaks Claude Code's protocol, but runs the call after an "ask".

use std::fs::{self, File};
use std::io::Read;

use serde_json::{Value, json};
use tollbar_model::{Decision, Verdict};

use super::{claude_code, field};
use crate::outcome::{leading_number, output_of};
use crate::replacing::Replacing;
use crate::shell::Host;
use crate::transcript::{Format, Record};
use crate::{
    Layout, Masking, Moment, Object, Obstacle, ObstacleKind, Occasion, Runtime, Setup, Site, tool_call,
};

pub const RUNTIME: Runtime = Runtime {
    name: "codex",
    title: "Codex",
    aliases: &["codex-cli"],
    project_variable: None,
    runs_hooks_of: None,
    recognises: |event| {
        let is_own = event.contains_key("turn_id") || field(event, "transcript_path").contains("/rollout-");
        is_own && event.contains_key("hook_event_name")
    },
    translate,
    inert_tools: &[],
    // Its events call the tool Bash, whatever the shell.
    shell: Host::login_shell_or_powershell,
    can_ask: |_, _| false,
    answer,
    masking: |_| Masking::Always,
    replacing: Replacing::AsRefusal(|answer, text| {
        (answer["decision"], answer["reason"]) = ("block".into(), text.into())
    }),
    transcript: Some(Format { recognises: |line| line.contains_key("payload"), read: read_transcript_line }),
    setup: Setup {
        program: "codex",
        tested_version: Some("0.177.3"),
        user_folder: ".codex",
        user_variable: Some(("CODEX_HOME", "")),
        user_files: &["hooks.json", "config.toml", "managed_config.toml"],
        project_files: &[".codex/hooks.json", ".codex/config.toml"],
        system_folders: &["/etc/codex", "C:/ProgramData/OpenAI/Codex"],
        layout: Layout::Grouped,
        events: &[
            (Moment::BeforeTool, "PreToolUse"),
            (Moment::Permission, "PermissionRequest"),
            (Moment::AfterTool, "PostToolUse"),
            (Moment::Stop, "Stop"),
            (Moment::SessionStart, "SessionStart"),
            (Moment::Prompt, "UserPromptSubmit"),
            (Moment::Other, "SessionEnd"),
        ],
        entry: claude_code::entry,
        obstacles,
    },
};

fn translate(event: &mut Object) {
    if let Some(folder) = starting_folder(field(event, "transcript_path")) {
        event.insert("project_dir".into(), folder.into());
    }
    // A command's output comes bare, and the same whether or not it failed.
    let is_command = field(event, "tool_name") == "Bash";
    if let Some(response @ Value::String(_)) = event.get_mut("tool_response") {
        *response = if is_command {
            json!({"output": response.take(), "exit_code": "unknown"})
        } else {
            parse_output(response)
        };
    }
}

/// An event's `cwd` follows each call's `workdir`. Only the transcript's head says where Codex started.
fn starting_folder(transcript: &str) -> Option<String> {
    fs::metadata(transcript).ok().filter(fs::Metadata::is_file)?;
    let mut head = [0; 2048];
    let length = File::open(transcript).ok()?.read(&mut head).ok()?;
    let key = br#""cwd":"#;
    let start = memchr::memmem::find(&head[..length], key)? + key.len();
    serde_json::Deserializer::from_slice(&head[start..length]).into_iter().next()?.ok()
}

/// A tool's output as the model reads it: lines about the process, "Output:", and the output.
fn parse_output(output: &Value) -> Value {
    let text = output_of(output);
    let (head, output) = text.split_once("\nOutput:\n").unwrap_or(("", &text));
    let after = |label| head.lines().find_map(|line| line.strip_prefix(label));
    let code = after("Process exited with code").or_else(|| after("Exit code")).and_then(leading_number);
    json!({
        "output": output,
        "exit_code": code.map_or(json!("unknown"), Value::from),
        "background_task_id": after("Process running with session ID"),
    })
}

fn answer(occasion: &Occasion, verdict: &Verdict) -> Option<Value> {
    let mut verdict = verdict.clone();
    if verdict.decision == Decision::Ask {
        verdict.decision = Decision::Deny;
    }
    let mut answer = claude_code::answer(occasion, &verdict)?;
    // Codex takes a rewrite only with an "allow", which does not skip its own approvals.
    if let Some(output) =
        answer.get_mut("hookSpecificOutput").filter(|output| output.get("updatedInput").is_some())
    {
        output["permissionDecision"] = "allow".into();
    }
    Some(answer)
}

fn read_transcript_line(mut line: Object) -> Vec<Record> {
    let mut payload = line.remove("payload").filter(Value::is_object).unwrap_or_default();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let id = text(&payload["call_id"]);
    let record = match (field(&line, "type"), text(&payload["type"]).as_str()) {
        ("session_meta" | "turn_context", _) if payload["cwd"].is_string() => {
            let branch = payload["git"]["branch"].as_str().map(|branch| Record::Branch(branch.to_owned()));
            return [Record::Folder(text(&payload["cwd"]).into())].into_iter().chain(branch).collect();
        }
        ("event_msg", "task_complete") => Record::Message(text(&payload["last_agent_message"])),
        ("event_msg", "user_message") => Record::Prompt(text(&payload["message"])),
        ("event_msg", "item_completed") if payload["item"]["type"] == "UserMessage" => {
            Record::Prompt(output_of(&payload["item"]["content"]))
        }
        ("event_msg", "token_count") => Record::Tokens {
            // The running total tells replies apart.
            reply: payload["info"]["total_token_usage"]["total_tokens"].to_string(),
            tokens: payload["info"]["last_token_usage"]["total_tokens"].as_u64().unwrap_or(0),
        },
        ("response_item", "function_call") => {
            Record::Call(tool_call(Some(id), text(&payload["name"]), payload["arguments"].take()))
        }
        ("response_item", "custom_tool_call") => {
            Record::Call(tool_call(Some(id), text(&payload["name"]), payload["input"].take()))
        }
        ("response_item", "function_call_output" | "custom_tool_call_output") => {
            if payload["output"].as_str().is_some_and(|output| output.starts_with("Command blocked by")) {
                Record::Denied { id }
            } else {
                Record::Response { id, response: parse_output(&payload["output"]) }
            }
        }
        _ => return Vec::new(),
    };
    vec![record]
}

/// Codex keeps the person's review of each hook under `FILE:EVENT:GROUP:POSITION`.
fn obstacles(site: &Site) -> Vec<Obstacle> {
    let prefix = format!("{}:pre_tool_use:", site.hooks_file.display());
    let states =
        site.setting("/hooks/state").and_then(|(states, _)| states.as_object()).into_iter().flatten();
    let states: Vec<_> = states.filter(|(key, _)| key.starts_with(&prefix)).map(|(_, state)| state).collect();
    let review = |kind, what: &str| Obstacle {
        kind,
        what: what.into(),
        repair: "Start `codex` here, and trust and enable Tollbar's hooks under `/hooks`.".into(),
    };
    let untrusted = !states.iter().any(|state| state["trusted_hash"].is_string());
    let disabled = states.iter().any(|state| state["enabled"] == false);
    [
        site.switch("/features/hooks", false).or_else(|| site.switch("/features/codex_hooks", false)),
        site.needs_strict_json(),
        untrusted.then(|| review(ObstacleKind::Untrusted, "the hooks are untrusted, so Codex skips them")),
        disabled.then(|| review(ObstacleKind::Disabled, "a PreToolUse hook is disabled")),
    ]
    .into_iter()
    .flatten()
    .collect()
}
