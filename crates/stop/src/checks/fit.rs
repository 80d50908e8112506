//! Whether a subset of the tests holds those that belong to a changed file.

use std::cell::LazyCell;

use super::embedded::Embedder;
use super::losses::{Loss, felt_by, losses};
use super::namesakes::used_name;
use super::script_reach::replaces;
use super::suite::{bodies, import_name, imports, is_named_for, names};
use super::users::concerns_every_test;
use super::{Check, Detector, Filter, Selection, Suite, pytest};
use crate::files::{self, Family};
use crate::pattern::pattern;
use crate::runs::holds_name;

/// A test file's path, and its text if it can be read.
type TestFile<'a> = (&'a String, &'a Option<String>);

/// What else has run, and may stand in for the tests of code that has none.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum StandIn {
    None,
    /// In a large suite, the tests of other changed code.
    OtherCode,
    /// A test that the session wrote or changed.
    OwnTest,
}

/// Passing runs of some of a check's tests.
pub struct PartialRuns<'a> {
    pub suite: &'a Suite<'a>,
    pub detector: &'a Detector<'a>,
    pub check: &'a Check,
    pub runs: Vec<&'a Selection>,
}

impl PartialRuns<'_> {
    /// `before` is the changed file's earlier text.
    pub fn fits(&self, changed: &str, before: &str, stand_in: StandIn) -> bool {
        let suite = self.suite;
        let has_stand_in = stand_in > StandIn::None;
        let ran_all_that_matter = || !files::names_slow_tests(changed) && self.ran_all_quick_tests();
        let Some(family) = Family::of(changed).filter(|_| suite.sources().is_some()) else {
            // New data lies beside the test that reads it. A new file at a package's root may be a setting.
            let is_new_data = before.is_empty() && files::parent(changed) != Some(&self.check.folder);
            let fits_its_code = |code: Embedder| self.fits(&code.path, &code.text, stand_in);
            return is_new_data && has_stand_in
                || ran_all_that_matter()
                || suite.embedder_of(changed).is_some_and(fits_its_code);
        };
        if files::is_test_file(changed) {
            return suite.test_files().get_key_value(changed).is_none_or(|test| self.ran(test, before));
        }
        let now = suite.read(changed).unwrap_or_default();
        if concerns_every_test(changed, before, &now) {
            let folder = files::parent(changed).unwrap_or_default();
            let mut below = self.tests().filter(|(path, _)| files::is_within(path, folder));
            return below.all(|(path, _)| !self.is_quick(path) || self.ran_whole(path));
        }
        let lost = losses(changed, before, &now);
        if !suite.still_needing(changed, &lost).is_empty() || self.skipped_test_of(changed, &lost) {
            return false;
        }
        if has_stand_in && only_lists_more_modules(before, &now) {
            return true;
        }
        let has_run = |test: &TestFile| self.ran(*test, "");
        let own = self.tests_of(&[changed.to_owned()]);
        if !own.is_empty() {
            let is_named = |(path, _): &TestFile| is_named_for(path, &import_name(changed));
            // Go's tests import nothing of their own package, so only a name tells which of them are about a file.
            let needs_all = suite.is_small() || family == Family::Go && !own.iter().any(is_named);
            // Much of a large suite may import a file, and few of those tests are about it.
            return own.iter().filter(|test| needs_all || is_named(test)).all(has_run)
                && own.iter().any(has_run);
        }
        let ran_folder = self.runs.iter().any(|run| run.names_only_folders() && run.holds_file(changed));
        // Go lets a package be run that holds no test.
        if stand_in == StandIn::OwnTest
            || family != Family::Go && (ran_folder || self.ran_mirror_of(changed))
            || ran_all_that_matter()
        {
            return true;
        }
        match self.tests_of(&suite.users_of(changed)) {
            tests if tests.is_empty() => has_stand_in || ran_folder,
            tests if suite.is_small() => tests.iter().all(has_run),
            tests => tests.iter().any(has_run),
        }
    }

    /// Whether all tests ran in the folder that is named as the file's is, as `spec/shop/cart` is for `lib/shop/cart`.
    fn ran_mirror_of(&self, source: &str) -> bool {
        let folder = |path| files::parent(path).map(files::name).filter(|name| !name.is_empty());
        let mut mirror = self
            .tests()
            .filter(|(test, _)| folder(test).is_some() && folder(test) == folder(source))
            .peekable();
        mirror.peek().is_some() && mirror.all(|test| self.ran(test, ""))
    }

    /// Whether a test that did not run needs one of these: it imports the module, or names both in a line, as
    /// in `patch("shop.cart.total")`.
    fn skipped_test_of(&self, module: &str, lost: &[Loss]) -> bool {
        let used = used_name(module);
        let uses_one = |(path, text): &TestFile| {
            text.as_deref().is_some_and(|text| {
                let is_taken = |loss: &Loss| match loss.is_outermost_name() {
                    true => text.lines().any(|line| holds_name(line, &loss.name) && holds_name(line, &used)),
                    false => imports(text).any(|import| names(import, &used)),
                };
                felt_by(lost, path, text).into_iter().any(is_taken)
                    && !self.suite.means_namesake((path, text), module)
            })
        };
        !lost.is_empty() && self.tests().filter(uses_one).any(|(path, _)| !self.ran_whole(path))
    }

    fn tests(&self) -> impl Iterator<Item = TestFile<'_>> {
        self.suite.of_check(self.check, self.detector)
    }

    /// The test files that are named for one of these files or import it. Slow ones count where there are no others.
    fn tests_of(&self, sources: &[String]) -> Vec<TestFile<'_>> {
        let is_imported = |source: &&String| match Family::of(source) {
            Some(Family::Go) => false,
            Some(Family::Rust) => [(*source).clone(), tests_below(source)]
                .iter()
                .all(|own| !self.suite.test_files().contains_key(own)),
            _ => true,
        };
        let modules: Vec<_> =
            sources.iter().filter(is_imported).map(|source| (source, import_name(source))).collect();
        let is_beside = |test: &str, source: &String| {
            test == source
                || source.ends_with(".rs") && test == tests_below(source)
                || source.ends_with(".go") && files::parent(test) == files::parent(source)
        };
        let belongs = |(path, text): &TestFile| {
            let imported = LazyCell::new(|| Vec::from_iter(text.iter().flat_map(|text| imports(text))));
            let is_about = |(source, module): &(&String, String)| {
                let Some(text) = text else { return true };
                let loads_it =
                    || imported.iter().any(|import| names(import, module)) && !replaces(text, module);
                (is_named_for(path, module) || loads_it()) && !self.suite.means_namesake((path, text), source)
            };
            sources.iter().any(|source| is_beside(path, source)) || modules.iter().any(is_about)
        };
        let (quick, slow): (Vec<_>, _) =
            self.tests().filter(belongs).partition(|(path, _)| self.is_quick(path));
        if quick.is_empty() { slow } else { quick }
    }

    fn is_quick(&self, test: &str) -> bool {
        self.suite.is_small() || !files::names_slow_tests(test)
    }

    fn ran_whole(&self, test: &str) -> bool {
        let holds_it = |run: &&Selection| match &run.filter {
            Filter::Unmarked(marks) => run.aims_at(test) && !self.may_bear(test, marks),
            _ => run.holds_file(test),
        };
        self.runs.iter().any(holds_it)
    }

    /// A decorator from elsewhere may stand for a mark, and a hook in a `conftest.py` above the file may give one.
    fn may_bear(&self, test: &str, marks: &[String]) -> bool {
        let mut hooks = files::conftests_above(test).filter_map(|path| self.suite.read(&path));
        let is_foreign = |line: &str| {
            line.starts_with('@')
                && !["@pytest.", "@mock.", "@patch"].iter().any(|known| line.starts_with(known))
        };
        let may_name_one = |text: String| {
            marks.iter().any(|mark| holds_name(&text, mark)) || text.lines().map(str::trim).any(is_foreign)
        };
        self.suite.read(test).is_none_or(may_name_one) || hooks.any(|text| text.contains("add_marker"))
    }

    fn ran_all_quick_tests(&self) -> bool {
        let mut quick = self.tests().filter(|(path, _)| self.is_quick(path)).peekable();
        !self.suite.is_small() && quick.peek().is_some() && quick.all(|(path, _)| self.ran_whole(path))
    }

    /// Whether those of the file's tests ran that its text `unchanged` does not hold.
    fn ran(&self, (path, text): TestFile, unchanged: &str) -> bool {
        if self.ran_whole(path) {
            return true;
        }
        let Some(text) = text.as_deref() else { return false };
        let (now, earlier, file_marks) =
            (bodies(path, text), bodies(path, unchanged), pytest::file_marks(text));
        let ran = |(name, code): &(String, Vec<&str>)| {
            let marks: Vec<_> = pytest::test_marks(code).chain(file_marks.iter().copied()).collect();
            self.runs.iter().any(|run| run.holds_test(path, name) || run.holds_marked(path, &marks))
        };
        let mut touched = now.iter().filter(|test| !earlier.contains(test)).peekable();
        // If only a helper has changed, any test of the file shows that it still loads.
        if touched.peek().is_some() { touched.all(ran) } else { now.iter().any(ran) }
    }
}

/// Where a module of Rust may keep its tests.
fn tests_below(module: &str) -> String {
    format!("{}/tests.rs", import_name(module))
}

/// Whether all that has changed is that a file declares or passes on further modules.
fn only_lists_more_modules(before: &str, now: &str) -> bool {
    let listing = pattern(r"^\s*(?:$|//|(?:pub(?:\(\w+\))? )?mod \w+;|pub use .*;|export .* from .*;?$)");
    let mut kept = before.lines().peekable();
    now.lines().all(|line| kept.next_if_eq(&line).is_some() || listing.is_match(line.as_bytes()))
        && kept.next().is_none()
}
