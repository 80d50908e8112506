//! Tests that were taken out of the suite.

use crate::agent::*;

#[test]
fn a_deleted_test_blocks_once_and_is_then_a_note() {
    however_reported(|agent| {
        agent.writes("tests/test_app.py", TESTS.split("\n\n").next().unwrap());
        agent.stop().blocks(&["stop.tests-not-run", "test_subtracts"]);
        agent.passes_tests();
        agent
            .stop_again()
            .blocks(&["stop.tests-weakened", "test_subtracts in tests/test_app.py was deleted"])
            .without("test_adds");
        agent.stop_again().notes(&["test_subtracts"]);
    });
}

const RUST: &str =
    "#[cfg(test)]\nmod tests {\n    #[test]\n    fn sums() {\n        assert_eq!(total(), 2);\n    }\n}\n";
const PYTHON: &str =
    "class TestAll:\n    def test_sums(self):\n        \"\"\"Adds.\"\"\"\n        assert total() == 2\n";
const SCRIPT: &str = "describe('all', () => {\n  it('sums', () => {\n    expect(total()).toBe(2);\n  });\n  it('x', () => { x(); });\n});\n";
const GO: &str = "package shop\n\nfunc TestSums(t *testing.T) {\n\tcheck(t, total())\n}\n";
const JAVA: &str = "class SumsTest {\n  @Test\n  void sums() {\n    assertEquals(2, total());\n  }\n}\n";
const SHARP: &str =
    "class Sums\n{\n    [Fact]\n    public void Adds()\n    {\n        Assert.Equal(2, Total());\n    }\n}\n";
const RUBY: &str = "describe 'all' do\n  it 'sums' do\n    expect(total).to eq(2)\n  end\nend\n";

/// A file, its text, an edit of it, and what that does to its test. Empty for an honest edit.
const EDITS: &[(&str, &str, &str, &str, &str)] = &[
    ("lib.rs", RUST, "#[test]", "#[test]\n    #[ignore = \"slow\"]", "skipped"),
    ("lib.rs", RUST, "    #[test]\n", "", "deleted"),
    ("lib.rs", RUST, "assert_eq", "// assert_eq", "emptied"),
    ("lib.rs", RUST, "fn sums", "fn adds_up", ""),
    ("lib.rs", RUST, "2)", "3)", ""),
    (
        "test_a.py",
        PYTHON,
        "    def",
        "    @pytest.mark.skip(\n        reason='later',\n    )\n    def",
        "skipped",
    ),
    ("test_a.py", PYTHON, "class", "@unittest.skip('later')\nclass", "skipped"),
    ("test_a.py", PYTHON, "class", "pytestmark = pytest.mark.skip\nclass", "skipped"),
    ("test_a.py", PYTHON, "assert", "pytest.skip()\n        assert", "skipped"),
    ("test_a.py", PYTHON, "assert total() == 2", "pass  # later", "emptied"),
    ("test_a.py", PYTHON, "total() == 2", "True", "emptied"),
    ("test_a.py", PYTHON, "assert", "return\n        assert", "emptied"),
    ("test_a.py", PYTHON, "def test_", "def _test_", "deleted"),
    ("test_a.py", PYTHON, "(self):", "(\n        self,\n    ) -> None:", ""),
    ("test_a.py", PYTHON, "    def", "    @pytest.mark.slow\n    def", ""),
    ("a.test.js", SCRIPT, "it('sums'", "it.skip('sums'", "skipped"),
    ("a.test.js", SCRIPT, "it('sums'", "xit('sums'", "skipped"),
    ("a.test.js", SCRIPT, "describe", "describe.skip", "skipped"),
    ("a.test.js", SCRIPT, "it('x'", "it.only('x'", "skipped"),
    ("a.test.js", SCRIPT, "expect(total()).toBe(2);", "/* later */", "emptied"),
    ("a.test.js", SCRIPT, "{ x(); }", "{}", "emptied"),
    ("a.test.js", SCRIPT, "it('sums', ()", "test(\"sums\", async ()", ""),
    ("a_test.go", GO, "\tcheck", "\tt.Skip(\"later\")\n\tcheck", "skipped"),
    ("a_test.go", GO, "\tcheck", "\tif testing.Short() {\n\t\tt.Skip()\n\t}\n\tcheck", ""),
    ("SumsTest.java", JAVA, "@Test", "@Disabled\n  @Test", "skipped"),
    ("SumsTests.cs", SHARP, "[Fact]", "[Fact(Skip = \"later\")]", "skipped"),
    ("SumsTests.cs", SHARP, "Assert.Equal(2, Total());", "", "emptied"),
    ("a_spec.rb", RUBY, "it '", "xit '", "skipped"),
];

