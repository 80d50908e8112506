//! What the rules remember of a session: their records in its journal, and the summary of those. Every
//! list is bounded, so a long session costs no more.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tollbar_model::limits::session::{BATCH_GAP, COUNTED, RECENT_CALLS};
use tollbar_model::{Decision, Ending};
use tollbar_runtimes::transcript::Tally;
use tollbar_session::calls::{Ended, Judged, Milestone};
use tollbar_session::{Line, Record, Summary};
use tollbar_store::after;

use super::brief;

/// Values by key, the latest last.
pub type Latest<T> = Vec<(String, T)>;

/// A call that will run, or that may once a person has agreed.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Counted {
    pub call: String,
    pub action: String,
    /// Digests of the paths that it edits.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<String>,
    /// It changes only parts of them.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_partial: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub runs_check: bool,
    /// See [`Memory::warned`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warned: Option<u64>,
    /// The approval id that the runtime is asking a person about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asked: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recent: Option<Recent>,
}

impl Record for Counted {
    const KIND: &'static str = "counted";
}

/// What else the rules learn as a session goes on.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Learned {
    /// The digests of a project and of the policy that is now in force there.
    Policy(String, String),
    Tokens(Tally),
    StageEnded(String),
    /// The call with this action is about to end in success, though its tests have failed.
    HiddenFailure(String),
    /// Whether the tests that have just run have failed.
    TestsRed(bool),
    /// A call's result, for a policy whose conditions read it.
    Result(Recent),
    /// All that was known of the session before it had a journal.
    CarriedOver(Box<Memory>),
}

impl Record for Learned {
    const KIND: &'static str = "learned";
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    pub started: Option<u64>,
    pub calls: u64,
    hidden_failure: Option<String>,
    /// While they are, a build that succeeds is no check that passes.
    tests_are_red: bool,
    /// The ids of the latest calls that were counted.
    counted: Latest<()>,
    /// Calls since the last result, and when the latest of them came.
    pub batch: (u64, u64),
    pub tally: Tally,
    /// Highest budget use at the last warning, in steps of 5%.
    pub warned: u64,
    /// The digest of each project's policy.
    pub policies: Latest<String>,
    /// Failures in a row of each action.
    pub failures: Latest<u32>,
    /// Attempts at each file since a check passed.
    pub edits: Latest<u32>,
    /// The files that have been edited since a check last failed.
    attempted: Latest<()>,
    /// Edits since a check ran.
    pub unchecked: u32,
    /// The action of the latest check.
    pub check: String,
    /// The approval id of each action that the runtime is asking a person about.
    pub asked: Latest<String>,
    pub stages_ended: Vec<String>,
    /// Kept only for a policy whose conditions read them.
    pub recent: Vec<Recent>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recent {
    pub action: String,
    pub at: u64,
    pub tool: String,
    pub input: Value,
    pub outcome: CallOutcome,
    pub output: Value,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CallOutcome {
    Succeeded,
    Failed,
    #[default]
    #[serde(other)]
    Unknown,
}

impl From<Ending> for CallOutcome {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Succeeded => Self::Succeeded,
            Ending::Failed { .. } => Self::Failed,
            Ending::Interrupted | Ending::Background | Ending::Unknown => Self::Unknown,
        }
    }
}

impl Summary for Memory {
    const NAME: &'static str = "rules";

    fn apply(&mut self, line: &Line) {
        self.started.get_or_insert(line.at());
        if let Some(counted) = line.get() {
            self.count(counted, line.at());
        } else if let Some(Judged { call, decision: Decision::Deny, overrules: true, .. }) = line.get() {
            self.uncount(&call);
        } else if let Some(ended) = line.get() {
            self.end(ended);
        } else if let Some(learned) = line.get() {
            self.learn(learned);
        } else if let Some(milestone) = line.get::<Milestone>() {
            self.batch = (0, 0);
            if milestone == Milestone::Prompt {
                // The person has seen where things stand, and may well want the same again.
                (self.failures, self.edits, self.asked, self.unchecked, self.tests_are_red) =
                    Default::default();
            }
        }
    }
}

impl Memory {
    pub fn minutes(&self, now: u64) -> f64 {
        self.started.map_or(0, |started| now.saturating_sub(started)) as f64 / 60_000.0
    }

