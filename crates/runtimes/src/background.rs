//! What a stop reports of the tasks that will start the agent again.

use serde_json::Value;
use tollbar_model::text::listed;

use crate::Object;
use crate::fields::any;

/// Words in a command that runs until it is ended.
const SERVING: &str = "dev serve server start preview runserver uvicorn gunicorn http.server vite storybook up \
    port-forward ngrok tunnel --port bootRun spring-boot:run phx.server worker";
/// Words that show it to end by itself after all.
const ENDING: &str = "test tests pytest vitest jest build install ci sync -d --detach";
/// With these, even tests and builds never end.
const WATCHING: &str = "watch --watch --watchAll --follow nodemon ptw infinity";
/// The first two words of a command that starts the project's own program, which may well be a server if
/// hardly any arguments follow.
const STARTING: &str = "go+run cargo+run dotnet+run flask+run streamlit+run make+run rails+s \
    node+app node+index node+main python+app python+main python3+app python3+main";
/// Commands that end whatever their arguments say.
const BRIEF: &str =
    "cd echo printf export git gh curl grep kill pkill pgrep timeout until while for if sed cat #";

/// How many tasks and single wake-up calls will start the agent again. A recurring one would excuse every stop.
pub fn awaited(stop: &Object) -> usize {
    let entries = |field| any(stop, &[field]).and_then(Value::as_array).into_iter().flatten();
    entries("background_tasks").filter(|task| !is_housekeeping(task) && !is_endless(task)).count()
        + entries("session_crons").filter(|cron| cron["recurring"] == false).count()
}

/// A task that Claude Code runs for itself, and whose end does not wake the agent.
fn is_housekeeping(task: &Value) -> bool {
    matches!(task["type"].as_str(), Some("dream" | "auto-mode scan" | "memory import"))
}

/// A server or a watcher, which would excuse every stop and never wake the agent.
fn is_endless(task: &Value) -> bool {
    let command = task["command"].as_str().unwrap_or_default();
    let script = command.split("<<").next().unwrap_or(command).replace("\\\n", " ").replace("&&", ";");
    let unquoted: String = script.split('"').step_by(2).collect();
    unquoted.split([';', '\n', '|']).filter(|step| !step.trim_end().ends_with('&')).any(never_ends)
}

fn never_ends(step: &str) -> bool {
    let words = step.split_whitespace().map(|word| word.trim_matches(['\'', '(', ')']));
    let words = words.skip_while(|word| word.contains('=') || listed("do then else exec nohup", word));
    let words = words.take_while(|word| !word.contains('>'));
    let names: Vec<_> = words.map(|word| word.rsplit('/').next().unwrap_or(word)).collect();
    let has = |list| names.iter().any(|name| listed(list, stem(name)) || listed(list, name));
    match names[..] {
        [program, ..] if listed(BRIEF, program) => false,
        _ if has(WATCHING) || names.iter().any(|name| name.ends_with(":watch")) => true,
        _ if has("tsc webpack rollup") && has("-w") => true,
        _ if has(ENDING) => false,
        [program, first] | [program, first, _] if listed(STARTING, &format!("{program}+{}", stem(first))) => {
            true
        }
        _ => has(SERVING) || has("logs tail") && has("-f -F"),
    }
}

/// `dev` for `dev:api`, and `server` for `server.js`.
fn stem(name: &str) -> &str {
    name.split([':', '.']).next().unwrap_or(name)
}
