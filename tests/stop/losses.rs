//! Changes that break other files' calls, although the changed file's own tests pass.

use crate::agent::*;

/// The stop's outcome after each edit of the first file, and a pass of its own tests.
#[track_caller]
fn check(files: &[(&str, &str)], (command, output): (&str, &str), edits: &[(&str, &str, &str)]) {
    for (old, new, outcome) in edits {
        let agent = Agent::start(project_of(files), Reports::AllEvents);
        agent.edits(files[0].0, old, new);
        agent.runs(command, output, 0);
        let answer = agent.stop();
        assert_eq!((new, &*answer.outcome), (new, *outcome), "{}", answer.text);
        assert_eq!(answer.text.contains(files[1].0), *outcome == "block", "{}", answer.text);
    }
}

#[test]
fn python_calls_must_fit_the_new_parameters() {
    let cart = "def add_tax(net, rate):\n    pass\n\nclass Cart:\n    def line_total(self, item):\n        pass\n\n    def get(self, key):\n        def inner_step():\n            pass\n";
    let till = "from cart import Cart, add_tax\n\nadd_tax(\n    max(1, 2),\n    rate=3,\n)\nadd_tax(*pair)\nCart().line_total(1)\nprices.get(1)\nother.inner_step()\n";
    let files = [
        ("src/cart.py", cart),
        ("src/till.py", till),
        ("pyproject.toml", "[tool.pytest.ini_options]\n"),
        ("tests/test_cart.py", TESTS),
        ("tests/test_till.py", TESTS),
    ];
    let edits = [
        ("net, rate", "net, rate, region", "block"),
        ("net, rate", "net", "block"),
        ("net, rate", "net, rate, *, region", "block"),
        ("self, item", "self, item, count", "block"),
        ("line_total", "sum_up", "block"),
        ("net, rate", "net, rate, region=(1, 2)", "pass"),
        ("net, rate", "net, *, rate: dict[str, int]", "pass"),
        ("net, rate", "*amounts, **options", "pass"),
        ("self, item", "self, item, count=1", "pass"),
        ("get(self, key)", "find(self)", "pass"),
        ("inner_step", "step", "pass"),
    ];
    check(&files, ("pytest tests/test_cart.py", PASSED), &edits);
}

#[test]
fn so_must_those_of_another_go_package() {
    let files = [
        ("order/order.go", "package order\n\nfunc Total(a, b int) {}\n\nfunc (o *Order) AddLine(n int) {}\n"),
        (
            "api/api.go",
            "package api\n\nimport \"shop/order\"\n\nfunc f() {\n\torder.Total(1, 2)\n\to.AddLine(1)\n}\n",
        ),
        ("go.mod", "module shop\n"),
        ("order/order_test.go", "package order\n"),
        ("api/api_test.go", "package api\n"),
    ];
    let edits = [
        ("a, b int", "a, b, c int", "block"),
        ("n int", "", "block"),
        ("AddLine", "Append", "block"),
        ("a, b int", "a, b int, options ...Option", "pass"),
        ("a, b int", "a int64, b func(int, int)", "pass"),
    ];
    check(&files, ("go test ./order", "ok  \tshop/order\t0.01s\n"), &edits);
}

