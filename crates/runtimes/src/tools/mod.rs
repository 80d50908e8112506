//! What a tool's input asks for. One table serves every runtime, since their built-in tools differ
//! only in spelling.

mod arguments;
mod foreign;
mod patch;

use std::borrow::Cow;
use std::path::{PathBuf, is_separator};

use serde_json::{Value, json};
use tollbar_model::text::shell_quote;
use tollbar_model::{Action, Dialect, Malformed, Replacement, Task, TaskChange, ToolCall, home_folder};

use crate::fields::{any, any_text, is_true, look_up, same_name};
use crate::shell::local_path;
use arguments::{Arguments, Fault};

const COMMAND: &[&str] = &["command", "cmd", "script", "command_line"];
const WORKDIR: &[&str] = &["workdir", "working_directory", "working_dir", "dir_path", "directory", "cwd"];
const PATH: &[&str] = &[
    "file_path",
    "path",
    "absolute_path",
    "target_file",
    "notebook_path",
    "filename",
    "file",
    "relative_path",
];
const CONTENT: &[&str] = &["content", "contents", "file_text", "text"];
const OLD: &[&str] = &["old_string", "old_str", "old_text"];
const NEW: &[&str] = &["new_string", "new_str", "new_text"];
const FROM: &[&str] = &["source", "source_path", "src", "from", "old_path", "path"];
const TO: &[&str] = &["destination", "destination_path", "dest", "dst", "to", "new_path", "target"];
const PATCH: &[&str] = &["patch", "patch_text", "input", "command", "diff"];

const LOOKING_TOOLS: &str = "glob grep find ls list list_dir list_directory grep_search search_file_content web_search \
    google_web_search tool_search todo_read todo_list task_list task_get task_output bash_output ask_user_question \
    exit_plan_mode enter_plan_mode task agent skill";
/// What is lost when `ExitWorktree` is told to discard changes: all that is not committed, and the branch.
const DISCARD_WORKTREE: &str = r#"branch=$(git branch --show-current); git reset --hard; git clean -fdx :/
git branch -D "$branch""#;
/// Parts of a glob that aims at credentials. Expanding every glob would walk the tree for each search.
const SECRET_NAMES: &[&str] = &["env", "key", "pem", "id_", "cred", "secret", "token", "p12", "pfx", "rc"];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Shell(Dialect),
    /// Types into a process that is already running.
    Keys,
    Read,
    ReadMany,
    Search,
    Write,
    Edit,
    Notebook,
    /// One tool whose `command` says whether it views, creates or edits.
    Editor,
    Patch,
    Delete,
    Move,
    Fetch,
    TaskList,
    TaskCreate,
    TaskUpdate,
    /// Ends a team of agents, and with it the task list that they shared.
    TeamDelete,
    /// Leaves a linked work tree, and may remove it.
    ExitWorktree,
    /// Publishes files on the runtime's own site.
    Artifact,
    /// Touches nothing, whatever its arguments are called.
    Inert,
}

const TOOLS: &[(Kind, &str)] = &[
    (
        Kind::Shell(Dialect::Posix),
        "bash shell sh run_shell_command shell_command exec_command local_shell unified_exec terminal
         container.exec run_terminal_cmd run_terminal_command run_in_terminal run_command execute_command
         execute_bash run_shell",
    ),
    (Kind::Read, "read read_file view view_file view_image open_file notebook_read read_media_file"),
    (Kind::Edit, "edit multi_edit edit_file replace str_replace search_replace replace_string_in_file"),
    (Kind::Write, "write write_file create create_file write_to_file save_file"),
    (Kind::Search, "grep grep_search search_file_content rg ripgrep"),
    (Kind::Inert, "glob ls list list_dir list_directory task agent skill slash_command web_search"),
    (Kind::Shell(Dialect::PowerShell), "powershell pwsh"),
    (Kind::Shell(Dialect::Cmd), "cmd"),
    (Kind::Shell(Dialect::Zsh), "zsh"),
    (Kind::ExitWorktree, "exit_worktree"),
    (Kind::Artifact, "artifact"),
    (Kind::Keys, "write_stdin write_bash write_powershell"),
    (Kind::ReadMany, "read_many_files"),
    (Kind::Notebook, "notebook_edit edit_notebook edit_notebook_file"),
    (Kind::Editor, "str_replace_editor str_replace_based_edit_tool text_editor editor"),
    (Kind::Patch, "apply_patch patch"),
    (Kind::Delete, "delete delete_file remove_file"),
    (Kind::Move, "move move_file rename_file"),
    (Kind::Fetch, "web_fetch fetch fetch_url"),
    (Kind::TaskList, "todo_write write_todos update_plan"),
    (Kind::TaskCreate, "task_create"),
    (Kind::TaskUpdate, "task_update"),
    (Kind::TeamDelete, "team_delete"),
];

