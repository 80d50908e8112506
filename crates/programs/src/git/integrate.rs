//! Subcommands that bring commits in, and may stop halfway to be continued or aborted.

use std::path::PathBuf;

use tollbar_model::{ChangeKind, FileState, GitOp, GitOperation, Reach, Repository, is_true};
use tollbar_shell::options::Options;

use super::discard::{branch_named, discard_staged, leave_commits};
use super::files::{Candidate, Untracked};
use super::heads::HEADS;
use super::{Git, patches, remote};

const VALUED: &str =
    "-m -s -X -x -F -C -j -o --exec --onto --strategy --strategy-option --message --mainline --depth";

// pass: git merge wip && git branch -D wip
// ask: git merge wip; git branch -D wip
// ask: git merge --squash wip && git branch -D wip && git stash && git reset --hard
// pass: git merge --squash wip && git commit -m x && git branch -D wip
// ask: git rebase -x 'rm -rf notes' main
// ask: git stash && git rebase --onto main wip wip
// pass: git stash && git rebase --onto feature/login main wip
// pass: git pull --rebase && git rebase --abort
pub fn integrate(git: &mut Git, args: &[String]) {
    let subcommand = git.subcommand.clone();
    // For these `-x` and `-s` take no value.
    let valued = match subcommand.as_str() {
        "cherry-pick" | "revert" => "-m -X --mainline --strategy",
        "am" => "-C -p --directory --include --exclude --patch-format",
        "pull" => remote::FETCH_VALUED,
        _ => VALUED,
    };
    let options = Options::parse(args, valued);
    if options.has("--quit --edit-todo --show-current-patch") {
        return;
    } else if options.has("--ab[ort] --sk[ip]") {
        return give_up(git, options.has("--ab[ort]"));
    }
    git.may_refuse = true;
    if options.has("--con[tinue] --resolved") || subcommand == "am" && options.has("-r") {
        git.guess_location();
        git.commit(None, false, "");
        return replay_the_rest(git);
    }
    match subcommand.as_str() {
        "am" => patches::mailbox(git, &options),
        "merge" if options.operands.is_empty() => merge(git, "@{upstream}", &options),
        "merge" => options.operands.iter().for_each(|revision| merge(git, revision, &options)),
        "pull" => pull(git, &options),
        "rebase" => {
            if let Some(word) = options.operand(usize::from(!options.has("--root"))) {
                let (branch, start) = branch_named(git, word);
                git.check_out(&start, Untracked::Refuse);
                leave_commits(git, &start);
                git.set_head(branch, &start);
            }
            rebase(git, options.operand(0).unwrap_or("@{upstream}"), &options);
            options.values("-x --exec").for_each(|script| git.m.shell(script, &[]));
        }
        _ => options.operands.iter().for_each(|commits| pick(git, commits, &options)),
    }
    git.m.git_memory_mut().has_checked_out = true;
}

/// The files that the commits after `base`, up to `tip`, change in one of these ways.
fn changed(git: &mut Git, tip: &str, base: &str, kinds: &[ChangeKind]) -> Vec<PathBuf> {
    let (tip, base) = (git.revision(tip), git.revision(base));
    let changes = git.ask(|it| it.changes(&tip, &base)).into_iter();
    changes.filter(|change| kinds.contains(&change.kind)).map(|change| change.path).collect()
}

fn exists(git: &mut Git, revision: &str) -> bool {
    let revision = git.revision(revision);
    git.repository().is_some_and(|repository| repository.resolve(&revision) != Ok(None))
}

fn note_merged(git: &mut Git, revision: &str, options: &Options) {
    if options.has("--squash --no-commit") || options.has("-n") && git.subcommand != "merge" {
        git.lose_foresight();
    }
    let revision = git.revision(revision);
    git.emit(GitOp::Merge { revision: git.m.show(&revision) });
}

fn merge(git: &mut Git, revision: &str, options: &Options) {
    let revision = if revision == "-" { "@{-1}" } else { revision };
    let source = git.revision(revision);
    let mut files = git.arrivals(&source);
    files.retain(|file| git.obstacle_to(file).is_some());
    if !files.is_empty() && !options.has("--no-overwrite-ignore") {
        // A file that only our side has deleted since does not come back.
        let theirs = changed(git, revision, "HEAD", &[ChangeKind::Added, ChangeKind::Modified]);
        files.retain(|file| theirs.contains(file));
        git.make_room(&files, Some(&source), Untracked::Refuse);
    }
    let autostashes = autostashes(git, options, "merge");
    let may_fast_forward = !options.has("--no-ff") && git.config("merge.ff").as_deref() != Some("false");
    reset_on_the_way(git, revision, autostashes, may_fast_forward);
    match &git.heads()[..] {
        _ if options.has("--squash --no-commit") => git.hold("MERGE_HEAD", revision),
        [head] => git.hold(head, revision),
        _ => {}
    }
    note_merged(git, revision, options);
}

