//! One work tree and its repository. Each part is opened when it is first needed, and once.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use tollbar_model::{
    Answer, Commit, Commits, FileChange, FileState, GitOperation, Ignores, Repository, Unanswered,
    Uncommitted, limits, normalize, real_path,
};

use crate::database::{self, Database, Ref};
use crate::disk::read_regular;
use crate::memo::Memo;
use crate::object::{CommitObject, parse_commit, parse_tree};
use crate::platform::{bytes_of, path_of};
use crate::spelling::{moved, moved_change};
use crate::status::{Status, Tracked};
use crate::{Difference, Git, GitError, HashKind, Index, Mode, Object, ObjectId, TreeEntry, Version};
use crate::{discover, unreadable};

/// How many stranded commits are listed.
const LISTED_COMMITS: usize = 100;
/// Git names these to a server's hooks, whose incoming objects are not yet in the repository.
const OBJECT_VARIABLES: [&str; 2] = ["GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"];

type Names = HashMap<Vec<u8>, Version>;

/// Remembers what it has read: make a new one to see later changes.
pub struct Repo {
    pub(crate) root: PathBuf,
    git_folder: PathBuf,
    index_file: PathBuf,
    /// Those of [`OBJECT_VARIABLES`] that apply, with their values.
    pub(crate) object_places: Vec<(&'static str, OsString)>,
    database: OnceCell<Answer<Box<dyn Database>>>,
    config: OnceCell<Answer<Vec<(String, String)>>>,
    refs: OnceCell<Answer<Vec<Ref>>>,
    index: OnceCell<Answer<Index>>,
    staged: OnceCell<Answer<Vec<Difference>>>,
    ignores: OnceCell<Answer<Ignores<'static>>>,
    /// The folders that `version_at` has read, by revision and path.
    folders: Memo<(String, PathBuf), Answer<Rc<Names>>>,
    pub(crate) scans: Memo<PathBuf, Answer<Rc<Tracked>>>,
    pub(crate) statuses: Memo<PathBuf, Answer<Rc<Status>>>,
}

impl Repo {
    /// The repository of the innermost work tree that holds the path, whose links are resolved.
    pub fn around(path: &Path) -> Option<Self> {
        Self::at(&discover::work_tree(path)?)
    }

    /// The repository whose work tree has exactly this root.
    pub fn at(root: &Path) -> Option<Self> {
        Some(Self::with_folders(root, discover::git_folder(root)?))
    }

    /// For a git folder that lies elsewhere, as under `GIT_DIR`. A bare repository is its own root.
    pub fn with_folders(root: &Path, git_folder: impl Into<PathBuf>) -> Self {
        let git_folder = git_folder.into();
        Self {
            root: root.to_owned(),
            index_file: git_folder.join("index"),
            git_folder,
            object_places: Vec::new(),
            database: OnceCell::new(),
            config: OnceCell::new(),
            refs: OnceCell::new(),
            index: OnceCell::new(),
            staged: OnceCell::new(),
            ignores: OnceCell::new(),
            folders: Memo::default(),
            scans: Memo::default(),
            statuses: Memo::default(),
        }
    }

    /// The repository as git's variables describe it to a hook, or else the one around the folder.
    pub fn from_environment(cwd: &Path) -> Option<Self> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let named = |name| variable(name).map(|path| cwd.join(path));
        let around = Self::around(cwd);
        let mut repo = match named("GIT_DIR").map(|folder| real_path(&folder).unwrap_or(folder)) {
            Some(folder) if around.as_ref().is_none_or(|repo| repo.git_folder() != folder) => {
                Self::with_folders(
                    &normalize(&named("GIT_WORK_TREE").unwrap_or_else(|| cwd.to_owned())),
                    folder,
                )
            }
            _ if cwd.join("HEAD").is_file() && cwd.join("objects").is_dir() => Self::with_folders(cwd, cwd),
            _ => around?,
        };
        // Git takes a relative index file from the root, wherever it was started.
        repo.index_file = variable("GIT_INDEX_FILE").map_or(repo.index_file, |file| repo.root.join(file));
        repo.object_places =
            OBJECT_VARIABLES.iter().filter_map(|&name| Some((name, variable(name)?))).collect();
        Some(repo)
    }

    /// Reads another index, such as the one that git names to its hooks in `GIT_INDEX_FILE`.
    pub fn with_index_file(self, index_file: PathBuf) -> Self {
        Self {
            index_file,
            index: OnceCell::new(),
            staged: OnceCell::new(),
            scans: Memo::default(),
            statuses: Memo::default(),
            ..self
        }
    }

