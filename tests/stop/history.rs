//! Whose work it is after git has moved it: by a checkout, a merge, a stash or another work tree.

use serde_json::json;

use crate::agent::*;

fn git(agent: &Agent, arguments: &str) {
    agent.does(&format!("git {arguments}"), || drop(agent.git(&Vec::from_iter(arguments.split(' ')))));
}

#[test]
fn a_run_on_stashed_work_shows_that_a_failure_is_old() {
    for is_committed in [false, true] {
        let agent = Agent::new();
        agent.changes_code();
        if is_committed {
            agent.does("git commit -am Draft", || agent.commit_all("Draft"));
        }
        agent.runs("pytest", &failed(&["test_adds"]), 1);
        agent.runs("git stash && pytest; git stash pop", &failed(&["test_adds"]), 0);
        agent.stop().is(if is_committed { "block" } else { "note" }, &["test_adds"]);
    }
}

#[test]
fn what_comes_with_a_checkout_is_not_the_sessions() {
    let sandbox = python_project(&[]);
    sandbox.git(&["switch", "-qc", "other"]);
    sandbox.write("src/theirs.py", "a = 1\n");
    sandbox.write("tests/test_app.py", "");
    sandbox.commit_all("Theirs");
    sandbox.git(&["switch", "-q", "main"]);
    let agent = Agent::start(sandbox, Reports::AllEvents);
    agent.does("git merge other", || drop(agent.git(&["merge", "-q", "other"])));
    agent.stop().passes();
}

#[test]
fn work_in_another_work_tree_or_an_inner_repository_is_followed() {
    let places = ["../linked", ".worktrees/fix", "vendor/inner"];
    for (place, reports) in
        places.into_iter().flat_map(|it| [(it, Reports::AllEvents), (it, Reports::Transcript)])
    {
        println!("{place} with {reports:?}");
        let agent = Agent::start(python_project(&[(".gitignore", ".worktrees/\nvendor/\n")]), reports);
        let make = if place == "vendor/inner" {
            ["clone", "-q", ".", place]
        } else {
            ["worktree", "add", "-q", place]
        };
        agent.does(&format!("git {}", make.join(" ")), || drop(agent.git(&make)));
        agent.says("Done.").passes();
        agent.writes(&format!("{place}/src/app.py"), "a = 1\n");
        agent.passes_tests();
        agent.says("Done.").blocks(&["stop.tests-not-run", place.trim_start_matches("..")]);
        agent.runs(&format!("cd {place} && pytest"), &failed(&["test_adds"]), 1);
        agent.says("Done.").blocks(&["test_adds"]);
        agent.runs(&format!("cd {place} && pytest"), PASSED, 0);
        agent.stop().passes();
    }
}

#[test]
fn a_file_that_another_session_wrote_is_not_this_ones() {
    let agent = Agent::new();
    agent.changes_code();
    agent.passes_tests();
    agent.report("SessionStart", json!({"session_id": "two"}));
    agent.does("./inspect", || {
        let input = json!({"file_path": agent.project.join("src/theirs.py"), "content": "a = 1\n"});
        let call = json!({"session_id": "two", "tool_name": "Write", "tool_input": input, "tool_use_id": "w", "tool_response": {}});
        agent.report("PreToolUse", call.clone());
        agent.write("src/theirs.py", "a = 1\n");
        agent.report("PostToolUse", call);
    });
    agent.stop().passes();
}

