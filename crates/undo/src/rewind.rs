//! Turns a moment of a session into a snapshot, which [`Undo`](crate::Undo) then restores like any other.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use tollbar_model::Repository;
use tollbar_repo::platform::path_of;
use tollbar_repo::{Disk, Repo};
use tollbar_session::{Change, Changed, Tree, Version, names};

use crate::checkpoint::GitCheckpoint;
use crate::restore::{return_objects, stages_of, version_in};
use crate::snapshot::{Access, FileSource, IndexRecord, PathRecord, RepoRecord, State, Target};
use crate::survey::{OPERATION_FILES, stages_at};
use crate::timeline::Dated;
use crate::{Error, PastCall, Result, Snapshot, Store, Timeline, platform};

/// The moment to go back to.
#[derive(Debug, Clone, Copy)]
pub enum Point {
    Start,
    /// In milliseconds since 1970.
    Time(u64),
    /// Right before the call at this offset of the journal.
    Call(u64),
}

impl Point {
    /// `happened` is when someone else made the change, which a look found only later.
    fn precedes<T>(self, record: &Dated<T>, happened: Option<u64>) -> bool {
        match self {
            Self::Start => true,
            Self::Time(time) => record.at > time && happened.is_none_or(|happened| happened > time),
            Self::Call(offset) => record.offset > offset,
        }
    }
}

impl Timeline {
    /// How all that the session has changed since then was at that point.
    pub fn snapshot_at(&self, store: &Store, point: Point, command: &str) -> Result<Snapshot> {
        let tree = self.tree.as_ref().ok_or_else(|| Error::NoCheckpoints(self.session.clone()))?;
        let time = match point {
            Point::Start => self.span.0,
            Point::Time(time) => time,
            Point::Call(offset) => self.call_before(offset + 1, None).map_or(self.span.0, |call| call.at),
        };
        let mut snapshot =
            Snapshot { time: time * 1000, complete: true, ..Snapshot::new(tree.root(), command) };
        let disk = Disk::new();
        for (name, _) in tree.bases() {
            let root = tree.absolute(name);
            if let Some(repo) = disk.repo(&root).filter(|repo| repo.root() == root) {
                self.add_repository(&mut snapshot, store, &repo, name, point)?;
            }
        }
        let files = self.versions_at(point).into_iter();
        add_files(&mut snapshot, store, tree, &disk, files.collect(), time);
        Ok(snapshot)
    }

    /// What the session has done beyond this machine since then.
    pub fn irreversible_since(&self, point: Point) -> impl Iterator<Item = &PastCall> {
        let is_since = move |call: &&Dated<PastCall>| match point {
            Point::Call(offset) => call.offset >= offset,
            _ => point.precedes(call, None),
        };
        let calls = self.calls.iter().filter(is_since).map(|call| &call.record);
        calls.filter(|call| call.may_have_run() && !call.outward.acts.is_empty())
    }

    fn versions_at(&self, point: Point) -> BTreeMap<&str, &Version> {
        let (mut versions, mut own) = (BTreeMap::new(), HashSet::new());
        for changed in &self.changes {
            let real = changed.record.changes.iter().filter(|change| !change.before.is_same(&change.after));
            for change in real {
                let happened = (!change.author.is_session()).then_some(change.after.changed);
                if point.precedes(changed, happened) && !self.only_came_into_view(changed, change) {
                    versions.entry(&*change.path).or_insert(&change.before);
                    own.extend(change.author.is_session().then_some(&*change.path));
                }
            }
        }
        versions.retain(|name, _| own.contains(name));
        versions
    }

    /// A file that was in its place before the call that seems to have made it, or before the session, was
    /// only hidden, as by an ignore rule.
    fn only_came_into_view(&self, changed: &Dated<Changed>, change: &Change) -> bool {
        let written = change.arrived.unwrap_or(change.after.changed);
        let key = changed.record.call.as_deref().filter(|_| change.before.is_missing());
        let began = key
            .and_then(|key| self.call_before(changed.offset, Some(key)))
            .map_or(self.span.0, |call| call.at);
        change.author.is_session() && written > 0 && written + clock_slack(written) < began
    }

