//! Whether a file or a folder holds a secret, and which files a call makes from one.

use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::{DeflateDecoder, MultiGzDecoder};
use rawzip::{CompressionMethod, ZipArchive};
use tollbar_model::known_paths::{Credential, credential, is_cache};
use tollbar_model::text::decode;
use tollbar_model::{Answer, Content, Datum, Effect, Kind, Sink, Stream, Unanswered};
use tollbar_rules::case::Case;
use tollbar_secrets::{LONGEST_SECRET, Setting, known, setting_of};
use tollbar_session::names::escape;

use crate::Watch;
use crate::limits::{SENT_BYTES, SENT_FILES, SOURCE_BYTES};
use crate::memory::{Intent, Provenance};
use crate::watch::Sighting;

const CHUNK_BYTES: u64 = 4 << 20;

/// What is left of the limits for one call.
pub struct Allowance {
    files: usize,
    bytes: u64,
}

impl Allowance {
    pub const FULL: Self = Self { files: SENT_FILES, bytes: SENT_BYTES };

    fn spend(&mut self, bytes: u64) -> Answer<()> {
        self.bytes = self.bytes.checked_sub(bytes).ok_or(Unanswered::TooLong(SENT_BYTES))?;
        Ok(())
    }
}

fn unreadable(error: impl ToString) -> Unanswered {
    Unanswered::Unreadable(error.to_string())
}

fn is_learned(sighting: &Sighting) -> bool {
    known().all().iter().any(|known| known.id == sighting.secret.id)
}

/// What `search` finds in the first chunk that holds anything.
fn first_in_chunks(
    mut reader: impl Read,
    mut search: impl FnMut(&[u8]) -> Answer<Vec<Sighting>>,
) -> Answer<Vec<Sighting>> {
    let mut chunk = Vec::new();
    loop {
        let read = reader.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk).map_err(unreadable)?;
        let sightings = search(&chunk)?;
        if !sightings.is_empty() || (read as u64) < CHUNK_BYTES {
            return Ok(sightings);
        }
        chunk.drain(..chunk.len() - LONGEST_SECRET);
    }
}

