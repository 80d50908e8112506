//! One line of a journal, and the records that the journal itself writes.

use std::cell::Cell;
use std::io::Write;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tollbar_store::ContentId;

use super::Journal;

/// Marks a digest whose content names further content, so that pruning looks inside it.
pub const LISTING: &str = "listing:";

/// Something that happened in a session. Released records must stay readable.
pub trait Record: Serialize + DeserializeOwned {
    const KIND: &'static str;
}

/// The first record of every journal.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Start {
    pub version: u32,
}

impl Default for Start {
    fn default() -> Self {
        Self { version: super::VERSION }
    }
}

impl Record for Start {
    const KIND: &'static str = "start";
}

/// Some of the session is not in its journal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gap {
    /// Events could not be written.
    Unwritten,
    /// Records that were written are lost.
    Damaged,
}

impl Record for Gap {
    const KIND: &'static str = "gap";
}

/// A line as it is stored. `field` is `data` for the record itself, or `content` for the name of a large one.
pub(super) fn line_of(kind: &str, at: u64, field: &str, value: &[u8]) -> Vec<u8> {
    let mut line = Vec::with_capacity(value.len() + 64);
    write!(line, r#"{{"kind":"{kind}","at":{at},"{field}":"#).expect("memory takes any line");
    line.extend_from_slice(value);
    line.extend_from_slice(b"}\n");
    line
}

pub struct Line<'a> {
    pub journal: &'a Journal,
    /// Where the line starts, which also orders it among the others.
    pub offset: u64,
    kind: &'a [u8],
    at: &'a [u8],
    /// The JSON of the record, or of the name of its content.
    value: &'a [u8],
    is_inline: bool,
    /// Grows by the size of each record that is loaded from content.
    loaded: &'a Cell<u64>,
}

impl<'a> Line<'a> {
    /// Takes a line apart without parsing its record, which most readers pass over.
    pub(super) fn of(
        bytes: &'a [u8],
        journal: &'a Journal,
        offset: u64,
        loaded: &'a Cell<u64>,
    ) -> Option<Self> {
        let fields = bytes.strip_prefix(br#"{"kind":""#)?.trim_ascii_end().strip_suffix(b"}")?;
        let mut fields = fields.splitn(3, |byte| *byte == b',');
        let kind = fields.next()?.strip_suffix(b"\"")?;
        let at = fields.next()?.strip_prefix(br#""at":"#)?;
        let last = fields.next()?;
        let data = last.strip_prefix(br#""data":"#);
        let value = data.or_else(|| last.strip_prefix(br#""content":"#))?;
        Some(Self { journal, offset, kind, at, value, is_inline: data.is_some(), loaded })
    }

    pub(super) fn is_whole(&self) -> bool {
        self.time().is_some() && serde_json::from_slice::<&RawValue>(self.value).is_ok()
    }

    /// When it was written, in milliseconds since 1970.
    pub fn at(&self) -> u64 {
        self.time().unwrap_or_default()
    }

    fn time(&self) -> Option<u64> {
        str::from_utf8(self.at).ok()?.parse().ok()
    }

    /// The record, if it is of this kind. One that cannot be read marks the journal as damaged.
    pub fn get<R: Record>(&self) -> Option<R> {
        if self.kind != R::KIND.as_bytes() {
            return None;
        }
        let record = self.parse();
        if record.is_none() {
            self.journal.note_damage();
        }
        record
    }

    fn parse<R: Record>(&self) -> Option<R> {
        if self.is_inline {
            return serde_json::from_slice(self.value).ok();
        }
        let name: &str = serde_json::from_slice(self.value).ok()?;
        let id = ContentId(name.strip_prefix(LISTING)?.to_owned());
        let bytes = self.journal.contents.read(&id).ok()?;
        self.loaded.update(|loaded| loaded + bytes.len() as u64);
        serde_json::from_slice(&bytes).ok()
    }
}
