//! The gate's judgement for a person, or for CI.

use std::path::Path;

use serde::Serialize;
use tollbar_model::Attendance;
use tollbar_model::rules::stop as rule;
use tollbar_policy::Policy;
use tollbar_session::index::project_session;
use tollbar_session::{Session, Storage};
use tollbar_store::State;

use crate::gate::{Asker, Gate, Request};
use crate::last_stop::LastStop;
use crate::{Error, Judgement, Options, StopOutcome};

#[derive(Debug, Serialize)]
pub struct Status {
    #[serde(flatten)]
    pub judgement: Judgement,
    /// The session whose work was judged.
    pub session: Option<String>,
    /// It is the outcome of the latest stop, since which no file has changed.
    pub kept: bool,
    /// A check was tried now, and could not start or timed out.
    #[serde(skip)]
    pub check_broke: bool,
}

/// Judges the project around `folder` as the gate would. `fresh` forgets the latest stop, and with
/// it the session. `announce` is given each command before it runs.
pub fn status(
    folder: &Path,
    policy_file: Option<&Path>,
    fresh: bool,
    announce: &dyn Fn(&str),
) -> Result<Status, Error> {
    let root = tollbar_repo::project_root(folder);
    if fresh {
        LastStop::forget(&root);
    }
    let last = LastStop::load(&root);
    let session = last.as_ref().and_then(|last| last.session.clone());
    let kept = |last: &LastStop| Status {
        judgement: last.judgement.clone(),
        session: session.clone(),
        kept: true,
        check_broke: false,
    };
    if let Some(last) = last.as_ref().filter(|last| last.tree.is_none()) {
        return Ok(kept(last));
    }
    let (state, id) = (State::locate().ok(), session.clone().unwrap_or_else(|| project_session(&root)));
    let open = || Session::open(state.as_ref().map_or(Storage::Memory, Storage::Write), &id, &root);
    let request = Request {
        root: &root,
        policy: &Policy::load(&root, policy_file)?,
        session: session.as_deref(),
        transcript: last.as_ref().and_then(|last| last.transcript.as_deref()),
        asker: Asker::Person,
        attendance: Attendance::Attended,
        open: &open,
        options: Options { run_tests: true, runs_nothing: false, under_runtime: false, allow_time: drop },
    };
    let gate = Gate::open(&request)?;
    // A block is not the last word, and without a session only a release is news.
    let stands = |last: &&LastStop| match last.judgement.outcome {
        StopOutcome::Block => false,
        StopOutcome::Pass if last.is_unfinished() => false,
        // The rest of the tests may well pass.
        StopOutcome::Note if last.is_unfinished() && last.judgement.rules == [rule::TESTS_PARTIAL.id] => {
            false
        }
        StopOutcome::Pass | StopOutcome::Note => last.session.is_some(),
        StopOutcome::Release => true,
    };
    if let Some(last) = last.as_ref().filter(stands).filter(|last| last.tree == Some(gate.tree_id())) {
        return Ok(kept(last));
    }
    let gate = gate.run_due_checks(announce)?;
    let (check_broke, judgement) = (gate.check_broke, gate.report());
    if !judgement.unfinished && !check_broke && last.is_some_and(|last| last.is_unfinished()) {
        LastStop::forget(&root);
    }
    Ok(Status { judgement, session: session.clone(), kept: false, check_broke })
}
