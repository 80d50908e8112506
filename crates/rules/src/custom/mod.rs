//! A team's own rules: what each matches, and what follows from that.

mod command_words;

use std::cell::OnceCell;
use std::path::PathBuf;

use serde_json::Value;
use tollbar_model::rules::error;
use tollbar_model::{Command, Finding, Level, Nature, normalize, text};
use tollbar_policy::condition::{Condition, Failure, fill};
use tollbar_policy::{Access, Action, CustomRule};

use crate::case::{Case, program};
use crate::touch::{Area, How, Touch, named, spellings, touches};
use command_words::{Matching, is_unknown, spelt_for, starts_with};

pub use crate::lift::exempt;

/// Gives `branch` and `session` to conditions.
pub type Surroundings<'a> = &'a dyn Fn(&str) -> Value;

/// The part of a call that a rule matched. With no command, it is the whole call.
#[derive(Clone, Default)]
pub struct Match {
    pub command: Option<usize>,
    pub step: Option<usize>,
    pub path: Option<PathBuf>,
    /// The rule may match, depending on a word that cannot be worked out.
    pub is_doubtful: bool,
}

pub struct Matcher<'a> {
    pub case: Case<'a>,
    pub surroundings: Surroundings<'a>,
    touches: OnceCell<Vec<Touch<'a>>>,
}

/// What the rules that match have to say.
#[derive(Default)]
pub struct RuleMatches<'a> {
    pub findings: Vec<Finding>,
    /// They count only if the call is a repeat.
    pub on_repeat: Vec<Finding>,
    pub allows: Vec<(&'a CustomRule, Vec<Match>)>,
    /// The allows among them that name the rules they lift.
    pub exemptions: Vec<CustomRule>,
}

impl<'a> Matcher<'a> {
    pub fn new(case: Case<'a>, surroundings: Surroundings<'a>) -> Self {
        Self { case, surroundings, touches: OnceCell::new() }
    }

