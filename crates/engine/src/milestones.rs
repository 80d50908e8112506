//! Events that are neither a call nor a stop to be judged: a session's start and end, and prompts.

use tollbar_model::rules::error;
use tollbar_model::{EventKind, Verdict, text};
use tollbar_session::Result;
use tollbar_session::calls::Milestone;
use tollbar_stop::Wishes;
use tollbar_store::{approvals, leases};

use crate::context::Context;
use crate::recording::{live, replay};
use crate::{after_call, guidance, keep, leaks};

/// Never refuses. At a session's start, the verdict's warnings tell the agent the limits in force.
pub fn record(context: &Context) -> Verdict {
    let is_start = matches!(context.event.kind, EventKind::SessionStart);
    let mut verdict = Verdict::allow();
    verdict.warnings.extend(is_start.then(|| guidance::text(context.project())));
    release_leases(context);
    match enter(context) {
        Ok(warnings) => verdict.warnings.extend(warnings),
        Err(fault) => {
            let (id, cause) = (error::STATE.id, text::one_line(&fault.to_string(), 300));
            let reason =
                format!("Tollbar: This event was not recorded ({id}): {cause}. Run `tollbar doctor`.");
            // The agent hears of it once. With each event, it would crowd out the work.
            verdict.warnings.extend(is_start.then(|| reason.clone()));
            (verdict.rule, verdict.reason) = (Some(id.into()), Some(reason));
        }
    }
    verdict
}

fn enter(context: &Context) -> Result<Vec<String>> {
    let milestone = match &context.event.kind {
        _ if context.event.session.is_none() => return Ok(Vec::new()),
        EventKind::SessionStart => Some(Milestone::SessionStart),
        EventKind::Prompt(_) => Some(Milestone::Prompt),
        EventKind::SessionEnd => Some(Milestone::SessionEnd),
        EventKind::BackgroundEnd { .. } => None,
        _ => return Ok(Vec::new()),
    };
    let (mut session, project) = (context.session()?, context.project());
    tollbar_rules::session::note_policy(&session.journal, &project.root, &project.policy);
    if milestone == Some(Milestone::SessionStart) {
        context.writable_state().map(approvals::prune);
        if context.is_live() {
            session.move_to(context.disk(), &project.root)?;
        }
    }
    if context.is_replay() {
        replay::enter_changes(context, &mut session, None);
    }
    let looked = context.is_live().then(|| session.look_between_calls(context.disk(), &project.root, None));
    if let Some(milestone) = &milestone {
        session.journal.append(milestone);
        let name = match milestone {
            Milestone::SessionStart => "SessionStart",
            Milestone::Prompt => "UserPromptSubmit",
            _ => "SessionEnd",
        };
        let wishes = match &context.event.kind {
            EventKind::Prompt(text) => Wishes::of(text),
            _ => Wishes::default(),
        };
        wishes.record(&session.journal);
        live::milestone(context, &session.journal, name, wishes.as_prompt());
    }
    let mut warnings = Vec::new();
    match &context.event.kind {
        EventKind::Prompt(text) => leaks::at_prompt(context, &session.journal, text),
        EventKind::BackgroundEnd { call_id: Some(id), exit_code, output } => {
            warnings =
                after_call::record_background_end(context, &mut session, id, *exit_code, output.as_deref());
        }
        _ => {}
    }
    if let Some(changed) = looked.transpose()? {
        warnings.extend(keep::after_look(context, &mut session, None, &changed));
    }
    session.journal.fault().map_or(Ok(warnings), |fault| Err(tollbar_session::Error::Unwritable(fault)))
}

/// Leases run out by themselves if this fails.
pub fn release_leases(context: &Context) {
    let agent = match (&context.event.kind, &context.event.agent) {
        (EventKind::Stop(_) | EventKind::SessionEnd, None) => None,
        (EventKind::Stop(_) | EventKind::SubagentStop, Some(agent)) => Some(agent.as_str()),
        _ => return,
    };
    if let (Some(state), Some(session)) = (context.writable_state(), &context.event.session) {
        leases::release(state, session, agent).ok();
    }
}
