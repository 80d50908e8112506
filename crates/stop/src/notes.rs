//! The summary of a session's journal that the gate reads at a stop.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use tollbar_model::limits::stop::ENTRIES_IN_FILE;
use tollbar_model::text::decode;
use tollbar_model::{Action, Ending, Task, TaskChange, ToolCall, normalize};
use tollbar_session::calls::{Announced, Ended, Milestone};
use tollbar_session::{
    Change, Changed, ContentId, Journal, Line, Rooted, Summary, Tree, Version, Work, is_artifact, names,
};

use crate::Judgement;
use crate::authorship::Authorship;
use crate::entries::{
    Built, CameWithCommits, CarriedOver, Concluded, Conflicted, FailedWithoutChanges, Inconclusive,
    LeftInStash, NewTurn, Ran, Remote, TasksChanged,
};
use crate::evidence::builds;
use crate::files::{self, Family};
use crate::ledger::{Ledger, Transition};
use crate::outline;
use crate::runs::{Run, Runs};
use crate::wishes::InForce;
use crate::wording::excerpt;

pub struct Memory {
    pub tree: Tree,
    pub notes: Notes,
}

impl Memory {
    pub fn of(tree: Tree) -> Self {
        Self { notes: (*tree.journal().summary::<Notes>()).clone(), tree }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Notes {
    /// Whether `on-event` reports this session. If not, the journal holds no results.
    pub witnessed: bool,
    /// When the project's files were first looked at, in milliseconds since 1970.
    pub began: Option<u64>,
    /// When a look last found a change.
    pub changed_last: Option<u64>,
    root: String,
    work: Work,
    pub authorship: Authorship,
    /// The offset of each file's latest change that could bear on a test run, with the call that made it.
    changed_at: BTreeMap<String, (u64, Option<String>)>,
    /// The files of removed or merged work trees that had no passing run, each with the offset of its last change.
    #[serde(default)]
    left_untested: BTreeMap<String, u64>,
    /// What the session has written since the latest prompt in work trees that are gone.
    #[serde(default)]
    pub left_in_trees: BTreeMap<String, ContentId>,
    /// The files that a stash has put back and failed to return, until one of them changes.
    #[serde(default)]
    pub stashed: Vec<String>,
    pub runs: Runs,
    /// The offset of the latest run.
    pub ran_at: u64,
    /// A command that has since hidden the result of its tests, if no code has changed after it.
    #[serde(default)]
    pub inconclusive: Option<String>,
    /// The calls that have gone to the background since the latest run.
    pub in_background: BTreeSet<String>,
    /// The offset of the latest build in each language.
    #[serde(default)]
    built_at: BTreeMap<Family, u64>,
    /// The session's code as it was last pushed, and whether a pull request's checks have passed since.
    #[serde(default)]
    pushed: Option<(OwnCode, bool)>,
    pub ledger: Ledger,
    /// The open items of the runtime's own task list.
    pub tasks: Vec<Task>,
    #[serde(default)]
    pub wishes: InForce,
    pub turn: Turn,
    /// The session's code as the gate had last judged it before the latest prompt.
    pub settled: OwnCode,
    /// The points that were raised before the latest prompt.
    pub raised: BTreeSet<ContentId>,
    /// The latest stop, with its time.
    pub concluded: Option<(u64, Judgement)>,
}

/// Files that tests may depend on, each with the content that the session left there.
pub type OwnCode = BTreeMap<String, ContentId>;

/// The stops since the person's latest prompt.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    pub number: u64,
    pub blocks: u32,
    /// Blocks in a row with the same `state`.
    pub stalled: u32,
    pub state: ContentId,
    pub released: bool,
    /// What has blocked once, and does not block again.
    pub told: BTreeSet<ContentId>,
    /// The points that a block or a note has raised.
    pub raised: BTreeSet<ContentId>,
    /// The session's code at the last stop.
    pub judged: Option<OwnCode>,
    /// The last stop ended with a question.
    pub has_asked: bool,
    /// The prompt came after a question, so someone is answering.
    pub began_with_answer: bool,
}

impl Summary for Notes {
    const NAME: &'static str = "gate";

