//! Finds the secrets in unpacked content, in windows that overlap so that none is cut in two.

use std::io::{self, Read};
use std::ops::Range;

use memchr::{memchr, memchr_iter, memmem};
use sha2::{Digest, Sha256};
use tollbar_archive::fill;
use tollbar_model::limits::secrets::{FINDINGS_PER_FILE, WINDOW_BYTES};
use tollbar_model::{digest, hex, text};
use tollbar_secrets::{LONGEST_SECRET, SecretFile, Setting, mask, redact, setting_of};

use super::lines::{Lines, Position};
use super::{Origin, Reading, ignored};
use crate::report::{Exemption, Extent, Finding, Region, SecretValue, Skip, with_member};
use crate::scanner::{Hit, is_general};

const EXCERPT_BYTES: usize = 60;
/// As much as git looks at to call a file binary.
const SNIFFED_BYTES: usize = 8000;

impl Reading<'_> {
    pub(super) fn windows(
        &mut self,
        member: Option<&str>,
        mut window: Vec<u8>,
        rest: &mut dyn Read,
    ) -> io::Result<()> {
        let name = member.map_or(self.origin.path, |member| member.rsplit('!').next().unwrap_or(member));
        let name = tollbar_archive::unpacked_name(name);
        let mut whole = SecretFile::recognize(name, &window).map(|file| (file, Sha256::new()));
        let (first, mut start, mut own_from) = (self.scan.findings.len(), Position { line: 1, column: 1 }, 0);
        loop {
            // A window answers for the secrets that start in `own`. The margins are their context.
            let is_last = window.len() < WINDOW_BYTES;
            let own = own_from..window.len() - if is_last { 0 } else { LONGEST_SECRET };
            self.scan.bytes += own.len() as u64;
            if let Some((_, hasher)) = &mut whole {
                hasher.update(without_white_space(&window[own.clone()]));
            }
            let setting = if is_binary(&window) { Setting::Binary } else { setting_of(name) };
            self.search(member, &window, own.clone(), setting, start);
            if self.scan.findings.len() > FINDINGS_PER_FILE {
                self.skip(None, Skip::TooManyFindings);
                break;
            } else if is_last {
                break;
            } else if self.scanner.is_out_of_time() {
                self.skip(None, Skip::OutOfTime);
                break;
            }
            start = Lines::new(&window, start).advance_to(own.end - LONGEST_SECRET);
            window.drain(..own.end - LONGEST_SECRET);
            own_from = LONGEST_SECRET;
            fill(&mut window, rest)?;
        }
        // A file is reported whole only if no line of it can be.
        match (whole, &mut self.scan.findings[first..]) {
            (Some((file, hasher)), []) => {
                let digest = hex(&hasher.finalize());
                let finding = self.scanner.whole_file(self.origin, member, file.kind.id(), file.line, digest);
                self.scan.findings.push(finding);
            }
            (Some(_), findings) => findings.iter_mut().for_each(|finding| finding.extent = Extent::File),
            (None, _) => {}
        }
        Ok(())
    }

    fn search(
        &mut self,
        member: Option<&str>,
        text: &[u8],
        own: Range<usize>,
        setting: Setting,
        start: Position,
    ) {
        let path = with_member(&String::from_utf8_lossy(self.origin.file), member);
        let hits = self.scanner.hits(&path, text, setting);
        if hits.is_empty() {
            return;
        }
        let mut lines = Lines::new(text, start);
        // Excerpts start after the previous secret. A finding also hides the hits that overlap it.
        let (mut shown_from, mut reported_to, mut exempt_to) = (0, 0, 0);
        for Hit { rule, secret, context } in hits {
            let lead_from = shown_from.min(secret.start);
            shown_from = shown_from.max(secret.end);
            let is_hidden = secret.start < reported_to || secret.end <= exempt_to && is_general(rule);
            if is_hidden || self.scan.findings.len() > FINDINGS_PER_FILE {
                continue;
            }
            let from = lines.advance_to(secret.start);
            let (line, mut is_marked) = lines.line();
            let mut ahead = lines.clone();
            let to = ahead.advance_to(secret.end);
            is_marked |= ahead.line().1;
            let lead = if setting == Setting::Binary {
                &[][..]
            } else {
                &text[line.start.max(lead_from)..secret.start]
            };
            let mut finding = with_value(blank(self.origin, member, rule), lead, &text[secret.clone()]);
            finding.line = from.line;
            let lines_above = match &context {
                Some(whole) => memchr_iter(b'\n', &text[whole.start.min(secret.start)..secret.start]).count(),
                // A value that stands alone on its line has its name on the line before.
                None => usize::from(!text[line.start..secret.start].iter().any(u8::is_ascii_alphanumeric)),
            };
            finding.region =
                Region { lines_above, column: from.column, end_line: to.line, end_column: to.column };
            let context =
                context.unwrap_or(line.start.max(secret.start.saturating_sub(EXCERPT_BYTES))..secret.end);
            finding.exemption = ignored(self.origin)
                .or_else(|| self.scanner.exemption(&finding, &text[context], &text[line]))
                .or(is_marked.then_some(Exemption::Marker));
            *if finding.exemption.is_some() { &mut exempt_to } else { &mut reported_to } = secret.end;
            if own.contains(&secret.start) {
                self.scan.findings.push(finding);
            }
        }
    }
}

