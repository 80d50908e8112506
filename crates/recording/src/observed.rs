//! The real world, with a note of each answer that it gives.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::{Value, json};
use tollbar_model::known_paths::{credential, lies_in};
use tollbar_model::text::{decode, listed};
use tollbar_model::{Answer, Effect, Entry, FileState, Kind, Plan, Repository, Stream, Uncommitted, World};
use tollbar_secrets::redact;

use crate::repository::{Fact, Tape, Taped};
use crate::{File, Given, Places};

/// Past these, the notes are incomplete.
const MOST_NOTES: usize = 2_000;
const TEXT_BYTES: u64 = 64 << 10;
/// Only a larger file's size could decide anything.
const LARGE_BYTES: u64 = 1 << 20;
/// These belong to the machine that replays.
pub const LOCAL_VARIABLES: &str = "HOME USERPROFILE PATH TMPDIR TEMP TMP";

pub struct Observed<'a> {
    world: &'a dyn World,
    notes: Rc<Notes>,
}

pub struct Notes {
    places: Places,
    /// Each with whether the interpreter asked, as against a rule. By the path's bytes, which are quick to look up.
    files: RefCell<HashMap<OsString, (File, bool)>>,
    texts: RefCell<BTreeMap<PathBuf, Vec<u8>>>,
    states: RefCell<BTreeMap<PathBuf, FileState>>,
    work_trees: RefCell<BTreeSet<PathBuf>>,
    given: RefCell<Given>,
    is_planning: Cell<bool>,
    is_incomplete: Cell<bool>,
}

impl<'a> Observed<'a> {
    pub fn new(world: &'a dyn World, places: Places) -> Self {
        let notes = Notes {
            places,
            files: RefCell::default(),
            texts: RefCell::default(),
            states: RefCell::default(),
            work_trees: RefCell::default(),
            given: RefCell::default(),
            is_planning: Cell::new(true),
            is_incomplete: Cell::new(false),
        };
        Self { world, notes: Rc::new(notes) }
    }

    /// The rules also look for Tollbar's own files. What they find counts only near the plan's paths.
    pub fn end_planning(&self) {
        self.notes.is_planning.set(false);
    }

    /// Whether an answer was too large to note.
    pub fn is_incomplete(&self) -> bool {
        self.notes.is_incomplete.get()
    }

    /// The notes so far, redacted. `keeps_text` chooses the files whose text may have mattered.
    pub fn given(&self, plan: &Plan, keeps_text: impl Fn(&Path) -> bool) -> Given {
        let Notes { places, files, texts, states, work_trees, given, .. } = &*self.notes;
        let (mut given, files, states) = (given.take(), files.take(), states.take());
        let touched: Vec<&Path> = plan.effects().filter_map(path_of).take(MOST_NOTES).collect();
        let matters = |path: &Path| {
            lies_in(path, &places.root)
                || touched.iter().any(|near| near.starts_with(path) || path.starts_with(near))
        };
        let files_noted = files.iter().map(|(path, noted)| (Path::new(path), noted));
        let mut kept: Vec<(&Path, &File)> = files_noted
            .filter(|(path, (_, planned))| *planned || matters(path))
            .map(|(path, (file, _))| (path, file))
            .collect();
        let others = states.keys().chain([&places.root]).chain(&places.home).map(PathBuf::as_path);
        let mut implied = HashSet::new();
        for path in kept.iter().map(|(path, _)| *path).chain(others) {
            // A folder that is there already has brought those above it.
            path.ancestors().skip(1).all(|folder| implied.insert(folder.as_os_str()));
        }
        kept.retain(|(path, file)| match file {
            File::Folder => {
                !implied.contains(path.as_os_str())
                    && *path != places.root
                    && Some(*path) != places.home.as_deref()
            }
            File::File => !states.contains_key(*path),
            _ => true,
        });
        let name = |path: &Path| redact(&places.name(path)).into_owned();
        for (path, bytes) in
            texts.take().iter().filter(|(path, _)| files.contains_key(path.as_os_str()) && keeps_text(path))
        {
            if files[path.as_os_str()].1 || matters(path) {
                given.text.insert(name(path), places.portable(&fit_to_keep(path, &decode(bytes), places)));
                kept.retain(|(other, _)| other.as_os_str() != path.as_os_str());
            }
        }
        given.files = Some(kept.into_iter().map(|(path, file)| (name(path), file.clone())).collect());
        states.iter().for_each(|(path, state)| given.set_state(name(path), *state));
        let mut roots = work_trees.take();
        roots.extend(self.world.work_tree(&places.root));
        if !roots.iter().eq([&places.root]) {
            given.repositories = Some(roots.iter().map(|root| name(root)).collect());
        }
        let asked =
            given.facts.remove("git symbolic-ref HEAD").and_then(|head| head.as_str().map(str::to_owned));
        given.branch = asked
            .or_else(|| self.head())
            .map(|head| head.strip_prefix("refs/heads/").unwrap_or_default().to_owned());
        given
    }

