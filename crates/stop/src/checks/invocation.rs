//! Recognises a test runner in a command's words, and works out how much of the suite it runs.

use std::path::{Path, PathBuf};

use tollbar_model::text::{decode, listed};
use tollbar_model::{World, normalize};
use tollbar_repo::Disk;
use tollbar_session::files_below;

use super::pytest;
use super::runners::{
    Arguments, CARRIERS, CARRIERS_VALUED, CHOOSING, DESCENDING, Descent, NOT_CHOOSING, PACKAGE_MANAGERS,
    RUNNERS, Runner,
};
use super::selection::{Filter, Selection, Target};
use crate::files::{self, Family};
use crate::outline::{lines, tests};
use crate::pattern::pattern;

/// Where runners keep their settings.
const SETTINGS: &str = "pyproject.toml pytest.ini setup.cfg tox.ini Cargo.toml package.json jest.config.js jest.config.ts \
    jest.config.cjs jest.config.mjs jest.config.json vitest.config.js vitest.config.ts vitest.config.mjs vitest.config.mts";

/// Gradle's goals: those that run a module's usual tests, those that run others, and those that only prepare a run.
const UNIT_TESTS: &str = r"^(?:test\w*UnitTest|jvmTest|allTests)$";
const OTHER_TESTS: &str = r"Tests?$";
const PREPARING: &str = r"^(?:compile|assemble|generate|process|package|install|lint|clean|k[sa]pt?)";

const MISE_NEXT_TASK: &str = ":::";

/// How far below a workspace's root the manifests of its members are looked for.
const MEMBER_DEPTH: usize = 5;

#[derive(Clone)]
pub struct Invocation {
    /// `None` for a program that is not in the table, such as a file of tests that is run by itself.
    runner: Option<&'static Runner>,
    pub selection: Selection<PathBuf>,
    pub options: Vec<String>,
}

impl Invocation {
    /// `script` is the whole command line, which may pass more options in an environment variable.
    pub fn of(words: &[String], cwd: &Path, script: &str) -> Option<Self> {
        let mut words = words;
        while let [word, rest @ ..] = words {
            let program = program_name(word);
            let mut runners = RUNNERS.iter().filter(|runner| listed(runner.programs, program));
            if let Some(invocation) = runners.find_map(|runner| runner.read(rest, cwd, script)) {
                return Some(invocation);
            }
            words = match word.as_str() {
                option if listed(CARRIERS_VALUED, option) => rest.get(1..)?,
                option if option.starts_with('-') => rest,
                _ if listed(CARRIERS, program) || listed("node ruby", program) => rest,
                file => return Self::of_test_file(file, cwd),
            };
        }
        None
    }

    /// Whether the words tell a known runner only to list its tests, after which it may still print a summary.
    pub fn is_idle(words: &[String]) -> bool {
        let is_named =
            |runner: &&Runner| words.iter().any(|word| listed(runner.programs, program_name(word)));
        let options = || words.iter().map(|word| word.split('=').next().unwrap_or(word));
        let mut named = RUNNERS.iter().filter(|runner| runner.family != Family::Any).filter(is_named);
        named.any(|runner| options().any(|option| listed(runner.idle, option)))
    }

    fn of_test_file(path: &str, cwd: &Path) -> Option<Self> {
        let family = Family::of(path).filter(|family| *family != Family::Any && files::is_test_file(path))?;
        let targets = vec![Target::File(normalize(&cwd.join(path)))];
        let selection = Selection { targets, ..Selection::whole(family, cwd.to_owned()) };
        Some(Self { runner: None, selection, options: Vec::new() })
    }