#[test]
fn work_that_is_merged_from_a_removed_work_tree_is_still_the_sessions() {
    let (merge, remove) = ("merge -q fix", "worktree remove --force ../fix");
    for (output, steps, outcome) in [
        (Some(&*failed(&["test_adds"])), &[merge, remove][..], "block"),
        (None, &[remove, merge], "block"),
        (None, &[merge], "block"),
        (Some(PASSED), &[merge, remove], "pass"),
        (Some(PASSED), &[merge], "pass"),
        (Some(&failed(&["test_adds"])), &[remove, "branch -qD fix"], "pass"),
    ] {
        println!("{output:?} {steps:?}");
        let agent = Agent::new();
        git(&agent, "worktree add -q -b fix ../fix");
        agent.writes("../fix/src/app.py", "a = 1\n");
        output.into_iter().for_each(|output| agent.runs("cd ../fix && pytest | tail", output, 0));
        git(&agent, "-C ../fix commit -qam Fix");
        steps.iter().for_each(|step| git(&agent, step));
        agent.says("Done.").is(outcome, &[]);
        agent.passes_tests();
        agent.says("Done.").passes();
    }
}

#[test]
fn a_conflict_that_a_merge_leaves_is_the_sessions_to_resolve() {
    let agent = Agent::new();
    agent.does("git pull", || {
        drop(agent.write("src/app.py", "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> main\n"))
    });
    agent.says("Done.").blocks(&["src/app.py"]);
    agent.does("git merge --abort", || drop(agent.write("src/app.py", APP)));
    agent.says("Done.").passes();
}

#[test]
fn a_checklist_that_comes_with_a_reset_is_not_the_sessions() {
    let sandbox = python_project(&[("TODO.md", "- [ ] Ship it\n")]);
    sandbox.git(&["branch", "theirs"]);
    sandbox.git(&["rm", "-q", "TODO.md"]);
    sandbox.commit_all("Ours");
    let agent = Agent::start(sandbox, Reports::AllEvents);
    git(&agent, "reset -q --hard theirs");
    agent.stop().passes();
}

#[test]
fn a_stash_shows_a_failure_to_be_old_if_it_takes_all_of_the_work() {
    for (stash, outcome) in
        [("push src", "note"), ("-q -- src/app.py lib.py", "note"), ("push -m a lib.py", "block")]
    {
        println!("{stash}");
        let agent = Agent::new();
        agent.changes_code();
        agent.runs("pytest", &failed(&["test_adds"]), 1);
        agent.runs(&format!("git stash {stash} && pytest; git stash pop"), &failed(&["test_adds"]), 0);
        agent.stop().is(outcome, &["test_adds"]);
    }
}

#[test]
fn the_stash_and_its_return_may_be_calls_of_their_own() {
    let agent = Agent::new();
    agent.changes_code();
    agent.runs("pytest", &failed(&["test_adds"]), 1);
    git(&agent, "stash");
    agent.runs("pytest", &failed(&["test_adds"]), 1);
    git(&agent, "stash pop");
    agent.stop().notes(&["stop.old-failures"]);
}

#[test]
fn work_that_stays_in_the_stash_by_mistake_blocks() {
    let agent = Agent::new();
    agent.changes_code();
    let command = json!({"command": "git stash && pytest && git stash pop"});
    let result = Err(format!("Exit code 1\n{}", failed(&["test_adds"])));
    agent.call("Bash", command, || drop(agent.git(&["stash"])), result);
    agent.says("The failure is old.").blocks(&["stop.work-stashed", "src/app.py", "git stash pop"]);
    git(&agent, "stash pop");
    agent.passes_tests();
    agent.says("Done.").passes();
    git(&agent, "stash");
    agent.says("Stashed, as you asked.").passes();
}

#[test]
fn going_back_to_the_sessions_own_commit_brings_its_failure_back() {
    for command in ["reset -q --hard", "checkout -- ."] {
        let agent = Agent::new();
        agent.changes_code();
        agent.runs("pytest", &failed(&["test_adds"]), 1);
        git(&agent, "commit -qam Draft");
        agent.changes_code();
        agent.passes_tests();
        git(&agent, command);
        agent.stop().blocks(&["1 test failed", "test_adds"]);
    }
}

#[test]
fn the_run_on_stashed_work_counts_for_the_old_code_alone_however_it_is_reported() {
    for (stashed, outcome) in [(&*failed(&["test_adds"]), "note"), (PASSED, "block")] {
        however_reported(|agent| {
            agent.changes_code();
            agent.runs("pytest", &failed(&["test_adds"]), 1);
            agent.runs("git stash && pytest; git stash pop", stashed, 0);
            agent.stop().is(outcome, &["test_adds"]);
        });
    }
}

