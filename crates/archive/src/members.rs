//! The member lists of tar and zip archives.

use std::io::{self, BufReader, Read, Seek};
use std::time::{Duration, SystemTime};

use tollbar_model::{Answer, Stream, Unanswered, bytes_word, limits};

pub use rawzip::crc32;

use crate::format::{Compression, Format};

/// A member that is not a folder.
pub struct Member {
    pub name: String,
    pub size: u64,
    pub mark: Mark,
}

/// With the size, what tells a file that was unpacked from this member and not changed since.
pub enum Mark {
    Modified(SystemTime),
    Checksum(u32),
}

pub fn list(mut file: Box<dyn Stream>) -> Answer<Vec<Member>> {
    let mut start = Vec::new();
    file.by_ref().take(16).read_to_end(&mut start).and_then(|_| file.rewind()).map_err(unlisted)?;
    let file = BufReader::new(file);
    let method = match Format::of(&start) {
        Some(Format::Zip) => return in_zip(file),
        Some(Format::Compressed(method)) => method,
        _ => return in_tar(tar::Archive::new(file).entries_with_seek()),
    };
    let most = match method {
        Compression::Gzip | Compression::Zlib | Compression::Lz4 => limits::UNPACKED_BYTES,
        Compression::Zstd => limits::UNPACKED_BYTES / 2,
        Compression::Xz | Compression::Lzma | Compression::Bzip2 => limits::UNPACKED_BYTES / 4,
    };
    let mut archive = tar::Archive::new(method.decoder(file).map_err(unlisted)?.take(most));
    let members = in_tar(archive.entries());
    if archive.into_inner().limit() == 0 { Err(Unanswered::TooLong(most)) } else { members }
}

/// A library's message may quote the file, which may be anything.
fn unlisted<E>(_: E) -> Unanswered {
    Unanswered::Unreadable("it is damaged, or neither a zip nor a tar file".to_owned())
}

fn add(members: &mut Vec<Member>, name: &[u8], size: u64, mark: Mark) -> Answer<()> {
    members.push(Member { name: bytes_word(name).into_owned(), size, mark });
    if members.len() > limits::FILES_VISITED {
        Err(Unanswered::TooLarge(limits::FILES_VISITED))
    } else {
        Ok(())
    }
}

fn in_tar(entries: io::Result<tar::Entries<impl Read>>) -> Answer<Vec<Member>> {
    let mut members = Vec::new();
    for entry in entries.map_err(unlisted)? {
        let entry = entry.map_err(unlisted)?;
        let kind = entry.header().entry_type();
        let seconds = Duration::from_secs(entry.header().mtime().unwrap_or_default());
        let modified = SystemTime::UNIX_EPOCH.checked_add(seconds).unwrap_or(SystemTime::UNIX_EPOCH);
        if !kind.is_dir() && !kind.is_pax_global_extensions() {
            add(&mut members, &entry.path_bytes(), entry.size(), Mark::Modified(modified))?;
        }
    }
    Ok(members)
}

fn in_zip(file: impl Read + Seek) -> Answer<Vec<Member>> {
    let (mut members, mut buffer) = (Vec::new(), vec![0; rawzip::RECOMMENDED_BUFFER_SIZE]);
    let archive = rawzip::ZipArchive::from_seekable(file, &mut buffer).map_err(unlisted)?;
    let mut entries = archive.entries(&mut buffer);
    while let Some(entry) = entries.next_entry().map_err(unlisted)? {
        if !entry.is_dir() {
            add(
                &mut members,
                entry.file_path().as_bytes(),
                entry.uncompressed_size_hint(),
                Mark::Checksum(entry.crc32()),
            )?;
        }
    }
    Ok(members)
}
