//! Looking at the disk, to find what has changed since the look before.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, UNIX_EPOCH};

use tollbar_model::known_paths::is_temporary;
use tollbar_model::limits::stop::LOOK_STEP_TIME;
use tollbar_model::limits::undo::{PART_BYTES, SESSION_BYTES};
use tollbar_model::{Answer, Repository, Unanswered, World};
use tollbar_repo::{Disk, Repo};

use super::rows::Rows;
use super::version::{Reader, Seen};
use super::{Author, Base, Change, Followed, Keeper, Tree, Version, walk};
use crate::Result;
use crate::call::{Call, Reach, Writes, writes};
use crate::checkpoint::{Keeping, Omission, Precious, filtered_files, is_compiled};

/// A file's time comes from a coarse clock, which may be this far behind.
const CLOCK_TICK_MS: u64 = 20;

impl Tree {
    /// Follows the work trees that a call works in, and returns the roots of the new ones.
    pub fn follow_call(&mut self, disk: &Disk, call: &Call) -> Vec<PathBuf> {
        let runs_in = call.plan.commands.iter().filter(|_| call.reach == Reach::Anything);
        let runs_in = runs_in.filter(|command| writes(command) > Writes::Nothing);
        let written = call.writes().filter_map(|(_, path)| path.parent());
        let places: BTreeSet<&Path> =
            runs_in.filter_map(|command| command.cwd.as_deref()).chain(written).collect();
        let entered = places.into_iter().filter(|place| self.follow_work_tree(disk, place));
        entered.filter_map(|place| disk.work_tree(place)).collect()
    }

    /// Follows the work tree around a path from now on, if the session's work can lie there. Says
    /// whether it is a new one.
    pub fn follow_work_tree(&mut self, disk: &Disk, path: &Path) -> bool {
        let Some(root) = disk.work_tree(path).filter(|root| !self.root.starts_with(root)) else {
            return false;
        };
        let name = self.name_of(&root);
        if self.bases().any(|(known, _)| known == name) {
            return false;
        }
        let common_folder = |root: &Path| Some(disk.repo(root)?.common_folder().canonicalize().ok());
        let is_scratch = || is_temporary(&root, disk) && !is_temporary(&self.root, disk);
        let is_work = if root.starts_with(&self.root) {
            !walk::is_byproduct(&self.root, &root)
        } else {
            !is_scratch() || common_folder(&root) == common_folder(&self.root)
        };
        if is_work {
            self.unsaved.bases.insert(name, Base::at(disk, &root, "HEAD"));
        }
        is_work
    }

    /// Looks at every file that no ignore rule covers, and at all that were looked at before.
    pub fn look(&mut self, disk: &Disk) -> Result<Vec<Change>> {
        let listed = self.list(disk)?;
        let (precious, filtered) = self.list_for_checkpoint(disk)?;
        let listing = self.files.listing(&self.journal);
        let mut known = self.files.all(&listing, &self.unsaved.rows);
        let (mut reader, mut found) = (self.reader(), Found::default());
        reader.left_out.extend(precious.left_out.iter().map(|(path, why)| (self.name_of(path), Some(*why))));
        let unlisted =
            precious.files.iter().map(|path| (path, true)).chain(filtered.iter().map(|path| (path, false)));
        for (path, ignored) in unlisted {
            let name = self.name_of(path);
            let is_new = !known.contains_key(&*name) && !listed.contains_key(&name);
            if is_new && !(ignored && is_compiled(path)) {
                let file = Followed { ignored, filtered: !ignored, ..self.as_committed(disk, &name, path) };
                reader
                    .look(&name, path, "")
                    .into_iter()
                    .for_each(|now| found.update(&name, file.clone(), now, ignored));
            }
        }
        for (name, path) in &listed {
            let row = known.remove(name.as_str());
            let Some(now) = reader.look(name, path, row.as_ref().map_or("", |row| row.unignored_stamp()))
            else {
                continue;
            };
            let file = row.and_then(|row| row.parse()).unwrap_or_else(|| self.as_committed(disk, name, path));
            found.update(
                name,
                Followed { filtered: file.filtered || filtered.contains(path), ..file },
                now,
                false,
            );
        }
        for (name, file) in known.into_iter().filter_map(|(name, row)| Some((name, row.parse()?))) {
            let (root, base) = self.base_of(name);
            let has_git = matches!(base, Base::Commit(_));
            // Nothing can be tested in a work tree that has been removed.
            let is_left = !root.is_empty() && !self.absolute(root).join(".git").exists();
            if has_git && !is_left && !file.base.is_missing() && !file.ignored && !file.filtered {
                // Only git knows that a file with converted line ends is unchanged.
                let now = file.base.clone().into();
                found.update(name, file, now, false);
            } else {
                let now =
                    reader.look(name, &self.absolute(name), &file.now.stamp).unwrap_or(file.now.clone());
                let ignored =
                    file.ignored || is_left || has_git && !file.filtered && !now.version.is_missing();
                found.update(name, file, now, ignored);
            }
        }
        reader.finish(&self.journal);
        self.unsaved.rows.extend(found.rows);
        if self.keeper.takes_checkpoints {
            self.date_arrivals(&mut found.changes);
            self.note_hidden(disk)?;
        }
        Ok(found.changes)
    }