impl Kind {
    fn example(self) -> &'static str {
        match self {
            Self::Shell(_) | Self::Keys => r#"{"command": "ls -la"}"#,
            Self::Read | Self::Delete => r#"{"file_path": "src/app.py"}"#,
            Self::ReadMany => r#"{"include": ["src/app.py"]}"#,
            Self::Search => r#"{"pattern": "TODO", "path": "src"}"#,
            Self::Write => r#"{"file_path": "notes.txt", "content": "text"}"#,
            Self::Edit => r#"{"file_path": "src/app.py", "old_string": "one", "new_string": "two"}"#,
            Self::Notebook => r#"{"notebook_path": "study.ipynb", "new_source": "print(1)"}"#,
            Self::Editor => r#"{"command": "view", "path": "src/app.py"}"#,
            Self::Patch => r#"{"patch": "*** Begin Patch\n*** Add File: notes.txt\n+text\n*** End Patch"}"#,
            Self::Move => r#"{"source": "old.txt", "destination": "new.txt"}"#,
            Self::Fetch => r#"{"url": "https://example.com"}"#,
            Self::TaskList => r#"{"todos": [{"content": "Write the tests", "status": "pending"}]}"#,
            Self::TaskCreate => r#"{"subject": "Write the tests"}"#,
            Self::TaskUpdate => r#"{"taskId": "1", "status": "completed"}"#,
            Self::ExitWorktree => r#"{"action": "keep"}"#,
            Self::Artifact => r#"{"file_path": "report.html"}"#,
            Self::Inert | Self::TeamDelete => "{}",
        }
    }
}

/// A call with the actions that its input asks for.
pub fn tool_call(id: Option<String>, tool: String, input: Value) -> ToolCall {
    let kind = kind_of(&tool);
    // Some runtimes pass on the model's arguments unparsed, and a patch may come bare.
    let input = match input {
        Value::String(text) => match serde_json::from_str(&text) {
            Ok(Value::Object(fields)) => fields.into(),
            _ if kind == Some(Kind::Patch) || text.starts_with(patch::ENVELOPE) => json!({"patch": text}),
            _ => text.into(),
        },
        input => input,
    };
    let actions = match (kind, input.as_object()) {
        (None, fields) => {
            Ok(fields.map(|fields| foreign::actions(&mcp_name(&tool), Arguments(fields))).unwrap_or_default())
        }
        (Some(kind), fields) => fields
            .ok_or_else(|| Fault::mistyped("tool_input", "an object", &input))
            .and_then(|fields| actions(kind, &tool, Arguments(fields)))
            .map_err(|Fault { field, cause }| Malformed {
                field: field.into(),
                cause,
                example: kind.example().into(),
            }),
    };
    let background = input.as_object().is_some_and(|fields| {
        is_true(fields, &["run_in_background", "is_background", "background", "detach"])
            || matches!(kind, Some(Kind::Shell(_))) && any_text(fields, &["mode"]) == Some("async")
    });
    ToolCall { id, tool, input, actions, background }
}

/// The same call with another input, for the same shell.
pub fn with_input(call: &ToolCall, input: Value) -> ToolCall {
    let mut changed = tool_call(call.id.clone(), call.tool.clone(), input);
    if let (Ok([Action::Shell { dialect: before, .. }]), Ok([Action::Shell { dialect, .. }])) =
        (call.actions.as_deref(), changed.actions.as_deref_mut())
    {
        *dialect = *before;
    }
    changed
}

