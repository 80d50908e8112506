//! Credentials that their position gives away: in a URL, an authorization header or a cookie.

use std::ops::Range;

use crate::bytes::{around, contains_any, ends_with_any, run, run_back, starts_with_any};
use crate::detect::{Evidence, Match, Setting};
use crate::shape::Class;
use crate::{encoded, value};

pub const URL: &str = "url-password";
pub const HEADER: &str = "authorization-header";
pub const COOKIE: &str = "session-cookie";
pub const SIGNATURE: &str = "azure-sas-signature";

const LONGEST: usize = 2048;
const MOST_COOKIES: usize = 64;

pub fn in_url(text: &[u8], slashes: Range<usize>, setting: Setting) -> Option<Match> {
    let at_sign = slashes.end
        + memchr::memrchr(b'@', &text[slashes.end..][..run(&text[slashes.end..], LONGEST, in_login)])?;
    let (login, host) = (slashes.end..at_sign, &text[at_sign + 1..]);
    password_in(text, login.clone(), host, setting).or_else(|| {
        // Code hosts take a token in the user's place.
        let user = text[login.clone()].split(|&byte| byte == b':').next()?;
        let is_token = user.len() >= 32 && value::is_strong(user) && !value::is_stand_in(user, setting);
        (is_token && starts_with_any(host, "git bitbucket dev.azure"))
            .then(|| Match::new(URL, login.start..login.start + user.len(), Evidence::Position))
    })
}

/// Go's form of a database's address: `user:password@tcp(host)`.
pub fn in_data_source(text: &[u8], mark: Range<usize>, setting: Setting) -> Option<Match> {
    let start = mark.start - run_back(&text[..mark.start], LONGEST, in_login);
    password_in(text, start..mark.start, &text[mark.end..], setting)
}

fn in_login(byte: u8) -> bool {
    byte.is_ascii_graphic() && !b"/\"'`\\,".contains(&byte)
}

/// `host` is the text from the host's name on. A weak password counts only for a host that may be real.
fn password_in(text: &[u8], login: Range<usize>, host: &[u8], setting: Setting) -> Option<Match> {
    let colon = login.start + memchr::memchr(b':', &text[login.clone()])?;
    let (user, password) = (&text[login.start..colon], &text[colon + 1..login.end]);
    let host = &host[..run(host, LONGEST, |byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte))];
    let is_example = contains_any(host, "example") || ends_with_any(host, ".test .invalid");
    let is_nowhere = is_example
        || !host.contains(&b'.')
        || starts_with_any(host, "127. 0.0.0.0 host.")
        || host.ends_with(b".localhost");
    let counts = match setting {
        Setting::Log => !password.is_empty(),
        Setting::Credentials => is_chosen(password) || !is_nowhere && password.len() >= 4,
        _ => {
            value::is_strong(password)
                || !is_example && value::is_personal(password)
                || !is_nowhere && is_chosen(password)
        }
    };
    (counts && password != user && !value::is_stand_in(password, setting))
        .then(|| Match::new(URL, colon + 1..login.end, Evidence::Position))
}

pub fn in_header(text: &[u8], scheme: Range<usize>, setting: Setting) -> Option<Match> {
    let rest = &text[scheme.end..];
    let token = &rest[..run(rest, LONGEST, |byte| Class::Any.holds(byte))];
    let counts = if text[scheme.clone()].eq_ignore_ascii_case(b"basic ") {
        let login = encoded::decode_text(token)?;
        is_chosen(&login[memchr::memchr(b':', &login)? + 1..]) || setting == Setting::Log
    } else {
        let is_word =
            || encoded::decode_text(token).is_some_and(|text| text.iter().all(u8::is_ascii_lowercase));
        token.len() >= 16 && value::is_strong(token) && !is_word()
            || setting == Setting::Log && is_chosen(token)
    };
    (counts && !value::is_stand_in(token, setting))
        .then(|| Match::new(HEADER, scheme.end..scheme.end + token.len(), Evidence::Position))
}

/// The `sig` of an Azure shared access signature or a Power Automate webhook.
pub fn in_signed_url(text: &[u8], name: Range<usize>, setting: Setting) -> Option<Match> {
    let length = run(&text[name.end..], LONGEST, |byte| Class::Any.holds(byte) || byte == b'%');
    let signature = &text[name.end..name.end + length];
    let is_azure = contains_any(around(text, name.start, 400), "sv=20 sv=1. &se= ;se=");
    (is_azure && length >= 40 && value::is_strong(signature) && !value::is_stand_in(signature, setting))
        .then(|| Match::new(SIGNATURE, name.end..name.end + length, Evidence::Position))
}

/// The session cookies in a `Cookie` or `Set-Cookie` header, or after `--cookie`.
pub fn in_cookies(text: &[u8], label: Range<usize>, setting: Setting) -> Vec<Match> {
    let (mut found, mut at) = (Vec::new(), label.end);
    at += run(&text[at..], 8, |byte| b":= ,\"'\\".contains(&byte));
    let in_value = |byte: u8| byte.is_ascii_graphic() && !b";\"'`\\,".contains(&byte);
    for _ in 0..if at > label.end { MOST_COOKIES } else { 0 } {
        let name = &text[at..][..run(&text[at..], 64, |byte| Class::Url.holds(byte) || byte == b'.')];
        if text.get(at + name.len()) != Some(&b'=') {
            break;
        }
        at += name.len() + 1;
        let (name, value) = (name.to_ascii_lowercase(), &text[at..][..run(&text[at..], LONGEST, in_value)]);
        if contains_any(&name, "sess sid auth token jwt remember login")
            && !contains_any(&name, "csrf xsrf")
            && value.len() >= 20
            && value::is_strong(value)
            && !value::is_stand_in(value, setting)
        {
            found.push(Match::new(COOKIE, at..at + value.len(), Evidence::Position));
        }
        at += value.len();
        at += run(&text[at..], 2, |byte| b"; ".contains(&byte));
    }
    found
}

/// Whether a password has digits or is random, unlike the plain word in a manual's example.
fn is_chosen(password: &[u8]) -> bool {
    let has = |test: fn(&u8) -> bool| password.iter().any(test);
    value::is_strong(password)
        || password.len() >= 6 && value::is_mixed(password)
        || password.len() >= 7 && has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)
}
