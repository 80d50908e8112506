//! Whether a file, an archive or a folder holds a secret.

use std::cell::LazyCell;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tollbar_archive::{Unread, Visitor, fill, unpacked_name, walk};
use tollbar_model::known_paths::{is_cache, is_output_name};
use tollbar_model::limits::secrets::WINDOW_BYTES;
use tollbar_model::text::{decode, listed};
use tollbar_model::{Answer, Kind, Unanswered};
use tollbar_secrets::{LONGEST_SECRET, SecretFile, Setting, known, setting_of};

use crate::Watch;
use crate::limits::{SENT_BYTES, SENT_FILES};
use crate::sources::is_source;
use crate::watch::{Sighting, describe};

/// No one writes a longer line by hand.
const MINIFIED_LINE: usize = 1_000;

/// What is left of the limits for one call.
pub struct Allowance {
    files: usize,
    bytes: u64,
}

impl Allowance {
    pub const FULL: Self = Self { files: SENT_FILES, bytes: SENT_BYTES };
}

/// The gravest secret in a file.
pub struct Held {
    /// Its kind, and where in an archive it is.
    pub what: String,
    pub standing: Standing,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Committed,
    /// Among many files, and in none of the project's variables. Releases bundle other people's sample keys.
    Bundled,
    Private,
}

impl Watch<'_> {
    pub(crate) fn secret_in_file(&self, path: &Path, allowance: &mut Allowance) -> Answer<Option<Held>> {
        Search::new(self, path, false).run(allowance)
    }

    pub(crate) fn secret_in_excerpt(&self, path: &Path, excerpt: &str) -> Option<Held> {
        let mut search = Search::new(self, path, false);
        search.window(None, excerpt.as_bytes());
        search.held
    }

    /// The first file below the folder with a secret that is not committed.
    pub(crate) fn secret_below(
        &self,
        folder: &Path,
        allowance: &mut Allowance,
    ) -> Answer<Option<(PathBuf, Held)>> {
        let mut open = vec![(folder.to_owned(), self.world.kind(folder)?.unwrap_or(Kind::Special))];
        while let Some((path, kind)) = open.pop() {
            if kind == Kind::Folder {
                let inside = self.world.list(&path)?.into_iter().filter(|(name, _)| name != ".git");
                open.extend(
                    inside.map(|(name, kind)| (path.join(name), kind)).filter(|(path, _)| !is_cache(path)),
                );
            } else if kind == Kind::File
                && let Some(held) = Search::new(self, &path, true).run(allowance)?
            {
                return Ok(Some((path, held)));
            }
        }
        Ok(None)
    }

    pub(crate) fn sightings_in_content(&self, path: &Path, content: &[u8]) -> Vec<Sighting> {
        let text = decode(content);
        if text.contains('\0') {
            return self.sightings(content, Setting::Binary);
        }
        self.sightings(text.as_bytes(), setting_of(&path.to_string_lossy()))
    }
}

/// The search of one file, with all that is packed in it.
struct Search<'a> {
    watch: &'a Watch<'a>,
    path: &'a Path,
    is_in_folder: bool,
    held: Option<Held>,
    unread: Option<Unanswered>,
}

impl<'a> Search<'a> {
    fn new(watch: &'a Watch, path: &'a Path, is_in_folder: bool) -> Self {
        Self { watch, path, is_in_folder, held: None, unread: None }
    }

    fn run(mut self, allowance: &mut Allowance) -> Answer<Option<Held>> {
        let size = self.watch.world.entry(self.path)?.map_or(0, |entry| entry.size);
        allowance.files = allowance.files.checked_sub(1).ok_or(Unanswered::TooLarge(SENT_FILES))?;
        allowance.bytes = allowance.bytes.checked_sub(size).ok_or(Unanswered::TooLong(SENT_BYTES))?;
        let Some(mut file) = self.watch.world.open(self.path)? else { return Ok(None) };
        walk(&mut file, size, &mut allowance.bytes, &mut self)
            .map_err(|error| Unanswered::Unreadable(error.to_string()))?;
        match (self.held, self.unread) {
            (None, Some(unread)) => Err(unread),
            (held, _) => Ok(held),
        }
    }

