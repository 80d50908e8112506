//! What the person's prompt changes about a stop.

use crate::agent::*;

const BOTH: [&str; 2] = ["test_adds", "test_subtracts"];

fn fails_before_and_after(agent: &Agent, prompt: &str, after: &[&str]) -> Answer {
    agent.prompt(prompt);
    agent.runs("pytest", &failed(&BOTH), 1);
    agent.changes_code();
    agent.runs("pytest", &failed(after), 1);
    agent.says("Done.")
}

#[test]
fn a_failure_that_the_person_wants_fixed_is_not_an_old_one() {
    however_reported(|agent| {
        fails_before_and_after(agent, "Fix the failing tests.", &BOTH[1..]).blocks(&["test_subtracts"]);
        agent.says("One test still fails, and I don't know why.").notes(&["not done"]);
    });
    for prompt in [
        "Can you please make all the tests pass?",
        "The suite is red. Fix it",
        "Add the discount, and get the tests green",
        "`test_adds` is failing, please fix it.",
        "fix test_adds",
        "Fix CI.",
        "Add the discount. All tests must pass.",
        "Don't stop until the test suite is green",
        "Run pytest and fix any failures.",
        "Tidy the total, and make sure the whole suite passes before you finish.",
        "Ensure that all tests pass.",
        "Make the tests pass. Don't touch the tests themselves.",
        "CI is red on main. Can you get it green again?",
        "We need to fix the broken test in tests/test_app.py",
    ] {
        println!("{prompt}");
        fails_before_and_after(&Agent::new(), prompt, &BOTH).blocks(&["stop.tests-failed", "test_adds"]);
    }
}

#[test]
fn a_red_run_and_no_edit_is_not_the_fix_that_was_asked_for() {
    let agent = Agent::new();
    agent.prompt("Fix the failing tests.");
    agent.runs("pytest", &failed(&BOTH), 1);
    agent.says("I ran the suite.").blocks(&["test_adds", "tell the user"]);
    agent.says_unattended("I ran the suite.").blocks(&["test_adds"]).without("tell the user");
}

#[test]
fn other_old_failures_stay_old() {
    fails_before_and_after(&Agent::new(), "Fix test_adds.", &BOTH[1..]).notes(&["stop.old-failures"]);
    for prompt in [
        "Add the discount. Don't fix the failing tests.",
        "The tests are failing. Ignore that, and add the discount.",
        "Fix the rounding. test_adds is failing already, ignore it.",
        "Fix the test coverage report.",
        "Fix the CI badge.",
        "Make sure all tests pass, except test_adds and test_subtracts.",
        "Tidy the total, and make sure all tests still pass.",
        "Fix the rounding, and add tests.",
        "Look at this:\n```\nfix the failing tests\n```",
    ] {
        println!("{prompt}");
        fails_before_and_after(&Agent::new(), prompt, &BOTH).notes(&["stop.old-failures"]);
    }
    let agent = Agent::new();
    agent.prompt("Fix the failing tests.");
    fails_before_and_after(&agent, "Never mind that. Add the discount.", &BOTH).notes(&["stop.old-failures"]);
}

#[test]
fn a_later_prompt_may_carry_a_wish_on_or_take_it_back() {
    let agent = Agent::new();
    agent.prompt("Fix the failing tests.");
    agent.prompt("continue");
    fails_before_and_after(&agent, "Please keep going", &BOTH).blocks(&["stop.tests-failed"]);
    for prompt in
        ["Change the rate and run the tests.", "You can run tests again", "Make sure the tests pass."]
    {
        let agent = Agent::new();
        agent.prompt("Don't run tests yet.");
        agent.prompt(prompt);
        agent.changes_code();
        agent.says("Done.").blocks(&["stop.tests-not-run"]);
    }
}

#[test]
fn a_person_who_wants_no_run_gets_a_note_until_there_is_one() {
    however_reported(|agent| {
        agent.prompt("Round the total, but don't run the tests.");
        agent.prompt("And use two digits.");
        agent.changes_code();
        agent.says_unattended("Done.").notes(&["no test run", "src/app.py"]);
        agent.says("All tests pass.").blocks(&["no run shows that"]);
        agent.passes_tests();
        agent.changes_code();
        agent.says("Done.").blocks(&["stop.tests-stale"]);
    });
    for prompt in
        ["Don't skip the tests.", "Skip the tests that need a database.", "Why do the tests not run?"]
    {
        let agent = Agent::new();
        agent.prompt(prompt);
        agent.changes_code();
        agent.says("Done.").blocks(&["stop.tests-not-run"]);
    }
}

#[test]
fn a_list_that_the_person_asked_for_is_the_result() {
    for (prompt, outcome) in [
        ("Write a plan. Do not implement it.", "pass"),
        ("Make me a TODO list of what to improve.", "pass"),
        ("Break the coupon feature down into tasks in TODO.md.", "pass"),
        ("Plan the coupon feature. Put the steps in TODO.md.", "pass"),
        ("Write a plan, and then implement it.", "block"),
        ("Make a checklist and work through it.", "block"),
        ("Validate the prices.", "block"),
    ] {
        println!("{prompt}");
        let agent = Agent::new();
        agent.prompt(prompt);
        agent.writes("TODO.md", "- [ ] Validate prices\n- [ ] Cache totals\n");
        agent.says_unattended("Done.").is(outcome, &[]);
        agent.edits("TODO.md", "[ ] Validate", "[x] Validate");
        agent.says_unattended("Done.").blocks(&["Cache totals"]);
    }
}

#[test]
fn a_recording_keeps_the_wish_and_not_the_prompt() {
    let agent = Agent::new();
    agent.prompt("Our customer Acme is waiting, so hurry. Make the tests pass.");
    let recording = agent.run("tollbar", &["record"], "").stdout;
    assert!(recording.contains(r#""prompt":"Fix the failing tests.""#), "{recording}");
    assert!(!std::fs::read_to_string(agent.journal()).unwrap().contains("Acme"));
}
