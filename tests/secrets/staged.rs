//! What the index adds to the last commit, in repositories as they really are.

use tollbar_testkit::{Sandbox, run};

use crate::{check, leak, places, project, scan, sh};

const INSTALL_HOOK: &str =
    "printf '#!/bin/sh\\nexec pre-commit-secrets\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit";

#[track_caller]
fn check_staged(sandbox: &Sandbox, expected: &[&str]) {
    check(sandbox, &["--staged"], expected);
}

#[test]
fn reads_the_index_and_not_the_files() {
    let sandbox = project();
    sandbox.write("app.py", format!("\n{}", leak(1)));
    check_staged(&sandbox, &[]);
    sh(&sandbox, "echo '* -diff' > .gitattributes; git add .; echo clean > app.py");
    check_staged(&sandbox, &["app.py:2"]);
    check(&sandbox, &[], &["app.py:2"]);
}

#[test]
fn paths_are_pathspecs() {
    let sandbox = project();
    sandbox.write("api/new.py", leak(1));
    sandbox.write("web/[id].js", leak(2));
    sh(&sandbox, "git add .; git rm -q app.py");
    check(&sandbox, &["--staged", "*.py"], &["api/new.py:1"]);
    check(&sandbox, &["--staged", ".", ":!api"], &["web/[id].js:1"]);
    check(&sandbox, &["--staged", "web/[id].js"], &["web/[id].js:1"]);
    check(&sandbox, &["--staged", "app.py"], &[]);
    sh(&sandbox, "cd web; pre-commit-secrets --staged '../*.py' | grep -q api/new.py");
}

#[test]
fn changed_covers_the_index_the_edits_and_untracked_files() {
    let sandbox = project();
    sandbox.write("old.py", leak(1));
    sandbox.write(".gitignore", "out/\n");
    sandbox.commit_all("Leak");
    let ran = scan(&sandbox, &["--staged", "--format", "json"]);
    assert!(ran.json()["notes"][0].as_str().unwrap().contains("--changed") && ran.code == Some(0), "{ran:?}");
    sandbox.write("staged.py", leak(2));
    sh(&sandbox, "git add .; echo clean > staged.py; echo more >> old.py");
    sandbox.write("app.py", leak(3));
    sandbox.write("new/a.py", leak(4));
    sandbox.write("out/a.py", leak(5));
    check(&sandbox, &["--changed"], &["app.py:1", "new/a.py:1", "staged.py:1"]);
    check(&sandbox, &["--changed", "new"], &["new/a.py:1"]);
}

#[test]
fn a_secret_that_only_moves_to_another_file_is_old() {
    let sandbox = project();
    sandbox.write("a.py", leak(1) + &leak(2));
    sandbox.commit_all("Fixtures");
    sandbox.write("a.py", leak(2));
    sandbox.write("app.py", leak(1) + &leak(2));
    sandbox.git(&["add", "."]);
    check_staged(&sandbox, &["app.py:2"]);
}

#[test]
fn at_pre_merge_commit_the_merged_branch_is_a_parent() {
    let sandbox = project();
    sandbox.git(&["switch", "-qc", "side"]);
    sandbox.write("side.py", leak(1));
    sandbox.commit_all("Side");
    sh(&sandbox, &INSTALL_HOOK.replace("hooks/pre-commit", "hooks/pre-merge-commit"));
    sh(&sandbox, "git switch -q main; git merge --no-ff -m Merge side");
}

#[test]
fn the_repair_keeps_a_merge_whole() {
    let sandbox = project();
    sh(&sandbox, "git switch -qc side; echo side >> app.py; git commit -qam Side; git switch -q main");
    sh(&sandbox, "git merge --no-ff --no-commit side");
    sandbox.write("app.py", sandbox.read("app.py") + &leak(1));
    sandbox.git(&["add", "."]);
    let advice = scan(&sandbox, &["--staged"]).stdout;
    assert!(advice.contains("`git add app.py`") && !advice.contains("restore"), "{advice}");
}

#[test]
#[cfg(target_os = "linux")]
fn the_repair_touches_just_that_file() {
    use std::os::unix::ffi::OsStrExt;
    for name in [&b"app/[id]/k.py"[..], b"app/a\tb.py", b"app/caf\xe9.py", b"-k.py", b"app/k.py ", b"app/*"] {
        let sandbox = project();
        sandbox.write(std::ffi::OsStr::from_bytes(name), leak(1));
        sandbox.write("app/d/k.py", "clean\n");
        sandbox.git(&["add", "."]);
        sh(&sandbox, scan(&sandbox, &["--staged"]).stdout.split('`').nth(1).unwrap());
        assert_eq!(sandbox.git(&["status", "--short", "-uall"]), "A  app/d/k.py\n?? .gitignore");
    }
}