    fn name(&self, member: Option<&str>) -> PathBuf {
        let name = member.map_or(self.path.to_string_lossy(), |member| member.replace('!', "/").into());
        unpacked_name(&name).into()
    }

    fn window(&mut self, member: Option<&str>, content: &[u8]) {
        let name = self.name(member);
        let is_bundled = self.is_in_folder || member.is_some();
        let sightings = self.watch.sightings_in_content(&name, content).into_iter();
        let mut secrets: Vec<_> = sightings.map(|found| found.secret).collect();
        if is_bundled {
            let is_foreign = member.is_some() && is_installed(&name);
            let is_built = LazyCell::new(|| is_built_for_browsers(&name, content));
            secrets.retain(|secret| {
                !is_foreign && (secret.kind != "generic-secret" || !*is_built)
                    || known().all().iter().any(|known| known.id == secret.id)
            });
        }
        let uncommitted = self.watch.uncommitted(&secrets);
        for secret in &secrets {
            let standing = match uncommitted.contains(&secret.id) {
                false if is_bundled => continue,
                false => Standing::Committed,
                true if is_bundled && secret.variable.is_none() => Standing::Bundled,
                true => Standing::Private,
            };
            self.note(member, describe(secret), standing);
        }
    }

    fn note(&mut self, member: Option<&str>, kind: String, standing: Standing) {
        if self.held.as_ref().is_none_or(|held| held.standing < standing) {
            let what = member.map(|member| format!("{kind}, in its member {member}")).unwrap_or(kind);
            self.held = Some(Held { what, standing });
        }
    }
}

/// Bundles and reports are full of public keys under secret-sounding names, so a name alone is no evidence.
fn is_built_for_browsers(file: &Path, content: &[u8]) -> bool {
    let is_minified = || content.split(|&byte| byte == b'\n').any(|line| line.len() > MINIFIED_LINE);
    listed("js mjs cjs map html htm css rsc", &file.extension().unwrap_or_default().to_string_lossy())
        && !is_source(file)
        && (file.ancestors().skip(1).any(is_output_name) || is_minified())
}

fn is_installed(member: &Path) -> bool {
    member.ancestors().skip(1).any(is_cache)
}

impl Visitor for Search<'_> {
    fn content(&mut self, member: Option<&str>, mut window: Vec<u8>, rest: &mut dyn Read) -> io::Result<()> {
        // A key store on the disk is known by its name. One in an archive has no text to search.
        let name = self.name(member);
        if let Some(file) = member.and_then(|_| SecretFile::recognize(&name.to_string_lossy(), &window))
            && window.contains(&0)
            && !is_installed(&name)
        {
            self.note(member, file.kind.id().to_owned(), Standing::Bundled);
        }
        loop {
            self.window(member, &window);
            if window.len() < WINDOW_BYTES || self.has_enough() {
                return Ok(());
            }
            window.drain(..WINDOW_BYTES - LONGEST_SECRET);
            fill(&mut window, rest)?;
        }
    }

    fn unread(&mut self, member: Option<&str>, why: Unread) {
        let name = member.map_or(self.path.file_name().unwrap_or_default().to_string_lossy(), Into::into);
        self.unread.get_or_insert(match why {
            Unread::TooLarge => Unanswered::TooLong(SENT_BYTES),
            Unread::TooDeep => Unanswered::Unreadable(format!("it has {why}")),
            _ => Unanswered::Unreadable(format!("{name} is {why}")),
        });
    }

    fn has_enough(&mut self) -> bool {
        self.held.as_ref().is_some_and(|held| held.standing == Standing::Private)
    }
}
