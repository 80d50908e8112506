//! Signs that a session goes in circles.

use std::path::Path;

use tollbar_model::known_paths::{is_byproduct, is_temporary};
use tollbar_model::limits::session::COUNTED;
use tollbar_model::rules::session;
use tollbar_model::text::listed;
use tollbar_model::{Action, Content, Effect, Finding, Nature, digest};

use super::memory::get;
use super::{Memory, brief};
use crate::case::Case;

const PROSE: &str = "md markdown mdx rst adoc txt";

/// The files that the call writes, but for logs and temporary files.
pub fn edited_files<'a>(case: &Case<'a>) -> Vec<&'a Path> {
    let is_work = |path: &Path| {
        let is_elsewhere = || path.starts_with("/dev") || is_temporary(path, case.world);
        !is_byproduct(path) && (path.starts_with(case.project) || !is_elsewhere())
    };
    let mut files: Vec<&Path> = (case.plan.effects())
        .filter_map(|effect| match effect {
            Effect::Write { path, content } if *content != Content::Folder && is_work(path) => {
                Some(path.as_path())
            }
            _ => None,
        })
        .collect();
    files.sort();
    files.dedup();
    files
}

/// No check would tell anything about prose.
fn edited_code<'a>(case: &Case<'a>) -> Vec<&'a Path> {
    let mut files = edited_files(case);
    files.retain(|file| {
        !listed(PROSE, &file.extension().unwrap_or_default().to_string_lossy().to_lowercase())
    });
    files
}

pub fn is_partial(case: &Case) -> bool {
    case.actions().iter().all(|action| matches!(action, Action::Edit { .. }))
}

fn key(file: &Path) -> String {
    brief(&digest(file.as_os_str().as_encoded_bytes()))
}

pub fn runs_check(case: &Case) -> bool {
    case.plan.commands.iter().any(|command| command.nature == Nature::Build)
}

/// A warning comes again each time that its count is reached anew.
pub fn check(memory: &Memory, case: &Case, action: &str) -> Vec<Finding> {
    let (limits, files) = (case.policy.loops, edited_code(case));
    let mut findings = Vec::new();
    if let Some(count) =
        get(&memory.failures, &brief(action)).filter(|count| count.is_multiple_of(limits.failures))
    {
        findings.push(case.finding(
            session::FAILING,
            None,
            format!("this same call has failed {count} times in a row"),
        ));
    }
    if files.is_empty() || runs_check(case) {
        return findings;
    }
    let mut counted = files
        .iter()
        .filter(|file| memory.is_new_attempt(&key(file), is_partial(case)))
        .map(|file| (file, get(&memory.edits, &key(file)).map_or(1, |count| count + 1)));
    if let Some((file, count)) = counted.find(|(_, count)| count.is_multiple_of(limits.same_file)) {
        let cost = format!("{} has now been edited {count} times with no check passing", case.shown(file));
        findings.push(case.finding(session::SAME_FILE, None, cost));
    }
    if (memory.unchecked + 1).is_multiple_of(limits.unchecked) {
        let cost = format!("this makes {} edits with no build or test run", memory.unchecked + 1);
        findings.push(case.finding(session::UNCHECKED, None, cost));
    }
    findings
}

/// The keys of as many edited files as a session keeps count of.
pub fn edits(case: &Case) -> Vec<String> {
    edited_code(case).into_iter().take(COUNTED).map(key).collect()
}
