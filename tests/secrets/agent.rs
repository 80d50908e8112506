//! What an agent's command would commit or push. The commands are only judged, never run.

use serde_json::{Value, json};
use tollbar_testkit::Sandbox;

use crate::{leak, places, project, scan, sh};

fn judge(sandbox: &Sandbox, flags: &[&str], command: &str) -> Value {
    let event = sandbox.shell_event(&command.replace("KEY", &leak(9)[18..38]));
    let ran = sandbox.run("pre-commit-secrets", flags, event.to_string());
    assert_eq!(ran.code, Some(if ran.json()["decision"] == "allow" { 0 } else { 2 }), "{ran:?}");
    assert!(!ran.stdout.contains(&leak(9)[22..38]) && ran.stderr.chars().count() <= 620, "{ran:?}");
    ran.json()
}

/// Each line is a command, `=>` and the places of the secrets that it would add.
fn check(sandbox: &Sandbox, cases: &str) {
    let state = || sandbox.run("sh", &["-c", "find . -type f -exec cksum {} + | sort"], "").stdout;
    let before = state();
    let wrong = |case: &str| {
        let (command, expected) = case.trim().rsplit_once("=>").unwrap();
        let answer = judge(sandbox, &[], &command.replace('⏎', "\n"));
        let decision = if expected.is_empty() { "allow" } else { "deny" };
        let is_named = places(&answer).iter().all(|place| answer["reason"].as_str().unwrap().contains(place));
        (places(&answer).join(" ") != expected.trim() || answer["decision"] != decision || !is_named)
            .then(|| format!("{case}\n{answer}\n"))
    };
    let wrong: String = cases.trim().lines().filter_map(wrong).collect();
    assert!(wrong.is_empty(), "{wrong}");
    assert_eq!(state(), before, "judging changed the project");
}

#[test]
fn what_the_call_would_stage_is_scanned() {
    let sandbox = project();
    sandbox.write(".gitignore", "out/\n");
    sandbox.write("src/clean.py", "\n");
    sandbox.commit_all("More");
    sandbox.git(&["config", "alias.save", "commit -am Save"]);
    sandbox.write("src/clean.py", "print(1)\n");
    sandbox.write("app.py", leak(1));
    sandbox.write("src/new.py", leak(2));
    sandbox.write("out/deep/built.py", leak(3));
    check(
        &sandbox,
        "git commit -m x =>
        git add -A =>
        echo git add -A, git commit =>
        git add -A && git commit -m x => app.py:1 src/new.py:1
        git add . ; git commit --amend --no-edit => app.py:1 src/new.py:1
        git commit -m x && git add -A =>
        git add -A && git commit --dry-run =>
        git add -n . && git commit -m x =>
        git add -u && git commit -m x => app.py:1
        git commit -am x => app.py:1
        git commit -m x app.py => app.py:1
        git commit -m x -- src =>
        git add -A && git commit -m x src/clean.py =>
        git add src && git commit -m x -i app.py => app.py:1 src/new.py:1
        git add src/clean.py && git commit -m x =>
        git add '*.py' && git commit -m x => app.py:1 src/new.py:1
        git add . ':!src' && git commit -m x => app.py:1
        git add out; git commit -m x =>
        git add -f out && git commit -m x => out/deep/built.py:1
        git add -f out/deep/built.py && git commit -m x => out/deep/built.py:1
        git update-index --add out/deep/built.py && git commit -m x => out/deep/built.py:1
        echo app.py | git update-index --stdin && git commit -m x => app.py:1
        git update-index --assume-unchanged app.py && git commit -m x =>
        cd src && git add . && git commit -m x => src/new.py:1
        cd / && git -C ~/project/src add . && git -C ~/project commit -m x => src/new.py:1
        bash -c 'git add src; env A=1 git commit -m x' => src/new.py:1
        git add -A && git reset -q app.py && git commit -m x => src/new.py:1
        git add -A && git restore --staged src && git commit -m x => app.py:1
        git add -A && git rm --cached src/new.py app.py && git commit -m x =>
        git add -A && git reset && git commit -m x =>
        git checkout -- app.py && git commit -am x =>
        git add app.py && git restore app.py && git commit -am x => app.py:1
        git reset --hard && git add -A && git commit -m x => src/new.py:1
        git stash && git pull && git stash pop && git commit -am x => app.py:1
        git save => app.py:1
        git restore . && git clean -fd && git add -A && git commit -m x =>
        rm -r src app.py && git add -A && git commit -m x =>
        echo fixed > app.py && git commit -am x =>
        git add app.py && echo fixed > app.py && git commit -m x => app.py:1
        echo new.py >> .gitignore && git add src && git commit -m x =>
        echo '*.py' > src/.gitignore && git add src && git commit -m x =>
        echo > .gitignore && git add out && git commit -m x => out/deep/built.py:1
        cp -r out lib && git add lib && git commit -m x => lib/deep/built.py:1
        mv src/new.py b.py && git add b.py src && git commit -m x => b.py:1",
    );
}