    pub fn calls_in_batch(&self, now: u64) -> u64 {
        let (calls, latest) = self.batch;
        if after(latest, BATCH_GAP) > now { calls } else { 0 }
    }

    /// A run of edits to parts of one file is one attempt, until a check fails.
    pub fn is_new_attempt(&self, file: &str, is_partial: bool) -> bool {
        !is_partial || get(&self.edits, file).is_none() || get(&self.attempted, file).is_none()
    }

    fn count(&mut self, counted: Counted, at: u64) {
        put(&mut self.counted, counted.call);
        self.calls += 1;
        self.batch = (self.calls_in_batch(at) + 1, at);
        self.warned = counted.warned.unwrap_or(self.warned);
        if counted.runs_check {
            (self.unchecked, self.check) = (0, counted.action.clone());
        } else if !counted.edits.is_empty() {
            self.unchecked += 1;
            for file in counted.edits {
                *put(&mut self.edits, file.clone()) +=
                    u32::from(self.is_new_attempt(&file, counted.is_partial));
                put(&mut self.attempted, file);
            }
            // After an edit, trying again is no longer the same attempt.
            self.failures.retain(|(failed, _)| *failed == counted.action);
        }
        if let Some(id) = counted.asked {
            *put(&mut self.asked, counted.action) = id;
        }
        counted.recent.into_iter().for_each(|call| self.push_recent(call));
    }

    /// Takes a call out of the budgets, and says whether it was in them.
    pub fn uncount(&mut self, call: &str) -> bool {
        let Some(at) = self.counted.iter().position(|(known, _)| known == call) else { return false };
        if at + 1 == self.counted.len() {
            self.recent.pop_if(|latest| latest.outcome == CallOutcome::Unknown);
        }
        self.counted.remove(at);
        (self.calls, self.batch.0) = (self.calls.saturating_sub(1), self.batch.0.saturating_sub(1));
        true
    }

    fn end(&mut self, ended: Ended) {
        let action = brief(&ended.action);
        self.batch = (0, 0);
        self.counted.retain(|(call, _)| *call != ended.call);
        self.asked.retain(|(asked, _)| *asked != action);
        let has_failed = self.hidden_failure.take().is_some_and(|failed| failed == action);
        match if has_failed { CallOutcome::Failed } else { ended.ending.into() } {
            CallOutcome::Failed => {
                self.attempted.retain(|_| self.check != action);
                *put(&mut self.failures, action) += 1;
            }
            CallOutcome::Succeeded => {
                self.failures.retain(|(failed, _)| *failed != action);
                self.edits.retain(|_| self.check != action || self.tests_are_red);
            }
            CallOutcome::Unknown => {}
        }
    }

    fn learn(&mut self, learned: Learned) {
        match learned {
            Learned::Policy(project, policy) => *put(&mut self.policies, project) = policy,
            Learned::HiddenFailure(action) => self.hidden_failure = Some(action),
            Learned::TestsRed(are_red) => self.tests_are_red = are_red,
            Learned::Tokens(tally) => self.tally = tally,
            Learned::StageEnded(name) => self.stages_ended.push(name),
            Learned::Result(call) => {
                let is_it = |known: &&mut Recent| {
                    known.action == call.action && known.outcome == CallOutcome::Unknown
                };
                match self.recent.iter_mut().rfind(is_it) {
                    Some(known) => (known.outcome, known.output) = (call.outcome, call.output),
                    None => self.push_recent(call),
                }
            }
            Learned::CarriedOver(memory) => *self = *memory,
        }
    }

    fn push_recent(&mut self, call: Recent) {
        self.recent.push(call);
        self.recent.drain(..self.recent.len().saturating_sub(RECENT_CALLS));
    }
}

pub fn get<'a, T>(list: &'a Latest<T>, key: &str) -> Option<&'a T> {
    list.iter().find(|(known, _)| known == key).map(|(_, value)| value)
}

/// Makes the key the latest, and lets the oldest go if the list is full.
fn put<T: Default>(list: &mut Latest<T>, key: String) -> &mut T {
    let known = list.iter().position(|(known, _)| *known == key).map(|at| list.remove(at));
    list.drain(..list.len().saturating_sub(COUNTED - 1));
    &mut list.push_mut(known.unwrap_or((key, T::default()))).1
}
