//! The code that uses a changed file, and the changes that plainly reach beyond the tests of their own file.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use tollbar_model::{normalize, slashed};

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
        let name = used_name(changed);
        let is_namesake = |path: &&String| match family {
            Some(Family::Go) => files::parent(path) == files::parent(changed),
            _ => used_name(path) == name,
        };
        let namesakes = self.related(changed).filter(is_namesake);
        let namesakes: Vec<_> =
            namesakes.map(|path| (path, declared(path, &self.read(path).unwrap_or_default()))).collect();
        let missed = |path: &String| {
            let Some(text) = self.read(path) else { return Some((path.clone(), lost[0].clone())) };
            let uses = |lost: &&String| match family {
                Some(Family::Go) => holds_name(&text, &format!("{name}.{lost}")),
                Some(Family::Rust) if holds_name(&text, &format!("{name}::{lost}")) => true,
                _ => {
                    holds_name(&text, lost)
                        && imports(&text).any(|import| names(import, &module))
                        && !declared(path, &text).contains(lost)
                }
            };
            // An import may also mean a namesake, or the moved file.
            let may_be_anothers = |lost: &String| {
                let mut holders = namesakes.iter().filter(|(_, kept)| kept.contains(lost));
                holders.any(|(namesake, _)| !tells_apart((path, &text), changed, namesake))
            };
            Some((path.clone(), lost.iter().filter(uses).find(|lost| !may_be_anothers(lost))?.clone()))
        };
        self.related(changed).find_map(missed)
    }

    /// The other code that imports the file, as far as the last part of an import tells.
    pub(super) fn users_of(&self, changed: &str) -> Vec<String> {
        let name = used_name(changed);
        let uses_it = |text: String| {
            imports(&text).any(|import| names(import, &name))
                || changed.ends_with(".rs") && text.contains(&format!("{name}::"))
        };
        self.related(changed).filter(|path| self.read(path).is_none_or(uses_it)).cloned().collect()
    }

    /// The other code in the file's language whose path or imports hold its name.
    fn related<'s>(&'s self, changed: &'s str) -> impl Iterator<Item = &'s String> {
        let index = self.importers.get_or_init(|| self.index_importers());
        let related =
            words(&used_name(changed)).next().and_then(|word| index.get(word)).into_iter().flatten();
        related.filter(move |path| Family::of(path) == Family::of(changed) && *path != changed)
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

/// What other code calls the file, or in Go its package.
fn used_name(path: &str) -> String {
    match Family::of(path) {
        Some(Family::Go) => files::name(files::parent(path).unwrap_or_default()).to_owned(),
        _ => files::name(&import_name(path)).to_owned(),
    }
}

/// Whether a file leads to the module by a relative path, or through a folder that its namesake does not lie in.
fn tells_apart((user, text): (&str, &str), module: &str, namesake: &str) -> bool {
    let beside_user = |import| normalize(&Path::new(files::parent(user).unwrap_or_default()).join(import));
    let leads_to_it = |import| import_name(&slashed(&beside_user(import))) == import_name(module);
    let mut folders =
        module.rsplit('/').skip(1).filter(|folder| !namesake.split('/').any(|it| it == *folder));
    let is_named_through = |folder: &str| {
        let mut lines = text.lines().filter(|line| holds_name(line, &used_name(module)));
        lines.any(|line| holds_name(line, folder) || holds_name(line, &folder.replace('-', "_")))
    };
    imports(text).filter(|import| import.starts_with('.') && import.contains('/')).any(leads_to_it)
        || folders.next().is_some_and(is_named_through)
}

pub(super) fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).filter(|word| !word.is_empty())
}

/// Whether a statement of JavaScript may export the name.
fn is_exported(text: &str, name: &str) -> bool {
    let exports = pattern(
        r"^export (?:type )?\{[^}]*|^export (?:default )?(?:async )?function[^(]*|^export .*|\bexports\b[^;]*",
    );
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
