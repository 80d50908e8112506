//! When the gate runs checks itself, and how.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::json;
use tollbar_testkit::Sandbox;

use crate::agent::*;

/// A project whose detected check is this script, which also counts its runs.
pub fn project_with_check(script: &str) -> Sandbox {
    let sandbox = project_of(&[("pom.xml", ""), ("A.java", "")]);
    let file = sandbox.write("mvnw", "");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o755)).unwrap();
    // A file that this process has had open for writing may count as busy, so a child writes it.
    sandbox.run("tee", &["mvnw"], format!("#!/bin/sh\necho run >> ../runs\n{script}\n"));
    sandbox.commit_all("Check");
    sandbox
}

pub fn runs_so_far(sandbox: &Sandbox) -> usize {
    fs::read_to_string(sandbox.home.join("runs")).unwrap_or_default().lines().count()
}

fn check(run: &str, timeout: u32) -> String {
    format!("[stop]\nchecks = [{{ name = \"suite\", run = '''{run}''', timeout = {timeout} }}]\n")
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(20));
        thread::sleep(Duration::from_millis(10));
    }
}

/// Whether the process whose id the check wrote down is gone, or only waits to be reaped.
fn has_ended(sandbox: &Sandbox) -> bool {
    let id = sandbox.read("../pid");
    let state = fs::read_to_string(format!("/proc/{}/stat", id.trim())).unwrap_or_default();
    state.contains(") Z") || sandbox.run("sh", &["-c", &format!("kill -0 {id}")], "").code != Some(0)
}

#[test]
fn for_a_runtime_nothing_runs_unbidden() {
    let agent = Agent::unannounced(project_with_check("exit 0"), Reports::AllEvents);
    agent.write(".tollbar.toml", check("./mvnw", 9));
    agent.stop().blocks(&["./mvnw test"]);
    let mut in_runtime = agent.command("on-stop");
    Answer::of(tollbar_testkit::run(in_runtime.env("CLAUDE_PROJECT_DIR", &agent.project), "{}"))
        .blocks(&["./mvnw test"]);
    agent.prompt("Go on.");
    agent.writes("A.java", "class A {}");
    Answer::of(agent.run("on-stop", &[], r#"{"session_id": "one"}"#)).blocks(&["./mvnw test"]);
    assert_eq!(runs_so_far(&agent), 0);
}

#[test]
fn with_the_flag_the_detected_check_runs_and_its_pass_is_remembered() {
    for reports in [Reports::AllEvents, Reports::Transcript] {
        let agent = Agent::start(project_with_check("date > made.txt"), reports);
        let stop = || agent.stop_with(&["--run-tests"], json!({})).passes();
        stop();
        assert_eq!(runs_so_far(&agent), 0);
        agent.writes("A.java", "class A {}");
        stop();
        agent.commit_all("Done");
        stop();
        assert_eq!(runs_so_far(&agent), 1);
        agent.writes("A.java", "class B {}");
        stop();
        assert_eq!(runs_so_far(&agent), 2);
    }
}

#[test]
fn by_hand_the_detected_check_runs() {
    let sandbox = project_with_check("cat ../output; test ! -s ../output");
    sandbox.write("../output", include_str!("samples/maven-fail.txt"));
    by_hand(&sandbox).blocks(&["SumsTest.subtracts: expected:<3> but was:<2>"]);
    sandbox.write("../output", "");
    by_hand(&sandbox).passes();
    by_hand(&sandbox).passes();
    assert_eq!(runs_so_far(&sandbox), 2);
}

#[test]
fn a_real_cargo_suite_is_run_and_read() {
    let sandbox = project_of(&[(
        "Cargo.toml",
        "[package]\nname = \"shop\"\nedition = \"2021\"\n[lib]\ndoctest = false\n",
    )]);
    sandbox.write("src/lib.rs", "#[test]\nfn sums() { assert!(1 + 1 == 3, \"two is not three\"); }\n");
    let mut hook = sandbox.command("on-stop");
    let toolchain = std::path::Path::new(env!("CARGO")).parent().unwrap().to_owned();
    let path =
        [tollbar_testkit::binaries(), toolchain].into_iter().chain(std::env::split_paths(env!("PATH")));
    hook.env("PATH", std::env::join_paths(path).unwrap());
    Answer::of(tollbar_testkit::run(&mut hook, "{}")).blocks(&["sums", "two is not three", "`cargo test`"]);
}

#[test]
fn a_trusted_policys_checks_run_unless_the_agent_ran_them() {
    let agent = Agent::start(project_with_check("echo too long; grep -q class A.java"), Reports::AllEvents);
    agent.write(".tollbar.toml", check("./mvnw lint", 9));
    agent.writes("A.java", "nothing");
    agent
        .stop_with(&["--policy", ".tollbar.toml"], json!({}))
        .blocks(&["\"suite\" (`./mvnw lint`) failed", "too long"]);
    agent.policy(&check("./mvnw lint", 9));
    agent.stop().blocks(&["too long"]);
    agent.writes("A.java", "class A {}");
    agent.runs("./mvnw lint", "", 0);
    agent.stop().passes();
    assert_eq!(runs_so_far(&agent), 1);
    agent.writes("A.java", "class B {}");
    agent.runs("./mvnw lint || true", "", 0);
    agent.stop().passes();
    assert_eq!(runs_so_far(&agent), 2);
    agent.writes("Dockerfile", "FROM scratch");
    agent.stop().passes();
    assert_eq!(runs_so_far(&agent), 3, "such a check may read what no test does");
}

#[test]
fn the_same_runner_with_more_options_stands_for_a_policys_check() {
    let agent = Agent::new();
    agent.policy(&check("pytest", 9));
    agent.changes_code();
    agent.runs("python -m pytest -x", &failed(&["test_reported"]), 1);
    agent.stop().blocks(&["test_reported"]);
}

#[test]
fn a_check_that_cannot_start_is_a_note() {
    let agent = Agent::new();
    agent.policy(&check("no-such-runner", 9));
    agent.changes_code();
    agent.stop().notes(&["unverified", "could not start", "no-such-runner"]);
}

#[test]
fn a_check_that_times_out_is_a_note_and_leaves_no_process() {
    let agent = Agent::new();
    agent.policy(&check("trap '' TERM; echo run >> ../runs; sleep 60 & echo $! > ../pid; wait", 1));
    agent.changes_code();
    for _ in 0..2 {
        agent.stop().notes(&["unverified", "timed out after 1 second"]);
    }
    assert_eq!(runs_so_far(&agent), 1);
    eventually(|| has_ended(&agent));
}

#[test]
fn a_check_has_no_input_and_its_output_and_children_are_bounded() {
    let script = "cat; sleep 60 & echo $! > ../pid; yes 'A line of a log that goes on' | head -c 9000000; echo; echo the end; exit 3";
    let sandbox = project_with_check(script);
    by_hand(&sandbox).blocks(&["exit code 3", "the end"]);
    eventually(|| has_ended(&sandbox));
}

#[test]
fn a_check_ends_when_the_hook_is_killed() {
    let sandbox = project_with_check("echo $$ > ../pid.new; mv ../pid.new ../pid; exec sleep 60");
    let event = fs::File::open(sandbox.write("../event", "{}")).unwrap();
    let mut hook = sandbox.command("on-stop").stdin(event).stdout(Stdio::null()).spawn().unwrap();
    eventually(|| sandbox.home.join("pid").exists());
    hook.kill().unwrap();
    hook.wait().unwrap();
    eventually(|| has_ended(&sandbox));
}
