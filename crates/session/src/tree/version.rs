//! What a file holds, and the stamps that spare reading a file twice.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use tollbar_model::limits::undo::{CHECKPOINT_BYTES, CHECKPOINT_FILE_BYTES, PART_BYTES};
use tollbar_model::{Answer, Repository, Unanswered, digest, limits};
use tollbar_repo::{Mode, Repo};
use tollbar_store::{ContentId, Contents};

use crate::Journal;
use crate::checkpoint::{Keeping, Omission};

const REGULAR: u32 = 0o100_000;
const LINK: u32 = 0o120_000;
/// Starts the stamp of a file that the next look is to read again, since this one could not keep it.
const POSTPONED: char = '~';

/// A file at one moment. The default is a missing file.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Version {
    /// Of a link, the content is its target.
    #[serde(skip_serializing_if = "ContentId::is_missing")]
    pub id: ContentId,
    /// The type and the permissions, as in `st_mode`.
    #[serde(skip_serializing_if = "is_default")]
    pub mode: u32,
    /// A commit that holds this content at the file's path, so that it is not copied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// When the file last changed, in milliseconds since 1970. Zero where that is not known.
    #[serde(skip_serializing_if = "is_default")]
    pub changed: u64,
    /// The look that saw it made no copy.
    #[serde(skip_serializing_if = "is_default")]
    pub left_out: bool,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Version {
    pub fn is_missing(&self) -> bool {
        self.id.is_missing()
    }

    /// Whether the file was too large to read, unreadable, or reached too late. Its id then goes by
    /// its size and time.
    pub fn is_unread(&self) -> bool {
        self.id.0.starts_with('?')
    }

    pub(super) fn unread(mark: &str) -> Self {
        Self { id: unread(mark), left_out: true, ..Self::default() }
    }

    pub fn is_link(&self) -> bool {
        self.mode & LINK == LINK
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (&self.id, self.mode) == (&other.id, other.mode)
    }

    pub fn in_commit(repository: &Repo, commit: &str, path: &Path) -> Self {
        let found = match repository.version_at(commit, path) {
            Ok(Some(found)) => found,
            Ok(None) => return Self::default(),
            Err(error) => return Self::unread(&error.to_string()),
        };
        let usual = repository.checkout_permissions();
        let mode = match found.mode {
            Mode::File => REGULAR | usual.map_or(0o644, |usual| usual & 0o666),
            Mode::Executable => REGULAR | usual.unwrap_or(0o755),
            Mode::Link => LINK | 0o777,
            _ => return Self::default(),
        };
        let blob = repository.object(found.id, limits::FILE_BYTES);
        let id = blob.map_or_else(|_| unread(found.id.as_bytes()), |blob| ContentId::of(blob.data));
        Self { id, mode, commit: Some(commit.to_owned()), ..Self::default() }
    }

    /// The content: from the store, the commit, or the file if it still holds it. Empty if missing.
    pub fn read(&self, journal: &Journal, path: &Path) -> Answer<Vec<u8>> {
        let committed = || journal.disk.repo(path)?.blob(self.commit.as_ref()?, path).ok()?;
        let present = || read_whole(path).ok().filter(|bytes| ContentId::of(bytes) == self.id);
        let found = match self.is_missing() {
            true => Some(Vec::new()),
            false => committed().or_else(|| journal.contents.read(&self.id).ok()).or_else(present),
        };
        found.ok_or_else(|| {
            Unanswered::Unreadable(format!("an earlier version of {} is not kept", path.display()))
        })
    }
}

fn unread(mark: impl AsRef<[u8]>) -> ContentId {
    ContentId(format!("?{}", &digest(mark)[..32]))
}

/// Decides which of the files that a look reads are also copied to the store.
#[derive(Debug, Clone, Copy)]
pub struct Keeper {
    /// By the file's name in the tree.
    pub wants: fn(&str) -> bool,
    /// The bytes that one look may copy.
    pub room: u64,
    /// The largest file that it copies.
    pub(super) largest: u64,
    /// Looks also find precious ignored files, and journal what they leave out.
    pub(super) takes_checkpoints: bool,
}

impl Keeper {
    pub const NOTHING: Self =
        Self { wants: |_| false, room: 0, largest: CHECKPOINT_FILE_BYTES, takes_checkpoints: false };

    pub fn wanting(wants: fn(&str) -> bool) -> Self {
        Self { wants, room: CHECKPOINT_BYTES, ..Self::NOTHING }
    }

    pub fn of_checkpoints(wants: fn(&str) -> bool) -> Self {
        Self { takes_checkpoints: true, ..Self::wanting(wants) }
    }
}

/// One look's reading of files. It opens nothing but regular files, and none after its deadline.
pub(super) struct Reader<'a> {
    contents: &'a Contents,
    keeper: Keeper,
    deadline: Instant,
    /// What the store had gained in this process before this look.
    bytes_before: u64,
    pub left_out: BTreeMap<String, Option<Omission>>,
}

/// A file's version, and the stamp that vouches for it while the file is left alone.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Seen {
    pub version: Version,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub stamp: String,
}

impl Seen {
    /// Whether this is the file, untouched, that an earlier look had postponed.
    pub(super) fn catches_up_on(&self, earlier: &Self) -> bool {
        earlier.stamp.strip_prefix(POSTPONED) == Some(self.stamp.trim_start_matches(POSTPONED))
    }
}

