//! The real world.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{File, FileType};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use tollbar_model::{Answer, Entry, Kind, Repository, Stream, Unanswered, World, bytes_word, limits};

use crate::memo::Memo;
use crate::{Repo, discover, platform};

/// The longest name of a file.
const NAME_BYTES: usize = 255;
/// macOS shows most of what is here at the root too, without any link.
const MAC_DATA_VOLUME: &str = "/System/Volumes/Data";

/// Looks only when asked, and remembers what it saw: make a new one to see later changes.
#[derive(Default)]
pub struct Disk {
    /// By the path's bytes, which hash quicker than its components.
    entries: Memo<OsString, Answer<Option<Entry>>>,
    listings: RefCell<HashMap<OsString, Vec<(OsString, Kind)>>>,
    spellings: Memo<OsString, PathBuf>,
    work_trees: Memo<OsString, Option<PathBuf>>,
    repositories: Memo<OsString, Option<Rc<Repo>>>,
    /// By root and git folder.
    repositories_apart: Memo<(PathBuf, PathBuf), Rc<Repo>>,
}

impl Disk {
    pub fn new() -> Self {
        Self::default()
    }

    /// [`World::repository`], with all that [`Repo`] offers beyond that interface.
    pub fn repo(&self, path: &Path) -> Option<Rc<Repo>> {
        let root = self.work_tree(path)?;
        self.repositories.get(root.as_os_str(), || Repo::at(&root).map(Rc::new))
    }

    /// [`World::repository_apart`], likewise.
    pub fn repo_apart(&self, root: &Path, git_folder: &Path) -> Rc<Repo> {
        let usual = self.repo(root).filter(|repo| repo.root == root && repo.git_folder() == git_folder);
        let key = (root.to_owned(), git_folder.to_owned());
        usual.unwrap_or_else(|| {
            self.repositories_apart.get(&key, || Rc::new(Repo::with_folders(root, git_folder)))
        })
    }
}

impl World for Disk {
    fn var(&self, name: &str) -> Option<String> {
        std::env::var_os(name).map(|value| bytes_word(value.as_encoded_bytes()).into_owned())
    }

    fn entry(&self, path: &Path) -> Answer<Option<Entry>> {
        self.entries.get(path.as_os_str(), || {
            Ok(unless_missing(path, path.symlink_metadata())?.map(|found| Entry {
                kind: kind_of(found.file_type()),
                size: found.len(),
                modified: found.modified().ok(),
            }))
        })
    }

    fn kind(&self, path: &Path) -> Answer<Option<Kind>> {
        self.listed_kind(path)
            .map_or_else(|| Ok(self.entry(path)?.map(|entry| entry.kind)), |kind| Ok(Some(kind)))
    }

    fn link_target(&self, path: &Path) -> Answer<Option<PathBuf>> {
        if self.kind(path)? != Some(Kind::Link) {
            return Ok(None);
        }
        unless_missing(path, path.read_link().map(platform::tidy_link))
    }

    fn list(&self, folder: &Path) -> Answer<Vec<(OsString, Kind)>> {
        if let Some(names) = self.listings.borrow().get(folder.as_os_str()) {
            return Ok(names.clone());
        }
        let mut names = Vec::new();
        for entry in unless_missing(folder, folder.read_dir())?.into_iter().flatten() {
            let named = entry.and_then(|entry| Ok((entry.file_name(), kind_of(entry.file_type()?))));
            names.extend(unless_missing(folder, named)?);
        }
        names.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        self.listings.borrow_mut().insert(folder.into(), names.clone());
        Ok(names)
    }

    fn read(&self, path: &Path) -> Answer<Option<Vec<u8>>> {
        if_regular(path, read_regular(path, limits::FILE_BYTES))
    }

    fn open(&self, path: &Path) -> Answer<Option<Box<dyn Stream>>> {
        Ok(if_regular(path, open_regular(path))?.map(|(file, _)| Box::new(file) as _))
    }

