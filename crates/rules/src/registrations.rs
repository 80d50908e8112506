//! Keeps Tollbar's hooks registered and switched on. Any other edit of a settings file passes.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;
use tollbar_model::rules::protection;
use tollbar_model::text::{decode, listed};
use tollbar_model::{Content, Files, Finding, normalize};
use tollbar_policy::PathGlob;
use tollbar_runtimes::registration;

use crate::case::{Case, stem};
use crate::own_files::BINARIES;
use crate::touch::{Area, How, Touch, Touches, spelt};

/// Where the secret scanner is registered with git, from the project's root.
const GIT_HOOKS: &str =
    ".git/hooks/pre-commit .husky/pre-commit .githooks/pre-commit ./.pre-commit-config.yaml";

pub fn check(case: &Case, touches: &[Touch]) -> Option<Finding> {
    // Only the last change of a file counts.
    let changes: Touches = touches.iter().rev().filter(|touch| touch.changes()).collect();
    if changes.all.iter().all(|touch| is_ordinary_edit(touch)) {
        return None;
    }
    let places = case.guarded.registrations.get_or_init(|| {
        let others = GIT_HOOKS
            .split(' ')
            .map(str::to_owned)
            .chain(registration::other_files())
            .map(|written| PathGlob::new(&written, case.project));
        let files = tollbar_runtimes::settings_files(case.project).into_iter().map(PathGlob::literal);
        files.chain(others).map(|glob| spelt(&glob, case.world)).collect()
    });
    places.iter().find_map(|globs| {
        let area = Area::of(globs, case.world);
        let (touch, path) = area.reached_by(&changes)?;
        let is_all_ours = globs.first()?.base.file_stem().is_some_and(|name| name == "tollbar");
        let harm = if is_all_ours { "change Tollbar's hooks" } else { harm(case, touch, &path)? };
        let cost = format!("it would {harm} in {}", case.shown(&path));
        Some(case.finding(protection::PROTECT_SELF, Some(touch.command), cost))
    })
}

/// Spares an everyday edit the search for links among some thirty settings files.
fn is_ordinary_edit(touch: &Touch) -> bool {
    let ending = touch.path.extension().and_then(|ending| ending.to_str());
    matches!(touch.how, How::Write(Content::Text(_)))
        && ending.is_some_and(|ending| !listed("json jsonc toml yaml yml sh", ending))
        && !touch.path.iter().any(|part| Path::new(part).file_stem().is_some_and(|stem| stem == "tollbar"))
}

fn harm(case: &Case, touch: &Touch, file: &Path) -> Option<&'static str> {
    let text = |bytes: Option<Vec<u8>>| decode(&bytes.unwrap_or_default()).into_owned();
    let Ok(before) = case.world.read(file).map(|bytes| Hooks::of(&text(bytes))) else {
        // Git discards nothing in its own folder.
        let is_spared = matches!(touch.how, How::Discard(_)) && file.iter().any(|name| name == ".git");
        return (!is_spared).then_some("change settings that cannot be read, and may hold Tollbar's hooks,");
    };
    let after = match touch.how {
        How::Write(Content::Text(text)) => Some(text.to_string()),
        How::Write(Content::Link(_)) => return Some("put a link in the place of the hooks' settings"),
        How::Write(Content::CopyOf(source)) => {
            let source = normalize(&source.join(file.strip_prefix(&touch.path).ok()?));
            case.world.read(&source).ok().flatten().map(|bytes| text(Some(bytes)))
        }
        How::Discard(Files::Tracked | Files::Unstaged) => {
            let repository = case.world.repository(file);
            repository
                .and_then(|found| found.map_or(Ok(None), |found| found.blob("HEAD", file)))
                .ok()
                .map(text)
        }
        How::Remove | How::Discard(_) => Some(String::new()),
        _ => None,
    };
    let Some(after) = after.as_deref().map(Hooks::of) else {
        let mut words = case.plan.commands.iter().flat_map(|command| &command.words);
        let is_at_stake =
            !before.registered.is_empty() || words.any(|word| word.contains(registration::MAIN_SWITCH));
        return is_at_stake.then_some(
            "make a change that cannot be previewed, as one by a file tool can, beside Tollbar's hooks",
        );
    };
    if !before.registered.is_subset(&after.registered) {
        return Some("change or remove Tollbar's hooks");
    }
    (!after.switches.is_subset(&before.switches)).then_some("switch Tollbar's hooks off")
}

/// What a settings file says about our hooks, in a form that its layout does not change.
#[derive(Default)]
struct Hooks {
    registered: BTreeSet<String>,
    switches: BTreeSet<String>,
    exits: usize,
    /// The head of the TOML table that the line is in.
    table: String,
}

impl Hooks {
    fn of(text: &str) -> Self {
        let mut hooks = Self::default();
        match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
            Ok(settings) => hooks.add_json("", &settings),
            Err(_) => (text.lines().map(str::trim))
                .filter(|line| !line.starts_with('#') && !line.starts_with("//"))
                .for_each(|line| hooks.add_line(line)),
        }
        // In a `[[hooks]]` table, the lines beside the command decide when it runs.
        if text.contains("[[hooks]]") {
            let settings: Value = toml::from_str(text).unwrap_or_default();
            hooks.add_json("/hooks/", &settings["hooks"]);
        }
        hooks
    }

    fn add_json(&mut self, trail: &str, value: &Value) {
        match value {
            Value::Object(fields) if trail.starts_with("/hooks/") && fields.values().any(runs_us) => {
                let fields: BTreeSet<_> =
                    fields.iter().map(|(name, value)| format!("{name}={value}")).collect();
                self.registered.insert(format!("{trail} {fields:?}"));
            }
            Value::Object(fields) => {
                let matcher = fields.get("matcher").filter(|matcher| *matcher != "*" && *matcher != "");
                let trail = format!("{trail}{}", matcher.map(Value::to_string).unwrap_or_default());
                fields.iter().for_each(|(name, value)| self.add_json(&format!("{trail}/{name}"), value));
            }
            Value::Array(items) => items.iter().for_each(|item| self.add_json(trail, item)),
            leaf => {
                let is_plugin = registration::is_plugin(trail);
                let setting = format!("{trail}={leaf}");
                if is_plugin && leaf == true {
                    self.registered.insert(setting);
                } else if is_plugin
                    || registration::is_switch(trail, leaf)
                    || trail.ends_with("/disabled") && runs_us(leaf)
                {
                    self.switches.insert(setting);
                }
            }
        }
    }

    fn add_line(&mut self, line: &str) {
        let bare = line.replace([' ', '\t', ','], "");
        if mentions_us(line) {
            // In a git hook, an earlier `exit` would end the script before this line.
            self.registered.insert(format!("{bare} after {} exits", self.exits));
        } else if registration::is_switch_line(&bare, &self.table) {
            self.switches.insert(bare);
        }
        if line.starts_with('[') {
            line.clone_into(&mut self.table);
        }
        self.exits += usize::from(line == "exit" || line == "exit 0");
    }
}

fn runs_us(value: &Value) -> bool {
    value.as_str().is_some_and(mentions_us)
}

fn mentions_us(text: &str) -> bool {
    text.split([' ', '\t', '"', '\'', ';']).any(|word| listed(BINARIES, stem(word)))
}
