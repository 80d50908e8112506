//! Reads what is packed in a file. Formats are recognised by their first bytes, never by a name.

mod embedded;
mod format;
pub mod members;
mod walk;

pub use walk::{Unread, Visitor, fill, walk};

/// "app.env" for "app.env.gz".
pub fn unpacked_name(name: &str) -> &str {
    [".gz", ".zst", ".xz", ".lzma", ".bz2", ".lz4"]
        .iter()
        .find_map(|ending| name.strip_suffix(ending))
        .unwrap_or(name)
}
