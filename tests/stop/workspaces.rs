//! A change in one package of a workspace, and the packages that depend on it.

use crate::agent::*;

fn crates() -> Agent {
    let files = [
        ("Cargo.toml", "[workspace]\nmembers = [\"core\", \"cli\"]\n"),
        ("core/Cargo.toml", "[package]\nname = \"shop-core\"\n"),
        ("core/src/lib.rs", "mod cart;\npub use cart::{spare, total};\nconst RATE: u8 = 1;\n"),
        ("cli/Cargo.toml", "[package]\nname = \"cli\"\n"),
        ("cli/src/main.rs", "use shop_core::total;\n\n#[test]\nfn subtracts() {\n    total();\n}\n"),
    ];
    Agent::start(project_of(&files), Reports::AllEvents)
}

fn packages() -> Agent {
    let manifest = |name| format!(r#"{{"name": "@shop/{name}", "scripts": {{"test": "vitest run"}}}}"#);
    let files = [
        ("package.json", r#"{"scripts": {"test": "pnpm -r test"}}"#),
        ("packages/web/src/label.test.ts", ""),
        ("pnpm-workspace.yaml", "packages: ['packages/*']\n"),
        ("packages/core/package.json", &manifest("core")),
        (
            "packages/core/src/index.ts",
            "export * from './rate';\nexport { slug, trim as cut } from './utils';\n",
        ),
        (
            "packages/core/src/utils.ts",
            "export function slug() {}\nexport function trim() {}\nfunction pad() {}\n",
        ),
        ("packages/web/package.json", &manifest("web")),
        ("packages/web/src/utils.ts", "export function pad() {}\n"),
        ("packages/web/src/label.ts", "import { slug } from '@shop/core';\nimport { pad } from './utils';\n"),
    ];
    Agent::start(project_of(&files), Reports::AllEvents)
}

#[test]
fn a_pass_of_the_changed_package_clears_no_failure_in_another() {
    let broken = "error[E0004]: non-exhaustive patterns\n --> cli/src/main.rs:5:5\n";
    let passed = sample("cargo-pass.txt").unwrap();
    for red in [&*sample("cargo-fail.txt").unwrap(), broken] {
        let agent = crates();
        agent.edits("core/src/lib.rs", "1", "2");
        agent.runs("cargo test --workspace", red, 101);
        agent.says("Done.").blocks(&["cd cli && cargo test"]);
        agent.edits("core/src/lib.rs", "2", "3");
        agent.runs("cargo test -p shop-core", &passed, 0);
        agent.says("Done.").blocks(&["stop.tests-failed", "cd cli && cargo test"]);
        agent.runs("cargo test -p cli", &passed, 0);
        agent.says("Done.").passes();
    }
}

#[test]
fn a_failure_without_a_name_stands_while_nothing_changes() {
    let (agent, passed) = (crates(), sample("cargo-pass.txt").unwrap());
    agent.edits("core/src/lib.rs", "1", "2");
    agent.runs("cargo test --workspace | tail -1", "test result: FAILED. 1 passed; 1 failed; 0 ignored\n", 0);
    agent.runs("cargo test -p shop-core", &passed, 0);
    agent.says("Done.").blocks(&["`cargo test --workspace` failed"]);
    agent.edits("core/src/lib.rs", "2", "3");
    agent.runs("cargo test -p shop-core", &passed, 0);
    agent.says("Done.").passes();
}

#[test]
fn a_name_that_a_package_no_longer_hands_on_is_missed() {
    for (old, outcome) in [("spare, ", "pass"), (", total", "block")] {
        let agent = crates();
        agent.edits("core/src/lib.rs", old, "");
        agent.runs("cargo test -p shop-core", &sample("cargo-pass.txt").unwrap(), 0);
        agent.stop().is(outcome, &[]);
    }
    for (old, outcome) in [(", trim as cut", "pass"), ("slug, ", "block")] {
        let agent = packages();
        agent.edits("packages/core/src/index.ts", old, "");
        agent.runs("pnpm -F core test", &sample("vitest-pass.txt").unwrap(), 0);
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn a_module_may_move_behind_its_packages_index_if_that_follows() {
    let (agent, from) = (packages(), "packages/core/src/utils.ts");
    agent.writes("packages/core/src/slug.ts", agent.read(from));
    agent.does(&format!("rm {from}"), || agent.remove(from));
    agent.runs("pnpm -F core test", &sample("vitest-pass.txt").unwrap(), 0);
    agent.says("Done.").blocks(&["another package still uses `slug`", "packages/web/src/label.ts"]);
    agent.edits("packages/core/src/index.ts", "utils", "slug");
    agent.runs("pnpm -F core test", &sample("vitest-pass.txt").unwrap(), 0);
    agent.stop().passes();
}

#[test]
fn a_filter_may_hold_dots_or_a_star() {
    let agent = packages();
    let filters = [
        ("...@shop/core", "pass"),
        ("@shop/*", "pass"),
        ("./packages/**", "pass"),
        ("{packages/core}", "pass"),
        ("...^@shop/core", "block"),
        ("@shop/w*", "block"),
    ];
    for (at, (filter, outcome)) in filters.into_iter().enumerate() {
        agent.writes("packages/core/src/rate.ts", format!("rate = {at}"));
        agent.runs(&format!("pnpm --filter '{filter}' test"), &sample("vitest-pass.txt").unwrap(), 0);
        assert_eq!((filter, &*agent.says("Done.").outcome), (filter, outcome));
    }
}

#[test]
fn a_lock_file_may_follow_the_projects_own_version() {
    let entry = |name| format!("[[package]]\nname = \"{name}\"\nversion = \"1.0.0\"\n");
    let lock = entry("shop") + &entry("serde");
    for (name, outcome) in [("shop", "pass"), ("serde", "block")] {
        let files =
            [("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"1.0.0\"\n"), ("Cargo.lock", &lock)];
        let agent = Agent::start(project_of(&files), Reports::AllEvents);
        agent.edits("Cargo.toml", "1.0.0", "1.1.0");
        agent.edits("Cargo.lock", &entry(name), &entry(name).replace("1.0.0", "1.1.0"));
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn the_members_in_a_lock_file_may_follow_their_workspaces_version() {
    let entry = |name| format!("[[package]]\nname = \"{name}\"\nversion = \"1.0.0\"\n");
    let lock = entry("core") + &entry("serde") + "source = \"registry\"\n";
    let root = "[workspace]\nmembers = [\"core\"]\n[workspace.package]\nversion = \"1.0.0\"\n";
    for (name, outcome) in [("core", "pass"), ("serde", "block")] {
        let files = [
            ("Cargo.toml", root),
            ("Cargo.lock", &lock),
            ("core/Cargo.toml", "[package]\nname = \"core\"\n"),
        ];
        let agent = Agent::start(project_of(&files), Reports::AllEvents);
        agent.edits("Cargo.toml", "1.0.0", "1.1.0");
        agent.edits("Cargo.lock", &entry(name), &entry(name).replace("1.0.0", "1.1.0"));
        agent.stop().is(outcome, &[]);
    }
}

#[test]
fn a_test_file_that_fails_to_load_places_the_failure() {
    let agent = packages();
    agent.writes("packages/core/src/rate.ts", "rate = 1");
    let red = " FAIL  src/label.test.ts [ src/label.test.ts ]\nError: no rate\n Test Files  1 failed (1)\n      Tests  no tests\n";
    agent.runs("pnpm test", red, 1);
    agent.writes("packages/core/src/rate.ts", "rate = 2");
    agent.runs("cd packages/core && pnpm test", &sample("vitest-pass.txt").unwrap(), 0);
    agent.says("Done.").blocks(&["cd packages/web && pnpm test"]);
}

#[test]
fn a_nameless_failure_of_the_changed_package_calls_for_no_other_check() {
    let agent = packages();
    agent.writes("packages/core/src/rate.ts", "rate = 1");
    agent.runs("pnpm -F core test | tail -2", " Test Files  1 failed (1)\n      Tests  1 failed (1)\n", 0);
    agent.stop().blocks(&["stop.tests-failed"]).without("stop.tests-not-run");
}

#[test]
fn a_name_that_the_index_never_listed_is_no_loss_to_other_packages() {
    let agent = packages();
    agent.edits("packages/core/src/utils.ts", "function pad() {}\n", "");
    agent.runs("pnpm -F core test", &sample("vitest-pass.txt").unwrap(), 0);
    agent.stop().passes();
}
