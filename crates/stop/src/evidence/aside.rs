//! What else happens in a call that runs a check, and so which content the check ran on.

use std::ops::Range;

use tollbar_session::Tree;

use super::Attempt;
use super::recognize::{invocation, with_descendants};
use crate::call::{self, Call, Writes};
use crate::files;

/// What some of a call's commands do to the files that tests depend on.
pub struct Aside {
    pub named: Vec<String>,
    pub writes: Writes,
}

impl Aside {
    /// All that a call does apart from its checks.
    pub fn beside(attempts: &[Attempt], call: &Call, tree: &Tree) -> Self {
        Self::of(call, tree, 0..call.plan.commands.len(), |at| {
            attempts.iter().any(|attempt| attempt.contains(at))
        })
    }

    fn of(call: &Call, tree: &Tree, commands: Range<usize>, leave_out: impl Fn(usize) -> bool) -> Self {
        let counts = |at: &usize| commands.contains(at) && !leave_out(*at);
        let named = call.writes().filter(|(at, _)| counts(at)).filter_map(|(_, path)| tree.relative(path));
        let writes = commands.clone().filter(counts).map(|at| call::writes(&call.plan.commands[at])).max();
        Self {
            named: named.filter(|path| files::bears_on_tests(path)).collect(),
            writes: writes.unwrap_or(Writes::Nothing),
        }
    }

    pub fn is_idle(&self) -> bool {
        self.named.is_empty() && self.writes == Writes::Nothing
    }
}

impl Attempt {
    /// What the call does to the project before the check starts.
    pub fn before(&self, call: &Call, tree: &Tree) -> Aside {
        Aside::of(call, tree, 0..self.commands.start, |at| {
            with_descendants(&call.plan, at).contains(&self.commands.start)
        })
    }

    /// What the call does to the project after the check has ended.
    pub fn after(&self, call: &Call, tree: &Tree) -> Aside {
        let is_check = |at: usize| {
            let ancestors = std::iter::successors(Some(at), |at| call.plan.commands[*at].parent);
            ancestors.map(|at| &call.plan.commands[at]).any(|command| invocation(command, "").is_some())
        };
        let keeps_output = |at: usize| call::is_program(&call.plan.commands[at], "tee");
        Aside::of(call, tree, self.commands.end..call.plan.commands.len(), |at| {
            is_check(at) || keeps_output(at)
        })
    }
}
