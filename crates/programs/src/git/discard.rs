//! Subcommands that take the files, the index or the branch to another revision.

use std::path::PathBuf;

use tollbar_model::{Content, Destruction, Effect, FileState, Files, GitOp, Indexed, Kind, Reach};
use tollbar_shell::machine::{Source, is_known};
use tollbar_shell::options::Options;
use tollbar_shell::pattern;

use super::Git;
use super::files::Untracked;
use super::heads::{HEADS, NOTHING};
use super::index::plain;

/// These bring a conflict back, even over a resolution that is staged.
const MERGES: &str = "-m --me[rge] --conf[lict]";
const FORCE: &str = "-f --f[orce] --di[scard-changes]";

/// Splits the operands into a revision, if one is given, and pathspecs.
fn revision_and_pathspecs<'a>(git: &mut Git, options: &'a Options) -> (Option<&'a str>, Vec<String>) {
    let is_path = |git: &mut Git, word: &str| {
        let could_be = git.m.kind_of(word).is_some()
            || pattern::is_pattern(word) && !word.contains("@{")
            || git.m.resolve_entry(word).is_some_and(|path| !git.ask(|it| it.tracked(&path)).is_empty());
        word.starts_with(':') || could_be && git.ask(|it| it.resolve(word)).is_none()
    };
    let revisions = options
        .before_dashes
        .unwrap_or_else(|| options.operand(0).map_or(0, |word| usize::from(!is_path(git, word))));
    (options.operand(0).filter(|_| revisions > 0), git.pathspecs(options, options.from(revisions)))
}

// pass: git reset HEAD~1
// pass: git stash && git reset --hard && git stash pop
// ask: git stash && git stash pop && git reset --hard
// ask: make && git stash; git reset --hard
// ask: git commit -am x && git reset --hard HEAD~1
// ask: git commit -am x && git reset HEAD~1 && git rm -f src/app.py
// ask: git commit -am x && git reset --soft HEAD~1 && git reset --hard
// pass: git commit -am x && git reset --soft HEAD~1
// ask: git add -A && git reset --hard
// ask: git add -A && git reset --merge
// pass: git reset --merge
// ask: git stash && git checkout wip && git reset --hard main
// ask: git stash && git checkout wip && git reset main && git clean -f src
// pass: git stash && git checkout wip && git reset --soft main && git commit -m x && git reset --hard
// pass: git stash && git checkout wip && git branch keep && git reset --hard main
pub fn reset(git: &mut Git, args: &[String]) {
    let options = Options::parse(args, "--pathspec-fr[om-file]");
    let changes_files = options.has("--h[ard] --k[eep] --me[rge]");
    let (target, pathspecs) = match changes_files {
        true => (options.operand(0), Vec::new()),
        false => revision_and_pathspecs(git, &options),
    };
    let target = target.filter(|target| *target != "@").unwrap_or("HEAD");
    if !pathspecs.is_empty() || options.has("-p --patch") {
        return unstage(git, &pathspecs, target);
    }
    let heads = if target == "HEAD" { Vec::new() } else { git.heads() };
    if !changes_files {
        heads.iter().for_each(|head| undo_commits(git, head, target));
        return if !options.has("--so[ft]") {
            unstage(git, &[], "HEAD")
        };
    }
    git.set_refs(&heads, Some(target));
    if options.has("--h[ard]") {
        git.force("HEAD");
    } else if options.has("--me[rge]") {
        discard_staged(git, "HEAD");
    } else {
        git.check_out("HEAD", Untracked::Refuse);
        unstage(git, &[], "HEAD");
    }
}

