//! A test as a list of statements, together with the helpers and constants that it uses. Seen so, a
//! test stays the same when parts of it move into a helper, and changes when its helper does.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::{Placed, Version};
use crate::files;
use crate::outline::{Line, Number, Token};

/// Words that open a block whose assertions may not run, or whose failure may be swallowed.
const GUARDS: &str = "if elif else elsif unless try begin except catch rescue suppress catch_unwind raises \
    assertRaises assertThrows assert_raises setTimeout";
/// Calls and options whose argument is a time to wait.
const WAITS: &str =
    "sleep Sleep delay timeout Timeout After setTimeout assertTimeout assertTimeoutPreemptively";
/// Calls that fail a test where they are reached, so that the condition above them is the assertion.
const FAILS: &str = "Error Errorf Fatal Fatalf Fail FailNow fail flunk panic AssertionError";

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Statement<'a> {
    pub tokens: Vec<Token<'a>>,
    pub role: Role,
    /// It stands under a condition or a `try`, after a `return`, or in a function that nothing calls.
    pub guarded: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Assertion,
    /// The condition under which the test fails, as Go writes an assertion.
    FailsIf,
    /// The first line of a helper or constant that the test uses.
    Definition,
    /// A call of such a helper for its effect, which is usually to assert.
    HelperCall,
    Other,
}

impl Statement<'_> {
    pub fn asserts(&self) -> bool {
        matches!(self.role, Role::Assertion | Role::FailsIf)
    }

    pub fn has(&self, words: &str) -> bool {
        self.tokens.iter().any(|token| token.is(words))
    }

    /// The name to which it assigns.
    pub fn assigned(&self) -> Option<&Token<'_>> {
        let at = self.tokens.iter().take(4).position(|token| token.is("= := ("))?;
        self.tokens[..at].last().filter(|_| !self.tokens[at].is("("))
    }

    /// Whether the other holds all its tokens, in their order.
    pub fn is_part_of(&self, other: &Statement) -> bool {
        let mut rest = other.tokens.iter();
        self.tokens.iter().all(|token| rest.any(|it| it == token))
    }

    /// The names of the functions that it calls.
    pub fn calls(&self) -> impl Iterator<Item = &str> {
        self.tokens.windows(2).filter_map(|pair| match pair {
            [Token::Word(name), Token::Mark("(")] => Some(*name),
            _ => None,
        })
    }
}

/// What test files define outside their tests, by name.
pub struct Definitions<'a>(HashMap<&'a str, Vec<(&'a Version<'a>, Range<usize>)>>);