    fn apply(&mut self, line: &Line) {
        if let Some(Rooted { root, .. }) = line.get() {
            // Tasks may come before the first look at the files.
            let earlier = std::mem::take(self);
            let kept = if earlier.began.is_none() { earlier } else { Self::default() };
            *self = Self { began: Some(line.at()), root, ..kept };
        } else if let Some(changed) = line.get::<Changed>() {
            self.changed_last = Some(line.at());
            self.enter(&changed, line);
            if changed.from_history {
                self.leave_merged_copies();
            }
            self.adopt_merged_work();
        } else if let Some(ran) = line.get() {
            (self.ran_at, self.inconclusive, self.in_background) = (line.offset, None, BTreeSet::new());
            self.add_run(ran);
        } else if let Some(Inconclusive(command)) = line.get() {
            self.inconclusive = Some(command);
        } else if let Some(wishes) = line.get() {
            self.wishes.add(wishes);
        } else if let Some(remote) = line.get() {
            self.pushed = match remote {
                Remote::Pushed => Some((self.own_code(), false)),
                Remote::ChecksPassed(passed) => self.pushed.take().map(|(code, _)| (code, passed)),
            };
        } else if let Some(Built(families)) = line.get() {
            self.built_at.extend(families.into_iter().map(|family| (family, line.offset)));
        } else if let Some(FailedWithoutChanges(names)) = line.get() {
            self.runs.add_old_failures(names);
        } else if let Some(CameWithCommits(files)) = line.get() {
            self.authorship.disown(files);
            self.leave_merged_copies();
            self.adopt_merged_work();
        } else if let Some(LeftInStash(files)) = line.get() {
            self.stashed = files;
        } else if let Some(Conflicted(files)) = line.get() {
            files.into_iter().for_each(|(path, content)| self.authorship.adopt(&path, content));
        } else if let Some(Announced { files, .. }) = line.get() {
            self.authorship.name(files);
        } else if let Some(TasksChanged(change)) = line.get() {
            let had_tasks = !self.tasks.is_empty();
            self.update_tasks(&change);
            if had_tasks && self.tasks.is_empty() {
                self.ledger.close_plans();
            }
        } else if let Some(milestone @ (Milestone::SessionStart | Milestone::Prompt)) = line.get() {
            self.witnessed = true;
            if milestone == Milestone::Prompt {
                self.begin_turn(self.turn.number + 1);
            }
        } else if let Some(Ended { call, ending, .. }) = line.get() {
            self.in_background.extend((ending == Ending::Background).then_some(call));
            self.witnessed = true;
        } else if let Some(NewTurn(number)) = line.get() {
            self.begin_turn(number);
        } else if let Some(Concluded { judgement, turn }) = line.get() {
            (self.concluded, self.turn) = (Some((line.at(), judgement)), turn);
        } else if let Some(CarriedOver { witnessed, runs, ledger, tasks, turn, is_settled }) = line.get() {
            (self.witnessed, self.runs, self.ledger, self.tasks) = (witnessed, runs, ledger, tasks);
            self.settled = if is_settled { self.own_code() } else { OwnCode::new() };
            self.turn = turn;
        }
    }
}

impl Notes {
    pub fn begin_turn(&mut self, number: u64) {
        let next = Turn { number, began_with_answer: self.turn.has_asked, ..Turn::default() };
        self.wishes.begin_turn(next.began_with_answer);
        let ended = std::mem::replace(&mut self.turn, next);
        self.raised.extend(ended.raised);
        if let Some(judged) = ended.judged {
            self.settled = judged;
            self.authorship.settle();
            self.left_in_trees.clear();
            self.ledger.dropped.clear();
            self.ledger.just_worked_on.clear();
            self.runs.all_mut().iter_mut().for_each(|run| run.is_settled = true);
        }
    }

