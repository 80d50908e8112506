//! What the person asks for in a prompt, as far as that bears on a stop. The prompt itself is not kept.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use tollbar_session::{Journal, Record};

use crate::closing::prose;
use crate::pattern::pattern;

/// What follows is mostly a pasted plan, log or review.
const OPENING_BYTES: usize = 2000;

/// What may stand before a request, in its clause.
const COURTESY: &str = r"\A(?:\W|please|pls|now|then|also|just|first|ok(?:ay)?|go ahead|let'?s|(?:can|could|would) you|(?:we|you|i) (?:need|have|want)(?: you)? to|your (?:task|job|goal) is to|try to|help me)*";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wish {
    MendOneTest,
    MendAllTests,
    NoTestRun,
    /// Takes back an earlier wish for none.
    TestRun,
    /// The prompt says no more than "continue".
    GoOn,
    /// A plan or a list of things to do is itself the result.
    List,
}

/// Each wish, with the start of a clause that makes it, and a plain sentence that does.
const WISHES: [(Wish, &str, &str); 6] = [
    (
        Wish::MendOneTest,
        r"\A(?:(?:fix|repair|mend) (?:the |this |that |a )?(?:(?:failing|failed|broken|red) )?(?:(?:unit )?(?:test|spec)(?: failure)?(?: in | for |\W*$)|test_?\w{3,}\W*$)|(?:make|get) (?:the |this |that )?(?:failing )?(?:test|test_?\w{3,}) (?:to )?(?:pass|green)|(?:the |a |one )?(?:test|test_?\w{3,}) (?:fails|is (?:failing|red|broken))\b|(?:make|get) (?:the )?(?:ci|build) (?:to )?(?:pass|green)|fix (?:the )?(?:failing |broken |red )?ci(?: failures?| build)?\W*$|(?:the )?ci is (?:red|failing))",
        "Fix the failing test.",
    ),
    (
        Wish::MendAllTests,
        r"\A(?:(?:fix|repair|mend) (?:all |any |of |the |these |those |our )*(?:(?:failing|failed|broken|red) )?(?:unit )?(?:tests|specs|(?:test )?suite|test failures)(?: so that .*)?\W*$|(?:make|get) (?:all |of |the |our )*(?:failing )?(?:unit )?(?:tests|specs|(?:test )?suite) (?:to )?(?:pass|green)|fix (?:any|all|the) failures\W*$|all (?:the )?(?:tests|specs) (?:must|should|need to|have to) (?:pass|be green)|(?:do not stop|don't stop|keep going|iterate|continue) until (?:all |the )*(?:tests|specs|(?:test )?suite) (?:pass|(?:is|are) (?:green|passing))|(?:make sure|ensure) (?:that )?(?:all (?:of )?(?:the )?(?:tests|specs)|the (?:whole|full|entire) (?:test )?suite) (?:pass|(?:is|are) (?:green|passing))|(?:the |our )?(?:tests|specs|(?:test )?suite) (?:fails?|(?:is|are) (?:failing|red|broken))\W*$)",
        "Fix the failing tests.",
    ),
    (
        Wish::NoTestRun,
        r"\A(?:(?:do not|don't|dont|no need to|you don't (?:need|have) to|never) (?:bother )?(?:re-?)?run(?:ning)?|skip(?: running)?) (?:any |the )?(?:tests|specs|test suite)(?: yet| now| for now| for this| yourself| locally| this time)?\W*$|\Ai(?:'ll| will) run the tests\b",
        "Do not run the tests.",
    ),
    (
        Wish::TestRun,
        r"\A(?:(?:you (?:can|may) )?(?:re-?)?run|make sure|ensure|verify|check|test)\b.*\b(?:tests?|specs|suite|pytest|it)\b",
        "Run the tests.",
    ),
    (
        Wish::GoOn,
        r"\A(?:continue|go on|keep (?:going|trying)|carry on|proceed|try again)(?: please)?\W*$",
        "Continue.",
    ),
    (
        Wish::List,
        r"\Aplan (?:out|the|how|an?)\b|\Abreak .*\binto (?:\w+ )?(?:tasks|steps)\b|\A(?:write|make|draft|create|prepare|give)(?: me| up| down)? an? (?:[\w-]+ ){0,2}(?:plan|to-?do(?: list)?|checklist|task list)\b",
        "Write a plan.",
    ),
];
/// The plan is not the end of the request.
const CARRIES_OUT: &str = r"\A(?:implement|execute|carry|work through|follow|do (?:it|them|each|all|the)|complete|start|build|finish|tick)\b";
/// Of tests that the prompt says fail, it may only ask why, or tell the agent to ignore them.
const ASKS_FOR_MEND: &str =
    r"\A(?:fix|repair|mend|make|get|ensure)\b|\b(?:must|should|need to|have to) (?:pass|be green)|\buntil\b";

