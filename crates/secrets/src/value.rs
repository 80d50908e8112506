//! Tells a value that a machine drew at random from what people write in its place.

use percent_encoding::percent_decode;

use crate::bytes::{contains, contains_any, ends_with_any, is_one_of, run, starts_with_any};
use crate::{Setting, encoded, shape};

/// Words that mark a placeholder. Each is long enough that a random key hardly ever holds it.
const STAND_IN_WORDS: &str = "example sample placeholder changeme change_me change-me changeit replace redacted \
    dummy your_ your- yourkey yourapi yourtoken yourpass yoursecret insert xxxxx ***** ..... notreal not-a-real \
    not_a_real foobar deadbeef fake_ fake- _fake -fake fakekey faketoken _here -here a1b2c3 1a2b3c abc123xyz";

/// Parts of keys that vendors and standards print in their manuals, or build into emulators.
const DOCUMENTED: &str = "4eC39HqLyjWDarjtT1zdp7dc BQokikJOvBiI2HlWgH4olfQ2 16C7e42F292c6912E7710c83 \
    Eby8vdM02xNOcqFlqUwJPLlm C2y6yDjf5/R+ob0N8A7Cgv30 2YotnFZFEjr1zCsicMWpAA tGzv3JOkF0XG5Qx2TlKWIA \
    mF_9.B5f-4.1JqM 7Fjfp0ZBr1KtDRbnfVdmIw gX1fBat3bV dBjftJeZ4CVP-mB92K27uhbU dGhlIHNhbXBsZSBub25jZQ \
    QWxhZGRpbjpvcGVu \
    ac0974bec39a17e36ba4a6b4 59c6995e998f97a5a0044966 123e4567-e89b- 550e8400-e29b- f47ac10b-58cc- 3fa85f64-5717-";

/// Keys that are meant to be seen, digests, and what is already encrypted.
const HARMLESS_STARTS: &str = "pk_live_ pk_test_ pk.eyJ phc_ sb_publishable_ pub- ssh- ecdsa- AAAAB3Nza AAAAC3Nza \
    AAAAE2Vj age1 MIIBIjAN MIGfMA0 MFkwEw MCowBQ LS0tLS1CRUdJTiBDRVJU LS0tLS1CRUdJTiBQVUJM sha1 sha256 sha384 \
    sha512 SHA256: md5 h1: pbkdf2 scrypt: argon2 {SHA {SSHA {bcrypt {cipher ENC[ ENC( encrypted: vault: AQICAH \
    U2FsdGVk op:// arn: urn: data: file: env:";

const COMMON_PASSWORDS: &str = "pass pwd pw secret token key admin root user guest test testing demo default \
    postgres mysql redis mongo rabbitmq none null nil true false empty string required optional undefined \
    foo bar baz abc xyz qwerty letmein dev development local localhost x-oauth-basic";

/// For each letter, the letters that often follow it in English words and in program names.
const FOLLOWERS: &str = "bcdfgiklmnprstuvwxy aeijlorsuy acehiklortuy adeiorsuy acdefgilmnpqrstvwxy aefilortu \
    aehilnorsu aeiortu abcdefglmnoprstvxz aeosu eins adeilostuy abeimopsu acdefgiknostuvy bcdfgiklmnoprstuvw \
    aehiloprstu u acdegikmnorstuvy acehiklopstuy acehilorstuy abcdefgilmnprst aeio aehinors eipt elmnpst aeio";

/// Whether a key-like value was typed by a person or copied from a manual.
pub fn is_made_up(value: &[u8]) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_step = |pair: &[u8]| matches!(pair[1].wrapping_sub(pair[0]), 0 | 1);
    let steps = lower.windows(3).filter(|three| is_step(&three[..2]) && is_step(&three[1..])).count();
    steps * 5 > value.len() * 2
        || (1..=8).any(|period| value.len() >= period * 3 && value[period..] == value[..value.len() - period])
        || contains_any(&lower, STAND_IN_WORDS)
        || contains_any(value, DOCUMENTED)
}

