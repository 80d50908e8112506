//! Checks a command's words against `harmless.txt`.

use tollbar_model::Proven;
use tollbar_model::text::listed;

const TABLE: &str = include_str!("harmless.txt");

/// Runners of the project's tasks, with the words and flags that may come before a task's name.
const TASK_RUNNERS: &str = "npm pnpm yarn bun make just task mise turbo nx";
const BEFORE_TASK: &str = "run run-script -r -s --silent --recursive --workspaces --if-present -k -B";
const PICKS_PACKAGE: &str = "--filter -F -w --workspace -j";
const AFTER_TASK: &str = "-- -v -t -s --silent --run --fix --verbose --noEmit --no-coverage --coverage --passWithNoTests --ci \
    --force --runInBand --detectOpenHandles --forceExit --bail";
/// These take a value after `=`.
const PICKS_TESTS: &str = "--testPathPattern --testPathPatterns --testNamePattern --grep --filter";
/// A task's name has one of these words, and none of the others.
const TASK_WORDS: &str =
    "test tests build lint check fmt format typecheck tsc vet clippy compile verify validate";
const NO_TASK_WORDS: &str = "deploy publish release install push docker image upload clean reset db migrate";

/// What the command is proven to do, if it stays within its row. An unknown word may be any flag.
pub fn check(words: &[&str], has_unknown: bool) -> Result<Proven, String> {
    let mut doubt = format!("`{}` is not known to be harmless", words[0]);
    for line in lines_naming(words[0]).filter(|line| !line.starts_with('#')) {
        let mut cells = line.split('|').map(str::trim);
        let (what, command, flags) =
            (cells.next(), cells.next().unwrap_or_default(), cells.next().unwrap_or_default());
        let mut args = words.iter().copied();
        if !command
            .split(' ')
            .all(|choices| args.next().is_some_and(|word| choices.split(',').any(|choice| choice == word)))
        {
            continue;
        }
        let proven = match what {
            Some("reads") => Proven::Reads,
            Some("edits") => Proven::Edits,
            _ => Proven::Develops,
        };
        let most = cells.next().and_then(|most| most.parse().ok()).unwrap_or(usize::MAX);
        match parts(args, flags) {
            _ if flags == "*" => return Ok(proven),
            _ if has_unknown => doubt = format!("a word of `{}` cannot be worked out", words[0]),
            Ok(parts) if parts.operands.len() <= most && super::scripts::are_harmless(words[0], &parts) => {
                return Ok(proven);
            }
            Ok(_) => doubt = format!("an operand of `{}` is not known to be harmless", words[0]),
            Err(flag) => doubt = format!("the flag `{flag}` of `{}` is not known to be harmless", words[0]),
        }
    }
    if !has_unknown && runs_own_task(words) { Ok(Proven::Develops) } else { Err(doubt) }
}

/// One search of the table is quicker than one of each line.
fn lines_naming(program: &str) -> impl Iterator<Item = &'static str> {
    let (finder, mut rest) = (memchr::memmem::Finder::new(program), TABLE);
    std::iter::from_fn(move || {
        let start = rest.get(..finder.find(rest.as_bytes())?)?.rfind('\n').map_or(0, |at| at + 1);
        let line;
        (line, rest) = rest[start..].split_once('\n')?;
        Some(line)
    })
}

#[derive(Default)]
pub struct Parts<'a> {
    pub operands: Vec<&'a str>,
    /// Each short flag that takes a value, with that value.
    pub values: Vec<(char, &'a str)>,
}

/// Fails with the first flag that is not listed.
fn parts<'a>(mut args: impl Iterator<Item = &'a str>, flags: &str) -> Result<Parts<'a>, &'a str> {
    let (mut parts, has) = (Parts::default(), |flag: String| listed(flags, &flag));
    let bundles = || flags.split_whitespace().filter(|flag| !flag.starts_with("--") && !flag.contains('!'));
    while let Some(arg) = args.next() {
        let (name, value) = arg.split_once('=').map_or((arg, None), |(name, value)| (name, Some(value)));
        let whole = if arg.starts_with("--") { name.to_owned() } else { format!("{name}!") };
        let is_flag = arg.len() > 1 && (arg.starts_with('-') || arg.starts_with('+') && flags.contains(" +"));
        if !is_flag {
            parts.operands.push(arg);
        } else if arg == "--"
            || arg[1..].bytes().all(|byte| byte.is_ascii_digit())
            || value.is_none() && has(whole.clone())
        {
            // Flags after `--` are checked too, since a runner hands them on.
        } else if has(whole + "=") {
            value.or_else(|| args.next());
        } else {
            for (at, letter) in arg.char_indices().skip(1) {
                let rest = bundles()
                    .filter(|bundle| bundle[..1] == arg[..1])
                    .find_map(|bundle| Some(bundle[1..].split_once(letter)?.1));
                if rest.filter(|_| letter != '=').ok_or(arg)?.starts_with('=') {
                    let joined = Some(&arg[at + letter.len_utf8()..]).filter(|value| !value.is_empty());
                    parts.values.push((letter, joined.or_else(|| args.next()).unwrap_or_default()));
                    break;
                }
            }
        }
    }
    Ok(parts)
}

/// Whether a task runner is asked for a task that builds, tests or lints, by the task's name.
fn runs_own_task(words: &[&str]) -> bool {
    let mut args = words[1..].iter().copied();
    let task = loop {
        match args.next() {
            Some(word) if listed(BEFORE_TASK, word) => {}
            Some(word) if listed(PICKS_PACKAGE, word) => drop(args.next()),
            task => break task.unwrap_or_default(),
        }
    };
    let is_task = |task: &str| {
        let says = |list| task.split([':', '-', '_']).any(|word| listed(list, word));
        !task.starts_with('-') && !task.contains('=') && says(TASK_WORDS) && !says(NO_TASK_WORDS)
    };
    // To these, a further word is another task or a variable. The others hand it to the task.
    let takes_tasks = listed("make just task mise turbo", words[0]);
    let is_harmless = |arg: &str| {
        listed(AFTER_TASK, arg)
            || arg.split_once('=').is_some_and(|(flag, _)| listed(PICKS_TESTS, flag))
            || if takes_tasks { is_task(arg) } else { !arg.starts_with('-') }
    };
    listed(TASK_RUNNERS, words[0]) && is_task(task) && args.all(is_harmless)
}
