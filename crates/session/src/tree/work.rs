//! Who changed which file when, and what that adds up to since the session's start.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use tollbar_store::ContentId;

use super::{Rooted, Version};
use crate::{Line, Record, Summary};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    Session,
    /// The session, as far as can be told, and perhaps with content that is not its own.
    Presumed,
    /// The person, or another agent.
    Other,
    /// It was so when the session began. The journal lists such files, and records no change.
    Earlier,
}

impl Author {
    pub fn is_session(self) -> bool {
        matches!(self, Self::Session | Self::Presumed)
    }
}

/// A difference between two looks: in content, in mode, or in whether the file is ignored.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Change {
    pub path: String,
    pub before: Version,
    pub after: Version,
    pub author: Author,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ignored: bool,
    /// The latest time at which a move can have brought the file here, if that is after its last change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arrived: Option<u64>,
}

impl Change {
    pub fn alters_content(&self) -> bool {
        self.before.id != self.after.id
    }
}

/// The changes that one look found.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Changed {
    /// The call that had just ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    /// The content came from other commits, as in a pull or a switch of branches.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub from_history: bool,
    pub changes: Vec<Change>,
}

impl Record for Changed {
    const KIND: &'static str = "changed";
}

/// The files that have changed since the session's start.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Work(BTreeMap<String, Touched>);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Touched {
    start: Version,
    now: Version,
    /// Before the session's first change, and after its last.
    own: Option<(Version, ContentId)>,
    ignored: bool,
}

impl Summary for Work {
    const NAME: &'static str = "work";

    fn apply(&mut self, line: &Line) {
        if line.get::<Rooted>().is_some() {
            self.0.clear();
        }
        line.get::<Changed>()
            .iter()
            .flat_map(|changed| &changed.changes)
            .for_each(|change| self.enter(change));
    }
}

impl Work {
    pub fn enter(&mut self, change: &Change) {
        let file = self.0.entry(change.path.clone()).or_insert_with(|| Touched {
            start: change.before.clone(),
            now: Version::default(),
            own: None,
            ignored: false,
        });
        (file.now, file.ignored) = (change.after.clone(), change.ignored);
        if change.author.is_session() && change.alters_content() {
            let first = file.own.take().map_or_else(|| change.before.clone(), |(first, _)| first);
            file.own = Some((first, change.after.id.clone()));
        }
        if file.own.is_none() && file.now.id == file.start.id {
            self.0.remove(&change.path);
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        let changed = self.0.iter().filter(|(_, file)| !file.ignored && file.now.id != file.start.id);
        Snapshot(changed.map(|(path, file)| (path.clone(), file.now.id.clone())).collect())
    }

    /// The unignored files that the session has changed, each with the content that it left there.
    pub fn own_changes(&self) -> impl Iterator<Item = (&str, &ContentId)> {
        self.0.iter().filter(|(_, file)| !file.ignored).filter_map(|(path, file)| {
            let (first, last) = file.own.as_ref()?;
            (first.id != *last && first.id != file.now.id).then_some((path.as_str(), last))
        })
    }

    /// A changed file as it was before the session first touched it, and as it is now.
    pub fn before_and_now(&self, path: &str) -> Option<(&Version, &Version)> {
        self.0.get(path).map(|file| (file.own.as_ref().map_or(&file.start, |(first, _)| first), &file.now))
    }
}

/// How the tree differed from the session's start at one moment. Ignored files are no part of it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot(BTreeMap<String, ContentId>);

impl Snapshot {
    /// Makes the file differ from every other snapshot's.
    pub fn doubt(&mut self, path: &str) {
        self.0.insert(path.to_owned(), ContentId("?".into()));
    }

    /// `None` for a file that was as at the session's start.
    pub fn get(&self, path: &str) -> Option<&ContentId> {
        self.0.get(path)
    }

    /// The files that differ from the session's start.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn differences<'a>(&'a self, other: &'a Self) -> BTreeSet<&'a str> {
        let paths = self.0.keys().chain(other.0.keys());
        paths.filter(|path| self.0.get(*path) != other.0.get(*path)).map(String::as_str).collect()
    }
}
