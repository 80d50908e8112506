//! The ways in which languages and configuration formats give a name a value.

use std::ops::Range;

use crate::bytes::{is_blank, is_one_of, run, run_back};
use crate::shape::Class;
use crate::value::is_mixed;

const LONGEST_VALUE: usize = 400;
/// A value that has only the characters of base64 may be this long.
const LONGEST_TOKEN: usize = 16 << 10;
const SHORTEST_VALUE: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tie {
    /// `=`, `:`, an XML element.
    Firm,
    /// A comma or a space, which also stand between things that have nothing to do with each other.
    Loose,
    /// The name and the value are neighbouring cells of a Markdown table.
    Cell,
    /// The value is a call's first argument.
    Call,
}

/// What ends a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Edge {
    Quote,
    LineEnd,
    Other,
}

pub struct Assigned {
    pub span: Range<usize>,
    pub tie: Tie,
    pub edge: Edge,
}

/// The value of the name that ends at this position.
pub fn value_after(text: &[u8], at: usize) -> Option<Assigned> {
    Cursor { text, at }.assigned()
}

/// The argument after the option that ends at this position, also as the next item of a JSON or YAML list.
pub fn argument_after(text: &[u8], at: usize) -> Option<Assigned> {
    let mut cursor = Cursor { text, at };
    let is_item = cursor.quote().is_some() && cursor.eat(",");
    let gap = cursor.skip(80, |byte| byte.is_ascii_whitespace());
    let follows = is_item || if gap.contains(&b'\n') { cursor.eat("- ") } else { !gap.is_empty() };
    (follows && !cursor.rest().starts_with(b"-")).then(|| cursor.value(Tie::Firm))?
}

pub fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

