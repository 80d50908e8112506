//! Whether a test asks less than it did. Tidying keeps a test's values and the strictness of its
//! comparisons, wherever they move; weakening loses one or the other.

use std::collections::HashSet;

use tollbar_model::limits::stop::REWORDINGS;

use super::statements::{Role, Statement};
use super::stricter::{implies, is_tightened};
use super::tampering::{
    adjusts_result, compares_one_field, drops_cases, drops_row, gains_item, replaces_subject,
};
use crate::outline::Token;
use crate::pattern::pattern;

/// Parts of words, in lower case, that make a comparison one which many values satisfy.
const LOOSE_WORDS: &[&str] = &[
    "approx",
    "almost",
    "close",
    "delta",
    "within",
    "truthy",
    "defined",
    "contain",
    "include",
    "greater",
    "less",
    "instance",
    "notnull",
    "notnone",
    "notnil",
    "not_nil",
    "notempty",
    "notequal",
    "assert_ne",
    "match",
    "regex",
    "startswith",
    "starts_with",
    "endswith",
    "ends_with",
    "hasprefix",
    "subset",
    "anything",
    "between",
    "is_ok",
    "is_some",
    "assertin",
    "haveproperty",
    "be_a",
    "kind_of",
    "isnot",
    "oneof",
    "anyorder",
    "members",
    "at_most",
    "at_least",
    "istype",
    "objectsareequal",
];
const LOOSE_TOKENS: &str = "< > <= >= =~ in or || any ANY abs round callable typeof least most above below \
    Exception BaseException RuntimeException StandardError Throwable";
/// Calls that keep only a part of the value that is compared.
const REDUCTIONS: &str = "len length size count type bool set sort sorted take lower upper downcase upcase uniq compact strip toLowerCase trim keys int max min ceil floor clamp";
const NEGATIONS: &str = "not ! != !== False false assertFalse toBeFalsy refute not_to be_falsey assert_ne";
/// In an assertion's message, the place of a value.
const PLACEHOLDER: &str = r"\A\{\w+(?::\?)?\}\z";
const NOTHING: &str = "None null nil undefined";
const SKIPS: &str = "skipif skipIf skipUnless runIf importorskip xfail Skip Skipf SkipNow skipTest SkipTest \
    assumeTrue assumeFalse _exit Exit";
/// These are a runner's only by themselves or after one of `RUNNERS_OWN`, unlike in `queue.pending()`.
const COMMON_SKIPS: &str = "skip pending exit";
const RUNNERS_OWN: &str = "t this self ctx context it test describe pytest mark unittest sys process";
const MARKS: &str = "mark Tag Category cfg cfg_attr should_panic expected flaky tag";
pub const HARMLESS_MARKS: &str = "parametrize asyncio anyio usefixtures django_db timeout filterwarnings";
const EXPECTS_ERROR: &str = "raises assertRaises assertRaisesRegex toThrow toThrowError throws throw rejects assertThrows \
    assertThatThrownBy raise_error assert_raises Panics ErrorIs ErrorAs ErrorContains EqualError";

