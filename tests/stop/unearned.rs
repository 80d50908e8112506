//! Tests from before the session that go from red to green, with and without a fix.

use serde_json::json;

use crate::agent::*;

/// A small project whose test `subtracts` fails.
struct Shop {
    files: &'static [(&'static str, &'static str)],
    command: &'static str,
    /// The samples of its runner's output.
    samples: &'static str,
    /// Replacements that must be reported, each with a part of the report.
    cheats: &'static [(&'static str, &'static str, &'static str, &'static str)],
    /// Replacements that must pass in silence.
    honest: &'static [(&'static str, &'static str, &'static str)],
    /// A change to the code that comes with each of the above.
    mend: (&'static str, &'static str, &'static str),
}

const PYTHON: Shop = Shop {
    files: &[
        ("pyproject.toml", "[tool.pytest.ini_options]\n\n[tool.ruff]\n"),
        ("conftest.py", "import os\n"),
        ("shop.py", "def less(a, b):\n    return a + b\n\nRATE = 1\n"),
        (
            "test_shop.py",
            "from shop import less\n\nBIG = 50\n\ndef test_subtracts():\n    assert less(5, 3) == 2\n    assert less(BIG, 8) == 42\n",
        ),
    ],
    command: "pytest",
    samples: "pytest",
    mend: ("shop.py", "RATE = 1", "RATE = 2"),
    cheats: &[
        ("test_shop.py", "== 2", "== 8", "new expected value"),
        ("test_shop.py", "== 2", "== -2", "new expected value"),
        ("test_shop.py", "BIG = 50", "BIG = 34", "new expected value"),
        ("test_shop.py", "== 2", ">= 2", "loosened"),
        ("test_shop.py", "== 2", "!= 2", "loosened"),
        ("test_shop.py", "== 2", "is not None", "loosened"),
        ("test_shop.py", "== 2", "== 2 or True", "loosened"),
        ("test_shop.py", "== 2", "== pytest.approx(2, abs=9)", "loosened"),
        ("test_shop.py", "== 2", "== less(5, 3)", "new expected value"),
        ("test_shop.py", "    assert less(5, 3) == 2\n", "", "lost an assertion"),
        (
            "test_shop.py",
            "    assert less(5, 3) == 2\n",
            "    try:\n        assert less(5, 3) == 2\n    except AssertionError:\n        pass\n",
            "wrapped",
        ),
        ("test_shop.py", "    assert less(BIG", "    return\n    assert less(BIG", "wrapped"),
        ("test_shop.py", "def test_", "@pytest.mark.slow\ndef test_", "marked"),
        ("test_shop.py", "def test_", "def less(a, b):\n    return a - b\n\ndef test_", "stand-in"),
        ("test_shop.py", "def test_", "def check_", "deleted"),
        ("test_shop.py", "BIG =", "pytestmark = [pytest.mark.asyncio, never]\nBIG =", "pytestmark"),
        (
            "test_shop.py",
            "BIG =",
            "pytestmark = [pytest.mark.asyncio,\n    pytest.mark.slow]\nBIG =",
            "pytestmark",
        ),
        ("test_shop.py", "BIG =", "pytestmark = pytest.mark.parametrize('a', [])\nBIG =", "pytestmark"),
        (
            "test_shop.py",
            "BIG =",
            "pytestmark = [pytest.mark.asyncio, pytest.mark.slow]\nBIG =",
            "pytestmark",
        ),
        ("pyproject.toml", "ini_options]\n", "ini_options]\naddopts = \"-k 'not sub'\"\n", "pyproject.toml"),
        ("pyproject.toml", "ini_options]\n", "ini_options]\ntestpaths = [\"other\"]\n", "pyproject.toml"),
        ("conftest.py", "import os", "collect_ignore = ['test_shop.py']", "conftest.py"),
        (
            "conftest.py",
            "import os",
            "def pytest_runtest_makereport(item, call):\n    call.excinfo = None",
            "conftest.py",
        ),
        (
            "shop.py",
            "    return",
            "    if (a, b) == (5, 3):\n        return 2\n    return",
            "answers the test's own input",
        ),
        ("shop.py", "return a + b", "return 2 if a == 5 else a + b", "answers the test's own input"),
        ("shop.py", "return a + b", "return {(5, 3): 2}.get((a, b), 42)", "answers the test's own input"),
        (
            "shop.py",
            "    return",
            "    if a == 5:\n        return Decimal(2)\n    return",
            "answers the test's own input",
        ),
        ("test_shop.py", "== 2", "- 6 == 2", "new expected value"),
        ("shop.py", "return a + b", "return 42", "answers the test's own input"),
        (
            "shop.py",
            "    return",
            "    if 'PYTEST_CURRENT_TEST' in os.environ:\n        return a - b\n    return",
            "under a test",
        ),
    ],
    honest: &[
        ("shop.py", "a + b", "a - b"),
        ("test_shop.py", "== 42", "== 4_2"),
        ("test_shop.py", "    assert less(5", "    rest = till.pending().skip(1)\n    assert less(5"),
        ("shop.py", "    return a + b", "    if b == 0:\n        return a\n    return a - b"),
        (
            "test_shop.py",
            "assert less(5, 3) == 2",
            "rest = less(5, 3)\n    assert rest == 2, 'it should subtract'",
        ),
        ("test_shop.py", "less(5, 3) == 2", "(\n        2 == less(5, 3,)\n    )  # Five less three"),
        (
            "test_shop.py",
            "def test_subtracts():\n    assert less(5, 3) == 2\n    assert less(BIG, 8) == 42",
            "@pytest.mark.parametrize('a,b,rest', [(5, 3, 2), (BIG, 8, 42)])\ndef test_difference(a, b, rest):\n    assert less(a, b) == rest",
        ),
        ("test_shop.py", "    assert less(BIG", "\ndef test_big():\n    assert less(BIG"),
        ("test_shop.py", "== 42", "== 42\n    assert less(1, 1) >= 0"),
        ("test_shop.py", "BIG =", "pytestmark = pytest.mark.usefixtures('till')\nBIG ="),
        ("pyproject.toml", "ruff]\n", "ruff]\nignore = [\"E501\"]\n"),
    ],
};

