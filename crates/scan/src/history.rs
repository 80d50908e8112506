//! Scans commits and tags that exist.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use memchr::memmem;
use tollbar_model::{Repository, Unanswered};
use tollbar_repo::{GitError, ObjectId, ObjectKind, Repo};

use crate::added::{Edit, Edits, Site, edits_of};
use crate::content::Origin;
use crate::report::{COMMIT_MESSAGE, CommitStamp, Finding, Report, Situation};
use crate::source::FileContent;
use crate::{Error, Result};

pub struct Commit {
    pub id: ObjectId,
    parents: Vec<ObjectId>,
}

/// The commits that these arguments of `git rev-list` select, oldest first.
pub fn commits(repo: &Repo, selection: &[String]) -> Result<Vec<Commit>> {
    let mut args = vec!["rev-list", "--reverse", "--parents"];
    args.extend(selection.iter().map(String::as_str));
    args.push("--");
    let listing = repo.git()?.output(&args)?;
    let commit = |line: &[u8]| {
        let mut ids = line.split(|&byte| byte == b' ').filter_map(ObjectId::from_hex);
        Some(Commit { id: ids.next()?, parents: ids.collect() })
    };
    Ok(listing.split(|&byte| byte == b'\n').filter_map(commit).collect())
}

/// `None` if the revision names nothing. Git tells that from an object that cannot be read.
pub fn resolve(repo: &Repo, revision: &str) -> Result<Option<ObjectId>> {
    if let Some(id) = repo.object_id(revision)? {
        return Ok(Some(id));
    }
    match repo.git()?.output(&["rev-parse", "--quiet", "--verify", "--end-of-options", revision]) {
        Err(GitError::Failed { code: Some(1), .. }) => Ok(None),
        listing => Ok(ObjectId::from_hex(listing?.trim_ascii())),
    }
}

/// Git passes over a folder of refs that it cannot list, as if it were empty.
pub fn check_listable(folder: &Path) -> Result<()> {
    for entry in folder.read_dir().map_err(|error| Error::File(folder.to_owned(), error))? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            check_listable(&entry.path())?;
        }
    }
    Ok(())
}

/// The commits that a remote lacks, as far as its remote-tracking branches and `known` tell.
pub fn unpushed(repo: &Repo, remote: &str, tips: &[String], known: &[String]) -> Result<Vec<Commit>> {
    if tips.is_empty() {
        return Ok(Vec::new());
    }
    let tracking = repo.refs("refs/remotes/")?;
    let mut name = remote;
    for candidate in tracking.iter().filter_map(|name| name.split('/').nth(2)).collect::<BTreeSet<_>>() {
        if repo.config(&format!("remote.{candidate}.url"))?.iter().any(|url| url == remote) {
            name = candidate;
        }
    }
    commits(repo, &[tips, &["--not".to_owned(), format!("--remotes={name}/*")], known].concat())
}

/// A commit that cannot be read is a failure in the report.
pub fn scan_all(site: Site, repo: &Repo, commits: &[Commit]) -> Report {
    let mut report = Report::default();
    for commit in commits {
        if let Err(error) = scan(site, repo, commit, &mut report) {
            report.failures.push(format!("commit {}: {error}", commit.id));
        }
    }
    report
}

pub fn scan(site: Site, repo: &Repo, commit: &Commit, report: &mut Report) -> Result<()> {
    let data = repo.object(commit.id, u64::MAX)?.data;
    let tree = linked(&data, "tree", commit.id)?;
    let against = |parent| Ok(edits_of(&repo.compare_trees(parent, Some(tree), b"")?));
    let tree_of = |id| linked(&repo.object(id, u64::MAX)?.data, "tree", id);
    let sides: Vec<Edits> = match &commit.parents[..] {
        [] => vec![against(None)?],
        parents => parents.iter().map(|&id| against(Some(tree_of(id)?))).collect::<Result<_>>()?,
    };
    let stamp = stamp(commit.id, header(&data, "author"));
    report.scanned.commits += 1;
    site.scan_commit(&sides, Some(&stamp), report, |_| Situation::Committed);
    let origin = Origin { commit: Some(&stamp), ..Origin::named(COMMIT_MESSAGE) };
    site.scan_message(origin, message(&data), Situation::Committed, report)
}

