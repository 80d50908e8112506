//! What the gate says of a check that has not passed.

use tollbar_model::rules::stop as rule;
use tollbar_model::text::count;
use tollbar_policy::Subset;

use super::standing::Standing;
use super::work::SessionWork;
use super::{Gate, Witness};
use crate::checks::{Check, CheckOrigin};
use crate::results::Failures;
use crate::runs::RunResult;
use crate::wishes::Wish;
use crate::wording::{Concern, Insistence, excerpt};

impl Gate<'_> {
    pub(super) fn concern(
        &self,
        work: &SessionWork,
        check: &Check,
        standing: Standing,
        changed: &[String],
    ) -> Option<Concern> {
        let command = check.shown();
        let subject = match &check.origin {
            CheckOrigin::Policy { name, .. } => format!("The check \"{}\" ({command})", excerpt(name, 60)),
            CheckOrigin::Detected | CheckOrigin::Agent => command.clone(),
        };
        let run_it =
            format!("Run {command} from the project's root, in the foreground, and let its result show.");
        let mut concern = match standing {
            Standing::Passed => return None,
            Standing::Failed(run, failures) => {
                let failed = failures.count.max(failures.named.len());
                let summary = match (&check.origin, failures.named.is_empty()) {
                    (CheckOrigin::Policy { .. }, _) => format!("{subject} failed"),
                    (_, true) => format!("`{}` failed", run.command),
                    (_, false) => format!("{} failed in `{}`", count(failed, "test"), run.command),
                };
                let mut next = format!("Fix the cause, then run {command} again.");
                if !self.repeats_itself() && work.stash_may_show_old(run) {
                    next += " If it failed before your work too, show that with `git stash && TESTS; git stash pop`, and let the names of the failing tests show in both runs.";
                }
                let identity = failures.named.iter().map(|failure| failure.name.clone()).collect();
                Concern { next, identity, ..Concern::new(rule::TESTS_FAILED, summary, described(&failures)) }
            }
            Standing::OldFailures(failures) if self.is_asked_to_mend(work) => {
                let summary = format!("The task was to fix failing tests, and {subject} still fails");
                let way_out =
                    if self.is_attended() { ", or tell the user that it still fails, and why" } else { "" };
                let next = format!("Fix the cause, then run {command} again{way_out}.");
                let identity = failures.named.iter().map(|failure| failure.name.clone()).collect();
                Concern { next, identity, ..Concern::new(rule::TESTS_FAILED, summary, described(failures)) }
            }
            Standing::OldFailures(failures) => {
                let summary = format!(
                    "{subject} still fails, but only in tests that already failed before the session's first edit"
                );
                Concern::new(rule::OLD_FAILURES, summary, described(failures))
            }
            Standing::Partial(run, _) if run.failures().is_some_and(|failures| failures.stopped_early) => {
                let summary = format!(
                    "`{}` ended at its first failure, an old one that may hide new ones",
                    run.command
                );
                let next = "Run the tests so that they go on after a failure.".to_owned();
                Concern { next, ..Concern::new(rule::TESTS_PARTIAL, summary, Vec::new()) }.once()
            }
            Standing::Partial(run, unfit) => {
                let lack = if unfit.is_empty() { "" } else { ", which may miss these changes" };
                let summary = format!("Only some of the tests ran, with `{}`{lack}", run.command);
                let next = match unfit.iter().flat_map(|path| work.broken_users(path)).next() {
                    Some((user, loss)) => format!(
                        "{} still {}. Update it, and run the rest with {command}.",
                        excerpt(&user, 120),
                        loss.use_of_it()
                    ),
                    None => format!("Run the rest with {command}."),
                };
                self.about_subset(Concern {
                    next,
                    identity: Vec::new(),
                    ..Concern::new(rule::TESTS_PARTIAL, summary, shown(&unfit))
                })?
            }
            Standing::LeftOut(run, tests) => {
                let summary = format!("`{}` leaves out tests that this session changed", run.command);
                let next = match work.suite.apart(check, changed).is_some_and(|apart| apart.command.is_none()) {
                    true => "The runner's settings pass them over: put them where it looks, or run them with other settings.".into(),
                    false => format!("Run them with {command}."),
                };
                self.about_subset(Concern {
                    next,
                    ..Concern::new(rule::TESTS_PARTIAL, summary, shown(&tests))
                })?
            }
            Standing::Stale(run, changed) => {
                let ended = match &run.result {
                    RunResult::Failed(Failures { named, .. }) if let Some(first) = named.first() => {
                        format!("failed in {}", first.name)
                    }
                    RunResult::Failed(_) => "failed".to_owned(),
                    _ => "passed".to_owned(),
                };
                let summary = format!(
                    "The last test run is stale: {} changed since `{}` {ended}",
                    count(changed.len(), "file"),
                    run.command
                );
                Concern {
                    next: run_it,
                    identity: Vec::new(),
                    ..Concern::new(rule::TESTS_STALE, summary, shown(&changed))
                }
            }
            Standing::NoTests(run) if run.by_gate => Concern::new(
                rule::UNVERIFIED,
                format!("The work is unverified, since {subject} found no tests"),
                Vec::new(),
            ),
            Standing::NoTests(run) => {
                let summary = format!("Code changed, and `{}` showed no test that ran", run.command);
                Concern {
                    next: format!("{run_it} If there are no tests, write one."),
                    ..Concern::new(rule::TESTS_NOT_RUN, summary, Vec::new())
                }
            }
            Standing::Unverified(why) => {
                Concern::new(rule::UNVERIFIED, format!("The work is unverified. {subject} {why}"), Vec::new())
            }
            Standing::Unknown => {
                let summary = match self.witness {
                    Witness::None => {
                        "No run of the tests is known, since neither `on-event` nor a transcript reports this session"
                    }
                    _ if changed.is_empty() => "The tests have not run to a result",
                    Witness::Journal | Witness::Transcript => {
                        "Code changed, and the tests have not run to a result"
                    }
                };
                Concern {
                    next: run_it,
                    identity: Vec::new(),
                    ..Concern::new(rule::TESTS_NOT_RUN, summary, shown(changed))
                }
            }
        };
        concern.identity.iter_mut().for_each(|part| part.insert_str(0, &command));
        if concern.identity.is_empty() {
            concern.identity.push(command);
        }
        Some(concern)
    }

    /// Whether the failures from before the session are themselves the work that is left.
    pub(super) fn is_asked_to_mend(&self, work: &SessionWork) -> bool {
        let wishes = &self.memory.notes.wishes.now;
        wishes.has(Wish::MendAllTests)
            || wishes.has(Wish::MendOneTest) && !work.failed_tests().iter().any(|test| test.passes_now)
    }

    fn about_subset(&self, concern: Concern) -> Option<Concern> {
        match self.request.policy.stop.subset {
            Subset::Accept => None,
            Subset::Remind => Some(concern.once()),
            Subset::Block => Some(concern),
        }
    }
}

