//! Judges an agent's call by what it would commit or push, and afterwards by what it did commit.

use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tollbar_leaks::KnownValues;
use tollbar_model::limits::secrets::{RECHECK_TIME, SCAN_TIME};
use tollbar_model::rules::{Rule, error, secrets};
use tollbar_model::{
    Effect, Event, Finding as Objection, Foresight, GitOp, Hazard, Level, Plan, Repository, text,
};
use tollbar_policy::Policy;
use tollbar_repo::{Disk, Repo};

use crate::added::{Site, working_edits};
use crate::content::Origin;
use crate::exemptions::SettledExemptions;
use crate::options::Overrides;
use crate::predict::{self, Action, Draft, Predicted};
use crate::report::{COMMIT_MESSAGE, Finding, Report, Situation, Skip, Skipped};
use crate::scanner::Scanner;
use crate::source::exists;
use crate::{Result, filters, git_hooks, history, output, real_path, repair};

const FILES_PER_REPAIR: usize = 3;
/// What a reason can spare for its advice, beside the places of the secrets.
const ADVICE_CHARS: usize = 400;

pub struct CallRequest<'a> {
    pub event: &'a Event,
    pub plan: &'a Plan,
    pub disk: &'a Disk,
    pub project: &'a Path,
    pub policy: &'a Policy,
    /// The file that `--policy` names.
    pub policy_file: Option<&'a Path>,
    pub overrides: &'a Overrides,
    pub started: Instant,
}

#[derive(Default)]
pub struct CallScan {
    /// At their rules' default levels.
    pub findings: Vec<Objection>,
    pub warnings: Vec<String>,
    /// Further fields of the neutral answer.
    pub extra: Map<String, Value>,
    /// For [`scan_after_call`], once the call has run.
    pub rechecks: Vec<Recheck>,
    /// Names the secrets that were found, so that an approval serves no others. A password could be
    /// guessed against it, so it must be keyed before it is stored or shown.
    pub bound_to: String,
}

/// A repository in which a call commits content that cannot be known beforehand.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recheck {
    root: PathBuf,
    git_folder: Option<PathBuf>,
    /// The last commit before the call.
    head: Option<String>,
    /// When the call was judged, in Unix seconds.
    since: i64,
    overrides: Overrides,
}

pub fn commits_or_pushes(plan: &Plan) -> bool {
    plan.effects().any(is_commit_or_push)
}

fn is_commit_or_push(effect: &Effect) -> bool {
    matches!(effect, Effect::Git { op: GitOp::Commit { .. } | GitOp::Push { .. }, .. })
}

/// Scans what a call would commit or push. Any other call costs one pass over its effects.
pub fn check_call(request: &CallRequest) -> CallScan {
    if !commits_or_pushes(request.plan) {
        return CallScan::default();
    }
    let mut review = CallReview { request, scan: CallScan::default(), report: Report::default() };
    let failure = review.all().err();
    let CallReview { mut scan, mut report, .. } = review;
    report.failures.extend(failure.map(|error| error.to_string()));
    report.sort();
    for (rule, gaps) in [(error::SCAN, &report.failures), (secrets::UNSCANNED, &report.skips(false))] {
        let cost = format!("it could not be scanned for secrets: {}", text::some_of(gaps, 2));
        scan.findings.extend((!gaps.is_empty()).then(|| Objection::new(rule, "git", cost)));
    }
    // Where secrets may be committed, neither an exemption nor a doubt is worth a prompt.
    if request.policy.level(secrets::COMMIT.id, secrets::COMMIT.level) < Level::Ask {
        let guards_push = request.policy.level(secrets::PUSH.id, secrets::PUSH.level) >= Level::Ask
            && request
                .plan
                .effects()
                .any(|effect| matches!(effect, Effect::Git { op: GitOp::Push { .. }, .. }));
        let is_moot = |rule: &str| {
            rule == secrets::EXEMPTION.id
                || !guards_push && [secrets::UNSCANNED.id, secrets::PUSH_UNSEEN.id].contains(&rule)
        };
        scan.findings.retain(|objection| !is_moot(&objection.rule));
    }
    scan.bound_to.extend(report.findings.iter().map(|finding| &*finding.secret.digest));
    scan.extra.insert("findings".to_owned(), json!(report.findings));
    scan.extra.insert("skipped".to_owned(), json!(report.skipped));
    scan
}