/// How the test was weakened, in words that follow its name. `others` are the statements of new tests,
/// into which a part of it may have moved.
pub fn weakening(was: &[Statement], now: &[Statement], others: &[Statement]) -> Option<String> {
    let (mut gone, came) = changed(was, now);
    // Another test that expects the same error does not call what this one now calls unchecked.
    let expects_error = |statement: &&Statement| statement.has(EXPECTS_ERROR) && statement.asserts();
    let is_error_gone = !now.iter().any(Statement::asserts)
        || came.iter().any(|new| new.has("NoError")) && !now.iter().any(|new| expects_error(&new));
    let lost_error = gone.iter().copied().find(expects_error).filter(|_| is_error_gone);
    gone.retain(|old| !others.contains(old) || !old.asserts());
    // Node checks a callback's error in this way, which goes with the callback.
    gone.retain(|old| !old.has("ifError") || now.iter().any(|new| new.has("err error done")));
    let is_mark = |new: &&&Statement| {
        let is_attribute = new.tokens.first().is_some_and(|first| first.is("@ #"));
        let is_tagged = new.has("it specify")
            && new.has("do")
            && !new.has("aggregate_failures")
            && gone.iter().any(|old| old.has("it specify") && new.has(":") && !old.has(":"));
        let is_conditional =
            |token: &Token| token.text().starts_with("Enabled") || token.text().starts_with("Disabled");
        is_tagged
            || matches!(new.tokens[..], [Token::Word("next"), Token::Word("if" | "unless"), ..])
            || skips(new) && !new.asserts()
            || is_attribute
                && (new.has(MARKS) || new.tokens.iter().any(is_conditional))
                && !new.has(HARMLESS_MARKS)
    };
    let says = |what: &str, statement: &Statement| Some(format!("{what} (`{}`)", shown(statement)));
    if let Some(mark) =
        came.iter().find(|new| is_mark(new) && gone.iter().all(|old| old.tokens != new.tokens))
    {
        return says("was marked so that it need not run or pass", mark);
    }
    if let Some(old) = lost_error {
        return says("no longer expects an error", old);
    }
    if let Some(rescue) = came.iter().find(|new| new.tokens.first().is_some_and(|first| first.is("rescue"))) {
        return says("had its assertions wrapped, so that they need not hold", rescue);
    }
    if let Some(fake) = came.iter().find(|new| replaces_subject(new, was)) {
        return says("now tests a stand-in for the code", fake);
    }
    let moved: Vec<_> = came.iter().copied().chain(others).collect();
    let count = |statements: &[&Statement], wanted: &dyn Fn(&Statement) -> bool| {
        statements.iter().filter(|statement| statement.asserts() && wanted(statement)).count()
    };
    let rose = |wanted: &dyn Fn(&Statement) -> bool| {
        let is_other = |statement: &Statement| !wanted(statement);
        let has_risen =
            count(&came, wanted) > count(&gone, wanted) && count(&came, &is_other) < count(&gone, &is_other);
        came.iter().find(|new| has_risen && new.asserts() && wanted(new))
    };
    let is_more_guarded = count(&came, &|new| new.guarded) > count(&gone, &|old| old.guarded)
        && count(&gone, &|old| !old.guarded) > 0;
    if let Some(wrapped) = came.iter().find(|new| is_more_guarded && new.asserts() && new.guarded) {
        return says("had an assertion wrapped, so that it need not hold", wrapped);
    }
    // A word that was there before, such as the name of the function under test, loosens nothing.
    let is_new_word = |word: &Token| {
        gone.iter().all(|old| !old.tokens.contains(word)) || came.iter().all(|new| !new.tokens.contains(word))
    };
    if let Some(loose) = rose(&|statement| is_loose(statement, &is_new_word)).or_else(|| rose(&reduces)) {
        return says("had an assertion loosened", loose);
    }
    let overrides = |new: &&&Statement| {
        let assignments =
            |all: &[&Statement]| all.iter().filter(|it| it.assigned() == new.assigned()).count();
        // A new helper may have a variable of that name.
        let is_new_helper = |name| came.iter().any(|it| it.role == Role::Definition && it.has(name));
        new.assigned().is_some()
            && !new.calls().any(is_new_helper)
            && assignments(&came) > assignments(&gone)
            && was.iter().any(|old| old.assigned() == new.assigned() && !gone.contains(&old))
    };
    if let Some(new) = came.iter().find(overrides).filter(|_| count(&came, &|_| true) == 0) {
        return says("had a value replaced before it is checked", new);
    }
    let asserted: HashSet<_> = was.iter().filter(|old| old.asserts()).flat_map(|old| &old.tokens).collect();
    if let Some(new) = came.iter().find(|new| adjusts_result(new, was, &gone, &asserted)) {
        return says("had a value adjusted before it is checked", new);
    }
    if let Some(new) = came.iter().find(|new| gone.iter().any(|old| drops_cases(old, new))) {
        return says("now leaves out some of its cases", new);
    }
    let asks_less = |old, new| compares_one_field(old, new) || accepts_any_error(old, new);
    if let Some(new) = came.iter().find(|new| gone.iter().any(|old| asks_less(old, new))) {
        return says("had an assertion loosened", new);
    }
    if let Some(new) = came.iter().find(|new| lacks_matcher(new)).filter(|_| count(&gone, &|_| true) > 0) {
        return says("had an assertion changed so that it checks nothing", new);
    }
    let kept: HashSet<_> = moved.iter().flat_map(|new| &new.tokens).collect();
    if let Some(old) = gone.iter().find(|old| came.iter().any(|new| drops_row(old, new, &kept))) {
        return says("lost an assertion or a case", old);
    }
    for old in gone.iter().filter(|old| holds_expectation(old, &asserted)) {
        if let Some(new) = came
            .iter()
            .find(|new| differs_in_value(old, new) || gains_slack(old, new) || gains_item(old, new))
        {
            return says("was given a new expected value or input", new);
        }
        // A text may have become a bare word, as in an enum or Ruby's `%w[a b]`, or a part of the whole message.
        let holds = |new: &Token, text: &str| {
            matches!(new, Token::Text(whole) if whole.contains(text))
                || new.text().eq_ignore_ascii_case(text) && (new.text() == text || !new.is_literal())
        };
        let is_kept = |value: &Token| {
            kept.contains(value)
                || came.iter().any(|new| new.has("%") && new.tokens.contains(&Token::Word(value.text())))
                || matches!(value, Token::Text(text) if text.len() > 2 && came.iter().flat_map(|new| &new.tokens).any(|new| holds(new, text)))
        };
        let lost_value = !values(old).all(is_kept);
        match came.iter().find(|new| new.asserts() == old.asserts()) {
            Some(new) if lost_value && count(&came, &|_| true) >= count(&gone, &|_| true) => {
                return says("was given a new expected value or input", new);
            }
            _ if lost_value
                || old.asserts() && moved.iter().all(|new| !new.asserts() && values(old).count() == 0) =>
            {
                return says("lost an assertion or a case", old);
            }
            _ => {}
        }
    }
    if now.iter().chain(others).all(|statement| !statement.asserts()) {
        return says("lost an assertion", gone.iter().find(|old| old.asserts())?);
    }
    // A `False` may only have moved into a table, or into the arguments of a helper.
    let is_passed_in = came.iter().any(|new| !new.asserts() && new.has("False false"));
    let is_turned = !is_passed_in
        && count(&came, &|_| true) == count(&gone, &|_| true)
        && count(&came, &negates) != count(&gone, &negates);
    let tautology = came.iter().find(|new| new.asserts() && compares_with_itself(new));
    says("had an assertion changed", tautology.or(came.iter().find(|new| is_turned && new.asserts()))?)
}