    fn spelling(&self, path: &Path) -> PathBuf {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return path.to_owned() };
        let folder = self.spellings.get(folder.as_os_str(), || self.spelling(folder));
        let is_as_listed =
            self.listed_kind(path).is_some() || !self.may_be_respelled(path) || !self.has(path);
        let stored = (!is_as_listed).then(|| platform::stored_name(&folder.join(name), self)).flatten();
        let path = folder.join(stored.as_deref().unwrap_or(name));
        let at_root = path.strip_prefix(MAC_DATA_VOLUME).map(|rest| Path::new("/").join(rest));
        at_root.ok().filter(|at_root| platform::is_same_file(at_root, &path)).unwrap_or(path)
    }

    /// The last name with letters that exists on the path tells, by also existing in another case.
    fn ignores_case(&self, path: &Path) -> bool {
        let respelled = path.ancestors().filter(|path| self.has(path)).find_map(|path| {
            let name = path.file_name()?;
            let other =
                [name.to_ascii_uppercase(), name.to_ascii_lowercase()].into_iter().find(|n| n != name)?;
            Some(path.with_file_name(other))
        });
        respelled.is_some_and(|other| self.has(&other))
    }

    fn work_tree(&self, path: &Path) -> Option<PathBuf> {
        self.work_trees.get(path.as_os_str(), || {
            let is_folder = self.kind(path) == Ok(Some(Kind::Folder));
            if is_folder && (discover::is_work_tree(path) || self.may_be_work_tree(path)) {
                return Some(path.to_owned());
            }
            self.work_tree(path.parent()?)
        })
    }

    fn repository(&self, path: &Path) -> Answer<Option<Rc<dyn Repository>>> {
        let Some(root) = self.work_tree(path) else { return Ok(None) };
        let unopened =
            || Unanswered::Unreadable(format!("the repository at {} cannot be opened", root.display()));
        Ok(Some(self.repo(path).ok_or_else(unopened)?))
    }

    fn repository_apart(&self, root: &Path, git_folder: &Path) -> Rc<dyn Repository> {
        self.repo_apart(root, git_folder)
    }

    fn ancestors(&self) -> Vec<(u32, String)> {
        platform::ancestors()
    }
}

impl Disk {
    /// A `.git` that cannot be read still marks a work tree, whose repository then gives no answers.
    fn may_be_work_tree(&self, folder: &Path) -> bool {
        let git = folder.join(".git");
        match self.kind(&git) {
            Ok(Some(Kind::Folder)) => self.kind(&git.join("HEAD")) != Ok(None),
            Ok(Some(Kind::File)) => self.read(&git).is_err(),
            _ => false,
        }
    }

    /// The kind of a path that a listing has shown under exactly this name.
    fn listed_kind(&self, path: &Path) -> Option<Kind> {
        let listings = self.listings.borrow();
        let names = listings.get(Some(path).filter(|_| !listings.is_empty())?.parent()?.as_os_str())?;
        let name = path.file_name()?;
        Some(names[names.binary_search_by(|(listed, _)| listed.as_os_str().cmp(name)).ok()?].1)
    }

    /// For spelling alone: a path that cannot be looked at stays as it was written.
    fn has(&self, path: &Path) -> bool {
        matches!(self.kind(path), Ok(Some(_)))
    }

    /// Spares most disks a listing. One that minds letter case may still ignore Unicode form.
    fn may_be_respelled(&self, path: &Path) -> bool {
        cfg!(windows) || path.file_name().is_some_and(|name| !name.is_ascii()) || self.ignores_case(path)
    }
}

/// `None` where nothing is at the path, or nothing could be. Any other failure is no answer.
fn unless_missing<T>(path: &Path, result: io::Result<T>) -> Answer<Option<T>> {
    use io::ErrorKind::{FileTooLarge, InvalidFilename, InvalidInput, NotADirectory, NotFound};
    let Err(error) = &result else { return Ok(result.ok()) };
    match error.kind() {
        NotFound | NotADirectory | InvalidInput => Ok(None),
        // A path that is only too long as a whole may still be reached step by step.
        InvalidFilename if cfg!(windows) || path.iter().any(|name| name.len() > NAME_BYTES) => Ok(None),
        #[cfg(unix)]
        _ if error.raw_os_error() == Some(libc::ELOOP) => Ok(None),
        FileTooLarge => Err(Unanswered::TooLong(limits::FILE_BYTES)),
        kind => Err(Unanswered::Unreadable(format!("{} cannot be read ({kind})", path.display()))),
    }
}

fn if_regular<T>(path: &Path, result: io::Result<T>) -> Answer<Option<T>> {
    if result.is_err() && path.metadata().is_ok_and(|found| !found.is_file()) {
        return Ok(None);
    }
    unless_missing(path, result)
}

fn kind_of(file_type: FileType) -> Kind {
    match file_type {
        found if found.is_file() => Kind::File,
        found if found.is_dir() => Kind::Folder,
        found if found.is_symlink() => Kind::Link,
        _ => Kind::Special,
    }
}

/// Opens a regular file, following links, and returns its size too. Never blocks on a FIFO or device.
pub fn open_regular(path: &Path) -> io::Result<(File, u64)> {
    let file = platform::without_blocking(File::options().read(true)).open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    Ok((file, metadata.len()))
}

pub(crate) fn read_regular(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, size) = open_regular(path)?;
    if size > limit {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}
