//! Finds the compressed parts of documents, images and system packages.

use memchr::{memchr, memchr3_iter, memmem};

use crate::format::Compression;

/// How far a part may start from the bytes that announce it.
pub const REACH: usize = 1024;

#[derive(Clone, Copy)]
pub enum Host {
    Pdf,
    Png,
    /// A `.deb`, an `.rpm`, or a script with a payload.
    Package,
    /// A script in front of a zip, such as a Python zipapp or a jar that starts itself.
    Launcher,
}

impl Host {
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [b'%', b'P', b'D', b'F', b'-', ..] => Some(Self::Pdf),
            [0x89, b'P', b'N', b'G', ..] => Some(Self::Png),
            [0xED, 0xAB, 0xEE, 0xDB, ..] => Some(Self::Package),
            [b'#', b'!', ..] => match memmem::find(&head[..memchr(0, head)?], b"PK\x03\x04") {
                Some(_) => Some(Self::Launcher),
                None => Some(Self::Package),
            },
            _ => head.starts_with(b"!<arch>\ndebian-binary").then_some(Self::Package),
        }
    }

    /// Where compressed data seems to start in the bytes, in order. Pixels are left out.
    pub fn parts(self, bytes: &[u8]) -> Vec<(usize, Compression)> {
        let after = |marker: &'static str| memmem::find_iter(bytes, marker).map(move |at| at + marker.len());
        let mut starts: Vec<usize> = match self {
            Self::Pdf => after("stream\n")
                .chain(after("stream\r\n"))
                .filter(|&at| !is_image(&bytes[at.saturating_sub(REACH)..at]))
                .collect(),
            // Both chunks begin with a keyword and flags. `iTXt` then has a language and a translation.
            Self::Png => (after("zTXt").filter_map(|at| Some(past_nul(bytes, at)? + 1)))
                .chain(
                    after("iTXt")
                        .filter_map(|at| past_nul(bytes, past_nul(bytes, past_nul(bytes, at)? + 2)?)),
                )
                .collect(),
            Self::Launcher => Vec::new(),
            Self::Package => {
                let starts = memchr3_iter(0x1F, 0x28, 0xFD, bytes);
                return starts.filter_map(|at| Some((at, Compression::of(&bytes[at..])?))).collect();
            }
        };
        starts.retain(|&at| bytes.get(at..).is_some_and(is_zlib));
        starts.sort_unstable();
        starts.into_iter().map(|at| (at, Compression::Zlib)).collect()
    }
}

fn past_nul(bytes: &[u8], from: usize) -> Option<usize> {
    let rest = bytes.get(from..)?;
    Some(from + memchr(0, &rest[..rest.len().min(REACH / 4)])? + 1)
}

fn is_zlib(bytes: &[u8]) -> bool {
    matches!(*bytes, [method, flags, ..] if method & 0x8F == 8 && u16::from_be_bytes([method, flags]) % 31 == 0)
}

fn is_image(before_stream: &[u8]) -> bool {
    let dictionary = &before_stream[memmem::rfind(before_stream, b" obj").unwrap_or(0)..];
    ["/Subtype/Image", "/Subtype /Image"]
        .iter()
        .any(|mark| memmem::find(dictionary, mark.as_bytes()).is_some())
}