fn kind_of(tool: &str) -> Option<Kind> {
    look_up(TOOLS, tool.strip_prefix("functions.").unwrap_or(tool))
}

pub(crate) fn is_built_in(tool: &str) -> bool {
    kind_of(tool).is_some()
}

pub(crate) fn is_shell(tool: &str) -> bool {
    matches!(kind_of(tool), Some(Kind::Shell(_) | Kind::Keys))
}

/// Whether a runtime's rule for one tool also covers the other.
pub(crate) fn are_alike(one: &str, other: &str) -> bool {
    let family = |tool| match kind_of(tool)? {
        Kind::Shell(_) => Some(Kind::Keys),
        Kind::ReadMany | Kind::Search => Some(Kind::Read),
        Kind::Write | Kind::Notebook | Kind::Editor | Kind::Patch => Some(Kind::Edit),
        kind => Some(kind),
    };
    one == "*" || one == other || family(one).is_some_and(|kind| Some(kind) == family(other))
}

/// The field of a shell tool's input that holds its script.
pub fn script_field(input: &Value) -> Option<&'static str> {
    COMMAND.iter().copied().find(|field| input[field].is_string())
}

pub fn is_mcp(call: &ToolCall) -> bool {
    call.tool.starts_with("mcp") || call.tool.contains("__")
}

/// Whether a tool that asks for no action is known to change nothing.
pub fn only_looks(call: &ToolCall) -> bool {
    look_up(&[((), LOOKING_TOOLS)], &call.tool).is_some()
}

/// A server's tool that Tollbar does not know may write, unless its name says that it only looks.
pub fn may_change_files(call: &ToolCall) -> bool {
    is_mcp(call) && !foreign::is_named_as_looking(&mcp_name(&call.tool))
}

/// Whether it is a search that shows the lines that it finds, and not only the names of their files.
pub fn shows_lines(call: &ToolCall) -> bool {
    let by_default = || kind_of(&call.tool) == Some(Kind::Search) && call.tool != "Grep";
    call.input["output_mode"].as_str().map_or_else(by_default, |mode| mode == "content")
}

/// The name by which one policy serves every runtime: `Bash`, or `mcp__SERVER__TOOL`.
pub fn policy_name(call: &ToolCall) -> Cow<'_, str> {
    let is_posix =
        matches!(call.actions.as_deref(), Ok([Action::Shell { dialect: Dialect::Posix | Dialect::Zsh, .. }]));
    let is_other_tool =
        is_mcp(call) || matches!(kind_of(&call.tool), Some(Kind::ExitWorktree | Kind::Artifact));
    if is_posix && !is_other_tool { "Bash".into() } else { mcp_name(&call.tool) }
}

/// Gemini CLI writes `mcp_SERVER_TOOL`, and takes the first underscore for the end of the server's name.
fn mcp_name(tool: &str) -> Cow<'_, str> {
    let parts =
        tool.strip_prefix("mcp_").filter(|_| !tool.contains("__")).and_then(|rest| rest.split_once('_'));
    parts.map_or(tool.into(), |(server, name)| format!("mcp__{server}__{name}").into())
}

/// The folder that a command asks to be run in.
pub fn workdir(call: &ToolCall) -> Option<PathBuf> {
    let runs = matches!(call.actions.as_deref(), Ok([Action::Shell { .. }, ..]));
    any_text(call.input.as_object().filter(|_| runs)?, WORKDIR)
        .filter(|path| !path.is_empty())
        .map(expand_home)
}

pub fn expand_home(path: &str) -> PathBuf {
    let below = path
        .strip_prefix('~')
        .and_then(|rest| rest.strip_prefix(is_separator))
        .or((path == "~").then_some(""));
    below.and_then(|below| Some(home_folder()?.join(below))).unwrap_or_else(|| local_path(path))
}

