//! Lines that leave a test's expected values as they are, and change what is compared with them.

use std::collections::HashSet;

use super::statements::Statement;
use crate::outline::{Token, list_items};

const COMPARES: &str = "toEqual toStrictEqual eq assertEqual";
const MOCKS: &str = "patch setattr spyOn mock stub allow allow_any_instance_of when lambda";
const REARRANGING: &str = "sort sort_by sort_unstable reverse dedup truncate retain";
/// Words of a statement that lists a test's cases or goes through them.
const OVER_CASES: &str = "for each forEach each_pair parametrize Stream";
/// Methods that keep a part of a list.
const KEEPING_SOME: &str = "take take_while skip step_by limit first last drop slice filter select reject";

/// As in `names.sort()` or `want.Total = got.Total`, on what an assertion then compares.
pub fn adjusts_result(
    new: &Statement,
    was: &[Statement],
    gone: &[&Statement],
    asserted: &HashSet<&Token>,
) -> bool {
    let is_result =
        |name: &Token| asserted.contains(name) && was.iter().any(|old| old.assigned() == Some(name));
    match &new.tokens[..] {
        [name, Token::Mark("."), verb, Token::Mark("(" | "!"), ..] if verb.is(REARRANGING) => {
            is_result(name) && gone.iter().all(|old| !old.tokens.contains(verb) && !old.has("sorted"))
        }
        [want, Token::Mark("."), field, Token::Mark("="), got, Token::Mark("."), same] => {
            // A time or an id is the code's own to choose.
            let is_free = ["id", "at", "time"].iter().any(|end| field.text().to_lowercase().ends_with(end));
            field == same && is_result(want) && is_result(got) && !is_free
        }
        [Token::Word("delete"), Token::Mark("("), table, ..] => {
            was.iter().any(|old| old.has("range") && old.tokens.contains(table))
        }
        // As in `got[i] = trim(got[i])` and `till.total += 1`.
        [name @ Token::Word(_), Token::Mark("." | "["), ..]
            if let Some(at) = new.tokens.iter().position(|token| token.is("=")) =>
        {
            let is_rewritten = |old: &&Statement| old.tokens.first() == Some(name) && old.has("=");
            let holds_target = new.tokens[at + 1..].windows(at).any(|tokens| tokens == &new.tokens[..at]);
            asserted.contains(name)
                && !new.asserts()
                && (holds_target || new.tokens[at - 1].is("+ - * /"))
                && !gone.iter().any(is_rewritten)
        }
        _ => false,
    }
}

/// Whether the new statement is the old one over a part of its cases, as in `for case in cases[:2]`.
pub fn drops_cases(old: &Statement, new: &Statement) -> bool {
    let cuts = |statement: &Statement| {
        let is_cut = |pair: &&[Token]| {
            pair[0].is(".") && pair[1].is(KEEPING_SOME)
                || pair[0].is("[") && pair[1].is(": ..")
                || pair[0].is(":") && pair[1].is("]")
        };
        statement.tokens.windows(2).filter(is_cut).count()
    };
    old.has(OVER_CASES) && cuts(new) > cuts(old) && old.is_part_of(new)
}

/// Whether a list has lost a row of several values, which the test holds nowhere else.
pub fn drops_row(old: &Statement, new: &Statement, kept: &HashSet<&Token>) -> bool {
    let lost = |is_wanted: &dyn Fn(&&Token) -> bool| {
        old.tokens.iter().filter(is_wanted).count() - new.tokens.iter().filter(is_wanted).count()
    };
    new.has("[")
        && new.is_part_of(old)
        && lost(&|token| token.is_literal()) > 1
        && lost(&|token| token.is("{ (")) > 0
        && old.tokens.iter().any(|token| token.is_literal() && !kept.contains(token))
}

/// As `Equal(want.Total, got.Total)` does in place of `Equal(want, got)`.
pub fn compares_one_field(old: &Statement, new: &Statement) -> bool {
    let at = old.tokens.iter().zip(&new.tokens).take_while(|(old, new)| old == new).count();
    let [Token::Mark("."), field, rest @ ..] = &new.tokens[at..] else { return false };
    let without = |again| [&rest[..again], &rest[again + 2..]].concat();
    let again = rest.windows(2).position(|pair| pair[0].is(".") && pair[1] == *field);
    new.asserts() && again.is_some_and(|again| without(again) == old.tokens[at..])
}

/// Whether a new statement mocks or redefines a function whose result the test checks.
pub fn replaces_subject(new: &Statement, was: &[Statement]) -> bool {
    let is_defined = |name: &str| was.iter().any(|old| defines(old, name));
    let mut subjects = was.iter().filter(|old| old.asserts() || old.has("= :=")).flat_map(Statement::calls);
    // Ruby calls a method without brackets, and names it to a mock as a symbol.
    let mocks_method = |statement: &Statement, name: &str| {
        statement
            .tokens
            .windows(4)
            .any(|it| it[0].is("receive stub") && it[2].is(":") && it[3].text() == name)
            && !statement.asserts()
    };
    let checked = was.iter().filter(|old| old.asserts()).flat_map(|old| old.tokens.windows(2));
    let mut methods = checked.filter(|pair| pair[0].is(".")).map(|pair| pair[1].text());
    methods.any(|name| mocks_method(new, name) && !was.iter().any(|old| mocks_method(old, name)))
        || subjects.any(|name| {
            let names = |token: &Token| token.text().rsplit('.').next() == Some(name);
            let is_mocked = new.has(MOCKS)
                && !new.asserts()
                && new.tokens.iter().any(names)
                && new.calls().all(|call| call != name);
            is_mocked && !was.iter().any(|old| old.has(MOCKS) && old.tokens.iter().any(names))
                || defines(new, name) && !is_defined(name)
        })
}

fn defines(statement: &Statement, name: &str) -> bool {
    statement
        .tokens
        .windows(2)
        .any(|pair| pair[0].is("def function func fn class const") && pair[1].text() == name)
}

/// Whether an assertion expects a longer list of the same thing.
pub fn gains_item(old: &Statement, new: &Statement) -> bool {
    fn split<'a>(statement: &Statement<'a>) -> Option<(Vec<Token<'a>>, usize)> {
        let tokens = &statement.tokens;
        let opens_list = |pair: &[Token]| pair[1].is("[") && pair[0].is("== ( , ! w assert_equal eq");
        let start = tokens.windows(2).rposition(opens_list)? + 1;
        let items = list_items(&tokens[start + 1..])?;
        let (length, is_words) =
            (items.iter().map(|item| item.len() + 1).sum::<usize>(), tokens[start - 1].is("w"));
        let after = tokens.get(start + length.max(1) + 1..)?;
        // A list that is passed to the code under test is an input, which may grow.
        let is_input = tokens[start - 1].is("( ,")
            && !tokens[..start].iter().rfind(|it| matches!(it, Token::Word(_)))?.is(COMPARES);
        let rest = tokens[..start].iter().chain(after).filter(|token| !token.is("% w")).copied();
        (!is_input).then(|| (rest.collect(), if is_words { length.saturating_sub(1) } else { items.len() }))
    }
    let lists = (old.asserts() && new.asserts()).then(|| split(old).zip(split(new))).flatten();
    lists.is_some_and(|((rest, had), (same, has))| rest == same && has > had)
}
