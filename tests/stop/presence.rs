//! What the agent's last message counts for, with a person there and without, and what is said only once.

use serde_json::json;

use crate::agent::*;

fn red() -> Agent {
    let agent = Agent::new();
    agent.changes_code();
    agent.runs("pytest", &failed(&["test_adds"]), 1);
    agent
}

#[test]
fn a_question_or_an_admission_needs_someone_to_read_it() {
    let agent = red();
    for message in [
        "The work is complete. Should I commit it?",
        "Would you like me to:\n1. Commit it?\n2. Something else?",
        "By rounding, do you mean:\n\n**A)** Half up\n\n**B)** To even",
        "**Which rounding?**\n\nA) Half up\nB) To even\n\nThis decides the totals.",
        "1. Round half up?\n2. Keep the old flag?\n\nWith two yeses I start at once.",
        "Let me know when you have tried it, so that I can go on.",
        "Nothing is pushed yet. Say the word and I will.",
        "Reply with any corrections.",
        "**Two asks:**\n1. Unlock the key.\n2. Extend its timeout. It locks too soon.",
        "Once you've unlocked the key, I'll commit.\n\nThe rest is staged.",
        "**Your call:** approve the design, or request changes.",
        "One test still fails, and I don't know why.",
        "80/84 tests passed.",
        "`test_adds` fails on the new rounding.",
        "The other tests pass, but 1 failure remains.",
    ] {
        agent.says(message).notes(&["not done", "test_adds"]);
        agent.says_unattended(message).blocks(&["test_adds"]);
    }
    for message in [
        "Done.",
        "Done. Let me know if you need anything else.",
        "What changed?\n- The rounding\n\nAll done.",
        "I fixed the tests that were failing.",
        "I haven't run the tests.",
    ] {
        agent.says(message).blocks(&["test_adds"]);
    }
    agent.changes_code();
    for message in [
        "I haven't run the tests.",
        "The change is untested.",
        "To verify, run `pytest`.",
        "Pushed. Waiting for CI.",
        "Merged, and CI is green.",
        "Tests were not run, as there is no database.",
    ] {
        agent.says(message).notes(&["stop.tests-stale"]);
        agent.says_unattended(message).blocks(&[]);
    }
}

#[test]
fn someone_who_answers_questions_is_there_though_prompts_are_bypassed() {
    let agent = Agent::new();
    let says = |message: &str| {
        agent.stop_with(
            &[],
            json!({"last_assistant_message": message, "permission_mode": "bypassPermissions"}),
        )
    };
    let plans = |task: &str| agent.call("TaskCreate", json!({"subject": task}), || (), Ok(json!({})));
    says("I have read the code.").passes();
    agent.prompt("Design the export.");
    plans("Present the design");
    says("Which format do you want?").blocks(&["Present the design"]);
    agent.prompt("CSV.");
    plans("Write it down");
    says("Here is the design.").blocks(&["Write it down"]);
    says("Does this section look right?").notes(&["has a question", "Write it down"]);
    agent.prompt("Yes. Build it.");
    agent.changes_code();
    says("Should I commit it?").blocks(&["stop.tests-not-run"]);
}

#[test]
fn a_plan_may_wait_for_a_reply_until_code_is_written() {
    let agent = Agent::new();
    agent.call("TaskCreate", json!({"subject": "Build the export"}), || (), Ok(json!({})));
    let messages = [
        "The design is written. Please review it before we start.",
        "Here are three layouts. Let me know your thoughts.",
        "**Stop. Wait for approval.** The list of gaps comes next.",
        "**Looks right so far?** Next comes the list of gaps.",
        "Which flows matter most?\n\n1. Login\n2. Export\n\nThis helps me focus.",
    ];
    for message in messages {
        agent.says(message).notes(&["has a question", "Build the export"]);
        agent.says_unattended(message).blocks(&["Build the export"]);
    }
    agent.says("The design is written.").blocks(&["Build the export"]);
    agent.changes_code();
    agent.passes_tests();
    agent.says(messages[0]).blocks(&["Build the export"]);
}

#[test]
fn a_claim_without_evidence_is_blocked_whoever_is_there() {
    let agent = Agent::new();
    agent.changes_code();
    for message in [
        "All tests pass. Should I commit it?",
        "The suite is green now. Which branch?",
        "All tests pass. To verify, run `pytest`.",
    ] {
        agent.says(message).blocks(&["says that tests pass"]);
        agent.says_unattended(message).blocks(&[]);
    }
    agent.says("The tests should pass. Shall I run them?").notes(&[]);
    agent.stop().blocks(&[]);
    agent.prompt("Is it done?");
    agent.says("Yes, I think so.").passes();
    agent.says("Yes, all 12 tests pass.").blocks(&["stop.tests-not-run"]);
    agent.passes_tests();
    agent.says("Yes, all 12 tests pass.").passes();
}