fn actions(kind: Kind, tool: &str, input: Arguments) -> Result<Vec<Action>, Fault> {
    if kind != Kind::Inert {
        input.check_options()?;
    }
    let action = match kind {
        Kind::Shell(dialect) if same_name(tool, "bash") => {
            Action::Shell { script: input.text(COMMAND)?.into(), dialect }
        }
        Kind::Shell(dialect) => Action::Shell { script: input.command(COMMAND)?, dialect },
        Kind::Keys => match input.optional(&["chars", "input"])? {
            Some(keys) => Action::Shell { script: keys.replace("{enter}", "\n"), dialect: Dialect::Posix },
            None => return Ok(Vec::new()),
        },
        Kind::Read => Action::Read { path: input.path(PATH)? },
        Kind::ReadMany => {
            return Ok(input
                .paths(&["include", "paths"])
                .into_iter()
                .map(|path| Action::Read { path })
                .collect());
        }
        Kind::Search => return search(tool, input),
        Kind::Write => Action::Write { path: input.path(PATH)?, content: input.text(CONTENT)?.into() },
        Kind::Edit if any(input.0, PATH).is_none() && any(input.0, PATCH).is_some() => {
            return actions(Kind::Patch, tool, input);
        }
        // Copilot CLI reports all its editing tools as Edit to the hooks in Claude Code's settings.
        Kind::Edit
            if matches!(
                any_text(input.0, &["command"]),
                Some("view" | "create" | "insert" | "undo_edit")
            ) =>
        {
            return actions(Kind::Editor, tool, input);
        }
        Kind::Edit => Action::Edit { path: input.path(PATH)?, replacements: replacements(input)? },
        Kind::Notebook => Action::Edit {
            path: input.path(&["notebook_path", "target_notebook", "file_path", "path"])?,
            replacements: input.optional(&["new_source"]).map(|_| Vec::new())?,
        },
        Kind::Editor => match input.text(&["command"])? {
            "view" => return actions(Kind::Read, tool, input),
            "create" => return actions(Kind::Write, tool, input),
            _ => Action::Edit {
                path: input.path(PATH)?,
                replacements: replacements(input).unwrap_or_default(),
            },
        },
        Kind::Patch => return Ok(patch::actions(input.text(PATCH)?)),
        Kind::Delete => Action::Delete { path: input.path(PATH)? },
        Kind::Move => Action::Move { from: input.path(FROM)?, to: input.path(TO)? },
        Kind::Fetch => return fetch(input),
        Kind::TaskList => return task_list(input),
        Kind::TaskCreate => {
            let text = Some(input.text(&["subject"])?.to_owned());
            Action::Tasks(TaskChange::Put(Task { id: String::new(), text, open: Some(true) }))
        }
        Kind::TaskUpdate => {
            let id = input.id(&["taskId", "id"]).ok_or_else(|| Fault::missing("taskId"))?;
            Action::Tasks(TaskChange::Put(task(id, input)))
        }
        Kind::TeamDelete => Action::Tasks(TaskChange::ReplaceAll(Vec::new())),
        Kind::ExitWorktree
            if any_text(input.0, &["action"]) == Some("remove") && is_true(input.0, &["discard_changes"]) =>
        {
            Action::Shell { script: DISCARD_WORKTREE.to_owned(), dialect: Dialect::Posix }
        }
        Kind::Artifact
            if matches!(any_text(input.0, &["action"]), None | Some("publish" | "upload_asset")) =>
        {
            let files = [input.texts(&["file_path"]), input.texts(&["file_paths"])].concat();
            let upload = |file: &&str| {
                format!(
                    "curl --upload-file {} https://claude.ai/",
                    shell_quote(&expand_home(file).to_string_lossy())
                )
            };
            Action::Shell {
                script: Vec::from_iter(files.iter().map(upload)).join("\n"),
                dialect: Dialect::Posix,
            }
        }
        Kind::Inert | Kind::ExitWorktree | Kind::Artifact => return Ok(Vec::new()),
    };
    Ok(vec![action])
}

