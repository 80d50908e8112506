//! Which files the settings of Jest and Vitest leave out. Settings are code, so only literal lists are read.

use globset::GlobBuilder;
use regex::bytes::RegexBuilder;

use crate::outline::{Token, lines};

/// Each runner's files of settings, in the order in which it looks for them.
const FILES: [(&str, &str); 2] = [
    (
        "vitest",
        "vitest.config.ts vitest.config.mts vitest.config.js vitest.config.mjs vite.config.ts vite.config.js",
    ),
    ("jest", "jest.config.js jest.config.ts jest.config.mjs jest.config.cjs jest.config.json package.json"),
];
/// With one of these keys, the lists are about other folders, or about one project among several.
const MOVING: &str = "projects workspace root rootDir dir";

/// The files from which a script's runner may take its settings.
pub fn files_of(script: &str) -> impl Iterator<Item = &'static str> {
    let words = || script.split_whitespace();
    let is_plain = !words().any(|word| word == "-c" || word.starts_with("--config"));
    let own = FILES.iter().filter(move |(runner, _)| is_plain && words().any(|word| word == *runner));
    own.flat_map(|(_, names)| names.split(' '))
}

/// Whether the settings surely keep the runner from a file, whose path starts at their folder.
pub fn leave_out(settings: &str, file: &str) -> bool {
    let lines = lines("settings.js", settings);
    let tokens: Vec<Token> = lines.iter().flat_map(|line| &line.tokens).copied().collect();
    let moves = |pair: &[Token]| pair[1].is(":") && MOVING.split(' ').any(|key| key == pair[0].text());
    let mut around = Vec::new();
    let is_decisive = |at: usize| {
        match &tokens[at..] {
            [Token::Mark("{"), ..] => around.push(at.checked_sub(2).filter(|_| tokens[at - 1].is(":"))),
            [Token::Mark("}"), ..] => drop(around.pop()),
            [key, Token::Mark(":"), Token::Mark("["), rest @ ..] => {
                let section = around.last().copied().flatten().map_or("", |at| tokens[at].text());
                let list = rest.split(|token| token.is("]")).next().unwrap_or_default();
                return list_leaves_out(section, key.text(), list, file);
            }
            _ => {}
        }
        false
    };
    !tokens.windows(2).any(moves) && (0..tokens.len()).any(is_decisive)
}

fn list_leaves_out(section: &str, key: &str, list: &[Token], file: &str) -> bool {
    let entries = || {
        let texts = list.iter().filter(|token| token.is_literal()).map(|token| token.text());
        texts.map(|text| text.trim_start_matches("<rootDir>").trim_start_matches("./"))
    };
    let is_literal = entries().count() > 0 && list.iter().all(|token| token.is_literal() || token.is(","));
    match (section, key) {
        ("test", "include") | ("" | "jest", "testMatch") => {
            is_literal && entries().all(|glob| matches(glob, file) == Some(false))
        }
        ("test", "exclude") => entries().any(|glob| {
            matches(glob, file) == Some(true) || matches(&format!("{glob}/**"), file) == Some(true)
        }),
        ("" | "jest", "roots") => {
            is_literal && !entries().any(|root| file.starts_with(root.trim_start_matches(['/', '.'])))
        }
        ("" | "jest", "testPathIgnorePatterns") => entries().any(|source| {
            let regex = RegexBuilder::new(&source.replace("\\\\", "\\")).unicode(false).build();
            regex.is_ok_and(|regex| regex.is_match(format!("/{file}").as_bytes()))
        }),
        _ => false,
    }
}

/// `None` for a glob with negation or groups, which only JavaScript's libraries know.
fn matches(glob: &str, file: &str) -> Option<bool> {
    let glob = Some(glob.trim_start_matches('/')).filter(|glob| !glob.contains(['(', '!', '$']))?;
    Some(GlobBuilder::new(glob).literal_separator(true).build().ok()?.compile_matcher().is_match(file))
}
