//! A project's test files, and which of them bear on a changed file. Files are related by their
//! names and by the names that they import, which needs no parser and errs towards "related".

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use tollbar_model::limits::stop::{SMALL_PROJECT, SMALL_SUITE, SUITE_FILES};
use tollbar_model::text::{decode, listed};
use tollbar_model::{World, normalize, slashed};
use tollbar_repo::Disk;
use tollbar_session::{Tree, files_below};

use super::embedded::Embedding;
use super::nearness::TestCode;
use super::users::words;
use super::{Check, Detector, Filter, Selection, pytest};
use crate::files::{self, Family};
use crate::outline::{lines, tests};
use crate::pattern::pattern;

/// Files that take their meaning from their folder's name.
pub(super) const FOLDER_FILES: &str = "index __init__ mod page route layout";

pub struct Suite<'a> {
    pub(super) disk: &'a Disk,
    pub(super) tree: &'a Tree,
    /// The source files. `None` if there are too many.
    sources: OnceCell<Option<Vec<String>>>,
    /// The text of each file that may hold tests. `None` for one that cannot be read.
    tests: OnceCell<BTreeMap<String, Option<String>>>,
    pub(super) test_code: OnceCell<Option<Vec<TestCode>>>,
    /// Whether a test holds this text.
    mentioned: RefCell<BTreeMap<String, bool>>,
    pub(super) imported: OnceCell<Option<HashSet<String>>>,
    pub(super) importers: OnceCell<HashMap<String, Vec<String>>>,
    pub(super) embeddings: OnceCell<Vec<Embedding>>,
    pub(super) by_name: OnceCell<HashMap<String, Vec<String>>>,
    /// The files that declare a function of this name.
    pub(super) declarers: RefCell<HashMap<String, Vec<String>>>,
    /// Whether a source file holds one of these names.
    pub(super) named: RefCell<BTreeMap<Vec<String>, bool>>,
}

impl<'a> Suite<'a> {
    pub fn new(disk: &'a Disk, tree: &'a Tree) -> Self {
        let (sources, tests, test_code, mentioned, imported) = Default::default();
        let (importers, embeddings, by_name, declarers, named) = Default::default();
        Self {
            disk,
            tree,
            sources,
            tests,
            test_code,
            mentioned,
            imported,
            importers,
            embeddings,
            by_name,
            declarers,
            named,
        }
    }

    pub(super) fn sources(&self) -> Option<&[String]> {
        let list = || {
            let all =
                self.tree.bases().flat_map(|(root, _)| files_below(&self.tree.absolute(root), usize::MAX));
            let paths = all.filter_map(|file| self.tree.relative(&file));
            let sources: Vec<_> =
                paths.filter(|path| Family::of(path).is_some()).take(SUITE_FILES + 1).collect();
            (sources.len() <= SUITE_FILES).then_some(sources)
        };
        self.sources.get_or_init(list).as_deref()
    }

    /// Whether they are two files of one language and one work tree. Another work tree holds a copy of each file.
    pub(super) fn may_use(&self, user: &str, module: &str) -> bool {
        let tree_of = |path| self.tree.base_of(path).0;
        user != module && Family::of(user) == Family::of(module) && tree_of(user) == tree_of(module)
    }

    pub(super) fn read(&self, path: &str) -> Option<String> {
        Some(decode(&self.disk.read(&self.tree.absolute(path)).ok()??).into_owned())
    }

    /// The files that hold tests, with their text if it can be read.
    pub fn test_files(&self) -> &BTreeMap<String, Option<String>> {
        self.tests.get_or_init(|| {
            let sources = self.sources().unwrap_or_default().iter();
            let candidates = sources.filter(|path| files::is_test_file(path) || path.ends_with(".rs"));
            // A module such as `test_harness.py` only has a test's name.
            let holds_tests = |(path, text): &(String, Option<String>)| {
                let marks: &[&str] = match Family::of(path) {
                    Some(Family::Rust) => &["test]"],
                    Some(Family::Python) if !files::lies_in(path, "test tests") => &["def test", "TestCase"],
                    _ => &[""],
                };
                text.as_ref().is_none_or(|text| marks.iter().any(|mark| text.contains(mark)))
            };
            candidates.map(|path| (path.clone(), self.read(path))).filter(holds_tests).collect()
        })
    }

    /// Whether a test may hold this text.
    pub fn mentions(&self, wanted: &str) -> bool {
        let holds_it = |text: &Option<String>| text.as_ref().is_none_or(|text| text.contains(wanted));
        let search = || self.sources().is_none() || self.test_files().values().any(holds_it);
        *self.mentioned.borrow_mut().entry(wanted.to_owned()).or_insert_with(search)
    }

    /// The test files in its language that are named for a source file.
    pub fn named_for(&self, source: &str) -> Vec<&String> {
        let module = import_name(source);
        let is_its = |test: &&String| is_named_for(test, &module) && self.may_use(test, source);
        self.test_files().keys().filter(is_its).collect()
    }

    pub fn is_small(&self) -> bool {
        !self.has_much_code() && self.test_files().len() < SMALL_SUITE
    }