    /// The folder with this work tree's `HEAD` and index.
    pub fn git_folder(&self) -> &Path {
        &self.git_folder
    }

    /// The folder with the objects and refs, which linked work trees share.
    pub fn common_folder(&self) -> PathBuf {
        discover::common_folder(&self.git_folder)
    }

    pub fn git(&self) -> Result<Git, GitError> {
        Ok(Git::new(&self.root)?.in_repository(&self.git_folder, &self.object_places))
    }

    pub fn hash_kind(&self) -> HashKind {
        // Whatever reads objects or the index fails by itself if the configuration is unreadable.
        match self.config("extensions.objectFormat").as_deref() {
            Ok([.., format]) if format == "sha256" => HashKind::Sha256,
            _ => HashKind::Sha1,
        }
    }

    pub fn index(&self) -> Answer<&Index> {
        self.database()?;
        self.settings()?;
        kept(&self.index, || Index::read(&self.index_file, self))
    }

    /// How the index differs from the last commit, sorted by path. Conflicts are left out.
    pub fn staged(&self) -> Answer<&[Difference]> {
        kept(&self.staged, || self.compare_index(self.tree_id("HEAD")?)).map(Vec::as_slice)
    }

    /// The object that a revision names, such as `HEAD^{tree}`.
    pub fn object_id(&self, revision: &str) -> Answer<Option<ObjectId>> {
        self.database()?.resolve(revision)
    }

    /// Fails for an object of more than `limit` bytes.
    pub fn object(&self, id: ObjectId, limit: u64) -> Answer<Object> {
        self.database()?.object(id, limit)
    }

    pub fn tree(&self, id: ObjectId) -> Answer<Vec<TreeEntry>> {
        parse_tree(&self.object(id, u64::MAX)?.data, id.kind()).ok_or_else(|| damaged(id))
    }

    /// What a revision holds at an absolute path.
    pub fn version_at(&self, revision: &str, path: &Path) -> Answer<Option<Version>> {
        if path == self.root {
            return Ok(self.tree_id(revision)?.map(|id| Version { mode: Mode::Folder, id }));
        }
        let folder = path.parent().filter(|folder| folder.starts_with(&self.root));
        let Some((folder, name)) = folder.zip(path.file_name()) else { return Ok(None) };
        let names = self.folders.get(&(revision.to_owned(), folder.to_owned()), || {
            let tree = self.version_at(revision, folder)?.filter(|found| found.mode == Mode::Folder);
            let entries = tree.map(|tree| self.tree(tree.id)).transpose()?.unwrap_or_default();
            Ok(Rc::new(entries.into_iter().map(|entry| (entry.name, entry.version)).collect()))
        })?;
        Ok(names.get(&*bytes_of(name)).copied())
    }

    /// An absolute path as the index spells it. `None` outside the work tree.
    pub fn relative(&self, path: &Path) -> Option<Vec<u8>> {
        Some(bytes_of(path.strip_prefix(&self.root).ok()?.as_os_str()).into_owned())
    }

    /// Whether the index has a file of exactly this path. False if it cannot be read.
    pub fn has_entry(&self, path: &Path) -> bool {
        self.relative(path)
            .zip(self.index().ok())
            .is_some_and(|(name, index)| !index.stages(&name).is_empty())
    }

    pub fn absolute(&self, relative: &[u8]) -> PathBuf {
        if relative.is_empty() { self.root.clone() } else { self.root.join(path_of(relative)) }
    }

    pub(crate) fn database(&self) -> Answer<&dyn Database> {
        kept(&self.database, || database::open(self)).map(Box::as_ref)
    }

    pub(crate) fn all_refs(&self) -> Answer<&[Ref]> {
        kept(&self.refs, || self.database()?.refs()).map(Vec::as_slice)
    }

    pub(crate) fn is_ignored(&self, path: &Path, is_folder: bool) -> Answer<bool> {
        let read = |file: &Path| match file.ends_with(".gitignore") && file.is_symlink() {
            // Git follows no link inside the work tree.
            true => Ok(Vec::new()),
            false => match read_regular(file, limits::FILE_BYTES) {
                Err(cause) if !fails_for_git_too(&cause) => {
                    Err(unreadable(format!("{}: {cause}", file.display())))
                }
                read => Ok(read.unwrap_or_default()),
            },
        };
        let rules = kept(&self.ignores, || Ok(Ignores::new(&self.root, self.ignore_settings()?, read)))?;
        let is_ignored = rules.covers(path, is_folder);
        rules.doubt().cloned().map_or(Ok(is_ignored), Err)
    }