/// Scans the commits that a call has made, and returns warnings for the agent.
pub fn scan_after_call(project: &Path, policy: &Policy, recheck: &Recheck) -> Vec<String> {
    let mut report = Report::default();
    if policy.level(secrets::COMMIT.id, secrets::COMMIT.level) != Level::Off
        && let Err(error) = scan_new_commits(project, policy, recheck, &mut report)
    {
        report.failures.push(error.to_string());
    }
    report.sort();
    let found = (!report.findings.is_empty()).then(|| {
        let advice = repair::advice(&report.findings, &recheck.root, project, FILES_PER_REPAIR).join(" ");
        format!(
            "Tollbar ({}): this call committed {}. {advice}",
            secrets::COMMIT.id,
            output::summary(&report.findings)
        )
    });
    let gaps = text::some_of(&report.gaps(), 2);
    let unread = (!gaps.is_empty())
        .then(|| format!("Tollbar could not scan this call's commits for secrets: {gaps}."));
    found.into_iter().chain(unread).map(|warning| text::printable(&warning)).collect()
}

fn scan_new_commits(project: &Path, policy: &Policy, recheck: &Recheck, report: &mut Report) -> Result<()> {
    let Recheck { root, git_folder, head, since, overrides } = recheck;
    // The call may have failed before it made the repository.
    let Some(repo) =
        &git_folder.as_ref().map(|folder| Repo::with_folders(root, folder)).or_else(|| Repo::at(root))
    else {
        return Ok(());
    };
    let scanner = &Scanner {
        deadline: Some(Instant::now() + RECHECK_TIME),
        ..Scanner::new(project, policy, overrides)?
    };
    // The call may have left the branch that it committed to, or given its commits other dates.
    let recent = vec!["--branches".to_owned(), format!("--max-age={since}")];
    let mut seen = std::collections::HashSet::new();
    for mut selection in repo.resolve("HEAD")?.map(|tip| vec![tip]).into_iter().chain([recent]) {
        selection.extend(["--not".to_owned(), "--remotes".to_owned()].into_iter().chain(head.clone()));
        for commit in history::commits(repo, &selection)?.iter().filter(|commit| seen.insert(commit.id)) {
            history::scan(Site { scanner, root, repo: Some(repo) }, repo, commit, report)?;
        }
    }
    Ok(())
}

struct CallReview<'a> {
    request: &'a CallRequest<'a>,
    scan: CallScan,
    report: Report,
}