    fn add_repository(
        &self,
        snapshot: &mut Snapshot,
        store: &Store,
        repo: &Repo,
        name: &str,
        point: Point,
    ) -> Result<()> {
        let all: Vec<_> = self.git.iter().filter(|checkpoint| checkpoint.record.root == name).collect();
        let is_later = |checkpoint: &&Dated<GitCheckpoint>| {
            point.precedes(checkpoint, (!checkpoint.record.by_session).then_some(checkpoint.record.written))
        };
        let Some(after_first) = all.get(1..) else { return Ok(()) };
        let (earlier, later) =
            all.split_at(1 + after_first.iter().position(is_later).unwrap_or(after_first.len()));
        let then = &earlier[earlier.len() - 1].record.position;
        let has_moved = all[earlier.len() - 1..]
            .windows(2)
            .any(|pair| pair[1].record.by_session && pair[1].record.position != pair[0].record.position);
        return_objects(store, repo, all.iter().flat_map(|checkpoint| &checkpoint.record.objects))?;

        let mut record = RepoRecord { root: repo.root().to_owned(), head: then.tip, ..RepoRecord::default() };
        let staged: BTreeMap<_, _> =
            earlier.iter().flat_map(|checkpoint| &checkpoint.record.staged).collect();
        let own = later.iter().filter(|checkpoint| checkpoint.record.by_session);
        let mut entries: BTreeSet<_> = own.flat_map(|checkpoint| checkpoint.record.staged.keys()).collect();
        if has_moved {
            entries.extend(staged.iter().filter(|(_, stages)| stages.is_some()).map(|(name, _)| *name));
            let tip = then.tip.map_or(Target::Unborn, Target::Object);
            record.refs.insert("HEAD".into(), then.branch.clone().map_or(tip.clone(), Target::Ref));
            record.refs.extend(then.branch.clone().map(|branch| (branch, tip)));
            let notes = OPERATION_FILES.split(' ').filter(|_| !then.mid_operation);
            notes.for_each(|name| add_as_absent(&repo.git_folder().join(name), &mut snapshot.paths));
        }
        for name in entries {
            let path = repo.root().join(names::unescape(name));
            let stages = match staged.get(name) {
                Some(Some(stages)) => stages.clone(),
                _ => stages_of(version_in(repo, then.tip, &path)?, &stages_at(repo, &path)?),
            };
            record.index.push(IndexRecord { path, stages, unique: false });
        }
        snapshot.repositories.push(record);
        Ok(())
    }
}

/// A disk's clock lags behind the system's, and some count whole seconds.
fn clock_slack(milliseconds: u64) -> u64 {
    if milliseconds.is_multiple_of(1000) { 2000 } else { 50 }
}

fn add_as_absent(path: &Path, records: &mut Vec<PathRecord>) {
    records.push(PathRecord { path: path.to_owned(), state: State::Absent, unique: true });
    let inside = path.read_dir().into_iter().flatten().flatten().filter(|_| !path.is_symlink());
    inside.for_each(|entry| add_as_absent(&entry.path(), records));
}

/// Adds these versions of files, and the folders around them. A folder that was made after `time` goes
/// if nothing is left in it.
pub(crate) fn add_files(
    snapshot: &mut Snapshot,
    store: &Store,
    tree: &Tree,
    disk: &Disk,
    files: Vec<(&str, &Version)>,
    time: u64,
) {
    let mut states = BTreeMap::new();
    for (name, version) in files {
        let path = tree.absolute(name);
        match state_of(store, tree, disk, name, version) {
            Some(state) => drop(states.insert(path, state)),
            None => snapshot.unkept.push(path),
        }
    }
    let since = UNIX_EPOCH + Duration::from_millis(time.saturating_sub(clock_slack(1)));
    let (mut needed, mut emptied) = (BTreeSet::<PathBuf>::new(), BTreeSet::<PathBuf>::new());
    for (path, state) in &states {
        let folders = path.ancestors().skip(1).take_while(|folder| !tree.root().starts_with(folder));
        if !matches!(state, State::Absent) {
            needed.extend(folders.map(Path::to_owned));
            continue;
        }
        // A file that has a new path and is itself untouched came with a folder that was renamed.
        let came_along = path.symlink_metadata().is_ok_and(|found| platform::changed(&found) < Some(since));
        let is_new = |found: Metadata| {
            found.is_dir() && (came_along || !found.created().is_ok_and(|made| made < since))
        };
        emptied
            .extend(folders.filter(|folder| folder.symlink_metadata().is_ok_and(is_new)).map(Path::to_owned));
    }
    for folder in emptied.difference(&needed) {
        states.entry(folder.clone()).or_insert(State::Absent);
    }
    // A file that the session put in a folder's place makes way.
    for folder in needed {
        states.entry(folder).and_modify(|state| *state = State::Folder(None));
    }
    snapshot.paths.extend(states.into_iter().map(|(path, state)| PathRecord { path, state, unique: true }));
}

/// `None` if the content was not kept.
fn state_of(store: &Store, tree: &Tree, disk: &Disk, name: &str, version: &Version) -> Option<State> {
    let path = tree.absolute(name);
    // A commit that git had pruned when the file was looked at may be back by now.
    let commit = version.commit.as_ref().filter(|_| version.is_unread()).zip(disk.repo(path.parent()?));
    let version = &commit.map_or(version.clone(), |(commit, repo)| Version::in_commit(&repo, commit, &path));
    if version.is_missing() {
        return Some(State::Absent);
    } else if version.is_link() {
        return Some(State::Link(path_of(&tree.read(name, version).ok()?)));
    }
    let source = match &version.commit {
        _ if store.contents.open(&version.id).is_ok() => FileSource::Kept(version.id.clone()),
        Some(commit) => FileSource::Committed {
            blob: disk.repo(path.parent()?)?.version_at(commit, &path).ok()??.id,
            size: None,
        },
        None => return None,
    };
    // Journals name no owners, so a file keeps the one that it, or its folder, has now.
    let owner = path.ancestors().find_map(|path| platform::access(&path.symlink_metadata().ok()?).owner);
    Some(State::File { access: Access { mode: version.mode & 0o7777, owner }, source })
}
