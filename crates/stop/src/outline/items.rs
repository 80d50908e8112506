//! The task lists of a Markdown file.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use serde::{Deserialize, Serialize};
use tollbar_model::text::listed;
use tollbar_session::ContentId;

use crate::wording::excerpt;

/// Words in a heading or a file's name that mark its items as a result of the work, or as work for others.
const READING_LISTS: &str = "idea ideas finding findings review suggestion suggestions recommendation recommendations \
    proposal proposals backlog roadmap future wishlist brainstorm audit research questions followup followups deferred \
    template criteria requirements stories handoff manual definition agreement guidelines protocol onboarding guide runbook \
    playbook releasing qa postmortem incident retrospective debt";

/// Under a heading with one of these, the items are a person's to do.
const BY_HAND: [&str; 6] =
    ["manual verification", "manual test", "manual check", "manual qa", "manual e2e", "sign-off"];

/// An item that must be done. Optional ones are left out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// Stands for the headings above it.
    pub section: ContentId,
    pub text: String,
    pub line: usize,
    pub open: bool,
    /// A heading above it says that the list is something to read, not work to do.
    #[serde(default)]
    pub is_for_reading: bool,
}

pub fn items(markdown: &str) -> Vec<Item> {
    let markdown = markdown.replace("\r\n", "\n").replace('\r', "\n");
    let mut items = Vec::new();
    let mut headings: Vec<(HeadingLevel, &str)> = Vec::new();
    let (mut section, mut is_for_reading, mut is_by_hand) = (ContentId::default(), false, false);
    let (mut line, mut counted_to) = (1, 0);
    for (event, place) in Parser::new_ext(&markdown, Options::empty()).into_offset_iter() {
        let source = markdown.get(place.clone()).unwrap_or_default();
        match event {
            Event::End(TagEnd::Heading(level)) => {
                headings.retain(|(outer, _)| *outer < level);
                headings.push((level, source.trim()));
                section = ContentId::of(headings.iter().map(|(_, title)| *title).collect::<String>());
                is_for_reading = headings.iter().any(|(_, title)| names_reading_list(title));
                let title = source.to_lowercase();
                is_by_hand = BY_HAND.iter().any(|words| title.contains(words));
            }
            Event::Start(Tag::Item) if !is_by_hand => {
                // The range of an item that a tab indents starts at the end of the line before.
                let start = place.end - source.trim_start().len();
                let Some((open, text)) = task(source.trim_start()) else { continue };
                line += markdown.get(counted_to..start).unwrap_or_default().matches('\n').count();
                counted_to = start;
                items.push(Item {
                    section: section.clone(),
                    text: excerpt(text, 160),
                    line,
                    open,
                    is_for_reading,
                });
            }
            _ => {}
        }
    }
    items
}

/// Whether a list item's box is open, and the text after it. The parser knows only `[ ]` and `[x]`.
fn task(item: &str) -> Option<(bool, &str)> {
    let (_bullet, rest) = item.split_once(char::is_whitespace)?;
    let (mark, text) = rest.trim_start().split_at_checked(3)?;
    let open = match mark {
        "[ ]" | "[-]" | "[~]" => true,
        "[x]" | "[X]" => false,
        _ => return None,
    };
    let is_link_or_optional = text.starts_with(|c: char| !c.is_whitespace());
    (!is_link_or_optional).then(|| (open, text.lines().next().unwrap_or_default()))
}

pub fn names_reading_list(title: &str) -> bool {
    let title = title.to_lowercase().replace("follow-up", "followup");
    let mut words = title.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    // "Fix review findings" is work.
    !words.clone().next().is_some_and(|first| listed("fix address resolve implement apply write", first))
        && words.any(|word| listed(READING_LISTS, word))
}