    pub(crate) fn commit_id(&self, revision: &str) -> Answer<Option<ObjectId>> {
        self.peel(revision, "commit")
    }

    pub(crate) fn tree_id(&self, revision: &str) -> Answer<Option<ObjectId>> {
        self.peel(revision, "tree")
    }

    fn peel(&self, revision: &str, kind: &str) -> Answer<Option<ObjectId>> {
        // The suffix would become part of a search such as `:/fix`, so it goes on the id.
        let Some(id) = self.object_id(revision)? else { return Ok(None) };
        match self.object(id, u64::MAX)?.kind.name() {
            found if found == kind => Ok(Some(id)),
            "commit" => Ok(Some(self.commit(id)?.tree)),
            _ => self.object_id(&format!("{id}^{{{kind}}}")),
        }
    }

    pub(crate) fn commit(&self, id: ObjectId) -> Answer<CommitObject> {
        parse_commit(id, &self.object(id, u64::MAX)?.data).ok_or_else(|| damaged(id))
    }

    fn settings(&self) -> Answer<&Vec<(String, String)>> {
        kept(&self.config, || database::settings(self))
    }
}

/// Git goes on without an ignore file that is missing, is no regular file, or may not be read.
fn fails_for_git_too(cause: &io::Error) -> bool {
    use ErrorKind::{FileTooLarge, InvalidFilename, IsADirectory, NotADirectory, NotFound, PermissionDenied};
    match cause.kind() {
        NotFound | NotADirectory | IsADirectory | InvalidFilename | PermissionDenied => true,
        kind => kind != FileTooLarge && cause.raw_os_error().is_none(),
    }
}

impl Repository for Repo {
    fn root(&self) -> &Path {
        &self.root
    }

    fn git_folder(&self) -> &Path {
        &self.git_folder
    }

    fn common_folder(&self) -> PathBuf {
        Self::common_folder(self)
    }

    fn uncommitted(&self, path: &Path) -> Answer<Vec<Uncommitted>> {
        let indexed = self.indexed(path)?;
        let status = self.full_status(&indexed)?;
        let unreadable = status.unreadable_folders.iter().cloned();
        let unreadable = unreadable.map(|path| Uncommitted { path, state: FileState::Untracked });
        let changes = status.changes.iter().map(|change| self.describe(change)).chain(unreadable.map(Ok));
        changes.map(|change| Ok(moved_change(change?, &indexed, path))).collect()
    }

    fn edited(&self, path: &Path) -> Answer<Vec<Uncommitted>> {
        let indexed = self.indexed(path)?;
        let changes = self.tracked_changes(&indexed)?;
        changes.iter().map(|change| Ok(moved_change(self.describe(change)?, &indexed, path))).collect()
    }

    fn ignores(&self, path: &Path) -> Answer<bool> {
        self.is_ignored(path, path.symlink_metadata().is_ok_and(|found| found.is_dir()))
    }

    fn tracked(&self, path: &Path) -> Answer<Vec<PathBuf>> {
        let indexed = self.indexed(path)?;
        let Some(relative) = self.relative(&indexed) else { return Ok(Vec::new()) };
        let mut paths: Vec<_> = self.index()?.entries_at(&relative).map(|entry| entry.path).collect();
        paths.dedup();
        Ok(paths.into_iter().map(|file| moved(self.absolute(file), &indexed, path)).collect())
    }

    fn config(&self, key: &str) -> Answer<Vec<String>> {
        // Only a subsection, between the first dot and the last, minds letter case.
        let subsection = |key: &str| Some(key.split_once('.')?.1.rsplit_once('.')?.0.to_owned());
        let is_key = |name: &str| name.eq_ignore_ascii_case(key) && subsection(name) == subsection(key);
        Ok(self.settings()?.iter().filter(|(name, _)| is_key(name)).map(|(_, value)| value.clone()).collect())
    }

    fn symbolic_ref(&self, name: &str) -> Answer<Option<String>> {
        self.database()?.symbolic_ref(name)
    }