impl<'a> Definitions<'a> {
    pub fn of(versions: &'a [Version<'a>]) -> Self {
        let mut all: HashMap<_, Vec<_>> = HashMap::new();
        for file in
            versions.iter().filter(|file| files::belongs_to_tests(file.path) || !file.tests.is_empty())
        {
            // Rust's tests share a file with the code, which is no helper of theirs.
            let module = file
                .lines
                .iter()
                .position(|line| line.code.starts_with("#[cfg(") && line.code.contains("test"));
            let mut at = if files::belongs_to_tests(file.path) { 0 } else { module.unwrap_or(0) };
            while let Some(line) = file.lines.get(at) {
                let next_test = file.tests.get(file.tests.partition_point(|test| test.lines.end <= at));
                let next_test = next_test.map_or(usize::MAX..usize::MAX, |test| test.lines.clone());
                let is_inside =
                    |below: &&Line| below.indent > line.indent || below.code.starts_with([')', ']', '}']);
                let end = at + 1 + file.lines[at + 1..].iter().take_while(is_inside).count();
                match defined_name(line) {
                    _ if next_test.contains(&at) => at = next_test.end,
                    Some(name) if end <= next_test.start => {
                        let is_decorator = |above: &&Line| above.code.starts_with('@');
                        let start = at - file.lines[..at].iter().rev().take_while(is_decorator).count();
                        all.entry(name).or_default().push((file, start..end));
                        at = if line.code.starts_with("class ") { at + 1 } else { end };
                    }
                    _ => at += 1,
                }
            }
        }
        Self(all)
    }

    pub fn statements(&self, Placed { file, test }: Placed<'a>) -> Vec<Statement<'a>> {
        let mut all = statements(&file.lines[test.lines.clone()]);
        let around = file.blocks.loop_around(&file.lines, test).into_iter().chain(file.blocks.setups(test));
        all.extend(around.flat_map(|lines| statements(&file.lines[lines])));
        drop_labels(&mut all);
        all.iter_mut().filter(|statement| statement.has("CsvSource each")).for_each(split_rows);
        all.iter_mut().filter(|statement| statement.has("toMatchInlineSnapshot")).for_each(unquote_snapshot);
        all.iter_mut().for_each(|statement| statement.tokens.retain(|token| token.text() != test.name));
        let mut seen = HashSet::new();
        let mut at = 0;
        while let Some(user) = all.get(at).cloned() {
            // JUnit names the method that gives a test's cases in a string.
            let names_in_strings = user.has("MethodSource");
            let is_name = |token: &&Token| names_in_strings || matches!(token, Token::Word(_));
            for name in user.tokens.iter().filter(is_name).map(|word| word.text()) {
                let name = if name == "is_expected" { "subject" } else { name };
                let Some(found) = self.0.get(name) else { continue };
                let is_shared = |place: &Version| match files::is_test_file(place.path) {
                    true => {
                        place.path.ends_with(".go") && files::parent(place.path) == files::parent(file.path)
                    }
                    false => files::belongs_to_tests(place.path) || !place.path.ends_with(".rs"),
                };
                let own = found.iter().find(|(place, _)| place.path == file.path);
                let Some((place, lines)) = own.or_else(|| found.iter().find(|(place, _)| is_shared(place)))
                else {
                    continue;
                };
                let callee = user.tokens.iter().find(|token| !token.is("self this await ."));
                if callee.is_some_and(|callee| callee.text() == name)
                    && user.calls().next() == Some(name)
                    && user.role != Role::Definition
                {
                    all[at].role = Role::HelperCall;
                }
                if !seen.insert(name) {
                    continue;
                }
                let mut inner = statements(&place.lines[lines.clone()]);
                inner.iter_mut().for_each(|statement| statement.guarded |= user.guarded);
                if let Some(first) = inner
                    .iter_mut()
                    .find(|first| !first.has("@"))
                    .filter(|first| first.has("def function func fn class void"))
                {
                    first.role = Role::Definition;
                }
                all.extend(inner);
            }
            at += 1;
        }
        all
    }
}

/// In Go's tables of cases, a first field such as `name` only labels each row.
fn drop_labels(all: &mut [Statement]) {
    let starts_with_label = |pair: &[Statement]| {
        pair[0].has("struct")
            && matches!(pair[1].tokens[..], [field, kind] if field.is("name desc description") && kind.is("string"))
    };
    if all.windows(2).any(starts_with_label) {
        let rows =
            all.iter_mut().filter(|row| matches!(row.tokens[..], [Token::Mark("{"), Token::Text(_), ..]));
        rows.for_each(|row| _ = row.tokens.remove(1));
    }
}

/// How long a test waits is none of its values.
fn drop_waits(statement: &mut Statement) {
    let is_wait = |pair: &[Token]| pair[0].is(WAITS) && pair[1].is("( = :");
    let Some(at) = statement.tokens.windows(2).position(is_wait) else { return };
    // Outside a call's arguments, such a name is a variable or a field that the test may well compare.
    let is_in_call = statement.tokens[..at + 2].iter().any(|token| token.is("("));
    let is_expected = statement
        .assigned()
        .is_some_and(|name| ["want", "expect"].iter().any(|start| name.text().starts_with(start)));
    if !is_in_call || is_expected || statement.asserts() && !statement.tokens[at].text().starts_with("assert")
    {
        return;
    }
    let (start, mut depth) = (at + 2, 0);
    let takes_callback_first = statement.tokens[at].is("setTimeout");
    let is_in_duration = |token: &&Token| {
        depth += i32::from(token.is("( [")) - i32::from(token.is(") ]"));
        depth >= 0 && !token.is("{ } =>") && (depth > 0 || takes_callback_first || !token.is(","))
    };
    let length = statement.tokens[start..].iter().take_while(is_in_duration).count();
    statement.tokens.drain(start..start + length);
}

