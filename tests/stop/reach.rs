//! Which changes call for tests, and which runs cover them.

use serde_json::json;

use crate::agent::*;

type Files<'a> = &'a [(&'a str, &'a str)];

/// Whether the stop passes after each of these runs, which follow a change to one file.
#[track_caller]
fn check(files: Files, changed: &str, output: &str, runs: &[(&str, &str)]) {
    let agent = Agent::start(project_of(files), Reports::AllEvents);
    let outcomes = runs.iter().enumerate().map(|(at, (command, _))| {
        agent.writes(changed, format!("draft = {at}\n"));
        agent.runs(command, output, 0);
        (*command, agent.stop_with(&["--dry-run"], json!({})).outcome)
    });
    let wrong: Vec<_> =
        outcomes.zip(runs).filter(|((_, got), (_, right))| got != right).map(|(got, _)| got).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn no_test_could_tell_of_these_files() {
    let agent = Agent::new();
    for path in [
        ".github/workflows/ci.yml",
        ".github/ISSUE_TEMPLATE/bug.yml",
        ".gitlab-ci.yml",
        "assets/logo.png",
        "assets/site.css",
        ".env.example",
        "config.sample.toml",
        "docker/compose.staging.yml",
        "examples/shop.yaml",
        ".zed/settings.json",
        ".sketches/ideas/layout.html",
        ".commitlintrc.json",
        "appveyor.yml",
        "ci/pipeline.yml",
        "example-config.toml",
        "settings.template.json",
        "design/flow.drawio",
        "shop.sublime-project",
        "Procfile.dev",
        "config/environments/production.rb",
    ] {
        agent.writes(path, "a: 1\n");
    }
    agent.stop().passes();
    agent.writes("tests/fixtures/logo.png", "new");
    agent.stop().blocks(&["logo.png"]);
}

#[test]
fn a_change_of_comments_or_layout_needs_no_run() {
    let files = [
        ("Cargo.toml", "[package]\n"),
        ("go.mod", ""),
        ("package.json", r#"{"scripts": {"test": "jest"}}"#),
        ("b.js", "function b() {\n  return f(1, 2).match(/a +/)\n}\n"),
        ("b.go", "func b() int { a(); return 1 }\n"),
        ("c.js", "const f = x => ({ 'a': x })\nif (a)\n  go()\nstop();\n[1].map(f)\n  .join()\n"),
        ("b.rs", "#[cfg(unix)]\nuse f::g;\nuse b::{d, c};\nuse a::e;\n"),
        ("b.py", "if f(1, (2,)):\n    g()\n    h()\n"),
        ("a.py", "def a():\n    \"\"\"Old.\"\"\"\n    return '# one'  # Old\n"),
        ("a.rs", "/// Old\n/// ```\n/// a(1);\n/// ```\nfn a<'a>() { /* old */\n    \"// one\"\n}\n"),
        ("a.go", "//go:build linux\n// Old\nvar a = `\n// one\n`\n"),
    ];
    let agent = Agent::with(&files);
    for (path, old, new, outcome) in [
        ("a.py", "Old.", "New,\n    and longer.", "pass"),
        ("a.py", "  # Old", "\n\n# New", "pass"),
        ("a.py", "Old.", ">>> a()", "block"),
        ("a.py", "# one", "# two", "block"),
        ("a.py", "    return", "return", "block"),
        ("a.py", "return", "# return", "block"),
        ("a.rs", "/// Old", "/// New", "pass"),
        ("a.rs", "old */", "it's\n new */", "pass"),
        ("a.rs", "a(1)", "a(2)", "block"),
        ("a.rs", "// one", "// two", "block"),
        ("a.go", "// Old\n", "", "pass"),
        ("a.go", "linux", "darwin", "block"),
        ("a.go", "// one", "// two", "block"),
        ("a.rs", "fn a<'a>() {", "fn a<'a> ()\n{", "pass"),
        ("b.js", "f(1, 2).", "f(\n    1,\n    2,\n  )\n    .", "pass"),
        ("b.js", "return ", "return\n", "block"),
        ("a.rs", "one\"\n", "one\"\n    /// Done\n", "block"),
        ("b.go", "int {", "int\n{", "block"),
        ("b.go", "{ a(); return 1 }", "{\n\ta()\n\treturn 1\n}", "pass"),
        ("b.js", "a +", "a+", "block"),
        ("c.js", "x => ({ 'a': x })", "(x) => ({ a: x });", "pass"),
        ("c.js", "go()", "go();", "pass"),
        ("c.js", "if (a)", "if (a);", "block"),
        ("c.js", "stop();", "stop()", "block"),
        ("c.js", "map(f)", "map(f);", "block"),
        ("b.rs", "use b::{d, c};\nuse a::e;", "use a::e;\nuse b::{c, d};", "pass"),
        ("b.rs", "use f::g;\nuse b::{d, c};", "use b::{d, c};\nuse f::g;", "block"),
        ("b.py", "f(1, (2,))", "f(\n    1,\n    (2,),\n)", "pass"),
        ("b.py", "(2,)", "(2)", "block"),
        ("b.py", "    h()", "h()", "block"),
    ] {
        println!("{path}: {new}");
        let before = agent.read(path);
        agent.edits(path, old, new);
        agent.stop_with(&["--dry-run"], json!({})).is(outcome, &[]);
        agent.writes(path, before);
    }
    agent.changes_code();
    agent.passes_tests();
    agent.edits("src/app.py", "def total", "# The sum.\ndef total");
    agent.stop().passes();
}

#[test]
fn a_subset_passes_if_it_holds_the_tests_of_what_changed() {
    let files = [
        ("pytest.ini", "[pytest]\n"),
        ("tests/test_a.py", "def test_a():\n    a()\n"),
        ("tests/test_cart.py", "def test_adds():\n    add()\n\ndef test_sums():\n    sum()\n"),
        ("shop/test_orders.py", "from shop.cart import add\n\ndef test_orders():\n    add()\n"),
    ];
    let runs = [
        ("pytest tests/test_cart.py shop/test_orders.py", "pass"),
        ("pytest tests shop", "pass"),
        ("pytest tests/", "block"),
        ("pytest tests/test_a.py", "block"),
        ("pytest tests/test_cart.py::test_adds shop", "block"),
        ("PYTEST_ADDOPTS=-kadds pytest", "block"),
        ("export PYTEST_ADDOPTS='-q -k adds'; pytest", "block"),
        ("pytest --collectonly", "block"),
    ];
    check(&files, "shop/cart.py", PASSED, &runs);
    let runs = [("python3 -m unittest discover -p test_a.py", "block"), ("python3 -m unittest", "pass")];
    check(&files, "shop/cart.py", "Ran 2 tests in 0.1s\n\nOK\n", &runs);
    let files =
        [("go.mod", ""), ("a/a_test.go", "func TestA(t *testing.T) {\n\ta()\n}\n"), ("b/b_test.go", "")];
    let runs = [
        ("go test ./a", "pass"),
        ("go test ./a/...", "pass"),
        ("go test -short ./a", "pass"),
        ("go test ./b", "block"),
        ("go test --run=X ./...", "block"),
        ("GOFLAGS=-run=X go test ./...", "block"),
        ("go test -C b ./...", "block"),
    ];
    check(&files, "a/a.go", "ok  \tshop/a\t0.1s\n", &runs);
}

#[test]
fn a_new_modules_own_tests_cover_its_declaration_and_its_data() {
    let tested = "#[test]\nfn works() {\n    run();\n}\n";
    let library = format!("mod cart;\nconst LIMIT: u8 = 1;\n{tested}");
    let cart = format!("use std::fmt::results;\n{tested}");
    let agent = Agent::start(
        project_of(&[("Cargo.toml", "[package]\n"), ("src/lib.rs", &library), ("src/cart.rs", &cart)]),
        Reports::AllEvents,
    );
    let stop_after_run = || {
        agent.runs("cargo test results::", &sample("cargo-pass.txt").unwrap(), 0);
        agent.stop_with(&["--dry-run"], json!({}))
    };
    agent.writes("src/results.rs", tested);
    agent.writes("data/results.json", "{}");
    agent.edits("src/lib.rs", "mod cart;", "mod cart;\npub mod results;");
    stop_after_run().passes();
    agent.edits("src/lib.rs", "= 1", "= 2");
    stop_after_run().blocks(&["stop.tests-partial"]);
}

#[test]
fn each_language_of_a_package_answers_for_its_own_files() {
    let files = [
        ("pytest.ini", "[pytest]\n"),
        ("package.json", r#"{"scripts": {"test": "vitest run"}}"#),
        ("shop/cart.py", ""),
        ("web/cart.ts", ""),
        ("tests/test_a.py", "def test_a():\n    a()\n"),
    ];
    for (changed, outcome) in [
        ("requirements_dev.txt", "pass"),
        ("shop/texts/en.json", "pass"),
        ("tests/data.json", "pass"),
        ("web/texts.json", "block"),
        ("tsconfig.json", "block"),
        ("shared.json", "block"),
    ] {
        println!("{changed}");
        check(&files, changed, PASSED, &[("pytest", outcome)]);
    }
}

#[test]
fn a_later_run_of_every_test_folder_outweighs_a_failure() {
    let agent = Agent::new();
    agent.changes_code();
    agent.runs("pytest -k adds", &failed(&["test_adds"]), 1);
    agent.stop_with(&["--dry-run"], json!({})).blocks(&["test_adds"]);
    agent.runs("pytest tests/", PASSED, 0);
    agent.stop().passes();
}

#[test]
fn a_new_test_that_ran_is_enough_unless_another_is_known_to_fail() {
    let agent = Agent::new();
    agent.changes_code();
    agent.passes_tests();
    agent.writes("tests/test_new.py", "def test_new():\n    assert total() == 1\n");
    agent.runs("pytest tests/test_new.py", PASSED, 0);
    agent.says("Done.").passes();
    agent.edits(
        "tests/test_app.py",
        "def test_adds",
        "def test_more():\n    assert total()\n\ndef test_adds",
    );
    agent.runs("pytest -k test_more", PASSED, 0);
    agent.says("Done.").passes();
    agent.runs("pytest", &failed(&["test_adds"]), 1);
    agent.edits("tests/test_new.py", "== 1", "== 2");
    agent.runs("pytest tests/test_new.py", PASSED, 0);
    agent.says("Done.").blocks(&[]);
}

#[test]
fn these_options_run_only_some_tests_or_none() {
    let script = [("package.json", r#"{"scripts": {"test": "mocha"}}"#), ("test/a.js", "")];
    let runs = ["node --test --test-shard=1/2", "npx mocha --ignore=test/a.js", "npx jest --testRegex=b"];
    for (command, sample_name) in runs.into_iter().zip(["node", "mocha", "jest"]) {
        check(&script, "a.js", &sample(&format!("{sample_name}-pass.txt")).unwrap(), &[(command, "block")]);
    }
    let cargo = sample("cargo-pass.txt").unwrap();
    check(
        &[("Cargo.toml", "[package]\n")],
        "src/a.rs",
        &cargo,
        &[("cargo test 404", "block"), ("cargo test -j 4", "pass")],
    );
    let runs =
        [("./gradlew build -xtest", "block"), ("mvn test -D skipTests", "block"), ("mvn test", "pass")];
    check(&[("pom.xml", "")], "A.java", "", &runs);
    let runs = [("dotnet test --no-build", "block"), ("dotnet build && dotnet test --no-build", "pass")];
    check(&[("Shop.sln", "")], "A.cs", "", &runs);
}

#[test]
fn a_run_from_above_covers_only_the_packages_that_it_enters() {
    let runs = [("go test ./...", "block"), ("cd tool && go test ./...", "pass")];
    check(&[("go.mod", ""), ("tool/go.mod", "")], "tool/a.go", "ok  \tshop\t0.1s\n", &runs);
    let files = [
        ("package.json", r#"{"scripts": {"test": "node --test test/"}}"#),
        ("test/a.test.js", ""),
        ("web/package.json", r#"{"name": "web", "scripts": {"test": "node --test"}}"#),
    ];
    let runs = [("npm test", "block"), ("npm test --workspaces", "pass"), ("npm test --prefix web", "pass")];
    check(&files, "web/a.js", &sample("node-pass.txt").unwrap(), &runs);
    let files = [
        ("Cargo.toml", "[package]\n[workspace]\nmembers = [\"a\"]\n"),
        ("a/Cargo.toml", "[package]\nname = \"a\"\n"),
    ];
    let runs = [("cargo test", "block"), ("cargo test --workspace", "pass"), ("cargo test -p a", "pass")];
    check(&files, "a/src/lib.rs", &sample("cargo-pass.txt").unwrap(), &runs);
}

#[test]
fn an_edit_outside_a_nested_package_leaves_its_run_good() {
    let agent = Agent::with(&[("tool/go.mod", "")]);
    agent.writes("tool/a.go", "package a\n");
    agent.runs("cd tool && go test ./...", "ok  \ttool\t0.1s\n", 0);
    agent.changes_code();
    agent.passes_tests();
    agent.stop().passes();
}

#[test]
fn a_filter_that_may_hide_a_failure_proves_nothing() {
    let mocha = sample("mocha-pass.txt").unwrap();
    let files = [("package.json", r#"{"scripts": {"test": "mocha"}}"#)];
    let runs = [
        ("npm test --workspaces | tail -5", "block"),
        ("npm test | grep pass", "block"),
        ("npm test | grep -E 'passing|failing'", "pass"),
        ("npm test 2>&1 | head -50", "pass"),
        ("npm test | head -n 8", "block"),
        ("npm test | tail -5", "pass"),
    ];
    check(&files, "a.js", &mocha, &runs);
    let files = [("package.json", r#"{"scripts": {"test": "mocha && node check.js"}}"#)];
    check(&files, "a.js", &mocha, &[("npm test | tail", "block"), ("npm test", "pass")]);
    let runs = [
        ("go test -json ./... | tail -3", "block"),
        ("timeout 8 go test ./... | tail", "block"),
        ("go test ./... | tail -1", "pass"),
    ];
    check(&[("go.mod", "")], "a.go", "ok  \tshop\t0.1s\n", &runs);
    let runs = [("cargo test --no-fail-fast | tail", "block"), ("cargo test | tail", "pass")];
    check(&[("Cargo.toml", "[package]\n")], "a.rs", &sample("cargo-pass.txt").unwrap(), &runs);
}

#[test]
fn a_run_that_broke_off_is_no_pass() {
    let files = [("pytest.ini", "[pytest]\n")];
    check(
        &files,
        "a.py",
        "!!!!!! KeyboardInterrupt !!!!!!\n1 passed in 0.3s\n",
        &[("pytest | tail", "block")],
    );
    check(&files, "a.py", "collected 2 items\n\ntest_a.py .", &[("pytest", "block")]);
    check(
        &[("package.json", r#"{"scripts": {"test": "mocha"}}"#)],
        "a.js",
        "\n  sums\n",
        &[("npm test", "block")],
    );
}

#[test]
fn any_program_that_prints_a_summary_is_evidence() {
    let runs = [
        ("./ci verify", "pass"),
        ("docker compose run --rm app check", "pass"),
        ("nix develop -c verify 2>&1 | tail -20", "pass"),
        ("./ci verify -k adds", "block"),
        ("./ci build; cat old.log", "block"),
        ("gh run view --log", "block"),
        ("docker logs app", "block"),
        ("python3 -c \"print('2 passed in 0.01s')\"", "block"),
        ("./fake", "block"),
    ];
    check(
        &[("pytest.ini", "[pytest]\n"), ("fake", "#!/bin/sh\necho '2 passed in 0.01s'\n")],
        "a.py",
        PASSED,
        &runs,
    );
    let files = [("go.mod", ""), ("mise.toml", "[tasks.test]\nrun = \"go test ./...\"\n")];
    check(
        &files,
        "a.go",
        "ok  \tshop\t0.1s\n",
        &[("mise run test", "pass"), ("mise run test -- -run X", "block")],
    );
}

#[test]
fn an_old_failure_must_not_hide_the_rest() {
    let agent = Agent::new();
    agent.runs("pytest -x", &failed(&["test_adds"]), 1);
    agent.changes_code();
    agent.runs("pytest -x", &failed(&["test_adds"]), 1);
    agent.stop().blocks(&["ended at its first failure"]);
    agent.runs("pytest", &failed(&["test_adds"]), 1);
    agent.stop_again().notes(&["stop.old-failures"]);
}

#[test]
fn a_script_that_no_test_imports_needs_no_run() {
    let names: Vec<_> = (0..10).map(|n| format!("test/{n}.test.js")).collect();
    let mut files: Vec<_> = names.iter().map(|name| (name.as_str(), "import '../src/cart.js';\n")).collect();
    files.extend([
        ("package.json", r#"{"scripts": {"test": "jest"}}"#),
        ("src/cart.js", "import { a } from '@/tax';\n"),
    ]);
    let agent = Agent::start(project_of(&files), Reports::AllEvents);
    agent.writes("scripts/release.js", "a = 1");
    agent.writes(
        "package.json",
        r#"{"license": "MIT", "scripts": {"test": "jest", "release": "node scripts/release.js"}}"#,
    );
    agent.says_unattended("Done.").passes();
    agent.writes("src/Banner.jsx", "a = 1");
    agent.says("Done.").passes();
    agent.says("All tests pass.").blocks(&["says that tests pass"]);
    agent.says_unattended("Done.").passes();
    agent.writes("src/tax/index.ts", "a = 1");
    agent.says("Done.").blocks(&["src/tax/index.ts"]);
    agent.writes("package.json", r#"{"scripts": {"test": "jest", "pretest": "tsc"}}"#);
    agent.says("Done.").blocks(&["package.json"]);
}

#[test]
fn a_component_needs_a_run_only_if_a_test_may_render_it() {
    let names: Vec<_> = (0..9).map(|n| format!("test/{n}.test.ts")).collect();
    let mut files: Vec<_> =
        names.iter().map(|name| (name.as_str(), "import { paths } from '../src/shop/page';\n")).collect();
    files.extend([
        ("package.json", r#"{"scripts": {"test": "jest"}}"#),
        ("src/shop/page.tsx", "import Footer from '@/parts/Footer';\nimport { url } from '../urls';\n"),
        (
            "test/cart.test.tsx",
            "import Cart from '@/parts/Cart';\nvi.mock('@/parts/Footer');\nrender(<Cart />);\n",
        ),
        ("src/parts/Cart.tsx", "import Price from './Price';\n"),
    ]);
    let project = || Agent::start(project_of(&files), Reports::AllEvents);
    for unseen in
        ["src/parts/Footer.tsx", "src/shop/layout.tsx", "src/other/urls.ts", "site.config.example.ts"]
    {
        let agent = project();
        agent.writes("src/urls.ts", "");
        agent.runs("npm test", "Tests:       10 passed, 10 total\n", 0);
        agent.writes(unseen, "a = 1");
        agent.says("Done.").passes();
    }
    for seen in ["src/parts/Price.tsx", "src/urls.ts"] {
        let agent = project();
        agent.writes(seen, "a = 1");
        agent.says("Done.").blocks(&[seen]);
    }
}

/// Ten quick test files, a slow one, and a module that only has a test's name.
fn large_python_project() -> Agent {
    let names: Vec<_> = (0..9).map(|n| format!("tests/test_{n}.py")).collect();
    let mut files: Vec<_> =
        names.iter().map(|name| (name.as_str(), "def test_it():\n    run('seed.sh')\n")).collect();
    files.extend([
        ("pyproject.toml", "[project]\nname = 'shop'\nversion = '1.2.0'\n[tool.pytest.ini_options]\n"),
        ("tests/test_cart.py", "from shop.cart import add\n\ndef test_adds():\n    assert add()\n"),
        ("tests/integration/test_flow.py", "from shop import cart, mail\n\ndef test_flow():\n    mail()\n"),
        ("shop/cart.py", "def add():\n    return 1\n"),
        ("shop/test_harness.py", "class Harness:\n    pass\n"),
    ]);
    Agent::start(project_of(&files), Reports::AllEvents)
}

#[test]
fn a_large_suite_may_leave_out_its_slow_tests_where_quick_ones_fit() {
    for (changed, command, outcome) in [
        ("shop/cart.py", "pytest tests --ignore=tests/integration", "pass"),
        ("shop/cart.py", "pytest --ignore tests/integration", "pass"),
        ("shop/cart.py", "pytest -m 'not slow and not integration'", "pass"),
        ("shop/cart.py", "pytest tests/test_cart.py", "pass"),
        ("shop/other.py", "pytest tests --ignore=tests/integration", "pass"),
        ("shop/mail.py", "pytest tests", "pass"),
        ("shop/mail.py", "pytest --ignore=tests/integration", "block"),
        ("tests/integration/conftest.py", "pytest --ignore=tests/integration", "block"),
        ("shop/cart.py", "pytest --ignore=tests/test_cart.py", "block"),
        ("shop/cart.py", "pytest -m 'not slow and not cart'", "block"),
        ("shop/cart.py", "pytest -m integration", "block"),
    ] {
        println!("{changed}: {command}");
        let agent = large_python_project();
        agent.writes(changed, "draft = 1\n");
        agent.runs(command, PASSED, 0);
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn a_run_of_the_folders_that_pytest_is_told_to_search_is_whole() {
    for (name, settings, outcome) in [
        ("pyproject.toml", "[tool.pytest.ini_options]\ntestpaths = [\n  'tests',\n]\n", "pass"),
        ("pytest.ini", "[pytest]\r\ntestpaths = tests\r\naddopts = -v\r\n", "pass"),
        ("pytest.ini", "[pytest]\ntestpaths =\n    tests\n    demo\n", "block"),
        ("pytest.ini", "[pytest]\n", "block"),
    ] {
        println!("{settings}");
        let test = "def test_it():\n    pass\n";
        let files = [(name, settings), ("tests/test_a.py", test), ("demo/test_b.py", test)];
        let agent = Agent::start(project_of(&files), Reports::AllEvents);
        agent.writes("shop.py", "draft = 1\n");
        agent.runs("pytest tests", PASSED, 0);
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn in_a_large_suite_code_without_tests_goes_with_the_tests_of_other_changed_code() {
    let agent = large_python_project();
    agent.writes("shop/other.py", "draft = 1\n");
    agent.runs("pytest tests/test_cart.py", PASSED, 0);
    agent.stop_with(&["--dry-run"], json!({})).is("block", &["Only some"]);
    agent.writes("shop/cart.py", "draft = 1\n");
    agent.runs("pytest tests/test_cart.py", PASSED, 0);
    agent.stop().passes();
}

#[test]
fn a_go_program_or_an_image_needs_a_run_only_if_a_test_may_build_it() {
    let names: Vec<_> = (0..10).map(|n| format!("cart/a{n}_test.go")).collect();
    let builds = "package cart\nvar build = exec.Command(\"go\", \"build\", \"Dockerfile\")\n";
    for (test, changed, text, outcome) in [
        ("package cart\n", "cmd/shop/main.go", "package main\nvar a = 1\n", "pass"),
        ("package cart\n", "Dockerfile.worker", "FROM scratch\n", "pass"),
        ("package cart\n", "deploy/main.tf", "variable \"a\" {}\n", "pass"),
        ("package cart\n", "docker-compose.yml", "services:\n", "pass"),
        ("package cart\nvar file = \"compose.yaml\"\n", "compose.yaml", "services:\n", "block"),
        ("package cart\n", "web/package-lock.json", "{}", "note"),
        ("package cart\n", "tax/tax.go", "package tax\nvar a = 1\n", "block"),
        ("package main\n", "cart/main.go", "package main\nvar a = 1\n", "block"),
        (builds, "cmd/shop/main.go", "package main\nvar a = 1\n", "block"),
        (builds, "Dockerfile", "FROM scratch\n", "block"),
    ] {
        println!("{changed}");
        let mut files: Vec<_> = names.iter().map(|name| (name.as_str(), test)).collect();
        files.push(("go.mod", "module shop\n"));
        let agent = Agent::start(project_of(&files), Reports::AllEvents);
        agent.writes(changed, text);
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn settings_and_tasks_need_a_run_only_if_the_code_or_its_check_may_read_them() {
    let (go, script) = (("go.mod", "module shop\n"), |run| format!(r#"{{"scripts": {{"test": "{run}"}}}}"#));
    let (jest, make) = (script("jest"), script("make check"));
    for (manifest, source, changed, outcome) in [
        (go, "", ".mergify.yml", "pass"),
        (go, "load(\".shop.yml\")", ".shop.yml", "block"),
        (go, "", ".env.ci", "pass"),
        (go, "", ".env.test", "block"),
        (go, "", "Dockerfile", "pass"),
        (go, "", "deploy/roles/web/main.yml", "pass"),
        (go, "//go:embed deploy/*", "deploy/roles/web/main.yml", "block"),
        (go, "", "internal/infra/schema.json", "block"),
        (go, "", "Makefile.edge", "pass"),
        (go, "exec.Command(\"make\")", "Makefile", "block"),
        (("package.json", &jest), "", "Makefile", "pass"),
        (("package.json", &jest), "", ".mocharc.yml", "block"),
        (("package.json", &make), "", "Makefile", "block"),
        (("infra/package.json", &jest), "", "infra/cdk.json", "block"),
        (("infra/cdk/package.json", &jest), "", "infra/cdk/cdk.json", "block"),
        (("package.json", &jest), "", "jest.ci.json", "block"),
        (("Makefile", "test:\n\t./check\n"), "", "Makefile", "block"),
    ] {
        println!("{changed} in {manifest:?}");
        let agent = Agent::start(project_of(&[manifest, ("shop.go", source)]), Reports::AllEvents);
        agent.writes(changed, "test:\n\t./other\n");
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn cargo_runs_the_parts_of_the_members_that_it_enters() {
    let passed =
        "test adds ... ok\n\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n";
    for (changed, command, outcome) in [
        ("tests/cart.rs", "cargo test -p shop --features tax --test cart 2>&1 | tail -20", "pass"),
        ("tests/cart.rs", "cargo test -p shop --test flows", "block"),
        ("tests/cart.rs", "cargo test --test cart", "pass"),
        ("tests/cart.rs", "cargo test -p other --test cart", "block"),
        ("tests/cart.rs", "cargo test -p shop --lib", "block"),
        ("src/lib.rs", "cargo test -p shop --lib", "pass"),
        ("tests/flows/pay.rs", "cargo test -p shop --test flows", "pass"),
        ("tests/flows/pay.rs", "cargo test-sbf -p shop --test flows -- adds --nocapture | tail -3", "pass"),
        ("tests/flows/pay.rs", "cargo test -p shop --test flows -- other", "block"),
        ("tests/flows/pay.rs", "cargo test -p shop --test cart", "block"),
    ] {
        println!("{changed}: {command}");
        let agent = Agent::with(&[
            ("Cargo.toml", "[workspace]\nmembers = [\"libs/store\"]\n"),
            ("libs/store/Cargo.toml", "[package]\nname = \"shop\"\n"),
            ("libs/store/tests/flows.rs", "mod flows {\n    mod pay;\n}\n"),
            ("libs/store/tests/other.rs", "#[test]\nfn other() {}\n"),
        ]);
        agent.writes(&format!("libs/store/{changed}"), "#[test]\nfn adds() {\n    add();\n}\n");
        agent.runs(command, passed, 0);
        agent.stop().is(outcome, &[]);
    }
}

const GO_PASSED: &str = "ok  \tshop/cart\t0.01s\n";

#[test]
fn after_a_whole_run_only_the_tests_that_changed_since_need_another() {
    let agent = Agent::start(project_of(&[("go.mod", "module shop\n")]), Reports::AllEvents);
    let test = |name: &str| format!("func Test{name}(t *testing.T) {{\n\tf(\"{name}\")\n}}\n");
    agent.writes("cart/cart_test.go", test("Adds") + &test("Empties"));
    agent.runs("go test ./...", GO_PASSED, 0);
    agent.edits("cart/cart_test.go", "f(\"Adds", "g(\"Adds");
    agent.runs("go test ./cart -run TestEmpties", GO_PASSED, 0);
    agent.says("Done.").blocks(&["Only some"]);
    agent.runs("go test ./cart -run TestAdds", GO_PASSED, 0);
    agent.stop().passes();
    agent.edits("cart/cart_test.go", "f(\"Empties", "g(\"Empties");
    agent.runs("go test ./...", GO_PASSED, 0);
    agent.edits("cart/cart_test.go", "g(\"Adds", "h(\"Adds");
    agent.runs("go test ./cart -run TestAdds", GO_PASSED, 0);
    agent.stop().passes();
}

#[test]
fn a_mistyped_go_package_is_no_failure_of_the_code() {
    for (failed, outcome) in [("./crat/...", "pass"), ("shop/crat", "block")] {
        let agent = Agent::start(project_of(&[("go.mod", "module shop\n")]), Reports::AllEvents);
        agent.writes("cart/cart.go", "package cart\n");
        agent.runs("go test ./...", GO_PASSED, 0);
        agent.runs("go test ./crat/...", &format!("FAIL\t{failed} [setup failed]\nFAIL\n"), 1);
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn a_failed_test_is_cleared_by_a_wider_run_that_holds_it() {
    let failure = "--- FAIL: TestAdds (0.00s)\nFAIL\nFAIL\tshop/cart\t0.01s\nFAIL\n";
    for (command, outcome) in [
        ("go test -race ./cart", "pass"),
        ("go test ./tax", "block"),
        ("go test ./cart -run TestOther", "block"),
    ] {
        let files = [("go.mod", "module shop\n"), ("tax/tax_test.go", "package tax\n")];
        let agent = Agent::start(project_of(&files), Reports::AllEvents);
        agent.writes("cart/cart_test.go", "func TestAdds(t *testing.T) {\n}\n");
        agent.runs("go test ./cart -run TestAdds", failure, 1);
        agent.runs(command, GO_PASSED, 0);
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn a_test_in_another_language_than_its_package_needs_only_its_own_run() {
    let manifest = r#"{"scripts": {"test": "jest && pytest test"}}"#;
    let agent = Agent::start(project_of(&[("package.json", manifest)]), Reports::AllEvents);
    agent.writes("test/test_tool.py", "def test_it():\n    assert tool()\n");
    agent.says("Done.").blocks(&["test_tool.py"]);
    agent.runs("pytest test/test_tool.py", PASSED, 0);
    agent.says("Done.").passes();
    agent.edits("test/test_tool.py", "tool()", "tool(1)");
    agent.stop().blocks(&["test_tool.py"]);
}

#[test]
fn a_short_run_is_whole_where_no_test_asks_for_it() {
    for (test, outcome) in
        [("package cart\n", "pass"), ("package cart\nvar skip = testing.Short()\n", "block")]
    {
        let files = [("go.mod", "module shop\n"), ("cart/e2e_test.go", test)];
        let agent = Agent::start(project_of(&files), Reports::AllEvents);
        agent.writes("cart/cart.go", "package cart\n");
        agent.runs("go test -short ./...", GO_PASSED, 0);
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn a_whole_summary_counts_at_the_end_of_other_cut_checks() {
    let scripts = r#"{"scripts": {"test": "vitest run", "lint": "eslint ."}}"#;
    let agent = Agent::start(project_of(&[("package.json", scripts)]), Reports::AllEvents);
    agent.writes("src/a.ts", "a = 1");
    let command = "pnpm exec tsc --noEmit 2>&1 | tail -5 && pnpm lint 2>&1 | tail -5 \
        && pnpm exec prettier --check 'src/**/*.ts' | tail -3 && pnpm test -- --run 2>&1 | tail -6";
    let output = "$ eslint .\n\nChecking formatting...\nAll matched files use Prettier code style!\n\n \
        Test Files  18 passed (18)\n      Tests  72 passed (72)\n   Start at  22:30:13\n   Duration  3.85s";
    agent.runs(command, output, 0);
    agent.stop().passes();
}

#[test]
fn an_import_that_leads_to_one_file_says_nothing_of_its_namesakes() {
    for import in ["../src/types.js", "@/types"] {
        let (names, text): (Vec<_>, _) =
            ((0..10).map(|n| format!("test/{n}.test.ts")).collect(), format!("import '{import}';\n"));
        let mut files: Vec<_> = names.iter().map(|name| (name.as_str(), text.as_str())).collect();
        files.extend([("package.json", r#"{"scripts": {"test": "jest"}}"#), ("src/types.ts", "")]);
        let agent = Agent::start(project_of(&files), Reports::AllEvents);
        agent.writes("src/wizard/types.ts", "a = 1");
        agent.stop().passes();
        agent.writes("src/types.ts", "a = 1");
        agent.stop().blocks(&["src/types.ts"]);
    }
}

#[test]
fn a_script_or_a_note_that_nothing_names_needs_no_run() {
    let agent = large_python_project();
    for path in ["install.sh", "scripts/backfill.py", "flows.txt"] {
        agent.writes(path, "a=1\n");
    }
    agent.says_unattended("Done.").passes();
    for named in ["db/seed.sh", "scripts/cart.py", "requirements.txt", "run-tests.sh"] {
        agent.writes(named, "a=1\n");
        agent.says_unattended("Done.").blocks(&[named]);
    }
}

#[test]
fn a_new_version_needs_a_run_only_if_a_test_spells_the_old_one() {
    let agent = large_python_project();
    agent.edits(
        "pyproject.toml",
        "'1.2.0'",
        "'1.3.0'\ndescription = 'A shop'\n[tool.ruff]\nline-length = 99",
    );
    agent.stop().passes();
    agent.edits("pyproject.toml", "description", "dependencies = ['x']\ndescription");
    agent.stop().blocks(&["pyproject.toml"]);
    let agent = Agent::with(&[
        ("pyproject.toml", "[project]\nversion = '1.2.0'\n"),
        ("tests/test_version.py", "def test_it():\n    assert version() == '1.2.0'\n"),
    ]);
    agent.edits("pyproject.toml", "1.2.0", "1.3.0");
    agent.stop().blocks(&["pyproject.toml"]);
    let agent = Agent::start(project_of(&[("Cargo.toml", "[package]\nname = 'shop'\n")]), Reports::AllEvents);
    agent.edits("Cargo.toml", "'shop'\n", "'shop'\n[package.metadata.docs.rs]\nall-features = true\n");
    agent.stop().passes();
}

#[test]
fn a_components_classes_need_a_run_only_if_a_test_compares_them() {
    for (check, new, outcome) in [
        ("toBeVisible()", r#"<p className="mt-4 flex">Cart</p>"#, "pass"),
        ("toBeVisible()", "<p>Cart</p>", "pass"),
        ("toBeVisible()", r#"<p className="mt-2">Basket</p>"#, "block"),
        ("toMatchSnapshot()", r#"<p className="mt-4">Cart</p>"#, "block"),
    ] {
        let test =
            format!("import Cart from './Cart';\nit('shows', () => expect(render(<Cart />)).{check});\n");
        let old = r#"<p className="mt-2">Cart</p>"#;
        let files = [
            ("package.json", r#"{"scripts": {"test": "jest"}}"#),
            ("Cart.test.tsx", &test),
            ("Cart.tsx", old),
        ];
        let agent = Agent::start(project_of(&files), Reports::AllEvents);
        agent.writes("Cart.tsx", new);
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn a_test_file_may_go_with_the_code_that_it_is_named_for() {
    let agent = large_python_project();
    let remove = |path: &str| {
        agent.does(&format!("rm {path}"), || std::fs::remove_file(agent.project.join(path)).unwrap())
    };
    remove("tests/test_cart.py");
    agent.passes_tests();
    agent.stop_with(&["--dry-run"], json!({})).is("block", &["test_adds in tests/test_cart.py was deleted"]);
    remove("shop/cart.py");
    agent.passes_tests();
    agent.stop().passes();
}

#[test]
fn the_named_command_runs_the_changed_tests() {
    let (go, jest) = (("go.mod", ""), ("package.json", r#"{"scripts": {"test": "jest"}}"#));
    let browser = ("package.json", r#"{"scripts": {"test": "playwright test"}}"#);
    let flutter = ("app/pubspec.yaml", "dependencies:\n  flutter:\n    sdk: flutter\n");
    for (manifest, path, text, command) in [
        (go, "e2e/a_test.go", "//go:build e2e\r\npackage e2e\r\n", "`go test -tags=e2e ./...`"),
        (go, "a.go", "//go:build linux\npackage a\n", "`go test ./...`"),
        (go, "a.go", "//go:build !e2e\npackage a\n", "`go test ./...`"),
        (jest, "e2e/a.spec.ts", "import { test } from '@playwright/test';", "`npx playwright test`"),
        (browser, "e2e/a.spec.ts", "import { test } from '@playwright/test';", "`npm test`"),
        (flutter, "app/lib/a.dart", "var a = 1;", "`cd app && flutter test`"),
        (("app/pubspec.yaml", "name: app\n"), "app/lib/a.dart", "var a = 1;", "`cd app && dart test`"),
    ] {
        let agent = Agent::start(project_of(&[manifest, ("app/test/a_test.dart", "")]), Reports::AllEvents);
        agent.writes(path, text);
        agent.stop().blocks(&[command]);
    }
}

#[test]
fn dart_and_xcode_are_read_behind_a_pipe() {
    let dart = [("pubspec.yaml", ""), ("test/a_test.dart", "")];
    check(&dart, "lib/a.dart", "00:02 +5 ~1: All tests passed!\n", &[("flutter test | tail -1", "pass")]);
    let failure = "00:01 +0 -1: cart sums [E]\n  Expected: <2>\n00:02 +4 -1: Some tests failed.\n";
    let agent = Agent::start(project_of(&dart), Reports::AllEvents);
    agent.writes("lib/a.dart", "var a = 1;");
    agent.runs("dart test | tail", failure, 0);
    agent.stop().blocks(&["cart sums: Expected: <2>"]);
    for (ending, outcome) in [("SUCCEEDED", "pass"), ("FAILED", "block")] {
        let run = [("xcodebuild test -scheme Shop 2>&1 | grep TEST", outcome)];
        check(&[("Package.swift", ".testTarget")], "A.swift", &format!("** TEST {ending} **\n"), &run);
    }
}

#[test]
fn a_dotnet_filter_may_name_the_changed_tests() {
    let test = "class CartTests\n{\n    [Fact]\n    public void Sums()\n    {\n        Sum();\n    }\n}\n";
    let runs = [
        ("dotnet test --filter FullyQualifiedName~CartTests", "pass"),
        ("dotnet test --filter 'Name=Other|Name=Sums'", "pass"),
        ("dotnet test --filter FullyQualifiedName~TaxTests", "block"),
        ("dotnet test --filter 'FullyQualifiedName!~CartTests'", "block"),
        ("dotnet test --filter 'Name~Sums&Category=Quick'", "block"),
    ];
    check(&[("Shop.sln", ""), ("CartTests.cs", test)], "Cart.cs", "Passed!  - Failed: 0, Passed: 1\n", &runs);
}

#[test]
fn the_empty_doctests_at_the_end_of_cargos_run_show_that_the_rest_passed() {
    let output = "   Doc-tests shop\n\nrunning 0 tests\n\ntest result: ok. 0 passed; 0 failed; 0 ignored\n";
    let runs = [
        ("cargo test 2>&1 | tail -6", "pass"),
        ("cargo test --no-fail-fast 2>&1 | tail -6", "block"),
        ("cargo test missing 2>&1 | tail -6", "block"),
        ("cargo test", "block"),
    ];
    check(&[("Cargo.toml", "[package]\n")], "src/a.rs", output, &runs);
}

#[test]
fn only_the_profiles_that_tests_are_built_with_need_a_run() {
    for (profile, outcome) in [("release", "pass"), ("test", "block")] {
        let agent = Agent::with(&[("Cargo.toml", "[package]\nname = 'shop'\n")]);
        agent.edits("Cargo.toml", "'shop'\n", &format!("'shop'\n[profile.{profile}]\nlto = true\n"));
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn a_summary_is_read_behind_the_name_of_its_task() {
    let files = [
        ("bunfig.toml", ""),
        ("a.test.ts", ""),
        ("mise.toml", "tasks.test = 'bun test'\ntasks.lint = 'ls'\ntasks.ci = 'mise lint ::: test'\n"),
    ];
    let runs = ["mise ci", "mise ci 2>&1 | tail -20", "mise run test ::: lint", "docker compose up app"];
    for prefix in ["[test]", "[test:unit]", "[1]", "app-1  |"] {
        for (failed, outcome) in [(0, "pass"), (1, "block")] {
            let output = format!("{prefix}\n{prefix}  8 pass\n{prefix}  {failed} fail\n[lint] done\n");
            check(&files, "a.ts", &output, &runs.map(|command| (command, outcome)));
        }
    }
    let output = "[test]  8 pass\n[test]  0 fail\n[test] ERROR task failed\n";
    check(&files, "a.ts", output, &[("mise ci | tail -20", "block")]);
}

#[test]
fn tox_gives_its_own_verdict_on_the_environments_that_test() {
    let files = [("tox.ini", "[pytest]\n"), ("tests/test_a.py", TESTS), ("tests/test_b.py", TESTS)];
    let ending = |lines: &str| format!("  {lines} (1.0 seconds)\n  congratulations :) (2.0 seconds)\n");
    let runs = [
        ("tox | tail -3", "pass"),
        ("tox run -e lint,py312 | tail -3", "pass"),
        ("tox -e py3 -- tests/test_a.py -x | tail -3", "pass"),
        ("tox -e py3 -- tests/test_b.py | tail -3", "block"),
    ];
    check(&files, "a.py", &ending("py312: OK"), &runs);
    check(&files, "a.py", &ending("lint: OK"), &[("tox -e lint", "block"), ("tox | tail -3", "block")]);
    let failure = "  py311: FAIL code 1 (1.0 seconds)\n  py312: OK (1.0 seconds)\n  evaluation failed :(\n";
    check(&files, "a.py", &format!("{PASSED}{failure}"), &[("tox | tail", "block")]);
}

#[test]
fn a_changed_test_may_be_run_by_its_name_alone() {
    let script = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
    let title = "it('does not throw, and adds no tax', () => {\n  tax();\n});\n";
    let (cargo, inline) = (("Cargo.toml", "[package]\n"), "#[test]\nfn sums() {\n    sum();\n}\n");
    for (manifest, path, text, command, outcome) in [
        (script, "a.test.js", title, "npx jest -t 'does not throw, and adds no tax'", "pass"),
        (script, "a.test.js", title, "npx jest -t 'throws, and adds'", "block"),
        (cargo, "src/main.rs", inline, "cargo test --bin shop sums", "pass"),
        (cargo, "src/main.rs", inline, "cargo test --bin shop other", "block"),
        (cargo, "src/main.rs", inline, "cargo test --bin shop", "pass"),
        (cargo, "src/lib.rs", inline, "cargo test --bin shop", "block"),
    ] {
        println!("{command}");
        let agent = Agent::start(project_of(&[manifest, ("tests/b.rs", inline)]), Reports::AllEvents);
        agent.writes(path, text);
        let runner = if path.ends_with(".js") { "jest" } else { "cargo" };
        agent.runs(command, &sample(&format!("{runner}-pass.txt")).unwrap(), 0);
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn a_packages_script_needs_a_run_only_if_the_tests_start_it() {
    for (test, outcome) in [("jest", "pass"), ("npm run bundle && jest", "block")] {
        let scripts =
            json!({"scripts": {"test": test, "bundle": "npm run build", "prebuild": "old", "build": "tsc"}});
        let agent = Agent::start(project_of(&[("package.json", &scripts.to_string())]), Reports::AllEvents);
        agent.edits("package.json", "old", "new");
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn a_workspaces_files_call_for_no_tests_in_another_language() {
    let script = r#"{"scripts": {"test": "jest"}}"#;
    let files = [("api/pytest.ini", "[pytest]\n"), ("web/package.json", script)];
    let agent = Agent::start(project_of(&files), Reports::AllEvents);
    agent.writes("pnpm-workspace.yaml", "packages: [web]\n");
    agent.stop().blocks(&["cd web"]).without("pytest");
}

#[test]
fn a_nested_manifest_leaves_the_run_of_another_language_good() {
    for manifest in ["csharp/Shop/Shop.csproj", "docs-site/Gemfile", "app/pubspec.yaml"] {
        let agent = Agent::new();
        agent.changes_code();
        agent.passes_tests();
        agent.writes(manifest, "a");
        agent.stop().passes();
    }
}

#[test]
fn a_task_graph_may_build_before_it_tests() {
    for graph in ["turbo.json", "nx.json"] {
        let scripts = r#"{"scripts": {"test": "jest", "build": "old"}}"#;
        let agent =
            Agent::start(project_of(&[(graph, "{}"), ("web/package.json", scripts)]), Reports::AllEvents);
        agent.edits("web/package.json", "old", "new");
        agent.stop().blocks(&["web/package.json"]);
    }
}

#[test]
fn of_mises_settings_only_the_tasks_that_no_test_starts_need_no_run() {
    let settings = "[env]\nMODE = 'one'\n[tasks.test]\ndepends = ['seed']\nrun = 'pytest'\n\
        [tasks.seed]\nrun = 'two'\n[tasks.lint]\nrun = 'three'\n";
    for (old, outcome) in [("one", "block"), ("two", "block"), ("three", "pass")] {
        let agent = Agent::with(&[("mise.toml", settings)]);
        agent.edits("mise.toml", old, "new");
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn a_block_names_the_script_that_runs_a_changed_test() {
    let scripts = r#"{"scripts": {"test": "jest tests/unit", "test:smoke": "jest tests/smoke"}}"#;
    let files = [("package.json", scripts), ("tests/unit/a.test.js", ""), ("tests/smoke/b.test.js", "")];
    let agent = Agent::start(project_of(&files), Reports::AllEvents);
    agent.writes("tests/smoke/b.test.js", "test('b', b)");
    agent.says("Done.").blocks(&["Run `npm run test:smoke`"]);
    agent.runs("npm run test:smoke", &sample("jest-pass.txt").unwrap(), 0);
    agent.says("Done.").passes();
    agent.writes("tests/unit/a.test.js", "test('a', a)");
    agent.says("Done.").blocks(&["`npm test && npm run test:smoke`"]);
}

#[test]
fn a_workspace_run_covers_the_packages_that_it_does_not_exclude() {
    let files = [
        ("Cargo.toml", "[workspace]\nmembers = ['shop', 'till']\n"),
        ("shop/Cargo.toml", "[package]\nname = 'shop'\n"),
        ("till/Cargo.toml", "[package]\nname = 'till'\n"),
    ];
    let runs = [
        ("cargo test --workspace --exclude till", "pass"),
        ("cargo test --workspace --exclude=till --exclude shop", "block"),
        ("cargo test --workspace --exclude 'sh*'", "block"),
    ];
    check(&files, "shop/src/lib.rs", "test result: ok. 2 passed; 0 failed; 0 ignored\n", &runs);
}

#[test]
fn pytest_enters_the_packages_below_its_test_paths() {
    for (settings, outcome) in [
        ("testpaths = services tests", "pass"),
        ("testpaths = services/shop", "pass"),
        ("testpaths = tests", "block"),
        ("testpaths = services\nnorecursedirs = docs shop", "block"),
    ] {
        let settings = format!("[pytest]\n{settings}\n");
        let files = [
            ("pytest.ini", &*settings),
            ("tests/test_all.py", TESTS),
            ("services/shop/pyproject.toml", "[tool.pytest.ini_options]\n"),
            ("services/shop/tests/test_shop.py", TESTS),
        ];
        check(&files, "services/shop/cart.py", PASSED, &[("pytest", outcome)]);
    }
}

#[test]
fn the_one_program_of_a_workspaces_root_does_not_stand_for_its_members() {
    let files = [
        ("Cargo.toml", "[package]\nname = 'shop'\n[workspace]\nmembers = ['till']\n"),
        ("src/main.rs", ""),
        ("till/Cargo.toml", "[package]\nname = 'till'\n"),
        ("till/src/lib.rs", "#[test]\nfn sums() {\n    sum();\n}\n"),
    ];
    let output = "test result: ok. 2 passed; 0 failed; 0 ignored\n";
    check(&files, "till/src/sum.rs", output, &[("cargo test --workspace --bin shop", "block")]);
}

#[test]
fn a_document_needs_a_run_if_a_test_reads_it() {
    let test = "def test_mail():\n    assert open('src/mail.md').read()\n    write('README.md')  # src/notes.md's rule\n";
    let agent = Agent::with(&[("tests/test_mail.py", test)]);
    agent.writes("src/notes.md", "Hello");
    agent.writes("README.md", "Hello");
    agent.says("Done.").passes();
    agent.passes_tests();
    agent.writes("src/mail.md", "Hello");
    agent.says("Done.").blocks(&["stale", "src/mail.md"]);
    agent.passes_tests();
    agent.says("Done.").passes();
}

#[test]
fn a_formatter_may_choose_the_quotes_where_they_mean_the_same() {
    let files =
        [("a.py", "a = 'x'\nb = 'say \"x\"'\n\"\"\"Doc.\"\"\"\n"), ("go.mod", ""), ("a.go", "var a = 'x'\n")];
    for (path, old, new, outcome) in [
        ("a.py", "'x'", "\"x\"", "pass"),
        ("a.py", "'x'", "\"y\"", "block"),
        ("a.py", "'say \"x\"'", "\"say \"x\"\"", "block"),
        ("a.py", "a = ", "\"\"\"See C:\\Users.\"\"\"\na = ", "block"),
        ("a.go", "'x'", "\"x\"", "block"),
    ] {
        let agent = Agent::with(&files);
        agent.edits(path, old, new);
        assert_eq!((new, &*agent.stop().outcome), (new, outcome));
    }
}

#[test]
fn a_package_without_tests_only_has_to_compile() {
    let sources: Vec<_> = (0..20).map(|number| format!("part{number}.go")).collect();
    for (other, outcome) in [("notes.md", "pass"), ("deep/shop_test.go", "block")] {
        let files =
            sources.iter().map(|path| (&**path, "package shop\n")).chain([("go.mod", ""), (other, "")]);
        let agent = Agent::start(project_of(&Vec::from_iter(files)), Reports::AllEvents);
        agent.writes("part1.go", "package shop\n\nconst Rate = 2\n");
        agent.says_unattended("Done.").blocks(&["go test"]);
        agent.runs("go build ./...", "", 0);
        agent.says_unattended("Done.").is(outcome, &[]);
    }
}

#[test]
fn a_shell_script_among_the_tests_of_a_large_suite_needs_a_run_only_if_one_names_it() {
    let tests: Vec<_> = (0..10).map(|number| format!("tests/test_part{number}.py")).collect();
    let files = tests.iter().map(|path| (&**path, "run('seed.sh')\n"));
    let agent = Agent::with(&Vec::from_iter(files));
    agent.writes("tests/launch-vm.sh", "echo 1\n");
    agent.says_unattended("Done.").passes();
    for path in ["tests/seed.sh", "tests/fixtures/any.sh"] {
        agent.writes(path, "echo 1\n");
        agent.says_unattended("Done.").blocks(&[path]);
    }
}

#[test]
fn rubocop_may_choose_the_quotes_of_a_plain_string() {
    let code = "a = \"plain\"\nb = \"#{a}\"\nc = \"\\n\"\nd = /\"x\"/\n";
    for (quoted, outcome) in [("plain", "pass"), ("#{a}", "block"), ("\\n", "block"), ("x", "block")] {
        let files = [("Gemfile", ""), ("spec/shop_spec.rb", ""), ("lib/shop.rb", code)];
        let agent = Agent::start(project_of(&files), Reports::AllEvents);
        agent.edits("lib/shop.rb", &format!("\"{quoted}\""), &format!("'{quoted}'"));
        agent.stop().is(outcome, &[]);
    }
}
