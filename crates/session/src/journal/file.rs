//! The journal's file: creating it, locking it, and leaving a mark when it cannot be written.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tollbar_model::digest;
use tollbar_store::atomic::Draft;
use tollbar_store::platform::{self, Lock};
use tollbar_store::{Contents, State, now};

use super::line::line_of;
use super::{Gap, Journal, Record, Start, summary};

const FILE: &str = "journal.jsonl";
/// After this long, the hook that holds the lock is taken to be suspended.
const LOCK_PATIENCE: Duration = Duration::from_secs(6);

impl Journal {
    pub(super) fn open_to_read(&mut self, state: &State, session: &str) {
        self.contents = Contents::in_memory(Some(state));
        let path = self.path.insert(state.session(session).join(FILE));
        let opened = tollbar_store::open(path);
        match opened.and_then(|file| self.adopt(file)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                self.note_fault(&error);
                self.is_new = false;
            }
            _ => {}
        }
    }

    pub(super) fn open_to_write(&mut self, state: &State, session: &str) {
        let path = state.session(session).join(FILE);
        if let Err(error) = self.open_and_lock(&path) {
            self.open_to_read(state, session);
            self.fault.take();
            self.give_up_writing(&error);
            return;
        }
        (self.contents, self.path) = (Contents::on_disk(state), Some(path));
        self.writes.set(true);
    }

    fn open_and_lock(&mut self, path: &Path) -> io::Result<()> {
        let open = || platform::private(OpenOptions::new().read(true).append(true)).open(path);
        let (file, is_new) = match open() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                // Summaries without a journal show that there was one.
                self.saw_damage.set(summary::files_beside(path).next().is_some());
                let is_new = create(path)?;
                (open()?, is_new)
            }
            opened => (opened?, false),
        };
        self.is_locked = lock(&file);
        self.adopt(file)?;
        self.is_new = is_new;
        self.end_torn_line()
    }

    fn adopt(&mut self, file: File) -> io::Result<()> {
        let found = file.metadata()?;
        if !found.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        (self.opened_at, self.file, self.is_new) = (found.len(), Some(file), false);
        Ok(())
    }

    /// Half a line would swallow the next one.
    fn end_torn_line(&mut self) -> io::Result<()> {
        let (Some(mut file), 1..) = (self.file.as_ref(), self.opened_at) else { return Ok(()) };
        let mut last = [0];
        file.seek(SeekFrom::Start(self.opened_at - 1))?;
        file.read_exact(&mut last)?;
        if last != *b"\n" {
            file.write_all(b"\n")?;
            self.opened_at += 1;
        }
        Ok(())
    }

    pub(super) fn store(&self, line: &[u8], offset: u64) {
        let Some(mut file) = self.file.as_ref().filter(|_| self.writes.get()) else { return };
        if let Err(error) = file.write_all(line) {
            if let Some(path) = self.path.as_ref().filter(|_| self.is_locked) {
                platform::truncate(path, offset).ok();
            }
            self.give_up_writing(&error);
        }
    }

    /// Leaves an empty file, which even a full disk takes, for the next hook that can write.
    fn give_up_writing(&self, error: &io::Error) {
        self.note_fault(error);
        self.writes.set(false);
        self.unwritten_marks().any(|mark| File::create_new(&mark).is_ok() || mark.exists());
    }

    pub(super) fn take_in_unwritten_mark(&self) {
        for mark in self.unwritten_marks().filter(|mark| mark.exists()) {
            self.append(&Gap::Unwritten);
            if self.writes.get() {
                fs::remove_file(mark).ok();
            }
        }
    }

    /// Beside the journal, or else in the temporary folder.
    fn unwritten_marks(&self) -> impl Iterator<Item = PathBuf> {
        self.path.iter().flat_map(|path| {
            let name = format!("tollbar-unwritten-{}", &digest(path.as_os_str().as_encoded_bytes())[..32]);
            [path.with_file_name("unwritten"), std::env::temp_dir().join(name)]
        })
    }

    pub(super) fn forget_summaries(&self) {
        let stale =
            self.path.iter().filter(|_| self.writes.get()).flat_map(|path| summary::files_beside(path));
        stale.for_each(|file| drop(fs::remove_file(file)));
    }
}

/// The file appears with its first line, so an empty one is always damage. False if another hook was first.
fn create(path: &Path) -> io::Result<bool> {
    let start = serde_json::to_vec(&Start::default())?;
    let mut draft = Draft::in_folder(path.parent().unwrap_or(path))?;
    draft.file().write_all(&line_of(Start::KIND, now(), "data", &start))?;
    match draft.publish_new(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        published => published.map(|()| true),
    }
}

/// Without the lock a hook still appends whole lines, but may race with another one.
fn lock(file: &File) -> bool {
    let (began, mut pause) = (Instant::now(), Duration::from_micros(100));
    loop {
        match platform::try_lock(file, Lock::Exclusive) {
            Err(TryLockError::WouldBlock) if began.elapsed() < LOCK_PATIENCE => std::thread::sleep(pause),
            locked => return locked.is_ok(),
        }
        pause = (pause * 2).min(Duration::from_millis(10));
    }
}
