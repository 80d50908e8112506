//! Passwords that a command or a function takes in a fixed position, with no name beside them.

use std::ops::Range;

use crate::bytes::{contains, contains_any, is_blank, run, run_back};
use crate::detect::{Evidence, Match, Setting};
use crate::{assignment, syntax, value};

pub const ID: &str = "command-password";

/// How far before its option a program's name is looked for.
const COMMAND_REACH: usize = 240;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// `-p PASSWORD`, or `-pPASSWORD`.
    Value,
    /// Only `-pPASSWORD`: after a space, the next word is something else.
    Attached,
    /// `USER:PASSWORD`, with this separator.
    Login(u8),
}

pub const OPTIONS: &str = " -u |\n-u | --user | --user=| --proxy-user | -p| -a | -P | -w | -b | --body| -U ";

/// The form in which the command takes a password after the option. `_` stands for a space.
fn form_of(option: &[u8], command: &[u8]) -> Option<Form> {
    let plain = |byte: &u8| if *byte == b' ' { b'_' } else { byte.to_ascii_lowercase() };
    let command: Vec<_> = command.iter().map(plain).collect();
    let runs = |programs| contains_any(&command, programs);
    match option.trim_ascii() {
        b"-u" | b"--user" | b"--user=" | b"--proxy-user" if runs("curl") => Some(Form::Login(b':')),
        b"-a" if runs("http_ https_ xh_") => Some(Form::Login(b':')),
        b"-U" if runs("smbclient rpcclient") => Some(Form::Login(b'%')),
        b"-p"
            if command.ends_with(b"sshpass")
                || runs("_login_- _login_ psexec mongosh_ mongodump mongorestore mongo_-") =>
        {
            Some(Form::Value)
        }
        b"-p" if runs("mysql mariadb 7z_ 7za_ unrar_") => Some(Form::Attached),
        b"-a" if runs("redis-cli valkey-cli redis-benchmark") => Some(Form::Value),
        b"-P" if runs("sqlcmd bcp_ zip_ mosquitto_ ipmitool") => Some(Form::Value),
        b"-w" if runs("ldapsearch ldapadd ldapmodify ldapwhoami add-generic-password") => Some(Form::Value),
        b"-b" | b"--body" if runs("gh_secret_set") => Some(Form::Value),
        _ => None,
    }
}

/// `curl -u user:password`, `mysql -ppassword`, `redis-cli -a password`.
pub fn in_option(text: &[u8], option: Range<usize>, setting: Setting) -> Option<Match> {
    let before = &text[option.start.saturating_sub(COMMAND_REACH)..option.start];
    // A line goes on with the command above it only after a backslash.
    let ends_command = |at: &usize| match before[*at] {
        b'\n' => !before[..*at].trim_ascii_end().ends_with(b"\\"),
        b'|' | b';' | b'&' => {
            before[*at..].iter().filter(|&&byte| syntax::is_quote(byte)).count() % 2 == 0
                && before.get(at + 1) == Some(&b' ')
        }
        _ => false,
    };
    let command = &before[(0..before.len()).rfind(ends_command).map_or(0, |at| at + 1)..];
    let form = form_of(&text[option.clone()], command)?;
    if form == Form::Attached && text.get(option.end) == Some(&b' ') {
        return None;
    }
    let mut span = word_at(text, option.end + run(&text[option.end..], 1, |byte| byte == b'='));
    if let Form::Login(separator) = form {
        span.start += memchr::memchr(separator, &text[span.clone()])? + 1;
        // The password may have quotation marks of its own.
        if span.is_empty() && text.get(span.end).copied().is_some_and(syntax::is_quote) {
            span = word_at(text, span.end);
        }
    }
    password(ID, text, span, setting)
}

/// `ConvertTo-SecureString "password" -AsPlainText`, and OpenSSL's `-passin pass:password`.
pub fn after_phrase(text: &[u8], phrase: Range<usize>, setting: Setting) -> Option<Match> {
    let mut span = word_at(text, phrase.end);
    for _ in 0..3 {
        if text[span.clone()].starts_with(b"-") {
            span = word_at(text, span.end);
        }
    }
    password(ID, text, span, setting)
}

