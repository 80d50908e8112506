//! Text hidden under one layer of base64 or hexadecimal.

use std::ops::Range;

use base64::Engine;
use base64::alphabet::{STANDARD, URL_SAFE};
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use crate::bytes::{is_base64, run};

/// The encoding of the shortest key.
const SHORTEST: usize = 24;
/// Tools that wrap their output do so at 60 columns or more.
const WRAPPED_LINE: usize = 60;

const LENIENT: GeneralPurposeConfig = GeneralPurposeConfig::new()
    .with_decode_allow_trailing_bits(true)
    .with_decode_padding_mode(DecodePaddingMode::Indifferent);
static ENGINES: [GeneralPurpose; 2] =
    [GeneralPurpose::new(&STANDARD, LENIENT), GeneralPurpose::new(&URL_SAFE, LENIENT)];

static IS_BASE64: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = is_base64(byte as u8);
        byte += 1;
    }
    table
};

/// Decodes standard or URL-safe base64.
pub fn decode(encoded: &[u8]) -> Option<Vec<u8>> {
    ENGINES.iter().find_map(|engine| engine.decode(encoded).ok())
}

/// Like [`decode`], but only if the result is text.
pub fn decode_text(encoded: &[u8]) -> Option<Vec<u8>> {
    let decoded = decode(encoded)?;
    let is_text = str::from_utf8(&decoded).is_ok() && !decoded.iter().any(|&byte| is_control(byte));
    is_text.then_some(decoded)
}

fn is_control(byte: u8) -> bool {
    byte.is_ascii_control() && !byte.is_ascii_whitespace()
}

/// Calls `visit` with each stretch of base64 or hexadecimal that stands for text, and with that text.
pub fn each_text(text: &[u8], mut visit: impl FnMut(Range<usize>, &[u8])) {
    let mut at = 0;
    while let Some(window) = text.get(at..at + SHORTEST) {
        // Looking from the window's end skips most of ordinary text unread.
        let gaps = match gaps_in(&window[SHORTEST - 8..]) {
            0 => gaps_in(window),
            near_end => near_end,
        };
        if gaps != 0 {
            at += SHORTEST - gaps.trailing_zeros() as usize;
            continue;
        }
        if at > 0 && text[at - 1] == b'\\' {
            at += 1;
            continue;
        }
        let prefix = if window.starts_with(b"0x") { 2 } else { 0 };
        let start = at + prefix;
        at += run(&text[at..], usize::MAX, |byte| IS_BASE64[usize::from(byte)]);
        let is_hex = decode_hex(&window[prefix..]).is_some_and(|head| is_plain_text(&head));
        if !is_hex && !opens_text(window) {
            continue;
        }
        let mut encoded = text[start..at].to_vec();
        let width = encoded.len();
        while let Some(line) = next_line(text, at, width).filter(|_| encoded.len().is_multiple_of(width)) {
            encoded.extend(&text[line.clone()]);
            at = line.end;
        }
        encoded.truncate(encoded.len() - usize::from(encoded.len() % 4 == 1));
        if let Some(decoded) = if is_hex { decode_hex(&encoded) } else { ENGINES[0].decode(&encoded).ok() } {
            visit(start..at + run(&text[at..], 2, |byte| byte == b'='), &decoded);
        }
    }
}

/// A bit for each byte that is not base64, with the last byte's lowest. A search would branch on each.
fn gaps_in(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |gaps, &byte| 2 * gaps + u32::from(!IS_BASE64[usize::from(byte)]))
}

fn opens_text(window: &[u8]) -> bool {
    let mut head = [0; SHORTEST / 4 * 3];
    ENGINES[0].decode_slice(window, &mut head).is_ok() && is_plain_text(&head)
}

fn is_plain_text(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte.is_ascii() && !is_control(byte))
}

fn decode_hex(digits: &[u8]) -> Option<Vec<u8>> {
    let digit = |byte| char::from(byte).to_digit(16);
    digits.as_chunks().0.iter().map(|&[high, low]| Some((digit(high)? << 4 | digit(low)?) as u8)).collect()
}

/// The line that carries on wrapped base64, which is as wide as the first or is the last.
fn next_line(text: &[u8], end: usize, width: usize) -> Option<Range<usize>> {
    if width < WRAPPED_LINE || !width.is_multiple_of(4) || !matches!(text.get(end), Some(b'\r' | b'\n')) {
        return None;
    }
    let start = end + run(&text[end..], 40, |byte| byte.is_ascii_whitespace());
    let length = run(&text[start..], width, is_base64);
    let ends_line = matches!(text.get(start + length), None | Some(b'\r' | b'\n' | b'=' | b'"' | b'\''));
    (length > 0 && ends_line).then_some(start..start + length)
}