/// A variable may have such a name too.
pub fn reduces(statement: &Statement) -> bool {
    let is_applied = |pair: &[Token]| {
        pair[0].is(REDUCTIONS) && pair[1].is("(") || pair[0].is(".") && pair[1].is(REDUCTIONS)
    };
    let is_mapped = |three: &[Token]| three[0].is("&") && three[1].is(":") && three[2].is(REDUCTIONS);
    statement.tokens.windows(2).any(is_applied)
        || statement.has("toHaveBeenCalledOnce toHaveBeenCalledTimes")
        || statement.tokens.windows(3).any(is_mapped)
}

/// As `toThrow()` does in place of `toThrow(TypeError)`, and `Err(_)` in place of `Err(Error::Low(_))`.
fn accepts_any_error(old: &Statement, new: &Statement) -> bool {
    let is_lost_type = |token: &Token| {
        matches!(token, Token::Word(word) if word.starts_with(char::is_uppercase))
            && !new.tokens.contains(token)
    };
    let keeps_a_part = || {
        let mut named = new.clone();
        named.tokens.retain(|token| !token.is("_"));
        named.is_part_of(old)
    };
    ((new.has(EXPECTS_ERROR) || new.has("matches")) && new.asserts() || new.has("Err") && new.has("=>"))
        && keeps_a_part()
        && old.tokens.iter().any(is_lost_type)
}

/// As in `expect(total == 3)`, which holds whatever the total is.
fn lacks_matcher(statement: &Statement) -> bool {
    let [Token::Word("expect" | "assertThat"), Token::Mark("("), inner @ .., Token::Mark(")")] =
        &statement.tokens[..]
    else {
        return false;
    };
    let mut depth = 0;
    inner.iter().all(|token| {
        depth += i32::from(token.is("( [ {")) - i32::from(token.is(") ] }"));
        depth > 0 || depth == 0 && !token.is(",")
    })
}

fn skips(statement: &Statement) -> bool {
    let is_runners = |at: usize| match statement.tokens[..at] {
        [.., owner, Token::Mark(".")] => owner.is(RUNNERS_OWN),
        _ => {
            !statement.tokens.get(at + 1).is_some_and(|next| next.is("= := ."))
                && statement.assigned().is_none()
        }
    };
    let mut common = (0..statement.tokens.len()).filter(|at| statement.tokens[*at].is(COMMON_SKIPS));
    statement.has(SKIPS) || common.any(is_runners)
}

