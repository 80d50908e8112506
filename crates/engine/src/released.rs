//! Imports a session that was begun in format 1, as `memory.json` and `team.json`, into its journal.
//!
//! That format names content by the first 16 digits of its digest. Each name is completed where the
//! file or the session's first commit still holds the content. The others stay short, and so differ
//! from every content, as they did.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use tollbar_rules::session::{Learned, Memory};
use tollbar_session::{Author, Base, Change, Changed, ContentId, Gap, Holder, Session, Version};
use tollbar_store::Document;

use crate::context::Context;

const SHORT: usize = 16;

#[derive(Deserialize)]
struct Stored {
    tree: StoredTree,
    notes: Value,
}

#[derive(Deserialize)]
struct StoredTree {
    root: PathBuf,
    base: Base,
    files: BTreeMap<String, StoredFile>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredFile {
    start: String,
    now: StoredContent,
    own: Option<(String, String)>,
    shared: bool,
    ignored: bool,
}

#[derive(Default, Deserialize)]
struct StoredContent {
    id: String,
}

/// What cannot be read becomes a gap in the journal, and stays where it is.
pub fn import(session: &mut Session, folder: &Path, context: &Context) {
    let team = folder.join("team.json");
    let mut is_whole = match team.exists().then(|| Document::<Memory>::peek(&team)) {
        Some(Ok(team)) if !team.is_damaged => {
            session.journal.append(&Learned::CarriedOver(Box::new(team.value)));
            true
        }
        found => found.is_none(),
    };
    match tollbar_store::read(&folder.join("memory.json")) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {}
        read => {
            let stored: Value =
                read.ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
            let later = stored["version"].as_u64().filter(|version| *version > 1);
            is_whole &= later.is_none()
                && Stored::deserialize(stored).is_ok_and(|stored| import_memory(session, stored, context));
        }
    }
    if !is_whole {
        session.journal.append(&Gap::Damaged);
    }
}

fn import_memory(
    session: &mut Session,
    Stored { tree: stored, mut notes }: Stored,
    context: &Context,
) -> bool {
    session.keeper = crate::keep::keeper(context);
    let tree = session.begin_tree(&stored.root, stored.base);
    let paths: Vec<PathBuf> = stored.files.keys().map(|name| stored.root.join(name)).collect();
    let found = tree.look_at(context.disk(), &paths);
    let mut versions: HashMap<String, Version> = HashMap::new();
    let checks = context.project().policy.stop.checks.iter().map(|check| ContentId::of(&check.run));
    let known = found.into_iter().flat_map(|change| [change.before, change.after]);
    for version in known.chain(checks.map(|id| Version { id, ..Version::default() })) {
        versions.insert(version.id.0.chars().take(SHORT).collect(), version);
    }
    let version = |short: &str| {
        versions
            .get(short)
            .cloned()
            .unwrap_or_else(|| Version { id: ContentId(short.to_owned()), ..Version::default() })
    };

    let (mut changes, mut rows) = (Vec::new(), Vec::new());
    for ((_, file), path) in stored.files.iter().zip(&paths) {
        let Some(name) = tree.relative(path) else { continue };
        let mut steps = vec![(&file.start, Author::Earlier)];
        steps.extend(
            file.own.iter().flat_map(|(first, last)| [(first, Author::Other), (last, Author::Session)]),
        );
        steps.push((&file.now.id, Author::Other));
        for pair in steps.windows(2).filter(|pair| pair[0].0 != pair[1].0) {
            let (before, after, author) = (version(pair[0].0), version(pair[1].0), pair[1].1);
            changes.push(Change {
                path: name.clone(),
                before,
                after,
                author,
                ignored: file.ignored,
                arrived: None,
            });
        }
        let mut row = tree.get(&name).unwrap_or_else(|| tree.as_committed(context.disk(), &name, path));
        let holder = if file.shared {
            Holder::Others
        } else if file.own.is_some() {
            Holder::Session
        } else {
            Holder::Nobody
        };
        (row.now, row.holder, row.ignored) = (version(&file.now.id).into(), holder, file.ignored);
        rows.push((name, row));
    }
    // The ledger that follows already holds what these changes did to checklists and tests.
    tree.record(Changed { from_history: true, changes, ..Changed::default() });
    rows.into_iter().for_each(|(name, row)| tree.put(name, row));
    tree.record(Changed::default());

    notes["is_settled"] = is_settled(&notes, &stored.files).into();
    complete_names(&mut notes, &versions);
    tollbar_stop::carry_over(&session.journal, notes).is_ok()
}

/// Whether the gate had accepted the session's code as it is, by the digest that format 1 keeps of that.
fn is_settled(notes: &Value, files: &BTreeMap<String, StoredFile>) -> bool {
    let own = files.iter().filter(|(name, file)| !file.ignored && tollbar_stop::bears_on_tests(name));
    let own = own.filter_map(|(name, file)| {
        let (first, last) = file.own.as_ref()?;
        (first != last && *first != file.now.id).then_some((name, last))
    });
    let code = ContentId::of(serde_json::json!([own.collect::<Vec<_>>(), []]).to_string());
    [&notes["settled"], &notes["turn"]["accepted"]].iter().any(|kept| kept.as_str() == Some(&code.0[..SHORT]))
}

fn complete_names(value: &mut Value, versions: &HashMap<String, Version>) {
    match value {
        Value::String(text) => {
            versions.get(text).into_iter().for_each(|version| text.clone_from(&version.id.0))
        }
        Value::Array(items) => items.iter_mut().for_each(|item| complete_names(item, versions)),
        Value::Object(fields) => fields.values_mut().for_each(|field| complete_names(field, versions)),
        _ => {}
    }
}