fn autostashes(git: &mut Git, options: &Options, section: &str) -> bool {
    options.has("--autostash")
        || !options.has("--no-autostash") && git.flag(&format!("{section}.autoStash")) == Some(true)
}

/// Git resets every file after an autostash, and after a merge that local changes made fail. It brings
/// back only the edits that it can see, and nothing that stood in a deleted file's place.
fn reset_on_the_way(git: &mut Git, revision: &str, autostashes: bool, may_fast_forward: bool) {
    let Some(root) = git.root() else { return };
    let (hidden, visible): (Vec<_>, Vec<_>) =
        git.survey(&root, Reach::Tracked).into_iter().partition(|file| file.state == FileState::Hidden);
    let mut deleted: Vec<_> = visible.iter().map(|file| file.path.clone()).collect();
    deleted.retain(|file| git.obstacle_to(file).is_some());
    // The reset after a failed merge is a process of its own, which reads the setting.
    let recurses = git.flag("submodule.recurse") == Some(true);
    if hidden.is_empty() && deleted.is_empty() && !recurses {
        return;
    }
    let theirs =
        changed(git, revision, "HEAD", &[ChangeKind::Added, ChangeKind::Modified, ChangeKind::Removed]);
    let blocks = |file: &Candidate| {
        matches!(file.state, FileState::Staged | FileState::StagedAndEdited)
            || !file.is_as_before
            || theirs.contains(&file.path)
    };
    let fails = visible.iter().any(blocks)
        || hidden.iter().any(|file| theirs.contains(&file.path))
        || theirs.iter().any(|file| git.obstacle_to(file).is_some());
    if fails || autostashes && !visible.is_empty() {
        hidden.iter().for_each(|file| git.lose(file));
        git.make_room(&deleted, None, Untracked::Overwrite);
    }
    let (ours, source) = (git.revision("HEAD"), git.revision(revision));
    let has_diverged =
        |it: &dyn Repository| Ok(!it.is_ancestor(&ours, &source)? && !it.is_ancestor(&source, &ours)?);
    if fails && recurses && (!may_fast_forward || git.ask(has_diverged)) {
        let asked_for = git.recurses.replace(true);
        git.in_submodules(&root, |git, commit| git.force(commit));
        git.recurses = asked_for;
    }
}

/// What the fetch will bring is unknown, so the remote-tracking branch stands for it.
fn pull(git: &mut Git, options: &Options) {
    let remote = remote::fetch_from(git, options);
    let source = match options.operand(1).map(|refspec| refspec.trim_start_matches('+').split(':').next()) {
        Some(Some(branch)) if remote == "." => branch.to_owned(),
        Some(Some(branch)) => format!("refs/remotes/{remote}/{branch}"),
        _ => "@{upstream}".to_owned(),
    };
    let by_config =
        git.config("pull.rebase").is_some_and(|mode| is_true(&mode)) && !options.has("--no-rebase");
    if options.has("-r --rebase") || by_config {
        return rebase(git, &source, options);
    }
    merge(git, &source, options);
    if let Some(root) = git.root() {
        git.in_submodules(&root, |git, commit| git.check_out(commit, Untracked::Refuse));
    }
}

/// Checks `onto` out, and then writes each file that the branch's own commits add.
fn rebase(git: &mut Git, upstream: &str, options: &Options) {
    let onto = options.value("--onto").unwrap_or(upstream);
    let (base, head) = (git.revision(onto), git.revision("HEAD"));
    if autostashes(git, options, "rebase") {
        reset_on_the_way(git, "HEAD", true, true);
    }
    let rewrites =
        options.has("-i -f -x --interactive --force-rebase --no-ff --exec --onto --autosquash --signoff");
    if !exists(git, upstream) || !rewrites && git.ask(|it| it.is_ancestor(&base, &head)) {
        return;
    }
    git.check_out(onto, Untracked::Refuse);
    let added = changed(git, "HEAD", upstream, &[ChangeKind::Added]);
    git.make_room(&added, None, Untracked::Refuse);
    if let [head] = &git.heads()[..] {
        if onto != upstream && leaves_commits_out(git, head, upstream, onto) {
            git.emit(GitOp::DropRefs { names: vec![head.clone()], kept: vec![base.clone()] });
        }
        git.hold(head, onto);
    }
    git.emit(GitOp::Merge { revision: git.m.show(&base) });
}

