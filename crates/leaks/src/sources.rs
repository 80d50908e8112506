//! Learns secrets from a project's credential files, the person's stores and the environment.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;
use std::{env, fs};

use serde::{Deserialize, Serialize};
use tollbar_model::known_paths::{Credential, credential, home_credentials, is_cache, is_output_name};
use tollbar_model::text::{decode, listed};
use tollbar_model::{Kind, World, digest, follow_links};
use tollbar_secrets::{KnownSecret, KnownSecrets, Setting, StoreSyntax, setting_of, stored_values};
use tollbar_session::names::{escape, unescape};
use tollbar_store::{Key, State};

use crate::limits::{REMEMBERED, SEARCHED_FOLDERS, SOURCE_BYTES, WATCHED_FOLDERS};

const SETTINGS_ENDINGS: &str = "json yml yaml toml ini properties conf cfg tfvars";

pub struct Sources<'a> {
    pub world: &'a dyn World,
    pub project: &'a Path,
    pub key: &'a Key,
    /// Where the digests are cached.
    pub state: Option<&'a State>,
    pub may_store: bool,
    /// Whether the environment and the home folder belong to the event. In a replay they do not.
    pub is_this_machine: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Thoroughness {
    /// Like `Quick`, but without a cache it searches only the watched folders.
    Glance,
    /// Trusts the cache unless a watched file or folder has changed.
    Quick,
    /// Searches the project again.
    Search,
    /// Also forgets the values that no file holds any longer.
    Afresh,
}

#[derive(Default, Serialize, Deserialize)]
struct Cache {
    /// Shows which key the digests were made with.
    key_check: u64,
    folders: Vec<Stamp>,
    files: Vec<Stamp>,
    secrets: Vec<KnownSecret>,
}

/// A path with its size and its time of change in nanoseconds.
#[derive(PartialEq, Serialize, Deserialize)]
struct Stamp(String, Option<(u64, u64)>);

impl Stamp {
    fn of(path: &Path) -> Self {
        let state = fs::metadata(path).ok().and_then(|found| {
            Some((found.len(), found.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos() as u64))
        });
        Self(escape(path), state)
    }

    fn path(&self) -> PathBuf {
        unescape(&self.0)
    }
}

