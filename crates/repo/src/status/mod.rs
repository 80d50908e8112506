//! How the working files, the index and the last commit differ.

mod conversion;
mod scan;
mod trees;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use tollbar_model::{Answer, FileState, Repository, Unanswered, Uncommitted, limits};

use crate::index::folder_prefix;
use crate::platform::bytes_of;
use crate::{Repo, discover, unreadable};
use scan::{Scanner, Sighting};
pub use trees::Difference;

/// The changes at or below one path, and what git does not count as one.
#[derive(Clone, Default)]
pub struct Status {
    pub changes: Vec<Change>,
    /// Folders that are not ignored and hold nothing tracked, empty ones too.
    pub untracked_folders: Vec<PathBuf>,
    /// Files whose permissions may have changed since git last looked. A checkout resets those.
    pub remoded: Vec<PathBuf>,
    /// Tracked files, changed or not, whose permissions are not those that a checkout would give.
    pub odd_modes: Vec<PathBuf>,
    /// Folders that are not ignored and cannot be listed. What they hold is missing from `changes`.
    pub unreadable_folders: Vec<PathBuf>,
}

/// What the tracked folders show, before any untracked folder is entered.
#[derive(Default)]
pub(crate) struct Tracked {
    /// By relative path.
    found: BTreeMap<Vec<u8>, Working>,
    /// The names that the index does not know, and whether each is a folder.
    strangers: Vec<(Vec<u8>, bool)>,
    /// Without `changes`.
    rest: Status,
}

/// One path that is not as the last commit has it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub path: PathBuf,
    /// How the index differs from the last commit.
    pub staged: Option<Difference>,
    pub working: Working,
}

/// How what is on the disk stands to the index.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Working {
    Unchanged,
    Edited,
    Missing,
    Conflicted,
    Untracked,
    /// A file, or a folder that holds nothing tracked and is not entered.
    Ignored,
    /// The root of a submodule or of another repository, which is not entered.
    Nested,
}

impl Change {
    /// `None` if all that changed is that something is gone.
    pub fn state(&self) -> Option<FileState> {
        let has_own_version = self.staged.as_ref().is_some_and(|staged| staged.new.is_some());
        match self.working {
            Working::Unchanged => has_own_version.then_some(FileState::Staged),
            Working::Edited | Working::Missing if has_own_version => Some(FileState::StagedAndEdited),
            Working::Edited => Some(FileState::Edited),
            Working::Missing => None,
            Working::Conflicted => Some(FileState::Conflicted),
            Working::Untracked => Some(FileState::Untracked),
            Working::Ignored => Some(FileState::Ignored),
            Working::Nested => Some(FileState::Nested),
        }
    }
}

impl Repo {
    /// Every change at or below an absolute path, deletions too, sorted as git sorts paths. Edits
    /// that `--assume-unchanged` or `--skip-worktree` hide from git are seen.
    pub fn status(&self, path: &Path) -> Answer<Vec<Change>> {
        Ok(self.full_status(path)?.changes.clone())
    }

    pub fn full_status(&self, path: &Path) -> Answer<Rc<Status>> {
        self.statuses.get(path, || self.work_out_status(path).map(Rc::new))
    }

    /// The changes to files that the index or the last commit holds.
    pub(crate) fn tracked_changes(&self, path: &Path) -> Answer<Vec<Change>> {
        let mut found = self.scan_tracked(path)?.found.clone();
        found.retain(|_, working| *working != Working::Nested);
        self.with_staged(path, found)
    }

    pub(crate) fn describe(&self, change: &Change) -> Answer<Uncommitted> {
        let mut state = change.state().unwrap_or(FileState::Missing);
        if state == FileState::Edited
            && let Some(path) = self.relative(&change.path)
            && let Some(entry) = self.index()?.entries_at(&path).next()
        {
            state = match entry {
                _ if entry.skips_work_tree() => FileState::Skipped,
                _ if entry.is_assumed_unchanged() => FileState::Hidden,
                _ if entry.is_intent_to_add() => FileState::Intended,
                _ => state,
            };
        }
        Ok(Uncommitted { path: change.path.clone(), state })
    }

    fn work_out_status(&self, path: &Path) -> Answer<Status> {
        let tracked = self.scan_tracked(path)?;
        let (mut found, mut status) = (tracked.found.clone(), tracked.rest.clone());
        self.add_strangers(tracked.strangers.clone(), &mut found, &mut status)?;
        Ok(Status { changes: self.with_staged(path, found)?, ..status })
    }

