//! Values given to secret-sounding names, in any language or configuration format.

use std::ops::Range;

use crate::bytes::{around, contains, contains_any, is_one_of, run, run_back, starts_with_any};
use crate::detect::{Evidence, Match, Setting};
use crate::formats::NAMED;
use crate::names::{self, Promise};
use crate::syntax::{self, Assigned, Edge, Tie};
use crate::{shape, value};

pub const PASSWORD: &str = "password";
pub const SECRET: &str = "generic-secret";

const LONGEST_NAME: usize = 64;

pub fn at_keyword(text: &[u8], keyword: Range<usize>, setting: Setting) -> Option<Match> {
    if setting <= Setting::Generated {
        return None;
    }
    let in_name = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    // A keyword of two letters comes with its operator.
    let end = match text[keyword.end - 1] {
        b':' | b'=' => keyword.end - 1,
        _ => keyword.end + run(&text[keyword.end..], LONGEST_NAME, in_name),
    };
    let start =
        keyword.start - run_back(&text[..keyword.start], LONGEST_NAME, |byte| in_name(byte) || byte == b'.');
    let argument = (text[start] == b'-').then(|| syntax::argument_after(text, end)).flatten();
    let assigned = argument.or_else(|| syntax::value_after(text, end))?;
    let value = &text[assigned.span.clone()];
    if setting < Setting::Credentials && !value::is_strong(value) && !value::is_personal(value) {
        return None;
    }
    let name = &text[with_qualifier(text, start)..end];
    let promise = names::promise(name)?;
    if is_coincidence(text, start..end, &assigned) || is_public(text, name, &assigned) {
        return None;
    }
    let is_directive = is_one_of(name, "requirepass masterauth");
    let is_firm = is_directive || text[..start].ends_with(b"#define ");
    let assigned = Assigned { tie: if is_firm { Tie::Firm } else { assigned.tie }, ..assigned };
    // SQL's `PASSWORD 'value'` has no operator.
    let is_literal = promise == Promise::Password
        && assigned.edge == Edge::Quote
        && text[assigned.span.start - 1] == b'\'';
    let is_expected = setting >= Setting::Credentials && (assigned.tie == Tie::Firm || is_literal);
    let is_login = promise == Promise::Password
        && (is_directive
            || (assigned.edge == Edge::Quote || setting >= Setting::Arguments && !is_member_access(value))
                && (value::is_mixed(value) || value::has_sign(value))
            || name.starts_with(b"-")
            || is_connection_string(text, start));
    let provider = (value.len() >= 16 && value::is_random(value)).then(|| provider(name, value)).flatten();
    let convinces = provider.is_some()
        || is_expected && promise.is_firm() && is_more_than_a_word(value, promise)
        || is_login && assigned.tie == Tie::Firm && value::is_personal(value)
        || matches!(promise, Promise::Secret | Promise::Key)
            && value::is_uuid(value)
            && value::is_random(value)
            && names::takes_uuid(name)
        || is_strong(value, promise, &assigned);
    let rule = provider.unwrap_or(if promise == Promise::Password { PASSWORD } else { SECRET });
    let names_cache = !promise.is_firm() && value::is_cache_key(value);
    (convinces && !names_cache && !value::is_stand_in(value, setting))
        .then(|| Match::new(rule, assigned.span, Evidence::Name))
}

/// Where the name starts, if it is two words as in "API key".
fn with_qualifier(text: &[u8], start: usize) -> usize {
    let Some(before) = text[..start].strip_suffix(b" ") else { return start };
    let word = before.len() - run_back(before, 16, |byte| byte.is_ascii_alphabetic());
    if names::qualifies(&before[word..]) { word } else { start }
}

/// Whether the name and the value only happen to stand side by side.
fn is_coincidence(text: &[u8], name: Range<usize>, assigned: &Assigned) -> bool {
    let (before, value) = (&text[..name.start], &text[assigned.span.clone()]);
    let last_part = text[name.clone()].rsplit(|&byte| byte == b'.').next().unwrap_or_default();
    let is_call = assigned.tie == Tie::Call && !starts_with_any(last_part, "set Set with With");
    // A path with a digest, as in `registry/auth:5f2c...`.
    let is_digest = before.ends_with(b"/") && value.iter().all(u8::is_ascii_hexdigit);
    // Part of a longer name, as in `"AWS::IAM::AccessKey"` and `arn:aws:...:secret:shop-a1b2c3`.
    let is_part = before.ends_with(b"::") && starts_with_any(&text[name.end..], "\" '")
        || before.ends_with(b":") && text[name.end] == b':' && assigned.span.start == name.end + 1;
    // Prose about code, as in "pass `cmd.Out()`".
    let is_prose = assigned.tie == Tie::Loose
        && (is_one_of(last_part, "pass")
            || before.ends_with(b"/")
            || text[assigned.span.start - 1] == b'`' && !value::is_mixed(value));
    let is_folder = is_one_of(last_part, "PWD") && value.starts_with(b"/");
    is_folder || is_call || is_digest || is_part || is_prose || value.ends_with(b"()")
}

