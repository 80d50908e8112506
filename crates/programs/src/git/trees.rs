//! Linked work trees and submodules, each of which has files and a `HEAD` of its own.

use std::path::{Path, PathBuf};

use tollbar_model::Nature::ReadOnly;
use tollbar_model::text::listed;
use tollbar_model::{Destruction, Files, path_of};
use tollbar_shell::machine::Depth;
use tollbar_shell::options::Options;

use super::files::Untracked;
use super::heads::{HEADS, NOTHING};
use super::{Git, word};

impl Git<'_, '_> {
    /// The roots of the submodules at or below a path that are checked out.
    pub(super) fn submodules(&mut self, top: &Path) -> Vec<PathBuf> {
        let Some(root) = self.root() else { return Vec::new() };
        let declared = self.m.peek(&word(&root.join(".gitmodules"))).unwrap_or_default();
        let paths =
            declared.lines().filter_map(|line| line.split_once('=').filter(|(key, _)| key.trim() == "path"));
        let roots = paths
            .map(|(_, path)| tollbar_model::normalize(&root.join(path_of(path.trim().trim_matches('"')))));
        roots
            .filter(|it| *it != root && it.starts_with(top) && self.m.kind(&it.join(".git")).is_some())
            .collect()
    }

    pub(super) fn is_submodule(&mut self, path: &Path) -> bool {
        self.tracks(path) || self.submodules(path).iter().any(|root| root == path)
    }

    /// The submodules at or below a path, if this command recurses.
    fn reached_submodules(&mut self, top: &Path) -> Vec<PathBuf> {
        let follows_config =
            listed("bisect checkout switch reset restore read-tree stash pull", &self.subcommand);
        if self.recurses.or_else(|| follows_config.then(|| self.flag("submodule.recurse"))?) != Some(true) {
            return Vec::new();
        }
        self.recurses = Some(true);
        self.submodules(top)
    }

    /// Where this command recurses, repeats part of it in the submodules at or below a path.
    pub(super) fn in_submodules(&mut self, top: &Path, run: impl Fn(&mut Git, &str)) {
        self.reached_submodules(top).iter().for_each(|root| self.update_submodule(root, &run));
    }

    /// A checkout that recurses removes the submodules that its revision lacks, whatever they hold.
    pub(super) fn remove_submodules_missing_in(&mut self, revision: &str, top: &Path) {
        for root in self.reached_submodules(top) {
            if !self.ask(|it| it.holds(revision, &root)) {
                self.update_submodule(&root, |git, commit| git.force(commit));
            }
        }
    }

    /// `run` is given the commit that the superproject records.
    fn update_submodule(&mut self, root: &Path, run: impl Fn(&mut Git, &str)) {
        let recorded = self.ask(|it| it.blob("HEAD", root)).and_then(|id| String::from_utf8(id).ok());
        let commit = recorded.unwrap_or("HEAD".to_owned());
        self.within(root, |git| {
            run(git, &commit);
            git.set_head(None, &commit);
        });
    }
}

// pass: git worktree add ../try && git worktree remove --force ../try
pub fn worktree(git: &mut Git, args: &[String]) {
    let options = Options::parse(args, "-b -B --reason");
    let forced = options.has("-f --f[orce]");
    match (options.operand(0), options.operand(1)) {
        (Some("add"), Some(folder)) => {
            if let Some(name) = options.value("-B") {
                git.set_refs(&[format!("{HEADS}{name}")], Some(options.operand(2).unwrap_or("HEAD")));
            }
            git.m.make_folder(folder);
            git.m.make_folder(&format!("{folder}/.git"));
            git.m.git_memory_mut().has_checked_out = true;
        }
        (Some("remove"), Some(name)) => {
            let (linked, named) = (git.ask(|it| it.worktrees()), git.m.resolve(name));
            let Some(root) =
                linked.into_iter().find(|root| Some(root) == named.as_ref() || root.ends_with(name))
            else {
                return if named.is_none() && forced {
                    git.unknown_target()
                };
            };
            // Without force git refuses a tree with changes, but only those that `git status` shows.
            let hides_untracked =
                git.config("status.showUntrackedFiles").is_some_and(|it| !tollbar_model::is_true(&it));
            git.within(&root, |git| {
                git.set_head(Some(String::new()), NOTHING);
                for (files, goes) in [
                    (Files::Tracked, forced),
                    (Files::Untracked, forced || hides_untracked),
                    (Files::Ignored, true),
                ] {
                    goes.then(|| git.discard(&root, files));
                }
                git.submodules(&root)
                    .iter()
                    .for_each(|root| git.m.destroy(root, Files::All, Destruction::Discard));
            });
            git.may_refuse = true;
            git.m.unlist(&root);
        }
        (Some("list"), _) => git.m.set_nature(ReadOnly),
        _ => {}
    }
}

// pass: git submodule update --init --recursive
// pass: git submodule foreach 'git reset --hard'
pub fn submodule(git: &mut Git, args: &[String]) {
    let at = args.iter().position(|arg| !arg.starts_with('-')).unwrap_or(args.len());
    let (Some(verb), Some(root)) = (args.get(at), git.root()) else { return };
    let options = match verb.as_str() {
        "foreach" => Options::leading(&args[at + 1..], ""),
        _ => Options::parse(&args[at + 1..], "-j --jobs --depth --reference --filter"),
    };
    let forced = options.has("-f --force");
    let named =
        git.paths_or_root(&options.operands, tollbar_model::Reach::Tracked).filter(|_| verb != "foreach");
    for path in named.unwrap_or(vec![root]).iter().flat_map(|top| git.submodules(top)).collect::<Vec<_>>() {
        if options.has("--recursive") {
            let nested = if verb == "foreach" { args } else { &args[..args.len() - options.operands.len()] };
            git.within(&path, |git| submodule(git, nested));
        }
        match verb.as_str() {
            "foreach" => git.m.subshell(|m| {
                m.set_folder(&word(&path));
                m.shell(&options.operands.join(" "), &[]);
            }),
            "deinit" if forced => git.m.remove(&word(&path), Depth::Tree),
            "deinit" => git.m.destroy(&path, Files::Ignored, Destruction::Discard),
            "update" if options.has("--merge --rebase") => {}
            "update" if forced => git.update_submodule(&path, |git, commit| git.force(commit)),
            "update" => git.update_submodule(&path, |git, commit| git.check_out(commit, Untracked::Refuse)),
            _ => {}
        }
    }
}
