//! Records a session's events in its journal, and works out who changed which file.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use tollbar_model::known_paths::is_byproduct;
use tollbar_model::{Ending, Kind, World};
use tollbar_repo::Disk;
use tollbar_store::State;

use crate::call::{Call, Reach};
use crate::calls::{Announced, Calls, Ended, Known};
use crate::planned::Planned;
use crate::{Author, Base, Change, Changed, Journal, Keeper, Result, Storage, Tree, index};

pub struct Session {
    pub journal: Rc<Journal>,
    /// What looks copy to the store.
    pub keeper: Keeper,
    /// Where a project that the session moves to is told of it.
    index: Option<(State, String)>,
    tree: Option<Tree>,
}

/// A new file of a kind that running tests may leave, such as a lock file or a report.
pub fn is_artifact(change: &Change) -> bool {
    change.before.is_missing() && is_byproduct(Path::new(&change.path))
}

impl Session {
    pub fn open(storage: Storage, id: &str, project: &Path) -> Result<Self> {
        let journal = Rc::new(Journal::open(storage, id)?);
        let index = match storage {
            Storage::Write(state) if !id.starts_with('\0') => Some((state.clone(), id.to_owned())),
            _ => None,
        };
        let session = Self { index, ..Self::around(journal) };
        if session.journal.is_new() {
            session.list_in(project);
        }
        Ok(session)
    }

    /// For a journal that outlives one event, as in a replay.
    pub fn around(journal: Rc<Journal>) -> Self {
        Self { journal, keeper: Keeper::NOTHING, index: None, tree: None }
    }

    pub fn in_memory() -> Self {
        Self::around(Rc::new(Journal::in_memory(None)))
    }

    /// Stands in for a session that cannot be stored.
    pub fn unstored(fault: String) -> Self {
        Self::around(Rc::new(Journal::in_memory(Some(fault))))
    }

    /// Frees the lines of a journal in memory that no result still needs.
    pub fn free_lines(&mut self) {
        self.tree();
        self.journal.summary::<crate::Work>();
        self.journal.forget_before(self.calls().oldest_needed().unwrap_or(self.journal.end()));
    }

    pub fn into_tree(mut self) -> Option<Tree> {
        self.tree();
        self.tree
    }

    /// A state folder that cannot take the index fails the journal too, which reports it.
    fn list_in(&self, project: &Path) {
        self.index.iter().for_each(|(state, id)| drop(index::add(state, project, id)));
    }

    pub fn calls(&self) -> Rc<Calls> {
        self.journal.summary()
    }

    /// The files as the latest look left them. `None` before the first.
    pub fn tree(&mut self) -> Option<&mut Tree> {
        if self.tree.is_none() {
            self.tree = Tree::of(self.journal.clone());
        }
        let tree = self.tree.as_mut()?;
        tree.keeper = self.keeper;
        Some(tree)
    }

    /// Starts to follow a project's files, from its base.
    pub fn begin_tree(&mut self, project: &Path, base: Base) -> &mut Tree {
        if self.tree().is_some() {
            self.list_in(project);
        }
        let tree = self.tree.insert(Tree::begin(self.journal.clone(), project, base));
        tree.keeper = self.keeper;
        tree
    }