/// What becomes of a lacking run that is left to the person. Tests may still reach a change through other files.
pub(super) fn far_from_tests(check: &Check, far: &[String], lacking: Concern) -> Concern {
    if far.is_empty() {
        return Concern { insistence: Insistence::Settled, ..lacking };
    }
    let summary = format!("{} has not run on these changes, which no test names", check.shown());
    Concern {
        identity: vec![check.shown()],
        insistence: Insistence::LeftToPerson,
        ..Concern::new(rule::TESTS_NOT_RUN, summary, shown(far))
    }
}

pub(super) fn passed_only_remotely(check: &Check, lacking: Concern) -> Concern {
    let summary = format!(
        "{} has not run here, though the pull request's checks have passed since the push",
        check.shown()
    );
    Concern {
        identity: vec!["checks of a pull request".into()],
        insistence: Insistence::LeftToPerson,
        ..Concern::new(rule::TESTS_NOT_RUN, summary, lacking.details)
    }
}

/// The failing tests, the first of them with its message.
pub(super) fn described(failures: &Failures) -> Vec<String> {
    let named =
        failures.named.iter().enumerate().map(|(at, failure)| match at == 0 && !failure.message.is_empty() {
            true => format!("{}: {}", failure.name, failure.message),
            false => failure.name.clone(),
        });
    named.chain(failures.other.clone()).collect()
}

pub(super) fn shown(paths: &[String]) -> Vec<String> {
    paths.iter().map(|path| excerpt(path, 120)).collect()
}
