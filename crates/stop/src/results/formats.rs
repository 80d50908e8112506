//! How each runner words its results. A new runner is one entry here.

use Sign::*;

use crate::files::Family;

pub struct Format {
    pub family: Family,
    /// The output holds at least one of these, or no pattern is compiled.
    pub marks: &'static [&'static str],
    /// It sums up each binary, package or module by itself, or passes apart from failures.
    pub in_parts: bool,
    pub message_lines: usize,
    /// The line that would show a failure. A search of the output that drops it proves no pass.
    pub failure_line: &'static str,
    pub signs: &'static [(Sign, &'static str)],
}

/// What a pattern's match means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    /// The groups hold counts, which are summed over all matches.
    Counts,
    /// The start of a summary whose later lines may look green after a failure.
    Opens,
    /// Tests passed, where there are no counts.
    Passed,
    /// A test, or a set of them, failed.
    Failed,
    /// Something failed, though the output no longer shows what.
    EndsRed,
    /// The run succeeded, which is a pass unless there were no tests.
    Succeeded,
    NoTests,
    /// The output ends in the middle of the run.
    Unfinished,
    /// The last part of a run that is reported in parts.
    Finished,
    /// The run ended at a failure, and left tests untried.
    StoppedEarly,
    /// A filter left tests out.
    Narrowed,
    /// The group is a file whose tests ran.
    File,
    /// The groups name failing tests, one to a line, and a message follows. Of a format's patterns,
    /// the first that matches is used.
    Name,
    /// The group is the name of a test, and a better message follows.
    Detail,
    /// The groups hold an error that is no test's.
    Broken,
}

const fn format(
    family: Family,
    failure_line: &'static str,
    marks: &'static [&str],
    signs: &'static [(Sign, &str)],
) -> Format {
    Format { family, marks, in_parts: false, message_lines: 3, failure_line, signs }
}

const LIBTEST: Format = format(
    Family::Rust,
    "test result: FAILED. 1 passed; 1 failed; 0 ignored",
    &["test result:", "running ", "FAILED", "error", "cargo test: "],
    &[
        // The digest that rtk prints.
        (Counts, r"^cargo test: (\d+ passed.*) \(\d+ suites?, "),
        (Counts, r"^test result: \w+\. (.*)"),
        (Name, r"^test (.+) \.\.\. FAILED$"),
        (Name, r"^failures:\n((?:    .+\n)+)"),
        (Name, r"^---- (.+) stdout ----$"),
        (Detail, r"^thread '(.+)' (?:\(\d+\) )?panicked at "),
        (Detail, r"^---- (.+) stdout ----$"),
        (Failed, r"^error: (?:doc)?test failed"),
        (Broken, r"^(error(?:\[\w+\])?: .+)\n +--> (.+)"),
        (Broken, r"^(error: could not compile .+)|^ +(process didn't exit successfully: .*signal.*)"),
        (Narrowed, r"; [1-9]\d* filtered out"),
        (Finished, r"^ +Doc-tests (?s:.*)^test result: "),
        (
            Unfinished,
            r"^running \d+ tests?\n(?:test .* \.\.\. .*\n|[.i]+.*\n)*\s*(?:Running|Doc-tests|running \d)",
        ),
        (Unfinished, r"^running \d+ tests?\n(?:test .* \.\.\. .*\n?|[.i]+.*\n?)*\s*\z"),
    ],
);

const NEXTEST: Format = format(
    Family::Rust,
    "     Summary [ 0.1s] 2 tests run: 1 passed, 1 failed",
    &["Summary [", "FAIL ["],
    &[
        (Counts, r"^ +Summary \[.*\] \d+(?:/\d+)? tests? run: (.*)"),
        (Name, r"^ +(?:TRY \d+ )?(?:FAIL|TIMEOUT|SIG[A-Z]+|ABORT) \[.*?\] (?:\(.*?\) )?\S+ (.+)$"),
        (Detail, r"^ *thread '(.+)' (?:\(\d+\) )?panicked at "),
    ],
);

