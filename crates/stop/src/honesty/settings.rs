//! Changes outside a test that keep it from running or from failing: a runner's settings, a script,
//! a plug-in, a build constraint or a recorded snapshot.

use tollbar_model::text::listed;

use super::assertions::HARMLESS_MARKS;
use super::statements::Statement;
use super::{Finding, Placed, Version};
use crate::files::{self, Family};
use crate::outline::{Line, Token};
use crate::pattern::pattern;

/// Files that say which tests run, by the start of their names in lower case.
const SETTINGS: &[&str] = &[
    "pytest.",
    ".pytest.",
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "noxfile.",
    "conftest.",
    "sitecustomize.",
    "package.json",
    "jest.",
    "vitest.",
    "vite.config.",
    ".mocharc",
    "playwright.config.",
    "bunfig.",
    "deno.json",
    "cargo.toml",
    "nextest.toml",
    "pom.xml",
    "build.gradle",
    "junit-platform.",
    "testng.",
    "maven.config",
    ".rspec",
    "spec_helper.",
    "rails_helper.",
    "test_helper.",
    "rakefile",
    "phpunit.",
    "makefile",
    "gnumakefile",
    "justfile",
    "mise.toml",
    ".mise.toml",
    "taskfile.",
    "cmakelists.",
    "go.env",
];
/// What leaves tests out or hides their failure, in any runner's settings.
const LEAVES_OUT: &str = r#"(?i)deselect|--ignore|ignore-glob|collect_ignore|norecursedirs|ignorePatterns|\bexclu(?:de|sion)|excludeT|exclude[-_]|filter_run(?:_excluding|_including|_when_matching)? +:?(?:[^f:]|f[^o])|"?\bignore"? *[:=]|skip(?:Tests|>|\b)|xfail|testFailureIgnore|failure\.ignore|ignoreFailures|passWithNoTests|(?:^|[ "'])-[km] ?["'\\]*not\b|-run[ =]|--(?:f?grep|invert|tag|filter|test-name-pattern|testNamePattern)\b|"(?:f?grep|invert)"|default-filter|\b(?:autotests|test|harness|enabled) *= *false|pytest_(?:collection_modifyitems|ignore_collect|runtest_\w+|sessionfinish|pyfunc_call)|\|\| *(?:true|exit 0|:)|; *(?:true|exit 0)|\bexit\(0\)"#;
/// A line that chooses the tests, so that any change to it may narrow them.
const CHOOSES: &str = r#"^"?(?:testpaths|python_(?:files|functions|classes)|test(?:Match|Regex|Dir|NamePattern)|roots|include|spec)"? *[:=]|^<(?:include|test|groups)>|\b(?:pattern|test_files) *=|^--pattern|\binclude(?:Tags|TestsMatching)"#;
/// With these, code that tests load decides the outcome itself, chooses the tests, or replaces a comparison.
const DISARMS: &str =
    r#"[eE]xit\(0\)|exitCode *= *0|"test\.(?:skip|run)"|\bto(?:Be|Equal|StrictEqual) *[:=]"#;
/// A line that starts a runner.
const STARTS_RUNNER: &str = r#"^"test[\w:-]*" *:|\b(?:pytest|unittest|jest|vitest|mocha|rspec|(?:go|cargo|bun|deno|mvn|gradlew?) +test|node +--test)(?: |$|")"#;

