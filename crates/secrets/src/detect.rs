//! One pass over a text: tries each rule where its literal stands, and settles overlaps.

use std::ops::Range;

use crate::bytes::{is_base64, run, run_back};
use crate::formats::{MARKED, Marked};
use crate::proof::Validity;
use crate::shape::{Bounds, Class};
use crate::{
    arguments, assignment, blocks, encoded, escaped, index, login, names, private_key, shape, value, wallet,
};
use Check::{Many, One};

/// Where a text comes from. Each setting needs less evidence for a finding than the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setting {
    /// A database, bytecode or an image. Only marked formats and private keys count, but they may touch
    /// the data beside them, as the columns of a SQLite row do.
    Binary,
    /// Full of digests or samples, as a lock file is: a name is no evidence.
    Generated,
    Source,
    /// A call's arguments or output: a token counts even if its checksum fails, and so does an unquoted
    /// password that is a word with digits.
    Arguments,
    /// A place where credentials are expected: weak passwords count too.
    Credentials,
    /// Text that will be stored or shown, where masking too much does no harm: made-up keys count too.
    Log,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Secret {
    pub rule: &'static str,
    pub span: Range<usize>,
}

/// What a match rests on. Of two that overlap, the stronger stays.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    Name,
    Position,
    /// A known format that is public by design, which silences weaker matches.
    Public,
    Format,
    KeyBlock,
}

pub struct Match {
    pub secret: Secret,
    pub evidence: Evidence,
}

impl Match {
    pub fn new(rule: &'static str, span: Range<usize>, evidence: Evidence) -> Self {
        Self { secret: Secret { rule, span }, evidence }
    }
}

/// A rule that a shape cannot express. It is tried wherever one of its literals stands.
pub struct Detector {
    pub literals: &'static str,
    check: Check,
}

/// Gets the text and the span of the literal.
#[derive(Clone, Copy)]
enum Check {
    One(fn(&[u8], Range<usize>, Setting) -> Option<Match>),
    Many(fn(&[u8], Range<usize>, Setting) -> Vec<Match>),
}

const fn detector(literals: &'static str, check: Check) -> Detector {
    Detector { literals, check }
}

pub const DETECTORS: &[Detector] = &[
    detector("PRIVATE KEY|Private-Lines:", One(private_key::armored)),
    detector("\"kty|'kty| kty:|<RSAKeyValue>", One(private_key::structured)),
    detector("://|:\\/\\/", One(login::in_url)),
    detector("@tcp(", One(login::in_data_source)),
    detector("Bearer |bearer |BEARER |Basic |basic ", One(login::in_header)),
    detector("?sig=|&sig=|;sig=", One(login::in_signed_url)),
    detector("Cookie|cookie|COOKIE", Many(login::in_cookies)),
    detector(arguments::OPTIONS, One(arguments::in_option)),
    detector("To-SecureString |to-securestring | pass:", One(arguments::after_phrase)),
    detector("IDENTIFIED|identified", One(arguments::in_grant)),
    detector(
        "sqlplus |sqlldr |expdp |impdp |rman |:thin:|:oci:|CONNECT |cx_Oracle.|oracledb.",
        One(arguments::in_oracle_login),
    ),
    detector("auth|Auth|Credential|.login", One(arguments::in_pair)),
    detector("kind: Secret|kind: \"Secret|\"kind\": \"Secret", Many(blocks::in_manifest)),
    detector("mnemonic|Mnemonic|MNEMONIC|phrase|Phrase|PHRASE|seed|Seed|SEED", One(wallet::after_label)),
    detector(
        "key|Key|KEY|secret|Secret|SECRET|token|Token|TOKEN|pass|Pass|PASS|pwd|Pwd|PWD|_pw|_PW|pw:|PW:|\
         pw=|PW=|psw|PSW|pssw|PSSW|pasw|PASW|-bearer|_BEARER|auth|Auth|AUTH|cred|Cred|CRED|_pat|_PAT|-pat|_api|_API|-api|PRIVATE|ACCESS",
        One(assignment::at_keyword),
    ),
    detector(names::PROVIDERS, One(assignment::at_keyword)),
];

/// No secret is longer, with the context that identifies it. Chunks of a stream must overlap by this much.
pub const LONGEST_SECRET: usize = 40 << 10;