    /// A program that only its output shows to be a runner. It runs all tests, unless its words name some.
    pub fn of_unknown(words: &[String], cwd: &Path, family: Family) -> Self {
        let named = words.iter().skip(1).map(|word| word.split("::").next().unwrap_or(word));
        let targets =
            named.filter(|word| files::belongs_to_tests(word) && Family::of(word) != Some(Family::Any));
        let targets: Vec<_> = targets.map(|word| Target::at(normalize(&cwd.join(word)))).collect();
        let mut selection = Selection::whole(family, cwd.to_owned());
        if words.iter().any(|word| {
            word.starts_with('-') && (is_choosing(word) || listed("-k -t -run", word)) || word.contains("::")
        }) {
            selection.filter = Filter::Other;
        }
        if !targets.is_empty() {
            selection.targets = targets;
        } else if let [.., script, operand] = words
            && Family::of(script).is_some()
            && operand.chars().all(|c| c.is_alphabetic() || c == '_')
            && !listed("all test tests check ci", operand)
        {
            selection.filter.add_names(operand, family);
        }
        Self { runner: None, selection, options: Vec::new() }
    }

    pub fn is_known(&self) -> bool {
        self.runner.is_some()
    }

    /// Whether it only starts a script of the project, which may start any runner.
    pub fn is_task(&self) -> bool {
        self.runner
            .is_some_and(|runner| runner.programs.split(' ').any(|name| listed("npm turbo make just", name)))
    }

    pub fn is_package_script(&self) -> bool {
        self.runner.is_some_and(|runner| runner.programs == PACKAGE_MANAGERS)
    }

    /// Whether a run that ends without a summary has broken off.
    pub fn owes_summary(&self) -> bool {
        let changes_output = |option: &String| {
            ["report", "format", "json", "terminal", "-qq", "--silent"]
                .iter()
                .any(|part| option.contains(part))
                || option.starts_with("-R")
                || option.starts_with("-f=")
        };
        self.runner.is_some_and(|runner| runner.sums_up)
            && !self.options.iter().any(changes_output)
            && !self.is_set("reporter")
    }

    pub fn has_option(&self, options: &str) -> bool {
        self.options.iter().any(|option| listed(options, option.split('=').next().unwrap_or(option)))
    }

    /// Whether the settings in its folder hold one of these words.
    pub fn is_set(&self, words: &str) -> bool {
        let files =
            SETTINGS.split(' ').map(|name| self.selection.home.join(name)).filter(|file| file.is_file());
        let mut texts = files.filter_map(|file| std::fs::read_to_string(file).ok());
        !words.is_empty() && texts.any(|text| words.split(' ').any(|word| text.contains(word)))
    }

    /// Whether this runs all that `other` does, in the same way.
    pub fn includes(&self, other: &Self) -> bool {
        self.runner.map(|runner| runner.programs) == other.runner.map(|runner| runner.programs)
            && self.selection == other.selection
            && self.selection.filter == Filter::None
            && other
                .options
                .iter()
                .all(|option| self.options.contains(option) || listed("-q -v --quiet", option))
    }
}

/// Cargo looks for the parts that it is to test in each member of a workspace.
fn parts_of_packages(parts: &[String], Selection { family, home, .. }: &Selection<PathBuf>) -> Vec<PathBuf> {
    let inside = |folder: &Path| parts.iter().map(|part| normalize(&folder.join(part))).collect::<Vec<_>>();
    if *family != Family::Rust || parts.is_empty() {
        return inside(home);
    }
    let members = packages_below(home, "Cargo.toml", MEMBER_DEPTH).map(|member| inside(&member));
    inside(home).into_iter().chain(members.flatten().filter(|part| part.exists())).collect()
}

/// Whether all of a Cargo package's `src` is one program.
fn has_one_program(Selection { home, packages, .. }: &Selection<PathBuf>) -> bool {
    let manifest = std::fs::read_to_string(home.join("Cargo.toml")).unwrap_or_default();
    packages.is_empty()
        && home.join("src/main.rs").is_file()
        && !["src/lib.rs", "src/bin"].iter().any(|part| home.join(part).exists())
        && !["[lib]", "[workspace]"].iter().any(|table| manifest.contains(table))
        && manifest.matches("[[bin]]").count() < 2
}

/// The folders that these arguments name in the packages below `home`.
fn namesakes_in_packages(arguments: &[&str], home: &Path) -> Vec<PathBuf> {
    let is_part = |argument: &&&str| !argument.starts_with(['.', '/']) && home.join(argument).is_dir();
    let parts: Vec<_> = arguments.iter().filter(is_part).collect();
    if parts.is_empty() {
        return Vec::new();
    }
    let packages = packages_below(home, "package.json", 3);
    let folders = packages.flat_map(|package| parts.iter().map(move |part| normalize(&package.join(part))));
    folders.filter(|folder| folder.is_dir()).collect()
}

