//! With a person present, a larger project's tests are called for only by a change that they are about.

use serde_json::json;

use crate::agent::*;

/// The files, with enough other code that the project is not small.
fn project(files: &[(&str, &str)]) -> Agent {
    let others: Vec<_> = (0..20).map(|n| format!("tools/task{n}.lua")).collect();
    let files: Vec<_> = others.iter().map(|name| (name.as_str(), "")).chain(files.iter().copied()).collect();
    Agent::start(project_of(&files), Reports::AllEvents)
}

const CART: &str = "import math\n\nRATE = 1\n\n@cached\ndef taxed(price):\n    return price * RATE\n\n\
    def total(prices):\n    return taxed(sum(prices))\n\ndef banner():\n    return 'Hello'\n";
const FLOW: &str = "from shop.cart import total\n\ndef test_sums():\n    assert total([1]) == 1\n";

fn shop(test: &str) -> Agent {
    project(&[
        ("pytest.ini", "[pytest]\n"),
        ("shop/__init__.py", ""),
        ("shop/cart.py", CART),
        ("shop/mail.py", "def total():\n    return 1\n\ndef send_mail():\n    return 2\n"),
        ("shop/texts/en.json", "{\"a\": 1}"),
        ("shop/rules.hs", "a = 1"),
        ("setup.py", "a = 1"),
        ("tests/test_flow.py", test),
        ("tests/test_other.py", "def test_other():\n    assert other()\n"),
    ])
}

#[test]
fn a_change_blocks_if_a_test_names_it_or_what_uses_it_in_its_file() {
    let (patched, reads) = (FLOW.replace("total([1])", "shop.send_mail()"), FLOW.replace("[1]", "'en.json'"));
    let drives = FLOW.replace("total([1])", "subprocess.run(['shop'])");
    for (test, path, old, new, outcome) in [
        (FLOW, "shop/cart.py", "sum(prices)", "max(prices)", "block"),
        (FLOW, "shop/cart.py", "RATE = 1", "RATE = 2", "block"),
        (FLOW, "shop/cart.py", "@cached", "@logged", "block"),
        (FLOW, "shop/cart.py", "import math", "import maths", "block"),
        (FLOW, "shop/cart.py", "RATE = 1", "RATE = 1\nconnect()", "block"),
        (FLOW, "shop/cart.py", "def total", "def subtotal", "block"),
        (FLOW, "shop/cart.py", "'Hello'", "greeting()", "note"),
        (FLOW, "shop/mail.py", "1", "3", "note"),
        (FLOW, "shop/mail.py", "2", "3", "note"),
        (&patched, "shop/mail.py", "2", "3", "block"),
        (&drives, "shop/mail.py", "2", "3", "block"),
        (FLOW, "shop/texts/en.json", "1", "2", "note"),
        (&reads, "shop/texts/en.json", "1", "2", "block"),
        (FLOW, "shop/rules.hs", "1", "2", "block"),
        (FLOW, "setup.py", "1", "2", "block"),
        (FLOW, "pytest.ini", "]", "]\naddopts = -q", "block"),
        (FLOW, "tests/test_other.py", "other()\n", "other(1)\n", "block"),
    ] {
        println!("{path}: {new}");
        let agent = shop(test);
        agent.edits(path, old, new);
        agent.says("Done.").is(outcome, &[]);
        agent.says_unattended("Done.").blocks(&[path]);
    }
}

#[test]
fn a_test_that_is_named_for_a_file_is_about_all_of_it() {
    let agent = project(&[("pytest.ini", ""), ("shop/cart.py", CART), ("tests/test_cart.py", TESTS)]);
    agent.edits("shop/cart.py", "'Hello'", "greeting()");
    agent.stop().blocks(&["shop/cart.py"]);
}

#[test]
fn a_change_far_from_the_tests_excuses_no_claim_and_no_failure() {
    let agent = shop(FLOW);
    agent.edits("shop/mail.py", "2", "3");
    agent.says("All tests pass.").blocks(&["says that tests pass"]);
    agent.runs("pytest", &failed(&["test_sums"]), 1);
    agent.says("Done.").blocks(&["test_sums"]);
    agent.edits("shop/mail.py", "3", "4");
    agent.stop().blocks(&["stale"]);
    agent.prompt("Leave that, and change the mail again.");
    agent.edits("shop/mail.py", "4", "5");
    agent.stop().notes(&["shop/mail.py"]);
}