/// Moves a branch and leaves the files, which from now on alone hold what its commits changed.
fn undo_commits(git: &mut Git, head: &str, target: &str) {
    let (old, new) = (git.revision("HEAD"), git.revision(target));
    let op = git.move_ref(head, Some(target));
    let (Some(effect), Some(_)) = (git.effect(op.clone()), git.ask(|it| it.resolve(&new))) else { return };
    // Changes that cannot be listed cannot be followed either, so the commits count as dropped.
    let changes = git.repository().and_then(|it| it.changes(&old, &new).ok());
    let Some(changes) = changes else { return git.emit(op) };
    for path in changes.into_iter().map(|change| change.path) {
        if !git.ask(|it| it.holds(&old, &path)) {
            continue;
        }
        let is_clean = git.survey(&path, Reach::Tracked).is_empty();
        if git.m.kind(&path).is_none() && !git.memory().heads.iter().any(Option::is_some) {
            git.emit(op.clone());
        }
        git.remember(|memory| {
            if is_clean {
                let entry = memory.index.entry(path.clone()).or_insert(plain(Indexed::Committed));
                entry.preserves = Some(path.clone());
            }
            memory.loose.insert(path, Some(effect.clone()));
        });
    }
}

/// Gives the index a revision's versions at the pathspecs, or everywhere.
fn unstage(git: &mut Git, pathspecs: &[String], revision: &str) {
    let Some(paths) = git.paths_or_root(pathspecs, Reach::Tracked) else { return };
    paths.iter().for_each(|path| drop(git.discard(path, Files::Staged)));
    git.reset_index(&paths, revision);
    let edited: Vec<_> = paths.iter().flat_map(|path| git.ask(|it| it.edited(path))).collect();
    for file in &edited {
        if file.state == FileState::Staged && git.m.git_memory().is_sparse {
            git.m.destroy(&file.path, Files::All, Destruction::Discard);
        }
    }
    // An entry that only marks a file as to be added goes too.
    for file in edited.into_iter().filter(|file| file.state == FileState::Intended) {
        git.remember(|memory| _ = memory.index.entry(file.path).or_insert(plain(Indexed::Absent)));
    }
    if revision != "HEAD" {
        git.lose_foresight();
    }
}

/// As `reset --merge` does: staged and conflicted files go back to a revision, and other edits stay.
pub fn discard_staged(git: &mut Git, revision: &str) {
    let Some(root) = git.root() else { return git.unknown_target() };
    let memory = git.memory();
    let mut files = git.survey(&root, Reach::Tracked);
    git.may_refuse |= files.iter().any(|file| file.state == FileState::StagedAndEdited);
    files.retain(|file| match file.is_as_before {
        true => matches!(file.state, FileState::Staged | FileState::Conflicted),
        false => memory
            .index
            .get(&file.path)
            .is_none_or(|change| change.entry != Indexed::Committed || change.preserves.is_some()),
    });
    git.drop_ref("MERGE_HEAD");
    files.iter().for_each(|file| drop(git.discard(&file.path, Files::Tracked)));
    git.check_out(revision, Untracked::Refuse);
    git.take_from(revision, files.into_iter().map(|file| file.path).collect(), true);
    git.reset_index(&[root], "HEAD");
}

// pass: git checkout -b feature/new
// ask: git checkout -f main
// ask: git checkout src/app.py
// ask: git checkout main src
// ask: git checkout -B wip
// ask: git commit -am x && git checkout -B feature/login origin/feature/login
// pass: git commit -am x && git checkout -B other main
// pass: git checkout "$BRANCH"
// ask: git checkout --detach && git commit -am x && git checkout main
// pass: git checkout --detach && git commit -am x && git checkout -b kept && git checkout main
pub fn checkout(git: &mut Git, args: &[String]) {
    let options = Options::parse(args, "-b -B --orphan --conflict --pathspec-fr[om-file]");
    let (source, pathspecs) = revision_and_pathspecs(git, &options);
    if pathspecs.is_empty() && !options.has("-p --patch") {
        change_branch(git, &options, "-b --orphan", "-B");
    } else {
        let source = source.or(options.has(MERGES).then_some("HEAD"));
        restore_files(git, &pathspecs, source, source.is_some());
    }
}

// ask: git switch --discard-changes main
// ask: git switch -C wip main
// pass: git switch -c feature/new
pub fn switch(git: &mut Git, args: &[String]) {
    let options = Options::parse(args, "-c -C --create --force-create --orphan --conflict");
    change_branch(git, &options, "-c --create --orphan", "-C --force-create");
}

