//! The gate's records in a session's journal.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tollbar_model::{Task, TaskChange};
use tollbar_session::{ContentId, Journal, Record, Version};

use crate::Judgement;
use crate::files::Family;
use crate::ledger::Ledger;
use crate::notes::Turn;
use crate::runs::{Run, Runs};

/// A check has run. The content that it ran on is the tree at this point of the journal.
#[derive(Debug, Serialize, Deserialize)]
pub struct Ran {
    pub run: Run,
    /// Files that its own call may have changed after it began.
    pub doubted: Vec<String>,
    /// Its call, and the offset at which that began. What others changed since then is doubted too.
    pub began: Option<(String, u64)>,
}

impl Record for Ran {
    const KIND: &'static str = "run";
}

/// This command has started tests, and their result did not show.
#[derive(Debug, Serialize, Deserialize)]
pub struct Inconclusive(pub String);

impl Record for Inconclusive {
    const KIND: &'static str = "inconclusive";
}

/// The code in these languages has compiled, as it is at this point of the journal.
#[derive(Debug, Serialize, Deserialize)]
pub struct Built(pub Vec<Family>);

impl Record for Built {
    const KIND: &'static str = "built";
}

/// These tests failed while the session's changes were stashed.
#[derive(Debug, Serialize, Deserialize)]
pub struct FailedWithoutChanges(pub Vec<String>);

impl Record for FailedWithoutChanges {
    const KIND: &'static str = "old-failures";
}

/// The changes that were just recorded for these files only put other commits' content in place.
#[derive(Debug, Serialize, Deserialize)]
pub struct CameWithCommits(pub Vec<(String, Version)>);

impl Record for CameWithCommits {
    const KIND: &'static str = "arrivals";
}

/// A merge has left conflicts in these files, which are therefore the session's to answer for.
#[derive(Debug, Serialize, Deserialize)]
pub struct Conflicted(pub Vec<(String, ContentId)>);

impl Record for Conflicted {
    const KIND: &'static str = "conflicts";
}

/// A call meant to take its stash back, and left these files as they are committed.
#[derive(Debug, Serialize, Deserialize)]
pub struct LeftInStash(pub Vec<String>);

impl Record for LeftInStash {
    const KIND: &'static str = "stashed";
}

/// What has happened to the session's code on a hosting service.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remote {
    /// All of it was committed, and has been pushed.
    Pushed,
    ChecksPassed(bool),
}

impl Record for Remote {
    const KIND: &'static str = "remote";
}

#[derive(Debug, Serialize, Deserialize)]
pub struct TasksChanged(pub TaskChange);

impl Record for TasksChanged {
    const KIND: &'static str = "tasks";
}

/// A prompt that no event reported, by its number.
#[derive(Debug, Serialize, Deserialize)]
pub struct NewTurn(pub u64);

impl Record for NewTurn {
    const KIND: &'static str = "turn";
}

/// The gate has judged a stop.
#[derive(Debug, Serialize, Deserialize)]
pub struct Concluded {
    pub judgement: Judgement,
    pub turn: Turn,
}

impl Record for Concluded {
    const KIND: &'static str = "stop";
}

/// What the gate knew of a session before it had a journal.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CarriedOver {
    pub witnessed: bool,
    pub runs: Runs,
    pub ledger: Ledger,
    pub tasks: Vec<Task>,
    pub turn: Turn,
    /// The gate had accepted the session's code as it is.
    pub is_settled: bool,
}

impl Record for CarriedOver {
    const KIND: &'static str = "gate-notes";
}

/// Journals the `notes` of a session in format 1.
pub fn carry_over(journal: &Journal, mut notes: Value) -> serde_json::Result<()> {
    for run in notes.pointer_mut("/runs/recent").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(tests) = run.pointer("/scope/tests") {
            let targets: Vec<_> = tests["folders"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|folder| json!({"below": folder}))
                .collect();
            run["scope"] = json!({"selected": [{
                "family": tests["family"], "home": tests["folders"][0], "targets": targets, "packages": tests["packages"],
                "filter": if tests["filtered"] == true { "other" } else { "none" }, "descends": true,
            }]});
        }
    }
    serde_json::from_value::<CarriedOver>(notes).map(|carried| _ = journal.append(&carried))
}
