//! What a call's exit status, or an `echo $?` in it, says of a check's own.

use std::ops::Range;

use tollbar_model::{Command, Ending, ExitStatus, Nature};

use super::recognize::{invocation, with_descendants};
use super::{Attempt, OwnStatus, ShellCall};
use crate::pattern::pattern;
use crate::{call, results};

/// Exit codes of a command that was ended from outside, as by `timeout`.
const CUT_SHORT: [i32; 4] = [124, 130, 137, 143];

/// How an `echo` names the status of the last command, and of the first in a pipe.
const STATUSES: [&str; 3] = ["$PIPESTATUS", "$pipestatus", "$?"];

impl Attempt {
    /// `None` if the check did not run to its end within the call.
    pub(super) fn status(&self, call: &ShellCall, ending: Ending, output: &str) -> Option<OwnStatus> {
        let (plan, Range { start, end }) = (&call.plan, self.commands.clone());
        let decides = |command: &&Command| {
            command.parent == plan.commands[start].parent || invocation(command, "").is_some()
        };
        let statuses: Vec<_> =
            plan.commands[start..end].iter().filter(decides).map(|command| command.status).collect();
        let (route, ending) = match ending {
            Ending::Background | Ending::Interrupted => return None,
            _ if statuses.contains(&ExitStatus::Printed) && !is_cut_short(ending) => {
                (ExitStatus::Printed, printed(&plan.commands, end, output))
            }
            _ => (ExitStatus::Reported, ending),
        };
        let can_fail = |command: &Command| command.status == route && command.nature != Nature::Wrapper;
        let can_fail_first = |(at, command): (usize, &Command)| {
            can_fail(command)
                && command.nature != Nature::ReadOnly
                && !with_descendants(plan, at).contains(&start)
        };
        let others_can_fail = plan.commands[end..].iter().any(can_fail)
            || plan.commands[..start].iter().enumerate().any(can_fail_first);
        match ending {
            _ if is_cut_short(ending) || statuses.contains(&ExitStatus::Background) => None,
            _ if self.has_turbos_verdict(call, output) => Some(OwnStatus::Succeeded),
            _ if statuses.iter().any(|status| *status != route) => Some(OwnStatus::Hidden),
            Ending::Succeeded => Some(OwnStatus::Succeeded),
            Ending::Failed { exit_code } if !others_can_fail => Some(OwnStatus::Failed(exit_code)),
            _ => Some(OwnStatus::Hidden),
        }
    }

    /// Whether the agent has started it in such a way that only its output could tell how it ended.
    pub fn has_hidden_status(&self, call: &ShellCall, ending: Ending, output: &str) -> bool {
        !self.is_in_hook(call) && self.status(call, ending, output) == Some(OwnStatus::Hidden)
    }

    /// Whether Turborepo is the check's last step, and each of its runs in the call says that all tasks succeeded.
    fn has_turbos_verdict(&self, call: &ShellCall, output: &str) -> bool {
        let commands = &call.plan.commands;
        let runs: Vec<_> =
            (0..commands.len()).filter(|at| call::is_program(&commands[*at], "turbo")).collect();
        let is_last_step =
            |at: &usize| self.contains(*at) && with_descendants(&call.plan, *at).end == self.commands.end;
        let verdicts = || {
            let line = pattern(r"^ *Tasks: +(\d+) successful, ([1-9]\d*) total$");
            line.captures_iter(output.as_bytes()).map(|found| found[1] == found[2]).collect::<Vec<_>>()
        };
        runs.iter().any(is_last_step) && verdicts() == vec![true; runs.len()]
    }

    /// Whether git has started it, at a commit or a push.
    pub fn is_in_hook(&self, call: &ShellCall) -> bool {
        call::is_program(&call.plan.commands[self.commands.start], "git")
    }
}

fn is_cut_short(ending: Ending) -> bool {
    matches!(ending, Ending::Failed { exit_code: Some(code) } if CUT_SHORT.contains(&code))
}

/// The ending that the first `echo $?` from `start` on has shown. The lines of its form must agree, and none
/// may be missing, or another command's would stand for it.
fn printed(commands: &[Command], start: usize, output: &str) -> Ending {
    let echoed = |command: &Command| call::is_program(command, "echo").then(|| command.words[1..].join(" "));
    let with_status = |line: String| Some((STATUSES.into_iter().find(|status| line.contains(status))?, line));
    let Some((status, form)) = commands[start..].iter().filter_map(echoed).find_map(with_status) else {
        return Ending::Unknown;
    };
    let (label, rest) = form.split_once(status).unwrap_or_default();
    let codes: Vec<i32> = output
        .lines()
        .filter_map(|line| line.strip_prefix(label)?.strip_suffix(rest)?.parse().ok())
        .collect();
    let due = commands.iter().filter_map(echoed).filter(|line| *line == form).count();
    match codes[..] {
        _ if codes.len() < due
            || codes.windows(2).any(|pair| pair[0] != pair[1])
            || results::is_cut(output) =>
        {
            Ending::Unknown
        }
        [0, ..] => Ending::Succeeded,
        _ => Ending::Failed { exit_code: codes.first().copied() },
    }
}
