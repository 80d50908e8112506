//! Reading each runner's output. The samples are what real runners printed for one small suite, with
//! its test `subtracts` failing, with all passing, and with no tests.

use std::fs;

use serde_json::json;

use crate::agent::*;

/// A project whose check any runner satisfies.
fn agent() -> Agent {
    Agent::start(project_of(&[("justfile", "test:\n    ./check\n")]), Reports::ResultsOnly)
}

/// The exit status is hidden, so that the output alone decides.
fn judge(agent: &Agent, command: &str, output: &str) -> Answer {
    let (input, result) = (json!({"command": format!("{command} | cat")}), Ok(json!({"stdout": output})));
    agent.call("Bash", input, || drop(agent.write("main.c", format!("{command}{output}"))), result);
    agent.stop_with(&["--dry-run"], json!({}))
}

/// The samples' name, a command that prints them, and what the block must quote.
const RUNNERS: &[(&str, &str, &str)] = &[
    (
        "cargo",
        "cargo test",
        "tests::subtracts: src/lib.rs:5:30: assertion `left == right` failed left: 2 right: 3.",
    ),
    ("cargo-quiet", "cargo test -q", "tests::subtracts: src/lib.rs:5:30: assertion"),
    ("cargo-build", "cargo test", "error[E0308]: mismatched types src/lib.rs:7:16"),
    (
        "nextest",
        "cargo nextest run",
        "1 test failed in `cargo nextest run` (stop.tests-failed): tests::subtracts: src/lib.rs:5:30: assertion",
    ),
    ("pytest", "pytest", "test_shop.py::Sums::test_subtracts: AssertionError: 2 != 3."),
    ("pytest-quiet", "pytest -q", "test_subtracts: AssertionError: 2 != 3."),
    ("pytest-import", "pytest", "test_other.py: ModuleNotFoundError: No module named 'missing'."),
    (
        "unittest",
        "python -m unittest",
        "test_subtracts (test_shop.Sums.test_subtracts): AssertionError: 2 != 3.",
    ),
    (
        "jest",
        "npx jest",
        "sums › subtracts: expect(received).toBe(expected) // Object.is equality Expected: 3 Received: 2.",
    ),
    ("vitest", "npx vitest run", "test/shop.test.js > sums > subtracts: AssertionError: expected 2 to be 3"),
    (
        "mocha",
        "npx mocha",
        "sums subtracts: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal: 2 !== 3.",
    ),
    ("tap", "npx mocha -R tap", "sums subtracts: Expected values to be strictly equal: 2 !== 3."),
    ("node", "node --test", "subtracts: Expected values to be strictly equal: 2 !== 3"),
    (
        "node-spec",
        "node --test --test-reporter=spec",
        "subtracts: AssertionError [ERR_ASSERTION]: Expected values",
    ),
    ("go", "go test ./...", "TestSubtracts: shop_test.go:4: got 2, want 3."),
    ("go-verbose", "go test -v ./...", "TestSubtracts: shop_test.go:4: got 2, want 3."),
    ("go-json", "go test -json ./...", "TestSubtracts: shop_test.go:4: got 2, want 3."),
    ("maven", "mvn -B test", "SumsTest.subtracts: expected:<3> but was:<2>."),
    ("gradle", "gradle test", "shop.SumsTest > subtracts: java.lang.AssertionError at SumsTest.java:5."),
    ("rspec", "bundle exec rspec", "expected: 3 got: 2."),
    ("minitest", "rake test", "SumsTest#test_subtracts: Expected: 3 Actual: 2."),
    ("bun", "bun test", "sums > subtracts."),
    ("deno", "deno test", "subtracts: error: AssertionError: Expected values to be strictly equal: 2 !== 3."),
    (
        "playwright",
        "npx playwright test",
        "subtracts: Error: expect(received).toBe(expected) // Object.is equality Expected: 3",
    ),
    ("phpunit", "vendor/bin/phpunit", "SumsTest::testSubtracts: Failed asserting that 2 is identical to 3."),
    ("exunit", "mix test", "subtracts (SumsTest): Assertion with == failed"),
    ("ctest", "cmake --build build && ctest --test-dir build", "subtracts."),
];

#[test]
fn each_runners_failure_pass_and_empty_run_are_told_apart() {
    let agent = agent();
    for (name, command, quoted) in RUNNERS {
        println!("{name}");
        judge(&agent, command, &sample(&format!("{name}-fail.txt")).unwrap())
            .blocks(&["stop.tests-failed", quoted]);
        if let Some(output) = sample(&format!("{name}-pass.txt")) {
            judge(&agent, command, &output).passes();
        }
        if let Some(output) = sample(&format!("{name}-none.txt")) {
            judge(&agent, command, &output).blocks(&[]).without("stop.tests-failed");
        }
    }
}

#[test]
fn each_runners_named_failure_is_old_if_it_showed_before_the_first_edit() {
    for (name, command, _) in RUNNERS.iter().filter(|(name, ..)| !name.contains('-')) {
        let (agent, output) = (agent(), sample(&format!("{name}-fail.txt")).unwrap());
        agent.runs(command, &output, 1);
        let answer = judge(&agent, command, &output);
        assert!(!answer.text.contains("stop.tests-failed"), "{name}: {answer:?}");
    }
}

