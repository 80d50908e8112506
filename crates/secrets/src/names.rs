//! What a variable's name says about its value.

use crate::bytes::{ends_with_any, is_one_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Promise {
    Password,
    Secret,
    /// A key for something that we do not know: `weather_key`.
    Key,
    /// The name is as often used for something harmless: `key`, `token_a`.
    Perhaps,
}

impl Promise {
    /// Whether the name alone says that the value is a secret.
    pub fn is_firm(self) -> bool {
        matches!(self, Self::Password | Self::Secret)
    }
}

/// Just before `key`, these make it a secret one.
const SECRET_KEYS: &str = "api access secret private priv auth authentication signing sign encryption encrypt crypt master app \
    application client consumer license licence account service admin session hmac jwt aes subscription shared \
    deploy write server webhook cookie storage integration";

/// Anywhere in a name, these say that the value is no secret.
const NOT_SECRET: &str = "public pub publishable example sample fake dummy mock placeholder invalid expected \
    hashed encrypted sealed anon csrftoken";

/// Just before `key` or `token`, these name a use that is not secret.
const OTHER_USES: &str = "cache primary foreign sort partition row index idempotency site search websocket host \
    gpg pgp page next prev continuation pagination cursor sync resume cancel cancellation csrf xsrf form object \
    routing lookup map translation unique project verification verify verifier commit content file hash item \
    node record entity resource dedupe dedup lock build asset blob tile react query group";

/// After the telling word, these make the value a fact about a secret.
const ABOUT: &str = "id ids name names path file filename dir url uri endpoint host type kind hash digest sha \
    md checksum fingerprint thumbprint length len size count limit ttl expiry expires timeout field label text \
    prefix suffix pattern regex format header param ref arn version algorithm alg method mode policy error \
    message msg hint prompt address addr chars charset alphabet salt user username domain provider class code \
    sock socket port namespace email region bucket";

/// After the telling word, these change nothing.
const QUALIFIERS: &str = "value val string str data base b hex raw plain prod production live staging stage dev \
    test old new current primary secondary backup v";

/// Services whose bare name labels a key, as in a table of keys. Their keys carry no mark.
pub const PROVIDERS: &str =
    "assemblyai|clarifai|cohere|deepgram|mistral|openweather|postmark|sonar.login|sonarLogin";

pub fn promise(name: &[u8]) -> Option<Promise> {
    let words = words(name);
    let Some(at) = words.iter().rposition(|word| telling(word).is_some()) else {
        let labels_key = ends_with_any(name, "PRIVATE ACCESS _api _API -api")
            || PROVIDERS.split('|').any(|provider| name.ends_with(provider.as_bytes()));
        return labels_key.then_some(Promise::Key);
    };
    let (before, after) = (words[..at].last().map_or(&[][..], Vec::as_slice), &words[at + 1..]);
    if words.iter().any(|word| is_one_of(word, NOT_SECRET)) || after.iter().any(|word| is_one_of(word, ABOUT))
    {
        return None;
    }
    let is_constant = at > 0 && !name.iter().any(u8::is_ascii_lowercase);
    let promise = match telling(&words[at])? {
        _ if is_one_of(&words[at], "key token") && is_one_of(before, OTHER_USES) => return None,
        // `WebSocket` falls into two words.
        _ if words[at] == b"key" && words[..at].ends_with(&[b"web".to_vec(), b"socket".to_vec()]) => {
            return None;
        }
        // `PAT` is a personal access token or a pattern.
        Promise::Perhaps if words[at] == b"pat" => Promise::Key,
        Promise::Perhaps if is_one_of(before, SECRET_KEYS) || is_constant => Promise::Secret,
        Promise::Perhaps if (at > 0 || name == b"KEY") && !is_one_of(&words[at], "keys tokens") => {
            Promise::Key
        }
        promise => promise,
    };
    Some(if after.iter().all(|word| is_one_of(word, QUALIFIERS)) { promise } else { Promise::Perhaps })
}

/// Whether a JSON field holds a secret by its name, which is enough to keep it out of a log.
pub fn is_secret_field(name: &str) -> bool {
    let joined = name.replace(['-', '_'], "").to_ascii_lowercase();
    ends_with_any(joined.as_bytes(), "password passwd secret token apikey cookie")
        || promise(name.as_bytes()).is_some_and(Promise::is_firm)
}

/// The name that describes a JSON field's value. A field such as `value` takes it from a `name` or a
/// `key` beside it, or else from the field that holds them.
pub fn field_name<'a>(parent: &'a str, field: &'a str, sibling: impl Fn(&str) -> Option<&'a str>) -> &'a str {
    match is_one_of(field.as_bytes(), "value values default") {
        true => ["name", "Name", "key", "Key"].into_iter().find_map(sibling).unwrap_or(parent),
        false => field,
    }
}

/// Whether a UUID under this name is a credential. Most are ids, or make a request idempotent.
pub fn takes_uuid(name: &[u8]) -> bool {
    match &words(name)[..] {
        [.., kind, last] if last == b"token" => !is_one_of(kind, "client request update action change task"),
        [only] => only != b"token" && only != b"key",
        _ => true,
    }
}

/// Whether the name is that of a user, an address or another fact that is no secret.
pub fn describes_something_else(name: &[u8]) -> bool {
    let words = words(name);
    words.last().is_some_and(|last| is_one_of(last, ABOUT) || is_one_of(last, "database db crt cert env"))
        || words.iter().any(|word| is_one_of(word, NOT_SECRET))
}

/// Whether a word before `key` or `token` in prose belongs to the name, as in "API key" and "public key".
pub fn qualifies(word: &[u8]) -> bool {
    [SECRET_KEYS, NOT_SECRET, OTHER_USES].iter().any(|list| is_one_of(word, list))
}

/// What a word promises by itself.
fn telling(word: &[u8]) -> Option<Promise> {
    if ends_with_any(word, "password passwd passphrase userpwd")
        || is_one_of(
            word,
            "pass pwd pswd psswd pswrd pasword pw dbpass mysqlpass pgpass storepass keypass requirepass masterauth sshpass",
        )
    {
        Some(Promise::Password)
    } else if ends_with_any(word, "secret token credential credentials")
        || is_one_of(word, "auth authentication authorization bearer creds secrets")
        || word.strip_suffix(b"key").is_some_and(|kind| ends_with_any(kind, SECRET_KEYS))
    {
        Some(Promise::Secret)
    } else {
        is_one_of(word, "key keys tokens pat").then_some(Promise::Perhaps)
    }
}

/// The name's words in small letters: `dbPassword2` and `DB_PASSWORD` both give `db`, `password`.
pub fn words(name: &[u8]) -> Vec<Vec<u8>> {
    let same_word = |first: &u8, second: &u8| {
        first.is_ascii_alphabetic()
            && second.is_ascii_alphabetic()
            && !(first.is_ascii_lowercase() && second.is_ascii_uppercase())
    };
    name.chunk_by(same_word)
        .filter(|word| word[0].is_ascii_alphabetic())
        .map(<[u8]>::to_ascii_lowercase)
        .collect()
}
