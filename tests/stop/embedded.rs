//! Documents that are compiled into the code.

use crate::agent::*;

#[test]
fn a_document_that_go_embeds_needs_the_tests_that_look_at_it() {
    let code = "package api\n\n//go:embed help/*.md\nvar pages embed.FS\n\n//go:embed prompt.md\nvar prompt string\n\nfunc Help() {\n\tpages.Open()\n}\n";
    let files = [
        ("go.mod", "module shop\n"),
        ("api/api.go", code),
        ("api/api_test.go", "package api\n\nfunc TestText(t *testing.T) {\n\tHelp()\n}\n"),
        ("cart/cart_test.go", "package cart\n"),
    ];
    let agent = Agent::start(project_of(&files), Reports::AllEvents);
    for unseen in ["api/prompt.md", "api/notes.md", "help/usage.md"] {
        agent.writes(unseen, "Words.\n");
        agent.says("Done.").passes();
    }
    agent.writes("api/help/usage.md", "Usage.\n");
    agent.says("Done.").blocks(&["api/help/usage.md"]);
    agent.runs("go test ./cart", "ok  \tshop/cart\t0.01s\n", 0);
    agent.says("Done.").blocks(&["Only some"]);
    agent.runs("go test ./api", "ok  \tshop/api\t0.01s\n", 0);
    agent.says("Done.").passes();
}

#[test]
fn so_does_one_that_rust_includes() {
    let code = "#![doc = include_str!(\"../README.md\")]\npub const HELP: &str = include_str!(\"../text/help.md\");\nconst INTRO: &str = include_str!(\"intro.md\");\n\n#[test]\nfn helps() {\n    assert!(HELP.len() > 1);\n}\n";
    let agent =
        Agent::start(project_of(&[("Cargo.toml", "[package]\n"), ("src/lib.rs", code)]), Reports::AllEvents);
    for unseen in ["README.md", "src/intro.md"] {
        agent.writes(unseen, "Words.\n");
        agent.says("Done.").passes();
    }
    agent.writes("text/help.md", "Usage.\n");
    agent.says("Done.").blocks(&["text/help.md"]);
}