impl CallReview<'_> {
    fn all(&mut self) -> Result<()> {
        let CallRequest { plan, disk, project, policy, policy_file, overrides, started, .. } = *self.request;
        let mut scanner =
            Scanner { deadline: Some(started + SCAN_TIME), ..Scanner::new(project, policy, overrides)? };
        let settled = SettledExemptions::new(disk, &scanner, overrides, policy_file)?;
        scanner.heeds_exemptions = !settled.is_policy_edited;
        scanner.known = Some(KnownValues::of(project));
        // The work trees in which the call has so far committed something unseen.
        let mut unseen: Vec<PathBuf> = Vec::new();
        let mut doubtful = Vec::new();

        for Predicted { action, draft } in predict::play(plan, disk)? {
            let site = Site { scanner: &scanner, root: &draft.root, repo: draft.repo.as_deref() };
            let mut report = Report::default();
            match action {
                Action::Commit { message, foresight } => {
                    let filtered = self.commit(site, &draft, message, &settled, &mut report)?;
                    let is_unseen = *foresight == Foresight::Partial || !filtered.is_empty();
                    doubtful.extend(filtered);
                    let may_be_restaged =
                        site.repo.map(git_hooks::may_stage_unscanned).transpose()? == Some(true);
                    if is_unseen || may_be_restaged {
                        self.recheck(&draft)?;
                    }
                    if is_unseen || may_be_restaged && has_edited_secret(site)? {
                        unseen.push(draft.root.clone());
                    }
                }
                Action::Push { remote, updates, amended, merged } => {
                    if let Some(repo) = site.repo {
                        // A pull with no upstream merges nothing.
                        let is_missing =
                            |name: &str| name.ends_with("@{upstream}") && repo.object_id(name) == Ok(None);
                        let merged = merged.into_iter().filter(|name| !is_missing(name));
                        let sources =
                            updates.iter().filter_map(|update| update.source.as_deref()).chain(merged);
                        scan_push(site, repo, remote, sources, &mut report)?;
                        let head = repo.resolve("HEAD")?.filter(|_| amended);
                        report.findings.retain(|found| {
                            head.is_none()
                                || found.commit_id() != head.as_deref()
                                || !is_amended_away(site, &draft, found)
                        });
                        self.object(secrets::PUSH, "git push", &draft.root, &report.findings);
                    } else {
                        // There is no repository yet, unless it is one that cannot be read.
                        draft.root.ancestors().try_for_each(|folder| check_readable(&folder.join(".git")))?;
                    }
                    if unseen.contains(&draft.root) && !is_guarded_by_git(site, plan)? {
                        let cost = match &doubtful[..] {
 [] => "it would push content that is made in the same call, and so is not scanned for secrets".to_owned(),
 found => format!("it would push {}, unless a git filter takes that out", output::summary(found)),
 };
                        report.findings.append(&mut doubtful);
                        self.scan.findings.push(Objection::new(secrets::PUSH_UNSEEN, "git push", cost));
                    }
                }
            }
            self.report.append(report);
        }
        if !self.report.findings.is_empty() && scanner.gitleaks.waiting_note().is_some() {
            self.scan.warnings.push(
                "This project's gitleaks exemptions are waiting for the user to run `tollbar trust`.".into(),
            );
        }
        self.scan.warnings.extend(scanner.gitleaks.uncompiled_rules());
        Ok(())
    }

    /// Returns the findings that a clean filter may or may not take out.
    fn commit(
        &mut self,
        site: Site,
        draft: &Draft,
        message: &str,
        settled: &SettledExemptions,
        report: &mut Report,
    ) -> Result<Vec<Finding>> {
        site.scan_next_commit(draft.edits.clone(), report)?;
        report.findings.retain(|finding| !draft.would_encrypt(&finding.path));
        let filtered =
            site.repo.map(|repo| filters::take_filtered(repo, &draft.edits, report)).transpose()?;
        site.scan_message(
            Origin::named(COMMIT_MESSAGE),
            message.as_bytes(),
            Situation::CommitMessage,
            report,
        )?;
        self.object(secrets::COMMIT, "git commit", &draft.root, &report.findings);
        let cost = settled.granted_by_agent(site.scanner, draft, report, &mut self.scan.bound_to)?;
        self.scan.findings.extend(cost.map(|cost| Objection::new(secrets::EXEMPTION, "git commit", cost)));
        Ok(filtered.unwrap_or_default())
    }

    fn recheck(&mut self, draft: &Draft) -> Result<()> {
        if self.scan.rechecks.iter().all(|recheck| recheck.root != draft.root) {
            let [baseline, config] = [&self.request.overrides.baseline, &self.request.overrides.config]
                .map(|file| file.as_deref().map(real_path));
            self.scan.rechecks.push(Recheck {
                root: draft.root.clone(),
                git_folder: draft.repo.as_ref().map(|repo| repo.git_folder().to_owned()),
                head: draft.repo.as_ref().map(|repo| repo.resolve("HEAD")).transpose()?.flatten(),
                since: jiff::Timestamp::now().as_second(),
                overrides: Overrides { baseline, config },
            });
        }
        Ok(())
    }

    fn object(&mut self, rule: &'static Rule, subject: &str, root: &Path, findings: &[Finding]) {
        if findings.is_empty() {
            return;
        }
        let all = |files| repair::advice(findings, root, &self.request.event.cwd, files);
        let choices = [all(FILES_PER_REPAIR).join(" "), all(1).join(" "), all(1).swap_remove(0)];
        let next = choices.into_iter().find(|advice| advice.len() <= ADVICE_CHARS);
        let cost = format!("it would add {}", output::summary(findings));
        let next = next.map_or(rule.next.into(), |advice| text::one_line(&advice, ADVICE_CHARS).into());
        self.scan.findings.push(Objection { next, ..Objection::new(rule, subject, cost) });
    }
}

