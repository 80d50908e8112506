//! Finds the checks among a call's commands.

use std::ops::Range;
use std::path::Path;

use tollbar_model::text::listed;
use tollbar_model::{Action, Command, Dialect, Nature, Plan, ToolCall};
use tollbar_policy::Policy;
use tollbar_repo::Disk;
use tollbar_session::ContentId;

use super::attempt::{Attempt, Subject};
use crate::call::{self, Call};
use crate::checks::Invocation;
use crate::files::Family;
use crate::results;

/// Programs that show what was printed elsewhere, or at another time.
const RELAYS: &str =
    "git gh glab curl wget ssh kubectl journalctl jq yq unzip tar zcat less bat sed awk tee xargs find";

pub struct Recognizer {
    /// The policy's checks, each with the commands that it consists of.
    named: Vec<(ContentId, Vec<Command>)>,
}

/// A call, with its command line as it was written. That is empty where it is no longer known.
#[derive(Clone, Copy)]
pub struct ShellCall<'a> {
    call: &'a Call,
    pub script: &'a str,
}

impl<'a> ShellCall<'a> {
    pub fn new(call: &'a Call, tool: Option<&'a ToolCall>) -> Self {
        let script = match tool.map(|tool| tool.actions.as_deref()) {
            Some(Ok([Action::Shell { script, .. }])) => script,
            _ => "",
        };
        Self { call, script }
    }
}

impl std::ops::Deref for ShellCall<'_> {
    type Target = Call;

    fn deref(&self) -> &Call {
        self.call
    }
}

/// The call that runs a script.
fn shell_call(script: &str) -> ToolCall {
    let action = Action::Shell { script: script.to_owned(), dialect: Dialect::Posix };
    ToolCall {
        id: None,
        tool: "Bash".into(),
        input: Default::default(),
        actions: Ok(vec![action]),
        background: false,
    }
}

pub(super) fn invocation(command: &Command, script: &str) -> Option<Invocation> {
    Invocation::of(&command.words, command.cwd.as_deref()?, script)
}

/// A command and those that it starts, which follow it.
pub(super) fn with_descendants(plan: &Plan, at: usize) -> Range<usize> {
    let inside = plan.commands[at + 1..]
        .iter()
        .take_while(|command| command.parent.is_some_and(|parent| parent >= at));
    at..at + 1 + inside.count()
}

impl Recognizer {
    pub fn new(policy: Option<&Policy>, root: &Path, disk: &Disk) -> Self {
        let checks = policy.iter().flat_map(|policy| &policy.stop.checks);
        let named = checks.map(|check| {
            let mut commands = tollbar_programs::plan(&shell_call(&check.run), root, disk).commands;
            commands.retain(|command| command.parent.is_none() && !call::is_program(command, "cd"));
            (ContentId::of(&check.run), commands)
        });
        Self { named: named.collect() }
    }

    pub fn attempts(&self, call: &ShellCall) -> Vec<Attempt> {
        let (plan, mut attempts) = (&call.plan, Vec::<Attempt>::new());
        for (at, command) in plan.commands.iter().enumerate() {
            let subject = match &command.words[..] {
                _ if attempts.last().is_some_and(|outer| outer.contains(at)) => None,
                [program, status, rest @ ..] if program == "tollbar" && status == "status" => {
                    rest.iter().all(|word| !word.starts_with("--policy")).then_some(Subject::Status)
                }
                _ => invocation(command, call.script).map(Subject::Tests),
            };
            attempts.extend(subject.map(|subject| Attempt { commands: with_descendants(plan, at), subject }));
        }
        attempts.extend(self.named.iter().filter_map(|(id, wanted)| Self::attempt_of(call, id, wanted)));
        attempts
    }

    fn attempt_of(call: &ShellCall, id: &ContentId, wanted: &[Command]) -> Option<Attempt> {
        let plan = &call.plan;
        let position = |wanted: &Command| {
            let runner = invocation(wanted, "");
            plan.commands.iter().position(|command| match (&runner, invocation(command, call.script)) {
                (Some(runner), Some(ran)) if ran.selection != runner.selection => false,
                (Some(runner), Some(ran)) if ran.includes(runner) => true,
                _ => (&command.words, &command.cwd) == (&wanted.words, &wanted.cwd),
            })
        };
        let places: Vec<usize> = wanted.iter().map(position).collect::<Option<_>>()?;
        let commands = *places.iter().min()?..with_descendants(plan, *places.iter().max()?).end;
        Some(Attempt { commands, subject: Subject::Policy(id.clone()) })
    }
}

/// The program that printed a runner's summary, where no runner is known by its name.
pub fn unknown_runner(plan: &Plan, output: &str) -> Option<Attempt> {
    let may_run_code = |command: &Command| {
        !matches!(command.nature, Nature::ReadOnly | Nature::Wrapper)
            && !call::is_program(command, RELAYS)
            && !command.words.iter().any(|word| word == "logs")
            && !Invocation::is_idle(&command.words)
    };
    let starts_others = |at: &usize| with_descendants(plan, *at).len() > 1;
    let programs: Vec<_> = (0..plan.commands.len())
        .filter(|at| !starts_others(at) && may_run_code(&plan.commands[*at]))
        .collect();
    let says_test = |at: &&usize| plan.commands[**at].words.iter().any(|word| word.contains("test"));
    let at = *programs.iter().rfind(says_test).or(programs.last())?;
    summed_up_by(plan, at, &plan.commands[at].words, output)
}

/// The commit or push whose hooks printed a runner's summary.
pub fn hooked_runner(plan: &Plan, output: &str) -> Option<Attempt> {
    let runs = |command: &Command, subcommands| {
        call::is_program(command, "git") && command.words.get(1).is_some_and(|word| listed(subcommands, word))
    };
    let may_quote = |command: &Command| {
        call::is_program(command, RELAYS)
            && !runs(command, "add commit push status")
            && !command.words.iter().any(|word| listed("--oneline create", word))
    };
    let at = plan.commands.iter().position(|command| runs(command, "commit push"))?;
    // Git repeats the commit's subject after its id.
    let is_id = |word: &str| word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let output: String =
        output.split_inclusive('\n').filter(|line| !line.split([' ', ']']).any(is_id)).collect();
    (!plan.commands.iter().any(may_quote)).then(|| summed_up_by(plan, at, &[], &output))?
}

/// The command at `at` as a runner with these words, if the output holds a summary.
fn summed_up_by(plan: &Plan, at: usize, words: &[String], output: &str) -> Option<Attempt> {
    // With `cat old.log` in the call, no one can say who printed the summary.
    let shows_file = |command: &Command| {
        call::is_program(command, "cat head tail")
            && command.words[1..].iter().any(|word| word.contains(['.', '/']))
    };
    if plan.commands.iter().any(shows_file) {
        return None;
    }
    // Most output is ruled out here, before any pattern is compiled.
    ["pass", "fail", "FAIL", "ok ", "OK", "Tests", "SUCCEEDED"].iter().find(|word| output.contains(*word))?;
    let (command, family) = (&plan.commands[at], results::read(output, Family::Any).family?);
    // A container's own folders say nothing of the project's.
    let outermost = std::iter::successors(Some(command), |inner| plan.commands.get(inner.parent?)).last()?;
    let folder = command.cwd.iter().chain(&outermost.cwd).find(|folder| folder.is_dir())?;
    let invocation = Invocation::of_unknown(words, folder, family);
    Some(Attempt { commands: at..at + 1, subject: Subject::Tests(invocation) })
}
