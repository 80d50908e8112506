//! Paths that are never written, and paths that are never read.

use tollbar_model::Finding;
use tollbar_model::rules::{Rule, policy};
use tollbar_policy::PathGlob;

use crate::case::Case;
use crate::touch::{Area, How, Touch, Touches, named};

pub fn check(case: &Case, touches: &[Touch]) -> Vec<Finding> {
    let (changes, mut reads): (Vec<_>, Vec<_>) = touches.iter().partition(|touch| touch.changes());
    let named = if case.policy.secret_paths.is_empty() { Vec::new() } else { named(case) };
    reads.extend(&named);
    let mut findings = reached(case, policy::PROTECTED_PATH, &case.policy.protected_paths, &changes);
    findings.extend(reached(case, policy::SECRET_PATH, &case.policy.secret_paths, &reads));
    findings
}

fn reached(case: &Case, rule: &'static Rule, globs: &[PathGlob], touches: &[&Touch]) -> Vec<Finding> {
    let touches: Touches = touches.iter().copied().collect();
    let first = |glob: &PathGlob| {
        let area = Area::new(glob, case.world);
        let (touch, path) = area.reached_by(&touches)?;
        let (verb, kept) = match touch.how {
            How::Name | How::Read => ("read", "keeps secret"),
            How::Remove => ("remove", "protects"),
            _ => ("change", "protects"),
        };
        let cost =
            format!("it would {verb} {}, which the policy {kept} ({})", case.shown(&path), glob.written);
        Some(case.finding(rule, Some(touch.command), cost))
    };
    globs.iter().filter(|_| !touches.all.is_empty()).filter_map(first).collect()
}