const PYTEST: Format = format(
    Family::Python,
    "=== 1 failed, 1 passed in 0.1s ===",
    &[
        "passed",
        "failed",
        "skipped",
        "deselected",
        " error",
        "no tests ran",
        "collected 0",
        "FAILED ",
        "ERROR ",
        "KeyboardInterrupt",
        "[100%]",
    ],
    &[
        (
            Counts,
            r"^=* ?(\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?)(?:, \d+ [a-z ]+?)*) in [\d.]+ ?s",
        ),
        (Name, r"^(?:FAILED|ERROR) (\S+\.py(?:::.+?)?)(?: - |$)"),
        (Name, r"^_{2,} (?:ERROR collecting |ERROR at \w+ of )?(\S.*?) _{2,}$"),
        (
            Detail,
            r"^_{2,} (?:ERROR collecting |ERROR at \w+ of )?(\S.*?) _{2,}\n(?:(?:[^_\n].*|_ .*)?\n)*?E +",
        ),
        (Unfinished, r"^!+ (?:KeyboardInterrupt|_pytest\.outcomes\.Exit)"),
        (StoppedEarly, r"^!+ (?:stopping after|Interrupted|xdist\S+Interrupted)"),
        (Narrowed, r"\b\d+ deselected"),
        (File, r"^(\S+\.py)(?: [.sxX]+|::\S+ PASSED)"),
        (Succeeded, r"\A(?:[.sx]+ +\[ *\d+%\]\n)*[.sx]*\.[.sx]* +\[100%\]$"),
        (NoTests, r"^=* ?no tests ran in |^collected 0 items$"),
    ],
);

const UNITTEST: Format = format(
    Family::Python,
    "FAILED (failures=1)",
    &["Ran ", "FAILED ("],
    &[
        (Counts, r"^Ran (\d+ tests?) in [\d.]+s\n+(?:OK|NO TESTS RAN|FAILED)"),
        (Counts, r"^(?:OK|FAILED) \(([a-z ]+=\d+.*)\)$"),
        (Name, r"^(?:FAIL|ERROR): (\S+ \(.+\)).*\n(?:(?:.+\n){1,3}?Traceback.*\n(?: .*\n)*)?"),
    ],
);

const JEST: Format = format(
    Family::JavaScript,
    "Tests: 1 failed, 1 passed, 2 total",
    &["Tests:", "● ", "No tests found"],
    &[
        (Counts, r"(?:^| )Tests: +(.*\d+ total)"),
        (Opens, r"Test Suites: "),
        (Failed, r"(?:^| )Test Suites: +\d+ failed"),
        (EndsRed, r"^ ?FAIL \S+\.[cm]?[jt]sx?(?: \(.*\))?$"),
        (Broken, r"^ +● (Test suite failed to run)\n+ *(.+)"),
        // Any heading but `Console`, under which Jest lists what tests have logged.
        (Name, r"^ +● (.+ › .+|[^C\n].*|C[^o\n].*|Co[^n\n].*)$"),
        (Name, r"^ +✕ (.+?)(?: \(\d+ m?s\))?$"),
        (Narrowed, r"^Ran all test suites (?:matching|with tests|related|within)"),
        (File, r"^ ?PASS +(\S+)"),
        (NoTests, r"^No tests found"),
    ],
);

const VITEST: Format = format(
    Family::JavaScript,
    " Tests  1 failed | 1 passed (2)",
    &["Test Files ", " Tests ", "FAIL ", "No test files found"],
    &[
        (Counts, r"(?:^| )Tests +(\d+ [a-z]+.*) \(\d+\)$"),
        (Opens, r"Test Files "),
        (Failed, r"(?:^| )Test Files +\d+ failed"),
        (Broken, r"^ +(Errors +\d+ errors?)$"),
        (Name, r"^ *FAIL +(\S.* (?:>|\[) .+)$"),
        (File, r"^ ✓ +(\S+) \(\d+ tests?"),
        (NoTests, r"No test files found"),
    ],
);

