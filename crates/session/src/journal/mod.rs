//! A session's journal: JSON lines that are only appended to.
//!
//! A journal never fails its caller. What cannot be stored is kept in memory, so that the event at
//! hand is still judged, and [`Journal::fault`] and [`Journal::gap`] say what went wrong.

mod file;
mod line;
mod summary;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tollbar_repo::Disk;
use tollbar_store::{Contents, State, now};

use crate::{Error, Result};
use line::line_of;
pub use line::{Gap, LISTING, Line, Record, Start};
pub use summary::Summary;

const VERSION: u32 = 1;
/// A larger record is stored as content, so that readers who skip it do not pay for it.
const LINE_BYTES: usize = 4 << 10;

#[derive(Debug, Clone, Copy)]
pub enum Storage<'a> {
    /// Holds the session's lock until the journal is dropped.
    Write(&'a State),
    /// Reads what is stored, and keeps new records in memory.
    Read(&'a State),
    Memory,
}

pub struct Journal {
    pub contents: Contents,
    /// For content that a commit holds.
    pub(crate) disk: Disk,
    path: Option<PathBuf>,
    file: Option<File>,
    is_locked: bool,
    is_new: bool,
    writes: Cell<bool>,
    /// The length of the file when it was opened.
    opened_at: u64,
    /// The lines since then, and the offset of the first.
    added: RefCell<(u64, Vec<u8>)>,
    summaries: RefCell<HashMap<&'static str, summary::Cached>>,
    saw_damage: Cell<bool>,
    fault: RefCell<Option<String>>,
    time: Cell<Option<u64>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Health {
    version: Option<u32>,
    gap: Option<Gap>,
}

impl Summary for Health {
    const NAME: &'static str = "health";

    fn apply(&mut self, line: &Line) {
        if line.offset < line.journal.opened_at && !line.is_whole() {
            line.journal.note_damage();
        }
        self.version = line.get::<Start>().map(|start| start.version).or(self.version);
        self.gap = self.gap.max(line.get());
    }
}

impl Journal {
    /// Fails only for a journal of a later release, which is left alone.
    pub fn open(storage: Storage, session: &str) -> Result<Self> {
        let mut journal = Self::in_memory(None);
        match storage {
            Storage::Write(state) => journal.open_to_write(state, session),
            Storage::Read(state) => journal.open_to_read(state, session),
            Storage::Memory => {}
        }
        journal.added.get_mut().0 = journal.opened_at;
        match journal.summary::<Health>().version {
            Some(later) if later > VERSION => return Err(Error::LaterFormat(later)),
            Some(_) => {}
            None => {
                journal.saw_damage.set(!journal.is_new);
                journal.append(&Start::default());
            }
        }
        journal.take_in_unwritten_mark();
        Ok(journal)
    }

    /// `fault` says why it is not stored, where it should have been.
    pub fn in_memory(fault: Option<String>) -> Self {
        Self {
            contents: Contents::in_memory(None),
            disk: Disk::new(),
            path: None,
            file: None,
            is_locked: false,
            is_new: true,
            writes: Cell::new(false),
            opened_at: 0,
            added: RefCell::default(),
            summaries: RefCell::default(),
            saw_damage: Cell::new(false),
            fault: RefCell::new(fault),
            time: Cell::new(None),
        }
    }

    /// Whether the session had no journal before this one was opened.
    pub fn is_new(&self) -> bool {
        self.is_new
    }

    /// Whether every record so far has reached the disk.
    pub fn is_stored(&self) -> bool {
        self.writes.get()
    }

    /// Whether other hooks of the session wait for this one.
    pub fn is_locked(&self) -> bool {
        self.is_locked
    }

    /// Why the journal could not be read or written.
    pub fn fault(&self) -> Option<String> {
        self.fault.borrow().clone()
    }

    /// The worst that is missing from the journal. Damage shows once a summary has read past it.
    pub fn gap(&self) -> Option<Gap> {
        let known = self.summary::<Health>().gap;
        if self.saw_damage.take() && known != Some(Gap::Damaged) {
            self.forget_summaries();
            self.append(&Gap::Damaged);
            return Some(Gap::Damaged);
        }
        known
    }

    /// The time of the event at hand, in milliseconds since 1970.
    pub fn now(&self) -> u64 {
        self.time.get().unwrap_or_else(now)
    }

    /// For a recorded event, which says when it happened.
    pub fn set_time(&self, time: Option<u64>) {
        self.time.set(time);
    }

    /// The offset of the next record.
    pub fn end(&self) -> u64 {
        let (start, added) = &*self.added.borrow();
        start + added.len() as u64
    }

    /// Returns the record's offset.
    pub fn append<R: Record>(&self, record: &R) -> u64 {
        let data = serde_json::to_vec(record).expect("a record is plain data");
        let is_large = self.writes.get() && data.len() > LINE_BYTES;
        let line = match is_large.then(|| self.contents.add(&data).ok()).flatten() {
            Some(id) => line_of(R::KIND, self.now(), "content", format!("\"{LISTING}{}\"", id.0).as_bytes()),
            None => line_of(R::KIND, self.now(), "data", &data),
        };
        let offset = self.end();
        self.store(&line, offset);
        self.added.borrow_mut().1.extend(line);
        offset
    }

    /// The record at an offset that [`Journal::append`] returned.
    pub fn record_at<R: Record>(&self, offset: u64) -> Option<R> {
        let mut record = None;
        self.read_from(offset, |line| {
            record = line.get();
            false
        });
        record
    }

    /// Visits every line, oldest first.
    pub fn for_each(&self, mut visit: impl FnMut(&Line)) {
        self.read_from(0, |line| {
            visit(line);
            true
        });
    }

    /// Visits lines while `visit` says to go on, and returns how many bytes that took to read.
    fn read_from(&self, offset: u64, mut visit: impl FnMut(&Line) -> bool) -> u64 {
        let read = Cell::new(0);
        let mut take = |bytes: &[u8], at: &mut u64| {
            read.update(|read| read + bytes.len() as u64);
            let goes_on = Line::of(bytes, self, *at, &read).map(|line| visit(&line));
            *at += bytes.len() as u64;
            goes_on.unwrap_or_else(|| {
                self.note_damage();
                true
            })
        };
        if let Some(file) = self.file.as_ref().filter(|_| offset < self.opened_at) {
            let (mut at, mut bytes) = (offset, Vec::new());
            let mut stored = BufReader::new(Section { file, at, end: self.opened_at });
            while at < self.opened_at {
                bytes.clear();
                match stored.read_until(b'\n', &mut bytes) {
                    Ok(0) => break,
                    Ok(_) if take(&bytes, &mut at) => continue,
                    Ok(_) => {}
                    Err(error) => {
                        self.note_fault(&error);
                        self.note_damage();
                    }
                }
                return read.get();
            }
        }
        let (start, added) = &*self.added.borrow();
        let mut at = offset.max(*start);
        while let Some(rest) = added.get((at - start) as usize..)
            && let Some(end) = memchr::memchr(b'\n', rest)
            && take(&rest[..=end], &mut at)
        {}
        read.get()
    }

    /// A summary that had read past damage would hide it from later readers.
    fn may_save_summaries(&self) -> bool {
        self.is_locked && self.writes.get() && !self.saw_damage.get()
    }

    pub(crate) fn note_damage(&self) {
        self.saw_damage.set(true);
    }

    fn note_fault(&self, error: &io::Error) {
        let path = self.path.clone().unwrap_or_default();
        self.fault.borrow_mut().get_or_insert_with(|| format!("{}: {error}", path.display()));
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        if self.saw_damage.get() {
            self.gap();
        }
    }
}

/// Part of a file that other readers share.
struct Section<'a> {
    file: &'a File,
    at: u64,
    end: u64,
}

impl Read for Section<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.at >= self.end {
            return Ok(0);
        }
        self.file.seek(SeekFrom::Start(self.at))?;
        let read = self.file.take(self.end - self.at).read(buffer)?;
        self.at += read as u64;
        Ok(read)
    }
}
