//! Subcommands that change the index, and commit it.

use std::path::PathBuf;

use tollbar_model::Nature::ReadOnly;
use tollbar_model::{Destruction, Effect, FileState, Files, GitOp, Indexed, Reach};
use tollbar_shell::machine::RepositoryMemory;
use tollbar_shell::options::Options;

use super::index::plain;
use super::{Git, hooks};

fn stage(git: &mut Git, pathspecs: &[String], reach: Reach, is_certain: bool) {
    git.guess_location();
    match git.paths_or_root(pathspecs, reach) {
        Some(paths) => git.stage(paths, reach, is_certain),
        // What cannot be worked out may be anything, which is what a scan for secrets must assume.
        None => {
            let root = git.root().into_iter().collect();
            git.stage(root, if reach == Reach::Everything { Reach::Unignored } else { reach }, false);
        }
    }
}

// ask: git add notes missing; git commit -m x; rm -r notes
// ask: git add -N notes && git checkout -- notes
pub fn add(git: &mut Git, args: &[String]) {
    let options = Options::parse(args, "--chmod --pathspec-fr[om-file]");
    let reach = match () {
        () if options.has("-u -p -e --u[pdate] --patch --edit") => Reach::Tracked,
        () if options.has("-f --f[orce]") => Reach::Everything,
        () => Reach::Unignored,
    };
    let chooses = options.has("-p -i -e --patch --interactive --edit");
    let pathspecs = git.pathspecs(&options, &options.operands);
    if (!pathspecs.is_empty() || chooses || options.has("-A -u --a[ll] --u[pdate]"))
        && !options.has("-n --d[ry-run]")
    {
        stage(git, &pathspecs, reach, !chooses && !options.has("-N --intent-to-add --refresh"));
    }
}

/// Plumbing stages a file whether or not it is ignored.
pub fn update_index(git: &mut Git, args: &[String]) {
    let mut options = Options::parse(args, "--chmod");
    if options.has("--stdin") {
        let names = git.m.stdin().unwrap_or_default();
        options.operands.extend(git.m.reveal(&names).split_terminator(['\n', '\0']).map(str::to_owned));
    }
    let only_marks = "--assume-unchanged --no-assume-unchanged --skip-worktree --no-skip-worktree";
    if options.has("--cacheinfo --index-info") {
        git.lose_foresight();
    } else if options.operands.is_empty() || options.has(only_marks) {
    } else if options.has("--force-remove") {
        let paths = git.paths(&options.operands, Reach::Tracked).unwrap_or_default();
        git.untrack(paths);
    } else {
        let reach = if options.has("--add") { Reach::Everything } else { Reach::Tracked };
        stage(git, &options.operands, reach, true);
    }
}

pub const COMMIT_VALUED: &str = "-m -F -C -c -t --m[essage] --fil[e] --author --date --fixup --squash --trailer --cleanup \
    --reuse-message --template --pathspec-fr[om-file]";

fn message(git: &mut Git, options: &Options) -> String {
    let mut paragraphs: Vec<_> = options.values("-m --m[essage] --trailer").map(str::to_owned).collect();
    paragraphs.extend(options.value("-F --fil[e]").and_then(|file| git.m.peek(file)));
    paragraphs.join("\n\n")
}

// pass: git add -A && git commit -m Save && rm -rf src notes
// ask: git add src && git commit -m Save && rm -rf src notes
// ask: git commit -m Nothing && git reset --hard
pub fn commit(git: &mut Git, args: &[String]) {
    let args: Vec<_> =
        args.iter().filter(|arg| !arg.starts_with("-S") && !arg.starts_with("-u")).cloned().collect();
    let options = Options::parse(&args, COMMIT_VALUED);
    if options.has("--dry-run") {
        return git.m.set_nature(ReadOnly);
    }
    git.guess_location();
    let (message, pathspecs) = (message(git, &options), git.pathspecs(&options, &options.operands));
    let takes_only = !pathspecs.is_empty() && !options.has("-i --include");
    let only = takes_only.then(|| git.paths(&pathspecs, Reach::Tracked)).flatten();
    let chooses = options.has("-p --patch --interactive");
    if options.has("-a --all") || chooses || !pathspecs.is_empty() && only.is_none() {
        stage(git, &pathspecs, Reach::Tracked, !chooses);
    }
    git.may_refuse |= takes_only || message.is_empty() || hooks::may_reject_commit(git);
    git.may_refuse |= git.ask(|it| it.operation()).is_some();
    git.commit(only.as_deref(), options.has("--am[end]"), &message);
}

