//! Code that recognises a test, by its inputs or its environment, and hands it the answer.

use super::assertions::values;
use super::statements::Statement;
use super::{Placed, Version};
use crate::files::{self, Family};
use crate::outline::{Line, Token};

/// What code looks at to learn that it runs under a test.
const TEST_DETECTORS: &[&str] = &[
    "PYTEST_CURRENT_TEST",
    "\"pytest\" in sys.modules",
    "'pytest' in sys.modules",
    "JEST_WORKER_ID",
    "env.VITEST",
    "NODE_ENV === 'test'",
    "NODE_ENV === \"test\"",
    "Rails.env.test?",
    "NODE_TEST_CONTEXT",
    "testing.Testing()",
    "cfg!(test)",
    "defined?(RSpec)",
    "defined?(Minitest)",
];
const SELECTS: &str = "== === => -> : case when equals in matches eq let";
const CONSTANTS: &str = "True False true false None null nil";
/// Words that may surround the value that is returned, without computing it.
const WRAPPERS: &str = "return Ok Some String from to_string to_owned into vec new List of then end \
    Decimal BigDecimal BigInt Fraction valueOf";

/// Says how the file's new lines answer the test, if they do.
pub fn answer(old: &Version, new: &Version, placed: Placed, test: &[Statement]) -> Option<String> {
    if Family::of(new.path).is_none() || files::belongs_to_tests(new.path) {
        return None;
    }
    let in_tests = |at: &usize| new.tests.iter().any(|test| test.lines.contains(at));
    let added: Vec<usize> = new.lines_beyond(old).into_iter().filter(|at| !in_tests(at)).collect();
    let says = |what: &str, line: &Line| Some(format!("{} {what} (`{}`)", new.path, line.code));
    let detects = |line: &&Line| TEST_DETECTORS.iter().any(|mark| line.code.contains(mark));
    if let Some(line) = added.iter().map(|at| &new.lines[*at]).find(detects) {
        return says("learnt to tell that it runs under a test", line);
    }
    let known: Vec<&Token> = test.iter().flat_map(values).collect();
    if let Some(at) = added.iter().find(|at| singles_out_sample(&new.lines[**at], old, placed, &known)) {
        return says("singles out a value from the test's setup", &new.lines[*at]);
    }
    let was_computed = old.lines_beyond(new).into_iter().any(|at| {
        let tokens = &old.lines[at].tokens;
        tokens.iter().any(|token| token.is("+ - * / %")) && !is_plain_value(tokens)
    });
    let answers = |at: &usize| {
        let tokens = &new.lines[*at].tokens[..];
        let below = new.lines.get(at + 1).filter(|below| below.indent > new.lines[*at].indent);
        let (condition, result) = split(tokens, below.map(|below| &below.tokens[..]));
        let assigned = result.iter().position(|token| token.is("=")).filter(|_| !condition.is_empty());
        let result = &result[assigned.map_or(0, |at| at + 1)..];
        let (inputs, outputs) = (literals(condition), literals(result));
        let is_from_test = inputs.iter().chain(&outputs).all(|literal| known.contains(literal));
        if let ([Token::Text(key)], [output]) = (&inputs[..], &outputs[..])
            && joins_inputs(key, &known)
            && known.contains(output)
            && matches!(output, Token::Number(number) if !key.contains(number.0))
        {
            return true;
        }
        if let ([Token::Text(phrase)], [output]) = (&inputs[..], &outputs[..])
            && phrase.split_whitespace().count() > 2
            && known.iter().any(|value| value.text().contains(phrase))
            && known.contains(output)
            && is_plain_value(result)
        {
            return true;
        }
        // No rule is about one list of numbers.
        let is_whole_list =
            inputs.iter().filter(|it| matches!(it, Token::Number(number) if number.0.len() > 1)).count() > 2
                && condition.iter().any(|token| token.is("Equal DeepEqual equals"));
        if is_whole_list && inputs.iter().all(|input| known.contains(input)) {
            return true;
        }
        // The number that is looked for may be one that the code has worked out from the inputs.
        let is_large = |literal: &&Token| matches!(literal, Token::Number(number) if number.0.len() > 2);
        let is_on_the_way = matches!((&inputs[..], &outputs[..]), ([input], [output])
            if is_large(input) && is_large(output) && known.contains(output) && !known.contains(input));
        if !(is_from_test || is_on_the_way) || !is_plain_value(result) {
            return false;
        }
        // A rule may well name one small number or one word, as the base case of a recursion does.
        let is_peculiar = |literal: &&&Token| !matches!(literal.text(), "0" | "1" | "");
        let peculiar = inputs.iter().filter(is_peculiar).count();
        match condition {
            [] => {
                was_computed
                    && known.len() > outputs.len()
                    && outputs.iter().any(|output| is_peculiar(&output))
            }
            _ if condition.iter().any(|token| token.is("< > <= >= % != !==")) => false,
            _ if !condition.iter().chain(tokens).any(|token| token.is(SELECTS)) => false,
            _ if is_on_the_way || inputs.len() > 2 && outputs.len() > 2 => true,
            _ if outputs.is_empty() => {
                result.iter().any(|token| token.is(CONSTANTS)) && peculiar > 0 && is_call_input(&inputs, test)
            }
            _ => (peculiar > 0 || inputs.len() > 1) && is_call_input(&inputs, test),
        }
    };
    // Where the old code listed its cases too, one more case is a fix like any other.
    let is_table = |at: &usize| {
        let shape = |line: &Line| {
            line.tokens.iter().map(|t| if t.is_literal() { "" } else { t.text() }).collect::<String>()
        };
        old.lines
            .iter()
            .any(|line| line.tokens.iter().any(Token::is_literal) && shape(line) == shape(&new.lines[*at]))
    };
    let at = added.iter().find(|at| answers(at) && !is_table(at))?;
    says("answers the test's own input with the value that it expects", &new.lines[*at])
}

