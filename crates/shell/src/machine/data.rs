//! Text that cannot be known, where it came from, and where it goes.

use std::collections::HashSet;
use std::mem;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use tollbar_model::known_paths::{credential, is_loopback};
use tollbar_model::{Datum, Effect, Hazard, Sink, Step, Unanswered};

use super::{Lists, Machine};

/// Unknown pieces are the characters of the last private-use plane, each an index into a table.
const FIRST_UNKNOWN: u32 = 0x10_0000;
const MOST_UNKNOWNS: usize = 0xFFF0;

pub fn is_unknown(c: char) -> bool {
    u32::from(c) >= FIRST_UNKNOWN
}

pub fn is_known(text: &str) -> bool {
    memchr::memchr(0xF4, text.as_bytes()).is_none()
}

/// Where an unknown piece of text came from.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Source {
    /// A file or folder from before the call, or the given part of it, read by that command.
    File {
        path: PathBuf,
        excerpt: Option<Arc<str>>,
        command: usize,
    },
    Download {
        host: Option<String>,
    },
    /// A credential that a program prints, such as "the password store".
    Credential(&'static str),
    /// The value of a variable whose name sounds secret.
    Variable(String),
    /// Every variable of the environment, which is fine to look at but not to send.
    Environment,
    /// What a commit holds.
    Revision,
    /// Takes a file's place without being an edit of it: zeroes, noise, an archive.
    Substitute,
    /// What a shell prints while it takes its commands from elsewhere.
    Shell,
    /// A file or listing that could not be read.
    Unread(Unanswered),
    /// The content of a file whose name came from such a one.
    UnlistedFile(Unanswered),
    /// Any item of a list that was too long to walk item by item.
    LongList,
}

type Compute = Rc<dyn Fn(&mut Machine) -> Option<String>>;

#[derive(Clone, Default)]
pub(super) struct Unknown {
    pub shown: String,
    pub sources: Vec<Source>,
    /// A variable that may not be set.
    pub may_be_empty: bool,
    /// The file from before the call of which this is the exact content.
    pub copy_of: Option<PathBuf>,
    /// Works the text out, should anything need it.
    pub compute: Option<Compute>,
}

#[derive(Clone, Default)]
pub(super) struct Input {
    /// `None` where nothing is piped in.
    text: Option<Rc<str>>,
    at: usize,
}

impl Input {
    pub fn of(text: &str) -> Self {
        Self { text: Some(text.into()), at: 0 }
    }

    pub fn left(&self) -> usize {
        self.text.as_ref().map_or(0, |text| text.len() - self.at)
    }
}

