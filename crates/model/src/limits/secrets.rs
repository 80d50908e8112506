//! Limits of the secret scanner. Files of any size are scanned, in windows.

use std::time::Duration;

/// How much of a file is in memory at once.
pub const WINDOW_BYTES: usize = 4 << 20;
/// A larger git object is streamed from git, and a larger file is not read whole.
pub const FILE_BYTES: u64 = 64 << 20;
/// The scan of a file stops after this many findings.
pub const FINDINGS_PER_FILE: usize = 100_000;
/// How many layers of archives and compression are opened. A `.tar.gz` has two.
pub const ARCHIVE_DEPTH: usize = 8;
/// An archive may unpack to this much, plus [`ARCHIVE_RATIO`] times its own size.
pub const ARCHIVE_BYTES: u64 = 128 << 20;
pub const ARCHIVE_RATIO: u64 = 100;
/// A commit or push is denied if it is not judged by then.
pub const DEADLINE: Duration = Duration::from_secs(25);
/// A commit or push that takes longer to scan is asked about.
pub const SCAN_TIME: Duration = Duration::from_secs(20);
/// How long the scan of new commits may take after a call.
pub const RECHECK_TIME: Duration = Duration::from_secs(4);
