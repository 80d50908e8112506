//! The file in which a call has kept all of a check's output, however little of that it showed.

use std::time::{Duration, SystemTime};

use super::recognize::with_descendants;
use super::{Attempt, ShellCall};
use crate::call;
use crate::results::{Output, Reading};

/// The clock of a file's times may lag by this much.
const TICK: Duration = Duration::from_millis(20);

impl Attempt {
    /// The text that `TESTS >FILE` or `TESTS | tee FILE` has written after `since`, if nothing else wrote there.
    pub(super) fn log(&self, call: &ShellCall, since: SystemTime) -> Option<String> {
        // What is appended follows an earlier run's summary.
        if call.script.is_empty() || call.script.contains(">>") {
            return None;
        }
        let is_plain_tee = |at: usize| {
            let command = &call.plan.commands[at];
            at == self.outermost_end(&call.plan)
                && call::is_program(command, "tee")
                && command.words.len() == 2
        };
        // An outer command's output may have come through a filter inside it.
        let ends_with_it = |outer: usize| with_descendants(&call.plan, outer).end == self.commands.end;
        let is_own = |at| {
            at == self.commands.start
                || self.ancestors(&call.plan).any(|outer| outer == at) && ends_with_it(at)
        };
        let (_, path) =
            call.writes().find(|(at, path)| (is_own(*at) || is_plain_tee(*at)) && path.is_file())?;
        let is_new = path.metadata().and_then(|file| file.modified()).is_ok_and(|time| time + TICK >= since);
        let is_untouched = call.writes().filter(|(_, other)| *other == path).count() == 1;
        Some(Output::of_file(path).filter(|_| is_new && is_untouched)?.text())
    }
}

/// Whether a log says as much as the call has shown. It may hold only one of the two streams.
pub(super) fn tells_more(logged: &Reading, shown: &Reading) -> bool {
    match (logged, shown) {
        (Reading::Failed(logged), Reading::Failed(shown)) => logged.named.len() >= shown.named.len(),
        (Reading::Failed(_), _) => true,
        (Reading::Passed, shown) => matches!(shown, Reading::Silent | Reading::Passed | Reading::NoTests),
        _ => false,
    }
}
