//! Reading, writing, copying and linking files.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use tollbar_model::known_paths::{Credential, credential, is_disk, is_temporary};
use tollbar_model::{
    Answer, Content, Destruction, Effect, Files, Hazard, Kind, Sink, bytes_word, limits, path_of, text,
};

use super::data::Unknown;
use super::overlay::Node;
use super::paths::REMOTE_HOME;
use super::redirect::{descriptor_in, socket_host};
use super::{Machine, Source, is_known, is_unknown};

impl Machine<'_> {
    /// What a program gets from a file, or from all the files in a folder. Nothing is read from the
    /// disk unless the text is revealed.
    pub fn read(&mut self, word: &str) -> String {
        match word {
            "/dev/null" => return String::new(),
            _ if word == "-" || descriptor_in(word).is_some() => {
                return self.read_descriptor(word).unwrap_or_default();
            }
            "/dev/zero" | "/dev/random" | "/dev/urandom" => {
                return self.unknown_from(vec![Source::Substitute]);
            }
            _ if let Some(host) = socket_host(word) => return self.exchange(Some(host), ""),
            _ => {}
        }
        let Some(path) = self.resolve(word) else {
            let is_store = credential(self.absolute(word).as_ref(), Some(REMOTE_HOME.as_ref()))
                == Some(Credential::Store);
            let store = is_store.then_some(Source::Credential("a private key or a credential store"));
            let mut sources: Vec<_> = self.sources(word).into_iter().chain(store).collect();
            // A name from a listing that failed may be any in its folder.
            if let Some(cause) = self.why_unread(word) {
                sources.push(Source::UnlistedFile(cause));
                let known = &word[..word.find(is_unknown).unwrap_or(0)];
                let all = self.read(known.rfind('/').map_or(".", |at| &known[..=at]));
                sources.extend(self.sources(&all));
            }
            return self.unknown_from(sources);
        };
        let overlay = self.state.overlay.clone();
        let mut text = self.read_node(&path, &overlay.node(&path));
        for (path, node) in overlay.below(&path) {
            text += &self.read_node(path, node);
        }
        text
    }

    fn read_node(&mut self, path: &Path, node: &Node) -> String {
        let original = match node {
            Node::File(text) | Node::Original { text: Some(text), .. } => return text.to_string(),
            _ if self.kind(path).is_none()
                && let Some(archive) = self.unpacked_into(path) =>
            {
                return self.derive(&[&archive]);
            }
            Node::Original { of, .. } => of.clone(),
            Node::Gone | Node::Folder | Node::Link(_) => return self.unknown("…"),
        };
        self.emit(Effect::Read { path: original.clone(), excerpt: None, sink: Sink::Program });
        let source = Source::File { path: original.clone(), excerpt: None, command: self.command_index() };
        let file = original.clone();
        let compute = Rc::new(move |m: &mut Machine| {
            credential(&file, m.home().as_deref())
                .is_none()
                .then(|| m.or_doubt(m.disk_text(&file))?)
                .flatten()
        });
        self.add_unknown(Unknown {
            shown: "…".to_owned(),
            sources: vec![source],
            copy_of: Some(original),
            compute: Some(compute),
            may_be_empty: false,
        })
    }

    pub(super) fn disk_text(&self, path: &Path) -> Answer<Option<String>> {
        Ok(self.world.read(path)?.map(|bytes| as_text(&bytes)))
    }

    /// The text of a file that says what will be run, as far as it is known. No read is recorded, and
    /// the call is asked about if the file cannot be read.
    pub fn peek(&mut self, word: &str) -> Option<String> {
        let text = self.text_of(word, None);
        self.inspected(&format!("use {word}"), text)?.map(|text| self.reveal(&text))
    }

    /// A file's text, or only its first bytes where it is on the disk. No read is recorded.
    pub fn text_of(&mut self, word: &str, length: Option<u64>) -> Answer<Option<String>> {
        if let Some(text) = self.read_descriptor(word) {
            return Ok(Some(text));
        }
        let Some(path) = self.resolve(word) else { return self.why_unread(word).map_or(Ok(None), Err) };
        let bytes = match self.state.overlay.node(&path) {
            Node::File(text) | Node::Original { text: Some(text), .. } => {
                return Ok(Some(self.work_out(&text)));
            }
            Node::Original { of, .. } => {
                length.map_or_else(|| self.world.read(&of), |length| self.world.head(&of, length))?
            }
            _ => None,
        };
        let archive = self.unpacked_into(&path).filter(|_| self.kind(&path).is_none());
        Ok(bytes.map(|bytes| as_text(&bytes)).or_else(|| archive.map(|archive| self.derive(&[&archive]))))
    }

    /// Makes the file hold this text and nothing else.
    pub fn write(&mut self, word: &str, text: &str) {
        if self.place.is_some()
            && text.is_empty()
            && !word.starts_with("/dev/")
            && self.resolve(word).is_none()
        {
            self.destroy_unresolved(word, Destruction::Empty);
        }
        let Some(path) = self.writable(word, text) else { return };
        if let Some(original) = self.original_of(text) {
            self.flow(text, &Sink::File(path.clone()));
            return self.put_copy(&path, Node::Original { of: original, text: None });
        }
        self.destroy_by_text(&path, text);
        self.put_text(&path, text);
    }

    /// Text made from the file itself is an edit, and destroys nothing.
    fn destroy_by_text(&mut self, path: &Path, text: &str) {
        let (sources, origin) = (self.sources(text), self.origin(path));
        let how = if sources
            .iter()
            .any(|source| matches!(source, Source::File { path, .. } if Some(path) == origin.as_ref()))
        {
            return;
        } else if text.trim().is_empty() {
            Destruction::Empty
        } else if sources
            .iter()
            .any(|source| matches!(source, Source::Substitute | Source::Revision | Source::Download { .. }))
            || text.chars().all(|c| self.original_of(c.encode_utf8(&mut [0; 4])).is_some())
        {
            Destruction::Replace
        } else {
            Destruction::Rewrite
        };
        if self.kind(path) == Some(Kind::File) {
            self.destroy(path, Files::All, how);
        }
    }

    /// Destroys a file's content and leaves something unknown in its place.
    pub fn overwrite(&mut self, word: &str, how: Destruction) {
        if let Some(path) = self.writable(word, "") {
            self.destroy(&path, Files::All, how);
            let text = self.unknown("…");
            self.put_text(&path, &text);
        } else if self.resolve(word).is_none() {
            self.destroy_unresolved(word, how);
        }
    }

    pub fn append(&mut self, word: &str, text: &str) {
        let Some(path) = self.writable(word, text) else { return };
        self.flow(text, &Sink::File(path.clone()));
        let before = self.text_so_far(&path);
        if self.fits(before.len() + text.len()) {
            // Of many appends in a row, the plan needs only what the last one leaves.
            self.plan.steps.pop_if(|last| {
                before.len() > 4096
                    && matches!(&last.effect, Effect::Write { path: same, .. } if *same == path)
            });
            self.store_text(&path, &(before + text));
        }
    }

    /// Changes part of a file. `text` is all that it holds afterwards, where that is known.
    pub fn edit(&mut self, word: &str, text: Option<&str>) {
        let Some(path) = self.writable(word, "") else { return };
        match text {
            Some(text) => self.store_text(&path, text),
            // What the file would run is still best told by its old text.
            None => self.emit(Effect::Write { path, content: Content::Unknown }),
        }
    }

    fn text_so_far(&mut self, path: &Path) -> String {
        match self.state.overlay.node(path) {
            Node::File(text) | Node::Original { text: Some(text), .. } => text.to_string(),
            Node::Original { of, .. } if self.world.kind(&of) != Ok(None) => {
                let (steps, node) = (self.plan.steps.len(), self.state.overlay.node(path));
                let text = self.read_node(path, &node);
                self.plan.steps.truncate(steps);
                if self.metadata(path).is_some_and(|entry| entry.size < 1 << 20) {
                    self.work_out(&text)
                } else {
                    text
                }
            }
            _ => String::new(),
        }
    }

    /// The file that a write goes to. Devices and sockets are dealt with here, and give `None`.
    fn writable(&mut self, word: &str, text: &str) -> Option<PathBuf> {
        match word {
            "/dev/stdout" => self.print(text),
            "/dev/tty" => self.flow(text, &Sink::Model),
            "/dev/null" | "" => {}
            _ if self.is_on_windows() && word.eq_ignore_ascii_case("nul") => {}
            _ if self.write_descriptor(word, text) => {}
            "/proc/sysrq-trigger" => self.hazard(Hazard::PowerOff, "send the kernel an emergency request"),
            _ if let Some(host) = socket_host(word) => drop(self.exchange(Some(host), text)),
            _ => {
                let path = self.resolve(word);
                let written = tollbar_model::normalize(self.absolute(word).as_ref());
                if is_disk(&written) || path.as_deref().is_some_and(is_disk) {
                    self.hazard(Hazard::WipeDisk, format!("overwrite the disk {word}"));
                    return None;
                }
                if path.is_none() {
                    self.insist_on(word, || format!("write {word}"));
                }
                let is_pipe =
                    |path: &PathBuf| self.fifos.contains(path) || self.kind(path) == Some(Kind::Special);
                if !is_known(text) && path.as_ref().is_none_or(is_pipe) {
                    self.lose_track(text);
                }
                let device = |path: &PathBuf| path.starts_with("/dev") && !path.starts_with("/dev/shm");
                return path.filter(|path| !device(path));
            }
        }
        None
    }

    fn put_text(&mut self, path: &Path, text: &str) {
        self.flow(text, &Sink::File(path.to_owned()));
        self.store_text(path, text);
    }

    fn store_text(&mut self, path: &Path, text: &str) {
        let text: Arc<str> = text.into();
        let content = if is_known(&text) {
            Content::Text(text.clone())
        } else if text.chars().all(|c| is_unknown(c) || c.is_whitespace()) {
            Content::Unknown
        } else {
            Content::Partly(self.show(&text).into())
        };
        let node = match self.origin(path).filter(|origin| self.world.kind(origin) != Ok(None)) {
            Some(of) => Node::Original { of, text: Some(text) },
            None => Node::File(text),
        };
        self.put(path, node, content);
    }

    fn put(&mut self, path: &Path, node: Node, content: Content) {
        // A copy into a folder that is not there fails, and then saves nothing.
        if node != Node::Folder && path.parent().is_some_and(|folder| self.kind(folder) != Some(Kind::Folder))
        {
            self.may_fail();
        }
        self.emit(Effect::Write { path: path.to_owned(), content });
        Rc::make_mut(&mut self.state.overlay).put(path, node);
    }

    /// A file that `<(...)` reads from.
    pub(super) fn pipe_file(&mut self, text: &str) -> String {
        let path = format!("/dev/pipe{}", self.plan.commands.len());
        Rc::make_mut(&mut self.state.overlay).put(path.as_ref(), Node::File(text.into()));
        path
    }

    pub fn make_folder(&mut self, word: &str) {
        if let Some(path) = self.resolve(word).filter(|path| self.kind(path).is_none()) {
            self.doubt_access_to(&path);
            self.put(&path, Node::Folder, Content::Folder);
        }
    }

    /// Makes a symbolic link, in place of any file that is there.
    pub fn link(&mut self, target: &str, word: &str) {
        let Some(path) = self.resolve_entry(word) else { return };
        self.destroy(&path, Files::All, Destruction::Replace);
        self.put(&path, Node::Link(path_of(target)), Content::Link(path_of(target)));
    }

    /// Files that are missing below the folder come from the archive from now on.
    pub fn unpack(&mut self, archive: &str, folder: &str) {
        self.disturb_disk();
        if let Some(folder) = self.resolve(folder) {
            if self.sources(archive).contains(&Source::Revision)
                && self.world.work_tree(&folder).as_ref() == Some(&folder)
            {
                self.destroy(&folder, Files::Unstaged, Destruction::Replace);
            }
            Rc::make_mut(&mut self.state.overlay).unpacked.push((folder, archive.to_owned()));
        }
    }

    /// Notes that an archive holds a copy of a file or folder, for as long as it is there itself.
    pub fn keep_in(&mut self, member: &str, archive: &str) {
        if archive != "/dev/null"
            && let Some((member, archive)) = self.resolve(member).zip(self.resolve(archive))
            && self.state.overlay.holds_whole(&member, &member)
        {
            let (inside, node) = (
                archive.join(self.plan.steps.len().to_string()).join(member.file_name().unwrap_or_default()),
                self.state.overlay.node(&member),
            );
            Rc::make_mut(&mut self.state.overlay).put(&inside, node);
        }
    }

    /// Copies a file or a folder to exactly `to`. Into a folder that is there, it goes file by file.
    pub fn copy(&mut self, from: &str, to: &str) {
        let source =
            self.resolve(from).filter(|path| !path.starts_with("/dev") || path.starts_with("/dev/shm"));
        let Some(source) = source.filter(|_| !to.starts_with("/dev/")) else {
            let text = self.read(from);
            let text = if is_known(from) {
                text
            } else {
                self.unknown_from([self.sources(&text), vec![Source::Substitute]].concat())
            };
            return self.write(to, &text);
        };
        let Some(target) = self.writable(to, "") else {
            let text = self.read(from);
            return self.lose_track(&text);
        };
        if source == target {
            return;
        }
        self.recopied += self.state.overlay.below(&source).count();
        if self.recopied > limits::RECOPIED {
            return self.give_up(&format!("copy more than {} files of its own making", limits::RECOPIED));
        }
        if self.kind(&source) == Some(Kind::Folder) && self.kind(&target) == Some(Kind::Folder) {
            let Some(entries) = self.entries(&source) else {
                return self.destroy(&target, Files::All, Destruction::Replace);
            };
            for (name, _) in entries.into_iter().filter(|(_, kind)| *kind != Kind::Link) {
                // No folder is copied into itself.
                if !target.starts_with(source.join(path_of(&name))) {
                    self.copy(&format!("{from}/{name}"), &format!("{to}/{name}"));
                }
            }
            return;
        }
        let text = self.read(from);
        self.flow(&text, &Sink::File(target.clone()));
        self.place_tree(&source, &target);
    }

    /// Moves a file, link or folder to exactly `to`.
    pub fn rename(&mut self, from: &str, to: &str) {
        let (source, target) = (self.resolve_entry(from.trim_end_matches('/')), self.resolve_entry(to));
        let Some(source) = source.or_else(|| self.resolve(from)) else {
            return self.copy(from, to);
        };
        match target {
            Some(target) if target == source => return,
            Some(target) if target == Path::new("/dev/null") => return self.remove(from, super::Depth::Tree),
            // No folder is moved into itself.
            Some(target) if target.starts_with(&source) => return self.may_fail(),
            Some(target) => {
                self.place_tree(&source, &target);
                self.destroy(&source, Files::All, Destruction::Move);
            }
            // To an unknown place, which keeps it if the move works.
            None => {
                self.may_fail();
                self.destroy(&source, Files::All, Destruction::Move);
            }
        }
        self.unlist(&source);
    }

    fn place_tree(&mut self, source: &Path, target: &Path) {
        let overlay = self.state.overlay.clone();
        let node = match overlay.node(source) {
            // Something earlier may have made it.
            _ if self.kind(source).is_none() => {
                let archive = self.unpacked_into(source).unwrap_or_default();
                Node::File(
                    self.unknown_from([self.sources(&archive), vec![Source::Substitute]].concat()).into(),
                )
            }
            node => node,
        };
        self.put_copy(target, node);
        for (below, node) in overlay.below(source) {
            let path = target.join(below.strip_prefix(source).unwrap_or(below));
            self.emit(if *node == Node::Gone {
                Effect::Remove { path: path.clone() }
            } else {
                Effect::Write { path: path.clone(), content: content_of(node) }
            });
            Rc::make_mut(&mut self.state.overlay).put(&path, node.clone());
        }
    }

    /// Outside their own folders, the user may not be allowed to write.
    fn doubt_access_to(&mut self, path: &Path) {
        let in_home = self.home().is_some_and(|home| path.starts_with(home));
        if !in_home
            && !path.starts_with(&self.start)
            && !is_temporary(path, self.world)
            && self.world.work_tree(path).is_none()
        {
            self.may_fail();
        }
    }

    fn put_copy(&mut self, path: &Path, node: Node) {
        self.doubt_access_to(path);
        match &node {
            Node::File(text) if self.kind(path) != Some(Kind::Folder) => {
                self.destroy_by_text(path, text);
                return self.store_text(path, text);
            }
            Node::Original { of, .. } if self.origin(path).as_ref() == Some(of) || self.is_twin(of, path) => {
            }
            _ if self.kind(path).is_some() => self.destroy(path, Files::All, Destruction::Replace),
            _ => {}
        }
        let content = content_of(&node);
        self.put(path, node, content);
    }

    /// Whether the file at `path` holds what `original` does, so that a copy over it loses nothing.
    fn is_twin(&self, original: &Path, path: &Path) -> bool {
        let size = |path: &Path| Some(self.world.entry(path).ok()??.size);
        let bytes = |path: &Path| self.world.read(path).ok()?;
        self.metadata(path)
            .is_some_and(|entry| entry.kind == Kind::File && Some(entry.size) == size(original))
            && bytes(original).is_some_and(|ours| Some(ours) == self.origin(path).and_then(|of| bytes(&of)))
    }
}

/// Text that may name files keeps the bytes that are not UTF-8.
fn as_text(bytes: &[u8]) -> String {
    let is_wide = bytes.starts_with(b"\xFF\xFE") || bytes.starts_with(b"\xFE\xFF");
    if is_wide {
        return bytes_word(text::decode(bytes).as_bytes()).into_owned();
    }
    bytes_word(bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes)).into_owned()
}

fn content_of(node: &Node) -> Content {
    match node {
        Node::File(text) | Node::Original { text: Some(text), .. } if is_known(text) => {
            Content::Text(text.clone())
        }
        Node::Original { of, text: None } => Content::CopyOf(of.clone()),
        Node::Folder => Content::Folder,
        Node::Link(target) => Content::Link(target.clone()),
        _ => Content::Unknown,
    }
}
