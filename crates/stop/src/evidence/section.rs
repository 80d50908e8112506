//! The part of a call's output that lies between the lines which the call prints around a check.

use std::ops::Range;

use tollbar_model::Command;

use crate::call;

pub struct Section<'a> {
    pub commands: Range<usize>,
    pub output: &'a str,
}

impl<'a> Section<'a> {
    pub fn whole(commands: &[Command], output: &'a str) -> Self {
        Self { commands: 0..commands.len(), output }
    }

    /// As in `pytest a | tail; echo ---; pytest b | tail`. A line counts only if it shows as often as it is echoed.
    pub fn around(check: usize, commands: &[Command], output: &'a str) -> Self {
        let line_of = |command: &Command| {
            let is_literal = command.parent.is_none() && command.unknown.is_empty();
            (is_literal && call::is_program(command, "echo")).then(|| command.words[1..].join(" "))
        };
        let echoes = || commands.iter().enumerate().filter_map(|(at, command)| Some((at, line_of(command)?)));
        let place = |(at, line): (usize, String)| {
            let stands_alone = |start: &usize| {
                (*start == 0 || output[..*start].ends_with('\n'))
                    && output[start + line.len()..].starts_with('\n')
            };
            let shown: Vec<_> =
                output.match_indices(&line).map(|(start, _)| start).filter(stands_alone).collect();
            let alike: Vec<_> = echoes().filter(|(_, other)| *other == line).map(|(at, _)| at).collect();
            let nth = alike.binary_search(&at).ok().filter(|_| shown.len() == alike.len())?;
            Some((at, shown[nth]..shown[nth] + line.len() + 1))
        };
        let lines = || echoes().filter(|(_, line)| !line.is_empty());
        let (first, before) = lines().rfind(|(at, _)| *at < check).and_then(place).unwrap_or((0, 0..0));
        let end = (commands.len(), output.len()..output.len());
        let (last, after) = lines().find(|(at, _)| *at > check).and_then(place).unwrap_or(end);
        Self { commands: first..last, output: output.get(before.end..after.start).unwrap_or_default() }
    }
}
