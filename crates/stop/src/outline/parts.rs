//! The outermost parts of a source file, such as its functions and classes, found by their indentation.

use std::collections::BTreeSet;

use super::tokens::{Line, Token};

/// The word after one of these is the name of a type, which others may use wherever it is declared.
pub(super) const TYPES: &str =
    "class struct enum trait interface record protocol extension object module defmodule mixin";
pub(super) const FUNCTIONS: &str = "fn func function fun def macro_rules";
pub(super) const VALUES: &str = "const let var val static type";
const MODIFIERS: &str = "pub ( crate super ) export default declare public private protected internal abstract sealed \
    final partial static readonly data open async unsafe extern const";
const IMPORTS: &str = "import from use using package require require_relative";

pub struct Part<'a> {
    /// Empty for a statement that declares nothing, and runs when the file is loaded.
    pub names: Vec<&'a str>,
    lines: &'a [Line<'a>],
}

/// Imports are left out.
pub fn parts<'a>(lines: &'a [Line<'a>]) -> Vec<Part<'a>> {
    let goes_on = |above: &Line, line: &Line| {
        line.indent > 0
            || line.tokens.first().is_some_and(|first| first.is(") ] } { > end where else except"))
            || above.indent == 0 && above.is_attribute()
    };
    let is_import = |lines: &[Line]| lines[0].tokens.first().is_some_and(|first| first.is(IMPORTS));
    let chunks = lines.chunk_by(goes_on).filter(|lines| !is_import(lines));
    chunks.map(|lines| Part { names: declared(lines), lines }).collect()
}

/// The function, type or constant that a line declares, at any depth.
pub fn declared_name<'a>(line: &'a Line<'a>) -> Option<&'a str> {
    let constant = || name_after(VALUES, &line.tokens).filter(|name| name.starts_with(char::is_uppercase));
    name_after(FUNCTIONS, &line.tokens).or_else(|| name_after(TYPES, &line.tokens)).or_else(constant)
}

pub(super) fn name_after<'a>(keywords: &str, tokens: &'a [Token<'a>]) -> Option<&'a str> {
    let keyword = tokens.iter().position(|token| token.is(keywords) || !token.is(MODIFIERS))?;
    // As in `static mut A`, `macro_rules! a`, `function* a` and `enum class A`.
    match tokens[keyword + 1..].iter().find(|token| !token.is("mut ! * class"))? {
        Token::Word(name) if tokens[keyword].is(keywords) => Some(name),
        _ => None,
    }
}

fn declared<'a>(lines: &'a [Line<'a>]) -> Vec<&'a str> {
    let head = lines.iter().find(|line| !line.is_attribute()).map_or(&[][..], |line| &line.tokens);
    let mut names: Vec<_> = lines.iter().filter_map(|line| name_after(TYPES, &line.tokens)).collect();
    match head {
        // A method of Go, which is called by its own name or through its type's interface.
        [Token::Word("func"), Token::Mark("("), rest @ ..] => {
            names.extend(words(rest.split(|token| token.is("(")).next().unwrap_or_default()).skip(1))
        }
        [Token::Word("impl"), rest @ ..] => names.extend(words(rest).filter(|word| *word != "for")),
        [Token::Word(name), Token::Mark("=" | ":"), ..] => names.push(name),
        _ => names.extend(name_after(FUNCTIONS, head).or_else(|| name_after(VALUES, head))),
    }
    names.retain(|name| name.len() > 1);
    names
}

fn words<'a>(tokens: &'a [Token<'a>]) -> impl Iterator<Item = &'a str> {
    tokens.iter().filter_map(|token| if let Token::Word(word) = token { Some(*word) } else { None })
}

impl<'a> Part<'a> {
    pub fn code(&self) -> Vec<&'a str> {
        self.lines.iter().map(|line| line.code).collect()
    }

    /// TypeScript drops these before any code runs.
    pub fn is_erased_type(&self) -> bool {
        name_after("type interface", &self.lines[0].tokens).is_some()
    }

    pub fn uses(&self, names: &BTreeSet<String>) -> bool {
        self.lines.iter().flat_map(|line| words(&line.tokens)).any(|word| names.contains(word))
    }
}