    fn scan_tracked(&self, path: &Path) -> Answer<Rc<Tracked>> {
        self.scans.get(path, || {
            let (mut tracked, mut doubtful) = (Tracked::default(), Vec::new());
            let outside_git_folder =
                |path: &Vec<u8>| !path.split(|&byte| byte == b'/').any(|name| name == b".git");
            let Some(path) = self.relative(path).filter(outside_git_folder) else { return Ok(Rc::default()) };
            for sighting in Scanner::new(self, self.index()?)?.scan(&path)? {
                match sighting {
                    Sighting::Tracked(path, working) => drop(tracked.found.insert(path.to_vec(), working)),
                    Sighting::Remoded(path) => tracked.rest.remoded.push(self.absolute(path)),
                    Sighting::OddMode(path) => tracked.rest.odd_modes.push(self.absolute(path)),
                    Sighting::Unreadable(path) => tracked.rest.unreadable_folders.push(self.absolute(path)),
                    Sighting::OtherBytes(entry) => doubtful.push(entry),
                    Sighting::Stranger { path, is_folder } => tracked.strangers.push((path, is_folder)),
                }
            }
            tracked
                .found
                .extend(self.really_edited(doubtful).map(|entry| (entry.path.to_vec(), Working::Edited)));
            Ok(Rc::new(tracked))
        })
    }

    /// Adds how the index differs from the last commit, at or below the path.
    fn with_staged(&self, path: &Path, mut found: BTreeMap<Vec<u8>, Working>) -> Answer<Vec<Change>> {
        let Some(path) = self.relative(path) else { return Ok(Vec::new()) };
        let all_staged = self.staged()?;
        let from = |start: &[u8]| &all_staged[all_staged.partition_point(|file| *file.path < *start)..];
        let prefix = folder_prefix(&path);
        let at = from(&path).first().filter(|file| file.path == path);
        for file in
            at.into_iter().chain(from(&prefix).iter().take_while(|file| file.path.starts_with(&prefix)))
        {
            found.entry(file.path.clone()).or_insert(Working::Unchanged);
        }
        let change = |(path, working): (Vec<u8>, Working)| Change {
            staged: from(&path).first().filter(|file| file.path == path).cloned(),
            path: self.absolute(&path),
            working,
        };
        Ok(found.into_iter().map(change).collect())
    }

    /// Every path whose working file may differ from a commit, or from nothing, sorted. Ignored files
    /// are left out, and a nested repository stands as its root.
    pub fn changed_since(&self, commit: Option<&str>) -> Answer<Vec<PathBuf>> {
        let tree = |commit| self.tree_id(commit)?.ok_or_else(|| unreadable(format!("{commit} is no commit")));
        let committed = self.compare_trees(commit.map(tree).transpose()?, self.tree_id("HEAD")?, b"")?;
        let mut paths: Vec<_> = committed.iter().map(|file| self.absolute(&file.path)).collect();
        for Change { path, staged, working } in self.status(&self.root)? {
            let counts = match working {
                Working::Ignored => staged.is_some(),
                Working::Nested => !self.ignores(&path)? || self.version_at("HEAD", &path)?.is_some(),
                _ => true,
            };
            paths.extend(counts.then_some(path));
        }
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    /// Sorts what the index does not know into ignored, nested and untracked.
    fn add_strangers(
        &self,
        mut pending: Vec<(Vec<u8>, bool)>,
        found: &mut BTreeMap<Vec<u8>, Working>,
        status: &mut Status,
    ) -> Answer<()> {
        let mut visited = 0;
        while let Some((path, is_folder)) = pending.pop() {
            let absolute = self.absolute(&path);
            visited += 1;
            if visited > limits::FILES_VISITED {
                return Err(Unanswered::TooLarge(limits::FILES_VISITED));
            }
            let working = if is_folder && discover::is_work_tree(&absolute) {
                Working::Nested
            } else if self.is_ignored(&absolute, is_folder)? {
                Working::Ignored
            } else if is_folder {
                let Some(entries) = scan::list(&absolute)? else {
                    status.unreadable_folders.push(absolute);
                    continue;
                };
                for entry in entries {
                    let kind = entry.file_type().map_err(unreadable)?;
                    if scan::can_be_tracked(kind) {
                        pending.push((
                            [&path, &b"/"[..], &bytes_of(&entry.file_name())].concat(),
                            kind.is_dir(),
                        ));
                    }
                }
                status.untracked_folders.push(absolute);
                continue;
            } else {
                Working::Untracked
            };
            // A tracked file that became a folder stays listed as missing.
            found.entry(path).or_insert(working);
        }
        Ok(())
    }
}