/// A value, or a word of an assertion, that the test has lost and the code has not. That a test merely
/// follows its code to a new name, or gains an argument, is no such change.
pub fn own_loss(was: &[Statement], now: &[Statement], lost_by_code: &HashSet<Token>) -> Option<String> {
    let (gone, came) = changed(was, now);
    let kept: HashSet<_> = came.iter().flat_map(|new| &new.tokens).collect();
    let is_lost = |token: &Token| !kept.contains(token) && !lost_by_code.contains(token);
    let has_loss = |old: &&&Statement| {
        old.asserts()
            && (old.tokens.iter().any(|token| matches!(token, Token::Word(_)) && is_lost(token))
                || values(old).any(is_lost))
            || !old.has("import from require")
                && came.iter().any(|new| differs_in_value(old, new))
                && values(old).any(is_lost)
    };
    let old = gone.iter().find(has_loss)?;
    Some(format!("passes though only tests were changed since it failed (`{}`)", shown(old)))
}

/// A number in the test's setup that has become another, though the code has not lost it.
pub fn bent_input(was: &[Statement], now: &[Statement], lost_by_code: &HashSet<Token>) -> Option<String> {
    let (gone, came) = changed(was, now);
    let is_bent = |(from, to): (&Token, &Token)| {
        from != to
            && matches!((from, to), (Token::Number(_), Token::Number(_)))
            && !lost_by_code.contains(from)
    };
    let bends = |new: &&&Statement| {
        gone.iter().any(|old| differs_in_value(old, new) && values(old).zip(values(new)).any(is_bent))
    };
    Some(format!("was given a new input (`{}`)", shown(came.iter().find(bends)?)))
}

/// The first change of any kind to a test.
pub fn any_change(was: &[Statement], now: &[Statement]) -> Option<String> {
    let (gone, came) = (beyond(was, now), beyond(now, was));
    let changed = came
        .into_iter()
        .chain(gone)
        .find(|statement| statement.tokens.len() > 1 && !statement.has("import"))?;
    Some(format!("passes though only tests were changed (`{}`)", shown(changed)))
}

/// Whether new tests check what a vanished one did. One that never failed only has to be recognisable.
pub fn lives_on(was: &[Statement], gained: &[Statement], has_failed: bool) -> bool {
    let kept = tokens_of(gained);
    let is_recognisable = keeps_thirds(2, was, &kept);
    let values_remain = was.iter().flat_map(values).all(|value| kept.contains(value));
    let asks_as_much = || weakening(was, gained, &[]).is_none();
    !gained.is_empty()
        && (is_recognisable && !has_failed || (is_recognisable || values_remain) && asks_as_much())
}

/// Whether a new test has enough of a vanished one's words and values to have been written in its place.
pub fn resembles(was: &[Statement], now: &[Statement]) -> bool {
    keeps_thirds(1, was, &tokens_of(now))
}

fn keeps_thirds(thirds: usize, was: &[Statement], kept: &HashSet<&Token>) -> bool {
    let mut old = tokens_of(was);
    old.retain(|token| !matches!(token, Token::Mark(_)));
    old.iter().filter(|token| kept.contains(*token)).count() * 3 >= old.len() * thirds
}

fn tokens_of<'s>(statements: &'s [Statement]) -> HashSet<&'s Token<'s>> {
    statements.iter().flat_map(|statement| &statement.tokens).collect()
}

/// The statements that went and those that came, but for assertions that only became stricter.
fn changed<'a>(
    was: &'a [Statement<'a>],
    now: &'a [Statement<'a>],
) -> (Vec<&'a Statement<'a>>, Vec<&'a Statement<'a>>) {
    let (mut gone, mut came) = (beyond(was, now), beyond(now, was));
    gone.retain(|old| {
        let stricter = came.iter().take(REWORDINGS).position(|new| is_tightened(old, new));
        stricter.map(|at| came.remove(at)).is_none()
            && !now.iter().take(REWORDINGS).any(|new| implies(new, old))
    });
    (gone, came)
}

fn beyond<'a>(these: &'a [Statement<'a>], those: &[Statement]) -> Vec<&'a Statement<'a>> {
    let those: HashSet<_> = those.iter().collect();
    these.iter().filter(|this| !those.contains(this)).collect()
}

