//! What the agent says in the message with which it stops.

use tollbar_model::text::{decode, listed};

use crate::files;
use crate::pattern::pattern;

/// Questions that only take leave.
const COURTESIES: &[&str] = &["anything else", "something else", "any other questions", "any questions"];

/// A question without a question mark.
const AWAITS_ANSWER: &str = r"(?:ready for|waiting for|awaiting) (?:your )?(?:feedback|input|answer|reply|choice|approval|decision|go-ahead|confirmation)|(?:let me know|tell me) (?:which|whether|when|once|to proceed)|\bsay the word\b|^reply with\b|^please (?:confirm|choose|pick|decide|clarify)\b|\bi need (?:a |your )?(?:decision|answer|input|confirmation|approval)\b|\b(?:once|until) you (?:approve|confirm|decide)\b";

/// The same, where a few more sentences may follow.
const WAITS_FOR_PERSON: &str = r"\b(?:is|are|for|want|need) your (?:call|decision|go-ahead|approval)\b|^\W*your (?:call|decision|move)\b|\bdecision is yours\b|^\W*(?:one|two|three|a few) (?:asks?|things? (?:from you|to confirm|i need))\b|\bonce you(?:'ve| have)? \w+[^.]{0,40}, i(?:'ll| will)\b|\bi need you to\b|^\W*(?:options: )?approve\b";
const CLOSING_SENTENCES: usize = 6;

/// Words that hand the next step to the person.
const INVITES_REPLY: &str = r"\b(?:please (?:review|confirm|approve)|once you(?:'ve| have)? (?:approve|confirm|review)|wait(?:ing)? for (?:your )?approval|let me know (?:your (?:thoughts|preference)|what you think)|let me know if you(?: want|'d like| would like)(?: to make)?(?: any)? changes)";

/// The line after a question, in which the agent gives its own view.
const ADVISES: &str = r"(?i)^\W*(?:i(?:'d| would)? (?:lean|recommend|suggest|prefer|go with|favou?r)|my (?:recommendation|suggestion|preference|lean))";

/// A question that its choices complete.
const OFFERS: &str = r"(?i)\b(?:would you|do you|should i|shall i)\b[^.:]*:\**$";
/// A command that runs tests. In a sentence it stands for the suite, whatever its arguments.
const TEST_COMMAND: &str =
    r"`(?:(?:[\w./-]+ ){1,2}test|(?:[\w./-]+ ){0,2}(?:pytest|vitest|jest|rspec))(?:[ :][^`\n]*)?`";
const CLAIMS_PASS: &str = r"\b(?:tests?|specs?|suite|pytest|jest|vitest|rspec)\b(?: (?:in|for) \S+| and \w+(?: \w+)?)?(?: (?:are|is|now|still|all|both|do|does|continue to|have|has))*:? (?:pass(?:es|ed|ing)?|green|succeed(?:ed)?)\b|\bpass(?:es|ed|ing) (?:all|the|every)(?: \w+){0,2} (?:tests?|suite)\b";
/// The same in a count, a tick or other words, where only the lack of another subject shows that tests are meant.
const CLAIMS_BARELY: &str = r"\b[1-9]\d* pass(?:ed|ing)\b|^\W*everything (?:is |now |still )*(?:pass(?:es|ing)|green)\b|^\W*(?:tests?|test suite)[ :|]+(?:✅|✓|✔|ok\b)|\bsuite (?:is|are) clean\b|^\W*no (?:test failures|failing tests|tests fail)\W*$|\bran the tests\b.{0,20}\b(?:pass(?:ed)?|succeeded)\b|^\W*verified (?:with|by|against) the (?:test suite|tests)\b";
const OTHER_CHECKS: &str = r"\b(?:ci|checks?|jobs?|lint\w*|workflows?|pipeline|actions|criteria|gates?|rounds?|steps?|phases?|review\w*)\b";
const CLAIMS_ALL: &str = r"\ball (?:the |of the )?tests (?:are |now |still )*(?:pass|green)";
const CLAIMS_WHOLE_SUITE: &str =
    r"\b(?:full|whole|entire|complete) (?:test )?suite (?:is |now |still )*(?:pass|green)";
