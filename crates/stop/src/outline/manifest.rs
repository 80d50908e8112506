//! What in a package's manifest can bear on its tests.

use serde_json::Value;
use tollbar_model::text::listed;

use crate::pattern::pattern;

/// Where npm, Python's tools and Cargo describe a package.
const DESCRIPTIONS: [&str; 5] = ["", "/project", "/tool/poetry", "/package", "/workspace/package"];
const FOR_REGISTRIES: &str = "description keywords categories classifiers author authors contributors maintainers \
    license repository homepage documentation bugs funding urls readme publish publishConfig private license-file license-files metadata";
/// Under `[tool]`: linters, formatters and release tools.
const OTHER_TOOLS: &str =
    "ruff black isort mypy pyright pylint bandit codespell bumpversion commitizen semantic_release towncrier";
/// In a script's name, these say that it may be a part of a test run.
const TESTING_WORDS: [&str; 4] = ["test", "spec", "install", "prepare"];

pub fn is_manifest(name: &str) -> bool {
    listed("package.json pyproject.toml Cargo.toml mise.toml .mise.toml", name)
}

pub fn is_lock_file(name: &str) -> bool {
    listed("Cargo.lock package-lock.json uv.lock", name)
}

/// The first name in a manifest, or in a line of a lock file.
pub fn package_name(text: &str) -> Option<&str> {
    let found = pattern(r#"(?:^name *=|"name" *:) *["']([^"']+)"#).captures(text.as_bytes())?.get(1)?;
    text.get(found.range())
}

/// The packages in `Cargo.lock` that come from no registry or repository.
pub fn members_in_lock(lock: &str) -> impl Iterator<Item = &str> {
    lock.split("[[package]]").filter(|entry| !entry.contains("\nsource = ")).filter_map(package_name)
}

/// A lock file without the versions of these packages, each of which follows its name.
pub fn without_versions_of(packages: &[&str], lock: &str) -> String {
    let is_their_version = |(above, line): &(&str, &str)| {
        line.trim_start_matches([' ', '"']).starts_with("version")
            && package_name(above).is_some_and(|name| packages.contains(&name))
    };
    let pairs = std::iter::once("").chain(lock.lines()).zip(lock.lines());
    pairs.filter(|pair| !is_their_version(pair)).map(|(_, line)| line).collect()
}

/// The manifest without what only a registry or another tool reads, and without the scripts that only a
/// person starts. Its version stays only if a test spells that out. `builds_first` says that a task
/// graph may start the build before the tests.
pub fn tested_part(
    name: &str,
    text: &str,
    builds_first: bool,
    is_in_tests: impl Fn(&str) -> bool,
) -> Option<String> {
    let mut manifest: Value =
        if name.ends_with(".json") { serde_json::from_str(text).ok()? } else { toml::from_str(text).ok()? };
    for place in DESCRIPTIONS {
        let Some(Value::Object(fields)) = manifest.pointer_mut(place) else { continue };
        fields.retain(|key, value| match &**key {
            "version" => value.as_str().is_none_or(&is_in_tests),
            _ => !listed(FOR_REGISTRIES, key),
        });
    }
    if let Some(Value::Object(tools)) = manifest.get_mut("tool") {
        tools.retain(|name, _| !listed(OTHER_TOOLS, name));
    }
    if let Some(Value::Object(profiles)) = manifest.get_mut("profile") {
        profiles.retain(|name, _| listed("dev test", name));
    }
    if let Some(Value::Object(scripts)) =
        manifest.get_mut(if name.ends_with("mise.toml") { "tasks" } else { "scripts" })
    {
        let mut others = std::mem::take(scripts);
        let mut waiting: Vec<String> = others
            .keys()
            .filter(|name| {
                TESTING_WORDS.iter().any(|word| name.contains(word)) || builds_first && name.contains("build")
            })
            .cloned()
            .collect();
        while let Some(name) = waiting.pop() {
            let Some(line) = others.remove(&name) else { continue };
            let is_started = |other: &&String| {
                let stem = other.split(':').next().unwrap_or(other);
                line.to_string().contains(stem)
                    || ["pre", "post"].iter().any(|hook| other.strip_prefix(hook) == Some(&name))
            };
            waiting.extend(others.keys().filter(is_started).cloned());
            scripts.insert(name, line);
        }
    }
    manifest.as_object_mut()?.retain(|_, table| table.as_object().is_none_or(|table| !table.is_empty()));
    Some(manifest.to_string())
}