pub(super) fn packages_below(home: &Path, manifest: &str, depth: usize) -> impl Iterator<Item = PathBuf> {
    let manifests = files_below(home, depth).filter(move |file| file.ends_with(manifest));
    manifests.filter_map(move |file| file.parent().filter(|folder| *folder != home).map(Path::to_owned))
}

fn is_choosing(option: &str) -> bool {
    let name = option.split('=').next().unwrap_or(option).to_lowercase();
    CHOOSING.iter().any(|part| name.contains(part)) && !NOT_CHOOSING.iter().any(|part| name.contains(part))
}

/// As in `--ignore=tests/e2e`.
fn spares_slow_tests(option: &str, value: &str) -> bool {
    listed("--ignore --ignore-glob --exclude --testPathIgnorePatterns", option)
        && value.split(['|', ',']).all(files::names_slow_tests)
}

/// The test that `FILE:LINE` chooses.
fn test_at(file: &Path, line: &str) -> Option<String> {
    let (line, path) = (line.parse().ok()?, file.to_str()?);
    let bytes = Disk::new().read(file).ok()??;
    let text = decode(&bytes);
    let above: String = text.split_inclusive('\n').take(line).collect();
    let at = lines(path, &above).len().checked_sub(1)?;
    let all = tests(&lines(path, &text), Family::of(path)?);
    all.into_iter().rfind(|test| test.lines.contains(&at)).map(|test| test.name)
}

fn program_name(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let name = [".exe", ".cmd", ".bat"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name);
    let unversioned = name.split('@').next().unwrap_or(name);
    if unversioned.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') == "python" {
        "python"
    } else {
        unversioned
    }
}

