//! From git's pathspecs to paths.

// ask: git restore '*.py'
// pass: git restore '*.md'
// pass: git checkout -- . ':!src/app.py'
// ask: cd docs && git restore :/
// ask: git restore "$FILE"
// ask: git restore ':(icase)SRC'
// ask: echo src | git restore --pathspec-from-file=-
// pass: echo docs | git restore --pathspec-from-file=-

use std::path::{Path, PathBuf};

use tollbar_model::known_paths::is_cache;
use tollbar_model::{FileState, Kind, Reach, normalize, path_of};
use tollbar_shell::machine::is_known;
use tollbar_shell::options::Options;
use tollbar_shell::pattern;

use super::{Git, word};

pub struct Pathspec {
    path: PathBuf,
    excludes: bool,
    /// What it matches, if it does not simply name `path`.
    pattern: Option<String>,
    folds_case: bool,
}

impl Pathspec {
    fn covers(&self, file: &Path) -> bool {
        let text = |path: &Path| if self.folds_case { word(path).to_lowercase() } else { word(path) };
        let matches = |pattern: &String| file.ancestors().any(|path| pattern::matches(pattern, &text(path)));
        file.starts_with(&self.path) || self.pattern.as_ref().is_some_and(matches)
    }
}

impl Git<'_, '_> {
    /// The pathspecs given as operands, and those in the file that `--pathspec-from-file` names.
    pub(super) fn pathspecs(&mut self, options: &Options, operands: &[String]) -> Vec<String> {
        let listing = options
            .value("--pathspec-fr[om-file]")
            .map(|file| self.m.peek(file).unwrap_or_else(|| self.m.unknown("…")));
        let listed = listing.iter().flat_map(|text| text.split_terminator(['\n', '\0']));
        operands.iter().cloned().chain(listed.map(|line| line.trim_end_matches('\r').to_owned())).collect()
    }

    /// No pathspec means the whole work tree.
    pub(super) fn paths_or_root(&mut self, words: &[String], reach: Reach) -> Option<Vec<PathBuf>> {
        if words.is_empty() { self.root().map(|root| vec![root]) } else { self.paths(words, reach) }
    }

    /// A pattern gives the files that it matches among those that `git status` would list.
    pub(super) fn paths(&mut self, words: &[String], reach: Reach) -> Option<Vec<PathBuf>> {
        self.paths_among(words, reach, |_| Vec::new())
    }

    /// No pathspec means the current folder. `None` if one of them is unknown. `more` gives further
    /// files for patterns to match.
    pub(super) fn paths_among(
        &mut self,
        words: &[String],
        reach: Reach,
        more: impl FnOnce(&mut Self) -> Vec<PathBuf>,
    ) -> Option<Vec<PathBuf>> {
        let (folder, root) = (self.folder()?, self.root()?);
        let mut specs = words.iter().map(|word| self.pathspec(word)).collect::<Option<Vec<_>>>()?;
        if specs.iter().all(|spec| spec.excludes) {
            specs.push(Pathspec { path: folder, excludes: false, pattern: None, folds_case: false });
        }
        if specs.iter().all(|spec| !spec.excludes && spec.pattern.is_none()) {
            return Some(
                specs.into_iter().map(|spec| spec.path).filter(|path| path.starts_with(&root)).collect(),
            );
        }
        let mut files = more(self);
        files.extend(self.submodules(&root));
        for file in self.survey(&root, if reach == Reach::Tracked { reach } else { Reach::Unignored }) {
            if file.state == FileState::Ignored && reach == Reach::Everything && !is_cache(&file.path) {
                files.extend(self.survey(&file.path, reach).into_iter().map(|inner| inner.path));
            } else {
                files.push(file.path);
            }
        }
        let covered = |file: &PathBuf, excludes| {
            specs.iter().any(|spec| spec.excludes == excludes && spec.covers(file))
        };
        files.retain(|file| covered(file, false) && !covered(file, true));
        self.may_refuse |=
            specs.iter().any(|spec| !spec.excludes && !files.iter().any(|file| spec.covers(file)));
        files.sort();
        files.dedup();
        Some(files)
    }

    /// Every file in the index before the call.
    pub(super) fn all_tracked(&mut self) -> Vec<PathBuf> {
        self.ask(|it| it.tracked(it.root()))
    }

    /// Git follows no link inside the work tree, so to git such a path names nothing.
    pub(super) fn leads_through_link(&mut self, path: &Path) -> bool {
        let Some(root) = self.root() else { return false };
        let mut folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(&root));
        folders.any(|folder| self.m.kind(folder) == Some(Kind::Link))
    }

    fn pathspec(&mut self, text: &str) -> Option<Pathspec> {
        let (magic, rest) = match text.strip_prefix(':').filter(|_| is_known(text)) {
            Some(long) if long.starts_with('(') => long.split_once(')')?,
            Some(short) => short.split_at(short.find(|c| !"/!^".contains(c)).unwrap_or(short.len())),
            None => ("", text),
        };
        let start = if magic.contains('/') || magic.contains("top") { self.root()? } else { self.folder()? };
        let written = if Path::new(rest).has_root() {
            self.m.absolute(rest)
        } else {
            format!("{}/{rest}", word(&start))
        };
        let resolved = self.m.resolve_entry(&written).filter(|_| is_known(rest))?;
        let literal = normalize(&path_of(&written));
        let is_linked = self.leads_through_link(&literal);
        let path = if is_linked { literal.clone() } else { resolved };
        let folds_case = magic.contains("icase");
        let is_pattern = folds_case || pattern::is_pattern(rest) && self.m.kind(&path).is_none();
        let pattern = is_pattern.then(|| word(&path).replace("**/", "*"));
        // Git refuses a path that leads through a link, and one that names nothing.
        self.may_refuse |= is_linked
            || path != literal
            || !is_pattern && self.m.kind(&path).is_none() && !self.tracks(&path);
        Some(Pathspec {
            path,
            excludes: magic.contains(['!', '^']) || magic.contains("exclude"),
            pattern: pattern.map(|pattern| if folds_case { pattern.to_lowercase() } else { pattern }),
            folds_case,
        })
    }
}
