//! Refs during the call: what is checked out, and which commits each ref holds.

use tollbar_model::GitOp;
use tollbar_shell::machine::{Holder, is_known};

use super::Git;

pub const HEADS: &str = "refs/heads/";
/// A revision that names no commit, and so has no files.
pub const NOTHING: &str = "(nothing)";

impl Git<'_, '_> {
    /// The full names of the branches that may be checked out. `HEAD` stands for none.
    pub(super) fn heads(&mut self) -> Vec<String> {
        let heads = Some(self.memory().heads.clone()).filter(|heads| !heads.is_empty()).unwrap_or(vec![None]);
        let mut before = || self.ask(|it| it.symbolic_ref("HEAD")).unwrap_or("HEAD".to_owned());
        heads.into_iter().map(|head| head.unwrap_or_else(&mut before)).collect()
    }

    /// [`Self::heads`], by their short names.
    pub(super) fn branches(&mut self) -> Vec<String> {
        self.heads().iter().map(|name| name.strip_prefix(HEADS).unwrap_or(name).to_owned()).collect()
    }

    /// The full name of the ref that a word means, where that ref is `HEAD`'s or the call has used it.
    fn full_name(&mut self, name: &str) -> String {
        if matches!(name, "HEAD" | "@" | "") {
            return self.heads().pop().unwrap_or_default();
        }
        let (memory, heads) = (self.memory(), self.heads());
        let holds_commit = |full: &String| {
            memory
                .saves
                .iter()
                .any(|save| matches!(&save.holder, Holder::Refs(names) if names.contains(full)))
        };
        let mut candidates =
            ["refs/tags/", HEADS, "refs/remotes/"].into_iter().map(|start| format!("{start}{name}"));
        let full = candidates
            .find(|full| memory.refs.contains_key(full) || heads.contains(full) || holds_commit(full));
        full.unwrap_or(name.to_owned())
    }

    /// A revision in the terms that held before the call.
    pub(super) fn revision(&mut self, revision: &str) -> String {
        let memory = self.memory();
        if memory.heads.is_empty() && memory.refs.is_empty() && memory.saves.is_empty() {
            return revision.to_owned();
        }
        let (name, suffix) = revision.split_at(revision.find(['~', '^']).unwrap_or(revision.len()));
        let name = self.full_name(name);
        let tip = memory.refs.get(&name).and_then(|held| held.first()).unwrap_or(&name);
        let is_own = |holder: &&Holder| matches!(holder, Holder::Refs(names) if names.contains(&name));
        let own_commits = memory.saves.iter().map(|save| &save.holder).filter(is_own).count();
        let steps =
            if matches!(suffix, "^" | "~") { Some(1) } else { suffix.get(1..).and_then(|n| n.parse().ok()) };
        match steps.filter(|_| own_commits > 0 && suffix != "^2") {
            Some(steps) => format!("{tip}~{}", usize::saturating_sub(steps, own_commits)),
            None => format!("{tip}{suffix}"),
        }
    }

    /// Notes that a ref holds a revision's commits as well as its own.
    pub(super) fn hold(&mut self, name: &str, revision: &str) {
        let (source, tip) = (self.full_name(revision), self.revision(revision));
        self.remember(|memory| {
            let held = memory.refs.get(&source).cloned().unwrap_or(vec![tip]);
            memory.refs.entry(name.to_owned()).or_insert_with(|| vec![name.to_owned()]).extend(held);
            for save in &mut memory.saves {
                if let Holder::Refs(names) = &mut save.holder
                    && names.contains(&source)
                {
                    names.push(name.to_owned());
                }
            }
        });
    }

    /// Points a ref at a revision, or with `None` deletes it. Returns the effect of what it gives up.
    pub(super) fn move_ref(&mut self, name: &str, revision: Option<&str>) -> GitOp {
        // A name that no ref has stands in, as the revision may be given in terms of the ref itself.
        const MOVING: &str = "(moving)";
        self.remember(|memory| drop(memory.refs.insert(MOVING.to_owned(), Vec::new())));
        revision.inspect(|revision| self.hold(MOVING, revision));
        let (mut released, mut names) = (Vec::new(), vec![name.to_owned()]);
        self.remember(|memory| {
            let held = memory.refs.remove(MOVING).unwrap_or_default();
            // What was dropped earlier may have been safe only because this ref held it.
            if memory.refs.insert(name.to_owned(), held).is_some() {
                names.extend(memory.dropped.iter().filter(|other| *other != name).cloned());
            }
            memory.dropped.push(name.to_owned());
            released.extend(memory.saves.extract_if(.., |save| {
                let Holder::Refs(names) = &mut save.holder else { return false };
                names.retain(|other| other != name);
                names.iter_mut().filter(|other| *other == MOVING).for_each(|other| name.clone_into(other));
                names.is_empty()
            }));
            memory.last_commit.take_if(|_| !released.is_empty());
        });
        released.iter().for_each(|save| self.m.release(save));
        self.memory().dropping(names)
    }

    /// Moves or deletes refs, and records which commits that may strand.
    pub(super) fn set_refs(&mut self, names: &[String], revision: Option<&str>) {
        if revision.is_none() && !names.iter().all(|name| is_known(name)) {
            return self.unknown_target();
        }
        let mut dropped = Vec::new();
        for name in names {
            if let GitOp::DropRefs { names, .. } = self.move_ref(name, revision) {
                dropped.extend(names.into_iter().filter(|name| name == "HEAD" || name.starts_with("refs/")));
            }
        }
        dropped.sort();
        dropped.dedup();
        if !dropped.is_empty() {
            let op = self.memory().dropping(dropped);
            self.emit(op);
        }
    }

    /// Makes a ref, unless one of that name exists, which git refuses. Returns whether it may have.
    pub(super) fn create_ref(&mut self, name: &str, revision: &str) -> bool {
        let is_deleted = self.memory().refs.get(name).map(Vec::is_empty);
        if is_deleted.unwrap_or_else(|| self.ask(|it| it.resolve(name)).is_none()) {
            self.remember(|memory| drop(memory.refs.insert(name.to_owned(), Vec::new())));
            self.hold(name, revision);
            return true;
        }
        self.may_refuse = true;
        self.memory().dropped.iter().any(|dropped| dropped == name) || self.m.is_disturbed()
    }

    /// Gives up a ref if the call has made it.
    pub(super) fn drop_ref(&mut self, name: &str) {
        if self.memory().refs.contains_key(name) {
            self.set_refs(&[name.to_owned()], None);
        }
    }

    /// Makes `HEAD` stand for a branch, which may be new, or with `None` detaches it at the revision.
    pub(super) fn set_head(&mut self, branch: Option<String>, revision: &str) {
        if let Some(name) = branch.as_deref().filter(|name| {
            name.starts_with(HEADS) && is_known(name) && !self.memory().refs.contains_key(*name)
        }) && self.ask(|it| Ok(it.resolve(name)?.is_none() && it.resolve(revision)?.is_some()))
        {
            self.create_ref(name, revision);
        }
        if self.heads().contains(&"HEAD".to_owned()) {
            self.set_refs(&["HEAD".to_owned()], Some(revision));
        } else if branch.is_none() {
            self.remember(|memory| drop(memory.refs.insert("HEAD".to_owned(), Vec::new())));
            self.hold("HEAD", revision);
        }
        if branch.is_some() {
            // Its branch now holds that revision, for as long as the branch does.
            self.remember(|memory| drop(memory.refs.remove("HEAD")));
        }
        self.remember(|memory| memory.heads = vec![Some(branch.unwrap_or("HEAD".to_owned()))]);
    }
}