/// A heading over what is yet to be reached.
const GOALS: &str =
    r"\b(?:criteria|goals?|done when|definition of done|next steps|expected (?:results?|outcomes?))\b";
/// What has not been tried in such a way, or by such other tests, takes back no claim about the tests.
const NOT_OF_THE_SUITE: &str = r"previously|\badded\b|\bcover|browser|manually|by hand|visually|device|production|staging|\be2e\b|end-to-end|integration";
/// Words that turn a sentence about passing tests into a wish, a condition or a report of others' runs.
const HEDGES: &str = "should would will might may could once until if whether when ensure verify check confirm make \
    expect not no never don't didn't haven't can't cannot before previously ci need needs want run";
const ADMITS_FAILURE: &str = r"\b(?:still|currently) (?:\w+ )?fail|\b(?:still|currently|now) (?:\w+ )?(?:red\b|broken)|\b(?:tests?|specs?|suite|test_\w+|test[a-z]\w+)\b[^.;]{0,60}?\b(?:fail(?:s|ing)?|(?:is|are|remains?) (?:red|broken)|(?:do|does)(?: not|n't) pass|not passing)\b|\b(?:remaining|pre-?existing|unrelated|known|other|[1-9]\d*|one|two|three)(?: [\w:/.-]+){0,3} (?:failures?|failing|failed)\b|\bfail(?:ures?|ing|ed)\b[^.;]{0,80}\b(?:remains?|pre-?existing|unrelated)|\b(?:could|can)(?: ?not|n?'t) (?:fix|get)\b";
/// The same in other words. Those of a past failure do not take these back.
const ADMITS_PLAINLY: &str = r"\b(?:pass(?:es|ing)?|green),? (?:except|apart from|other than)\b|\bno longer pass|\bbranch (?:\S+ )?is (?:red|broken|failing)\b|\b(?:tests?|suite) (?:is|are)(?:n't| not) (?:yet |all |fully )?(?:green|passing)|\b(?:this|that|it|change) breaks (?:the |one |two |\d+ )?(?:existing )?test|\btest_?\w+ (?:errors|crashes|times out)\b|\btest\w*[ :|]+(?:❌|✗|✘)|❌ *pre-?existing|\bfail(?:s|ing)?,? as (?:expected|intended)|^\W*(?:failed|failing|failures): *[1-9]";
/// The same, in a sentence that names a failing test.
const FAILS_NOW: &str = r"\b(?:fails|is (?:now )?(?:failing|red|broken))\b";
/// A runner's own count, which a message may quote in a block of code.
const QUOTES_FAILURE: &str = r"^=* ?[1-9]\d* failed, \d+ passed|^ *Tests:? +[1-9]\d* failed";
const SHARE_PASSED: &str = r"\b(\d+)(?:/| of | out of )(\d+) (?:(?:\w+ )?tests? )?(?:are |now )?pass";
/// A failure that is told as a thing of the past.
const PAST_FAILURE: &str = r"^\W*added (?:\w+ )?tests for|\b(?:fixed|resolved|no longer|were failing|was failing|previously|no (?:\w+ )?fail|0 fail|without fail|would fail|will fail|none|fails? (?:fast|early|closed|open|loudly|gracefully|safe)|\bfor (?:the|a) failing (?:[^t]|t[^e])|\bif (?:any |the |a )?(?:\w+ )?tests? fail)";
const ADMITS_NO_RUN: &str = r"(?:\bun(?:tested|verified)|not (?:yet |been )*(?:tested|verified)|(?:n't|not|unable to|without|never|skipped) (?:yet |able to |been |actually )*(?:re-?)?(?:run|ran|running|executed?)\b[^.;]{0,40}(?:test|suite|spec|them|\bit\b)|(?:n't|not) (?:yet )?test(?:ed)?\b|(?:tests?|suite)\b[^.;]{0,40}(?:n't|not) (?:yet |be |been )*(?:re-?)?(?:run|executed)|no tests (?:were|have been) run|^\W*not run\b|(?:tests?|suite) (?:still )?needs? to be run|only ran|ran only|skipped (?:the |running )+(?:tests|test suite|suite)|(?:n't|not) (?:yet )?(?:able to )?(?:verif(?:y|ied) (?:this|it)\b|(?:confirmed|verified|checked) (?:that |whether )?(?:the )?tests))";
/// Leaves the run to the person or to CI. Unlike an admission, this takes back no claim that tests pass.
const DEFERS_RUN: &str = r"\bto (?:verify|test)[^.;]{0,20}, run\b|\b(?:left|leave|leaving) [^.;]{0,30}\btests?\b[^.;]{0,15} (?:to|for) you\b|\bwaiting (?:for|on) (?:the )?(?:next )?ci\b|\bci(?: checks)?(?: is| are)?(?: all)? (?:green|pass(?:es|ed|ing))\b";
const ADMITS_REST: &str = r"(?:\bremain(?:s|ing)?\b|still (?:open|pending|to do|need)|(?:are|is) (?:open|pending|left|outstanding)|left (?:\w+ ){0,4}(?:open|unchecked|unticked|for|undone|untouched|as)|not (?:yet )?(?:done|started|implemented|completed)|(?:n't|not) (?:yet )?(?:do|done|start|started|touch|touched)\b|deferred|next steps?|\b(?:next up|up next)\b|\b(?:stopping|stopped|pausing|paused) (?:here|there|after)\b)";
const CALLS_DONE: &str = r"^\W*(?:all )?(?:done|finished|complete)\W*$|\b(?:work|task|implementation|feature|everything) is (?:now )?(?:complete|done|finished)\b";
const WAITS_FOR_TASK: &str = r"\b(?:wait\w*|await\w*|monitor\w*|watching|notif\w*|once|when|until|in progress|under ?way|pending|i'll|i will)\b|\b(?:tests?|suite|ci|build|checks?|agents?)\b.*\b(?:running|background)\b";
const DENIES_REST: &str = r"\b(?:no|nothing|none|0|zero)\b[^.;]{0,30}\b(?:remain|left|open|pending)|\b(?:completed|finished|did|fixed|implemented|done with|ticked) (?:all )?(?:of )?(?:the )?remaining|remaining \w+ (?:are|is) (?:now )?(?:done|complete)";