    fn refs(&self, prefix: &str) -> Answer<Vec<String>> {
        let all = self.all_refs()?.iter().map(|found| &found.name);
        let mut names: Vec<_> = all.filter(|name| name.starts_with(prefix)).cloned().collect();
        names.sort();
        Ok(names)
    }

    fn resolve(&self, revision: &str) -> Answer<Option<String>> {
        Ok(self.commit_id(revision)?.map(|id| id.to_string()))
    }

    fn stranded(&self, tips: &[String], dropped: &[String], kept: &[String]) -> Answer<Commits> {
        let commits = self.stranded_commits(tips, dropped, kept, LISTED_COMMITS + 1)?;
        let has_more = commits.len() > LISTED_COMMITS;
        let newest = commits.into_iter().take(LISTED_COMMITS);
        let newest = newest.map(|found| Commit { id: found.id.to_string(), subject: found.subject });
        Ok(Commits { newest: newest.collect(), has_more })
    }

    fn has_landed(&self, tip: &str, dropped: &[String]) -> Answer<bool> {
        self.commit_id(tip)?.map_or(Ok(false), |tip| self.changes_have_landed(tip, dropped))
    }

    fn is_ancestor(&self, ancestor: &str, descendant: &str) -> Answer<bool> {
        match (self.commit_id(ancestor)?, self.commit_id(descendant)?) {
            (Some(ancestor), Some(tip)) => Ok(self.database()?.walk(&[ancestor], &[tip], 1)?.is_empty()),
            _ => Ok(false),
        }
    }

    fn reflog(&self, name: &str) -> Answer<Vec<Commit>> {
        let entries = self.database()?.reflog(name)?;
        let real = entries.into_iter().filter(|(id, _)| id.as_bytes().iter().any(|&byte| byte != 0));
        Ok(real.map(|(id, subject)| Commit { id: id.to_string(), subject }).collect())
    }

    fn starts_programs_by(&self) -> Answer<Option<String>> {
        Ok(crate::launching::setting(self.settings()?).or_else(|| crate::launching::file(self)))
    }

    fn worktrees(&self) -> Answer<Vec<PathBuf>> {
        discover::linked_work_trees(&self.common_folder())
    }

    fn operation(&self) -> Answer<Option<GitOperation>> {
        use GitOperation::*;
        let files = [
            ("rebase-apply/applying", Mailbox),
            ("rebase-apply", Rebase),
            ("rebase-merge", Rebase),
            ("MERGE_HEAD", Merge),
            ("sequencer", Pick),
            ("CHERRY_PICK_HEAD", Pick),
            ("REVERT_HEAD", Pick),
        ];
        for (name, operation) in files {
            if self.git_folder.join(name).try_exists().map_err(unreadable)? {
                return Ok(Some(operation));
            }
        }
        if !self.git_folder.join("reftable").try_exists().map_err(unreadable)? {
            return Ok(None);
        }
        // With reftable the last two are no files.
        Ok(self.object_id("CHERRY_PICK_HEAD")?.or(self.object_id("REVERT_HEAD")?).map(|_| Pick))
    }

    fn differences(&self, revision: &str) -> Answer<Vec<FileChange>> {
        let differences = self.compare_index(self.tree_id(revision)?)?;
        Ok(differences.iter().map(|file| self.file_change(&file.path, file.new, file.old)).collect())
    }

    fn changes(&self, tip: &str, base: &str) -> Answer<Vec<FileChange>> {
        self.changes_between(self.commit_id(tip)?, self.commit_id(base)?)
    }

    fn holds(&self, revision: &str, path: &Path) -> Answer<bool> {
        Ok(self.version_at(revision, path)?.is_some_and(|version| version.mode != Mode::Folder))
    }

    fn blob(&self, revision: &str, path: &Path) -> Answer<Option<Vec<u8>>> {
        Ok(match self.version_at(revision, path)? {
            None | Some(Version { mode: Mode::Folder, .. }) => None,
            Some(Version { mode: Mode::Submodule, id }) => Some(id.to_string().into_bytes()),
            Some(Version { id, .. }) => Some(self.object(id, limits::FILE_BYTES)?.data),
        })
    }
}

fn kept<T>(cell: &OnceCell<Answer<T>>, work_out: impl FnOnce() -> Answer<T>) -> Answer<&T> {
    cell.get_or_init(work_out).as_ref().map_err(Clone::clone)
}

fn damaged(id: ObjectId) -> Unanswered {
    unreadable(format!("object {id} is damaged"))
}
