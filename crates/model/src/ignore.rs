//! Git's ignore rules, as gitignore(5) describes them, over files that the caller reads.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gix_glob::Pattern;
use gix_glob::pattern::Case;
use gix_glob::wildmatch::Mode;

use crate::{Answer, Unanswered};

/// Gives an ignore file's content, which is empty for a missing file.
type Reader<'a> = Box<dyn Fn(&Path) -> Answer<Vec<u8>> + 'a>;

pub struct Ignores<'a> {
    root: PathBuf,
    read: Reader<'a>,
    case: Case,
    /// Patterns from the command line, which override every file.
    given: Vec<Pattern>,
    /// The user's rules and then the repository's private ones, which every `.gitignore` overrides.
    outermost: Rc<Rules>,
    /// By folder. `None` for an ignored folder, in which no rule can bring anything back.
    folders: RefCell<HashMap<PathBuf, Option<Rc<Rules>>>>,
    unread: OnceCell<Unanswered>,
}

struct Rules {
    patterns: Vec<Pattern>,
    folder: PathBuf,
    outer: Option<Rc<Rules>>,
}

/// The settings that bear on a repository's ignore rules.
#[derive(Default)]
pub struct IgnoreSettings {
    /// `core.excludesFile`.
    pub excludes_file: Option<String>,
    /// `core.ignoreCase`.
    pub folds_case: bool,
    /// The git folder that holds `info/exclude`.
    pub common_folder: PathBuf,
}

impl<'a> Ignores<'a> {
    pub fn new(root: &Path, settings: IgnoreSettings, read: impl Fn(&Path) -> Answer<Vec<u8>> + 'a) -> Self {
        let users = match &settings.excludes_file {
            Some(file) => match file.strip_prefix("~/") {
                Some(below_home) => crate::home_folder().map(|home| home.join(below_home)),
                None => Some(root.join(file)),
            },
            None => crate::config_folder().map(|own| own.with_file_name("git").join("ignore")),
        };
        let files = users.into_iter().chain([settings.common_folder.join("info/exclude")]);
        let unread = OnceCell::new();
        let patterns = files.flat_map(|file| patterns_in(read(&file), &unread)).collect();
        Self {
            root: root.to_owned(),
            read: Box::new(read),
            case: if settings.folds_case { Case::Fold } else { Case::Sensitive },
            given: Vec::new(),
            outermost: Rc::new(Rules { patterns, folder: root.to_owned(), outer: None }),
            folders: RefCell::default(),
            unread,
        }
    }

    /// Why the answers so far may be wrong: the rules of some file are missing from them.
    pub fn doubt(&self) -> Option<&Unanswered> {
        self.unread.get()
    }

    /// Adds the patterns of `--exclude`, one on each line.
    pub fn with_patterns(self, lines: &str) -> Self {
        Self { given: parse(lines.as_bytes()), ..self }
    }

    /// The path is absolute.
    pub fn covers(&self, path: &Path, is_folder: bool) -> bool {
        let Some(folder) = path.parent().filter(|folder| folder.starts_with(&self.root)) else {
            return false;
        };
        let Some(rules) = self.rules_in(folder) else { return true };
        let files = std::iter::successors(Some(&*rules), |rules| rules.outer.as_deref());
        let mut lists = [(&self.given, &self.root)]
            .into_iter()
            .chain(files.map(|rules| (&rules.patterns, &rules.folder)));
        let deciding = lists.find_map(|(patterns, folder)| {
            let relative = slashed_bytes(path.strip_prefix(folder).ok()?);
            let name = relative.iter().rposition(|&byte| byte == b'/').map(|slash| slash + 1);
            patterns.iter().rfind(|pattern| {
                let (path, mode) = (relative[..].into(), Mode::NO_MATCH_SLASH_LITERAL);
                pattern.matches_repo_relative_path(path, name, Some(is_folder), self.case, mode)
            })
        });
        deciding.is_some_and(|pattern| !pattern.is_negative())
    }

    fn rules_in(&self, folder: &Path) -> Option<Rc<Rules>> {
        if let Some(known) = self.folders.borrow().get(folder) {
            return known.clone();
        }
        let outer = match folder.parent().filter(|_| folder != self.root) {
            None => Some(self.outermost.clone()),
            Some(_) if self.covers(folder, true) => None,
            Some(parent) => self.rules_in(parent),
        };
        let rules =
            outer.map(|outer| match patterns_in((self.read)(&folder.join(".gitignore")), &self.unread) {
                patterns if patterns.is_empty() => outer,
                patterns => Rc::new(Rules { patterns, folder: folder.to_owned(), outer: Some(outer) }),
            });
        self.folders.borrow_mut().insert(folder.to_owned(), rules.clone());
        rules
    }
}

/// A relative path with `/` between its names, as git matches it on every system.
fn slashed_bytes(path: &Path) -> Vec<u8> {
    path.iter().map(|name| name.as_encoded_bytes()).collect::<Vec<_>>().join(&b'/')
}

fn patterns_in(file: Answer<Vec<u8>>, unread: &OnceCell<Unanswered>) -> Vec<Pattern> {
    parse(&file.map_err(|cause| unread.set(cause)).unwrap_or_default())
}

fn parse(text: &[u8]) -> Vec<Pattern> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let pattern = |line: &[u8]| {
        let mut line = line.strip_suffix(b"\r").unwrap_or(line);
        while line.ends_with(b" ") && !line.ends_with(b"\\ ") {
            line = &line[..line.len() - 1];
        }
        // Each further `**/` in a row means nothing more, and would double the time of a mismatch.
        let mut names: Vec<_> = line.split(|&byte| byte == b'/').collect();
        names.dedup_by(|name, previous| *name == b"**" && *previous == b"**");
        Pattern::from_bytes(&names.join(&b'/')).filter(|_| !line.starts_with(b"#"))
    };
    text.split(|&byte| byte == b'\n').filter_map(pattern).collect()
}