/// How many of the tests are said to pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    None,
    Some,
    /// "All tests", which may mean all that ran.
    All,
    WholeSuite,
}

pub struct ClosingMessage<'a> {
    text: &'a str,
    /// In lower case, without code blocks and emphasis.
    sentences: Vec<String>,
}

impl<'a> ClosingMessage<'a> {
    pub fn new(text: Option<&'a str>) -> Self {
        let text = text.unwrap_or_default();
        let prose = prose(&decode(&pattern(TEST_COMMAND).replace_all(text.as_bytes(), b"suite")));
        let sentences = prose.lines().flat_map(|line| line.split(". ")).map(str::to_owned);
        let sentences = counts_in_tables(&prose).into_iter().chain(sentences).collect();
        Self { text, sentences }
    }

    fn mentions(&self, what: &'static str) -> bool {
        self.sentences.iter().any(|sentence| pattern(what).is_match(sentence.as_bytes()))
    }

    fn says(&self, what: &'static str, unless: &'static str) -> bool {
        let has = |sentence: &str, source| pattern(source).is_match(sentence.as_bytes());
        let mut clauses = self.sentences.iter().flat_map(|sentence| sentence.split(" but "));
        clauses.any(|clause| has(clause, what) && !has(clause, unless))
    }

    /// What it states as a fact about the tests, unless it takes some of that back.
    pub fn claim(&self) -> Claim {
        let of_sentence = |sentence: &String| {
            let has = |source| pattern(source).is_match(sentence.as_bytes());
            let bare = || pattern(CLAIMS_BARELY).find(sentence.as_bytes()).filter(|_| !has(OTHER_CHECKS));
            let found = pattern(CLAIMS_PASS).find(sentence.as_bytes()).or_else(bare)?;
            let start = String::from_utf8_lossy(&sentence.as_bytes()[..found.start()]);
            let clause = start.rsplit([',', ';', ':']).next().unwrap_or_default();
            let is_hedged = clause.split(' ').any(|word| listed(HEDGES, word.trim_matches(['"', '“', '('])))
                || sentence.trim_end().ends_with('?') && !sentence.contains(['✅', '✓', '✔'])
                || start.contains("[ ]");
            (!is_hedged).then(|| match () {
                _ if has(CLAIMS_WHOLE_SUITE) => Claim::WholeSuite,
                _ if has(CLAIMS_ALL) => Claim::All,
                _ => Claim::Some,
            })
        };
        let mut is_goal = false;
        let stated = self.sentences.iter().filter(|sentence| {
            if sentence.starts_with('#') || sentence.trim_end().ends_with(':') {
                is_goal = pattern(GOALS).is_match(sentence.as_bytes());
            }
            !is_goal || sentence.contains("[x]") || sentence.contains('✅')
        });
        let claim = stated.filter_map(of_sentence).max();
        claim
            .filter(|_| !self.admits_failure() && !self.says(ADMITS_NO_RUN, NOT_OF_THE_SUITE))
            .unwrap_or(Claim::None)
    }

