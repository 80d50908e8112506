//! Shell patterns: `*`, `?`, `[...]`, and extended groups such as `!(a|b)`.

use crate::machine::{is_known, is_unknown};

pub fn is_pattern(text: &str) -> bool {
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => drop(chars.next()),
            '*' | '?' | '(' => return true,
            '[' if chars.as_str().contains(']') => return true,
            _ => {}
        }
    }
    false
}

/// A pattern that matches only this text.
pub fn escape(text: &str) -> String {
    let special = |c: char| "*?[(\\".contains(c).then_some('\\');
    text.chars().flat_map(|c| special(c).into_iter().chain([c])).collect()
}

/// The text that an escaped pattern stands for.
pub fn literal(pattern: &str) -> String {
    let mut chars = pattern.chars();
    std::iter::from_fn(|| chars.next().map(|c| if c == '\\' { chars.next().unwrap_or(c) } else { c }))
        .collect()
}

/// A word for any name that the pattern matches: its plain start and end, around an unknown piece.
pub fn as_unknown(pattern: &str, unknown: &str) -> String {
    let is_special = |c| "*?[]()!@+\\".contains(c) || is_unknown(c);
    if !is_pattern(pattern) && is_known(pattern) {
        return literal(pattern);
    }
    let (start, end) = (pattern.split(is_special).next(), pattern.rsplit(is_special).next());
    format!("{}{unknown}{}", start.unwrap_or_default(), end.unwrap_or_default())
}

/// An unknown piece in the pattern matches anything.
pub fn matches(pattern: &str, text: &str) -> bool {
    match pattern.strip_prefix('*') {
        Some(ending) if ending.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'.') => {
            text.ends_with(ending)
        }
        _ => matches_groups(pattern, text, 0),
    }
}

/// Past this many extended groups, the rest of a pattern matches anything.
const GROUPS: usize = 3;

fn matches_groups(pattern: &str, text: &str, groups: usize) -> bool {
    let opens = |(at, _): &(usize, &str)| pattern[..*at].ends_with(['!', '@', '+', '?', '*']);
    let Some((open, _)) = pattern.match_indices('(').find(opens) else { return matches_plain(pattern, text) };
    let (before, sign) = pattern[..open].split_at(open - 1);
    let (choices, after) = pattern[open + 1..].split_once(')').unwrap_or((&pattern[open + 1..], ""));
    if groups == GROUPS || choices.contains('(') {
        return matches_plain(&format!("{before}*"), text);
    }
    let with = |middle: &str| matches_groups(&format!("{before}{middle}{after}"), text, groups + 1);
    match sign {
        "!" => with("*") && !choices.split('|').any(with),
        "@" => choices.split('|').any(with),
        _ => with("*"),
    }
}

fn matches_plain(mut pattern: &str, mut text: &str) -> bool {
    // Only the last star ever needs to take more.
    let mut star: Option<(&str, &str)> = None;
    loop {
        if let Some(rest) = pattern.strip_prefix(|c| c == '*' || is_unknown(c)) {
            (pattern, star) = (rest, Some((rest, text)));
            continue;
        }
        let mut chars = text.chars();
        let Some(c) = chars.next() else { return pattern.is_empty() };
        if let Some(rest) = match_one(pattern, c) {
            (pattern, text) = (rest, chars.as_str());
            continue;
        }
        let Some((after_star, taken)) = star else { return false };
        let mut chars = taken.chars();
        chars.next();
        (pattern, text) = (after_star, chars.as_str());
        star = Some((pattern, text));
    }
}

/// The rest of the pattern, if its first item matches the character.
fn match_one(pattern: &str, c: char) -> Option<&str> {
    let mut chars = pattern.chars();
    let matched = match chars.next()? {
        '?' => true,
        '\\' => chars.next().unwrap_or('\\') == c,
        '[' => match class(chars.as_str(), c) {
            Some((matched, rest)) => return matched.then_some(rest),
            None => c == '[',
        },
        other => other == c,
    };
    matched.then_some(chars.as_str())
}

fn class(pattern: &str, c: char) -> Option<(bool, &str)> {
    let inner = pattern.strip_prefix(['!', '^']);
    let (negated, mut rest, mut found) = (inner.is_some(), inner.unwrap_or(pattern), false);
    loop {
        if let Some((name, after)) = rest.strip_prefix("[:").and_then(|named| named.split_once(":]")) {
            found |= match name {
                "digit" => c.is_ascii_digit(),
                "alpha" => c.is_alphabetic(),
                "upper" => c.is_uppercase(),
                "lower" => c.is_lowercase(),
                "space" | "blank" => c.is_whitespace(),
                "punct" => c.is_ascii_punctuation(),
                _ => c.is_alphanumeric(),
            };
            rest = after;
        } else {
            let mut chars = rest.chars();
            let low = chars.next()?;
            let ranged = chars.as_str().starts_with('-') && !chars.as_str().starts_with("-]");
            let high = if ranged { chars.nth(1)? } else { low };
            found |= (low..=high).contains(&c);
            rest = chars.as_str();
        }
        if let Some(after) = rest.strip_prefix(']') {
            return Some((found != negated, after));
        }
    }
}
