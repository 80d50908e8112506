//! Judges what a call sends by its content, and what it runs by where that came from.

use std::path::Path;

use tollbar_model::known_paths::is_loopback;
use tollbar_model::rules::{Rule, effects, leaks as rules, policy};
use tollbar_model::text::listed;
use tollbar_model::{Answer, Command, Content, Datum, Effect, Finding, Kind, Nature, Sink};
use tollbar_rules::case::{Case, program};
use tollbar_runtimes::Masking;
use tollbar_secrets::{KnownSecret, add_known, known};
use tollbar_session::names::unescape;

use crate::Watch;
use crate::hosts::is_provider;
use crate::memory::{Intent, Provenance};
use crate::search::{Allowance, Standing};
use crate::sources::{is_source, secrets_in_store};
use crate::watch::describe;

const INTERPRETERS: &str = "sh bash zsh dash eval python python3 node ruby perl php pwsh";
/// How often a file that was made from a folder is followed back to further ones.
const LONGEST_TRAIL: usize = 4;

impl Watch<'_> {
    /// Findings at their rules' default levels. `call_id` names the call in the journal.
    pub fn objections(
        &self,
        case: &Case,
        masking: Masking,
        call_id: impl FnOnce() -> String,
    ) -> Vec<Finding> {
        self.learn_from_used_files(case);
        let mut intent = Intent::default();
        let mut findings = Vec::from_iter(self.written_mark(case));
        findings.extend(self.typed_secret(case));
        findings.extend(self.sent_file(case));
        findings.extend(self.sent_variables(case, &mut intent));
        findings.extend(self.earlier_download(case));
        findings.extend(self.unmasked_output(case, masking));
        self.trace_files(case, &mut intent);
        if !intent.made.is_empty() || !intent.replaced.is_empty() || !intent.permitted.is_empty() {
            self.journal.append(&Intent { call: call_id(), ..intent });
        }
        findings
    }

    /// The call may use credential files that the search of the project did not reach.
    fn learn_from_used_files(&self, case: &Case) {
        let is_sourced = |file: &Path| {
            let mut sourcing =
                case.plan.commands.iter().filter(|command| matches!(program(command), "." | "source"));
            sourcing.any(|command| {
                command.words.get(1).is_some_and(|word| Path::new(word).file_name() == file.file_name())
            })
        };
        for file in used_files(case).into_iter().filter(|file| is_source(file) || is_sourced(file)) {
            let mut secrets = secrets_in_store(self.world, &known(), file);
            secrets.retain(|secret| !known().all().contains(secret));
            self.uncommitted(&secrets);
            add_known(secrets);
        }
    }

    pub(crate) fn secret_in_variable(&self, name: &str) -> Option<KnownSecret> {
        self.first_uncommitted(|variable| variable == name)
    }

    pub(crate) fn secret_in_environment(&self) -> Option<KnownSecret> {
        self.first_uncommitted(|variable| self.world.var(variable).is_some())
    }

    pub(crate) fn first_uncommitted(&self, is_wanted: impl Fn(&str) -> bool) -> Option<KnownSecret> {
        let known = known();
        let held = || known.all().iter().filter(|secret| secret.variable.as_deref().is_some_and(&is_wanted));
        let uncommitted = self.uncommitted(held());
        held().find(|secret| uncommitted.contains(&secret.id)).cloned()
    }

    /// A known value that the agent wrote into a request, an issue or the input of another service's tool.
    fn typed_secret(&self, case: &Case) -> Option<Finding> {
        let to_service = case.sends_its_input();
        if !to_service && remote_connections(case).next().is_none() {
            return None;
        }
        let strings =
            case.input_strings().into_iter().filter(|(name, _)| to_service || *name != "description");
        let typed = strings.flat_map(|(name, text)| self.known_in(format!("{name}: {text}").as_bytes()));
        let typed =
            known().with_only(self.confirmed(typed.collect()).into_iter().map(|sighting| sighting.secret));
        let finding = |command, secret, place: &str| {
            case.finding(
                policy::OUTGOING_SECRET,
                command,
                format!("it would send a secret ({}) to {place}", describe(secret)),
            )
        };
        let first = typed.all().first()?;
        if to_service {
            return Some(finding(None, first, "another service"));
        }
        let is_staged = case.plan.effects().any(|effect| {
            matches!(effect, Effect::Write { content: Content::Text(text) | Content::Partly(text), .. } if !typed.find(text.as_bytes()).is_empty())
        });
        remote_connections(case).find_map(|(index, host)| {
            let command = case.plan.commands.get(index)?;
            let takes_file = is_staged
                && command
                    .words
                    .iter()
                    .any(|word| word.contains('@') || word.contains("file") || word == "-T");
            let in_words = typed.find(command.words.join(" ").as_bytes()).first().map(|(_, secret)| *secret);
            let secret = in_words.or((case.takes_piped_input(index) || takes_file).then_some(first))?;
            let logs_in = secret.kind.ends_with("password")
                && host.is_some_and(|host| {
                    self.is_named_by_project(host, &[]) && is_login(&command.words, host)
                });
            (!logs_in).then(|| finding(Some(index), secret, host.unwrap_or("another host")))
        })
    }

    fn sent_file(&self, case: &Case) -> Option<Finding> {
        let mut allowance = Allowance::FULL;
        let findings = case.plan.steps.iter().filter_map(|step| {
            let Effect::Read { path, excerpt, sink: Sink::Network { host } } = &step.effect else {
                return None;
            };
            if host.as_deref().is_some_and(is_loopback) {
                return None;
            }
            let (name, host) = (case.shown(path), host.as_deref().unwrap_or("a host"));
            let (rule, what) =
                match self.secret_sent_with(case, path, excerpt.as_deref(), &mut allowance, LONGEST_TRAIL) {
                    Ok(found) => found?,
                    Err(cause) => (rules::MAY_SEND, format!("which cannot be searched for secrets: {cause}")),
                };
            Some(case.finding(rule, Some(step.command), format!("it would send {name} to {host}, {what}")))
        });
        findings.max_by_key(|finding| finding.level)
    }

    /// The rule that sending the path breaks, and a clause that says why.
    fn secret_sent_with(
        &self,
        case: &Case,
        path: &Path,
        excerpt: Option<&str>,
        allowance: &mut Allowance,
        trail: usize,
    ) -> Answer<Option<(&'static Rule, String)>> {
        let is_folder = self.world.kind(path)? == Some(Kind::Folder);
        for (file, provenance) in self.memory().made_below(path) {
            let (rule, subject) = match is_folder {
                true => (rules::MAY_SEND, format!("and {} in it", case.shown(&file))),
                false => (effects::SEND_CREDENTIALS, "and it".to_owned()),
            };
            let made_from = match provenance {
                _ if self.world.kind(&file)?.is_none() => continue,
                Provenance::Secret(source) => {
                    return Ok(Some((
                        rule,
                        format!("{subject} was made from {source}, which holds a secret"),
                    )));
                }
                Provenance::Unsearched(source) if trail > 0 => unescape(source),
                _ => continue,
            };
            if let Some((_, what)) = self.secret_sent_with(case, &made_from, None, allowance, trail - 1)? {
                return Ok(Some((
                    rule,
                    format!("{subject} was made from {}, {what}", case.shown(&made_from)),
                )));
            }
        }
        if is_folder {
            let found = self.secret_below(path, allowance)?;
            return Ok(found.map(|(file, found)| {
                (rules::MAY_SEND, format!("and {} holds a secret ({})", case.shown(&file), found.what))
            }));
        }
        let held = match excerpt {
            Some(excerpt) => self.secret_in_excerpt(path, excerpt),
            None => self.secret_in_file(path, allowance)?,
        };
        Ok(held.map(|held| {
            let (rule, secret) = match held.standing {
                Standing::Private => (effects::SEND_CREDENTIALS, "a secret"),
                Standing::Bundled => (rules::MAY_SEND, "a secret"),
                Standing::Committed => (rules::MAY_SEND, "a secret that is committed here"),
            };
            (rule, format!("and it holds {secret} ({})", held.what))
        }))
    }

    fn sent_variables(&self, case: &Case, intent: &mut Intent) -> Vec<Finding> {
        let mut sent = Vec::new();
        for step in &case.plan.steps {
            if let Effect::Flow { datum: Datum::Variable(name), sink: Sink::Network { host } } = &step.effect
                && !host.as_deref().is_some_and(is_loopback)
            {
                sent.extend(
                    self.secret_in_variable(name).map(|secret| (step.command, host.as_deref(), secret)),
                );
            }
        }
        // The interpreter expands a variable whose name does not sound secret, such as `DATABASE_URL`.
        for (index, host) in remote_connections(case) {
            let commands = case
                .plan
                .commands
                .iter()
                .enumerate()
                .filter(|(at, _)| *at == index || *at < index && case.takes_piped_input(index));
            let found = commands.flat_map(|(_, command)| self.known_in(command.words.join(" ").as_bytes()));
            sent.extend(self.confirmed(found.collect()).into_iter().map(|found| (index, host, found.secret)));
        }
        let mut findings = Vec::new();
        for (command, host, secret) in sent {
            let route = (
                secret.variable.clone().unwrap_or_else(|| secret.id.to_string()),
                host.unwrap_or_default().to_owned(),
            );
            if let Some(host) = host {
                if is_provider(&secret, host)
                    || intent.permitted.contains(&route)
                    || self.memory().permitted.contains(&route)
                {
                    continue;
                }
                intent.permitted.push(route);
                if self.is_named_by_project(host, &used_files(case)) {
                    continue;
                }
            } else if !case.is_typed(command) {
                // A project's script works out its own hosts, and its author chose them.
                continue;
            }
            let place = host.map_or("a host that cannot be worked out".into(), |host| {
                format!("{host}, which is neither its provider nor a host that the project names")
            });
            findings.push(case.finding(
                rules::NEW_HOST,
                Some(command),
                format!("it would send a secret ({}) to {place}", describe(&secret)),
            ));
        }
        findings
    }

    fn earlier_download(&self, case: &Case) -> Option<Finding> {
        let memory = self.memory();
        memory.made_below(Path::new("")).find_map(|(file, provenance)| {
            let Provenance::Download(host) = provenance else { return None };
            let name = file.file_name()?.to_str()?;
            // With a here-document, that is the code, and the file is its data.
            let is_piped = !case.script().is_some_and(|script| script.contains("<<"))
                && used_files(case).contains(&&*file)
                && case.commands().any(|(_, command)| takes_code_from_text(command));
            let is_script = is_piped || case.plan.scripts.iter().any(|script| script.path == file);
            let runs_it = |command: &Command| match &command.words[..] {
                [first, ..] if first == name => {
                    is_script || matches!(command.nature, Nature::LocalScript | Nature::Unknown)
                }
                words => is_script && words.iter().any(|word| word.ends_with(name)),
            };
            let command = case.commands().find(|(_, command)| runs_it(command)).map(|(index, _)| index);
            let host = host.as_deref().unwrap_or("the network");
            ((is_script || command.is_some()) && self.world.kind(&file) != Ok(None)).then(|| {
                let cost = format!(
                    "it would run {}, which an earlier call downloaded from {host}",
                    case.shown(&file)
                );
                case.finding(effects::RUN_DOWNLOAD, command, cost)
            })
        })
    }
}