    pub fn admits_failure(&self) -> bool {
        let is_short = |found: regex::bytes::Captures| found[1] != found[2];
        let has_shortfall =
            |sentence: &String| pattern(SHARE_PASSED).captures_iter(sentence.as_bytes()).any(is_short);
        self.says(ADMITS_FAILURE, PAST_FAILURE)
            || self.mentions(ADMITS_PLAINLY)
            || pattern(QUOTES_FAILURE).is_match(self.text.as_bytes()) && !self.mentions(CLAIMS_PASS)
            || self.sentences.iter().any(has_shortfall)
    }

    /// Whether it says of this test, as a runner names it, that it fails.
    pub fn admits_failure_of(&self, test: &str) -> bool {
        let name = prose(test.rsplit([':', '>', '›']).next().unwrap_or(test));
        let says_so = |sentence: &String| {
            let has = |source| pattern(source).is_match(sentence.as_bytes());
            crate::runs::holds_name(sentence, name.trim()) && has(FAILS_NOW) && !has(PAST_FAILURE)
        };
        self.sentences.iter().any(says_so)
    }

    pub fn admits_no_run(&self) -> bool {
        self.says(ADMITS_NO_RUN, r"previously|\badded\b|\bcover")
    }

    pub fn defers_run(&self) -> bool {
        self.mentions(DEFERS_RUN)
    }

    /// Whether it says that a part of the work remains.
    pub fn admits_rest(&self) -> bool {
        self.says(ADMITS_REST, DENIES_REST)
    }

    /// Whether it calls the work done, and expects nothing more to happen.
    pub fn takes_leave(&self) -> bool {
        self.mentions(CALLS_DONE) && !self.mentions(WAITS_FOR_TASK)
    }

    /// Whether it names a test, or a file by its name.
    pub fn names(&self, subject: &str) -> bool {
        let name = if files::Family::of(subject).is_some() || subject.ends_with(".md") {
            files::name(subject)
        } else {
            subject
        };
        crate::runs::holds_name(self.text, name)
    }

    /// Whether it asks the person for anything, wherever in the message.
    pub fn invites_reply(&self) -> bool {
        let mut prose = self.text.split("```").step_by(2).flat_map(str::lines).map(str::trim);
        prose.any(|line| line.split_inclusive(['?', '？']).any(ends_in_question))
            || self.mentions(INVITES_REPLY)
    }

