//! What the gate objects to, and how it says so.

use tollbar_model::rules::Rule;
use tollbar_model::{limits, text};
use tollbar_session::ContentId;

/// Outside text that is fit to store and to show: on one line, short, and without secrets.
pub fn excerpt(outside: &str, most: usize) -> String {
    // Cutting a secret short would hide it from the scanner, so the first cut is generous.
    let start = &outside[..outside.floor_char_boundary(4096)];
    text::one_line(&tollbar_secrets::redact(start), most)
}

/// One thing that is not done, or not known.
#[derive(Debug, Clone)]
pub struct Concern {
    pub rule: &'static Rule,
    /// A clause without a full stop.
    pub summary: String,
    /// The tests, files or items, of which as many are shown as there is room for.
    pub details: Vec<String>,
    /// Whole sentences for the agent.
    pub next: String,
    /// Tells whether it is still the same trouble, so it leaves out what others can change.
    pub identity: Vec<String>,
    /// What it is about. At a later prompt, it is raised again only if this or its identity is new.
    pub content: ContentId,
    pub insistence: Insistence,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Insistence {
    Always,
    /// Blocks until the agent has been told of each part of its identity, and is a note from then on.
    Once,
    /// The agent has claimed the opposite, so nothing that it says or was told before excuses it.
    AgainstClaim,
    /// Only `tollbar status` and a review raise it: it was open at an earlier prompt and the session has not
    /// touched that code since.
    Settled,
    /// A note for the person, once in a session.
    LeftToPerson,
    /// The agent has told the person itself, which is all that is asked.
    Disclosed,
}

impl Concern {
    pub fn new(rule: &'static Rule, summary: impl Into<String>, details: Vec<String>) -> Self {
        Self {
            rule,
            summary: summary.into(),
            identity: details.clone(),
            details,
            next: rule.next.into(),
            content: ContentId::default(),
            insistence: Insistence::Always,
        }
    }

    pub fn once(self) -> Self {
        Self { insistence: Insistence::Once, ..self }
    }

    fn line(&self, most_details: usize, reader: Reader) -> String {
        let mut line = format!("\n- {} ({})", self.summary, self.rule.id);
        if !self.details.is_empty() {
            line += &format!(": {}", self.details[..self.details.len().min(most_details)].join("; "));
        }
        if self.details.len() > most_details {
            line += &format!("; and {} more", self.details.len() - most_details);
        }
        if !line.ends_with(['.', '…']) {
            line.push('.');
        }
        if reader == Reader::Agent { format!("{line} {}", self.next) } else { line }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    Agent,
    Person,
}

/// Every concern in one message. Details give way where room is short.
pub fn message(opening: &str, concerns: &[Concern], reader: Reader) -> String {
    let with =
        |most| concerns.iter().fold(opening.to_owned(), |all, concern| all + &concern.line(most, reader));
    let room = limits::REASON_CHARS + limits::REASON_CHARS / 2 * concerns.len().saturating_sub(1);
    let fitting = (2..=16).rev().map(with).find(|message| message.chars().count() <= room);
    fitting.unwrap_or_else(|| with(1))
}
