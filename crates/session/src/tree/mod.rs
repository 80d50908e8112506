//! A project's files as a session has seen them, in each work tree that the session has worked in.
//!
//! A file is followed if it differs from the commit that its work tree was first seen on. So committing
//! changes nothing here, and neither does a change that is taken back.

mod arrival;
mod look;
mod rows;
mod version;
mod walk;
mod work;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use tollbar_model::{Answer, Repository, normalize};
use tollbar_repo::Disk;
use tollbar_store::ContentId;

use crate::{Journal, Record, names};
use rows::{Files, Looked};
pub use rows::{Followed, Holder};
use version::Reader;
pub use version::{Keeper, Version};
pub use walk::files_below;
pub use work::{Author, Change, Changed, Snapshot, Work};

/// The session's project. A later one starts the following of files afresh.
#[derive(Debug, Serialize, Deserialize)]
pub struct Rooted {
    pub root: String,
    pub base: Base,
}

impl Record for Rooted {
    const KIND: &'static str = "project";
}

/// What a work tree's files are compared with.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Base {
    /// `None` in a repository without commits.
    Commit(Option<String>),
    NoGit,
    /// Too many files to list, so only those that calls name are followed.
    TooLarge,
    /// In a replay, where events tell of changes and the disk is not looked at.
    Told,
}

impl Base {
    pub fn at(disk: &Disk, root: &Path, revision: &str) -> Self {
        let Some(repository) = disk.repo(root) else { return Self::NoGit };
        // If neither can be read, the look that follows fails too.
        Self::Commit([revision, "HEAD"].into_iter().find_map(|revision| repository.resolve(revision).ok()?))
    }
}

pub struct Tree {
    journal: Rc<Journal>,
    root: PathBuf,
    files: Rc<Files>,
    /// What looks have seen since the last [`Tree::record`].
    unsaved: Looked,
    work: OnceCell<Rc<Work>>,
    pub keeper: Keeper,
}

impl Tree {
    /// `None` until the session's files are first looked at.
    pub fn of(journal: Rc<Journal>) -> Option<Self> {
        let files = journal.summary::<Files>();
        let root = names::unescape(files.root.as_ref()?);
        Some(Self {
            journal,
            root,
            files,
            unsaved: Looked::default(),
            work: OnceCell::new(),
            keeper: Keeper::NOTHING,
        })
    }

    /// A tree that is as its base has it, until the first look.
    pub fn begin(journal: Rc<Journal>, root: &Path, base: Base) -> Self {
        journal.append(&Rooted { root: names::escape(root), base });
        Self::of(journal).expect("the root was just recorded")
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn journal(&self) -> &Rc<Journal> {
        &self.journal
    }

    pub fn has_git(&self) -> bool {
        matches!(self.base_of("").1, Base::Commit(_))
    }

    pub fn is_told(&self) -> bool {
        *self.base_of("").1 == Base::Told
    }

    pub fn is_too_large(&self) -> bool {
        self.bases().any(|(_, base)| *base == Base::TooLarge)
    }

    /// Each work tree by the name of its root, with its base. The project's own is "".
    pub fn bases(&self) -> impl Iterator<Item = (&str, &Base)> {
        let saved = self.files.bases.iter().filter(|(name, _)| !self.unsaved.bases.contains_key(*name));
        saved.chain(&self.unsaved.bases).map(|(name, base)| (name.as_str(), base))
    }

    /// The innermost work tree that holds a file.
    pub fn base_of(&self, name: &str) -> (&str, &Base) {
        let around = self.bases().filter(|(root, _)| is_within(name, root));
        around.max_by_key(|(root, _)| root.len()).unwrap_or(("", &Base::NoGit))
    }

    /// A file's name: its path from the root, with `/` between its parts, and with `..` for a work tree
    /// outside the project. `None` for a path in no work tree of the session.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let name = self.name_of(path);
        self.bases().any(|(root, _)| is_within(&name, root)).then_some(name)
    }

    fn name_of(&self, path: &Path) -> String {
        let mut around = self.root.ancestors().enumerate();
        let found = around.find_map(|(ups, folder)| Some((ups, path.strip_prefix(folder).ok()?)));
        let (ups, rest) = found.unwrap_or((0, path));
        let name = "../".repeat(ups) + &names::escape(rest);
        name.trim_end_matches('/').to_owned()
    }

    pub fn absolute(&self, name: &str) -> PathBuf {
        normalize(&self.root.join(names::unescape(name)))
    }

    pub fn get(&self, name: &str) -> Option<Followed> {
        self.unsaved.rows.get(name).cloned().unwrap_or_else(|| self.files.get(&self.journal, name))
    }

    /// Follows a file as it was seen elsewhere than by a look.
    pub fn put(&mut self, name: String, file: Followed) {
        self.unsaved.rows.insert(name, Some(file));
    }

    /// Journals what the looks have seen, and these changes with their authors.
    pub fn record(&mut self, mut changed: Changed) -> Changed {
        for change in changed.changes.iter().filter(|change| change.alters_content()) {
            let Some(Some(file)) = self.unsaved.rows.get_mut(&change.path) else { continue };
            let is_clean = change.after.id == file.base.id;
            file.holder = match change.author {
                Author::Session if is_clean || file.holder != Holder::Others => Holder::Session,
                _ if is_clean => Holder::Nobody,
                _ => Holder::Others,
            };
        }
        changed.changes.retain(|change| change.author != Author::Earlier);
        // If the hook is killed between the two, the next look finds the changes again.
        if !changed.changes.is_empty() {
            self.journal.append(&changed);
        }
        let mut looked = std::mem::take(&mut self.unsaved);
        for row in looked.rows.values_mut() {
            row.take_if(|file| file.now.version.is_same(&file.base) && file.holder != Holder::Session);
        }
        if !looked.rows.is_empty() || !looked.bases.is_empty() || looked.hidden.is_some() {
            self.files.save(&self.journal, looked);
            self.files = Rc::default();
            self.files = self.journal.summary();
        }
        self.work.take();
        changed
    }

    pub fn work(&self) -> &Work {
        self.work.get_or_init(|| self.journal.summary())
    }

    pub fn snapshot(&self) -> Snapshot {
        self.work().snapshot()
    }

    /// See [`Work::own_changes`].
    pub fn own_changes(&self) -> impl Iterator<Item = (&str, &ContentId)> {
        self.work().own_changes()
    }

    /// The content of one version of a file.
    pub fn read(&self, name: &str, version: &Version) -> Answer<Vec<u8>> {
        version.read(&self.journal, &self.absolute(name))
    }

    /// Whether the session itself wrote all that the file now holds beyond a commit.
    pub fn holds_own_work(&self, path: &Path) -> bool {
        let Some(name) = self.relative(path) else { return false };
        self.get(&name).filter(|file| file.holder == Holder::Session).is_some_and(|file| {
            let present =
                Reader::new(&self.journal.contents, Keeper::NOTHING).look(&name, path, &file.now.stamp);
            present.is_none_or(|present| present.version.id == file.now.version.id)
        })
    }
}

/// Whether a name is the folder's, or that of something below it.
fn is_within(name: &str, folder: &str) -> bool {
    let rest = if folder.is_empty() { Some(name) } else { name.strip_prefix(folder) };
    let below =
        rest.and_then(
            |rest| if folder.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') },
        );
    below.is_some_and(|below| below != ".." && !below.starts_with("../"))
}
