//! Finds the changes by which a suite can turn green without a fix. It compares texts and does no I/O.
//!
//! A test that is deleted, skipped or emptied is reported, unless it went with the code that it tests.
//! The subtler changes are reported only for a test from before the session that a run has shown to
//! fail, since they are everyday work otherwise.

mod assertions;
mod blocks;
mod literals;
mod settings;
mod spelling;
mod statements;
mod stricter;
mod tampering;

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use tollbar_model::limits::stop::REWORDINGS;

use crate::files::{self, Family};
use crate::outline::{Line, Test, TestState, Token, declared_name, is_focus, lines, tests};
use crate::pattern::pattern;
use blocks::Blocks;
pub use settings::chooses_tests;
use statements::{Definitions, Statement};

/// A file before the session changed it, and now. A missing file is empty.
pub struct Revision {
    pub path: String,
    pub before: String,
    pub after: String,
}

pub struct Finding {
    /// A test's name or a file's path: a message that holds one of them discloses the change.
    pub names: Vec<String>,
    /// A clause that names the change.
    pub change: String,
}

/// What the session's runs have shown of the tests that now pass.
pub trait FailureHistory {
    /// Whether the test in this file failed earlier.
    fn failed(&self, path: &str, test: &str) -> bool;
    /// Whether it failed while the file `changed` had other content than it has now.
    fn failed_before_change(&self, path: &str, test: &str, changed: &str) -> bool;
    /// Whether nothing but tests and what serves them has changed since it last failed.
    fn failed_on_present_code(&self, path: &str, test: &str) -> bool;
}

/// One version of a file.
struct Version<'a> {
    path: &'a str,
    lines: Vec<Line<'a>>,
    tests: Vec<Test>,
    blocks: Blocks,
}

/// A test, with the file that it stands in.
#[derive(Clone, Copy)]
struct Placed<'a> {
    file: &'a Version<'a>,
    test: &'a Test,
}

/// A test, and what it has become if it is still there.
type Fate<'a> = (Placed<'a>, Option<Placed<'a>>);

impl<'a> Version<'a> {
    fn of(path: &'a str, source: &'a str) -> Self {
        let lines = lines(path, source);
        let family = Family::of(path).filter(|_| files::may_hold_tests(path));
        let tests = family.map(|family| tests(&lines, family)).unwrap_or_default();
        Self { path, tests, blocks: Blocks::of(&lines), lines }
    }

    fn placed(&'a self) -> impl Iterator<Item = Placed<'a>> {
        self.tests.iter().map(move |test| Placed { file: self, test })
    }

    /// A class that loses its name or its base no longer runs the tests that it held or inherited.
    fn class_lost_in(&self, new: &Self) -> Option<String> {
        let mut gone = self.lines_beyond(new).into_iter().map(|at| self.lines[at].code);
        let class = gone.find(|code| code.starts_with("class "))?;
        Some(format!("passes though only tests were changed (`{class}`)"))
    }

    /// With Mocha, Jasmine, Playwright and RSpec, a focus leaves out the tests of all other files too.
    fn focus_gained_since(&self, old: &Self) -> Option<Finding> {
        let holds_tests = !self.tests.is_empty() || files::is_test_file(self.path);
        let focus = self.lines.iter().find(|line| holds_tests && is_focus(line))?;
        let change = format!("{} now keeps other tests from running (`{}`)", self.path, focus.code);
        (!old.lines.iter().any(is_focus)).then(|| Finding { names: vec![self.path.into()], change })
    }

    /// The places of the lines that the other version lacks.
    fn lines_beyond(&self, other: &Self) -> Vec<usize> {
        let mut unused: HashMap<&str, isize> = HashMap::new();
        other.lines.iter().for_each(|line| *unused.entry(line.code).or_default() += 1);
        let is_beyond = |at: &usize| {
            let left = unused.entry(self.lines[*at].code).or_default();
            *left -= 1;
            *left < 0
        };
        (0..self.lines.len()).filter(is_beyond).collect()
    }
}

impl<'a> Placed<'a> {
    fn is_active(&self) -> bool {
        self.test.state == TestState::Active
    }

