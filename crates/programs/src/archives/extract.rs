//! Unpacking an archive: which files that are there it replaces.

use std::path::Path;

use tollbar_archive::members::{self, Mark, Member};
use tollbar_model::known_paths::is_temporary;
use tollbar_model::{Destruction, Files, Kind};
use tollbar_shell::machine::Machine;
use tollbar_shell::pattern;

#[derive(Default)]
pub struct Extraction<'a> {
    pub folder: &'a str,
    /// Files that are there stay.
    pub keeps: bool,
    /// Patterns for the members to unpack. None means all.
    pub chosen: &'a [String],
    pub excluded: Vec<&'a str>,
    /// How many leading folders are cut from each name. A name is never cut away by `usize::MAX`.
    pub stripped: usize,
}

impl Extraction<'_> {
    /// `archive` is the archive's content.
    pub fn run(&self, m: &mut Machine, archive: &str) {
        let folder = m.resolve(self.folder).filter(|folder| m.listing(folder) != Ok(Vec::new()));
        if let Some(folder) = folder {
            self.replace(m, archive, &folder);
        }
        m.unpack(archive, self.folder);
    }

    fn replace(&self, m: &mut Machine, archive: &str, folder: &Path) {
        let work_tree = m.world.work_tree(folder);
        let home = m.var("HOME").unwrap_or_default();
        let is_own = work_tree.is_some() || folder.starts_with(m.start()) || folder.starts_with(home);
        let file = m.original_of(archive).and_then(|path| m.world.open(&path).transpose());
        match file.map(|file| file.and_then(members::list)) {
            Some(Ok(members)) => members.iter().for_each(|member| self.unpack(m, member)),
            Some(Err(_)) if self.keeps || !is_own && is_temporary(folder, m.world) => {}
            Some(Err(cause)) => m.cannot_inspect(&format!("unpack an archive over {}", self.folder), &cause),
            // A download, or one that the call makes, cannot be listed yet. The project's edits are kept.
            None if !self.keeps && work_tree.is_some() && work_tree == m.world.work_tree(m.start()) => {
                m.destroy(folder, Files::Unstaged, Destruction::Rewrite);
            }
            None => {}
        }
    }

    fn unpack(&self, m: &mut Machine, member: &Member) {
        let fits = |pattern: &str, name: &str| {
            let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
            pattern::matches(pattern, name) || pattern::matches(&format!("{pattern}/*"), name)
        };
        let name = member.name.trim_start_matches("./");
        let is_chosen = self.chosen.is_empty() || self.chosen.iter().any(|pattern| fits(pattern, name));
        let is_excluded =
            self.excluded.iter().any(|pattern| fits(pattern, name) || fits(&format!("*/{pattern}"), name));
        let mut parts = member.name.trim_start_matches('/').splitn(self.stripped.saturating_add(1), '/');
        let rest = if self.stripped == usize::MAX { parts.last() } else { parts.nth(self.stripped) };
        let Some(rest) = rest.filter(|_| is_chosen && !is_excluded) else { return };
        let word = format!("{}/{rest}", self.folder);
        match m.kind_of(&word) {
            None => m.edit(&word, None),
            Some(Kind::File) if !self.keeps && !is_unpacked(m, member, &word) => {
                m.overwrite(&word, Destruction::Replace)
            }
            Some(_) => {}
        }
    }
}

/// Whether the file already holds what the member does.
fn is_unpacked(m: &mut Machine, member: &Member, word: &str) -> bool {
    let Some(path) = m.resolve(word) else { return false };
    m.metadata(&path).filter(|entry| entry.size == member.size).is_some_and(|entry| match member.mark {
        Mark::Modified(time) => entry.modified == Some(time),
        Mark::Checksum(sum) => {
            m.world.read(&path).is_ok_and(|bytes| bytes.is_some_and(|bytes| members::crc32(&bytes) == sum))
        }
    })
}