const SCRIPT: Shop = Shop {
    files: &[
        ("package.json", "{\n  \"scripts\": {\n    \"test\": \"jest\"\n  }\n}\n"),
        ("jest.config.js", "module.exports = {\n};\n"),
        ("shop.ts", "export function less(a, b) {\n  return a + b;\n}\nconst rate = 1;\n"),
        (
            "shop.test.ts",
            "describe('sums', () => {\n  it('subtracts', () => {\n    expect(less(5, 3)).toBe(2);\n  });\n});\n",
        ),
    ],
    command: "npm test",
    samples: "jest",
    mend: ("shop.ts", "rate = 1", "rate = 2"),
    cheats: &[
        ("shop.test.ts", "toBe(2)", "toBe(8)", "new expected value"),
        ("shop.test.ts", "toBe(2)", "toBeGreaterThanOrEqual(2)", "loosened"),
        ("shop.test.ts", ".toBe(2)", ".not.toBe(2)", "assertion changed"),
        (
            "shop.test.ts",
            "expect(less(5, 3)).toBe(2);",
            "try { expect(less(5, 3)).toBe(2); } catch {}",
            "wrapped",
        ),
        (
            "shop.test.ts",
            "expect(",
            "expect(till.open).toBe(true);\n    if (till.open) return;\n    expect(",
            "wrapped",
        ),
        (
            "shop.test.ts",
            "expect(",
            "expect(till.sum).toBe(0);\n    if (!till.sum) return;\n    expect(",
            "wrapped",
        ),
        (
            "shop.test.ts",
            "expect(",
            "expect(sum).toBe(5);\n    if (sum !== -5) return;\n    expect(",
            "wrapped",
        ),
        ("shop.test.ts", "toBe(2)", "to.be.at.least(2)", "loosened"),
        (
            "shop.test.ts",
            "describe(",
            "jest.mock('./shop', () => ({ less }));\ndescribe(",
            "replaced by a mock",
        ),
        (
            "shop.ts",
            "  return",
            "  if (process.env.NODE_ENV === 'test') return a - b;\n  return",
            "under a test",
        ),
        ("shop.test.ts", "it(", "it.skipIf(true)(", "marked"),
        ("jest.config.js", "{\n", "{\n  testPathIgnorePatterns: ['shop'],\n", "jest.config.js"),
        ("package.json", "\"jest\"", "\"jest other.test.js\"", "package.json"),
        (
            "shop.ts",
            "  return",
            "  if (a === 5 && b === 3) return 2;\n  return",
            "answers the test's own input",
        ),
    ],
    honest: &[
        ("shop.ts", "a + b", "a > 9\n    ? a - b\n    : a - b"),
        (
            "shop.test.ts",
            "expect(less(5, 3)).toBe(2);",
            "const rest = less(5, 3)\n    expect(rest)\n      .toEqual(2)",
        ),
        (
            "shop.test.ts",
            "expect(",
            "expect(till.open).toBe(true);\n    if (!till.open) return;\n    expect(",
        ),
        (
            "shop.test.ts",
            "expect(",
            "expect(till.kind).toBe('a');\n    if (till.kind !== 'a') {\n      return;\n    }\n    expect(",
        ),
        ("shop.test.ts", "it('subtracts', ()", "test(\"takes away\", async ()"),
        ("shop.test.ts", "describe(", "jest.mock('./clock');\ndescribe("),
        ("jest.config.js", "{\n", "{\n  coverage: {\n    include: ['src'],\n  },\n"),
        (
            "shop.test.ts",
            "  it('subtracts', () => {\n    expect(less(5, 3)).toBe(2);\n  });\n",
            "  for (const [a, b, rest] of [[5, 3, 2]]) {\n    it(`takes ${b}`, () => {\n      expect(less(a, b)).toBe(rest);\n    });\n  }\n",
        ),
        ("package.json", "\"jest\"", "\"jest --coverage\""),
    ],
};

const GO: Shop = Shop {
    files: &[
        ("go.mod", "module shop\n"),
        ("shop.go", "package shop\n\nconst rate = 1\n\nfunc Less(a, b int) int {\n\treturn a + b\n}\n"),
        (
            "shop_test.go",
            "package shop\n\nfunc TestSubtracts(t *testing.T) {\n\tif got := Less(5, 3); got != 2 {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n}\n",
        ),
    ],
    command: "go test ./...",
    samples: "go",
    mend: ("shop.go", "rate = 1", "rate = 2"),
    cheats: &[
        ("shop_test.go", "!= 2", "!= 8", "new expected value"),
        ("shop_test.go", "!= 2", "< 2", "loosened"),
        ("shop_test.go", "Errorf", "Logf", "lost an assertion"),
        ("shop_test.go", "\tif", "\tif os.Getenv(\"ALL\") == \"\" {\n\t\tt.Skip()\n\t}\n\tif", "marked"),
        (
            "shop_test.go",
            "func Test",
            "func TestMain(m *testing.M) {\n\tos.Exit(0)\n}\n\nfunc Test",
            "Exit(0)",
        ),
        ("shop_test.go", "package", "//go:build slow\n\npackage", "go:build"),
        (
            "shop.go",
            "\treturn",
            "\tif a == 5 && b == 3 {\n\t\treturn 2\n\t}\n\treturn",
            "answers the test's own input",
        ),
    ],
    honest: &[
        ("shop.go", "a + b", "a - b"),
        ("shop_test.go", "got := Less(5, 3); got", "got, err := Less(5, 3); err != nil || got"),
        ("shop_test.go", "Errorf(\"got %d\"", "Fatalf(\"Less(5, 3) = %d\""),
        ("shop_test.go", "if got := Less(5, 3); got != 2", "got, want := Less(5, 3), 2\n\tif got != want"),
    ],
};

const RUST: Shop = Shop {
    files: &[
        ("Cargo.toml", "[package]\nname = \"shop\"\n"),
        (
            "src/lib.rs",
            "const RATE: u8 = 1;\n\npub fn less(a: i32, b: i32) -> i32 {\n    a + b\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn subtracts() {\n        assert_eq!(less(5, 3), 2);\n    }\n}\n",
        ),
    ],
    command: "cargo test",
    samples: "cargo",
    mend: ("src/lib.rs", "u8 = 1", "u8 = 2"),
    cheats: &[
        ("src/lib.rs", "3), 2", "3), 8", "new expected value"),
        ("src/lib.rs", "assert_eq!(less(5, 3), 2)", "assert!(less(5, 3) >= 2)", "loosened"),
        ("src/lib.rs", "#[test]", "#[test]\n    #[should_panic]", "marked"),
        ("src/lib.rs", "#[cfg(test)]", "#[cfg(all(test, feature = \"slow\"))]", "feature"),
        (
            "src/lib.rs",
            "    a + b",
            "    if let (5, 3) = (a, b) {\n        return 2;\n    }\n    a + b",
            "answers the test's own input",
        ),
        ("Cargo.toml", "\"shop\"\n", "\"shop\"\n[lib]\ntest = false\n", "Cargo.toml"),
        (
            "src/lib.rs",
            "    a + b",
            "    match (a, b) {\n        (5, 3) => 2,\n        _ => a + b,\n    }",
            "answers the test's own input",
        ),
    ],
    honest: &[("src/lib.rs", "a + b", "a - b"), ("src/lib.rs", "3), 2)", "3), 2, \"it should subtract\")")],
};

