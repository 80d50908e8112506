//! A check's output, bounded, and as plain lines.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use tollbar_model::limits::stop::OUTPUT_BYTES;
use tollbar_model::text::decode;

use crate::pattern::pattern;

const HALF: usize = OUTPUT_BYTES / 2;
const CUT_MARK: &str = "\n[truncated]\n";

/// Keeps the start and the end of all that is written to it.
#[derive(Default)]
pub struct Output {
    start: Vec<u8>,
    end: VecDeque<u8>,
    length: u64,
}

impl Output {
    pub fn of_file(path: &Path) -> Option<Self> {
        let mut file = path.is_file().then(|| File::open(path).ok())??;
        let mut output = Self::default();
        io::copy(&mut (&file).take(HALF as u64), &mut output).ok()?;
        let end = file.metadata().ok()?.len().saturating_sub(HALF as u64);
        file.seek(SeekFrom::Start(end.max(output.start.len() as u64))).ok()?;
        io::copy(&mut file.take(HALF as u64), &mut output).ok()?;
        output.length = end + HALF as u64;
        Some(output)
    }

    pub fn text(&self) -> String {
        let (older, newer) = self.end.as_slices();
        let gap = if self.length > OUTPUT_BYTES as u64 { CUT_MARK } else { "" };
        clean(&decode(&[&self.start, gap.as_bytes(), older, newer].concat()))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (start, end) = bytes.split_at(bytes.len().min(HALF - self.start.len()));
        self.length += bytes.len() as u64;
        self.start.extend(start);
        self.end.extend(&end[end.len().saturating_sub(HALF)..]);
        self.end.drain(..self.end.len().saturating_sub(HALF));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether a runtime, or [`Output`], has left a part of it out.
pub fn is_cut(output: &str) -> bool {
    ["truncated]", "[truncated", "<persisted-output>"].iter().any(|mark| output.contains(mark))
}

/// The lines as a terminal would leave them, without colours, and without Go's JSON around them.
pub fn clean(output: &str) -> String {
    let mut text = String::with_capacity(output.len());
    for line in output.lines() {
        let line = line.trim_end_matches('\r').rsplit('\r').next().unwrap_or(line);
        if line.starts_with(r#"{"Time""#)
            && let Ok(event) = serde_json::from_str::<serde_json::Value>(line)
        {
            text.push_str(event["Output"].as_str().unwrap_or_default());
            continue;
        }
        let (start, mut pieces) = (text.len(), line.split("\u{1b}["));
        text.extend(pieces.next());
        text.extend(pieces.filter_map(|piece| Some(piece.split_once(|c: char| c.is_ascii_alphabetic())?.1)));
        text.drain(start..start + package_prefix(&text[start..]).max(task_prefix(&text[start..])));
        text.truncate(text.trim_end_matches([' ', '\t']).len());
        text.push('\n');
    }
    text
}

/// The length of what mise or concurrently (`[test] `, `[0] `) or Compose (`app-1  | `) puts before each line of a
/// task's output. mise's own report of a failed task keeps it.
fn task_prefix(line: &str) -> usize {
    let may_have_one =
        (line.starts_with('[') || line.contains("  |")) && !line.ends_with("ERROR task failed");
    let prefix = || {
        pattern(r"\A(?:\[(?:\d|[a-z/:-]*(?:test|spec|unit)[\w/:-]*)\]|[a-z][\w-]*-\d+  +\|)(?: |$)")
            .find(line.as_bytes())
    };
    may_have_one.then(prefix).flatten().map_or(0, |found| found.end())
}

/// The length of what Turborepo (`@shop/web:test: `) or pnpm (`packages/web test: `) puts before each line
/// of a package's output.
fn package_prefix(line: &str) -> usize {
    let head = line.split_once(": ").map(|(head, _)| head).or(line.strip_suffix(':')).unwrap_or_default();
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "@/._-:".contains(c));
    let is_prefix = head.split_once([':', ' ']).is_some_and(|(package, task)| {
        let is_package = is_name(package) && (package.contains('/') || !head.contains(' '));
        is_package && is_name(task) && task.split(':').next() == Some("test")
    });
    if is_prefix { (head.len() + 2).min(line.len()) } else { 0 }
}
