//! Work that is open though no check of the present files shows it.

use tollbar_model::Repository;
use tollbar_model::rules::stop as rule;

use super::Gate;
use super::reasons::{described, shown};
use super::work::SessionWork;
use crate::files::Family;
use crate::record::content_in;
use crate::runs::Run;
use crate::wording::{Concern, excerpt};

impl Gate<'_> {
    pub(super) fn concerns_elsewhere(&self, work: &SessionWork) -> impl Iterator<Item = Concern> {
        let found = [self.left_in_stash(), self.left_on_branch(work), self.lost_by_other_package(work)];
        found.into_iter().flatten().map(Concern::once)
    }

    /// As after `git stash && pytest && git stash pop` on a red suite.
    fn left_in_stash(&self) -> Option<Concern> {
        let paths = Some(&self.memory.notes.stashed).filter(|paths| !paths.is_empty())?;
        Some(Concern::new(rule::WORK_STASHED, "Changes are still in git's stash", shown(paths)))
    }

    /// The session's code failed its last run, and is committed on a branch that the session has since left.
    fn left_on_branch(&self, work: &SessionWork) -> Option<Concern> {
        work.runs.newest_first().find(|run| run.failures().is_some() && !run.is_settled)?;
        let (authorship, repository) = (&self.memory.notes.authorship, self.disk.repo(work.tree.root())?);
        let branch_of = |run: &Run| {
            let mut paths = run.tree.differences(&work.now);
            paths.retain(|path| run.tree.get(path).is_some_and(|id| authorship.has_given_way(path, id)));
            let holds_them = |branch: &String| {
                let is_held = |path: &&str| {
                    content_in(&repository, branch, &work.tree.absolute(path)).as_ref() == run.tree.get(path)
                };
                paths.iter().all(is_held) && repository.is_ancestor(branch, "HEAD") == Ok(false)
            };
            (!paths.is_empty()).then(|| repository.refs("refs/heads/").ok()?.into_iter().find(holds_them))?
        };
        let (run, branch) = work.runs.newest_first().find_map(|run| Some((run, branch_of(run)?)))?;
        let failures = work.runs.new_failures(run)?;
        let branch = excerpt(branch.trim_start_matches("refs/heads/"), 120);
        let summary =
            format!("`{}` failed on the work that is committed on the branch {branch}", run.command);
        Some(Concern {
            identity: vec![branch],
            next: "Switch back and fix the cause, or tell the user that the branch is red.".into(),
            ..Concern::new(rule::TESTS_FAILED, summary, described(&failures))
        })
    }

    /// A package whose tests have not passed since the session removed a name that it takes from another.
    fn lost_by_other_package(&self, work: &SessionWork) -> Option<Concern> {
        let lacks_run = |(changed, _): (&String, _)| {
            let own = Some(work.detector.for_files(&[changed])).filter(|_| Family::of(changed).is_some())?;
            // The search reads every source file, so a project of one package is spared it.
            own.iter().find(|check| !check.folder.is_empty())?;
            let (user, name) =
                work.suite.misses(changed, &work.text_before(changed)?, &work.text_now(changed)?)?;
            let check = work.detector.for_files(&[&user]).into_iter().find(|check| !own.contains(check))?;
            let shows_it =
                |run: &Run| run.extent(&check).is_some() && run.tree.get(changed) == work.now.get(changed);
            let summary = format!(
                "Another package still uses `{}`, which {} has lost",
                excerpt(&name, 60),
                excerpt(changed, 120)
            );
            (!work.runs.newest_first().any(shows_it)).then(|| Concern {
                next: format!("Update it, and run {}.", check.shown()),
                ..Concern::new(rule::TESTS_PARTIAL, summary, shown(&[user]))
            })
        };
        work.own_code().find_map(lacks_run)
    }
}