#[test]
fn what_the_call_would_write_is_scanned() {
    check(
        &project(),
        r#"echo 'k = "KEY"' > a.py && git add a.py && git commit -m x => a.py:1
        echo 'k = "KEY"' >> app.py; git commit -am x => app.py:2
        mkdir -p a && cat > a/b.py <<'EOF'⏎⏎k = "KEY"⏎EOF⏎git add . && git commit -m x => a/b.py:2
        cat > a.py <<EOF⏎# $(date)⏎k = "KEY"⏎EOF⏎git add . && git commit -m x => a.py:2
        echo KEY > a.py && git commit -am x =>
        echo KEY > a.py && git add . && git commit -m x && git rm a.py && git commit -m y => a.py:1
        sed -i 's/hello/KEY/' app.py && git commit -am x => app.py:1
        ./generate > .env && git add . && git commit -m x => .env:1
        echo "A=$(./token)" > .env && git add . && git commit -m x => .env:1
        ./generate > notes.txt && git add . && git commit -m x =>
        git commit --allow-empty -m 'Use KEY' => commit message:1
        git commit -m "$(cat <<'EOF'⏎Fix⏎⏎1) use KEY⏎EOF⏎)" => commit message:3
        echo KEY > ../message && git commit -F ../message => commit message:1"#,
    );
}

#[test]
fn what_is_staged_already_can_be_repaired_in_the_same_call() {
    let sandbox = project();
    sandbox.write("old.py", leak(1));
    sandbox.commit_all("Leak");
    sh(&sandbox, "echo A=1 > .env; git add .");
    check(
        &sandbox,
        "git commit -m x => .env:1
        cd $(./locate) && git commit -m x => .env:1
        git commit -m x app.py =>
        git reset && git commit -am x =>
        git rm --cached .env && git add -A && git commit -m x => .env:1
        git rm --cached .env && echo .env >> .gitignore && git add -A && git commit -m x =>
        echo .env >> .gitignore && git add -A && git commit -m x => .env:1
        git reset && git mv old.py new.py && git commit -m x =>
        rm .env && mv old.py new.py && git add -A && git commit -m x =>",
    );
    let reason = judge(&sandbox, &[], "git commit -m x")["reason"].as_str().unwrap().to_owned();
    assert!(
        reason.starts_with("Stopped `git commit` (secrets.commit): it would add 1 secret at .env:1"),
        "{reason}"
    );
    check(&sandbox, &format!("{} && git add -A && git commit -m x =>", reason.split('`').nth(3).unwrap()));
}

#[test]
fn a_repository_that_the_call_makes_is_scanned() {
    let sandbox = Sandbox::without_git();
    sandbox.write(".gitignore", "out/\n");
    sandbox.write("out/a.py", leak(1));
    sandbox.write("src/a.py", leak(2));
    check(
        &sandbox,
        "git init && git add . && git commit -m x => src/a.py:1
        git init && echo src >> .gitignore && git add . && git commit -m x =>
        git init new && cd new && echo KEY > a && git add . && git commit -m x => a:1",
    );
}

#[test]
fn a_pull_whose_upstream_is_not_known_yet_does_not_fail_the_scan_of_a_push() {
    let sandbox = project();
    sandbox.git(&["remote", "add", "origin", "../origin.git"]);
    assert_eq!(
        crate::verdict(&sandbox, "git pull --ff-only && git push origin HEAD:work")["decision"],
        "allow"
    );
}

