//! Turns a check in a finished call into a run, if the call proves anything.

use std::ops::Range;
use std::path::PathBuf;
use std::time::SystemTime;

use tollbar_model::text::shell_quote;
use tollbar_model::{Command, Ending, ExitStatus, Nature, Plan, ToolResult};
use tollbar_session::{ContentId, Snapshot, Tree};

use super::log::tells_more;
use super::pipe::Pipe;
use super::recognize::{invocation, with_descendants};
use super::section::Section;
use super::{OwnStatus, ShellCall, scope, weigh};
use crate::call;
use crate::checks::{Invocation, PLACEHOLDER};
use crate::files::Family;
use crate::pattern::pattern;
use crate::results::{self, Output, Reading, Report};
use crate::runs::{Run, RunResult, Scope};
use crate::wording::excerpt;

/// Options with which a runner goes on after a failed package, and does not repeat the failure at its end.
const GOING_ON: &str = "--workspaces -ws --ws --recursive --no-bail --no-fail-fast -json --continue -fae --fail-at-end -fn --fail-never";
const STOPPING_EARLY: &str =
    "-x --exitfirst --maxfail --bail -b -failfast --failfast --fail-fast --stop-on-failure";
/// The line with which a task runner reports that its test task has failed.
const TASK_FAILED: &str = r#"^make.*: \*\*\* \[.*test|^error: script "test.*" exited|^\[test.*\] ERROR task failed|^error: [Rr]ecipe `test.*` failed|Lifecycle script `test` failed|ELIFECYCLE.*Test failed|^ *Failed: +\S+#test"#;
/// A runner's complaint about its command line, which says nothing of the code.
const MISTYPED: &str = r"(?i)unrecognized (?:argument|option|cli parameter)|(?:unknown|invalid|bad) option|unexpected argument '|flag provided but not defined";
/// Lines that show a file of tests to have failed, which the count of tests may leave out.
const FAILED_FILE: [&str; 3] = ["FAIL a.test.js", " FAIL  a.test.js [ a.test.js ]", "  1 failed"];

/// A check that a call holds.
pub struct Attempt {
    /// Its commands, with all that they start.
    pub(super) commands: Range<usize>,
    pub(super) subject: Subject,
}

pub(super) enum Subject {
    Tests(Invocation),
    /// The policy's check whose command has this id.
    Policy(ContentId),
    /// `tollbar status`, which runs the checks itself.
    Status,
}

/// The call's output, without the lines that the call itself spells out.
pub fn output_of(call: &ShellCall, result: &ToolResult) -> String {
    let output = match result.full_output.as_deref().map(Output::of_file) {
        Some(Some(whole)) => whole.text(),
        Some(None) => results::clean(&format!("{}\n[truncated]", result.output)),
        None => results::clean(&result.output),
    };
    let echoes = call.plan.commands.iter().filter(|command| call::is_program(command, "echo printf"));
    let echoed: String = echoes.map(|command| command.words.join(" ") + "\n").collect();
    let spelled = (echoed + call.script).replace("\\t", "\t");
    // A short line, such as `FAIL` or `OK`, may stand in the command as a pattern to search for.
    let is_spelled = |line: &str| {
        line.contains(|c: char| c.is_ascii_digit())
            && line.contains(char::is_whitespace)
            && spelled.contains(line)
    };
    output.split_inclusive('\n').filter(|line| !is_spelled(line.trim())).collect()
}

impl Attempt {
    pub fn contains(&self, command: usize) -> bool {
        self.commands.contains(&command)
    }