    pub fn run(&self) -> RuleMatches<'a> {
        let mut outcome = RuleMatches::default();
        for rule in
            self.case.policy.rules_in_force().filter(|rule| !matches!(rule.action, Action::Rewrite(_)))
        {
            match (self.matches(rule), &rule.action) {
                (Err(failure), _) => outcome.findings.push(self.failed(rule, &failure)),
                (Ok(found), _) if found.is_empty() => {}
                (Ok(found), &Action::Object(level)) if found[0].is_doubtful => {
                    let cost = "a rule of the team's policy may apply, depending on a value that cannot be worked out";
                    let next = "Look the value up first, then write it out in the command.".into();
                    let finding = Finding {
                        cost: cost.to_owned(),
                        next,
                        ..self.finding(rule, &found[0], level.min(Level::Ask), "")
                    };
                    if rule.once { &mut outcome.on_repeat } else { &mut outcome.findings }.push(finding);
                }
                (Ok(found), &Action::Object(level)) if rule.once => {
                    let mut finding = self.finding(rule, &found[0], level, "this tool is once-only");
                    finding.cost.insert_str(0, "the same call was already made, and may have taken effect: ");
                    finding.next =
                        "Check what became of the first call, and ask the user before repeating it.".into();
                    outcome.on_repeat.push(finding);
                }
                (Ok(found), &Action::Object(level)) => {
                    outcome.findings.push(self.finding(
                        rule,
                        &found[0],
                        level,
                        "it goes against a rule of the team's policy",
                    ));
                }
                (Ok(found), _) => {
                    outcome.exemptions.extend((!rule.lifts.is_empty()).then(|| rule.clone()));
                    outcome.allows.push((rule, found));
                }
            }
        }
        outcome
    }

    /// A rule that objects stops at its first sure match. A doubtful one counts only if there is none.
    pub fn matches(&self, rule: &CustomRule) -> Result<Vec<Match>, Failure> {
        let (mut found, mut doubtful) = (Vec::new(), None);
        for candidate in self.candidates(rule, if rule.loosens() { Matching::Exact } else { Matching::Loose })
        {
            match self.holds(rule, &candidate)? {
                Some(true) if !rule.loosens() => return Ok(vec![candidate]),
                Some(true) => found.push(candidate),
                None if matches!(rule.action, Action::Rewrite(_))
                    && self.holds_as_written(rule, &candidate)? =>
                {
                    found.push(candidate)
                }
                None => doubtful = doubtful.or(Some(candidate)),
                Some(false) => {}
            }
        }
        if !matches!(rule.action, Action::Object(Level::Ask | Level::Deny)) {
            return Ok(found);
        }
        let has_unknowns = || self.case.commands().any(|(_, command)| !command.unknown.is_empty());
        if doubtful.is_none() && !rule.commands.is_empty() && has_unknowns() {
            let mut candidates = self.candidates(rule, Matching::Doubting).into_iter();
            doubtful = candidates.find(|candidate| !matches!(self.holds(rule, candidate), Ok(Some(false))));
        }
        Ok(Vec::from_iter(doubtful.map(|found| Match { is_doubtful: true, ..found })))
    }

    fn holds_as_written(&self, rule: &CustomRule, found: &Match) -> Result<bool, Failure> {
        let Some(when) = &rule.when else { return Ok(true) };
        self.holds_with(when, found, spelt_for(&when.source, self.args(found)).into())
    }

    fn holds_with(&self, when: &Condition, found: &Match, args: Value) -> Result<bool, Failure> {
        when.holds(&|name| if name == "args" { args.clone() } else { self.variable(name, found) })
    }

    /// `None` where the condition rests on an argument that cannot be worked out.
    fn holds(&self, rule: &CustomRule, found: &Match) -> Result<Option<bool>, Failure> {
        let result = self.holds_as_written(rule, found);
        let Some(when) = rule.when.as_ref().filter(|when| when.mentions("args")) else {
            return result.map(Some);
        };
        let args = spelt_for(&when.source, self.args(found));
        let is_unknown =
            |arg: &str| self.case.command(found.command).is_some_and(|command| is_unknown(command, arg));
        let is_met = |(at, arg): (usize, &String)| is_unknown(arg) && when.may_read_argument(at);
        // With no arguments at all, a condition has a result only if its other parts decide it.
        if !args.iter().enumerate().any(is_met) || self.holds_with(when, found, Value::Null).is_ok() {
            return result.map(Some);
        }
        // It is sure if it holds whichever of the condition's own strings the unknown words are.
        let holds_for = |literal: &str| {
            let args = args.iter().map(|arg| if is_unknown(arg) { literal } else { arg });
            matches!(self.holds_with(when, found, args.collect()), Ok(true))
        };
        Ok((matches!(result, Ok(true)) && when.literals().all(holds_for)).then_some(true))
    }

    fn args(&self, found: &Match) -> &'a [String] {
        self.case.command(found.command).and_then(|command| command.words.get(1..)).unwrap_or_default()
    }

    pub fn finding(&self, rule: &CustomRule, found: &Match, level: Level, otherwise: &str) -> Finding {
        let reason = rule.reason.as_ref().map(|reason| fill(reason, &|name| self.variable(name, found)));
        Finding {
            rule: rule.id.clone().into(),
            level,
            subject: self.case.subject(found.command),
            next: if reason.is_none() && level >= Level::Ask {
                "Find another way, or ask the user."
            } else {
                ""
            }
            .into(),
            cost: reason.unwrap_or_else(|| otherwise.to_owned()),
            losses: Vec::new(),
        }
    }

    pub fn failed(&self, rule: &CustomRule, failure: &Failure) -> Finding {
        let source = text::one_line(rule.when.as_ref().map_or("", |when| &when.source), 100);
        let cost =
            format!("the condition of the rule {} (`{source}`) cannot be evaluated: {failure}", rule.id);
        self.case.finding(error::CONDITION, None, cost)
    }

    /// What fits the rule's tool, commands and paths.
    fn candidates(&self, rule: &CustomRule, matching: Matching) -> Vec<Match> {
        let case = &self.case;
        if rule.tool.as_ref().is_some_and(|tool| !case.tool_names().iter().any(|name| tool.matches(name))) {
            return Vec::new();
        }
        let is_the_call = |exactly: &Value| match exactly {
            Value::Object(fields) => {
                fields.iter().all(|(name, value)| case.call.input.get(name) == Some(value))
            }
            text => {
                case.tool_names()[1] == "Bash" && case.script().map(str::trim) == text.as_str().map(str::trim)
            }
        };
        if !rule.exactly.as_ref().is_none_or(is_the_call) || !rule.counts_in(&case.event.cwd) {
            return Vec::new();
        }
        // A command whose folder is unknown may run in the package.
        let is_in_package = |index: usize| {
            let is_in = |package| {
                case.plan.commands[index].cwd.as_ref().map_or(!rule.loosens(), |cwd| cwd.starts_with(package))
            };
            !rule.paths.is_empty() || rule.package.as_ref().is_none_or(is_in)
        };
        let fits = |index: usize| {
            let starts = |command| {
                let is_named = |words: &[String]| {
                    rule.action != Action::Allow || is_the_program(case, command, &words[0])
                };
                rule.commands.iter().any(|words| starts_with(command, words, matching) && is_named(words))
            };
            is_in_package(index)
                && (rule.commands.is_empty() || case.command(Some(index)).is_some_and(starts))
        };
        if !rule.paths.is_empty() {
            return self.reached(rule, |touch| case.lineage(touch.command).any(fits));
        }
        let about_words =
            || rule.when.as_ref().is_some_and(|when| when.mentions("args") || when.mentions("program"));
        if rule.commands.is_empty() && !(case.is_shell() && about_words()) {
            let reaches_out = rule.loosens() && !(0..case.plan.commands.len()).all(is_in_package);
            return Vec::from_iter((!reaches_out).then(Match::default));
        }
        let commands = case.commands().map(|(index, _)| index).filter(|&index| fits(index));
        commands.map(|index| Match { command: Some(index), ..Match::default() }).collect()
    }

    fn reached(&self, rule: &CustomRule, fits: impl Fn(&Touch) -> bool) -> Vec<Match> {
        let all =
            self.touches.get_or_init(|| touches(&self.case).into_iter().chain(named(&self.case)).collect());
        let is_meant =
            |touch: &&Touch| rule.access == Access::Any || touch.changes() == (rule.access == Access::Write);
        let areas = OnceCell::new();
        let reach = |touch: &Touch| {
            let areas = areas.get_or_init(|| {
                Vec::from_iter(rule.paths.iter().map(|glob| Area::new(glob, self.case.world)))
            });
            // A search of the whole project is not about one folder in it, unless the rule says so.
            if rule.loosens() || touch.how == How::Read && rule.access == Access::Any {
                return areas.iter().any(|area| area.covers(&touch.path)).then(|| touch.path.to_path_buf());
            }
            areas.iter().find_map(|area| Some(area.reached_by(&[touch].into_iter().collect())?.1))
        };
        (all.iter().filter(is_meant).filter(|touch| fits(touch)))
            .filter_map(|touch| {
                Some(Match {
                    command: Some(touch.command),
                    step: touch.step,
                    path: Some(reach(touch)?),
                    is_doubtful: false,
                })
            })
            .collect()
    }

    fn variable(&self, name: &str, found: &Match) -> Value {
        let case = &self.case;
        let command = case.command(found.command);
        match name {
            "tool" => case.call.tool.as_str().into(),
            "input" => {
                let mut input = case.call.input.clone();
                if let (Some(script), Some(fields)) = (case.script(), input.as_object_mut()) {
                    fields.insert("command".to_owned(), script.into());
                }
                input
            }
            "program" => command.map_or("", program).into(),
            "args" => self.args(found).into(),
            "path" => found.path.as_ref().map(|path| case.shown(path)).unwrap_or_default().into(),
            other => (self.surroundings)(other),
        }
    }
}

/// Whether the command is the very script or program that a rule allows, and no namesake.
fn is_the_program(case: &Case, command: &Command, name: &str) -> bool {
    let mut namesakes = case.plan.scripts.iter().filter(|script| script.path.ends_with(program(command)));
    if name.contains('/') {
        let meant = spellings(case.world, &normalize(&case.project.join(name)));
        return namesakes.all(|script| meant.contains(&script.path));
    }
    command.nature != Nature::LocalScript || name.contains('.')
}
