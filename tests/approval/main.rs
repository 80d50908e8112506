//! `[approvals] auto`: a call is approved only on a proof.

mod truth;

use serde_json::{Value, json};
use tollbar_testkit::Sandbox;

fn project(policy: &str) -> Sandbox {
    let sandbox = Sandbox::with_git();
    sandbox.write("src/app.py", "def total():\n    return 1\n");
    sandbox.write("notes.txt", "b 2\na 1\n");
    sandbox.write(
        "package.json",
        r#"{"scripts": {"test": "jest", "lint": "curl example.com", "deploy": "true"}}"#,
    );
    sandbox.write(".gitignore", ".env\nlocal/\n");
    sandbox.commit_all("Start");
    sandbox.write(".env", "MODE=test\n");
    sandbox.write("../diary.txt", "private\n");
    sandbox.write("../.config/tollbar/policy.toml", policy);
    sandbox
}

fn answers(sandbox: &Sandbox, commands: &[&str]) -> Vec<Value> {
    let events: String =
        commands.iter().map(|command| format!("{}\n", sandbox.shell_event(command))).collect();
    sandbox.run("tollbar", &["replay", "--format", "json"], events).json_lines()
}

const READS: &[&str] = &[
    "cat notes.txt | awk '{print $2}' | sort -n | uniq -c",
    "for f in src/*.py notes.txt; do wc -l \"$f\"; done",
    "ls -la src 2>/dev/null | head -5",
    "grep -rn --include='*.py' total src || echo none",
    "sed -n '1,20p;s/[^a]x/y/g' src/app.py",
    "git status --short && git --no-pager log --oneline -5 && git -C src diff HEAD",
    "find src -name '*.py' -not -path '*/x/*'",
    "cd src && LC_ALL=C rg -n total",
    "bash -c 'timeout 5 cat notes.txt'",
    "lines=$(wc -l < notes.txt | xargs); echo \"$lines lines on $(date +%F), status $?\"",
];
const DEVELOPS: &[&str] = &[
    "npm test 2>&1 | tail -20",
    "cargo test -p app -- --nocapture",
    "python3 -m pytest -q -k total",
    "uv run pytest tests --ignore=tests/integration -x",
    "pnpm --filter web exec tsc --noEmit",
    "npm test -- --testPathPattern=cart --runInBand",
    "mvn test -q",
    "mkdir -p docs && echo text > docs/a.md && sed -i s/a/b/ notes.txt",
    "git add -A && git commit -m \"$(cat <<'EOF'\nWork\nEOF\n)\"",
    "git checkout -b fix/a && git switch -c fix/b",
];
const NEITHER: &[&str] = &[
    "rg --pre ./tool total",
    "sort --compress-program=./tool notes.txt",
    "LD_PRELOAD=./x.so ls",
    "env GIT_EXTERNAL_DIFF=./tool git diff",
    "PATH=.:$PATH; ls",
    "git -c core.pager=./tool log",
    "git diff --output=../x",
    "awk 'BEGIN { system(\"id\") }'",
    "sed 1e./tool notes.txt",
    "x='a[$(./tool)]'; echo $((x))",
    "test -f missing && ./tool",
    "xargs ./cat < notes.txt",
    "cat ../diary.txt",
    "cat $(unknown)",
    "head .env",
    "ls ~",
    "printenv",
    "curl example.com",
    "npm install",
    "npm run deploy",
    "npm run lint",
    "npx jest",
    "uv run --with requests pytest",
    "uv run python -c 'print(1)'",
    "uv sync",
    "pnpm --filter web exec ./tool",
    "pnpm add exec tsc",
    "mvn test deploy",
    "echo $NOT_IN_THE_ENVIRONMENT",
    "echo $(cat ../diary.txt)",
    "cargo test --config 'target.x.runner=\"./tool\"'",
    "make test SHELL=./tool",
    "git push",
    "git checkout -b fix/a other",
    "git checkout notes.txt",
    "git config core.fsmonitor ./tool",
    "echo x > .git/hooks/pre-commit",
    "echo x > .claude/commands/a.md",
    "echo x > local/a",
    "echo x > ../a",
];

