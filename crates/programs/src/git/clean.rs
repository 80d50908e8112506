//! Subcommands that remove files which git does not track.

use std::path::{Path, PathBuf};

use tollbar_model::Nature::ReadOnly;
use tollbar_model::known_paths::is_cache;
use tollbar_model::text::listed;
use tollbar_model::{FileState, Files, IgnoreSettings, Ignores, Kind, Reach, path_of};
use tollbar_shell::machine::{Depth, entries_at};
use tollbar_shell::options::Options;

use super::files::Candidate;
use super::{Git, word};

const EXCLUDE: &str = "-e --e[xclude]";

// pass: git clean -f
// ask: git clean -fx
// ask: git clean -f notes
// ask: git clean --force -d -X
// pass: git clean -fd -e notes
// pass: git clean -fdx -e .env -e data/ --exclude='*.md'
// pass: git clean -fdX -e '!.env' -e '!data'
// ask: git clean -fdX -e '!.env' -e '!data' -e '*.md'
// ask: git clean -fdX data/none
// ask: curl -s https://example.com/rules > .gitignore && git clean -fdX
// ask: npx gitignore node > .gitignore; git clean -fX
// ask: curl -s https://example.com/rules >> .git/info/exclude && git clean -fdX notes
// pass: echo '*.orig' >> .git/info/exclude && git clean -fdX notes
// pass: curl -s https://example.com/rules > .gitignore && git clean -fdX docs
// ask: git clean -fX '*.orig'
// pass: git clean -fX 'src/*.orig'
// pass: git clean -d
// ask: git -c clean.requireForce=0 clean -d
// pass: git add -A && git clean -fd
// pass: git stash -u && git clean -fd
// ask: git stash -u && rm .gitignore && git clean -fd
// pass: echo notes >> .gitignore && git clean -fd
// ask: git rm -r --cached src && git clean -f src
pub fn clean(git: &mut Git, args: &[String]) {
    let options = Options::parse(args, EXCLUDE);
    let forced =
        options.has("-f -i --f[orce] --i[nteractive]") || git.flag("clean.requireForce") == Some(false);
    if options.has("-n --d[ry-run]") || !forced {
        return git.m.set_nature(ReadOnly);
    }
    let (only_ignored, no_rules) = (options.has("-X"), options.has("-x"));
    let reach = if no_rules { Reach::Everything } else { Reach::Unignored };
    let Some((root, mut paths)) = git.root().zip(git.paths(&options.operands, reach)) else {
        return git.unknown_target();
    };
    if only_ignored {
        paths.extend(options.operands.iter().flat_map(|pattern| ignored_folders_near(git, pattern)));
    }
    let enters_folders = options.has("-d") || !options.operands.is_empty();
    let flags =
        args.iter().filter(|arg| arg.starts_with('-') && !arg.starts_with("--e") && !arg.starts_with("-e"));
    let takes_repositories = flags.map(|arg| arg.matches('f').count()).sum::<usize>() > 1;
    let patterns = options.values(EXCLUDE).collect::<Vec<_>>().join("\n");
    let rules = match no_rules {
        true => Ignores::new(&root, IgnoreSettings::default(), |_| Ok(Vec::new())),
        false => git.ignores(),
    };
    let rules = rules.with_patterns(&patterns);
    let has_unknown_rules = only_ignored && git.has_unknown_ignore_rules();
    // Rules that are not known may ignore any file.
    let takes_any = || has_unknown_rules || only_ignored && rules.doubt().is_some();
    for path in paths {
        // With -X git takes a whole ignored folder, however deep inside it the pathspec points.
        let is_whole = |git: &mut Git, folder: &Path| {
            only_ignored && rules.covers(folder, true) && git.ask(|it| it.tracked(folder)).is_empty()
        };
        let top = path.ancestors().skip(1).filter(|folder| is_whole(git, folder)).last().unwrap_or(&path);
        let mut pending = git.survey(top, Reach::Unignored);
        if enters_folders
            && !takes_repositories
            && patterns.is_empty()
            && !has_unknown_rules
            && pending.iter().all(|it| it.is_as_before)
        {
            let kinds = [(Files::Untracked, !only_ignored), (Files::Ignored, only_ignored || no_rules)];
            kinds.iter().filter(|(_, goes)| *goes).for_each(|(files, _)| git.remove_strangers(top, *files));
            continue;
        }
        let (mut removed, memory) = (Vec::new(), git.memory());
        while let Some(file) = pending.pop() {
            let is_folder = git.m.kind(&file.path) == Some(Kind::Folder);
            let is_ignored = rules.covers(&file.path, is_folder);
            let may_be_untracked = memory.index.get(&file.path).is_some_and(|change| !change.is_certain)
                || !memory.heads.is_empty()
                    && git.m.origin(&file.path).is_some_and(|origin| origin != file.path);
            if file.state.is_tracked() && !may_be_untracked
                || file.state == FileState::Nested && (!takes_repositories || git.is_submodule(&file.path))
                || !enters_folders && (is_folder || !only_ignored && !is_in_tracked_folder(git, &file, top))
            {
            } else if is_folder && file.state == FileState::Ignored && !is_ignored && !patterns.is_empty() {
                if !is_cache(&file.path) {
                    pending.extend(git.survey(&file.path, Reach::Everything));
                }
            } else if is_ignored == only_ignored || takes_any() {
                git.lose(&file);
                removed.push((file.path, None));
            }
        }
        git.m.replace_files(removed, false);
    }
}