impl Sources<'_> {
    pub fn learn(&self, thoroughness: Thoroughness) -> KnownSecrets {
        let key = self.key.clone();
        let digest_of =
            move |bytes: &[u8]| u64::from_str_radix(&key.digest(bytes)[..16], 16).unwrap_or_default();
        let mut known = KnownSecrets::new(Arc::new(digest_of));
        let name = format!("{}.json", &digest(self.project.as_os_str().as_encoded_bytes())[..32]);
        let file = self.state.map(|state| state.root().join("known-secrets").join(name));
        let stored = file
            .as_ref()
            .and_then(|file| serde_json::from_slice::<Cache>(&tollbar_store::read(file).ok()?).ok());
        let stored = stored
            .filter(|cache| cache.key_check == known.id_of(b"") && thoroughness != Thoroughness::Afresh);
        let is_current = |cache: &Cache| {
            cache.folders.iter().chain(&cache.files).all(|stamp| Stamp::of(&stamp.path()) == *stamp)
        };
        let cache = match stored {
            Some(cache) if thoroughness <= Thoroughness::Quick && is_current(&cache) => cache,
            stored => {
                let is_quick = thoroughness == Thoroughness::Glance
                    || thoroughness == Thoroughness::Quick && stored.is_some();
                let cache = self.refresh(
                    stored.unwrap_or_default(),
                    if is_quick { WATCHED_FOLDERS } else { SEARCHED_FOLDERS },
                    &known,
                );
                if let (Some(file), Ok(bytes), true) = (&file, serde_json::to_vec(&cache), self.may_store) {
                    // Without the cache, the next event only takes longer.
                    tollbar_store::replace(file, &bytes).ok();
                }
                cache
            }
        };
        known.extend(cache.secrets);
        if self.is_this_machine {
            let line = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
                [name.as_encoded_bytes(), b"=", value.as_encoded_bytes(), b"\n"].concat()
            };
            let text = env::vars_os().map(line).collect::<Vec<_>>().concat();
            known.extend(describe_all(&known, "", &text, StoreSyntax::Environment));
        }
        known
    }

    /// Values stay known when their file goes, since it may only have been renamed.
    fn refresh(&self, old: Cache, most_folders: usize, known: &KnownSecrets) -> Cache {
        let mut cache = Cache { key_check: known.id_of(b""), ..Cache::default() };
        let mut files: Vec<PathBuf> =
            old.files.iter().filter(|stamp| stamp.1.is_some()).map(Stamp::path).collect();
        let mut open = VecDeque::from([self.project.to_owned()]);
        for _ in 0..most_folders {
            let Some(folder) = open.pop_front() else { break };
            if cache.folders.len() < WATCHED_FOLDERS {
                cache.folders.push(Stamp::of(&folder));
            }
            // What the hook may not list, the agent may not either.
            for (name, kind) in self.world.list(&folder).unwrap_or_default() {
                let path = folder.join(&name);
                match kind {
                    Kind::Folder if name == ".git" || is_cache(&path) || is_output_name(&path) => {}
                    Kind::Folder => open.push_back(path),
                    _ => files.extend(is_source(&path).then_some(path)),
                }
            }
        }
        let home = self.world.var("HOME").or_else(|| self.world.var("USERPROFILE"));
        if let Some(home) = home.filter(|_| self.is_this_machine).map(PathBuf::from) {
            let keys = self.world.list(&home.join(".ssh")).unwrap_or_default();
            let keys = keys.into_iter().map(|(name, _)| home.join(".ssh").join(name));
            let stores = home_credentials(&home, &home)
                .into_iter()
                .chain(keys)
                .filter(|path| credential(path, Some(&home)).is_some());
            files.extend(stores.filter(|path| path.is_file()));
        }
        files.sort();
        files.dedup();
        let (mut secrets, mut earlier) = (known.with_only([]), old.secrets);
        for file in files {
            let stamp = Stamp::of(&file);
            if !old.files.contains(&stamp) {
                secrets.extend(secrets_in_store(self.world, known, &file));
            }
            cache.files.push(stamp);
        }
        earlier.truncate(REMEMBERED.saturating_sub(secrets.all().len()));
        secrets.extend(earlier);
        Cache { secrets: secrets.all().to_vec(), ..cache }
    }
}

/// Whether a file's name says that it holds credentials.
pub fn is_source(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_private_settings = name.rsplit_once('.').is_some_and(|(stem, ending)| {
        listed(SETTINGS_ENDINGS, ending)
            && (ending == "tfvars"
                || stem.split(['.', '-', '_']).any(|word| listed("local secret secrets mcp", word)))
    });
    is_private_settings
        || credential(path, None).is_some()
        || setting_of(&path.to_string_lossy()) == Setting::Credentials
}

pub fn secrets_in_store(world: &dyn World, known: &KnownSecrets, path: &Path) -> Vec<KnownSecret> {
    let target = follow_links(path, &|path| world.link_target(path).unwrap_or_default());
    let Ok(Some(bytes)) = world.head(&target, SOURCE_BYTES) else { return Vec::new() };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let syntax = match credential(path, None) {
        Some(Credential::Dotenv) => StoreSyntax::Dotenv,
        _ if is_source(path) || !name.ends_with("sh") && !name.ends_with("rc") || name.contains("netrc") => {
            StoreSyntax::Other
        }
        // A script that is sourced for its variables.
        _ => StoreSyntax::Environment,
    };
    describe_all(known, &name, decode(&bytes).as_bytes(), syntax)
}

fn describe_all(known: &KnownSecrets, name: &str, text: &[u8], syntax: StoreSyntax) -> Vec<KnownSecret> {
    let values = stored_values(name, text, syntax).into_iter().take(REMEMBERED);
    values.map(|stored| known.describe(stored.value, stored.kind, stored.variable)).collect()
}