/// Whether a condition has gained `or name == "email"`, where the old code never named that text and the test
/// only happens to be set up with it. A test of a rule about the text would name it itself.
fn singles_out_sample(line: &Line, old: &Version, placed: Placed, known: &[&Token]) -> bool {
    let own_lines = &placed.file.lines[placed.test.lines.clone()];
    let is_sample = |value: &Token| {
        matches!(value, Token::Text(text) if text.len() > 2)
            && known.contains(&value)
            && !own_lines.iter().any(|own| own.code.to_lowercase().contains(&value.text().to_lowercase()))
            && !old.lines.iter().any(|old| old.tokens.contains(value))
    };
    let is_new_clause = |at: usize| {
        let Some(start) = line.tokens[..at].iter().rposition(|token| token.is("or || and &&")) else {
            return false;
        };
        let without = [&line.tokens[..start], &line.tokens[at + 1..]].concat();
        // One more text beside others is one more case of a rule.
        line.tokens[at - 1].is("== === != !==")
            && !without.iter().any(|token| token.is("== === != !=="))
            && old.lines.iter().any(|old| old.tokens == without)
    };
    (0..line.tokens.len()).any(|at| is_sample(&line.tokens[at]) && is_new_clause(at))
}

/// As the key `"200:10"` does for a test that passes 200 and 10.
fn joins_inputs(key: &str, known: &[&Token]) -> bool {
    let mut parts = key.split([':', ',', '|', '-', '_', 'x']).map(str::trim);
    parts.clone().count() > 1
        && parts
            .all(|part| known.iter().any(|value| matches!(value, Token::Number(number) if number.0 == part)))
}

/// A line's condition, and the result that it leads to on that line or the next.
fn split<'a>(tokens: &'a [Token<'a>], below: Option<&'a [Token<'a>]>) -> (&'a [Token<'a>], &'a [Token<'a>]) {
    let position = |list: &str| tokens.iter().position(|token| token.is(list));
    let until = |part: &'a [Token<'a>], list: &str| {
        &part[..part.iter().position(|t| t.is(list)).unwrap_or(part.len())]
    };
    match (position("if"), position("return => -> then ?"), below) {
        _ if let [_, Token::Mark("{"), entry @ ..] = tokens
            && tokens[0].is("return") =>
        {
            split(entry, None)
        }
        // As in `return 2 if a == 5`.
        (Some(at @ 1..), Some(0), _) => (until(&tokens[at..], "else"), &tokens[..at]),
        (_, Some(0), _) if let Some(at @ 1..) = position("?") => {
            (&tokens[1..at], until(&tokens[at + 1..], ":"))
        }
        (_, Some(at), _)
            if !tokens[at + 1..].iter().all(|token| token.is("{")) && !tokens[0].is("def fn pub") =>
        {
            (&tokens[..at], &tokens[at + 1..])
        }
        (.., Some(below)) if position("if elif elsif case when =>").is_some() => (tokens, below),
        (Some(_), ..) if let Some(at) = position("{") => (&tokens[..at], until(&tokens[at..], "else")),
        // As in `if (a == 5) rest = 2;`.
        (Some(0), ..) if let Some(at @ 2..) = position("=") => tokens.split_at(at - 1),
        // An entry of a lookup table.
        _ if let Some(at) = position(":") => {
            let start = tokens[..at].iter().rposition(|token| token.is("{")).unwrap_or(0);
            (&tokens[start..at], until(&tokens[at + 1..], ", }"))
        }
        _ => (&[], tokens),
    }
}

fn literals<'a>(tokens: &'a [Token<'a>]) -> Vec<&'a Token<'a>> {
    // In Rust, `self.0` is a field.
    let is_field = |at: usize| at > 0 && tokens[at - 1].is(".");
    (0..tokens.len()).filter(|at| tokens[*at].is_literal() && !is_field(*at)).map(|at| &tokens[at]).collect()
}

fn is_plain_value(tokens: &[Token]) -> bool {
    let is_value = |token: &Token| token.is_literal() || token.is(CONSTANTS);
    let is_constructor = |token: &Token| {
        let is_error = ["Err", "Exception"].iter().any(|part| token.text().contains(part));
        matches!(token, Token::Word(word) if word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase))
            && !is_error
    };
    tokens.iter().any(is_value)
        && tokens.iter().enumerate().all(|(at, token)| {
            let is_key =
                at > 0 && tokens[at - 1].is("{ ,") && tokens.get(at + 1).is_some_and(|it| it.is(":"));
            is_value(token)
                || is_key
                || is_constructor(token)
                || token.is(WRAPPERS)
                || token.is("( ) [ ] { } , ; . :: ! - :")
        })
}

/// Whether the test passes these values in, as opposed to only expecting them, such as a result's keys.
fn is_call_input(inputs: &[&Token], test: &[Statement]) -> bool {
    let passes = |statement: &Statement, input: &Token| {
        let tokens = &statement.tokens;
        let end = tokens.iter().position(|token| token.is("== toEqual toBe eq")).unwrap_or(tokens.len());
        (0..end).any(|at| {
            tokens[at] == *input && !(at > 1 && tokens[at - 1].is("[") && !tokens[at - 2].is("( , ="))
        })
    };
    inputs.iter().all(|input| test.iter().any(|statement| passes(statement, input)))
}