/// Whether a value is a placeholder, a reference to a secret, or something public or encrypted.
pub fn is_stand_in(value: &[u8], setting: Setting) -> bool {
    if setting == Setting::Log {
        return is_reference(value) || is_one_of(value, COMMON_PASSWORDS);
    }
    let hides_stand_in = |text: Vec<u8>| {
        let password = text.trim_ascii().rsplit(|&byte| byte == b':').next().unwrap_or_default();
        let is_jwt_header =
            text.starts_with(b"{") && contains_any(&text, "\"alg\"") && !contains_any(&text, "\"k\" \"d\"");
        is_made_up(&text) || is_common_password(password) || text.contains(&b' ') || is_jwt_header
    };
    is_reference(value)
        || is_made_up(value)
        || is_common_password(value)
        || starts_with_any(value, HARMLESS_STARTS)
        || is_leetspeak(value)
        || is_unsigned_jwt(value)
        || is_escaped_stand_in(value)
        || is_public_or_sealed(value)
        || encoded::decode_text(
            value
                .split(|&byte| byte == b'.')
                .next()
                .filter(|head| head.len() + 4 >= value.len())
                .unwrap_or(value),
        )
        .is_some_and(hides_stand_in)
}

/// CI names a cache by its system and a digest of its inputs, as in `Linux-cargo-DIGEST`.
pub fn is_cache_key(value: &[u8]) -> bool {
    let mut parts = value.rsplit(|&byte| byte == b'-');
    parts.next().is_some_and(|digest| shape::fits_whole("{hex 8-64}", digest))
        && parts.any(|part| is_one_of(part, "linux macos darwin windows ubuntu"))
}

/// A JWT whose signature is missing or is a word opens nothing.
fn is_unsigned_jwt(value: &[u8]) -> bool {
    let token = value.rsplit(|&byte| byte == b':').next().unwrap_or(value);
    let parts: Vec<_> = token.split(|&byte| byte == b'.').collect();
    let is_header = |text: Vec<u8>| contains(&text, "\"alg\"");
    (parts.len() == 2 || parts.len() == 3 && (parts[2].is_empty() || is_words(parts[2])))
        && token.starts_with(b"eyJ")
        && encoded::decode_text(parts[0]).is_some_and(is_header)
}

/// Percent-encoding makes `p%40ssword` or `%24%7BTOKEN%7D` look random.
fn is_escaped_stand_in(value: &[u8]) -> bool {
    let is_escape = |rest: &[u8]| rest.len() >= 2 && rest[..2].iter().all(u8::is_ascii_hexdigit);
    let plain: Vec<u8> = percent_decode(value).collect();
    plain.len() < value.len()
        && value.split(|&byte| byte == b'%').skip(1).all(is_escape)
        && (is_reference(&plain)
            || plain.split(|byte| !byte.is_ascii_alphanumeric()).all(is_common_password)
            || is_common_password(&plain)
            || plain.contains(&b' ')
            || plain.iter().filter(|byte| byte.is_ascii_alphanumeric()).count() < 4)
}

/// A P-256 public key as Web Push (VAPID) writes it, a certificate, or a Kubernetes sealed secret.
fn is_public_or_sealed(value: &[u8]) -> bool {
    encoded::decode(value).is_some_and(|bytes| match bytes[..] {
        [4, ..] => bytes.len() == 65,
        [0x30, 0x82, _, _, 0x30, 0x82, ..] => true,
        [1 | 2, 0, ..] => bytes.len() > 256,
        _ => false,
    })
}

/// The value in small letters, with the digits and signs that stand for letters replaced by those.
fn without_leetspeak(value: &[u8]) -> Vec<u8> {
    let letter = |byte: &u8| match byte.to_ascii_lowercase() {
        b'0' => b'o',
        b'1' => b'i',
        b'3' => b'e',
        b'4' | b'@' => b'a',
        b'5' | b'$' => b's',
        b'7' => b't',
        other => other,
    };
    value.iter().map(letter).collect()
}