#[test]
fn a_push_answers_for_the_commits_that_the_remote_lacks() {
    let sandbox = project();
    sandbox.write("pushed.py", leak(1));
    sandbox.commit_all("Old leak");
    sh(&sandbox, "git init -q --bare ../origin; git remote add origin ../origin; git push -qu origin main");
    sh(&sandbox, "git remote add public ../public; git switch -qc removed");
    sandbox.write("a.py", leak(2));
    sandbox.commit_all("Leak");
    sh(&sandbox, "git rm -q a.py; git commit -qm Remove; git switch -qc last main");
    sandbox.write("b.py", leak(3));
    sandbox.commit_all("Leak");
    check(
        &sandbox,
        "git push origin main =>
        git push ../origin main =>
        git push origin :removed =>
        git push origin removed => a.py:1
        git push -u origin HEAD => b.py:1
        git push --all origin => a.py:1 b.py:1
        git push --dry-run origin last =>
        git push public main => pushed.py:1
        git switch -c other && git push origin other => b.py:1
        git rm b.py && git commit -m x && git push origin last => b.py:1
        git rm b.py && git commit --amend -m x && git push origin last =>",
    );
}

#[test]
fn an_agent_cannot_exempt_its_own_secret() {
    let sandbox = project();
    sandbox.write("policy.toml", "[secrets]\nbaseline = 'known.json'\nignore = ['fixtures']\n");
    sandbox.commit_all("Policy");
    let rule = |command| judge(&sandbox, &["--policy", "policy.toml"], command)["rule"].clone();
    let commit = "git add a.py && git commit -m x";
    assert_eq!(rule("mkdir fixtures; echo KEY > fixtures/a; git add .; git commit -m x"), Value::Null);
    sandbox.write("a.py", format!("{} # tollbar:allow\n", leak(1).trim()));
    assert_eq!(judge(&sandbox, &[], commit)["decision"], "ask");
    sandbox.write("a.py", leak(1));
    scan(&sandbox, &["--write-baseline", "known.json", "a.py"]);
    assert_eq!(rule(commit), "secrets.exemption");
    assert_eq!(rule("git add known.json && git commit -m x"), "secrets.exemption");
    sh(&sandbox, "git add known.json; git commit -qm Accept");
    assert_eq!(rule(commit), Value::Null);
    sandbox.write("a.py", leak(2));
    sandbox.write("policy.toml", "[secrets]\nignore = ['a.py']\n");
    assert_eq!(rule(commit), "secrets.exemption");
    sh(&sandbox, "cp policy.toml .tollbar.toml");
    assert_eq!(judge(&sandbox, &[], "git add -A && git commit -m x")["rule"], "secrets.commit");
}

#[test]
fn a_runtime_gets_its_own_protocol_and_no_ask_that_nobody_would_see() {
    let sandbox = project();
    sandbox.write("app.py", format!("{} # tollbar:allow\n", leak(1).trim()));
    let answer = |command: &str, mode: &str| {
        let event = json!({"hook_event_name": "PreToolUse", "session_id": "s", "transcript_path": "t", "cwd": sandbox.project,
            "permission_mode": mode, "tool_name": "Bash", "tool_input": {"command": command}});
        sandbox.run("pre-commit-secrets", &["--hook", "--runtime", "claude-code"], event.to_string())
    };
    let decision =
        |mode| answer("git commit -am x", mode).json()["hookSpecificOutput"]["permissionDecision"].clone();
    assert_eq!([decision("default"), decision("bypassPermissions")], ["ask", "deny"]);
    assert_eq!(answer("ls", "default").stdout, "");
}

#[test]
fn a_fault_stops_a_commit_and_nothing_else() {
    for (damage, rule) in
        [("echo damaged > .git/index", "error.scan"), ("echo '[' > .tollbar.toml", "error.policy")]
    {
        let sandbox = project();
        sh(&sandbox, damage);
        assert_eq!(judge(&sandbox, &[], "git commit -m x")["rule"], rule);
        assert_eq!(judge(&sandbox, &[], "git status && cargo test")["decision"], "allow");
    }
    for event in ["{", r#"{"tool_name": "Bash", "tool_input": {"command": 7}}"#] {
        let ran = project().run("pre-commit-secrets", &["--hook"], event);
        assert_eq!((ran.code, &ran.json()["rule"]), (Some(2), &"error.event".into()));
    }
}

#[test]
fn a_file_that_git_would_encrypt_passes() {
    let sandbox = project();
    sandbox.write("app.py", leak(1));
    sandbox.write(".gitattributes", "app.py filter=git-crypt\n");
    check(&sandbox, "git commit -am x => app.py:1");
    sandbox.git(&["config", "filter.git-crypt.clean", "git-crypt clean"]);
    check(&sandbox, "git commit -am x =>");
}

