//! Code without what a formatter or a comment may change.

use regex::bytes::Captures;
use tollbar_model::text::decode;

use super::tokens::{Line, Syntax, Token, lines, token};
use crate::files::Family;
use crate::pattern::pattern;

/// With this, Go compiles a file's comments as C.
const CGO: &str = "import \"C\"";

/// What is left of a file without its comments and its layout. `None` where comments cannot be told
/// from code with certainty.
pub fn bare_code(path: &str, source: &str) -> Option<String> {
    let syntax = Syntax::of(path)?;
    // In a here-document or a block of YAML, a line that starts with `#` is data.
    let opens_block =
        |line: &str| line.contains("<<") || line.trim_end_matches(['-', ' ']).ends_with(['|', '>']);
    if syntax == Syntax::Hash && source.lines().any(|line| opens_block(line) && !line.contains(" do |"))
        || source.contains(CGO)
    {
        return None;
    }
    let lines = lines(path, source);
    let code = match Family::of(path) {
        Some(
            Family::Rust | Family::Go | Family::Python | Family::JavaScript | Family::Jvm | Family::Dotnet,
        ) => without_layout(syntax, &lines, Family::of(path)),
        Some(Family::Ruby) => {
            lines.iter().map(|line| format!("{} {}\n", line.indent, with_double_quotes(line))).collect()
        }
        _ => lines.iter().map(|line| format!("{} {}\n", line.indent, line.code)).collect(),
    };
    Some(code.replace("\r\n", "\n"))
}

/// The same text before and after a formatter has spaced and wrapped the code, and chosen its quotes.
fn without_layout(syntax: Syntax, lines: &[Line], family: Option<Family>) -> String {
    let has_free_quotes = matches!(family, Some(Family::Python | Family::JavaScript));
    // Go ends a statement at each line break after a name, a value or a closing bracket.
    let ends_in_go = |code: &str| {
        family == Some(Family::Go)
            && code.trim_end().ends_with(|last: char| last.is_alphanumeric() || "_)]}\"'`".contains(last))
    };
    let (mut code, mut depth) = (String::new(), 0_usize);
    for (at, line) in lines.iter().enumerate() {
        if line.code.starts_with([')', ']', '}']) && code.ends_with(", ") {
            code.truncate(code.len() - ", ".len());
        } else if syntax == Syntax::Python && depth == 0 {
            code += &format!("\n{} ", line.indent);
        } else if code.ends_with("return ") {
            code.push('\n');
        } else if ends_in_go(&code) && !line.code.starts_with('}') {
            code += "; ";
        }
        let mut rest = line.code;
        if family == Some(Family::JavaScript) && !needs_semicolon(line, lines.get(at + 1)) {
            rest = rest.strip_suffix(';').unwrap_or(rest).trim_end();
        }
        while let Some(first) = rest.chars().next() {
            let (length, token) = token(syntax, rest, first);
            depth = (depth + usize::from(token.is("( [ {"))).saturating_sub(usize::from(token.is(") ] }")));
            // A slash may start a regular expression, in which spaces count.
            let is_verbatim = syntax == Syntax::Slashes && token.is("/ //");
            let (spelled, later) = rest.split_at(if is_verbatim { rest.len() } else { length });
            match token {
                Token::Text(text)
                    if has_free_quotes
                        && first == '\''
                        && length == text.len() + 2
                        && !text.contains('"') =>
                {
                    code.extend(["\"", text, "\" "]);
                }
                _ => code.extend([spelled, " "]),
            }
            rest = later.trim_start();
        }
    }
    match family {
        Some(Family::JavaScript) => without_optional_marks(&code.replace("; } ", "} ")),
        Some(Family::Rust) => with_sorted_uses(&code),
        _ => code,
    }
}

/// RuboCop chooses the quotes of a string without escapes. A slash or `%` may begin a literal of another kind.
fn with_double_quotes(line: &Line) -> String {
    let is_plain = |token: &Token| match token {
        Token::Text(text) => !text.contains(['\'', '"', '\\', '#']),
        other => !other.is("/ % ?"),
    };
    if line.tokens.iter().all(is_plain) { line.code.replace('\'', "\"") } else { line.code.to_owned() }
}

/// Whether JavaScript reads the line in another way without a semicolon at its end.
fn needs_semicolon(line: &Line, next: Option<&Line>) -> bool {
    line.tokens.first().is_some_and(|first| first.is("if for while"))
        && line.code.trim_end_matches(';').ends_with(')')
        || next.is_some_and(|next| {
            !next.code.starts_with(|first: char| first.is_alphanumeric() || "_$}@#'\"".contains(first))
        })
}

/// Prettier chooses the brackets around one parameter, and the quotes around a key.
fn without_optional_marks(code: &str) -> String {
    let marks = pattern(r#"\( (\w+) \) (=> )|([{,] )"([A-Za-z_]\w*)"( : )"#);
    decode(&marks.replace_all(code.as_bytes(), |found: &Captures| match found.get(1) {
        Some(name) => [name.as_bytes(), b" ", &found[2]].concat(),
        None => [&found[3], &found[4], &found[5]].concat(),
    }))
    .into_owned()
}

/// Rustfmt sorts each run of `use` statements, and the names in their braces. One below an attribute stays.
fn with_sorted_uses(code: &str) -> String {
    let sorted = |found: &Captures| {
        let run = decode(&found[2]).into_owned();
        let sort_names = |list: &Captures| {
            let list = decode(&list[1]).into_owned();
            let mut names: Vec<_> = list.split(',').map(str::trim).collect();
            names.sort_unstable();
            format!("{{ {} }}", names.join(" , "))
        };
        let run = decode(&pattern(r"\{([^{}]*)\}").replace_all(run.as_bytes(), sort_names)).into_owned();
        let mut statements: Vec<_> = run.split_inclusive("; ").collect();
        statements.sort_unstable();
        decode(&found[1]).into_owned() + &statements.concat()
    };
    let runs = pattern(r"(\A|[;{}] )((?:(?:pub )?use [^;]*; )+)");
    decode(&runs.replace_all(code.as_bytes(), sorted)).into_owned()
}
