//! Streams every file inside a file, to any depth within the limits.

use std::cell::Cell;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use flate2::read::DeflateDecoder;
use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ZipArchive};
use tempfile::SpooledTempFile;
use tollbar_model::limits::secrets::{ARCHIVE_DEPTH, WINDOW_BYTES};

use crate::embedded::{Host, REACH};
use crate::format::Format;

/// Charged for each member, so that countless empty ones reach the limit too.
const MEMBER_BYTES: u64 = 512;

/// Why some content was not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unread {
    #[error("encrypted")]
    Encrypted,
    #[error("packed in a format that Tollbar does not read, such as 7z or RAR")]
    UnknownCompression,
    #[error("a damaged archive")]
    Damaged,
    #[error("an archive that unpacks to more than the size limit")]
    TooLarge,
    #[error("archives nested more than {ARCHIVE_DEPTH} deep")]
    TooDeep,
}

/// A `member` is `None` for the file itself, and "in.zip!src/a.py" for what is packed in it.
pub trait Visitor {
    /// Called for all content, packed or not, before it is read.
    fn enter(&mut self, _member: Option<&str>) {}
    /// Content that is not packed. `head` holds a whole window of it, unless it ends sooner.
    fn content(&mut self, member: Option<&str>, head: Vec<u8>, rest: &mut dyn Read) -> io::Result<()>;
    fn unread(&mut self, member: Option<&str>, why: Unread);
    /// Asked before each member. The walk ends at the first yes.
    fn has_enough(&mut self) -> bool;
}

/// `size` is a hint, and 0 if it is unknown. What is unpacked is taken from `allowance`.
pub fn walk(
    reader: &mut dyn Read,
    size: u64,
    allowance: &mut u64,
    visitor: &mut dyn Visitor,
) -> io::Result<()> {
    let left = Cell::new(Some(*allowance));
    let walked = Walk { visitor, allowance: &left, has_ended: false }.content(None, reader, size, 0);
    *allowance = left.get().unwrap_or(0);
    walked
}

/// Reads until the buffer holds a whole window, or the content ends.
pub fn fill(buffer: &mut Vec<u8>, reader: &mut dyn Read) -> io::Result<()> {
    reader.take((WINDOW_BYTES - buffer.len()) as u64).read_to_end(buffer).map(drop)
}

struct Walk<'a> {
    visitor: &'a mut dyn Visitor,
    /// How many more bytes may be unpacked. `None` once that limit is passed.
    allowance: &'a Cell<Option<u64>>,
    has_ended: bool,
}