#[test]
fn typescript_counts_arguments_and_javascript_does_not() {
    let cart = "export const total = (a) => a;\nexport class Cart {\n  async addLine(line) {\n    save(line);\n  }\n}\n";
    let till =
        "import { Cart, total } from './cart';\ntotal(1);\nnew Cart().addLine({ a: 1, b: 2 });\nsave(1);\n";
    for (extension, counted) in [("ts", "block"), ("js", "pass")] {
        let paths = ["cart", "till", "cart.test", "till.test"].map(|name| format!("src/{name}.{extension}"));
        let manifest = ("package.json", r#"{"scripts": {"test": "vitest run"}}"#);
        let files = [(&*paths[0], cart), (&paths[1], till), (&paths[2], ""), (&paths[3], ""), manifest];
        let edits = [
            ("(a)", "(a, b)", counted),
            ("addLine(line)", "addLine(line, count)", counted),
            ("addLine", "append", "block"),
            ("(a)", "(a: Map<string, number>, b?: number, c = 1)", "pass"),
            ("save(line)", "store(line)", "pass"),
        ];
        check(&files, ("npx vitest run src/cart", &sample("vitest-pass.txt").unwrap()), &edits);
    }
}

#[test]
fn a_method_of_one_word_counts_beside_its_type() {
    let files = [
        (
            "lib/rates.rb",
            "module Shop\n  module Rates\n    def self.step(x)\n    end\n\n    def self.size\n    end\n  end\nend\n",
        ),
        ("lib/till.rb", "Rates.step(lines.size)\n"),
        ("Gemfile", ""),
        ("spec/rates_spec.rb", ""),
        ("spec/till_spec.rb", ""),
    ];
    let edits = [
        ("step", "advance", "block"),
        ("(x)", "(x, by:)", "block"),
        ("(x)", "(x, by: 1, &block)", "pass"),
        ("size", "count", "pass"),
    ];
    check(&files, ("rspec spec/rates_spec.rb", "1 example, 0 failures\n"), &edits);
}

#[test]
fn a_dependent_crate_needs_a_run_after_its_call_no_longer_fits() {
    let files = [
        (
            "core/src/lib.rs",
            "pub struct Cart;\nimpl Cart {\n    pub fn new(size: u8) {}\n    pub fn add_line(&mut self) {}\n}\n",
        ),
        (
            "cli/src/main.rs",
            "use shop_core::Cart;\nfn main() {\n    Cart::new(1).add_line();\n    Vec::new();\n}\n",
        ),
        ("Cargo.toml", "[workspace]\nmembers = [\"core\", \"cli\"]\n"),
        ("core/Cargo.toml", "[package]\nname = \"shop-core\"\n"),
        ("cli/Cargo.toml", "[package]\nname = \"cli\"\n"),
    ];
    let edits = [
        ("size: u8", "", "block"),
        ("&mut self", "&mut self, line: u8", "block"),
        ("size: u8", "size: impl Into<Pair<u8, u8>>", "pass"),
        ("&mut self", "mut self", "pass"),
    ];
    check(&files, ("cargo test -p shop-core", &sample("cargo-pass.txt").unwrap()), &edits);
}

#[test]
fn a_test_that_replaces_the_changed_module_is_not_its_test() {
    for (mock, outcome) in [
        ("vi.mock('./round');", "block"),
        ("vi.mock('./round', async (importOriginal) => importOriginal());", "pass"),
        ("vi.mock('./clock');", "pass"),
    ] {
        let badge = format!("import {{ round }} from './round';\n{mock}\n");
        let files = [
            ("package.json", r#"{"scripts": {"test": "vitest run"}}"#),
            ("src/round.ts", "export const round = 1;\n"),
            ("src/badge.test.ts", &badge),
            ("src/till.test.ts", ""),
        ];
        let agent = Agent::start(project_of(&files), Reports::AllEvents);
        agent.edits("src/round.ts", "1", "2");
        agent.runs("npx vitest run src/badge.test.ts", &sample("vitest-pass.txt").unwrap(), 0);
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn a_method_may_move_to_a_base_class() {
    let method = "    def line_total(self):\n        pass\n";
    let agent = Agent::with(&[
        ("src/cart.py", &format!("class Cart(Base):\n    size = 1\n{method}")),
        ("src/till.py", "from cart import Cart\nCart().line_total()\n"),
        ("tests/test_cart.py", TESTS),
        ("tests/test_base.py", TESTS),
    ]);
    agent.edits("src/cart.py", method, "");
    agent.writes("src/base.py", format!("class Base:\n{method}"));
    agent.runs("pytest tests/test_cart.py tests/test_base.py", PASSED, 0);
    agent.stop().passes();
}
