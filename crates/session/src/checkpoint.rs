//! What a look needs to know in order to keep a project's files: which ignored files are precious,
//! which clean ones their commit does not describe, and what had to be left out.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tollbar_model::known_paths::{is_byproduct, is_output_name};
use tollbar_model::limits::undo::{IGNORED_FILES, IGNORED_FOLDER_FILES, LEFT_OUT_NAMES};
use tollbar_model::{Answer, Repository, Unanswered};
use tollbar_repo::{Repo, Working, open_regular};

use crate::{Journal, Line, Record, Summary};

/// Files by which a folder says that it is a cache, a virtual environment, a build tree or a repository.
const FOLDER_MARKS: &str = "CACHEDIR.TAG pyvenv.cfg conda-meta CMakeCache.txt .git";
/// An ignored file with the first extension is compiled from its neighbour with the second.
const COMPILED_FROM: [(&str, &str); 4] = [("js", "ts"), ("js", "tsx"), ("css", "scss"), ("pdf", "tex")];

/// Why a checkpoint does not hold a file, or the files of a folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Omission {
    TooLarge,
    TooManyFiles,
    /// The look ran out of time or room. Later looks try again.
    Postponed,
    Unreadable,
}

/// As a record, what one look has added. As a summary, what all have.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Keeping {
    /// Bytes that were new to the store, where they were many.
    pub bytes: u64,
    /// By name. `None` says that a postponed file has been kept since.
    pub left_out: BTreeMap<String, Option<Omission>>,
    /// The agent has been told that something is left out.
    pub told: bool,
}

impl Record for Keeping {
    const KIND: &'static str = "keeping";
}

impl Summary for Keeping {
    const NAME: &'static str = "keeping";

    fn apply(&mut self, line: &Line) {
        let Some(Self { bytes, left_out, told }) = line.get() else { return };
        (self.bytes, self.told) = (self.bytes + bytes, self.told || told);
        self.left_out.extend(left_out);
        self.left_out.retain(|_, why| why.is_some());
    }
}

impl Keeping {
    /// Journals what is news.
    pub(crate) fn record(mut self, journal: &Journal) {
        if self.bytes == 0 && self.left_out.is_empty() {
            return;
        }
        let known = journal.summary::<Self>();
        let mut room = LEFT_OUT_NAMES.saturating_sub(known.left_out.len());
        self.left_out.retain(|name, why| match known.left_out.get(name) {
            Some(known) => known != why,
            None => why.is_some() && room.checked_sub(1).inspect(|left| room = *left).is_some(),
        });
        if self.bytes > 0 || !self.left_out.is_empty() {
            journal.append(&self);
        }
    }
}

/// The ignored files that no build or package manager would bring back.
#[derive(Default)]
pub(crate) struct Precious {
    pub files: Vec<PathBuf>,
    pub left_out: Vec<(PathBuf, Omission)>,
}

impl Precious {
    pub fn add_from(&mut self, repository: &Repo) -> Answer<()> {
        let status = repository.full_status(repository.root())?;
        let unreadable =
            status.unreadable_folders.iter().map(|folder| (folder.clone(), Omission::Unreadable));
        self.left_out.extend(unreadable);
        let mut is_made = HashMap::new();
        for ignored in status.changes.iter().filter(|change| change.working == Working::Ignored) {
            let mut folders =
                ignored.path.ancestors().skip(1).take_while(|folder| *folder != repository.root());
            // A folder may be ignored by a `.gitignore` of its own, as virtual environments are.
            let is_made =
                |folder| *is_made.entry(folder).or_insert_with(|| is_byproduct(folder) || is_marked(folder));
            if !is_byproduct(&ignored.path) && !is_output_name(&ignored.path) && !folders.any(is_made) {
                match files_in(&ignored.path) {
                    Ok(files) if self.files.len() + files.len() > IGNORED_FILES => {
                        self.left_out.push((ignored.path.clone(), Omission::TooManyFiles));
                    }
                    Ok(files) => self.files.extend(files),
                    Err(why) => self.left_out.push((ignored.path.clone(), why)),
                }
            }
        }
        Ok(())
    }
}

