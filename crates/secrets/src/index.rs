//! Finds the places where a rule's literal stands, in one pass and with tables made at compile time.

use crate::detect::DETECTORS;
use crate::formats::MARKED;
use crate::shape::Class;

const ROWS: usize = MARKED.len() + DETECTORS.len();
const MOST_LITERALS: usize = 768;
const FILTER_BITS: u32 = 16;
const BLOCK: usize = 32;
const CHAIN_BITS: u32 = 12;

#[derive(Clone, Copy)]
struct Literal {
    /// An index into the formats, followed by the detectors.
    row: u16,
    /// Where its shape starts among the row's shapes.
    offset: u16,
    head: [u8; 3],
    /// How much of `head` is literal: 2 or 3.
    known: u8,
    /// The next literal in the chain. Zero ends it.
    next: u16,
}

struct Index {
    /// Whether three bytes may start a literal.
    filter: [bool; 1 << FILTER_BITS],
    /// The first literal for each two bytes.
    chains: [u16; 1 << CHAIN_BITS],
    literals: [Literal; MOST_LITERALS],
    used: usize,
}

static INDEX: Index = Index::build();

const fn hash(bytes: u32, bits: u32) -> usize {
    (bytes.wrapping_mul(0x9E37_79B1) >> (32 - bits)) as usize
}

/// Hashes the first three bytes. It takes four because one 32-bit load is faster than three byte loads.
const fn filter_slot(bytes: [u8; 4]) -> usize {
    hash(u32::from_le_bytes(bytes) << 8, FILTER_BITS)
}

const fn chain_of(head: [u8; 3]) -> usize {
    hash(u32::from_le_bytes([head[0], head[1], 0, 0]), CHAIN_BITS)
}

const fn shapes_of(row: usize) -> &'static [u8] {
    if row < MARKED.len() { MARKED[row].shapes } else { DETECTORS[row - MARKED.len()].literals }.as_bytes()
}

impl Index {
    const fn build() -> Self {
        let mut index = Self {
            filter: [false; _],
            chains: [0; _],
            literals: [Literal { row: 0, offset: 0, head: [0; 3], known: 0, next: 0 }; _],
            used: 1,
        };
        let mut row = 0;
        while row < ROWS {
            let shapes = shapes_of(row);
            let mut offset = 0;
            while offset < shapes.len() {
                if offset == 0 || shapes[offset - 1] == b'|' {
                    index.add(row, offset);
                }
                offset += 1;
            }
            row += 1;
        }
        index
    }

    const fn add(&mut self, row: usize, offset: usize) {
        let shapes = shapes_of(row);
        let mut at = offset;
        if shapes[at] == b'{' {
            while shapes[at] != b'}' {
                at += 1;
            }
            at += 1;
        }
        let head = [shapes[at], shapes[at + 1], shapes[at + 2]];
        assert!(head[1] != b'{', "a shape's first literal needs two characters");
        let known = if head[2] == b'{' { 2 } else { 3 };
        if known == 3 {
            self.admit(head);
        } else {
            let class = Class::of(shapes.split_at(at + 2).1);
            let mut third = 0;
            while third < 128 {
                if class.holds(third) {
                    self.admit([head[0], head[1], third]);
                }
                third += 1;
            }
        }
        let next = self.chains[chain_of(head)];
        self.literals[self.used] = Literal { row: row as u16, offset: offset as u16, head, known, next };
        self.chains[chain_of(head)] = self.used as u16;
        self.used += 1;
    }

    const fn admit(&mut self, head: [u8; 3]) {
        self.filter[filter_slot([head[0], head[1], head[2], 0])] = true;
    }
}

/// Calls `visit` with a position, a row and the row's shapes from the one that may start there.
pub fn each_candidate(text: &[u8], mut visit: impl FnMut(usize, usize, &'static [u8])) {
    for start in (0..text.len()).step_by(BLOCK) {
        // A block of a fixed length lets the compiler unroll the search.
        let mut places = match text[start..].first_chunk::<{ BLOCK + 3 }>() {
            Some(block) => admitted(block),
            None => admitted(&text[start..]),
        };
        while places != 0 {
            let at = start + places.trailing_zeros() as usize;
            places &= places - 1;
            let head = [text[at], text[at + 1], text[at + 2]];
            let mut link = INDEX.chains[chain_of(head)];
            while link != 0 {
                let literal = &INDEX.literals[usize::from(link)];
                if literal.head[..2] == head[..2] && (literal.known == 2 || literal.head[2] == head[2]) {
                    let row = usize::from(literal.row);
                    visit(at, row, &shapes_of(row)[usize::from(literal.offset)..]);
                }
                link = literal.next;
            }
        }
    }
}

/// A bit for each place where a literal may start. This is the hot loop of every scan, and has no branch.
#[inline(always)]
fn admitted(block: &[u8]) -> u32 {
    let slots = block.array_windows().rev().map(|&bytes| filter_slot(bytes));
    slots.fold(0, |places, slot| 2 * places + u32::from(INDEX.filter[slot]))
}
