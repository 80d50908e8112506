//! What a change takes away from the code that uses its file: a name, a method, or a way to call a function.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};
use std::ops::RangeInclusive;

use super::users::{is_compound, words};
use crate::files::Family;
use crate::outline::{Line, Token, argument_counts, lines, parts, signatures};
use crate::pattern::pattern;
use crate::runs::holds_name;
use crate::wording::excerpt;

/// A statement with which a module hands on all the names of another.
const HANDS_ON_ALL: &str = r"^(?:export \* from .*|from \S+ import \*|pub use .*::\*)";

/// One with which it hands on the listed names.
const HANDS_ON: &str = r"^export \{([^}]*)\} from|^pub use ([^;*]*);";

/// How many arguments each declaration of one name takes.
type Overloads = Vec<RangeInclusive<usize>>;

#[derive(Clone)]
pub struct Loss {
    pub name: String,
    /// The type of which it is a method.
    pub owner: Option<String>,
    /// For a function that is still there, what it took and what it takes.
    arguments: Option<(Overloads, Overloads)>,
}

impl Loss {
    pub fn is_outermost_name(&self) -> bool {
        self.owner.is_none() && self.arguments.is_none()
    }

    /// Whether these lines use it. It is no outermost name.
    fn is_used_in(&self, lines: &[Line]) -> bool {
        let is_it = |tokens: &[Token]| self.ends(tokens);
        let takes = |overloads: &Overloads, count| overloads.iter().any(|it| it.contains(&count));
        match &self.arguments {
            Some((took, now)) => {
                argument_counts(lines, is_it).any(|count| takes(took, count) && !takes(now, count))
            }
            None => lines.iter().any(|line| (1..=line.tokens.len()).any(|end| is_it(&line.tokens[..end]))),
        }
    }

    /// Whether the tokens end in a use of it. A method with a name of one word, such as `get`, may be any type's.
    fn ends(&self, tokens: &[Token]) -> bool {
        let is_compound = is_compound(&self.name);
        tokens.last() == Some(&Token::Word(&self.name))
            && match (&self.owner, tokens) {
                (None, [.., _, mark, _]) if mark.is(".") && !is_compound => {
                    self.name.starts_with(char::is_uppercase)
                }
                (None, _) => true,
                (Some(owner), [.., object, mark, _]) if mark.is(". ::") => {
                    is_compound || object.text().eq_ignore_ascii_case(owner)
                }
                (Some(_), _) => false,
            }
    }

    /// Completes "the file still ...".
    pub fn use_of_it(&self) -> String {
        let name = excerpt(&self.name, 60);
        match self.arguments {
            Some(_) => format!("calls `{name}` with its earlier parameters"),
            None => format!("uses `{name}`, which the change has removed"),
        }
    }
}

/// The losses that a file would feel, if it imports the changed one.
pub(super) fn felt_by<'l>(losses: &'l [Loss], path: &str, text: &str) -> Vec<&'l Loss> {
    let lines = LazyCell::new(|| lines(path, text));
    let own = LazyCell::new(|| HashSet::<_>::from_iter(signatures(path, &lines).iter().map(|it| it.name)));
    let is_felt = |loss: &&Loss| {
        holds_name(text, &loss.name)
            && (loss.is_outermost_name() || !own.contains(&*loss.name) && loss.is_used_in(&lines))
    };
    losses.iter().filter(is_felt).collect()
}

pub(super) fn losses(path: &str, before: &str, now: &str) -> Vec<Loss> {
    let (old, new) = (lines(path, before), lines(path, now));
    let held: HashSet<_> = new.iter().flat_map(|line| words(line.code)).collect();
    let is_gone = |name: &str| !held.contains(name) && !new.iter().any(|line| holds_name(line.code, name));
    let is_hidden = |name: &str| {
        Family::of(path) == Some(Family::JavaScript) && is_exported(before, name) && !is_exported(now, name)
    };
    let names = outermost_names(&old).into_iter().chain(handed_on(before, now));
    let names = names.filter(|name| is_gone(name) || is_hidden(name));
    let mut losses: Vec<_> = names.map(|name| Loss { name, owner: None, arguments: None }).collect();
    let mut kept = overloads(path, &new);
    for ((owner, name), took) in overloads(path, &old) {
        let arguments = match kept.remove(&(owner, name)) {
            Some(takes) if takes != took => Some((took, takes)),
            None if owner.is_some() && is_gone(name) => None,
            _ => continue,
        };
        losses.push(Loss { name: name.to_owned(), owner: owner.map(str::to_owned), arguments });
    }
    losses
}

fn overloads<'a>(path: &str, lines: &'a [Line<'a>]) -> BTreeMap<(Option<&'a str>, &'a str), Overloads> {
    let mut all = BTreeMap::<_, Overloads>::new();
    for signature in signatures(path, lines) {
        all.entry((signature.owner, signature.name)).or_default().push(signature.takes);
    }
    all
}

/// The names that a module listed. One that now hands on all of another's names may still have them.
fn handed_on(before: &str, now: &str) -> Vec<String> {
    if pattern(HANDS_ON_ALL).find_iter(now.as_bytes()).any(|found| !before.contains(&now[found.range()])) {
        return Vec::new();
    }
    let statement = pattern(HANDS_ON);
    let lists = statement.captures_iter(before.as_bytes()).filter_map(|found| found.iter().flatten().last());
    let entries = lists.flat_map(|list| before[list.range()].split(','));
    let names = entries.filter_map(|entry| words(entry).next_back());
    names.filter(|name| *name != "self").map(str::to_owned).collect()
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

/// The names at a file's outermost level.
pub(super) fn declared(path: &str, text: &str) -> Vec<String> {
    outermost_names(&lines(path, text))
}

fn outermost_names(lines: &[Line]) -> Vec<String> {
    parts(lines).iter().filter_map(|part| Some((*part.names.first()?).to_owned())).collect()
}
