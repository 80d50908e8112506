//! What earlier commands in the call have done to the disk and to git.

use std::cmp::Ordering;
use std::ffi::{OsStr, OsString};
use std::iter;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tollbar_model::normalize;

use super::GitMemory;
use crate::shared_map::SharedMap;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Node {
    Gone,
    /// Made in the call, and holding only what the overlay lists below it.
    Folder,
    File(Arc<str>),
    Link(PathBuf),
    /// What was at `of` before the call: copied or moved here, or in place with `text` written over it.
    Original {
        of: PathBuf,
        text: Option<Arc<str>>,
    },
}

#[derive(Debug, Clone, PartialEq)]
struct Entry {
    node: Node,
    /// Made on only some of the ways that the call may take.
    doubtful: bool,
    /// Git has put it back to what the last commit has.
    as_committed: bool,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Overlay {
    entries: SharedMap<PathBuf, Entry>,
    /// No entry's path is shorter, so that a look-up passes over the folders above them all.
    shortest: Option<usize>,
    /// Each original with a place that it was copied to, so that a removal need not look through all entries.
    copies: SharedMap<(PathBuf, PathBuf), ()>,
    /// What was put into a folder of programs, by its name.
    programs: SharedMap<OsString, PathBuf>,
    /// So many files were removed that not all are listed here.
    pub is_incomplete: bool,
    /// Folders that an archive was unpacked into, each with the archive's text.
    pub unpacked: Vec<(PathBuf, String)>,
    /// A program has run that may have made files of which nothing is known.
    pub disturbed: bool,
    pub git: GitMemory,
}

impl Overlay {
    pub fn node(&self, path: &Path) -> Node {
        let Some((at, entry)) = self.nearest(path) else {
            return Node::Original { of: path.to_owned(), text: None };
        };
        match (&entry.node, path.strip_prefix(at)) {
            (node, _) if at == path => node.clone(),
            (Node::Original { of, .. }, Ok(rest)) => Node::Original { of: of.join(rest), text: None },
            _ => Node::Gone,
        }
    }

    pub fn is_doubtful(&self, path: &Path) -> bool {
        self.nearest(path).is_some_and(|(_, entry)| entry.doubtful)
    }

    /// The entry of the path, or of the innermost folder around it that has one.
    fn nearest<'p>(&self, path: &'p Path) -> Option<(&'p Path, &Entry)> {
        let shortest = self.shortest?;
        let mut places = path.ancestors().take_while(|at| at.as_os_str().len() >= shortest);
        places.find_map(|at| Some((at, self.entries.find(|other| order(at, other))?)))
    }

    pub fn put(&mut self, path: &Path, node: Node) {
        for below in self.below(path).map(|(path, _)| path.to_owned()).collect::<Vec<_>>() {
            self.entries.remove(&below);
        }
        if let Node::Original { of, .. } = &node
            && of != path
        {
            self.copies.insert((of.clone(), path.to_owned()), ());
        }
        if let Some(name) =
            path.file_name().filter(|_| path.parent().is_some_and(|folder| folder.ends_with("bin")))
        {
            self.programs.insert(name.to_owned(), path.to_owned());
        }
        self.shortest = self.shortest.into_iter().chain([normalize(path).as_os_str().len()]).min();
        self.entries.insert(path.to_owned(), Entry { node, doubtful: false, as_committed: false });
    }

    pub fn mark_as_committed(&mut self, path: &Path) {
        if let Some(entry) = self.entries.get(path).cloned() {
            self.entries.insert(path.to_owned(), Entry { as_committed: true, ..entry });
        }
    }

    pub fn is_as_committed(&self, path: &Path) -> bool {
        self.entries.get(path).is_some_and(|entry| entry.as_committed)
    }

    /// The entries strictly below a path.
    pub fn below<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = (&'a Path, &'a Node)> {
        let after = self.entries.iter_from(move |at| order(at, path).is_gt());
        after
            .take_while(move |(below, _)| below.starts_with(path))
            .map(|(path, entry)| (path.as_path(), &entry.node))
    }

    /// Whether all that was at `original` before the call is surely at `path`, unchanged.
    pub fn holds_whole(&self, path: &Path, original: &Path) -> bool {
        matches!(self.node(path), Node::Original { of, text: None } if of == original)
            && !self.is_doubtful(path)
            && self.below(path).all(|(at, node)| {
                !matches!(node, Node::Gone | Node::Original { text: Some(_), .. })
                    && !self.is_as_committed(at)
            })
    }

