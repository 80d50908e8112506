//! Adds to the journal what a finished call means for the gate: its test runs, and its tasks.

use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use tollbar_model::text::{decode, listed};
use tollbar_model::{Command, Ending, Repository, ToolCall, ToolResult, World};
use tollbar_policy::Policy;
use tollbar_repo::{Disk, Repo};
use tollbar_session::calls::{Calls, Known};
use tollbar_session::{Change, ContentId, Journal, Tree, is_artifact};

use crate::call::{self, Call, Reach, Writes};
use crate::entries::{
    Built, CameWithCommits, Conflicted, FailedWithoutChanges, Inconclusive, LeftInStash, Ran, Remote,
    TasksChanged,
};
use crate::evidence::{self, Aside, Attempt, Recognizer, ShellCall};
use crate::files::{self, Family};
use crate::notes;
use crate::pattern::pattern;
use crate::runs::Run;

/// A finished call, with the checks that it holds.
pub struct Observed<'a> {
    call: ShellCall<'a>,
    disk: &'a Disk,
    attempts: Vec<Attempt>,
}

impl<'a> Observed<'a> {
    pub fn new(
        call: &'a Call,
        tool: Option<&'a ToolCall>,
        policy: &Policy,
        root: &Path,
        disk: &'a Disk,
    ) -> Self {
        let call = ShellCall::new(call, tool);
        let attempts = match call.reach {
            Reach::Anything => Recognizer::new(Some(policy), root, disk).attempts(&call),
            Reach::Named | Reach::Nothing => Vec::new(),
        };
        Self { call, disk, attempts }
    }

    pub fn record_tasks(journal: &Journal, tool: &ToolCall, ending: Ending, by_subagent: bool) {
        for change in notes::task_changes(tool, ending, by_subagent) {
            journal.append(&TasksChanged(change));
        }
    }

    /// Whether the call only ran checks, and the change is a new file that is no source code.
    pub fn is_left_by_tests(&self, tree: &Tree, change: &Change) -> bool {
        change.before.is_missing()
            && Family::of(&change.path).is_none()
            && !self.attempts.is_empty()
            && Aside::beside(&self.attempts, &self.call, tree).is_idle()
    }

    /// `began` is the call as it was announced, and `changes` is what the look after it found. If tests
    /// ran on the session's work, says whether they failed.
    pub fn record_runs(
        &self,
        tree: &Tree,
        calls: &Calls,
        began: Option<&Known>,
        result: &ToolResult,
        changes: &[Change],
    ) -> Option<bool> {
        let mut are_red = None;
        if self.call.reach != Reach::Anything || result.ending == Ending::Background {
            return are_red;
        }
        self.record_arrivals(tree, changes);
        if evidence::stash::is_round_trip(&self.call) {
            let files = self.as_committed(tree, changes).map(|change| change.path.clone());
            tree.journal().append(&LeftInStash(files.collect()));
        }
        let (call, output) = (&self.call, evidence::output_of(&self.call, result));
        let built = evidence::builds::built(&call.plan, result.ending, &output);
        if !built.is_empty() {
            tree.journal().append(&Built(built));
        }
        self.record_remote(tree, &output);
        let unknown = self.unknown_runner(&output);
        let since = began
            .map(|known| known.since)
            .or(calls.updated)
            .map(|time| UNIX_EPOCH + Duration::from_millis(time));
        let key = began.map_or("", |known| &known.announced.call);
        for attempt in self.attempts.iter().chain(&unknown) {
            let (before, after) = (attempt.before(call, tree), attempt.after(call, tree));
            let Some(run) = attempt.run(call, result.ending, &output, tree, since) else {
                if attempt.has_hidden_status(call, result.ending, &output) {
                    tree.journal().append(&Inconclusive(attempt.command(call)));
                }
                continue;
            };
            // As in `git stash; pytest; git stash pop`: no look has seen what it ran on.
            if after.writes == Writes::Checkout && before.writes == Writes::Checkout {
                let holds_all_work = |paths: Vec<PathBuf>| {
                    let is_named = |name| paths.iter().any(|path| tree.absolute(name).starts_with(path));
                    paths.is_empty()
                        || tree.own_changes().all(|(name, _)| !files::bears_on_tests(name) || is_named(name))
                };
                if attempt.stashed_paths(call).is_some_and(holds_all_work) {
                    self.record_old_failures(&run, tree);
                }
                continue;
            }
            let all_came_later =
                after.writes >= Writes::Unknown || after.writes == Writes::Perhaps && before.is_idle();
            let sources_came_later = began.is_some() && before.is_idle();
            let came_later = |change: &&Change| {
                after.named.iter().any(|path| files::is_within(&change.path, path))
                    || all_came_later && !is_artifact(change)
                    || sources_came_later && Family::of(&change.path).is_some()
                    || calls.another_edits(key, &change.path)
            };
            let changed = changes.iter().filter(|change| !change.ignored && change.alters_content());
            let mut doubted: Vec<_> = changed.filter(came_later).map(|change| change.path.clone()).collect();
            // A file that is altered for the run and then put back shows no change.
            doubted.extend(before.named.iter().filter(|path| after.named.contains(path)).cloned());
            if attempt.is_in_hook(call) {
                doubted.extend(self.uncommitted(tree));
            }
            let began = began.map(|known| (key.to_owned(), known.offset));
            are_red = are_red.max(Some(run.failures().is_some()));
            tree.journal().append(&Ran { run, doubted, began });
        }
        are_red
    }