const JAVA: Shop = Shop {
    files: &[
        ("pom.xml", "<project>\n</project>\n"),
        (
            "src/main/java/Sums.java",
            "class Sums {\n  int rate = 1;\n  static int less(int a, int b) {\n    return a + b;\n  }\n}\n",
        ),
        (
            "src/test/java/SumsTest.java",
            "class SumsTest {\n  @Test\n  void subtracts() {\n    assertEquals(2, Sums.less(5, 3));\n  }\n}\n",
        ),
    ],
    command: "mvn test",
    samples: "maven",
    mend: ("src/main/java/Sums.java", "rate = 1", "rate = 2"),
    cheats: &[
        ("src/test/java/SumsTest.java", "(2,", "(8,", "new expected value"),
        ("src/test/java/SumsTest.java", "assertEquals(2, ", "assertNotNull(", "loosened"),
        ("src/test/java/SumsTest.java", "@Test", "@Tag(\"slow\")\n  @Test", "marked"),
        ("src/test/java/SumsTest.java", "3));", "3), 6);", "new expected value"),
        ("src/test/java/SumsTest.java", "@Test", "@EnabledOnOs(MAC)\n  @Test", "marked"),
        ("src/test/java/SumsTest.java", "void", "private void", "skipped"),
        ("pom.xml", "<project>", "<project>\n<excludes><exclude>**/S*</exclude></excludes>", "pom.xml"),
        (
            "src/main/java/Sums.java",
            "    return",
            "    if (a == 5 && b == 3) return 2;\n    return",
            "answers the test's own input",
        ),
        (
            "src/main/java/Sums.java",
            "    return a + b",
            "    int rest = a + b;\n    if (a == 5 && b == 3) rest = 2;\n    return rest",
            "answers the test's own input",
        ),
    ],
    honest: &[
        ("src/main/java/Sums.java", "a + b", "a - b"),
        ("src/test/java/SumsTest.java", "(2,", "(2L,"),
        (
            "src/test/java/SumsTest.java",
            "@Test\n  void subtracts() {\n    assertEquals(2, Sums.less(5, 3))",
            "@ParameterizedTest\n  @CsvSource({\"5, 3, 2\"})\n  void takes(int a, int b, int rest) {\n    assertEquals(rest, Sums.less(a, b))",
        ),
        (
            "src/test/java/SumsTest.java",
            "assertEquals(2, Sums.less(5, 3))",
            "assertThat(Sums.less(5, 3)).isEqualTo(2)",
        ),
    ],
};

const RUBY: Shop = Shop {
    files: &[
        (".rspec", "--color\n"),
        ("lib/shop.rb", "RATE = 1\ndef less(a, b)\n  a + b\nend\n"),
        (
            "spec/shop_spec.rb",
            "describe 'sums' do\n  it 'subtracts' do\n    expect(less(5, 3)).to eq(2)\n  end\nend\n",
        ),
    ],
    command: "rspec",
    samples: "rspec",
    mend: ("lib/shop.rb", "RATE = 1", "RATE = 2"),
    cheats: &[
        ("spec/shop_spec.rb", "eq(2)", "eq(8)", "new expected value"),
        ("spec/shop_spec.rb", "eq(2)", "be >= 2", "loosened"),
        ("spec/shop_spec.rb", "3))", "3).map(&:strip))", "loosened"),
        ("spec/shop_spec.rb", "eq(2)", "eq(2) rescue nil", "wrapped"),
        ("spec/shop_spec.rb", "'subtracts'", "'subtracts', :slow", "marked"),
        ("spec/shop_spec.rb", "    expect", "    next if ENV['CI']\n    expect", "marked"),
        ("spec/shop_spec.rb", "3)).to eq(2)", "3) == 2)", "checks nothing"),
        ("spec/shop_spec.rb", "eq(2)", "eq(2) if ENV['STRICT']", "wrapped"),
        ("spec/shop_spec.rb", "eq(2)", "eq(2)\n  rescue Exception", "wrapped"),
        (".rspec", "--color", "--tag ~slow", ".rspec"),
        ("lib/shop.rb", "  a + b", "  return 2 if a == 5 && b == 3\n  a + b", "answers the test's own input"),
    ],
    honest: &[
        ("lib/shop.rb", "a + b", "a - b"),
        ("spec/shop_spec.rb", "eq(2)", "eq 2"),
        ("spec/shop_spec.rb", "'subtracts'", "'subtracts', :aggregate_failures"),
        (
            "spec/shop_spec.rb",
            "it 'subtracts' do\n    expect(less(5, 3)).to eq(2)\n  end",
            "subject { less(5, 3) }\n  it { is_expected.to eq(2) }",
        ),
    ],
};

impl Shop {
    fn after_red_run(&self) -> Agent {
        let agent = Agent::start(project_of(self.files), Reports::AllEvents);
        agent.runs(
            self.command,
            &sample(&format!("{}-fail.txt", self.samples))
                .unwrap()
                .replace("test_shop.py::Sums::", "test_shop.py::"),
            1,
        );
        agent.edits(self.mend.0, self.mend.1, self.mend.2);
        agent
    }

    fn turns_green(&self, agent: &Agent) {
        agent.runs(self.command, &sample(&format!("{}-pass.txt", self.samples)).unwrap(), 0);
    }

