//! New and changed tests that run only on request: behind a mark of pytest's, or a feature of Cargo's.

use std::collections::BTreeSet;

use tollbar_model::text::{decode, shell_quote};

use super::apart::Apart;
use super::suite::{bodies, inside};
use super::{Check, Suite, pytest};
use crate::pattern::pattern;

impl Suite<'_> {
    pub(super) fn behind_marks<'p>(
        &self,
        check: &Check,
        tests: &[(&'p String, &'p str)],
    ) -> Option<Apart<'p>> {
        let refused = pytest::refused_marks(self.disk, &self.tree.absolute(&check.folder));
        let is_refused = |mark: &str| refused.iter().any(|refused| refused == mark);
        let marks = |own: &[&str], file: &str| {
            pytest::test_marks(own).chain(pytest::file_marks(file)).map(str::to_owned).collect()
        };
        let (files, marks) = self.gated(tests.iter().filter(|_| !refused.is_empty()), marks, is_refused)?;
        Some(Apart {
            files,
            command: Some(format!("{} -m {}", check.command, shell_quote(&marks.join(" or ")))),
            may_run_them: |run| {
                let arguments = run.command.split_once("pytest").map(|(_, arguments)| arguments);
                arguments
                    .is_none_or(|arguments| [" -m", " -o", " -c"].iter().any(|it| arguments.contains(it)))
            },
        })
    }

    pub(super) fn behind_features<'p>(
        &self,
        check: &Check,
        tests: &[(&'p String, &'p str)],
    ) -> Option<Apart<'p>> {
        if tests.is_empty() {
            return None;
        }
        let manifest = self.read(&inside(check, "Cargo.toml"))?;
        // A feature that another one lists, or a dependency of the tests, may be on by default.
        let is_off = |feature: &str| !manifest.contains(&format!("\"{feature}\""));
        let features = |own: &[&str], file: &str| {
            let gate = pattern(r#"^#!?\[cfg\((?:all\(test, )?feature = "([\w-]+)"\)+\]"#);
            let lines = own.iter().copied().chain(file.lines().filter(|line| line.starts_with("#![")));
            lines.filter_map(|line| Some(decode(&gate.captures(line.as_bytes())?[1]).into_owned())).collect()
        };
        let (files, features) = self.gated(tests.iter(), features, is_off)?;
        Some(Apart {
            files,
            command: Some(format!("{} --features {}", check.command, features.join(","))),
            // Another member of a workspace may turn the feature on.
            may_run_them: |run| {
                !run.command.starts_with("cargo ")
                    || pattern(r" -F|features\b").is_match(run.command.as_bytes())
                    || run.selections().iter().any(|own| own.descends && own.packages.is_empty())
            },
        })
    }

    /// The files in which a test of the session's has a closed gate, or the whole file has, and those gates.
    /// `gates` is given the lines of those tests, and the file's text.
    fn gated<'t, 'p: 't>(
        &self,
        tests: impl Iterator<Item = &'t (&'p String, &'p str)>,
        gates: impl Fn(&[&str], &str) -> Vec<String>,
        is_closed: impl Fn(&str) -> bool,
    ) -> Option<(Vec<&'p String>, Vec<String>)> {
        let (mut files, mut all) = (Vec::new(), BTreeSet::new());
        for (path, _) in tests {
            let before = self
                .tree
                .work()
                .before_and_now(path)
                .and_then(|(before, _)| self.tree.read(path, before).ok());
            let (before, now) = (before.unwrap_or_default(), self.read(path)?);
            let before = decode(&before);
            let old = bodies(path, &before);
            let own = bodies(path, &now).into_iter().filter(|test| !old.contains(test));
            let mut closed = gates(&Vec::from_iter(own.flat_map(|(_, code)| code)), &now);
            closed.retain(|gate| is_closed(gate));
            files.extend((!closed.is_empty()).then_some(*path));
            all.extend(closed);
        }
        (!files.is_empty()).then(|| (files, all.into_iter().collect()))
    }
}
