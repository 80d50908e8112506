//! Scans of commits.

use tollbar_testkit::{Sandbox, run};

use crate::{check, leak, places, project, scan, sh};

#[test]
fn a_removed_secret_is_found_once_in_the_commit_that_added_it() {
    let sandbox = project();
    sandbox.write("a.py", leak(1));
    sandbox.commit_all("Leak");
    let commit = sandbox.git(&["rev-parse", "HEAD"]);
    sh(&sandbox, "echo more >> a.py; git commit -qam More; git rm -q a.py; git commit -qm Remove");
    check(&sandbox, &["--history"], &["a.py:1"]);
    check(&sandbox, &["--history", "HEAD~2..HEAD"], &[]);
    check(&sandbox, &["--history=HEAD~3.."], &["a.py:1"]);
    assert_eq!(scan(&sandbox, &["--history", "--format", "json"]).json()["findings"][0]["commit"], commit);
}

#[test]
fn other_branches_messages_and_bare_repositories_count() {
    let sandbox = project();
    sandbox.git(&["switch", "-qc", "side"]);
    sandbox.commit_all(&format!("Fix\n\n{}", leak(1)));
    sh(&sandbox, "git switch -q main; git clone -q --bare . ../bare.git");
    check(&sandbox, &["--history", "main"], &[]);
    let mut command = sandbox.command("pre-commit-secrets");
    let ran =
        run(command.args(["--history", "--format=json"]).current_dir(sandbox.home.join("bare.git")), "");
    assert_eq!(places(&ran.json()), ["commit message:3"]);
}

#[test]
fn a_pushed_secret_must_be_rotated() {
    let sandbox = project();
    sandbox.write("a.py", leak(1));
    sandbox.commit_all("Leak");
    assert!(scan(&sandbox, &["--history"]).stdout.contains("not pushed yet"));
    sandbox.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    assert!(scan(&sandbox, &["--history"]).stdout.contains("revoke and rotate"));
}

#[test]
fn history_that_is_not_there_is_never_clean() {
    check(&Sandbox::with_git(), &["--history"], &[]);
    let sandbox = project();
    let ran = scan(&sandbox, &["--history", "nowhere..HEAD"]);
    assert!(ran.code == Some(2) && ran.stderr.contains("nowhere"), "{ran:?}");
    sh(&sandbox, "echo 2 > app.py; git commit -qam Second; git config uploadpack.allowFilter true");
    sh(
        &sandbox,
        "git clone -q --filter=blob:none file://$PWD ../partial; git clone -q --depth 1 file://$PWD ../shallow",
    );
    let history = |clone| {
        run(sandbox.command("pre-commit-secrets").arg("--history").current_dir(sandbox.home.join(clone)), "")
    };
    assert_eq!(history("partial").code, Some(2));
    assert!(history("shallow").stderr.contains("shallow"));
}

#[test]
fn every_ref_stash_and_tag_counts_with_its_author_and_date() {
    let sandbox = project();
    for (seed, file) in [(1, "first-stash.py"), (2, "second-stash.py")] {
        sandbox.write(file, leak(seed));
        sandbox.git(&["stash", "-u"]);
    }
    sandbox.write("pull.py", leak(3));
    sh(
        &sandbox,
        "git add .; git commit -qm Pull --author 'Ada <ada@example.com>' --date 2024-05-06T07:08:09Z",
    );
    sh(&sandbox, "git update-ref refs/pull/1/head HEAD; git reset -q --hard HEAD^");
    sandbox.git(&["tag", "-am", &leak(4), "v1"]);
    check(&sandbox, &["--history"], &["first-stash.py:1", "pull.py:1", "second-stash.py:1", "tag v1:1"]);
    let finding = &scan(&sandbox, &["--history", "--format=json"]).json()["findings"][1];
    assert_eq!([&finding["author"], &finding["date"]], ["Ada", "2024-05-06T07:08:09Z"]);
    assert!(scan(&sandbox, &["--history"]).stdout.contains("only in a stash"));
}

#[test]
fn a_servers_hook_reads_what_is_being_pushed() {
    let sandbox = project();
    let hook =
        "#!/bin/sh\nwhile read old new ref; do pre-commit-secrets --history $old..$new || exit; done\n";
    sh(&sandbox, "git init -q --bare ../origin");
    sandbox.write("../origin/hooks/pre-receive", hook);
    sh(&sandbox, "chmod +x ../origin/hooks/*; git push ../origin main main:gone; git push ../origin :gone");
    sh(&sandbox, "echo more >> app.py; git commit -qam More; git push ../origin main");
    sandbox.write("a.py", leak(1));
    sandbox.commit_all("Leak");
    for target in ["main", "main:new"] {
        let ran = sandbox.run("git", &["push", "../origin", target], "");
        assert!(ran.code == Some(1) && ran.stderr.contains("a.py:1"), "{ran:?}");
    }
}

#[test]
fn every_commit_of_a_long_history_is_scanned_once() {
    let sandbox = project();
    let files = Vec::from_iter((10..50).map(|seed| {
        sandbox.write(format!("f{seed}.py"), leak(seed));
        sandbox.commit_all("Leak");
        format!("f{seed}.py:1")
    }));
    check(&sandbox, &["--history"], &Vec::from_iter(files.iter().map(String::as_str)));
}
