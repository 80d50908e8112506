//! Summaries, which keep the cost of reading a journal constant. Each is a cache: it holds the offset
//! that it has read up to, and is rebuilt from the journal if it is lost.

use std::any::Any;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Journal, Line};

/// A summary is stored again once it has read this many more bytes.
const SAVE_AFTER: u64 = 8 << 10;
const EXTENSION: &str = "summary";
/// Another release may summarise the same records differently.
const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// What a reader makes of all the records so far.
pub trait Summary: Default + Clone + Serialize + DeserializeOwned + 'static {
    const NAME: &'static str;
    fn apply(&mut self, line: &Line);
}

#[derive(Serialize, Deserialize)]
struct Saved<S> {
    release: String,
    offset: u64,
    summary: S,
}

pub(super) struct Cached {
    summary: Rc<dyn Any>,
    offset: u64,
    unsaved: u64,
    catch_up: fn(&Journal),
}

impl Journal {
    /// The summary of every record up to now, those of this process too.
    pub fn summary<S: Summary>(&self) -> Rc<S> {
        let cached = self.summaries.borrow_mut().remove(S::NAME);
        let Cached { summary, offset, mut unsaved, catch_up } = cached.unwrap_or_else(|| self.load::<S>());
        let mut summary: Rc<S> = summary.downcast().expect("each summary has a name of its own");
        let end = self.end();
        if offset < end {
            let own = Rc::make_mut(&mut summary);
            unsaved += self.read_from(offset, |line| {
                own.apply(line);
                true
            });
        }
        if unsaved > SAVE_AFTER && self.may_save_summaries() && self.save(&*summary, end).is_some() {
            unsaved = 0;
        }
        self.summaries
            .borrow_mut()
            .insert(S::NAME, Cached { summary: summary.clone(), offset: end, unsaved, catch_up });
        summary
    }

    /// Frees the lines before an offset, in a journal in memory. Only the summaries that have been asked
    /// for so far read them first.
    pub fn forget_before(&self, offset: u64) {
        let readers: Vec<_> = self.summaries.borrow().values().map(|cached| cached.catch_up).collect();
        readers.into_iter().for_each(|catch_up| catch_up(self));
        let (start, added) = &mut *self.added.borrow_mut();
        added.drain(..offset.saturating_sub(*start) as usize);
        *start = offset.max(*start);
    }

    /// The bytes of the lines that are in memory.
    pub fn bytes_held(&self) -> usize {
        self.added.borrow().1.len()
    }

    fn load<S: Summary>(&self) -> Cached {
        let bytes =
            self.summary_file::<S>().and_then(|file| tollbar_store::read(&file).ok()).unwrap_or_default();
        let saved = serde_json::from_slice::<Saved<S>>(&bytes).ok().filter(|saved| saved.release == RELEASE);
        let (summary, offset) = match saved {
            Some(saved) if saved.offset <= self.opened_at => (saved.summary, saved.offset),
            // Without the lock, another process may have got further meanwhile.
            Some(_) if self.is_locked => {
                self.note_damage();
                Default::default()
            }
            _ => Default::default(),
        };
        Cached {
            summary: Rc::<S>::new(summary),
            offset,
            unsaved: 0,
            catch_up: |journal| drop(journal.summary::<S>()),
        }
    }

    fn save<S: Summary>(&self, summary: &S, offset: u64) -> Option<()> {
        let bytes = serde_json::to_vec(&Saved { release: RELEASE.to_owned(), offset, summary }).ok()?;
        // Renaming over a file makes the disk write it at once. A summary that is cut short is only rebuilt.
        let file = self.summary_file::<S>()?;
        fs::remove_file(&file).ok();
        tollbar_store::open_private(&file, OpenOptions::new().append(true)).ok()?.write_all(&bytes).ok()
    }

    fn summary_file<S: Summary>(&self) -> Option<PathBuf> {
        Some(self.path.as_ref()?.with_file_name(S::NAME).with_extension(EXTENSION))
    }
}

/// The summaries beside a journal, whose offsets mean nothing once it has been cut.
pub(super) fn files_beside(journal: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = journal.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    entries
        .map(|entry| entry.path())
        .filter(|file| file.extension().is_some_and(|ending| ending == EXTENSION))
}
