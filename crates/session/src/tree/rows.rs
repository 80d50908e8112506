//! The latest state of each file that a session follows: a sorted listing in the store of content,
//! and the few rows that have changed since. One file's row is found without reading the listing whole.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};

use serde::{Deserialize, Serialize};
use tollbar_store::{ContentId, Contents};

use super::version::{Seen, Version};
use super::{Base, Rooted};
use crate::journal::LISTING;
use crate::{Journal, Line, Record, Summary};

/// With more changed rows than this, the listing is written anew.
const RECENT_ROWS: usize = 128;

/// Whose uncommitted work a file holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Holder {
    #[default]
    Nobody,
    Session,
    /// Perhaps beside the session's.
    Others,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Followed {
    /// As its work tree's base commit has it.
    #[serde(skip_serializing_if = "Version::is_missing")]
    pub base: Version,
    pub now: Seen,
    pub holder: Holder,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ignored: bool,
    /// Under a git filter, so that it differs from its blob even when git calls it unchanged.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub filtered: bool,
}

/// By name. `None` takes a row away.
pub type Rows = BTreeMap<String, Option<Followed>>;

/// The record of what a look saw.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Looked {
    /// Work trees that are new, or have a new base.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub bases: BTreeMap<String, Base>,
    /// Work trees whose filtered files are followed from now on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub surveyed: Vec<String>,
    /// Takes the place of all earlier rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    listing: Option<String>,
    /// A listing of the files and folders that ignore rules cover, if it has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hidden: Option<String>,
    pub rows: Rows,
}

impl Record for Looked {
    const KIND: &'static str = "looked";
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Files {
    pub root: Option<String>,
    /// By the name of each work tree's root. The project's own is "".
    pub bases: BTreeMap<String, Base>,
    /// See [`Looked::surveyed`].
    pub surveyed: Vec<String>,
    /// The time of the latest record.
    pub active_at: u64,
    /// See [`Looked::hidden`].
    pub hidden: Option<ContentId>,
    listing: Option<ContentId>,
    recent: Rows,
}

impl Summary for Files {
    const NAME: &'static str = "files";

    fn apply(&mut self, line: &Line) {
        if let Some(Rooted { root, base }) = line.get() {
            *self = Self { root: Some(root), bases: [(String::new(), base)].into(), ..Self::default() };
        } else if let Some(Looked { bases, surveyed, listing, hidden, rows }) = line.get() {
            let id_of = |listing: String| ContentId(listing.trim_start_matches(LISTING).to_owned());
            self.hidden = hidden.map(id_of).or(self.hidden.take());
            self.bases.extend(bases);
            self.surveyed.extend(surveyed);
            if let Some(listing) = listing {
                self.listing = Some(id_of(listing));
                self.recent.clear();
            }
            self.recent.extend(rows);
        }
        self.active_at = line.at();
    }
}

/// A row that is parsed only if its file has changed.
pub(super) enum Row<'a> {
    /// The stamp is empty for a file that is ignored.
    Listed {
        stamp: &'a str,
        json: &'a str,
    },
    Parsed(&'a Followed),
}

impl Row<'_> {
    pub fn unignored_stamp(&self) -> &str {
        match self {
            Self::Listed { stamp, .. } => stamp,
            Self::Parsed(file) if file.ignored => "",
            Self::Parsed(file) => &file.now.stamp,
        }
    }

    pub fn parse(&self) -> Option<Followed> {
        match self {
            Self::Listed { json, .. } => serde_json::from_str(json).ok(),
            Self::Parsed(file) => Some((*file).clone()),
        }
    }
}

/// A line of a listing is `NAME TAB STAMP TAB JSON`.
fn split(line: &str) -> Option<(&str, Row<'_>)> {
    let (name, rest) = line.split_once('\t')?;
    rest.split_once('\t').map(|(stamp, json)| (name, Row::Listed { stamp, json }))
}

impl Files {
    pub fn is_empty(&self) -> bool {
        self.listing.is_none() && self.recent.is_empty()
    }

    pub fn get(&self, journal: &Journal, name: &str) -> Option<Followed> {
        if let Some(row) = self.recent.get(name) {
            return row.clone();
        }
        search(&journal.contents, self.listing.as_ref()?, name).inspect_err(|_| journal.note_damage()).ok()?
    }

    /// The text that [`Files::all`] borrows from. A listing that is lost marks the journal as damaged.
    pub fn listing(&self, journal: &Journal) -> String {
        let Some(id) = &self.listing else { return String::new() };
        let text = journal.contents.read(id).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        text.unwrap_or_else(|| {
            journal.note_damage();
            String::new()
        })
    }

    pub fn all<'a>(&'a self, listing: &'a str, unsaved: &'a Rows) -> BTreeMap<&'a str, Row<'a>> {
        let mut all: BTreeMap<_, _> = listing.lines().filter_map(split).collect();
        for (name, row) in self.recent.iter().chain(unsaved) {
            match row {
                Some(file) => all.insert(name, Row::Parsed(file)),
                None => all.remove(name.as_str()),
            };
        }
        all
    }

    pub fn save(&self, journal: &Journal, mut looked: Looked) {
        let added = looked.rows.keys().filter(|name| !self.recent.contains_key(*name)).count();
        if self.recent.len() + added > RECENT_ROWS {
            let (earlier, mut text) = (self.listing(journal), String::new());
            for (name, row) in self.all(&earlier, &looked.rows) {
                text.extend([name, "\t", row.unignored_stamp(), "\t"]);
                match row {
                    Row::Listed { json, .. } => text += json,
                    Row::Parsed(file) => text += &serde_json::to_string(file).expect("a row is plain data"),
                }
                text.push('\n');
            }
            if let Ok(id) = journal.contents.add(text.as_bytes()) {
                (looked.listing, looked.rows) = (Some(format!("{LISTING}{}", id.0)), Rows::new());
            }
        }
        journal.append(&looked);
    }
}

/// A binary search over the lines of a listing.
fn search(contents: &Contents, listing: &ContentId, name: &str) -> io::Result<Option<Followed>> {
    let mut lines = BufReader::with_capacity(1 << 10, contents.open(listing).map_err(io::Error::other)?);
    // The row, if there is one, starts in `low..high`.
    let (mut low, mut high, mut line) = (0, lines.seek(SeekFrom::End(0))?, String::new());
    while low < high {
        let middle = low.midpoint(high);
        let mut start = lines.seek(SeekFrom::Start(middle.saturating_sub(1)))?;
        if middle > 0 {
            start += lines.skip_until(b'\n')? as u64;
        }
        line.clear();
        let length = lines.read_line(&mut line)? as u64;
        match split(&line).filter(|_| start < high) {
            Some((found, row)) if found == name => return Ok(row.parse()),
            Some((found, _)) if found < name => low = start + length,
            _ => high = middle,
        }
    }
    Ok(None)
}