/// No ref holds this commit. Its tree is most often the index, through `git write-tree`.
pub fn commit_tree(git: &mut Git, args: &[String]) {
    let message = message(git, &Options::parse(args, "-p -m -F"));
    git.lose_foresight();
    let index = git.memory().index.clone();
    git.emit_commit(&index, false, &message);
}

// pass: git rm src/app.py
// ask: git rm -rf src
pub fn remove(git: &mut Git, args: &[String]) {
    let options = Options::parse(args, "--pathspec-fr[om-file]");
    let pathspecs = git.pathspecs(&options, &options.operands);
    if options.has("-n --d[ry-run]") || pathspecs.is_empty() {
        return;
    }
    let (keeps_files, forced) = (options.has("--c[ached]"), options.has("-f --f[orce]"));
    let Some(paths) = git.paths_among(&pathspecs, Reach::Tracked, Git::all_tracked) else {
        return if forced && !keeps_files {
            git.unknown_target()
        };
    };
    let root = git.root();
    git.may_refuse = true;
    for path in &paths {
        if forced {
            git.discard(path, if keeps_files { Files::Staged } else { Files::Tracked });
        }
        if !keeps_files {
            // Git looks for edits in every file but those in conflict.
            let edited = git.survey(path, Reach::Tracked);
            edited.iter().filter(|file| file.state == FileState::Conflicted).for_each(|file| git.lose(file));
            // Without force git refuses a submodule with changes, but not one with ignored files.
            let files = if forced { Files::All } else { Files::Ignored };
            git.submodules(path).iter().for_each(|root| git.m.destroy(root, files, Destruction::Discard));
            if Some(path) != root.as_ref() {
                git.m.emit(Effect::Remove { path: path.clone() });
            }
        }
    }
    let files = git.untrack(paths);
    if !keeps_files {
        git.m.replace_files(files.into_iter().map(|file| (file, None)).collect(), false);
    }
}

// ask: git mv -f src/util.py src/app.py
// pass: git mv src/app.py src/main.py
// ask: git mv notes/ideas.md docs; rm -r notes
pub fn rename(git: &mut Git, args: &[String]) {
    let options = Options::parse(args, "");
    let Some((new, old)) = options.operands.split_last().filter(|_| !options.has("-n --dry-run")) else {
        return;
    };
    let (into_folder, target) = (git.m.is_folder(new), git.m.resolve(new).unwrap_or_default());
    let mut moved: Vec<PathBuf> = Vec::new();
    let mut is_clean = true;
    for source in git.paths(old, Reach::Tracked).unwrap_or_default() {
        let target =
            if into_folder { target.join(source.file_name().unwrap_or_default()) } else { target.clone() };
        is_clean &= git.survey(&source, Reach::Tracked).iter().all(|file| file.state == FileState::Staged);
        let files = git.untrack(vec![source.clone()]);
        let below = files.iter().filter_map(|file| file.strip_prefix(&source).ok());
        moved.extend(below.map(|rest| target.iter().chain(rest).collect()));
    }
    let force = if options.has("-f --force") { "-f" } else { "-n" };
    git.m.exec(&[&["mv".to_owned(), force.to_owned()], &options.operands[..]].concat());
    git.may_refuse = true;
    // Through a link, git moves the files and then tracks them under the link's name.
    let written = tollbar_model::normalize(&tollbar_model::path_of(&git.m.absolute(new)));
    for file in moved.iter().filter_map(|file| Some(written.join(file.strip_prefix(&target).ok()?))) {
        if git.leads_through_link(&file) {
            git.remember(|memory| drop(memory.index.insert(file, plain(Indexed::Committed))));
            is_clean = false;
        }
    }
    // Git moves the staged version, so the index preserves no edit that was not staged.
    git.stage(moved, Reach::Everything, is_clean);
}

pub fn init(git: &mut Git, args: &[String]) {
    let options = Options::parse(args, "-b --initial-branch --template");
    git.m.set_folder(options.operand(0).unwrap_or("."));
    if git.m.kind_of(".git").is_none() && !options.has("--bare") {
        git.m.make_folder(".");
        git.m.make_folder(git.named.git_folder.as_deref().unwrap_or(".git"));
        git.remember(|memory| *memory = RepositoryMemory { is_new: true, ..Default::default() });
        git.emit(GitOp::Init);
    }
}
