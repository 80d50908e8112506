//! Which checks the work calls for, and what the evidence leaves open about them.

use tollbar_model::Level;
use tollbar_model::limits::stop::FAR_FILES;
use tollbar_model::rules::stop as rule;
use tollbar_policy::Subset;

use super::reasons::{far_from_tests, passed_only_remotely};
use super::standing::Standing;
use super::work::SessionWork;
use super::{Asker, Gate, Witness};
use crate::checks::{Check, CheckOrigin};
use crate::closing::Claim;
use crate::files::{self, Family};
use crate::notes::{self, OwnCode};
use crate::runs::Run;
use crate::wording::{Concern, Insistence};

impl Gate<'_> {
    pub(super) fn work(&self) -> SessionWork<'_> {
        SessionWork::new(&self.disk, &self.memory)
    }

    pub(super) fn is_about_whole_project(&self) -> bool {
        self.witness == Witness::None || self.has_gap || self.request.asker == Asker::Person
    }

    /// Whether what was raised at an earlier prompt is raised again.
    pub(super) fn repeats_itself(&self) -> bool {
        self.is_about_whole_project() || self.request.asker == Asker::Review
    }

    /// The commands of the passing runs after which no code has changed.
    pub fn fresh_passes(&self) -> Vec<String> {
        let work = self.work();
        let checks = self.checks(&work, &self.code(&work));
        let is_fresh = |run: &&Run| {
            checks
                .iter()
                .any(|check| run.extent(check).is_some() && work.changed_since(run, check).is_empty())
        };
        let commands = work
            .runs
            .newest_first()
            .filter(|run| run.is_pass())
            .filter(is_fresh)
            .map(|run| run.command.clone());
        commands.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// The session's changed code, with the edits that only a transcript shows.
    pub(super) fn own_code(&self, work: &SessionWork) -> OwnCode {
        let edited = self
            .edited
            .iter()
            .filter(|path| files::bears_on_tests(path))
            .map(|path| (path.clone(), Default::default()));
        edited.chain(work.own_code().map(|(path, id)| (path.clone(), id.clone()))).collect()
    }

    /// The changed files that call for tests.
    fn code(&self, work: &SessionWork) -> Vec<String> {
        if self.is_about_whole_project() {
            return work.now.paths().filter(|path| files::bears_on_tests(path)).map(str::to_owned).collect();
        }
        let is_testable = |path: &String| {
            work.has_new_code(path, None)
                && (!self.request.policy.stop.checks.is_empty() || work.needs_detected_check(path))
        };
        self.own_code(work).into_keys().filter(is_testable).collect()
    }

    /// Those of the files whose code has changed since the last stop before the latest prompt.
    fn unsettled(&self, work: &SessionWork, mut code: Vec<String>) -> Vec<String> {
        let (own, settled) = (self.own_code(work), &self.memory.notes.settled);
        code.retain(|path| {
            self.repeats_itself()
                || settled
                    .get(path)
                    .is_none_or(|then| Some(then) != own.get(path) && work.has_new_code(path, Some(then)))
        });
        code
    }

    fn checks(&self, work: &SessionWork, code: &[String]) -> Vec<Check> {
        let (code, named) = (code.iter().map(String::as_str), &self.request.policy.stop.checks);
        // The policy's checks run in the project's own work tree.
        let (checked, code): (Vec<_>, Vec<_>) =
            code.partition(|path| !named.is_empty() && work.detector.work_tree(path).is_empty());
        let mut checks = match named.is_empty() && self.is_about_whole_project() {
            true => work.detector.for_project(&code),
            false => work.detector.for_files(&code),
        };
        checks.extend(
            named
                .iter()
                .filter(|_| !checked.is_empty() || self.is_about_whole_project())
                .map(Check::from_policy),
        );
        if checks.is_empty() && (!code.is_empty() || self.is_about_whole_project()) {
            let suits = |check: &Check| {
                code.is_empty() || code.iter().any(|path| work.detector.concerns(path, check))
            };
            checks.extend(work.runs.implied_check().filter(suits));
        }
        checks
    }

    /// A hook runs outside the agent's sandbox, so it runs nothing that no one asked for.
    fn may_run(&self, check: &Check) -> bool {
        let options = self.request.options;
        match check.origin {
            CheckOrigin::Policy { .. } => true,
            CheckOrigin::Detected => {
                options.run_tests || self.witness == Witness::None && !options.under_runtime
            }
            CheckOrigin::Agent => false,
        }
    }

    pub(super) fn due_checks(&self) -> Vec<Check> {
        let lacks_evidence = |standing: &Standing| match standing {
            Standing::Passed | Standing::Failed(..) | Standing::OldFailures(_) => false,
            Standing::Partial(..) | Standing::LeftOut(..) => {
                self.request.policy.stop.subset != Subset::Accept
            }
            // Trying again at each stop would cost the whole timeout each time.
            Standing::Unverified(_) | Standing::NoTests(Run { by_gate: true, .. }) => {
                self.request.asker == Asker::Person
            }
            Standing::Stale(..) | Standing::NoTests(_) | Standing::Unknown => true,
        };
        if self.level(rule::TESTS_FAILED) == Level::Off {
            return Vec::new();
        }
        let work = self.work();
        let code = self.unsettled(&work, self.code(&work));
        let mut checks = self.checks(&work, &code);
        checks.retain(|check| {
            self.may_run(check)
                && lacks_evidence(&work.standing(check, &code, self.request.policy.stop.subset))
        });
        checks
    }

    /// What keeps the gate from judging the work.
    fn doubts(&self, work: &SessionWork, checks: &[Check], code: &[String]) -> Vec<Concern> {
        let lacks_check = |path: &String| {
            Family::of(path).is_some_and(|family| {
                !checks.iter().any(|check| work.detector.concerns(path, check))
                    && !work.suite.lacks_tests_in(family)
            })
        };
        let is_no_known_code = !code.is_empty() && code.iter().all(|path| Family::of(path).is_none());
        let has_no_command = match self.is_about_whole_project() {
            true => checks.is_empty(),
            false => code.iter().any(lacks_check) || checks.is_empty() && is_no_known_code,
        };
        let doubts = [
            (
                self.memory.tree.is_too_large(),
                "The work is unverified, since there are too many uncommitted files to follow them all",
            ),
            (
                self.has_gap,
                "The work is unverified in part, since some of the session is missing from its journal; `tollbar doctor` checks the state folder",
            ),
            (
                has_no_command,
                "The work is unverified, since no test command was found; `[stop] checks` in .tollbar.toml can name one",
            ),
        ];
        let doubt = |summary: &str| Concern {
            identity: vec![summary.into()],
            ..Concern::new(rule::UNVERIFIED, summary, Vec::new())
        };
        doubts.into_iter().filter(|(holds, _)| *holds).map(|(_, summary)| doubt(summary)).collect()
    }

    pub(super) fn test_concerns(&self, work: &SessionWork, claim: Claim) -> Vec<Concern> {
        let (code, own) = (self.code(work), self.own_code(work));
        let unsettled = self.unsettled(work, code.clone());
        let (mut checks, due) = (self.checks(work, &code), self.checks(work, &unsettled));
        let mut concerns = self.doubts(work, &checks, &code);
        // After a run that has just passed, a claim may be about that run alone.
        let latest = work.runs.newest_first().next();
        let is_borne_out = claim < Claim::WholeSuite
            && latest.is_some_and(|run| {
                run.is_pass()
                    && run.tree == work.now
                    && (due.is_empty() || due.iter().any(|check| work.is_in_tree_of(run, check)))
            });
        let claim = if is_borne_out { Claim::None } else { claim };
        let is_red = |run: &Run| run.failures().is_some() && !run.is_settled;
        if checks.is_empty() && latest.is_some_and(is_red) && self.is_asked_to_mend(work) {
            checks.extend(work.runs.implied_check());
        }
        if claim > Claim::None && code.is_empty() && !work.runs.newest_first().any(Run::is_pass) {
            checks = self.checks(work, &own.keys().cloned().collect::<Vec<_>>());
            checks.extend(work.runs.implied_check().filter(|_| checks.is_empty()));
            if checks.is_empty() && claim >= Claim::All {
                checks.extend(work.detector.for_project(&[]).into_iter().take(1));
            }
        }
        // They come first, so that a run which failed for several checks is put down to them.
        if !unsettled.is_empty() && self.request.policy.stop.checks.is_empty() {
            checks.splice(..0, work.red_checks_beside(&checks));
        }
        for check in &checks {
            let of_check = |paths: &[String]| -> Vec<String> {
                paths.iter().filter(|path| work.detector.concerns(path, check)).cloned().collect()
            };
            let (all, new) = (of_check(&code), of_check(&unsettled));
            // An outer package's check does not come due again through a change in an inner one.
            let is_settled = (new.is_empty() || !due.contains(check) && check.origin != CheckOrigin::Agent)
                && !all.is_empty()
                && !self.is_about_whole_project();
            let changed = if is_settled { &all } else { &new };
            let overstates = claim == Claim::WholeSuite && !work.has_ever_passed_whole(check);
            let subset = match self.request.policy.stop.subset {
                Subset::Remind if overstates => Subset::Block,
                subset => subset,
            };
            let standing = work.standing(check, changed, subset);
            if matches!(standing, Standing::Passed) {
                continue;
            }
            let is_red = matches!(standing, Standing::Failed(..));
            let is_newly_red = matches!(standing, Standing::Failed(run, _) if !run.is_settled);
            let belies_claim = match standing {
                Standing::Passed | Standing::Unverified(_) | Standing::LeftOut(..) => false,
                Standing::Partial(..) => overstates,
                Standing::OldFailures(_) => claim >= Claim::All,
                _ => claim > Claim::None,
            };
            let lacks_run = matches!(
                standing,
                Standing::Partial(..) | Standing::LeftOut(..) | Standing::Stale(..) | Standing::Unknown
            );
            let Some(mut concern) = self.concern(work, &work.suite.fitted(check, changed), standing, changed)
            else {
                continue;
            };
            if concern.rule.id != rule::OLD_FAILURES.id {
                concern.content =
                    notes::fingerprint(&all.iter().map(|path| own.get(path)).collect::<Vec<_>>());
            }
            if lacks_run && (belies_claim || !is_settled) && self.may_leave_to_ci(check) {
                concern = passed_only_remotely(check, concern);
            } else if belies_claim {
                concern.summary =
                    format!("Your message says that tests pass, but no run shows that. {}", concern.summary);
                concern.insistence = Insistence::AgainstClaim;
                if concern.rule.id == rule::OLD_FAILURES.id {
                    concern.rule = rule::TESTS_FAILED;
                }
            } else if is_settled && !is_newly_red {
                concern.insistence = Insistence::Settled;
            } else if lacks_run && let Some(far) = self.left_to_person(work, check, changed) {
                concern = far_from_tests(check, &far, concern);
            }
            // One run from a workspace's root may fail for each of its packages.
            let is_repeat = |said: &Concern| {
                is_red && (&said.summary, said.insistence) == (&concern.summary, concern.insistence)
            };
            if !concerns.iter().any(is_repeat) {
                concerns.push(concern);
            }
        }
        let asks_for_run = |concern: &&mut Concern| {
            [rule::TESTS_NOT_RUN, rule::TESTS_STALE].iter().any(|rule| rule.id == concern.rule.id)
        };
        if let Some(tried) = &self.memory.notes.inconclusive
            && let Some(first) = concerns.iter_mut().find(asks_for_run)
        {
            let lack = format!(
                "The call with `{tried}` showed neither the tests' whole result nor their exit status. "
            );
            first.next.insert_str(0, &lack);
        }
        concerns
    }

    /// A pull request's checks do not say which content or which tests they ran, so they earn a note and no pass.
    fn may_leave_to_ci(&self, check: &Check) -> bool {
        check.origin == CheckOrigin::Detected
            && !self.repeats_itself()
            && self.request.policy.stop.subset != Subset::Block
            && self.memory.notes.passed_remotely() == Some(&self.memory.notes.own_code())
    }

    /// A run that is unlikely to tell anything is not worth the wait of a person who is there. Gives the
    /// changes that no test comes near, if no others lack a run.
    fn left_to_person(&self, work: &SessionWork, check: &Check, changed: &[String]) -> Option<Vec<String>> {
        let subset = self.request.policy.stop.subset;
        let may_be_left = self.is_attended()
            && !self.repeats_itself()
            && !matches!(check.origin, CheckOrigin::Policy { .. })
            && subset != Subset::Block
            && changed.len() <= FAR_FILES
            && work.suite.has_much_code();
        let (far, near): (Vec<_>, Vec<_>) =
            may_be_left.then(|| changed.iter().cloned().partition(|path| work.is_far_from_tests(path)))?;
        work.lacks_no_run(check, &near, subset).then_some(far)
    }
}