    fn reader(&self) -> Reader<'_> {
        let is_spent =
            self.keeper.takes_checkpoints && self.journal.summary::<Keeping>().bytes > SESSION_BYTES;
        let largest = if is_spent { PART_BYTES } else { self.keeper.largest };
        Reader::new(&self.journal.contents, Keeper { largest, ..self.keeper })
    }

    /// What a checkpoint must hold, though git does not list it: precious ignored files, and at a work
    /// tree's first look its filtered files.
    fn list_for_checkpoint(&mut self, disk: &Disk) -> Answer<(Precious, BTreeSet<PathBuf>)> {
        let (mut precious, mut filtered) = (Precious::default(), BTreeSet::new());
        let bases = self.bases().filter(|_| self.keeper.takes_checkpoints);
        for (name, base) in bases.map(|(name, base)| (name.to_owned(), base.clone())).collect::<Vec<_>>() {
            let root = self.absolute(&name);
            match (&base, disk.repo(&root).filter(|repository| repository.root() == root)) {
                (Base::TooLarge, _) => precious.left_out.push((root, Omission::TooManyFiles)),
                (Base::Commit(_), Some(repository)) => {
                    precious.add_from(&repository)?;
                    if !self.files.surveyed.contains(&name) {
                        filtered.extend(filtered_files(&repository)?);
                        self.unsaved.surveyed.push(name.clone());
                        self.unsaved.bases.insert(name, base);
                    }
                }
                _ => {}
            }
        }
        Ok((precious, filtered))
    }

    /// Looks at these files alone, ignored or not.
    pub fn look_at(&mut self, disk: &Disk, paths: &[PathBuf]) -> Vec<Change> {
        let (mut reader, mut found) = (self.reader(), Found::default());
        let named: BTreeMap<_, _> = paths
            .iter()
            .filter(|_| !self.is_told())
            .filter_map(|path| Some((self.relative(path)?, path)))
            .collect();
        for (name, path) in named {
            let file = self.get(&name).unwrap_or_else(|| {
                let file = self.as_committed(disk, &name, path);
                let ignored = walk::is_byproduct(&self.absolute(self.base_of(&name).0), path)
                    || file.base.is_missing() && is_ignored(disk, path);
                Followed { ignored, ..file }
            });
            if let Some(now) = reader.look(&name, path, &file.now.stamp) {
                let ignored = file.ignored;
                found.update(&name, file, now, ignored);
            }
        }
        reader.finish(&self.journal);
        self.unsaved.rows.extend(found.rows);
        found.changes
    }

    /// Looks at those of these files that [`Tree::look`] does not find by itself.
    pub fn look_at_unlisted(&mut self, disk: &Disk, mut paths: Vec<PathBuf>) -> Vec<Change> {
        let is_tracked = |path: &Path| disk.repo(path).is_some_and(|repository| repository.has_entry(path));
        paths.retain(|path| self.is_too_large() || !is_tracked(path) && is_ignored(disk, path));
        self.look_at(disk, &paths)
    }

    /// The row of a file that is not followed yet.
    pub fn as_committed(&self, disk: &Disk, name: &str, path: &Path) -> Followed {
        let base = match self.base_of(name) {
            (root, Base::Commit(Some(commit))) => disk
                .repo(&self.absolute(root))
                .map(|repository| Version::in_commit(&repository, commit, path)),
            _ => None,
        };
        let base = base.unwrap_or_default();
        Followed { now: base.clone().into(), base, ..Followed::default() }
    }

    /// The files that may differ from their work tree's base, by name.
    fn list(&mut self, disk: &Disk) -> Answer<BTreeMap<String, PathBuf>> {
        let mut listed = BTreeMap::new();
        let mut pending: Vec<String> = self.bases().map(|(name, _)| name.to_owned()).collect();
        while let Some(name) = pending.pop() {
            let paths = match self.list_work_tree(disk, &name) {
                Err(Unanswered::TooLarge(_)) => {
                    self.unsaved.bases.insert(name, Base::TooLarge);
                    continue;
                }
                paths => paths?,
            };
            for path in paths.files {
                let file = self.name_of(&path);
                if self.base_of(&file).0 == name {
                    listed.insert(file, path);
                }
            }
            for inner in paths.inner_repositories {
                pending.extend(self.follow_work_tree(disk, &inner).then(|| self.name_of(&inner)));
            }
        }
        Ok(listed)
    }

    fn list_work_tree(&mut self, disk: &Disk, name: &str) -> Answer<walk::Listed> {
        let root = self.absolute(name);
        let repository = disk.repo(&root).filter(|repository| repository.root() == root);
        match (self.base_of(name).1.clone(), repository) {
            (Base::Commit(commit), Some(repository)) => {
                let commit = self.surviving_base(&repository, name, commit)?;
                walk::changed_files(&repository, commit.as_deref())
            }
            (Base::Commit(_), None) if name.is_empty() => {
                Err(Unanswered::Unreadable("its repository cannot be opened".into()))
            }
            (Base::NoGit, _) => {
                let is_first = self.files.is_empty();
                walk::all_files(&root, is_first.then(|| Instant::now() + LOOK_STEP_TIME))
            }
            (Base::Commit(_), None) | (Base::TooLarge | Base::Told, _) => Ok(walk::Listed::default()),
        }
    }

    /// Moves the base to the present commit if git has pruned it, as after an amendment and a `gc`.
    fn surviving_base(
        &mut self,
        repository: &Repo,
        name: &str,
        commit: Option<String>,
    ) -> Answer<Option<String>> {
        let pruned = match commit {
            Some(commit) if repository.resolve(&commit)?.is_none() => {
                Version { commit: Some(commit), ..Version::unread("pruned") }
            }
            commit => return Ok(commit),
        };
        let head = repository.resolve("HEAD")?;
        self.unsaved.bases.insert(name.to_owned(), Base::Commit(head.clone()));
        // Only its time shows a file that was changed and committed since the last look.
        let looked_at =
            UNIX_EPOCH + Duration::from_millis(self.files.active_at.saturating_sub(CLOCK_TICK_MS));
        for path in repository.tracked(repository.root())? {
            let file = self.name_of(&path);
            let is_newer =
                path.symlink_metadata().and_then(|found| found.modified()).is_ok_and(|time| time > looked_at);
            if is_newer && self.get(&file).is_none() {
                self.put(file, Followed { now: pruned.clone().into(), ..Followed::default() });
            }
        }
        self.rewrite_rows(name, |path, file| {
            file.base =
                head.as_ref().map(|head| Version::in_commit(repository, head, path)).unwrap_or_default();
        });
        Ok(head)
    }

    fn rewrite_rows(&mut self, root: &str, rewrite: impl Fn(&Path, &mut Followed)) {
        let listing = self.files.listing(&self.journal);
        let rows = self.files.all(&listing, &self.unsaved.rows).into_iter();
        let rewritten = rows.filter(|(name, _)| self.base_of(name).0 == root).map(|(name, row)| {
            let mut file = row.parse();
            file.iter_mut().for_each(|file| rewrite(&self.absolute(name), file));
            (name.to_owned(), file)
        });
        let rewritten: Rows = rewritten.collect();
        self.unsaved.rows.extend(rewritten);
    }
}

/// Where that cannot be told, the file counts as work.
fn is_ignored(disk: &Disk, path: &Path) -> bool {
    disk.repo(path).is_some_and(|repository| repository.ignores(path) == Ok(true))
}

#[derive(Default)]
struct Found {
    rows: Rows,
    changes: Vec<Change>,
}

impl Found {
    fn update(&mut self, name: &str, file: Followed, mut now: Seen, ignored: bool) {
        if now.version.id == file.base.id {
            now.version.commit.clone_from(&file.base.commit);
        }
        let catches_up = now.catches_up_on(&file.now);
        let is_changed = !catches_up && !now.version.is_same(&file.now.version) || ignored != file.ignored;
        if is_changed {
            let (before, after) = (file.now.version.clone(), now.version.clone());
            self.changes.push(Change {
                path: name.to_owned(),
                before,
                after,
                author: Author::Other,
                ignored,
                arrived: None,
            });
        }
        if is_changed || catches_up || now.stamp != file.now.stamp && !now.version.is_same(&file.base) {
            self.rows.insert(name.to_owned(), Some(Followed { now, ignored, ..file }));
        }
    }
}
