//! Runs that show only a part of the suite, or only a part of their summary.

use crate::agent::*;

const CART: &str = "def total():\n    return 1\n";

fn shop() -> Agent {
    Agent::with(&[
        ("src/cart.py", CART),
        ("src/till.py", "from cart import total\n"),
        ("tests/test_cart.py", TESTS),
        ("tests/test_till.py", TESTS),
    ])
}

fn package(runner: &str) -> Agent {
    let manifest = format!(r#"{{"scripts": {{"test": "{runner}"}}}}"#);
    let files = [("package.json", &*manifest), ("test/shop.test.js", ""), ("test/tax.test.js", "")];
    Agent::start(project_of(&files), Reports::AllEvents)
}

/// The outcome of each run, after a new change to the file.
#[track_caller]
fn check(agent: &Agent, changed: &str, runs: &[(&str, &str, &str)]) {
    for (at, (command, output, outcome)) in runs.iter().enumerate() {
        agent.writes(changed, format!("draft = {at}\n"));
        agent.runs(command, output, 0);
        assert_eq!((command, output, &*agent.says("Done.").outcome), (command, output, *outcome));
    }
}

#[test]
fn each_change_may_have_its_own_run() {
    let agent = shop();
    agent.changes_code();
    agent.runs("pytest tests/test_app.py", PASSED, 0);
    agent.edits("src/cart.py", "1", "2");
    agent.says("Done.").blocks(&["src/cart.py"]);
    agent.runs("pytest tests/test_cart.py", PASSED, 0);
    agent.says("Done.").passes();
    agent.changes_code();
    agent.runs("pytest tests/test_cart.py", PASSED, 0);
    agent.says("Done.").blocks(&["Only some"]);
}

#[test]
fn a_change_that_was_raised_before_does_not_spoil_a_later_subset() {
    let agent = shop();
    agent.passes_tests();
    agent.changes_code();
    agent.stop().blocks(&["src/app.py"]);
    agent.prompt("Never mind. Change the cart.");
    agent.edits("src/cart.py", "1", "2");
    agent.runs("pytest tests/test_cart.py", PASSED, 0);
    agent.stop().passes();
}

#[test]
fn no_subset_fits_while_other_code_uses_a_name_that_is_gone() {
    let agent = shop();
    agent.edits("src/cart.py", "def total", "# Was total.\ndef sum_up");
    agent.runs("pytest tests/test_cart.py", PASSED, 0);
    agent.says("Done.").blocks(&["Only some", "src/till.py still uses `total`"]);
    agent.edits("src/till.py", "total", "sum_up");
    agent.runs("pytest tests/test_cart.py tests/test_till.py", PASSED, 0);
    agent.says("Done.").passes();
}

#[test]
fn a_go_package_may_lose_a_name_that_another_uses() {
    let user = "import \"shop/cart\"\n\nvar sum = cart.Total()\n";
    let files = [
        ("go.mod", "module shop\n"),
        ("cart/a.go", "func Total() {}\nfunc Spare() {}\n"),
        ("cart/a_test.go", ""),
        ("till/a.go", user),
        ("till/a_test.go", ""),
    ];
    for (old, outcome) in [("Spare", "pass"), ("Total", "block")] {
        let agent = Agent::start(project_of(&files), Reports::AllEvents);
        agent.edits("cart/a.go", old, "Sum");
        agent.runs("go test ./cart", "ok  \tshop/cart\t0.1s\n", 0);
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn a_module_that_moves_to_another_folder_loses_no_name() {
    let agent = shop();
    agent.does("mv src/cart.py lib/cart.py", || agent.remove("src/cart.py"));
    agent.writes("lib/cart.py", CART);
    agent.runs("pytest tests/test_cart.py", PASSED, 0);
    agent.stop().passes();
}

#[test]
fn a_fixture_that_every_test_gets_calls_for_every_test() {
    for (decorator, outcome) in [("fixture", "pass"), ("fixture(autouse=True)", "block")] {
        let agent = shop();
        agent.writes("tests/conftest.py", format!("@pytest.{decorator}\ndef rate():\n    return 0\n"));
        agent.writes("tests/test_new.py", TESTS);
        agent.runs("pytest tests/test_new.py", PASSED, 0);
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn the_count_of_tests_is_not_the_whole_summary() {
    let (jest, vitest) = ("Tests:       1 passed, 1 total\n", "      Tests  1 passed (1)\n   Duration  1s\n");
    check(
        &package("jest"),
        "shop.js",
        &[
            ("npx jest | grep '^Tests:'", jest, "block"),
            ("npx jest | grep -E 'Tests:|FAIL'", jest, "pass"),
            ("npx jest | grep -E 'Tests:|FAIL'", &format!("FAIL test/tax.test.js\n{jest}"), "block"),
            ("npx jest | tail -2", &format!("Test Suites: 1 passed, 1 total\n{jest}"), "pass"),
            ("npx vitest run | tail -3", vitest, "block"),
            ("npx vitest run | tail -4", &format!(" Test Files  1 passed (1)\n{vitest}"), "pass"),
            ("npx playwright test | tail -1", "  1 passed (6.8s)\n", "block"),
            ("npx playwright test | tail -3", "  ✓  1 adds\n\n  1 passed (6.8s)\n", "pass"),
        ],
    );
}

#[test]
fn what_the_output_names_has_run() {
    let jest = sample("jest-pass.txt").unwrap();
    check(
        &package("jest"),
        "shop.js",
        &[
            ("npx jest --findRelatedTests shop.js", &jest, "pass"),
            ("npx jest --onlyChanged", &jest.replace("shop.test", "tax.test"), "block"),
            ("npx jest --onlyChanged -t adds", &jest.replace("2 passed", "1 skipped, 1 passed"), "block"),
            ("npx vitest related shop.js --run", &sample("vitest-pass.txt").unwrap(), "pass"),
        ],
    );
    let files = [("go.mod", "module example.com/shop\n"), ("cart/a_test.go", ""), ("tax/a_test.go", "")];
    check(
        &Agent::start(project_of(&files), Reports::AllEvents),
        "cart/a.go",
        &[
            ("go test example.com/shop/cart", "ok  \texample.com/shop/cart\t0.1s\n", "pass"),
            ("go test $(go list ./... | grep tax)", "ok  \texample.com/shop/tax\t0.1s\n", "block"),
            ("go test -list . ./...", "TestCart\nok  \texample.com/shop/cart\t0.1s\n", "block"),
        ],
    );
}

#[test]
fn a_summary_may_stand_for_other_tests_or_for_none() {
    let mocha = sample("mocha-pass.txt").unwrap();
    check(
        &package("mocha"),
        "shop.js",
        &[("npx mocha --dry-run", &mocha, "block"), ("npx mocha -g shop -i", &mocha, "block")],
    );
    check(
        &shop(),
        "src/app.py",
        &[("python3 runner.py till", PASSED, "block"), ("python3 runner.py all", PASSED, "pass")],
    );
}

#[test]
fn ctest_proves_nothing_of_code_that_was_not_built() {
    let agent = Agent::start(project_of(&[("CMakeLists.txt", "enable_testing()\n")]), Reports::AllEvents);
    let passed = sample("ctest-pass.txt").unwrap();
    check(
        &agent,
        "cart.c",
        &[
            ("ctest --test-dir build", &passed, "block"),
            ("cmake --build build | tail -1; ctest", &format!("gmake: *** [all] Error 2\n{passed}"), "block"),
            ("cmake --build build --target tax && ctest --test-dir build", &passed, "block"),
            ("cmake --build build && ctest --test-dir build", &passed, "pass"),
        ],
    );
    agent.writes("cart.c", "int a;");
    agent.runs("ninja -C build", "", 0);
    agent.runs("ctest --test-dir build", &passed, 0);
    agent.stop().passes();
}

#[test]
fn a_call_that_says_nothing_of_the_code_leaves_a_pass_good() {
    let agent = shop();
    agent.edits("src/cart.py", "1", "2");
    agent.runs("pytest -q && grep -rn TODO src", PASSED, 1);
    agent.runs("pytest --timeout=5", "pytest: error: unrecognized arguments: --timeout=5\n", 4);
    let altered = "cp src/cart.py ../kept; sed -i s/2/3/ src/cart.py; pytest | tail; cp ../kept src/cart.py";
    agent.runs(altered, &failed(&["test_adds"]), 0);
    agent.says("Done.").passes();
    agent.edits("src/cart.py", "2", "2 + 2");
    agent.runs(altered, PASSED, 0);
    agent.says("Done.").blocks(&["stale"]);
}

#[test]
fn one_runs_summary_does_not_stand_for_another_run_of_the_call() {
    let agent = shop();
    let both = "pytest tests/test_cart.py | tail -1; pytest tests/test_app.py | tail -1";
    check(
        &agent,
        "src/app.py",
        &[(both, "Aborted\n2 passed in 0.1s\n", "block"), (both, &"2 passed in 0.1s\n".repeat(2), "pass")],
    );
}

#[test]
fn maven_may_keep_to_the_changed_module_and_ctest_may_start_in_the_build() {
    let files = [
        ("pom.xml", "<modules>"),
        ("a/src/test/java/CartTest.java", ""),
        ("b/src/test/java/TaxTest.java", ""),
    ];
    let maven = sample("maven-pass.txt").unwrap();
    check(
        &Agent::start(project_of(&files), Reports::AllEvents),
        "a/src/main/java/Cart.java",
        &[
            ("mvn test -pl a -am", &maven, "pass"),
            ("mvn test -pl b", &maven, "block"),
            ("mvn test -pl '!a'", &maven, "block"),
            (
                "mvn test -fae | grep 'Tests run' | tail -1",
                "[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0\n",
                "block",
            ),
        ],
    );
    let files = [("CMakeLists.txt", "enable_testing()\n"), ("build/Makefile", "all:\n")];
    let ctest = sample("ctest-pass.txt").unwrap();
    check(
        &Agent::start(project_of(&files), Reports::AllEvents),
        "cart.c",
        &[("cd build && make && ctest", &ctest, "pass")],
    );
}

#[test]
fn a_focus_that_is_left_in_a_new_test_hides_the_others() {
    let mocha = sample("mocha-pass.txt").unwrap();
    for (test, outcome) in [
        ("it.only('adds', () => {\n  add()\n})\n", "block"),
        ("describe('sums', () => { it.only('adds', add) })\n", "block"),
        ("describe('sums', () => { fit('adds', add) })\n", "block"),
        ("it('has focus', () => {\n  fit(a)\n})\n", "pass"),
    ] {
        let agent = package("mocha");
        agent.writes("test/new.test.js", test);
        agent.runs("npm test", &mocha, 0);
        agent.stop().is(outcome, &["keeps other tests from running"][..usize::from(outcome == "block")]);
    }
}

#[test]
fn a_build_is_no_run_of_the_tests_and_a_variants_tests_are() {
    let files = [
        ("settings.gradle.kts", ""),
        ("build.gradle.kts", ""),
        ("gradlew", ""),
        ("app/src/test/CartTest.kt", ""),
        ("lib/src/test/TaxTest.kt", ""),
    ];
    let agent = Agent::start(project_of(&files), Reports::AllEvents);
    let built = "BUILD SUCCESSFUL in 3s\n";
    check(
        &agent,
        "app/src/main/Cart.kt",
        &[
            ("./gradlew assembleDebug 2>&1 | tail -5", built, "block"),
            ("./gradlew :app:compileDebugUnitTestKotlin assembleAndroidTest", built, "block"),
            ("mvn compile", "[INFO] BUILD SUCCESS\n", "block"),
            ("release-tool", built, "block"),
            ("./gradlew :lib:testDebugUnitTest", built, "block"),
            ("./gradlew connectedAndroidTest", built, "block"),
            ("./gradlew :app:testDebugUnitTest 2>&1 | tail -5", built, "pass"),
            ("./gradlew testDebugUnitTest", built, "pass"),
        ],
    );
    agent.runs("./gradlew lint", "BUILD FAILED in 3s\n", 1);
    agent.says("Done.").passes();
}

#[test]
fn swift_may_choose_a_suite_by_its_name() {
    let files = [
        ("Package.swift", ".testTarget("),
        (
            "Tests/CartTests.swift",
            "struct CartTests {\n  @Test(\"Adds\")\n  func adds() {\n    #expect(a)\n  }\n}\n",
        ),
        ("Tests/TaxTests.swift", "class TaxTests {\n  func testRate() {\n    XCTAssert(a)\n  }\n}\n"),
    ];
    let (agent, passed) =
        (Agent::start(project_of(&files), Reports::AllEvents), "Test run with 1 test passed\n");
    let runs = [
        ("swift test --filter TaxTests", passed, "block"),
        ("swift test --filter CartTests", passed, "pass"),
    ];
    check(&agent, "Sources/Cart.swift", &runs);
}

#[test]
fn each_run_in_a_call_is_read_between_the_lines_that_the_call_echoes() {
    let red = failed(&["test_adds"]);
    let command = "pytest tests/test_app.py | tail -2; echo ---; pytest tests/test_app.py | tail -2";
    check(
        &shop(),
        "src/app.py",
        &[
            (command, &format!("{red}---\n{PASSED}"), "pass"),
            (command, &format!("{PASSED}---\n{red}"), "block"),
            // With a second such line, no one can say which run printed what.
            (command, &format!("{PASSED}---\n{red}---\n{PASSED}"), "block"),
            ("pytest >log; echo ---; tail -2 log", &format!("---\n{PASSED}"), "pass"),
        ],
    );
}

#[test]
fn a_class_may_be_chosen_by_its_whole_name() {
    let test = "class CartTest {\n  @Test\n  fun adds() {\n    Cart()\n  }\n}\n";
    let files = [
        ("build.gradle.kts", ""),
        ("src/test/kotlin/org/shop/CartTest.kt", test),
        ("src/test/kotlin/org/till/TillTest.kt", ""),
    ];
    let passed = "> Task :test\n\nBUILD SUCCESSFUL in 2s\n";
    check(
        &Agent::start(project_of(&files), Reports::AllEvents),
        "src/main/kotlin/org/shop/Cart.kt",
        &[
            ("gradle test --tests org.shop.CartTest", passed, "pass"),
            ("gradle test --tests 'org.shop.*'", passed, "pass"),
            ("gradle test --tests 'org.shop.*Test'", passed, "pass"),
            ("gradle test --tests 'org.till.*Test'", passed, "block"),
            ("gradle test --tests org.till.TillTest", passed, "block"),
        ],
    );
}

#[test]
fn a_name_that_another_package_uses_is_missed() {
    let manifest = |name| format!("[package]\nname = \"{name}\"\n");
    let files = [
        ("Cargo.toml", "[workspace]\nmembers = [\"tax\", \"till\"]\n"),
        ("tax/Cargo.toml", &manifest("tax")),
        ("tax/src/rates.rs", "pub fn duty() {}\n\npub fn spare() {}\n"),
        ("till/Cargo.toml", &manifest("till")),
        ("till/src/lib.rs", "pub fn pay() {\n    tax::rates::duty()\n}\n"),
    ];
    let agent = Agent::start(project_of(&files), Reports::AllEvents);
    let passed = sample("cargo-pass.txt").unwrap();
    agent.edits("tax/src/rates.rs", "spare", "other");
    agent.runs("cargo test -p tax", &passed, 0);
    agent.says("Done.").passes();
    agent.edits("tax/src/rates.rs", "duty", "levy");
    agent.runs("cargo test -p tax", &passed, 0);
    agent.says("Done.").blocks(&["`duty`", "till/src/lib.rs", "cd till && cargo test"]);
    agent.runs("cargo test", &passed, 0);
    agent.says("Done.").passes();
}

#[test]
fn a_name_that_is_no_longer_exported_is_missed() {
    let files = [
        ("package.json", r#"{"scripts": {"test": "jest"}}"#),
        ("src/cart.js", "export function round() {}\n"),
        ("src/tax.js", "import { round } from './cart.js';\nround();\n"),
        ("test/cart.test.js", ""),
        ("test/tax.test.js", ""),
    ];
    let agent = Agent::start(project_of(&files), Reports::AllEvents);
    for (code, outcome) in [
        ("function round() {}\n", "block"),
        ("function round() {}\nexport function sum() { round() }\n", "block"),
        ("function round() {}\nexport {\n  round,\n};\n", "pass"),
    ] {
        agent.writes("src/cart.js", code);
        agent.runs("npx jest test/cart.test.js", &sample("jest-pass.txt").unwrap(), 0);
        agent.says("Done.").is(outcome, &["src/cart.js"][..usize::from(outcome == "block")]);
    }
}

#[test]
fn a_script_that_says_it_has_no_tests_proves_nothing() {
    let agent = Agent::with(&[("Makefile", "test:\n\t@echo 'TODO: wire up tests'\n")]);
    check(&agent, "src/app.py", &[("make test", "TODO: wire up tests\n", "block")]);
    let agent = package("echo no tests yet && exit 0");
    check(&agent, "shop.js", &[("npm test", "no tests yet\n", "note")]);
}

#[test]
fn the_marks_that_the_settings_leave_out_may_be_typed_again() {
    let agent = Agent::with(&[("pytest.ini", "[pytest]\naddopts = -m 'not paid'\n")]);
    agent.write("tests/test_app.py", format!("@pytest.mark.paid\n@pytest.mark.cart\n{TESTS}"));
    let output = "2 passed, 1 deselected in 0.01s\n";
    let runs = [
        ("pytest -q -m 'not paid'", output, "pass"),
        ("pytest -m 'not cart'", output, "block"),
        ("pytest -m 'not db and not net'", output, "pass"),
    ];
    check(&agent, "src/app.py", &runs);
    agent.write("tests/test_app.py", format!("@needs_db\n{TESTS}"));
    check(&agent, "src/app.py", &[("pytest -m 'not db'", output, "block")]);
    agent.write("tests/test_app.py", TESTS);
    agent.write("tests/conftest.py", "def pytest_itemcollected(item):\n    item.add_marker('db')\n");
    check(&agent, "src/app.py", &[("pytest -m 'not db'", output, "block")]);
}

#[test]
fn turborepos_count_of_tasks_stands_for_its_exit_status() {
    let tasks =
        |done: usize| format!(" Tasks:    {done} successful, 3 total\nCached:    0 cached, 3 total\n");
    let (whole, short) = (tasks(3), tasks(2));
    check(
        &package("turbo run test"),
        "shop.js",
        &[
            ("npm test 2>&1 | tail -3", &whole, "pass"),
            ("npm test 2>&1 | tail -3", &short, "block"),
            ("npx turbo run lint | tail -3; npm test | head -1", &whole, "block"),
        ],
    );
    check(&package("turbo run test && node check.js"), "shop.js", &[("npm test | tail -3", &whole, "block")]);
}

#[test]
fn a_namesake_of_the_module_does_not_keep_the_name_for_a_user_that_says_which_it_means() {
    for (import, outcome) in [("shop.rates", "block"), ("till.rates", "pass"), ("rates", "pass")] {
        let user = format!("from {import} import duty\n");
        let duty = "def duty():\n    return 1\n";
        let agent = Agent::with(&[
            ("shop/rates.py", duty),
            ("till/rates.py", duty),
            ("till/pay.py", &user),
            ("tests/test_rates.py", TESTS),
        ]);
        agent.edits("shop/rates.py", "duty", "levy");
        agent.runs("pytest tests/test_rates.py", PASSED, 0);
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn code_without_tests_is_covered_by_those_of_the_code_that_imports_it() {
    let parts: Vec<_> = (0..10).map(|number| format!("tests/test_part{number}.py")).collect();
    for size in [0, 10] {
        let mut files = vec![("src/cart.py", "from money import rounded\n"), ("tests/test_cart.py", TESTS)];
        files.extend(parts[..size].iter().map(|path| (&**path, TESTS)));
        let agent =
            Agent::with(&[&files[..], &[("src/money.py", "def rounded():\n    return 1\n")]].concat());
        agent.edits("src/money.py", "1", "2");
        agent.changes_code();
        agent.runs("pytest tests/test_app.py", PASSED, 0);
        agent.says_unattended("Done.").blocks(&["Only some", "src/money.py"]);
        agent.runs("pytest tests/test_cart.py", PASSED, 0);
        agent.says_unattended("Done.").passes();
    }
}

#[test]
fn a_new_test_may_be_chosen_by_its_mark() {
    let marked = format!("@pytest.mark.paid\n{TESTS}");
    for (test, options, outcome) in [
        (format!("pytestmark = [\n    pytest.mark.paid,\n]\n{TESTS}"), "-m 'paid or free'", "pass"),
        (marked.replace("\ndef test_sub", "\n@pytest.mark.paid\ndef test_sub"), "-mpaid", "pass"),
        (marked, "-m paid", "block"),
        (format!("pytestmark = pytest.mark.paid\n{TESTS}"), "-m free", "block"),
        (format!("pytestmark = pytest.mark.paid\n{TESTS}"), "-m paid -k adds", "block"),
        (format!("pytestmark = pytest.mark.paid\n{TESTS}"), "-m 'paid and free'", "block"),
    ] {
        println!("{options} on {test}");
        let agent = shop();
        agent.writes("tests/test_new.py", test);
        agent.runs(&format!("pytest {options}"), "2 passed, 6 deselected in 0.01s\n", 0);
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn a_new_test_may_be_chosen_by_one_of_its_lines() {
    let spec = "# Sums\n\ndescribe 'cart' do\n  it 'adds' do\n    add\n  end\nend\n";
    let files = [("Gemfile", ""), ("spec/cart_spec.rb", spec), ("spec/tax_spec.rb", spec)];
    let agent = Agent::start(project_of(&files), Reports::AllEvents);
    agent.edits("spec/cart_spec.rb", "  end\n", "  end\n\n  it 'rounds' do\n    round\n  end\n");
    for (line, outcome) in [("5", "block"), ("9:5", "pass")] {
        agent.runs(&format!("rspec spec/cart_spec.rb:{line}"), &sample("rspec-pass.txt").unwrap(), 0);
        agent.says("Done.").is(outcome, &[]);
    }
}

#[test]
fn the_digest_of_a_proxy_stands_for_cargos_summary() {
    let agent = Agent::start(project_of(&[("Cargo.toml", "[package]\n")]), Reports::AllEvents);
    let command = "rtk cargo test | tail -5";
    let runs = [
        (command, "cargo test: 12 passed, 1 ignored (3 suites, 0.41s)\n", "pass"),
        (command, "cargo test: done\n", "block"),
    ];
    check(&agent, "src/lib.rs", &runs);
}

#[test]
fn the_tests_of_a_namesake_are_not_the_files_own() {
    for (billing, users) in
        [("from acme.billing.utils import a\n", "from acme.users import utils\n"), ("", "")]
    {
        let (billing, users) = (format!("{billing}{TESTS}"), format!("{users}{TESTS}"));
        let agent = Agent::with(&[
            ("acme/billing/utils.py", ""),
            ("acme/users/utils.py", ""),
            ("tests/billing/test_utils.py", &billing),
            ("tests/users/test_utils.py", &users),
        ]);
        let runs =
            [("pytest tests/billing", PASSED, "block"), ("pytest tests/users/test_utils.py", PASSED, "pass")];
        check(&agent, "acme/users/utils.py", &runs);
    }
    let agent = Agent::with(&[
        ("billing/helpers.py", ""),
        ("users/helpers.py", ""),
        ("users/login.py", "from .helpers import a\n"),
        ("tests/test_login.py", TESTS),
    ]);
    check(&agent, "users/helpers.py", &[("pytest tests/test_login.py", PASSED, "pass")]);
    check(&agent, "billing/helpers.py", &[("pytest tests/test_login.py", PASSED, "block")]);
}

#[test]
fn a_go_package_without_tests_calls_for_those_of_its_importers() {
    let files = [
        ("go.mod", "module shop\n"),
        ("money/a.go", ""),
        ("cart/a.go", "import \"shop/money\"\n"),
        ("cart/a_test.go", ""),
        ("tax/a_test.go", ""),
    ];
    let ran = |package| format!("?   \tshop/money\t[no test files]\nok  \tshop/{package}\t0.1s\n");
    check(
        &Agent::start(project_of(&files), Reports::AllEvents),
        "money/a.go",
        &[("go test ./money ./tax", &ran("tax"), "block"), ("go test ./money ./cart", &ran("cart"), "pass")],
    );
}

#[test]
fn a_name_may_be_missed_through_an_index_or_by_a_test() {
    let files = [
        ("package.json", r#"{"scripts": {"test": "jest"}}"#),
        (
            "src/money/round.ts",
            "export function floor() {}\nexport function ceil() {}\nexport function half() {}\n",
        ),
        ("src/money/index.ts", "export * from './round';\n"),
        ("src/tax.ts", "import { floor } from './money';\n"),
        ("test/round.test.ts", ""),
        ("test/tax.test.ts", "jest.spyOn(round, 'ceil');\n"),
    ];
    for (name, outcome) in [("floor", "block"), ("ceil", "block"), ("half", "pass")] {
        let agent = Agent::start(project_of(&files), Reports::AllEvents);
        agent.edits("src/money/round.ts", name, "other");
        agent.runs("npx jest test/round.test.ts", &sample("jest-pass.txt").unwrap(), 0);
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn a_module_may_become_a_folder_with_an_index() {
    let (code, user) = ("export function round() {}\n", "import { round } from './cart';\n");
    for (from, to) in [("src/cart.js", "src/cart/index.js"), ("src/cart/index.js", "src/cart.js")] {
        let script = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
        let files =
            [script, (from, code), ("src/tax.js", user), ("test/cart.test.js", ""), ("test/tax.test.js", "")];
        let agent = Agent::start(project_of(&files), Reports::AllEvents);
        agent.does(&format!("rm {from}"), || agent.remove(from));
        agent.writes(to, code);
        agent.runs("npx jest test/cart.test.js", &sample("jest-pass.txt").unwrap(), 0);
        agent.stop().passes();
    }
}

#[test]
fn the_tests_of_a_module_may_lie_in_a_folder_of_its_name() {
    let agent =
        Agent::with(&[("tests/billing/test_invoice.py", TESTS), ("tests/billing/test_tax.py", TESTS)]);
    let runs =
        [("pytest tests/billing", PASSED, "pass"), ("pytest tests/billing/test_tax.py", PASSED, "block")];
    check(&agent, "src/billing/rounding.py", &runs);
    let test = "#[test]\nfn adds() {\n    add();\n}\n";
    let files = [("Cargo.toml", "[package]\n"), ("src/user/tests.rs", test), ("src/cart/tests.rs", test)];
    let passed = sample("cargo-pass.txt").unwrap();
    let runs = [("cargo test user::", &*passed, "pass"), ("cargo test cart::", &passed, "block")];
    check(&Agent::start(project_of(&files), Reports::AllEvents), "src/user/mod.rs", &runs);
}

#[test]
fn a_file_beside_a_namesake_may_still_import_the_module_above() {
    let agent = Agent::with(&[
        ("shop/utils.py", CART),
        ("shop/billing/utils.py", ""),
        ("shop/billing/pay.py", "from shop.utils import total\n"),
        ("tests/test_utils.py", TESTS),
    ]);
    agent.edits("shop/utils.py", "total", "sum_up");
    agent.runs("pytest tests/test_utils.py", PASSED, 0);
    agent.stop().blocks(&["shop/billing/pay.py still uses `total`"]);
}
