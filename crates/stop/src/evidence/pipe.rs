//! What the commands behind a test run in a pipe may have dropped from its output.

use regex::bytes::RegexBuilder;
use tollbar_model::Command;
use tollbar_model::text::listed;

/// Runtimes trim blank lines from an output, so it may look this many lines shorter than it was.
const TRIMMED_LINES: usize = 2;

#[derive(Default)]
pub struct Pipe<'a> {
    pub lost_start: bool,
    pub lost_end: bool,
    searches: Vec<&'a [String]>,
}

impl<'a> Pipe<'a> {
    pub fn of(later: &'a [Command], output: &str) -> Self {
        let mut pipe = Self::default();
        let shown = output.lines().count() + TRIMMED_LINES;
        for words in later.iter().map(|command| &command.words[..]) {
            let [program, arguments @ ..] = words else { break };
            // Output that is shorter than the cut is complete, unless a search has shortened it since.
            let is_searched =
                later.iter().skip_while(|command| command.words != words).nth(1).is_some_and(is_search);
            let cuts = is_searched || line_count(arguments).is_none_or(|most| shown >= most);
            match program.as_str() {
                "head" => pipe.lost_end |= cuts,
                "tail" => pipe.lost_start |= cuts,
                // It searches a folder, as in `pytest && grep -r TODO src`.
                "grep" | "egrep" if has_flag(arguments, 'r') => break,
                "grep" | "egrep" | "rg" => pipe.searches.push(arguments),
                "sed" | "awk" => (pipe.lost_start, pipe.lost_end) = (true, true),
                "tee" | "cat" | "sort" | "uniq" | "cut" | "tr" => {}
                _ => break,
            }
        }
        pipe
    }

    /// Whether such a line would have come through every search.
    pub fn keeps(&self, line: &str) -> bool {
        self.searches.iter().all(|arguments| {
            let has = |letter| has_flag(arguments, letter);
            let patterns =
                arguments.iter().filter(|word| !word.starts_with('-') && word.parse::<u32>().is_err());
            let mut patterns = patterns.map(|source| {
                RegexBuilder::new(&source.replace("\\|", "|"))
                    .unicode(false)
                    .case_insensitive(has('i'))
                    .build()
            });
            patterns.any(|regex| regex.is_ok_and(|regex| regex.is_match(line.as_bytes()))) != has('v')
        })
    }
}

fn has_flag(arguments: &[String], letter: char) -> bool {
    arguments.iter().any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(letter))
}

fn is_search(command: &Command) -> bool {
    command.words.first().is_some_and(|program| listed("grep egrep rg", program))
}

/// How many lines `head` or `tail` lets through. `None` if it counts in another way.
fn line_count(arguments: &[String]) -> Option<usize> {
    let count = match arguments {
        [] => "10",
        [option, count] if listed("-n --lines", option) => count,
        [option] => option.trim_start_matches("--lines=").trim_start_matches("-n").trim_start_matches('-'),
        _ => return None,
    };
    count.parse().ok().filter(|_| !count.starts_with('+'))
}
