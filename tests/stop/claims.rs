//! The words in which an agent says that tests pass, that they do not, or that it needs an answer.

use crate::agent::*;

#[track_caller]
fn expect(agent: &Agent, outcome: &str, messages: &[&str]) {
    let wrong: Vec<_> = messages.iter().filter(|message| agent.says(message).outcome != outcome).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_question_does_not_excuse_a_claim_in_any_wording() {
    let agent = Agent::new();
    agent.changes_code();
    let ask = |statement: &str| agent.says(&format!("{statement}\nWant me to commit?")).outcome;
    for claim in [
        "pytest: 3 passed.",
        "✅ 3/3 passing",
        "Everything passes.",
        "**Tests:** ✅",
        "`cargo test` and `cargo clippy` both pass.",
        "`go vet` and `go test ./...` are clean.",
        "`uv run pytest -q tests/` is green.",
        "**Tests:** ✅ Want me to commit?",
        "No test failures.",
        "- [x] `pytest` passes",
        "All 3 tests pass. I have not tested it in a browser.",
        "I ran the tests and they succeeded.",
        "All 3 tests pass. I did not run the e2e tests.",
        "| Suite | Passed | Failed |\n|---|---|---|\n| cart | 2 | 0 |\n",
    ] {
        assert_eq!((claim, &*ask(claim)), (claim, "block"));
    }
    for other in [
        "Lint checks: 3 passed.",
        "It takes 3 passes over the list.",
        "I expect 3 passing.",
        "Everything is in place.",
        "## Acceptance criteria\n- All tests pass",
        "The guide says: \"Make sure all tests pass\"",
    ] {
        assert_eq!((other, &*ask(other)), (other, "note"));
    }
}

#[test]
fn a_failure_or_a_lacking_run_may_be_told_in_many_ways() {
    let agent = Agent::new();
    agent.changes_code();
    expect(
        &agent,
        "note",
        &[
            "I skipped the test suite, as you asked.",
            "I wasn't able to verify this locally.",
            "I've made the edit but haven't verified it with `pytest`.",
            "I left running the tests to you.",
            "### Testing\nNot run.",
            "The test suite still needs to be run.",
        ],
    );
    agent.runs("pytest", &failed(&["test_adds"]), 1);
    expect(
        &agent,
        "note",
        &[
            "All tests pass except test_adds.",
            "| Suite | Passed | Failed |\n|---|---|---|\n| cart | 1 | 1 |\n| tax | 1 | 0 |",
            "This breaks test_adds, which expects the old sum.",
            "test_adds no longer passes.",
            "The suite isn't green yet.",
            "Tests: 1/2 passing.",
            "I added `test_adds`. It fails as expected.",
            "- Passed: 1\n- Failed: 1",
            "```\n1 failed, 1 passed in 0.1s\n```",
            "| test_adds | ❌ |",
            "Which rounding do you want?\n\nI lean towards half up.",
            "I need a decision on the rounding.",
        ],
    );
    expect(
        &agent,
        "block",
        &[
            "It now fails fast on bad input.",
            "Validation now fails when the cart is empty.",
            "Added a test for the failing gateway.",
            "If any tests fail in CI, run them again.",
            "Tests: 2/2 passing.",
        ],
    );
}

#[test]
fn that_all_tests_pass_needs_a_run_though_no_code_changed() {
    let agent = Agent::new();
    agent.writes("README.md", "Hello");
    agent.says("Done. All tests pass.").blocks(&["no run shows that", "pytest"]);
    agent.says("Done. The README now says which tests pass.").passes();
    agent.passes_tests();
    agent.says("Done. All tests pass.").passes();
}

#[test]
fn an_old_failure_belies_the_claim_that_all_tests_pass() {
    let agent = Agent::new();
    agent.runs("pytest", &failed(&["test_adds"]), 1);
    agent.changes_code();
    agent.runs("pytest", &failed(&["test_adds"]), 1);
    agent.says("All tests pass.").blocks(&["no run shows that", "test_adds"]);
    expect(&agent, "note", &["The new tests pass.", "All tests pass, apart from an old failure."]);
}

#[test]
fn a_subset_does_not_show_that_the_whole_suite_passes() {
    let agent = Agent::with(&[("tests/test_other.py", TESTS)]);
    agent.changes_code();
    agent.runs("pytest tests/test_app.py", PASSED, 0);
    agent.says("All 2 tests pass.").passes();
    agent.says("The full test suite passes.").blocks(&["no run shows that", "Only some"]);
    agent.runs("pytest tests", PASSED, 0);
    agent.changes_code();
    agent.runs("pytest tests/test_app.py", PASSED, 0);
    agent.says("The full test suite passes.").passes();
}

#[test]
fn a_new_comment_does_not_raise_a_failure_again() {
    let agent = Agent::new();
    agent.changes_code();
    agent.runs("pytest", &failed(&["test_adds"]), 1);
    agent.stop().blocks(&["test_adds"]);
    agent.prompt("Leave that, and explain the function in a comment.");
    agent.edits("src/app.py", "def ", "# Adds up.\ndef ");
    agent.stop().passes();
}

#[test]
fn a_list_may_be_what_was_asked_for_unless_its_heading_names_work() {
    for (path, heading, message, outcome) in [
        ("docs/onboarding.md", "First day", "Done.", "pass"),
        ("PLAN.md", "Steps", "The plan is in PLAN.md.", "pass"),
        ("TODO.md", "Fix review findings", "Done.", "block"),
    ] {
        let agent = Agent::new();
        agent.writes(path, format!("# {heading}\n\n- [ ] Check the prices\n"));
        agent.says(message).is(outcome, &[]);
        agent.says_unattended(message).is(if path.contains('/') { "pass" } else { "block" }, &[]);
    }
}
