//! Where the session's runs leave a check, on the files as they are now.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use tollbar_policy::Subset;

use super::failed::FailedTest;
use super::work::SessionWork;
use crate::checks::{Check, CheckOrigin, PartialRuns, Selection, StandIn};
use crate::files::{self, Family};
use crate::results::Failures;
use crate::runs::{Extent, Run, RunResult};

pub enum Standing<'a> {
    Passed,
    /// With the failures that are not old.
    Failed(&'a Run, Failures),
    OldFailures(&'a Failures),
    /// With the changed files whose tests it lacks.
    Partial(&'a Run, Vec<String>),
    /// A pass of the usual command, with the changed tests that it leaves out.
    LeftOut(&'a Run, Vec<String>),
    /// With the files that have changed since the run.
    Stale(&'a Run, Vec<String>),
    NoTests(&'a Run),
    Unverified(&'a str),
    Unknown,
}

/// A run of some tests in which nothing new failed.
struct GoodPart<'a> {
    run: &'a Run,
    /// The files that have changed since, for which it proves nothing.
    outdated: Vec<String>,
}

impl<'a> SessionWork<'a> {
    /// `changed` holds the files for which the check is called.
    pub fn standing(&self, check: &Check, changed: &[String], subset: Subset) -> Standing<'a> {
        self.standing_among(check, changed, subset, false)
    }

    /// Whether the changes that tests come near have had their run, leaving aside what was raised before.
    pub fn lacks_no_run(&self, check: &Check, near: &[String], subset: Subset) -> bool {
        match self.standing_among(check, near, subset, true) {
            Standing::Passed | Standing::OldFailures(_) => true,
            Standing::Failed(run, _) => near.is_empty() && run.is_settled,
            _ => near.is_empty(),
        }
    }

    pub fn has_ever_passed_whole(&self, check: &Check) -> bool {
        let is_whole = |run: &Run| {
            self.extent(run, check) == Some(Extent::Whole)
                || self.parts_cover(check, &[GoodPart { run, outdated: Vec::new() }])
        };
        self.runs.newest_first().any(|run| run.is_pass() && is_whole(run))
    }

    /// What a package's `test` script runs is the whole check, however it was started.
    fn extent(&self, run: &Run, check: &Check) -> Option<Extent> {
        match run.extent(check)? {
            Extent::Part if self.suite.is_usual_run(check, run) => Some(Extent::Whole),
            extent => Some(extent),
        }
    }

    /// With `these_alone`, the session's other changes and the failures of earlier prompts do not count.
    fn standing_among(
        &self,
        check: &Check,
        changed: &[String],
        subset: Subset,
        these_alone: bool,
    ) -> Standing<'a> {
        let mut parts: Vec<GoodPart> = Vec::new();
        let (mut fruitless, mut stale, mut cut_short, mut last_whole) = (None, None, None, None);
        let mut untested: Vec<String> =
            changed.iter().filter(|path| self.detector.concerns(path, check)).cloned().collect();
        let wanted: BTreeSet<_> = changed.iter().collect();
        for run in self.runs.newest_first() {
            let Some(extent) = self.extent(run, check).filter(|_| self.is_in_tree_of(run, check)) else {
                continue;
            };
            // Before the last whole run, only a run on just this content tells more, as after a stash.
            if last_whole.is_some() && run.tree != self.now {
                continue;
            }
            let mut since = self.changed_since(run, check);
            since.retain(|path| !these_alone || wanted.contains(path) || !self.is_own(path));
            let new_failures = self.runs.new_failures(run);
            let is_good = match &run.result {
                RunResult::Failed(failures) => new_failures.is_none() && !failures.stopped_early,
                result => matches!(result, RunResult::Passed),
            };
            let has_own_run = |path: &String| files::is_test_file(path) || wanted.contains(path);
            if is_good && extent == Extent::Part && since.iter().all(has_own_run) {
                parts.push(GoodPart { run, outdated: since.clone() });
            }
            if !since.is_empty() {
                if matches!(run.result, RunResult::Passed | RunResult::Failed(_)) {
                    stale.get_or_insert_with(|| Standing::Stale(run, since.clone()));
                }
                if is_good && extent == Extent::Whole {
                    // What was raised at an earlier prompt does not spoil a subset that fits the new changes.
                    since.retain(|path| wanted.contains(path) || !self.is_own(path));
                    (untested, last_whole) = (since, Some(run));
                }
                continue;
            }
            match (&run.result, extent, new_failures) {
                (RunResult::Passed, Extent::Whole, _) => {
                    let left_out = self.left_out(check, changed);
                    return if left_out.is_empty() {
                        Standing::Passed
                    } else {
                        Standing::LeftOut(run, left_out)
                    };
                }
                // A mistyped path or filter fails too, and says nothing of the code.
                (RunResult::Failed(failures), Extent::Part, _)
                    if failures.count == 0 && failures.named.is_empty() && !failures.is_broken_build() => {}
                (_, Extent::Part, Some(_))
                    if parts.iter().any(|part| part.outdated.is_empty() && part.run.repeats(run)) => {}
                (_, _, Some(_)) if self.parts_cover(check, &parts) => break,
                (_, _, Some(new)) => return Standing::Failed(run, new),
                (RunResult::Failed(failures), ..) if failures.stopped_early => {
                    cut_short = cut_short.or(Some(run));
                }
                (RunResult::Failed(failures), Extent::Whole, _) => return Standing::OldFailures(failures),
                (RunResult::Unverified(why), Extent::Whole, _) if run.tried(check, why) => {
                    fruitless.get_or_insert(Standing::Unverified(why));
                }
                (RunResult::NoTests, Extent::Whole, _) => {
                    fruitless = fruitless.or(Some(Standing::NoTests(run)))
                }
                _ => {}
            }
        }
        let is_red = |test: &FailedTest| {
            test.still_fails
                && files::is_within(&test.path, &check.folder)
                && !(these_alone && test.is_settled)
        };
        let unfit = LazyCell::new(|| self.unfit(check, &parts, &untested, last_whole));
        let subset_will_do = || {
            subset != Subset::Block
                && !parts.is_empty()
                && !untested.is_empty()
                && unfit.is_empty()
                && !self.failed_tests().iter().any(is_red)
        };
        if !matches!(check.origin, CheckOrigin::Policy { .. })
            && (self.parts_cover(check, &parts) || subset_will_do())
        {
            return match &parts[0].run.result {
                RunResult::Failed(failures) => Standing::OldFailures(failures),
                _ => Standing::Passed,
            };
        }
        let partial = parts.iter().find(|part| part.outdated.is_empty()).map(|part| part.run).or(cut_short);
        partial
            .map(|run| Standing::Partial(run, unfit.to_vec()))
            .or(fruitless)
            .or(stale)
            .unwrap_or(Standing::Unknown)
    }

    /// Whether all of the run took place in the work tree that holds the check.
    pub fn is_in_tree_of(&self, run: &Run, check: &Check) -> bool {
        let tree_of = |folder| self.detector.work_tree(folder);
        run.selections().iter().all(|selection| tree_of(&selection.home) == tree_of(&check.folder))
    }

    /// The changed tests that the check's own command leaves out, and that have not passed as they are now.
    fn left_out(&self, check: &Check, changed: &[String]) -> Vec<String> {
        let Some(apart) = self.suite.apart(check, changed) else { return Vec::new() };
        let has_passed = |path: &str| {
            let shows_it = |run: &Run| {
                run.is_pass() && run.tree.get(path) == self.now.get(path) && apart.is_in(run, path)
            };
            self.runs.newest_first().any(shows_it)
        };
        apart
            .files
            .iter()
            .copied()
            .filter(|path| files::is_test_file(path) && !has_passed(path))
            .cloned()
            .collect()
    }

    /// Whether the parts add up to the whole check.
    fn parts_cover(&self, check: &Check, parts: &[GoodPart]) -> bool {
        let runs = selections(check, parts.iter().filter(|part| part.outdated.is_empty()));
        self.suite.is_covered(check, &self.detector, &runs)
    }

    /// Of the files that lack a run since the last whole one, those whose tests the parts do not take in.
    fn unfit(
        &self,
        check: &Check,
        parts: &[GoodPart],
        untested: &[String],
        last_whole: Option<&Run>,
    ) -> Vec<String> {
        let is_on_present_code = |part: &GoodPart| part.outdated.iter().all(|path| files::is_test_file(path));
        let fits_among = |path: &String, stand_in, counts: &dyn Fn(&GoodPart) -> bool| {
            let runs =
                selections(check, parts.iter().filter(|part| counts(part) && !part.outdated.contains(path)));
            let before = match files::is_test_file(path) {
                true => self.text_when_checked(path, last_whole),
                false => self.text_before(path),
            };
            let ran = PartialRuns { suite: &self.suite, detector: &self.detector, check, runs };
            ran.fits(path, &before.unwrap_or_default(), stand_in)
        };
        let fits = |path: &String, stand_in| fits_among(path, stand_in, &|_| true);
        let stand_in = LazyCell::new(|| {
            let is_test =
                |path: &&String| files::is_test_file(path) || self.suite.test_files().contains_key(*path);
            let has_run = |path: &String| {
                self.tree.absolute(path).exists() && fits_among(path, StandIn::None, &is_on_present_code)
            };
            let mut code = untested.iter().filter(|path| !is_test(path) && Family::of(path).is_some());
            if untested.iter().filter(is_test).any(has_run) {
                StandIn::OwnTest
            } else if !self.suite.is_small() && code.any(has_run) {
                StandIn::OtherCode
            } else {
                StandIn::None
            }
        });
        let is_fit =
            |path: &String| fits(path, StandIn::None) || self.is_out_of_reach(path) || fits(path, *stand_in);
        untested.iter().filter(|path| !is_fit(path)).cloned().collect()
    }
}

fn selections<'p>(check: &Check, parts: impl Iterator<Item = &'p GoodPart<'p>>) -> Vec<&'p Selection> {
    parts.flat_map(|part| part.run.selections()).filter(|selection| selection.reaches(check)).collect()
}
