//! Proves a call harmless, which is more than finding nothing against it: every program is known and is
//! the real one, every flag is on a list, and no variable or git setting makes it start something else.
//! Approval, the strict profile, checkpoints and the risk of a waiting call all go by this.

mod scripts;
mod surroundings;
mod syntax;
mod table;

use std::path::Path;

use tollbar_model::text::listed;
use tollbar_model::{Action, Command, Dialect, Nature, Plan, Proof, Proven, ToolCall, World};

use surroundings::Surroundings;
use syntax::Reading;

/// The words that may stand between a wrapper and the command that it starts. `N` is a number.
const WRAPPERS: &[(&str, &str)] = &[
    ("timeout", "N"),
    ("time command nice", ""),
    ("xargs", "-0 -r -n -L -I -P -I{} {} N -n1"),
    ("npx bunx", "--no-install"),
    ("pnpm", "exec -r"),
    ("bundle", "exec"),
    ("poetry", "run"),
    ("uv", "run -q --frozen --locked --no-sync --offline"),
];

pub fn prove(call: &ToolCall, plan: &Plan, cwd: &Path, world: &dyn World) -> Proof {
    let (script, dialect) = match call.actions.as_deref().unwrap_or_default() {
        [Action::Shell { script, dialect: dialect @ (Dialect::Posix | Dialect::Zsh) }] => (script, *dialect),
        actions => {
            let of = |action: &Action| match action {
                Action::Read { .. } | Action::Tasks(_) | Action::Fetch { .. } => Some(Proven::Reads),
                Action::Write { .. } | Action::Edit { .. } | Action::Delete { .. } | Action::Move { .. } => {
                    Some(Proven::Edits)
                }
                _ => None,
            };
            let proven =
                actions.iter().map(of).collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().max());
            return Proof {
                proven,
                doubt: proven.is_none().then(|| "no proof covers this tool".to_owned()),
                ..Proof::default()
            };
        }
    };
    let mut prover =
        Prover { plan, world, reading: Reading::new(world), surroundings: Surroundings::new(world, cwd) };
    prover.reading.script(script, dialect);
    let mut proof = Proof { proven: Some(Proven::Reads), ..Proof::default() };
    // What a task or a tool of the project starts is the project's own code.
    let mut is_inside = vec![false; plan.commands.len()];
    for (index, command) in plan.commands.iter().enumerate() {
        is_inside[index] = command.parent.is_some_and(|parent| is_inside[parent]);
        if is_inside[index] {
            continue;
        }
        match prover.command(index, command) {
            Ok(proven) => {
                is_inside[index] = proven == Proven::Develops;
                proof.tasks.extend(is_inside[index].then_some(index));
                proof.proven = proof.proven.max(Some(proven));
            }
            Err(doubt) => {
                proof.suspects.push(index);
                proof.doubt.get_or_insert(doubt);
            }
        }
    }
    let Reading { doubt, names, tampered, .. } = prover.reading;
    let is_tampered = |command: &Command| {
        tampered.iter().any(|name| name.is_empty() || command.words.first() == Some(name))
    };
    proof.suspects.extend((0..plan.commands.len()).filter(|index| is_tampered(&plan.commands[*index])));
    let walked: std::collections::HashSet<&str> =
        plan.commands.iter().filter_map(|command| Some(&**command.words.first()?)).collect();
    // A branch that was not walked may run after all, and a path may name any program.
    let unwalked =
        names.iter().find(|name| !walked.contains(name.as_str()) && !listed("echo true : exit", name));
    proof.doubt =
        proof.doubt.or(doubt).or(unwalked.map(|name| format!("`{name}` is not known to be harmless")));
    proof.proven = proof.proven.filter(|_| proof.doubt.is_none());
    proof
}

struct Prover<'a> {
    plan: &'a Plan,
    world: &'a dyn World,
    reading: Reading<'a>,
    surroundings: Surroundings<'a>,
}