pub fn blank(origin: Origin, member: Option<&str>, rule: &str) -> Finding {
    Finding {
        path: origin.path.to_owned(),
        file: origin.file.to_vec(),
        member: member.map(str::to_owned),
        commit: origin.commit.cloned(),
        rule: rule.to_owned(),
        ..Finding::default()
    }
}

pub fn whole_file(finding: Finding, line: usize, digest_of_file: String) -> Finding {
    Finding {
        line,
        region: Region { lines_above: 0, column: 1, end_line: line, end_column: 1 },
        excerpt: "the whole file is a secret".to_owned(),
        fingerprint: digest(format!("{} {}", finding.rule, finding.full_path())),
        secret: SecretValue { bytes: None, digest: digest_of_file, is_guessable: true },
        extent: Extent::File,
        ..finding
    }
}

fn with_value(finding: Finding, lead: &[u8], value: &[u8]) -> Finding {
    let rule = finding.rule.as_str();
    // A person may have chosen a password, also one that a header carries in base64, or a short value.
    let is_guessable = rule.contains("password")
        || rule == "authorization-header"
        || value.len() < if is_general(rule) { 32 } else { 20 };
    let secret =
        SecretValue { bytes: Some(value.to_vec()), digest: digest(without_white_space(value)), is_guessable };
    let excerpt = excerpt(lead, value);
    let fingerprint = if is_guessable { digest(format!("{rule} {excerpt}")) } else { secret.digest.clone() };
    Finding { excerpt, fingerprint, secret, ..finding }
}

fn without_white_space(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
}

/// A stray NUL does not make text binary.
fn is_binary(content: &[u8]) -> bool {
    let head = &content[..content.len().min(SNIFFED_BYTES)];
    let controls =
        || head.iter().filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace()).count();
    memchr(0, head).is_some() && controls() > 1 + head.len() / 100
}

fn excerpt(lead: &[u8], secret: &[u8]) -> String {
    let header = memmem::find(secret, b" KEY").filter(|_| secret.starts_with(b"BEGIN "));
    let masked = header
        .map_or_else(|| mask(secret), |end| format!("{} KEY ****", String::from_utf8_lossy(&secret[..end])));
    // Redacting comes before cutting, which could part a weak password from its name.
    let lead = String::from_utf8_lossy(&lead[lead.len().saturating_sub(8 * EXCERPT_BYTES)..]);
    let lead = redact(lead.trim_start());
    let start = lead.ceil_char_boundary(lead.len().saturating_sub(EXCERPT_BYTES));
    text::one_line(
        &format!("{}{}{masked}", if start > 0 { "…" } else { "" }, &lead[start..]),
        2 * EXCERPT_BYTES,
    )
}
