//! Whether a test is about a change: it is named for the file, or names something that has changed. Names
//! serve every language alike.

use std::collections::{BTreeSet, HashMap};

use tollbar_model::limits::stop::USE_STEPS;

use super::Suite;
use super::embedded::Embedder;
use super::script_reach::without_mocks;
use super::suite::{import_name, is_named_for};
use super::users::is_compound;
use crate::files::{self, Family};
use crate::outline::{Part, lines, parts};
use crate::runs::holds_name;

/// With one of these a test drives the program from outside, and runs code that it does not name.
const DRIVERS: [&str; 19] = [
    "subprocess.run(",
    "CliRunner",
    "TestClient",
    "client.get(",
    "client.post(",
    "exec.Command",
    "httptest.",
    "CARGO_BIN_EXE",
    "cargo_bin",
    "execa",
    "spawn(",
    "spawnSync(",
    "supertest",
    "Process.Start",
    "WebApplicationFactory",
    "SpringBootTest",
    "Rack::Test",
    "ActionDispatch",
    "ConnCase",
];

pub fn drives_program(test: &str) -> bool {
    DRIVERS.iter().any(|mark| test.contains(mark))
}

/// A test file or a helper of tests, without the lines that mock a module.
pub struct TestCode {
    path: String,
    code: String,
    is_driver: bool,
}

/// What a change alters in a source file.
#[derive(Default)]
struct Altered {
    /// The changed declarations, and those of the file that use them.
    names: BTreeSet<String>,
    /// Code that runs when the file is loaded.
    on_load: bool,
}

impl Altered {
    /// `None` if it takes in a test of the file's own, or cannot be followed to its end.
    fn of(path: &str, before: &str, now: &str) -> Option<Self> {
        let (old, new) = (lines(path, before), lines(path, now));
        let mut balance: HashMap<_, isize> = HashMap::new();
        let mut both = Vec::new();
        for (lines, weight) in [(&old, -1), (&new, 1)] {
            for part in parts(lines) {
                *balance.entry(part.code()).or_default() += weight;
                both.push(part);
            }
        }
        // With no changed part the imports have changed, on which every part may depend.
        let is_whole = balance.values().all(|excess| *excess == 0);
        if Family::of(path) == Some(Family::JavaScript) {
            both.retain(|part| !part.is_erased_type());
        }
        let (mut reached, mut rest): (Vec<Part>, _) =
            both.into_iter().partition(|part| is_whole || balance[&part.code()] != 0);
        let mut altered = Self::default();
        for _ in 0..USE_STEPS {
            if reached.iter().flat_map(Part::code).any(|code| code.ends_with("test]")) {
                return None;
            }
            altered.on_load |= reached.iter().any(|part| part.names.is_empty());
            altered.names.extend(reached.iter().flat_map(|part| &part.names).map(|&name| name.to_owned()));
            (reached, rest) = rest.into_iter().partition(|part| part.uses(&altered.names));
            if reached.is_empty() {
                return Some(altered);
            }
        }
        None
    }

    /// A name of one word, such as `run`, counts only in a test that loads the file.
    fn is_named_in(&self, test: &str, loads_file: bool) -> bool {
        let mut words = test.split(|c: char| !c.is_alphanumeric() && c != '_');
        loads_file && self.on_load
            || words.any(|word| (loads_file || is_compound(word)) && self.names.contains(word))
    }
}

impl Suite<'_> {
    /// Whether tests could tell of a change only through other files, if at all.
    pub fn is_far_from_tests(&self, path: &str, before: &str, now: &str) -> bool {
        let Some(all) = self.test_code().filter(|_| !files::belongs_to_tests(path)) else { return false };
        let family = Family::of(path).unwrap_or(Family::Any);
        let tests: Vec<_> =
            all.iter().filter(|test| Family::of(&test.path).is_some_and(|own| own.suits(family))).collect();
        if tests.iter().filter(|test| test.is_driver).count() * 4 > tests.len() {
            return false;
        }
        let (folder, module) = (files::parent(path).unwrap_or_default(), import_name(path));
        if family == Family::Any {
            let as_path = ['/', '"', '\''].map(|end| format!("{}{end}", files::name(folder)));
            let names = || as_path.iter().map(String::as_str).chain([files::name(path)]);
            return !tests.iter().any(|test| names().any(|name| test.code.contains(name)));
        }
        let Some(altered) = Altered::of(path, before, now) else { return false };
        let (module, package) = (files::name(&module), format!("/{folder}\""));
        let is_about_it = |TestCode { path: test, code, .. }: &TestCode| {
            let loads_file = match family {
                Family::Go => files::parent(test) == Some(folder) || code.contains(&package),
                // Every import from a package's `src` names that folder.
                Family::JavaScript if module == "src" => {
                    ["src/index", "src'", "src\""].iter().any(|it| code.contains(it))
                }
                _ => holds_name(code, module),
            };
            files::is_test_file(test) && is_named_for(test, module) || altered.is_named_in(code, loads_file)
        };
        !tests.into_iter().any(is_about_it) && self.broken_users(path, before, now).is_empty()
    }

    /// Whether code embeds the file in a value that a test names, or in one that such code uses.
    pub fn is_embedded_for_test(&self, file: &str) -> bool {
        let Some(Embedder { path, text, rest }) = self.embedder_of(file) else { return false };
        let (Some(altered), Some(tests)) = (Altered::of(&path, &text, &rest), self.test_code()) else {
            return true;
        };
        let names_it = |test: &TestCode| {
            let is_beside = path.ends_with(".go") && files::parent(&test.path) == files::parent(&path);
            altered.is_named_in(&test.code, is_beside)
        };
        tests.iter().any(names_it)
    }

    /// `None` if some of it cannot be read.
    fn test_code(&self) -> Option<&[TestCode]> {
        let serves_tests =
            |path: &&String| files::belongs_to_tests(path) || self.test_files().contains_key(*path);
        let read = |path: &String| {
            let text = self.test_files().get(path).cloned().unwrap_or_else(|| self.read(path))?;
            // Rust's tests stand below the code that they test.
            let start = text
                .find("#[cfg(test)]")
                .or_else(|| text.find("#[test]"))
                .filter(|_| !files::belongs_to_tests(path));
            let code = without_mocks(&text[start.unwrap_or(0)..]);
            Some(TestCode { path: path.clone(), is_driver: drives_program(&code), code })
        };
        self.test_code
            .get_or_init(|| self.sources()?.iter().filter(serves_tests).map(read).collect())
            .as_deref()
    }
}
