//! The functions and methods that a file offers, and how many arguments they take and are given.

use std::ops::RangeInclusive;

use tollbar_model::limits::stop::LIST_TOKENS;

use super::parts::{FUNCTIONS, TYPES, VALUES, name_after};
use super::tokens::{Line, Token};
use crate::files::{self, Family};

pub struct Signature<'a> {
    pub name: &'a str,
    /// The type of which it is a method.
    pub owner: Option<&'a str>,
    pub takes: RangeInclusive<usize>,
}

/// Those inside another function are left out.
pub fn signatures<'a>(path: &str, lines: &'a [Line<'a>]) -> Vec<Signature<'a>> {
    // The indentation of each open block, with its name if it is a type.
    let (mut around, mut found) = (Vec::<(usize, Option<&str>)>::new(), Vec::new());
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| !line.code.starts_with(['{', ')', '@'])) {
        around.truncate(around.partition_point(|(indent, _)| *indent < line.indent));
        let owner = around.last().map(|(_, owner)| *owner);
        if owner != Some(None)
            && let Some((place, receiver)) = function_name(path, &line.tokens, owner.is_some())
            && let Some(takes) = takes(path, &line.tokens[place + 1..], &lines[at + 1..])
        {
            let (name, owner) = (line.tokens[place].text(), receiver.or(owner.flatten()));
            found.push(Signature { name, owner, takes });
        }
        around.push((line.indent, type_name(&line.tokens)));
    }
    found
}

/// How many arguments each call of the name passes, as far as that shows.
pub fn argument_counts<'a>(
    lines: &'a [Line<'a>],
    is_callee: impl Fn(&[Token]) -> bool + Copy + 'a,
) -> impl Iterator<Item = usize> + 'a {
    lines.iter().enumerate().flat_map(move |(at, Line { tokens, .. })| {
        let openings = (1..tokens.len()).filter(move |at| tokens[*at].is("(") && is_callee(&tokens[..*at]));
        let lists = openings.filter_map(move |opening| list(&tokens[opening + 1..], &lines[at + 1..], false));
        lists.filter(|arguments| !arguments.iter().any(|it| is_spread(it))).map(|arguments| arguments.len())
    })
}

fn type_name<'a>(tokens: &'a [Token<'a>]) -> Option<&'a str> {
    let is_type = |token: &&Token| token.text().len() > 1 && token.text().starts_with(char::is_uppercase);
    match tokens.first()? {
        // A trait's methods are called as the trait declares them.
        Token::Word("impl") if tokens.contains(&Token::Word("for")) => None,
        Token::Word("impl") => tokens.iter().find(is_type).map(|name| name.text()),
        _ => name_after(TYPES, tokens),
    }
}

/// The place of the name that a line declares as a function, and in Go the type of its receiver.
fn function_name<'a>(
    path: &str,
    tokens: &'a [Token<'a>],
    is_member: bool,
) -> Option<(usize, Option<&'a str>)> {
    let place_of = |name| tokens.iter().position(|token| *token == Token::Word(name));
    let is_arrow = |place: &usize| {
        let mut rest = tokens[place + 1..].iter().filter(|token| !token.is("async"));
        rest.by_ref().take(2).eq(&[Token::Mark("="), Token::Mark("(")]) && rest.any(|token| token.is("=>"))
    };
    let place = match tokens {
        [Token::Word("func"), Token::Mark("("), ..] => {
            let end = tokens.iter().position(|token| token.is(")")).filter(|end| end + 1 < tokens.len())?;
            return Some((end + 1, Some(tokens[end - 1].text())));
        }
        [Token::Word("def"), Token::Word("self"), Token::Mark("."), Token::Word(_), ..] => Some(3),
        _ if let Some(name) = name_after(FUNCTIONS, tokens) => place_of(name),
        _ if let Some(name) = name_after(VALUES, tokens) => place_of(name).filter(is_arrow),
        // These languages have no keyword for a method.
        _ if is_member && matches!(Family::of(path)?, Family::JavaScript | Family::Jvm | Family::Dotnet) => {
            let end = tokens.iter().position(|token| token.is("( = . new"))?;
            end.checked_sub(1).filter(|name| tokens[end].is("(") && matches!(tokens[*name], Token::Word(_)))
        }
        _ => None,
    };
    place.map(|place| (place, None))
}

/// `rest` follows the function's name.
fn takes(path: &str, rest: &[Token], below: &[Line]) -> Option<RangeInclusive<usize>> {
    let (family, extension) = (Family::of(path)?, files::extension(path));
    // Plain JavaScript takes any number, and Ruby needs no brackets.
    let opening = rest.iter().position(|token| token.is("("));
    let Some(opening) = opening.filter(|_| family != Family::JavaScript || extension.contains("ts")) else {
        return Some(0..=usize::MAX);
    };
    let mut parameters = list(&rest[opening + 1..], below, true)?;
    parameters.retain(|parameter| {
        // A receiver, Ruby's block, and Python's `*` and `/` take no argument.
        let name = parameter.iter().find(|token| !token.is("& mut * /"));
        name.is_some_and(|name| !name.is("self cls this"))
            && !(family == Family::Ruby && parameter[0].is("&"))
    });
    let has_default = |parameter: &[Token]| {
        parameter.iter().any(|token| token.is("= \\"))
            || family == Family::JavaScript && parameter.get(1).is_some_and(|mark| mark.is("?"))
            || family == Family::Ruby && parameter.len() > 2
    };
    let least = parameters.iter().filter(|it| !has_default(it) && !is_spread(it)).count();
    Some(least..=if parameters.iter().any(|it| is_spread(it)) { usize::MAX } else { parameters.len() })
}

fn is_spread(item: &[Token]) -> bool {
    item[0].is("* ** vararg params") || item.windows(3).any(|marks| marks.iter().all(|mark| mark.is(".")))
}

/// The items of a list whose bracket has just opened.
pub fn list_items<'a>(rest: &[Token<'a>]) -> Option<Vec<Vec<Token<'a>>>> {
    list(rest, &[], false)
}

/// The same for one that may go on below. In a declaration, `<` opens a list of types.
fn list<'a>(rest: &[Token<'a>], below: &[Line<'a>], declares: bool) -> Option<Vec<Vec<Token<'a>>>> {
    let (mut items, mut depth) = (vec![Vec::new()], 0_usize);
    for token in rest.iter().chain(below.iter().flat_map(|line| &line.tokens)).take(LIST_TOKENS) {
        if token.is("( [ {") || declares && token.is("<") {
            depth += 1;
        } else if depth > 0 && (token.is(") ] }") || declares && token.is(">")) {
            depth -= 1;
        } else if token.is(") ]") {
            items.retain(|item| !item.is_empty());
            return Some(items);
        } else if depth == 0 && token.is(",") {
            items.push(Vec::new());
            continue;
        }
        items.last_mut()?.push(*token);
    }
    None
}