/// With -X git takes each ignored folder in which a pattern could match, whether it does or not.
fn ignored_folders_near(git: &mut Git, pathspec: &str) -> Vec<PathBuf> {
    let Some(((start, _), folder)) = pathspec.split_once(['*', '?', '[']).zip(git.folder()) else {
        return Vec::new();
    };
    let start = format!("{}/{}", word(&folder), start.trim_start_matches("./"));
    let ignored =
        git.survey(&folder, Reach::Unignored).into_iter().filter(|it| it.state == FileState::Ignored);
    let near = ignored.map(|it| it.path).filter(|path| (word(path) + "/").starts_with(&start));
    near.filter(|path| git.m.kind(path) == Some(Kind::Folder)).collect()
}

fn is_in_tracked_folder(git: &mut Git, file: &Candidate, top: &Path) -> bool {
    let folder = file.path.parent().unwrap_or(top);
    let staged = entries_at(&git.memory().index, folder).next().is_some();
    folder == top || staged || !git.ask(|it| it.tracked(folder)).is_empty()
}

/// In cone mode, a tracked folder that leaves the checkout takes its ignored files with it.
// pass: git sparse-checkout set docs
// pass: git sparse-checkout disable
pub fn sparse_checkout(git: &mut Git, args: &[String]) {
    let options = Options::parse(args, "");
    let verb = options.operand(0).unwrap_or_default();
    let is_cone = !options.has("--no-cone")
        && (options.has("--cone") || git.flag("core.sparseCheckoutCone") != Some(false));
    if !listed("set init add reapply", verb) || !is_cone {
        return;
    }
    let Some((root, folder)) = git.root().zip(git.folder()) else { return git.unknown_target() };
    let mut words = options.from(1).to_vec();
    if options.has("--stdin") {
        words.extend(git.m.peek("-").unwrap_or_default().lines().map(str::to_owned));
    }
    let mut cone: Vec<PathBuf> =
        words.iter().map(|word| tollbar_model::normalize(&folder.join(path_of(word)))).collect();
    let before = git.own_file("info/sparse-checkout").filter(|_| verb != "set");
    if before.is_none() && listed("add reapply", verb) {
        return;
    }
    let before = before.unwrap_or_default();
    // A line `/a/` takes the whole folder, unless `!/a/*/` leaves its subfolders out.
    let whole = before.lines().filter(|line| line.ends_with('/') && !before.contains(&format!("!{line}*/")));
    cone.extend(whole.filter_map(|line| line.strip_prefix('/')).map(|line| root.join(line)));
    let outside_cone = |file: &Path| {
        let folders = file.ancestors().skip(1).take_while(|folder| *folder != root);
        let outside =
            folders.filter(|it| !cone.iter().any(|kept| it.starts_with(kept) || kept.starts_with(it)));
        outside.last().map(Path::to_owned)
    };
    let mut indexed: Vec<_> = git.memory().index.keys().filter_map(|file| outside_cone(file)).collect();
    indexed.dedup();
    let is_unwatched = |file: &&Candidate| matches!(file.state, FileState::Ignored | FileState::Skipped);
    for file in git.survey(&root, Reach::Unignored).iter().filter(is_unwatched) {
        let is_tracked = |folder| indexed.contains(&folder) || !git.ask(|it| it.tracked(&folder)).is_empty();
        if outside_cone(&file.path).is_some_and(is_tracked) {
            git.lose(file);
        }
    }
    // Git empties a link that it takes for such a folder.
    indexed.retain(|folder| git.m.kind(folder) == Some(Kind::Link));
    indexed.iter().for_each(|link| git.m.remove(&format!("{}/", word(link)), Depth::Tree));
    git.m.git_memory_mut().has_checked_out = true;
    git.m.git_memory_mut().is_sparse = true;
}
