//! A runtime's record of a session, as a stream of [`TranscriptEntry`] in flat memory.

mod events;
mod lines;

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tollbar_model::{ToolCall, TranscriptEntry};

use crate::fields::any_text;
use crate::{Object, RUNTIMES, Runtime, outcome, tools};

pub use events::Events;

/// Calls that may await their results at once. An older one counts as having none.
const MOST_PENDING: usize = 64;

/// How an adapter reads its runtime's transcript.
#[derive(Debug)]
pub(crate) struct Format {
    pub recognises: fn(&Object) -> bool,
    pub read: fn(Object) -> Vec<Record>,
}

/// One thing that a line says.
pub(crate) enum Record {
    Folder(PathBuf),
    /// Empty for a detached HEAD.
    Branch(String),
    /// What the agent says to the person.
    Message(String),
    Prompt(String),
    Call(ToolCall),
    Response {
        id: String,
        response: Value,
    },
    Failure {
        id: String,
        error: String,
        interrupted: bool,
    },
    Denied {
        id: String,
    },
    /// Several lines may repeat one reply's count.
    Tokens {
        reply: String,
        tokens: u64,
    },
}

struct Pending {
    cwd: Option<PathBuf>,
    at: Option<SystemTime>,
    call: ToolCall,
}

/// A call appears where its result does, and one without a result before the next prompt.
pub struct Transcript<R> {
    source: R,
    buffer: Vec<u8>,
    line: usize,
    damaged: Vec<usize>,
    tally: Tally,
    folder: Option<PathBuf>,
    pending: VecDeque<Pending>,
    ready: VecDeque<TranscriptEntry>,
}

/// The tokens counted so far, and where to go on counting.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub tokens: u64,
    offset: u64,
    /// The latest replies, each with the count that it has added.
    replies: VecDeque<(String, u64)>,
}

impl Tally {
    /// Counts what the transcript has gained since the last update.
    pub fn update(&mut self, path: &Path) -> io::Result<()> {
        let mut transcript = open(path)?;
        if transcript.source.get_ref().metadata()?.len() < self.offset {
            self.offset = 0;
        }
        transcript.source.seek(SeekFrom::Start(self.offset))?;
        transcript.tally = std::mem::take(self);
        transcript.by_ref().for_each(drop);
        *self = transcript.tally;
        Ok(())
    }

    fn add(&mut self, reply: String, tokens: u64) -> u64 {
        let earlier = self.replies.iter().position(|(known, _)| !reply.is_empty() && *known == reply);
        let counted = earlier.and_then(|at| self.replies.remove(at)).map_or(0, |(_, counted)| counted);
        self.replies.truncate(7);
        self.replies.push_front((reply, tokens.max(counted)));
        self.tokens = self.tokens.saturating_add(tokens.saturating_sub(counted));
        tokens.saturating_sub(counted)
    }
}

/// Refuses what is no regular file, since a pipe would never end.
pub fn open(path: &Path) -> io::Result<Transcript<BufReader<File>>> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    Ok(Transcript::new(BufReader::with_capacity(64 << 10, File::open(path)?)))
}

/// The runtime of whose transcript this is a line.
pub fn recognise(line: &Object) -> Option<&'static Runtime> {
    let writes =
        |runtime: &&Runtime| runtime.transcript.as_ref().is_some_and(|format| (format.recognises)(line));
    RUNTIMES.iter().copied().find(writes)
}

/// Whether an object is a line of a transcript, and not meant as an event.
pub fn is_line(object: &Object) -> bool {
    let marks = ["expect", "tool_name", "tool_input", "hook_event_name"];
    !marks.iter().any(|mark| object.contains_key(*mark)) && recognise(object).is_some()
}

impl<R: BufRead> Transcript<R> {
    pub fn new(source: R) -> Self {
        Self {
            source,
            buffer: Vec::new(),
            line: 0,
            damaged: Vec::new(),
            tally: Tally::default(),
            folder: None,
            pending: VecDeque::new(),
            ready: VecDeque::new(),
        }
    }

