//! Which changed files are the session's own work, and which came with commits or from other sessions.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tollbar_model::limits::stop::OWN_VERSIONS;
use tollbar_session::{Change, ContentId, Version};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Authorship(BTreeMap<String, Authors>);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Authors {
    /// What the session's latest changes left there, the newest last.
    written: Vec<ContentId>,
    /// A tool of the session named the file, which is surer than having seen it change during a command.
    is_named: bool,
    /// The latest version that a checkout, pull or rebase brought.
    arrived: Option<Version>,
    /// The gate has judged the newest of `written` before the latest prompt.
    #[serde(default)]
    is_settled: bool,
}

impl Authors {
    fn write(&mut self, content: ContentId) {
        self.is_settled &= self.written.last() == Some(&content);
        self.written.drain(..self.written.len().saturating_sub(OWN_VERSIONS - 1));
        self.written.push(content);
    }

    /// A commit may hold what the session itself wrote, before it changed the file again.
    fn receive(&mut self, version: Version) {
        match self.written.contains(&version.id) {
            true => self.adopt(version.id),
            false => self.arrived = Some(version),
        }
    }

    fn adopt(&mut self, content: ContentId) {
        self.write(content);
        self.arrived = None;
    }
}

impl Authorship {
    pub fn enter(&mut self, change: &Change, from_history: bool) {
        if change.author.is_session() {
            let file = self.0.entry(change.path.clone()).or_default();
            match from_history {
                true => file.receive(change.after.clone()),
                false => file.write(change.after.id.clone()),
            }
        }
    }

    pub fn disown(&mut self, arrivals: Vec<(String, Version)>) {
        for (path, version) in arrivals {
            let file = self.0.entry(path).or_default();
            file.written.pop();
            file.receive(version);
        }
    }

    pub fn adopt(&mut self, path: &str, content: ContentId) {
        self.0.entry(path.to_owned()).or_default().adopt(content);
    }

    pub fn forget(&mut self, path: &str) {
        self.0.remove(path);
    }

    pub fn name(&mut self, paths: Vec<String>) {
        paths.into_iter().for_each(|path| self.0.entry(path).or_default().is_named = true);
    }

    pub fn is_named(&self, path: &str) -> bool {
        self.0.get(path).is_some_and(|file| file.is_named)
    }

    pub fn own_content(&self, path: &str) -> Option<&ContentId> {
        self.0.get(path)?.written.last()
    }

    /// The same, if it was written since the latest prompt.
    pub fn unsettled_content(&self, path: &str) -> Option<&ContentId> {
        self.0.get(path).filter(|file| !file.is_settled)?.written.last()
    }

    pub fn arrived(&self, path: &str) -> Option<&Version> {
        self.0.get(path)?.arrived.as_ref()
    }

    /// Whether the session wrote this content, and a checkout has since put another in its place.
    pub fn has_given_way(&self, path: &str, content: &ContentId) -> bool {
        self.0.get(path).is_some_and(|file| file.arrived.is_some() && file.written.contains(content))
    }

    /// What the session has written since the latest prompt, and a checkout has since replaced.
    pub fn given_way(&self) -> impl Iterator<Item = (&str, &ContentId)> {
        let replaced = self.0.iter().filter(|(_, file)| file.arrived.is_some() && !file.is_settled);
        replaced.filter_map(|(path, file)| Some((path.as_str(), file.written.last()?)))
    }

    pub fn settle(&mut self) {
        self.0.values_mut().for_each(|file| file.is_settled = true);
    }

    /// The files that the session's tools wrote, each with what they left there.
    pub fn claims(&self) -> impl Iterator<Item = (&str, &ContentId)> {
        let named = self.0.iter().filter(|(_, file)| file.is_named);
        named.filter_map(|(path, file)| Some((path.as_str(), file.written.last()?)))
    }
}