    /// What the call proves of this check, on a tree that is yet to be filled in. Report files count
    /// if they were written after `since`.
    pub fn run(
        &self,
        call: &ShellCall,
        ending: Ending,
        output: &str,
        tree: &Tree,
        since: Option<SystemTime>,
    ) -> Option<Run> {
        let own = &call.plan.commands[self.commands.clone()];
        let status = self.status(call, ending, output).filter(|_| !self.is_hollow(call, tree))?;
        let inner: Vec<_> = own[1..].iter().filter_map(|command| invocation(command, call.script)).collect();
        let (mut report, Section { commands: section, output: own_output }) = self.read(call, &inner, output);
        let mut pipe = Pipe::of(&call.plan.commands[self.outermost_end(&call.plan)..], own_output);
        let log = since.and_then(|since| self.log(call, since));
        let is_task_red = || {
            log.as_deref()
                .into_iter()
                .chain([output])
                .any(|text| pattern(TASK_FAILED).is_match(text.as_bytes()))
        };
        let mut output = own_output;
        if let Some(log) = &log
            && let logged = results::read(log, self.family(&inner))
            && tells_more(&logged.reading, &report.reading)
        {
            (report, pipe, output) = (logged, Pipe::default(), log);
        }
        if let (Reading::Silent, Some(since), Some(cwd)) = (&report.reading, since, &own[0].cwd) {
            report.reading = results::read_junit_files(cwd, &report_files(own), since);
        }
        // Cargo comes to the doctests, of which there are often none, only after all other tests have passed.
        if report.reading == Reading::NoTests
            && pipe.lost_start
            && output.contains(" Doc-tests ")
            && !pipe.lost_end
        {
            report.reading = Reading::Passed;
        }
        let is_unproven = match (&mut report.reading, status) {
            (Reading::Failed(failures), _) => {
                failures.stopped_early |= self.runners(&inner).any(stops_early);
                false
            }
            // A failure without an exit code may be the runtime's, such as a timeout.
            _ if ending == (Ending::Failed { exit_code: None }) => true,
            (Reading::Passed, OwnStatus::Hidden) => {
                let runs = || piped_runs(&call.plan.commands[section], self.family(&inner));
                (pipe.lost_start || pipe.lost_end) && report.summaries.max(1) < runs()
                    || !self.output_proves_pass(call, &inner, &report, &pipe, output)
                    || is_task_red()
            }
            (Reading::Silent, OwnStatus::Succeeded) => {
                self.owes_summary(call, &inner) && !results::is_cut(output)
            }
            (Reading::Silent, OwnStatus::Failed(_)) => pattern(MISTYPED).is_match(output.as_bytes()),
            _ => false,
        };
        let scope = match &self.subject {
            _ if is_unproven => return None,
            Subject::Policy(id) => Scope::Policy(id.clone()),
            Subject::Status => Scope::Project,
            // A file of tests that is run as a script may only declare them.
            Subject::Tests(outer) if !outer.is_known() && report.reading == Reading::Silent => return None,
            Subject::Tests(outer)
                if outer.has_option("--no-build --skip-build") && !self.follows_build(call) =>
            {
                return None;
            }
            Subject::Tests(outer) => {
                let selections = scope::selections(outer, &inner, &report, call.script);
                let placed =
                    selections.iter().filter_map(|selection| selection.placed(|path| tree.relative(path)));
                Scope::Selected(Some(placed.collect::<Vec<_>>()).filter(|placed| !placed.is_empty())?)
            }
        };
        let is_whole_output =
            !(pipe.lost_start && report.may_go_on || pipe.lost_end || results::is_cut(output));
        let tests_run = if is_whole_output { report.tests_run } else { 0 };
        let result = match scope {
            Scope::Project => ["Nothing is open.\n", r#""outcome":"pass""#]
                .iter()
                .any(|line| output.contains(line))
                .then_some(RunResult::Passed)?,
            _ => weigh(report.reading, status, output)?,
        };
        // Hook managers show a failure and often no later pass, so that the failure would stand for good.
        if self.is_in_hook(call) && !matches!(result, RunResult::Passed) {
            return None;
        }
        Some(Run {
            command: self.command(call),
            scope,
            tree: Snapshot::default(),
            result,
            tests_run,
            by_gate: false,
            is_settled: false,
            place: None,
        })
    }

    /// Its first command, fit to be stored and shown.
    pub fn command(&self, call: &ShellCall) -> String {
        let shown = if self.is_in_hook(call) { 2 } else { usize::MAX };
        let words = call.plan.commands[self.commands.start].words.iter().take(shown);
        excerpt(&Vec::from_iter(words.map(|word| shell_quote(word))).join(" "), 200)
    }

    /// Reads the check's own part of the output, unless its result shows elsewhere, as through a file.
    fn read<'o>(&self, call: &ShellCall, inner: &[Invocation], output: &'o str) -> (Report, Section<'o>) {
        let read = |section: Section<'o>| (results::read(section.output, self.family(inner)), section);
        let own = Some(Section::around(self.commands.start, &call.plan.commands, output))
            .filter(|own| own.output.len() < output.len() && own.commands.end >= self.commands.end)
            .filter(|_| !results::is_cut(output));
        own.map(read)
            .filter(|(report, _)| report.reading != Reading::Silent)
            .unwrap_or_else(|| read(Section::whole(&call.plan.commands, output)))
    }

    fn runners<'a>(&'a self, inner: &'a [Invocation]) -> impl Iterator<Item = &'a Invocation> {
        let outer = if let Subject::Tests(outer) = &self.subject { Some(outer) } else { None };
        outer.into_iter().chain(inner)
    }

    /// Whose formats the output may be in. A project's task may start any runner.
    fn family(&self, inner: &[Invocation]) -> Family {
        match &self.subject {
            Subject::Tests(outer)
                if !outer.is_task()
                    && inner.iter().all(|inner| inner.selection.family == outer.selection.family) =>
            {
                outer.selection.family
            }
            _ => Family::Any,
        }
    }