    /// The number of the last line read.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The numbers of the lines since the last call that could not be read, up to a thousand.
    pub fn take_damaged(&mut self) -> Vec<usize> {
        std::mem::take(&mut self.damaged)
    }

    /// Reads one line, and says whether there was one.
    fn advance(&mut self) -> bool {
        let Ok(length @ 1..) = lines::read(&mut self.source, &mut self.buffer) else { return false };
        self.line += 1;
        let object = lines::parse(&mut self.buffer);
        // A line that is still being written is counted next time.
        if object.is_some() || self.buffer.last().is_none_or(|last| *last == b'\n') {
            self.tally.offset += length;
        }
        let Some(object) = object else {
            let is_blank = !self.buffer.is_empty() && self.buffer.trim_ascii().is_empty();
            if !is_blank && self.damaged.len() < 1000 {
                self.damaged.push(self.line);
            }
            return true;
        };
        let at = any_text(&object, &["timestamp"]).and_then(time);
        if let Some(format) = recognise(&object).and_then(|runtime| runtime.transcript.as_ref()) {
            (format.read)(object).into_iter().for_each(|record| self.apply(record, at));
        }
        true
    }

    fn apply(&mut self, record: Record, at: Option<SystemTime>) {
        match record {
            Record::Folder(folder) => self.folder = Some(folder),
            Record::Branch(_) | Record::Message(_) => {}
            Record::Prompt(text) => {
                self.give_up(0);
                self.ready.push_back(TranscriptEntry::Prompt(text));
            }
            Record::Call(call) => {
                let cwd = match (self.folder.clone(), tools::workdir(&call)) {
                    (folder, Some(workdir)) => Some(folder.unwrap_or_default().join(workdir)),
                    (folder, None) => folder,
                };
                self.pending.push_back(Pending { cwd, at, call });
                self.give_up(MOST_PENDING);
            }
            Record::Response { id, response } => {
                self.settle(&id, |call| Some(outcome::of_response(call, &response, &Object::new())));
            }
            Record::Failure { id, error, interrupted } => {
                self.settle(&id, |_| Some(outcome::of_failure(&error, interrupted)));
            }
            Record::Denied { id } => self.settle(&id, |_| None),
            Record::Tokens { reply, tokens } => {
                let added = Some(self.tally.add(reply, tokens)).filter(|added| *added > 0);
                self.ready.extend(added.map(TranscriptEntry::Tokens));
            }
        }
    }

    fn settle(&mut self, id: &str, result: impl FnOnce(&mut ToolCall) -> Option<tollbar_model::ToolResult>) {
        let position = self.pending.iter().position(|pending| pending.call.id.as_deref() == Some(id));
        if let Some(Pending { cwd, at, mut call }) = position.and_then(|at| self.pending.remove(at)) {
            let result = result(&mut call);
            self.ready.push_back(TranscriptEntry::Call { cwd, at, call, result });
        }
    }

    /// Stops waiting for the results of all but the latest calls.
    fn give_up(&mut self, but: usize) {
        let oldest = self.pending.drain(..self.pending.len().saturating_sub(but));
        self.ready.extend(oldest.map(|Pending { cwd, at, call }| TranscriptEntry::Call {
            cwd,
            at,
            call,
            result: None,
        }));
    }
}

impl<R: BufRead> Iterator for Transcript<R> {
    type Item = TranscriptEntry;

    fn next(&mut self) -> Option<TranscriptEntry> {
        while self.ready.is_empty() {
            if !self.advance() {
                self.give_up(0);
                break;
            }
        }
        self.ready.pop_front()
    }
}

fn time(text: &str) -> Option<SystemTime> {
    let milliseconds = text.parse::<jiff::Timestamp>().ok()?.as_millisecond().try_into().ok()?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(milliseconds))
}