/// SQL's `IDENTIFIED [WITH plugin] BY password`.
pub fn in_grant(text: &[u8], keyword: Range<usize>, setting: Setting) -> Option<Match> {
    let next =
        |span: &Range<usize>| Some(word_at(text, span.end + run(&text[span.end..], 1, syntax::is_quote)));
    let mut words = std::iter::successors(Some(keyword), next).take(5);
    words.find(|span| text[span.clone()].eq_ignore_ascii_case(b"by"))?;
    password(assignment::PASSWORD, text, words.next()?, setting)
}

/// Oracle's `user/password@service`, after a client's name or a JDBC prefix.
pub fn in_oracle_login(text: &[u8], client: Range<usize>, setting: Setting) -> Option<Match> {
    let line = &text[client.end..][..run(&text[client.end..], 160, |byte| byte != b'\n')];
    let at_sign = memchr::memchr(b'@', line)?;
    let slash = memchr::memrchr(b'/', &line[..at_sign])?;
    let user = run_back(&line[..slash], 64, |byte| byte.is_ascii_alphanumeric() || b"_$#".contains(&byte));
    let is_login = user > 0
        && line[..slash - user].last().is_none_or(|byte| b" =\"'".contains(byte))
        && !line[slash..at_sign].contains(&b' ');
    let quoted = run(&line[slash + 1..], 1, syntax::is_quote);
    let span = client.end + slash + 1 + quoted..client.end + (at_sign - quoted).max(slash + 1 + quoted);
    password(ID, text, span, setting).filter(|_| is_login)
}

/// `auth=("user", "password")`, `NetworkCredential("user", "password")`, `smtp.login("user", "password")`.
pub fn in_pair(text: &[u8], name: Range<usize>, setting: Setting) -> Option<Match> {
    let mut at = name.end + run(&text[name.end..], 12, |byte| byte.is_ascii_alphabetic());
    at += run(&text[at..], 6, |byte| b" =:>\"'".contains(&byte));
    if !matches!(text.get(at), Some(b'(' | b'[')) {
        return None;
    }
    let comma = at + run(&text[at..], 120, |byte| !b",)]{".contains(&byte));
    let start = comma + 1 + run(text.get(comma + 1..)?, 80, |byte| byte.is_ascii_whitespace());
    if text[comma] != b',' || !text.get(start).copied().is_some_and(syntax::is_quote) {
        return None;
    }
    let span = word_at(text, start);
    let after = &text[span.end..][..run(&text[span.end..], 40, |byte| !b")]".contains(&byte))];
    let is_last =
        after.first().copied().is_some_and(syntax::is_quote) && !after.iter().any(u8::is_ascii_alphanumeric);
    let is_scope = contains(&text[span.clone()], ":") && !value::is_mixed(&text[span.clone()]);
    password(assignment::PASSWORD, text, span, setting).filter(|_| is_last && !is_scope)
}

/// The next word, without its quotation marks.
fn word_at(text: &[u8], at: usize) -> Range<usize> {
    let at = at + run(&text[at..], 40, is_blank);
    let opening = run(&text[at..], 5, |byte| syntax::is_quote(byte) || byte == b'\\');
    let in_word = |byte: u8| {
        byte.is_ascii_graphic()
            && !syntax::is_quote(byte)
            && byte != b'\\'
            && (opening > 0 || !b";)".contains(&byte))
    };
    at + opening..at + opening + run(&text[at + opening..], 400, in_word)
}

fn password(rule: &'static str, text: &[u8], span: Range<usize>, setting: Setting) -> Option<Match> {
    let password = &text[span.clone()];
    // A port is given with `-p` too.
    let is_word = password.len() >= 6 && password.iter().any(u8::is_ascii_alphabetic) && password[0] != b'-';
    let counts =
        value::is_strong(password) || value::is_personal(password) || setting == Setting::Log && is_word;
    (counts && !password.starts_with(b"--") && !value::is_stand_in(password, setting))
        .then(|| Match::new(rule, span, Evidence::Position))
}
