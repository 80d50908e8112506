//! The rules that need to know what came before: budgets, loops, stages, once-only calls and leases.

mod budget;
mod history;
mod loops;
mod memory;
mod shared;

use std::path::Path;

use serde_json::{Value, json};
use tollbar_model::limits::session::RECENT_BYTES;
use tollbar_model::rules::policy;
use tollbar_model::{Ending, Event, Finding, ToolCall, ToolResult, digest};
use tollbar_policy::{Policy, Stage};
use tollbar_session::Journal;
use tollbar_store::{self as store, audit, redacted};

pub use budget::budget_spent;
pub use history::{History, Identity};
use loops::edited_files;
use memory::{CallOutcome, Recent, get};
pub use memory::{Learned, Memory};
pub use shared::MadeOnce;

use crate::case::Case;

/// Whether a limit of the policy would lapse if the journal were lost.
fn is_counted_on(policy: &Policy) -> bool {
    policy.budget != Default::default() || !policy.stages.is_empty() || keeps_recent_calls(policy)
}

pub fn keeps_recent_calls(policy: &Policy) -> bool {
    policy.rules_in_force().any(|rule| rule.when.as_ref().is_some_and(|when| when.mentions("session")))
}

/// Enough of a digest to tell a session's calls apart.
fn brief(digest: &str) -> String {
    digest.get(..16).unwrap_or(digest).to_owned()
}

fn project_key(project: &Path) -> String {
    brief(&digest(project.as_os_str().as_encoded_bytes()))
}

/// Notes the policy in force, if this is the session's first event in the project.
pub fn note_policy(journal: &Journal, project: &Path, policy: &Policy) {
    let project = project_key(project);
    if get(&journal.summary::<Memory>().policies, &project).is_none() {
        journal.append(&Learned::Policy(project, brief(&policy.digest)));
    }
}

/// Notes what the policy needs of a call's result. Returns the id of the request that the result shows
/// a person to have approved.
pub fn note_result(
    journal: &Journal,
    policy: &Policy,
    call: &ToolCall,
    action: &str,
    result: &ToolResult,
) -> Option<String> {
    let (memory, action, outcome) = (journal.summary::<Memory>(), brief(action), result.ending.into());
    let asked = get(&memory.asked, &action).cloned();
    for stage in memory
        .stages(policy)
        .filter(|stage| outcome == CallOutcome::Succeeded && stage.until.matches(&call.tool))
    {
        journal.append(&Learned::StageEnded(stage.name.clone()));
    }
    if keeps_recent_calls(policy) {
        let output = serde_json::from_str(&result.output).unwrap_or_else(|_| result.output.as_str().into());
        let output = redacted(&output, RECENT_BYTES);
        journal.append(&Learned::Result(Recent { outcome, output, ..recent(call, action, journal.now()) }));
    }
    asked
}

/// For a call that has run tests, before its end is recorded.
pub fn note_tests(journal: &Journal, action: &str, ending: Ending, are_red: bool) {
    journal.append(&Learned::TestsRed(are_red));
    if are_red && ending == Ending::Succeeded {
        journal.append(&Learned::HiddenFailure(brief(action)));
    }
}

fn recent(call: &ToolCall, action: String, at: u64) -> Recent {
    let (tool, input) = (audit::short(&call.tool), redacted(&call.input, RECENT_BYTES));
    Recent { action, at, tool, input, ..Recent::default() }
}

/// Counts what the transcript has gained, if the policy cares.
fn count_tokens(journal: &Journal, event: &Event, policy: &Policy) -> store::Result<()> {
    let is_wanted = policy.budget.tokens.is_some() || keeps_recent_calls(policy);
    let Some(transcript) = event.transcript.as_deref().filter(|_| is_wanted) else { return Ok(()) };
    let before = journal.summary::<Memory>().tally.clone();
    let mut tally = before.clone();
    match tally.update(transcript) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
        counted => counted.map_err(store::at(transcript))?,
    }
    if tally != before {
        journal.append(&Learned::Tokens(tally));
    }
    Ok(())
}

impl Memory {
    fn stage_objections(&self, case: &Case) -> Vec<Finding> {
        let names = case.tool_names();
        let broken =
            self.stages(case.policy).filter(|stage| !names.iter().any(|name| stage.tools.matches(name)));
        let finding = |stage: &Stage| {
            let mut cost =
                format!("the work is at the stage \"{}\", whose tools are: {}", stage.name, stage.tools);
            if !stage.until.is_empty() {
                cost += &format!(". The stage ends once {} has succeeded", stage.until);
            }
            case.finding(policy::STAGE, None, cost)
        };
        broken.map(finding).collect()
    }

    fn policy_changed(&self, case: &Case) -> bool {
        get(&self.policies, &project_key(case.project))
            .is_some_and(|known| !case.policy.digest.starts_with(known))
    }

    /// The `session` of a condition.
    pub fn variable(&self, event: &Event, policy: &Policy, now: u64) -> Value {
        let call = |call: &Recent| {
            let ago = now.saturating_sub(call.at) / 1000;
            json!({"tool": call.tool, "input": call.input, "outcome": call.outcome, "output": call.output, "seconds_ago": ago})
        };
        json!({
            "id": event.session.as_deref().unwrap_or_default(),
            "agent": event.agent.as_deref().unwrap_or_default(),
            "calls": self.calls,
            "minutes": self.minutes(now),
            "tokens": self.tally.tokens,
            "stage": self.stages(policy).last().map_or("", |stage| &stage.name),
            "tools": Vec::from_iter(self.recent.iter().map(|call| &call.tool)),
            "recent": Vec::from_iter(self.recent.iter().map(call)),
        })
    }

    /// Each layer's first stage that has not ended.
    fn stages<'a>(&self, policy: &'a Policy) -> impl Iterator<Item = &'a Stage> {
        policy
            .stages
            .iter()
            .filter_map(|stages| stages.iter().find(|stage| !self.stages_ended.contains(&stage.name)))
    }
}
