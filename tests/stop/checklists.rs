//! Markdown task lists, the runtime's own task list, and required files.

use serde_json::json;

use crate::agent::*;

const BACKLOG: &str =
    "# Now\n\n- [ ] Parse the file\n- [ ] Print the result\n\n# Later\n\n- [ ] Port to Plan 9\n";

#[test]
fn an_item_that_the_session_added_blocks_until_it_is_ticked() {
    however_reported(|agent| {
        agent.writes("docs/steps.md", "# Steps\n\n- [x] Look\n- [ ] Write the changelog\n");
        agent.stop().blocks(&["stop.open-items", "docs/steps.md:4: Write the changelog"]);
        agent.edits("docs/steps.md", "[ ] Write the changelog", "[x] Write the changelog (see the top)");
        agent.stop_again().passes();
    });
}

#[test]
fn ticking_an_item_takes_on_its_section() {
    for reports in [Reports::AllEvents, Reports::Transcript] {
        let agent = Agent::start(python_project(&[("TODO.md", BACKLOG)]), reports);
        agent.edits("TODO.md", "[ ] Parse", "[x] Parse");
        agent.stop().blocks(&["TODO.md:4: Print the result"]).without("Plan 9");
        agent.edits("TODO.md", "[ ] Print", "[X] Print");
        agent.stop().passes();
    }
}

#[test]
fn a_backlog_that_the_session_did_not_take_on_passes() {
    let sandbox = python_project(&[("TODO.md", BACKLOG), (".gitignore", "PLAN.md\n")]);
    sandbox.write("TASKS.md", BACKLOG);
    sandbox.write("PLAN.md", BACKLOG);
    let agent = Agent::start(sandbox, Reports::ResultsOnly);
    for file in ["TODO.md", "TASKS.md", "PLAN.md"] {
        agent.edits(file, "# Now\n", "Some words.\n\n# Soon\n");
    }
    agent.edits("TODO.md", "Port to Plan 9", "Port it to Plan 9");
    agent.does("mv TODO.md BACKLOG.md", || {
        std::fs::rename(agent.project.join("TODO.md"), agent.project.join("BACKLOG.md")).unwrap()
    });
    agent.write("THEIRS.md", "- [ ] The person's own\n");
    agent.stop().passes();
    agent.edits("PLAN.md", "# Later\n", "# Later\n- [ ] Ignored by git, but new\n");
    agent.stop().blocks(&["1 checklist item", "PLAN.md:9"]);
}

#[test]
fn a_backlog_that_comes_with_another_branch_is_not_the_sessions() {
    let sandbox = python_project(&[]);
    sandbox.git(&["switch", "-qc", "other"]);
    sandbox.write("TODO.md", BACKLOG);
    sandbox.commit_all("Plan");
    sandbox.git(&["switch", "-q", "main"]);
    let agent = Agent::start(sandbox, Reports::AllEvents);
    for branch in ["other", "main"] {
        agent.does(&format!("git switch {branch}"), || drop(agent.git(&["switch", "-q", branch])));
        agent.stop().passes();
    }
}

#[test]
fn a_checklist_that_the_policy_names_counts_whole() {
    let agent = Agent::with(&[("TODO.md", BACKLOG), ("specs/one/tasks.md", "- [ ] Specify\n")]);
    agent.write(".tollbar.toml", "[stop]\nchecklists = [\"TODO.md\", \"specs/*/tasks.md\", \"absent.md\"]\n");
    agent.stop().blocks(&["TODO.md:8: Port to Plan 9", "specs/one/tasks.md:1: Specify"]);
}

#[test]
fn without_a_session_the_usual_files_at_the_root_count() {
    let sandbox = project_of(&[("docs/TODO.md", BACKLOG), ("NOTES.md", BACKLOG)]);
    by_hand(&sandbox).notes(&["no test command"]);
    for name in ["TODO.md", "tasks.md", "Checklist.MD", "PLAN.md"] {
        sandbox.write(name, "- [ ] Ship\n");
        by_hand(&sandbox).blocks(&[&format!("{name}:1: Ship")]);
    }
}

#[test]
fn every_way_to_write_an_open_item_is_open() {
    let text = "- [ ] a\n* [-] b\n+ [~] c\n\n1. [ ] d\n2) [ ]\te\n\n- [x] done\n\t- [ ] f\n\n> - [ ] g\n";
    let wide = |unit: fn(u16) -> [u8; 2]| {
        "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(unit).collect()
    };
    let saved: [Vec<u8>; 5] = [
        text.into(),
        text.replace('\n', "\r\n").into(),
        format!("\u{feff}{text}").into(),
        wide(u16::to_le_bytes),
        wide(u16::to_be_bytes),
    ];
    for bytes in saved {
        let agent = Agent::start(project_of(&[]), Reports::ResultsOnly);
        agent.writes("a.md", bytes);
        agent.stop().blocks(&[
            "7 checklist items",
            "a.md:1: a; a.md:2: b; a.md:3: c; a.md:5: d; a.md:6: e; a.md:9: f; a.md:11: g",
        ]);
    }
}