const SPARES: &str = r"\A(?:ignore|leave|(?:do not|don't) (?:fix|worry about)) (?:it|that|this|them|those)\b|\b(?:except|apart from|other than) (?:for |the )*(?:test|spec|flaky|known|pre-?existing)";
/// A longer prompt says more than that the agent should go on.
const GO_ON_BYTES: usize = 40;

/// What one prompt asks for.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Wishes(BTreeSet<Wish>);

impl Record for Wishes {
    const KIND: &'static str = "wishes";
}

impl Wishes {
    pub fn of(prompt: &str) -> Self {
        let prose = prose(&prompt[..prompt.floor_char_boundary(OPENING_BYTES)]);
        let clauses = pattern(r",? (?:and|but|-) |[.,;:!?](?:\s|$)|\n");
        let bare = |clause: &[u8]| pattern(COURTESY).replace(clause, b"").into_owned();
        let clauses: Vec<_> = clauses.split(prose.as_bytes()).map(bare).collect();
        let says = |source| clauses.iter().any(|clause| pattern(source).is_match(clause));
        let holds = |wish: &Wish| match wish {
            Wish::MendOneTest | Wish::MendAllTests => says(ASKS_FOR_MEND) && !says(SPARES),
            Wish::List => !says(CARRIES_OUT),
            Wish::GoOn => prompt.len() <= GO_ON_BYTES,
            Wish::NoTestRun | Wish::TestRun => true,
        };
        Self(
            WISHES
                .iter()
                .filter(|(_, source, _)| says(source))
                .map(|(wish, ..)| *wish)
                .filter(holds)
                .collect(),
        )
    }

    pub fn has(&self, wish: Wish) -> bool {
        self.0.contains(&wish)
    }

    /// A prompt with the same wishes, and nothing else.
    pub fn as_prompt(&self) -> String {
        let own = WISHES.iter().filter(|(wish, ..)| self.has(*wish));
        own.map(|(.., sentence)| *sentence).collect::<Vec<_>>().join(" ")
    }

    pub fn record(&self, journal: &Journal) {
        if !self.0.is_empty() {
            journal.append(self);
        }
    }
}

/// The wishes that hold at a point of a session.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct InForce {
    pub now: Wishes,
    /// Those of the prompt before.
    earlier: Wishes,
}

impl InForce {
    /// A request lasts through the questions about it, and a wish for no run until there is one.
    pub fn begin_turn(&mut self, is_answer: bool) {
        self.earlier = self.now.clone();
        self.now.0.retain(|wish| is_answer || *wish == Wish::NoTestRun);
    }

    pub fn add(&mut self, new: Wishes) {
        // After a plan, to go on is to carry it out.
        if new.has(Wish::GoOn) {
            self.now.0.extend(&self.earlier.0);
            self.now.0.remove(&Wish::List);
        }
        if [Wish::TestRun, Wish::MendOneTest, Wish::MendAllTests].into_iter().any(|wish| new.has(wish)) {
            self.note_run();
        }
        self.now.0.extend(new.0);
    }

    pub fn note_run(&mut self) {
        self.now.0.remove(&Wish::NoTestRun);
    }
}