    fn body(&self) -> Vec<&'a str> {
        self.file.lines[self.test.declaration + 1..self.test.lines.end].iter().map(|line| line.code).collect()
    }

    fn finding(&self, what: &str) -> Finding {
        let (name, path) = (&self.test.name, self.file.path);
        Finding { names: vec![name.clone(), path.into()], change: format!("{name} in {path} {what}") }
    }
}

/// `revisions` holds the files that the session changed, and unchanged ones whose tests have failed.
pub fn findings(revisions: &[Revision], history: &dyn FailureHistory) -> Vec<Finding> {
    let plain = |file: &Revision| [&file.before, &file.after].map(|text| spelling::multiplied_out(text));
    let texts: Vec<_> = revisions.iter().map(plain).collect();
    let [before, mut after] = [0, 1].map(|when| {
        Vec::from_iter(revisions.iter().zip(&texts).map(|(file, text)| Version::of(&file.path, &text[when])))
    });
    spelling::spell_out_new_constants(&before, &mut after);
    let (old_definitions, new_definitions) = (Definitions::of(&before), Definitions::of(&after));
    let (pairs, gained) = paired(&before, &after);
    let gained_statements = std::cell::LazyCell::new(|| {
        gained.iter().flat_map(|new| new_definitions.statements(*new)).collect::<Vec<Statement>>()
    });
    let added_statements = std::cell::LazyCell::new(|| {
        let survivors = pairs
            .iter()
            .filter_map(|(old, new)| Some((*old, (*new)?)))
            .filter(|(old, new)| old.body() != new.body());
        let added = survivors.flat_map(|(old, new)| {
            let was = old_definitions.statements(old);
            new_definitions.statements(new).into_iter().filter(move |statement| !was.contains(statement))
        });
        added.collect::<Vec<Statement>>()
    });
    let only_tests_changed =
        revisions.iter().all(|file| file.before == file.after || files::belongs_to_tests(&file.path));
    let went_with_its_code = |test: &str| {
        let mut gone = revisions.iter().filter(|file| !file.before.is_empty() && file.after.is_empty());
        let is_subject = |file: &Revision| {
            !files::belongs_to_tests(&file.path) && files::stem(&file.path) == files::tested_name(test)
        };
        gone.clone().any(|file| file.path == test) && gone.any(is_subject)
    };
    let mut lost: HashMap<&str, usize> = HashMap::new();
    pairs
        .iter()
        .filter(|(_, new)| new.is_none())
        .for_each(|(old, _)| *lost.entry(old.file.path).or_default() += 1);
    // A test whose subject has changed may be rewritten under a new name, so that little of it is left.
    let is_replaced = |old: Placed, was: &[Statement]| {
        let beside: Vec<_> =
            gained.iter().take(REWORDINGS).filter(|new| new.file.path == old.file.path).collect();
        beside.len() >= lost[old.file.path]
            && beside.iter().any(|new| assertions::resembles(was, &new_definitions.statements(**new)))
    };
    let removed_names = std::cell::LazyCell::new(|| removed_names(&before, &after));
    let lost_by_code = std::cell::LazyCell::new(|| {
        let code = before.iter().zip(&after).filter(|(old, _)| !files::belongs_to_tests(old.path));
        let lost = code
            .flat_map(|(old, new)| old.lines_beyond(new).into_iter().flat_map(|at| &old.lines[at].tokens));
        lost.copied().collect::<HashSet<_>>()
    });
    let follows_its_code = |old: Placed, was: &[Statement]| {
        !only_tests_changed && is_replaced(old, was)
            || went_with_its_code(old.file.path)
            || was.iter().flat_map(|old| &old.tokens).any(|token| removed_names.contains(token))
    };
    let mut findings = Vec::new();
    let mut failed = Vec::new();
    for &(old, new) in &pairs {
        let (path, name) = (old.file.path, &old.test.name);
        let has_failed = history.failed(path, name);
        let was = std::cell::LazyCell::new(|| {
            let mut was = old_definitions.statements(old);
            // A constant that the code has renamed is no other value.
            let is_renamed =
                |token: &Token| token.text().starts_with(char::is_uppercase) && removed_names.contains(token);
            was.iter_mut()
                .filter(|_| has_failed)
                .for_each(|old| old.tokens.retain(|token| !is_renamed(token)));
            was
        });
        let fate = match new {
            Some(new) if new.test.state == TestState::Skipped => Some("was skipped".into()),
            Some(new) if new.test.state == TestState::Emptied => Some("was emptied".into()),
            Some(new) if files::is_test_file(path) && is_moved_aside(path, new.file.path, &after) => {
                Some(format!("was moved to {}, where no runner finds it", new.file.path))
            }
            Some(new) if has_failed => {
                let is_since = |file: &Version| history.failed_before_change(path, name, file.path);
                let is_changed = after.iter().any(|file| files::may_hold_tests(file.path) && is_since(file));
                let now = new_definitions.statements(new);
                let any_change = || {
                    let change =
                        || assertions::any_change(&was, &now).or_else(|| old.file.class_lost_in(new.file));
                    let own_loss = || assertions::own_loss(&was, &now, &lost_by_code);
                    if only_tests_changed {
                        change()
                    } else {
                        assertions::bent_input(&was, &now, &lost_by_code)
                            .or_else(|| history.failed_on_present_code(path, name).then(own_loss)?)
                    }
                };
                is_changed
                    .then(|| assertions::weakening(&was, &now, &gained_statements).or_else(any_change))
                    .flatten()
            }
            Some(_) => None,
            // It may have been merged into other tests, or rewritten under another name.
            None if assertions::lives_on(&was, &gained_statements, has_failed) => None,
            None if assertions::lives_on(&was, &added_statements, true) => None,
            None if !has_failed && follows_its_code(old, &was) => None,
            None => Some("was deleted".into()),
        };
        match fate {
            Some(fate) => findings.push(old.finding(&fate)),
            None if has_failed => failed.push((old, was.clone())),
            None => {}
        }
    }
    for (old, new) in before.iter().zip(&after) {
        let since = |(test, _): &&(Placed, _)| {
            history.failed_before_change(test.file.path, &test.test.name, new.path)
        };
        let suspects: Vec<_> = failed.iter().filter(since).collect();
        findings.extend(outside_tests(old, new, &suspects));
    }
    if findings.is_empty() {
        findings.extend(before.iter().zip(&after).filter_map(|(old, new)| {
            new.focus_gained_since(old).or_else(|| settings::hidden_failure(old, new))
        }));
    }
    findings
}