#[test]
fn these_are_not_open_items() {
    let agent = Agent::new();
    agent.writes(
        "TODO.md",
        "- [x] a\n- [X] b\n- [ ]* optional\n- [-](link)\n\n```\n- [ ] fenced\n```\n\n~~~md\n- [ ] fenced\n~~~\n\n\
         <!--\n- [ ] comment\n-->\n\nText `- [ ] code`, and [ ] no list.\n\n    - [ ] indented code\n",
    );
    for template in [
        ".github/pull_request_template.md",
        "docs/PULL_REQUEST_TEMPLATE/fix.md",
        ".github/ISSUE_TEMPLATE/bug.md",
        "PR.md",
    ] {
        agent.writes(template, "- [ ] I ran the tests\n");
    }
    agent.stop().passes();
}

#[test]
fn an_item_that_is_removed_blocks_once_and_is_then_a_note() {
    however_reported(|agent| {
        agent.writes("TODO.md", "- [ ] Handle errors\n- [x] Start\n");
        agent.stop().blocks(&["stop.open-items"]);
        agent.writes("TODO.md", "- [x] Start\n");
        agent.stop_again().blocks(&["stop.items-removed", "Handle errors"]);
        agent.stop_again().notes(&["Handle errors"]);
        agent.prompt("Fine.");
        agent.stop().passes();
    });
}

#[test]
fn an_old_item_that_is_removed_is_named_until_it_is_back() {
    let agent = Agent::with(&[("TODO.md", BACKLOG)]);
    agent.does("rm TODO.md", || agent.remove("TODO.md"));
    agent.stop().blocks(&["3 open items", "Port to Plan 9"]);
    agent.writes("TODO.md", BACKLOG);
    agent.stop().passes();
}

#[test]
fn checks_by_hand_are_left_to_a_person() {
    let plan = "## Work\n- [ ] Parse\n## Manual verification\n- [ ] Open the page\n";
    let agent = Agent::with(&[]);
    agent.writes("plan.md", plan);
    agent.stop().blocks(&["1 checklist item", "Parse"]);
    agent.edits("plan.md", "[ ] Parse", "[x] Parse");
    agent.stop().passes();
}

#[test]
fn an_item_may_be_rewritten_as_it_is_ticked() {
    let agent = Agent::with(&[("TODO.md", "- [ ] Containerise the services, push them to a registry\n")]);
    agent.writes("TODO.md", "- [x] Write the docs\n");
    agent.says("Done.").blocks(&["stop.items-removed"]);
    agent.writes("TODO.md", "- [ ] Containerise the services, push them to a registry\n");
    agent.writes("TODO.md", "- [x] Containerise the services: both images now build from one file\n");
    agent.stop().passes();
}

#[test]
fn a_roadmap_may_be_tidied() {
    let agent = Agent::with(&[("docs/ROADMAP.md", "- [ ] Plug-ins\n- [ ] Themes\n")]);
    agent.writes("docs/ROADMAP.md", "- [ ] Themes\n");
    agent.stop().passes();
    agent.writes("docs/design.md", "# Review\n\n- [ ] The table is wrong\n- [ ] A typo\n- [ ] No fallback\n");
    agent.edits("docs/design.md", "- [ ] The table is wrong\n", "");
    agent.stop().passes();
    agent.edits("docs/design.md", "[ ] A typo", "[x] A typo");
    agent.edits("docs/design.md", "- [ ] No fallback\n", "");
    agent.stop().blocks(&["stop.items-removed", "No fallback"]);
}

#[test]
fn the_runtimes_task_list_must_be_done() {
    however_reported(|agent| {
        agent.call("TaskCreate", json!({"subject": "Greet"}), || (), Ok(json!({"task": {"id": "1"}})));
        let update =
            |status| agent.call("TaskUpdate", json!({"taskId": "1", "status": status}), || (), Ok(json!({})));
        update("in_progress");
        agent.stop().blocks(&["stop.open-tasks", "Greet"]);
        update("completed");
        agent.stop().passes();
        let list = |status| {
            let todos =
                json!([{"content": "Look", "status": "completed"}, {"content": "Leap", "status": status}]);
            agent.call("TodoWrite", json!({"todos": todos}), || (), Ok(json!({})));
        };
        list("pending");
        agent.stop().blocks(&["Leap"]).without("Look");
        list("completed");
        agent.stop().passes();
        agent.call("TaskCreate", json!({"subject": "Audit"}), || (), Ok(json!({"task": {"id": "2"}})));
        agent.call("TeamDelete", json!({}), || (), Ok(json!({"success": true})));
        agent.stop().passes();
    });
}