#[test]
fn decisions_are_logged_without_the_secret_even_when_only_observed() {
    let sandbox = project();
    sandbox.write("../.config/tollbar/policy.toml", "profile = 'observe'");
    assert_eq!(judge(&sandbox, &[], "git commit -m KEY")["decision"], "allow");
    sandbox.write("a.py", leak(9));
    sh(&sandbox, "git add .; pre-commit-secrets --staged; pre-commit-secrets --staged --dry-run");
    let log = sandbox.run("sh", &["-c", "cat ~/.local/state/tollbar/audit/*.jsonl"], "").stdout;
    assert_eq!(log.matches(r#""would":"deny""#).count(), 2, "{log}");
    assert!(!log.contains(&leak(9)[22..38]), "{log}");
}

#[test]
fn judging_runs_nothing_that_the_repository_names() {
    let sandbox = project();
    sandbox.write("app.py", leak(1));
    sandbox.write(".gitattributes", "* filter=own diff=own\n");
    for key in ["core.fsmonitor", "core.pager", "filter.own.clean", "diff.own.textconv"] {
        sandbox.git(&["config", key, "touch ran #"]);
    }
    check(&sandbox, "git commit -am x && git push origin main => app.py:1");
}

/// Announces a call, runs a script in its place, and returns what the agent is told afterwards.
fn told_after(sandbox: &Sandbox, command: &str, script: &str) -> String {
    let event = |name: &str| {
        json!({"hook_event_name": name, "session_id": "s", "transcript_path": "t", "cwd": sandbox.project, "tool_use_id": script,
            "tool_name": "Bash", "tool_input": {"command": command}, "tool_response": {"stdout": "", "stderr": ""}})
        .to_string()
    };
    let before = sandbox.run("pre-tool-use", &["--runtime", "claude-code"], event("PreToolUse"));
    assert!(before.code == Some(0) && !before.stdout.contains("deny"), "{before:?}");
    sh(sandbox, script);
    sandbox.run("on-event", &["--runtime", "claude-code"], event("PostToolUse")).stdout
}

#[test]
fn content_that_the_call_makes_is_scanned_afterwards_and_not_pushed_unseen() {
    let sandbox = project();
    sandbox.write("../generated", leak(1));
    let command = "generate && git add -A && git commit -m x";
    assert_eq!(told_after(&sandbox, command, "echo fine > a.py; git add -A; git commit -qm x"), "");
    let script = "git switch -qc side; cp ../generated a.py; git commit -qam x; git switch -q main";
    let told = told_after(&sandbox, command, script);
    assert!(told.contains("a.py:1") && !told.contains(&leak(1)[22..38]), "{told}");

    let rule =
        |command: &str| judge(&sandbox, &[], &format!("{command} && git push origin main"))["rule"].clone();
    assert_eq!(rule(command), "secrets.push-unseen");
    assert_eq!(rule("git add -A && git commit -m x"), Value::Null);
    assert_eq!(rule("git merge side"), "secrets.push");
    sh(&sandbox, "tollbar install git");
    assert_eq!(rule(command), Value::Null);
}

#[test]
fn what_another_hook_or_a_filter_would_do_is_checked_afterwards() {
    let sandbox = project();
    sandbox.write("app.py", leak(1));
    sandbox.write(".git/info/attributes", "app.py filter=strip\n");
    sandbox.git(&["config", "filter.strip.clean", "sed s/AKIA.*//"]);
    assert_eq!(told_after(&sandbox, "git commit -am x", "git commit -qam x"), "");

    sandbox.write("app.py", leak(2));
    sandbox.write(".git/hooks/pre-commit", "#!/bin/sh\ngit add -u\n");
    sh(&sandbox, "rm .git/info/attributes; chmod +x .git/hooks/pre-commit; echo a > a; git add a");
    assert_eq!(
        judge(&sandbox, &[], "git commit -m x && git push origin main")["rule"],
        "secrets.push-unseen"
    );
    assert!(told_after(&sandbox, "git commit -m x", "git commit -qm x").contains("app.py:1"));
}

#[test]
fn a_secret_in_a_resolved_conflict_is_stopped_however_the_commit_is_made() {
    for operation in ["rebase", "merge", "cherry-pick"] {
        let sandbox = project();
        sh(&sandbox, "git switch -qc side; echo side > app.py; git commit -qam Side; git switch -q main");
        sh(&sandbox, &format!("echo main > app.py; git commit -qam Main; ! git {operation} side"));
        sandbox.write("app.py", leak(1));
        check(&sandbox, &format!("git add -A && git {operation} --continue => app.py:1"));
    }
}
