//! The JavaScript and TypeScript files whose code a project's tests can run, by their imports.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use tollbar_model::limits::stop::{SMALL_PROJECT, SMALL_SUITE};
use tollbar_model::text::listed;
use tollbar_model::{normalize, slashed};

use super::nearness::drives_program;
use super::suite::{FOLDER_FILES, import_name, imports, names};
use crate::files::{self, Family, is_component};

/// With one of these in its text, a test may render a component and all that the component imports.
const RENDERING: [&str; 5] = ["render(", "renderTo", "mount(", "Mount(", "createRoot("];
/// The module that these name is replaced, and not loaded.
const MOCKING: [&str; 3] = ["jest.mock(", "vi.mock(", "mock.module("];
/// With one of these, a mock may keep some of the module.
const LOADS_ORIGINAL: [&str; 4] = ["requireActual", "importActual", "importOriginal", "spy: true"];
/// Such calls load files that no one has named.
const BLIND_IMPORTS: [&str; 2] = ["import.meta.glob", "require.context"];

/// `None` where that cannot be told: the project is small, a file is unreadable, or files are loaded by a glob.
pub fn reached(sources: &[String], read: &dyn Fn(&str) -> Option<String>) -> Option<HashSet<String>> {
    let scripts: Vec<&str> = sources
        .iter()
        .map(String::as_str)
        .filter(|path| Family::of(path) == Some(Family::JavaScript))
        .collect();
    let tests: Vec<_> = scripts.iter().filter(|path| files::is_test_file(path)).collect();
    if tests.len() < SMALL_SUITE && (tests.is_empty() || scripts.len() < SMALL_PROJECT) {
        return None;
    }
    let modules = Modules::of(&scripts);
    // One of a few tests that imports no code may well start all of it as a program.
    let imports_code = |test: &&&str| {
        let text = read(test).unwrap_or_default();
        !drives_program(&text)
            && imports(&text)
                .flat_map(|import| modules.named(import, test))
                .any(|module| !files::belongs_to_tests(module))
    };
    if tests.len() < SMALL_SUITE && !tests.iter().all(imports_code) {
        return None;
    }
    // Each file, and whether a test that renders has led to it.
    let starts = scripts.iter().filter(|path| files::belongs_to_tests(path) || is_entry(path));
    let mut waiting: Vec<(&str, bool)> = starts.map(|path| (*path, false)).collect();
    let mut seen = HashSet::new();
    while let Some((path, renders)) = waiting.pop() {
        if !seen.insert((path, renders)) {
            continue;
        }
        let (text, is_test) = (read(path)?, files::belongs_to_tests(path));
        if BLIND_IMPORTS.iter().any(|call| text.contains(call)) {
            return None;
        }
        let renders =
            renders || is_test && (is_component(path) || RENDERING.iter().any(|call| text.contains(call)));
        let text = without_mocks(&text);
        let imported = imports(&text).flat_map(|import| modules.named(import, path));
        let runs = |module: &&&str| is_test || renders || !is_component(module);
        waiting.extend(imported.filter(runs).map(|module| (*module, renders)));
    }
    Some(seen.into_iter().map(|(path, _)| path.to_owned()).collect())
}

fn is_mock(line: &str) -> bool {
    MOCKING.iter().any(|call| line.contains(call))
}

pub fn without_mocks(text: &str) -> String {
    text.split_inclusive('\n').filter(|line| !is_mock(line)).collect()
}

/// Whether a test puts a mock in the place of the whole module.
pub(super) fn replaces(test: &str, module: &str) -> bool {
    let mocks = test.lines().filter(|line| is_mock(line));
    mocks.flat_map(imports).any(|import| names(import, module))
        && !LOADS_ORIGINAL.iter().any(|call| test.contains(call))
}

#[derive(Default)]
struct Modules<'a> {
    /// With and without its extension, and an index also by its folder.
    by_path: HashMap<&'a str, Vec<&'a str>>,
    by_name: HashMap<String, Vec<&'a str>>,
}

impl<'a> Modules<'a> {
    fn of(scripts: &[&'a str]) -> Self {
        let mut modules = Self::default();
        for &path in scripts {
            let folder = files::parent(path).filter(|_| files::stem(path) == "index");
            let bare = path.rsplit_once('.').map(|(bare, _)| bare);
            for key in [Some(path), bare, folder].into_iter().flatten() {
                modules.by_path.entry(key).or_default().push(path);
            }
            modules.by_name.entry(files::name(&import_name(path)).to_owned()).or_default().push(path);
        }
        modules
    }

    /// An import through an alias, a package or a build's output may mean any file of its name.
    fn named(&self, import: &str, importer: &str) -> &[&'a str] {
        let folder = files::parent(importer).unwrap_or_default();
        let at = |folder: &str, rest: &str| {
            let path = slashed(&normalize(&Path::new(folder).join(rest)));
            // TypeScript imports `cart.ts` as `cart.js`.
            self.by_path.get(path.as_str()).or_else(|| self.by_path.get(path.strip_suffix(".js")?))
        };
        let exact = match import.split_once('/') {
            // These stand for the root of the importer's package, or for its `src`.
            Some(("@" | "~", rest)) => std::iter::successors(Some(folder), |folder| files::parent(folder))
                .filter(|folder| folder.is_empty() || files::name(folder) == "src")
                .find_map(|root| at(root, rest).or_else(|| at(root, &format!("src/{rest}")))),
            _ => at(folder, import).filter(|_| import.starts_with('.')),
        };
        let mut names = import.rsplit('/').map(|part| part.split('.').next().unwrap_or(part));
        let name = names.find(|name| !listed(FOLDER_FILES, name)).filter(|name| !name.is_empty());
        let by_name = || self.by_name.get(name.unwrap_or(files::name(folder)));
        exact.or_else(by_name).map_or(&[], Vec::as_slice)
    }
}

/// A file that is loaded through a package's name or a runner's settings, not by its path.
fn is_entry(path: &str) -> bool {
    let name = files::name(path);
    let is_main = listed("index main", files::stem(path))
        && !is_component(path)
        && listed("src lib", files::name(files::parent(path).unwrap_or_default()));
    is_main
        || name.contains("setup")
        || ["jest.", "vitest.", "vite.", "babel."].iter().any(|start| name.starts_with(start))
}