/// A GPG key's id, the token in a status badge's address, or the key of a page's search box.
fn is_public(text: &[u8], name: &[u8], assigned: &Assigned) -> bool {
    let (name, value) = (name.to_ascii_lowercase(), &text[assigned.span.clone()]);
    let digits = value.strip_prefix(b"0x").unwrap_or(value);
    let is_key_id = matches!(digits.len(), 16 | 40)
        && digits.iter().all(u8::is_ascii_hexdigit)
        && !contains_any(&name, "pass secret");
    let is_signer = contains_any(&name, "gpg pgp signingkey recv-key apt_key keyring")
        || contains_any(&name, "sign key")
            && !digits.iter().any(u8::is_ascii_lowercase)
            && contains_any(
                &around(text, assigned.span.start, 200).to_ascii_lowercase(),
                "gpg pgp keyserver signing",
            );
    let before = &text[..assigned.span.start];
    let address = &before[before.len() - run_back(before, 300, |byte| byte.is_ascii_graphic())..];
    let is_for_search = name == b"apikey"
        && value.len() == 32
        && contains_any(around(text, assigned.span.start, 200), "indexName docsearch");
    is_for_search
        || is_key_id && is_signer
        || contains_any(address, "badge shields.io .svg? .png?") && address.contains(&b'?')
}

/// Whether the name is a field of something like `Server=db;User Id=sa;Password=...`.
fn is_connection_string(text: &[u8], at: usize) -> bool {
    let before = &text[at - run_back(&text[..at], 200, |byte| byte != b'\n')..at];
    let line =
        [before, &text[at..][..run(&text[at..], 200, |byte| byte != b'\n')]].concat().to_ascii_lowercase();
    contains_any(&line, "server= source= host= jdbc: uid= database= dbname=")
        && !contains_any(&line, "=\" =' example")
        || contains_any(&line, ";password= ;pwd= &password=")
}

fn provider(name: &[u8], value: &[u8]) -> Option<&'static str> {
    let words = names::words(name);
    let joined = words.concat();
    let is_named = |mark: &str| match mark.len() {
        ..5 => words.iter().any(|word| word == mark.as_bytes()),
        _ => contains(&joined, mark),
    };

    let format = NAMED
        .iter()
        .find(|format| shape::fits_whole(format.shapes, value) && format.names.split(' ').any(is_named));
    format.map(|format| format.id)
}

fn is_more_than_a_word(value: &[u8], promise: Promise) -> bool {
    let has_digit = value.iter().any(u8::is_ascii_digit);
    let is_code = value.iter().any(|byte| matches!(byte, b'(' | b'[')) || value.contains(&b'.') && !has_digit;
    let is_place =
        value.contains(&b'.') && value.rsplit(|&byte| byte == b':').take(1).flatten().all(u8::is_ascii_digit);
    !is_code && !is_place && (promise == Promise::Password || has_digit && value.len() >= 8)
}

fn is_strong(value: &[u8], promise: Promise, assigned: &Assigned) -> bool {
    let is_plain = value.iter().all(|&byte| shape::Class::Any.holds(byte));
    let is_long_enough = match (promise, assigned.tie, assigned.edge) {
        (Promise::Perhaps, Tie::Firm, _) => {
            let is_base36 =
                shape::fits_whole("{lower 30-64}", value) && !value.iter().all(u8::is_ascii_hexdigit);
            is_plain && (24..=64).contains(&value.len()) && value::is_mixed(value) || is_base36
        }
        (Promise::Perhaps, ..) => false,
        (Promise::Key, tie, _) => {
            let is_token = value.iter().all(u8::is_ascii_alphanumeric)
                && (value.iter().any(u8::is_ascii_digit) || value.len() >= 24 && tie == Tie::Firm);
            value.len() >= 20 && (is_token || tie == Tie::Firm && is_plain && value::is_mixed(value))
        }
        (Promise::Password, Tie::Firm, _) => true,
        (Promise::Password, Tie::Cell, _) => value::is_mixed(value),
        (Promise::Secret, Tie::Firm, _) if value::is_mixed(value) && is_plain => value.len() >= 14,
        (Promise::Secret, Tie::Firm | Tie::Cell, _) => value.len() >= 16,
        (_, _, Edge::Quote) => value.len() >= 14,
        _ => is_plain && value.len() >= 20,
    };
    let has_bracket = value.iter().any(|byte| b"([{".contains(byte));
    let is_code = match assigned.edge {
        // What lies between two strings also stands between quotation marks.
        Edge::Quote => {
            matches!(value, [b',' | b')' | b';', ..] | [b'+', .., b'+'])
                || value.starts_with(b".concat(")
                || is_added_variable(value)
                || is_property(value)
        }
        Edge::LineEnd if value.len() >= 16 && value::is_mixed(value) => is_member_access(value),
        _ => has_bracket || is_member_access(value),
    };
    // Numbers and account addresses.
    let is_number = shape::fits_whole("0x{hex 40}|0x{url 1-24}", value);
    is_long_enough && !is_code && !is_number && !value::is_uuid(value) && value::is_strong(value)
}

/// As in `"Bad token: "+name)`.
fn is_added_variable(value: &[u8]) -> bool {
    let [b'+', rest @ ..] = value else { return false };
    let name = run(rest, LONGEST_NAME, |byte| byte.is_ascii_alphabetic() || b"_.$".contains(&byte));
    name > 0 && rest.get(name).is_some_and(|byte| b"),;".contains(byte))
}

/// The name of a setting, such as `fs.s3.kms.keyId`.
fn is_property(value: &[u8]) -> bool {
    let mut parts = value.split(|&byte| byte == b'.');
    let is_word = |part: &[u8]| part.len() < 12 && part.first().is_some_and(u8::is_ascii_lowercase);
    parts.clone().count() > 3 && parts.all(is_word)
}

fn is_member_access(value: &[u8]) -> bool {
    let mut parts = value.split(|byte| matches!(byte, b'.' | b':' | b'>'));
    parts.next().is_some_and(|first| first.len() < value.len() && !value::is_mixed(first))
        && parts.all(|part| part.len() < 12 || !value::is_random(part))
}
