//! Archives, compressed data, and files with compressed parts.

#![no_main]

use std::io::{self, Cursor, Read};

use tollbar_archive::{Unread, Visitor, members, walk};

struct Reader;

impl Visitor for Reader {
    fn content(&mut self, _: Option<&str>, _: Vec<u8>, rest: &mut dyn Read) -> io::Result<()> {
        io::copy(rest, &mut io::sink()).map(drop)
    }

    fn unread(&mut self, _: Option<&str>, _: Unread) {}

    fn has_enough(&mut self) -> bool {
        false
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    walk(&mut &bytes[..], 0, &mut (1 << 20), &mut Reader).ok();
    members::list(Box::new(Cursor::new(bytes.to_vec()))).ok();
});
