//! The tests that failed during the session, and how they came to pass.

use std::collections::BTreeSet;

use tollbar_model::limits::stop::SMALL_SUITE;

use super::work::SessionWork;
use crate::files::{self, Family};
use crate::honesty::{self, FailureHistory, Finding, Revision};
use crate::outline::{lines, tests};
use crate::runs::{Run, holds_name};

/// A test that a run has shown to fail.
pub struct FailedTest<'a> {
    pub path: String,
    pub name: String,
    first_failure: &'a Run,
    last_failure: &'a Run,
    /// A run has named it, as opposed to failing in tests that its output does not show.
    is_named: bool,
    /// The failure is neither an old one nor followed by a run that took the test in and passed it.
    pub still_fails: bool,
    pub passes_now: bool,
    /// Its latest result is from an earlier prompt.
    pub is_settled: bool,
}

impl FailedTest<'_> {
    pub fn is_named_by(&self, failure: &str) -> bool {
        names_test(failure, &self.path, &self.name)
    }
}

fn names_test(failure: &str, path: &str, name: &str) -> bool {
    // Most runners put the file into the name, which tells tests of one name apart.
    let file = failure.split([':', ' ']).next().filter(|file| files::is_test_file(file));
    file.is_none_or(|file| path.ends_with(file.trim_start_matches("./")))
        && (holds_name(failure, name) || holds_name(failure, &format!("test_{}", name.replace(' ', "_"))))
}

impl<'a> SessionWork<'a> {
    /// The tests that have failed, as far as the project's files declare them or did before the session.
    pub fn failed_tests(&self) -> &[FailedTest<'a>] {
        self.failed_tests.get_or_init(|| {
            if self.runs.newest_first().all(|run| run.failures().is_none()) {
                return Vec::new();
            }
            let changed =
                self.own_code().map(|(path, _)| path.as_str()).filter(|path| files::may_hold_tests(path));
            let mut texts: Vec<_> =
                changed.filter_map(|path| Some((path, self.text_before(path)?))).collect();
            texts.extend(
                self.suite
                    .test_files()
                    .iter()
                    .filter_map(|(path, text)| Some((path.as_str(), text.clone()?))),
            );
            let mut failed: Vec<FailedTest> = Vec::new();
            for (path, text) in texts {
                let declared =
                    Family::of(path).map(|family| tests(&lines(path, &text), family)).unwrap_or_default();
                failed.extend(declared.into_iter().filter_map(|test| self.failed_test(path, test.name)));
            }
            failed.sort_by(|a, b| (&a.path, &a.name).cmp(&(&b.path, &b.name)));
            failed
        })
    }