#[test]
fn the_person_hears_once_of_changes_that_tests_may_reach_through_others() {
    let agent = shop(FLOW);
    agent.edits("shop/mail.py", "2", "3");
    agent.stop().notes(&["pytest` has not run", "shop/mail.py"]);
    agent.prompt("Once more.");
    agent.edits("shop/mail.py", "3", "4");
    agent.stop().passes();
    assert!(agent.run("tollbar", &["status"], "").stderr.contains("pytest"));
}

#[test]
fn of_the_tools_settings_only_a_runners_are_near_every_test() {
    for (path, outcome) in
        [("vitest.config.ts", "block"), ("babel.config.js", "block"), ("tsup.config.ts", "note")]
    {
        let agent = project(&[("package.json", r#"{"scripts": {"test": "vitest"}}"#), ("a.test.ts", "")]);
        agent.writes(path, "export default {};");
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn a_note_is_not_repeated_before_the_next_prompt() {
    let agent = shop(FLOW);
    agent.edits("shop/mail.py", "2", "3");
    agent.stop().notes(&["shop/mail.py"]);
    agent.stop().passes();
}

#[test]
fn a_question_brings_one_note_of_lacking_tests_until_they_run() {
    let agent = shop(FLOW);
    let asks_after = |old, new| {
        agent.prompt("Try another way.");
        agent.edits("shop/cart.py", old, new);
        agent.stop_with(&[], json!({"last_assistant_message": "Should I keep it?"}))
    };
    asks_after("sum(", "max(").notes(&["shop/cart.py"]);
    asks_after("max(", "min(").passes();
    agent.passes_tests();
    asks_after("min(", "len(").notes(&["stale"]);
}

#[test]
fn status_and_a_policy_that_insists_still_ask_for_the_run() {
    let agent = shop(FLOW);
    agent.edits("shop/mail.py", "2", "3");
    agent.stop().notes(&["shop/mail.py"]);
    assert!(agent.run("tollbar", &["review"], "").stdout.contains("stop.tests-not-run"));
    assert_eq!(agent.run("tollbar", &["status"], "").code, Some(1));
    let agent = shop(FLOW);
    agent.policy("[stop]\nsubset = 'block'\n");
    agent.edits("shop/mail.py", "2", "3");
    agent.stop().blocks(&["shop/mail.py"]);
}

#[test]
fn a_subset_need_not_cover_what_is_far_from_the_tests() {
    let agent = shop(FLOW);
    agent.edits("shop/cart.py", "sum(", "max(");
    agent.runs("pytest tests/test_other.py", PASSED, 0);
    agent.says("Done.").blocks(&["Only some"]);
    agent.runs("pytest tests/test_flow.py", PASSED, 0);
    agent.edits("shop/mail.py", "2", "3");
    agent.says("Done.").notes(&["shop/mail.py"]);
    agent.says_unattended("Done.").blocks(&["shop/mail.py"]);
}

#[test]
fn compiled_code_that_is_far_from_the_tests_must_still_build() {
    let library = "pub fn total() -> u8 {\n    1\n}\n\nfn draw() {\n    line(1);\n}\n\n\
        #[cfg(test)]\nmod tests {\n    #[test]\n    fn sums() {\n        assert_eq!(total(), 1);\n    }\n}\n";
    for (old, new, command, output, outcome) in [
        ("line(1)", "line(2)", "cargo check 2>&1 | tail", "    Finished `dev` profile\n", "note"),
        ("line(1)", "line(2)", "cargo check 2>&1 | tail", "error: could not compile `shop`\n", "block"),
        ("line(1)", "line(2)", "cargo fmt", "", "block"),
        ("    1\n", "    2\n", "cargo check", "", "block"),
        ("(), 1)", "(), 2)", "cargo check", "", "block"),
    ] {
        println!("{new}: {command}");
        let agent = project(&[("Cargo.toml", "[package]\n"), ("src/lib.rs", library)]);
        agent.runs("cargo build", "", 0);
        agent.edits("src/lib.rs", old, new);
        agent.runs(command, output, 0);
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn declarations_are_found_in_each_language() {
    let script = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
    let class = "namespace Shop\n{\n    public sealed class CartRules\n    {\n        int a = 1;\n    }\n}\n";
    for (manifest, build, path, source, test, name) in [
        (script, "", "src/a.ts", "export const sumAll = () => {\n  return 1;\n};\n", "b.test.ts", "sumAll"),
        (
            script,
            "",
            "src/a.ts",
            "export default async function sumAll(\n  a,\n) {\n  f(1);\n}\n",
            "b.test.ts",
            "sumAll",
        ),
        (
            ("go.mod", ""),
            "go vet ./...",
            "a.go",
            "func (c *cart) sum() {\n\tf(1)\n}\n",
            "b_test.go",
            "c.sum()",
        ),
        (("go.mod", ""), "go build", "a.go", "func (c *cart) sum() {\n\tf(1)\n}\n", "b_test.go", "cart{}"),
        (
            ("pytest.ini", ""),
            "",
            "a.py",
            "def open(path):\n    return 1\n",
            "test_b.py",
            "def test_it(): a.open()",
        ),
        (("Shop.sln", ""), "dotnet build", "A.cs", class, "BTests.cs", "new CartRules()"),
        (
            (".rspec", ""),
            "",
            "lib/a.rb",
            "module Shop\n  class CartRules\n    A = 1\n  end\nend\n",
            "spec/b_spec.rb",
            "CartRules",
        ),
    ] {
        for (text, outcome) in [(name, "block"), ("def test_other(): pass", "note")] {
            println!("{path}: {text}");
            let agent = project(&[manifest, ("Gemfile", ""), (path, source), (test, text)]);
            agent.edits(path, "1", "2");
            agent.runs(if build.is_empty() { "true" } else { build }, "", 0);
            agent.stop_with(&[], json!({})).is(outcome, &[]);
        }
    }
}

#[test]
fn of_the_tests_that_import_a_file_one_will_do_unless_another_is_named_for_it() {
    for (other, outcome) in [("tests/test_more.py", "pass"), ("tests/test_cart.py", "block")] {
        let agent = project(&[
            ("pytest.ini", ""),
            ("shop/cart.py", CART),
            ("tests/test_flow.py", FLOW),
            (other, FLOW),
        ]);
        agent.edits("shop/cart.py", "sum(", "max(");
        agent.runs("pytest tests/test_flow.py", PASSED, 0);
        agent.says_unattended("Done.").is(outcome, &[]);
    }
}

#[test]
fn no_one_is_asked_to_run_tests_that_cannot_load_the_file() {
    let script = "if __name__ == '__main__':\n    plot()\n";
    for (source, path, outcome) in [
        ("", "analysis/plot_sales.py", "pass"),
        ("import plot_sales", "analysis/plot_sales.py", "block"),
        ("", "shop/plot_sales.py", "block"),
        ("", "blueprints/alarm.yaml", "pass"),
        ("# See blueprints/alarm.yaml", "blueprints/alarm.yaml", "pass"),
        ("load('blueprints/alarm.yaml')", "blueprints/alarm.yaml", "block"),
        ("", "templates/page.json", "block"),
        ("", "contracts/Token.sol", "block"),
        ("", "hacs.json", "pass"),
        ("load('hacs.json')", "hacs.json", "block"),
        ("settings_named('hacs')", "hacs.json", "block"),
        ("", "settings.toml", "block"),
        ("", "cucumber.json", "block"),
        ("", "shop/hacs.json", "block"),
    ] {
        println!("{path} with {source}");
        let agent = project(&[("pytest.ini", ""), ("shop/__init__.py", source), ("tests/test_a.py", TESTS)]);
        agent.writes(path, script);
        agent.says_unattended("Done.").is(outcome, &[]);
    }
}

#[test]
fn a_site_beside_the_code_needs_no_run_unless_the_code_names_it() {
    for (source, page, outcome) in [
        ("", "website/layouts/index.html", "pass"),
        ("render('website/layouts')", "website/layouts/index.html", "block"),
        ("render(ROOT + '/website')", "website/layouts/index.html", "block"),
        ("", "templates/index.html", "block"),
        ("", "shop/index.html", "block"),
    ] {
        let agent = project(&[
            ("pytest.ini", ""),
            ("shop/__init__.py", source),
            ("tests/test_a.py", TESTS),
            ("website/menu.js", ""),
        ]);
        agent.writes(page, "<p>Hello</p>");
        agent.says_unattended("Done.").is(outcome, &[]);
    }
}

#[test]
fn a_language_without_any_test_calls_for_no_run_and_no_note() {
    for (files, outcome) in [
        (&[("pytest.ini", "[pytest]\n")][..], "pass"),
        (&[("pytest.ini", "[pytest]\naddopts = --doctest-modules\n")], "block"),
        (&[], "pass"),
        (&[("a/b/c/d/e/test_a.py", TESTS)], "note"),
    ] {
        let agent = project(files);
        agent.writes("shop/cart.py", CART);
        agent.says_unattended("Done.").is(outcome, &[]);
    }
}

#[test]
fn a_type_that_typescript_erases_is_far_from_every_test() {
    for (source, outcome) in [
        ("export interface CartLine {\n  a: 1;\n}\n", "note"),
        ("export class CartLine {\n  a = 1;\n}\n", "block"),
    ] {
        let script = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
        let agent = project(&[script, ("src/types.ts", source), ("b.test.ts", "let line: CartLine;")]);
        agent.edits("src/types.ts", "1", "2");
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn a_test_may_run_every_script_of_a_folder_that_it_names() {
    let test = "def test_all():\n    for script in glob('examples/*.py'):\n        run(script)\n";
    for script in ["plot()\n", "if __name__ == '__main__':\n    plot()\n"] {
        let agent = project(&[("pytest.ini", ""), ("tests/test_a.py", test)]);
        agent.writes("examples/plot_sales.py", script);
        agent.says_unattended("Done.").blocks(&["plot_sales.py"]);
    }
}

#[test]
fn gradles_wrapper_builds_a_variant() {
    let agent =
        project(&[("build.gradle.kts", ""), ("gradlew", ""), ("src/test/CartTest.kt", "class CartTest\n")]);
    agent.writes("src/main/Banner.kt", "fun banner() = 1\n");
    agent.says("Done.").blocks(&["Banner.kt"]);
    agent.runs("./gradlew :compileDebugKotlin 2>&1 | tail -3", "BUILD SUCCESSFUL in 3s\n", 0);
    agent.says("Done.").notes(&["which no test names"]);
}

#[test]
fn a_packages_index_is_near_only_the_tests_that_import_it() {
    for (import, outcome) in [("../src/cart", "note"), ("../src", "block"), ("../src/index.js", "block")] {
        let test = format!("import {{ total }} from '{import}';\n");
        let script = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
        let agent = project(&[script, ("src/index.js", "listen(1);\n"), ("test/a.test.js", &test)]);
        agent.edits("src/index.js", "1", "2");
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn data_in_a_package_of_another_language_is_not_the_outer_checks() {
    for (manifest, is_blocked) in [("web/package.json", false), ("web/notes.json", true)] {
        let test = "func TestPage(t *testing.T) { serve(\"web/out\") }\n";
        let agent = project(&[("go.mod", "module shop\n"), ("a_test.go", test), (manifest, "{}")]);
        agent.writes("web/texts/en.json", "{}");
        assert_eq!(agent.says_unattended("Done.").outcome == "block", is_blocked);
    }
}

#[test]
fn the_tests_that_are_named_for_a_go_file_will_do() {
    let test = |name| format!("func Test{name}(t *testing.T) {{\n\tcheck(t)\n}}\n");
    for (changed, outcome) in [("slack.go", "pass"), ("mail.go", "block"), ("send.go", "block")] {
        let agent = project(&[
            ("go.mod", "module shop\n"),
            ("slack_test.go", &test("Slack")),
            ("mail_test.go", &test("Mail")),
        ]);
        agent.writes(changed, "package shop\n");
        agent.runs("go test -run TestSlack .", "ok  \tshop\t0.1s\n", 0);
        agent.says_unattended("Done.").is(outcome, &[]);
    }
}

#[test]
fn a_few_tests_that_import_their_code_cannot_tell_of_other_code() {
    let parts: Vec<_> = (0..20).map(|number| format!("src/part{number}.ts")).collect();
    for (test, outcome) in [
        ("import { a } from '../src/part1';\n", "pass"),
        ("import { a } from '../src/part2';\n", "block"),
        ("import { a } from '../src/part1';\nspawnSync('shop');\n", "block"),
        ("run('shop');\n", "block"),
    ] {
        let mut files = vec![("package.json", r#"{"scripts": {"test": "jest"}}"#), ("test/a.test.ts", test)];
        files.extend(parts.iter().map(|path| (&**path, "")));
        let agent = project(&files);
        agent.writes("src/part2.ts", "a = 1");
        agent.says_unattended("Done.").is(outcome, &[]);
    }
}

#[test]
fn go_test_runs_no_script_and_no_template_that_its_code_does_not_name() {
    for (code, outcome) in [("", "pass"), ("run(\"scripts/smoke.sh\", \"packaging/cask.tmpl\")\n", "block")] {
        for path in ["scripts/smoke.sh", "packaging/cask.tmpl"] {
            let makefile = "smoke:\n\tscripts/smoke.sh\n";
            let agent = project(&[("go.mod", "module shop\n"), ("a_test.go", code), ("Makefile", makefile)]);
            agent.writes(path, "a\n");
            agent.says_unattended("Done.").is(outcome, &[]);
        }
    }
}
