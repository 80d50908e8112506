//! The index during the call: staging, unstaging, and what a commit takes from it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use tollbar_model::{
    ChangeKind, CommitDraft, Content, FileState, Files, Foresight, GitOp, Indexed, Kind, Reach,
};
use tollbar_shell::machine::{Holder, IndexChange, Save, entries_at};

use super::Git;
use super::heads::NOTHING;

pub type IndexChanges = BTreeMap<PathBuf, IndexChange>;

/// An entry that preserves no working file.
pub fn plain(entry: Indexed) -> IndexChange {
    IndexChange { entry, preserves: None, is_certain: true }
}

pub fn is_chosen(file: &Path, paths: &BTreeSet<&Path>) -> bool {
    file.ancestors().any(|path| paths.contains(path))
}

impl Git<'_, '_> {
    /// The entries that staging the files at these paths would make.
    pub(super) fn staging(&mut self, paths: &[PathBuf], reach: Reach) -> IndexChanges {
        let edited: BTreeSet<_> = self.m.edited_unknowably().map(Path::to_owned).collect();
        let (mut changes, memory) = (IndexChanges::new(), self.memory());
        let mut is_partial = self.m.is_disturbed();
        for file in paths.iter().flat_map(|path| self.survey(path, reach)).collect::<Vec<_>>() {
            let is_left_out = match file.state {
                FileState::Ignored => reach != Reach::Everything,
                // Git cannot read an unlisted folder either.
                FileState::Untracked => self.m.kind(&file.path) == Some(Kind::Folder),
                state => matches!(state, FileState::Hidden | FileState::Skipped | FileState::Nested),
            };
            if is_left_out {
                // Git stages nothing at all if an inner repository has no commit.
                self.may_refuse |= file.state == FileState::Nested && !self.is_submodule(&file.path);
                continue;
            }
            let mut entry = self.m.working_file(&file.path);
            let mut preserves = memory.loose.contains_key(&file.path).then(|| file.path.clone());
            if let Indexed::Working { content, original } = &mut entry {
                if edited.contains(&file.path) && matches!(content, Content::CopyOf(_)) {
                    *content = Content::Unknown;
                }
                is_partial |= matches!(content, Content::Partly(_) | Content::Unknown);
                preserves = original.clone();
            }
            changes.insert(file.path, IndexChange { entry, preserves, is_certain: true });
        }
        if is_partial {
            self.lose_foresight();
        }
        changes
    }

    /// What cannot be read while staging matters only to a later commit.
    pub(super) fn stage(&mut self, paths: Vec<PathBuf>, reach: Reach, is_certain: bool) {
        let mut changes = self.staging(&paths, reach);
        let is_certain = is_certain && self.m.var("GIT_INDEX_FILE").is_none();
        changes.values_mut().for_each(|change| change.is_certain = is_certain);
        let foresight = self.doubt.take().map_or(Foresight::Complete, Foresight::Failed);
        self.remember(|memory| {
            memory.index.extend(changes);
            memory.foresight = memory.foresight.clone().or_worse(foresight);
        });
        self.emit(GitOp::Add { paths, reach });
    }

    /// The index gains content that cannot be known beforehand.
    pub(super) fn lose_foresight(&mut self) {
        self.remember(|memory| memory.foresight = memory.foresight.clone().or_worse(Foresight::Partial));
    }

    /// The changes to the index from before the call that make it a revision's.
    fn index_of(&mut self, revision: &str) -> IndexChanges {
        if let Some(committed) = self.memory().last_commit.clone().filter(|_| revision == "HEAD") {
            return committed;
        }
        let revision = self.revision(revision);
        // A revision that is not there yet, or cannot be worked out, may have any file or lack it.
        let is_unknown = revision != NOTHING
            && self.ask(|it| Ok(it.resolve(&revision)?.is_none() && it.resolve("HEAD")?.is_some()));
        let entry = |kind| match kind {
            ChangeKind::Removed if !is_unknown => plain(Indexed::Absent),
            _ => IndexChange { is_certain: !is_unknown, ..plain(Indexed::Committed) },
        };
        let differences = self.ask(|it| it.differences(&revision)).into_iter();
        differences.map(|change| (change.path, entry(change.kind))).collect()
    }

    /// Gives the entries at these paths a revision's versions.
    pub(super) fn reset_index(&mut self, paths: &[PathBuf], revision: &str) {
        let (chosen, target) = (paths.iter().map(PathBuf::as_path).collect(), self.index_of(revision));
        self.remember(|memory| {
            memory.index.retain(|file, _| !is_chosen(file, &chosen));
            memory.index.extend(target.into_iter().filter(|(file, _)| is_chosen(file, &chosen)));
        });
        self.emit(GitOp::Unstage { paths: paths.to_vec() });
    }

    /// Removes the entries at these paths, and returns their files.
    pub(super) fn untrack(&mut self, paths: Vec<PathBuf>) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for path in &paths {
            files.extend(self.ask(|it| it.tracked(path)));
            files.extend(entries_at(&self.memory().index, path).map(|(file, _)| file.clone()));
        }
        files.retain(|file| self.tracks(file));
        self.remember(|memory| {
            memory.index.extend(files.iter().map(|file| (file.clone(), plain(Indexed::Absent))))
        });
        self.emit(GitOp::Untrack { paths });
        files
    }

    /// What was staged before the call and still is, by path.
    pub(super) fn staged_before(&mut self, index: &IndexChanges) -> Vec<PathBuf> {
        let staged = self.ask(|it| it.differences("HEAD")).into_iter();
        let staged = staged.filter(|change| change.kind != ChangeKind::Added).map(|change| change.path);
        staged.filter(|path| !index.contains_key(path)).collect()
    }

    /// Commits the index or, with `only`, the working files at these paths.
    pub(super) fn commit(&mut self, only: Option<&[PathBuf]>, amend: bool, message: &str) {
        let index = match only {
            Some(paths) => {
                let (mut index, taken) = (self.index_of("HEAD"), self.staging(paths, Reach::Tracked));
                index.extend(taken.clone());
                self.remember(|memory| memory.index.extend(taken));
                index
            }
            None => self.memory().index.clone(),
        };
        let staged = self.staged_before(&index).into_iter().map(|path| (path.clone(), (Files::Staged, path)));
        let certain = index.iter().filter(|(_, change)| change.is_certain);
        let added =
            certain.filter_map(|(at, change)| Some((change.preserves.clone()?, (Files::All, at.clone()))));
        let (files, heads) = (Rc::new(staged.chain(added).collect()), self.heads());
        if let [head] = &heads[..] {
            self.memory()
                .refs
                .get("MERGE_HEAD")
                .into_iter()
                .flatten()
                .for_each(|merged| self.hold(head, merged));
        }
        let save = Save { is_certain: heads.len() == 1, holder: Holder::Refs(heads), files };
        self.remember(|memory| {
            memory.saves.push(save);
            memory.last_commit = Some(index.clone());
        });
        self.emit_commit(&index, amend, message);
    }

    pub(super) fn emit_commit(&mut self, index: &IndexChanges, amend: bool, message: &str) {
        let Some(location) = self.location() else { return };
        let foresight = self.doubt.take().map_or(Foresight::Complete, Foresight::Failed);
        let draft = CommitDraft {
            existed: location.repository.is_some(),
            root: location.root,
            git_folder: location.git_folder,
            index: index.iter().map(|(path, change)| (path.clone(), change.entry.clone())).collect(),
            foresight: self.memory().foresight.clone().or_worse(foresight),
        };
        self.emit(GitOp::Commit { draft, amend, message: self.m.show(message) });
    }
}
