//! What a replay takes from an event, in place of what a live hook would find on the machine.

use std::path::{Path, PathBuf};

use tollbar_model::text::decode;
use tollbar_model::{Action, Effect, Ending, Finding, Level, ToolCall, ToolResult, rules};
use tollbar_recording::{By, Content, Given, Told};
use tollbar_rules::at_levels;
use tollbar_rules::case::Case;
use tollbar_rules::session::Learned;
use tollbar_runtimes::transcript::Tally;
use tollbar_scan::CallScan;
use tollbar_session::call::Call;
use tollbar_session::{Author, Base, Change, Changed, ContentId, Journal, Session, Tree, Version};

use super::live::path_of;
use crate::context::Context;
use crate::ruling::Ruling;

const REGULAR_FILE: u32 = 0o100_644;

/// Sets the session's clock and its count of tokens.
pub fn set_clock(context: &Context, journal: &Journal) {
    let Some(given) = context.given() else { return };
    if let Some(seconds) = given.seconds {
        journal.set_time(Some(context.judge.started.saturating_add((seconds * 1000.0) as u64)));
    }
    if let Some(tokens) = given.tokens {
        let mut tally = Tally::default();
        tally.tokens = tokens;
        journal.append(&Learned::Tokens(tally));
    }
}

/// Adds the objections that the event gives, at the levels of the policy that is now in force.
pub fn add_found(given: &Given, case: &Case, findings: &mut Vec<Finding>) {
    for found in &given.found {
        let Some(rule) = rules::find(&found.rule) else { continue };
        let finding = at_levels(vec![case.finding(rule, None, &found.cost)], case.policy);
        findings.retain(|finding| finding.rule != rule.id);
        let at = if found.decides { 0 } else { findings.len() };
        findings.splice(at..at, finding);
    }
}

/// Lifts the asks that are only about the session's own work, as a snapshot would.
pub fn lift_own_work(context: &Context, given: &Given, ruling: &mut Ruling) {
    let own: Vec<PathBuf> = given.own.iter().map(|name| context.places().path(name)).collect();
    for finding in ruling.findings.iter_mut().filter(|finding| finding.level == Level::Ask) {
        let is_own = |loss| path_of(loss).is_some_and(|path| own.iter().any(|own| path.starts_with(own)));
        if !finding.losses.is_empty() && finding.losses.iter().all(is_own) {
            finding.level = Level::Keep;
        }
    }
}

/// In a described world, a scan of the checkout counts only for what the call writes or the event names.
pub fn confine_scan(context: &Context, given: &Given, case: &Case, scan: CallScan) -> CallScan {
    let places = context.places();
    let is_named = |name: &str| {
        let path = places.path(name);
        let writes_it =
            |effect: &Effect| matches!(effect, Effect::Write { path: written, .. } if *written == path);
        !path.exists()
            || case.plan.effects().any(writes_it)
            || given.uncommitted().any(|(name, _)| places.path(name) == path)
    };
    let found = scan.extra.get("findings").and_then(|found| found.as_array()).into_iter().flatten();
    let counts = found
        .filter(|found| found["commit"].is_null())
        .filter_map(|found| found["path"].as_str())
        .any(is_named);
    if counts { scan } else { CallScan::default() }
}

/// Enters the changes that the event tells of. Where it tells of none, a finished call has done what
/// it said. The disk is not looked at.
pub fn enter_changes(
    context: &Context,
    session: &mut Session,
    ended: Option<(&str, &ToolCall, &Call, &ToolResult)>,
) -> Changed {
    if session.tree().is_none() {
        session.begin_tree(&context.project().root, Base::Told);
    }
    let Some(tree) = session.tree() else { return Changed::default() };
    let told = match (context.given().and_then(|given| given.changed.clone()), ended) {
        (Some(told), _) => told,
        (None, Some((_, tool, call, result))) => as_it_said(context, tree, tool, call, result),
        (None, None) => Vec::new(),
    };
    let mut last = Changed::default();
    for by in [By::Other, By::History, By::Session] {
        let changes: Vec<Change> =
            told.iter().filter(|told| told.by == by).map(|told| change(context, tree, told)).collect();
        if !changes.is_empty() {
            let call = ended.map(|(call, ..)| call.to_owned());
            last = tree.record(Changed { call, from_history: by == By::History, changes });
        }
    }
    last
}

fn change(context: &Context, tree: &Tree, told: &Told) -> Change {
    let version = |content: &Option<Content>| {
        let id = match content {
            None => return Version::default(),
            Some(Content::Version(number)) => ContentId::of(format!("version {number}")),
            Some(Content::Text(text)) => {
                tree.journal().contents.add(context.places().local(text).as_bytes()).unwrap_or_default()
            }
        };
        Version { id, mode: REGULAR_FILE, ..Version::default() }
    };
    let known = tree.work().before_and_now(&told.path).map(|(_, now)| now.clone());
    let author = if told.by == By::Other { Author::Other } else { Author::Session };
    let (before, after) = (known.unwrap_or_else(|| version(&told.before)), version(&told.after));
    Change { path: told.path.clone(), before, after, author, ignored: told.ignored, arrived: None }
}

fn as_it_said(
    context: &Context,
    tree: &Tree,
    tool: &ToolCall,
    call: &Call,
    result: &ToolResult,
) -> Vec<Told> {
    let actions = tool.actions.as_deref().unwrap_or_default();
    if matches!(result.ending, Ending::Failed { .. }) && !matches!(actions, [Action::Shell { .. }]) {
        return Vec::new();
    }
    let world = context.world();
    let unknown = |salt: u64| Content::Version(tree.journal().end() * 2 + salt);
    let told = |path: &Path| {
        let name = tree.relative(path)?;
        let bytes = match tree.work().before_and_now(&name) {
            Some((_, now)) => tree.read(&name, now).ok(),
            None => world.read(path).ok().flatten(),
        };
        let text = bytes.map(|bytes| decode(&bytes).into_owned());
        let edited = |changes: &[tollbar_model::Replacement]| {
            changes.iter().try_fold(text.clone().filter(|_| !changes.is_empty())?, |text, change| {
                let most = if change.everywhere { usize::MAX } else { 1 };
                text.contains(&change.old).then(|| text.replacen(&change.old, &change.new, most))
            })
        };
        let after = match actions {
            [Action::Write { content, .. }] => Some(Content::Text(content.to_string())),
            [Action::Edit { replacements, .. }] => {
                Some(edited(replacements).map_or(unknown(0), Content::Text))
            }
            [Action::Delete { .. }] => None,
            _ => Some(unknown(0)),
        };
        // The checkout may be of a later time, and already hold what the call wrote.
        let is_there = matches!(&after, Some(Content::Text(after)) if Some(after) == text.as_ref());
        let before = if is_there { Some(unknown(1)) } else { text.map(Content::Text) };
        let ignored = world
            .repository(path)
            .ok()
            .flatten()
            .is_some_and(|repository| repository.ignores(path) == Ok(true));
        Some(Told {
            path: name,
            before,
            after,
            by: if call.only_follows_history() { By::History } else { By::Session },
            ignored,
        })
    };
    let mut paths = call.named();
    paths.sort();
    paths.dedup();
    paths.iter().filter(|path| !path.is_dir()).filter_map(|path| told(path)).collect()
}