fn files_in(top: &Path) -> Result<Vec<PathBuf>, Omission> {
    let is_folder = top.symlink_metadata().is_ok_and(|found| found.is_dir());
    let (mut files, mut pending, mut seen) = (Vec::new(), vec![(top.to_owned(), is_folder)], 0);
    while let Some((path, is_folder)) = pending.pop() {
        if is_byproduct(&path) || is_folder && is_marked(&path) {
            continue;
        } else if !is_folder {
            files.push(path);
            continue;
        }
        for entry in path.read_dir().map_err(|_| Omission::Unreadable)? {
            let entry = entry.map_err(|_| Omission::Unreadable)?;
            pending.push((entry.path(), entry.file_type().is_ok_and(|kind| kind.is_dir())));
            seen += 1;
            if seen > IGNORED_FOLDER_FILES {
                return Err(Omission::TooManyFiles);
            }
        }
    }
    Ok(files)
}

fn is_marked(folder: &Path) -> bool {
    FOLDER_MARKS.split(' ').any(|mark| folder.join(mark).exists())
}

/// Whether an ignored file is a program, or was compiled from the file beside it.
pub(crate) fn is_compiled(file: &Path) -> bool {
    let Some(extension) = file.extension() else {
        let mut start = [0; 4];
        let is_read = open_regular(file).and_then(|(mut file, _)| file.read_exact(&mut start)).is_ok();
        return is_read && [*b"\x7fELF", *b"\xcf\xfa\xed\xfe"].contains(&start);
    };
    COMPILED_FROM.iter().any(|(made, source)| extension == *made && file.with_extension(source).exists())
}

/// How git turns a blob into a file, where it does more than copy it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conversion {
    /// Line ends, `$Id$` or an encoding.
    BuiltIn,
    /// A program other than LFS, such as git-crypt or nbstripout. The blob may be encrypted or lack
    /// some of the file, and Tollbar runs no filter, so only a copy brings the file back.
    Filter,
}

/// Those of the files that git's attributes have converted.
pub fn conversions<'a>(
    repository: &Repo,
    files: impl Iterator<Item = &'a Path>,
) -> Answer<HashMap<PathBuf, Conversion>> {
    // Git takes attributes from the index where their file is gone.
    let in_index = repository.index()?.entries().any(|entry| entry.path.ends_with(b".gitattributes"));
    let is_asked_anyway = in_index && repository.git().is_ok();
    let mut by_folder = HashMap::new();
    let mut may_have_attributes = |file: &'a Path| {
        *by_folder.entry(file.parent().map(Path::as_os_str)).or_insert_with(|| {
            !file.starts_with(repository.git_folder())
                && (is_asked_anyway || repository.may_have_attributes(file))
        })
    };
    let names = files.filter(|file| may_have_attributes(file)).filter_map(|file| repository.relative(file));
    let names: Vec<_> = names.flat_map(|name| [name, vec![0]].concat()).collect();
    let mut found = HashMap::new();
    if names.is_empty() {
        return Ok(found);
    }
    let args = ["check-attr", "-z", "--stdin", "eol", "ident", "working-tree-encoding", "filter"];
    let output = repository.git().and_then(|git| git.feed(&args, &names));
    let output = output.map_err(|error| Unanswered::Unreadable(error.to_string()))?;
    for answer in output.split(|&byte| byte == 0).collect::<Vec<_>>().chunks_exact(3) {
        let conversion = match (answer[1], answer[2]) {
            (_, b"unspecified" | b"unset") | (b"eol", b"lf") | (b"filter", b"set" | b"lfs") => continue,
            (b"filter", _) => Conversion::Filter,
            _ => Conversion::BuiltIn,
        };
        found.insert(repository.absolute(answer[0]), conversion);
    }
    Ok(found)
}

/// The tracked files that pass through a filter. Git is asked only if an attributes file names one.
pub(crate) fn filtered_files(repository: &Repo) -> Answer<Vec<PathBuf>> {
    let tracked = repository.index()?.entries().filter(|entry| entry.path.ends_with(b".gitattributes"));
    let mut attributes: Vec<_> = tracked.map(|entry| repository.absolute(entry.path)).collect();
    attributes.extend([
        repository.root().join(".gitattributes"),
        repository.common_folder().join("info/attributes"),
    ]);
    let names_filter = |file: &PathBuf| {
        let mut text = Vec::new();
        open_regular(file).and_then(|(file, _)| file.take(1 << 20).read_to_end(&mut text)).ok();
        text.split(u8::is_ascii_whitespace).any(|word| word.starts_with(b"filter=") && word != b"filter=lfs")
    };
    if !attributes.iter().any(names_filter) {
        return Ok(Vec::new());
    }
    let converted =
        conversions(repository, repository.tracked(repository.root())?.iter().map(PathBuf::as_path))?;
    Ok(converted.into_iter().filter(|(_, how)| *how == Conversion::Filter).map(|(file, _)| file).collect())
}