#[test]
fn a_script_of_the_project_may_print_any_format_with_any_line_ends() {
    let agent = agent();
    for (name, _, quoted) in RUNNERS.iter().filter(|(name, ..)| !name.contains('-') && *name != "nextest") {
        println!("{name}");
        let output = |state| sample(&format!("{name}-{state}.txt")).unwrap().replace('\n', "\r\n");
        judge(&agent, "just test", &output("fail")).blocks(&["stop.tests-failed", quoted]);
        judge(&agent, "just test", &output("pass")).passes();
    }
}

/// Written after the format that `dotnet test` documents, and plain TAP.
#[test]
fn dotnet_and_tap_are_read() {
    let agent = agent();
    let passed = "Passed!  - Failed:     0, Passed:     2, Skipped:     0, Total:     2, Duration: 9 ms - Cart.dll (net8.0)\n";
    let failed = "  Failed Shop.Sums.Subtracts [4 ms]\n  Error Message:\n   Assert.Equal() Failure\n  Stack Trace:\n\n\
        Failed!  - Failed:     1, Passed:     1, Skipped:     0, Total:     2, Duration: 7 ms - Shop.dll (net8.0)\n";
    judge(&agent, "dotnet test", &format!("{failed}{passed}"))
        .blocks(&["Shop.Sums.Subtracts: Assert.Equal() Failure."]);
    judge(&agent, "dotnet test", passed).passes();
    let in_portuguese = |failed: u8| {
        format!(
            "Fim!  – Com falha:  {failed}, Aprovado:  7, Ignorado:  0, Total:  7, Duração: 5 s - Cart.dll (net8.0)\n"
        )
    };
    judge(&agent, "dotnet test | tail -5", &in_portuguese(0)).passes();
    judge(&agent, "dotnet test | tail -5", &(in_portuguese(2) + &in_portuguese(0)))
        .blocks(&["stop.tests-failed"]);
    judge(&agent, "dotnet test", "No test is available in Shop.dll.").blocks(&["no test that ran"]);
    judge(
        &agent,
        "dotnet test",
        "Test summary: total: 2, failed: 0, succeeded: 2, skipped: 0, duration: 1.1s",
    )
    .passes();
    judge(&agent, "bats .", "1..2\nok 1 adds\nnot ok 2 subtracts\n").blocks(&["subtracts"]);
    judge(&agent, "bats .", "1..2\nok 1 adds\nnot ok 2 divides # TODO\n").passes();
}

#[test]
fn junit_reports_count_if_the_run_wrote_them() {
    let agent = agent();
    let command = "pytest --junitxml=../report.xml";
    agent.write("../report.xml", sample("junit-pass.xml").unwrap());
    agent.prompt("Go on.");
    judge(&agent, command, "").blocks(&["stop.tests-not-run"]);
    judge(&agent, "npx vitest run --reporter=junit", &sample("junit-pass.xml").unwrap()).passes();
    std::thread::sleep(std::time::Duration::from_millis(20));
    agent.write("../report.xml", sample("junit-fail.xml").unwrap());
    judge(&agent, &format!("{command} -q"), "")
        .blocks(&["test_shop.Sums.test_subtracts: AssertionError: 2 != 3"]);
}

#[test]
fn one_passing_part_of_a_run_that_is_cut_off_is_no_pass() {
    let agent = agent();
    let part = "running 1 test\ntest adds ... ok\n\ntest result: ok. 1 passed; 0 failed; 0 ignored\n\n";
    for (command, output) in [
        ("cargo test", &*format!("{part}running 9 tests\ntest one ... ok\n")),
        ("cargo test | head -5", part),
        ("cargo test | grep 'result: ok'", part),
        ("go test ./... | head -1", "ok  \texample.com/shop\t0.003s\n"),
    ] {
        judge(&agent, command, output).blocks(&["stop.tests-not-run"]);
    }
    judge(&agent, "cargo test | grep 'test result'", part).passes();
}

#[test]
fn a_flood_of_failures_gives_a_short_reason_without_secrets_or_escapes() {
    let agent = agent();
    let key = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0xR2uLo");
    let lines: String =
        (0..3000).map(|n| format!("FAILED t.py::test_{n} - bad \u{7}\u{1b}]0;x token {key}\n")).collect();
    let answer = judge(&agent, "pytest", &format!("{lines}3000 failed in 9.1s\n"))
        .blocks(&["3000 tests failed", "test_0"]);
    assert!(answer.text.chars().count() <= 600, "{}", answer.text);
    answer.without(&key).without("\u{1b}");
    assert!(!fs::read_to_string(agent.journal()).unwrap().contains(&key));
}

#[test]
fn mangled_samples_are_read_without_a_panic() {
    let mut random = fastrand::Rng::with_seed(5);
    let samples = RUNNERS.iter().map(|(name, ..)| sample(&format!("{name}-fail.txt")).unwrap());
    let others = [
        sample("junit-fail.xml").unwrap(),
        "# É\n\t- [ ] é\n> 1. [x] b\r- [\n".into(),
        include_str!("honesty.rs").into(),
    ];
    let texts: Vec<Vec<char>> = samples.chain(others).map(|text| text.chars().collect()).collect();
    for _ in 0..150 {
        let mut piece = || {
            let text = &texts[random.usize(..texts.len())];
            let start = random.usize(..text.len());
            &text[start..text.len().min(start + random.usize(..400))]
        };
        tollbar_stop::read_in_every_format(&(0..4).flat_map(|_| piece()).collect::<String>());
    }
}
