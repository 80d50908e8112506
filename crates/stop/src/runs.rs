//! The runs of checks that a session remembers.

use std::collections::BTreeSet;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use tollbar_model::limits::stop::{FAILURES, FILES_IN_RUNS, RUNS};
use tollbar_session::{ContentId, Snapshot};

use crate::checks::{Check, CheckOrigin, Filter, Selection};
use crate::files::Family;
use crate::results::Failures;
use crate::wording::excerpt;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Run {
    pub command: String,
    pub scope: Scope,
    /// The content that it ran on.
    pub tree: Snapshot,
    pub result: RunResult,
    /// The tests that passed or failed. Zero if the whole output was not seen, or holds no count.
    #[serde(default)]
    pub tests_run: usize,
    /// The gate ran it, not the agent.
    #[serde(default)]
    pub by_gate: bool,
    /// The gate has judged it at a stop before the latest prompt.
    #[serde(default)]
    pub is_settled: bool,
    /// Set for a run that was read from a transcript, which is read anew at each stop.
    #[serde(skip)]
    pub place: Option<Place>,
}

/// Where in a transcript a call stands.
#[derive(Debug, Clone, Copy)]
pub struct Place {
    pub number: u64,
    pub time: Option<SystemTime>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// One selection for each runner that the command started.
    Selected(Vec<Selection>),
    /// The policy's check whose command has this id.
    Policy(ContentId),
    /// Every check, as `tollbar status` runs them.
    Project,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunResult {
    Passed,
    Failed(Failures),
    NoTests,
    /// Completes "the check ...".
    Unverified(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Whole,
    Part,
}

impl Run {
    pub fn of(check: &Check, tree: Snapshot, result: RunResult) -> Self {
        let scope = match check.origin {
            CheckOrigin::Policy { .. } => Scope::Policy(ContentId::of(&check.command)),
            CheckOrigin::Detected | CheckOrigin::Agent => {
                let descends = check.family == Family::Rust;
                Scope::Selected(vec![Selection {
                    descends,
                    ..Selection::whole(check.family, check.folder.clone())
                }])
            }
        };
        Self {
            command: excerpt(&check.command, 200),
            scope,
            tree,
            result,
            tests_run: 0,
            by_gate: true,
            is_settled: false,
            place: None,
        }
    }

    pub fn selections(&self) -> &[Selection] {
        match &self.scope {
            Scope::Selected(selections) => selections,
            Scope::Policy(_) | Scope::Project => &[],
        }
    }

    /// The check that is this same command.
    pub fn as_check(&self) -> Option<Check> {
        let selection =
            self.selections().iter().min_by_key(|it| it.home.len()).filter(|_| !self.is_in_hook())?;
        let (command, folder, family) = (self.command.clone(), selection.home.clone(), selection.family);
        Some(Check {
            command,
            folder,
            family,
            package: None,
            stands_alone: false,
            origin: CheckOrigin::Agent,
        })
    }

    /// How much of the check it ran. `None` if it is about something else.
    pub fn extent(&self, check: &Check) -> Option<Extent> {
        let mut reaching = self.selections().iter().filter(|selection| selection.reaches(check)).peekable();
        let is_the_check = self.command == check.command
            && (check.family == Family::Any || check.origin == CheckOrigin::Agent);
        match (&self.scope, &check.origin) {
            (Scope::Project, _) => Some(Extent::Whole),
            (Scope::Policy(id), CheckOrigin::Policy { .. }) => {
                (*id == ContentId::of(&check.command)).then_some(Extent::Whole)
            }
            _ if reaching.peek().is_none() => None,
            (_, CheckOrigin::Policy { .. }) => (self.is_pass()
                && !reaching.any(|selection| selection.holds_folder(&selection.home)))
            .then_some(Extent::Part),
            _ if is_the_check || reaching.any(|selection| selection.holds_folder(&check.folder)) => {
                Some(Extent::Whole)
            }
            _ => Some(Extent::Part),
        }
    }

    /// Whether it ran all the tests that the other run did.
    pub fn repeats(&self, other: &Self) -> bool {
        let is_held = |selection| self.selections().iter().any(|own| own.includes(selection));
        self.scope == other.scope || !other.selections().is_empty() && other.selections().iter().all(is_held)
    }

    pub fn holds_test(&self, path: &str, test: &str) -> bool {
        self.selections().is_empty()
            || self.selections().iter().any(|selection| selection.holds_test(path, test))
    }

    /// Whether a run that could not start was the check's own command. A mistyped one excuses nothing.
    pub fn tried(&self, check: &Check, why: &str) -> bool {
        let program = |command: &'_ str| command.split(' ').next().unwrap_or_default().to_owned();
        let (ran, wanted) = (program(&self.command), program(&check.command));
        let is_missing_path = why.contains(&format!("/{ran}: "));
        self.by_gate
            || is_missing_path && why.contains(&wanted) && wanted.contains('/')
            || !is_missing_path
                && (crate::files::name(&wanted) == ran
                    || ran == "pytest" && check.command == "python3 -m pytest")
    }

    fn is_in_hook(&self) -> bool {
        self.command.starts_with("git ")
    }

    pub fn is_pass(&self) -> bool {
        matches!(self.result, RunResult::Passed)
    }

    pub fn failed_names(&self) -> impl Iterator<Item = String> {
        self.failures().into_iter().flat_map(|failures| &failures.named).map(|failure| failure.name.clone())
    }

    pub fn failures(&self) -> Option<&Failures> {
        match &self.result {
            RunResult::Failed(failures) => Some(failures),
            _ => None,
        }
    }
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Runs {
    /// Oldest first.
    recent: Vec<Run>,
    /// The tests that failed without the session's changes.
    old_failures: BTreeSet<String>,
}

impl Runs {
    /// `untouched` says that it ran on none of the session's changes to code.
    pub fn add(&mut self, run: Run, untouched: bool) {
        // A hook may run only some tests, so its pass outweighs no failure among more of them.
        let last_own = || self.newest_first().find(|earlier| !earlier.is_in_hook());
        let is_wider_failure =
            |red: &Run| red.failures().is_some() && !(1..=run.tests_run).contains(&red.tests_run);
        if run.is_in_hook() && last_own().is_some_and(is_wider_failure) {
            return;
        }
        if untouched {
            self.add_old_failures(run.failed_names());
        } else if run.is_pass() && run.selections().iter().all(|selection| selection.filter == Filter::None) {
            // A test that was repaired, and then breaks again, is the session's doing.
            let same = self.recent.iter().filter(|earlier| earlier.scope == run.scope);
            for failure in same.filter_map(Run::failures).flat_map(|failures| &failures.named) {
                self.old_failures.remove(&failure.name);
            }
        }
        self.recent.push(run);
        let files = |runs: &[Run]| runs.iter().map(|run| run.tree.paths().count()).sum::<usize>();
        while (self.recent.len() > RUNS || files(&self.recent) > FILES_IN_RUNS)
            && let Some(at) = self.least_needed()
        {
            self.recent.remove(at);
        }
    }

    pub fn add_old_failures(&mut self, names: impl IntoIterator<Item = String>) {
        let room = FAILURES.saturating_sub(self.old_failures.len());
        self.old_failures.extend(names.into_iter().take(room));
    }

    /// The oldest run that a later one repeats, or else the oldest pass. The first run that showed a
    /// test to fail goes last of all, since the gate asks what has changed since then.
    fn least_needed(&self) -> Option<usize> {
        let runs = &self.recent[..];
        let mut known = BTreeSet::new();
        let shows_new_failure: Vec<bool> =
            (runs.iter().map(|run| run.failures().map_or(&[][..], |failures| &failures.named)))
                .map(|named| named.iter().filter(|failure| known.insert(&failure.name)).count() > 0)
                .collect();
        let is_repeated = |at: &usize| runs[at + 1..].iter().any(|later| later.scope == runs[*at].scope);
        let older = || 0..runs.len() - 1;
        let spare = older().find(|at| is_repeated(at) && !shows_new_failure[*at]);
        let is_full = runs.len() > RUNS;
        spare
            .or_else(|| older().find(|at| is_full && runs[*at].failures().is_none()))
            .or_else(|| older().find(is_repeated))
            .or(is_full.then_some(0))
    }

    /// Where no later run of the agent's would be recorded, a failure must be tried again.
    pub fn keep_only_own_passes(&mut self) {
        self.recent.retain(|run| run.is_pass() && run.by_gate);
        self.old_failures.clear();
    }

    pub fn forget_old_failures(&mut self) {
        self.old_failures.clear();
    }

    pub fn all_mut(&mut self) -> &mut Vec<Run> {
        &mut self.recent
    }

    pub fn newest_first(&self) -> impl DoubleEndedIterator<Item = &Run> + Clone {
        self.recent.iter().rev()
    }

    /// The check that the agent seems to go by, for files that no detected check covers.
    pub fn implied_check(&self) -> Option<Check> {
        let ran_tests =
            self.recent.iter().filter(|run| matches!(run.result, RunResult::Passed | RunResult::Failed(_)));
        let checks = ran_tests.filter_map(|run| {
            let selection = run.selections().first()?;
            Some((selection.filter == Filter::None && selection.names_only_folders(), run.as_check()?))
        });
        checks.max_by_key(|(is_whole, _)| *is_whole).map(|(_, check)| check)
    }

    pub fn is_old(&self, failure: &str) -> bool {
        self.old_failures.contains(failure)
    }

    /// `None` if every failure is known by name, and is an old one.
    pub fn new_failures(&self, run: &Run) -> Option<Failures> {
        let failures = run.failures()?;
        let mut new = failures.clone();
        new.named.retain(|failure| !self.is_old(&failure.name));
        let old = failures.named.len() - new.named.len();
        new.count = new.count.saturating_sub(old);
        (old == 0 || new.count > 0 || !new.named.is_empty() || new.other.is_some()).then_some(new)
    }
}

/// Whether the text holds the name, and not as a part of a longer one.
pub fn holds_name(text: &str, name: &str) -> bool {
    // A parameter's place in the name is filled in by the runner.
    let name =
        name.split(['%', '$']).next().and_then(|name| name.split("#{").next()).unwrap_or(name).trim_end();
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let stands_alone = |(at, _): (usize, &str)| {
        !text[..at].ends_with(is_word) && !text[at + name.len()..].starts_with(is_word)
    };
    !name.is_empty() && text.match_indices(name).any(stands_alone)
}