fn change_branch(git: &mut Git, options: &Options, creates: &str, replaces: &str) {
    let operand = options.operand(0).map(|word| if word == "-" { "@{-1}" } else { word });
    let (mut branch, start) = operand.map_or((None, "HEAD".to_owned()), |word| branch_named(git, word));
    let empties = git.subcommand == "switch" && options.has("--orphan");
    let start = if empties { NOTHING.to_owned() } else { start };
    if let Some(name) = options.value(replaces) {
        branch = Some(format!("{HEADS}{name}"));
        // The branch may be the one that holds the call's commits, and the files go with them.
        if start != "HEAD" && !options.has(FORCE) {
            leave_commits(git, &start);
        }
        git.set_refs(branch.as_slice(), Some(&start));
    } else if let Some(name) = options.value(creates) {
        branch = Some(format!("{HEADS}{name}"));
        if !git.create_ref(&format!("{HEADS}{name}"), if options.has("--orphan") { NOTHING } else { &start })
        {
            return;
        }
    } else if let Some((_, name)) =
        start.split_once('/').filter(|_| branch.is_none() && options.has("-t --track"))
    {
        branch = Some(format!("{HEADS}{name}"));
    } else if options.has("-d --detach") {
        branch = None;
    } else if start == "HEAD" {
        return if options.has(FORCE) {
            git.force("HEAD")
        };
    }
    if options.has(FORCE) {
        git.force(&start);
    } else if start != "HEAD" && !options.has("--no-overwrite-ignore") {
        git.check_out(&start, Untracked::Refuse);
    }
    if start != "HEAD" {
        leave_commits(git, &start);
    }
    git.set_head(branch, &start);
}

/// Git may refuse to leave over uncommitted edits. If it leaves, the call's commits stay behind.
pub fn leave_commits(git: &mut Git, revision: &str) {
    let Some(root) = git.root() else { return };
    let committed = git.memory().last_commit.clone().unwrap_or_default();
    let edited = git.survey(&root, Reach::Tracked);
    git.may_refuse |= edited.iter().any(|file| !committed.contains_key(&file.path));
    let left: Vec<PathBuf> =
        edited.into_iter().map(|file| file.path).filter(|it| committed.contains_key(it)).collect();
    git.remember(|memory| {
        memory.last_commit = None;
        left.iter().for_each(|file| drop(memory.index.remove(file)));
    });
    git.take_from(revision, left, true);
}

/// The branch that checking a word out would lead to, if any, and the revision that it stands at.
pub fn branch_named(git: &mut Git, word: &str) -> (Option<String>, String) {
    let local = format!("{HEADS}{word}");
    if word.starts_with("@{-") {
        return (Some(HEADS.to_owned() + &git.m.unknown("the last branch")), word.to_owned());
    } else if !is_known(word)
        || git.memory().refs.contains_key(&local)
        || git.ask(|it| it.resolve(&local)).is_some()
    {
        return (Some(local), word.to_owned());
    }
    let revision = git.revision(word);
    if git.ask(|it| it.resolve(&revision)).is_some() {
        return (None, word.to_owned());
    }
    // Git makes a branch that only a remote has.
    let remotes = git.ask(|it| it.refs("refs/remotes/"));
    let tracking = remotes.into_iter().find(|name| name.splitn(4, '/').nth(3) == Some(word));
    git.may_refuse |= tracking.is_none();
    tracking.map(|tracking| git.create_ref(&local, &tracking));
    (Some(local), word.to_owned())
}

