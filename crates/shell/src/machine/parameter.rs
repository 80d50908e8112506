//! Variables, and `${...}` in all its forms.

use tollbar_model::word_of;

use super::data::Unknown;
use super::expand::Fields;
use super::state::Value;
use super::{Halt, Machine, Setting, Source, is_known};
use crate::pattern;
use crate::syntax::Parameter;

/// Patterns are tried against every cut of a value, so only of one this short.
const LONGEST_CUT: usize = 1024;

fn sounds_secret(name: &str) -> bool {
    let name = name.to_uppercase();
    let names_a_place = ["_FILE", "_PATH", "_DIR"].iter().any(|ending| name.ends_with(ending));
    !names_a_place
        && ["TOKEN", "SECRET", "PASS", "KEY", "CREDENTIAL", "AUTH", "_PAT"]
            .iter()
            .any(|word| name.contains(word))
}

impl Machine<'_> {
    /// A variable's value, from the call or else the hook's environment. `None` if it is in neither.
    pub fn var(&mut self, name: &str) -> Option<String> {
        match self.value(&Setting::Variable(name.to_owned())) {
            Value::Words(words) => words.into_iter().next(),
            Value::Unset => None,
            Value::Inherited if name == "PWD" => Some(self.folder()),
            Value::Inherited if self.place.is_some() => {
                (name == "HOME").then(|| super::REMOTE_HOME.to_owned())
            }
            Value::Inherited => self.inherited(name).map(|value| self.masked(name, &value)),
        }
    }

    /// On Windows there is always a `HOME`, and a variable that names one path holds it as a word.
    fn inherited(&self, name: &str) -> Option<String> {
        if !cfg!(windows) {
            return self.world.var(name);
        }
        let value =
            if name == "HOME" { word_of(&self.world.home()?).into() } else { self.world.var(name)? };
        let is_path = std::path::Path::new(&value).is_absolute() && !value.contains(';');
        Some(if is_path { word_of(&value).into() } else { value })
    }

    /// Keeps a secret that the call only names out of its commands' words.
    pub fn masked(&mut self, name: &str, value: &str) -> String {
        if sounds_secret(name) && !value.is_empty() {
            let text = self.unknown(&format!("${name}"));
            self.add_source(&text, Source::Variable(name.to_owned()));
            text
        } else {
            value.to_owned()
        }
    }

    /// A parameter's elements. `None` only if it is surely unset.
    pub fn variable(&mut self, name: &str) -> Option<Vec<String>> {
        let positional = |m: &mut Self| m.setting(&Setting::Positional).unwrap_or_default();
        match (name, name.parse::<usize>()) {
            ("@" | "*", _) => return Some(positional(self)),
            ("#", _) => return Some(vec![positional(self).len().to_string()]),
            (_, Ok(number @ 1..)) => return positional(self).get(number - 1).map(|word| vec![word.clone()]),
            ("IFS", _) if self.value(&Setting::Variable(name.to_owned())) == Value::Inherited => {
                return Some(vec![" \t\n".to_owned()]);
            }
            ("BASH_SOURCE", _) if self.var(name).is_none() => return self.variable("0"),
            _ => {}
        }
        match self.value(&Setting::Variable(name.to_owned())) {
            Value::Words(words) => Some(words),
            Value::Unset => None,
            Value::Inherited => Some(vec![self.var(name).unwrap_or_else(|| {
                let may_be_empty = !is_always_set(name) && !self.option("nounset");
                self.add_unknown(Unknown { shown: format!("${name}"), may_be_empty, ..Unknown::default() })
            })]),
        }
    }

    /// Whether neither the call nor the hook's environment sets the variable.
    fn may_be_unset(&mut self, name: &str) -> bool {
        !is_always_set(name)
            && self.value(&Setting::Variable(name.to_owned())) == Value::Inherited
            && self.var(name).is_none()
    }

    pub(super) fn may_be_empty(&self, text: &str) -> bool {
        text.chars().all(|c| self.unknown_at(c).is_some_and(|unknown| unknown.may_be_empty))
    }

    pub(super) fn expand_parameter(&mut self, parameter: &Parameter, quoted: bool, fields: &mut Fields) {
        let Parameter { name, prefix, operator, operand, flags, .. } = parameter;
        let index = parameter.index.as_ref().map(|index| self.expand_text(index));
        let (mut words, whole) = if self.is_zsh() {
            self.zsh_elements(parameter, index.as_deref(), quoted)
        } else {
            (self.elements(name, index.as_deref(), *prefix), index.as_deref().unwrap_or(name))
        };
        let text = words.as_ref().map(|words| words.join(" "));
        let absent = text.as_deref().is_none_or(|text| text.is_empty() && operator.starts_with(':'));
        let unsure =
            !absent && text.as_deref().is_some_and(|text| !text.is_empty() && self.may_be_empty(text));
        let operation = operator.strip_prefix(':').filter(|rest| !rest.is_empty()).unwrap_or(operator);
        // `set -u` does not object to an unset variable that has a default.
        let unsure = unsure || matches!(operation, "-" | "=") && self.may_be_unset(name);
        match operation {
            "" => {}
            // A default is there for a variable that is not set, which is all that the hook can see.
            "-" if absent || unsure => return self.expand_into(operand, quoted, fields),
            "=" if absent || unsure => {
                let value = self.expand_text(operand);
                self.set_var(name, &value);
                words = Some(vec![value]);
            }
            "+" if absent => words = None,
            "+" => return self.expand_into(operand, quoted, fields),
            "?" if absent => self.halt(Halt::Exit),
            "?" if unsure => words = Some(vec![self.unknown(&format!("${name}"))]),
            "-" | "=" | "?" => {}
            ":" if self.is_zsh()
                && let Some(modifiers) = self.modifiers(operand) =>
            {
                words.iter_mut().flatten().for_each(|word| *word = self.modified(word, &modifiers));
            }
            ":" if matches!(whole, "@" | "*") => {
                let range = self.expand_text(operand);
                let skipped =
                    if matches!(name.as_str(), "@" | "*") { vec![String::new()] } else { Vec::new() };
                let all = [skipped, words.unwrap_or_default()].concat();
                words = Some(
                    slice(&all, &range).map_or_else(|| vec![self.derive(&[&all.concat()])], <[_]>::to_vec),
                );
            }
            _ => {
                let operand = self.expand_pattern(operand);
                for word in words.iter_mut().flatten() {
                    let changed = (is_known(word) && is_known(&operand) && word.len() < LONGEST_CUT)
                        .then(|| change(word, operator, &operand));
                    *word = changed.flatten().unwrap_or_else(|| self.derive(&[word]));
                }
            }
        }
        let mut words = words.unwrap_or_default();
        if self.is_zsh() {
            return self.push_zsh(words, flags, quoted, whole == "@", fields);
        } else if whole != "@" {
            words = vec![words.join(" ")];
        }
        for (at, word) in words.iter().enumerate() {
            if at > 0 {
                fields.next();
            }
            fields.push_expanded(word, quoted);
        }
    }

    pub(super) fn elements(
        &mut self,
        name: &str,
        index: Option<&str>,
        prefix: Option<char>,
    ) -> Option<Vec<String>> {
        let all = self.variable(name);
        let picked = match index.unwrap_or(name) {
            "@" | "*" => all,
            _ if let Some(index) = index => all.and_then(|all| Some(vec![self.element(name, index, all)?])),
            _ => all.and_then(|all| Some(vec![all.into_iter().next()?])),
        };
        match (prefix, picked.as_deref()) {
            (None, _) => picked,
            (Some('!'), Some([other])) if is_known(other) && index.is_none() => self.variable(other),
            _ => Some(vec![self.unknown(&format!("${{{name}}}"))]),
        }
    }
}