    pub(super) fn ancestors<'a>(&self, plan: &'a Plan) -> impl Iterator<Item = usize> + 'a {
        std::iter::successors(plan.commands[self.commands.start].parent, |at| plan.commands[*at].parent)
    }

    /// Where the commands begin that its output is piped into.
    pub(super) fn outermost_end(&self, plan: &Plan) -> usize {
        let is_filter = |at: &usize| {
            plan.commands
                .get(*at)
                .is_some_and(|next| call::is_program(next, "head tail grep egrep rg sed awk tee"))
        };
        let ends = self.ancestors(plan).map(|at| with_descendants(plan, at).end);
        std::iter::once(self.commands.end).chain(ends).find(is_filter).unwrap_or(self.commands.end)
    }

    /// Whether a passing summary shows, by itself, that the whole run finished and nothing failed.
    fn output_proves_pass(
        &self,
        call: &ShellCall,
        inner: &[Invocation],
        report: &Report,
        pipe: &Pipe,
        output: &str,
    ) -> bool {
        let commands = &call.plan.commands;
        let is_timed =
            self.ancestors(&call.plan).any(|at| call::is_program(&commands[at], "timeout gtimeout"));
        // A script's steps, without the commands that only start others.
        let is_step = |at: &usize| {
            with_descendants(&call.plan, *at).len() == 1 && commands[*at].nature != Nature::ReadOnly
        };
        let steps: Vec<_> =
            self.commands.clone().filter(is_step).map(|at| invocation(&commands[at], "").is_some()).collect();
        let ends_in_other_step = steps.contains(&true) && steps.last() == Some(&false);
        let goes_on = |runner: &Invocation| {
            runner.has_option(GOING_ON) || runner.is_task() && runner.has_option("-r -k")
        };
        let is_several =
            steps.iter().filter(|is_runner| **is_runner).count() > 1 || self.runners(inner).any(goes_on);
        let may_lack_end = pipe.lost_end || is_timed;
        let shows_failed_file = || !pipe.lost_start && FAILED_FILE.iter().any(|line| pipe.keeps(line));
        report.failure_lines.iter().all(|line| pipe.keeps(line))
            && (!report.lacks_opening || shows_failed_file())
            && !results::is_cut(output)
            && !ends_in_other_step
            && !(may_lack_end && (is_several || report.may_go_on) || pipe.lost_start && is_several)
    }

    /// Whether the output should hold a summary: the runner always prints one, and nothing diverts it.
    fn owes_summary(&self, call: &ShellCall, inner: &[Invocation]) -> bool {
        let diverts = |text: &str| {
            text.is_empty() || text.replace("2>", "").contains(['>', '|']) || text.contains("$(")
        };
        self.runners(inner).any(Invocation::owes_summary)
            && !diverts(call.script)
            // This proxy prints a digest in the summary's place.
            && !self.ancestors(&call.plan).any(|at| call::is_program(&call.plan.commands[at], "rtk"))
            && !matches!(self.subject, Subject::Policy(_))
    }

    fn follows_build(&self, call: &ShellCall) -> bool {
        let builds = |command: &Command| command.words.get(1).is_some_and(|word| word == "build");
        call.plan.commands[..self.commands.start].iter().any(builds)
    }

    /// Whether the project's test script only prints, and says that it is a placeholder or is the session's work.
    fn is_hollow(&self, call: &ShellCall, tree: &Tree) -> bool {
        let started = &call.plan.commands[self.commands.start + 1..self.commands.end];
        let is_own = |path: String| tree.own_changes().any(|(own, _)| own == path);
        let is_placeholder =
            |command: &Command| pattern(PLACEHOLDER).is_match(command.words.join(" ").as_bytes());
        !started.is_empty()
            && started.iter().all(|command| {
                command.nature == Nature::Wrapper || call::is_program(command, "echo printf true : exit cat")
            })
            && (started.iter().any(is_placeholder)
                || call.plan.scripts.iter().any(|script| tree.relative(&script.path).is_some_and(is_own)))
    }
}

/// How many of the commands are runners of the family whose exit status is lost. One's summary does not stand for another's.
fn piped_runs(commands: &[Command], family: Family) -> usize {
    let outermost = commands.iter().filter(|it| it.parent.is_none() && it.status == ExitStatus::Hidden);
    outermost
        .filter_map(|command| invocation(command, ""))
        .filter(|it| it.selection.family.suits(family))
        .count()
}

/// Cargo ends at the first test program that fails, unless it is told otherwise.
fn stops_early(runner: &Invocation) -> bool {
    let has_more_programs = || runner.selection.home.join("tests").is_dir() || runner.selection.descends;
    runner.has_option(STOPPING_EARLY)
        || runner.selection.family == Family::Rust
            && !runner.has_option("--no-fail-fast")
            && has_more_programs()
}

fn report_files(commands: &[Command]) -> Vec<PathBuf> {
    let named = |command: &Command| {
        let values = command.words.iter().filter_map(|word| word.rsplit('=').next());
        let paths = values
            .filter(|value| value.ends_with(".xml"))
            .filter_map(|file| Some(command.cwd.as_ref()?.join(file)));
        paths.collect::<Vec<_>>()
    };
    commands.iter().flat_map(named).collect()
}
