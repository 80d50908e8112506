//! Paths as text that keeps every byte, for records and listings.

use std::path::{Path, PathBuf};

use tollbar_repo::platform::{bytes_of, path_of};

/// A backslash, a control character and a byte that is not UTF-8 each become `\xNN`.
pub fn escape(path: &Path) -> String {
    let bytes = bytes_of(path.as_os_str());
    if bytes.iter().all(|byte| matches!(byte, b' '..=b'~') && *byte != b'\\') {
        return String::from_utf8_lossy(&bytes).into_owned();
    }
    let mut name = String::new();
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match c {
                '\\' | '\0'..'\x20' => name += &format!("\\x{:02x}", u32::from(c)),
                _ => name.push(c),
            }
        }
        name.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
    }
    name
}

pub fn unescape(name: &str) -> PathBuf {
    let mut pieces = name.split("\\x");
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2).unwrap_or(("", piece));
        bytes.extend(u8::from_str_radix(digits, 16).ok().into_iter().chain(rest.bytes()));
    }
    path_of(&bytes)
}

#[cfg(all(test, unix))]
#[test]
fn every_byte_survives() {
    let path = path_of(b"d/caf\xe9\t\\x41 \xc3\xa9\n.txt");
    assert_eq!(escape(&path), "d/caf\\xe9\\x09\\x5cx41 \u{e9}\\x0a.txt");
    assert_eq!(unescape(&escape(&path)), path);
}
