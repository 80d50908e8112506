//! Git. This file finds the subcommand. `location`, `files`, `index` and `heads` follow a repository
//! through the call, and the other files say what subcommands do in those terms.

mod clean;
mod discard;
mod files;
mod heads;
mod hooks;
mod index;
mod integrate;
mod location;
mod patches;
mod pathspec;
mod queries;
mod record;
mod refs;
mod remote;
mod stash;
mod trees;

use std::path::Path;

use tollbar_model::Nature::{Known, ReadOnly, Unknown, Wrapper};
use tollbar_model::text::listed;
use tollbar_model::{Answer, Effect, GitOp, Hazard, Repository, Unanswered, is_true};
use tollbar_shell::machine::{Machine, Status};
use tollbar_shell::options::Options;

use super::{Program, program};
use location::{Location, Named};

pub use patches::apply_patch;

pub const PROGRAMS: &[Program] = &[
    program("git hub", Known, |m, _, args| m.process_that_may_refuse(|m| run(m, args))),
    // ask: bfg --delete-files id_rsa
    program("git-filter-repo bfg", Known, |m, _, args| refs::rewrite_history(&mut Git::new(m), args)),
    program("git-lfs", Known, |m, _, args| refs::lfs(&mut Git::new(m), args)),
];

const READS: &str = "status log blame annotate describe shortlog rev-list merge-base name-rev ls-tree check-ignore \
    check-attr count-objects fsck verify-commit verify-tag show-ref for-each-ref show-branch whatchanged range-diff cherry \
    diff-tree diff-index diff-files var version help grep";

type Subcommand = fn(&mut Git, &[String]);

const SUBCOMMANDS: &[(&str, Subcommand)] = &[
    ("add stage", record::add),
    ("update-index", record::update_index),
    ("commit", record::commit),
    ("commit-tree", record::commit_tree),
    ("diff", queries::diff),
    ("push send-pack", remote::push),
    ("subtree", remote::subtree),
    ("checkout", discard::checkout),
    ("switch", discard::switch),
    ("restore", discard::restore),
    ("reset", discard::reset),
    ("read-tree", discard::read_tree),
    ("checkout-index", discard::checkout_index),
    ("clean", clean::clean),
    ("sparse-checkout", clean::sparse_checkout),
    ("apply", patches::apply),
    ("stash", stash::stash),
    ("rm", record::remove),
    ("mv", record::rename),
    ("init", record::init),
    ("merge pull rebase cherry-pick revert am", integrate::integrate),
    ("bisect", integrate::bisect),
    ("branch", refs::branch),
    ("tag", refs::tag),
    ("update-ref", refs::update_ref),
    ("symbolic-ref", refs::symbolic_ref),
    ("reflog gc", refs::expire),
    ("filter-branch filter-repo", refs::rewrite_history),
    ("lfs", refs::lfs),
    ("worktree", trees::worktree),
    ("submodule", trees::submodule),
    ("fetch ls-remote", remote::fetch),
    ("clone", remote::clone),
    ("remote", remote::remote),
    ("config", hooks::config),
    ("show cat-file archive", queries::show),
    ("ls-files", queries::ls_files),
    ("rev-parse", queries::rev_parse),
    ("credential", queries::credential),
    ("prune repack notes bundle format-patch write-tree", |_, _| {}),
];

/// One run of git.
pub struct Git<'a, 'w> {
    m: &'a mut Machine<'w>,
    subcommand: String,
    named: Named,
    /// Given by `-c`, with the keys in lower case.
    config: Vec<(String, String)>,
    /// Worked out when it is first needed.
    location: Option<Option<Location>>,
    /// The first question about the repository that got no answer.
    doubt: Option<Unanswered>,
    /// Whether git may refuse the command, and so leave everything as it was.
    may_refuse: bool,
    /// Whether checkouts reach into submodules.
    recurses: Option<bool>,
}