impl Runner {
    fn read(&'static self, words: &[String], cwd: &Path, script: &str) -> Option<Invocation> {
        let mut cwd = cwd.to_owned();
        let words = self.spelled_out(words, script);
        let mut words =
            words.iter().map(String::as_str).take_while(|word| *word != MISE_NEXT_TASK).peekable();
        let mut selection = Selection::whole(self.family, PathBuf::new());
        let (mut arguments, mut options, mut parts) = (Vec::new(), Vec::new(), Vec::new());
        while let Some(word) = words.next() {
            let (option, attached) =
                word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
            let mut value = || attached.or_else(|| words.next());
            if !word.starts_with('-') || listed(self.subcommands, word) {
                // `+nightly` is a toolchain.
                arguments.extend((!word.starts_with('+')).then_some(word));
            } else if listed(self.idle, option) && attached != Some("false")
                || listed("-h --help --version", option)
            {
                return None;
            } else if listed(self.packages, option) {
                selection.packages.extend(value().map(str::to_owned));
            } else if (self.family, option) == (Family::Rust, "--exclude") {
                let package = value()?;
                if package.contains(['*', '?', '[', '@']) {
                    selection.filter = Filter::Other;
                }
                selection.spared.push(package.to_owned());
            } else if listed("--testPathPattern --testPathPatterns", option) {
                arguments.extend(value()?.split('|'));
            } else if listed(self.environments, option) {
                let is_for_tests =
                    |name: &str| pattern(r"^(?:py\d*|tests?|ALL|\d)(?:[-.].*)?$").is_match(name.as_bytes());
                match value()? {
                    names if names.split(',').any(is_for_tests) => {}
                    "unit" => selection.filter = Filter::Quick,
                    _ => selection.filter = Filter::Other,
                }
            } else if (self.family, option) == (Family::Python, "-m") {
                selection.filter.narrow(pytest::filter_of(value()?, &cwd));
            } else if listed(self.names, option) {
                selection.filter.add_names(value()?, self.family);
            } else if listed(self.parts, option) {
                parts.extend(value()?.split(',').map(str::to_owned));
            } else if listed(self.folders, option) || (self.family, option) == (Family::Go, "-C") {
                let place = normalize(&cwd.join(value()?));
                cwd = if place.is_file() { place.parent()?.to_owned() } else { place };
            } else if self.family == Family::Rust && listed("--lib --bin --bins --test", option) {
                match option {
                    "--bin" => {
                        options.push(format!("--bin={}", value()?));
                        parts.push("src".into());
                    }
                    // A test program's modules lie in a folder of its name.
                    "--test" => {
                        parts.extend(value().map(|name| [".rs", ""].map(|end| format!("tests/{name}{end}")))?)
                    }
                    _ => parts.push("src".into()),
                }
            } else if listed(self.valued, option) {
                let value = value().unwrap_or_default();
                if listed("-x --exclude-task", option) && value.ends_with("test") {
                    return None;
                }
                options.push(format!("{option}={value}"));
            } else {
                let spares_slow =
                    attached.or(words.peek().copied()).is_some_and(|value| spares_slow_tests(option, value));
                if spares_slow || option == "-short" {
                    words.next_if(|_| spares_slow && attached.is_none());
                    selection.filter.narrow(Filter::Quick);
                } else if listed(self.filters, option) || is_choosing(option) {
                    selection.filter = Filter::Other;
                }
                // A bare number is the value of an option such as `-j`.
                let is_number =
                    |next: &&str| next.starts_with(|c: char| c.is_ascii_digit()) && next.len() < 7;
                words.next_if(|next| is_number(next) && attached.is_none() && word != "--");
                options.push(word.to_owned());
            }
        }
        if let ["workspace", package, ..] = arguments[..] {
            selection.packages.push(package.to_owned());
            arguments.drain(..2);
        } else if let ["workspaces", _, ..] = arguments[..] {
            options.push("--workspaces".into());
            arguments.drain(..2);
        }
        let is_home = |folder: &&Path| !self.manifest.is_empty() && folder.join(self.manifest).is_file();
        selection.home = cwd.ancestors().find(is_home).unwrap_or(&cwd).to_owned();
        selection.targets = parts_of_packages(&parts, &selection).into_iter().map(Target::at).collect();
        let arguments = match self.arguments {
            Arguments::Goals => self.select_goals(&arguments, &mut selection).then_some(&[][..])?,
            _ => self.after_subcommand(&arguments)?,
        };
        for argument in arguments {
            self.select(argument, &cwd, &mut selection);
        }
        if selection.targets.is_empty() {
            let whole = if self.family == Family::Go { Target::Package } else { Target::Below };
            selection.targets.push(whole(selection.home.clone()));
        }
        let mut invocation = Invocation { runner: Some(self), selection, options };
        // One program's tests are not all those in `src`, so only their names say which ran.
        if self.family == Family::Rust
            && invocation.has_option("--bin")
            && invocation.selection.filter == Filter::None
            && !has_one_program(&invocation.selection)
        {
            invocation.selection.filter = Filter::Other;
        }
        invocation.selection.descends = invocation.has_option(DESCENDING) && !listed(self.programs, "mocha")
            || matches!(self.descent, Descent::Unless(words) if !invocation.is_set(words));
        if listed(self.programs, "pytest")
            && arguments.is_empty()
            && !invocation.selection.descends
            && !invocation.is_set("--ignore")
        {
            let packages = pytest::entered_packages(&invocation.selection.home);
            invocation.selection.targets.extend(packages.into_iter().map(Target::Below));
        }
        if self.arguments == Arguments::PathParts && invocation.selection.descends {
            let namesakes = namesakes_in_packages(arguments, &invocation.selection.home);
            invocation.selection.targets.extend(namesakes.into_iter().map(Target::Below));
        }
        Some(invocation)
    }