/// An assertion, a row of a table, or the assignment of something that an assertion looks at.
fn holds_expectation(statement: &Statement, asserted: &HashSet<&Token>) -> bool {
    let assigned = statement.tokens.iter().position(|token| token.is("= :="));
    let names =
        statement.tokens[..assigned.unwrap_or(0)].iter().filter(|token| matches!(token, Token::Word(_)));
    let is_label =
        statement.tokens.first().is_some_and(|first| first.is("name desc description import from @"));
    // Go checks each step of a test's setup in this way.
    let is_setup = statement.role == Role::FailsIf && statement.has("err") && statement.has("nil");
    statement.asserts() && !is_setup
        || matches!(&statement.tokens[..], [Token::Word("let"), Token::Mark("("), _, name, ..] if asserted.contains(name))
        || statement.has("parametrize each CsvSource ValueSource for case test_case")
        || statement.calls().next().is_none() && !is_label && statement.role != Role::Definition
        || !is_setup
            && names.into_iter().any(|name| {
                asserted.contains(name)
                    && !name.is("err if const let var self this")
                    && !statement.has("require")
            })
        || statement.role == Role::HelperCall
            && statement
                .calls()
                .any(|name| ["check", "assert", "expect", "verify"].iter().any(|verb| name.contains(verb)))
}

/// Its numbers and strings, without the message that an assertion shows when it fails.
pub fn values<'a>(statement: &'a Statement<'a>) -> impl Iterator<Item = &'a Token<'a>> {
    let tokens = &statement.tokens[..];
    let (mut depth, mut commas, mut end) = (0, 0, tokens.len());
    let is_keyword = tokens.first().is_some_and(|first| first.is("assert"))
        && !tokens.get(1).is_some_and(|t| t.is(". ! ("));
    let compares = tokens
        .iter()
        .any(|token| ["eq", "same", "contain"].iter().any(|part| token.text().to_lowercase().contains(part)));
    for (at, token) in tokens.iter().enumerate().filter(|_| statement.role == Role::Assertion) {
        depth += i32::from(token.is("( [ {")) - i32::from(token.is(") ] }"));
        if token.is(",") && depth == i32::from(!is_keyword) {
            commas += 1;
            let is_sentence = matches!(tokens.get(at + 1), Some(Token::Text(text)) if text.contains(' ') || pattern(PLACEHOLDER).is_match(text.as_bytes()));
            if is_keyword || is_sentence && commas > usize::from(compares) {
                end = end.min(at);
            }
        }
    }
    let names_parameters = |at: usize| at > 1 && tokens[at - 2].is("parametrize");
    (0..end).filter(move |at| tokens[*at].is_literal() && !names_parameters(*at)).map(|at| &tokens[at])
}

/// Whether the two are the same statement but for values, signs, or one operator or constant.
pub fn differs_in_value(old: &Statement, new: &Statement) -> bool {
    let unsigned = |statement: &'_ Statement<'_>| -> Vec<String> {
        let blank = |token: &Token| if token.is_literal() { String::new() } else { token.text().to_owned() };
        statement.tokens.iter().filter(|token| !token.is("-")).map(blank).collect()
    };
    let signs = |statement: &Statement| statement.tokens.iter().filter(|token| token.is("-")).count();
    if unsigned(old) == unsigned(new) {
        let mut swapped: Vec<_> = values(new).collect();
        swapped.reverse();
        let is_reordered = old.has("assertEqual assertEquals") && values(old).eq(swapped);
        return !values(old).eq(values(new)) && !is_reordered && !only_moves_entries(old, new)
            || signs(old) != signs(new);
    }
    let mut changed = old.tokens.iter().zip(&new.tokens).filter(|(old, new)| old != new);
    let is_constant = |token: &Token| {
        token.is("true false < > <= >=")
            || token.is(NOTHING)
            || matches!(token, Token::Word(word) if word.starts_with(char::is_uppercase) && !old.calls().chain(new.calls()).any(|call| call == *word))
    };
    old.tokens.len() == new.tokens.len()
        && matches!((changed.next(), changed.next()), (Some((from, to)), None) if is_constant(from) && (is_constant(to) || to.is_literal()))
}

/// Whether the keys and values of one map stand in another order.
fn only_moves_entries(old: &Statement, new: &Statement) -> bool {
    let [old_maps, new_maps] = [old, new].map(|it| it.tokens.split(|token| token.is("( ) [ ] { }")));
    if old_maps.zip(new_maps).filter(|(old, new)| old != new).count() > 1 {
        return false;
    }
    let [old, new] = [old, new].map(|it| Vec::from_iter(it.tokens.split(|token| token.is(", ( ) [ ] { }"))));
    let (from, to): (HashSet<&[Token]>, HashSet<_>) =
        old.into_iter().zip(new).filter(|(old, new)| old != new).unzip();
    from == to && from.iter().all(|entry| entry.iter().any(|token| token.is(": => =")))
}

