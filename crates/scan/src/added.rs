//! The secrets that a commit adds: those in its files that no parent had.
//!
//! Secrets are compared, and not lines. So no diff is computed, attributes play no part, and an old
//! secret stays old when its line is reformatted or moved, also to another file.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use tollbar_model::{Repository, text};
use tollbar_repo::platform::path_of;
use tollbar_repo::{Difference, ObjectId, Repo, Working};

use crate::Result;
use crate::content::{FileScan, Origin};
use crate::report::{CommitStamp, Finding, Report, Situation, Skip};
use crate::scanner::Scanner;
use crate::source::{FileContent, lfs_object, read_if_present};

/// How a commit differs from one parent, by path relative to the root.
pub type Edits = BTreeMap<Vec<u8>, Edit>;

#[derive(Debug, Clone)]
pub struct Edit {
    pub old: Option<FileContent>,
    pub new: Option<FileContent>,
}

pub fn edits_of(differences: &[Difference]) -> Edits {
    let edit = |file: &Difference| Edit {
        old: file.old.and_then(FileContent::of),
        new: file.new.and_then(FileContent::of),
    };
    differences.iter().map(|file| (file.path.clone(), edit(file))).collect()
}

/// How the working files differ from the last commit, untracked ones included.
pub fn working_edits(repo: &Repo) -> Result<Edits> {
    let mut edits = edits_of(repo.staged()?);
    for change in repo.status(repo.root())? {
        let Some(path) = repo.relative(&change.path) else { continue };
        let new = match change.working {
            Working::Unchanged | Working::Ignored | Working::Nested => continue,
            Working::Missing => None,
            _ => (!change.path.is_symlink() && change.path.try_exists()?)
                .then(|| FileContent::Disk(change.path.clone())),
        };
        edits.insert(
            path,
            Edit { old: repo.version_at("HEAD", &change.path)?.and_then(FileContent::of), new },
        );
    }
    Ok(edits)
}

pub fn tree_of(repo: &Repo, commit: &str) -> Result<Option<ObjectId>> {
    Ok(repo.object_id(&format!("{commit}^{{tree}}"))?)
}

/// The commits that are being merged into `HEAD`.
pub fn merge_heads(repo: &Repo) -> Result<Vec<String>> {
    let listed = read_if_present(&repo.git_folder().join("MERGE_HEAD"))?.unwrap_or_default();
    // Git runs `pre-merge-commit` before it writes that file, and names the commits in variables.
    let variables =
        std::env::vars_os().filter_map(|(name, _)| Some(name.to_str()?.strip_prefix("GITHEAD_")?.to_owned()));
    Ok(text::decode(&listed).lines().map(str::to_owned).chain(variables).collect())
}

/// A work tree. It has no repository yet if the command that is judged would make one.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub scanner: &'a Scanner<'a>,
    pub root: &'a Path,
    pub repo: Option<&'a Repo>,
}

impl Site<'_> {
    /// Scans the next commit, given its edits to `HEAD`. During a merge it has more parents.
    pub fn scan_next_commit(self, edits: Edits, report: &mut Report) -> Result<()> {
        let (mut sides, mut head, mut staged, mut is_mid_merge) = (vec![edits], None, &[][..], false);
        if let Some(repo) = self.repo {
            (head, staged) = (tree_of(repo, "HEAD")?, repo.staged()?);
            for parent in merge_heads(repo)? {
                let mut side = edits_of(&repo.compare_trees(tree_of(repo, &parent)?, head, b"")?);
                for (path, edit) in &sides[0] {
                    side.entry(path.clone()).or_insert_with(|| edit.clone()).new = edit.new.clone();
                }
                sides.push(side);
            }
            is_mid_merge = sides.len() > 1 || repo.operation()?.is_some();
        }
        self.scan_commit(&sides, None, report, |path| {
            let is_staged = staged.binary_search_by(|file| file.path[..].cmp(path)).is_ok();
            match (&sides[0][path].old, head) {
                _ if is_mid_merge && sides.iter().any(|side| side[path].old.is_some()) => Situation::MidMerge,
                (Some(_), _) => Situation::TrackedFile,
                _ if !is_staged => Situation::Unstaged,
                (None, Some(_)) => Situation::NewFile,
                (None, None) => Situation::FirstCommit,
            }
        });
        Ok(())
    }

    /// `sides` has the edits to each parent.
    pub fn scan_commit(
        self,
        sides: &[Edits],
        commit: Option<&Arc<CommitStamp>>,
        report: &mut Report,
        situation: impl Fn(&[u8]) -> Situation,
    ) {
        let mut parents: Vec<Parent> = sides.iter().map(Parent::new).collect();
        for (path, edit) in &sides[0] {
            let Some(new) =
                edit.new.as_ref().filter(|new| !parents.iter().any(|parent| parent.had(path, new)))
            else {
                continue;
            };
            if self.scanner.excluded.matches(&String::from_utf8_lossy(path)) {
                continue;
            }
            match self.scan_file(path, new, commit) {
                Ok(mut scan) => {
                    parents.iter_mut().for_each(|parent| parent.take_out_old(self, path, &mut scan.findings));
                    scan.findings.iter_mut().for_each(|finding| finding.situation = situation(path));
                    report.scanned.files += 1;
                    self.scanner.file(scan, report);
                }
                Err(error) => report.failures.push(format!("{}: {error}", String::from_utf8_lossy(path))),
            }
        }
    }

    /// Scans the message of a commit or a tag.
    pub fn scan_message(
        self,
        origin: Origin,
        message: &[u8],
        situation: Situation,
        report: &mut Report,
    ) -> Result<()> {
        let mut scan = self.scanner.scan(origin, &mut &message[..], message.len() as u64)?;
        scan.findings.retain(|finding| finding.secret.bytes.is_some());
        scan.findings.iter_mut().for_each(|finding| finding.situation = situation);
        self.scanner.file(scan, report);
        Ok(())
    }

    /// A Git LFS pointer stands for its content.
    pub fn scan_file(
        self,
        file: &[u8],
        source: &FileContent,
        commit: Option<&Arc<CommitStamp>>,
    ) -> Result<FileScan> {
        let path = &String::from_utf8_lossy(file);
        let origin =
            Origin { path, file, commit, is_ignored: self.scanner.ignores(&self.root.join(path_of(file))) };
        let read = |source: &FileContent| {
            source.stream(self.repo, |reader, size| self.scanner.scan(origin, reader, size))
        };
        let scan = match source {
            FileContent::Unknown => return Ok(self.scanner.scan_name(origin)),
            _ if self.scanner.is_out_of_time() => return Ok(FileScan::skipped(path, Skip::OutOfTime)),
            _ => read(source),
        };
        let scan = scan.and_then(|scan| match (&scan.lfs_id, self.repo) {
            (Some(id), Some(repo)) => match lfs_object(repo, id)? {
                Some(object) => read(&FileContent::Disk(object)),
                None if origin.is_ignored => Ok(FileScan::skipped(path, Skip::Ignored)),
                None if !scan.findings.iter().any(|finding| finding.secret.bytes.is_some()) => {
                    Ok(FileScan::skipped(path, Skip::LfsMissing))
                }
                None => Ok(scan),
            },
            _ => Ok(scan),
        });
        match scan {
            Err(_) if origin.is_ignored && self.scanner.heeds_exemptions => {
                Ok(FileScan::skipped(path, Skip::Ignored))
            }
            scan => scan,
        }
    }
}

