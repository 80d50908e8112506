//! The ways in which content is packed.

use std::io::{self, BufRead, Read};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

use crate::embedded::Host;

/// The most memory that an xz or LZMA stream may ask for.
const XZ_KILOBYTES: u32 = 256 << 10;

#[derive(Clone, Copy)]
pub enum Format {
    Zip,
    Tar,
    Compressed(Compression),
    /// A file that is read as it is, and has compressed parts too.
    Host(Host),
    /// 7z, RAR, lzip or `compress`.
    Unsupported,
}

#[derive(Clone, Copy)]
pub enum Compression {
    Gzip,
    Zlib,
    Zstd,
    Xz,
    Lzma,
    Bzip2,
    Lz4,
}

impl Format {
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            [b'7', b'z', 0xBC, 0xAF, 0x27, 0x1C, ..]
            | [b'R', b'a', b'r', b'!', 0x1A, 7, ..]
            | [b'L', b'Z', b'I', b'P', 1, ..]
            | [0x1F, 0x9D, 0x90, ..] => Some(Self::Unsupported),
            _ if let Some(method) = Compression::of(head) => Some(Self::Compressed(method)),
            _ if matches!(head.get(257..265), Some(b"ustar\x0000" | b"ustar  \0")) => Some(Self::Tar),
            _ => Host::of(head).map(Self::Host),
        }
    }
}

impl Compression {
    /// Zlib's header is too short to tell it by.
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1F, 0x8B, 8, ..] => Some(Self::Gzip),
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some(Self::Zstd),
            [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [0x5D, 0, 0, _, _, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, ..] => Some(Self::Lzma),
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', b'S', b'Y', ..] => Some(Self::Bzip2),
            [4, 0x22, 0x4D, 0x18, ..] => Some(Self::Lz4),
            _ => None,
        }
    }

    pub fn decoder<'a>(self, packed: impl BufRead + 'a) -> io::Result<impl Read + 'a> {
        let decoder: Box<dyn Read> = match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(packed)),
            Self::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(packed)),
            Self::Zstd => Box::new(Frames { current: None, rest: Some(packed) }),
            Self::Xz => Box::new(lzma_rust2::XzReader::new_mem_limit(packed, true, XZ_KILOBYTES)),
            Self::Lzma => Box::new(lzma_rust2::LzmaReader::new_mem_limit(packed, XZ_KILOBYTES, None)?),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(packed)),
            Self::Lz4 => Box::new(Joined(lz4_flex::frame::FrameDecoder::new(packed))),
        };
        Ok(Fused(Some(decoder)))
    }
}

/// Keeps failing after an error. A decoder that is asked again may never return.
struct Fused<R>(Option<R>);

impl<R: Read> Read for Fused<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let decoder = self.0.as_mut().ok_or(io::ErrorKind::InvalidData)?;
        decoder.read(buffer).inspect_err(|_| self.0 = None)
    }
}

/// Every frame of an LZ4 stream. The library's reader reports an end after each.
struct Joined<R: Read>(lz4_flex::frame::FrameDecoder<R>);

impl<R: BufRead> Read for Joined<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.0.read(buffer)?;
            if count > 0 || buffer.is_empty() || self.0.get_mut().fill_buf()?.is_empty() {
                return Ok(count);
            }
        }
    }
}

/// Every frame of a Zstandard stream. The library's reader stops after one.
struct Frames<R: Read> {
    current: Option<StreamingDecoder<R, FrameDecoder>>,
    /// The input, between two frames.
    rest: Option<R>,
}

impl<R: BufRead> Read for Frames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some(frame) = &mut self.current {
                match frame.read(buffer)? {
                    0 if !buffer.is_empty() => {
                        self.rest = self.current.take().map(StreamingDecoder::into_inner)
                    }
                    count => return Ok(count),
                }
            }
            let Some(mut rest) = self.rest.take() else { return Ok(0) };
            match rest.fill_buf()? {
                [] => return Ok(0),
                [0x50..=0x5F, ..] => {
                    let Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                        length,
                        ..
                    })) = FrameDecoder::new().init(&mut rest)
                    else {
                        return Err(io::ErrorKind::InvalidData.into());
                    };
                    io::copy(&mut rest.by_ref().take(length.into()), &mut io::sink())?;
                    self.rest = Some(rest);
                }
                _ => self.current = Some(StreamingDecoder::new(rest).map_err(io::Error::other)?),
            }
        }
    }
}