impl From<Version> for Seen {
    fn from(version: Version) -> Self {
        Self { version, stamp: String::new() }
    }
}

impl<'a> Reader<'a> {
    pub fn new(contents: &'a Contents, keeper: Keeper) -> Self {
        let deadline = Instant::now() + limits::stop::LOOK_STEP_TIME;
        Self { contents, keeper, deadline, bytes_before: contents.bytes_added(), left_out: BTreeMap::new() }
    }

    /// Journals what this look has stored, if that is much, and what it has left out.
    pub fn finish(self, journal: &Journal) {
        if self.keeper.takes_checkpoints {
            let bytes =
                Some(self.contents.bytes_added() - self.bytes_before).filter(|bytes| *bytes >= PART_BYTES);
            Keeping { bytes: bytes.unwrap_or(0), left_out: self.left_out, told: false }.record(journal);
        }
    }

    /// What is at the path now, or `None` if it still has this stamp.
    pub fn look(&mut self, name: &str, path: &Path, known_stamp: &str) -> Option<Seen> {
        let metadata = match fs::symlink_metadata(path) {
            Ok(metadata) if metadata.is_file() || metadata.is_symlink() => metadata,
            Err(error) if !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Some(Version::unread(&error.to_string()).into());
            }
            _ => return Some(Seen::default()),
        };
        let (changed, inode, mode) = change_time_inode_and_mode(&metadata);
        let nanos = |time: SystemTime| time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64;
        let (size, modified) = (metadata.len(), metadata.modified().map_or(0, nanos));
        let stamp = format!("{size:x}.{modified:x}.{:x}.{inode:x}", nanos(changed));
        let (is_late, postponed) = (Instant::now() > self.deadline, known_stamp.strip_prefix(POSTPONED));
        if stamp == known_stamp || is_late && postponed == Some(&stamp) {
            return None;
        }
        // A second write within one tick of the disk's clock would leave the stamp as it is.
        let tick = Duration::from_millis(if nanos(changed) % 1_000_000_000 == 0 { 2000 } else { 20 });
        let settled = changed.elapsed().is_ok_and(|age| age > tick);
        let is_wanted = (self.keeper.wants)(name);
        let (id, omission) = match () {
            () if size > CHECKPOINT_FILE_BYTES => (None, Some(Omission::TooLarge)),
            () if is_late => (None, Some(Omission::Postponed)),
            () => self.read(path, &metadata, is_wanted),
        };
        if is_wanted && (omission.is_some() || postponed.is_some()) {
            self.left_out.insert(name.to_owned(), omission);
        }
        let version = Version {
            id: id.unwrap_or_else(|| unread(format!("{size}.{modified}"))),
            mode,
            commit: None,
            changed: nanos(changed) / 1_000_000,
            left_out: !is_wanted || omission.is_some(),
        };
        let stamp = match omission {
            Some(Omission::Postponed) => format!("{POSTPONED}{stamp}"),
            _ if settled => stamp,
            _ => String::new(),
        };
        Some(Seen { version, stamp })
    }

    /// The digest of a file, or of a link's target, and why there is no copy if one was wanted.
    fn read(
        &mut self,
        path: &Path,
        found: &Metadata,
        is_wanted: bool,
    ) -> (Option<ContentId>, Option<Omission>) {
        let open = || -> io::Result<Box<dyn Read>> {
            Ok(match found.is_symlink() {
                true => Box::new(io::Cursor::new(fs::read_link(path)?.into_os_string().into_encoded_bytes())),
                false => Box::new(tollbar_repo::open_regular(path)?.0.take(CHECKPOINT_FILE_BYTES)),
            })
        };
        let fits = found.len() <= self.keeper.largest;
        if is_wanted && fits && found.len() <= self.keeper.room {
            self.keeper.room -= found.len();
            if let Ok(Ok(id)) = open().map(|source| self.contents.add_from(source)) {
                return (Some(id), None);
            }
        }
        match open().and_then(ContentId::of_stream) {
            Ok(id) => {
                (Some(id), is_wanted.then_some(if fits { Omission::Postponed } else { Omission::TooLarge }))
            }
            Err(_) => (None, Some(Omission::Unreadable)),
        }
    }
}

fn read_whole(path: &Path) -> io::Result<Vec<u8>> {
    let (file, size) = tollbar_repo::open_regular(path)?;
    let mut bytes = Vec::with_capacity(size.min(limits::FILE_BYTES) as usize + 1);
    file.take(limits::FILE_BYTES).read_to_end(&mut bytes).map(|_| bytes)
}

#[cfg(unix)]
pub(super) fn change_time_inode_and_mode(metadata: &Metadata) -> (SystemTime, u64, u32) {
    use std::os::unix::fs::MetadataExt;
    let since_epoch = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
    (UNIX_EPOCH + since_epoch, metadata.ino(), metadata.mode())
}

#[cfg(not(unix))]
pub(super) fn change_time_inode_and_mode(metadata: &Metadata) -> (SystemTime, u64, u32) {
    let mode = if metadata.is_symlink() { LINK | 0o777 } else { REGULAR | 0o644 };
    (metadata.modified().unwrap_or(UNIX_EPOCH), 0, mode)
}
