//! What counts as a pass, and for which content.

use serde_json::json;

use crate::agent::*;

const NOT_RUN: &[&str] = &["stop.tests-not-run", "pytest"];

#[test]
fn a_session_that_changed_nothing_passes_though_the_suite_is_red() {
    however_reported(|agent| {
        agent.runs("cat src/app.py", APP, 0);
        agent.runs("pytest", &failed(&["test_adds"]), 1);
        agent.stop().passes();
    });
}

#[test]
fn what_a_test_run_leaves_behind_is_no_change() {
    let agent = Agent::new();
    let litter = || {
        ["src/__pycache__/app.pyc", "uv.lock", "report.json"].map(|path| agent.write(path, "x")).map(drop)[0]
    };
    agent.call(
        "Bash",
        json!({"command": "pytest"}),
        litter,
        Err(format!("Exit code 1\n{}", failed(&["test_adds"]))),
    );
    agent.stop().passes();
}

#[test]
fn prose_needs_no_tests() {
    however_reported(|agent| {
        for path in ["README.md", "docs/guide.rst", "docs/plan.txt", "LICENSE"] {
            agent.writes(path, "Words.\n");
        }
        agent.stop().passes();
    });
}

#[test]
fn changed_code_needs_a_run() {
    however_reported(|agent| {
        agent.changes_code();
        agent.stop().blocks(NOT_RUN).blocks(&["src/app.py"]);
        agent.passes_tests();
        agent.stop_again().passes();
    });
}

#[test]
fn a_change_after_a_pass_makes_it_stale() {
    however_reported(|agent| {
        agent.changes_code();
        for path in ["src/new.py", "tests/fixtures/page.md", "uv.lock", "requirements.txt", "config.yml"] {
            agent.passes_tests();
            agent.writes(path, "changed\n");
            agent.stop().blocks(&["stop.tests-stale", path, "pytest"]).without("src/app.py");
        }
    });
}

#[test]
fn a_pass_goes_stale_by_any_means() {
    however_reported(|agent| {
        agent.changes_code();
        agent.passes_tests();
        agent.does("./generate", || drop(agent.write("src/made.py", "")));
        agent.stop().blocks(&["stale", "src/made.py"]);
        agent.passes_tests();
        agent.does("rm src/app.py && git commit -am Remove", || {
            agent.remove("src/app.py");
            agent.commit_all("Remove");
        });
        agent.stop().blocks(&["stale", "src/app.py"]);
    });
}

#[test]
fn a_pass_survives_a_commit_prose_and_a_change_taken_back() {
    however_reported(|agent| {
        agent.changes_code();
        agent.passes_tests();
        agent.does("git add -A && git commit -m Done", || agent.commit_all("Done"));
        agent.edits("src/app.py", "return 1", "return 2");
        agent.edits("src/app.py", "return 2", "return 1");
        agent.writes("CHANGELOG.md", "Done.\n");
        agent.stop().passes();
    });
}

#[test]
fn work_that_is_committed_untested_still_needs_a_run() {
    however_reported(|agent| {
        agent.changes_code();
        agent.does("git commit -am Done", || agent.commit_all("Done"));
        agent.stop().blocks(NOT_RUN);
    });
}

#[test]
fn a_change_taken_back_needs_no_run() {
    however_reported(|agent| {
        agent.edits("src/app.py", "return 1", "return 2");
        agent.edits("src/app.py", "return 2", "return 1");
        agent.stop().passes();
    });
}

#[test]
fn a_failure_is_quoted_with_the_command_to_run() {
    however_reported(|agent| {
        agent.changes_code();
        agent.runs("python -m pytest -q", &failed(&["test_adds", "test_subtracts"]), 1);
        agent.stop().blocks(&[
            "stop.tests-failed",
            "test_adds: assert 2 == 3",
            "test_subtracts",
            "pytest` again",
        ]);
    });
}

