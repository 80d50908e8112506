//! The stash: entries from before the call, and those that the call makes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use tollbar_model::Nature::ReadOnly;
use tollbar_model::{ChangeKind, FileChange, FileState, Files, GitOp, Indexed, Kind, Reach, Selection};
use tollbar_shell::machine::{Holder, IndexChange, Save};
use tollbar_shell::options::Options;

use super::Git;
use super::discard::leave_commits;
use super::files::{Candidate, Untracked};
use super::heads::HEADS;

enum Entry {
    /// By its place among the call's saves.
    Own(usize),
    /// By its number before the call.
    Old(usize),
}

// ask: git stash && git stash drop
// ask: git stash drop 'stash@{0}'
// pass: git stash drop 3
// pass: git stash apply && git stash drop
// pass: git stash && git stash apply && git stash drop
// pass: git stash pop
// pass: git stash apply && git restore README.md
// ask: git stash apply && git restore README.md && git stash drop
// ask: git stash pop && git restore README.md
// ask: git stash pop && cp docs/guide.md README.md
// pass: git stash pop && rm -r docs dist
// pass: git stash pop && git commit -am Save && git reset --hard
// pass: git stash --all && git clean -fdx
// ask: git stash -- missing; git reset --hard
pub fn stash(git: &mut Git, args: &[String]) {
    let options = Options::parse(args, "-m --message --pathspec-fr[om-file]");
    let named = options.operand(0).filter(|_| options.before_dashes != Some(0));
    let verb = named.unwrap_or("push");
    match verb {
        "list" | "show" => git.m.set_nature(ReadOnly),
        "push" => push(git, &options, options.from(usize::from(named.is_some()))),
        "save" => push(git, &options, &[]),
        "clear" => {
            while let Some(Entry::Own(at)) = entry(git, None) {
                drop_own(git, at);
            }
            git.emit(GitOp::DropStash { index: None });
        }
        "pop" | "apply" | "drop" | "branch" => {
            let Some(entry) = entry(git, options.operand(if verb == "branch" { 2 } else { 1 })) else {
                return if verb == "drop" {
                    git.emit(GitOp::DropStash { index: None })
                };
            };
            if let (Entry::Old(number), "branch", Some(name)) = (&entry, verb, options.operand(1)) {
                let base = name_of(*number) + "^";
                git.check_out(&base, Untracked::Refuse);
                leave_commits(git, &base);
                git.set_head(Some(format!("{HEADS}{name}")), &base);
            }
            if verb != "drop" {
                apply(git, &entry);
            }
            if verb != "apply" {
                drop_entry(git, &entry, verb != "drop");
            }
        }
        _ => {}
    }
}

/// `None` if the word cannot be worked out.
fn entry(git: &mut Git, word: Option<&str>) -> Option<Entry> {
    let number: usize =
        word.map_or(Some(0), |word| word.trim_matches(|c: char| !c.is_ascii_digit()).parse().ok())?;
    let memory = git.memory();
    let own: Vec<_> = (0..memory.saves.len())
        .rev()
        .filter(|&at| matches!(memory.saves[at].holder, Holder::Stash { .. }))
        .collect();
    Some(own.get(number).map_or_else(|| Entry::Old(number - own.len()), |&at| Entry::Own(at)))
}

fn push(git: &mut Git, options: &Options, operands: &[String]) {
    let (pathspecs, only_staged) = (git.pathspecs(options, operands), options.has("-S --staged"));
    let (kinds, reach): (&[Files], _) = match () {
        () if options.has("-a --all") => {
            (&[Files::Tracked, Files::Untracked, Files::Ignored], Reach::Everything)
        }
        () if options.has("-u --include-untracked") => {
            (&[Files::Tracked, Files::Untracked], Reach::Unignored)
        }
        () => (&[Files::Tracked], Reach::Tracked),
    };
    let Some(paths) = git.paths_or_root(&pathspecs, reach).filter(|_| !options.has("-p --patch")) else {
        return;
    };
    let reach = if reach == Reach::Tracked { reach } else { Reach::Unignored };
    let mut files: Vec<_> = paths.iter().flat_map(|path| git.survey(path, reach)).collect();
    let memory = git.memory();
    git.may_refuse |= !pathspecs.is_empty()
        || memory.index.values().any(|change| !change.is_certain)
        || git.ask(|it| it.operation()).is_some()
        || files.iter().any(|file| matches!(file.state, FileState::Conflicted | FileState::Intended));
    // Git stashes no edit that it assumes away, and then resets the file all the same.
    let hidden: Vec<_> = files.extract_if(.., |file| file.state == FileState::Hidden).collect();
    let resets_all = pathspecs.is_empty() && !only_staged;
    let is_committed = |file: &Candidate| {
        let committed = memory.last_commit.as_ref().and_then(|index| index.get(&file.path));
        committed.is_some_and(|change| change.entry == git.m.working_file(&file.path))
    };
    files.retain(|file| {
        (file.state == FileState::Missing || kinds.iter().any(|&kind| file.state.is_among(kind)))
            && (!only_staged || file.state == FileState::Staged)
            && !is_committed(file)
    });
    let selections =
        paths.iter().flat_map(|path| kinds.iter().map(|&files| Selection { path: path.clone(), files }));
    git.emit(GitOp::Stash { taken: selections.collect() });
    if files.is_empty() {
        return;
    }
    hidden.iter().filter(|_| resets_all).for_each(|file| git.lose(file));
    let mut preserved = BTreeMap::new();
    // Git leaves an untracked file alone, so one that is only perhaps staged is only perhaps saved.
    let saved: Vec<_> =
        files.iter().filter(|file| kinds.len() > 1 || !git.may_be_untracked(&file.path)).collect();
    for file in saved {
        let original =
            git.m.origin(&file.path).filter(|_| file.state != FileState::Missing || !file.is_as_before);
        let staged =
            memory.index.get(&file.path).filter(|it| it.is_certain).and_then(|it| it.preserves.clone());
        preserved.extend(original.into_iter().chain(staged).map(|it| (it, (Files::All, file.path.clone()))));
    }
    let perhaps_removed = memory.index.iter().filter(|(_, it)| !it.is_certain && it.entry == Indexed::Absent);
    let missing = files.iter().filter(|file| file.state.is_tracked()).map(|file| &file.path);
    let missing = missing.chain(perhaps_removed.map(|(path, _)| path)).cloned();
    let missing: Vec<_> =
        missing.filter(|path| git.m.kind(path).is_none_or(|kind| kind == Kind::Folder)).collect();
    // The entry preserves its files before git makes room, and takes them out of the work tree after.
    let save = Save { holder: Holder::Refs(Vec::new()), files: Rc::new(preserved), is_certain: true };
    git.remember(|memory| memory.saves.push(save));
    git.make_room(&missing, None, Untracked::Overwrite);

    let keeps_index = options.has_last("-k --keep-index", "--no-keep-index");
    if keeps_index {
        // Git puts the index back with a checkout, which follows `submodule.recurse`.
        paths.iter().for_each(|top| git.in_submodules(top, |git, commit| git.force(commit)));
    }
    files.retain(|file| {
        !keeps_index || file.state != FileState::Staged && !memory.index.contains_key(&file.path)
    });
    let texts = git.texts_in("HEAD", files.into_iter().map(|file| file.path).collect());
    let mut staged = git.staged_before(&memory.index);
    staged.extend(
        memory.index.iter().filter(|(_, it)| it.entry != Indexed::Absent).map(|(path, _)| path.clone()),
    );
    staged.retain(|path| paths.iter().any(|top| path.starts_with(top)));
    let holder = Holder::Stash { files: git.m.replace_files(texts, true), staged };
    git.remember(|memory| memory.saves.last_mut().into_iter().for_each(|save| save.holder = holder.clone()));
    if !keeps_index {
        git.reset_index(&paths, "HEAD");
    }
}