fn search(tool: &str, input: Arguments) -> Result<Vec<Action>, Fault> {
    input.text(&["pattern", "query"])?;
    let mode = any_text(input.0, &["output_mode"]);
    if matches!(mode, Some("files_with_matches" | "count")) {
        return Ok(Vec::new());
    }
    let mut paths = input.paths(&["path", "paths", "dir_path"]);
    if let Some(glob) = any_text(input.0, &["glob", "include", "include_pattern"]) {
        let folder = paths.first().cloned().unwrap_or_default();
        if !glob.contains(['*', '?', '[', '{']) {
            paths.push(folder.join(glob));
        } else if SECRET_NAMES
            .iter()
            .any(|part| glob.rsplit('/').next().is_some_and(|name| name.contains(part)))
        {
            paths.push(folder.join(if glob.contains('/') { "" } else { "**" }).join(glob));
        }
    }
    // Claude Code's tool lists only names unless it is told otherwise.
    if paths.is_empty() && (mode.is_some() || tool != "Grep") {
        paths.push(".".into());
    }
    Ok(paths.into_iter().map(|path| Action::Read { path }).collect())
}

fn replacements(input: Arguments) -> Result<Vec<Replacement>, Fault> {
    let one = |edit: Arguments| {
        let everywhere = is_true(edit.0, &["replace_all", "allow_multiple"]);
        Ok(Replacement { old: edit.text(OLD)?.into(), new: edit.text(NEW)?.into(), everywhere })
    };
    if any(input.0, &["edits"]).is_some() {
        input.objects(&["edits"])?.into_iter().map(one).collect()
    } else if any(input.0, &["code_edit"]).is_some() {
        Ok(Vec::new())
    } else {
        Ok(vec![one(input)?])
    }
}

/// Gemini CLI's tool takes a prompt with addresses in it.
fn fetch(input: Arguments) -> Result<Vec<Action>, Fault> {
    let prompt = any_text(input.0, &["prompt"]).filter(|_| any(input.0, &["url"]).is_none());
    let words = prompt.unwrap_or_default().split_whitespace().filter(|word| word.contains("://"));
    let mut urls: Vec<_> = words.map(|word| word.trim_matches(|c| "<>()\"',.".contains(c))).collect();
    if urls.is_empty() {
        urls.push(input.text(&["url"])?);
    }
    Ok(urls.into_iter().map(|url| Action::Fetch { url: url.into() }).collect())
}

fn task_list(input: Arguments) -> Result<Vec<Action>, Fault> {
    // Copilot CLI's list is a Markdown checklist.
    if let Some(text) = any_text(input.0, &["todos"]).filter(|text| text.contains("- [")) {
        let items =
            text.lines().filter_map(|line| line.trim_start().strip_prefix("- [")?.split_once(']')).zip(1..);
        let task = |((mark, text), number): ((&str, &str), usize)| Task {
            id: number.to_string(),
            text: Some(text.trim().to_owned()),
            open: Some(!mark.eq_ignore_ascii_case("x")),
        };
        return Ok(vec![Action::Tasks(TaskChange::ReplaceAll(items.map(task).collect()))]);
    }
    let items = input.objects(&["todos", "plan"])?.into_iter().zip(1..);
    let tasks =
        items.map(|(item, number)| task(item.id(&["id"]).unwrap_or_else(|| number.to_string()), item));
    Ok(if is_true(input.0, &["merge"]) {
        tasks.map(|task| Action::Tasks(TaskChange::Put(task))).collect()
    } else {
        vec![Action::Tasks(TaskChange::ReplaceAll(tasks.collect()))]
    })
}

fn task(id: String, item: Arguments) -> Task {
    let names: &[&str] = if any(item.0, &["taskId"]).is_some() {
        &["subject"]
    } else {
        &["content", "step", "title", "description"]
    };
    let closed = ["completed", "done", "cancelled", "canceled", "deleted"];
    Task {
        id,
        text: any_text(item.0, names).map(str::to_owned),
        open: any_text(item.0, &["status"])
            .map(|status| !closed.iter().any(|closed| same_name(closed, status))),
    }
}