    /// Whether a build has followed the file's latest change, if its language needs one.
    pub fn is_built(&self, path: &str) -> bool {
        let changed = self.changed_at.get(path).map(|(offset, _)| offset);
        Family::of(path)
            .is_none_or(|family| !builds::is_compiled(family) || self.built_at.get(&family) > changed)
    }

    /// The session's code as it was last pushed, if a pull request's checks have passed on it.
    pub fn passed_remotely(&self) -> Option<&OwnCode> {
        self.pushed.as_ref().filter(|(_, passed)| *passed).map(|(code, _)| code)
    }

    pub fn own_code(&self) -> OwnCode {
        self.own_files(files::bears_on_tests)
    }

    pub fn own_files(&self, is_wanted: impl Fn(&str) -> bool) -> OwnCode {
        let own =
            self.work.own_changes().filter_map(|(path, _)| Some((path, self.authorship.own_content(path)?)));
        own.filter(|(path, _)| is_wanted(path))
            .map(|(path, content)| (path.to_owned(), content.clone()))
            .collect()
    }

    pub fn add_run(&mut self, Ran { mut run, doubted, began }: Ran) {
        run.tree = self.work.snapshot();
        let is_later = |(at, by): &(u64, Option<String>)| {
            began.as_ref().is_some_and(|(call, offset)| at > offset && by.as_ref() != Some(call))
        };
        let by_others = self.changed_at.iter().filter(|(_, change)| is_later(change)).map(|(path, _)| path);
        // CTest builds nothing, and runs whatever programs are there.
        let is_on_old_build = run.is_pass() && run.command.starts_with("ctest");
        let unbuilt = self.changed_at.keys().filter(|path| is_on_old_build && !self.is_built(path));
        by_others.chain(&doubted).chain(unbuilt).for_each(|path| run.tree.doubt(path));
        if !run.by_gate {
            self.wishes.note_run();
        }
        let untouched = !run.by_gate && self.own_code().is_empty();
        self.runs.add(run, untouched);
    }

    fn enter(&mut self, changed: &Changed, line: &Line) {
        let mut transitions = Vec::new();
        for change in &changed.changes {
            self.work.enter(change);
            if !change.alters_content() {
                continue;
            }
            // A look by another call also finds what the tests themselves leave behind.
            let is_work =
                Family::of(&change.path).is_some() || !is_artifact(change) && !change.before.is_missing();
            if is_work && !change.ignored {
                self.changed_at.insert(change.path.clone(), (line.offset, changed.call.clone()));
                self.inconclusive.take_if(|_| files::bears_on_tests(&change.path));
            }
            if self.stashed.contains(&change.path) {
                self.stashed.clear();
            }
            if change.ignored && change.after.is_missing() {
                self.leave_behind(&change.path);
                let own = self.authorship.unsettled_content(&change.path).filter(|own| !own.is_missing());
                self.left_in_trees.extend(own.map(|own| (change.path.clone(), own.clone())));
            }
            self.authorship.enter(change, changed.from_history);
            if files::may_hold_checklist(&change.path) {
                let own = change.author.is_session() && !changed.from_history;
                match self.transition(line.journal, change, own) {
                    Some(transition) => transitions.push(transition),
                    None => self.ledger.unfollowed.extend(own.then(|| change.path.clone())),
                }
            }
        }
        self.ledger.enter(&transitions);
    }

    /// For a file of another work tree that has been removed or merged.
    fn leave_behind(&mut self, path: &str) {
        let is_its_run = |run: &&Run| {
            run.selections().iter().any(|it| !it.home.is_empty() && files::is_within(path, &it.home))
        };
        if let (Some(own), Some((offset, _))) = (self.authorship.own_content(path), self.changed_at.get(path))
            && !(self.runs.newest_first().find(is_its_run))
                .is_some_and(|run| run.is_pass() && run.tree.get(path) == Some(own))
        {
            self.left_untested.insert(path.to_owned(), *offset);
        }
    }