/// Whether `--onto` strands the commits up to `upstream`. What the new base once held was replaced on
/// purpose, as in a stack of branches.
fn leaves_commits_out(git: &mut Git, head: &str, upstream: &str, onto: &str) -> bool {
    let (tip, dropped, mut kept) = ([git.revision(upstream)], [head.to_owned()], git.memory().held());
    kept.push(git.revision(onto));
    kept.extend(git.ask(|it| it.reflog(&format!("{HEADS}{onto}"))).into_iter().map(|commit| commit.id));
    git.ask(|it| Ok(!it.stranded(&tip, &dropped, &kept)?.is_empty() && !it.has_landed(&tip[0], &dropped)?))
}

/// A cherry-pick or a revert, of one commit or of a range.
fn pick(git: &mut Git, commits: &str, options: &Options) {
    let parent = format!("{commits}^");
    let (base, tip) = commits.split_once("..").unwrap_or((&parent, commits));
    let (tip, reverts) =
        (if tip.is_empty() { "HEAD" } else { tip.trim_start_matches('.') }, git.subcommand == "revert");
    let written = [if reverts { ChangeKind::Removed } else { ChangeKind::Added }, ChangeKind::Modified];
    let (files, source) = (changed(git, tip, base, &written), git.revision(if reverts { base } else { tip }));
    git.make_room(&files, Some(&source), Untracked::Refuse);
    note_merged(git, if reverts { "HEAD" } else { tip }, options);
}

/// The branch's tip from before the rebase that is under way.
fn tip_before_rebase(git: &mut Git) -> Option<String> {
    git.own_file("rebase-merge/orig-head").or_else(|| git.own_file("rebase-apply/orig-head"))
}

/// A rebase goes on with its remaining commits, and ends on its branch.
fn replay_the_rest(git: &mut Git) {
    if let Some(tip) = tip_before_rebase(git) {
        let added = changed(git, &tip, "REBASE_HEAD", &[ChangeKind::Added]);
        git.make_room(&added, None, Untracked::Refuse);
    }
    git.m.git_memory_mut().has_checked_out = true;
}

/// `--abort` or `--skip`. An operation that the call itself began started from files without edits.
fn give_up(git: &mut Git, aborts: bool) {
    let expected = match git.subcommand.as_str() {
        "merge" => GitOperation::Merge,
        "rebase" => GitOperation::Rebase,
        "am" => GitOperation::Mailbox,
        _ => GitOperation::Pick,
    };
    git.may_refuse = true;
    if git.location().is_none() {
        git.unknown_target();
    } else if git.ask(|it| it.operation()) != Some(expected) {
        git.drop_ref("MERGE_HEAD");
    } else if expected != GitOperation::Rebase {
        discard_staged(git, "HEAD");
    } else if let Some(tip) = tip_before_rebase(git).filter(|_| aborts) {
        git.force(&tip);
        let branch =
            git.own_file("rebase-merge/head-name").or_else(|| git.own_file("rebase-apply/head-name"));
        git.set_head(branch.filter(|name| name.starts_with("refs/")), &tip);
    } else {
        git.force("HEAD");
        replay_the_rest(git);
    }
}

/// Any commit between the good and the bad one may be checked out.
// ask: git bisect run rm -rf notes
// pass: git bisect start HEAD main
pub fn bisect(git: &mut Git, args: &[String]) {
    let options = Options::parse(args, "--term-new --term-old --term-bad --term-good");
    let operands = &options.operands[..options.before_dashes.unwrap_or(options.operands.len())];
    let operand = |at: usize| operands.get(at).cloned();
    let marked = |git: &mut Git, term: &str| git.ask(|it| it.refs(&format!("refs/bisect/{term}"))).pop();
    let here = || Some("HEAD".to_owned());
    let (bad, good) = match operand(0).unwrap_or_default().as_str() {
        "start" => (operand(1), operand(2)),
        "good" | "old" => (marked(git, "bad").or_else(here), operand(1).or_else(here)),
        "bad" | "new" => (operand(1).or_else(here), marked(git, "good")),
        "skip" | "next" | "run" | "replay" => (marked(git, "bad"), marked(git, "good")),
        "reset" => {
            let start = operand(1).or_else(|| git.own_file("BISECT_START"));
            return start.iter().for_each(|start| git.check_out(start, Untracked::Refuse));
        }
        _ => return,
    };
    if let Some((bad, good)) = bad.zip(good).filter(|_| !options.has("--no-checkout")) {
        let mut files =
            changed(git, &bad, &good, &[ChangeKind::Added, ChangeKind::Modified, ChangeKind::Removed]);
        files.extend(git.arrivals(&good));
        git.make_room(&files, None, Untracked::Refuse);
    }
    git.m.git_memory_mut().has_checked_out = true;
    if operand(0).as_deref() == Some("run") {
        git.m.exec(&args[1..]);
    }
}
