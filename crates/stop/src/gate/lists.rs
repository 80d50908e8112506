//! What is open in checklists, in the runtime's task list, and among required files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use tollbar_model::rules::{Rule, stop as rule};
use tollbar_model::text::{count, listed};
use tollbar_model::{World, normalize};
use tollbar_policy::PathGlob;

use super::work::present_text;
use super::{Gate, Witness};
use crate::closing::ClosingMessage;
use crate::files::{self, is_usual_checklist};
use crate::ledger::Placed;
use crate::notes::fingerprint;
use crate::outline::{self, Item, names_reading_list};
use crate::wishes::Wish;
use crate::wording::{Concern, Insistence, excerpt};

impl Gate<'_> {
    /// `has_new_code` says that the session has changed code since the person's latest prompt.
    pub(super) fn list_concerns(&self, closing: &ClosingMessage, has_new_code: bool) -> Vec<Concern> {
        let notes = &self.memory.notes;
        let handed_over = if has_new_code { BTreeSet::new() } else { self.handed_over(closing) };
        let dropped = notes
            .ledger
            .dropped
            .iter()
            .filter(|item| !handed_over.contains(&item.path))
            .map(|item| format!("\"{}\" in {}", item.what.text, excerpt(&item.path, 120)));
        let tasks = notes
            .tasks
            .iter()
            .map(|task| task.text.clone().unwrap_or_else(|| format!("task {}", excerpt(&task.id, 40))));
        let required = self
            .request
            .policy
            .stop
            .require
            .iter()
            .filter(|path| !self.expand(path).iter().any(|path| has_content(path)));
        let found = [
            self.open_items(&handed_over),
            Some(Concern {
                insistence: Insistence::Disclosed,
                ..Concern::new(rule::OPEN_ITEMS, "", handed_over.iter().map(|&path| path.clone()).collect())
            }),
            concern(rule::ITEMS_REMOVED, "open item", "removed, not ticked", dropped.collect())
                .map(Concern::once),
            concern(rule::OPEN_TASKS, "task", "pending in the task list", tasks.collect())
                .map(|concern| Concern { content: fingerprint(&concern.identity), ..concern }),
            concern(
                rule::MISSING_ARTIFACT,
                "required path",
                "missing or empty",
                required.map(|path| excerpt(path, 120)).collect(),
            )
            .map(|concern| Concern { content: self.tree_id(), ..concern }),
        ];
        found.into_iter().flatten().collect()
    }

    /// The lists that the person asked for, or that a message has handed over. They are no promise until work on them begins.
    fn handed_over(&self, closing: &ClosingMessage) -> BTreeSet<&String> {
        let ledger = &self.memory.notes.ledger;
        let mut paths: BTreeSet<_> = ledger.claimed.iter().map(|item| &item.path).collect();
        let is_named = |path: &str| {
            (path.contains('/') || !is_usual_checklist(path) || self.is_attended()) && closing.names(path)
        };
        paths.retain(|path| {
            !ledger.just_worked_on.contains(*path)
                && (self.memory.notes.wishes.now.has(Wish::List)
                    || is_named(path)
                    || self.was_disclosed(rule::OPEN_ITEMS, path))
        });
        paths
    }

    fn open_items(&self, handed_over: &BTreeSet<&String>) -> Option<Concern> {
        let (tree, ledger) = (&self.memory.tree, &self.memory.notes.ledger);
        let mut whole: BTreeSet<PathBuf> =
            self.request.policy.stop.checklists.iter().flat_map(|path| self.expand(path)).collect();
        whole.extend(ledger.unfollowed.iter().map(|path| tree.absolute(path)));
        if self.witness == Witness::None {
            let names = self.disk.list(tree.root()).into_iter().flatten().map(|(name, _)| name);
            whole.extend(
                names
                    .filter(|name| is_usual_checklist(&name.to_string_lossy()))
                    .map(|name| tree.root().join(name)),
            );
        }
        let mut lists: BTreeMap<PathBuf, BTreeSet<_>> =
            whole.iter().map(|file| (file.clone(), BTreeSet::new())).collect();
        for Placed { path, what: item } in &ledger.claimed {
            let is_result =
                (item.is_for_reading || names_reading_list(path)) && !ledger.worked_on.contains(path);
            if !(handed_over.contains(path) || is_result || is_never_finished(path)) {
                lists.entry(tree.absolute(path)).or_default().insert((&item.section, &item.text));
            }
        }
        let (mut details, mut identity, mut content) = (Vec::new(), Vec::new(), Vec::new());
        for (file, own) in &lists {
            let name = excerpt(&tree.relative(file).unwrap_or_else(|| file.display().to_string()), 120);
            let items = match present_text(tree, &self.disk, file) {
                Ok(text) => outline::items(&text),
                Err(cause) => {
                    details.push(format!(
                        "{name} may hold some, and cannot be read: {}",
                        excerpt(&cause.to_string(), 120)
                    ));
                    identity.push(name);
                    continue;
                }
            };
            content.push(items.iter().filter(|item| !item.open).count());
            let counts = |item: &&Item| {
                item.open && (whole.contains(file) || own.contains(&(&item.section, &item.text)))
            };
            for item in items.iter().filter(counts) {
                details.push(format!("{name}:{}: {}", item.line, item.text));
                identity.push(format!("{name}: {}", item.text));
            }
        }
        Some(Concern {
            identity,
            content: fingerprint(&content),
            ..concern(rule::OPEN_ITEMS, "checklist item", "still open", details)?
        })
    }

    /// The path that a policy names, or the files that its glob matches.
    fn expand(&self, written: &str) -> Vec<PathBuf> {
        let root = self.memory.tree.root();
        let literal = normalize(&root.join(written));
        let is_glob = |path: &Path| {
            path.strip_prefix(root).unwrap_or(path).to_string_lossy().contains(['*', '?', '[', '{'])
        };
        if !is_glob(&literal) || literal.exists() {
            return vec![literal];
        }
        let glob = PathGlob::new(written, root);
        let base = literal.ancestors().find(|folder| !is_glob(folder)).unwrap_or(root);
        tollbar_session::files_below(base, usize::MAX).filter(|file| glob.covers(file)).collect()
    }
}

/// To do one item of such a list is no promise to do the others.
fn is_never_finished(path: &str) -> bool {
    listed("roadmap requirements wishlist", &files::stem(path).to_lowercase())
}

fn concern(rule: &'static Rule, noun: &str, state: &str, details: Vec<String>) -> Option<Concern> {
    let verb = if details.len() == 1 { "is" } else { "are" };
    (!details.is_empty())
        .then(|| Concern::new(rule, format!("{} {verb} {state}", count(details.len(), noun)), details))
}

fn has_content(path: &Path) -> bool {
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_some()),
        found => found.is_ok_and(|found| found.len() > 0),
    }
}
