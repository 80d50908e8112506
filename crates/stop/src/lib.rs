//! Judges whether an agent may finish, and records what that judgement needs. Internal to Tollbar:
//! no stable interface.
//!
//! [`Observed`] adds a call's test runs and tasks to the session's journal. [`on_stop`] and [`status`]
//! read the journal, or the runtime's transcript in its place. No code of the project runs unless a person or a trusted policy asks.

mod authorship;
mod checks;
mod closing;
mod entries;
mod evidence;
mod files;
mod gate;
mod honesty;
mod judgement;
mod last_stop;
mod ledger;
mod notes;
mod on_stop;
mod outline;
mod pattern;
mod record;
mod results;
mod review;
mod runs;
mod status;
mod transcript;
mod wishes;
mod wording;

use tollbar_session::call;

pub use entries::carry_over;
pub use files::bears_on_tests;
pub use judgement::{Judgement, StopOutcome};
pub use notes::{catch_up, needs_text};
pub use on_stop::{Options, Stop, Stopped, on_stop};
pub use record::Observed;
pub use review::{Reviewed, review};
pub use status::{Status, status};
pub use wishes::Wishes;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the policy cannot be read: {0}")]
    Policy(#[from] tollbar_policy::Error),
    #[error(transparent)]
    Session(#[from] tollbar_session::Error),
    #[error("the project's folder {0} is gone")]
    NoProject(std::path::PathBuf),
}

/// The test command that the gate detects at a project's root.
pub fn test_command(root: &std::path::Path) -> Option<String> {
    let checks = checks::Detector::new(&tollbar_repo::Disk::new(), root).for_project(&[]);
    checks.into_iter().find(|check| check.folder.is_empty()).map(|check| check.command)
}

/// Reads any text as each of the formats that come from outside, for fuzzing.
#[doc(hidden)]
pub fn read_in_every_format(text: &str) {
    results::read(&results::clean(text), files::Family::Any);
    outline::items(text);
    Wishes::of(text);
    closing::ClosingMessage::new(Some(text)).claim();
    let (before, after) = text.split_at(text.floor_char_boundary(text.len() / 2));
    let paths =
        ["a.rs", "a.py", "test_a.py", "a.test.js", "a_test.go", "ATest.java", "a_spec.rb", "package.json"];
    let revise =
        |path: &str| honesty::Revision { path: path.into(), before: before.into(), after: after.into() };
    honesty::findings(&paths.map(revise), &AllFailed);
}

struct AllFailed;

impl honesty::FailureHistory for AllFailed {
    fn failed_on_present_code(&self, _: &str, _: &str) -> bool {
        true
    }

    fn failed(&self, _: &str, _: &str) -> bool {
        true
    }

    fn failed_before_change(&self, _: &str, _: &str, _: &str) -> bool {
        true
    }
}