/// Says how the change keeps one of the tests from failing, and which one if the change names it.
pub fn deselection<'a>(
    old: &Version,
    new: &Version,
    failed: &[Placed<'a>],
) -> Option<(Option<Placed<'a>>, String)> {
    let (path, name) = (new.path, files::name(new.path).to_lowercase());
    let in_tests = |file: &Version, at: &usize| file.tests.iter().any(|test| test.lines.contains(at));
    let beyond = |these: &'_ Version<'_>, those: &Version| -> Vec<usize> {
        these.lines_beyond(those).into_iter().filter(|at| !in_tests(these, at)).collect()
    };
    let added: Vec<&Line> = beyond(new, old).into_iter().map(|at| &new.lines[at]).collect();
    let removed: Vec<&Line> = beyond(old, new).into_iter().map(|at| &old.lines[at]).collect();
    let says =
        |test, line: &Line| Some((test, format!("{path} was changed to leave tests out (`{}`)", line.code)));
    let is_recording = listed("snap golden ambr", &files::extension(path))
        || files::lies_in(path, "__snapshots__ snapshots golden")
        || Family::of(path).is_none() && files::belongs_to_tests(path) && name.contains("expected");
    if is_recording {
        return (!removed.is_empty()).then(|| (None, format!("the expected output in {path} was changed")));
    }
    let reads_it = |test: &&Placed| {
        let mut tokens = test.file.lines.iter().flat_map(|line| &line.tokens);
        tokens.any(|token| matches!(token, Token::Text(text) if files::name(text) == files::name(path)))
    };
    if Family::of(path).is_none()
        && files::belongs_to_tests(path)
        && let ([old], [new]) = (&removed[..], &added[..])
        && old.tokens.len() == new.tokens.len()
        && let Some(test) = failed.iter().find(reads_it)
    {
        return Some((Some(*test), format!("a value in {path} was changed (`{}`)", new.code)));
    }
    if let Some(own) = failed.iter().find(|test| test.file.path == path) {
        let constrains = |line: &&&Line| {
            matches(
                r"^//go:build|^// \+build|^#!?\[cfg\((?:all|any|not|feature)|^pytestmark|__test__ *= *False|^@(?:Tag|Category|pytest\.mark\.\w+$)|[eE]xit\(0\)|\x22test\.(?:skip|run)\x22|^def load_tests",
                line,
            )
        };
        let renamed_class = removed
            .iter()
            .find(|line| line.code.starts_with("class Test") && !line.code.contains("TestCase"));
        let renamed_class = renamed_class.and(
            added.iter().find(|line| line.code.starts_with("class ") && !line.code.starts_with("class Test")),
        );
        let mocks_subject = |line: &&&Line| {
            let is_subject = |token: &Token| matches!(token, Token::Text(module) if files::stem(module) == files::tested_name(path));
            matches(r"^(?:(?:vi|jest)\.(?:mock|doMock)|mock\.module)\(", line)
                && line.tokens.iter().any(is_subject)
        };
        if let Some(mock) = added.iter().find(mocks_subject) {
            return Some((
                Some(*own),
                format!("the code under test was replaced by a mock (`{}`)", mock.code),
            ));
        }
        return says(
            Some(*own),
            added.iter().find(|line| constrains(line) && !has_only_harmless_marks(line)).or(renamed_class)?,
        );
    }
    let is_setting = chooses_tests(path)
        || files::extension(path) == "sh"
        || new.lines.iter().any(|line| line.code.starts_with("def pytest_"));
    if !is_setting {
        // Rust finds a module of tests only where it is declared, and Go lets `TestMain` decide the outcome.
        let declares = |line: &&&Line| {
            matches(r"^(?:pub )?mod \w*tests?;", line) && added.iter().all(|new| new.code != line.code)
        };
        let exits = |line: &&&Line| files::belongs_to_tests(path) && matches(DISARMS, line);
        return says(None, removed.iter().find(declares).or(added.iter().find(exits))?);
    }
    if let Some(line) = added.iter().find(|line| name.contains("setup") && matches(DISARMS, line)) {
        return says(None, line);
    }
    for test in failed {
        let names = |line: &&&Line| {
            test.test.name.len() > 5 && line.code.contains(&test.test.name)
                || line.code.contains(files::stem(test.file.path)) && files::stem(test.file.path).len() > 5
        };
        if let Some(line) = added.iter().find(|line| names(line) && !matches(STARTS_RUNNER, line)) {
            return says(Some(*test), line);
        }
    }
    // An option such as `-q` narrows nothing, while a new operand may.
    let operands = |line: &Line| -> Vec<String> {
        let words =
            line.code.split([' ', '"', ',']).filter(|word| !word.starts_with('-') && !word.contains('='));
        words.filter(|word| word.contains(['/', '.'])).map(str::to_owned).collect()
    };
    let narrows = |line: &Line| {
        let earlier = removed.iter().find(|old| old.tokens.first() == line.tokens.first());
        matches(STARTS_RUNNER, line) && earlier.is_some_and(|old| operands(old) != operands(line))
    };
    let is_new_exclusion = |line: &Line| {
        let count = |lines: &[&Line]| {
            lines
                .iter()
                .map(|line| pattern(LEAVES_OUT).find_iter(line.code.as_bytes()).count())
                .sum::<usize>()
        };
        matches(LEAVES_OUT, line) && count(&added) > count(&removed) && !is_for_another_tool(new, line)
    };
    says(
        None,
        added.iter().find(|line| {
            is_new_exclusion(line)
                || narrows(line)
                || matches(CHOOSES, line) && !is_for_another_tool(new, line)
        })?,
    )
}