/// Kinds that only their name or place marks, as it does the samples in manuals and tests.
const SAMPLE_KINDS: &str = "generic-secret session-cookie authorization-header";

/// How often each secret occurs, by its digest.
type Counts = HashMap<String, usize>;

struct Parent<'a> {
    edits: &'a Edits,
    /// The blobs and last names of the files that the commit removes: a new file may be one of them.
    removed: HashSet<(ObjectId, &'a [u8])>,
    /// The secrets that the commit takes out of files. Worked out only if a file gains one.
    taken_out: Option<Counts>,
}

impl<'a> Parent<'a> {
    fn new(edits: &'a Edits) -> Self {
        let removed = edits.iter().filter_map(|(path, edit)| match (&edit.old, &edit.new) {
            (Some(FileContent::Blob(id)), None) => Some((*id, last_name(path))),
            _ => None,
        });
        Self { edits, removed: removed.collect(), taken_out: None }
    }

    /// Whether it had just this content, here or in another folder.
    fn had(&self, path: &[u8], new: &FileContent) -> bool {
        self.edits.get(path).is_none_or(|edit| edit.old.as_ref() == Some(new))
            || matches!(new, FileContent::Blob(id) if self.removed.contains(&(*id, last_name(path))))
    }

    /// An old version that cannot be read, as in a partial clone, excuses nothing.
    fn take_out_old(&mut self, site: Site, path: &[u8], new: &mut Vec<Finding>) {
        if new.is_empty() {
            return;
        }
        let scan = |path, source: &Option<FileContent>| match source {
            Some(source) => site.scan_file(path, source, None).ok().map(|scan| scan.findings),
            None => Some(Vec::new()),
        };
        let old = scan(path, &self.edits[path].old).unwrap_or_default();
        // A file that was a secret before is not reported whole again.
        new.retain(|finding| {
            finding.secret.bytes.is_some() || old.iter().all(|old| old.member != finding.member)
        });
        // A manual repeats its sample value, and one more mention there gives nothing away.
        let held: HashSet<&str> = old.iter().map(|old| &*old.secret.digest).collect();
        new.retain(|finding| {
            !text::listed(SAMPLE_KINDS, &finding.rule) || !held.contains(&*finding.secret.digest)
        });
        // Of two copies of one secret, the one whose line reads as before is the old one.
        let reading = |finding: &Finding| format!("{} {}", finding.secret.digest, finding.excerpt);
        let (mut readings, mut counts) = (count(old.iter().map(reading)), count(old.into_iter().map(digest)));
        new.retain(|finding| {
            !(take(&mut readings, &reading(finding)) && take(&mut counts, &finding.secret.digest))
        });
        new.retain(|finding| !take(&mut counts, &finding.secret.digest));
        if new.is_empty() {
            return;
        }
        let taken_out = self.taken_out.get_or_insert_with(|| {
            let lost_by = |(path, edit): (&'a Vec<u8>, &Edit)| {
                let mut old = scan(path, &edit.old).filter(|old| !old.is_empty())?;
                let mut kept = count(scan(path, &edit.new)?.into_iter().map(digest));
                old.retain(|finding| !take(&mut kept, &finding.secret.digest));
                Some(old)
            };
            count(self.edits.iter().filter_map(lost_by).flatten().map(digest))
        });
        new.retain(|finding| !take(taken_out, &finding.secret.digest));
    }
}

fn last_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or(path)
}

fn digest(finding: Finding) -> String {
    finding.secret.digest
}

fn count(keys: impl Iterator<Item = String>) -> Counts {
    let mut counts = HashMap::new();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    counts
}

fn take(counts: &mut Counts, key: &str) -> bool {
    counts.get_mut(key).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
}