fn scan_push<'a>(
    site: Site,
    repo: &Repo,
    remote: &str,
    sources: impl Iterator<Item = &'a str>,
    report: &mut Report,
) -> Result<()> {
    let mut tips = Vec::new();
    for source in sources {
        let id = history::resolve(repo, source)?;
        id.map(|id| history::scan_ref(site, repo, source, id, report)).transpose()?;
        // A branch or tag that the call itself makes starts at HEAD.
        tips.extend(
            id.map_or_else(|| history::resolve(repo, "HEAD"), |id| Ok(Some(id)))?.map(|id| id.to_string()),
        );
    }
    let commits = history::unpushed(repo, remote, &tips, &[])?;
    for (done, commit) in commits.iter().rev().enumerate() {
        if site.scanner.is_out_of_time() {
            let path = text::count(commits.len() - done, "commit");
            report.skipped.push(Skipped { path, reason: Skip::OutOfTime });
            break;
        }
        history::scan(site, repo, commit, report)?;
    }
    report.findings.reverse();
    history::locate(repo, &mut report.findings)
}

fn check_readable(git_folder: &Path) -> Result<()> {
    git_folder.is_dir().then(|| exists(&git_folder.join("HEAD"))).transpose().map(drop)
}

/// Whether one of git's hooks would scan a commit of this call before it reaches the remote.
fn is_guarded_by_git(site: Site, plan: &Plan) -> Result<bool> {
    let skips_hooks =
        plan.effects().any(|effect| matches!(effect, Effect::Hazard { kind: Hazard::SkipHooks, .. }));
    let Some(repo) = site.repo.filter(|_| !skips_hooks) else { return Ok(false) };
    // A rebase that is continued runs no hook for its commits.
    Ok(git_hooks::runs_scanner(repo, "pre-push")?
        || git_hooks::runs_scanner(repo, "pre-commit")? && repo.operation()?.is_none())
}

/// Whether an edit to a tracked file adds a secret, which another hook's `git add -u` would stage.
fn has_edited_secret(site: Site) -> Result<bool> {
    let mut report = Report::default();
    if let Some(repo) = site.repo {
        let mut edits = working_edits(repo)?;
        edits.retain(|_, edit| edit.old.is_some());
        site.scan_next_commit(edits, &mut report)?;
    }
    Ok(!report.findings.is_empty())
}

/// Whether the amendment before a push takes a finding out of the last commit.
fn is_amended_away(site: Site, draft: &Draft, finding: &Finding) -> bool {
    let still_holds = |new| {
        site.scan_file(&finding.file, new, None).map_or(true, |scan| {
            !scan.skipped.is_empty()
                || scan.findings.iter().any(|other| other.secret.digest == finding.secret.digest)
        })
    };
    draft.edits.get(&finding.file).is_some_and(|edit| !edit.new.as_ref().is_some_and(still_holds))
}
