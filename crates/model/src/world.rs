//! The one interface through which the interpreter and the rules learn facts. Every answer is about
//! the state before the call, and costs nothing until it is asked for.

use std::ffi::OsString;
use std::io::{Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use crate::{Repository, follow_links, path_of};

/// Yes and no are `Ok`. `Err` is "could not tell", which no rule may read as empty, clean or green.
pub type Answer<T> = Result<T, Unanswered>;

#[derive(Debug, Clone, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Unanswered {
    #[error("it holds more than {0} files")]
    TooLarge(usize),
    /// The limit, in bytes.
    #[error("it is larger than {} MB", .0 >> 20)]
    TooLong(u64),
    #[error("{0}")]
    Unreadable(String),
}

/// An open file.
pub trait Stream: Read + Seek {}

impl<T: Read + Seek> Stream for T {}

/// Paths are absolute.
pub trait World {
    /// A variable of the hook's environment.
    fn var(&self, name: &str) -> Option<String>;
    /// The user's home folder, as it is named.
    fn home(&self) -> Option<PathBuf> {
        let named = |name| self.var(name).map(|home| path_of(&home)).filter(|home| home.is_absolute());
        named("HOME").or_else(|| named("USERPROFILE"))
    }
    /// Whether the machine is a Mac, whose programs are BSD's. The disk tells, so that a recording does too.
    fn is_mac(&self) -> bool {
        self.kind("/private/etc".as_ref()) == Ok(Some(Kind::Folder))
    }
    /// The path with its links followed, as far as they can be read, and as the disk spells it.
    fn real(&self, path: &Path) -> PathBuf {
        self.spelling(&follow_links(path, &|path| self.link_target(path).unwrap_or_default()))
    }
    /// What is at the path, without following a link at its end.
    fn entry(&self, path: &Path) -> Answer<Option<Entry>>;
    /// The kind alone, which a listing may already have told.
    fn kind(&self, path: &Path) -> Answer<Option<Kind>> {
        Ok(self.entry(path)?.map(|entry| entry.kind))
    }
    fn link_target(&self, path: &Path) -> Answer<Option<PathBuf>>;
    /// A folder's entries, sorted. Empty where there is no folder.
    fn list(&self, folder: &Path) -> Answer<Vec<(OsString, Kind)>>;
    /// A regular file of at most [`FILE_BYTES`](crate::limits::FILE_BYTES). `None` where there is no
    /// regular file. Never blocks.
    fn read(&self, path: &Path) -> Answer<Option<Vec<u8>>>;
    /// Like [`World::read`], for a file of any size.
    fn open(&self, path: &Path) -> Answer<Option<Box<dyn Stream>>> {
        Ok(self.read(path)?.map(|bytes| Box::new(Cursor::new(bytes)) as _))
    }
    /// The first bytes of a regular file.
    fn head(&self, path: &Path, length: u64) -> Answer<Option<Vec<u8>>> {
        let Some(file) = self.open(path)? else { return Ok(None) };
        let mut bytes = Vec::new();
        file.take(length)
            .read_to_end(&mut bytes)
            .map_err(|error| Unanswered::Unreadable(error.to_string()))?;
        Ok(Some(bytes))
    }
    /// Works out something that depends on where the project lies. A recording keeps the result.
    fn locate(&self, _question: &str, _path: &Path, work: &dyn Fn() -> bool) -> bool {
        work()
    }
    /// The path as the disk spells it, which differs only on a disk that ignores letter case or
    /// Unicode form, or has short names.
    fn spelling(&self, path: &Path) -> PathBuf;
    /// Whether the disk ignores letter case at this path, which need not exist.
    fn ignores_case(&self, _path: &Path) -> bool {
        false
    }
    /// The root of the innermost work tree that holds the path. Opens no repository.
    fn work_tree(&self, path: &Path) -> Option<PathBuf>;
    /// The repository of [`World::work_tree`].
    fn repository(&self, path: &Path) -> Answer<Option<Rc<dyn Repository>>>;
    /// The repository with this git folder and work tree, as `--git-dir` and `--work-tree` name them.
    /// Where the git folder does not exist yet, it has only the user's configuration.
    fn repository_apart(&self, root: &Path, git_folder: &Path) -> Rc<dyn Repository>;
    /// The ids and names of this process's ancestors, among which is the agent.
    fn ancestors(&self) -> Vec<(u32, String)>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Entry {
    pub kind: Kind,
    pub size: u64,
    pub modified: Option<SystemTime>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
    /// A device, a FIFO or a socket.
    Special,
}
