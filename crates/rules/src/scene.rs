//! What every rule knows: the plan, the places that matter, and how to name things in a reason.

use std::cell::OnceCell;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use tollbar_model::known_paths::{below, is_temporary, named_temporary_folders};
use tollbar_model::rules::Rule;
use tollbar_model::rules::effects::{TOO_LARGE, UNREADABLE};
use tollbar_model::text::{one_line, shell_quote};
use tollbar_model::{Answer, Command, Finding, Plan, Unanswered, World, slashed, word_text};
use tollbar_policy::Policy;

pub struct Scene<'a> {
    pub plan: &'a Plan,
    pub policy: &'a Policy,
    pub world: &'a dyn World,
    given_project: &'a Path,
    project: OnceCell<PathBuf>,
    home: OnceCell<Option<PathBuf>>,
    worktrees: OnceCell<Answer<Vec<PathBuf>>>,
}

/// The scene, at one command.
pub struct At<'a> {
    scene: &'a Scene<'a>,
    command: usize,
}

impl<'a> Deref for At<'a> {
    type Target = Scene<'a>;

    fn deref(&self) -> &Scene<'a> {
        self.scene
    }
}

impl<'a> Scene<'a> {
    pub fn new(plan: &'a Plan, project: &'a Path, policy: &'a Policy, world: &'a dyn World) -> Self {
        Self {
            plan,
            policy,
            world,
            given_project: project,
            project: OnceCell::new(),
            home: OnceCell::new(),
            worktrees: OnceCell::new(),
        }
    }

    pub fn at(&'a self, command: usize) -> At<'a> {
        At { scene: self, command }
    }

    /// Whether something is at the path, or may be for all that can be seen.
    pub fn may_exist(&self, path: &Path) -> bool {
        self.world.kind(path) != Ok(None)
    }

    /// The roots of the project's linked work trees.
    pub fn worktrees(&self) -> &Answer<Vec<PathBuf>> {
        self.worktrees.get_or_init(|| {
            self.world.repository(self.project())?.map_or(Ok(Vec::new()), |repository| repository.worktrees())
        })
    }

    pub fn in_worktree(&self, path: &Path) -> Answer<bool> {
        let Some(root) = self.world.work_tree(path) else { return Ok(false) };
        Ok(self
            .worktrees()
            .as_ref()
            .map_err(Clone::clone)?
            .iter()
            .any(|linked| self.world.real(linked) == root))
    }

    pub fn project(&self) -> &Path {
        self.project.get_or_init(|| self.world.real(self.given_project))
    }

    pub fn home(&self) -> Option<&Path> {
        self.home.get_or_init(|| self.world.home().map(|home| self.world.real(&home))).as_deref()
    }

    pub fn in_home<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        below(path, self.home()?)
    }

    pub fn in_project<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        below(path, self.project())
    }

    /// The project, its linked work trees and the home folder are never temporary, wherever they lie.
    pub fn is_temporary(&self, path: &Path) -> bool {
        let own_folder = || {
            named_temporary_folders(self.world).any(|folder| {
                path.starts_with(&folder)
                    && !self.project().starts_with(&folder)
                    && self.in_home(&folder).is_some_and(|rest| rest.iter().next().is_some())
            })
        };
        let by_place = || is_temporary(path, self.world) && (self.in_home(path).is_none() || own_folder());
        self.in_project(path).is_none()
            && self.world.locate("is temporary", path, &by_place)
            && self.in_worktree(path) == Ok(false)
    }

    /// A path as the agent would write it.
    pub fn name(&self, path: &Path) -> String {
        let below = |rest: &&Path| !rest.as_os_str().is_empty();
        match (self.in_project(path).filter(below), self.in_home(path).filter(below)) {
            (Some(rest), _) => slashed(rest),
            (None, Some(rest)) => format!("~/{}", slashed(rest)),
            (None, None) => path.display().to_string(),
        }
    }
}

impl At<'_> {
    /// The command, and those that start it, innermost first.
    pub fn lineage(&self) -> impl Iterator<Item = &Command> {
        let commands = &self.plan.commands;
        std::iter::successors(commands.get(self.command), |command| commands.get(command.parent?))
    }

    /// For a verdict that rests on something that could not be read. `what` completes "it would ...".
    pub fn uninspected(&self, what: &str, cause: &Unanswered) -> Finding {
        let rule = if matches!(cause, Unanswered::Unreadable(_)) { UNREADABLE } else { TOO_LARGE };
        self.finding(rule, format!("{what}, which cannot be inspected: {cause}"))
    }

    /// `cost` completes "it would ...". The subject is the command that the agent wrote.
    pub fn finding(&self, rule: &'static Rule, cost: impl AsRef<str>) -> Finding {
        let line = |command: Option<&Command>| {
            let words = command.into_iter().flat_map(|command| &command.words).take(40);
            let plain =
                |word: &str| !word.is_empty() && !word.contains(char::is_whitespace) || word.starts_with('$');
            words
                .map(|word| if plain(word) { word.into() } else { shell_quote(word) })
                .collect::<Vec<_>>()
                .join(" ")
        };
        let line = |command| word_text(&line(command));
        let (inner, outer) = (line(self.lineage().next()), line(self.lineage().last()));
        let through = if outer.contains(&inner) || !inner.contains(char::is_alphanumeric) {
            String::new()
        } else {
            format!("through `{}`, ", one_line(&tollbar_secrets::redact(&inner), 80))
        };
        Finding::new(rule, outer, format!("{through}it would {}", cost.as_ref()))
    }
}