impl Prover<'_> {
    fn command(&mut self, index: usize, command: &Command) -> Result<Proven, String> {
        let mut words: Vec<&str> = command.words.iter().map(String::as_str).collect();
        // The stand-ins for a bare redirection, and for one of a compound command.
        if matches!(words[..], [] | [">" | ":"]) {
            return Ok(Proven::Reads);
        }
        let mut cwd = command.cwd.clone();
        while let ["git", flag @ ("--no-pager" | "-C"), rest @ ..] = &words[..] {
            let taken = usize::from(*flag == "-C").min(rest.len());
            cwd = cwd.map(|cwd| rest[..taken].iter().fold(cwd, |cwd, folder| cwd.join(folder)));
            words.drain(1..2 + taken);
        }
        let cwd = cwd.map(|cwd| {
            tollbar_model::follow_links(&cwd, &|path| self.world.link_target(path).ok().flatten())
        });
        let proven = match self.wrapper(index, &words) {
            Some(proven) if command.unknown.is_empty() => proven?,
            _ => table::check(&words, !command.unknown.is_empty())?,
        };
        if proven == Proven::Reads
            && !matches!(command.nature, Nature::ReadOnly | Nature::Wrapper)
            && words[0] != "git"
        {
            return Err(format!("`{}` is not the usual program here", words[0]));
        }
        self.surroundings.doubt(words[0], cwd.as_deref(), proven).map_or(Ok(proven), Err)
    }

    /// `None` for a command that starts no other. The one that it starts is proven by itself.
    fn wrapper(&mut self, index: usize, words: &[&str]) -> Option<Result<Proven, String>> {
        let child = self.plan.commands.get(index + 1).filter(|child| child.parent == Some(index));
        let started = child.and_then(|child| child.words.first()).map(String::as_str);
        let doubt = || Some(Err(format!("what `{}` starts is not known to be harmless", words[0])));
        let before_child = started
            .and_then(|started| words[1..].iter().position(|word| *word == started))
            .map(|at| &words[1..=at]);
        match (words, before_child) {
            (["command", "-v", ..] | ["xargs"], _) => {}
            (["bash" | "sh", "-c", script], _) => self.reading.script(script, Dialect::Posix),
            (["env", ..], Some(between))
                if between.iter().all(|word| word.contains('=') && !word.starts_with('-')) =>
            {
                for (name, _) in between.iter().filter_map(|word| word.split_once('=')) {
                    self.reading.variable(name, true, started.unwrap_or_default());
                }
            }
            (["find", rest @ ..], _) if rest.contains(&"-exec") => {
                // Up to its `-exec` it must be a search, and after it one command that takes any number of files.
                let at = words.iter().position(|word| *word == "-exec")?;
                let ends =
                    words[at..].iter().position(|word| [";", "+"].contains(word)).map(|end| at + end + 1);
                let started = words.get(at + 1..words.len() - 1).unwrap_or_default();
                let name =
                    started.first().filter(|name| listed("grep rg wc cat head tail ls stat file", name));
                let Some(name) = name.filter(|_| ends == Some(words.len())) else { return doubt() };
                let cwd = self.plan.commands[index].cwd.as_deref();
                let checked = table::check(started, false).and(table::check(&words[..at], false));
                return Some(self.surroundings.doubt(name, cwd, Proven::Reads).map_or(checked, Err));
            }
            (_, between) => {
                let (names, allowed) = WRAPPERS.iter().find(|(names, _)| listed(names, words[0]))?;
                let is_number = |word: &str| word.trim_end_matches(['s', 'm']).parse::<f64>().is_ok();
                let is_allowed = |word: &&str| listed(allowed, if is_number(word) { "N" } else { word });
                let between = between.map(|between| match between {
                    ["--filter" | "-F", _, rest @ ..] if *names == "pnpm" => rest,
                    all => all,
                });
                let is_plain = between.is_some_and(|between| between.iter().all(is_allowed));
                // Without a copy in the project, these fetch the program.
                let is_installed = || {
                    let mut folders = self.plan.commands[index].cwd.iter().flat_map(|cwd| cwd.ancestors());
                    let file =
                        |folder: &Path| folder.join("node_modules/.bin").join(started.unwrap_or_default());
                    folders.any(|folder| self.world.kind(&file(folder)).is_ok_and(|kind| kind.is_some()))
                };
                match *names {
                    "pnpm" if !words.contains(&"exec") => return None,
                    "npx bunx" if !is_installed() => return doubt(),
                    _ if !is_plain => return doubt(),
                    _ => {}
                }
            }
        }
        // A package manager reads the project's settings, which can name code to run.
        let is_manager = listed("npx bunx pnpm bundle poetry uv", words[0]);
        Some(Ok(if is_manager { Proven::Edits } else { Proven::Reads }))
    }
}