// ask: git -C src -C .. --no-pager reset --hard
// ask: cd /tmp && git --git-dir ~/project/.git --work-tree ~/project checkout -f
// ask: git config alias.undo 'checkout -- .' && git undo
// ask: git -c 'alias.x=!rm -rf' x notes
// ask: X='reset --hard' git --config-env=alias.x=X x
// ask: GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=alias.x GIT_CONFIG_VALUE_0='reset --hard' git x
// ask: cd "$SOMEWHERE" && git reset --hard
fn run(m: &mut Machine, args: &[String]) -> Status {
    let options =
        Options::leading(args, "-C -c --git-dir --work-tree --namespace --config-env --attr-source");
    options.values("-C").for_each(|folder| m.set_folder(folder));
    let mut named = |option, variable| options.value(option).map(str::to_owned).or_else(|| m.var(variable));
    let named =
        Named { git_folder: named("--git-dir", "GIT_DIR"), work_tree: named("--work-tree", "GIT_WORK_TREE") };
    let given = options.values("-c").map(|text| text.split_once('=').unwrap_or((text, "true")));
    let mut config: Vec<_> = given.map(|(key, value)| (key.to_lowercase(), value.to_owned())).collect();
    for (key, variable) in options.values("--config-env").filter_map(|text| text.rsplit_once('=')) {
        config.push((key.to_lowercase(), m.var(variable).unwrap_or_default()));
    }
    let mut git = Git { named, config, ..Git::new(m) };
    git.dispatch(&options.operands, 0);
    git.finish()
}

/// A path as a word of a command.
fn word(path: &Path) -> String {
    tollbar_model::word_of(path).into_owned()
}

impl<'a, 'w> Git<'a, 'w> {
    fn new(m: &'a mut Machine<'w>) -> Self {
        Self {
            m,
            subcommand: String::new(),
            named: Named::default(),
            config: Vec::new(),
            location: None,
            doubt: None,
            may_refuse: false,
            recurses: None,
        }
    }

    fn dispatch(&mut self, words: &[String], aliases: usize) {
        let Some((name, args)) = words.split_first() else { return self.m.set_nature(ReadOnly) };
        self.subcommand.clone_from(name);
        if listed(READS, name) || args.first().is_some_and(|arg| listed("-h --help", arg)) {
            self.m.set_nature(ReadOnly);
        } else if let Some((_, subcommand)) = SUBCOMMANDS.iter().find(|(names, _)| listed(names, name)) {
            hooks::check(self, args);
            let recursion =
                args.iter().rfind(|arg| arg.starts_with("--recurse") || arg.starts_with("--no-recurse"));
            self.recurses = recursion.map(|flag| !flag.starts_with("--no-") && !flag.ends_with("=no"));
            subcommand(self, args);
        } else if let Some(alias) = self.config(&format!("alias.{name}")).filter(|_| aliases < 10) {
            let Some(script) = alias.strip_prefix('!') else {
                let words = alias.split_whitespace().map(|word| word.trim_matches(['\'', '"']).to_owned());
                return self.dispatch(&words.chain(args.iter().cloned()).collect::<Vec<_>>(), aliases + 1);
            };
            self.m.set_nature(Wrapper);
            self.root().inspect(|root| self.m.set_folder(&word(root)));
            self.m.shell(&format!("{script} \"$@\""), words);
        } else if let Some(meant) = self.corrected(name) {
            self.dispatch(&[&[meant.to_owned()], args].concat(), aliases);
        } else {
            self.m.set_nature(Unknown);
        }
    }