    /// The same file in the work tree around this one's, if a merge has changed it since `offset`.
    fn merged_namesake<'p>(&self, path: &'p str, offset: u64) -> Option<(&'p str, ContentId)> {
        path.match_indices('/').map(|(at, _)| &path[at + 1..]).find_map(|namesake| {
            let is_later = self.changed_at.get(namesake).is_some_and(|(changed, _)| *changed > offset);
            Some((namesake, self.authorship.arrived(namesake).filter(|_| is_later)?.id.clone()))
        })
    }

    /// Work that has been merged unchanged is judged where it is now.
    fn leave_merged_copies(&mut self) {
        for (path, own) in self.own_code() {
            let merged =
                self.changed_at.get(&path).and_then(|(offset, _)| self.merged_namesake(&path, *offset));
            if merged.is_some_and(|(_, content)| content == own && !own.is_missing()) {
                self.leave_behind(&path);
                self.authorship.forget(&path);
            }
        }
    }

    /// What a merge has brought from a work tree is still the session's own, unless it was tested there.
    fn adopt_merged_work(&mut self) {
        for (path, offset) in std::mem::take(&mut self.left_untested) {
            match self.merged_namesake(&path, offset) {
                Some((namesake, content)) => self.authorship.adopt(namesake, content),
                None => _ = self.left_untested.insert(path, offset),
            }
        }
    }

    /// `None` if a version of the file cannot be read, or holds too many items.
    fn transition(&self, journal: &Journal, change: &Change, own: bool) -> Option<Transition> {
        let path = normalize(&names::unescape(&self.root).join(names::unescape(&change.path)));
        let items = |version: &Version| {
            Some(outline::items(&decode(&version.read(journal, &path).ok()?)))
                .filter(|items| items.len() <= ENTRIES_IN_FILE)
        };
        Some(Transition {
            path: change.path.clone(),
            before: items(&change.before)?,
            after: items(&change.after)?,
            is_deleted: change.after.is_missing(),
            own,
        })
    }

    pub fn update_tasks(&mut self, change: &TaskChange) {
        let task = match change {
            TaskChange::Put(task) => task,
            TaskChange::ReplaceAll(tasks) => {
                self.tasks = tasks.iter().filter(|task| task.open != Some(false)).cloned().collect();
                return;
            }
        };
        let known = self.tasks.iter().position(|known| !task.id.is_empty() && known.id == task.id);
        match (known, task.open) {
            (Some(at), Some(false)) => drop(self.tasks.remove(at)),
            (Some(at), _) if task.text.is_some() => self.tasks[at] = task.clone(),
            (None, Some(true)) => self.tasks.push(task.clone()),
            (None, None) if task.text.is_some() => self.tasks.push(task.clone()),
            _ => {}
        }
    }
}

/// What a call did to the task list, fit to be stored. A subagent may complete the main agent's tasks,
/// but those that it takes on are its own.
pub fn task_changes(call: &ToolCall, ending: Ending, by_subagent: bool) -> impl Iterator<Item = TaskChange> {
    let fit =
        |task: &Task| Task { text: task.text.as_deref().map(|text| excerpt(text, 120)), ..task.clone() };
    let actions =
        call.actions.iter().flatten().filter(move |_| matches!(ending, Ending::Succeeded | Ending::Unknown));
    actions.filter_map(move |action| match action {
        Action::Tasks(TaskChange::Put(task)) if !by_subagent || task.open == Some(false) => {
            Some(TaskChange::Put(fit(task)))
        }
        Action::Tasks(TaskChange::ReplaceAll(tasks)) if !by_subagent => {
            Some(TaskChange::ReplaceAll(tasks.iter().map(fit).collect()))
        }
        _ => None,
    })
}

/// Whether the gate reads earlier versions of the file, which must then be kept even without checkpoints.
pub fn needs_text(path: &str) -> bool {
    files::may_hold_checklist(path) || Family::of(path).is_some()
}

/// Reads a journal in memory up to its end, so that its lines can be freed.
pub fn catch_up(journal: &Journal) {
    journal.summary::<Notes>();
}

pub fn fingerprint(value: &impl Serialize) -> ContentId {
    ContentId::of(serde_json::to_vec(value).unwrap_or_default())
}