/// Reports each run after a fresh change, and expects a block that says this, or else a pass.
fn check(agent: &Agent, expected: Option<&str>, runs: &[(&str, &str, i32)]) {
    for (command, output, code) in runs {
        println!("{command}");
        agent.changes_code();
        agent.runs(command, output, *code);
        match expected {
            Some(part) => drop(agent.stop().blocks(&[part])),
            None => agent.stop().passes(),
        }
    }
}

#[test]
fn a_hidden_status_does_not_hide_a_failure() {
    let agent = Agent::with(&[("package.json", r#"{"scripts": {"test": "jest || true"}}"#)]);
    let red = &failed(&["test_adds"]);
    check(
        &agent,
        Some("test_adds"),
        &[("pytest | tail -5", red, 0), ("pytest || true", red, 0), ("pytest; echo done", red, 0)],
    );
    for command in ["npm test || true", "npm test"] {
        agent.writes("index.js", command);
        agent.runs(command, include_str!("samples/jest-fail.txt"), 0);
        agent.stop().blocks(&["sums › subtracts"]);
    }
}

#[test]
fn these_runs_are_no_evidence() {
    let echoed = "==== 2 passed in 0.01s ====";
    let runs = [
        ("pytest", "no tests ran in 0.01s\n", 5),
        ("pytest || true", "no tests ran in 0.01s\n", 0),
        ("pytest", "ss\n2 skipped in 0.01s\n", 0),
        ("echo '==== 2 passed in 0.01s ===='", echoed, 0),
        ("echo pytest; echo '==== 2 passed in 0.01s ===='", echoed, 0),
        ("pytest >/dev/null; echo '==== 2 passed in 0.01s ===='", echoed, 0),
        ("cat old.log", PASSED, 0),
        ("pytest | head -3", "collected 2 items\n\ntests/test_app.py .", 0),
        ("pytest --collect-only", "2 tests collected in 0.01s", 0),
        ("pytest --version", "pytest 9.2.0", 0),
        ("pytest &", "", 0),
        ("timeout 5 pytest", "tests/test_app.py .", 124),
        ("./build && pytest", "build failed", 1),
        ("cd .. && pytest", PASSED, 0),
        ("pytest /no/such/trial/tests", "1 failed in 0.01s\n", 1),
        ("pip install pytest", "Successfully installed pytest", 0),
        ("git stash && pytest; git stash pop", PASSED, 0),
    ];
    check(&Agent::new(), Some("stop.tests-not-run"), &runs);
}

#[test]
fn these_runs_are_passes() {
    let runs = [
        ("pytest 2>&1 | tail -3", PASSED, 0),
        ("pytest -q >/dev/null", "", 0),
        ("rtk pytest", "Pytest: 2 passed\n", 0),
        ("uv run --with rich pytest -n 4 --tb short tests/", PASSED, 0),
        ("cd tests && ../.venv/bin/python3.12 -m pytest -x", PASSED, 0),
        ("CI=1 timeout 60 poetry run pytest .", PASSED, 0),
        ("bash -c 'pytest -v' | tee out.txt", PASSED, 0),
        ("pytest && ruff check .", PASSED, 1),
        ("pytest && git add -A && git commit -m 'Reset the totals'", PASSED, 0),
        ("make test", PASSED, 0),
        ("make check", PASSED, 0),
    ];
    check(&Agent::with(&[("Makefile", "test:\n\tpytest\ncheck:\n\tpytest -q\n")]), None, &runs);
}

#[test]
fn an_exit_status_that_the_next_command_prints_is_not_hidden() {
    let agent = Agent::new();
    let logged = "pytest >../log 2>&1; echo \"tests: $?\"; tail -1 ../log";
    let twice = "ruff check >/dev/null; echo exit=$?; pytest >/dev/null; echo exit=$?";
    check(
        &agent,
        None,
        &[(logged, "tests: 0\n", 0), ("pytest >../log\necho $?", "0\n", 0), (twice, "exit=0\nexit=0\n", 0)],
    );
    check(&agent, Some("exit code 1"), &[(logged, "tests: 1\n", 0)]);
    let unproven = [
        ("pytest | tail -0; echo $?", "0\n", 0),
        ("pytest >../log || true; echo $?", "0\n", 0),
        ("! pytest >../log; echo $?", "0\n", 0),
        ("pytest >../log; x=1; echo $?", "0\n", 0),
        ("pytest >../log; echo '$?'; echo 0", "$?\n0\n", 0),
        ("pytest >../log; echo $? >../code; echo 0", "0\n", 0),
        ("timeout 5 pytest >../log; echo $?", "124\n", 0),
        (twice, "exit=0\nexit=1\n", 0),
        (twice, "exit=0\n", 143),
        ("ruff check; echo exit=$?; ./seed || exit; pytest >../log; echo exit=$?", "exit=0\n", 1),
    ];
    check(&Agent::new(), Some("stop.tests-not-run"), &unproven);
}

#[test]
fn the_printed_status_may_be_that_of_a_pipes_first_command() {
    let piped = "cd . && pytest | grep -v passed; echo \"exit ${PIPESTATUS[0]}\"";
    check(&Agent::new(), None, &[(piped, "exit 0\n", 0)]);
    check(&Agent::new(), Some("exit code 1"), &[(piped, "exit 1\n", 0)]);
    let unproven = [
        // Zsh has no such variable.
        (piped, "exit \n", 0),
        ("pytest | tail -0; echo ${PIPESTATUS[1]}", "0\n", 0),
        ("yes | pytest | tail -0; echo ${PIPESTATUS[0]}", "0\n", 0),
        ("pytest | tail -0; ls | wc -l >/dev/null; echo ${PIPESTATUS[0]}", "0\n", 0),
        ("pytest | tail -0 && ls | tail -0; echo ${PIPESTATUS[0]}", "0\n", 0),
        ("(pytest; true) | tail -0; echo ${PIPESTATUS[0]}", "0\n", 0),
    ];
    check(&Agent::new(), Some("stop.tests-not-run"), &unproven);
}

#[test]
fn a_log_that_the_run_has_written_is_read_whole() {
    let red = failed(&["test_adds"]);
    for (command, log, outcome, part) in [
        ("pytest >../log 2>&1 || true", PASSED, "pass", ""),
        ("uv run pytest >../log 2>&1; echo done", PASSED, "pass", ""),
        ("pytest | tee ../log | grep -c PASSED", PASSED, "pass", ""),
        ("pytest >../log 2>&1 || true", &red, "block", "test_adds"),
        ("pytest >../log 2>&1; echo $?", &red, "block", "test_adds"),
        ("pytest >../log || true", "..", "block", "stop.tests-not-run"),
        ("pytest >>../log || true", PASSED, "block", "stop.tests-not-run"),
        ("pytest | tee -a ../log | tail -0", PASSED, "block", "stop.tests-not-run"),
        ("pytest | grep passed | tee ../log | tail -0", PASSED, "block", "stop.tests-not-run"),
        ("pytest >../log; cp ../old ../log", PASSED, "block", "stop.tests-not-run"),
        ("sh -c 'pytest | grep passed' >../log", PASSED, "block", "stop.tests-not-run"),
        ("pytest >../log &", PASSED, "block", "stop.tests-not-run"),
    ] {
        println!("{command}");
        let agent = Agent::new();
        agent.changes_code();
        agent.does(command, || drop(agent.write("../log", log)));
        agent.stop().is(outcome, &[part]);
    }
}

#[test]
fn a_log_of_one_stream_hides_no_failure_that_the_other_shows() {
    for log in [PASSED, "1 failed in 0.01s\n"] {
        let (agent, shown) = (Agent::new(), json!({"stdout": failed(&["test_adds"])}));
        agent.changes_code();
        let command = json!({"command": "pytest 2>../log || true"});
        agent.call("Bash", command, || drop(agent.write("../log", log)), Ok(shown));
        agent.stop().blocks(&["test_adds"]);
    }
}

#[test]
fn a_log_from_before_the_call_proves_nothing() {
    let agent = Agent::new();
    let log = std::fs::File::options().write(true).open(agent.write("../log", PASSED)).unwrap();
    log.set_modified(std::time::UNIX_EPOCH).unwrap();
    agent.changes_code();
    agent.runs("pytest >../log || true", "", 0);
    agent.stop().blocks(&["stop.tests-not-run"]);
}

#[test]
fn a_run_in_a_hook_of_git_counts_for_what_was_committed() {
    let (green, red) = (format!("{PASSED}[main 0123abc] Totals\n"), failed(&["test_adds"]));
    for (command, output, code, staged, outcome, part) in [
        ("git commit -am Totals", &*green, 0, ".", "pass", None),
        ("git add -A && git commit -qm Totals && git push", PASSED, 0, ".", "pass", None),
        ("git commit -m Totals", &green, 0, "src/app.py", "block", Some("src/more.py")),
        ("git commit -am Totals", &red, 1, "", "block", Some("stop.tests-not-run")),
        ("git commit -aF ../subject", "[main 0123abc] 2 passed in 0.01s\n", 0, ".", "block", None),
        ("git commit -am Totals && git log -1 --format=%b", PASSED, 0, ".", "block", None),
        ("git commit -am Totals; cat old.log", PASSED, 0, ".", "block", None),
    ] {
        println!("{command}");
        let agent = Agent::new();
        agent.changes_code();
        agent.writes("src/more.py", APP);
        let commit = || {
            if !staged.is_empty() {
                agent.git(&["add", staged]);
                agent.git(&["commit", "-m", "Totals"]);
            }
        };
        let result =
            if code == 0 { Ok(json!({"stdout": output})) } else { Err(format!("Exit code 1\n{output}")) };
        agent.call("Bash", json!({"command": command}), commit, result);
        agent.stop().is(outcome, part.as_slice());
    }
}

#[test]
fn a_hook_that_runs_fewer_tests_clears_no_failure() {
    for (output, outcome) in [("1 passed in 0.01s\n", "block"), (PASSED, "pass")] {
        let agent = Agent::new();
        agent.changes_code();
        agent.runs("pytest", &failed(&["test_adds"]), 1);
        agent.changes_code();
        let command = json!({"command": "git commit -am Totals"});
        agent.call("Bash", command, || agent.commit_all("Totals"), Ok(json!({"stdout": output})));
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn a_run_counts_for_what_came_before_it_in_the_same_call() {
    however_reported(|agent| {
        let edit = |command: &str, text: &str| {
            let result = Ok(json!({"stdout": PASSED}));
            agent.call("Bash", json!({"command": command}), || drop(agent.write("src/app.py", text)), result);
        };
        edit("echo 'a = 1' > src/app.py && pytest", "a = 1\n");
        agent.stop().passes();
        edit("pytest && echo 'a = 2' > src/app.py", "a = 2\n");
        agent.stop().blocks(&["stale", "src/app.py"]);
    });
}

#[test]
fn a_test_script_that_the_session_hollowed_out_proves_nothing() {
    let agent = Agent::start(
        project_of(&[("package.json", r#"{"scripts": {"test": "node check.js"}}"#)]),
        Reports::AllEvents,
    );
    agent.writes("index.js", "");
    agent.runs("npm test", "fine", 0);
    agent.stop().passes();
    agent.edits("package.json", "node check.js", "echo fine");
    agent.runs("npm test", "fine", 0);
    agent.stop().blocks(&["npm test"]);
}

#[test]
fn a_subset_blocks_once_and_is_then_a_note() {
    however_reported(|agent| {
        agent.changes_code();
        agent.runs("pytest tests/test_app.py::test_adds", "1 passed in 0.01s", 0);
        agent.stop().blocks(&["stop.tests-partial", "Run the rest"]);
        agent.stop_again().notes(&["stop.tests-partial"]);
    });
}

#[test]
fn the_policy_says_what_a_subset_is_worth() {
    let agent = Agent::new();
    agent.policy("[stop]\nsubset = \"block\"\n");
    let subsets = [
        "pytest -k adds",
        "pytest -kadds",
        "pytest -q tests/test_app.py",
        "pytest --lf",
        "python tests/test_app.py",
    ];
    check(&agent, Some("stop.tests-partial"), &subsets.map(|command| (command, PASSED, 0)));
    agent.policy("[stop]\nsubset = \"accept\"\n");
    agent.stop_again().passes();
}

#[test]
fn a_passing_subset_does_not_outweigh_a_failure() {
    let agent = Agent::new();
    agent.changes_code();
    agent.runs("pytest", &failed(&["test_adds"]), 1);
    agent.runs("pytest -k subtracts", PASSED, 0);
    agent.stop().blocks(&["test_adds"]);
    agent.passes_tests();
    agent.runs("pytest tests/test_typo.py", "ERROR: file or directory not found", 4);
    agent.stop().passes();
}

#[test]
fn a_background_run_counts_only_once_its_output_is_known() {
    let agent = Agent::new();
    agent.changes_code();
    agent.call(
        "Bash",
        json!({"command": "pytest"}),
        || (),
        Ok(json!({"stdout": PASSED, "interrupted": true})),
    );
    agent.call("Bash", json!({"command": "pytest"}), || (), Err("Command timed out after 2m 0s".into()));
    let id = agent.call(
        "Bash",
        json!({"command": "pytest"}),
        || (),
        Ok(json!({"stdout": "", "backgroundTaskId": "b1"})),
    );
    agent.stop_with(&["--dry-run"], json!({})).blocks(NOT_RUN);
    let output = agent.write("../b1.output", PASSED);
    agent.prompt(&format!(
        "<task-notification>\n<tool-use-id>{id}</tool-use-id>\n<output-file>{}</output-file>\n<summary>completed (exit code 0)</summary>",
        output.display()
    ));
    agent.stop().passes();
}

#[test]
fn output_that_the_runtime_cut_is_read_from_its_file() {
    let agent = Agent::new();
    agent.changes_code();
    let whole = agent.write(
        "../whole.txt",
        format!("{}{}", format!("{}\n", "log ".repeat(1000)).repeat(1200), failed(&["test_adds"])),
    );
    let response = json!({"stdout": "log line", "persistedOutputPath": whole});
    agent.call("Bash", json!({"command": "pytest | cat"}), || (), Ok(response));
    agent.stop().blocks(&["test_adds"]);
}

#[test]
fn changes_by_others_are_not_the_sessions() {
    however_reported(|agent| {
        agent.write("src/theirs.py", "");
        agent.runs("ls src", "app.py theirs.py", 0);
        agent.writes("README.md", "Words.\n");
        agent.write("src/app.py", "changed = True\n");
        agent.stop().passes();
    });
    let agent = Agent::new();
    agent.write("src/theirs.py", "");
    agent.does("./inspect", || ());
    agent.stop().passes();
    let agent = Agent::start(python_project(&[]), Reports::ResultsOnly);
    agent.write("src/theirs.py", "");
    agent.does("echo Words > NOTES.md", || drop(agent.write("NOTES.md", "Words\n")));
    agent.stop().passes();
}

#[test]
fn accepted_work_is_not_reopened_by_what_the_person_does_next() {
    let agent = Agent::new();
    agent.changes_code();
    agent.passes_tests();
    agent.write("src/theirs.py", "");
    agent.stop().blocks(&["stale", "src/theirs.py"]);
    agent.passes_tests();
    agent.stop().passes();
    agent.write("src/theirs.py", "more = 1\n");
    agent.prompt("What does this do?");
    agent.stop().passes();
}

#[test]
fn old_failures_are_a_note_and_new_ones_a_block() {
    however_reported(|agent| {
        agent.runs("pytest", &failed(&["test_old"]), 1);
        agent.changes_code();
        agent.runs("pytest", &failed(&["test_old"]), 1);
        agent.stop().notes(&["stop.old-failures", "test_old"]);
        agent.changes_code();
        agent.runs("pytest", &failed(&["test_old", "test_new"]), 1);
        agent.stop().blocks(&["1 test failed", "test_new"]).without("test_old");
        agent.runs("pytest | tail -2", "FAILED tests/test_app.py::test_old\n2 failed in 0.01s\n", 0);
        agent.stop().blocks(&["stop.tests-failed"]);
    });
}

#[test]
fn the_reason_names_a_stash_where_that_could_show_a_failure_to_be_old() {
    let reason = |work: fn(&Agent)| {
        let agent = Agent::new();
        work(&agent);
        agent.runs("pytest", &failed(&["test_adds"]), 1);
        agent.stop().blocks(&["test_adds"])
    };
    reason(Agent::changes_code).blocks(&["git stash"]);
    reason(|agent| agent.writes("src/new.py", APP)).without("stash");
    reason(|agent| {
        agent.passes_tests();
        agent.changes_code();
    })
    .without("stash");
    reason(|agent| {
        agent.changes_code();
        agent.does("git commit -am Draft", || agent.commit_all("Draft"));
    })
    .without("stash");
}

#[test]
fn an_old_failure_that_was_repaired_is_old_no_more() {
    let agent = Agent::new();
    agent.runs("pytest", &failed(&["test_old"]), 1);
    check(&agent, None, &[("pytest", PASSED, 0)]);
    check(&agent, Some("test_old"), &[("pytest", &failed(&["test_old"]), 1)]);
}

#[test]
fn a_project_without_a_test_command_gets_one_note() {
    let agent = Agent::start(project_of(&[("main.c", "")]), Reports::AllEvents);
    agent.writes("main.c", "int main;");
    agent.stop().notes(&["no test command"]);
    agent.prompt("Go on.");
    agent.writes("main.c", "int main();");
    agent.stop().passes();
    agent.runs("ctest", "1 tests failed out of 3", 8);
    agent.stop().blocks(&["ctest", "1 tests failed"]);
}

#[test]
fn a_runner_that_is_missing_is_a_note() {
    let agent = Agent::new();
    agent.changes_code();
    agent.runs("tox", "bash: tox: command not found", 127);
    agent.stop().blocks(NOT_RUN);
    agent.runs("pytest", "bash: pytest: command not found", 127);
    agent.stop().notes(&["unverified", "command not found"]);
}

#[test]
fn a_project_without_git_is_judged_alike() {
    for reports in [Reports::AllEvents, Reports::ResultsOnly, Reports::Transcript] {
        let sandbox = tollbar_testkit::Sandbox::without_git();
        add_python_project(&sandbox);
        sandbox.write("TODO.md", "- [ ] An old wish\n");
        let agent = Agent::start(sandbox, reports);
        agent.stop().passes();
        agent.changes_code();
        agent.stop_with(&[], json!({"cwd": agent.project.join("src")})).blocks(NOT_RUN);
        agent.passes_tests();
        agent.stop().passes();
        agent.does("rm src/app.py", || agent.remove("src/app.py"));
        agent.stop().blocks(&["stale", "src/app.py"]);
    }
}

#[test]
fn output_is_read_behind_a_monorepo_runners_prefix() {
    for prefix in ["@shop/web:test: ", "packages/web test: "] {
        let files = [("package.json", r#"{"scripts": {"test": "turbo run test"}}"#)];
        let agent = Agent::start(crate::agent::project_of(&files), crate::agent::Reports::AllEvents);
        let prefixed =
            |output: &str| String::from_iter(output.lines().map(|line| format!("{prefix}{line}\n")));
        agent.writes("src/cart.js", "a = 1");
        agent.runs("npm test 2>&1 | tail -n 99", &prefixed(include_str!("samples/vitest-fail.txt")), 0);
        agent.says("Done.").blocks(&["stop.tests-failed"]);
        agent.writes("src/cart.js", "a = 2");
        let passed = prefixed(include_str!("samples/vitest-pass.txt"));
        agent.runs("npm test 2>&1 | tail -n 99", &format!("{passed}Failed:    @shop/api#test\n"), 0);
        agent.says("Done.").blocks(&["src/cart.js"]);
        agent.runs("npm test 2>&1 | tail -n 99", &passed, 0);
        agent.says("Done.").passes();
    }
}

#[test]
fn a_runner_that_takes_parts_of_paths_also_runs_the_packages_below() {
    let scripts = [("vitest run src/", true), ("vitest run ./src/", false), ("mocha src/", false)];
    for (script, reaches_web) in scripts {
        let manifest = json!({"scripts": {"test": script}}).to_string();
        let files = [
            ("package.json", manifest.as_str()),
            ("src/api.test.js", "test('api', () => {})"),
            ("web/package.json", r#"{"scripts": {"test": "vitest run"}}"#),
            ("web/src/cart.js", "a = 0"),
            ("web/src/cart.test.js", "import './cart.js'\ntest('cart', () => {})"),
        ];
        let agent = Agent::start(crate::agent::project_of(&files), crate::agent::Reports::AllEvents);
        agent.writes("web/src/cart.js", "a = 1");
        let summary =
            if script.starts_with("mocha") { "  2 passing (4ms)" } else { "      Tests  2 passed (2)" };
        agent.runs("npm test", &format!("\n> shop@1.0.0 test\n> {script}\n\n{summary}\n"), 0);
        if reaches_web {
            agent.says("Done.").passes();
        } else {
            agent.says("Done.").blocks(&["web"]);
        }
    }
}

#[test]
fn a_package_is_run_by_its_short_name_and_a_file_by_a_path_pattern() {
    let runs = [
        ("pnpm --filter api test", true),
        ("pnpm --filter web test", false),
        ("cd apps/api && npx jest --testPathPattern=cart", true),
        ("cd apps/api && npx jest --testPathPattern 'user|cart'", true),
        ("cd apps/api && npx jest --testPathPattern=user", false),
    ];
    for (command, is_enough) in runs {
        let files = [
            ("package.json", r#"{"private": true}"#),
            ("pnpm-workspace.yaml", "packages: ['apps/*']"),
            ("apps/api/package.json", r#"{"name": "@shop/api", "scripts": {"test": "jest"}}"#),
            ("apps/api/src/cart.js", "a = 0"),
            ("apps/api/src/cart.test.js", "import './cart.js'\ntest('cart', () => {})"),
            ("apps/api/src/user.test.js", "test('user', () => {})"),
        ];
        let agent = Agent::start(crate::agent::project_of(&files), crate::agent::Reports::AllEvents);
        agent.writes("apps/api/src/cart.js", "a = 1");
        agent.runs(command, "Test Suites: 1 passed, 1 total\nTests:       2 passed, 2 total\n", 0);
        if is_enough {
            agent.says("Done.").passes();
        } else {
            agent.says("Done.").blocks(&["stop.tests-"]);
        }
    }
}

#[test]
fn a_run_whose_result_did_not_show_is_named_until_the_code_changes() {
    let agent = Agent::new();
    agent.changes_code();
    agent.runs("pytest -v | grep cart", "", 1);
    agent.says("Done.").blocks(&["The call with `pytest -v` showed neither"]);
    agent.changes_code();
    agent.says("Done.").blocks(&["stop.tests-not-run"]).without("pytest -v");
}