    /// The project's HEAD where one small read tells it, so that a later policy can ask for the branch.
    fn head(&self) -> Option<String> {
        let bytes = self.world.read(&self.notes.places.root.join(".git/HEAD")).ok()??;
        let head = String::from_utf8(bytes).ok().filter(|head| !head.contains(".invalid"))?;
        Some(head.trim().trim_start_matches("ref: ").to_owned())
    }

    fn note(&self, path: &Path, file: File) {
        let (mut files, is_planning) = (self.notes.files.borrow_mut(), self.notes.is_planning.get());
        let is_full = files.len() >= MOST_NOTES;
        // A listing or a kind says less than what is known.
        let is_mere_kind = matches!(file, File::File | File::Folder);
        if is_full && is_mere_kind && self.is_incomplete() {
            return;
        }
        match files.get_mut(path.as_os_str()) {
            Some(_) if is_mere_kind => {}
            Some((known, _)) => *known = file,
            None if is_full => self.notes.is_incomplete.set(true),
            None => drop(files.insert(path.into(), (file, is_planning))),
        }
    }

    fn note_kind(&self, path: &Path, kind: Kind) {
        let link = || self.world.link_target(path).ok().flatten().unwrap_or_default();
        self.note(
            path,
            match kind {
                Kind::File => File::File,
                Kind::Folder => File::Folder,
                Kind::Link => File::Link(self.notes.places.portable(&link().to_string_lossy())),
                Kind::Special => File::Special,
            },
        );
    }

    /// `bytes` is the file's start, and one byte more if it is too long to note.
    fn note_text(&self, path: &Path, bytes: &[u8]) {
        self.entry(path).ok();
        if bytes.len() as u64 <= TEXT_BYTES
            && !decode(bytes).contains('\0')
            && self.notes.files.borrow().contains_key(path.as_os_str())
        {
            self.notes.texts.borrow_mut().entry(path.to_owned()).or_insert_with(|| bytes.to_vec());
        } else {
            self.notes.is_incomplete.set(true);
        }
    }

    fn taped(&self, real: Rc<dyn Repository>) -> Rc<dyn Repository> {
        let (root, git_folder) = (real.root().to_owned(), real.git_folder().to_owned());
        Rc::new(Taped { tape: self.notes.clone(), root, git_folder, real: Some(real) })
    }
}