fn apply(git: &mut Git, entry: &Entry) {
    match *entry {
        Entry::Own(at) => {
            let Holder::Stash { files, staged } = git.memory().saves[at].holder.clone() else { return };
            git.m.put_back(&files);
            // New files come back staged, and with `--index` the others do too.
            let unsure = |path: PathBuf| {
                let entry = git.m.working_file(&path);
                (path, IndexChange { entry, preserves: None, is_certain: false })
            };
            let changes: Vec<_> = staged.into_iter().map(unsure).collect();
            git.remember(|memory| memory.index.extend(changes));
        }
        Entry::Old(number) => {
            git.may_refuse = true;
            for number in number..=number + git.memory().stashes_gone {
                apply_old(git, number);
            }
        }
    }
}

fn changes_of(git: &mut Git, number: usize) -> Vec<FileChange> {
    let mut changes = git.ask(|it| it.changes(&name_of(number), &(name_of(number) + "^")));
    changes.retain(|change| change.kind != ChangeKind::Removed);
    changes
}

fn name_of(number: usize) -> String {
    format!("stash@{{{number}}}")
}

fn apply_old(git: &mut Git, number: usize) {
    let changes = changes_of(git, number);
    let added: Vec<_> =
        changes.iter().filter(|it| it.kind == ChangeKind::Added).map(|it| it.path.clone()).collect();
    git.make_room(&added, Some(&name_of(number)), Untracked::Refuse);
    // A new file comes back staged or untracked, as it was.
    let new_entry = IndexChange { entry: Indexed::Committed, preserves: None, is_certain: false };
    git.remember(|memory| {
        for change in changes {
            memory.loose.entry(change.path).or_default();
        }
        memory.index.extend(added.into_iter().map(|path| (path, new_entry.clone())));
        memory.refs.insert(name_of(number), Vec::new());
    });
    git.m.disturb_disk();
}

/// If the entry was applied, the files alone hold its changes from now on.
fn drop_old(git: &mut Git, number: usize, has_just_applied: bool) {
    let op = GitOp::DropStash { index: Some(number) };
    if !git.memory().refs.contains_key(&name_of(number)) {
        return git.emit(op);
    }
    let (changes, effect) = (changes_of(git, number), git.effect(op.clone()));
    if !has_just_applied && changes.iter().any(|change| !git.m.is_untouched(&change.path)) {
        git.emit(op);
    }
    git.remember(|memory| {
        memory.loose.extend(changes.into_iter().map(|change| (change.path, effect.clone())))
    });
}

fn drop_entry(git: &mut Git, entry: &Entry, has_just_applied: bool) {
    let first = match *entry {
        Entry::Own(at) if drop_own(git, at) || has_just_applied => return,
        // The call may have made no entry, and then an older one goes in its place.
        Entry::Own(_) => 0,
        Entry::Old(number) => number,
    };
    (first..=first + git.memory().stashes_gone).for_each(|number| drop_old(git, number, has_just_applied));
    git.remember(|memory| memory.stashes_gone += 1);
}

/// Returns whether the entry was there for certain.
fn drop_own(git: &mut Git, at: usize) -> bool {
    let save = git.memory().saves[at].clone();
    git.remember(|memory| drop(memory.saves.remove(at)));
    git.m.release(&save);
    save.is_certain
}