    pub fn has_much_code(&self) -> bool {
        self.sources().is_some_and(|all| all.len() >= SMALL_PROJECT)
    }

    /// Whether a project with much code has no tests at all in this language.
    pub fn lacks_tests_in(&self, family: Family) -> bool {
        self.has_much_code() && self.test_files().keys().all(|test| Family::of(test) != Some(family))
    }

    /// Whether the project has much code, and the checks around the file have no test to run.
    pub fn is_in_untested_package(&self, path: &str, detector: &Detector) -> bool {
        let checks = detector.for_files(&[path]);
        let holds_tests = |check: &Check| {
            let is_inside = |test: &&String| {
                files::is_within(test, &check.folder) && Family::of(test) == Some(check.family)
            };
            self.sources()
                .is_none_or(|all| all.iter().filter(is_inside).any(|path| files::belongs_to_tests(path)))
        };
        !checks.is_empty()
            && checks.iter().all(|check| Family::of(path) == Some(check.family))
            && self.has_much_code()
            && !checks.iter().any(holds_tests)
    }

    pub(super) fn of_check<'s>(
        &'s self,
        check: &'s Check,
        detector: &'s Detector,
    ) -> impl Iterator<Item = (&'s String, &'s Option<String>)> {
        let folders = self.test_paths(check).unwrap_or_else(|| vec![check.folder.clone()]);
        self.test_files().iter().filter(move |(path, _)| {
            Family::of(path).is_some_and(|family| family.suits(check.family))
                && folders.iter().any(|folder| files::is_within(path, folder))
                && detector.for_files(&[path]).iter().all(|own| own.folder == check.folder)
        })
    }

    /// Where pytest looks for tests, if its settings name places that exist.
    pub(super) fn test_paths(&self, check: &Check) -> Option<Vec<String>> {
        let folder = (check.family == Family::Python).then(|| self.tree.absolute(&check.folder))?;
        let names = pytest::setting(self.disk, &folder, "testpaths");
        let paths: Vec<_> = names.iter().map(|name| inside(check, name)).collect();
        (!paths.is_empty() && paths.iter().all(|path| self.tree.absolute(path).exists())).then_some(paths)
    }

    /// Whether the folders that these runs named hold all of the check's tests.
    pub fn is_covered(&self, check: &Check, detector: &Detector, runs: &[&Selection]) -> bool {
        // Go's `-short` leaves out only the tests that ask for it.
        let is_unfiltered = |run: &Selection| {
            run.filter == Filter::None
                || run.filter == Filter::Quick && run.family == Family::Go && !self.mentions("Short()")
        };
        let runs = runs.iter().filter(|run| run.names_only_folders() && is_unfiltered(run));
        let runs: Vec<_> = runs.map(|&run| Selection { filter: Filter::None, ..run.clone() }).collect();
        !runs.is_empty()
            && self.sources().is_some()
            && self.of_check(check, detector).all(|(path, _)| runs.iter().any(|run| run.holds_file(path)))
    }
}

/// The path of a file or folder in the check's package.
pub(super) fn inside(check: &Check, name: &str) -> String {
    slashed(&normalize(&Path::new(&check.folder).join(name)))
}

/// Each test's name and code.
pub(super) fn bodies<'t>(path: &str, text: &'t str) -> Vec<(String, Vec<&'t str>)> {
    let lines = lines(path, text);
    let tests = Family::of(path).map(|family| tests(&lines, family)).unwrap_or_default();
    tests
        .into_iter()
        .map(|test| (test.name, lines[test.lines].iter().map(|line| line.code).collect()))
        .collect()
}

/// The path by which others import the file.
pub(super) fn import_name(path: &str) -> String {
    let folder = files::parent(path).unwrap_or_default();
    match files::name(path).split('.').next().unwrap_or_default() {
        stem if listed(FOLDER_FILES, stem) && !folder.is_empty() => folder.to_owned(),
        stem => format!("{folder}/{stem}"),
    }
}

/// Whether a test file has the name of the file that is imported by this path.
pub(super) fn is_named_for(test: &str, import_name: &str) -> bool {
    files::tested_name(test).eq_ignore_ascii_case(files::name(import_name))
}

/// The paths in a file's strings, and the rest of each line that imports by name.
pub(super) fn imports(text: &str) -> impl Iterator<Item = &str> {
    let regex = pattern(
        r#"["'`]([^"'`\s]*(?:/[^"'`\s]*|\.[cm]?[jt]sx?))["'`]|^\s*(?:from|import|use|using|require\w*|alias) ([^"'\n]+$|["'][\w-]+["'])"#,
    );
    let found = regex
        .captures_iter(text.as_bytes())
        .filter_map(|found| text.get(found.iter().flatten().last()?.range()));
    found.collect::<Vec<_>>().into_iter()
}

pub(super) fn names(import: &str, path: &str) -> bool {
    let name = files::name(path);
    match import.rsplit_once('/') {
        Some((folder, last)) if listed(FOLDER_FILES, last.split('.').next().unwrap_or(last)) => {
            files::name(folder) == name
        }
        Some((_, last)) => last.split('.').next() == Some(name),
        None => words(import).any(|word| word == name),
    }
}
