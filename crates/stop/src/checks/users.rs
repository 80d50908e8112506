//! The code that uses a changed file, and the changes that plainly reach beyond the tests of their own file.

use std::collections::{HashMap, HashSet};

use tollbar_model::limits::stop::USERS;

use super::Suite;
use super::namesakes::{References, used_name};
use super::suite::{imports, names};
use crate::files::{self, Family};
use crate::outline::{Part, lines, manifest, parts};
use crate::pattern::pattern;
use crate::runs::holds_name;

/// A statement with which a module hands on all the names of another.
const HANDS_ON_ALL: &str = r"^(?:export \* from .*|from \S+ import \*|pub use .*::\*)";

/// One with which it hands on the listed names.
const HANDS_ON: &str = r"^export \{([^}]*)\} from|^pub use ([^;*]*);";

impl Suite<'_> {
    /// Other code that still takes from a module a name that it has lost or that is gone with it, and that name.
    pub fn misses(&self, changed: &str, before: &str, now: &str) -> Option<(String, String)> {
        let lost = Some(lost_names(changed, before, now)).filter(|lost| !lost.is_empty())?;
        let hands_them_on = |path: &&String| {
            let text = self.read(path).unwrap_or_default();
            let statements =
                pattern(HANDS_ON_ALL).find_iter(text.as_bytes()).map(|it| it.range()).collect::<Vec<_>>();
            statements.into_iter().any(|at| holds_name(&text[at], &used_name(changed)))
                && !self.means_namesake((path, &text), changed)
                && !lost.iter().any(|name| self.is_handed_on_from_elsewhere(path, name))
        };
        let indexes = self.related(changed, &used_name(changed)).filter(hands_them_on).map(String::as_str);
        std::iter::once(changed).chain(indexes).find_map(|module| self.takes_from(module, &lost))
    }

    /// Whether a module beside the index declares the name, as after a move.
    fn is_handed_on_from_elsewhere(&self, index: &str, name: &String) -> bool {
        let folder = files::parent(index).unwrap_or_default();
        let mut beside =
            self.sources().unwrap_or_default().iter().filter(|path| files::is_within(path, folder));
        beside.any(|path| {
            self.read(path).is_some_and(|text| text.contains(name) && declared(path, &text).contains(name))
        })
    }

    /// The first file that takes one of the names from the module, and that name.
    fn takes_from(&self, module: &str, wanted: &[String]) -> Option<(String, String)> {
        let (family, name) =
            (Family::of(module), self.package_name(module).unwrap_or_else(|| used_name(module)));
        let shares_name =
            |path: &&String| family != Some(Family::Go) || files::parent(path) == files::parent(module);
        let namesakes = self.namesakes(module).filter(shares_name).filter(|_| name == used_name(module));
        let namesakes: Vec<_> =
            namesakes.map(|path| (path, declared(path, &self.read(path).unwrap_or_default()))).collect();
        let taken = |path: &String| {
            let Some(text) = self.read(path) else { return Some((path.clone(), wanted[0].clone())) };
            if name == used_name(module) && self.means_namesake((path, &text), module) {
                return None;
            }
            let uses = |wanted: &&String| match family {
                Some(Family::Go) => holds_name(&text, &format!("{name}.{wanted}")),
                Some(Family::Rust) if holds_name(&text, &format!("{name}::{wanted}")) => true,
                _ => {
                    holds_name(&text, wanted)
                        && imports(&text).any(|import| names(import, &name))
                        && !declared(path, &text).contains(wanted)
                }
            };
            // An import may also mean a namesake, or the moved file.
            let may_be_anothers = |wanted: &String| {
                let references = References::to(module, (path, &text));
                let mut holders = namesakes.iter().filter(|(_, kept)| kept.contains(wanted));
                holders.any(|(namesake, _)| !references.single_out(module, namesake))
            };
            Some((path.clone(), wanted.iter().filter(uses).find(|wanted| !may_be_anothers(wanted))?.clone()))
        };
        self.related(module, &name).find_map(taken)
    }

    /// What other packages call the file, if it is the entry of its own.
    fn package_name(&self, path: &str) -> Option<String> {
        let entries = [
            ("src/lib.rs", "Cargo.toml"),
            ("src/index.ts", "package.json"),
            ("src/index.js", "package.json"),
        ];
        let manifest = entries
            .iter()
            .find_map(|(entry, manifest)| self.read(&(path.strip_suffix(entry)?.to_owned() + manifest)))?;
        let name = files::name(manifest::package_name(&manifest)?);
        Some(if path.ends_with(".rs") { name.replace('-', "_") } else { name.to_owned() })
    }

    /// The other code that imports the file.
    pub(super) fn users_of(&self, changed: &str) -> Vec<String> {
        let name = used_name(changed);
        let uses_it = |path: &&String| {
            let Some(text) = self.read(path) else { return true };
            let is_named = imports(&text).any(|import| names(import, &name))
                || changed.ends_with(".rs") && text.contains(&format!("{name}::"));
            is_named && !self.means_namesake((path, &text), changed)
        };
        self.related(changed, &name).filter(uses_it).take(USERS).cloned().collect()
    }

    /// The other code in the file's language whose path or imports hold this name for it.
    fn related<'s>(&'s self, changed: &'s str, name: &str) -> impl Iterator<Item = &'s String> + use<'s> {
        let index = self.importers.get_or_init(|| self.index_importers());
        let related = words(name).next().and_then(|word| index.get(word)).into_iter().flatten();
        related.filter(move |path| self.may_use(path, changed))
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

/// The names that a file declared, and no longer holds or exports.
pub(super) fn lost_names(path: &str, before: &str, now: &str) -> Vec<String> {
    let (mut lost, new) = (declared(path, before), lines(path, now));
    // A module that now hands on all of another's names may still have those that it used to list.
    if pattern(HANDS_ON_ALL).find_iter(now.as_bytes()).all(|found| before.contains(&now[found.range()])) {
        let statement = pattern(HANDS_ON);
        let lists =
            statement.captures_iter(before.as_bytes()).filter_map(|found| found.iter().flatten().last());
        let entries = lists.flat_map(|list| before[list.range()].split(','));
        lost.extend(
            entries
                .filter_map(|entry| words(entry).next_back())
                .filter(|name| *name != "self")
                .map(str::to_owned),
        );
    }
    let is_hidden = |name: &str| is_exported(before, name) && !is_exported(now, name);
    lost.retain(|name| {
        !new.iter().any(|line| holds_name(line.code, name))
            || Family::of(path) == Some(Family::JavaScript) && is_hidden(name)
    });
    lost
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
