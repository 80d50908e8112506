//! The working files as git sees them at this point of the call, and throwing them away.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use tollbar_model::known_paths::{Credential, credential};
use tollbar_model::{
    ChangeKind, Destruction, FileState, Files, GitOp, Ignores, Indexed, Kind, Reach, Unanswered, limits,
    text, word_bytes,
};
use tollbar_shell::machine::{Source, entries_at, is_known};

use super::{Git, word};

/// A path that may differ from the last commit.
#[derive(Clone)]
pub struct Candidate {
    pub path: PathBuf,
    /// A tracked file that the call has changed counts as `Edited`, or as `Missing`.
    pub state: FileState,
    /// Whether the repository as it was before the call tells all about it.
    pub is_as_before: bool,
}

/// Whether git overwrites untracked files that are in its way. It always overwrites ignored ones.
#[derive(Clone, Copy, PartialEq)]
pub enum Untracked {
    Refuse,
    Overwrite,
}

impl<'w> Git<'_, 'w> {
    /// What `git status` would list at or below a path. An ignored folder is one entry, unless `reach`
    /// takes ignored files.
    pub(super) fn survey(&mut self, top: &Path, reach: Reach) -> Vec<Candidate> {
        let listed =
            self.ask(|it| if reach == Reach::Tracked { it.edited(top) } else { it.uncommitted(top) });
        let missing = listed.iter().filter(|file| file.state == FileState::Missing);
        let missing: HashSet<_> = missing.map(|file| file.path.clone()).collect();
        let mut pending: BTreeMap<_, _> =
            listed.into_iter().map(|file| (file.path, Some(file.state))).collect();
        let memory = self.memory();
        let mut changed = self.m.touched(top);
        changed.extend(self.repository().is_none().then(|| top.to_owned()));
        for path in changed.clone() {
            changed.extend(self.ask(|it| it.tracked(&path)));
        }
        changed.extend(entries_at(&memory.index, top).map(|(path, _)| path.clone()));
        changed.extend(entries_at(&memory.loose, top).map(|(path, _)| path.clone()));
        pending.extend(changed.into_iter().map(|path| (path, None)));

        let rules_changed = reach != Reach::Tracked && !self.changed_ignore_files().is_empty();
        let (root, mut ignores) = (self.root().unwrap_or_default(), None);
        let (mut found, mut visited) = (Vec::new(), 0);
        while let Some((path, before)) = pending.pop_first() {
            let in_git_folder =
                path.strip_prefix(&root).is_ok_and(|rest| rest.iter().any(|name| name == ".git"));
            let must_enter = |state| state == FileState::Ignored && reach == Reach::Everything;
            let still_holds = |state: FileState| state.is_tracked() || !rules_changed && !must_enter(state);
            if in_git_folder || self.m.is_as_committed(&path) {
                continue;
            } else if let Some(state) =
                before.filter(|&state| still_holds(state) && self.m.is_untouched(&path))
            {
                found.push(Candidate { path, state, is_as_before: true });
                continue;
            }
            let kind = self.m.kind(&path);
            let is_folder = kind == Some(Kind::Folder);
            let was_file =
                || memory.index.get(&path).map_or(missing.contains(&path), |it| it.entry != Indexed::Absent);
            if is_folder && was_file() && self.m.kind(&path.join(".git")).is_none() {
                found.push(Candidate { path: path.clone(), state: FileState::Missing, is_as_before: false });
            }
            let state = if is_folder && path != root && self.m.kind(&path.join(".git")).is_some() {
                FileState::Nested
            } else if !is_folder && self.tracks(&path) {
                if kind.is_some() { FileState::Edited } else { FileState::Missing }
            } else if reach == Reach::Tracked || kind.is_none() && !memory.loose.contains_key(&path) {
                continue;
            } else if ignores.get_or_insert_with(|| self.ignores()).covers(&path, is_folder) {
                FileState::Ignored
            } else {
                FileState::Untracked
            };
            if !is_folder || state == FileState::Nested || state == FileState::Ignored && !must_enter(state) {
                found.push(Candidate { path, state, is_as_before: false });
                continue;
            }
            let listing = self.m.origin(&path).map_or(Ok(Vec::new()), |origin| self.m.world.list(&origin));
            for (name, _) in self.know(listing) {
                pending.entry(path.join(name)).or_default();
                visited += 1;
            }
            if visited > limits::FILES_VISITED {
                return self.know(Err(Unanswered::TooLarge(limits::FILES_VISITED)));
            }
        }
        found
    }

    pub(super) fn tracks(&mut self, file: &Path) -> bool {
        let memory = self.memory();
        match memory.index.get(file) {
            Some(change) => change.entry != Indexed::Absent,
            // A clone that the call has made may track anything.
            None if self.repository().is_none() => !memory.is_new,
            None => self.ask(|it| it.tracked(file)).first().is_some_and(|first| first == file),
        }
    }

    /// Whether git tracks the file only if a step that may have failed has staged it.
    pub(super) fn may_be_untracked(&mut self, file: &Path) -> bool {
        self.memory().index.get(file).is_some_and(|change| !change.is_certain)
            && self.ask(|it| it.tracked(file)).is_empty()
    }

    /// The ignore files that the call has changed, with what is known of their text.
    fn changed_ignore_files(&mut self) -> HashMap<PathBuf, String> {
        let touched = self.root().map(|root| self.m.touched(&root)).unwrap_or_default();
        let files =
            touched.into_iter().filter(|path| path.ends_with(".gitignore") || path.ends_with("info/exclude"));
        files.map(|file| (file.clone(), self.m.peek(&word(&file)).unwrap_or_default())).collect()
    }

    /// Whether the call has written rules of which the text is not known.
    pub(super) fn has_unknown_ignore_rules(&mut self) -> bool {
        !self.changed_ignore_files().values().all(|text| is_known(text))
    }

    pub(super) fn ignores(&mut self) -> Ignores<'w> {
        let (world, changed) = (self.m.world, self.changed_ignore_files());
        let settings = self.location().map(|location| location.settings(world).ignore_settings());
        let mut settings = self.know(settings.unwrap_or_else(|| Ok(Default::default())));
        settings.excludes_file = self.config("core.excludesFile");
        let read = move |file: &Path| match changed.get(file) {
            Some(text) => Ok(word_bytes(text).into_owned()),
            None => world.read(file).map(Option::unwrap_or_default),
        };
        Ignores::new(&self.root().unwrap_or_default(), settings, read)
    }

    /// Throws away the chosen files at or below a path, and returns what they were.
    pub(super) fn discard(&mut self, top: &Path, files: Files) -> Vec<Candidate> {
        let Some(location) = self.location().filter(|location| location.root != location.git_folder) else {
            return Vec::new();
        };
        if self.m.kind(&location.git_folder).is_none() {
            return Vec::new();
        } else if !location.is_apart {
            self.m.destroy(top, files, Destruction::Discard);
        }
        let takes_tracked = matches!(files, Files::Tracked | Files::Unstaged);
        let mut chosen = match files {
            Files::Staged => return Vec::new(),
            _ => self.survey(top, if takes_tracked { Reach::Tracked } else { Reach::Unignored }),
        };
        let memory = self.memory();
        chosen.retain(|file| {
            let staged = memory.index.get(&file.path);
            let preserves =
                |original| staged.is_some_and(|it| it.is_certain && it.preserves == Some(original));
            let is_unsure = staged.is_some_and(|staged| !staged.is_certain) && files == Files::Untracked;
            (file.state.is_among(files) || is_unsure || takes_tracked && file.state == FileState::Missing)
                && !(files == Files::Unstaged && self.m.origin(&file.path).is_some_and(preserves))
        });
        chosen.iter().filter(|file| !file.is_as_before || location.is_apart).for_each(|file| self.lose(file));
        if takes_tracked {
            let missing =
                chosen.iter().filter(|file| self.m.kind(&file.path).is_none_or(|kind| kind == Kind::Folder));
            let missing: Vec<_> = missing.map(|file| file.path.clone()).collect();
            self.make_room(&missing, None, Untracked::Overwrite);
            self.in_submodules(top, |git, commit| git.force(commit));
        }
        chosen
    }

    /// Records the loss of one candidate.
    pub(super) fn lose(&mut self, file: &Candidate) {
        let is_told_by_state =
            file.is_as_before && self.location().is_some_and(|location| !location.is_apart);
        let files = match file.state {
            FileState::Untracked if is_told_by_state => Files::Untracked,
            FileState::Ignored if is_told_by_state => Files::Ignored,
            _ => Files::All,
        };
        self.m.destroy(&file.path, files, Destruction::Discard);
    }

    /// Throws away untracked or ignored files, and notes that they are gone.
    pub(super) fn remove_strangers(&mut self, top: &Path, files: Files) {
        let removed = self.discard(top, files).into_iter().map(|file| (file.path, None)).collect();
        self.m.replace_files(removed, false);
    }

    /// The texts that a revision has for these files, read only if something needs them.
    pub(super) fn texts_in(&mut self, revision: &str, files: Vec<PathBuf>) -> Vec<(PathBuf, Option<String>)> {
        let (repository, revision) = (self.repository(), self.revision(revision));
        let committed = self.memory().last_commit.clone().unwrap_or_default();
        let stored = self.m.unknown_from(vec![Source::Revision]);
        let text = |path: PathBuf| {
            let (repository, revision, file) = (repository.clone(), revision.clone(), path.clone());
            let text = match committed.get(&path).map(|change| &change.entry) {
                Some(Indexed::Absent) => None,
                Some(Indexed::Working { .. }) => Some(stored.clone()),
                _ if credential(&path, None) == Some(Credential::Store) => {
                    Some(self.m.unknown_from(vec![Source::Credential("a private key or a credential store")]))
                }
                _ if !self.ask(|it| it.holds(&revision, &path)) => None,
                _ => Some(self.m.lazily(&[&stored], move |_| {
                    Some(text::decode(&repository.as_ref()?.blob(&revision, &file).ok()??).into_owned())
                })),
            };
            (path, text)
        };
        files.into_iter().map(text).collect()
    }

    /// Notes that these files are now those of a revision.
    pub(super) fn take_from(&mut self, revision: &str, files: Vec<PathBuf>, as_committed: bool) {
        let texts = self.texts_in(revision, files);
        self.m.replace_files(texts, as_committed);
    }

    /// What git does not track in the way of a file: a file in the same place, a folder there, or a
    /// file where it needs a folder.
    pub(super) fn obstacle_to<'p>(&mut self, file: &'p Path) -> Option<&'p Path> {
        let root = self.root()?;
        let folders = file.ancestors().skip(1).take_while(|folder| *folder != root);
        let in_the_way =
            folders.filter(|folder| self.m.kind(folder).is_some_and(|kind| kind != Kind::Folder));
        let obstacle = in_the_way.last().or(self.m.kind(file).map(|_| file))?;
        (self.m.kind(obstacle) == Some(Kind::Folder) || !self.tracks(obstacle)).then_some(obstacle)
    }

    /// Git writes these files, and destroys what is in their way. `source` has the new content.
    pub(super) fn make_room(&mut self, files: &[PathBuf], source: Option<&str>, untracked: Untracked) {
        for file in files {
            let Some(obstacle) = self.obstacle_to(file) else { continue };
            let is_identical = |git: &mut Self, source| {
                let old = git.m.is_untouched(file).then(|| git.m.world.read(file).ok()?).flatten();
                old.is_some() && git.repository().and_then(|it| it.blob(source, file).ok()?) == old
            };
            if source.is_some_and(|source| is_identical(self, source)) {
                continue;
            }
            for stranger in self.survey(obstacle, Reach::Unignored) {
                match (stranger.state, untracked) {
                    (FileState::Ignored, _) | (FileState::Untracked, Untracked::Overwrite) => {
                        self.lose(&stranger)
                    }
                    (FileState::Nested, Untracked::Overwrite) if !self.is_submodule(&stranger.path) => {
                        self.lose(&stranger)
                    }
                    (_, Untracked::Overwrite) if self.may_be_untracked(&stranger.path) => {
                        self.lose(&stranger)
                    }
                    _ => self.may_refuse = true,
                }
            }
        }
    }

    /// Makes room for the files that a revision has at these paths, and the index does not.
    pub(super) fn make_room_for(&mut self, revision: &str, paths: &[PathBuf], untracked: Untracked) {
        let revision = self.revision(revision);
        let mut files = self.arrivals(&revision);
        files.retain(|file| paths.iter().any(|path| file.starts_with(path)));
        self.make_room(&files, Some(&revision), untracked);
    }

    pub(super) fn arrivals(&mut self, revision: &str) -> Vec<PathBuf> {
        let changes = self.ask(|it| it.differences(revision)).into_iter();
        let mut files: Vec<_> = changes.filter(|it| it.kind == ChangeKind::Added).map(|it| it.path).collect();
        for (path, _) in
            self.memory().index.iter().filter(|(_, it)| it.entry == Indexed::Absent || !it.is_certain)
        {
            files.extend(self.ask(|it| it.holds(revision, path)).then(|| path.clone()));
        }
        files
    }

    /// Moves the whole work tree to a revision, and keeps uncommitted edits.
    pub(super) fn check_out(&mut self, revision: &str, untracked: Untracked) {
        let Some(root) = self.root() else { return };
        self.make_room_for(revision, std::slice::from_ref(&root), untracked);
        let target = self.revision(revision);
        if self.ask(|it| it.resolve(&target)).is_some() {
            self.remove_submodules_missing_in(&target, &root);
            // Of the files that change, only ignore rules bear on what later commands destroy.
            let changed = self.ask(|it| it.differences(&target)).into_iter().map(|change| change.path);
            let mut rules: Vec<_> = changed.filter(|path| path.ends_with(".gitignore")).collect();
            rules.retain(|path| self.survey(path, Reach::Tracked).is_empty());
            self.take_from(revision, rules, true);
        }
        self.m.git_memory_mut().has_checked_out = true;
        self.emit(GitOp::CheckOut { revision: self.m.show(&target), paths: vec![root] });
    }

    /// Makes the index and the files those of a revision, whatever they hold.
    pub(super) fn force(&mut self, revision: &str) {
        let Some(root) = self.root() else { return self.unknown_target() };
        let may_refuse = self.may_refuse;
        self.drop_ref("MERGE_HEAD");
        let discarded = self.discard(&root, Files::Tracked);
        self.check_out(revision, Untracked::Overwrite);
        self.take_from(revision, discarded.into_iter().map(|file| file.path).collect(), true);
        self.reset_index(std::slice::from_ref(&root), "HEAD");
        self.may_refuse = may_refuse;
    }
}
