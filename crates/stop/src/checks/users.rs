//! Changes that plainly reach beyond the tests of their own file.

use super::Suite;
use super::suite::{import_name, imports, names};
use crate::files::{self, Family};
use crate::outline::{Part, lines, parts};
use crate::runs::holds_name;

impl Suite<'_> {
    /// Whether other code still takes from a module a name that it has lost, or that is gone with it.
    pub(super) fn is_missed_elsewhere(&self, changed: &str, before: &str, now: &str) -> bool {
        let (family, module, new) = (Family::of(changed), import_name(changed), lines(changed, now));
        let mut lost = declared(changed, before);
        lost.retain(|name| !new.iter().any(|line| holds_name(line.code, name)));
        if lost.is_empty() {
            return false;
        }
        let is_other_code =
            |path: &&String| Family::of(path) == family && *path != changed && !files::is_test_file(path);
        let mut others = self.sources().unwrap_or_default().iter().filter(is_other_code);
        // Imports are told apart by their last part alone, so they may mean a namesake or the moved file.
        let is_namesake = |path: &&String| match family {
            Some(Family::Go) => files::parent(path) == files::parent(changed),
            _ => files::name(&import_name(path)) == files::name(&module),
        };
        for namesake in others.clone().filter(is_namesake) {
            let kept = declared(namesake, &self.read(namesake).unwrap_or_default());
            lost.retain(|name| !kept.contains(name));
        }
        let package = files::parent(changed).map(files::name).unwrap_or_default();
        let misses_one = |path: &String| {
            let Some(text) = self.read(path) else { return true };
            let uses = |name: &String| match family {
                Some(Family::Go) => holds_name(&text, &format!("{package}.{name}")),
                _ => {
                    holds_name(&text, name)
                        && imports(&text).any(|import| names(import, &module))
                        && !declared(path, &text).contains(name)
                }
            };
            lost.iter().any(uses)
        };
        !lost.is_empty() && others.any(misses_one)
    }
}

fn declared(path: &str, text: &str) -> Vec<String> {
    parts(&lines(path, text)).iter().filter_map(|part| Some((*part.names.first()?).to_owned())).collect()
}

/// Whether the change is to a fixture or a hook that pytest applies to every test below the file.
pub fn concerns_every_test(path: &str, before: &str, now: &str) -> bool {
    let applied = |text| {
        let lines = lines(path, text);
        let is_applied = |code: &&str| code.contains("autouse=True") || code.starts_with("def pytest_");
        let all = parts(&lines).iter().map(Part::code).collect::<Vec<_>>();
        all.iter().filter(|code| code.iter().any(is_applied)).map(|code| code.concat()).collect::<Vec<_>>()
    };
    files::name(path) == "conftest.py" && applied(before) != applied(now)
}