/// Scans an annotated tag's message, and a file or folder that a ref names directly.
pub fn scan_ref(site: Site, repo: &Repo, name: &str, id: ObjectId, report: &mut Report) -> Result<()> {
    let label = format!("tag {}", name.trim_start_matches("refs/tags/"));
    let object = repo.object(id, u64::MAX)?;
    let edits = match object.kind {
        ObjectKind::Commit => return Ok(()),
        ObjectKind::Tag => {
            let stamp = stamp(id, header(&object.data, "tagger"));
            let origin = Origin { commit: Some(&stamp), ..Origin::named(&label) };
            site.scan_message(origin, message(&object.data), Situation::TagMessage, report)?;
            return scan_ref(site, repo, name, linked(&object.data, "object", id)?, report);
        }
        ObjectKind::Tree => edits_of(&repo.compare_trees(None, Some(id), format!("{label}/").as_bytes())?),
        ObjectKind::Blob => {
            [(label.into_bytes(), Edit { old: None, new: Some(FileContent::Blob(id)) })].into()
        }
    };
    site.scan_commit(&[edits], None, report, |_| Situation::TagMessage);
    Ok(())
}

/// The refs that name something other than a commit.
pub fn tags(repo: &Repo) -> Result<Vec<(String, ObjectId)>> {
    let listing = repo.git()?.output(&["for-each-ref", "--format=%(objecttype) %(objectname) %(refname)"])?;
    let tag = |line: &str| {
        let (id, name) = line.split_once(' ').filter(|(kind, _)| *kind != "commit")?.1.split_once(' ')?;
        Some((name.to_owned(), ObjectId::from_hex(id)?))
    };
    Ok(String::from_utf8_lossy(&listing).lines().filter_map(tag).collect())
}

/// Tells the findings whose commits a remote-tracking branch holds, or only a stash, from the others.
pub fn locate(repo: &Repo, findings: &mut [Finding]) -> Result<()> {
    let mut findings: Vec<_> =
        findings.iter_mut().filter(|found| found.situation == Situation::Committed).collect();
    let ids: BTreeSet<&str> = findings.iter().filter_map(|finding| finding.commit_id()).collect();
    if ids.is_empty() {
        return Ok(());
    }
    let ids: String = ids.into_iter().flat_map(|id| [id, "\n"]).collect();
    let outside = |refs: &[&str]| -> Result<BTreeSet<String>> {
        let listing =
            repo.git()?.feed(&[&["rev-list", "--stdin", "--not"], refs].concat(), ids.as_bytes())?;
        Ok(String::from_utf8_lossy(&listing).lines().map(str::to_owned).collect())
    };
    let unpushed = outside(&["--remotes"])?;
    let has_stash = repo.object_id("refs/stash")?.is_some();
    let stashed = if has_stash { outside(&["--exclude=refs/stash", "--all"])? } else { BTreeSet::new() };
    for finding in &mut findings {
        match finding.commit_id() {
            Some(id) if !unpushed.contains(id) => finding.situation = Situation::Pushed,
            Some(id) if stashed.contains(id) => finding.situation = Situation::Stashed,
            _ => {}
        }
    }
    Ok(())
}

fn header<'a>(object: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let mut lines = object.split(|&byte| byte == b'\n').take_while(|line| !line.is_empty());
    lines.find_map(|line| line.strip_prefix(name.as_bytes())?.strip_prefix(b" "))
}

fn linked(object: &[u8], name: &str, id: ObjectId) -> Result<ObjectId> {
    let damaged = || Unanswered::Unreadable(format!("object {id} is damaged"));
    Ok(header(object, name).and_then(ObjectId::from_hex).ok_or_else(damaged)?)
}

fn message(object: &[u8]) -> &[u8] {
    memmem::find(object, b"\n\n").map_or(&[], |end| &object[end + 2..])
}

/// `signature` reads "Name <email> seconds zone".
fn stamp(id: ObjectId, signature: Option<&[u8]>) -> Arc<CommitStamp> {
    let signature = String::from_utf8_lossy(signature.unwrap_or_default());
    let (author, rest) = signature.split_once('<').unwrap_or_default();
    let (email, when) = rest.split_once('>').unwrap_or_default();
    let time =
        when.split_whitespace().next().and_then(|time| jiff::Timestamp::from_second(time.parse().ok()?).ok());
    Arc::new(CommitStamp {
        id: id.to_string(),
        author: author.trim().to_owned(),
        email: email.to_owned(),
        date: time.map(|time| time.to_string()).unwrap_or_default(),
    })
}
