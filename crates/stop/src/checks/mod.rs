//! The commands that say whether a project works: finding them, recognising them, and running them.

mod apart;
mod detect;
mod embedded;
mod fit;
mod gated;
mod invocation;
mod losses;
mod namesakes;
mod nearness;
mod process;
mod projects;
mod pytest;
mod reach;
mod runners;
mod script_reach;
mod script_settings;
mod selection;
mod suite;
mod users;

use std::time::Duration;

use tollbar_model::text::shell_quote;

use crate::files::Family;
use crate::wording::excerpt;
pub use detect::Detector;
pub use fit::{PartialRuns, StandIn};
pub use invocation::Invocation;
pub use losses::Loss;
pub use projects::PLACEHOLDER;
pub use selection::{Filter, Selection, Target};
pub use suite::Suite;

#[derive(Debug, Clone, PartialEq)]
pub struct Check {
    /// For a shell.
    pub command: String,
    /// Where it runs, from the project's root.
    pub folder: String,
    pub family: Family,
    /// What a workspace's tools call the package.
    pub package: Option<String>,
    /// No run from a folder above reaches it, as with a Go module of its own.
    pub stands_alone: bool,
    pub origin: CheckOrigin,
}

#[derive(Debug, Clone, PartialEq)]
pub enum CheckOrigin {
    Detected,
    Policy {
        name: String,
        timeout: Option<Duration>,
    },
    /// Nothing was detected, but the agent ran this. Never run by the gate.
    Agent,
}

impl Check {
    pub fn from_policy(check: &tollbar_policy::Check) -> Self {
        let origin = CheckOrigin::Policy { name: check.name.clone(), timeout: check.timeout };
        Self {
            command: check.run.clone(),
            folder: String::new(),
            family: Family::Any,
            package: None,
            stands_alone: false,
            origin,
        }
    }

    /// The command as it is typed in the project's root.
    pub fn shown(&self) -> String {
        let command = excerpt(&self.command, 200);
        match self.folder.as_str() {
            "" => format!("`{command}`"),
            folder => format!("`cd {} && {command}`", shell_quote(&excerpt(folder, 200))),
        }
    }
}