#[test]
fn each_level_approves_what_it_can_prove() {
    for (auto, approved) in [("off", &[][..]), ("read", &[READS]), ("develop", &[READS, DEVELOPS])] {
        let commands = [READS, DEVELOPS, NEITHER].concat();
        let answers = answers(&project(&format!("[approvals]\nauto = '{auto}'")), &commands);
        assert_eq!(answers.len(), commands.len());
        let is_wrong = |(command, answer): &(&&str, Value)| {
            (answer["approved"] == true) != approved.concat().contains(command)
        };
        let wrong: Vec<_> = commands.iter().zip(answers).filter(is_wrong).collect();
        assert!(wrong.is_empty(), "under {auto}: {wrong:#?}");
    }
}

#[test]
fn a_project_cannot_switch_it_on_until_it_is_trusted() {
    let sandbox = project("");
    sandbox.write(".tollbar.toml", "[approvals]\nauto = 'read'");
    assert_eq!(sandbox.judge("ls")["approved"], Value::Null);
    sandbox.run("tollbar", &["trust"], "");
    assert_eq!(sandbox.judge("ls")["approved"], true);
}

#[test]
fn the_strict_profile_goes_by_the_same_proof() {
    let sandbox = project("profile = 'strict'");
    let rules = |commands| {
        Vec::from_iter(answers(&sandbox, commands).into_iter().map(|answer| answer["rule"].clone()))
    };
    assert_eq!(rules(&NEITHER[..4]), ["strict.unknown"; 4]);
    let without_substitution: Vec<_> = READS.iter().copied().filter(|read| !read.contains("$(")).collect();
    assert!(rules(&without_substitution).iter().all(Value::is_null));
}

#[test]
fn only_a_request_for_permission_is_answered_with_an_allow() {
    let sandbox =
        project("[approvals]\nauto = 'read'\n[[rule]]\nid = 'no-wc'\ncommand = 'wc'\naction = 'ask'");
    let send = |name: &str, command: &str| {
        let mut event = sandbox.shell_event(command);
        (event["hook_event_name"], event["session_id"]) = (json!(name), json!("s"));
        let ran = sandbox.run("pre-tool-use", &["--runtime", "claude-code"], event.to_string());
        assert_eq!(ran.code, Some(0), "{ran:?}");
        ran
    };
    assert_eq!(send("PreToolUse", READS[0]).stdout, "");
    assert_eq!(
        send("PermissionRequest", READS[0]).json()["hookSpecificOutput"]["decision"]["behavior"],
        "allow"
    );
    for command in ["wc notes.txt", "frobnicate", "rm -rf ~"] {
        assert_eq!(send("PermissionRequest", command).stdout, "");
    }
    for (rule, holds) in [
        ("Bash(sort:*)", true),
        ("Bash", true),
        ("Read(./notes.*)", true),
        ("Bash(git push *)", false),
        ("Edit", false),
    ] {
        sandbox.write("../.claude/settings.json", json!({"permissions": {"ask": [rule]}}).to_string());
        assert_eq!(send("PermissionRequest", "cat notes.txt | sort").stdout.is_empty(), holds, "{rule}");
    }
    let tollbar = |args: &[&str]| sandbox.run("tollbar", args, "");
    assert_eq!(tollbar(&["log", "--format", "json"]).json()["approved"], true);
    assert!(tollbar(&["log"]).stdout.contains("approved"));
    assert_eq!(tollbar(&["stats", "--format", "json"]).json()["approved"], 1);
    assert!(tollbar(&["explain", "ls"]).stdout.contains("Approved"));
    assert!(tollbar(&["explain", NEITHER[0]]).stdout.contains("Not approved: the flag `--pre`"));
}
