//! Calls that set the session's work aside with `git stash`, and bring it back.

use std::path::PathBuf;

use tollbar_model::text::listed;
use tollbar_model::{Command, normalize};

use super::Attempt;
use crate::call::{self, Call, Writes};

fn arguments(command: &Command) -> Option<&[String]> {
    command.words.strip_prefix(&["git".to_owned(), "stash".to_owned()])
}

fn returns_stash(command: &Command) -> bool {
    arguments(command).and_then(<[_]>::first).is_some_and(|verb| listed("pop apply", verb))
}

/// Whether the call stashes and then returns the stash, and so should leave every file as it was.
pub fn is_round_trip(call: &Call) -> bool {
    let mut commands = call.plan.commands.iter();
    let moves_on = |command: &Command| {
        arguments(command).is_none()
            && (call::writes(command) == Writes::Checkout
                || command.words.iter().any(|word| word == "commit"))
    };
    !commands.clone().any(moves_on)
        && commands.any(|command| arguments(command).is_some() && !returns_stash(command))
        && commands.any(returns_stash)
}

impl Attempt {
    /// If it stands between a stash and its return, the paths that the stash names. None stands for all.
    pub fn stashed_paths(&self, call: &Call) -> Option<Vec<PathBuf>> {
        let (before, after) = call.plan.commands.split_at(self.commands.start);
        let stash = before.iter().rfind(|command| arguments(command).is_some())?;
        let (mut words, mut paths) = (arguments(stash)?.iter(), Vec::new());
        let names_paths = stash.words.iter().any(|word| listed("push --", word));
        while let Some(word) = words.next() {
            match word.as_str() {
                "-m" | "--message" => drop(words.next()),
                word if listed("push save -u --include-untracked -q --quiet --", word) => {}
                path if names_paths && !path.starts_with('-') => {
                    paths.push(normalize(&stash.cwd.as_ref()?.join(path)))
                }
                _ => return None,
            }
        }
        after.iter().any(returns_stash).then_some(paths)
    }
}