/// Reads from the end of a name to the end of its value.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Cursor<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    fn skip(&mut self, most: usize, test: impl Fn(u8) -> bool) -> &'a [u8] {
        let skipped = &self.rest()[..run(self.rest(), most, test)];
        self.at += skipped.len();
        skipped
    }

    fn eat(&mut self, literal: &str) -> bool {
        let found = self.rest().starts_with(literal.as_bytes());
        self.at += if found { literal.len() } else { 0 };
        found
    }

    /// A quotation mark, also as JSON or a shell escapes it.
    fn quote(&mut self) -> Option<u8> {
        if self.eat(r"'\''") || self.eat(r#"'"'"'"#) {
            return Some(b'\'');
        }
        let escapes = run(self.rest(), 3, |byte| byte == b'\\');
        let mark = *self.rest().get(escapes).filter(|&&byte| is_quote(byte))?;
        self.at += escapes + 1;
        Some(mark)
    }

    fn assigned(mut self) -> Option<Assigned> {
        let is_constant = self.text[..self.at].last().is_some_and(u8::is_ascii_uppercase);
        let name_is_quoted = self.quote().is_some();
        if name_is_quoted
            && (self.eat(") or ") || self.eat(") ?: ") || self.eat(") ?? ") || self.eat(") || "))
        {
            // The fallback in `getenv("TOKEN") or "..."`.
            return self.value(Tie::Firm).filter(|assigned| assigned.edge == Edge::Quote);
        }
        self.close_emphasis();
        self.skip(2, |byte| matches!(byte, b'[' | b']'));
        let spaced = !self.skip(80, is_blank).is_empty();
        let tie = if self.value_field() || self.operator() {
            self.close_emphasis();
            Tie::Firm
        } else if spaced && self.eat("is ") {
            // Prose, as in a prompt: "the password is ...".
            return self.value(Tie::Firm).filter(|told| is_mixed(&self.text[told.span.clone()]));
        } else if self.eat("|") {
            let cell = self.value(Tie::Cell)?;
            self.at = cell.span.end;
            self.skip(80, |byte| b" `*".contains(&byte));
            return self.eat("|").then_some(cell);
        } else if let Some(next @ (b',' | b'(')) = self.rest().first() {
            self.at += 1;
            let tie = if *next == b'(' {
                Tie::Call
            } else {
                (name_is_quoted || is_constant).then_some(Tie::Loose)?
            };
            return self.value(tie).filter(|assigned| assigned.edge == Edge::Quote);
        } else {
            spaced.then_some(Tie::Loose)?
        };
        self.value(tie)
    }

    /// Skips the end of a Markdown label, as in `**Password:** value` or `<b>Password</b>: value`.
    fn close_emphasis(&mut self) {
        let is_mask = self.rest().starts_with(b"***");
        _ = !is_mask && (self.eat("**") || self.eat("</b>") || self.eat("</strong>"));
    }

    /// The name was itself a value, and the next field is called "value": `key="token" value="..."`.
    fn value_field(&mut self) -> bool {
        let mut ahead = *self;
        ahead.eat("</key>");
        ahead.eat("</name>");
        if ahead.eat("{") {
            // A Terraform variable's block.
            let block = &ahead.rest()[..run(ahead.rest(), 240, |byte| byte != b'}')];
            ahead.at += memchr::memmem::find(block, b"default ").unwrap_or(0);
        }
        ahead.skip(80, |byte| byte.is_ascii_whitespace() || matches!(byte, b',' | b'"' | b'<'));
        let found = (ahead.eat("value") || ahead.eat("Value") || ahead.eat("default") || ahead.eat("string"))
            && {
                ahead.quote();
                ahead.skip(20, is_blank);
                ahead.eat("=") || ahead.eat(":") || ahead.eat(">")
            };
        if found {
            *self = ahead;
        }
        found
    }

    fn operator(&mut self) -> bool {
        if self.eat(">") || self.eat("encoding=\"base64\">") {
            let gap = self.skip(80, |byte| byte.is_ascii_whitespace());
            // `<pass>` may also be a blank in a usage line, which the next line does not fill.
            let mut closing = *self;
            closing.skip(LONGEST_VALUE, |byte| byte.is_ascii_graphic() && byte != b'<');
            closing.skip(80, |byte| byte.is_ascii_whitespace());
            return self.eat("<![CDATA[") || !gap.contains(&b'\n') || closing.eat("</");
        }
        let colon = self.eat(":");
        if colon && self.rest().starts_with(b":") {
            return self.eat(":=") || self.eat("::=");
        }
        // A type may stand before the `=`, as in `: &'static str = `, and so may `?` or `||`.
        let mut typed = *self;
        let kind = typed.skip(40, |byte| byte.is_ascii_alphabetic() || b" &'[]<>?|.+".contains(&byte));
        if (kind.len() <= 2 || kind.ends_with(b" ") && (colon || is_one_of(kind.trim_ascii(), "string")))
            && typed.eat("=")
        {
            typed.skip(2, |byte| matches!(byte, b'=' | b'>'));
            *self = typed;
            return true;
        }
        if colon {
            // The default in `${TOKEN:-...}`.
            self.eat("-");
        }
        colon || self.eat("<-") || self.eat("||") || self.eat("??")
    }

    fn value(mut self, tie: Tie) -> Option<Assigned> {
        self.skip(80, is_blank);
        // Formatters move a long string to the next line, and YAML's `|` and `>-` announce one there.
        let mut below = self;
        let is_block = matches!(below.skip(2, |byte| b"|>-(\\".contains(&byte)), [b'|' | b'>', ..]);
        let gap = below.skip(80, |byte| byte.is_ascii_whitespace());
        if tie == Tie::Firm && gap.contains(&b'\n') && (is_block || { below }.quote().is_some()) {
            self = below;
        }
        let mut prefixed = self;
        prefixed.skip(2, |byte| b"bruBRUL@[(#".contains(&byte));
        let mark = prefixed.quote();
        if let Some(mark) = mark {
            self = prefixed;
            // Python's and TOML's triple quotation marks.
            self.at += if self.rest().starts_with(&[mark; 2]) { 2 } else { 0 };
        }
        let mut schemed = self;
        if is_one_of(
            schemed.skip(8, |byte| byte.is_ascii_alphabetic()),
            "token bot apikey key oauth ssws ntlm",
        ) && schemed.eat(" ")
        {
            self = schemed;
        }
        let start = self.at;
        let value = self.skip(LONGEST_VALUE + 1, |byte| match mark {
            Some(mark) => byte.is_ascii_graphic() && byte != mark && byte != b'\\',
            None => {
                byte.is_ascii_graphic() && !b"\"'`\\<,;".contains(&byte) && (tie != Tie::Cell || byte != b'|')
            }
        });
        let in_token = |byte| Class::Any.holds(byte) && byte != b'=';
        let is_token = value.len() > LONGEST_VALUE && value.iter().all(|&byte| in_token(byte));
        if is_token {
            self.skip(LONGEST_TOKEN, in_token);
            self.skip(2, |byte| byte == b'=');
        }
        let value = &self.text[start..self.at];
        let length = match mark {
            Some(_) => (self.eat("\\n") || self.quote().is_some()).then_some(value.len())?,
            None => unquoted_length(value),
        };
        let fits = (SHORTEST_VALUE..=if is_token { LONGEST_TOKEN } else { LONGEST_VALUE }).contains(&length);
        let edge = match (mark, self.rest()) {
            (Some(_), _) => Edge::Quote,
            (None, [] | [b'\r' | b'\n', ..]) if length == value.len() => Edge::LineEnd,
            _ => Edge::Other,
        };
        fits.then_some(Assigned { span: start..start + length, tie, edge })
    }
}

/// Leaves out a query's next parameter, and the punctuation that closes a phrase.
fn unquoted_length(value: &[u8]) -> usize {
    let next_parameter = memchr::memchr(b'&', value).filter(|&at| value[at..].contains(&b'='));
    let value = &value[..next_parameter.unwrap_or(value.len())];
    let closes_own = |closing, opening| value.last() == Some(&closing) && value.contains(&opening);
    if closes_own(b'}', b'{') || closes_own(b']', b'[') {
        return value.len();
    }
    value.len() - run_back(value, 4, |byte| b")]}>.".contains(&byte))
}
