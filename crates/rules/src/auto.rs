//! `[approvals] auto`: which calls are approved on the person's behalf. The plan's proof says what the
//! programs do. This says where they may do it.

use std::path::Path;

use tollbar_model::known_paths::credential;
use tollbar_model::text::listed;
use tollbar_model::{Command, Effect, GitOp, Kind, Proven, path_of};
use tollbar_policy::Auto;

use crate::case::Case;

/// In a project, these decide what later commands run, or what an agent may do.
const SETTINGS: &str = ".git .githooks .husky .gitattributes .gitmodules .envrc .vscode .idea .tollbar.toml .npmrc .yarnrc.yml \
    .cargo .mcp.json .pre-commit-config.yaml lefthook.yml .lefthook.yml lefthook-local.yml";
const DEVICES: &str = "/dev/null /dev/stdout /dev/stderr /dev/stdin";

/// Why a call that no rule objects to is not approved, in a clause.
pub fn obstacle(case: &Case) -> Option<String> {
    let develops = match case.policy.auto {
        Auto::Off => return Some("`[approvals] auto` is off".to_owned()),
        auto => auto == Auto::Develop,
    };
    let plan = case.plan;
    match plan.proof.proven {
        _ if case.is_mcp() => return Some("no proof covers a server's tool".to_owned()),
        None => return Some(plan.proof.doubt.clone().unwrap_or_default()),
        Some(Proven::Edits | Proven::Develops) if !develops => {
            return Some("it does more than read".to_owned());
        }
        Some(_) => {}
    }
    let runs_own_code =
        |command| case.lineage(command).skip(1).any(|parent| plan.proof.tasks.contains(&parent));
    for (index, command) in case.commands().filter(|(index, _)| !runs_own_code(*index)) {
        let is_worked_out = (command.unknown.is_empty() || echoes_results(command))
            && !command.words.iter().any(|word| word == "-exec");
        let name = case.subject(Some(index));
        let Some(cwd) = command.cwd.as_deref().filter(|_| is_worked_out) else {
            return Some(format!("a word or the folder of `{name}` cannot be worked out"));
        };
        // Any word may be a path, or a flag with one.
        let words = command.words.iter().skip(1).filter(|_| !listed("echo printf", &command.words[0]));
        let paths = words
            .flat_map(|word| [Some(&**word), word.split_once(['=', ':']).map(|(_, value)| value)])
            .flatten();
        let paths =
            paths.filter(|word| word.len() < 256 && !word.contains('\n')).map(|word| cwd.join(path_of(word)));
        let there =
            paths.chain([cwd.to_owned()]).filter(|path| case.world.kind(&case.world.real(path)) != Ok(None));
        if let Some(obstacle) = there.filter_map(|path| reading(case, &path)).next() {
            return Some(obstacle);
        }
    }
    plan.steps.iter().find_map(|step| match &step.effect {
        Effect::Connect { .. } => Some("it reaches a host".to_owned()),
        Effect::Hazard { what, .. } | Effect::WipeData { what, .. } => Some(format!("it would {what}")),
        Effect::Git { op: GitOp::Add { .. } | GitOp::Commit { .. } | GitOp::Untrack { .. }, folder }
            if develops =>
        {
            reading(case, folder)
        }
        Effect::Git { .. } => Some("it changes the repository".to_owned()),
        _ if runs_own_code(step.command) => None,
        Effect::Read { path, .. } => reading(case, path),
        Effect::Write { path, .. } | Effect::Remove { path } if is_device(path) => None,
        Effect::Write { path, .. } | Effect::Remove { path } if develops => writing(case, path),
        Effect::Destroy { content, .. } if develops => writing(case, &content.path),
        Effect::Substitution | Effect::Flow { .. } => None,
        _ => Some("it does more than read".to_owned()),
    })
}

/// An `echo` whose unknown words are an exit status, or the output of commands that are proven by themselves.
fn echoes_results(command: &Command) -> bool {
    let is_result = |word: &String| word.split('$').skip(1).all(|rest| rest.starts_with(['(', '?']));
    command.words[0] == "echo" && command.unknown.iter().all(|at| is_result(&command.words[*at]))
}

fn is_device(path: &Path) -> bool {
    listed(DEVICES, &tollbar_model::slashed(path))
}

fn reading(case: &Case, path: &Path) -> Option<String> {
    let real = case.world.real(path);
    let is_secret = |path: &Path| {
        credential(path, None).is_some() || case.policy.secret_paths.iter().any(|glob| glob.covers(path))
    };
    match real.starts_with(case.project) {
        _ if is_device(path) => None,
        false => Some(format!("{} is outside the project", path.display())),
        // Git's settings can hold a remote's password.
        true if is_secret(path) || is_secret(&real) || real.ends_with(".git/config") => {
            Some(format!("{} may hold a secret", case.shown(path)))
        }
        true => None,
    }
}

fn writing(case: &Case, path: &Path) -> Option<String> {
    let (real, shown) = (case.world.real(path), case.shown(path));
    let is_setting = |name: &std::ffi::OsStr| {
        let name = name.to_string_lossy().to_lowercase();
        listed(SETTINGS, &name) || tollbar_runtimes::is_settings_name(&name)
    };
    let repository = case.world.repository(&real).ok().flatten();
    let hooks = repository.as_ref().and_then(|repository| {
        Some(repository.root().join(repository.config("core.hooksPath").ok()?.pop()?))
    });
    let is_ignored = repository.as_ref().is_none_or(|repository| repository.ignores(&real) != Ok(false));
    let is_large = case.world.entry(&real).is_ok_and(|entry| {
        entry.is_some_and(|entry| entry.kind == Kind::File && entry.size > tollbar_model::limits::FILE_BYTES)
    });
    reading(case, path).or_else(|| match real.strip_prefix(case.project).ok()?.iter().any(is_setting) {
        true => Some(format!("{shown} changes how later commands run")),
        false if hooks.is_some_and(|hooks| real.starts_with(hooks)) => {
            Some(format!("{shown} is one of git's hooks"))
        }
        false if !case.policy.keeps_checkpoints() || is_large || is_ignored => {
            Some(format!("no checkpoint covers {shown}"))
        }
        false => None,
    })
}