    /// The words with those of the runner's variable, and with one spelling for each option.
    fn spelled_out(&self, words: &[String], script: &str) -> Vec<String> {
        let assignments = pattern(r#"(\w+)=(?:"([^"]*)"|'([^']*)'|(\S*))"#);
        let assigned = assignments
            .captures_iter(script.as_bytes())
            .filter(|found| &found[1] == self.variable.as_bytes());
        let values = assigned.filter_map(|found| script.get(found.iter().flatten().last()?.range()));
        let mut spelled: Vec<String> = Vec::new();
        for word in words.iter().map(String::as_str).chain(values.flat_map(str::split_whitespace)) {
            match (self.family, word.split_at_checked(2)) {
                (Family::Go, Some(("--", name))) => spelled.push(format!("-{name}")),
                (Family::Jvm, _) if let Some(last) = spelled.last_mut().filter(|last| *last == "-D") => {
                    *last += word
                }
                (Family::Python, Some((option @ ("-k" | "-m"), value)))
                | (Family::Jvm, Some((option @ "-x", value)))
                    if !value.is_empty() =>
                {
                    spelled.push(format!("{option}={}", value.trim_start_matches('=')));
                }
                _ => spelled.push(word.to_owned()),
            }
        }
        spelled
    }

    /// Says whether any of the goals runs tests. Gradle puts a module before a goal, and a variant into its name.
    fn select_goals(&self, goals: &[&str], selection: &mut Selection<PathBuf>) -> bool {
        let is = |source, goal: &str| self.family == Family::Jvm && pattern(source).is_match(goal.as_bytes());
        let mut modules = Vec::new();
        let mut runs_some = false;
        for goal in goals {
            let (module, name) = goal.rsplit_once(':').unwrap_or(("", goal));
            let folder = normalize(&selection.home.join(module.trim_start_matches(':').replace(':', "/")));
            let is_whole = listed(self.subcommands, name) || is(UNIT_TESTS, name);
            runs_some |= name == "test"
                || is_whole && module.is_empty()
                || is(OTHER_TESTS, name) && !is(PREPARING, name);
            modules.extend((is_whole && folder.is_dir()).then_some(folder));
        }
        let chooses = |goal: &&str| {
            goal.split_once('=')
                .is_some_and(|(name, _)| ["TEST", "ARGS", "FILE"].iter().any(|part| name.contains(part)))
        };
        let runs_any = runs_some || !modules.is_empty();
        if modules.is_empty() || goals.iter().any(chooses) {
            selection.filter = Filter::Other;
        } else if selection.targets.is_empty() {
            selection.targets.extend(modules.into_iter().map(Target::Below));
        }
        runs_any
    }

    /// The arguments that choose tests, or `None` if the command is not about tests.
    fn after_subcommand<'a>(&self, arguments: &'a [&'a str]) -> Option<&'a [&'a str]> {
        self.subcommands.split(' ').find_map(|subcommand| {
            let words: Vec<_> = subcommand.split('+').filter(|word| *word != "-").collect();
            arguments.strip_prefix(&words[..])
        })
    }

    fn select(&self, argument: &str, cwd: &Path, selection: &mut Selection<PathBuf>) {
        if !matches!(self.arguments, Arguments::Paths | Arguments::PathParts) {
            return selection.filter.add_names(argument, self.family);
        }
        let (path, test) =
            argument.split_once(':').map_or((argument, None), |(path, test)| (path, Some(test)));
        if let Some(test) = test {
            let at_lines: Option<Vec<_>> =
                test.split(':').map(|line| test_at(&cwd.join(path), line)).collect();
            for name in at_lines.unwrap_or_else(|| test.rsplit(':').take(1).map(str::to_owned).collect()) {
                selection.filter.add_names(&name, self.family);
            }
        }
        let place = normalize(&cwd.join(path.split('*').next().unwrap_or(path).trim_end_matches("...")));
        let is_project = [".sln", ".slnx", "proj"].iter().any(|ending| path.ends_with(ending));
        let module = normalize(&cwd.join(path.replace('.', "/") + ".py"));
        selection.targets.push(match place.parent() {
            Some(folder) if is_project => Target::Below(folder.to_owned()),
            _ if self.family == Family::Go && !path.ends_with("...") && place.is_dir() => {
                Target::Package(place)
            }
            _ if place.exists() || Path::new(path).is_absolute() => Target::at(place),
            _ if module.is_file() => Target::File(module),
            _ => Target::Matching(crate::wording::excerpt(path, 200)),
        });
    }
}