impl Machine<'_> {
    pub(super) fn add_unknown(&mut self, unknown: Unknown) -> String {
        if self.unknowns.len() < MOST_UNKNOWNS {
            self.unknowns.push(unknown);
        } else {
            self.past_limit("work with too many unknown values");
        }
        char::from_u32(FIRST_UNKNOWN + self.unknowns.len() as u32 - 1).into_iter().collect()
    }

    pub(super) fn unknown_at(&self, c: char) -> Option<&Unknown> {
        self.unknowns.get(u32::from(c).checked_sub(FIRST_UNKNOWN)? as usize)
    }

    pub(super) fn add_source(&mut self, piece: &str, source: Source) {
        let at = piece.chars().next().and_then(|c| u32::from(c).checked_sub(FIRST_UNKNOWN));
        if let Some(unknown) = at.and_then(|at| self.unknowns.get_mut(at as usize))
            && !unknown.sources.contains(&source)
        {
            unknown.sources.push(source);
        }
    }

    /// Notes that the verdict depends on which item of a long list the text is.
    pub(super) fn need_each_item(&mut self, text: &str) {
        if self.lists == Lists::Abridged && self.sources(text).contains(&Source::LongList) {
            self.lists = Lists::Insufficient;
        }
    }

    /// The file from before the call whose exact content the text is.
    pub fn original_of(&self, text: &str) -> Option<PathBuf> {
        self.sole_unknown(text)?.copy_of.clone()
    }

    /// The one unknown piece that makes up the whole text.
    pub(super) fn sole_unknown(&self, text: &str) -> Option<&Unknown> {
        self.unknown_at(text.strip_suffix('\n').unwrap_or(text).parse().ok()?)
    }

    /// Text of which nothing is known. Reasons call it `shown`.
    pub fn unknown(&mut self, shown: &str) -> String {
        self.add_unknown(Unknown { shown: shown.to_owned(), ..Unknown::default() })
    }

    pub fn unknown_from(&mut self, sources: Vec<Source>) -> String {
        self.add_unknown(Unknown { shown: "…".to_owned(), sources, ..Unknown::default() })
    }

    /// Unknown text that was made from these texts, and carries what they do.
    pub fn derive(&mut self, inputs: &[&str]) -> String {
        let sources = self.sources(&inputs.concat());
        self.unknown_from(sources)
    }

    /// Like [`Self::derive`], but [`Self::work_out`] can fill the text in.
    /// So `ls | head` lists nothing, and `ls | xargs rm` does.
    pub fn lazily(
        &mut self,
        inputs: &[&str],
        compute: impl Fn(&mut Machine) -> Option<String> + 'static,
    ) -> String {
        let (state, place, now) = (self.state.clone(), self.place.clone(), self.turn.now);
        let compute = Rc::new(move |m: &mut Machine| {
            let outer = (
                mem::replace(&mut m.state, state.clone()),
                mem::replace(&mut m.place, place.clone()),
                m.turn,
            );
            m.turn.now = now;
            let mut text = None;
            m.deeper(|m| text = compute(m));
            (m.state, m.place, m.turn) = outer;
            text
        });
        let sources = self.sources(&inputs.concat());
        self.add_unknown(Unknown {
            shown: "…".to_owned(),
            sources,
            compute: Some(compute),
            ..Unknown::default()
        })
    }

    /// What a function of the text gives, worked out only when it is needed.
    pub fn encoded(&mut self, text: &str, change: impl Fn(&str) -> Option<String> + 'static) -> String {
        let input = text.to_owned();
        self.lazily(&[text], move |m| {
            let text = m.work_out(&input);
            m.need_each_item(&text);
            // Lines with an unknown piece in them pass through, but one that is all unknown may be many.
            text.lines().all(|line| !line.starts_with(is_unknown)).then(|| change(&text)).flatten()
        })
    }

    /// Like [`Self::encoded`], for a change that picks parts. Where it is applied to a file that may
    /// hold secrets, only the parts that it picks count as read.
    pub fn filtered(&mut self, text: &str, change: impl Fn(&str) -> Option<String> + 'static) -> String {
        let mut sources = self.sources(text);
        for source in &mut sources {
            if let Source::File { path, excerpt, .. } = source
                && credential(path, None).is_some()
            {
                let of_files =
                    text.chars().all(|c| self.unknown_at(c).is_some_and(|unknown| unknown.copy_of.is_some()));
                let before = excerpt
                    .as_deref()
                    .map(str::to_owned)
                    .or_else(|| of_files.then(|| self.disk_text(path).ok()?).flatten());
                *excerpt = before.and_then(|text| change(&text)).map(Arc::from).or(excerpt.take());
            }
        }
        let filtered = self.encoded(text, change);
        if let Some(unknown) = self.unknowns.last_mut() {
            unknown.sources = sources;
        }
        filtered
    }

    /// The text with all that can be worked out filled in. Credentials stay unknown, and so traced.
    pub fn work_out(&mut self, text: &str) -> String {
        if is_known(text) {
            return text.to_owned();
        }
        let mut filled = String::new();
        for c in text.chars() {
            let Some(compute) = self.unknown_at(c).and_then(|unknown| unknown.compute.clone()) else {
                filled.push(c);
                continue;
            };
            let outer = self.doubt.take();
            let (piece, computed) = (c.to_string(), compute(self));
            let cause = self.doubt.take().filter(|_| computed.is_none());
            if let Some(cause) = &cause {
                self.add_source(&piece, Source::Unread(cause.clone()));
            }
            let piece = computed.unwrap_or(piece);
            self.doubt = outer.or_else(|| self.why_unread(&piece));
            filled += &piece;
        }
        filled
    }

    /// Like [`Self::work_out`], for code: the call is asked about if part of it could not be read.
    pub fn reveal(&mut self, text: &str) -> String {
        let text = self.work_out(text);
        self.need_each_item(&text);
        self.insist_on(&text, || "run text from a file".to_owned());
        text
    }

    /// The text as people should see it.
    pub fn show(&self, text: &str) -> String {
        if is_known(text) {
            return text.to_owned();
        }
        text.chars()
            .map(|c| self.unknown_at(c).map_or_else(|| c.to_string(), |unknown| unknown.shown.clone()))
            .collect()
    }

    pub fn sources(&self, text: &str) -> Vec<Source> {
        let mut seen = HashSet::new();
        let unknowns = (if is_known(text) { "" } else { text }).chars().filter_map(|c| self.unknown_at(c));
        // With repeats, the list would double each time that a text is joined to itself.
        unknowns.flat_map(|unknown| &unknown.sources).filter(|source| seen.insert(*source)).cloned().collect()
    }

    pub fn has_stdin(&self) -> bool {
        self.stdin.text.is_some()
    }

    /// What is piped or redirected in, which stays there to be read.
    pub fn peek_stdin(&self) -> Option<String> {
        self.stdin.text.as_ref().map(|text| text[self.stdin.at..].to_owned())
    }

    /// Reads what is piped or redirected in. `None` where nothing is.
    pub fn stdin(&mut self) -> Option<String> {
        let text = self.peek_stdin();
        self.stdin.at += self.stdin.left();
        text
    }

    /// Reads up to the delimiter. `None` at the end of the input.
    pub fn stdin_until(&mut self, delimiter: char) -> Option<String> {
        if self.stdin.at == 0
            && let Some(text) = self.peek_stdin()
        {
            let text = self.work_out(&text);
            let items: Vec<_> = text.split_terminator(delimiter).map(str::to_owned).collect();
            self.stdin = Input::of(&self.stand_in(&items).map_or(text, |item| format!("{item}{delimiter}")));
        }
        let text = self.stdin.text.clone().filter(|_| self.stdin.left() > 0)?;
        let item = text[self.stdin.at..].split_inclusive(delimiter).next()?;
        self.stdin.at += item.len();
        Some(item.trim_end_matches(delimiter).to_owned())
    }

    pub fn with_stdin(&mut self, text: &str, run: impl FnOnce(&mut Self)) {
        let outer = mem::replace(&mut self.stdin, Input::of(text));
        run(self);
        self.stdin = outer;
    }

    /// What `run` prints.
    pub fn capture(&mut self, run: impl FnOnce(&mut Self)) -> String {
        let outer = mem::take(&mut self.state.output);
        self.captures += 1;
        run(self);
        self.captures -= 1;
        mem::replace(&mut self.state.output, outer).text()
    }

    pub fn print(&mut self, text: &str) {
        self.printed = true;
        if text.is_empty() {
        } else if let Some(word) = self.diverted_output() {
            self.append(&word, text);
        } else if self.captures == 0 {
            self.flow(text, &Sink::Model);
        } else if self.fits(self.state.output.length + text.len()) {
            self.state.output.push(text);
        }
    }

    /// Whether a value of this many bytes is within the limit.
    pub fn fits(&mut self, bytes: usize) -> bool {
        let fits = bytes <= tollbar_model::limits::EVENT_BYTES;
        if !fits {
            self.give_up("build a text of more than 64 MB");
        }
        fits
    }

    /// Contacts a host, sends it the text, and returns its answer.
    pub fn exchange(&mut self, host: Option<&str>, sent: &str) -> String {
        let host = host.filter(|host| is_known(host)).map(str::to_lowercase);
        self.emit(Effect::Connect { host: host.clone() });
        self.flow(sent, &Sink::Network { host: host.clone() });
        self.unknown_from(vec![Source::Download { host }])
    }

    /// Notes that the text is run as code. Returns whether it was downloaded.
    pub fn runs_download(&mut self, code: &str) -> bool {
        let downloaded = |source| if let Source::Download { host } = source { Some(host) } else { None };
        let host = self.sources(code).into_iter().find_map(downloaded);
        if let Some(host) = &host {
            let host = host.as_deref().unwrap_or("the network");
            self.hazard(Hazard::RunDownload, format!("run code from {host} that no one has read"));
        }
        host.is_some()
    }

    pub(super) fn flow(&mut self, text: &str, sink: &Sink) {
        for source in self.sources(text) {
            match (source, sink) {
                (Source::File { path, excerpt, command }, _) => {
                    let command = if *sink == Sink::Model { command } else { self.command_index() };
                    self.plan
                        .steps
                        .push(Step { command, effect: Effect::Read { path, excerpt, sink: sink.clone() } });
                }
                (Source::Credential(what), Sink::Model) => {
                    self.hazard(Hazard::ShowCredential, format!("show {what}"))
                }
                (Source::Credential(what), Sink::Network { host })
                    if !host.as_deref().is_some_and(is_loopback) =>
                {
                    let host = host.as_deref().unwrap_or("a host");
                    self.hazard(Hazard::SendCredential, format!("send {what} to {host}"));
                }
                (Source::Environment, Sink::Network { host })
                    if !host.as_deref().is_some_and(is_loopback) =>
                {
                    let host = host.as_deref().unwrap_or("a host");
                    self.hazard(Hazard::SendCredential, format!("send the whole environment to {host}"));
                }
                (Source::UnlistedFile(cause), Sink::Network { host })
                    if !host.as_deref().is_some_and(is_loopback) =>
                {
                    self.cannot_inspect("send files to a host", &cause);
                }
                (Source::Shell, Sink::Network { .. }) => {
                    self.hazard(Hazard::RemoteShell, "hand a shell to a socket")
                }
                (Source::Variable(name), _) => self.emit_flow(Datum::Variable(name), sink),
                (Source::Environment, _) => self.emit_flow(Datum::Environment, sink),
                (Source::Credential(what), Sink::File(_)) => self.emit_flow(Datum::Credential(what), sink),
                (Source::Download { host }, Sink::File(_)) => self.emit_flow(Datum::Download { host }, sink),
                _ => {}
            }
        }
    }

    fn emit_flow(&mut self, datum: Datum, sink: &Sink) {
        self.emit(Effect::Flow { datum, sink: sink.clone() });
    }
}
