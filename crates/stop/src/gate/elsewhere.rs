//! Work that is open though no check of the present files shows it.

use std::iter::once;

use tollbar_model::Repository;
use tollbar_model::limits::stop::LEFT_FILES;
use tollbar_model::rules::stop as rule;
use tollbar_session::ContentId;

use super::Gate;
use super::reasons::{described, shown};
use super::work::SessionWork;
use crate::checks::Check;
use crate::files::{self, Family};
use crate::record::content_in;
use crate::runs::Run;
use crate::wording::{Concern, Insistence, excerpt};

const LOCAL: &str = "refs/heads/";
const REMOTE: &str = "refs/remotes/";

impl Gate<'_> {
    pub(super) fn concerns_elsewhere(&self, work: &SessionWork) -> impl Iterator<Item = Concern> {
        let on_branch = self.red_on_branch(work).or_else(|| self.untested_on_branch(work));
        let others = [self.left_in_stash(), self.lost_by_other_package(work)].into_iter().flatten();
        others.map(Concern::once).chain(on_branch)
    }

    /// As after `git stash && pytest && git stash pop` on a red suite.
    fn left_in_stash(&self) -> Option<Concern> {
        let paths = Some(&self.memory.notes.stashed).filter(|paths| !paths.is_empty())?;
        Some(Concern::new(rule::WORK_STASHED, "Changes are still in git's stash", shown(paths)))
    }

    /// The session's code failed its last run, and is committed on a branch that the session has since left.
    fn red_on_branch(&self, work: &SessionWork) -> Option<Concern> {
        work.runs.newest_first().find(|run| run.failures().is_some() && !run.is_settled)?;
        let branch_of = |run: &Run| {
            let paths = run.tree.differences(&work.now).into_iter();
            let mut files: Vec<_> = paths.filter_map(|path| Some((path, run.tree.get(path)?))).collect();
            files.retain(|(path, content)| self.memory.notes.authorship.has_given_way(path, content));
            self.branch_with(LOCAL, &files).or_else(|| self.branch_with(REMOTE, &files))
        };
        let (run, branch) = work.runs.newest_first().find_map(|run| Some((run, branch_of(run)?)))?;
        let failures = work.runs.new_failures(run)?;
        let summary =
            format!("`{}` failed on the work that is committed on the branch {branch}", run.command);
        Some(Concern {
            identity: vec![branch],
            next: "Switch back and fix the cause, or tell the user that the branch is red.".into(),
            ..Concern::new(rule::TESTS_FAILED, summary, described(&failures)).once()
        })
    }

    /// The same for code that has had no passing run, also in a work tree that has been removed.
    fn untested_on_branch(&self, work: &SessionWork) -> Option<Concern> {
        let notes = &self.memory.notes;
        let lacks_pass = |&(path, content): &(&str, &ContentId)| {
            Family::of(path).is_some()
                && files::bears_on_tests(path)
                && work.now.get(path) != Some(content)
                && notes.passed_remotely().is_none_or(|code| code.get(path) != Some(content))
                && !work.has_passed_on(path, content)
        };
        let in_removed_trees = notes.left_in_trees.iter().map(|(path, content)| (path.as_str(), content));
        let mut left =
            notes.authorship.given_way().chain(in_removed_trees).filter(lacks_pass).take(LEFT_FILES);
        let (path, branch) = left.find_map(|(path, content)| {
            // Where a removed tree began is no longer known.
            let tails = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
            let mut paths = once(path).chain(tails.filter(|_| notes.left_in_trees.contains_key(path)));
            let (path, branch) =
                paths.find_map(|path| Some((path, self.branch_with(LOCAL, &[(path, content)])?)))?;
            (!work.has_code_of(path, content) && work.needs_detected_check(path)).then_some((path, branch))
        })?;
        let check = work.detector.for_files(&[path]).into_iter().next()?;
        let summary =
            format!("No run of the tests has passed on the work that is committed on the branch {branch}");
        // Whether a test is about such a change cannot be told from the present files.
        let is_left_to_person = self.is_attended() && work.suite.has_much_code();
        Some(Concern {
            identity: vec![branch],
            next: format!(
                "Switch to it, and run {} in a call of its own, or tell the user that the branch is untested.",
                check.shown()
            ),
            insistence: if is_left_to_person { Insistence::LeftToPerson } else { Insistence::Once },
            ..Concern::new(rule::TESTS_NOT_RUN, summary, shown(&[path.to_owned()]))
        })
    }

    /// A branch that holds these files with this content, and is not merged into the present one.
    fn branch_with(&self, kind: &str, files: &[(&str, &ContentId)]) -> Option<String> {
        let tree = &self.memory.tree;
        let repository = self.disk.repo(&tree.absolute(files.first()?.0))?;
        let holds_them = |branch: &String| {
            let is_held = |(path, content): &(&str, &ContentId)| {
                content_in(&repository, branch, &tree.absolute(path)).as_ref() == Some(content)
            };
            files.iter().all(is_held) && repository.is_ancestor(branch, "HEAD") == Ok(false)
        };
        let branch = repository.refs(kind).ok()?.into_iter().find(holds_them)?;
        Some(excerpt(branch.trim_start_matches(kind), 120))
    }

    /// A package whose tests have not run since the session took away something that it needs from another.
    fn lost_by_other_package(&self, work: &SessionWork) -> Option<Concern> {
        let lacks_run = |(changed, _): (&String, _)| {
            let own = work.detector.for_files(&[changed]);
            // The search reads every source file, so a project of one package is spared it.
            own.iter().find(|check| !check.folder.is_empty())?;
            let has_run = |check: &Check| {
                let shows_it =
                    |run: &Run| run.extent(check).is_some() && run.tree.get(changed) == work.now.get(changed);
                own.contains(check) || work.runs.newest_first().any(shows_it)
            };
            work.broken_users(changed).into_iter().find_map(|(user, loss)| {
                let check = work.detector.for_files(&[&user]).into_iter().find(|check| !has_run(check))?;
                let summary = format!(
                    "After the change to {}, another package still {}",
                    excerpt(changed, 120),
                    loss.use_of_it()
                );
                Some(Concern {
                    next: format!("Update it, and run {}.", check.shown()),
                    ..Concern::new(rule::TESTS_PARTIAL, summary, shown(&[user]))
                })
            })
        };
        work.own_code().find_map(lacks_run)
    }
}