/// Each command that reaches another machine, with the host if that is known.
fn remote_connections<'a>(case: &Case<'a>) -> impl Iterator<Item = (usize, Option<&'a str>)> + use<'a> {
    case.plan.steps.iter().filter_map(|step| match &step.effect {
        Effect::Connect { host } if !host.as_deref().is_some_and(is_loopback) => {
            Some((step.command, host.as_deref()))
        }
        _ => None,
    })
}

/// An interpreter with no script of its own, or with code that comes from a substitution.
fn takes_code_from_text(command: &Command) -> bool {
    let is_no_script = |word: &String| word.starts_with('-') && word != "-m" || word == "…";
    listed(INTERPRETERS, program(command)) && command.words[1..].iter().all(is_no_script)
}

/// Whether the command's password is that of a login such as `user:password@host`.
fn is_login(words: &[String], host: &str) -> bool {
    words.iter().any(|word| word.contains(&format!("@{host}")) || word == "-u")
}

/// The files that the call reads or takes commands from.
fn used_files<'a>(case: &Case<'a>) -> Vec<&'a Path> {
    let read = case
        .plan
        .effects()
        .filter_map(|effect| if let Effect::Read { path, .. } = effect { Some(&**path) } else { None });
    let mut files: Vec<_> = read.chain(case.plan.scripts.iter().map(|script| &*script.path)).collect();
    files.sort_unstable();
    files.dedup();
    files
}
