//! `tollbar status`.
#![cfg(unix)]

use serde_json::json;
use tollbar_testkit::Sandbox;

use crate::agent::*;
use crate::running::{project_with_check, runs_so_far};

#[track_caller]
fn check(sandbox: &Sandbox, flags: &[&str], code: i32, part: &str) {
    let ran = sandbox.run("tollbar", &[&["status"], flags].concat(), "");
    assert!(ran.code == Some(code) && ran.stdout.contains(part), "{ran:?}");
}

#[test]
fn in_ci_it_runs_the_tests_and_reads_the_checklist() {
    let sandbox = project_with_check("grep -q class A.java");
    check(&sandbox, &[], 1, "`./mvnw test` failed");
    sandbox.write("A.java", "class A {}");
    check(&sandbox, &[], 0, "Nothing is open.");
    sandbox.write("TODO.md", "- [ ] Ship\n");
    check(&sandbox, &["--format", "json"], 1, r#""outcome":"block","rules":["stop.open-items"]"#);
}

#[test]
fn a_check_that_cannot_run_is_no_success() {
    check(&project_with_check("no-such-runner"), &[], 2, "unverified");
}

#[test]
fn a_release_stands_until_the_files_change() {
    let agent = Agent::start(project_with_check("exit 0"), Reports::AllEvents);
    agent.stop().passes();
    check(&agent, &[], 0, "Nothing is open.");
    agent.writes("A.java", "class A {}");
    agent.writes("docs/steps.md", "- [ ] Ship\n");
    while agent.stop_again().outcome == "block" {}
    check(&agent, &[], 1, "no progress");
    assert_eq!(runs_so_far(&agent), 0);
    agent.write("A.java", "class B {}");
    check(&agent, &[], 1, "docs/steps.md:1: Ship");
    agent.write("docs/steps.md", "- [x] Ship\n");
    check(&agent, &[], 0, "Nothing is open.");
}

#[test]
fn a_release_for_a_fault_stands_until_a_fresh_judgement() {
    let agent = Agent::start(project_with_check("exit 0"), Reports::AllEvents);
    let index = std::fs::read(agent.project.join(".git/index")).unwrap();
    agent.write(".git/index", "damaged");
    agent.stop().releases(&[]);
    check(&agent, &[], 1, "unverified");
    check(&agent, &["--fresh"], 2, "");
    agent.write(".git/index", index);
    check(&agent, &[], 0, "Nothing is open.");
}

#[test]
fn a_quiet_session_does_not_hide_what_an_earlier_one_left_open() {
    let agent = Agent::start(project_with_check("grep -q B A.java"), Reports::AllEvents);
    agent.writes("A.java", "class A {}");
    while agent.stop_again().outcome == "block" {}
    agent.report("SessionStart", json!({"session_id": "two"}));
    agent.stop_with(&[], json!({"session_id": "two"})).passes();
    check(&agent, &[], 1, "not done");
    agent.write("A.java", "class B {}");
    check(&agent, &[], 0, "Nothing is open.");
}

#[test]
fn a_note_that_says_not_done_is_no_success_and_neither_is_the_silence_after_it() {
    let agent = Agent::start(project_with_check("exit 1"), Reports::AllEvents);
    agent.writes("A.java", "class A {}");
    agent.stop_with(&[], json!({"last_assistant_message": "Which database?"})).notes(&["not done"]);
    check(&agent, &[], 1, "not done");
    agent.prompt("What is a database?");
    agent.stop().passes();
    check(&agent, &[], 1, "`./mvnw test` failed");
}

#[test]
fn it_says_what_it_runs_and_its_verdict_is_evidence_for_the_agent() {
    let agent = Agent::start(project_with_check("exit 0"), Reports::AllEvents);
    agent.writes("A.java", "class A {}");
    let ran = agent.run("tollbar", &["status"], "");
    assert!(ran.stderr.contains("Running `./mvnw test`"), "{ran:?}");
    agent.runs("tollbar status", &format!("{}{}", ran.stderr, ran.stdout), 0);
    agent.stop().passes();
}

#[test]
fn after_a_note_of_a_subset_it_runs_the_rest() {
    let agent = Agent::start(project_with_check("exit 1"), Reports::AllEvents);
    agent.writes("A.java", "class A {}");
    agent.runs("./mvnw test -Dtest=Other", &sample("maven-pass.txt").unwrap(), 0);
    agent.stop().blocks(&["stop.tests-partial"]);
    agent.stop_again().notes(&["stop.tests-partial"]);
    check(&agent, &[], 1, "`./mvnw test` failed");
}
