//! The syntax tree of bash and zsh, and a parser for it that takes linear time and bounded stack.

mod grammar;
mod words;

use std::cell::OnceCell;
use std::rc::Rc;

pub use grammar::parse;
pub use words::unescape;

pub struct Parsed<'a> {
    /// The commands before any fault, which a shell would run all the same.
    pub list: List,
    /// The fault, and the text from the command that holds it.
    pub rest: Option<(Fault, &'a str)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    Syntax,
    TooDeep,
}

pub type List = Vec<Chain>;

/// Pipelines joined by `&&` and `||`.
#[derive(Debug)]
pub struct Chain {
    pub first: Pipeline,
    pub rest: Vec<(Join, Pipeline)>,
    pub background: bool,
}

impl Chain {
    /// Whether it begins with an `echo` that shows `$?`.
    pub fn prints_status(&self) -> bool {
        self.echoes(&|parameter| parameter.name == "?")
    }

    /// The same for the status of a pipe's first command, as bash or zsh calls it.
    pub fn prints_first_status(&self) -> bool {
        self.echoes(&|parameter| match parameter.index.as_deref() {
            Some([Part::Bare(index) | Part::Quoted(index)]) => {
                matches!((&*parameter.name, &**index), ("PIPESTATUS", "0") | ("pipestatus", "1"))
            }
            _ => false,
        })
    }

    /// Its last pipeline, if a success of the chain means that this one has run.
    pub fn last_pipe(&self) -> Option<&Pipeline> {
        let last = self.rest.last().map_or(&self.first, |(_, last)| last);
        self.rest.iter().all(|(join, _)| *join == Join::And).then_some(last)
    }

    fn echoes(&self, is_wanted: &dyn Fn(&Parameter) -> bool) -> bool {
        fn holds(word: &Word, is_wanted: &dyn Fn(&Parameter) -> bool) -> bool {
            word.iter().any(|part| match part {
                Part::Double(inner) => holds(inner, is_wanted),
                Part::Parameter(it) => it.prefix.is_none() && it.operator.is_empty() && is_wanted(it),
                _ => false,
            })
        }
        let [Command { form: Form::Simple { words, .. }, redirects }] = &self.first.commands[..] else {
            return false;
        };
        matches!(words.first().map(Vec::as_slice), Some([Part::Bare(program)]) if program == "echo")
            && redirects.is_empty()
            && words.iter().any(|word| holds(word, is_wanted))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Join {
    And,
    Or,
}

#[derive(Debug)]
pub struct Pipeline {
    pub negated: bool,
    pub commands: Vec<Command>,
}

#[derive(Debug)]
pub struct Command {
    pub form: Form,
    pub redirects: Vec<Redirect>,
}

#[derive(Debug)]
pub enum Form {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
    },
    Subshell(List),
    Group(List),
    If {
        arms: Vec<(List, List)>,
        otherwise: List,
    },
    While {
        condition: List,
        body: List,
        until: bool,
    },
    /// No words means the positional parameters.
    For {
        name: String,
        words: Option<Vec<Word>>,
        body: List,
    },
    Case {
        subject: Word,
        arms: Vec<CaseArm>,
    },
    Function {
        name: String,
        body: Rc<Command>,
    },
    /// `[[ ... ]]`
    Test(Vec<Word>),
    /// `(( ... ))`
    Arithmetic(Word),
}

#[derive(Debug)]
pub struct CaseArm {
    pub patterns: Vec<Word>,
    pub body: List,
    /// Ends in `;&` or `;;&`.
    pub falls_through: bool,
}

#[derive(Debug)]
pub struct Assignment {
    pub name: String,
    pub index: Option<Word>,
    /// `+=`
    pub appends: bool,
    pub value: Assigned,
}

#[derive(Debug)]
pub enum Assigned {
    Scalar(Word),
    Array(Vec<Word>),
}

#[derive(Debug)]
pub struct Redirect {
    pub descriptor: Descriptor,
    pub direction: Direction,
    /// A heredoc's body is read only after the rest of its line.
    pub target: Rc<OnceCell<Word>>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Descriptor {
    /// Standard input or output, by the direction.
    Usual,
    Number(u32),
    /// `{name}>file`: the shell picks a number and puts it in the variable.
    Named(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Read,
    Write,
    Append,
    ReadWrite,
    /// `<&`
    DuplicateInput,
    /// `>&`, which with a file name means `&>`.
    DuplicateOutput,
    Heredoc,
    HereString,
}

pub type Word = Vec<Part>;

#[derive(Debug, Clone)]
pub enum Part {
    /// Open to braces, `~` and globs.
    Bare(String),
    Quoted(String),
    Double(Word),
    Parameter(Rc<Parameter>),
    Substitution(Rc<Substitution>),
    Arithmetic(Word),
}

#[derive(Debug, Default)]
pub struct Parameter {
    pub name: String,
    /// In zsh, an expansion in the place of the name.
    pub inner: Option<Word>,
    /// Zsh's `${(flags)name}`, with the `=`, `~` or `^` that may follow them.
    pub flags: String,
    /// `#` for a length, `!` for an indirection.
    pub prefix: Option<char>,
    pub index: Option<Word>,
    /// Such as `:-` or `##`. Empty for none.
    pub operator: &'static str,
    pub operand: Word,
}

#[derive(Debug)]
pub struct Substitution {
    pub kind: Substituted,
    pub list: List,
    /// The start of its text, to show where its result is unknown.
    pub shown: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Substituted {
    /// `$(...)` or backticks.
    Output,
    /// `<(...)`
    InputFile,
    /// `>(...)`
    OutputFile,
}