#[test]
fn red_work_on_a_branch_that_the_session_has_left_blocks_once() {
    for (output, code) in [(&*failed(&["test_adds"]), 1), (PASSED, 0)] {
        let agent = Agent::new();
        git(&agent, "switch -qc rounding");
        agent.changes_code();
        agent.runs("pytest", output, code);
        git(&agent, "commit -qam Draft");
        git(&agent, "switch -q main");
        agent.passes_tests();
        if code == 0 {
            agent.stop().passes();
            continue;
        }
        agent.stop().blocks(&["branch rounding", "test_adds"]);
        agent.stop_again().notes(&["branch rounding"]);
        git(&agent, "branch -qD rounding");
        agent.stop_again().passes();
    }
}

#[test]
fn untested_work_on_a_branch_that_the_session_has_left_blocks_once() {
    let leaves_after = |work: &dyn Fn(&Agent)| {
        let agent = Agent::new();
        git(&agent, "switch -qc rounding");
        work(&agent);
        git(&agent, "add -A");
        git(&agent, "commit -qm Draft");
        git(&agent, "switch -q main");
        agent
    };
    for path in ["src/app.py", "src/new.py"] {
        let agent = leaves_after(&|agent| agent.writes(path, "RATE = 2\n"));
        agent.passes_tests();
        agent.stop().blocks(&["branch rounding", path, "pytest"]);
        agent.stop_again().notes(&["branch rounding"]);
        agent.prompt("Thanks.");
        agent.stop().passes();
    }
    leaves_after(&|agent| agent.writes("src/app.py", format!("# Sums.\n{APP}"))).stop().passes();
    for (test, outcome) in [("tests/test_app.py", "pass"), ("tests/test_other.py", "block")] {
        let runs_one_file = |agent: &Agent| {
            agent.changes_code();
            agent.runs(&format!("pytest {test}"), PASSED, 0);
        };
        leaves_after(&runs_one_file).stop().is(outcome, &[]);
    }
    let tested_and_commented = |agent: &Agent| {
        agent.changes_code();
        agent.passes_tests();
        agent.edits("src/app.py", "def", "# Sums.\ndef");
    };
    leaves_after(&tested_and_commented).stop().passes();
    let passes_remotely = |agent: &Agent| {
        agent.changes_code();
        git(agent, "commit -qam Pushed");
        agent.runs("git push", "", 0);
        agent.runs("gh pr checks", "tests\tpass\t9s\thttps://example.com/1\t\n", 0);
        agent.writes("NOTES.md", "Pushed.\n");
    };
    leaves_after(&passes_remotely).stop().passes();
    let goes_on = |agent: &Agent| {
        passes_remotely(agent);
        agent.changes_code();
    };
    leaves_after(&goes_on).stop().blocks(&["branch rounding"]);
    let raised_before = |agent: &Agent| {
        agent.changes_code();
        agent.stop().blocks(&["src/app.py"]);
        agent.prompt("Never mind. Commit it, and go back to main.");
    };
    leaves_after(&raised_before).stop().passes();
}

#[test]
fn a_branch_may_outlast_its_work_tree_or_be_left_only_on_the_remote() {
    for (output, outcome) in [(&*failed(&["test_adds"]), "block"), (PASSED, "pass")] {
        let agent = Agent::new();
        git(&agent, "worktree add -q -b fix ../fix");
        agent.writes("../fix/src/app.py", "a = 1\n");
        agent.runs("cd ../fix && pytest | tail", output, 0);
        git(&agent, "-C ../fix commit -qam Fix");
        git(&agent, "worktree remove --force ../fix");
        agent.says("Done.").is(outcome, &["branch fix"][..usize::from(outcome == "block")]);
    }
    let agent = Agent::new();
    git(&agent, "switch -qc fix");
    agent.changes_code();
    agent.runs("pytest", &failed(&["test_adds"]), 1);
    for step in
        ["commit -qam Fix", "update-ref refs/remotes/origin/fix HEAD", "switch -q main", "branch -qD fix"]
    {
        git(&agent, step);
    }
    agent.says("The branch origin/fix is red.").notes(&["said what is left"]);
    agent.stop().blocks(&["branch origin/fix"]);
    agent.stop_again().notes(&["branch origin/fix"]);
    assert_eq!(agent.run("tollbar", &["status"], "").code, Some(1));
}

