//! Blocks go on while there is progress, and always end.

use serde_json::json;

use crate::agent::*;

fn blocks_three_times(agent: &Agent) {
    agent.stop().blocks(&[]);
    agent.stop_again().blocks(&[]);
    agent.stop_again().blocks(&[]);
}

#[test]
fn three_blocks_without_progress_end_in_a_release_until_the_next_prompt() {
    however_reported(|agent| {
        agent.changes_code();
        blocks_three_times(agent);
        agent.stop_again().releases(&["The work is not done", "no progress", "stop.tests-not-run"]);
        agent.prompt("<task-notification>\n<status>completed</status>\n</task-notification>");
        agent.stop().releases(&[]);
        agent.prompt("Try again.");
        agent.changes_code();
        blocks_three_times(agent);
        agent.stop_again().releases(&[]);
    });
}

#[test]
fn a_session_that_nothing_reports_is_released_too() {
    let agent = Agent::unannounced(python_project(&[]), Reports::AllEvents);
    for _ in 0..2 {
        blocks_three_times(&agent);
        agent.stop_again().releases(&["on-event"]);
    }
}

#[test]
fn what_others_change_is_no_progress() {
    let agent = Agent::new();
    agent.changes_code();
    agent.passes_tests();
    for (round, outcome) in ["block", "block", "block", "release"].into_iter().enumerate() {
        agent.write(format!("src/theirs_{round}.py"), "");
        agent.write("src/app.py", round.to_string());
        agent.stop_again().is(outcome, &[]);
    }
}

#[test]
fn a_change_in_what_is_open_is_progress() {
    let agent = Agent::new();
    agent.changes_code();
    blocks_three_times(&agent);
    agent.runs("pytest", &failed(&["test_adds"]), 1);
    agent.stop_again().blocks(&["test_adds"]);
}

#[test]
fn progress_keeps_blocks_going_up_to_a_cap() {
    let agent = Agent::start(python_project(&[]), Reports::ResultsOnly);
    for _ in 0..20 {
        agent.changes_code();
        agent.stop_again().blocks(&[]);
    }
    agent.changes_code();
    agent.stop_again().releases(&["20 times"]);
}

#[test]
fn blocks_that_cannot_be_counted_end_after_one() {
    let sandbox = project_of(&[("TODO.md", "- [ ] Ship\n")]);
    let stop = |event: serde_json::Value| Answer::of(sandbox.run("on-stop", &[], event.to_string()));
    stop(json!({"stop_hook_active": false})).blocks(&["Ship"]);
    stop(json!({"stop_hook_active": true})).releases(&["cannot be counted", "Ship"]);
    std::fs::remove_dir_all(sandbox.home.join(".local")).unwrap();
    sandbox.write("../.local", "a file where the state folder would be");
    stop(json!({"session_id": "one", "stop_hook_active": false})).blocks(&["Ship"]);
    stop(json!({"session_id": "one", "stop_hook_active": true})).releases(&["cannot be counted"]);
}