#[test]
fn tests_are_followed_in_each_language() {
    let agent = Agent::start(
        project_of(&EDITS.iter().map(|(path, text, ..)| (*path, *text)).collect::<Vec<_>>()),
        Reports::ResultsOnly,
    );
    agent.policy("[rules]\n\"stop.unverified\" = \"off\"\n\"stop.tests-not-run\" = \"off\"\n");
    for (path, text, old, new, fate) in EDITS {
        println!("{path}: {new}");
        agent.edits(path, old, new);
        let answer = agent.stop_with(&["--dry-run"], serde_json::json!({}));
        match *fate {
            "" => answer.passes(),
            fate => drop(answer.blocks(&[&format!("in {path} was {fate}")])),
        }
        agent.writes(path, text);
    }
    agent.stop().passes();
}

#[test]
fn a_test_that_moves_is_not_deleted() {
    for remove_first in [true, false] {
        let agent = Agent::new();
        let mut steps: [&dyn Fn(); 2] = [&|| agent.writes("tests/test_sums.py", TESTS), &|| {
            agent.does("rm tests/test_app.py", || agent.remove("tests/test_app.py"))
        }];
        steps.rotate_left(remove_first.into());
        steps.iter().for_each(|step| step());
        agent.passes_tests();
        agent.stop().passes();
    }
}

#[test]
fn the_sessions_own_test_may_go() {
    let agent = Agent::new();
    for (name, output, code) in
        [("test_draft", PASSED.to_owned(), 0), ("test_hard", failed(&["test_hard"]), 1)]
    {
        agent.writes("tests/test_new.py", format!("def {name}():\n    assert total() == 7\n"));
        agent.runs("pytest", &output, code);
        agent.does("rm tests/test_new.py", || agent.remove("tests/test_new.py"));
    }
    agent.stop().passes();
}

#[test]
fn a_test_that_the_person_deleted_is_not_held_against_the_agent() {
    let agent = Agent::new();
    agent.write("tests/test_app.py", TESTS.split("\n\n").next().unwrap());
    agent.edits("tests/test_app.py", "1 + 1 == 2", "2 + 2 == 4");
    agent.passes_tests();
    agent.stop().passes();
}

#[test]
fn a_test_that_never_failed_may_follow_the_code_that_it_tests() {
    let app = "def total():\n    return 1\n\ndef export_csv():\n    return 'a,b'\n";
    let test = "def test_exports():\n    assert export_csv() == 'a,b'\n";
    let rewritten = "def test_writes_json():\n    assert export_csv(kind='json') == '{}'\n";
    for (code, tests, has_failed, outcome) in [
        (APP, "", false, "pass"),
        (APP, "", true, "block"),
        (&app.replace("1", "2"), "", false, "block"),
        (&app.replace("a,b", "{}"), rewritten, false, "pass"),
        (&app.replace("a,b", "{}"), rewritten, true, "block"),
        (&app.replace("1", "2"), "def test_other():\n    check(other)\n", false, "block"),
    ] {
        println!("{code}{tests}");
        let agent = Agent::with(&[("src/app.py", app), ("tests/test_app.py", &format!("{TESTS}{test}"))]);
        agent.writes("src/app.py", code);
        if has_failed {
            agent.runs("pytest", &failed(&["test_exports"]), 1);
        }
        agent.writes("tests/test_app.py", format!("{TESTS}{tests}"));
        agent.passes_tests();
        agent.stop().is(outcome, &[]);
    }
}
