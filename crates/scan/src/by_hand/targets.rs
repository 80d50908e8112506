//! What each mode of the command reads.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use indicatif::{ProgressBar, ProgressStyle};
use memchr::memmem;
use tollbar_model::{Repository, normalize};
use tollbar_repo::{ObjectId, Repo};

use crate::added::{Edits, Site, edits_of, merge_heads, working_edits};
use crate::content::Origin;
use crate::folders::FolderScan;
use crate::options::{Mode, Options};
use crate::output::ScanResult;
use crate::report::{COMMIT_MESSAGE, Report, Situation};
use crate::scanner::Scanner;
use crate::source::{FileContent, exists};
use crate::{Error, Result, filters, history, output};

/// Below this line, `git commit --verbose` shows the diff, which is no part of the message.
const SCISSORS: &[u8] = b" ------------------------ >8 ------------------------";
const COMMITS_PER_BATCH: usize = 8;
/// Each thread has its own cache of git's objects.
const MOST_THREADS: usize = 8;

pub struct Targets<'a> {
    pub scanner: &'a Scanner<'a>,
    pub options: &'a Options,
    pub cwd: &'a Path,
    pub repo: Option<&'a Repo>,
}

impl Targets<'_> {
    /// The pre-commit framework passes the staged files for a commit, and others under `--all-files`.
    pub fn settle(&self, mode: Mode) -> Result<Mode> {
        if mode != Mode::PreCommit {
            return Ok(mode);
        }
        let (repo, staged) = (self.repo()?, edits_of(self.repo()?.staged()?));
        let is_staged =
            |path: &PathBuf| self.relative(repo, path).is_some_and(|path| staged.contains_key(&path));
        let is_committing = !merge_heads(repo)?.is_empty() || self.options.operands.iter().all(is_staged);
        Ok(if is_committing { mode } else { Mode::Paths })
    }

    pub fn scan(&self, mode: Mode, result: &mut ScanResult) -> Result<()> {
        match mode {
            Mode::Staged | Mode::PreCommit => self.staged(&self.options.operands, result),
            Mode::Changed => self.changed(result),
            Mode::History => self.history(result),
            Mode::CommitMessage => self.message(result),
            Mode::PrePush => self.push(&mut result.report),
            Mode::Paths | Mode::Hook | Mode::ListKinds => {
                result.report = FolderScan { scanner: self.scanner, no_ignore: self.options.no_ignore }
                    .run(&self.paths());
                Ok(())
            }
        }
    }

    fn paths(&self) -> Vec<PathBuf> {
        let file_of = |place: &String| {
            let path = place.rsplit_once(':').map_or(&**place, |(path, _)| path);
            let outer =
                path.match_indices('!').map(|(at, _)| &path[..at]).find(|outer| Path::new(outer).is_file());
            PathBuf::from(outer.unwrap_or(path))
        };
        match &self.options.operands[..] {
            [] if self.options.prune && self.cwd == self.scanner.project => vec![".".into()],
            [] if self.options.prune => vec![self.scanner.project.to_owned()],
            [] => self.options.accepted.iter().map(file_of).collect(),
            operands => operands.to_vec(),
        }
    }

    fn staged(&self, pathspecs: &[PathBuf], result: &mut ScanResult) -> Result<()> {
        let staged = self.repo()?.staged()?;
        if staged.is_empty() && !result.is_git_hook {
            result.notes.push(
                "Nothing is staged, so nothing was scanned. `--changed` scans edited and untracked files."
                    .into(),
            );
        }
        self.site()?.scan_next_commit(self.chosen(edits_of(staged), pathspecs)?, &mut result.report)
    }

    fn changed(&self, result: &mut ScanResult) -> Result<()> {
        let (repo, pathspecs) = (self.repo()?, &self.options.operands);
        let working = self.chosen(working_edits(repo)?, pathspecs)?;
        self.site()?.scan_next_commit(working.clone(), &mut result.report)?;
        let filtered = filters::take_filtered(repo, &working, &mut result.report)?;
        if !filtered.is_empty() {
            let found = output::summary(&filtered);
            result
                .notes
                .push(format!("A git filter may take out {found}. Stage the files to scan what it leaves."));
        }
        // A file that was edited after it was staged has two versions that differ from HEAD.
        let mut staged = self.chosen(edits_of(repo.staged()?), pathspecs)?;
        staged.retain(|path, edit| {
            edit.new.is_none() || working.get(path).is_none_or(|later| later.new != edit.new)
        });
        self.site()?.scan_next_commit(staged, &mut result.report)
    }

    fn message(&self, result: &mut ScanResult) -> Result<()> {
        let text = FileContent::Disk(self.options.operands[0].clone()).read_all(None)?;
        let message = &text[..memmem::find(&text, SCISSORS).unwrap_or(text.len())];
        self.site()?.scan_message(
            Origin::named(COMMIT_MESSAGE),
            message,
            Situation::CommitMessage,
            &mut result.report,
        )?;
        // A pre-commit hook may have staged more after our own scan there.
        self.staged(&[], result)
    }

    /// Git writes "local-ref local-id remote-ref remote-id" for each ref.
    fn push(&self, report: &mut Report) -> Result<()> {
        let (repo, mut tips, mut known) = (self.repo()?, Vec::new(), Vec::new());
        for line in io::stdin().lock().split(b'\n') {
            let line = String::from_utf8_lossy(&line?).into_owned();
            let [old, name, new, _] = line.rsplitn(4, ' ').collect::<Vec<_>>()[..] else {
                return Err(Error::Usage("standard input is not what git gives a pre-push hook".into()));
            };
            if !is_null(old) && repo.resolve(old)?.is_some() {
                known.push(old.to_owned());
            }
            if let Some(id) = ObjectId::from_hex(new).filter(|_| !is_null(new)) {
                history::scan_ref(self.site()?, repo, name, id, report)?;
                tips.push(new.to_owned());
            }
        }
        self.commits(
            &history::unpushed(repo, &self.options.operands[0].to_string_lossy(), &tips, &known)?,
            report,
        )
    }

    fn history(&self, result: &mut ScanResult) -> Result<()> {
        let repo = self.repo()?;
        let ranges: Vec<_> = self.options.operands.iter().map(|range| range.to_string_lossy()).collect();
        let mut selection = Vec::new();
        if ranges.is_empty() {
            history::check_listable(&repo.common_folder().join("refs"))?;
            selection.push("--all".to_owned());
            selection.extend(repo.reflog("refs/stash")?.into_iter().map(|stash| stash.id));
            for (name, id) in history::tags(repo)? {
                history::scan_ref(self.site()?, repo, &name, id, &mut result.report)?;
            }
        }
        // A server's hook is told of a deleted ref, and of a new one, with an id of zeros.
        for range in &ranges {
            match range.split_once("..") {
                Some((_, new)) if is_null(new) => {}
                Some((old, new)) if is_null(old) && ObjectId::from_hex(new).is_some() => {
                    selection.extend([new, "--not", "--all", "--not"].map(str::to_owned));
                }
                _ if range.starts_with('-') => return Err(Error::Usage(format!("`{range}` is no revision"))),
                _ => selection.push(range.to_string()),
            }
        }
        if exists(&repo.common_folder().join("shallow"))? {
            result.notes.push(
                "This clone is shallow, so its older commits were not scanned. See `git fetch --unshallow`."
                    .into(),
            );
        }
        let commits = if selection.is_empty() { Vec::new() } else { history::commits(repo, &selection)? };
        result
            .notes
            .extend(commits.is_empty().then(|| "No commit was selected, so none was scanned.".into()));
        self.commits(&commits, &mut result.report)
    }

    fn commits(&self, commits: &[history::Commit], report: &mut Report) -> Result<()> {
        // The bar draws only on a terminal.
        let bar = ProgressBar::new(commits.len() as u64);
        if let Ok(style) = ProgressStyle::with_template("{wide_bar} {pos}/{len} commits, {eta} left") {
            bar.set_style(style);
        }
        let (batches, next) = (Vec::from_iter(commits.chunks(COMMITS_PER_BATCH)), AtomicUsize::new(0));
        let (scanner, cwd) = (self.scanner, self.cwd);
        let scan_batches = |repo: &Repo| {
            let (site, mut reports) = (Site { scanner, root: repo.root(), repo: Some(repo) }, Vec::new());
            while let at = next.fetch_add(1, Ordering::Relaxed)
                && let Some(batch) = batches.get(at)
            {
                reports.push((at, history::scan_all(site, repo, batch)));
                bar.inc(batch.len() as u64);
            }
            reports
        };
        let (repo, cores) = (self.repo()?, thread::available_parallelism().map_or(1, usize::from));
        let mut reports = thread::scope(|scope| {
            // A repository serves one thread. What a helper cannot take on is left to this one.
            let help = || Repo::from_environment(cwd).map(|repo| scan_batches(&repo)).unwrap_or_default();
            let helpers = (1..cores.min(batches.len()).min(MOST_THREADS))
                .map(|_| thread::Builder::new().spawn_scoped(scope, help));
            let helpers: Vec<_> = helpers.flatten().collect();
            let mut reports = scan_batches(repo);
            for helper in helpers {
                reports.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            reports
        });
        reports.sort_by_key(|(at, _)| *at);
        reports.into_iter().for_each(|(_, part)| report.append(part));
        bar.finish_and_clear();
        history::locate(self.repo()?, &mut report.findings)
    }

    /// The edits that the pathspecs select, or all. Removals stay, since they tell what was only moved.
    fn chosen(&self, mut edits: Edits, pathspecs: &[PathBuf]) -> Result<Edits> {
        let repo = self.repo()?;
        let mut chosen = HashSet::new();
        for pathspec in pathspecs {
            let Some(path) = self.relative(repo, pathspec) else { break };
            if edits.contains_key(&path) || pathspec.symlink_metadata().is_ok() {
                chosen.insert(path);
            }
        }
        if chosen.len() < pathspecs.len() {
            chosen = self.ask_git(pathspecs)?;
        }
        let is_chosen = |path: &[u8]| {
            memchr::memchr_iter(b'/', path).chain([0, path.len()]).any(|end| chosen.contains(&path[..end]))
        };
        edits.retain(|path, edit| edit.new.is_none() || pathspecs.is_empty() || is_chosen(path));
        Ok(edits)
    }

    /// The files that git takes the pathspecs to mean.
    fn ask_git(&self, pathspecs: &[PathBuf]) -> Result<HashSet<Vec<u8>>> {
        let mut args = [
            "ls-files",
            "-z",
            "--full-name",
            "--error-unmatch",
            "--cached",
            "--others",
            "--exclude-standard",
        ]
        .map(OsStr::new)
        .to_vec();
        args.extend(self.repo()?.object_id("HEAD")?.map(|_| OsStr::new("--with-tree=HEAD")));
        args.extend([OsStr::new("--")].into_iter().chain(pathspecs.iter().map(|path| path.as_os_str())));
        let mut git = self.repo()?.git()?.command(&args)?;
        git.envs(std::env::var_os("GIT_INDEX_FILE").map(|file| ("GIT_INDEX_FILE", file)));
        let listed = git.current_dir(self.cwd).stderr(Stdio::piped()).output()?;
        if !listed.status.success() {
            let complaint = String::from_utf8_lossy(&listed.stderr);
            return Err(Error::Usage(
                complaint.lines().next().unwrap_or_default().trim_start_matches("error: ").into(),
            ));
        }
        Ok(listed
            .stdout
            .split(|&byte| byte == 0)
            .filter(|path| !path.is_empty())
            .map(<[u8]>::to_vec)
            .collect())
    }

    fn relative(&self, repo: &Repo, path: &Path) -> Option<Vec<u8>> {
        repo.relative(&normalize(&self.cwd.join(path)))
    }

    fn repo(&self) -> Result<&Repo> {
        self.repo.ok_or_else(|| Error::NoRepository(self.cwd.to_owned()))
    }

    fn site(&self) -> Result<Site<'_>> {
        Ok(Site { scanner: self.scanner, root: self.repo()?.root(), repo: self.repo })
    }
}

fn is_null(id: &str) -> bool {
    id.len() >= 40 && id.bytes().all(|byte| byte == b'0')
}