    // ask: git -c help.autocorrect=immediate rest --hard
    // ask: git config help.autoCorrect 10 && git claen -fd
    // pass: git -c help.autocorrect=never rest --hard
    // pass: git -c help.autocorrect=1 stauts
    /// The subcommand that `help.autocorrect` has git run for a mistyped one.
    fn corrected(&mut self, typed: &str) -> Option<&'static str> {
        self.config("help.autocorrect").filter(|mode| !listed("0 false off no show never prompt", mode))?;
        let names =
            SUBCOMMANDS.iter().map(|(names, _)| *names).chain([READS]).flat_map(str::split_whitespace);
        let distances = names.map(|name| (strsim::damerau_levenshtein(typed, name), name));
        distances
            .filter(|(distance, _)| *distance <= 2)
            .min_by_key(|(distance, _)| *distance)
            .map(|(_, name)| name)
    }

    /// What a command does to a repository that cannot be read is unknown, and not harmless.
    fn finish(self) -> Status {
        if let Some(cause) = self.doubt {
            self.m
                .hazard(Hazard::Unreadable, format!("act on a repository that cannot be inspected: {cause}"));
        }
        if self.may_refuse { Status::Unknown } else { Status::Success }
    }

    /// Runs part of this command in another work tree, such as a submodule's.
    fn within(&mut self, root: &Path, run: impl FnOnce(&mut Git)) {
        let (config, recurses) = (self.config.clone(), self.recurses);
        self.m.subshell(|m| {
            m.set_folder(&word(root));
            let mut git = Git { config, recurses, ..Git::new(m) };
            if git.root().as_deref() == Some(root) {
                run(&mut git);
            }
            git.finish();
        });
    }

    /// Takes an answer, and notes the doubt if there is none.
    fn know<T: Default>(&mut self, answer: Answer<T>) -> T {
        answer.unwrap_or_else(|cause| {
            self.doubt.get_or_insert(cause);
            T::default()
        })
    }

    /// A fact about the repository as it was before the call. Empty if the call has made it.
    fn ask<T: Default>(&mut self, question: impl FnOnce(&dyn Repository) -> Answer<T>) -> T {
        let answer = self.repository().map_or(Ok(T::default()), |repository| question(&*repository));
        self.know(answer)
    }

    /// Every value of a key, the one that counts last.
    fn config_values(&mut self, key: &str) -> Vec<String> {
        let stored = self.location().map(|location| location.settings(self.m.world).config(key));
        let mut values = self.know(stored.unwrap_or(Ok(Vec::new())));
        let count = self.m.var("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok()).unwrap_or(0);
        let mut variable = |name: &str, number: usize| self.m.var(&format!("GIT_CONFIG_{name}_{number}"));
        let exported: Vec<_> =
            (0..count).map_while(|number| variable("KEY", number).zip(variable("VALUE", number))).collect();
        let given = self.m.git_memory().config.iter().chain(&exported).chain(&self.config);
        values.extend(given.filter(|(set, _)| set.eq_ignore_ascii_case(key)).map(|(_, value)| value.clone()));
        values
    }

    fn config(&mut self, key: &str) -> Option<String> {
        self.config_values(key).pop()
    }

    fn flag(&mut self, key: &str) -> Option<bool> {
        self.config(key).map(|value| is_true(&value))
    }

    fn effect(&mut self, op: GitOp) -> Option<Effect> {
        let location = self.location()?;
        let folder = if location.is_apart { location.git_folder } else { location.folder };
        Some(Effect::Git { folder, op })
    }

    fn emit(&mut self, op: GitOp) {
        let concerns_old_refs =
            matches!(op, GitOp::DropRefs { .. } | GitOp::DropStash { .. } | GitOp::ExpireReflog);
        match self.effect(op) {
            Some(_) if concerns_old_refs && self.repository().is_none() => {}
            Some(effect) => self.m.emit(effect),
            None if concerns_old_refs => self.unknown_target(),
            None => {}
        }
    }

    fn unknown_target(&mut self) {
        match self.m.place().cloned() {
            Some(place) if place.disposable => {}
            Some(place) => {
                self.m.hazard(Hazard::RemoveElsewhere, format!("throw away work on {}", place.name))
            }
            None => self.m.hazard(Hazard::UnknownTarget, "throw away work, and which cannot be worked out"),
        }
    }
}
