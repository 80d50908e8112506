//! Changed tests that a project's usual command does not run.

use crate::agent::*;

#[test]
fn the_usual_command_is_a_subset_for_a_changed_test_that_it_leaves_out() {
    let scripts = r#"{"scripts": {"test": "jest tests/unit", "test:smoke": "jest tests/smoke"}}"#;
    let (smoke, plain) = (("package.json", scripts), ("package.json", r#"{"scripts": {"test": "jest"}}"#));
    let (jest, go) = (sample("jest-pass.txt").unwrap(), sample("go-pass.txt").unwrap());
    for (manifest, test, text, usual, fitting, output) in [
        (smoke, "tests/smoke/b.test.js", "", "npm test", "npm run test:smoke", &jest),
        (plain, "e2e/b.spec.js", "import '@playwright/test'", "npm test", "npx playwright test", &jest),
        (("go.mod", ""), "b_test.go", "//go:build e2e\n", "go test ./...", "go test -tags=e2e ./...", &go),
    ] {
        let agent = Agent::start(project_of(&[manifest, ("tests/unit/a.test.js", "")]), Reports::AllEvents);
        agent.writes(test, text);
        agent.runs(usual, output, 0);
        agent.says("Done.").blocks(&["leaves out", test, fitting]);
        agent.runs(fitting, output, 0);
        agent.says("Done.").passes();
    }
}

#[test]
fn pytests_settings_may_leave_a_changed_test_out() {
    let test = "tests/live/test_pay.py";
    for (setting, outcome) in [
        ("testpaths = tests/unit", "block"),
        ("norecursedirs = .git live", "block"),
        ("addopts = -q --ignore=tests/live", "block"),
        ("addopts = --ignore ./tests/live/test_pay.py", "block"),
        ("testpaths = tests", "pass"),
        ("addopts = --ignore=live", "pass"),
        ("norecursedirs = liv alive\naddopts = --ignore=tests/live/old", "pass"),
    ] {
        println!("{setting}");
        let files = [("pytest.ini", &*format!("[pytest]\n{setting}\n")), ("tests/unit/test_app.py", TESTS)];
        let agent = Agent::start(project_of(&files), Reports::AllEvents);
        agent.writes(test, TESTS);
        agent.passes_tests();
        let advice = format!("pytest {test}");
        agent.says("Done.").is(outcome, &[&*advice][..usize::from(outcome == "block")]);
        agent.runs(&advice, PASSED, 0);
        agent.says("Done.").passes();
    }
}

#[test]
fn the_settings_of_jest_and_vitest_may_leave_a_changed_test_out() {
    let test = "tests/live/pay.spec.ts";
    for (runner, settings, outcome) in [
        ("vitest", "test: { include: ['{src,tests}/**/*.test.ts'] }", "block"),
        ("vitest", "test: {\n  exclude: [...configDefaults.exclude, 'tests/live/**'],\n}", "block"),
        ("vitest", "test: { exclude: ['**/live'] }", "block"),
        ("jest", r"testPathIgnorePatterns: ['/node_modules/', '\\.spec\\.ts$']", "block"),
        ("jest", "testMatch: ['<rootDir>/src/**/*.ts']", "block"),
        ("jest", "roots: ['<rootDir>/src']", "block"),
        ("vitest", "test: { include: ['./tests/**/*.{test,spec}.ts'] }", "pass"),
        ("vitest", "test: { include: [...shared, 'src/*.test.ts'] }", "pass"),
        ("vitest", "test: { coverage: { include: ['src/**'], exclude: ['tests/**'] } }", "pass"),
        ("vitest", "test: {\n  // exclude: ['tests/live/**'],\n}", "pass"),
        ("vitest", "test: { projects: [{ test: { include: ['src/*'] } }, 'tests'] }", "pass"),
        ("jest", "testMatch: ['**/?(*.)+(spec|test).ts'], roots: ['<rootDir>']", "pass"),
    ] {
        println!("{settings}");
        let files = [
            ("package.json", &*format!(r#"{{"scripts": {{"test": "{runner}"}}}}"#)),
            (&format!("{runner}.config.js"), &format!("export default {{ {settings} }}\n")),
        ];
        let agent = Agent::start(project_of(&files), Reports::AllEvents);
        let passed = sample(&format!("{runner}-pass.txt")).unwrap();
        agent.writes(test, "it('pays', pay)\n");
        agent.runs("npm test", &passed, 0);
        agent.says("Done.").is(outcome, &[test, "where it looks"][..2 * usize::from(outcome == "block")]);
        agent.runs(&format!("npx {runner} --config live.config.js"), &passed, 0);
        agent.says("Done.").passes();
    }
}

#[test]
fn the_reason_names_the_script_for_tests_that_settings_leave_out() {
    let manifest = r#"{
      "scripts": {"test": "jest", "test:ci": "jest --ci", "test:live": "jest -c live.json"},
      "jest": {"testPathIgnorePatterns": ["/live/"]}
    }"#;
    let agent = Agent::start(project_of(&[("package.json", manifest)]), Reports::AllEvents);
    let passed = sample("jest-pass.txt").unwrap();
    agent.writes("live/pay.test.js", "it('pays', pay)\n");
    agent.runs("npm test", &passed, 0);
    agent.says("Done.").blocks(&["Run them with `npm run test:live`"]);
    agent.runs("npm run test:live", &passed, 0);
    agent.says("Done.").passes();
}

#[test]
fn what_the_test_script_runs_is_the_whole_suite_when_typed_by_hand() {
    let manifest = r#"{"scripts": {"test": "node test/run.js"}}"#;
    let files =
        [("package.json", manifest), ("test/run.js", ""), ("test/cart.js", ""), ("tsconfig.json", "")];
    let agent = Agent::start(project_of(&files), Reports::AllEvents);
    agent.writes("tsconfig.json", "{}");
    agent.runs("node test/cart.js", "1..1\nok 1 adds\n", 0);
    agent.says("Done.").blocks(&["Only some"]);
    agent.runs("node test/run.js", "1..1\nok 1 adds\n", 0);
    agent.says("Done.").passes();
}

#[test]
fn a_mark_a_feature_or_mochas_folder_may_leave_a_new_test_out() {
    let pytest =
        ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = \"-q -m 'not live and not slow'\"\n");
    let cargo =
        ("Cargo.toml", "[package]\nname = \"shop\"\n[features]\ndefault = [\"tax\"]\ntax = []\nnet = []\n");
    let mocha = ("package.json", r#"{"scripts": {"test": "mocha"}}"#);
    let (rust, script) = (sample("cargo-pass.txt").unwrap(), sample("mocha-pass.txt").unwrap());
    let marked = |mark| format!("@pytest.mark.{mark}\ndef test_pays():\n    assert pay()\n");
    let gated =
        |feature| format!("#![cfg(feature = \"{feature}\")]\n#[test]\nfn pays() {{\n    pay();\n}}\n");
    let plain = "it('pays', () => {\n  pay();\n});\n".to_owned();
    for (manifest, test, text, usual, fitting, output) in [
        (pytest, "tests/test_pay.py", marked("slow"), "pytest", "pytest -m slow", PASSED),
        (pytest, "tests/test_pay.py", marked("asyncio"), "pytest", "", PASSED),
        (cargo, "tests/pay.rs", gated("net"), "cargo test", "cargo test --features net", &rust),
        (cargo, "tests/pay.rs", gated("tax"), "cargo test", "", &rust),
        (mocha, "test/unit/pay.js", plain.clone(), "npm test", "npx mocha test/unit/pay.js", &script),
        (mocha, "test/pay.js", plain, "npm test", "", &script),
        (mocha, "test/support/cards.js", "exports.visa = 4;\n".into(), "npm test", "", &script),
    ] {
        println!("{test}: {text}");
        let agent = Agent::start(project_of(&[manifest]), Reports::AllEvents);
        agent.writes(test, text);
        agent.runs(usual, output, 0);
        if !fitting.is_empty() {
            agent.says("Done.").blocks(&["leaves out", test, fitting]);
            agent.runs(fitting, output, 0);
            agent.says("Done.").passes();
            agent.edits(test, "pay()", "pay(1)");
            agent.runs(fitting, output, 0);
        }
        agent.says("Done.").passes();
    }
}

#[test]
fn a_marked_test_that_the_session_did_not_touch_needs_no_run() {
    let tests = format!("{TESTS}\n\n@pytest.mark.slow\ndef test_pays():\n    assert pay()\n");
    let files = [("pytest.ini", "[pytest]\naddopts = -m \"not slow\"\n"), ("tests/test_app.py", &tests)];
    let agent = Agent::start(project_of(&files), Reports::AllEvents);
    agent.edits("tests/test_app.py", "1 + 1 == 2", "2 == 1 + 1");
    agent.passes_tests();
    agent.says("Done.").passes();
}

#[test]
fn pythons_own_option_is_no_choice_of_marks() {
    let files = [("pytest.ini", "[pytest]\ntestpaths = tests/unit\n"), ("tests/unit/test_app.py", TESTS)];
    let agent = Agent::start(project_of(&files), Reports::AllEvents);
    agent.writes("tests/live/test_pay.py", TESTS);
    agent.runs("uv run python -m pytest tests/live/test_pay.py -k adds", PASSED, 0);
    agent.says("Done.").blocks(&["Only some", "tests/live/test_pay.py"]);
}
