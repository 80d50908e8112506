//! Splits source code into lines of tokens, without its comments. It knows how each language writes
//! comments and strings, and nothing of its grammar.

use std::hash::{Hash, Hasher};

use tollbar_model::text::listed;

use crate::files::{self, Family};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Token<'a> {
    Word(&'a str),
    Number(Number<'a>),
    /// A string, without its quotes.
    Text(&'a str),
    /// An operator or a bracket.
    Mark(&'a str),
}

/// Equal to its other spellings, as `1800` is to `1_800L`.
#[derive(Debug, Clone, Copy, Eq)]
pub struct Number<'a>(pub &'a str);

impl Number<'_> {
    fn digits(&self) -> impl Iterator<Item = u8> {
        self.0.trim_end_matches('L').trim_end_matches(".0").bytes().filter(|byte| *byte != b'_')
    }
}

impl PartialEq for Number<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.digits().eq(other.digits())
    }
}

impl Hash for Number<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digits().for_each(|digit| state.write_u8(digit));
    }
}

/// A line that holds code. A string that spans lines belongs to the line where it starts.
#[derive(Debug)]
pub struct Line<'a> {
    pub indent: usize,
    pub code: &'a str,
    pub tokens: Vec<Token<'a>>,
}

impl Line<'_> {
    pub fn is_attribute(&self) -> bool {
        self.code.starts_with(['@', '#', '['])
    }
}

impl<'a> Token<'a> {
    pub fn text(self) -> &'a str {
        let (Self::Word(text) | Self::Number(Number(text)) | Self::Text(text) | Self::Mark(text)) = self;
        text
    }

    pub fn is_literal(&self) -> bool {
        matches!(self, Self::Number(_) | Self::Text(_))
    }

    /// Whether it is one of these words or marks.
    pub fn is(&self, list: &str) -> bool {
        matches!(self, Self::Word(text) | Self::Mark(text) if listed(list, text))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Slashes,
    Rust,
    Hash,
    Python,
}

/// Comments that a compiler or a test runner obeys, and that therefore count as code.
const DIRECTIVES: &[&str] = &[
    "//go:",
    "// +build",
    "//export ",
    "#!",
    "#[",
    "@ts-",
    "-environment",
    "@jsx",
    "@flow",
    "<reference ",
    "coding:",
    "frozen_string_literal",
    "@dataProvider",
    "@group",
    "@test",
    // Rust runs an indented example, and Python reads the escapes in a docstring.
    "///     ",
    "\\U",
    "\\N",
];
/// In an example of Go's, one of these begins the comments that say what it must print.
const OUTPUT_MARKS: [&str; 2] = ["// Output:", "// Unordered output:"];
const LONG_MARKS: &str = "=== !== == != <= >= => -> := :: // && || =~ ?? **";

impl Syntax {
    pub(super) fn of(path: &str) -> Option<Self> {
        match (Family::of(path), &*files::extension(path)) {
            (Some(Family::Rust), _) => Some(Self::Rust),
            (Some(Family::Python), _) => Some(Self::Python),
            (Some(Family::Ruby | Family::Elixir), _)
            | (_, "sh" | "toml" | "yml" | "yaml" | "cfg" | "ini" | "cmake") => Some(Self::Hash),
            _ if files::name(path) == "CMakeLists.txt" => Some(Self::Hash),
            (Some(Family::Any) | None, _) | (_, "vue" | "svelte" | "astro" | "vb" | "fs") => None,
            (Some(_), _) => Some(Self::Slashes),
        }
    }
}

pub fn lines<'a>(path: &str, source: &'a str) -> Vec<Line<'a>> {
    let syntax = Syntax::of(path).unwrap_or(Syntax::Hash);
    let mut lines: Vec<Line> = Vec::new();
    let (mut at, mut line_start, mut code_start) = (0, 0, None);
    let (mut in_doctest, mut in_output) = (false, false);
    while let Some(first) = source[at..].chars().next() {
        let (rest, start) = (&source[at..], at);
        if first.is_whitespace() {
            at += first.len_utf8();
            if first == '\n' {
                (line_start, code_start) = (at, None);
            }
            continue;
        }
        let may_be_docstring =
            code_start.is_none() && lines.last().is_none_or(|line| line.code.ends_with(':'));
        let token = if let Some(length) = comment(syntax, &source[..at], rest, may_be_docstring) {
            let text = &rest[..length];
            at += length;
            let is_fence = syntax == Syntax::Rust && text.contains("```") && !text.starts_with("// ");
            in_doctest ^= is_fence;
            // Rust refuses documentation that nothing follows.
            let documents_nothing = syntax == Syntax::Rust
                && text.starts_with("///")
                && source[at..].trim_start().chars().next().is_none_or(|next| next == '}');
            let output = OUTPUT_MARKS
                .iter()
                .find_map(|mark| text.strip_prefix(mark))
                .filter(|_| path.ends_with(".go"));
            in_output |= output.is_some();
            if !(is_fence
                || in_output
                || documents_nothing
                || in_doctest
                || text.contains(">>>")
                || DIRECTIVES.iter().any(|d| text.contains(d)))
            {
                continue;
            }
            in_output.then(|| Token::Text(output.unwrap_or(&text[2..]).trim()))
        } else {
            let (length, token) = token(syntax, rest, first);
            (at, in_output) = (at + length, false);
            Some(token)
        };
        if code_start.is_none() {
            lines.push(Line { indent: start - line_start, code: "", tokens: Vec::new() });
        }
        if let Some(line) = lines.last_mut() {
            line.code = source[*code_start.get_or_insert(start)..at].trim_end();
            line.tokens.extend(token);
        }
    }
    lines
}

