//! Which changed files are the session's own work, and which came with commits or from other sessions.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tollbar_session::{Change, ContentId, Version};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Authorship(BTreeMap<String, Authors>);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Authors {
    /// What the session's latest change left there, and what the one before it did.
    own: Option<ContentId>,
    earlier_own: Option<ContentId>,
    /// A tool of the session named the file, which is surer than having seen it change during a command.
    is_named: bool,
    /// The latest version that a checkout, pull or rebase brought.
    arrived: Option<Version>,
}

impl Authorship {
    pub fn enter(&mut self, change: &Change, from_history: bool) {
        if change.author.is_session() {
            let file = self.0.entry(change.path.clone()).or_default();
            match from_history {
                true => file.arrived = Some(change.after.clone()),
                false => file.earlier_own = file.own.replace(change.after.id.clone()),
            }
        }
    }

    pub fn disown(&mut self, arrivals: Vec<(String, Version)>) {
        for (path, version) in arrivals {
            let file = self.0.entry(path).or_default();
            (file.own, file.arrived) = (file.earlier_own.take(), Some(version));
        }
    }

    pub fn adopt(&mut self, files: Vec<(String, ContentId)>) {
        for (path, content) in files {
            let file = self.0.entry(path).or_default();
            (file.earlier_own, file.arrived) = (file.own.replace(content), None);
        }
    }

    pub fn name(&mut self, paths: Vec<String>) {
        paths.into_iter().for_each(|path| self.0.entry(path).or_default().is_named = true);
    }

    pub fn is_named(&self, path: &str) -> bool {
        self.0.get(path).is_some_and(|file| file.is_named)
    }

    pub fn own_content(&self, path: &str) -> Option<&ContentId> {
        self.0.get(path)?.own.as_ref()
    }

    pub fn arrived(&self, path: &str) -> Option<&Version> {
        self.0.get(path)?.arrived.as_ref()
    }

    /// The files that the session's tools wrote, each with what they left there.
    pub fn claims(&self) -> impl Iterator<Item = (&str, &ContentId)> {
        let named = self.0.iter().filter(|(_, file)| file.is_named);
        named.filter_map(|(path, file)| Some((path.as_str(), file.own.as_ref()?)))
    }
}