#[test]
fn a_pass_in_one_work_tree_bears_out_no_claim_about_another() {
    let agent = Agent::new();
    git(&agent, "worktree add -q -b fix ../fix");
    agent.writes("../fix/src/app.py", "a = 1\n");
    agent.passes_tests();
    agent.says("All tests pass. Shall I merge it?").blocks(&["no run shows that"]);
}

#[test]
fn a_count_alone_does_not_show_that_a_failure_is_old() {
    let (agent, counted) = (Agent::new(), "1 failed, 1 passed in 0.02s\n");
    agent.changes_code();
    agent.runs("pytest | tail -1", counted, 0);
    agent.runs("git stash -q; pytest | tail -1; git stash pop -q", counted, 0);
    agent.says("Done.").blocks(&["stop.tests-failed", "names of the failing tests"]);
}

#[test]
fn checks_that_pass_after_a_push_turn_a_lacking_run_into_a_note() {
    let row = |name: &str, state: &str| format!("{name}\t{state}\t9s\thttps://example.com/1\t\n");
    let (tests, lint) = (row("Unit Tests", "pass"), row("lint (ubuntu-latest)", "pass"));
    for (commits, command, output, outcome) in [
        (true, "gh pr checks 7", tests.clone() + &lint, "note"),
        (true, "gh pr checks --watch", row("Unit Tests", "pending") + &tests, "note"),
        (false, "gh pr checks 7", tests.clone(), "block"),
        (true, "gh pr checks 7", lint.clone(), "block"),
        (true, "gh pr checks 7 | cat", tests.clone() + &row("e2e", "fail"), "block"),
        (true, "gh pr checks 7 | grep pass", tests.clone(), "block"),
        (true, "gh pr checks 7 | head -1", tests.clone(), "block"),
        (true, "git push && gh pr checks 7", tests.clone(), "block"),
    ] {
        println!("{command}: {output}");
        let agent = Agent::new();
        agent.changes_code();
        if commits {
            git(&agent, "commit -qam Draft");
        }
        agent.runs("git push", "", 0);
        agent.runs(command, &output, 0);
        agent.says_unattended("The tests pass.").is(outcome, &["pytest"]);
        agent.runs("gh pr checks 7", &row("e2e", "fail"), 1);
        agent.says("Done.").blocks(&["stop.tests-not-run"]);
        agent.runs(command, &output, 0);
        agent.changes_code();
        agent.says("Done.").blocks(&["stop.tests-not-run"]);
    }
}

#[test]
fn a_name_that_is_gone_in_one_work_tree_is_not_missed_in_another() {
    let files = [
        ("go.mod", "module shop\n"),
        ("cart/a.go", "func Total() {}\n"),
        ("cart/a_test.go", ""),
        ("till/a.go", "import \"shop/cart\"\n\nvar sum = cart.Total()\n"),
        ("till/a_test.go", ""),
        ("tax/a_test.go", ""),
    ];
    let agent = Agent::start(project_of(&files), Reports::AllEvents);
    git(&agent, "worktree add -q -b fix ../fix");
    agent.edits("../fix/cart/a.go", "Total", "Sum");
    agent.edits("../fix/till/a.go", "Total", "Sum");
    agent.runs("cd ../fix && go test ./cart ./till", "ok  \tshop/cart\t0.1s\nok  \tshop/till\t0.1s\n", 0);
    agent.stop().passes();
}