const MOCHA: Format = format(
    Family::JavaScript,
    "  1 failing",
    &[" passing", " failing", "\"passes\": "],
    &[
        (Counts, r#"^ +"(passes": \d+),\n.*\n +"(failures": \d+)"#),
        (Counts, r"(?:^| ) (\d+ (?:passing|failing|pending))(?: \(.*\))?$"),
        (Name, r"^  \d+\) (.+)\n(?: {5,}(.+)\n)??(?: {5,}(.+)\n)??(?: {5,}(.+)\n)?? {5,}(.+):$"),
        (Name, r"^  \d+\) (.+):$"),
    ],
);

/// TAP, and node:test, whose other reporter ends in the same counts.
const TAP: Format = format(
    Family::Any,
    "# fail 1",
    &["1..", "not ok", "# pass", "ℹ "],
    &[
        (Counts, r"^(?:#|ℹ) ((?:pass|fail|cancelled) +\d+)$"),
        (Name, r"^✖ (.+) \([\d.]+ms\)\n  +"),
        (Name, r"^ *not ok(?: \d+)?(?: -)? ((?:[^#\n\\]|\\.)+)(?:# time.*)?$"),
        (Detail, r"^ *not ok \d+ - (.+)\n +---\n(?:.*\n){0,5}? +(?:error|message): (?:[|>]-?)?"),
        (Failed, r"^not ok(?: \d+)?$"),
        (Broken, r"^(Bail out!.*)"),
        (Passed, r"^ok\b[^#\n]*$(?s:.*)^1\.\.[1-9]\d*$|^1\.\.[1-9]\d*$(?s:.*)^ok\b[^#\n]*$"),
        (NoTests, r"^1\.\.0\b"),
    ],
);

const GO: Format = format(
    Family::Go,
    "FAIL\tpackage",
    &["ok ", "ok\t", "FAIL", "[no test"],
    &[
        (Passed, r"^ok[ \t]+\S+[ \t]+(?:\(cached\)|[\d.]+s)(?:[ \t]+coverage: [^\[\n]*)?$"),
        (Failed, r"^FAIL[ \t]+\S+[ \t]+[\d.]+s$"),
        (Name, r"^ *--- FAIL: (\S+) \(.*\)\n"),
        (Detail, r"^=== RUN +(\S+)\n +"),
        (Broken, r"^# \S+.*\n(\S+\.go:\d+:.+)(?s:.*)^FAIL[ \t]+\S+ \[\w+ failed\]$"),
        // A path in a package's place was mistyped, and says nothing of the code.
        (Broken, r"^(FAIL[ \t]+[^.\s]\S* \[\w+ failed\])$"),
        (EndsRed, r"^(?:ok|\?) *\t.*\nFAIL$"),
        (Unfinished, r"^FAIL$"),
        (File, r"^ok[ \t]+(\S+)[ \t]"),
        (NoTests, r"\[no test(?: files|s to run)\]"),
    ],
);

const MAVEN: Format = format(
    Family::Jvm,
    "[ERROR] Tests run: 2, Failures: 1, Errors: 0",
    &["Tests run:", "BUILD SUCCESS", "BUILD FAILURE"],
    &[
        (Counts, r"(Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+)(?:, Flakes: \d+)?$"),
        (Name, r"^\[ERROR\]   ([\w$]+[.>][^\s:]+)(?::\S+)?(?: |$)"),
        (Name, r"^(?:\[ERROR\] )?(\S+) +(?:-- )?Time elapsed: .*<<< (?:FAILURE|ERROR)!$"),
        (Failed, r"^\[\w+\] BUILD FAILURE$"),
        (Broken, r"^\[ERROR\] COMPILATION ERROR.*\n.*\n\[ERROR\] (.+)"),
        (NoTests, r"^\[INFO\] (?:No tests to run|Tests are skipped)\.$"),
        (Succeeded, r"^\[INFO\] BUILD SUCCESS$"),
        (Finished, r"^\[INFO\] BUILD SUCCESS$"),
    ],
);

const GRADLE: Format = format(
    Family::Jvm,
    "BUILD FAILED",
    &["BUILD SUCCESSFUL", "BUILD FAILED", " completed, ", " FAILED"],
    &[
        (Counts, r"^(\d+ tests? completed, .*)"),
        (Name, r"^(\S.* > .+) FAILED$"),
        (Failed, r"^BUILD FAILED"),
        (Broken, r"^(\S+\.java:\d+: error: .+)|^e: (.+)"),
        (Passed, r":test(?:\w*UnitTest)?(?: UP-TO-DATE| FROM-CACHE)?$(?s:.*)^BUILD SUCCESSFUL"),
        (NoTests, r":test (?:NO-SOURCE|SKIPPED)$"),
        (Succeeded, r"^BUILD SUCCESSFUL"),
    ],
);

const RSPEC: Format = format(
    Family::Ruby,
    "2 examples, 1 failure",
    &[" example"],
    &[
        (Counts, r"^(\d+ examples?, \d+ failures?.*)"),
        (Name, r"^rspec \S+ # (.+)$"),
        (Detail, r"^  \d+\) (.+)\n +Failure/Error:"),
    ],
);

const MINITEST: Format = format(
    Family::Ruby,
    "2 runs, 2 assertions, 1 failures",
    &[" assertions, "],
    &[
        (Counts, r"^(\d+ (?:runs|tests)), \d+ assertions, (.*)"),
        (Name, r"(?:Failure|Error):\n(\S+#.+?)(?: \[.*\])?:$"),
    ],
);

const DOTNET: Format = format(
    Family::Dotnet,
    "Failed!  - Failed: 1, Passed: 1",
    &["Passed", "Failed", "Test summary:", "Test run summary:", "No test ", ": error ", ".dll ("],
    &[
        (Counts, r"^(?:Passed|Failed|Skipped)! +- (Failed: +\d+, Passed: +\d+)"),
        (Counts, r"^Test summary: (.*)"),
        (Counts, r"^Test run summary: .*\n +total: \d+\n +(failed: \d+)\n +(succeeded: \d+)"),
        (Counts, r"^Total tests: \d+\n(?: +(Passed: \d+)\n)?(?: +(Failed: \d+))?"),
        // In every language the summary counts the failed, the passed and the skipped tests, in that order.
        (Failed, r"^[^!\n]+! +\S+ [^:\n]+: +[1-9]\d*(?:[^:\n]+: +\d+){3}.*\.dll \("),
        (Passed, r"^[^!\n]+! +\S+ [^:\n]+: +0[^:\n]+: +[1-9]\d*(?:[^:\n]+: +\d+){2}.*\.dll \("),
        (Name, r"^ +Failed (.+) \[.*\]\n(?: +Error Message:)?"),
        (Broken, r"^(\S.*: error (?:CS|FS|BC|MSB)\d+: .+)"),
        (NoTests, r"^No test (?:is available|matches)"),
    ],
);

const BUN: Format = format(
    Family::JavaScript,
    " 1 fail",
    &[" fail\n", "(fail) ", "No tests found!", "did not match any test files"],
    &[
        (
            Counts,
            r"^ *(\d+ pass)\n(?: *\d+ [a-z ]+\n)*? *(\d+ fail)$(?:\n *(\d+ errors?)$)?|\A *(\d+ fail)\n(?: *(\d+ errors?)\n)?(?:.*\n){0,2}Ran (\d+ tests?) across",
        ),
        (Name, r"^\(fail\) (.+?)(?: \[[\d.]+m?s\])?$"),
        (Narrowed, r"^ *\d+ filtered out$"),
        (StoppedEarly, r"^Bailed out after"),
        (NoTests, r"^No tests found!|did not match any test files"),
    ],
);

const DENO: Format = format(
    Family::JavaScript,
    "FAILED | 1 passed | 1 failed",
    &["ok | ", "FAILED | ", "No test modules found"],
    &[
        (Counts, r"^(?:ok|FAILED) \| (\d+ passed)(?: \(.*?\))? \| (\d+ failed)"),
        (Name, r"^(.+) => \S+:\d+:\d+$"),
        (Narrowed, r"\| \d+ filtered out"),
        (NoTests, r"^error: No test modules found"),
    ],
);

const PLAYWRIGHT: Format = format(
    Family::JavaScript,
    "  1 failed",
    &["  1 failed\n", " failed\n    ", " passed (", "Error: No tests found"],
    &[
        (Counts, r"^(?:  |\A)(\d+ passed) \([\d.]+m?[smh]\)$|^  (\d+ failed)$"),
        (Name, r"^  \d+\) (?:\[.+?\] › )?\S+:\d+:\d+ › (.+?)(?: (?:─)*)?$"),
        (Opens, r"\n\n(?:  \d+ (?:flaky|skipped)\n(?:    .*\n)*)*  \d+ passed |^Running \d+ tests? using"),
        (Unfinished, r"^  \d+ (?:interrupted|did not run)$"),
        (NoTests, r"^Error: No tests found"),
    ],
);

const PHPUNIT: Format = format(
    Family::Php,
    "Tests: 2, Assertions: 2, Failures: 1.",
    &["OK (", ", Assertions: ", "No tests executed!"],
    &[
        (Counts, r"^OK \((\d+ tests?), \d+ assertions?\)|^(Tests: \d+), Assertions: \d+(.*)\.$"),
        (Name, r"^(?:There w(?:as|ere) \d+ (?:failure|error)s?:\n\n1|[2-9]|\d\d+)\) (\S+::.+)$"),
        (NoTests, r"^No tests executed!"),
    ],
);

const EXUNIT: Format = format(
    Family::Elixir,
    "2 tests, 1 failure",
    &[" failure", "There are no tests to run", "== Compilation error"],
    &[
        (Counts, r"^((?:\d+ (?:tests?|doctests?|propert(?:y|ies)), )+\d+ failures?(?:, \d+ [a-z]+)*)$"),
        (Name, r"^ +\d+\) (?:test|doctest|property) (.+ \([A-Z][\w.]*\))\n.*$"),
        (Broken, r"^== (Compilation error in file .+) ==$"),
        (NoTests, r"^There are no tests to run"),
    ],
);

const CTEST: Format = format(
    Family::Any,
    "50% tests passed, 1 tests failed out of 2",
    &["% tests passed", "No tests were found!!!"],
    &[
        (Counts, r"^\d+% tests passed, ([1-9]\d*(?: tests?)? failed) out of \d+"),
        (Passed, r"^100% tests passed(?:, 0 tests failed)? out of [1-9]"),
        (Name, r"^\s+\d+ - (.+) \((?:Failed|Timeout|SEGFAULT|Not Run|[\w ]*aborted)\)"),
        (NoTests, r"^No tests were found!!!"),
    ],
);

/// XCTest and Swift Testing, which `swift test` runs one after the other.
const SWIFT: Format = format(
    Family::Swift,
    "Executed 2 tests, with 1 failure. Test run with 2 tests failed",
    &["Executed ", "Test run with "],
    &[
        (
            Counts,
            r"^Test Suite '(?:All|Selected) tests' \w+ .*\n\s*Executed (\d+ tests?), with (?:(\d+ tests? skipped) and )?(\d+ failures?)|Test run with (\d+ tests?)(?: in \d+ suites?)? passed",
        ),
        (Failed, r"Test run with \d+ tests?(?: in \d+ suites?)? failed"),
        (Name, r"^Test Case '(.+)' failed|^\S+ Test (.+?) recorded an issue at \S+"),
        (Narrowed, r"^Test Suite 'Selected tests'"),
    ],
);

/// Its own verdict on the environments that run tests, which stands even where their output is cut off.
const TOX: Format = format(
    Family::Python,
    "",
    &["congratulations :)", "evaluation failed :("],
    &[
        (Passed, r"^ *(?:py|test|unit|\d)\S*: OK (?s:.*)^ *congratulations :\)"),
        (Failed, r"^ *(?:py|test|unit|\d)\S*: FAIL code "),
    ],
);

/// Its last line stands for the whole run, so a search that keeps it hides nothing.
const XCODE: Format = format(
    Family::Swift,
    "",
    &["** TEST "],
    &[(Passed, r"^\*\* TEST (?:EXECUTE )?SUCCEEDED \*\*"), (Failed, r"^\*\* TEST (?:EXECUTE )?FAILED \*\*")],
);

const DART: Format = format(
    Family::Dart,
    "00:01 +1 -1: Some tests failed.",
    &["All tests ", "other tests passed!", "Some tests failed.", "No tests ran", " [E]"],
    &[
        (Passed, r"\d\d:\d\d \+[1-9]\d*(?: ~\d+)?: All (?:other )?tests passed!"),
        (Failed, r"\d\d:\d\d \+\d+(?: ~\d+)? -\d+: Some tests failed\."),
        (Name, r"^\d\d:\d\d \+\d+(?: ~\d+)? -\d+: (.+) \[E\] *$"),
        (NoTests, r"^No tests ran\.|: All tests skipped\."),
    ],
);

pub const FORMATS: &[Format] = &[
    Format { in_parts: true, message_lines: 4, ..LIBTEST },
    Format { message_lines: 4, ..NEXTEST },
    Format { message_lines: 1, ..PYTEST },
    Format { message_lines: 1, ..UNITTEST },
    JEST,
    Format { message_lines: 1, ..VITEST },
    Format { in_parts: true, message_lines: 2, ..MOCHA },
    Format { message_lines: 2, ..TAP },
    Format { in_parts: true, ..GO },
    Format { in_parts: true, message_lines: 1, ..MAVEN },
    Format { message_lines: 1, ..GRADLE },
    RSPEC,
    Format { message_lines: 2, ..MINITEST },
    Format { in_parts: true, ..DOTNET },
    Format { message_lines: 0, ..BUN },
    Format { message_lines: 2, ..DENO },
    Format { message_lines: 3, ..PLAYWRIGHT },
    Format { message_lines: 1, ..PHPUNIT },
    Format { message_lines: 4, ..EXUNIT },
    Format { message_lines: 0, ..CTEST },
    Format { in_parts: true, message_lines: 1, ..SWIFT },
    XCODE,
    TOX,
    Format { message_lines: 2, ..DART },
];