#[test]
fn an_old_secret_never_blocks() {
    let sandbox = project();
    sandbox.write("old.py", leak(1) + &leak(2));
    sandbox.write(".env", "A=1\nDB_PASSWORD=swordfish\n");
    sandbox.commit_all("Leak");
    sandbox.write("old.py", format!("# moved\n    {}", leak(2)));
    sh(&sandbox, "echo A=1 > .env; git add .");
    check_staged(&sandbox, &[]);
    sh(&sandbox, "git mv old.py new.py");
    check_staged(&sandbox, &[]);
    sandbox.write("new.py", leak(2) + &leak(3));
    sandbox.git(&["add", "."]);
    check_staged(&sandbox, &["new.py:2"]);
}

#[test]
fn a_sample_value_that_a_file_repeats_is_not_new() {
    let sandbox = project();
    let line = crate::keys::fill("SECRET_KEY = '<a32>'\n", &mut fastrand::Rng::with_seed(1));
    sandbox.write("docs/config.rst", &line);
    sandbox.commit_all("Describe the key");
    sandbox.write("docs/config.rst", format!("{line}export {line}"));
    sandbox.write("settings.py", &line);
    sandbox.git(&["add", "."]);
    check_staged(&sandbox, &["settings.py:1"]);
}

#[test]
fn another_copy_of_an_old_secret_is_new() {
    let sandbox = project();
    sandbox.write("old.py", leak(1));
    sandbox.write(".env.example", "A=1\n");
    sandbox.commit_all("Leak");
    sandbox.write("old.py", format!("other_{}{}", leak(1), leak(1)));
    sandbox.write("copy.py", leak(1));
    sh(&sandbox, "git mv .env.example .env; git add .");
    check_staged(&sandbox, &[".env:1", "copy.py:1", "old.py:1"]);
}

#[test]
fn a_merge_answers_only_for_what_it_adds_itself() {
    let sandbox = project();
    sandbox.git(&["switch", "-qc", "side"]);
    sandbox.write("app.py", leak(1));
    sandbox.write("side.py", leak(2));
    sandbox.commit_all("Side");
    sh(&sandbox, "git switch -q main; echo other > app.py; git commit -qam Main; ! git merge side");
    sandbox.write("app.py", format!("other\n{}", leak(1)));
    sandbox.git(&["add", "."]);
    check_staged(&sandbox, &[]);
    sandbox.write("app.py", format!("other\n{}{}", leak(1), leak(3)));
    sandbox.git(&["add", "."]);
    check_staged(&sandbox, &["app.py:3"]);
    sandbox.commit_all("Merge");
    check(&sandbox, &["--history", "HEAD^!"], &["app.py:3"]);
}

#[test]
fn every_repository_format_is_read() {
    for (init, then) in [
        ("", "git update-index --index-version 4"),
        ("", "git update-index --split-index"),
        ("", "git sparse-checkout set --sparse-index src"),
        ("--object-format=sha256", "true"),
        ("--ref-format=reftable", "true"),
    ] {
        let sandbox = Sandbox::without_git();
        if sandbox.run("sh", &["-c", &format!("git init -q {init}")], "").code != Some(0) {
            assert!(init.contains("reftable"), "only git before 2.45 may refuse");
            continue;
        }
        sandbox.write("far/old.py", leak(1));
        sandbox.write("src/a.py", "\n");
        sh(&sandbox, &format!("git add .; git commit -qm Start; {then}"));
        check_staged(&sandbox, &[]);
        sandbox.write("src/a.py", leak(2));
        sandbox.git(&["add", "src"]);
        check_staged(&sandbox, &["src/a.py:1"]);
        check(&sandbox, &["--history"], &["far/old.py:1"]);
    }
}