/// Every secret in the text, in order and without overlaps.
pub fn find(text: &[u8], setting: Setting) -> Vec<Secret> {
    let mut matches = plain_matches(text, setting);
    if setting == Setting::Binary {
        return settle(matches);
    }
    matches.extend(blocks::in_tables(text, setting));
    escaped::each_line(text, |line| {
        let found = plain_matches(&line.text, setting).into_iter();
        matches.extend(
            found.map(|found| {
                Match::new(found.secret.rule, line.source_of(found.secret.span), found.evidence)
            }),
        );
    });
    encoded::each_text(text, |span, decoded| {
        if let Some(inner) = settle(plain_matches(decoded, setting.min(Setting::Arguments))).first() {
            matches.push(Match::new(inner.rule, span, Evidence::Position));
        }
    });
    settle(matches)
}

fn plain_matches(text: &[u8], setting: Setting) -> Vec<Match> {
    let mut matches = Vec::new();
    index::each_candidate(text, |at, row, shapes| {
        if let Some(format) = MARKED.get(row) {
            return matches.extend(marked(format, shapes, text, at, setting));
        }
        let literal = at..at + run(shapes, usize::MAX, |byte| byte != b'|');
        if text[at..].starts_with(&shapes[..literal.len()]) {
            match DETECTORS[row - MARKED.len()].check {
                One(check) => matches.extend(check(text, literal, setting)),
                Many(check) => matches.extend(check(text, literal, setting)),
            }
        }
    });
    matches.retain(|found| setting != Setting::Binary || found.evidence >= Evidence::Public);
    matches
}

fn marked(format: &Marked, shapes: &[u8], text: &[u8], at: usize, setting: Setting) -> Option<Match> {
    let shape::Fit { span, body } = shape::fit(shapes, text, at, Bounds::Word)
        .or_else(|| (setting == Setting::Binary).then(|| fit_between_fields(shapes, text, at))?)?;
    if is_inside_blob(text, &span) {
        return None;
    }
    let body = &text[body..span.end];
    let evidence = match format.proof.check(text, span.clone()) {
        Validity::Public => Evidence::Public,
        _ if setting < Setting::Log && value::is_made_up(body) || value::is_words(body) => return None,
        _ if setting == Setting::Binary && !value::is_dense(body) => return None,
        Validity::Holds => Evidence::Format,
        Validity::WrongChecksum if setting >= Setting::Arguments => Evidence::Format,
        Validity::WrongChecksum | Validity::Fails => return None,
    };
    Some(Match::new(format.id, span, evidence))
}

/// Binary formats store one field right after another, so a key there may have no word boundary.
/// That takes a mark of four characters, and neighbours too short to be encoded data.
fn fit_between_fields(shapes: &[u8], text: &[u8], at: usize) -> Option<shape::Fit> {
    const STRETCH: usize = 80;
    let fit = shape::fit(shapes, text, at, Bounds::Anywhere).filter(|_| shape::mark_length(shapes) >= 4)?;
    let sides = [
        &text[fit.span.start - run_back(&text[..fit.span.start], STRETCH, is_base64)..fit.span.start],
        &text[fit.span.end..][..run(&text[fit.span.end..], STRETCH, is_base64)],
    ];
    sides.iter().all(|side| side.len() < STRETCH).then_some(fit)
}

/// Long base64 data holds every short prefix by chance, after a `+` or `/` that looks like a word boundary.
fn is_inside_blob(text: &[u8], span: &Range<usize>) -> bool {
    // Names and paths are made of the URL-safe alphabet too, so that takes a longer stretch.
    let (class, stretch) = match text[..span.start] {
        [.., b'+' | b'/'] => (Class::Base64, 48),
        [.., b'-' | b'_'] => (Class::Url, 96),
        _ => return false,
    };
    let is_data = |byte| class.holds(byte) && byte != b'=';
    let beside = run_back(&text[..span.start], stretch, is_data) + run(&text[span.end..], stretch, is_data);
    beside >= stretch && text[span.clone()].iter().all(|&byte| class.holds(byte))
}

/// Keeps the strongest of overlapping matches, and drops public values.
fn settle(mut matches: Vec<Match>) -> Vec<Secret> {
    matches.sort_by_key(|found| found.secret.span.start);
    let mut kept: Vec<Match> = Vec::new();
    for found in matches {
        let rank = |found: &Match| (found.evidence, found.secret.span.len());
        match kept.last_mut() {
            Some(last) if found.secret.span.start < last.secret.span.end => {
                if rank(&found) > rank(last) {
                    *last = found;
                }
            }
            _ => kept.push(found),
        }
    }
    kept.into_iter().filter(|found| found.evidence != Evidence::Public).map(|found| found.secret).collect()
}