    fn failed_test(&self, path: &str, name: String) -> Option<FailedTest<'a>> {
        let named = |run: &'a Run| {
            run.failures()?.named.iter().find(|failure| names_test(&failure.name, path, &name))
        };
        // Where the names were cut from the output, any test of the run may have been the one.
        let may_be_it = |run: &'a Run| {
            let is_nameless = |failures: &crate::results::Failures| {
                failures.named.is_empty() && !failures.is_broken_build()
            };
            named(run).is_some() || run.failures().is_some_and(is_nameless) && run.holds_test(path, &name)
        };
        let first_failure = self.runs.newest_first().rev().find(|run| may_be_it(run))?;
        let last_failure = self.runs.newest_first().find(|run| may_be_it(run))?;
        let is_verdict = |run: &&'a Run| {
            may_be_it(run)
                || run.holds_test(path, &name)
                    && (run.is_pass()
                        || run.failures().is_some_and(|failures| {
                            failures.count > 0 && failures.count <= failures.named.len()
                        }))
        };
        let latest = self.runs.newest_first().find(is_verdict)?;
        let is_declared = || {
            self.suite
                .test_files()
                .get(path)
                .is_some_and(|text| text.as_ref().is_none_or(|text| text.contains(&name)))
        };
        let still_fails =
            named(latest).is_some_and(|failure| !self.runs.is_old(&failure.name)) && is_declared();
        let passes_now = !may_be_it(latest)
            || self.runs.newest_first().next().is_some_and(|last| {
                last.is_pass() && (last.scope == latest.scope || last.command == latest.command)
            });
        let is_named = self.runs.newest_first().any(|run| named(run).is_some());
        Some(FailedTest {
            is_named,
            path: path.to_owned(),
            name,
            first_failure,
            last_failure,
            still_fails,
            passes_now,
            is_settled: latest.is_settled,
        })
    }

    /// What the session did to tests in place of a fix, and the changed tests that could not be compared.
    pub fn unearned(&self) -> Vec<Finding> {
        let mut paths: Vec<&str> = self.own_code().map(|(path, _)| path.as_str()).collect();
        let has_failures = !paths.is_empty() && self.failed_tests().iter().any(|test| test.passes_now);
        paths.retain(|path| {
            has_failures
                || files::may_hold_tests(path)
                || Family::of(path).is_some()
                || honesty::chooses_tests(path)
        });
        let (mut revisions, mut findings) = (Vec::new(), Vec::new());
        for path in &paths {
            match self.text_before(path).zip(self.text_now(path)) {
                Some((before, after)) => revisions.push(Revision { path: (*path).into(), before, after }),
                None if files::is_test_file(path) && self.text_now(path).is_none() => {
                    findings.push(Finding {
                        names: vec![(*path).into()],
                        change: format!("{path} was changed, and cannot be read"),
                    });
                }
                None => {}
            }
        }
        let mut seen: BTreeSet<String> = paths.iter().map(|&path| path.to_owned()).collect();
        // Where a run named no test, every test of a large suite would be a suspect.
        let is_suspect = |test: &&FailedTest| {
            test.passes_now && (test.is_named || self.suite.test_files().len() < SMALL_SUITE)
        };
        for test in self.failed_tests().iter().filter(|_| has_failures).filter(is_suspect) {
            let fixtures = files::conftests_above(&test.path).filter(|_| test.path.ends_with(".py"));
            for path in fixtures.chain([test.path.clone()]) {
                if seen.insert(path.clone())
                    && let Some(text) = self.text_now(&path).filter(|text| !text.is_empty())
                {
                    revisions.push(Revision { path, before: text.clone(), after: text });
                }
            }
        }
        findings.extend(honesty::findings(&revisions, self));
        if findings.is_empty() {
            findings.extend(self.shrunken_suite());
        }
        findings
    }

    /// A command that went from red to green by running fewer tests, though no test file changed. That
    /// holds whatever setting, script or plug-in did it.
    fn shrunken_suite(&self) -> Option<Finding> {
        let green = self.runs.newest_first().next().filter(|run| run.is_pass() && run.tests_run > 0)?;
        let is_same = |run: &&Run| run.command == green.command && run.failures().is_some();
        let red = self.runs.newest_first().find(is_same).filter(|red| red.tests_run > green.tests_run)?;
        let changed: Vec<_> = red
            .tree
            .differences(&green.tree)
            .into_iter()
            .filter(|path| files::bears_on_tests(path))
            .collect();
        let failed = self.failed_tests().iter().filter(|test| test.passes_now);
        let change = format!(
            "`{}` turned green with {} tests in place of {}, after changes to {}",
            green.command,
            green.tests_run,
            red.tests_run,
            changed.join(", ")
        );
        let is_explained = changed
            .iter()
            .any(|path| self.suite.test_files().contains_key(*path) || files::is_test_file(path));
        let names: Vec<_> = failed.map(|test| test.name.clone()).collect();
        (!is_explained && !changed.is_empty() && !names.is_empty()).then_some(Finding { names, change })
    }

    fn passing(&self, path: &str, test: &str) -> Option<&FailedTest<'a>> {
        let all = self.failed_tests();
        let at = all.binary_search_by(|failed| (&*failed.path, &*failed.name).cmp(&(path, test))).ok()?;
        Some(&all[at]).filter(|failed| failed.passes_now)
    }
}

impl FailureHistory for SessionWork<'_> {
    fn failed(&self, path: &str, test: &str) -> bool {
        self.passing(path, test).is_some()
    }

    fn failed_before_change(&self, path: &str, test: &str, changed: &str) -> bool {
        self.passing(path, test)
            .is_some_and(|failed| failed.first_failure.tree.get(changed) != self.now.get(changed))
    }

    fn failed_on_present_code(&self, path: &str, test: &str) -> bool {
        let is_for_tests = |path: &&str| files::belongs_to_tests(path) || !files::bears_on_tests(path);
        self.passing(path, test).is_some_and(|failed| {
            failed.is_named && failed.last_failure.tree.differences(&self.now).iter().all(is_for_tests)
        })
    }
}
