//! What the session has done to checklists, kept up to date change by change.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use serde::{Deserialize, Serialize};
use tollbar_model::limits::stop::{ENTRIES_IN_FILE, REWORDINGS};
use tollbar_model::text::listed;

use crate::files::is_usual_checklist;
use crate::outline::{Item, names_reading_list};

/// Something in a file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Placed<T> {
    pub path: String,
    #[serde(flatten)]
    pub what: T,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Dropped {
    pub text: String,
    was_claimed: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// Open items that the session added, or that stand beside items that it ticked.
    pub claimed: Vec<Placed<Item>>,
    /// Open items that the session removed.
    pub dropped: Vec<Placed<Dropped>>,
    /// Files in which the session ticked an item.
    pub worked_on: BTreeSet<String>,
    /// Those of them in which it did so since the latest prompt.
    pub just_worked_on: BTreeSet<String>,
    /// Files that the session changed and that were too long to follow, so that all their open items count.
    pub unfollowed: BTreeSet<String>,
}

/// One file's change.
pub struct Transition {
    pub path: String,
    pub before: Vec<Item>,
    pub after: Vec<Item>,
    pub is_deleted: bool,
    /// The session's own work, which alone adds to what it answers for.
    pub own: bool,
}

impl Ledger {
    /// The changes of one look are entered together, so that what moved between files is not missed.
    pub fn enter(&mut self, transitions: &[Transition]) {
        self.enter_items(transitions);
        let excess = self.claimed.len().saturating_sub(ENTRIES_IN_FILE);
        self.unfollowed.extend(self.claimed.drain(..excess).map(|item| item.path));
        self.dropped.truncate(ENTRIES_IN_FILE);
    }

    /// The runtime's task list has been worked through. A plan in which nothing was ticked was followed there.
    pub fn close_plans(&mut self) {
        self.claimed.retain(|item| {
            self.worked_on.contains(&item.path) || is_usual_checklist(&item.path) || !names_plan(&item.path)
        });
    }

    fn enter_items(&mut self, transitions: &[Transition]) {
        fn key(item: &Item) -> impl Hash + Eq {
            (&item.section, &item.text, item.open)
        }
        let mut appeared: Vec<(&Transition, &Item)> = Vec::new();
        let mut vanished: Vec<(&Transition, &Item)> = Vec::new();
        for file in transitions {
            appeared.extend(only_in(&file.after, &file.before, key).map(|item| (file, item)));
            let gone = only_in(&file.before, &file.after, key).filter(|item| item.open);
            vanished.extend(gone.map(|item| (file, item)));
        }
        // Exact matches go first, so that an item is not taken for its like-worded neighbour.
        let mut pairs = Vec::new();
        for (matches, most) in
            [(str::eq as fn(&str, &str) -> bool, ENTRIES_IN_FILE), (is_reworded, REWORDINGS)]
        {
            vanished.retain(|gone| {
                let found = take_among(&mut appeared, most, |(_, item)| matches(&item.text, &gone.1.text));
                pairs.extend(found.map(|found| (*gone, Some(found))));
                found.is_none()
            });
        }
        // An item may be rewritten as it is ticked, to say what was done.
        vanished.retain(|(file, gone)| {
            let found = take_among(&mut appeared, REWORDINGS, |(to, item)| {
                !item.open
                    && item.section == gone.section
                    && to.path == file.path
                    && keeps_opening(&item.text, &gone.text)
            });
            pairs.extend(found.map(|found| ((*file, *gone), Some(found))));
            found.is_none()
        });
        let mut worked = Vec::new();
        for ((file, item), successor) in
            pairs.into_iter().chain(vanished.into_iter().map(|gone| (gone, None)))
        {
            let was_claimed = take(&mut self.claimed, |claimed| claimed.is(&file.path, item)).is_some();
            match successor {
                Some((to, moved)) if moved.open => self.claimed.extend(was_claimed.then(|| to.place(moved))),
                Some((_, ticked)) if file.own => {
                    let remains = file.after.iter().any(|other| other.section == item.section);
                    let section = if remains { &item.section } else { &ticked.section };
                    if !worked
                        .iter()
                        .any(|(known, with): &(&Transition, _)| known.path == file.path && *with == section)
                    {
                        worked.push((file, section));
                    }
                }
                // Deleting a whole document that the session had no part in drops no promise.
                None if file.is_deleted && !was_claimed && !is_usual_checklist(&file.path) => {}
                // Tidying a roadmap or a review drops no promise, unless the session was working through it.
                None if file.own
                    && (was_claimed && self.worked_on.contains(&file.path)
                        || !item.is_for_reading && !names_reading_list(&file.path)) =>
                {
                    self.dropped.push(file.place(&Dropped { text: item.text.clone(), was_claimed }))
                }
                _ => {}
            }
        }
        for (file, item) in appeared {
            let restored = take_among(&mut self.dropped, REWORDINGS, |dropped| {
                is_reworded(&dropped.what.text, &item.text)
            });
            if item.open && restored.map_or(file.own, |dropped| dropped.what.was_claimed) {
                self.claimed.push(file.place(item));
            }
        }
        for (file, section) in worked {
            self.worked_on.insert(file.path.clone());
            self.just_worked_on.insert(file.path.clone());
            self.claimed.retain(|claimed| claimed.path != file.path || claimed.what.section != *section);
            let beside = file.after.iter().filter(|item| item.open && item.section == *section);
            self.claimed.extend(beside.map(|item| file.place(item)));
        }
    }
}

fn names_plan(path: &str) -> bool {
    words(path).any(|word| listed("plan plans planning", &word.to_lowercase()))
}

impl Transition {
    fn place<T: Clone>(&self, what: &T) -> Placed<T> {
        Placed { path: self.path.clone(), what: what.clone() }
    }
}

impl Placed<Item> {
    pub fn is(&self, path: &str, item: &Item) -> bool {
        self.what.text == item.text && self.what.section == item.section && self.path == path
    }
}

/// Those of `these` that have no counterpart in `those`, each counterpart serving once.
fn only_in<'a, T, K: Hash + Eq>(
    these: &'a [T],
    those: &'a [T],
    key: impl Fn(&'a T) -> K,
) -> impl Iterator<Item = &'a T> {
    let mut unused: HashMap<K, isize> = HashMap::new();
    those.iter().for_each(|that| *unused.entry(key(that)).or_default() += 1);
    these.iter().filter(move |this| {
        let left = unused.entry(key(this)).or_default();
        *left -= 1;
        *left < 0
    })
}

fn take<T>(list: &mut Vec<T>, wanted: impl Fn(&T) -> bool) -> Option<T> {
    take_among(list, ENTRIES_IN_FILE, wanted)
}

/// Searches only the first `most`, so that two long lists cannot cost the square of their length.
fn take_among<T>(list: &mut Vec<T>, most: usize, wanted: impl Fn(&T) -> bool) -> Option<T> {
    list.iter().take(most).position(wanted).map(|at| list.remove(at))
}

/// Whether three in four words of the shorter text are in the other.
fn is_reworded(a: &str, b: &str) -> bool {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    let missing = words(short).filter(|word| !words(long).any(|other| other.eq_ignore_ascii_case(word)));
    a == b || !short.is_empty() && missing.count() * 4 <= words(short).count()
}

/// Whether the first three words of the old text are in the new one.
fn keeps_opening(new: &str, old: &str) -> bool {
    words(old).take(3).all(|word| words(new).any(|other| other.eq_ignore_ascii_case(word)))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}