impl Watch<'_> {
    /// The secrets, committed or not, in the first part of the file that holds any.
    pub(crate) fn sightings_in_file(&self, path: &Path, allowance: &mut Allowance) -> Answer<Vec<Sighting>> {
        allowance.files = allowance.files.checked_sub(1).ok_or(Unanswered::TooLarge(SENT_FILES))?;
        let size = self.world.entry(path)?.map_or(0, |entry| entry.size);
        allowance.spend(size)?;
        let Some(mut file) = self.world.open(path)? else { return Ok(Vec::new()) };
        let mut sightings = first_in_chunks(&mut file, |chunk| Ok(self.sightings_in_content(path, chunk)))?;
        let mut start = Vec::new();
        file.rewind().map_err(unreadable)?;
        file.by_ref().take(4).read_to_end(&mut start).and_then(|_| file.rewind()).map_err(unreadable)?;
        sightings.extend(match start[..] {
            [0x1F, 0x8B, 8, _] => self.sightings_in_member(path, MultiGzDecoder::new(file), allowance)?,
            [b'P', b'K', 3, 4] => self.sightings_in_zip(path, file, allowance)?,
            _ => Vec::new(),
        });
        Ok(sightings)
    }

    fn sightings_in_zip(
        &self,
        path: &Path,
        file: Box<dyn Stream>,
        allowance: &mut Allowance,
    ) -> Answer<Vec<Sighting>> {
        let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
        let archive = ZipArchive::from_seekable(file, &mut buffer).map_err(unreadable)?;
        let mut entries = archive.entries(&mut buffer);
        while let Some(entry) = entries.next_entry().map_err(unreadable)? {
            let data = archive.get_entry(entry.wayfinder()).map_err(unreadable)?.reader();
            let sightings = match entry.compression_method() {
                CompressionMethod::DEFLATE if !entry.flags().is_encrypted() => {
                    self.sightings_in_member(path, DeflateDecoder::new(data), allowance)?
                }
                _ => self.sightings_in_member(path, data, allowance)?,
            };
            if !sightings.is_empty() {
                return Ok(sightings);
            }
        }
        Ok(Vec::new())
    }

    /// Releases bundle other people's sample keys, so in compressed data only the project's own values count.
    fn sightings_in_member(
        &self,
        archive: &Path,
        member: impl Read,
        allowance: &mut Allowance,
    ) -> Answer<Vec<Sighting>> {
        first_in_chunks(member, |chunk| {
            allowance.spend(chunk.len() as u64)?;
            let mut sightings = self.sightings_in_content(archive, chunk);
            sightings.retain(is_learned);
            Ok(sightings)
        })
    }

    pub(crate) fn sightings_in_content(&self, path: &Path, content: &[u8]) -> Vec<Sighting> {
        let text = decode(content);
        if text.contains('\0') {
            return self.sightings(content, Setting::Binary);
        }
        self.sightings(text.as_bytes(), setting_of(&path.to_string_lossy()))
    }

    /// The first file below the folder with a secret that is not committed. Bundles and reports are full
    /// of public keys under secret-sounding names, so a name alone is no evidence here.
    pub(crate) fn secret_below(
        &self,
        folder: &Path,
        allowance: &mut Allowance,
    ) -> Answer<Option<(PathBuf, Sighting)>> {
        let mut open = vec![(folder.to_owned(), self.world.kind(folder)?.unwrap_or(Kind::Special))];
        while let Some((path, kind)) = open.pop() {
            if kind == Kind::Folder {
                let inside = self.world.list(&path)?.into_iter().filter(|(name, _)| name != ".git");
                open.extend(
                    inside.map(|(name, kind)| (path.join(name), kind)).filter(|(path, _)| !is_cache(path)),
                );
            } else if kind == Kind::File {
                let mut sightings = self.sightings_in_file(&path, allowance)?;
                sightings.retain(|sighting| sighting.secret.kind != "generic-secret" || is_learned(sighting));
                if let Some(sighting) = self.confirmed(sightings).into_iter().next() {
                    return Ok(Some((path, sighting)));
                }
            }
        }
        Ok(None)
    }

    /// Notes what the files that the call writes are made from.
    pub(crate) fn trace_files(&self, case: &Case, intent: &mut Intent) {
        let memory = self.memory();
        let mut allowance = Allowance::FULL;
        for effect in case.plan.effects() {
            let (file, made_from) = match effect {
                Effect::Read { path, excerpt, sink: Sink::File(file) } if path != file => {
                    let inherited = memory
                        .made_below(path)
                        .filter(|(source, from)| source == path || !matches!(from, Provenance::Download(_)));
                    let own = self.provenance(case, path, excerpt.as_deref(), &mut allowance);
                    (file, inherited.map(|(_, from)| from.clone()).chain(own).collect())
                }
                Effect::Flow { datum, sink: Sink::File(file) } => {
                    (file, Vec::from_iter(self.provenance_of(datum)))
                }
                Effect::Write { path: file, content: Content::CopyOf(source) } => {
                    for (inner, from) in memory.made_below(source) {
                        let copy =
                            file.iter().chain(inner.iter().skip(source.iter().count())).collect::<PathBuf>();
                        intent.made.push((escape(&copy), from.clone()));
                    }
                    // A copy keeps its content, but not the name that may be all that marks a key store.
                    let is_store = credential(source, None) == Some(Credential::Store);
                    (file, Vec::from_iter(is_store.then(|| Provenance::Secret(case.shown(source)))))
                }
                _ => continue,
            };
            intent.made.extend(made_from.into_iter().map(|from| (escape(file), from)));
        }
        intent.made.dedup();
        for effect in case.plan.effects() {
            if let Effect::Remove { path }
            | Effect::Destroy { content: tollbar_model::Selection { path, .. }, .. } = effect
            {
                intent.replaced.extend(
                    memory
                        .made_below(path)
                        .filter(|(file, _)| file == path || matches!(effect, Effect::Remove { .. }))
                        .map(|(file, _)| escape(&file)),
                );
            }
        }
    }

    fn provenance(
        &self,
        case: &Case,
        source: &Path,
        excerpt: Option<&str>,
        allowance: &mut Allowance,
    ) -> Option<Provenance> {
        let sightings = match (excerpt, self.world.entry(source)) {
            _ if credential(source, None) == Some(Credential::Store) => {
                return Some(Provenance::Secret(case.shown(source)));
            }
            (Some(excerpt), _) => Ok(self.sightings_in_content(source, excerpt.as_bytes())),
            (_, Ok(None)) => return None,
            (_, Ok(Some(entry))) if entry.kind == Kind::File && entry.size <= SOURCE_BYTES => {
                self.sightings_in_file(source, allowance)
            }
            _ => return Some(Provenance::Unsearched(escape(source))),
        };
        match sightings {
            Ok(sightings) => {
                (!self.confirmed(sightings).is_empty()).then(|| Provenance::Secret(case.shown(source)))
            }
            Err(_) => Some(Provenance::Unsearched(escape(source))),
        }
    }

    fn provenance_of(&self, datum: &Datum) -> Option<Provenance> {
        match datum {
            Datum::Variable(name) => {
                self.secret_in_variable(name).map(|_| Provenance::Secret(format!("${name}")))
            }
            Datum::Environment => {
                self.secret_in_environment().map(|_| Provenance::Secret("the environment".into()))
            }
            Datum::Credential(what) => Some(Provenance::Secret((*what).to_owned())),
            Datum::Download { host } => Some(Provenance::Download(host.clone())),
        }
    }
}
