//! Tells an edit from a file that git converted on checkout, without running a filter.
//!
//! Only a file that was touched and kept its size gets here. Under a filter other than LFS, such a
//! file counts as edited, since only the filter could say otherwise.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;

use memchr::{memchr2, memmem};
use tollbar_model::{Answer, Repository, config_folder, is_true, limits};

use crate::disk::read_regular;
use crate::platform::path_of;
use crate::{HashKind, IndexEntry, ObjectId, Repo, open_regular, unreadable};

/// The most that the LFS specification allows.
const POINTER_BYTES: u64 = 1024;
const PATHS_PER_COMMAND: usize = 200;

impl Repo {
    /// A blob as a checkout would write it at this absolute path, but for filters.
    pub fn checked_out(&self, path: &Path, blob: ObjectId) -> Answer<Vec<u8>> {
        if self.git().is_err() && !self.may_have_attributes(path) {
            let data = self.object(blob, u64::MAX)?.data;
            let converts =
                self.autocrlf().is_some_and(|value| value != "input") && memchr2(0, b'\r', &data).is_none();
            return Ok(if converts {
                data.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..])
            } else {
                data
            });
        }
        let mut flag = OsString::from("--path=");
        flag.push(path.strip_prefix(&self.root).unwrap_or(path));
        let args = ["cat-file".into(), "--filters".into(), flag, blob.to_string().into()];
        self.git().and_then(|git| git.output(&args)).map_err(unreadable)
    }

    /// Without attributes only `core.autocrlf` converts a file, which can be followed where git is not on
    /// the `PATH`, as is common on Windows.
    pub fn may_have_attributes(&self, path: &Path) -> bool {
        let folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.root));
        let users = config_folder().map(|own| own.with_file_name("git").join("attributes"));
        let others = users
            .into_iter()
            .chain([self.common_folder().join("info/attributes"), "/etc/gitattributes".into()]);
        let mut files = folders.map(|folder| folder.join(".gitattributes")).chain(others);
        files.any(|file| file.try_exists().unwrap_or(true))
            || self.config("core.attributesFile") != Ok(Vec::new())
    }

    fn autocrlf(&self) -> Option<String> {
        self.config("core.autocrlf").ok()?.pop().filter(|value| is_true(value))
    }

    fn is_clean_by_autocrlf(&self, entry: &IndexEntry) -> bool {
        let (path, id) = (self.absolute(entry.path), entry.version().id);
        let is_blob = |content: Vec<u8>| {
            let lines = content.split_inclusive(|&byte| byte == b'\n');
            let plain =
                |line: &[u8]| line.strip_suffix(b"\r\n").map_or(line.to_vec(), |text| [text, b"\n"].concat());
            let text: Vec<u8> = lines.flat_map(plain).collect();
            !text.contains(&0) && id.kind().blob_id(text.len() as u64, &*text).is_ok_and(|found| found == id)
        };
        self.autocrlf().is_some()
            && !self.may_have_attributes(&path)
            && read_regular(&path, limits::FILE_BYTES).is_ok_and(is_blob)
    }

    pub(super) fn really_edited<'a>(
        &self,
        mut entries: Vec<IndexEntry<'a>>,
    ) -> impl Iterator<Item = IndexEntry<'a>> {
        entries.retain(|entry| !self.matches_lfs_pointer(entry));
        let convertible: Vec<_> = entries.iter().filter(|entry| self.may_be_converted(entry)).collect();
        let clean: HashSet<_> = convertible
            .chunks(PATHS_PER_COMMAND)
            .filter_map(|some| self.clean_once_converted(some))
            .flatten()
            .collect();
        entries.into_iter().filter(move |entry| !clean.contains(entry.path))
    }

    fn matches_lfs_pointer(&self, entry: &IndexEntry) -> bool {
        let named = || {
            let pointer =
                String::from_utf8(self.object(entry.version().id, POINTER_BYTES).ok()?.data).ok()?;
            let lines = pointer.strip_prefix("version https://git-lfs.github.com/spec/")?.lines();
            lines.filter_map(|line| line.strip_prefix("oid sha256:")).find_map(ObjectId::from_hex)
        };
        named().is_some_and(|named| {
            let actual =
                open_regular(&self.absolute(entry.path)).and_then(|(file, _)| HashKind::Sha256.digest(file));
            actual.is_ok_and(|actual| actual == named)
        })
    }

    /// By itself, git converts line ends, `$Id$` and encodings.
    fn may_be_converted(&self, entry: &IndexEntry) -> bool {
        read_regular(&self.absolute(entry.path), limits::FILE_BYTES).is_ok_and(|content| {
            let marks: [&[u8]; 3] = [b"\r\n", b"$Id:", b"\0"];
            marks.iter().any(|mark| memmem::find(&content, mark).is_some())
                || str::from_utf8(&content).is_err()
        })
    }

    fn clean_once_converted<'a>(&self, entries: &[&IndexEntry<'a>]) -> Option<Vec<&'a [u8]>> {
        let Ok(git) = self.git() else {
            return Some(
                entries
                    .iter()
                    .filter(|entry| self.is_clean_by_autocrlf(entry))
                    .map(|entry| entry.path)
                    .collect(),
            );
        };
        let mut args = vec!["hash-object".into(), "--".into()];
        args.extend(entries.iter().map(|entry| path_of(entry.path)));
        let output = git.output(&args).ok()?;
        let pairs = entries.iter().zip(output.split(|&byte| byte == b'\n').map(ObjectId::from_hex));
        Some(
            pairs
                .filter(|(entry, id)| *id == Some(entry.version().id))
                .map(|(entry, _)| entry.path)
                .collect(),
        )
    }
}