// pass: git add src && git restore src
// ask: git restore -SW .
// ask: git add -A && git restore -SW notes/ideas.md
// pass: git add -A && git restore -SW README.md
// ask: git add src && git restore --staged src && git restore src
pub fn restore(git: &mut Git, args: &[String]) {
    let options = Options::parse(args, "-s --so[urce] --conflict --pathspec-fr[om-file]");
    let (staged, source) = (options.has("-S --st[aged]"), options.value("-s --so[urce]"));
    let pathspecs = git.pathspecs(&options, &options.operands);
    if pathspecs.is_empty() && !options.has("-p --patch") {
    } else if staged && !options.has("-W --w[orktree]") {
        unstage(git, &pathspecs, source.unwrap_or("HEAD"));
    } else {
        let index_too = staged || options.has(MERGES);
        restore_files(git, &pathspecs, source.or(index_too.then_some("HEAD")), index_too);
    }
}

/// Takes files from a revision, or with `None` from the index.
fn restore_files(git: &mut Git, pathspecs: &[String], source: Option<&str>, index_too: bool) {
    let revision = source.map(|source| git.revision(source));
    let arrivals = |git: &mut Git| revision.as_ref().map(|it| git.arrivals(it)).unwrap_or_default();
    let Some(paths) = git.paths_among(pathspecs, Reach::Tracked, arrivals) else {
        return git.unknown_target();
    };
    let (mut as_committed, mut as_staged) = (Vec::new(), Vec::new());
    for path in &paths {
        // A file from a revision replaces staged edits too, which then survive only in the index.
        for file in git.discard(path, if source.is_some() { Files::Tracked } else { Files::Unstaged }) {
            let has_own_version =
                file.state == FileState::StagedAndEdited || git.memory().index.contains_key(&file.path);
            if source.is_none() && has_own_version { &mut as_staged } else { &mut as_committed }
                .push(file.path);
        }
        // Git refuses the whole command over a path that it does not know.
        git.may_refuse |= git.m.kind(path) != Some(Kind::Folder) && !git.tracks(path);
    }
    for path in paths.iter().filter(|path| git.m.kind(path) == Some(Kind::File)).collect::<Vec<_>>() {
        git.m.emit(Effect::Write { path: path.clone(), content: Content::Unknown });
    }
    let unknown = git.m.unknown_from(vec![Source::Revision]);
    git.m.replace_files(as_staged.into_iter().map(|file| (file, Some(unknown.clone()))).collect(), false);
    if let Some((source, revision)) = source.zip(revision) {
        git.make_room_for(source, &paths, Untracked::Overwrite);
        git.emit(GitOp::CheckOut { revision: git.m.show(&revision), paths: paths.clone() });
        if index_too {
            git.reset_index(&paths, source);
        }
        if source != "HEAD" {
            git.lose_foresight();
        }
    }
    git.take_from(source.unwrap_or("HEAD"), as_committed, source.is_none() || index_too);
}

// ask: git read-tree --reset -u HEAD
// ask: git read-tree --empty && git clean -fd src
// pass: git read-tree HEAD
pub fn read_tree(git: &mut Git, args: &[String]) {
    let options = Options::parse(args, "--prefix --index-output");
    let revision = options.operands.last().map_or(NOTHING, String::as_str);
    if options.has("-n --dry-run --prefix --index-output") || git.m.var("GIT_INDEX_FILE").is_some() {
        return git.lose_foresight();
    } else if options.has("--reset") && options.has("-u") {
        git.force(revision);
    } else if options.has("-u") && !options.has("-m") {
        return;
    } else if options.has("-u") {
        discard_staged(git, revision);
        git.root()
            .inspect(|root| git.in_submodules(root, |git, commit| git.check_out(commit, Untracked::Refuse)));
    }
    unstage(git, &[], revision);
}

// ask: git checkout-index -af
// pass: git checkout-index -a --prefix=/tmp/copy/
pub fn checkout_index(git: &mut Git, args: &[String]) {
    let mut options = Options::parse(args, "--prefix");
    if options.has("--stdin") {
        let names = git.m.peek("-").unwrap_or_default();
        options.operands.extend(names.split_terminator(['\n', '\0']).map(str::to_owned));
    }
    if options.has(FORCE) && !options.has("--prefix --temp") {
        restore_files(git, &options.operands, None, false);
    }
}
