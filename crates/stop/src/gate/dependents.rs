//! Failures that a run of a whole workspace has shown in packages that the session did not change. A later pass
//! of the changed packages says nothing of those.

use super::work::SessionWork;
use crate::checks::Check;
use crate::files::Family;
use crate::results::Failures;
use crate::runs::Run;

impl SessionWork<'_> {
    /// The checks beside `own` that such a run has left red since the latest prompt.
    pub fn red_checks_beside(&self, own: &[Check]) -> Vec<Check> {
        let (runs, mut red) = (Vec::from_iter(self.runs.newest_first()), Vec::new());
        for (at, run) in runs.iter().enumerate().filter(|(_, run)| !run.is_settled) {
            let Some(failures) = self.runs.new_failures(run) else { continue };
            let is_own =
                |check: &Check| own.iter().any(|it| (&it.folder, it.family) == (&check.folder, check.family));
            let Some(whole) = run.as_check() else { continue };
            let places = self.places_of(run, &failures);
            let mut checks: Vec<_> =
                places.iter().filter(|checks| !checks.iter().any(is_own)).flatten().cloned().collect();
            checks.retain(|check| runs[..at].iter().all(|later| later.extent(check).is_none()));
            // The changed packages have passed on the very content on which it failed somewhere.
            let is_unplaced = places.is_empty()
                && run.tree == self.now
                && (failures.count > 0 || failures.is_broken_build())
                && own.iter().any(|check| check.folder != whole.folder && run.extent(check).is_some())
                && runs[..at].iter().any(|later| later.is_pass())
                && !runs[..at].iter().any(|later| later.repeats(run));
            checks.extend(is_unplaced.then_some(whole));
            checks.retain(|check| !red.contains(check));
            red.extend(checks);
        }
        red.dedup();
        red
    }

    /// For each failure whose file is known, the checks of the files that it may be in.
    fn places_of(&self, run: &Run, failures: &Failures) -> Vec<Vec<Check>> {
        let named = failures.named.iter().map(|failure| {
            let tests = self.failed_tests().iter().filter(|test| test.is_named_by(&failure.name));
            // A file that fails to load is named in place of its tests.
            let file = format!("/{}", failure.name.split([':', ' ']).next().unwrap_or_default());
            let files = self.suite.test_files().keys().filter(|path| path.ends_with(&file));
            tests.map(|test| &test.path).chain(files).cloned().collect::<Vec<_>>()
        });
        let homes = || run.selections().iter().map(|selection| &selection.home);
        let in_message = failures
            .other
            .iter()
            .flat_map(|message| message.split([' ', ':']))
            .filter(|word| Family::of(word).is_some());
        let broken = in_message.map(|file| {
            homes().map(|home| format!("{home}/{file}").trim_start_matches('/').to_owned()).collect()
        });
        let checks_of = |mut paths: Vec<String>| {
            paths.retain(|path| self.tree.absolute(path).is_file());
            let mut checks = self.detector.for_files(&Vec::from_iter(paths.iter().map(String::as_str)));
            checks.retain(|check| run.extent(check).is_some());
            checks
        };
        named.chain(broken).map(checks_of).filter(|checks| !checks.is_empty()).collect()
    }
}