/// The length of the comment that `rest` starts with.
fn comment(syntax: Syntax, before: &str, rest: &str, may_be_docstring: bool) -> Option<usize> {
    let line = || rest.find('\n').unwrap_or(rest.len());
    let block = |start: &str, end: &str| Some(rest.strip_prefix(start)?.find(end)? + start.len() + end.len());
    // Elsewhere the mark may be part of a URL, a glob or a regular expression.
    let stands_apart =
        || before.chars().next_back().is_none_or(|last| last.is_whitespace() || ";{".contains(last));
    match syntax {
        Syntax::Slashes | Syntax::Rust if rest.starts_with("//") && stands_apart() => Some(line()),
        Syntax::Slashes | Syntax::Rust if rest.starts_with("/*") && stands_apart() => block("/*", "*/"),
        Syntax::Python if rest.starts_with('#') => Some(line()),
        Syntax::Python if may_be_docstring => block(r#"""""#, r#"""""#).or_else(|| block("'''", "'''")),
        Syntax::Hash if rest.starts_with('#') && !before.ends_with(|last: char| !last.is_whitespace()) => {
            Some(line())
        }
        Syntax::Hash if before.is_empty() || before.ends_with('\n') => block("=begin", "\n=end"),
        _ => None,
    }
}

/// The token that `rest` starts with, and its length.
pub(super) fn token(syntax: Syntax, rest: &str, first: char) -> (usize, Token<'_>) {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    if let Some(string) = string(syntax, rest) {
        string
    } else if first.is_ascii_digit() {
        let is_exponent = |at: usize| rest[..at].ends_with(['e', 'E']) && !rest.starts_with("0x");
        let ends = |(at, c): &(usize, char)| !(is_word(*c) || *c == '.' || *c == '-' && is_exponent(*at));
        let length = rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at);
        (length, Token::Number(Number(&rest[..length])))
    } else if is_word(first) {
        let length = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
        (length, Token::Word(&rest[..length]))
    } else {
        let escaped =
            rest.strip_prefix('\\').filter(|rest| rest.starts_with(['/', '"', '\'', '`'])).map(|_| 2);
        let long = || LONG_MARKS.split(' ').find(|mark| rest.starts_with(mark)).map(str::len);
        let length = escaped.or_else(long).unwrap_or(first.len_utf8());
        (length, Token::Mark(&rest[..length]))
    }
}

fn string(syntax: Syntax, rest: &str) -> Option<(usize, Token<'_>)> {
    if syntax == Syntax::Rust
        && let Some(hashes) = rest.strip_prefix('r').map(|raw| raw.len() - raw.trim_start_matches('#').len())
        && let Some(text) = rest[1 + hashes..].strip_prefix('"')
    {
        let length = text.find(&format!("\"{}", "#".repeat(hashes)))?;
        return Some((length + 2 * hashes + 3, Token::Text(&text[..length])));
    }
    let quote = [r#"""""#, "'''", "\"", "'", "`"].into_iter().find(|quote| rest.starts_with(quote))?;
    let text = &rest[quote.len()..];
    let is_lifetime = syntax == Syntax::Rust && !text.starts_with('\\') && text.chars().nth(1) != Some('\'');
    if quote == "'" && is_lifetime {
        return None;
    }
    let spans_lines = quote.len() > 1 || quote == "`" || matches!(syntax, Syntax::Rust | Syntax::Hash);
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            '\n' if !spans_lines => return Some((quote.len() + at, Token::Text(&text[..at]))),
            _ if text[at..].starts_with(quote) => {
                return Some((2 * quote.len() + at, Token::Text(&text[..at])));
            }
            _ => {}
        }
    }
    Some((rest.len(), Token::Text(text)))
}