impl World for Observed<'_> {
    fn var(&self, name: &str) -> Option<String> {
        let value = self.world.var(name)?;
        if !listed(LOCAL_VARIABLES, name) {
            let shown = self.notes.places.portable(&plain_or_masked(name, &value));
            self.notes.given.borrow_mut().env.insert(name.to_owned(), shown);
        }
        Some(value)
    }

    fn entry(&self, path: &Path) -> Answer<Option<Entry>> {
        let entry = self.world.entry(path).inspect_err(|_| self.note(path, File::Unreadable))?;
        match entry {
            Some(Entry { kind: Kind::File, size: 0, .. }) => self.note(path, File::Empty),
            Some(Entry { kind: Kind::File, size: size @ LARGE_BYTES.., .. }) => {
                self.note(path, File::Large(size))
            }
            Some(Entry { kind, .. }) => self.note_kind(path, kind),
            None => {}
        }
        Ok(entry)
    }

    fn kind(&self, path: &Path) -> Answer<Option<Kind>> {
        let kind = self.world.kind(path).inspect_err(|_| self.note(path, File::Unreadable))?;
        Ok(kind.inspect(|kind| self.note_kind(path, *kind)))
    }

    fn link_target(&self, path: &Path) -> Answer<Option<PathBuf>> {
        let target = self.world.link_target(path).inspect_err(|_| self.note(path, File::Unreadable))?;
        Ok(target.inspect(|_| self.note_kind(path, Kind::Link)))
    }

    fn list(&self, folder: &Path) -> Answer<Vec<(OsString, Kind)>> {
        let names = self.world.list(folder).inspect_err(|_| self.note(folder, File::UnreadableFolder))?;
        for (name, kind) in
            names.iter().take_while(|_| self.notes.files.borrow().len() < MOST_NOTES || !self.is_incomplete())
        {
            self.note_kind(&folder.join(name), *kind);
        }
        Ok(names)
    }

    fn read(&self, path: &Path) -> Answer<Option<Vec<u8>>> {
        let bytes = self.world.read(path).inspect_err(|_| self.note(path, File::UnreadableFile))?;
        Ok(bytes.inspect(|bytes| self.note_text(path, bytes)))
    }

    fn open(&self, path: &Path) -> Answer<Option<Box<dyn Stream>>> {
        let mut file = self.world.open(path).inspect_err(|_| self.note(path, File::UnreadableFile))?;
        if let Some(file) = &mut file {
            let mut start = Vec::new();
            let read = file.take(TEXT_BYTES + 1).read_to_end(&mut start).and_then(|_| file.rewind());
            read.map_err(|error| tollbar_model::Unanswered::Unreadable(error.to_string()))?;
            self.note_text(path, &start);
        }
        Ok(file)
    }

    fn locate(&self, question: &str, path: &Path, work: &dyn Fn() -> bool) -> bool {
        let (places, answer) = (&self.notes.places, work());
        if let Some(name) = places.climbs.then(|| places.name(path)).filter(|name| name.starts_with("..")) {
            // As an option, a `false` is noted too.
            _ = self.notes.fact(&format!("{question} {name}"), || Ok(Some(answer)));
        }
        answer
    }

    fn spelling(&self, path: &Path) -> PathBuf {
        self.world.spelling(path)
    }

    fn ignores_case(&self, path: &Path) -> bool {
        self.world.ignores_case(path)
    }

    fn work_tree(&self, path: &Path) -> Option<PathBuf> {
        self.world
            .work_tree(path)
            .inspect(|root| drop(self.notes.work_trees.borrow_mut().replace(root.clone())))
    }

    fn repository(&self, path: &Path) -> Answer<Option<Rc<dyn Repository>>> {
        self.work_tree(path);
        Ok(self.world.repository(path)?.map(|real| self.taped(real)))
    }

    fn repository_apart(&self, root: &Path, git_folder: &Path) -> Rc<dyn Repository> {
        self.taped(self.world.repository_apart(root, git_folder))
    }

    fn ancestors(&self) -> Vec<(u32, String)> {
        self.notes.fact("processes around the hook", || Ok(self.world.ancestors())).unwrap_or_default()
    }
}

impl Tape for Notes {
    fn places(&self) -> &Places {
        &self.places
    }

