//! What belongs to a test and stands outside it: the loop that declares it, and the setup that runs before it.

use std::collections::HashMap;
use std::ops::Range;

use crate::outline::{Line, Test};

const SETUPS: &str = "beforeEach beforeAll before BeforeEach Before setup_method setUp asyncSetUp setup";

pub struct Blocks {
    /// For each line, the one that opens the block around it.
    heads: Vec<Option<usize>>,
    /// By the head of the block whose tests they prepare.
    setups: HashMap<Option<usize>, Vec<Range<usize>>>,
}

impl Blocks {
    pub fn of(lines: &[Line]) -> Self {
        let (mut heads, mut setups, mut open) =
            (Vec::new(), HashMap::<_, Vec<_>>::new(), Vec::<usize>::new());
        for (at, line) in lines.iter().enumerate() {
            open.truncate(open.partition_point(|outer| lines[*outer].indent < line.indent));
            heads.push(open.last().copied());
            if line.tokens.iter().take(2).any(|token| token.is(SETUPS)) {
                let body = at + 1 + usize::from(line.is_attribute());
                let length = lines.iter().skip(body).take_while(|inner| inner.indent > line.indent).count();
                setups.entry(heads[at]).or_default().extend((length > 0).then_some(at..body + length));
            }
            open.push(at);
        }
        Self { heads, setups }
    }

    pub fn setups(&self, test: &Test) -> impl Iterator<Item = Range<usize>> {
        let around =
            std::iter::successors(Some(self.heads[test.declaration]), |head| Some(self.heads[(*head)?]));
        around.filter_map(|head| self.setups.get(&head)).flatten().cloned()
    }

    /// The head of a loop that declares the test once for each case, with the cases that it spells out or skips.
    pub fn loop_around(&self, lines: &[Line], test: &Test) -> Option<Range<usize>> {
        let is_loop =
            |at: &usize| lines[*at].tokens.iter().any(|token| token.is("for each forEach each_pair"));
        let end = self.heads[test.declaration].filter(is_loop)?;
        let opens = |line: &Line| line.indent <= lines[end].indent && !line.code.starts_with([')', ']', '}']);
        let skips = lines[end + 1..].iter().take_while(|line| line.code.starts_with("next ")).count();
        Some(lines[..=end].iter().rposition(opens)?..end + 1 + skips)
    }
}
