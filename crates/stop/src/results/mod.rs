//! Reads what test runners print.

mod formats;
mod junit;
mod output;

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use tollbar_model::limits::stop::FAILURES;
use tollbar_model::text::listed;

use crate::files::Family;
use crate::pattern::pattern;
use crate::wording::excerpt;
use formats::{FORMATS, Format, Sign};
pub use junit::{read_junit, read_junit_files};
pub use output::{Output, clean, is_cut};

/// What an output says of the run that printed it.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Reading {
    /// No runner's result is in it.
    #[default]
    Silent,
    NoTests,
    /// The run broke off before its end.
    Unfinished,
    Passed,
    Failed(Failures),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Failures {
    /// By the runner's own count, which names may fall short of. Zero for a broken build.
    pub count: usize,
    pub named: Vec<Failure>,
    /// A failure that is no test's, such as a compiler's error.
    pub other: Option<String>,
    /// The run ended at a failure, so that others may lie behind it.
    #[serde(default)]
    pub stopped_early: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub name: String,
    pub message: String,
}

impl Failures {
    /// Whether the code did not compile or load, as opposed to a command that merely failed.
    pub fn is_broken_build(&self) -> bool {
        self.count == 0
            && self
                .other
                .as_ref()
                .is_some_and(|other| !other.starts_with("exit code") && !other.starts_with("it failed"))
    }
}

impl Reading {
    /// The reading of two outputs together, where the graver one decides.
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Failed(mut all), Self::Failed(more)) => {
                all.count += more.count;
                all.named.extend(more.named);
                all.named.truncate(FAILURES);
                all.stopped_early |= more.stopped_early;
                all.other = all.other.or(more.other);
                Self::Failed(all)
            }
            (failed @ Self::Failed(_), _) | (_, failed @ Self::Failed(_)) => failed,
            (Self::Unfinished, _) | (_, Self::Unfinished) => Self::Unfinished,
            (Self::Passed, _) | (_, Self::Passed) => Self::Passed,
            (Self::NoTests, _) | (_, Self::NoTests) => Self::NoTests,
            (Self::Silent, Self::Silent) => Self::Silent,
        }
    }
}

/// All that an output tells of a run.
#[derive(Default)]
pub struct Report {
    pub reading: Reading,
    /// The language of the runners whose own summary is there. `None` if there is none.
    pub family: Option<Family>,
    /// The tests that passed or failed, where the runner counts them.
    pub tests_run: usize,
    /// How many runs, or parts of runs, are summed up.
    pub summaries: usize,
    /// The runner says that a filter left tests out.
    pub is_narrowed: bool,
    /// The runner reports part by part, and nothing marks the last part.
    pub may_go_on: bool,
    /// The first lines of a summary are missing, which may have told of a failure.
    pub lacks_opening: bool,
    /// The runner passed over tests in the files that it ran.
    pub has_skipped: bool,
    /// What the runners would have printed on a failure.
    pub failure_lines: Vec<&'static str>,
    /// The files that it names as tested, or Go's packages.
    pub files: Vec<String>,
}

/// Reads output that has been through [`clean`], in the formats of one family's runners.
pub fn read(output: &str, family: Family) -> Report {
    let mut report = Report { reading: read_junit(output), ..Report::default() };
    let formats = FORMATS.iter().filter(|format| format.family.suits(family));
    for format in formats.filter(|format| format.marks.iter().any(|mark| output.contains(mark))) {
        let (reading, tally) = format.read(output);
        let has = |sign| format.has(sign, output);
        let is_summed_up = match &reading {
            Reading::Passed => true,
            Reading::Failed(failures) => failures.count > 0,
            _ => false,
        };
        if is_summed_up {
            // A build tool gives its verdict also where it has only compiled.
            if !format.knows(Sign::Succeeded) || [Sign::Counts, Sign::Passed, Sign::Name].into_iter().any(has)
            {
                let is_mixed = report.family.is_some_and(|family| family != format.family);
                report.family = Some(if is_mixed { Family::Any } else { format.family });
            }
            report.tests_run += tally.passed() + tally.failed;
            report.is_narrowed |= has(Sign::Narrowed);
            report.summaries += match tally.mentions {
                (0, 0) => format.find(Sign::Passed, output).flatten().count().max(1),
                (passed, total) => passed.max(total),
            };
            report.has_skipped |= tally.skipped > 0;
            report.lacks_opening |= format.knows(Sign::Opens) && !has(Sign::Opens);
            report.may_go_on |= format.in_parts && !has(Sign::Finished);
            report.failure_lines.extend(Some(format.failure_line).filter(|line| !line.is_empty()));
            report.files.extend(format.find(Sign::File, output).flatten().map(|found| found.groups.concat()));
        }
        report.reading = report.reading.and(reading);
    }
    report
}

/// A line that starts something other than a failure's message.
const MESSAGE_ENDS: &[&str] = &[
    "at ",
    "stack backtrace",
    "Stack Trace",
    "note:",
    "---",
    "===",
    "___",
    "FAIL",
    "ok ",
    "not ok",
    "test ",
    "failures:",
    "code: '",
    "stacktrace:",
    "generatedMessage",
    "❯",
    "✖",
    "✔",
    "ℹ",
    "⎯",
    "●",
    "# ",
    "...",
    "[INFO]",
    "[ERROR]",
    "+ expected",
    "- Expected",
    "error: could not",
    "Tests:",
    "Test Suites:",
    "Failed!",
];

