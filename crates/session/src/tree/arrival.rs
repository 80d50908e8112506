//! When a file got to its path. Its own times do not tell: it keeps them when its folder is moved.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use tollbar_model::limits::undo::IGNORED_FILES;
use tollbar_model::{Answer, Repository};
use tollbar_repo::{Disk, Working};
use tollbar_store::ContentId;

use super::version::change_time_inode_and_mode;
use super::{Change, Tree};
use crate::journal::LISTING;

impl Tree {
    /// Sets [`Change::arrived`], except where an ignore rule hid the file from the look before.
    pub(super) fn date_arrivals(&self, changes: &mut [Change]) {
        if changes.is_empty() {
            return;
        }
        let listing = self.files.hidden.as_ref().map(|id| self.journal.contents.read(id));
        // If the listing is lost, any file may have been hidden.
        let Ok(listing) = listing.transpose() else { return };
        let listing = String::from_utf8_lossy(listing.as_deref().unwrap_or_default());
        let hidden: HashSet<_> = listing.lines().map(Path::new).collect();
        let mut known = HashMap::new();
        for change in changes.iter_mut().filter(|change| change.after.changed > 0) {
            let places = Path::new(&change.path).ancestors();
            if places.clone().any(|place| hidden.contains(place)) {
                continue;
            }
            let path = self.absolute(&change.path);
            let below_root = path.ancestors().take_while(|place| !self.root.starts_with(place));
            let times =
                below_root.map(|place| *known.entry(place.to_owned()).or_insert_with(|| latest_move(place)));
            let latest = times.flatten().max().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
            change.arrived =
                latest.map(|time| time.as_millis() as u64).filter(|at| *at > change.after.changed);
        }
    }

    /// Stores the names of all that is ignored now, for the next look.
    pub(super) fn note_hidden(&mut self, disk: &Disk) -> Answer<()> {
        let mut listing = String::new();
        for (name, _) in self.bases() {
            let root = self.absolute(name);
            let Some(repository) = disk.repo(&root).filter(|repository| repository.root() == root) else {
                continue;
            };
            let status = repository.full_status(&root)?;
            let ignored = status.changes.iter().filter(|change| change.working == Working::Ignored);
            match ignored.clone().count() > IGNORED_FILES {
                true => listing.extend([name, "\n"]),
                false => listing.extend(ignored.map(|change| self.name_of(&change.path) + "\n")),
            }
        }
        let is_known = match &self.files.hidden {
            Some(known) => *known == ContentId::of(&listing),
            None => listing.is_empty(),
        };
        if !is_known && let Ok(id) = self.journal.contents.add(listing.as_bytes()) {
            self.unsaved.hidden = Some(format!("{LISTING}{}", id.0));
        }
        Ok(())
    }
}

/// A move stamps the folder that it goes into and, except on Windows, what is moved.
fn latest_move(path: &Path) -> Option<SystemTime> {
    let around = path.parent()?.metadata().ok()?.modified().ok()?;
    let (own, ..) = change_time_inode_and_mode(&path.symlink_metadata().ok()?);
    Some(if cfg!(unix) { own.min(around) } else { around })
}
