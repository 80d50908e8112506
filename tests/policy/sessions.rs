//! Budgets, loops, stages, once-only calls, leases and guidance.

use serde_json::{Value, json};

use crate::team::*;

fn listing() -> Value {
    in_session("s", shell("ls"))
}

fn succeed(team: &Team, event: &Value) {
    team.tell("PostToolUse", with(event.clone(), json!({"tool_response": {"stdout": ""}})));
}

#[test]
fn a_budget_warns_then_ends_and_lets_the_agent_stop() {
    let team = Team::new("[budget]\ncalls = 5\n[stop]\nrequire = ['report.html']");
    let stop = || {
        team.start("on-stop", &["--format", "json"], r#"{"hook_event_name": "Stop", "session_id": "s"}"#)
            .json()
    };
    team.check(&[("allow", listing()), ("allow", listing())]);
    assert_eq!(team.verdict(&in_session("s", shell("rm -rf ~"))), "deny files.wipe");
    assert_eq!(stop()["decision"], "deny");
    let warned = [(); 5].map(|()| team.warnings(&listing()).contains("budget.low"));
    assert_eq!(warned, [false, false, false, true, true]);
    team.tell("SessionStart", json!({"session_id": "s", "source": "resume"}));
    assert_eq!(team.verdict(&listing()), "deny budget.calls");
    assert_eq!(stop()["decision"], "allow");
    assert_eq!(team.verdict(&in_session("other", shell("ls"))), "allow");
}

#[test]
fn hooks_at_once_overrun_no_budget_and_lose_no_line() {
    let team = Team::new("[budget]\ncalls = 20");
    let verdicts = team.at_once(64, |_| listing());
    assert_eq!(verdicts.iter().filter(|verdict| *verdict == "allow").count(), 20);
    let verified = team.tollbar(&["log", "--verify", "--format", "json"]).json();
    assert_eq!((&verified["ok"], &verified["lines"]), (&json!(true), &json!(64)));
}

#[test]
fn minutes_count_from_the_start_of_the_session() {
    let team = Team::new("[budget]\nminutes = 0.001");
    team.tell("SessionStart", json!({"session_id": "s"}));
    std::thread::sleep(std::time::Duration::from_millis(70));
    assert_eq!(team.verdict(&listing()), "deny budget.minutes");
}

#[test]
fn tokens_come_from_the_transcript() {
    let team = Team::new("[budget]\ntokens = 1000");
    let reply = |id: &str, tokens: u32| {
        let usage = json!({"input_tokens": tokens, "output_tokens": 50});
        format!("{}\n", json!({"type": "assistant", "message": {"id": id, "content": [], "usage": usage}}))
    };
    let event = with(listing(), json!({"transcript_path": team.home.join("t.jsonl")}));
    assert_eq!(team.verdict(&event), "allow");
    team.write("../t.jsonl", reply("a", 800).repeat(2));
    assert_has(team.warnings(&event), &["850 of its budget of 1000 tokens"]);
    team.write("../t.jsonl", reply("a", 800).repeat(2) + &reply("b", 100));
    assert_eq!(team.verdict(&event), "deny budget.tokens");
}

#[test]
fn a_batch_ends_with_a_result() {
    let team = Team::new("[budget]\nbatch = 2");
    assert_eq!([(); 3].map(|()| team.verdict(&listing())), ["allow", "allow", "deny budget.batch"]);
    succeed(&team, &listing());
    assert_eq!(team.verdict(&listing()), "allow");
}

#[test]
fn a_call_that_keeps_failing_is_warned_about_until_something_changes() {
    let (team, test) = (Team::new(""), in_session("s", shell("cargo test")));
    for _ in 0..3 {
        assert_eq!(team.warnings(&test), "");
        team.tell("PostToolUseFailure", with(test.clone(), json!({"error": "Exit code 1"})));
    }
    assert_has(team.warnings(&test), &["loops.failures", "3 times"]);
    assert_eq!(team.warnings(&listing()), "");
    for _ in 0..3 {
        team.tell("PostToolUseFailure", with(test.clone(), json!({"error": "Exit code 1"})));
        assert!(!team.warnings(&test).contains("4 times"));
    }
    assert_has(team.warnings(&test), &["6 times"]);
    team.answer(&in_session("s", write("src/app.py", "print(2)\n")));
    assert_eq!(team.warnings(&test), "");
}

#[test]
fn edits_without_a_check_are_warned_about() {
    let team = Team::new("[loops]\nsame-file = 3\nunchecked = 5");
    let edit = |name: &str| team.warnings(&in_session("s", write(name, "x\n")));
    assert_eq!([edit("a.py"), edit("a.py"), edit("b.py")], ["", "", ""]);
    assert_has(edit("a.py"), &["loops.same-file", "a.py"]);
    assert_has(edit("c.py"), &["loops.unchecked", "5 edits"]);
    let test = in_session("s", shell("pytest"));
    for _ in 0..3 {
        team.answer(&test);
        succeed(&team, &test);
        assert_eq!([edit("a.py"), edit("a.py")], ["", ""]);
    }
}

#[test]
fn tests_that_fail_behind_a_pipe_count_as_failed() {
    let team = Team::new("[loops]\nsame-file = 3");
    let edit = || team.warnings(&in_session("s", write("a.py", "x\n")));
    let test = in_session("s", shell("pytest | tail -1"));
    for (summary, warns) in [("2 passed", false), ("1 failed", false), ("1 failed", true)] {
        assert_eq!(edit(), "");
        team.answer(&test);
        let output = format!("{summary} in 0.01s\n");
        team.tell("PostToolUse", with(test.clone(), json!({"tool_response": {"stdout": output}})));
        if warns {
            assert_has(edit(), &["loops.same-file"]);
        }
    }
}

#[test]
fn a_build_that_succeeds_between_red_runs_does_not_end_the_loop() {
    let (test, build) = (in_session("s", shell("pytest | tail -1")), in_session("s", shell("cargo build")));
    for (summaries, warns) in [(["1 failed", "1 failed"], true), (["1 failed", "2 passed"], false)] {
        let team = Team::new("[loops]\nsame-file = 3");
        let edit = || team.warnings(&in_session("s", write("a.py", "x\n")));
        for summary in summaries {
            assert_eq!(edit(), "");
            team.answer(&test);
            let output = format!("{summary} in 0.01s\n");
            team.tell("PostToolUse", with(test.clone(), json!({"tool_response": {"stdout": output}})));
            team.answer(&build);
            succeed(&team, &build);
        }
        assert_eq!(edit().contains("loops.same-file"), warns);
    }
}

#[test]
fn tools_follow_the_stage_of_work() {
    let team = Team::new(
        "[[stage]]\nname = 'identify'\ntools = ['verify']\nuntil = 'verify'\n[[stage]]\nname = 'serve'\ntools = ['refund']",
    );
    let [verify, refund] = ["verify", "refund"].map(|tool| in_session("s", call(tool, json!({}))));
    assert_eq!([team.verdict(&refund), team.verdict(&verify)], ["deny tools.stage", "allow"]);
    team.tell("PostToolUseFailure", with(verify.clone(), json!({"error": "no such customer"})));
    assert_eq!(team.verdict(&refund), "deny tools.stage");
    succeed(&team, &verify);
    assert_eq!([team.verdict(&refund), team.verdict(&verify)], ["allow", "deny tools.stage"]);
}

#[test]
fn a_once_only_call_needs_a_person_to_be_repeated() {
    let team = Team::new("[[rule]]\nid = 'pay-once'\ntool = 'pay'\nonce = true");
    let pay =
        |session: usize, order: u32| in_session(&session.to_string(), call("pay", json!({"order": order})));
    let verdicts = team.at_once(8, |session| pay(session, 1));
    assert_eq!(verdicts.iter().filter(|verdict| *verdict == "allow").count(), 1);
    assert_eq!(team.verdict(&pay(0, 2)), "allow");
    let repeat = team.answer(&pay(0, 2));
    assert_eq!(summary(&repeat), "ask pay-once");
    team.tollbar(&["approve", repeat["approval_id"].as_str().unwrap()]);
    assert_eq!([team.verdict(&pay(0, 2)), team.verdict(&pay(0, 2))], ["allow", "ask pay-once"]);
}

#[test]
fn the_second_agent_is_told_who_holds_a_file() {
    let team = Team::new("");
    let edit = |session| in_session(session, write("src/app.py", "x\n"));
    assert_eq!([team.warnings(&edit("first")), team.warnings(&edit("first"))], ["", ""]);
    assert_has(
        team.warnings(&in_session("second", shell("echo y >> src/app.py"))),
        &["leases.held", "src/app.py", "first"],
    );
    assert_eq!(team.warnings(&in_session("second", shell("cat src/app.py"))), "");
    assert_eq!([team.warnings(&edit("first")), team.warnings(&edit("second"))], ["", ""], "it is said once");
    assert_has(team.warnings(&edit("third")), &["leases.held"]);
    team.start("on-stop", &[], r#"{"hook_event_name": "Stop", "session_id": "first"}"#);
    assert_eq!(team.warnings(&edit("second")), "");

    let by = |agent: &str| with(edit("second"), json!({"agent_id": agent}));
    assert_eq!(team.warnings(&by("helper-1")), "");
    assert_has(team.warnings(&by("helper-2")), &["helper-1"]);
    team.tell("SubagentStop", json!({"session_id": "second", "agent_id": "helper-1"}));
    assert_eq!(team.warnings(&by("helper-2")), "");
}

#[test]
fn a_lease_can_deny_and_ends_by_time() {
    let team = Team::trusted("[rules]\n'leases.held' = 'deny'");
    let edit = |session, file| team.verdict(&in_session(session, write(file, "x\n")));
    assert_eq!([edit("a", "held.py"), edit("b", "held.py")], ["allow", "deny leases.held"]);
    team.set_user_policy("[leases]\nminutes = 0");
    assert_eq!([edit("c", "brief.py"), edit("d", "brief.py")], ["allow", "allow"]);
}

#[test]
fn a_session_starts_with_the_limits_in_force() {
    let team = Team::new(
        "profile = 'strict'\n[paths]\nprotect = ['db/**']\n[budget]\ncalls = 500\n[[rule]]\nid = 'no-helm'\ncommand = 'helm'\naction = 'deny'",
    );
    let guidance =
        team.tell("SessionStart", json!({"session_id": "s"}))["warnings"][0].as_str().unwrap().to_owned();
    assert_has(&guidance, &["strict", "db/**", "500 calls", "helm"]);
    assert!(guidance.lines().count() <= 6, "{guidance}");
}