/// One match of a sign's pattern.
struct Found<'a> {
    /// The text of each group that took part.
    groups: Vec<&'a str>,
    /// From the match's end to the next match.
    rest: &'a str,
}

impl Format {
    fn knows(&self, sign: Sign) -> bool {
        self.signs.iter().any(|(listed, _)| *listed == sign)
    }

    fn has(&self, sign: Sign, output: &str) -> bool {
        self.signs
            .iter()
            .any(|(listed, source)| *listed == sign && pattern(source).is_match(output.as_bytes()))
    }

    fn read(&self, output: &str) -> (Reading, Tally) {
        let has = |sign| self.has(sign, output);
        let mut tally = Tally::default();
        let summaries: Vec<_> = self.find(Sign::Counts, output).flatten().collect();
        summaries.iter().flat_map(|found| &found.groups).for_each(|counts| tally.add(counts));
        let named = self.failures(output);
        let broken = self.find(Sign::Broken, output).flatten().next();
        let count = tally.failed.max(self.find(Sign::Failed, output).flatten().count());
        let count = count.max((broken.is_none() && has(Sign::EndsRed)).into());
        // A runner that retries may name a failure and still count none.
        let named_unsummed = !named.is_empty() && (summaries.is_empty() || self.in_parts);
        let reading = if count > 0 || broken.is_some() || named_unsummed {
            let other = broken.map(|found| excerpt(&found.groups.join(" "), 200));
            Reading::Failed(Failures { count, named, other, stopped_early: has(Sign::StoppedEarly) })
        } else if has(Sign::Unfinished) {
            Reading::Unfinished
        } else if tally.passed() > 0 || summaries.is_empty() && has(Sign::Passed) {
            Reading::Passed
        } else if !summaries.is_empty() || has(Sign::NoTests) {
            Reading::NoTests
        } else if has(Sign::Succeeded) {
            Reading::Passed
        } else {
            Reading::Silent
        };
        (reading, tally)
    }

    fn failures(&self, output: &str) -> Vec<Failure> {
        let found = self.find(Sign::Name, output).find(|found| !found.is_empty()).unwrap_or_default();
        if found.is_empty() {
            return Vec::new();
        }
        let mut details = HashMap::new();
        for detail in self.find(Sign::Detail, output).flatten() {
            details.entry(last_part(detail.groups[0])).or_insert(detail.rest);
        }
        let mut failures: Vec<Failure> = Vec::new();
        for found in &found {
            let names = found.groups.join(" ");
            for name in names.lines().map(str::trim).filter(|name| !name.is_empty()) {
                if failures.len() == FAILURES {
                    return failures;
                }
                let message = self.message(details.get(last_part(name)).unwrap_or(&found.rest));
                let name = excerpt(name, 200);
                if failures.iter().all(|failure| failure.name != name) {
                    failures.push(Failure { name, message });
                }
            }
        }
        failures
    }

    fn message(&self, rest: &str) -> String {
        let lines = rest.lines().map(str::trim).filter(|line| !line.is_empty());
        let lines = lines.take_while(|line| !MESSAGE_ENDS.iter().any(|end| line.starts_with(end)));
        excerpt(&lines.take(self.message_lines).collect::<Vec<_>>().join(" "), 200)
    }

    /// The matches of each of the sign's patterns.
    fn find<'a>(&self, sign: Sign, output: &'a str) -> impl Iterator<Item = Vec<Found<'a>>> {
        self.signs.iter().filter(move |(listed, _)| *listed == sign).map(move |(_, source)| {
            let regex = pattern(source);
            let mut matches = regex.captures_iter(output.as_bytes()).peekable();
            let mut all = Vec::new();
            while let Some(captures) = matches.next() {
                let next = matches.peek().map_or(output.len(), |next| next.get_match().start());
                let groups = captures.iter().skip(1).flatten().filter_map(|group| output.get(group.range()));
                let rest = output.get(captures.get_match().end()..next).unwrap_or_default();
                all.push(Found { groups: groups.collect(), rest });
            }
            all
        })
    }
}

/// A test's own name, without the file, module or class that runners spell in different ways.
fn last_part(name: &str) -> &str {
    name.rsplit([':', '.']).next().unwrap_or(name)
}

#[derive(Default)]
struct Tally {
    passed: Option<usize>,
    failed: usize,
    skipped: usize,
    total: usize,
    /// How often the passed tests were counted, and how often all.
    mentions: (usize, usize),
}

impl Tally {
    /// Adds counts such as "3 passed, 1 failed", "Tests run: 4, Failures: 1" or "failures=1".
    fn add(&mut self, counts: &str) {
        for piece in counts.to_lowercase().split([',', ';', '|', '(']) {
            let words = || piece.split([' ', ':', '=', ')', '\t', '"']);
            let Some(number) = words().find_map(|word| word.parse::<u32>().ok()) else { continue };
            let says = |list: &str| words().any(|word| listed(list, word));
            let count = if says("skipped skips ignored pending todo expected excluded incomplete") {
                &mut self.skipped
            } else if says(
                "failed failing fail failure failures error errors timed cancelled unexpected invalid",
            ) {
                &mut self.failed
            } else if says("passed passing pass passes succeeded") {
                self.mentions.0 += 1;
                self.passed.get_or_insert(0)
            } else if says("test tests runs example examples doctest doctests property properties") {
                self.mentions.1 += 1;
                &mut self.total
            } else {
                continue;
            };
            *count += number as usize;
        }
    }

    fn passed(&self) -> usize {
        self.passed.unwrap_or(self.total.saturating_sub(self.failed + self.skipped))
    }
}