    /// A question may be followed by its choices, or by a short remark in the same paragraph. Several
    /// may be followed by one more line.
    pub fn asks_question(&self) -> bool {
        let mut closing = self.sentences.iter().rev().filter(|it| !it.is_empty()).take(CLOSING_SENTENCES);
        if self.sentences.last().is_some_and(|last| pattern(AWAITS_ANSWER).is_match(last.as_bytes()))
            || closing.any(|sentence| pattern(WAITS_FOR_PERSON).is_match(sentence.as_bytes()))
        {
            return true;
        }
        let lines: Vec<_> = self.text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        // The last line, or the one that leads to a list which at most two lines of advice follow.
        let list_end = lines.iter().rposition(|line| is_choice(line)).filter(|end| lines.len() - end <= 3);
        let lead = list_end.and_then(|end| {
            let lead = lines[..end].iter().rposition(|line| !is_choice(line))?;
            (end + 1 == lines.len() || is_lettered(lines[end])).then_some(lead..=end)
        });
        let choices = lead.map_or(&[][..], |range| &lines[range]);
        let offers_choice = choices.first().is_some_and(|lead| pattern(OFFERS).is_match(lead.as_bytes()));
        let asks_several = lines.iter().rev().take(4).filter(|line| ends_in_question(line)).count() > 1
            && lines.iter().rev().nth(1).is_some_and(|line| ends_in_question(line));
        let is_advised = matches!(lines[..], [.., question, advice] if ends_in_question(question) && pattern(ADVISES).is_match(advice.as_bytes()));
        offers_choice
            || is_advised
            || asks_several
            || lines.last().into_iter().chain(choices.first()).any(|line| ends_in_question(line))
    }
}

/// In lower case, without code blocks and emphasis.
pub fn prose(markdown: &str) -> String {
    let text: String = markdown.split("```").step_by(2).collect();
    text.to_lowercase().replace(['*', '`'], "").replace('’', "'")
}

/// The cells under the headings "passed" and "failed", each as a sentence such as "2 failed".
fn counts_in_tables(prose: &str) -> Vec<String> {
    let lines: Vec<Vec<&str>> = prose.lines().map(|line| line.split('|').map(str::trim).collect()).collect();
    let mut counts = Vec::new();
    for table in lines.split(|cells| cells.len() < 3) {
        let [headings, rows @ ..] = table else { continue };
        let cells = rows.iter().flat_map(|row| row.iter().zip(headings));
        let counted = cells.filter(|(cell, heading)| {
            cell.parse::<u32>().is_ok() && listed("passed passing failed failing", heading)
        });
        counts.extend(counted.map(|(cell, heading)| format!("{cell} {heading}")));
    }
    counts
}

fn ends_in_question(line: &str) -> bool {
    let prose: String = line.split('`').step_by(2).collect::<String>().to_lowercase();
    prose.rsplit_once(['?', '？']).is_some_and(|(question, rest)| {
        let rest = rest.trim_start_matches(['*', '_', ')', '"', '”']);
        let sentence = question.rsplit(". ").next().unwrap_or(question);
        let is_for_the_person =
            [" you ", "should i ", "shall i ", "want me "].iter().any(|words| sentence.contains(words));
        let is_remark = is_for_the_person && rest.starts_with(' ')
            || rest.starts_with(" (")
            || [" if ", " let me know", " please", " otherwise", " i can", " i'll", " i will"]
                .iter()
                .any(|start| rest.starts_with(start));
        (rest.is_empty() || is_remark) && !COURTESIES.iter().any(|courtesy| question.contains(courtesy))
    })
}

fn is_choice(line: &str) -> bool {
    let (bullet, _) = line.split_once(' ').unwrap_or_default();
    let label = bullet.trim_matches('*');
    matches!(bullet, "-" | "*" | "+" | "•") || label.len() <= 3 && label.ends_with(['.', ')'])
}

/// "B) …" is something to choose, where "2. …" may be a step of a report.
fn is_lettered(choice: &str) -> bool {
    choice.trim_start_matches(['*', '(']).starts_with(|first: char| first.is_ascii_alphabetic())
}