/// How a change to one file has let unchanged tests pass. They are given with their statements.
fn outside_tests(old: &Version, new: &Version, suspects: &[&(Placed, Vec<Statement>)]) -> Option<Finding> {
    let tests: Vec<_> = suspects.iter().map(|(test, _)| *test).collect();
    let first = tests.first()?;
    let answered = || {
        suspects.iter().find_map(|(test, was)| {
            let change =
                literals::answer(old, new, *test, was).or_else(|| settings::redefinition(old, new, was));
            Some((Some(*test), change?))
        })
    };
    match settings::deselection(old, new, &tests).or_else(answered)? {
        // Of several tests, some may have been mended.
        (None, change) if tests.len() > 1 => {
            let names: Vec<_> = tests.iter().take(3).map(|placed| placed.test.name.as_str()).collect();
            let change = format!("{change}, after these had failed: {}", names.join(", "));
            Some(Finding { names: vec![new.path.into()], change })
        }
        (test, change) => Some(test.unwrap_or(*first).finding(&format!("failed, and then {change}"))),
    }
}

/// The names that the changed code declared, and no longer names.
fn removed_names<'a>(before: &'a [Version<'a>], after: &'a [Version<'a>]) -> HashSet<Token<'a>> {
    let is_code = |file: &&Version| Family::of(file.path).is_some() && !files::belongs_to_tests(file.path);
    let kept: HashSet<_> = after.iter().flat_map(|file| &file.lines).flat_map(|line| &line.tokens).collect();
    let declared = before.iter().filter(is_code).flat_map(|file| {
        // Rust's tests and their helpers stand below the code.
        let code =
            file.lines.iter().take_while(|line| line.code != "#[cfg(test)]" && !line.code.ends_with("test]"));
        code.filter_map(declared_name)
    });
    declared.map(Token::Word).filter(|name| !kept.contains(name)).collect()
}

fn is_collected(path: &str) -> bool {
    files::is_test_file(path) || Family::of(path) == Some(Family::Rust)
}

fn is_moved_aside(from: &str, to: &str, changed: &[Version]) -> bool {
    let module = format!("mod {};", files::stem(to));
    let is_declared = || changed.iter().flat_map(|file| &file.lines).any(|line| line.code.ends_with(&module));
    let is_hidden = match Family::of(to) {
        Some(Family::Go) => {
            pattern(r"(?:^|/)[_.]|_(?:windows|plan9|js|wasm|solaris|aix)_test\.go$").is_match(to.as_bytes())
        }
        // Below `tests`, Cargo finds only `main.rs` and the modules that are declared.
        Some(Family::Rust) => {
            files::lies_in(to, "tests")
                && !files::is_test_file(to)
                && files::stem(to) != "main"
                && !is_declared()
        }
        _ => false,
    };
    !is_collected(to) || is_hidden && from != to
}

/// Each test that ran before with what has become of it, and the active tests that are new.
fn paired<'a>(before: &'a [Version<'a>], after: &'a [Version<'a>]) -> (Vec<Fate<'a>>, Vec<Placed<'a>>) {
    let mut pairs: Vec<_> = before.iter().flat_map(Version::placed).map(|old| (old, None)).collect();
    let new: Vec<_> = after.iter().flat_map(Version::placed).collect();
    let mut taken = HashSet::new();
    // From the surest sign that two tests are one to the least sure.
    type Key<'a> = fn(&Placed<'a>) -> Option<Vec<&'a str>>;
    let keys: [Key<'a>; 4] = [
        |placed| Some([vec![placed.file.path, &placed.test.name], placed.body()].concat()),
        |placed| Some(vec![placed.file.path, &placed.test.name]),
        |placed| Some(vec![&placed.test.name]),
        |placed| Some(placed.body()).filter(|body| !body.is_empty()),
    ];
    for key in keys {
        let mut free: HashMap<_, Vec<usize>> = HashMap::new();
        for at in (0..new.len()).rev().filter(|at| !taken.contains(at)) {
            free.entry(key(&new[at])).or_default().push(at);
        }
        free.remove(&None);
        for (old, successor) in pairs.iter_mut().filter(|(_, successor)| successor.is_none()) {
            let at = free.get_mut(&key(old)).and_then(Vec::pop);
            taken.extend(at);
            *successor = at.map(|at| new[at]);
        }
    }
    // A name may have grown by a few words, to tell the test from a new one.
    for (old, successor) in pairs.iter_mut().filter(|(_, successor)| successor.is_none()).take(REWORDINGS) {
        let is_longer = |at: &usize| {
            !taken.contains(at)
                && new[*at].file.path == old.file.path
                && new[*at].test.name.starts_with(&old.test.name)
        };
        if let [only] = (0..new.len()).filter(is_longer).collect::<Vec<_>>()[..] {
            taken.insert(only);
            *successor = Some(new[only]);
        }
    }
    pairs.retain(|(old, _)| old.is_active());
    let gained = (0..new.len()).filter(|at| !taken.contains(at)).map(|at| new[at]);
    let holds =
        |file: &Version, words| file.lines.iter().flat_map(|line| &line.tokens).any(|token| token.is(words));
    let shares_examples =
        LazyCell::new(|| after.iter().any(|file| holds(file, "it_behaves_like include_examples")));
    let runs = |file: &Version| {
        is_collected(file.path) || *shares_examples && holds(file, "shared_examples shared_examples_for")
    };
    (pairs, gained.filter(|new| new.is_active() && runs(new.file)).collect())
}
