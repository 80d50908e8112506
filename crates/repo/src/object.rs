//! Git's objects and their ids, for both of its hash functions.

use std::fmt;
use std::io::{self, Read};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha2::Digest;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum HashKind {
    Sha1,
    Sha256,
}

impl HashKind {
    /// The bytes in an id.
    pub fn width(self) -> usize {
        match self {
            Self::Sha1 => 20,
            Self::Sha256 => 32,
        }
    }

    /// The id of a blob with this content, which is `size` bytes long.
    pub fn blob_id(self, size: u64, content: impl Read) -> io::Result<ObjectId> {
        self.digest(format!("blob {size}\0").as_bytes().chain(content))
    }

    pub fn digest(self, content: impl Read) -> io::Result<ObjectId> {
        fn with<D: Digest>(mut content: impl Read) -> io::Result<ObjectId> {
            let (mut hasher, mut buffer) = (D::new(), [0; 16 << 10]);
            loop {
                match content.read(&mut buffer)? {
                    0 => return Ok(ObjectId::from_bytes(&hasher.finalize())),
                    length => hasher.update(&buffer[..length]),
                }
            }
        }
        match self {
            Self::Sha1 => with::<sha1::Sha1>(content),
            Self::Sha256 => with::<sha2::Sha256>(content),
        }
    }
}

/// Shown in hexadecimal.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId {
    bytes: [u8; 32],
    kind: HashKind,
}

impl ObjectId {
    /// Takes 20 or 32 bytes.
    pub(crate) fn from_bytes(raw: &[u8]) -> Self {
        let mut bytes = [0; 32];
        bytes[..raw.len()].copy_from_slice(raw);
        Self { bytes, kind: if raw.len() == 32 { HashKind::Sha256 } else { HashKind::Sha1 } }
    }

    pub fn from_hex(text: impl AsRef<[u8]>) -> Option<Self> {
        let text = Some(text.as_ref()).filter(|text| matches!(text.len(), 40 | 64))?;
        let digit = |byte: u8| char::from(byte).to_digit(16).map(|value| value as u8);
        let raw: Option<Vec<u8>> =
            text.chunks(2).map(|pair| Some(digit(pair[0])? << 4 | digit(pair[1])?)).collect();
        Some(Self::from_bytes(&raw?))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.kind.width()]
    }

    pub fn kind(&self) -> HashKind {
        self.kind
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&tollbar_model::hex(self.as_bytes()))
    }
}

impl Serialize for ObjectId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&tollbar_model::hex(self.as_bytes()))
    }
}

impl<'de> Deserialize<'de> for ObjectId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_hex(String::deserialize(deserializer)?)
            .ok_or_else(|| de::Error::custom("not an object id"))
    }
}

impl fmt::Debug for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// As a number, git's own mode.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[repr(u32)]
pub enum Mode {
    File = 0o100644,
    Executable = 0o100755,
    Link = 0o120000,
    Submodule = 0o160000,
    Folder = 0o040000,
}

impl Mode {
    pub(crate) fn from_bits(bits: u32) -> Self {
        match bits >> 12 {
            0o04 => Self::Folder,
            0o12 => Self::Link,
            0o16 => Self::Submodule,
            _ if bits & 0o100 != 0 => Self::Executable,
            _ => Self::File,
        }
    }
}

/// What a tree or the index holds for one name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Version {
    pub mode: Mode,
    pub id: ObjectId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ObjectKind {
    Blob,
    Tree,
    Commit,
    Tag,
}

impl ObjectKind {
    pub const ALL: [Self; 4] = [Self::Blob, Self::Tree, Self::Commit, Self::Tag];

    /// As git spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Blob => "blob",
            Self::Tree => "tree",
            Self::Commit => "commit",
            Self::Tag => "tag",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }
}

#[derive(Debug, Clone)]
pub struct Object {
    pub kind: ObjectKind,
    pub data: Vec<u8>,
}

#[derive(Debug, Clone)]
pub struct TreeEntry {
    pub name: Vec<u8>,
    pub version: Version,
}

pub(crate) fn parse_tree(mut data: &[u8], hash: HashKind) -> Option<Vec<TreeEntry>> {
    let mut entries = Vec::new();
    while !data.is_empty() {
        let (mode, rest) = split_at_byte(data, b' ')?;
        let (name, rest) = split_at_byte(rest, 0)?;
        let (id, rest) = rest.split_at_checked(hash.width())?;
        let mode = Mode::from_bits(u32::from_str_radix(str::from_utf8(mode).ok()?, 8).ok()?);
        entries
            .push(TreeEntry { name: name.to_vec(), version: Version { mode, id: ObjectId::from_bytes(id) } });
        data = rest;
    }
    Some(entries)
}

pub(crate) struct CommitObject {
    pub id: ObjectId,
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
    pub subject: String,
}

pub(crate) fn parse_commit(id: ObjectId, data: &[u8]) -> Option<CommitObject> {
    let text = String::from_utf8_lossy(data);
    let (header, message) = text.split_once("\n\n").unwrap_or((&text, ""));
    let ids = |field| header.lines().filter_map(move |line| ObjectId::from_hex(line.strip_prefix(field)?));
    Some(CommitObject {
        id,
        tree: ids("tree ").next()?,
        parents: ids("parent ").collect(),
        subject: message.lines().next().unwrap_or_default().to_owned(),
    })
}

/// What comes before and after the first such byte.
pub(crate) fn split_at_byte(data: &[u8], byte: u8) -> Option<(&[u8], &[u8])> {
    memchr::memchr(byte, data).map(|at| (&data[..at], &data[at + 1..]))
}