/// A placeholder such as `y0ur_s3cr3t_k3y`.
fn is_leetspeak(value: &[u8]) -> bool {
    let plain = without_leetspeak(value);
    let is_hidden = |word: &str| contains(&plain, word) && !contains(&value.to_ascii_lowercase(), word);
    value.len() <= 48
        && STAND_IN_WORDS
            .split(' ')
            .chain(["secret", "passw", "token"])
            .filter(|word| word.len() >= 5)
            .any(is_hidden)
}

/// A word with digits or signs, as a person chooses for a real password and a manual does not.
pub fn is_personal(password: &[u8]) -> bool {
    let count = |test: fn(&u8) -> bool| password.iter().filter(|byte| test(byte)).count();
    let is_varied =
        count(u8::is_ascii_digit) >= 2 || has_sign(password) && (is_mixed(password) || password.len() >= 12);
    (8..=40).contains(&password.len())
        && is_varied
        && count(u8::is_ascii_alphabetic) >= 4
        && !password.iter().any(|byte| b"([{/:=".contains(byte))
        && !contains_any(
            &without_leetspeak(password),
            "pass pwd secret test admin user root demo dev local strong",
        )
        && !contains_any(password, "123 000")
}

/// Whether it has one of the signs that a password rule asks for, and is no address or expression.
pub fn has_sign(value: &[u8]) -> bool {
    let is_sign = |byte: &u8| b"!@#$%&*".contains(byte);
    value.first().is_some_and(|first| first.is_ascii_alphanumeric() || *first == b'!')
        && value.iter().any(is_sign)
        && value.iter().all(|byte| byte.is_ascii_alphanumeric() || is_sign(byte))
}

/// A variable, a template's slot, a pattern, a path or an address.
fn is_reference(value: &[u8]) -> bool {
    let is_variable = |name: &[u8]| name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    match value {
        [b'$', name @ ..] if is_variable(name) && !(is_mixed(name) && is_random(name)) => true,
        // Strings with variables in them, as in `"$user:$password"` and `"$login[1]"`.
        [b'$', b'a'..=b'z', rest @ ..] if contains_any(rest, ":$ ]:") || rest.ends_with(b"]") => true,
        [b'$', b'0'..=b'9', b'$', ..] | [b'$', b'2', _, b'$', ..] => true,
        [b'<', .., b'>'] | [b'{', .., b'}'] | [b'[', .., b']'] | [b'%', .., b'%'] | [b'@', .., b'@'] => true,
        [b'[', .., b']', b'+' | b'*'] => true,
        [b'/', ..]
            if !is_random(value) || starts_with_any(value, "/tmp/ /run/ /var/ /home/ /Users/ /private/") =>
        {
            true
        }
        _ => {
            has_slot(value)
                || is_alternation(value)
                || has_tag(value)
                || contains_any(value, ":// ...")
                || starts_with_any(value, "./ ../ ~/ %s {} $argon $pbkdf $scrypt $apr1 $env: $ANSIBLE")
                || ends_with_any(value, ".pem .key .json .txt .crt .p12 .jks .yml .yaml .com .js .html .png")
        }
    }
}

/// A template slot such as `${name}`. The opening alone proves nothing, since generated passwords hold such signs.
fn has_slot(value: &[u8]) -> bool {
    (0..value.len()).filter(|&at| starts_with_any(&value[at..], "${ $( {{ #{ <% %(")).any(|at| {
        let rest = &value[at + 2..];
        let name = run(rest, usize::MAX, |byte| byte.is_ascii_alphanumeric() || b"_.-={".contains(&byte));
        rest.get(name).is_none_or(|byte| b")}:[|(/".contains(byte)) && !is_strong(&rest[..name])
    })
}

/// A pattern's choices, as in `pass|token|secret|key`.
fn is_alternation(value: &[u8]) -> bool {
    memchr::memchr_iter(b'|', value).count() * 8 > value.len().max(23)
}

