//! What becomes of the agent, given what is open. Blocks go on while there is progress.

use tollbar_model::limits::stop::{BLOCKS, STALLED_BLOCKS};
use tollbar_model::rules::{Rule, stop as rule};
use tollbar_model::text::count;
use tollbar_model::{Attendance, Level, StopRequest};
use tollbar_session::calls::Milestone;
use tollbar_session::{ContentId, Session};

use super::work::SessionWork;
use super::{Gate, Witness};
use crate::closing::{Claim, ClosingMessage};
use crate::entries::{Concluded, NewTurn};
use crate::evidence::{Recognizer, ShellCall};
use crate::honesty::Finding;
use crate::notes;
use crate::wishes::Wish;
use crate::wording::{Concern, Insistence, Reader, excerpt};
use crate::{Judgement, StopOutcome};

/// The single things that a concern is about.
fn parts(concern: &Concern) -> impl Iterator<Item = ContentId> {
    concern.identity.iter().map(|part| notes::fingerprint(&(concern.rule.id, part)))
}

/// The same, each on the content that it is about.
fn points(concern: &Concern) -> impl Iterator<Item = ContentId> {
    concern.identity.iter().map(|part| point(concern.rule, part, &concern.content))
}

fn point(rule: &Rule, part: &str, content: &ContentId) -> ContentId {
    notes::fingerprint(&(rule.id, part, content))
}

/// A task that the agent has forgotten may never end.
fn awaits_task(stop: &StopRequest, closing: &ClosingMessage) -> bool {
    stop.background_tasks > 0 && !closing.takes_leave()
}

fn lacks_run(concern: &Concern) -> bool {
    [rule::TESTS_NOT_RUN, rule::TESTS_STALE, rule::TESTS_PARTIAL]
        .iter()
        .any(|rule| rule.id == concern.rule.id)
}

/// What is open, set apart by whether it sends the agent back.
#[derive(Default)]
struct Findings {
    blocking: Vec<Concern>,
    notes: Vec<Concern>,
    /// The blocking concerns that are not to block again.
    said_once: Vec<ContentId>,
    /// Something would block, had it not been raised at an earlier prompt or left to the person.
    is_unfinished: bool,
    /// The points that the agent has itself told the person of.
    disclosed: Vec<ContentId>,
}

