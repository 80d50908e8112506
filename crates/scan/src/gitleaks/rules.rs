//! Finds secrets by a gitleaks configuration's rules.

use std::collections::HashSet;
use std::ops::Range;

use aho_corasick::AhoCorasick;

use super::file::{Required, RuleTable};
use super::pattern::GoRegex;
use crate::scanner::Hit;

#[derive(Default)]
pub struct Rules {
    pub all: Vec<Rule>,
    /// Every rule's keywords, and the index of the rule that each belongs to.
    keywords: Option<(AhoCorasick, Vec<usize>)>,
}

pub struct Rule {
    pub table: RuleTable,
    pub regex: Option<GoRegex>,
    pub path: Option<GoRegex>,
}

impl Rules {
    pub fn new(tables: Vec<RuleTable>) -> Result<Self, String> {
        let compile = |source: &String| (!source.is_empty()).then(|| GoRegex::new(source));
        let rule =
            |table: RuleTable| Rule { regex: compile(&table.regex), path: compile(&table.path), table };
        let all: Vec<Rule> = tables.into_iter().map(rule).collect();
        let by_rule = all
            .iter()
            .enumerate()
            .flat_map(|(at, rule)| rule.table.keywords.iter().map(move |word| (word, at)));
        let (words, owners): (Vec<_>, Vec<_>) = by_rule.unzip();
        let searcher = AhoCorasick::builder().ascii_case_insensitive(true).build(words);
        let keywords = Some((searcher.map_err(|error| error.to_string())?, owners));
        Ok(Self { all, keywords: keywords.filter(|(_, owners)| !owners.is_empty()) })
    }

    /// The rules that report a file by its path alone.
    pub fn for_path(&self, path: &str) -> impl Iterator<Item = &str> {
        let by_path = self.all.iter().filter(|rule| rule.regex.is_none() && rule.path.is_some());
        by_path
            .filter(move |rule| !rule.table.skipreport && rule.applies_to(path))
            .map(|rule| &*rule.table.id)
    }

    pub fn hits(&self, path: &str, text: &[u8]) -> Vec<Hit<'_>> {
        let mentioned: HashSet<usize> = self
            .keywords
            .iter()
            .flat_map(|(searcher, owners)| {
                searcher.find_overlapping_iter(text).map(|found| owners[found.pattern()])
            })
            .collect();
        let mut hits = Vec::new();
        for (at, rule) in self.all.iter().enumerate().filter(|(_, rule)| !rule.table.skipreport) {
            if rule.table.keywords.is_empty() || mentioned.contains(&at) {
                let mut found = rule.hits(path, text);
                rule.table
                    .required
                    .iter()
                    .for_each(|required| self.keep_near(required, path, text, &mut found));
                hits.append(&mut found);
            }
        }
        hits
    }

    fn keep_near(&self, required: &Required, path: &str, text: &[u8], hits: &mut Vec<Hit>) {
        if hits.is_empty() {
            return;
        }
        let starts: Vec<usize> =
            [0].into_iter().chain(memchr::memchr_iter(b'\n', text).map(|end| end + 1)).collect();
        let place = |hit: &Hit| {
            let at = hit.context.as_ref().unwrap_or(&hit.secret).start;
            let line = starts.partition_point(|start| *start <= at) - 1;
            (line, at - starts[line])
        };
        let rules = self.all.iter().filter(|rule| rule.table.id == required.id);
        let others: Vec<_> = rules.flat_map(|rule| rule.hits(path, text)).map(|hit| place(&hit)).collect();
        let lines = required.withinlines.unwrap_or(usize::MAX);
        hits.retain(|hit| {
            let (line, column) = place(hit);
            let near = others[others.partition_point(|other| other.0 < line.saturating_sub(lines))..].iter();
            near.take_while(|other| other.0.abs_diff(line) <= lines)
                .any(|other| required.withincolumns.is_none_or(|most| other.1.abs_diff(column) <= most))
        });
    }
}

impl Rule {
    fn applies_to(&self, path: &str) -> bool {
        self.path.as_ref().is_none_or(|regex| regex.is_match(path.as_bytes()))
    }

    fn hits(&self, path: &str, text: &[u8]) -> Vec<Hit<'_>> {
        let regex = self.regex.as_ref().filter(|_| self.applies_to(path)).and_then(GoRegex::get);
        let hit = |groups: regex::bytes::Captures| {
            let whole = without_line_ends(text, groups.get(0)?.range());
            let secret = match self.table.secretgroup {
                0 => groups
                    .iter()
                    .skip(1)
                    .flatten()
                    .find(|group| !group.is_empty())
                    .map_or(whole.clone(), |group| group.range()),
                chosen => groups.get(chosen)?.range(),
            };
            let is_random = self.table.entropy == 0.0 || entropy(&text[secret.clone()]) > self.table.entropy;
            (is_random && !secret.is_empty()).then_some(Hit {
                rule: &self.table.id,
                secret,
                context: Some(whole),
            })
        };
        regex.into_iter().flat_map(|regex| regex.captures_iter(text)).filter_map(hit).collect()
    }
}

fn without_line_ends(text: &[u8], span: Range<usize>) -> Range<usize> {
    let is_content = |at: &usize| text[*at] != b'\n';
    let start = span.clone().find(is_content).unwrap_or(span.end);
    start..(start..span.end).rfind(is_content).map_or(start, |last| last + 1)
}

/// Shannon entropy, in bits for each byte.
fn entropy(bytes: &[u8]) -> f64 {
    let mut counts = [0_u32; 256];
    bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    let shares =
        counts.iter().filter(|count| **count > 0).map(|&count| f64::from(count) / bytes.len() as f64);
    // The standard logarithm would make every hook load the system's maths library.
    shares.map(|share| -share * libm::log2(share)).sum()
}