#[test]
fn an_agent_that_waits_is_let_stop_with_a_note() {
    let agent = Agent::new();
    let says = |text: &str| agent.stop_with(&["--dry-run"], json!({"last_assistant_message": text}));
    says("Shall I go on?").passes();
    agent.changes_code();
    for question in [
        "Which one do you want?",
        "**Keep it?**\n",
        "Which?\n\n1. Postgres\n2. SQLite",
        "Drop it? If so, say so.",
        "Ready for feedback before I start on the next batch.",
        "Which do you prefer? The second is cleaner.",
    ] {
        says(question).notes(&["has a question", "stop.tests-not-run"]);
    }
    for statement in [
        "Why did it fail? A typo. Done.",
        "Why?\n\nA typo.",
        "It now uses `a?`",
        "Done. Anything else?",
        "See /page?id=1",
    ] {
        says(statement).blocks(&[]);
    }
    agent.stop_with(&["--dry-run"], json!({"background_tasks": [{"type": "dream"}]})).blocks(&[]);
    agent.stop_with(&["--dry-run"], json!({"session_crons": [{"recurring": true}]})).blocks(&[]);
    for (command, outcome) in [
        ("cd web && npm run dev:api >/dev/null", "block"),
        ("python3 -m http.server", "block"),
        ("node dist/server.js", "block"),
        ("npm run build && npm start; echo ended", "block"),
        ("npx jest --watch", "block"),
        ("npm run test:watch", "block"),
        ("PORT=80 node src/app.js 2>&1 | tee log", "block"),
        ("cargo run --release", "block"),
        ("go run ./cmd/bench -rounds 5 > log", "note"),
        ("npx tsc -w --noEmit", "block"),
        ("celery -A shop worker", "block"),
        ("uv sync --extra dev && uv run pytest", "note"),
        ("tail -f app.log | grep ERROR", "block"),
        ("docker compose logs -f", "block"),
        ("cloudflared tunnel --url localhost:3000", "block"),
        ("npm run dev &\nnpx playwright test", "note"),
        ("docker compose up -d && make e2e", "note"),
        ("until curl -s localhost/up; do echo no server yet; sleep 5; done", "note"),
        ("review --focus \"the dev server\"", "note"),
        ("cd server && pytest", "note"),
        ("cd server && ./migrate.sh 2>/dev/null", "note"),
        ("gh run watch 7", "note"),
    ] {
        println!("{command}");
        agent.stop_with(&["--dry-run"], json!({"background_tasks": [{"command": command}]})).is(outcome, &[]);
    }
    for (message, outcome) in [("The work is complete.", "block"), ("Done. The tests are running.", "note")] {
        let stop = json!({"background_tasks": [{"command": "./unknown"}], "last_assistant_message": message});
        agent.stop_with(&["--dry-run"], stop).is(outcome, &[]);
    }
    agent.stop_with(&[], json!({"background_tasks": [{"id": "b1"}]})).notes(&["background task"]);
    agent.prompt("Go on.");
    agent.changes_code();
    agent.stop_with(&[], json!({"session_crons": [{"recurring": false}]})).passes();
    agent.stop().blocks(&[]);
}

#[test]
fn plan_mode_and_subagents_pass() {
    let agent = Agent::new();
    agent.changes_code();
    agent.stop_with(&[], json!({"permission_mode": "plan"})).passes();
    agent.stop_with(&[], json!({"hook_event_name": "SubagentStop", "agent_id": "a1"})).passes();
}

#[test]
fn a_spent_budget_lets_the_agent_go() {
    let agent = Agent::new();
    agent.policy("[budget]\ncalls = 1\n");
    agent.changes_code();
    agent.stop().blocks(&[]);
    for _ in 0..2 {
        agent.run(
            "pre-tool-use",
            &[],
            agent.event("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "ls"}})),
        );
    }
    agent.stop_again().releases(&["budget", "The work is not done"]);
}

#[test]
fn the_policy_can_turn_a_block_into_a_note() {
    let agent = Agent::new();
    agent.changes_code();
    for policy in ["[rules]\n\"stop.tests-not-run\" = \"warn\"\n", "profile = \"observe\"\n"] {
        agent.policy(policy);
        agent.stop().notes(&["stop.tests-not-run"]);
    }
}

#[test]
fn claude_code_is_answered_in_its_own_protocol_and_each_outcome_is_logged() {
    let agent = Agent::new();
    let stop = || {
        agent.run(
            "on-stop",
            &["--runtime", "claude-code"],
            agent.event("Stop", json!({"stop_hook_active": true})),
        )
    };
    assert_eq!(stop().stdout, "");
    agent.changes_code();
    for _ in 0..3 {
        let ran = stop();
        assert_eq!((ran.code, ran.json()["decision"].as_str()), (Some(0), Some("block")));
    }
    let released = stop().json();
    assert!(
        released["systemMessage"].as_str().unwrap().contains("not done") && released["decision"].is_null()
    );
    let log = agent.run("tollbar", &["log", "--format", "json"], "").stdout;
    assert_eq!(
        ["pass", "block", "release"]
            .map(|outcome| log.matches(&format!("\"outcome\":\"{outcome}\"")).count()),
        [1, 3, 1]
    );
}
