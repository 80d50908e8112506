//! Reads one file of any size as a stream: text, binary data, or an archive of more files.

mod lines;
mod windows;

use std::io::{self, Read};
use std::sync::Arc;
use std::time::Instant;

use encoding_rs_io::DecodeReaderBytes;
use tollbar_archive::{Unread, Visitor, fill, walk};
use tollbar_model::limits::secrets::{ARCHIVE_BYTES, ARCHIVE_RATIO, WINDOW_BYTES};
use tollbar_secrets::FileKind;

use crate::report::{CommitStamp, Exemption, Finding, Skip, Skipped, with_member};
use crate::scanner::Scanner;
use crate::source::lfs_pointer;

/// Where content stands.
#[derive(Clone, Copy, Default)]
pub struct Origin<'a> {
    /// The path as it is shown.
    pub path: &'a str,
    /// The path from the repository's root.
    pub file: &'a [u8],
    pub commit: Option<&'a Arc<CommitStamp>>,
    /// Whether the policy's ignore list covers it.
    pub is_ignored: bool,
}

impl<'a> Origin<'a> {
    pub fn named(path: &'a str) -> Self {
        Self { path, file: path.as_bytes(), ..Self::default() }
    }
}

#[derive(Default)]
pub struct FileScan {
    pub findings: Vec<Finding>,
    pub skipped: Vec<Skipped>,
    pub bytes: u64,
    /// Set if the file is a Git LFS pointer.
    pub lfs_id: Option<String>,
}

impl FileScan {
    pub fn skipped(path: &str, reason: Skip) -> Self {
        Self { skipped: vec![Skipped { path: path.to_owned(), reason }], ..Self::default() }
    }
}

impl Scanner<'_> {
    /// `size` is a hint, and 0 if it is unknown.
    pub fn scan(&self, origin: Origin, reader: &mut dyn Read, size: u64) -> io::Result<FileScan> {
        // People ignore large files to save time, so only small ones are read to report exemptions.
        let is_glance = origin.is_ignored && self.heeds_exemptions;
        if is_glance && size > WINDOW_BYTES as u64 {
            return Ok(FileScan::skipped(origin.path, Skip::Ignored));
        }
        let mut allowance = ARCHIVE_BYTES.saturating_add(size.saturating_mul(ARCHIVE_RATIO));
        let mut reading = Reading { scanner: self, origin, scan: FileScan::default() };
        walk(reader, size, &mut allowance, &mut reading)?;
        let mut scan = reading.scan;
        if is_glance {
            scan.skipped.iter_mut().for_each(|skipped| skipped.reason = Skip::Ignored);
        }
        Ok(scan)
    }

    /// For a file whose content is not known yet.
    pub fn scan_name(&self, origin: Origin) -> FileScan {
        let rules = FileKind::always_secret(origin.path).map(FileKind::id).into_iter();
        let findings =
            rules.map(|rule| self.whole_file(origin, None, rule, 1, tollbar_model::digest(origin.file)));
        FileScan { findings: findings.collect(), ..FileScan::default() }
    }

    pub fn is_out_of_time(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() > deadline)
    }

    fn whole_file(
        &self,
        origin: Origin,
        member: Option<&str>,
        rule: &str,
        line: usize,
        digest: String,
    ) -> Finding {
        let mut finding = windows::whole_file(windows::blank(origin, member, rule), line, digest);
        finding.exemption = self.exemption(&finding, b"", b"").or(ignored(origin));
        finding
    }
}

fn ignored(origin: Origin) -> Option<Exemption> {
    origin.is_ignored.then_some(Exemption::IgnoreList)
}

/// The scan of one file, with all that is packed in it.
struct Reading<'a> {
    scanner: &'a Scanner<'a>,
    origin: Origin<'a>,
    scan: FileScan,
}

impl Visitor for Reading<'_> {
    fn enter(&mut self, member: Option<&str>) {
        let path = with_member(&String::from_utf8_lossy(self.origin.file), member);
        for rule in self.scanner.gitleaks.rules_for_path(&path) {
            let digest = tollbar_model::digest(&path);
            self.scan.findings.push(self.scanner.whole_file(self.origin, member, rule, 1, digest));
        }
    }

    fn content(&mut self, member: Option<&str>, head: Vec<u8>, rest: &mut dyn Read) -> io::Result<()> {
        if member.is_none() {
            self.scan.lfs_id = lfs_pointer(&head).map(str::to_owned);
        }
        if !matches!(head[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0xEF, 0xBB, 0xBF, ..]) {
            return self.windows(member, head, rest);
        }
        let marked = &head[if head[0] == 0xEF { 3 } else { 0 }..];
        let (mut decoded, mut head) = (DecodeReaderBytes::new(marked.chain(rest)), Vec::new());
        fill(&mut head, &mut decoded)?;
        self.windows(member, head, &mut decoded)
    }

    fn unread(&mut self, member: Option<&str>, why: Unread) {
        let reason = match why {
            Unread::Encrypted => Skip::Encrypted,
            Unread::UnknownCompression => Skip::UnknownCompression,
            Unread::Damaged => Skip::DamagedArchive,
            Unread::TooLarge => Skip::TooLarge,
            Unread::TooDeep => Skip::TooDeep,
        };
        self.skip(member, reason);
    }

    fn has_enough(&mut self) -> bool {
        let is_out_of_time = self.scanner.is_out_of_time();
        if is_out_of_time {
            self.skip(None, Skip::OutOfTime);
        }
        is_out_of_time
    }
}

impl Reading<'_> {
    fn skip(&mut self, member: Option<&str>, reason: Skip) {
        self.scan.skipped.push(Skipped { path: with_member(self.origin.path, member), reason });
    }
}