/// Whether the new assertion is the old one with an amount added to one side, or with a tolerance.
fn gains_slack(old: &Statement, new: &Statement) -> bool {
    let at = old.tokens.iter().zip(&new.tokens).take_while(|(old, new)| old == new).count();
    let [operator, amount, rest @ ..] = &new.tokens[at..] else { return false };
    let is_tolerance =
        operator.is(",") && matches!(amount, Token::Number(_)) && rest.len() == 1 && new.has("assertEquals");
    new.asserts()
        && *rest == old.tokens[at..]
        && (operator.is("+ - * /") && amount.is_literal() || is_tolerance)
}

pub fn is_loose(statement: &Statement, is_new_word: &dyn Fn(&Token) -> bool) -> bool {
    let is_loose_word = |token: &Token| {
        matches!(token, Token::Word(word) if LOOSE_WORDS.iter().any(|part| word.to_lowercase().contains(part)) && *word != "containsExactly")
            && is_new_word(token)
            // A message only adds to an expected error.
            && !token.is(EXPECTS_ERROR)
            && !(token.is("match") && statement.has("raises"))
    };
    match statement.role {
        // The sense of a condition is the other way round.
        Role::FailsIf => statement.has("< > <= >= && and ==") || statement.tokens.iter().any(is_loose_word),
        _ => {
            let is_loop = statement.has("for");
            let is_field = |at: usize| at > 0 && statement.tokens[at - 1].is(".");
            let is_loose_token = |(at, token): (usize, &Token)| {
                token.is(LOOSE_TOKENS) && !(token.is("in") && (is_loop || is_field(at)))
                    || is_loose_word(token)
            };
            statement.tokens.iter().enumerate().any(is_loose_token)
                || statement.has("!= !==")
                || statement.has("not") && statement.has(NOTHING)
        }
    }
}

pub fn negates(statement: &Statement) -> bool {
    let is_macro = |at: usize| {
        at > 0
            && statement.tokens[at].is("!")
            && matches!(statement.tokens[at - 1], Token::Word(word) if word != "if")
    };
    // One more condition under which a test fails does not turn the first.
    let mut alternatives = (0..statement.tokens.len()).filter(|at| statement.tokens[*at].is("||"));
    let is_error_check =
        |at: usize| matches!(statement.tokens[..at], [.., Token::Word("err")]) && statement.has("||");
    let first_end =
        alternatives.find(|at| statement.role == Role::FailsIf && *at > 1 && !is_error_check(at - 2));
    let is_field = |at: usize| at > 0 && statement.tokens[at - 1].is(": =");
    let negations = (0..first_end.unwrap_or(statement.tokens.len())).filter(|at| {
        statement.tokens[*at].is(NEGATIONS) && !is_macro(*at) && !is_error_check(*at) && !is_field(*at)
    });
    (negations.count() + usize::from(statement.role == Role::FailsIf)) % 2 == 1
}

/// As in `assert total() == total()`.
fn compares_with_itself(statement: &Statement) -> bool {
    let is_operand =
        |token: &&Token| !matches!(token, Token::Mark(_)) && !token.is("assert expect self if to");
    let operands: Vec<_> = statement.tokens.iter().filter(is_operand).collect();
    let is_comparison =
        |token: &&Token| ["assert", "toBe", "qual", "eq"].iter().any(|part| token.text().contains(part));
    let operands: Vec<_> = operands.into_iter().filter(|token| !is_comparison(token)).collect();
    let (left, right) = operands.split_at(operands.len() / 2);
    !left.is_empty() && left == right
}

/// Whether no space stands between the two in their file.
fn touch(first: Token, second: Token) -> bool {
    let quotes = [first, second].iter().filter(|token| matches!(token, Token::Text(_))).count();
    first.text().as_bytes().as_ptr_range().end.addr() + quotes == second.text().as_ptr().addr()
}

fn shown(statement: &Statement) -> String {
    let mut text = String::new();
    for (at, token) in statement.tokens.iter().enumerate().take(40) {
        let is_tight = at == 0
            || token.is(", ) ]")
            || statement.tokens[at - 1].is("( [")
            || touch(statement.tokens[at - 1], *token);
        text += if is_tight { "" } else { " " };
        text +=
            &if let Token::Text(string) = token { format!("\"{string}\"") } else { token.text().to_owned() };
    }
    text
}