#[test]
fn a_subagent_may_complete_a_task_and_its_own_are_no_promise() {
    let agent = Agent::new();
    let by_subagent = |tool: &str, input| {
        agent.report("PostToolUse", json!({"agent_id": "a1", "tool_name": tool, "tool_input": input}));
    };
    agent.call("TaskCreate", json!({"subject": "Greet"}), || (), Ok(json!({"task": {"id": "1"}})));
    by_subagent("TaskCreate", json!({"subject": "Explore"}));
    agent.says("Done.").blocks(&["Greet"]).without("Explore");
    by_subagent("TaskUpdate", json!({"taskId": "1", "status": "completed"}));
    agent.stop().passes();
}

#[test]
fn required_paths_must_hold_something() {
    let agent = Agent::with(&[(".gitignore", "dist/\n")]);
    agent.policy("[stop]\nrequire = [\"dist/report.html\", \"dist/pages\", \"dist/*.pdf\"]\n");
    agent.write("dist/report.html", "");
    std::fs::create_dir(agent.project.join("dist/pages")).unwrap();
    agent.stop().blocks(&["stop.missing-artifact", "dist/report.html; dist/pages; dist/*.pdf"]);
    for path in ["dist/report.html", "dist/pages/one.html", "dist/book.pdf"] {
        agent.write(path, "content");
    }
    agent.stop().passes();
}

#[test]
fn one_block_holds_all_that_is_open() {
    let agent = Agent::new();
    agent.policy("[stop]\nrequire = [\"report.html\"]\n");
    agent.changes_code();
    agent.runs("pytest", &failed(&["test_adds"]), 1);
    agent.writes("TODO.md", (0..300).map(|n| format!("- [ ] Step {n}\n")).collect::<String>());
    let answer =
        agent.stop().blocks(&["test_adds", "300 checklist items", "TODO.md:1: Step 0", "report.html"]);
    assert!(answer.text.len() < 1300, "{}", answer.text);
}

#[test]
fn a_plan_that_was_followed_in_the_task_list_need_not_be_ticked() {
    let steps = "- [ ] Add the route\n- [ ] Add the page\n";
    for (path, ticks_one, outcome) in [
        ("docs/plans/routes.md", false, "pass"),
        ("docs/plans/routes.md", true, "block"),
        ("PLAN.md", false, "block"),
        ("docs/release.md", false, "block"),
        ("docs/explanation.md", false, "block"),
    ] {
        let agent = Agent::new();
        agent.writes(path, steps);
        if ticks_one {
            agent.edits(path, "[ ] Add the route", "[x] Add the route");
        }
        agent.says("Done.").blocks(&["Add the page"]);
        agent.call("TaskCreate", json!({"subject": "Routes"}), || (), Ok(json!({"task": {"id": "1"}})));
        agent.call("TaskUpdate", json!({"taskId": "1", "status": "completed"}), || (), Ok(json!({})));
        agent.says("Done.").is(outcome, &[]);
    }
}

#[test]
fn deleting_an_old_document_drops_no_promise() {
    for (path, outcome) in [("docs/plans/old.md", "pass"), ("TODO.md", "block")] {
        let agent = Agent::with(&[(path, "- [ ] Add the route\n")]);
        agent.does(&format!("rm {path}"), || agent.remove(path));
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn instructions_and_descriptions_hold_no_items() {
    let agent = Agent::new();
    for path in ["skills/check/SKILL.md", "CONTRIBUTING.md", "notes/pr-description.md", "deferred.md"] {
        agent.writes(path, "- [ ] Check the heading\n");
    }
    agent.stop().passes();
}

#[test]
fn a_list_that_is_handed_over_is_no_promise_though_it_was_worked_on_before() {
    let (path, message) = ("specs/cart/tasks.md", "I added the new tasks to tasks.md.");
    let agent = Agent::with(&[(path, "- [ ] Add the route\n- [ ] Add the page\n")]);
    agent.edits(path, "[ ] Add the route", "[x] Add the route");
    agent.stop_with(&[], json!({"last_assistant_message": message})).blocks(&["Add the page"]);
    agent.prompt("The checkout belongs in that list too.");
    agent.edits(path, "page\n", "page\n- [ ] Add the checkout\n");
    agent.says_unattended(message).passes();
    agent.says_unattended("Done.").blocks(&["Add the checkout"]);
    agent.stop_with(&[], json!({"last_assistant_message": message})).passes();
    agent.prompt("Commit that.");
    agent.says_unattended("Done.").passes();
    agent.changes_code();
    agent.passes_tests();
    agent.says_unattended("Done.").blocks(&["Add the checkout"]);
}

#[test]
fn one_step_of_a_roadmap_is_no_promise_of_the_others() {
    let agent = Agent::with(&[("ROADMAP.md", "- [ ] Phase 1\n- [ ] Phase 2\n")]);
    agent.edits("ROADMAP.md", "[ ] Phase 1", "[x] Phase 1");
    agent.writes("phase-1.md", "## Sign-off\n\n- [ ] The owner agrees\n");
    agent.stop().passes();
}