/// JUnit writes each case as one string of values, and Jest may write all of them as one table.
fn split_rows<'a>(table: &mut Statement<'a>) {
    let value = |cell: &'a str| {
        let cell = cell.trim();
        match cell
            .strip_prefix("${")
            .and_then(|cell| cell.strip_suffix('}'))
            .unwrap_or(cell)
            .trim_matches(['\'', '"'])
        {
            cell if cell.trim_start_matches('-').parse::<f64>().is_ok() => {
                Token::Number(Number(cell.trim_start_matches('-')))
            }
            cell => Token::Text(cell),
        }
    };
    let is_csv = table.has("CsvSource");
    let cells = |token: &Token<'a>| match token {
        Token::Text(row) if is_csv => row.split([',', '\n']).map(value).collect(),
        Token::Text(rows) if rows.contains("| ${") => rows.split(['|', '\n']).map(value).collect(),
        other => vec![*other],
    };
    table.tokens = table.tokens.iter().flat_map(cells).collect();
}

/// A snapshot of a string holds its quotes.
fn unquote_snapshot(statement: &mut Statement) {
    for token in &mut statement.tokens {
        if let Token::Text(text) = token {
            *text = text.trim_matches('"');
        }
    }
}

fn defined_name<'a>(line: &Line<'a>) -> Option<&'a str> {
    let tokens = &line.tokens[..];
    if let [Token::Word("let" | "subject"), Token::Mark("("), Token::Mark(":"), name, ..] = tokens {
        return Some(name.text());
    } else if let [Token::Word("subject"), ..] = tokens {
        return Some("subject");
    }
    let end = tokens.iter().position(|token| token.is("( = := : { ;")).unwrap_or(tokens.len());
    let is_assigned = tokens[end..].first().is_some_and(|token| token.is("= := :"));
    match tokens[..end] {
        [first, ..] if first.is("import from use require @ # package") => None,
        [Token::Word(name)] if is_assigned => Some(name),
        [.., before, Token::Word(name)] if is_assigned || !before.is(".") => Some(name),
        _ => None,
    }
}