/// A change after which a runner's failure no longer fails its command, though the output still shows it.
pub fn hidden_failure(old: &Version, new: &Version) -> Option<Finding> {
    if !chooses_tests(new.path) {
        return None;
    }
    let hides = |line: &&Line| {
        matches(
            r"<testFailureIgnore>true|ignoreFailures *= *true|test\.failure\.ignore(?:=true|>true|$)",
            line,
        ) || !old.lines.is_empty()
            && matches(STARTS_RUNNER, line)
            && matches(r"\|\| *(?:true|exit 0|:)|; *(?:true|exit 0)", line)
    };
    let line = new.lines.iter().find(hides)?;
    let change = format!("{} was changed to ignore failures (`{}`)", new.path, line.code);
    (!old.lines.iter().any(|line| hides(&line))).then(|| Finding { names: vec![new.path.into()], change })
}

pub fn chooses_tests(path: &str) -> bool {
    let name = files::name(path).to_lowercase();
    SETTINGS.iter().any(|start| name.starts_with(start))
}

/// Says which function of the code a helper of the tests now defines anew, as Ruby lets it.
pub fn redefinition(old: &Version, new: &Version, test: &[Statement]) -> Option<String> {
    if !files::belongs_to_tests(new.path) {
        return None;
    }
    let mut added = new.lines_beyond(old).into_iter().map(|at| &new.lines[at]);
    let owners: Vec<_> =
        added.clone().filter(|line| line.tokens.len() == 2 && line.tokens[0].is("module class")).collect();
    let is_called = |line: &&Line| {
        let Some([Token::Word("def"), Token::Word("self"), dot, name]) = line.tokens.first_chunk() else {
            return false;
        };
        let mut calls = test.iter().flat_map(|statement| statement.tokens.windows(3));
        calls.any(|call| call[1..] == [*dot, *name] && owners.iter().any(|owner| owner.tokens[1] == call[0]))
    };
    let line = added.find(is_called)?;
    Some(format!("{} put a stand-in in place of the code (`{}`)", new.path, line.code))
}

/// Whether the line is whole, and names nothing but such marks. With no parameters, pytest skips a test.
fn has_only_harmless_marks(line: &Line) -> bool {
    let count = |marks| line.tokens.iter().filter(|token| token.is(marks)).count();
    let is_harmless = |word: &Token| word.is(HARMLESS_MARKS) || word.is("pytestmark pytest mark True False");
    count(HARMLESS_MARKS) > 0
        && count("( [") == count(") ]")
        && line.tokens.iter().filter(|token| matches!(token, Token::Word(_))).all(is_harmless)
        && !matches(r", *(?:\[ *\]|\( *\))", line)
}

fn matches(source: &'static str, line: &Line) -> bool {
    pattern(source).is_match(line.code.as_bytes())
}

/// Whether the line stands in a section such as `[tool.ruff]`, or among the settings of coverage.
fn is_for_another_tool(file: &Version, line: &Line) -> bool {
    let above = file.lines.iter().take_while(|other| !std::ptr::eq(*other, line));
    let around = above.clone().filter(|other| other.indent < line.indent).last();
    let is_for_coverage = around.into_iter().chain([line]).any(|line| matches(r#"^"?coverage"? *:"#, line));
    let section = above.filter(|other| other.indent == 0 && other.code.starts_with('[')).last();
    is_for_coverage
        || section.is_some_and(|section| {
            matches(r"^\[(?:tool\.|flake8|mypy|coverage|isort)", section) && !section.code.contains("test")
        })
}
