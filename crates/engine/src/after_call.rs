//! The pipeline after a call: what changed, evidence, mask, record.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tollbar_model::{Ending, ToolCall, ToolResult, Verdict};
use tollbar_scan::Recheck;
use tollbar_session::call::{Call, Reach};
use tollbar_session::calls::{Announced, Ended, Known, Phase};
use tollbar_session::{Record, Session};
use tollbar_stop::Observed;
use tollbar_store::audit::{Entry, Kind};
use tollbar_store::{approvals, now};

use crate::context::{Context, Fit};
use crate::recording::{live, replay};
use crate::{Mode, keep, leaks};

/// What the hook before a call leaves for the hook after it to do.
#[derive(Serialize, Deserialize)]
pub struct FollowUp {
    /// Where the call commits content that could not be known beforehand.
    pub rechecks: Vec<Recheck>,
}

impl Record for FollowUp {
    const KIND: &'static str = "follow-up";
}

/// Never refuses. A state folder that fails is reported by `pre-tool-use`, with each call.
pub fn record(context: &Context, tool: &ToolCall, result: &ToolResult) -> Verdict {
    let mut session = context.session().unwrap_or_else(|_| Session::in_memory());
    let mut verdict = Verdict::allow();
    let Fit { input, mut announced } = context.fit(tool);
    let calls = session.calls();
    let known = calls.get(&announced.call);
    if let Some(known) = known.filter(|_| context.is_replay()) {
        if known.phase == Phase::Background {
            replay::enter_changes(context, &mut session, None);
            end_in_background(context, &mut session, known, result);
            return verdict;
        }
        // A recording gives a file tool's input only before the call.
        if tool.actions.is_err() {
            announced.action.clone_from(&known.announced.action);
        }
    }
    let is_repeat =
        |known: &Known| !known.phase.precedes_result() && known.announced.action == announced.action;
    let began = known.filter(|known| known.phase.precedes_result() && !known.is_denied());
    let call = began
        .and_then(|known| session.planned(known))
        .unwrap_or_else(|| Call::new(tool, &context.plan(tool)));
    if context.event.session.is_some() && !(tool.id.is_some() && known.is_some_and(is_repeat)) {
        let (journal, project) = (session.journal.clone(), context.project());
        let observed = Observed::new(&call, Some(tool), &project.policy, &project.root, context.disk());
        let is_left_by_tests = |tree: &_, change: &_| observed.is_left_by_tests(tree, change);
        let looked = match context.judge.mode {
            Mode::Replay => Some(Ok(replay::enter_changes(
                context,
                &mut session,
                Some((&announced.call, tool, &call, result)),
            ))),
            Mode::Live if call.reach != Reach::Nothing => Some(session.look_after_call(
                context.disk(),
                &project.root,
                &announced.call,
                &call,
                is_left_by_tests,
            )),
            _ => None,
        };
        let mut needs_output = tollbar_rules::session::keeps_recent_calls(&project.policy);
        if let Some(Ok(changed)) = &looked {
            let before_runs = journal.end();
            let are_red = (session.tree())
                .and_then(|tree| observed.record_runs(tree, &calls, began, result, &changed.changes));
            if let Some(are_red) = are_red {
                tollbar_rules::session::note_tests(&journal, &announced.action, result.ending, are_red);
            }
            needs_output |= journal.end() > before_runs;
            if context.is_live() {
                verdict.warnings = keep::after_look(context, &mut session, Some(&call), changed);
            }
        }
        Observed::record_tasks(&journal, tool, result.ending, context.event.agent.is_some());
        tollbar_rules::session::note_policy(&journal, &project.root, &project.policy);
        let approved =
            tollbar_rules::session::note_result(&journal, &project.policy, tool, &announced.action, result);
        session.end_call(announced, &call, result.ending, matches!(looked, Some(Err(_))));
        live::after_call(context, &journal, tool, &input, result, needs_output);
        approved.into_iter().for_each(|id| log_approval(context, &id));
        if result.ending != Ending::Background {
            verdict.warnings.extend(began.into_iter().flat_map(|known| follow_up(context, &session, known)));
        }
    }
    leaks::after_call(context, &session.journal, tool, result, &mut verdict);
    verdict
}

/// A call that went to the background has ended.
pub fn record_background_end(
    context: &Context,
    session: &mut Session,
    id: &str,
    exit_code: Option<i32>,
    output: Option<&Path>,
) -> Vec<String> {
    let calls = session.calls();
    let Some(known) = calls.get(id).filter(|known| known.phase == Phase::Background) else {
        return Vec::new();
    };
    let full_output = output.filter(|file| file.is_file()).map(Path::to_owned);
    let ending = match exit_code.filter(|_| full_output.is_some()) {
        None => Ending::Interrupted,
        Some(0) => Ending::Succeeded,
        exit_code => Ending::Failed { exit_code },
    };
    let result = ToolResult { ending, output: String::new(), full_output };
    let has_runs = end_in_background(context, session, known, &result);
    let tool = tollbar_runtimes::tool_call(Some(id.to_owned()), "Background".to_owned(), json!({}));
    live::after_call(context, &session.journal, &tool, &tool.input, &result, has_runs);
    follow_up(context, session, known)
}

/// Says whether the result is evidence for the gate.
fn end_in_background(context: &Context, session: &mut Session, known: &Known, result: &ToolResult) -> bool {
    let (project, journal) = (context.project(), session.journal.clone());
    let before_runs = journal.end();
    if let (Some(call), Some(tree)) = (session.planned(known), session.tree()) {
        Observed::new(&call, None, &project.policy, &project.root, context.disk())
            .record_background_runs(tree, known, result);
    }
    let (has_runs, Announced { call, action, .. }) = (journal.end() > before_runs, known.announced.clone());
    journal.append(&Ended { call, action, ending: result.ending, unseen: false });
    has_runs
}

fn follow_up(context: &Context, session: &Session, known: &Known) -> Vec<String> {
    let due = known.announced.follow_up.and_then(|offset| session.journal.record_at::<FollowUp>(offset));
    let project = context.project();
    let scan = |recheck| tollbar_scan::scan_after_call(&project.root, &project.policy, recheck);
    due.iter().flat_map(|due| &due.rechecks).flat_map(scan).collect()
}

/// The call ran, so a person has answered its request in the runtime's own prompt.
fn log_approval(context: &Context, id: &str) {
    let closed = context.writable_state().and_then(|state| approvals::close(state, id).ok()?);
    let Some(request) = closed else { return };
    let entry = || Entry {
        hook: context.duty.hook().to_owned(),
        approval_id: Some(request.id),
        waited_ms: Some(now().saturating_sub(request.asked)),
        tool: Some(request.tool),
        ..Entry::by_person(Kind::Approval, "the runtime's prompt")
    };
    context.log(entry).ok();
}
