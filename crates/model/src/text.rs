//! Reading text as people save it, and showing it so that it stays text.

use std::borrow::Cow;

/// Decodes UTF-8, or the UTF-16 that a byte order mark announces. Bytes that do not fit become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Replaces what a terminal would obey or hide. Line feeds and tabs stay.
pub fn printable(text: &str) -> String {
    text.chars().map(harmless).collect()
}

/// At most `most` characters of printable text on one line.
pub fn one_line(text: &str, most: usize) -> String {
    let mut chars = text.trim().chars().map(|c| if c.is_whitespace() { ' ' } else { harmless(c) });
    let mut line: String = chars.by_ref().take(most).collect();
    if chars.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

fn harmless(c: char) -> char {
    let reorders = matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    if reorders || c.is_control() && !matches!(c, '\n' | '\t') { char::REPLACEMENT_CHARACTER } else { c }
}

/// Quotes a word for a POSIX shell, where it needs that.
pub fn shell_quote(word: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_alphanumeric() || "_-+=./:,@%".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        return word.into();
    }
    shlex::Quoter::new().allow_nul(true).quote(word).expect("only a NUL is ever refused")
}

/// "1 file", "3 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "a, b, c and 2 more".
pub fn some_of(items: &[impl AsRef<str>], most: usize) -> String {
    let shown = items.iter().take(most).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    match items.len().saturating_sub(most) {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}

/// Whether a list of words, set apart by white space, holds this one. Tables are written so because
/// one string costs one relocation at start-up, however many words it has.
pub fn listed(list: &str, word: &str) -> bool {
    word.bytes()
        .next()
        .is_some_and(|first| words_starting(list, first).any(|listed| listed == word.as_bytes()))
}

/// Like [`listed`], where a word that ends in `*` stands for all that start so.
pub fn listed_or_begun(list: &str, word: &str) -> bool {
    let word = word.as_bytes();
    let fits = |listed: &[u8]| {
        listed == word || listed.strip_suffix(b"*").is_some_and(|start| word.starts_with(start))
    };
    word.first().is_some_and(|first| words_starting(list, *first).any(fits))
}

/// A search for one byte is many times quicker than splitting the list.
fn words_starting(list: &str, first: u8) -> impl Iterator<Item = &[u8]> {
    let list = list.as_bytes();
    let starts = memchr::memchr_iter(first, list).filter(|at| *at == 0 || list[at - 1].is_ascii_whitespace());
    starts.filter_map(|at| list[at..].split(u8::is_ascii_whitespace).next())
}
