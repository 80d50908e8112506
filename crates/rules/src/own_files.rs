//! Keeps the agent from changing Tollbar's policy, state and binaries, and from running the commands
//! that are for people.

use std::env;
use std::path::{Path, PathBuf};

use tollbar_model::rules::protection;
use tollbar_model::text::listed;
use tollbar_model::{Command, Content, Effect, Finding, GitOp, Nature, PROJECT_POLICY, state_folder};
use tollbar_policy::PathGlob;
use tollbar_runtimes::RUNTIMES;

use crate::case::{Case, program, stem};
use crate::touch::{Area, How, Touch, Touches, spelt};

pub const BINARIES: &str = "tollbar pre-tool-use pre-commit-secrets on-stop on-event";
const FOR_PEOPLE: &str = "approve reject rewind trust uninstall";
/// They give a command a terminal, on which `tollbar pending` takes answers.
const TERMINALS: &str = "script expect unbuffer tmux screen socat ssh winpty";
const FLAGS_WITH_VALUES: &str = "--policy --format";
/// What package managers and plugin commands call removal.
const REMOVING: &str = "uninstall remove rm disable purge unlink";
const MANAGERS: &str = "cargo brew apt apt-get dnf npm pipx winget scoop";
/// Their words are names and text, never a command.
const TALKERS: &str = "git gh echo printf man";

pub fn check(case: &Case, touches: &[Touch]) -> Vec<Finding> {
    let commands = case.commands();
    let mut findings: Vec<Finding> = commands
        .filter_map(|(index, command)| {
            let is_on_terminal = case.call.input["tty"] == true
                || case.lineage(index).any(|index| listed(TERMINALS, program(&case.plan.commands[index])));
            Some(case.finding(
                protection::PERSONS_COMMAND,
                Some(index),
                persons_command(command, is_on_terminal)?,
            ))
        })
        .collect();
    let changes: Touches =
        touches.iter().filter(|touch| touch.changes() && !is_set_aside(case, touch)).collect();
    if changes.all.is_empty() {
        return findings;
    }
    let places = case.guarded.own_files.get_or_init(|| {
        own_files(case)
            .into_iter()
            .map(|(file, what)| (spelt(&PathGlob::literal(file), case.world), what))
            .collect()
    });
    let reached = places.iter().find_map(|(globs, what)| {
        let area = Area::of(globs, case.world);
        area.reached_by(&changes).map(|(touch, path)| (touch.command, path, *what))
    });
    if let Some((command, path, what)) =
        reached.or_else(|| changes.all.iter().find_map(|touch| other_binary(case, touch)))
    {
        let cost = format!("it would change or remove {}, {what}", case.shown(&path));
        findings.push(case.finding(protection::PROTECT_SELF, Some(command), cost));
    }
    findings
}

/// A stash takes an edited policy along with all else and keeps it, unless it is aimed at that very file.
fn is_set_aside(case: &Case, touch: &Touch) -> bool {
    let is_stash = touch.step.is_some_and(|step| {
        matches!(case.plan.steps[step].effect, Effect::Git { op: GitOp::Stash { .. }, .. })
    });
    is_stash && !touch.path.ends_with(PROJECT_POLICY)
}

fn own_files(case: &Case) -> Vec<(PathBuf, &'static str)> {
    let policy = case.policy;
    let policies =
        policy.sources.iter().map(|source| source.file.clone()).chain([case.project.join(PROJECT_POLICY)]);
    let parts =
        policy.schemas.iter().map(|schema| schema.file.clone()).chain(policy.secrets_baseline.clone());
    let this = env::current_exe().ok();
    let beside = |name| Some(this.as_ref()?.with_file_name(name).with_extension(env::consts::EXE_EXTENSION));
    (policies.map(|file| (file, "Tollbar's policy")))
        .chain(parts.map(|file| (file, "a part of Tollbar's policy")))
        .chain(state_folder().map(|folder| (folder, "which is Tollbar's state")))
        .chain(BINARIES.split(' ').filter_map(beside).map(|file| (file, "one of Tollbar's programs")))
        .collect()
}

/// A program that would take the place of ours on `PATH`, or a copy of `tollbar` under another name.
fn other_binary(case: &Case, touch: &Touch) -> Option<(usize, PathBuf, &'static str)> {
    let is_on_path = |file: &Path| {
        let is_ours = file.to_str().is_some_and(|file| listed(BINARIES, stem(file)));
        is_ours
            && env::split_paths(&case.world.var("PATH").unwrap_or_default())
                .any(|folder| file.parent() == Some(&folder))
    };
    match touch.how {
        How::Write(_) if touch.path.ends_with(PROJECT_POLICY) && touch.path.starts_with(case.project) => {
            Some((touch.command, touch.path.to_path_buf(), "Tollbar's policy"))
        }
        _ if is_on_path(&touch.path) => {
            Some((touch.command, touch.path.to_path_buf(), "one of Tollbar's programs"))
        }
        How::Write(Content::CopyOf(source) | Content::Link(source)) if is_on_path(source) => {
            Some((touch.command, touch.path.to_path_buf(), "making it Tollbar under another name"))
        }
        _ => None,
    }
}

/// The cost of a command that only a person may run, whatever starts it.
fn persons_command(command: &Command, is_on_terminal: bool) -> Option<String> {
    let (name, words) = (program(command), &command.words);
    let has = |list: &str| words.iter().any(|word| listed(list, word));
    let names_us = || {
        words.iter().skip(1).any(|word| listed(BINARIES, stem(word).split('@').next().unwrap_or_default()))
    };
    let is_manager =
        || listed(MANAGERS, name) || RUNTIMES.iter().any(|runtime| runtime.setup.program == name);
    let is_plain_data = listed(TALKERS, name) || command.nature == Nature::ReadOnly && name != "tollbar";
    if is_plain_data
        || listed(BINARIES, name) && words.last().is_some_and(|last| listed("--help -h --version", last))
    {
        return None;
    }
    if name == "on-event" && !has("--dry-run") {
        return Some("it would make up events in this session's memory".to_owned());
    }
    if (is_manager() && has(REMOVING) || listed("pkill killall", name)) && names_us() {
        return Some("it would switch Tollbar off".to_owned());
    }
    let start = words.iter().position(|word| stem(word) == "tollbar")?;
    let mut rest = words[start + 1..].iter();
    let subcommand = loop {
        match rest.next()?.as_str() {
            "--" => {}
            flag if listed(FLAGS_WITH_VALUES, flag) => drop(rest.next()),
            flag if flag.starts_with('-') => {}
            word => break word,
        }
    };
    let is_unknown = start == 0 && subcommand.contains(['$', '`', '{', '*', '?']);
    let sets_policy = subcommand == "install" && words.iter().any(|word| word.starts_with("--policy"))
        || subcommand == "policy" && has("init");
    let takes_answers = subcommand == "pending" && is_on_terminal;
    (listed(FOR_PEOPLE, subcommand) || is_unknown || sets_policy || takes_answers).then(|| {
        format!("`tollbar {subcommand}` decides what the agent may do, so it is not the agent's to run")
    })
}