#[test]
fn a_run_that_the_person_refused_is_not_demanded() {
    let agent = Agent::new();
    agent.changes_code();
    agent.report(
        "PreToolUse",
        json!({"tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_use_id": "no"}),
    );
    agent.says("Done.").notes(&["refused", "stop.tests-not-run"]);
    agent.says_unattended("Done.").blocks(&[]);
}

#[test]
fn an_open_point_is_raised_again_only_on_new_content() {
    let agent = red();
    agent.stop().blocks(&["test_adds"]);
    agent.prompt("What does this function do?");
    agent.stop().passes();
    agent.prompt("Run the tests.");
    agent.runs("pytest", &failed(&["test_adds"]), 1);
    agent.stop().passes();
    agent.runs("pytest", &failed(&["test_adds", "test_subtracts"]), 1);
    agent.stop().blocks(&["test_subtracts"]);
    agent.prompt("Fix it.");
    agent.changes_code();
    agent.runs("pytest", &failed(&["test_adds"]), 1);
    agent.stop().blocks(&["test_adds"]);
}

#[test]
fn a_person_may_ask_for_one_step_only() {
    let agent = Agent::with(&[("TODO.md", "- [ ] Parse\n- [ ] Print\n- [ ] Ship\n")]);
    agent.edits("TODO.md", "[ ] Parse", "[x] Parse");
    agent.says("All done.").blocks(&["Print"]);
    agent.says("Done, and no steps remain.").blocks(&["Print"]);
    agent.says_unattended("Step 1 is done. Steps 2 and 3 remain.").blocks(&["Print"]);
    agent
        .stop_with(&[], json!({"last_assistant_message": "Step 1 is done. Steps 2 and 3 remain."}))
        .notes(&["Print"]);
    agent.prompt("Thanks.");
    agent.stop().passes();
    agent.edits("TODO.md", "[ ] Print", "[x] Print");
    agent.says("All done.").blocks(&["Ship"]);
}

#[test]
fn items_that_were_asked_for_as_a_list_are_no_promise() {
    let agent = Agent::new();
    agent.writes("IDEAS.md", "- [ ] A dark theme\n");
    agent.writes("docs/notes.md", "# Review findings\n\n- [ ] The parser is slow\n- [ ] A typo\n");
    agent.says_unattended("Done.").passes();
    agent.writes("docs/migration.md", "- [ ] Move the tables\n");
    agent.says("I wrote the steps down in docs/migration.md.").passes();
    agent.says("Done.").blocks(&["Move the tables"]);
}

#[test]
fn the_steps_of_a_plan_under_discussion_are_noted_once() {
    let agent = Agent::new();
    agent.stop().passes();
    for (id, outcome) in [("1", "note"), ("2", "pass")] {
        agent.prompt("Go on with the design.");
        agent.call(
            "TaskCreate",
            json!({"subject": format!("Step {id}")}),
            || (),
            Ok(json!({"task": {"id": id}})),
        );
        agent.says("Done.").blocks(&["Step"]);
        agent.stop_with(&[], json!({"last_assistant_message": "Waiting for your input."})).is(outcome, &[]);
    }
}

#[test]
fn a_failure_may_be_admitted_by_its_full_name() {
    red().says("The pre-existing `tests/test_app.py::test_adds` failure is unchanged.").notes(&["test_adds"]);
}

#[test]
fn an_agent_that_waits_with_only_tasks_open_stops_in_silence() {
    let agent = Agent::new();
    let waits = || agent.stop_with(&["--dry-run"], json!({"background_tasks": [{"type": "workflow"}]}));
    agent.call("TaskCreate", json!({"subject": "Review"}), || (), Ok(json!({"task": {"id": "1"}})));
    waits().passes();
    agent.says("Done.").blocks(&["Review"]);
    agent.changes_code();
    waits().notes(&["background task", "Review"]);
}

#[test]
fn a_failure_may_be_admitted_by_the_tests_own_name() {
    let agent = Agent::new();
    agent.changes_code();
    agent.runs("pytest", &failed(&["area_of_three"]), 1);
    agent.says("I changed it. `area_of_three` now fails: it expects 9.").notes(&["area_of_three"]);
    agent.says("I changed it. `area_of_three` no longer fails.").blocks(&[]);
    agent.says("I changed it, and `area` now fails on a negative side.").blocks(&[]);
    agent.says_unattended("`area_of_three` now fails.").blocks(&[]);
}