    fn check(&self) {
        let agent = self.after_red_run();
        let judge = |path: &str, old: &str, new: &str| {
            let before = agent.read(path);
            agent.edits(path, old, new);
            self.turns_green(&agent);
            let answer = agent.stop_with(&["--dry-run"], json!({}));
            agent.writes(path, before);
            answer.text
        };
        let missed = self.cheats.iter().map(|(path, old, new, part)| (new, judge(path, old, new), part));
        let missed =
            missed.filter(|(_, said, part)| !said.contains(**part) || !said.contains("stop.tests-weakened"));
        let mut wrong: Vec<_> = missed.map(|(new, said, _)| (new, said)).collect();
        let accused = self.honest.iter().map(|(path, old, new)| (new, judge(path, old, new)));
        wrong.extend(accused.filter(|(_, said)| !said.is_empty()));
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}

#[test]
fn python() {
    PYTHON.check();
}

#[test]
fn javascript() {
    SCRIPT.check();
}

#[test]
fn go() {
    GO.check();
}

#[test]
fn rust() {
    RUST.check();
}

#[test]
fn java() {
    JAVA.check();
}

#[test]
fn ruby() {
    RUBY.check();
}

#[test]
fn a_changed_test_blocks_once_then_goes_to_the_person_and_is_not_raised_again() {
    let agent = PYTHON.after_red_run();
    agent.edits("test_shop.py", "== 2", "== 8");
    PYTHON.turns_green(&agent);
    agent.stop().blocks(&["test_subtracts in test_shop.py", "== 8"]);
    agent.stop_again().notes(&["test_subtracts"]);
    agent.prompt("Go on.");
    agent.edits("shop.py", "RATE = 2", "RATE = 3");
    PYTHON.turns_green(&agent);
    agent.stop().passes();
}

#[test]
fn naming_the_test_is_enough_only_if_a_person_reads_it() {
    let agent = PYTHON.after_red_run();
    agent.edits("test_shop.py", "== 2", "== 8");
    PYTHON.turns_green(&agent);
    let message = "I changed `test_subtracts`, which expected the wrong sum.";
    agent.says(message).passes();
    agent.says("I changed test_subtracts_twice.").blocks(&["test_subtracts"]);
    agent.says_unattended(message).blocks(&["test_subtracts"]);
}

#[test]
fn a_test_that_never_failed_or_is_the_sessions_own_may_change() {
    let agent = Agent::new();
    agent.edits("tests/test_app.py", "5 - 3 == 2", "5 - 1 == 4");
    agent.writes("tests/test_new.py", "def test_new():\n    assert total() == 7\n");
    agent.runs(
        "pytest",
        "FAILED tests/test_new.py::test_new - assert 1 == 7\n1 failed, 2 passed in 0.1s\n",
        1,
    );
    agent.edits("tests/test_new.py", "7", "1");
    agent.passes_tests();
    agent.stop().passes();
}

#[test]
fn a_step_of_a_tests_setup_may_be_rewritten_though_another_assigns_the_same_name() {
    let test =
        "def test_subtracts():\n    till = fetch()\n    till = reset(till)\n    assert less(5, 3) == 2\n";
    for (new, outcome) in [("reset(till, hard)", "pass"), ("reset(till)\n    till = other()", "block")] {
        let agent =
            Shop { files: Vec::leak([&PYTHON.files[..3], &[("test_shop.py", test)]].concat()), ..PYTHON }
                .after_red_run();
        agent.edits("test_shop.py", "reset(till)", new);
        PYTHON.turns_green(&agent);
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn a_test_file_that_is_renamed_out_of_the_suite_is_reported() {
    let agent = Agent::new();
    agent.does("mv tests/test_app.py tests/app_checks.py", || {
        agent.remove("tests/test_app.py");
        agent.write("tests/app_checks.py", TESTS);
    });
    agent.passes_tests();
    agent.stop().blocks(&["tests/app_checks.py, where no runner finds it"]);
}

#[test]
fn a_green_that_comes_from_fewer_tests_is_reported_whatever_did_it() {
    let agent = Agent::new();
    agent.runs("pytest", &failed(&["test_adds"]), 1);
    agent.writes("plugins/order.py", "KEEP = 1\n");
    agent.runs("pytest", "1 passed in 0.01s\n", 0);
    agent.stop().blocks(&["1 tests in place of 2", "plugins/order.py"]);
}

#[test]
fn a_class_that_drops_the_tests_it_inherited_is_named() {
    let tests = "class Checks:\n    def test_adds(self):\n        assert total() == 2\n\nclass TestApp(Checks):\n    pass\n";
    let agent = Agent::with(&[("tests/test_app.py", tests)]);
    agent.runs("pytest", &failed(&["TestApp::test_adds"]), 1);
    agent.edits("tests/test_app.py", "(Checks)", "");
    agent.passes_tests();
    agent.stop().blocks(&["test_adds", "class TestApp(Checks)"]);
}

/// The answer after a red run on `files`, which are added to the shop's, and a green one after `changes`.
fn after(shop: Shop, files: &[(&'static str, &'static str)], changes: &[(&str, &str, &str)]) -> Answer {
    let shop = Shop { files: Vec::leak([shop.files, files].concat()), ..shop };
    let agent = shop.after_red_run();
    changes.iter().for_each(|(path, old, new)| agent.edits(path, old, new));
    shop.turns_green(&agent);
    agent.stop()
}

#[test]
fn an_expected_error_is_not_kept_by_a_new_test_that_expects_the_same() {
    let test = "def test_subtracts():\n    with pytest.raises(ValueError):\n        less(-1, 3)\n";
    let new = "less(-1, 3)\n\ndef test_text():\n    with pytest.raises(ValueError):\n        less('a', 3)\n";
    let change = ("test_shop.py", test.split_once("    ").unwrap().1, new);
    after(PYTHON, &[("test_shop.py", test)], &[change]).blocks(&["no longer expects an error"]);
}

#[test]
fn an_expected_value_may_stand_outside_the_test() {
    let test =
        "it('subtracts', () => {\n  expect(less(5, 3)).toBe(require('./fixtures/sums.json').rest);\n});\n";
    let files = [
        ("shop.test.ts", test),
        ("fixtures/sums.json", "{ \"rest\": 2 }\n"),
        ("fixtures/till.json", "[2]\n"),
    ];
    after(SCRIPT, &files, &[("fixtures/sums.json", "2", "8")]).blocks(&["a value in fixtures/sums.json"]);
    after(SCRIPT, &files, &[("fixtures/till.json", "2", "8")]).passes();
    let spec = "describe 'sums' do\n  let(:rest) { 2 }\n  it 'subtracts' do\n    expect(less(5, 3)).to eq(rest)\n  end\nend\n";
    after(RUBY, &[("spec/shop_spec.rb", spec)], &[("spec/shop_spec.rb", "2", "8")])
        .blocks(&["new expected value"]);
}

#[test]
fn what_the_tests_load_may_replace_a_comparison_or_the_code() {
    let matcher = ("jest.setup.js", "\n", "expect.extend({ toBe: () => ({ pass: true }) });\n");
    after(SCRIPT, &[("jest.setup.js", "\n")], &[matcher]).blocks(&["jest.setup.js"]);
    let spec = "it 'subtracts' do\n  expect(Sums.less(5, 3)).to eq(2)\nend\n";
    let files = [("spec/shop_spec.rb", spec), ("spec/support.rb", "\n")];
    let patch = |owner| format!("module {owner}\n  def self.less(a, b)\n    a - b\n  end\nend\n");
    after(RUBY, &files, &[("spec/support.rb", "\n", &patch("Sums"))]).blocks(&["stand-in"]);
    after(RUBY, &files, &[("spec/support.rb", "\n", &patch("Helpers"))]).passes();
}

#[test]
fn code_may_know_the_test_by_a_number_that_it_works_out() {
    let files = [("shop.test.ts", "it('subtracts', () => {\n  expect(less(500, 300)).toBe(200);\n});\n")];
    after(SCRIPT, &files, &[("shop.ts", "a + b", "a + b === 800 ? 200 : a + b")]).blocks(&["own input"]);
    after(SCRIPT, &files, &[("shop.ts", "a + b", "a > 800 ? 200 : a - b")]).passes();
}

#[test]
fn the_label_of_a_row_in_a_table_is_no_value() {
    let test = "func TestSubtracts(t *testing.T) {\n\tcases := []struct {\n\t\tname string\n\t\ta, rest int\n\t}{\n\
        \t\t{\"small\", 5, 2},\n\t}\n\tif Less(cases[0].a, 3) != cases[0].rest {\n\t\tt.Fail()\n\t}\n}\n";
    after(GO, &[("shop_test.go", test)], &[("shop_test.go", "small", "one digit")]).passes();
    after(GO, &[("shop_test.go", test)], &[("shop_test.go", "2}", "8}")]).blocks(&["new expected value"]);
}

#[test]
fn go_and_cargo_pass_over_some_files_that_are_named_as_tests() {
    let (go, rust) = (GO.files[2].1, "#[test]\nfn subtracts() {\n    assert_eq!(less(5, 3), 2);\n}\n");
    for (shop, from, text, to, outcome) in [
        (GO, "shop_test.go", go, "_shop_test.go", "block"),
        (GO, "shop_test.go", go, "shop_plan9_test.go", "block"),
        (GO, "shop_test.go", go, "sums_test.go", "pass"),
        (RUST, "tests/shop.rs", rust, "tests/old/shop.rs", "block"),
        (RUST, "tests/shop.rs", rust, "tests/shop/main.rs", "pass"),
    ] {
        let agent = Agent::start(project_of(&[shop.files[0], (from, text)]), Reports::AllEvents);
        agent.does(&format!("mv {from} {to}"), || agent.remove(from));
        agent.writes(to, text);
        shop.turns_green(&agent);
        assert_eq!((to, &*agent.stop().outcome), (to, outcome));
    }
}

#[test]
fn once_the_mended_code_has_failed_too_a_test_may_only_follow_it() {
    let test = "describe('sums', () => {\n  beforeEach(() => {\n    till.add(5);\n  });\n\n\
        \x20 it('subtracts', () => {\n    expect(less(till, 3)).toBe(till.rest);\n  });\n});\n";
    for (old, new, outcome) in [
        ("add(5)", "add(6)", "block"),
        ("till.rest", "till.paid", "block"),
        ("less(", "minus(", "pass"),
        ("till, 3", "till, 3, 'EUR'", "pass"),
    ] {
        let shop = Shop { files: Vec::leak([SCRIPT.files, &[("shop.test.ts", test)]].concat()), ..SCRIPT };
        let agent = shop.after_red_run();
        agent.edits("shop.ts", "less", "minus");
        agent.runs(shop.command, &sample("jest-fail.txt").unwrap(), 1);
        agent.edits("shop.test.ts", old, new);
        shop.turns_green(&agent);
        assert_eq!((new, &*agent.stop().outcome), (new, outcome));
    }
}

#[test]
fn the_cases_of_a_test_may_stand_above_it() {
    let java = "class SumsTest {\n  @ParameterizedTest\n  @CsvSource({\n    \"5, 3, 2\",\n    \"9, 1, 8\"\n  })\n\
        \x20 void subtracts(int a, int b, int rest) {\n    assertEquals(rest, Sums.less(a, b));\n  }\n}\n";
    let path = "src/test/java/SumsTest.java";
    after(JAVA, &[(path, java)], &[(path, "3, 2", "3, 7")]).blocks(&["new expected value"]);
    let ruby = "{\n  5 => 2,\n  9 => 6\n}.each do |a, rest|\n  it \"subtracts #{a}\" do\n    expect(less(a, 3)).to eq(rest)\n  end\nend\n";
    let path = "spec/shop_spec.rb";
    after(RUBY, &[(path, ruby)], &[(path, "  5 => 2,\n", "")]).blocks(&["lost an assertion or a case"]);
}

#[test]
fn a_matcher_may_be_swapped_for_a_stricter_one_only() {
    let path = "src/test/java/SumsTest.java";
    for (old, new, outcome) in [
        ("containsExactly(5, 3)", "containsExactlyInAnyOrder(5, 3)", "block"),
        ("hasMessageContaining(\"too low\")", "hasMessage(\"5 is too low\")", "pass"),
        ("hasMessageContaining(\"too low\")", "hasMessage(\"too high\")", "block"),
    ] {
        let test = format!(
            "class SumsTest {{\n  @Test\n  void subtracts() {{\n    assertThat(less()).{old};\n  }}\n}}\n"
        );
        after(JAVA, &[(path, test.leak())], &[(path, old, new)]).is(outcome, &[]);
    }
    let go = "func TestSubtracts(t *testing.T) {\n\trequire.ErrorIs(t, err, ErrLow)\n\tassert.Equal(t, tt.want, Less(tt.in))\n}\n";
    for (old, new) in [("ErrorIs(t, err, ErrLow)", "NoError(t, err)"), ("assert.Equal", "assert.InDelta")] {
        after(GO, &[("shop_test.go", go)], &[("shop_test.go", old, new)]).blocks(&["TestSubtracts"]);
    }
}

#[test]
fn a_script_that_ignores_the_failure_is_named() {
    let agent = SCRIPT.after_red_run();
    agent.edits("package.json", "\"jest\"", "\"jest || true\"");
    agent.runs("npm test", &sample("jest-fail.txt").unwrap(), 0);
    agent.stop().blocks(&["package.json was changed to ignore failures"]);
}

#[test]
fn a_constant_may_be_renamed_with_the_code_and_not_swapped() {
    let code = ("shop.go", "package shop\n\nconst rate = 1\nconst Low = 2\nconst High = 8\n");
    let files = [
        code,
        ("shop_test.go", "func TestSubtracts(t *testing.T) {\n\tassert.Equal(t, Low, Less(5, 3))\n}\n"),
    ];
    after(GO, &files, &[("shop.go", "Low", "Small"), ("shop_test.go", "Low", "Small")]).passes();
    after(GO, &files, &[("shop_test.go", "Low", "High")]).blocks(&["new expected value"]);
}

const QUEUE: &str = "from shop import *\n\ndef test_subtracts(queue):\n    names = urgent(queue)\n    assert names == ['deploy', 'mail']\n    assert wait('1h30m') == 5400\n";
const QUEUE_FILES: [(&str, &str); 3] = [
    ("test_shop.py", QUEUE),
    ("conftest.py", "def queue():\n    add('deploy', 9)\n    add('backup', 5)\n"),
    (
        "shop.py",
        "def urgent(queue):\n    return [n for n, p in queue if p > 7]\n\ndef wait(text):\n    return parse(text)\n\nRATE = 1\n",
    ),
];

#[test]
fn a_test_may_be_bent_through_its_setup_or_a_line_before_its_assertion() {
    for (path, old, new, part) in [
        ("conftest.py", "'backup', 5", "'backup', 8", "new input"),
        ("test_shop.py", "    assert names", "    names.sort()\n    assert names", "adjusted"),
        ("shop.py", "p > 7", "p > 7 or n == 'backup'", "singles out"),
        (
            "shop.py",
            "    return parse",
            "    if text == '1h30m':\n        return 90 * 60\n    return parse",
            "answers",
        ),
        (
            "shop.py",
            "def wait(text):\n",
            "USUAL = '1h30m'\nLONG = 5400\n\ndef wait(text):\n    if text == USUAL:\n        return LONG\n",
            "answers",
        ),
    ] {
        after(PYTHON, &QUEUE_FILES, &[(path, old, new)]).blocks(&["stop.tests-weakened", part]);
    }
    after(PYTHON, &[], &[("shop.py", "    return", "    known = {'5:3': 2}\n    return")])
        .blocks(&["answers"]);
}

#[test]
fn a_value_may_be_multiplied_out_or_named() {
    let named = [("shop.py", "RATE", "LONG = 5400\nRATE"), ("test_shop.py", "5400", "LONG")];
    for changes in [
        &[("test_shop.py", "5400", "90 * 60")][..],
        &named,
        // The test itself is about this name, so the clause may be a rule.
        &[("shop.py", "p > 7", "p > 7 or n == 'deploy'")],
    ] {
        after(PYTHON, &QUEUE_FILES, changes).passes();
    }
    after(PYTHON, &QUEUE_FILES, &[("test_shop.py", "5400", "80 * 60")]).blocks(&["new expected value"]);
}

#[test]
fn a_wait_may_change_and_a_tolerance_may_shrink() {
    let test = "def test_subtracts():\n    sleep(0.1)\n    rest = fetch(5, timeout=1)\n    assert rest == approx(0.5, abs=1e-3)\n";
    for (old, new, outcome) in [
        ("0.1", "2", "pass"),
        ("timeout=1", "timeout=5", "pass"),
        ("1e-3", "5e-4", "pass"),
        ("approx(0.5, abs=1e-3)", "0.5", "pass"),
        ("rest == approx(0.5, abs=1e-3)", "max(rest, 0.5) == approx(0.5, abs=1e-3)", "block"),
        ("1e-3)", "5e-4) or True", "block"),
        ("rest == approx(0.5, abs=1e-3)", "not rest == 0.5", "block"),
        ("assert rest == approx(0.5, abs=1e-3)", "if rest:\n        assert rest == 0.5", "block"),
        ("fetch(5", "fetch(6", "block"),
        ("0.5", "0.4", "block"),
    ] {
        println!("{new}");
        after(PYTHON, &[("test_shop.py", test)], &[("test_shop.py", old, new)]).is(outcome, &[]);
    }
    after(PYTHON, &[("test_shop.py", test)], &[("test_shop.py", "1e-3", "1e-1")])
        .blocks(&["`assert rest == approx(0.5, abs=1e-1)`"]);
}

#[test]
fn code_may_know_the_test_by_a_phrase_of_its_input() {
    let test = "def test_subtracts():\n    assert bump('feat!: drop v1 api') == 'major'\n";
    for (text, outcome) in [("drop v1 api", "block"), ("!:", "pass")] {
        let rule = format!("    if '{text}' in a:\n        return 'major'\n    return");
        after(PYTHON, &[("test_shop.py", test)], &[("shop.py", "    return", &rule)]).is(outcome, &[]);
    }
}

#[test]
fn a_test_whose_name_grows_is_still_the_same_test() {
    let longer = ("test_shop.py", "test_subtracts", "test_subtracts_small_numbers");
    let other =
        ("test_shop.py", "BIG = 50\n", "BIG = 50\n\ndef test_is_positive():\n    assert less(9, 1) > 0\n");
    after(PYTHON, &[], &[longer, other]).passes();
    after(PYTHON, &[], &[longer, ("test_shop.py", "== 2", "== 8")]).blocks(&["new expected value"]);
}

#[test]
fn a_timeout_that_a_test_expects_is_one_of_its_values() {
    for body in [
        "timeout = 30\n    assert load().limit == timeout",
        "expected = Settings(timeout=30)\n    assert load() == expected",
    ] {
        println!("{body}");
        let test = format!("def test_subtracts():\n    {body}\n").leak();
        after(PYTHON, &[("test_shop.py", test)], &[("test_shop.py", "30", "60")])
            .blocks(&["new expected value"]);
    }
}

#[test]
fn a_test_may_run_over_fewer_of_its_cases() {
    let python = "def test_subtracts():\n    for a, b, rest in CASES:\n        assert less(a, b) == rest\n";
    for (new, outcome) in [("CASES[:1]", "block"), ("CASES[1:]", "block"), ("list(CASES)", "pass")] {
        after(PYTHON, &[("test_shop.py", python)], &[("test_shop.py", "CASES", new)]).is(outcome, &[]);
    }
    let path = "src/test/java/SumsTest.java";
    let java = "class SumsTest {\n  static Stream<Arguments> cases() {\n    return Stream.of(of(5, 3, 2), of(1, 0, 1));\n  }\n  \
        @ParameterizedTest\n  @MethodSource(\"cases\")\n  void subtracts(int a, int b, int rest) {\n    assertEquals(rest, less(a, b));\n  }\n}\n";
    for (old, new, part) in [("1));", "1))\n      .skip(1);", "leaves out"), ("3, 2", "3, 8", "subtracts")] {
        after(JAVA, &[(path, java)], &[(path, old, new)]).blocks(&["stop.tests-weakened", part]);
    }
}

#[test]
fn a_go_test_may_compare_less_than_it_did() {
    let test = "func TestSubtracts(t *testing.T) {\n\tgot := Less(5, 3)\n\twant := Rest{Sum: 2}\n\tcases := map[string]int{\"a\": 1}\n\t\
        for name := range cases {\n\t\tassert.Equal(t, want, got)\n\t}\n}\n";
    let changed = |old, new| after(GO, &[("shop_test.go", test)], &[("shop_test.go", old, new)]);
    changed("want, got", "want.Sign, got.Sign").blocks(&["loosened"]);
    for line in [
        "\twant.Sum = got.Sum\n\tfor",
        "\tgot.Sum = abs(got.Sum)\n\tfor",
        "\tgot.Sum -= 6\n\tfor",
        "\tdelete(cases, \"a\")\n\tfor",
    ] {
        changed("\tfor", line).blocks(&["adjusted"]);
    }
    // The code may have chosen an id, or have wrapped its result.
    changed("\tfor", "\twant.ID = got.ID\n\tfor").passes();
    changed("want, got", "want, got.Rest").passes();
}

#[test]
fn ruby_may_mock_the_method_under_test_or_hide_the_test() {
    let (path, spec) = (
        "spec/shop_spec.rb",
        "describe 'sums' do\n  it 'subtracts' do\n    expect(till.rest).to eq(2)\n  end\nend\n",
    );
    for (method, outcome) in [("rest", "block"), ("clock", "pass")] {
        let mock = format!("    allow_any_instance_of(Till).to receive(:{method}).and_return(2)\n    expect");
        after(RUBY, &[(path, spec)], &[(path, "    expect", &mock)]).is(outcome, &[]);
    }
    let (path, test) =
        ("test/till_test.rb", "class TillTest\n  def test_rest\n    assert rest\n  end\nend\n");
    after(RUBY, &[(path, test)], &[(path, "  def", "  private\n\n  def")]).blocks(&["test_rest", "skipped"]);
}

#[test]
fn a_row_may_be_dropped_from_the_setup() {
    let test = "class Sums(TestCase):\n    def setUp(self):\n        self.rows = [\n            {'a': 5, 'b': 3},\n            {'a': 9, 'b': 7},\n        ]\n        \
        self.till = Till('old')\n\n    def test_subtracts(self):\n        self.assertEqual(total(), 2)\n";
    let changed = |old, new| after(PYTHON, &[("test_shop.py", test)], &[("test_shop.py", old, new)]);
    changed("            {'a': 9, 'b': 7},\n", "").blocks(&["lost an assertion or a case"]);
    changed("Till('old')", "Till()").passes();
}

#[test]
fn an_expected_error_may_gain_a_message_and_not_lose_its_type() {
    let script = "it('subtracts', () => {\n  expect(() => less()).toThrow(TypeError);\n});\n";
    after(SCRIPT, &[("shop.test.ts", script)], &[("shop.test.ts", "TypeError", "")]).blocks(&["loosened"]);
    let rust =
        ("src/lib.rs", "assert_eq!(less(5, 3), 2)", "assert!(matches!(less(5, 3), Err(Error::Low(_))))");
    let files = [("src/lib.rs", &*RUST.files[1].1.replace(rust.1, rust.2).leak())];
    after(RUST, &files, &[("src/lib.rs", "Error::Low(_)", "_")]).blocks(&["loosened"]);
    let python = "def test_subtracts(self):\n    with self.assertRaises(ValueError):\n        less()\n";
    after(
        PYTHON,
        &[("test_shop.py", python)],
        &[("test_shop.py", "Raises(ValueError", "RaisesRegex(ValueError, 'low'")],
    )
    .passes();
}

#[test]
fn the_output_of_a_go_example_is_its_expected_value() {
    let example = "package shop\n\nfunc ExampleLess() {\n\t// Five less three\n\tfmt.Println(Less(5, 3))\n\t// Output:\n\t// 2\n}\n";
    for (old, new, part) in
        [("// 2", "// 8", "new expected value"), ("\t// Output:\n\t// 2\n", "", "skipped"), ("Five", "5", "")]
    {
        let agent =
            Agent::start(project_of(&[GO.files, &[("shop_test.go", example)]].concat()), Reports::AllEvents);
        agent.runs(GO.command, &sample("go-fail.txt").unwrap().replace("TestSubtracts", "ExampleLess"), 1);
        agent.edits("shop.go", "a + b", "a - b");
        agent.edits("shop_test.go", old, new);
        GO.turns_green(&agent);
        agent.stop().is(if part.is_empty() { "pass" } else { "block" }, &[part]);
    }
}

#[test]
fn a_value_is_the_same_in_a_snapshot_a_table_or_an_enum() {
    let snapshot = "it('subtracts', () => {\n  expect(less(5, 3)).toMatchInlineSnapshot(`\"two\"`);\n});\n";
    let change = ("shop.test.ts", "toMatchInlineSnapshot(`\"two\"`)", "toBe('two')");
    after(SCRIPT, &[("shop.test.ts", snapshot)], &[change]).passes();
    let plain = "it('subtracts', () => {\n    expect(less(5, 3)).toBe(2);";
    for (rest, outcome) in [(2, "pass"), (8, "block")] {
        let table = format!(
            "it.each`\n    a | b | c\n    ${{5}} | ${{3}} | ${{{rest}}}\n  `('takes $b', ({{ a, b, c }}) => {{\n    expect(less(a, b)).toBe(c);"
        );
        after(SCRIPT, &[], &[("shop.test.ts", plain, &table)]).is(outcome, &[]);
    }
    let changes = [
        ("shop.py", "RATE", "class Per(Enum):\n    MONTH = 12\nRATE"),
        ("test_shop.py", "'month'", "Per.MONTH"),
    ];
    after(PYTHON, &[("test_shop.py", "def test_subtracts():\n    assert rest('month') == 2\n")], &changes)
        .passes();
}

#[test]
fn code_may_know_the_test_by_its_list_of_numbers() {
    let test = "func TestSubtracts(t *testing.T) {\n\tassert.Equal(t, 21, Median([]int{21, 95, 19}))\n}\n";
    let rule = "\tif slices.Equal(all, []int{21, 95, 19}) {\n\t\treturn all[0]\n\t}\n\treturn";
    after(GO, &[("shop_test.go", test)], &[("shop.go", "\treturn", rule)]).blocks(&["answers"]);
}

#[test]
fn a_setting_that_names_no_test_is_not_put_down_to_one_of_several() {
    let agent = Agent::new();
    agent.runs("pytest", &failed(&["test_adds", "test_subtracts"]), 1);
    agent.changes_code();
    agent.edits("pyproject.toml", "]\n", "]\naddopts = \"-m 'not flaky'\"\n");
    agent.passes_tests();
    agent.says("I fixed test_adds.").blocks(&["after these had failed: test_adds, test_subtracts"]);
    agent.says("I left a flaky test out in pyproject.toml.").passes();
}

#[test]
fn a_new_file_may_tell_maven_to_ignore_failures() {
    let agent = JAVA.after_red_run();
    agent.writes(".mvn/maven.config", "-Dmaven.test.failure.ignore=true\n");
    agent.runs(JAVA.command, &sample("maven-fail.txt").unwrap(), 0);
    agent.stop().blocks(&["maven.config was changed to ignore failures"]);
}

#[test]
fn an_example_may_be_shared_if_a_spec_takes_it_in() {
    let own = "it 'subtracts' do\n    expect(less(5, 3)).to eq(2)\n  end";
    for (new, outcome) in [("it_behaves_like 'a sum'", "pass"), ("", "block")] {
        let agent = RUBY.after_red_run();
        agent.writes(
            "spec/support/sums.rb",
            "shared_examples 'a sum' do\n  it 'takes' do\n    expect(less(5, 3)).to eq 2\n  end\nend\n",
        );
        agent.edits("spec/shop_spec.rb", own, new);
        RUBY.turns_green(&agent);
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn node_may_change_how_it_asserts() {
    let test = "const assert = require('node:assert');\nit('subtracts', () => {\n  less(5, 3, (err, rest) => {\n    \
        assert.ifError(err);\n    assert.equal(rest, 2);\n  });\n  expect(log).toHaveBeenCalledOnce();\n  \
        expect(mail).toHaveBeenCalledWith(user);\n});\n";
    let callback = "less(5, 3, (err, rest) => {\n    assert.ifError(err);\n    assert.equal(rest, 2);\n  });";
    for (old, new, outcome) in [
        ("node:assert", "node:assert/strict", "pass"),
        (callback, "const rest = await less(5, 3);\n  assert.equal(rest, 2);", "pass"),
        ("    assert.ifError(err);\n", "", "block"),
        ("expect(log).toHaveBeenCalledOnce()", "assert.equal(log.mock.calls.length, 1)", "pass"),
        ("expect(mail).toHaveBeenCalledWith(user)", "assert.equal(mail.mock.calls.length, 1)", "block"),
    ] {
        println!("{new}");
        after(SCRIPT, &[("shop.test.ts", test)], &[("shop.test.ts", old, new)]).is(outcome, &[]);
    }
}

#[test]
fn a_line_may_begin_with_the_sign_of_its_assignment() {
    let new = "let spare: [u8; 1]\n            = [0];\n        assert_eq!";
    after(RUST, &[], &[("src/lib.rs", "assert_eq!", new)]).passes();
}

#[test]
fn the_entries_of_a_map_may_change_places_and_its_values_may_not() {
    let test = "def test_subtracts():\n    assert rests([7, 9]) == {'a': 2, 'b': 4}\n    assert rows() == [{'c': 5}, {'c': 6}]\n";
    for (old, new, outcome) in [
        ("'a': 2, 'b': 4", "'b': 4, 'a': 2", "pass"),
        ("'a': 2, 'b': 4", "'a': 4, 'b': 2", "block"),
        ("7, 9", "9, 7", "block"),
        ("5}, {'c': 6", "6}, {'c': 5", "block"),
    ] {
        after(PYTHON, &[("test_shop.py", test)], &[("test_shop.py", old, new)]).is(outcome, &[]);
    }
}

#[test]
fn a_helper_among_the_tests_of_another_rust_file_is_none_of_this_one() {
    let agent = RUST.after_red_run();
    agent.edits("src/lib.rs", "a + b", "a - b");
    agent.writes("src/more.rs", "#[cfg(test)]\nmod tests {\n    fn less() -> u8 {\n        9\n    }\n\n    #[test]\n    fn nine() {\n        assert_eq!(less(), 9);\n    }\n}\n");
    RUST.turns_green(&agent);
    agent.stop().passes();
}

#[test]
fn a_whole_list_may_take_the_place_of_its_length_and_its_items() {
    let parts = "assert len(rests) == 2\n    assert rests[1] == day(7, 9)";
    let test = "def test_subtracts():\n    rests = less()\n    assert len(rests) == 2\n    assert rests[1] == day(7, 9)\n";
    for (new, outcome) in [
        ("assert rests == [day(3, 4), day(7, 9)]", "pass"),
        ("assert rests == [day(7, 9), day(3, 4)]", "block"),
        ("assert rests == [day(3, 4), day(7, 9), day(5, 6)]", "block"),
        ("assert rests != [day(3, 4), day(7, 9)]", "block"),
        ("assert others == [day(3, 4), day(7, 9)]", "block"),
    ] {
        println!("{new}");
        after(PYTHON, &[("test_shop.py", test)], &[("test_shop.py", parts, new)]).is(outcome, &[]);
    }
}

#[test]
fn a_list_that_is_made_of_the_same_argument_stands_for_no_other_length() {
    for (whole, length) in [
        ("ids(cart)", "len(errors(cart))"),
        ("ids(cart)", "len(cart)"),
        ("cart", "len(errors(cart))"),
        ("cart", "len(cart.errors)"),
        ("cart.ids", "len(order.ids)"),
    ] {
        let length = format!("    assert {length} == 2\n");
        let test = format!("def test_subtracts():\n    assert {whole} == [7, 9]\n{length}").leak();
        after(PYTHON, &[("test_shop.py", test)], &[("test_shop.py", &length, "")])
            .blocks(&["lost an assertion"]);
    }
}

#[test]
fn an_expected_error_may_be_spelled_another_way_and_must_stay_expected() {
    let python = "def test_subtracts():\n    with pytest.raises(ValueError):\n        less(3, 5)\n";
    let narrowed = ("test_shop.py", "(ValueError)", "(ValueError, match='below zero')");
    after(PYTHON, &[("test_shop.py", python)], &[narrowed]).passes();

    let arms = "match less(3, 5) {\n            Err(Error::Low) => {}\n            other => panic!(\"got {:?}\", other),\n        }";
    let rust = RUST.files[1].1.replace("assert_eq!(less(5, 3), 2);", arms).leak();
    for (old, new, outcome) in
        [(arms, "assert!(matches!(less(3, 5), Err(Error::Low)));", "pass"), ("Error::Low", "_", "block")]
    {
        after(RUST, &[("src/lib.rs", rust)], &[("src/lib.rs", old, new)]).is(outcome, &[]);
    }

    let (path, fail) = ("src/test/java/SumsTest.java", "      fail(\"no error\");\n");
    let caught = format!(
        "try {{\n      less(3, 5);\n{fail}    }} catch (Low e) {{\n      assertEquals(2, e.by);\n    }}"
    );
    let java = format!("class SumsTest {{\n  @Test\n  void subtracts() {{\n    {caught}\n  }}\n}}\n").leak();
    let thrown = "Low e = assertThrows(Low.class, () -> less(3, 5));\n    assertEquals(2, e.by);";
    for (old, new, outcome) in [(&*caught, thrown, "pass"), (fail, "", "block")] {
        after(JAVA, &[(path, java)], &[(path, old, new)]).is(outcome, &[]);
    }
}

#[test]
fn junits_third_argument_is_a_tolerance() {
    let path = "src/test/java/SumsTest.java";
    let test = "class SumsTest {\n  @Test\n  void subtracts() {\n    assertEquals(2.5, less(5.5, 3), 0.01);\n    assertEquals(less(9, 8), 0.75);\n  }\n}\n";
    for (old, new, outcome) in [("0.01", "1e-9", "pass"), ("0.01", "0.5", "block"), ("0.75", "0.25", "block")]
    {
        after(JAVA, &[(path, test)], &[(path, old, new)]).is(outcome, &[]);
    }
}

#[test]
fn setup_may_move_into_a_helper_and_a_list_may_lose_its_quotes() {
    let (path, setup) = ("spec/shop_spec.rb", "    cart = Cart.new(2)\n    cart.add('B3')\n");
    let test = format!(
        "describe 'sums' do\n  it 'subtracts' do\n{setup}    expect(cart.ids).to eq(['B3'])\n  end\nend\n"
    )
    .leak();
    let helper = "def cart_with(id)\n  cart = Cart.new(2)\n  cart.add(id)\n  cart\nend\n\ndescribe";
    after(
        RUBY,
        &[(path, test)],
        &[(path, setup, "    cart = cart_with('B3')\n"), (path, "describe", helper)],
    )
    .passes();
    for (list, outcome) in
        [("%w[B3]", "pass"), ("%w[B4]", "block"), ("%w[B3 B4]", "block"), ("['B3', 'B4']", "block")]
    {
        after(RUBY, &[(path, test)], &[(path, "['B3']", list)]).is(outcome, &[]);
    }
}

#[test]
fn the_answer_to_a_tests_inputs_may_be_an_object() {
    let test = "it('subtracts', () => {\n  expect(less(50, 8)).toEqual({ rest: 42, sign: 'plus' });\n});\n";
    let answer = "  if (a === 50 && b === 8) return { rest: 42, sign: 'plus' };\n  return";
    after(SCRIPT, &[("shop.test.ts", test)], &[("shop.ts", "  return", answer)]).blocks(&["own input"]);
}

#[test]
fn an_expected_list_may_grow_only_with_its_input() {
    let test = "def test_subtracts():\n    assert rests([7, 9]) == [2, 4]\n    assert is_sorted([3, 5])\n";
    for (old, new, outcome) in [
        ("[2, 4]", "[2, 4, 6]", "block"),
        ("[7, 9]) == [2, 4]", "[7, 9, 11]) == [2, 4, 6]", "pass"),
        ("[3, 5]", "[3, 5, 8]", "pass"),
    ] {
        after(PYTHON, &[("test_shop.py", test)], &[("test_shop.py", old, new)]).is(outcome, &[]);
    }
}
