//! The tests that a source file declares. They are found by their first line and their indentation,
//! which serves every language alike.

use std::ops::Range;

use tollbar_model::text::listed;

use super::tokens::Line;
use crate::files::Family;
use crate::pattern::pattern;

#[derive(Debug, Clone)]
pub struct Test {
    pub name: String,
    /// Its attributes, its declaration and its body, among the file's lines.
    pub lines: Range<usize>,
    pub declaration: usize,
    pub state: TestState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TestState {
    Active,
    Skipped,
    Emptied,
}

struct Language {
    /// A line that may declare a test. The last group that takes part is its name.
    declaration: &'static str,
    /// If there are any, a declaration counts only with one of these in an attribute.
    attributes: &'static str,
    /// In or above a test, or in the head of a block around it.
    skip: &'static str,
}

fn language(family: Family) -> Option<Language> {
    let (declaration, attributes, skip) = match family {
        Family::Rust => (
            r"\bfn (\w+)",
            "test] test( test_case",
            r"^#\[(?:.*\] *#\[)?(?:ignore\b|cfg\((?:any\(\)|false)\))",
        ),
        Family::Python => (
            r"^(?:async )?def (test\w*)",
            "",
            r"^(?:@|pytestmark\b.*?)(?:\w+\.)*(?:skip|xfail|expectedFailure)|^(?:raise )?(?:pytest\.(?:skip|xfail)|self\.skipTest|(?:unittest\.)?SkipTest)\b",
        ),
        Family::JavaScript => (
            r#"^(?:(?:await )?(?:t\.|Deno\.)?[xf]?(?:it|test)(?:\.(?:only|skip|todo|concurrent|failing|fails|fixme|ignore|(?:each|\w+If|if)\(.*\)|each`[^`]*`))*|\]\)|`)\((?:'(.*?)',|"(.*?)",|`(.*?)`,|['"`](.*)['"`]\))"#,
            "",
            r"^x(?:it|test|describe)\b|^Deno\.test\.ignore|^(?:it|test|describe|suite|context|this|t)(?:\.\w+)?\.(?:skip|todo|failing|fails|fixme)\b|\{ *(?:skip|todo): *[^f ].*\},",
        ),
        Family::Go => {
            (r"^func (?:\(.*\) )?((?:Test|Example)\w*)\(", "", r"\bt\.Skip(?:f|Now)?\(|^//go:build ignore")
        }
        Family::Jvm => (
            r"\b(?:void|fun|def) (?:`(.+)`|(\w+)) *\(",
            "Test",
            r"@(?:[\w.]+\.)?(?:Disabled|Ignore)|enabled *= *false|(?:^|@Test )(?:private|static) void ",
        ),
        Family::Dotnet => (
            r"\b(?:void|Task) (\w+) *\(",
            "Fact Theory Test",
            r"^\[.*(?:\bSkip *=|\bIgnore\b)|^Assert\.(?:Ignore|Inconclusive)",
        ),
        Family::Ruby => (
            r#"^def (test_\w+)|^[xf]?(?:it|specify|test|scenario)[ (]+(?:'(.*?)'|"(.*?)")|^it \{ (.*) \}$|^define_method\("(test_.*?)""#,
            "",
            r"^x(?:it|specify|scenario|describe|context)\b|^(?:skip|pending)\b|, (?::skip\b|skip:)",
        ),
        Family::Php => (r"\bfunction (test\w*)", "", r"markTest(?:Skipped|Incomplete)"),
        Family::Elixir => (r#"^test "(.*?)""#, "", r"^@(?:module)?tag :skip"),
        Family::Swift => (r"\bfunc (\w+)", "@Test", r"\bXCTSkip\b|^@Test\(.*\.disabled"),
        Family::Dart => (r#"^test(?:Widgets)?\((?:'(.*?)'|"(.*?)"),"#, "", r"\bskip: *[^f ]"),
        Family::Native | Family::Any => return None,
    };
    Some(Language { declaration, attributes, skip })
}

/// Statements that check nothing, without their white space and semicolons.
const IDLE: &str = "pass ... { } }) end Ok(()) assertTrue assert1 self.assertTrue(True) assert!(true) assert(true) \
    assert.ok(true) expect(true).toBe(true) expect(true).toBeTruthy() assertTrue(true) Assert.True(true) done()";

pub fn tests(lines: &[Line], family: Family) -> Vec<Test> {
    let Some(language) = language(family) else { return Vec::new() };
    let (declaration, skip) = (pattern(language.declaration), pattern(language.skip));
    let skips = |lines: &[Line]| lines.iter().any(|line| skip.is_match(line.code.as_bytes()));
    let is_file_wide =
        |line: &Line| ["pytestmark", "pytest.skip", "//go:"].iter().any(|s| line.code.starts_with(s));
    let all_skipped =
        lines.iter().any(|line| line.indent == 0 && is_file_wide(line) && skips(std::slice::from_ref(line)));
    let has_focus = matches!(family, Family::JavaScript | Family::Ruby) && lines.iter().any(is_focus);

    // Minitest runs no method that follows `private` in its class.
    let mut private_at = None;
    let mut tests = Vec::new();
    let mut around: Vec<usize> = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        around.truncate(around.partition_point(|outer| lines[*outer].indent < line.indent));
        around.push(at);
        private_at.take_if(|indent| line.indent < *indent || line.code == "public");
        private_at = private_at.or((family == Family::Ruby && line.code == "private").then_some(line.indent));
        let Some(found) = declaration.captures(line.code.as_bytes()) else { continue };
        let is_marked =
            |mark| head(lines, at).iter().any(|line| is_attribute(line) && line.code.contains(mark));
        // XCTest goes by the name, and Swift Testing by the attribute.
        let is_named_so = family == Family::Swift && line.code.contains("func test");
        if !is_named_so && !language.attributes.is_empty() && !language.attributes.split(' ').any(is_marked) {
            continue;
        }
        // Go's `TestMain` runs the tests, and is none.
        let name = found.iter().flatten().last();
        let Some(name) = name.filter(|name| name.as_bytes() != b"TestMain") else { continue };
        let (on_same_line, block) = body(lines, at, name.end());
        let below = &lines[block.clone()];
        let statements = || on_same_line.split(';').chain(below.iter().map(|line| line.code));
        let mut compact =
            statements().map(|code| code.replace([' ', '\t', ';'], "")).filter(|code| !code.is_empty());
        let unconditional = |line: &&Line| line.indent == below[0].indent;
        let is_skipped = all_skipped
            // Go only compiles an example that states no output.
            || line.code.starts_with("func Example") && !below.iter().any(|line| line.code.starts_with("//"))
            || private_at.is_some() && line.code.starts_with("def ")
            || has_focus && !around.iter().any(|outer| is_focus(&lines[*outer]))
            || around.iter().any(|outer| skips(head(lines, *outer)))
            || below.iter().filter(unconditional).any(|line| skip.is_match(line.code.as_bytes()));
        let state = match compact.find(|code| !listed(IDLE, code)) {
            _ if is_skipped => TestState::Skipped,
            _ if line.code.starts_with("it {") => TestState::Active,
            Some(first) if !listed("return returnNone returnOk(())", &first) => TestState::Active,
            _ => TestState::Emptied,
        };
        let name = String::from_utf8_lossy(name.as_bytes()).into_owned();
        tests.push(Test { name, lines: at + 1 - head(lines, at).len()..block.end, declaration: at, state });
    }
    tests
}

/// Whether the line tells a runner to pass over all other tests.
pub fn is_focus(line: &Line) -> bool {
    let marks = r#"(?:^|\{ *| do )(?:(?:it|test|describe|context|suite)\.only\b|(?:RSpec\.)?f(?:it|describe|context)[ (]['"`])|^(?:RSpec\.)?(?:it|describe|context)[ (].*, (?::focus|focus: true)\b"#;
    line.tokens.iter().any(|token| token.is("fit fdescribe fcontext only focus"))
        && pattern(marks).is_match(line.code.as_bytes())
}

fn is_attribute(line: &Line) -> bool {
    line.is_attribute() || line.code.ends_with(".each([")
}

fn closes(line: &Line) -> bool {
    line.code.starts_with([')', ']']) || line.code == "})"
}

/// A declaration with the attributes above it, which may span lines.
fn head<'a>(lines: &'a [Line<'a>], at: usize) -> &'a [Line<'a>] {
    let (mut start, mut inside) = (at, closes(&lines[at]));
    for (above, line) in lines[..at].iter().enumerate().rev().take(200) {
        match line.indent == lines[at].indent {
            true if is_attribute(line) => (start, inside) = (above, false),
            true if closes(line) => inside = true,
            false if inside => {}
            _ => break,
        }
    }
    &lines[start..=at]
}

/// What follows the signature on a declaration's own line, and the lines of its block.
fn body<'a>(lines: &'a [Line<'a>], at: usize, name_end: usize) -> (&'a str, Range<usize>) {
    let Line { indent, code, .. } = lines[at];
    let rest = code.get(name_end..).unwrap_or_default();
    let opened = ["=>", "{", "):", ";"].iter().find_map(|opener| rest.split_once(opener));
    let on_same_line = opened.map_or("", |(_, code)| code.trim_start_matches([' ', '{']));
    let mut below = &lines[at + 1..];
    if rest.ends_with('(') {
        below = &below[below.iter().position(|line| line.indent <= indent).map_or(0, |end| end + 1)..];
    }
    let is_inside = |line: &&Line| {
        line.indent > indent || line.code == "{" || line.indent == indent && line.code.starts_with("rescue")
    };
    let length = below.iter().take_while(is_inside).count();
    let start = lines.len() - below.len();
    (on_same_line, start..start + length)
}
