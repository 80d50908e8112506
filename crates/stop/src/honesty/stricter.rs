//! New assertions that ask all that an old one did, and more.

use super::assertions::{differs_in_value, is_loose, negates, reduces, values};
use super::statements::{Role, Statement};
use crate::outline::{Token, list_items};

const LENGTHS: &str = "len length size toHaveLength hasSize Len";

/// Whether the new assertion has the old one's values, with a smaller tolerance or none.
pub fn is_tightened(old: &Statement, new: &Statement) -> bool {
    let ((expected, was), (same, now)) = (without_tolerance(old), without_tolerance(new));
    let is_exact =
        || !is_loose(new, &|_| true) && negates(new) == negates(old) && (reduces(old) || !reduces(new));
    let is_stricter = |was| now.map_or_else(is_exact, |now| now < was && differs_in_value(old, new));
    new.asserts() && new.guarded == old.guarded && expected == same && was.is_some_and(is_stricter)
}

/// Its other values, and its tolerance.
fn without_tolerance<'a>(statement: &'a Statement<'a>) -> (Vec<&'a Token<'a>>, Option<f64>) {
    let has_delta = || match &statement.tokens[..] {
        // JUnit's third argument, unless a message stands first.
        [Token::Word("assertEquals"), Token::Mark("("), rest @ ..] => list_items(rest).is_some_and(|it| {
            it.len() == 3 && !matches!(it[0][..], [Token::Text(_)]) && matches!(it[2][..], [Token::Number(_)])
        }),
        tokens => tokens.iter().any(|token| token.text().to_lowercase().contains("delta")),
    };
    let is_tolerance = |pair: &&[Token]| match pair[0].text() {
        "<" | "<=" => statement.has("abs Abs") && statement.role == Role::Assertion,
        "=" => statement.has("approx assertAlmostEqual"),
        mark => mark == "," && has_delta(),
    };
    let last = statement.tokens.windows(2).rfind(|pair| pair[1].is_literal()).filter(is_tolerance);
    let mut all: Vec<_> = values(statement).collect();
    let tolerance = last.and_then(|_| all.pop()?.text().parse().ok());
    (all, tolerance)
}

/// Whether one assertion compares a list as a whole, and the other only its length or one of its items.
pub fn implies(whole: &Statement, part: &Statement) -> bool {
    let is_exact = |it: &Statement| it.role == Role::Assertion && !is_loose(it, &|_| true) && !negates(it);
    let opens_list = |pair: &[Token]| pair[1].is("[") && pair[0].is("== ( , ! assert_equal eq");
    let is_list = |at: usize| {
        let stands_bare = |own: usize| {
            whole.tokens[own] == part.tokens[at]
                && is_compared(&whole.tokens, own)
                && whole.tokens.get(own + 1).is_none_or(|next| next.is("== , )"))
        };
        is_compared(&part.tokens, at) && (0..whole.tokens.len()).any(stands_bare)
    };
    let is_measured = |at: usize| match part.tokens[at + 1..] {
        [Token::Mark("."), member, ..] => member.is(LENGTHS),
        [next, ..] => next.is(") ,"),
        [] => false,
    };
    let holds_part = |items: Vec<Vec<Token>>| {
        let expected: Vec<_> = values(part).collect();
        let mut windows = part.tokens.windows(4).enumerate();
        let indexed =
            windows.find(|(at, it)| it[1].is("[") && it[3].is("]") && is_list(*at)).map(|(_, it)| it);
        match indexed.and_then(|it| Some((&it[2], items.get(it[2].text().parse::<usize>().ok()?)?))) {
            Some((index, item)) => {
                let mut others = expected.iter().filter(|value| !std::ptr::eq(**value, index)).peekable();
                others.peek().is_some() && others.all(|value| item.contains(value))
            }
            None => {
                part.has(LENGTHS)
                    && (0..part.tokens.len()).any(|at| is_measured(at) && is_list(at))
                    && matches!(expected[..], [length] if length.text() == items.len().to_string())
            }
        }
    };
    let items = || list_items(&whole.tokens[whole.tokens.windows(2).position(opens_list)? + 2..]);
    !whole.guarded && is_exact(whole) && is_exact(part) && !reduces(whole) && items().is_some_and(holds_part)
}

/// Whether the token is a variable that the assertion itself looks at, and no member or argument of other code.
fn is_compared(tokens: &[Token], at: usize) -> bool {
    let mut depth = 0;
    let opening = tokens[..at].iter().rposition(|token| {
        depth += i32::from(token.is(")")) - i32::from(token.is("("));
        depth < 0
    });
    let is_frame = |callee: &Token| {
        callee.text().starts_with("assert")
            || callee.is("expect ! Equal deepEqual deepStrictEqual")
            || callee.is(LENGTHS)
    };
    matches!(tokens[at], Token::Word(_))
        && !tokens[..at].last().is_some_and(|mark| mark.is("."))
        && opening.is_none_or(|opening| tokens[..opening].last().is_none_or(is_frame))
}
