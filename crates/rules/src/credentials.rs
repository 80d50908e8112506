//! Rules about where credentials go.

use std::path::{Path, PathBuf};

use tollbar_model::known_paths::{Credential, credential, home_credentials, is_loopback};
use tollbar_model::rules::effects as rules;
use tollbar_model::text::{decode, listed};
use tollbar_model::{Answer, Finding, Kind, Sink};

use crate::scene::At;

/// Folders that people search for other things than the one store in them.
const SEARCHED: &str = ".cargo .claude .codex .gemini .config .local .cache .gem";

pub fn read(at: &At, path: &Path, excerpt: Option<&str>, sink: &Sink) -> Option<Finding> {
    let sent = matches!(sink, Sink::Network { .. });
    if *sink == Sink::Program || matches!(sink, Sink::Network { host: Some(host) } if is_loopback(host)) {
        return None;
    }
    let holds_secret = |file: &Path| {
        let text = match (excerpt, at.world.read(file)) {
            (Some(excerpt), _) => excerpt.to_owned(),
            (None, Ok(Some(bytes))) => decode(&bytes).into_owned(),
            // An earlier step of the call may create the file.
            (None, Ok(None)) => return sent,
            (None, Err(_)) => return true,
        };
        tollbar_secrets::first_secret(file.file_name().and_then(|name| name.to_str()), &text).is_some()
    };
    let is_sensitive = |file: &PathBuf| match kind(at, file) {
        Some(Credential::Store) => at.in_project(file).is_none() || !is_tracked(at, file),
        Some(Credential::Dotenv) if sent && file == path => !is_tracked(at, file) || holds_secret(file),
        Some(_) if matches!(sink, Sink::File(_)) => false,
        Some(Credential::Possible) if is_tracked(at, file) && !sent => false,
        Some(_) => holds_secret(file),
        None => false,
    };
    let name = match candidates(at, path, sent) {
        Ok(files) => at.name(&files.into_iter().find(is_sensitive)?),
        Err(cause) => {
            let cost = format!("send {}, which could not be checked for credentials: {cause}", at.name(path));
            return Some(at.finding(rules::READ_CREDENTIALS, cost));
        }
    };
    Some(match sink {
        Sink::Network { host } => at.finding(
            rules::SEND_CREDENTIALS,
            format!("send the credentials in {name} to {}", host.as_deref().unwrap_or("a host")),
        ),
        Sink::File(copy)
            if kind(at, copy) == Some(Credential::Store)
                && at.in_project(copy).is_none()
                && !at.is_temporary(copy) =>
        {
            return None;
        }
        Sink::File(copy) => at
            .finding(rules::READ_CREDENTIALS, format!("copy the credentials in {name} to {}", at.name(copy))),
        Sink::Model | Sink::Program => at
            .finding(rules::READ_CREDENTIALS, format!("put the credentials in {name} into the conversation")),
    })
}

fn kind(at: &At, path: &Path) -> Option<Credential> {
    let state = at.world.var("XDG_STATE_HOME").map(|state| Path::new(&state).join("tollbar/snapshots"));
    if state.is_some_and(|snapshots| path.starts_with(snapshots)) {
        return Some(Credential::Store);
    }
    credential(path, at.home())
}

/// A committed key is a fixture, or no secret any more. In doubt a file counts as not committed.
fn is_tracked(at: &At, file: &Path) -> bool {
    matches!(at.world.repository(file), Ok(Some(repository)) if matches!(repository.blob("HEAD", file), Ok(Some(_))))
}

/// The file itself, or what a folder may hold. Fails only for a folder that is sent.
fn candidates(at: &At, path: &Path, sent: bool) -> Answer<Vec<PathBuf>> {
    let mut files = vec![path.to_owned()];
    if at.world.entry(path).is_ok_and(|entry| entry.is_none_or(|entry| entry.kind != Kind::Folder)) {
        return Ok(files);
    }
    let is_searched = path == at.project()
        || at.in_home(path).is_some_and(|folder| listed(SEARCHED, &folder.to_string_lossy()));
    if sent || !is_searched {
        let stores = at.home().into_iter().flat_map(|home| home_credentials(home, path));
        files.extend(stores.filter(|store| at.world.entry(store) != Ok(None)));
    }
    if sent {
        files.extend(at.world.list(path)?.into_iter().map(|(name, _)| path.join(name)));
    }
    Ok(files)
}
