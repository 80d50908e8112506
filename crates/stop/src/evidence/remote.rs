//! What a call shows of the checks that a hosting service has run on pushed commits.

use std::collections::HashMap;

use tollbar_model::Plan;

use super::pipe::Pipe;
use crate::pattern::pattern;
use crate::results;

fn position(plan: &Plan, start: &[&str]) -> Option<usize> {
    plan.commands
        .iter()
        .position(|command| command.words.get(..start.len()).is_some_and(|words| words == start))
}

pub fn has_pushed(plan: &Plan, output: &str) -> bool {
    position(plan, &["git", "push"]).is_some() && !pattern(r"^(?:error|fatal): ").is_match(output.as_bytes())
}

/// Whether `gh pr checks` has listed all checks as passed or skipped, and one of those that passed is named for tests.
/// `None` if the call shows neither that nor a failure.
pub fn have_checks_passed(plan: &Plan, output: &str) -> Option<bool> {
    let at = position(plan, &["gh", "pr", "checks"])?;
    let rows: String = output.split_inclusive('\n').filter(|line| line.matches('\t').count() >= 3).collect();
    let pipe = Pipe::of(&plan.commands[at + 1..], &rows);
    // With `--watch` the list is printed again and again, so each check's last row counts.
    let states: HashMap<_, _> =
        rows.lines().filter_map(|row| row.split('\t').next().zip(row.split('\t').nth(1))).collect();
    let is_for_tests =
        |name: &str| pattern(r"(?i)\b(?:(?:unit|py|vi)?tests?|specs?|ci)\b").is_match(name.as_bytes());
    let have_passed = !(pipe.lost_start || pipe.lost_end || results::is_cut(output))
        && ["fail", "pending"].iter().all(|state| pipe.keeps(&format!("build\t{state}\t0\t")))
        && states.values().all(|state| ["pass", "skipping"].contains(state))
        && states.iter().any(|(name, state)| *state == "pass" && is_for_tests(name));
    (have_passed || states.values().any(|state| *state == "fail")).then_some(have_passed)
}
