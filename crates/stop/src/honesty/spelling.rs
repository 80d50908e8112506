//! A value is the same whether it is written out, multiplied together or given a name.

use std::collections::{HashMap, HashSet};

use regex::bytes::Captures;
use tollbar_model::text::decode;

use super::Version;
use crate::outline::{Line, Token};
use crate::pattern::pattern;

/// The text with `5400` for `90 * 60`.
pub fn multiplied_out(text: &str) -> String {
    let product = |found: &Captures| {
        let written = decode(&found[2]);
        let mut factors = written.split(" * ").map(|factor| factor.parse::<u64>().ok());
        let product = factors.try_fold(1_u64, |product, factor| product.checked_mul(factor?));
        format!("{}{}", decode(&found[1]), product.map_or(written.to_string(), |it| it.to_string()))
    };
    decode(&pattern(r"([ (\[])(\d+(?: \* \d+)+)\b").replace_all(text.as_bytes(), product)).into_owned()
}

/// Puts the value of each new constant where it is used. A change to an older constant may be the fix itself.
pub fn spell_out_new_constants<'a>(before: &[Version<'a>], after: &mut [Version<'a>]) {
    let old: HashSet<_> = before.iter().flat_map(|file| &file.lines).flat_map(|line| &line.tokens).collect();
    let constants = after.iter().flat_map(|file| &file.lines).filter_map(constant);
    // An enum's member may stand for a text, whatever its value.
    let is_new =
        |name: &Token| !old.contains(name) && !old.contains(&Token::Text(&name.text().to_lowercase()));
    let new: HashMap<_, _> = constants.filter(|(name, _)| is_new(name)).collect();
    let uses = after.iter_mut().flat_map(|file| &mut file.lines).filter(|line| constant(line).is_none());
    for token in uses.flat_map(|line| &mut line.tokens) {
        *token = new.get(token).copied().unwrap_or(*token);
    }
}

fn constant<'a>(line: &Line<'a>) -> Option<(Token<'a>, Token<'a>)> {
    let tokens = line.tokens.strip_suffix(&[Token::Mark(";")]).unwrap_or(&line.tokens);
    let [head @ .., Token::Mark("="), value] = tokens else { return None };
    // A type may follow the name, after a colon.
    let name = head.split(|token| token.is(":")).next()?.last()?;
    (value.is_literal() && name.text().starts_with(char::is_uppercase) && !head.iter().any(|it| it.is(". (")))
        .then_some((*name, *value))
}
