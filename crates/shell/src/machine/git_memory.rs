//! What earlier git commands in the call have done to each repository's index, refs and stash.
//! Together with the overlay's files, this is the only model of the disk and git during a call.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use tollbar_model::{Content, Destruction, Effect, Files, Foresight, GitOp, Indexed, Kind, Selection};

use super::overlay::{Node, either};
use super::{Machine, Status, is_known};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct GitMemory {
    /// By git folder.
    pub repositories: BTreeMap<PathBuf, Rc<RepositoryMemory>>,
    /// Keys, in lower case, with their values.
    pub config: Vec<(String, String)>,
    /// Git has checked out files that the overlay does not list.
    pub has_checked_out: bool,
    /// A sparse checkout may have left staged files in the index alone.
    pub is_sparse: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct RepositoryMemory {
    /// The entries that may differ from the index before the call.
    pub index: BTreeMap<PathBuf, IndexChange>,
    /// What `index` was at the call's last commit.
    pub last_commit: Option<BTreeMap<PathBuf, IndexChange>>,
    pub foresight: Foresight,
    /// Made by `git init`, so that it tracks nothing but what `index` lists.
    pub is_new: bool,
    /// The call's own commits and stashes, newest last.
    pub saves: Vec<Save>,
    /// Files that alone hold the changes of a popped stash or of undone commits. Losing one of them
    /// amounts to the effect beside it. There is none while a stash that was applied is still there.
    pub loose: BTreeMap<PathBuf, Option<Effect>>,
    /// The refs that the call has set, by full name, with the revisions that each now holds. The first
    /// is its tip. Revisions mean what they did before the call. Other things that hold commits are here
    /// too: `MERGE_HEAD`, what was pushed, and with no revisions each `stash@{n}` that was applied.
    pub refs: BTreeMap<String, Vec<String>>,
    /// The refs that the call has deleted or moved.
    pub dropped: Vec<String>,
    /// How many stash entries from before the call may be gone, which renumbers the others.
    pub stashes_gone: usize,
    /// The refs that `HEAD` may stand for: full branch names, or `HEAD` itself when it is detached.
    /// `None` in the list is the one from before the call, and so is an empty list.
    pub heads: Vec<Option<String>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct IndexChange {
    pub entry: Indexed,
    /// The file from before the call whose content the entry preserves.
    pub preserves: Option<PathBuf>,
    /// False if the index holds this on only some of the ways that the call may take.
    pub is_certain: bool,
}

/// A commit or a stash entry that the call has made.
#[derive(Debug, Clone, PartialEq)]
pub struct Save {
    pub holder: Holder,
    /// By the path that it had before the call: the content that is preserved, and where it is now.
    pub files: Rc<BTreeMap<PathBuf, (Files, PathBuf)>>,
    pub is_certain: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Holder {
    /// The refs that reach the commit.
    Refs(Vec<String>),
    /// With the files that it took, and the paths that were staged.
    Stash { files: SetAside, staged: Vec<PathBuf> },
}

/// Working files as they were, to be put back.
#[derive(Debug, Clone, PartialEq)]
pub struct SetAside(Rc<[(PathBuf, Node)]>);

/// The entries at or below a path.
pub fn entries_at<'a, V>(
    map: &'a BTreeMap<PathBuf, V>,
    path: &'a Path,
) -> impl Iterator<Item = (&'a PathBuf, &'a V)> {
    map.range::<Path, _>((Bound::Included(path), Bound::Unbounded))
        .take_while(move |(at, _)| at.starts_with(path))
}

/// The entries above, at or below a path.
fn overlapping<'a, V>(
    map: &'a BTreeMap<PathBuf, V>,
    path: &'a Path,
) -> impl Iterator<Item = (&'a PathBuf, &'a V)> {
    path.ancestors().skip(1).filter_map(|folder| map.get_key_value(folder)).chain(entries_at(map, path))
}

impl GitMemory {
    /// What git preserves of the content that was at `original`, when these files at `path` go.
    pub(super) fn spared(&self, path: &Path, original: &Path, files: Files) -> Vec<Selection> {
        let index_stays = matches!(files, Files::Unstaged | Files::Untracked | Files::Ignored);
        let mut spared = Vec::new();
        for (git_folder, memory) in &self.repositories {
            if files == Files::All && git_folder.starts_with(path) {
                continue;
            }
            let saves = memory.saves.iter().filter(|save| save.is_certain);
            let saved = saves.flat_map(|save| overlapping(&save.files, original));
            spared.extend(saved.map(|(path, (files, _))| Selection { path: path.clone(), files: *files }));
            let staged =
                entries_at(&memory.index, path).filter(|(_, change)| index_stays && change.is_certain);
            let staged = staged.filter_map(|(_, change)| change.preserves.clone());
            spared.extend(staged.map(|path| Selection { path, files: Files::All }));
        }
        spared
    }

    /// What it amounts to when the content that was at `original` is lost, but for what is spared.
    pub(super) fn loose_effects(&self, original: &Path, spared: &[Selection]) -> Vec<Effect> {
        let spared: BTreeSet<_> = spared.iter().map(|kept| kept.path.as_path()).collect();
        let loose = self.repositories.values().flat_map(|memory| entries_at(&memory.loose, original));
        let lost = loose.filter(|(file, _)| !file.ancestors().any(|path| spared.contains(path)));
        let mut effects: Vec<_> = lost.filter_map(|(_, effect)| effect.clone()).collect();
        effects.dedup();
        effects
    }

    pub(super) fn merge(&self, other: &Self) -> Self {
        let mut repositories = BTreeMap::new();
        for folder in self.repositories.keys().chain(other.repositories.keys()) {
            let [ours, theirs] =
                [self, other].map(|git| git.repositories.get(folder).cloned().unwrap_or_default());
            let merged = if Rc::ptr_eq(&ours, &theirs) { ours } else { Rc::new(ours.merge(&theirs)) };
            repositories.insert(folder.clone(), merged);
        }
        Self {
            repositories,
            config: either(&self.config, &other.config),
            has_checked_out: self.has_checked_out || other.has_checked_out,
            is_sparse: self.is_sparse || other.is_sparse,
        }
    }
}

impl RepositoryMemory {
    /// What either way staged may be committed, and only what both ways saved is safe.
    fn merge(&self, other: &Self) -> Self {
        let mut index = self.index.clone();
        index.iter_mut().for_each(|(path, ours)| ours.is_certain &= other.index.get(path) == Some(ours));
        for (path, theirs) in
            other.index.iter().filter(|(path, theirs)| self.index.get(*path) != Some(theirs))
        {
            let ours = index.entry(path.clone()).or_insert_with(|| theirs.clone());
            if !matches!(ours.entry, Indexed::Working { .. }) {
                ours.clone_from(theirs);
            }
            ours.is_certain = false;
        }
        let mut saves: Vec<Save> = Vec::new();
        for save in self.saves.iter().chain(&other.saves) {
            if !saves.iter().any(|known| Rc::ptr_eq(&known.files, &save.files)) {
                let is_certain = save.is_certain && self.saves.contains(save) && other.saves.contains(save);
                saves.push(Save { is_certain, ..save.clone() });
            }
        }
        let mut loose = self.loose.clone();
        for (path, effect) in &other.loose {
            let ours = loose.entry(path.clone()).or_default();
            *ours = ours.take().or(effect.clone());
        }
        let mut refs = self.refs.clone();
        refs.retain(|name, revisions| other.refs.get(name) == Some(revisions));
        let heads = |memory: &Self| if memory.heads.is_empty() { vec![None] } else { memory.heads.clone() };
        Self {
            index,
            last_commit: self.last_commit.clone().filter(|_| self.last_commit == other.last_commit),
            foresight: self.foresight.clone().or_worse(other.foresight.clone()),
            is_new: self.is_new && other.is_new,
            saves,
            loose,
            refs,
            dropped: either(&self.dropped, &other.dropped),
            stashes_gone: self.stashes_gone.max(other.stashes_gone),
            heads: either(&heads(self), &heads(other)),
        }
    }

    /// Every revision that one of the call's refs holds.
    pub fn held(&self) -> Vec<String> {
        self.refs.values().flatten().cloned().collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The effect of giving up these refs now.
    pub fn dropping(&self, names: Vec<String>) -> GitOp {
        GitOp::DropRefs { names, kept: self.held() }
    }
}

impl Machine<'_> {
    /// Like [`Self::process`]. If `run` gives [`Status::Unknown`], the program may also refuse, and
    /// leave everything as it was.
    pub fn process_that_may_refuse(&mut self, run: impl FnOnce(&mut Self) -> Status) {
        let (before, mut status) = (self.state.clone(), Status::Success);
        self.process(|m| status = run(m));
        if status == Status::Unknown {
            (self.if_failed, self.status) = (Some(before), status);
        }
    }

    /// Whether a program has run that may have written files of which nothing is known.
    pub fn is_disturbed(&self) -> bool {
        self.state.overlay.disturbed
    }

    /// The paths at or below `top` that the call has written, edited, moved or removed.
    pub fn touched(&self, top: &Path) -> Vec<PathBuf> {
        let overlay = &self.state.overlay;
        let edited = self.edited_unknowably().filter(|path| path.starts_with(top));
        let listed = overlay.below(top).map(|(path, _)| path).chain((!self.is_untouched(top)).then_some(top));
        listed.chain(edited).map(Path::to_owned).collect()
    }

    /// Whether the path itself is as the call found it.
    pub fn is_untouched(&self, path: &Path) -> bool {
        matches!(self.state.overlay.node(path), Node::Original { of, text: None } if of == path)
    }

    /// Files that the call has edited in place, with a result that cannot be worked out.
    pub fn edited_unknowably(&self) -> impl Iterator<Item = &Path> {
        self.plan.effects().filter_map(|effect| match effect {
            Effect::Write { path, content: Content::Unknown } => Some(path.as_path()),
            _ => None,
        })
    }

    /// What staging a file would put into the index now.
    pub fn working_file(&self, path: &Path) -> Indexed {
        let text_content = |text: &str| match text {
            _ if is_known(text) => Content::Text(text.into()),
            _ => Content::Partly(self.show(text).into()),
        };
        let content = match (self.kind(path), self.state.overlay.node(path)) {
            (Some(Kind::File), Node::File(text) | Node::Original { text: Some(text), .. }) => {
                text_content(&text)
            }
            (Some(Kind::File), Node::Original { of, .. }) => Content::CopyOf(of),
            (Some(Kind::Link), _) => Content::Link(path.to_owned()),
            _ => return Indexed::Absent,
        };
        Indexed::Working { content, original: self.origin(path) }
    }

    /// Notes that git has given files these texts, or has removed them. `as_committed` says that they
    /// now agree with the last commit. What they held is not recorded as lost.
    pub fn replace_files(&mut self, files: Vec<(PathBuf, Option<String>)>, as_committed: bool) -> SetAside {
        let overlay = Rc::make_mut(&mut self.state.overlay);
        let before = files.iter().map(|(path, _)| (path.clone(), overlay.node(path))).collect();
        for (path, text) in files {
            overlay.put(&path, text.map_or(Node::Gone, |text| Node::File(text.into())));
            if as_committed {
                overlay.mark_as_committed(&path);
            }
        }
        SetAside(before)
    }

    /// Whether git has put the file back to what the last commit has, and nothing has changed it since.
    pub fn is_as_committed(&self, path: &Path) -> bool {
        self.state.overlay.is_as_committed(path)
    }

    pub fn put_back(&mut self, files: &SetAside) {
        let overlay = Rc::make_mut(&mut self.state.overlay);
        files.0.iter().for_each(|(path, node)| overlay.put(path, node.clone()));
    }

    /// Records the loss of what a dropped commit or stash preserved, and no working file holds.
    pub fn release(&mut self, save: &Save) {
        for (original, (files, at)) in save.files.iter() {
            if self.origin(at).as_ref() != Some(original) {
                let files = if *files == Files::Staged { Files::Tracked } else { *files };
                let spared = self.git_memory().spared(at, original, Files::All);
                self.lose(Selection { path: original.clone(), files }, spared, Destruction::Discard);
            }
        }
    }
}