#[test]
fn work_trees_submodules_partial_clones_and_subfolders_are_read() {
    for setup in [
        "git worktree add -q ../other",
        "git config uploadpack.allowFilter true; git clone -q --filter=blob:none file://$PWD ../other",
        "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib; ln -s project/lib ../other",
    ] {
        let sandbox = project();
        sh(&sandbox, setup);
        sandbox.write("../other/src/a.py", leak(1));
        sh(&sandbox, "cd ../other; git add .");
        let ran = run(
            sandbox
                .command("pre-commit-secrets")
                .arg("--format=json")
                .current_dir(sandbox.home.join("other/src")),
            "",
        );
        assert_eq!(places(&ran.json()), ["src/a.py:1"], "{setup}");
        check_staged(&sandbox, &[]);
    }
}

#[test]
fn as_gits_hook_it_sees_the_index_that_git_commits() {
    let sandbox = project();
    sandbox.write("lib/b.py", "\n");
    sandbox.commit_all("More");
    sh(&sandbox, INSTALL_HOOK);
    sandbox.write("app.py", leak(1));
    sh(
        &sandbox,
        "! git commit -qam Leak && ! git commit -qm Leak app.py && git add app.py && cd lib && ! git commit -qm Leak",
    );
    sh(&sandbox, "echo fine > lib/b.py; git commit -qm Fine lib/b.py");
    sh(&sandbox, "git worktree add -q ../other; cp app.py ../other; cd ../other; ! git commit -qam Leak");
    sh(&sandbox, "mv .git ../apart; ! git --git-dir=../apart --work-tree=. commit -qm Leak");
    assert_eq!(sandbox.git(&["--git-dir=../apart", "log", "--all", "--format=%s", "--grep=Leak"]), "");
}

#[test]
fn the_repair_that_is_printed_works() {
    let first = Sandbox::with_git();
    let tracked = project();
    tracked.write("a b/[x]/.env", "A=1\n");
    tracked.commit_all("Track");
    for sandbox in [first, project(), tracked] {
        sandbox.write(".gitignore", "no-line-feed");
        sandbox.write("a b/[x]/.env", "DB_PASSWORD=swordfish\n");
        sandbox.git(&["add", "."]);
        let ran = run(sandbox.command("pre-commit-secrets").current_dir(sandbox.project.join("a b")), "");
        assert!(ran.stdout.starts_with("a b/[x]/.env:1: password: DB_PASSWORD=s****\n"), "{ran:?}");
        sh(&sandbox, &format!("cd 'a b'; {}; git add -A", ran.stdout.split('`').nth(1).unwrap()));
        check_staged(&sandbox, &[]);
        assert!(
            sandbox.read("a b/[x]/.env").contains("swordfish")
                && !sandbox.git(&["ls-files"]).contains(".env")
        );
    }
}

#[test]
fn what_cannot_be_read_is_never_clean() {
    for damage in [
        "echo damaged > .git/index",
        "rm -f .git/objects/$(git rev-parse :new.py | sed 's|..|&/|')",
        "git config core.repositoryformatversion 1; git config extensions.unheardOf yes",
        "mv .git ../gone",
    ] {
        let sandbox = project();
        sh(&sandbox, &format!("echo text > new.py; git add .; {damage}"));
        let ran = scan(&sandbox, &["--staged", "--format", "json"]);
        assert_eq!((ran.code, &ran.json()["decision"]), (Some(2), &"deny".into()), "{damage}: {ran:?}");
        assert!(ran.stderr.contains("could not scan"), "{ran:?}");
    }
}

#[test]
fn a_silent_pipe_means_staged() {
    let sandbox = project();
    sandbox.write("a.py", leak(1));
    sh(&sandbox, "git add .; touch .git/index.lock");
    let mut command = sandbox.command("pre-commit-secrets");
    let mut child =
        command.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::null()).spawn().unwrap();
    let _open = child.stdin.take();
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_value_from_an_ignored_dotenv_file_is_a_secret_anywhere() {
    let sandbox = project();
    sandbox.write(".gitignore", ".env\n");
    sandbox.write(".env", format!("DB_PASSWORD=Walnut{}x\n", 2031));
    sandbox.write("notes.md", "Log in with Walnut2031x for now.\n");
    assert_eq!(crate::verdict(&sandbox, "git add -A && git commit -m x")["rule"], "secrets.commit");
    check(&sandbox, &["--changed"], &["notes.md:1"]);
    sandbox.git(&["add", "."]);
    check_staged(&sandbox, &["notes.md:1"]);
    let published = scan(&sandbox, &["--staged", "--format=json"]).stdout;
    assert!(!published.contains(&tollbar_model::digest("Walnut2031x")), "{published}");
}