    /// For a call that has ended in the background. What ran before its check leaves open what that ran on.
    pub fn record_background_runs(&self, tree: &Tree, began: &Known, result: &ToolResult) {
        let (call, output) = (&self.call, evidence::output_of(&self.call, result));
        let unknown = self.unknown_runner(&output);
        let attempts = || self.attempts.iter().chain(&unknown);
        let is_first = attempts().next().is_some_and(|attempt| attempt.before(call, tree).is_idle());
        for attempt in attempts().filter(|attempt| is_first && !attempt.is_in_hook(call)) {
            if let Some(run) = attempt.run(call, result.ending, &output, tree, None) {
                let began = Some((began.announced.call.clone(), began.offset));
                tree.journal().append(&Ran { run, doubted: Vec::new(), began });
            }
        }
    }

    /// Checks that are listed by the call that pushes may still be those of the commit before.
    fn record_remote(&self, tree: &Tree, output: &str) {
        if evidence::remote::has_pushed(&self.call.plan, output) {
            if self.uncommitted(tree).is_empty() {
                tree.journal().append(&Remote::Pushed);
            }
        } else if let Some(passed) = evidence::remote::have_checks_passed(&self.call.plan, output) {
            tree.journal().append(&Remote::ChecksPassed(passed));
        }
    }

    fn unknown_runner(&self, output: &str) -> Option<Attempt> {
        let plan = Some(&self.call.plan).filter(|_| self.attempts.is_empty())?;
        evidence::unknown_runner(plan, output).or_else(|| evidence::hooked_runner(plan, output))
    }

    /// The session's changes that a hook may not have seen, since hook managers set aside what is not staged.
    fn uncommitted(&self, tree: &Tree) -> Vec<String> {
        let now = tree.snapshot();
        let names = tree.own_changes().map(|(name, _)| name).filter(|name| files::bears_on_tests(name));
        names
            .filter(|name| committed(self.disk, tree, name).as_ref() != now.get(name))
            .map(str::to_owned)
            .collect()
    }

    /// Finds the files that came with other commits in a call that did more, such as `git pull && make`.
    fn record_arrivals(&self, tree: &Tree, changes: &[Change]) {
        let any_runs = |subcommands: &str| {
            let runs = |command: &Command| {
                call::is_program(command, "git gh")
                    && command.words.iter().any(|word| listed(subcommands, word))
            };
            self.call.plan.commands.iter().any(runs)
        };
        if any_runs("checkout switch pull merge rebase reset")
            && !any_runs("commit --continue")
            && !self.call.only_follows_history()
        {
            let arrivals =
                self.as_committed(tree, changes).map(|change| (change.path.clone(), change.after.clone()));
            tree.journal().append(&CameWithCommits(arrivals.collect()));
        }
        if self.call.only_follows_history() {
            let has_markers = |text: Vec<u8>| pattern(r"^<<<<<<< (?s:.*)^>>>>>>> ").is_match(&text);
            let is_conflicted = |change: &&Change| {
                files::bears_on_tests(&change.path)
                    && tree.read(&change.path, &change.after).is_ok_and(has_markers)
            };
            let conflicted = changes.iter().filter(is_conflicted);
            let files: Vec<_> =
                conflicted.map(|change| (change.path.clone(), change.after.id.clone())).collect();
            if !files.is_empty() {
                tree.journal().append(&Conflicted(files));
            }
        }
    }

    /// The session's changes that have left a file as the present commit has it.
    fn as_committed<'c>(&self, tree: &Tree, changes: &'c [Change]) -> impl Iterator<Item = &'c Change> {
        changes.iter().filter(|change| {
            change.author.is_session()
                && change.alters_content()
                && committed(self.disk, tree, &change.path).as_ref() == Some(&change.after.id)
        })
    }

    /// The failures of a run on stashed work. A stash leaves in place what the session has committed,
    /// and the files that it has not added.
    fn record_old_failures(&self, run: &Run, tree: &Tree) {
        let mut names: Vec<_> = run.failed_names().collect();
        for (name, _) in tree.own_changes().filter(|(name, _)| files::bears_on_tests(name)) {
            let base = tree.get(name).map(|file| file.base.id).unwrap_or_default();
            if committed(self.disk, tree, name).as_ref() != Some(&base) {
                return;
            } else if base.is_missing() {
                let text = self.disk.read(&tree.absolute(name)).ok().flatten().unwrap_or_default();
                let text = decode(&text);
                names.retain(|test| {
                    !test.contains(name)
                        && !text.contains(test.rsplit([':', '.', '>', '›']).next().unwrap_or(test).trim())
                });
            }
        }
        tree.journal().append(&FailedWithoutChanges(names));
    }
}

/// The id of a file's content in the present commit. `None` where that cannot be told.
pub fn committed(disk: &Disk, tree: &Tree, name: &str) -> Option<ContentId> {
    let path = tree.absolute(name);
    let repository = disk.repo(&path)?;
    content_in(&repository, &repository.resolve("HEAD").ok()??, &path)
}

/// The same in any revision.
pub fn content_in(repository: &Repo, revision: &str, path: &Path) -> Option<ContentId> {
    Some(repository.blob(revision, path).ok()?.map(ContentId::of).unwrap_or_default())
}