    /// The originals of which a whole copy lies outside `path`, and that overlap `original`.
    pub fn copied_out<'a>(&'a self, path: &'a Path, original: &'a Path) -> impl Iterator<Item = &'a Path> {
        let from = |start: &'a Path| {
            self.copies.iter_from(move |(of, _)| of.as_path() >= start).map(|(copy, ())| copy)
        };
        let above = original.ancestors().skip(1).take_while(|_| self.has_copies());
        let above = above.flat_map(move |folder| from(folder).take_while(move |(of, _)| of == folder));
        let overlapping = from(original).take_while(move |(of, _)| of.starts_with(original)).chain(above);
        let is_apart = move |at: &Path| !at.starts_with(path) && !path.starts_with(at);
        overlapping
            .filter(move |(of, at)| is_apart(at) && self.holds_whole(at, of))
            .map(|(of, _)| of.as_path())
    }

    pub fn has_copies(&self) -> bool {
        !self.copies.is_empty()
    }

    /// A file of this name that the call wrote into a folder of programs.
    pub fn file_in_bin(&self, name: &str) -> Option<&Path> {
        self.programs.get(OsStr::new(name)).map(PathBuf::as_path)
    }

    /// What one way made may be there, and what one way removed or saved may not be.
    pub fn merge(&self, other: &Self) -> Self {
        let mut entries = self.entries.clone();
        for path in &self.entries.differences(&other.entries) {
            let Some(entry) = other.entries.get(path).or(self.entries.get(path)) else { continue };
            let stake = |node: &Node| match node {
                Node::Gone => 0,
                Node::Folder | Node::File(_) => 1,
                Node::Original { of, text: None } if of == path => 2,
                Node::Original { .. } | Node::Link(_) => 3,
            };
            let riskier =
                [self.node(path), other.node(path)].into_iter().max_by_key(stake).unwrap_or(Node::Gone);
            // Where the disk had nothing, "as it was" holds less than anything made since.
            let node = match (&riskier, &entry.node) {
                (Node::Original { of, text: None }, Node::File(text)) => {
                    Node::Original { of: of.clone(), text: Some(text.clone()) }
                }
                _ => riskier,
            };
            entries.insert(path.clone(), Entry { node, doubtful: true, as_committed: false });
        }
        Self {
            entries,
            shortest: self.shortest.into_iter().chain(other.shortest).min(),
            copies: self.copies.union(&other.copies),
            programs: self.programs.union(&other.programs),
            is_incomplete: self.is_incomplete || other.is_incomplete,
            unpacked: either(&self.unpacked, &other.unpacked),
            disturbed: self.disturbed || other.disturbed,
            git: self.git.merge(&other.git),
        }
    }
}

/// [`Path::cmp`], without taking the paths apart where a letter or a digit decides.
fn order(one: &Path, other: &Path) -> Ordering {
    let [a, b] = [one, other].map(|path| path.as_os_str().as_encoded_bytes());
    let same = 8 * iter::zip(a.as_chunks::<8>().0, b.as_chunks::<8>().0).take_while(|(a, b)| a == b).count();
    match iter::zip(&a[same..], &b[same..]).find(|(a, b)| a != b) {
        Some((a, b)) if cfg!(unix) && a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric() => a.cmp(b),
        _ => one.cmp(other),
    }
}

pub(super) fn either<T: Clone + PartialEq>(one: &[T], other: &[T]) -> Vec<T> {
    one.iter().chain(other.iter().filter(|item| !one.contains(item))).cloned().collect()
}

#[cfg(test)]
#[test]
fn paths_are_ordered_as_their_names_are() {
    let mut rng = fastrand::Rng::with_seed(5);
    let mut path = || {
        PathBuf::from(String::from_iter(
            "/home/me/".chars().chain((0..5).filter_map(|_| rng.choice(['a', 'b', '/', '.', '-']))),
        ))
    };
    for _ in 0..20_000 {
        let (one, other) = (path(), path());
        assert_eq!(order(&one, &other), one.cmp(&other), "{one:?} {other:?}");
    }
}