    /// Takes the files as they are for the session's start, but for those that `may_be_own`.
    fn first_look(
        &mut self,
        disk: &Disk,
        project: &Path,
        may_be_own: impl Fn(&Tree, &Change) -> bool,
    ) -> Result<()> {
        // After a gap, this is not where the session started.
        let is_late = self.journal.gap().is_some();
        let tree = self.begin_tree(project, Base::at(disk, project, "HEAD"));
        let mut changes = tree.look(disk)?;
        // A checklist at the root is often ignored, and its backlog must not pass for new.
        let at_root = disk.list(project)?.into_iter().filter(|(_, kind)| *kind == Kind::File);
        let notes = at_root.map(|(name, _)| project.join(name));
        let notes =
            notes.filter(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("md")));
        changes.extend(tree.look_at_unlisted(disk, notes.collect()));
        for change in &mut changes {
            change.author = if is_late && tree.has_git() || may_be_own(tree, change) {
                Author::Presumed
            } else {
                Author::Earlier
            };
        }
        tree.record(Changed { changes, ..Changed::default() });
        Ok(())
    }

    /// Looks at all that a call can reach, or without one at everything. What has changed since the look
    /// before is no call's, unless one is still under way.
    pub fn look_between_calls(
        &mut self,
        disk: &Disk,
        project: &Path,
        call: Option<&Call>,
    ) -> Result<Changed> {
        let is_first = self.tree().is_none();
        if is_first {
            self.first_look(disk, project, |_, _| false)?;
        }
        let calls = self.calls();
        let tree = self.tree().expect("the first look began it");
        let entered = call.map(|call| tree.follow_call(disk, call)).unwrap_or_default();
        let mut changes = match call {
            _ if !entered.is_empty() => look(tree, disk, Reach::Anything, call)?,
            _ if is_first => look(tree, disk, Reach::Named, call)?,
            _ => look(tree, disk, call.map_or(Reach::Anything, |call| call.reach), call)?,
        };
        for change in &mut changes {
            // No look could have seen these before.
            let is_found = change.ignored && change.before.is_missing()
                || entered.iter().any(|root| tree.absolute(&change.path).starts_with(root));
            change.author = match calls.bystander(&change.path) {
                Author::Other if is_found => Author::Earlier,
                author => author,
            };
        }
        Ok(tree.record(Changed { changes, ..Changed::default() }))
    }

    /// A session that is taken up again in another project starts afresh there.
    pub fn move_to(&mut self, disk: &Disk, project: &Path) -> Result<()> {
        match self.tree().is_some_and(|tree| tree.relative(project).is_none()) {
            true => self.first_look(disk, project, |_, _| false),
            false => Ok(()),
        }
    }

    /// Records that a call is about to run, with the summary of its plan.
    pub fn announce(&mut self, mut announced: Announced, call: &Call) {
        announced.reach = call.reach;
        if call.reach != Reach::Nothing {
            announced.plan = Some(self.journal.append(&Planned::from(call)));
        }
        if let (Reach::Named, Some(tree)) = (call.reach, self.tree()) {
            announced.files = named(tree, call).into_iter().collect();
        }
        self.journal.append(&announced);
    }

    /// A call as it was planned before it ran.
    pub fn planned(&self, known: &Known) -> Option<Call> {
        let Some(offset) = known.announced.plan else { return Some(Call::default()) };
        self.journal.record_at::<Planned>(offset).map(Call::from)
    }

    /// Finds what a call changed. `is_left_by_tests` marks new files that are no one's work.
    pub fn look_after_call(
        &mut self,
        disk: &Disk,
        project: &Path,
        key: &str,
        call: &Call,
        is_left_by_tests: impl Fn(&Tree, &Change) -> bool,
    ) -> Result<Changed> {
        if self.tree().is_none() {
            // What the call may have done is set against the last commit, and presumed to be its work.
            self.first_look(disk, project, |tree, change| {
                call.writes().any(|(_, path)| tree.absolute(&change.path) == *path)
                    || tree.has_git() && call.reach == Reach::Anything && !is_artifact(change)
            })?;
        }
        let calls = self.calls();
        let was_announced = calls.get(key).is_some_and(|known| known.awaits_result());
        let tree = self.tree().expect("the first look began it");
        tree.follow_call(disk, call);
        let mut changes = look(tree, disk, call.reach, Some(call))?;
        let named = named(tree, call);
        // An unknown program may have moved someone's work from one file into another.
        let is_shared = |name| tree.get(name).is_some_and(|file| file.holder == crate::Holder::Others);
        let took_from_others =
            changes.iter().any(|change| !named.contains(&change.path) && is_shared(&change.path));
        let may_hold_others = call.brings_content || took_from_others;
        for change in &mut changes {
            // What an ignored file held before is known only from a look before the call.
            let was_unseen = change.ignored && change.before.is_missing();
            let is_certain = was_announced || named.contains(&change.path) && !was_unseen;
            change.author = match is_certain && !may_hold_others {
                _ if is_left_by_tests(tree, change) => Author::Other,
                true => Author::Session,
                false => Author::Presumed,
            };
        }
        Ok(tree.record(Changed {
            call: Some(key.to_owned()),
            from_history: call.only_follows_history(),
            changes,
        }))
    }

    /// Records a call's result. `unseen` says that the look after it failed.
    pub fn end_call(&mut self, announced: Announced, call: &Call, ending: Ending, unseen: bool) {
        let (key, action) = (announced.call.clone(), announced.action.clone());
        if self.calls().get(&key).is_none_or(|known| !known.phase.precedes_result() || known.is_denied()) {
            self.announce(announced, call);
        }
        self.journal.append(&Ended { call: key, action, ending, unseen });
    }
}

fn look(tree: &mut Tree, disk: &Disk, reach: Reach, call: Option<&Call>) -> Result<Vec<Change>> {
    let named = call.map(Call::named).unwrap_or_default();
    if reach != Reach::Anything {
        return Ok(tree.look_at(disk, &named));
    }
    let mut changes = tree.look(disk)?;
    changes.extend(tree.look_at_unlisted(disk, named));
    Ok(changes)
}

fn named(tree: &Tree, call: &Call) -> BTreeSet<String> {
    call.writes().filter_map(|(_, path)| tree.relative(path)).collect()
}