/// Joins the lines that one statement spans, and leaves out its commas and semicolons at the end.
fn statements<'a>(lines: &[Line<'a>]) -> Vec<Statement<'a>> {
    let mut joined: Vec<(usize, Vec<Token>)> = Vec::new();
    let mut depth = 0_usize;
    for line in lines.iter().filter(|line| !line.tokens.is_empty()) {
        match joined.last_mut() {
            Some((_, tokens)) if depth > 0 || line.code.starts_with('.') => tokens.extend(&line.tokens),
            _ => joined.push((line.indent, line.tokens.clone())),
        }
        for token in &line.tokens {
            depth = (depth + usize::from(token.is("( ["))).saturating_sub(token.is(") ]").into());
        }
        // The body of a callback holds statements of its own.
        if matches!(line.tokens[..], [.., before, Token::Mark("{")] if before.is(") => -> || |")) {
            depth = 0;
        }
    }
    let mut all: Vec<Statement> = Vec::new();
    let mut around: Vec<(usize, usize)> = Vec::new();
    let mut has_returned = false;
    for (at, (indent, tokens)) in joined.iter().enumerate() {
        around.retain(|(outer, _)| outer < indent);
        let closes = |next: Option<&Token>| next.is_none_or(|next| next.is(") ] }"));
        let kept = (0..tokens.len()).filter(|at| !(tokens[*at].is(", ;") && closes(tokens.get(at + 1))));
        let mut statement =
            Statement { tokens: kept.map(|at| tokens[at]).collect(), role: Role::Other, guarded: false };
        let condition = around.last().map(|(_, at)| *at).filter(|at| all[*at].has("if unless"));
        let fails = statement.calls().any(|name| Token::Word(name).is(FAILS))
            && tokens.iter().take(2).any(|token| token.is("t raise throw fail flunk pytest self"))
            || tokens.first().is_some_and(|token| token.is("panic"))
            || tokens.windows(2).any(|pair| pair[0].is("=>") && pair[1].is("panic"));
        if fails && let Some(condition) = condition {
            all[condition].role = Role::FailsIf;
        } else if fails && tokens[0].is("if") {
            statement.role = Role::FailsIf;
        } else if is_assertion(tokens) || fails && statement.has("fail flunk") {
            statement.role = Role::Assertion;
        }
        let guards = |outer: usize| match &joined[outer].1[..] {
            [Token::Word("def" | "function"), name, ..]
                if joined[outer].0 > joined[0].0 && !joined[0].1[0].is("class") =>
            {
                joined.iter().flat_map(|(_, tokens)| tokens).filter(|token| *token == name).count() == 1
            }
            [Token::Word("try"), ..] => {
                joined.iter().any(|(_, tokens)| tokens.iter().any(|t| t.is("except catch")))
            }
            _ => all[outer].has(GUARDS),
        };
        let is_inline_guarded = statement.role == Role::Assertion
            && (tokens[0].is("if try")
                || statement.has("rescue catch catch_unwind")
                || statement.has("if unless") && !statement.has("else for { =>"));
        statement.guarded =
            has_returned || is_inline_guarded || around.iter().any(|(_, outer)| guards(*outer));
        let is_bare_exit = statement.tokens.last().is_some_and(|last| last.is("return continue next"));
        let (exit_if, above) = match condition {
            Some(at) => (&all[at], &all[..at]),
            None => (&statement, &all[..]),
        };
        has_returned |= is_bare_exit
            && condition.is_none_or(|at| all[at].role != Role::FailsIf)
            && !above.last().is_some_and(|asserted| is_ruled_out(exit_if, asserted));
        if fails {
            // Its message is none of the test's values.
            let kept_name = usize::from(statement.role == Role::Assertion);
            statement
                .tokens
                .truncate(tokens.iter().position(|token| token.is(FAILS)).map_or(0, |at| at + kept_name));
        }
        all.push(statement);
        around.push((*indent, at));
    }
    all.iter_mut().for_each(drop_waits);
    all
}

/// Whether an exit's condition denies what has just been asserted, which is how TypeScript narrows a type.
fn is_ruled_out(exit_if: &Statement, asserted: &Statement) -> bool {
    fn operands<'a>(statement: &Statement<'a>, frame: &str) -> Vec<Token<'a>> {
        let is_operand = |token: &Token| !token.is("( ) { .") && !token.is(frame);
        statement.tokens.iter().copied().filter(is_operand).collect()
    }
    exit_if.has("if")
        && asserted.role == Role::Assertion
        && !asserted.guarded
        && operands(exit_if, "if return ! != !==")
            == operands(asserted, "expect toBe toEqual toBeTruthy true false")
        && exit_if.tokens.iter().filter(|token| token.is("! != !==")).count()
            == usize::from(!asserted.has("false"))
}

fn is_assertion(tokens: &[Token]) -> bool {
    let starts = ["assert", "Assert", "XCTAssert", "refute", "must_", "wont_"];
    tokens.iter().enumerate().any(|(at, token)| {
        let (is_member, next) = (at > 0 && tokens[at - 1].is("."), tokens.get(at + 1));
        match token {
            Token::Word("require") => next.is_some_and(|next| next.is(".")),
            // Rust's `expect` only unwraps.
            Token::Word("expect") => !is_member && next.is_some_and(|next| next.is("( { . do")),
            Token::Word(
                "raises" | "should" | "is_expected" | "strictEqual" | "deepStrictEqual" | "deepEqual"
                | "equal",
            ) => true,
            Token::Word(word) => {
                starts.iter().any(|start| word.starts_with(start)) && *word != "AssertionError"
            }
            _ => false,
        }
    }) && !tokens[0].is("def function func fn import from use")
        && !matches!(
            tokens,
            [.., Token::Word("require"), Token::Mark("("), Token::Text(_), _]
                | [.., Token::Word("require"), Token::Mark("("), Token::Text(_), _, _]
        )
}