impl Gate<'_> {
    pub(super) fn level(&self, rule: &Rule) -> Level {
        self.request.policy.level(rule.id, rule.level)
    }

    pub(super) fn is_attended(&self) -> bool {
        self.request.attendance == Attendance::Attended
    }

    /// Whether someone has just answered a question, and no work has begun since. Prompts may be
    /// bypassed with a person at the keyboard, who is then still working out what to do.
    fn is_in_dialogue(&self) -> bool {
        self.memory.notes.turn.began_with_answer && self.is_code_unchanged()
    }

    /// Whether the code is as it was at the person's latest prompt.
    fn is_code_unchanged(&self) -> bool {
        self.memory.notes.turn.judged.as_ref() == Some(&self.memory.notes.settled)
    }

    fn was_raised(&self, point: &ContentId) -> bool {
        !self.repeats_itself() && self.memory.notes.raised.contains(point)
    }

    /// Whether the person has heard of this before the latest prompt, whatever its content was then.
    pub(super) fn was_disclosed(&self, rule: &Rule, part: &str) -> bool {
        self.was_raised(&point(rule, part, &ContentId::default()))
    }

    fn findings(&self, work: &SessionWork, closing: &ClosingMessage) -> Findings {
        let mut findings = Findings::default();
        let mut sort = |concern: Concern, may_be_the_last_time: bool| {
            let is_once = concern.insistence == Insistence::Once;
            let was_told = is_once && parts(&concern).all(|part| self.memory.notes.turn.told.contains(&part));
            let is_old = match concern.insistence {
                Insistence::Settled => true,
                Insistence::AgainstClaim | Insistence::Disclosed => false,
                Insistence::Always | Insistence::Once | Insistence::LeftToPerson => {
                    points(&concern).all(|point| self.was_raised(&point))
                }
            };
            match self.level(concern.rule) {
                Level::Off => {}
                _ if concern.insistence == Insistence::Disclosed => {
                    findings.disclosed.extend(points(&concern))
                }
                level if is_old => findings.is_unfinished |= matches!(level, Level::Ask | Level::Deny),
                Level::Ask | Level::Deny if concern.insistence == Insistence::LeftToPerson => {
                    findings.is_unfinished = true;
                    findings.notes.push(concern);
                }
                Level::Ask | Level::Deny if !was_told => {
                    findings.said_once.extend(parts(&concern).filter(|_| is_once && may_be_the_last_time));
                    findings.blocking.push(concern);
                    return !is_once;
                }
                level => {
                    // A changed test or a dropped item is the person's to judge, once they have heard of it.
                    let is_persons =
                        [rule::TESTS_WEAKENED, rule::ITEMS_REMOVED].iter().any(|it| it.id == concern.rule.id);
                    findings.is_unfinished |= matches!(level, Level::Ask | Level::Deny) && !is_persons;
                    findings.notes.push(concern);
                }
            }
            false
        };
        let mut tests_block = false;
        for concern in self.test_concerns(work, closing.claim()) {
            tests_block |= sort(concern, true);
        }
        self.concerns_elsewhere(work).for_each(|concern| _ = sort(concern, true));
        // Weakened tests block for the last time only once no other test problem does.
        self.weakened_tests(work, closing).map(|concern| sort(concern, !tests_block));
        for concern in self.list_concerns(closing, self.own_code(work) != self.memory.notes.settled) {
            sort(concern, true);
        }
        findings
    }

    /// What the person has not been told of, by a note or by the agent itself.
    fn weakened_tests(&self, work: &SessionWork, closing: &ClosingMessage) -> Option<Concern> {
        let identity = |finding: &Finding| finding.names.join(" ");
        let mut findings = work.unearned();
        findings.retain(|finding| !self.was_disclosed(rule::TESTS_WEAKENED, &identity(finding)));
        let is_disclosed = |finding: &Finding| finding.names.iter().any(|name| closing.names(name));
        let insistence = if self.is_attended() && findings.iter().all(is_disclosed) {
            Insistence::Disclosed
        } else {
            Insistence::Once
        };
        let summary = format!("This session took {} out of force", count(findings.len(), "test"));
        let details = findings.iter().map(|finding| excerpt(&finding.change, 260)).collect();
        let identity = findings.iter().map(identity).collect();
        (!findings.is_empty()).then(|| Concern {
            identity,
            insistence,
            ..Concern::new(rule::TESTS_WEAKENED, summary, details)
        })
    }

    /// Why the agent may stop with this open, in a clause. Each reason needs a person's say, or their presence.
    fn excuse(&self, concern: &Concern, closing: &ClosingMessage) -> Option<&'static str> {
        let is_one_of = |rules: &[&Rule]| rules.iter().any(|rule| rule.id == concern.rule.id);
        let lacks_run = lacks_run(concern);
        let is_about_list = is_one_of(&[rule::OPEN_ITEMS, rule::OPEN_TASKS]);
        // While no code is written, a plan's items may well wait for what the person says to it.
        let has_question =
            closing.asks_question() || is_about_list && self.is_code_unchanged() && closing.invites_reply();
        let is_admitted = lacks_run && (closing.admits_no_run() || closing.defers_run())
            || is_one_of(&[rule::TESTS_FAILED, rule::TESTS_STALE, rule::TESTS_PARTIAL])
                && closing.admits_failure()
            || is_one_of(&[rule::TESTS_FAILED])
                && concern.identity.iter().any(|test| closing.admits_failure_of(test))
            || is_about_list && closing.admits_rest();
        match () {
            _ if concern.insistence == Insistence::AgainstClaim => None,
            _ if (self.is_attended() || self.is_in_dialogue()) && has_question => {
                Some("the agent has a question")
            }
            _ if lacks_run && self.memory.notes.wishes.now.has(Wish::NoTestRun) => {
                Some("you asked for no test run")
            }
            _ if !self.is_attended() => None,
            _ if is_admitted => Some("the agent has said what is left"),
            _ => (lacks_run && self.was_run_refused()).then_some("the test run was refused"),
        }
    }

    /// Whether the latest test run was announced and never started, though Tollbar let it pass.
    fn was_run_refused(&self) -> bool {
        let session = Session::around(self.memory.tree.journal().clone());
        let (calls, recognizer) =
            (session.calls(), Recognizer::new(Some(self.request.policy), self.request.root, &self.disk));
        let refused = calls.abandoned().filter(|known| {
            known.offset > self.memory.notes.ran_at
                && !self.memory.notes.in_background.contains(&known.announced.call)
        });
        refused
            .filter_map(|known| session.planned(known))
            .any(|call| !recognizer.attempts(&ShellCall::new(&call, None)).is_empty())
    }

    /// Whether the agent may rightly stop whatever the checks would say, so that none need be run.
    pub fn waits(&self, stop: &StopRequest) -> bool {
        let closing = ClosingMessage::new(stop.last_message.as_deref());
        awaits_task(stop, &closing)
            || self.is_attended() && closing.asks_question() && closing.claim() == Claim::None
    }

    /// The judgement for a person, which counts for nothing.
    pub fn report(self) -> Judgement {
        let Findings { blocking, notes, .. } = self.findings(&self.work(), &ClosingMessage::new(None));
        match blocking.is_empty() {
            true => Judgement::new(StopOutcome::Note, "Nothing is open, but note:", &notes, Reader::Person),
            false => Judgement::new(
                StopOutcome::Block,
                "The work is not done:",
                &[blocking, notes].concat(),
                Reader::Agent,
            ),
        }
    }

    /// `spent` is a clause that says why the agent cannot go on.
    pub fn conclude(mut self, stop: &StopRequest, spent: Option<String>) -> Judgement {
        self.journal().append(&Milestone::Stop { awaits_background: stop.background_tasks > 0 });
        let judgement = self.judge(stop, spent);
        self.journal()
            .append(&Concluded { judgement: judgement.clone(), turn: self.memory.notes.turn.clone() });
        judgement
    }

    /// The judgement that another hook gave after this one had started, and so of the same stop.
    pub fn concluded_since(&self, started: u64) -> Option<Judgement> {
        let (at, judgement) = self.memory.notes.concluded.clone()?;
        (started < at && at <= self.journal().now()).then_some(judgement)
    }

    fn judge(&mut self, stop: &StopRequest, spent: Option<String>) -> Judgement {
        // With no report of prompts, only the flag shows that a new one has come.
        if self.witness == Witness::None && self.memory.notes.turn.released && !stop.after_block {
            self.journal().append(&NewTurn(0));
            self.memory.notes.begin_turn(0);
        }
        let (closing, work) = (ClosingMessage::new(stop.last_message.as_deref()), self.work());
        let Findings { blocking, notes, said_once, is_unfinished, disclosed } =
            self.findings(&work, &closing);
        let (own_code, all) = (self.own_code(&work), [&blocking[..], &notes].concat());
        // In a larger project, the person may try out many changes before the tests are worth running.
        let is_trying_out = !blocking.is_empty() && all.iter().all(lacks_run) && work.suite.has_much_code();
        drop(work);
        // The runtime shows the person its own task list, whose steps may change at every prompt.
        let are_only_tasks = all.iter().all(|concern| concern.rule.id == rule::OPEN_TASKS.id);
        if awaits_task(stop, &closing)
            && blocking.iter().all(|concern| concern.insistence != Insistence::AgainstClaim)
            && !blocking.is_empty()
        {
            // The task's end may yet settle what is open, so nothing counts as raised but this note itself.
            return match are_only_tasks {
                true => Judgement { unfinished: true, ..Judgement::pass() },
                false => self.note_once("waiting", "the agent waits for its background task", &all),
            };
        }
        let turn = &mut self.memory.notes.turn;
        turn.raised.extend(all.iter().flat_map(points).chain(disclosed));
        (turn.judged, turn.has_asked) = (Some(own_code), closing.asks_question());
        if blocking.is_empty() {
            let opening = "Tollbar let the agent finish, but note:";
            // Each background task that ends may bring another stop before the next prompt.
            let said = notes::fingerprint(&notes.iter().flat_map(points).collect::<Vec<_>>());
            let is_repeat = notes.iter().all(lacks_run) && !turn.raised.insert(said);
            let notes = if is_repeat { Vec::new() } else { notes };
            return Judgement {
                unfinished: is_unfinished,
                ..Judgement::new(StopOutcome::Note, opening, &notes, Reader::Person)
            };
        }
        let excuses: Option<Vec<_>> = blocking.iter().map(|concern| self.excuse(concern, &closing)).collect();
        if let Some([excuse, ..]) = excuses.as_deref() {
            return if are_only_tasks {
                self.note_once("tasks", excuse, &all)
            } else if is_trying_out {
                self.note_once(&format!("no run since {}", self.memory.notes.ran_at), excuse, &all)
            } else {
                unfinished(excuse, &all)
            };
        }
        let cause = spent.or_else(|| self.count_block(&blocking, said_once));
        let is_counted = self.journal().fault().is_none() && self.request.session.is_some();
        let uncounted =
            || "its blocks cannot be counted without a session id and a writable state folder".to_owned();
        match cause.or_else(|| (stop.after_block && !is_counted).then(uncounted)) {
            Some(cause) => {
                let opening = format!("Tollbar let the agent stop, since {cause}. The work is not done:");
                Judgement::new(StopOutcome::Release, &opening, &all, Reader::Person)
            }
            None => Judgement::new(StopOutcome::Block, "The work is not done:", &blocking, Reader::Agent),
        }
    }

    /// A note of which a session gives one for each occasion.
    fn note_once(&mut self, occasion: &str, excuse: &str, open: &[Concern]) -> Judgement {
        let note = notes::fingerprint(&occasion);
        if !self.memory.notes.turn.raised.insert(note.clone()) || self.was_raised(&note) {
            return Judgement { unfinished: true, ..Judgement::pass() };
        }
        unfinished(excuse, open)
    }

    /// Counts a block, or says why there are to be no more.
    fn count_block(&mut self, blocking: &[Concern], said_once: Vec<ContentId>) -> Option<String> {
        self.request.session?;
        let tree = &self.memory.tree;
        // Where the session's own changes are not known, any change is progress.
        let files = match self.witness {
            Witness::None => self.tree_id(),
            Witness::Journal | Witness::Transcript => {
                notes::fingerprint(&tree.own_changes().collect::<Vec<_>>())
            }
        };
        let state = notes::fingerprint(&(files, blocking.iter().flat_map(parts).collect::<Vec<_>>()));
        let turn = &mut self.memory.notes.turn;
        if std::mem::replace(&mut turn.state, state) != turn.state {
            turn.stalled = 0;
        }
        turn.released = turn.stalled >= STALLED_BLOCKS || turn.blocks >= BLOCKS;
        if turn.released {
            return Some(match turn.stalled >= STALLED_BLOCKS {
                true => format!("{STALLED_BLOCKS} blocks in a row brought no progress"),
                false => format!("it was sent back {BLOCKS} times"),
            });
        }
        turn.stalled += 1;
        turn.blocks += 1;
        turn.told.extend(said_once);
        None
    }
}

fn unfinished(excuse: &str, open: &[Concern]) -> Judgement {
    let opening = format!("Tollbar: {excuse}, and the work is not done yet:");
    Judgement { unfinished: true, ..Judgement::new(StopOutcome::Note, &opening, open, Reader::Person) }
}
