//! The code that uses a changed file, and the changes that plainly reach beyond the tests of their own file.

use std::collections::{HashMap, HashSet};

use tollbar_model::limits::stop::USERS;
use tollbar_model::text::decode;

use super::Suite;
use super::losses::{Loss, declared, felt_by, losses};
use super::namesakes::{References, used_name};
use super::suite::{imports, names};
use crate::files::{self, Family};
use crate::outline::{Part, lines, manifest, parts, signatures};
use crate::pattern::pattern;
use crate::runs::holds_name;

/// A statement with which an index hands on names of another module.
const PASSES_ON: &str = r"^(?:export (?:\*|\{[^}]*\}) from .*|from \S+ import \*|pub use [^;]*)";

impl Suite<'_> {
    /// The other files that still need something that the change has taken away, each with that.
    pub fn broken_users(&self, changed: &str, before: &str, now: &str) -> Vec<(String, Loss)> {
        self.still_needing(changed, &losses(changed, before, now))
    }

    pub(super) fn still_needing(&self, changed: &str, lost: &[Loss]) -> Vec<(String, Loss)> {
        if lost.is_empty() {
            return Vec::new();
        }
        let name = used_name(changed);
        let through_index = |index: &String| {
            let text = self.read(index).unwrap_or_default();
            let statement = pattern(PASSES_ON);
            let statements = statement.find_iter(text.as_bytes()).filter_map(|found| text.get(found.range()));
            let own: String = statements.filter(|it| holds_name(it, &name)).collect();
            if own.is_empty() || self.means_namesake((index, &text), changed) {
                return Vec::new();
            }
            let is_passed_on = |loss: &&Loss| {
                (own.contains('*') || holds_name(&own, loss.owner.as_ref().unwrap_or(&loss.name)))
                    && !(loss.is_outermost_name() && self.has_from_elsewhere((index, &text), &loss.name))
            };
            let lost: Vec<_> = lost.iter().filter(is_passed_on).cloned().collect();
            if lost.is_empty() { Vec::new() } else { self.takers(index, &lost) }
        };
        let indirect = self.related(changed, &name).flat_map(through_index);
        self.takers(changed, lost).into_iter().chain(indirect).collect()
    }

    /// Whether an index, or a module that it names, declares the name, as after a move.
    fn has_from_elsewhere(&self, (index, text): (&str, &str), name: &String) -> bool {
        let folder = files::parent(index).unwrap_or_default();
        let imported: Vec<_> = imports(text).collect();
        let names_module = |module: &str| match Family::of(index) {
            // A module may be named for what it exports.
            Some(Family::JavaScript) => imported.iter().any(|import| holds_name(import, module)),
            _ => holds_name(text, module),
        };
        let is_listed = |path: &&String| {
            let below = path.strip_prefix(folder).filter(|_| files::is_within(path, folder));
            *path == index || below.and_then(|below| words(below).next()).is_some_and(names_module)
        };
        self.sources().unwrap_or_default().iter().filter(is_listed).any(|path| {
            self.read(path).is_some_and(|text| text.contains(name) && declared(path, &text).contains(name))
        })
    }

    /// The files that take one of these from the module, each with the first.
    fn takers(&self, module: &str, wanted: &[Loss]) -> Vec<(String, Loss)> {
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
            let uses = |loss: &&Loss| {
                let is_imported = || {
                    imports(&text).any(|import| names(import, &name))
                        && !declared(path, &text).contains(&loss.name)
                };
                match family {
                    _ if let Some(owner) = &loss.owner => {
                        is_imported() || family == Some(Family::Ruby) && holds_name(&text, owner)
                    }
                    Some(Family::Go) => holds_name(&text, &format!("{name}.{}", loss.name)),
                    Some(Family::Rust) if holds_name(&text, &format!("{name}::{}", loss.name)) => true,
                    _ => is_imported(),
                }
            };
            // An import may also mean a namesake, or the moved file.
            let may_be_anothers = |loss: &Loss| {
                let references = References::to(module, (path, &text));
                let may_mean = |other: &String| {
                    used_name(other) != used_name(module) || !references.single_out(module, other)
                };
                match loss.owner {
                    Some(_) => self.declarers(module, &loss.name).iter().any(may_mean),
                    None => {
                        namesakes.iter().any(|(other, kept)| kept.contains(&loss.name) && may_mean(other))
                    }
                }
            };
            Some((
                path.clone(),
                felt_by(wanted, path, &text)
                    .into_iter()
                    .filter(uses)
                    .find(|wanted| !may_be_anothers(wanted))?
                    .clone(),
            ))
        };
        self.related(module, &name).filter_map(taken).take(USERS).collect()
    }

    /// The other code that declares a function of this name, as after a move to a base class.
    fn declarers(&self, module: &str, name: &str) -> Vec<String> {
        let declares = |path: &&String| {
            let is_in = |text: &str| signatures(path, &lines(path, text)).iter().any(|it| it.name == name);
            !files::belongs_to_tests(path)
                && self.read(path).is_some_and(|text| text.contains(name) && is_in(&text))
        };
        let search = || self.sources().unwrap_or_default().iter().filter(declares).cloned().collect();
        let mut known = self.declarers.borrow_mut();
        let all: &Vec<_> = known.entry(name.to_owned()).or_insert_with(search);
        all.iter().filter(|path| self.may_use(path, module)).cloned().collect()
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
            let constants = if path.ends_with(".rb") { autoloaded(&text) } else { String::new() };
            let named = imports(&text).chain([path.as_str(), &constants]).flat_map(words);
            for word in named.chain(modules).collect::<HashSet<_>>() {
                index.entry(word.to_owned()).or_default().push(path.clone());
            }
        }
        index
    }
}

/// The files that Ruby loads by the constants in a text, as `line_item` for `LineItem.new`.
fn autoloaded(text: &str) -> String {
    let receiver = pattern(r"\b[A-Z]\w*\.");
    let constants: Vec<u8> =
        receiver.find_iter(text.as_bytes()).flat_map(|found| found.as_bytes()).copied().collect();
    decode(&pattern("([a-z0-9])([A-Z])").replace_all(&constants, b"${1}_$2")).to_lowercase()
}

/// Whether a name has several words, and so is unlikely to be another's too.
pub(super) fn is_compound(name: &str) -> bool {
    name.chars().skip(1).any(|c| c == '_' || c.is_uppercase())
}

pub(super) fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).filter(|word| !word.is_empty())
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