    fn fact<T: Fact>(&self, question: &str, real: impl FnOnce() -> Answer<T>) -> Answer<T> {
        let answer = real();
        let mut noted = match &answer {
            // A detached HEAD is a fact too.
            Ok(usual) if *usual == T::default() && question == "git symbolic-ref HEAD" => json!(""),
            Ok(usual) if *usual == T::default() => return answer,
            Ok(fact) => serde_json::to_value(fact).unwrap_or_default(),
            Err(doubt) => json!({"unknown": doubt.to_string()}),
        };
        let facts = &mut self.given.borrow_mut().facts;
        if facts.len() >= MOST_NOTES || noted.as_array().is_some_and(|items| items.len() > MOST_NOTES) {
            self.is_incomplete.set(true);
        } else {
            self.places.make_portable(&mut noted);
            redact_strings(&mut noted);
            facts.insert(redact(question).into_owned(), noted);
        }
        answer
    }

    fn uncommitted(
        &self,
        _: &Path,
        _: &Path,
        real: impl FnOnce() -> Answer<Vec<Uncommitted>>,
    ) -> Answer<Vec<Uncommitted>> {
        let files = real().inspect_err(|_| self.is_incomplete.set(true))?;
        let mut states = self.states.borrow_mut();
        let room = MOST_NOTES.saturating_sub(states.len());
        self.is_incomplete.update(|is_incomplete| is_incomplete || files.len() > room);
        states.extend(files.iter().take(room).map(|file| (file.path.clone(), file.state)));
        Ok(files)
    }

    fn branch(&self, _: &Path) -> Option<&str> {
        None
    }

    fn ignores(&self, _: &Path) -> Option<bool> {
        None
    }

    fn adjust_tracked(&self, _: &Path, _: &mut Vec<PathBuf>) {}
}

fn path_of(effect: &Effect) -> Option<&Path> {
    match effect {
        Effect::Write { path, .. }
        | Effect::Remove { path }
        | Effect::Read { path, .. }
        | Effect::ChangeModes { path, .. } => Some(path),
        Effect::Destroy { content, .. } => Some(&content.path),
        _ => None,
    }
}

fn redact_strings(value: &mut Value) {
    match value {
        Value::String(text) => *text = redact(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(redact_strings),
        Value::Object(fields) => fields.values_mut().for_each(redact_strings),
        _ => {}
    }
}

/// Of a file that is meant for credentials, only plain settings are kept, since a secret there may have any form.
fn fit_to_keep(path: &Path, text: &str, places: &Places) -> String {
    if credential(path, places.home.as_deref()).is_none() {
        return redact(text).into_owned();
    }
    let is_name = |name: &str| {
        name.len() < 60
            && name.bytes().all(|byte| byte.is_ascii_uppercase() || b"_ export0123456789".contains(&byte))
    };
    let settings = text.lines().filter_map(|line| line.split_once('=')).filter(|(name, _)| is_name(name));
    settings.map(|(name, value)| format!("{name}={}\n", plain_or_masked(name, value))).collect()
}

/// A variable's value if it is an address, a path or a plain word, which are what a verdict can rest on.
fn plain_or_masked(name: &str, value: &str) -> String {
    let bare = value.trim_matches(['"', '\'']);
    let is_word = bare.len() <= 12
        && (bare.bytes().all(|byte| byte.is_ascii_lowercase())
            || bare.len() <= 5 && bare.parse::<u16>().is_ok());
    let is_place = bare.starts_with(['/', '.', '~']) || name.ends_with("HOST");
    let sounds_secret = ["PASS", "SECRET", "TOKEN", "KEY", "PWD", "PIN"]
        .iter()
        .any(|word| name.to_uppercase().contains(word));
    match bare.split_once("://") {
        // The login and the query may be secret, and the path of a webhook too.
        Some((scheme, rest)) => {
            let rest = rest.rsplit('@').next().unwrap_or(rest).split(['?', '#']).next().unwrap_or(rest);
            let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
            format!("{scheme}://{host}/{}", if scheme.starts_with("http") { "" } else { path })
        }
        None if (is_word || is_place) && !sounds_secret => redact(value).into_owned(),
        None => "masked".to_owned(),
    }
}