fn is_always_set(name: &str) -> bool {
    !name.starts_with(char::is_alphabetic)
        || tollbar_model::text::listed("RANDOM PPID UID USER BASHPID HOME", name)
}

/// `${x:start:length}`.
fn slice<'a, T>(items: &'a [T], range: &str) -> Option<&'a [T]> {
    let number = |text: &str| text.trim_matches([' ', '(', ')', '\\']).parse::<isize>().ok();
    let from_end = |at: isize| items.len().saturating_add_signed(at);
    let (start, length) =
        range.split_once(':').map_or((range, None), |(start, length)| (start, Some(length)));
    let start = number(if start.is_empty() { "0" } else { start })
        .map(|at| usize::try_from(at).unwrap_or(from_end(at)))?;
    let end = length.map_or(Some(items.len()), |length| {
        number(length).map(|length| {
            usize::try_from(length).map_or(from_end(length), |length| start.saturating_add(length))
        })
    })?;
    Some(items.get(start..end.min(items.len())).unwrap_or_default())
}

fn change(text: &str, operator: &str, operand: &str) -> Option<String> {
    let cuts = || (0..=text.len()).filter(|&at| text.is_char_boundary(at));
    let head = |at: &usize| pattern::matches(operand, &text[..*at]);
    let tail = |at: &usize| pattern::matches(operand, &text[*at..]);
    Some(match operator {
        "#" => text[cuts().find(head).unwrap_or(0)..].to_owned(),
        "##" => text[cuts().rfind(head).unwrap_or(0)..].to_owned(),
        "%" => text[..cuts().rfind(tail).unwrap_or(text.len())].to_owned(),
        "%%" => text[..cuts().find(tail).unwrap_or(text.len())].to_owned(),
        "^^" => text.to_uppercase(),
        ",," => text.to_lowercase(),
        ":" => slice(&text.chars().collect::<Vec<_>>(), operand)?.iter().collect(),
        "/" | "//" => {
            let (old, new) = operand.split_once('/').unwrap_or((operand, ""));
            if old.is_empty() || old.starts_with(['#', '%']) || pattern::is_pattern(old) {
                return None;
            }
            text.replacen(
                &pattern::literal(old),
                &pattern::literal(new),
                if operator == "/" { 1 } else { usize::MAX },
            )
        }
        _ => return None,
    })
}
