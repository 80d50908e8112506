//! Control flow: lists, pipelines, conditions and loops.

use std::{mem, ptr};

use tollbar_model::text::listed;
use tollbar_model::{ExitStatus, Hazard, limits};

use super::state::State;
use super::{Halt, Lists, Machine, Setting, Source, Status, is_known};
use crate::pattern;
use crate::syntax::{CaseArm, Chain, Command, Form, Join, List, Part, Pipeline, Word};

/// The states that a command leaves behind when it succeeds and when it fails. One may be impossible.
struct Branches {
    success: Option<State>,
    failure: Option<State>,
}

/// Counts by which a loop that only starts jobs is recognised.
#[derive(Clone, Copy, Default)]
pub(super) struct Jobs {
    started: usize,
    /// Foreground commands that may take time, and so pace a loop.
    waited: usize,
}

impl Jobs {
    pub fn note_program(&mut self, name: &str) {
        self.waited += usize::from(!listed("true : false echo printf print [ test let disown date", name));
    }

    /// The counts after a job has been started, whatever that job then does.
    pub fn after_start(self) -> Self {
        Self { started: self.started + 1, ..self }
    }
}

impl Machine<'_> {
    pub(super) fn list(&mut self, list: &[Chain]) {
        self.status = Status::Success;
        for (at, chain) in list.iter().enumerate() {
            if self.state.halt.is_some() {
                break;
            }
            let stops_shell = self.option("errexit")
                && chain.rest.is_empty()
                && !chain.first.negated
                && self.status_use == ExitStatus::Reported;
            if chain.background {
                // What follows cannot count on a job having finished.
                self.forks += 1;
                let before = self.jobs;
                self.using_status(ExitStatus::Background, |m| {
                    m.perhaps(|m| m.subshell(|m| m.settled_chain(chain, false)))
                });
                self.jobs = before.after_start();
                self.forks -= 1;
            } else if let Some(next) = list.get(at + 1).filter(|_| !stops_shell) {
                let status_use = if next.prints_status() { ExitStatus::Printed } else { ExitStatus::Hidden };
                let printed = chain.last_pipe().filter(|_| next.prints_first_status());
                let outer = mem::replace(
                    &mut self.printed_stage,
                    printed.map_or(ptr::null(), |it| it.commands.as_ptr()),
                );
                self.using_status(status_use, |m| m.settled_chain(chain, false));
                self.printed_stage = outer;
            } else {
                self.settled_chain(chain, stops_shell);
            }
        }
    }

    fn using_status<T>(&mut self, status_use: ExitStatus, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.status_use;
        if outer != ExitStatus::Background {
            self.status_use = status_use;
        }
        let result = run(self);
        self.status_use = outer;
        result
    }

    /// Walks commands whose failure does not fail the call.
    pub fn hidden<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        self.using_status(ExitStatus::Hidden, run)
    }

    fn settled_chain(&mut self, chain: &Chain, exit_on_failure: bool) {
        let Branches { success, mut failure } = self.chain(chain);
        if let Some(failure) = failure.as_mut().filter(|_| exit_on_failure) {
            failure.halt.get_or_insert(Halt::Exit);
        }
        self.status = (success.is_some() != failure.is_some()).then_some(success.is_some()).into();
        // The shell that `set -e` ends had done no more than the one that goes on.
        let failure = failure.filter(|_| !exit_on_failure || success.is_none());
        self.state = self.merge_any(success, failure).unwrap_or_default();
    }

    fn chain(&mut self, chain: &Chain) -> Branches {
        let last_or = chain.rest.iter().rposition(|(join, _)| *join == Join::Or);
        let run = |m: &mut Self, at: usize, pipeline: &Pipeline| {
            let hidden = pipeline.negated || last_or.is_some_and(|or| at <= or);
            m.using_status(if hidden { ExitStatus::Hidden } else { m.status_use }, |m| m.pipeline(pipeline))
        };
        let mut so_far = run(self, 0, &chain.first);
        for (at, (join, pipeline)) in chain.rest.iter().enumerate() {
            let entered = if *join == Join::And { &mut so_far.success } else { &mut so_far.failure };
            let Some(state) = entered.take_if(|state| state.halt.is_none()) else { continue };
            self.state = state;
            let next = run(self, at + 1, pipeline);
            so_far.success = self.merge_any(so_far.success, next.success);
            so_far.failure = self.merge_any(so_far.failure, next.failure);
        }
        so_far
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Branches {
        self.if_failed = None;
        match pipeline.commands.as_slice() {
            [only] => self.command(only),
            stages => self.stages(stages),
        }
        let state = mem::take(&mut self.state);
        let failed = self.if_failed.take().unwrap_or_else(|| state.clone());
        let success = Some(state).filter(|_| self.status != Status::Failure);
        let failure = Some(failed).filter(|_| self.status != Status::Success);
        if pipeline.negated {
            Branches { success: failure, failure: success }
        } else {
            Branches { success, failure }
        }
    }

    fn stages(&mut self, stages: &[Command]) {
        let Some((last, earlier)) = stages.split_last() else { return };
        let (outer, pipefail) = (self.stdin.clone(), self.option("pipefail"));
        self.forks += 1;
        for stage in earlier {
            let status_use = match pipefail {
                _ if ptr::eq(stage, self.printed_stage) => ExitStatus::Printed,
                true => self.status_use,
                false => ExitStatus::Hidden,
            };
            let piped = self.using_status(status_use, |m| m.capture(|m| m.subshell(|m| m.command(stage))));
            self.stdin = super::data::Input::of(&piped);
        }
        if self.is_zsh() || self.option("lastpipe") {
            self.command(last);
        } else {
            self.subshell(|m| m.command(last));
        }
        self.forks -= 1;
        self.stdin = outer;
        if pipefail {
            self.status = Status::Unknown;
        }
    }

    pub(super) fn command(&mut self, command: &Command) {
        if !self.may_walk() {
            self.status = Status::Unknown;
        } else if let Form::Simple { assignments, words } = &command.form {
            self.each_turn(|m| m.simple(assignments, words, &command.redirects));
        } else {
            self.redirected(&command.redirects, |m| m.compound(&command.form));
        }
    }

    fn compound(&mut self, form: &Form) {
        match form {
            Form::Simple { .. } => {}
            Form::Subshell(list) => self.subshell(|m| m.list(list)),
            Form::Group(list) => self.list(list),
            Form::If { arms, otherwise } => self.conditional(arms, otherwise),
            Form::While { condition, body, until } => self.while_loop(condition, body, *until),
            Form::For { name, words, body } => self.each_turn(|m| m.for_loop(name, words.as_deref(), body)),
            Form::Case { subject, arms } => self.each_turn(|m| m.case(subject, arms)),
            Form::Function { name, body } => {
                self.set(Setting::Function(name.clone()), Some(vec![self.functions.len().to_string()]));
                self.functions.push(body.clone());
                self.status = Status::Success;
            }
            Form::Test(words) => self.each_turn(|m| {
                let texts: Vec<_> = words.iter().map(|word| m.expand_pattern(word)).collect();
                m.status = m.programs.test(m, &texts);
            }),
            Form::Arithmetic(word) => {
                self.arithmetic(word);
                // Only a constant is decided, and the empty condition of `for ((;;))`.
                let condition = match word.as_slice() {
                    [Part::Quoted(text)] => {
                        text.split(';').nth(usize::from(text.contains(';'))).map(str::trim)
                    }
                    _ => None,
                };
                self.status =
                    condition
                        .and_then(|text| {
                            if text.is_empty() { Some(true) } else { Some(text.parse::<i64>().ok()? != 0) }
                        })
                        .into();
            }
        }
    }

    fn condition(&mut self, list: &List) -> Branches {
        self.hidden(|m| {
            let (last, earlier) = list.split_last().unzip();
            m.list(earlier.unwrap_or_default());
            match last.filter(|_| m.state.halt.is_none()) {
                Some(last) => m.chain(last),
                None => Branches { success: Some(mem::take(&mut m.state)), failure: None },
            }
        })
    }

    fn conditional(&mut self, arms: &[(List, List)], otherwise: &List) {
        let mut ends = Vec::new();
        let mut enter = |m: &mut Self, state: Option<State>, body: &List| {
            if let Some(state) = state {
                m.state = state;
                m.list(body);
                ends.push(mem::take(&mut m.state));
            }
        };
        let mut untaken = Some(mem::take(&mut self.state));
        for (condition, body) in arms {
            let Some(state) = untaken.take() else { break };
            self.state = state;
            let outcomes = self.condition(condition);
            untaken = outcomes.failure;
            enter(self, outcomes.success, body);
        }
        enter(self, untaken, otherwise);
        self.continue_from(ends);
    }

    fn continue_from(&mut self, ends: Vec<State>) {
        if ends.len() > 1 {
            self.status = Status::Unknown;
        }
        self.state =
            ends.into_iter().fold(None, |all, end| self.merge_any(all, Some(end))).unwrap_or_default();
    }

    /// Goes round for as long as each turn uses up input or arguments. Otherwise two turns show
    /// all that one turn can pass on to the next.
    fn while_loop(&mut self, condition: &List, body: &List, until: bool) {
        let parked = self.parked.len();
        let (mut ends, mut idle_turns) = (Vec::new(), 0);
        let jobs = self.jobs;
        let left = |m: &mut Self| {
            (
                m.stdin.left() + m.left_in_descriptors(),
                m.setting(&Setting::Positional).map(|words| words.len()),
            )
        };
        loop {
            let (before, settings) = (left(self), self.state.settings.clone());
            let Branches { success, failure } = self.condition(condition);
            let (stay, leave) = if until { (failure, success) } else { (success, failure) };
            ends.extend(leave);
            let Some(stay) = stay else { break };
            self.state = stay;
            self.loop_body(body);
            if left(self) == before {
                idle_turns += if self.state.settings.differences(&settings).is_empty() { 2 } else { 1 };
            }
            if idle_turns >= 2 || self.state.halt.is_some() || !self.may_walk() {
                let is_endless = idle_turns >= 2
                    && ends.is_empty()
                    && self.parked.len() == parked
                    && self.state.halt.is_none();
                if is_endless {
                    self.report_flood(jobs);
                }
                ends.push(mem::take(&mut self.state));
                break;
            }
        }
        self.continue_from(ends);
        self.rejoin(parked, &[Halt::Break]);
        self.status = Status::Unknown;
    }

    /// For a loop without end: reports it if, since `before`, it has only started jobs.
    fn report_flood(&mut self, before: Jobs) {
        if self.jobs.started > before.started && self.jobs.waited == before.waited {
            let last =
                self.plan.commands.iter().rposition(|command| command.status == ExitStatus::Background);
            let outer = self.current;
            self.current = last.or(self.plan.commands.len().checked_sub(1));
            self.hazard(Hazard::ForkBomb, "start this job over and over, until the machine stops");
            self.current = outer;
        }
    }

    fn for_loop(&mut self, name: &str, words: Option<&[Word]>, body: &List) {
        let parked = self.parked.len();
        let items = match words {
            Some(words) => self.expand_words(words),
            None => self.setting(&Setting::Positional).unwrap_or_default(),
        };
        let (jobs, is_vast) =
            (self.jobs, matches!(&items[..], [only] if self.show(only) == super::expand::TOO_MANY));
        for item in self.stand_in(&items).map_or(items, |item| vec![item]) {
            if self.state.halt.is_some() || !self.may_walk() {
                break;
            }
            self.set_var(name, &item);
            self.loop_body(body);
        }
        if is_vast && self.parked.len() == parked && !self.is_halted() {
            self.report_flood(jobs);
        }
        self.rejoin(parked, &[Halt::Break]);
    }

    fn loop_body(&mut self, body: &List) {
        self.catching(&[Halt::Continue], |m| m.list(body));
    }

    /// Walks a loop or its body, after which the ways that halted so go on.
    pub fn catching(&mut self, halts: &[Halt], run: impl FnOnce(&mut Self)) {
        let parked = self.parked.len();
        run(self);
        self.rejoin(parked, halts);
    }

    pub fn is_halted(&self) -> bool {
        self.state.halt.is_some()
    }

    /// Walks two alternatives of which one happens.
    pub fn either(&mut self, one: impl FnOnce(&mut Self), other: impl FnOnce(&mut Self)) {
        let before = self.state.clone();
        one(self);
        let after = mem::replace(&mut self.state, before);
        other(self);
        self.join(after);
    }

    /// For more items than a loop is walked for, one that stands for them all: what they start and
    /// end with, around an unknown.
    pub fn stand_in(&mut self, items: &[String]) -> Option<String> {
        let first =
            items.first().filter(|_| items.len() > limits::LOOP_TURNS && self.lists != Lists::Whole)?;
        let cuts = || (0..=first.len()).filter(|&at| first.is_char_boundary(at));
        let start = cuts().rfind(|&at| items.iter().all(|item| item.starts_with(&first[..at])))?;
        let end = cuts()
            .find(|&at| at >= start && items.iter().all(|item| item[start..].ends_with(&first[at..])))?;
        let any = self.derive(&[&items.concat()]);
        self.add_source(&any, Source::LongList);
        Some(format!("{}{any}{}", &first[..start], &first[end..]))
    }

    fn case(&mut self, subject: &Word, arms: &[CaseArm]) {
        let subject = self.expand_text(subject);
        let (before, mut ends) = (self.state.clone(), Vec::new());
        let (mut decided, mut falling) = (false, false);
        for arm in arms {
            let patterns: Vec<_> = arm.patterns.iter().map(|word| self.expand_pattern(word)).collect();
            let sure = |pattern: &String| {
                pattern == "*"
                    || is_known(&subject) && is_known(pattern) && pattern::matches(pattern, &subject)
            };
            let possible =
                !is_known(&subject) || patterns.iter().any(|pattern| pattern::matches(pattern, &subject));
            if falling || possible && !decided {
                self.list(&arm.body);
                decided |= patterns.iter().any(sure);
                falling = arm.falls_through;
                if !falling {
                    ends.push(mem::replace(&mut self.state, before.clone()));
                }
            }
        }
        if !decided || falling {
            ends.push(mem::take(&mut self.state));
        }
        self.continue_from(ends);
    }
}