/// As in `prefix-<your-id>`.
fn has_tag(value: &[u8]) -> bool {
    let is_tag = |rest: &[u8]| {
        let name = run(rest, usize::MAX, |byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        name >= 2 && rest.get(name) == Some(&b'>')
    };
    value.split(|&byte| byte == b'<').skip(1).any(is_tag)
}

fn is_common_password(value: &[u8]) -> bool {
    let end = value.iter().rposition(u8::is_ascii_alphabetic).map_or(0, |last| last + 1);
    let stem = without_leetspeak(&value[..end]);
    is_one_of(&stem, COMMON_PASSWORDS)
        || contains_any(&stem, "password passwd secret testpass mypass")
            && !value.iter().any(u8::is_ascii_digit)
        || is_one_of(&stem, "password passwd mypassword testpassword mysecret testpass")
}

pub fn is_uuid(value: &[u8]) -> bool {
    shape::fits_whole("{hex 8}-{hex 4}-{hex 4}-{hex 4}-{hex 12}", value)
}

/// Whether it has capitals, small letters and digits.
pub fn is_mixed(value: &[u8]) -> bool {
    [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit]
        .iter()
        .all(|test| value.iter().any(test))
}

/// Whether it is long and varied enough to be a key or a generated password.
pub fn is_strong(value: &[u8]) -> bool {
    let has = |test: fn(&u8) -> bool| value.iter().any(test);
    let shortest = match (has(u8::is_ascii_digit), has(u8::is_ascii_uppercase), has(u8::is_ascii_lowercase)) {
        (_, false, false) => return false,
        (true, true, true) if has_sign(value) => 8,
        (true, ..) => 10,
        (false, true, true) => 12,
        // Google's app passwords.
        (false, false, true) if value.len() == 16 && value.iter().all(u8::is_ascii_lowercase) => 16,
        (false, ..) => 24,
    };
    value.len() >= shortest && is_random(value)
}

pub fn is_random(value: &[u8]) -> bool {
    let mut seen = [false; 256];
    value.iter().for_each(|&byte| seen[usize::from(byte)] = true);
    let distinct = seen.iter().filter(|&&seen| seen).count();
    distinct >= (value.len() / 2).min(7) && wordiness(value) < 0.58
}

/// Random, and without the repeats and small steps of pixels, samples and lookup tables.
pub fn is_dense(value: &[u8]) -> bool {
    let near = value.array_windows().filter(|[first, second]| first.abs_diff(*second) <= 2).count();
    is_random(value) && near * 2 < value.len()
}

pub fn is_words(value: &[u8]) -> bool {
    wordiness(value) > 0.75 && value.iter().any(u8::is_ascii_alphabetic)
}

/// The share of neighbouring characters that read as part of a word: about 0.25 in a random key and
/// 0.9 in a name. Pairs of digits, and separators, count neither way.
fn wordiness(value: &[u8]) -> f32 {
    let (mut natural, mut counted) = (0, 0);
    for (at, &[first, second]) in value.array_windows().enumerate() {
        let is_separator = |byte: u8| matches!(byte, b'_' | b'-' | b'.' | b'/' | b':' | b' ');
        if is_separator(first) || is_separator(second) || first.is_ascii_digit() && second.is_ascii_digit() {
            continue;
        }
        let is_hump = first.is_ascii_lowercase() && second.is_ascii_uppercase();
        let opens_word = |rest: &[u8]| rest.iter().all(u8::is_ascii_lowercase);
        if is_hump && value.get(at + 2..at + 4).is_some_and(opens_word) {
            continue;
        }
        counted += 1;
        natural += u32::from(!is_hump && follows(first, second));
    }
    if counted == 0 { 1.0 } else { natural as f32 / counted as f32 }
}

fn follows(first: u8, second: u8) -> bool {
    const SETS: [u32; 26] = {
        let (mut sets, mut letter, mut at) = ([0; 26], 0, 0);
        while at < FOLLOWERS.len() {
            match FOLLOWERS.as_bytes()[at] {
                b' ' => letter += 1,
                follower => sets[letter] |= 1 << (follower - b'a'),
            }
            at += 1;
        }
        sets
    };
    let place = |byte: u8| byte.to_ascii_lowercase() - b'a';
    first.is_ascii_alphabetic()
        && second.is_ascii_alphabetic()
        && SETS[usize::from(place(first))] & (1 << place(second)) != 0
}
