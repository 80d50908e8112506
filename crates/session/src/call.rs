//! What a tool call may do to the project's files.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tollbar_model::text::listed;
use tollbar_model::{Action, Command, Content, Destruction, Effect, Nature, Plan, ToolCall};

/// Git commands that change working files.
const GIT_WRITERS: &str = "checkout switch restore reset stash merge rebase pull cherry-pick revert apply am clean \
    bisect submodule mv rm";

#[derive(Default)]
pub struct Call {
    /// Read back from the journal, it holds only commands, the names of scripts, and the paths written.
    pub plan: Plan,
    pub reach: Reach,
    /// What it leaves in files may have been someone else's: moved, copied or checked out.
    pub brings_content: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    #[default]
    Nothing,
    /// Only the files that it names.
    Named,
    Anything,
}

/// How a command bears on files beyond those that it names. Least first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Writes {
    Nothing,
    /// A known program, such as a build or a formatter.
    Perhaps,
    Unknown,
    /// Git puts other versions in place.
    Checkout,
}

impl Call {
    pub fn new(call: &ToolCall, plan: &Plan) -> Self {
        let actions = || call.actions.iter().flatten();
        let is_file_tool = |action: &Action| matches!(action, Action::Write { .. } | Action::Edit { .. });
        let may_write = |action: &Action| {
            is_file_tool(action)
                || matches!(action, Action::Shell { .. } | Action::Move { .. } | Action::Delete { .. })
        };
        if !actions().any(may_write) {
            let reach = if may_be_an_editor(call) { Reach::Anything } else { Reach::Nothing };
            return Self { reach, ..Self::default() };
        }
        let reach = if actions().all(is_file_tool) || only_redirects(plan) {
            Reach::Named
        } else if plan.is_read_only() {
            return Self::default();
        } else {
            Reach::Anything
        };
        Self { plan: plan.clone(), reach, brings_content: brings_content(plan) }
    }

    /// The paths that the call is known to write or remove, each with the command that does.
    pub fn writes(&self) -> impl Iterator<Item = (usize, &PathBuf)> {
        self.plan.steps.iter().filter_map(|step| match &step.effect {
            Effect::Write { content: Content::Folder, .. } => None,
            Effect::Write { path, .. } | Effect::Remove { path } => Some((step.command, path)),
            _ => None,
        })
    }

    pub fn named(&self) -> Vec<PathBuf> {
        self.writes().map(|(_, path)| path.clone()).collect()
    }

    /// Whether all that it changes is the work of other commits, as after a pull or a switch.
    pub fn only_follows_history(&self) -> bool {
        let follows = |command: &Command| git_runs(command, "checkout switch pull merge rebase reset");
        let is_idle = |command: &Command| writes(command) == Writes::Nothing;
        let commands = &self.plan.commands;
        commands.iter().any(follows)
            && commands.iter().all(|command| follows(command) || is_idle(command))
            && self.writes().all(|(command, _)| follows(&commands[command]))
    }
}

fn brings_content(plan: &Plan) -> bool {
    let is_brought = |effect: &Effect| {
        matches!(
            effect,
            Effect::Write { content: Content::CopyOf(_), .. }
                | Effect::Destroy { how: Destruction::Move, .. }
        )
    };
    plan.effects().any(is_brought) || plan.commands.iter().any(|command| writes(command) == Writes::Checkout)
}

pub fn writes(command: &Command) -> Writes {
    match command.nature {
        Nature::ReadOnly | Nature::Wrapper => Writes::Nothing,
        _ if git_runs(command, GIT_WRITERS) && !git_runs(command, "add commit") => Writes::Checkout,
        _ if is_program(command, "git gh") => Writes::Nothing,
        Nature::Known | Nature::Build => Writes::Perhaps,
        Nature::LocalScript | Nature::Unknown => Writes::Unknown,
    }
}

/// As in `echo text > file`: programs that change nothing, with their output sent to files.
fn only_redirects(plan: &Plan) -> bool {
    let writes_file = |effect: &Effect| {
        matches!(
            effect,
            Effect::Write { content: Content::Text(_) | Content::Partly(_) | Content::Unknown, .. }
        )
    };
    plan.proof.proven == Some(tollbar_model::Proven::Reads)
        && plan.effects().any(writes_file)
        && !plan.effects().any(|effect| matches!(effect, Effect::Remove { .. } | Effect::Hazard { .. }))
}

pub fn is_program(command: &Command, programs: &str) -> bool {
    command.words.first().is_some_and(|program| listed(programs, program))
}

fn git_runs(command: &Command, subcommands: &str) -> bool {
    is_program(command, "git") && command.words.iter().any(|word| listed(subcommands, word))
}

/// A server's tool may write whatever its name says.
fn may_be_an_editor(call: &ToolCall) -> bool {
    call.tool.starts_with("mcp_")
}
