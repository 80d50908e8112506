//! Changes that plainly reach beyond the tests of their own file.

use std::collections::{HashMap, HashSet};

use super::Suite;
use super::suite::{import_name, imports, names};
use crate::files::{self, Family};
use crate::outline::{Part, lines, parts};
use crate::pattern::pattern;
use crate::runs::holds_name;

impl Suite<'_> {
    /// Other code that still takes from a module a name that it has lost or that is gone with it, and that name.
    pub fn misses(&self, changed: &str, before: &str, now: &str) -> Option<(String, String)> {
        let (family, module, new) = (Family::of(changed), import_name(changed), lines(changed, now));
        let mut lost = declared(changed, before);
        let is_hidden = |name: &str| is_exported(before, name) && !is_exported(now, name);
        lost.retain(|name| {
            !new.iter().any(|line| holds_name(line.code, name))
                || family == Some(Family::JavaScript) && is_hidden(name)
        });
        if lost.is_empty() {
            return None;
        }
        let package = files::parent(changed).map(files::name).unwrap_or_default();
        let name = if family == Some(Family::Go) { package } else { files::name(&module) };
        let index = self.importers.get_or_init(|| self.index_importers());
        let related = words(name).next().and_then(|word| index.get(word)).into_iter().flatten();
        let mut others = related.filter(|path| Family::of(path) == family && *path != changed);
        // Imports are told apart by their last part alone, so they may mean a namesake or the moved file.
        let is_namesake = |path: &&String| match family {
            Some(Family::Go) => files::parent(path) == files::parent(changed),
            _ => files::name(&import_name(path)) == name,
        };
        for namesake in others.clone().filter(is_namesake) {
            let kept = declared(namesake, &self.read(namesake).unwrap_or_default());
            lost.retain(|name| !kept.contains(name));
        }
        let missed = |path: &String| {
            let text = self.read(path);
            let uses = |text: &str, name: &String| match family {
                Some(Family::Go) => holds_name(text, &format!("{package}.{name}")),
                Some(Family::Rust) if holds_name(text, &format!("{}::{name}", files::name(&module))) => true,
                _ => {
                    holds_name(text, name)
                        && imports(text).any(|import| names(import, &module))
                        && !declared(path, text).contains(name)
                }
            };
            let name = lost.iter().find(|name| text.as_ref().is_none_or(|text| uses(text, name)))?;
            Some((path.clone(), name.clone()))
        };
        (!lost.is_empty()).then(|| others.find_map(missed))?
    }

    /// The source files other than tests, by each word in their own paths and in what they import.
    fn index_importers(&self) -> HashMap<String, Vec<String>> {
        let mut index = HashMap::<_, Vec<_>>::new();
        for path in self.sources().unwrap_or_default().iter().filter(|path| !files::is_test_file(path)) {
            let text = self.read(path).unwrap_or_default();
            // Rust needs no import for a whole path.
            let modules =
                text.split("::").filter(|_| path.ends_with(".rs")).filter_map(|part| words(part).next_back());
            for word in
                imports(&text).chain([path.as_str()]).flat_map(words).chain(modules).collect::<HashSet<_>>()
            {
                index.entry(word.to_owned()).or_default().push(path.clone());
            }
        }
        index
    }
}

pub(super) fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).filter(|word| !word.is_empty())
}

/// Whether a statement of JavaScript may export the name.
fn is_exported(text: &str, name: &str) -> bool {
    let exports = pattern(r"^export (?:type )?\{[^}]*|^export .*|\bexports\b[^;]*");
    exports
        .find_iter(text.as_bytes())
        .any(|found| text.get(found.range()).is_none_or(|it| holds_name(it, name)))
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