impl Walk<'_> {
    fn content(
        &mut self,
        name: Option<&str>,
        reader: &mut dyn Read,
        size: u64,
        depth: usize,
    ) -> io::Result<()> {
        let mut head = Vec::with_capacity(size.min(WINDOW_BYTES as u64) as usize + 1);
        fill(&mut head, reader)?;
        self.visitor.enter(name);
        let Some(format) = Format::of(&head) else { return self.visitor.content(name, head, reader) };
        let mut whole = head.as_slice().chain(reader);
        let unpacked = match format {
            _ if depth == ARCHIVE_DEPTH => self.skip(name, Unread::TooDeep),
            Format::Zip => self.zip(name, &mut whole, depth),
            Format::Tar => self.tar(name, &mut whole, depth),
            Format::Compressed(method) => {
                method.decoder(BufReader::new(whole)).and_then(|mut data| self.member(name, &mut data, depth))
            }
            Format::Host(host) => self.host(host, name, &mut whole, depth),
            Format::Unsupported => self.skip(name, Unread::UnknownCompression),
        };
        let is_spent = self.allowance.get().is_none();
        match unpacked {
            Err(error) if error.raw_os_error().is_some() => Err(error),
            Err(error) if (is_spent || self.has_ended) && depth > 0 => Err(error),
            _ if self.has_ended => Ok(()),
            _ if is_spent && depth == 0 => self.skip(None, Unread::TooLarge),
            Err(_) => self.skip(name, Unread::Damaged),
            Ok(()) => Ok(()),
        }
    }

    fn skip(&mut self, name: Option<&str>, why: Unread) -> io::Result<()> {
        self.visitor.unread(name, why);
        Ok(())
    }

    fn tar(&mut self, outer: Option<&str>, reader: &mut dyn Read, depth: usize) -> io::Result<()> {
        let mut archive = tar::Archive::new(reader);
        // Archives that were joined with `cat` go on after an end marker.
        archive.set_ignore_zeros(true);
        for entry in archive.entries()? {
            let mut entry = entry?;
            let name = nested(outer, &entry.path_bytes());
            self.member(Some(&name), &mut entry, depth)?;
        }
        Ok(())
    }

    fn zip(&mut self, outer: Option<&str>, reader: &mut dyn Read, depth: usize) -> io::Result<()> {
        let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
        let archive = ZipArchive::from_seekable(seekable(reader)?, &mut buffer).map_err(io::Error::other)?;
        let mut entries = archive.entries(&mut buffer);
        while let Some(entry) = entries.next_entry().map_err(io::Error::other)? {
            let name = nested(outer, entry.file_path().as_bytes());
            let name = Some(name.as_str());
            let mut data = archive.get_entry(entry.wayfinder()).map_err(io::Error::other)?.reader();
            match entry.compression_method() {
                _ if entry.uncompressed_size_hint() == 0 && entry.is_dir() => Ok(()),
                _ if entry.flags().is_encrypted() => self.skip(name, Unread::Encrypted),
                CompressionMethod::STORE => self.member(name, &mut data, depth),
                CompressionMethod::DEFLATE => self.member(name, &mut DeflateDecoder::new(data), depth),
                _ => self.skip(name, Unread::UnknownCompression),
            }?;
        }
        Ok(())
    }

    fn host(
        &mut self,
        host: Host,
        outer: Option<&str>,
        reader: &mut dyn Read,
        depth: usize,
    ) -> io::Result<()> {
        let mut file = seekable(reader)?;
        let mut window = Vec::new();
        fill(&mut window, &mut file)?;
        self.visitor.content(outer, window.clone(), &mut file)?;
        if matches!(host, Host::Launcher) {
            return file.rewind().and_then(|()| self.zip(outer, &mut file, depth));
        }
        // Windows overlap, and each answers for the parts that start past the one before it.
        let (mut offset, mut own_from, mut number) = (0, 0, 0);
        loop {
            let is_last = window.len() < WINDOW_BYTES;
            let own = own_from..window.len() - if is_last { 0 } else { REACH };
            for (start, method) in host.parts(&window).into_iter().filter(|(start, _)| own.contains(start)) {
                number += 1;
                file.seek(SeekFrom::Start(offset + start as u64))?;
                let packed = Metered { reader: &mut file, allowance: self.allowance };
                let mut part = UpToError(method.decoder(BufReader::with_capacity(REACH, packed))?);
                self.member(Some(&nested(outer, format!("part-{number}").as_bytes())), &mut part, depth)?;
            }
            if is_last {
                return Ok(());
            }
            (offset, own_from) = (offset + (own.end - REACH) as u64, REACH);
            window.clear();
            file.seek(SeekFrom::Start(offset))?;
            fill(&mut window, &mut file)?;
        }
    }

    fn member(&mut self, name: Option<&str>, reader: &mut dyn Read, depth: usize) -> io::Result<()> {
        let mut reader = Metered { reader, allowance: self.allowance };
        reader.charge(MEMBER_BYTES)?;
        self.has_ended = self.visitor.has_enough();
        if self.has_ended {
            return Err(io::ErrorKind::Other.into());
        }
        self.content(name, &mut reader, 0, depth + 1)
    }
}

/// A large file goes through a temporary file with no name.
fn seekable(reader: &mut dyn Read) -> io::Result<SpooledTempFile> {
    let mut copy = tempfile::spooled_tempfile(WINDOW_BYTES);
    io::copy(reader, &mut copy)?;
    copy.rewind().map(|()| copy)
}

fn nested(outer: Option<&str>, name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name);
    let name = name.trim_start_matches("./");
    outer.map_or_else(|| name.to_owned(), |outer| format!("{outer}!{name}"))
}

/// Fails once more has been unpacked than is allowed.
struct Metered<'a> {
    reader: &'a mut dyn Read,
    allowance: &'a Cell<Option<u64>>,
}

impl Metered<'_> {
    fn charge(&self, bytes: u64) -> io::Result<()> {
        self.allowance.set(self.allowance.get().and_then(|left| left.checked_sub(bytes)));
        self.allowance.get().map(drop).ok_or(io::ErrorKind::FileTooLarge.into())
    }
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.charge(count as u64).map(|()| count)
    }
}

/// Ends where decoding fails: other data follows an embedded part, and some only looks like one.
struct UpToError<R>(R);

impl<R: Read> Read for UpToError<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).or_else(|error| if error.raw_os_error().is_some() { Err(error) } else { Ok(0) })
    }
}
