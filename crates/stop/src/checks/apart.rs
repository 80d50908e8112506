//! The changed files that their check's own command leaves out, and the command that takes them in.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use tollbar_model::World;
use tollbar_model::text::{listed, shell_quote};

use super::suite::{bodies, inside};
use super::{Check, CheckOrigin, Filter, Invocation, Selection, Suite, pytest, script_settings};
use crate::files::{self, Family};
use crate::pattern::pattern;
use crate::runs::Run;

/// Go's build tags that the toolchain sets by itself, and the one that nothing sets.
const GO_TAGS: &str = "linux darwin windows freebsd openbsd netbsd android ios js wasm wasip1 unix plan9 solaris aix \
    amd64 arm64 arm 386 cgo race ignore tools";

pub struct Apart<'p> {
    pub files: Vec<&'p String>,
    /// `None` if the project has no command for them.
    pub command: Option<String>,
    pub(super) may_run_them: fn(&Run) -> bool,
}

impl Apart<'_> {
    pub fn is_in(&self, run: &Run, file: &str) -> bool {
        // The first selection is the runner's own, where a package's script has started it.
        run.by_gate
            || (self.may_run_them)(run) && run.selections().first().is_none_or(|own| own.aims_at(file))
    }
}

impl Suite<'_> {
    /// The check, with a command that takes in all of these files.
    pub fn fitted(&self, check: &Check, changed: &[String]) -> Check {
        let command = match self.apart(check, changed) {
            Some(Apart { files, command: Some(command), .. }) => {
                let is_enough = files.len() == changed.len() || check.family == Family::Go;
                if is_enough { command } else { format!("{} && {command}", check.command) }
            }
            _ => check.command.clone(),
        };
        Check { command, ..check.clone() }
    }

    pub fn apart<'p>(&self, check: &Check, changed: &'p [String]) -> Option<Apart<'p>> {
        let found = |apart: &Apart| !apart.files.is_empty();
        match check.family {
            _ if check.origin != CheckOrigin::Detected => None,
            Family::Go => Some(self.behind_build_tags(changed)).filter(found),
            Family::Rust => self.behind_features(check, &self.changed_tests(check, changed)),
            Family::Python if check.command.ends_with("pytest") => {
                let tests = Some(self.changed_tests(check, changed)).filter(|tests| !tests.is_empty())?;
                (Some(self.beyond_pytests_settings(check, tests.clone())).filter(found))
                    .or_else(|| self.behind_marks(check, &tests))
            }
            Family::JavaScript => (self.in_other_script(check, changed).filter(found))
                .or_else(|| self.browser_tests(check, changed).filter(found))
                .or_else(|| self.below_mochas_folder(check, changed).filter(found))
                .or_else(|| self.beyond_script_settings(check, changed).filter(found)),
            _ => None,
        }
    }

    /// Whether the run did by hand all that the package's `test` script does.
    pub fn is_usual_run(&self, check: &Check, run: &Run) -> bool {
        let usual = || self.selection_of(self.scripts(check)?.get("test")?, check);
        usual().is_some_and(|usual| run.selections().iter().any(|selection| selection.includes(&usual)))
    }

    fn scripts(&self, check: &Check) -> Option<BTreeMap<String, String>> {
        let is_package = check.family == Family::JavaScript && check.origin == CheckOrigin::Detected;
        let text = is_package.then(|| self.read(&inside(check, "package.json")))??;
        serde_json::from_value(serde_json::from_str::<Value>(&text).ok()?.get_mut("scripts")?.take()).ok()
    }

    /// What a script runs, if it is one call of a runner, and chooses its tests by their paths alone.
    fn selection_of(&self, script: &str, check: &Check) -> Option<Selection> {
        let words = script.split_whitespace().map(|word| word.trim_matches(['"', '\'']).to_owned());
        let runner = Invocation::of(&Vec::from_iter(words), &self.tree.absolute(&check.folder), "")?;
        let is_plain =
            !runner.is_task() && !script.contains(['&', ';']) && runner.selection.filter == Filter::None;
        runner.selection.placed(|path| self.tree.relative(path)).filter(|_| is_plain)
    }

    /// The changed tests, each with its path from the check's folder.
    fn changed_tests<'p>(&self, check: &Check, changed: &'p [String]) -> Vec<(&'p String, &'p str)> {
        let is_test = |path: &&String| {
            files::is_test_file(path)
                && Family::of(path) == Some(check.family)
                && files::is_within(path, &check.folder)
                && self.test_files().contains_key(*path)
        };
        let from_folder = |path: &'p String| (path, path[check.folder.len()..].trim_start_matches('/'));
        changed.iter().filter(is_test).map(from_folder).collect()
    }

    fn beyond_pytests_settings<'p>(&self, check: &Check, mut tests: Vec<(&'p String, &'p str)>) -> Apart<'p> {
        let searched = self.test_paths(check);
        let is_ignored = pytest::ignoring(self.disk, &self.tree.absolute(&check.folder));
        tests.retain(|(path, inner)| {
            searched.as_ref().is_some_and(|folders| !folders.iter().any(|it| files::is_within(path, it)))
                || is_ignored(inner)
        });
        let (files, named): (_, Vec<_>) = tests.into_iter().map(|(path, it)| (path, shell_quote(it))).unzip();
        Apart {
            files,
            command: Some(format!("{} {}", check.command, named.join(" "))),
            may_run_them: |run| run.selections().iter().any(|own| !own.holds_folder(&own.home)),
        }
    }

    fn beyond_script_settings<'p>(&self, check: &Check, changed: &'p [String]) -> Option<Apart<'p>> {
        let mut tests = Some(self.changed_tests(check, changed)).filter(|tests| !tests.is_empty())?;
        let scripts = self.scripts(check)?;
        let mut settings = script_settings::files_of(scripts.get("test")?);
        let settings = settings.find_map(|name| self.read(&inside(check, name)))?;
        tests.retain(|(_, inner)| script_settings::leave_out(&settings, inner));
        // As `test:integration` is for `tests/integration/a.test.ts`.
        let is_for_them = |name: &&String| {
            let kind = name.strip_prefix("test").and_then(|rest| rest.get(1..)).unwrap_or_default();
            !kind.is_empty() && tests.iter().all(|(_, inner)| inner.contains(kind))
        };
        Some(Apart {
            command: scripts.keys().find(is_for_them).map(|name| script_command(check, name)),
            files: tests.into_iter().map(|(path, _)| path).collect(),
            may_run_them: |run| {
                let runner = pattern(r"(?:^|[ /])(?:vitest|jest|test)(?: |$)");
                let other_settings = pattern(r" -c | --(?:config|root|testMatch|testPathIgnore)");
                other_settings.is_match(run.command.as_bytes()) || !runner.is_match(run.command.as_bytes())
            },
        })
    }

    /// With no settings, Mocha runs only the files that lie in `test` itself.
    fn below_mochas_folder<'p>(&self, check: &Check, changed: &'p [String]) -> Option<Apart<'p>> {
        let mut tests = Some(self.changed_tests(check, changed)).filter(|tests| !tests.is_empty())?;
        let is_plain = self.scripts(check)?.get("test")? == "mocha"
            && !self
                .disk
                .list(&self.tree.absolute(&check.folder))
                .ok()?
                .iter()
                .any(|(name, _)| name.to_string_lossy().starts_with(".mocharc"))
            && !pattern(r#""mocha": *\{"#).is_match(self.read(&inside(check, "package.json"))?.as_bytes())
            && self.read(&inside(check, "test/mocha.opts")).is_none();
        if !is_plain {
            return None;
        }
        tests.retain(|(path, inner)| {
            files::parent(inner) != Some("test")
                && self.read(path).is_some_and(|text| !bodies(path, &text).is_empty())
        });
        let (files, named): (_, Vec<_>) = tests.into_iter().map(|(path, it)| (path, shell_quote(it))).unzip();
        Some(Apart {
            files,
            command: Some(format!("npx mocha {}", named.join(" "))),
            may_run_them: |run| !run.command.ends_with(" test") && !run.command.ends_with("mocha"),
        })
    }

    fn behind_build_tags<'p>(&self, changed: &'p [String]) -> Apart<'p> {
        let tag = |path: &'p String| {
            let text = self.read(path)?;
            let found = pattern(r"^//go:build (\w+)(?: &&.*)?\r?$").captures(text.as_bytes())?.get(1)?;
            Some((path, text[found.range()].to_owned())).filter(|(_, tag)| !listed(GO_TAGS, tag))
        };
        let sources = changed.iter().filter(|path| Family::of(path) == Some(Family::Go));
        let (files, tags): (_, BTreeSet<_>) = sources.filter_map(tag).unzip();
        Apart {
            files,
            command: Some(format!("go test -tags={} ./...", Vec::from_iter(tags).join(","))),
            may_run_them: |run| !run.command.starts_with("go ") || run.command.contains("-tags"),
        }
    }

    /// The tests that a script such as `test:smoke` runs, and the `test` script does not.
    fn in_other_script<'p>(&self, check: &Check, changed: &'p [String]) -> Option<Apart<'p>> {
        let scripts = self.scripts(check)?;
        let usual = self.selection_of(scripts.get("test")?, check)?;
        let is_left_out = |path: &&String| {
            files::is_test_file(path) && !usual.holds_file(path) && self.tree.absolute(path).is_file()
        };
        let files: Vec<_> = changed.iter().filter(is_left_out).collect();
        let runs_them = |(name, script): &(&String, &String)| {
            name.starts_with("test")
                && !name.contains("watch")
                && (self.selection_of(script, check))
                    .is_some_and(|other| files.iter().all(|path| other.holds_file(path)))
        };
        let (name, _) = scripts.iter().find(runs_them)?;
        Some(Apart { files, command: Some(script_command(check, name)), may_run_them: |_| true })
    }

    fn browser_tests<'p>(&self, check: &Check, changed: &'p [String]) -> Option<Apart<'p>> {
        let is_browser_test = |path: &&String| {
            files::belongs_to_tests(path)
                && self.read(path).is_some_and(|text| text.contains("@playwright/test"))
        };
        let is_started_by_script = self
            .read(&inside(check, "package.json"))
            .is_some_and(|text| pattern(r#""test": *"[^"]*(?:playwright|e2e)"#).is_match(text.as_bytes()));
        (!is_started_by_script).then(|| Apart {
            files: changed.iter().filter(is_browser_test).collect(),
            command: Some("npx playwright test".into()),
            may_run_them: |Run { command, .. }| {
                command.contains("playwright")
                    || !pattern(r"\b(?:vitest|jest|mocha)\b| test(?: |$)").is_match(command.as_bytes())
            },
        })
    }
}

fn script_command(check: &Check, name: &str) -> String {
    format!("{} run {}", check.command.split(' ').next().unwrap_or_default(), shell_quote(name))
}
