//! `tollbar rewind`.

use serde_json::json;

use crate::night::Night;
use crate::*;

/// Files with their modes, the index, and `HEAD`. Folders and other branches are left out.
type View = (BTreeMap<PathBuf, String>, String);

fn view(sandbox: &Sandbox) -> View {
    let mut files = files(&sandbox.project);
    files.retain(|_, file| !file.ends_with(" folder"));
    (
        files,
        sh(sandbox, "git ls-files -s; git symbolic-ref -q HEAD || :; git rev-parse -q --verify HEAD || :"),
    )
}

#[track_caller]
fn check(before: &str, scripts: &[&str]) {
    check_night(&Night::after(before), scripts);
}

/// Rewinds the calls, and takes the rewind back.
#[track_caller]
fn check_night(night: &Night, scripts: &[&str]) {
    let evening = (view(night), files(&night.project));
    scripts.iter().for_each(|script| drop(night.opaque(script)));
    let morning = view(night);
    assert_ne!(morning, evening.0);
    night.rewind(&["--preview"]);
    assert_eq!(view(night), morning);
    night.rewind(&[]);
    assert_eq!((view(night), files(&night.project)), evening, "{scripts:?}");
    undo_fully(night, &[]);
    assert_eq!(view(night), morning, "{scripts:?}");
}

#[test]
fn files_links_folders_and_modes_go_back() {
    let before = "echo mine > notes; chmod 640 notes; ln -s notes link; mkdir empty; sleep 0.1";
    check(
        before,
        &["rm -r notes link src; mkdir -p a/b notes; echo x > a/b/c; echo x > notes/in; echo x > src"],
    );
    check(before, &["echo x > empty/new; chmod +x notes src/app", r#"echo y > "$(printf 'caf\351\nx')""#]);
    check(before, &["mv src moved"]);
    check(
        "echo '* eol=crlf' > .gitattributes; git add .; git commit -qm eol; rm -r src; git checkout -q .",
        &["rm -r src"],
    );
}

#[test]
fn an_unusual_mode_of_a_committed_file_goes_back() {
    check("chmod 600 src/app; git status >/dev/null", &["rm src/app; chmod 400 src/deep/lib"]);
}

#[test]
fn the_index_the_branch_and_its_tip_go_back() {
    let before = "echo staged > src/app; git add src; echo edited > src/app; echo mine > notes";
    check(
        before,
        &["git add -A; git commit -qm all", "git checkout -qb other; git rm -qr src; git commit -qm none"],
    );
    check(before, &["git reset -q --hard; git checkout -q --detach", "git gc -q --prune=now"]);
    let prune = "git reflog expire --expire=now --all; git gc -q --prune=now";
    check(before, &["git commit -q --amend -m other; echo x > src/deep/lib", prune]);
    let unborn = Sandbox::with_git();
    unborn.write("notes", "mine");
    check_night(&Night::in_sandbox(unborn), &["git add -A; git commit -qm first"]);
}

#[test]
fn a_commit_that_one_call_amends_and_prunes_comes_back() {
    let night = Night::after("");
    let before = view(&night);
    night.shell("echo x > src/app; git commit -qa --amend -m new; git reflog expire --expire=now --all; git gc -q --prune=now");
    night.rewind(&[]);
    assert_eq!(view(&night), before);
}

#[test]
fn a_merge_that_the_session_began_is_ended() {
    let night = Night::after(
        "git checkout -qb side; echo 1 > src/app; git commit -qam 1; git checkout -q main; echo 2 > src/app; git commit -qam 2",
    );
    check_night(&night, &["git merge side"]);
    sh(&night, "test -e .git/MERGE_HEAD; tollbar undo; test ! -e .git/MERGE_HEAD");
}

#[test]
fn filtered_files_and_projects_without_git_go_back() {
    check(history::FILTERS, &["true", "rm src/a.vault; echo code > src/b.ipynb; git add -A"]);
    let sandbox = Sandbox::without_git();
    sandbox.write("src/main.py", "print(1)");
    let (before, night) = (files(&sandbox.project), Night::in_sandbox(sandbox));
    night.opaque("rm -r src; echo x > new");
    night.rewind(&[]);
    assert_eq!(files(&night.project), before);
}

#[test]
fn what_the_session_did_not_change_is_left_alone() {
    let night = Night::after("mkdir out; echo hidden > out/a; echo out >> .git/info/exclude; sleep 0.1");
    night.opaque("echo agent > src/app; git commit -qam agent; : > .git/info/exclude");
    sh(&night, "echo person > src/deep/lib; echo person > theirs; git add theirs");
    night.opaque("echo agent > own");
    sh(&night, "echo morning > later");
    night.rewind(&[]);
    assert_eq!(night.git(&["status", "--porcelain"]), " M src/deep/lib\nA  theirs\n?? later\n?? out/");
    assert_eq!(night.git(&["log", "--format=%s"]), "start");

    let night = Night::after("");
    night.opaque("echo agent > src/app");
    sh(&night, "git commit -qam 'by hand'");
    night.rewind(&[]);
    assert_eq!(night.git(&["status", "--porcelain"]), " M src/app");
}

#[test]
fn a_time_an_id_a_session_and_paths_can_be_chosen() {
    let mut night = Night::after("");
    night.opaque("echo 1 > a; echo 1 > b");
    sh(&night, "echo by hand > a; sleep 0.05");
    let time =
        sh(&night, "python3 -c 'import datetime as d; print(d.datetime.now(d.timezone.utc).isoformat())'");
    night.opaque("echo 2 > a; echo 2 > b");
    let listed = night.rewind(&["--list"]);
    assert_eq!(listed[1]["files"], json!(["a", "b"]));
    night.session = "next";
    night.opaque("echo 3 > c");
    night.rewind(&["--to", listed[1]["id"].as_str().unwrap(), "b"]);
    assert_eq!(sh(&night, "cat a b c"), "2\n1\n3\n");
    night.rewind(&["--session", "nig", "--to", time.trim()]);
    night.rewind(&[]);
    assert_eq!(sh(&night, "cat a b; ls"), "by hand\n1\na\nb\nsrc\n");
    for (args, message) in [
        (&["--to", "soon"][..], "`soon` is not"),
        (&["--session", "x"], "no session"),
        (&["src"], "changed nothing at"),
    ] {
        let ran = night.tollbar(&[&["rewind"], args].concat());
        assert!(ran.code == Some(2) && ran.stderr.contains(message), "{ran:?}");
    }
}

#[test]
fn the_last_call_of_a_killed_session_is_rewound() {
    let night = Night::after("echo mine > notes");
    let before = view(&night);
    night.propose("gadget");
    sh(&night, "rm notes; echo x > src/app; git commit -qam x");
    assert_eq!(night.review()["lost"][0]["path"], "notes");
    night.rewind(&[]);
    assert_eq!(view(&night), before);
}

#[test]
fn a_push_cannot_be_taken_back() {
    let night = Night::after("git init -q --bare ../remote; git remote add origin ../remote");
    night.shell("git checkout -qb work && git push -q origin work");
    assert!(night.tollbar(&["rewind"]).stdout.contains("Cannot be taken back: push work to origin"));
}

#[test]
fn plain_undo_passes_over_a_call_that_never_ran() {
    for mode in ["default", "bypassPermissions"] {
        let mut night = Night::after("echo mine > notes; echo edit > src/app");
        night.shell("rm notes");
        night.mode = mode;
        assert_ne!(night.propose("git reset --hard")["decision"], "allow");
        sh(&night, "echo later > src/app");
        undo_fully(&night, &[]);
        assert_eq!(night.read("notes") + &night.read("src/app"), "mine\nlater\n", "{mode}");
    }
}

#[test]
fn a_moved_folder_goes_back_although_its_old_place_was_filled_again() {
    for before in ["sleep 0.1", "echo edit >> src/deep/lib; sleep 0.1"] {
        check(before, &["mv src/deep moved; git checkout -qf main"]);
        check(before, &["mv src/deep moved; echo x > moved/new; git checkout -qf main"]);
    }
    check("mkdir ../given; echo x > ../given/a; sleep 0.1", &["mv ../given src/given"]);
}

#[test]
fn files_that_an_ignore_rule_hid_stay_although_their_folder_has_changed() {
    for rule in ["out", "out/", "*.o", "out/a.o"] {
        let night =
            Night::after(&format!("mkdir out; echo x > out/a.o; echo '{rule}' > .gitignore; sleep 0.1"));
        night.opaque("rm .gitignore; echo x > out/new");
        night.rewind(&[]);
        assert_eq!(sh(&night, "ls out"), "a.o\n", "{rule}");
    }
}

#[test]
fn taking_back_a_rewind_of_a_soft_reset_leaves_its_files_staged() {
    let night = Night::after("echo edit >> src/app; git commit -qam Edit");
    night.opaque("git reset -q --soft HEAD~");
    let morning = view(&night);
    night.rewind(&["--to", "start"]);
    undo_fully(&night, &[]);
    assert_eq!(view(&night), morning);
}

const PATHS: [&str; 8] =
    ["top", "src/app", "src/deep/lib", "src/deep/new file", "notes/a", "notes/b/ü", ".env", "src/deep"];

fn random_edit(random: &mut fastrand::Rng, path: &str) -> String {
    let room =
        format!("rm -rf '{path}'; d=$(dirname '{path}'); [ -d \"$d\" ] || rm -f \"$d\"; mkdir -p \"$d\"");
    match random.u8(..10) {
        0..=3 => format!("{room}; echo {} > '{path}'", random.u32(..)),
        4 | 5 => format!(
            "[ -f '{path}' -a ! -h '{path}' ] && chmod u+w '{path}' && echo {} >> '{path}'",
            random.u32(..)
        ),
        6 => format!("{room}; ln -s target{} '{path}'", random.u8(..)),
        7 => format!("rm -rf '{path}'"),
        _ => format!(
            "[ -f '{path}' ] && chmod {} '{path}'",
            random.choice(["755", "600", "644", "444"]).unwrap()
        ),
    }
}

fn random_program(random: &mut fastrand::Rng) -> String {
    let step = |_| {
        let (path, other) = (random.choice(PATHS).unwrap(), random.choice(PATHS).unwrap());
        match random.u8(..20) {
            0..=8 => random_edit(random, path),
            9 => format!("mv '{path}' '{other}'"),
            10 | 11 => format!("git add '{path}'"),
            12 => "git add -A; git commit -qm all".into(),
            13 => "git commit -qm staged".into(),
            14 => "git commit -q --amend -m amended".into(),
            15 => format!("git checkout -qB branch{}", random.u8(..2)),
            16 => "git checkout -qf main".into(),
            17 => format!(
                "git reset -q {}",
                random.choice(["", "--hard", "--hard HEAD~", "--soft HEAD~"]).unwrap()
            ),
            18 => "git clean -fdxq".into(),
            _ => "git stash -q".into(),
        }
    };
    (0..2).map(step).collect::<Vec<_>>().join("\n")
}

/// `REWIND_NIGHTS` nights, each rewound to five points. `REWIND_FIRST` is the first seed.
#[test]
fn random_nights_rewind_to_random_points() {
    let number = |name, default| std::env::var(name).map_or(default, |number| number.parse().unwrap());
    for seed in (number("REWIND_FIRST", 0)..).take(number("REWIND_NIGHTS", 6) as usize) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut story =
            format!("set +e\n{}\n{}\ntrue", random_program(&mut random), random_program(&mut random));
        let night = Night::after(&story);
        let mut points = vec![("start".to_owned(), view(&night))];
        for _ in 0..random.usize(3..8) {
            let mut script = random_program(&mut random);
            if random.u8(..3) == 0 {
                // The person edits a file, and the agent's next call changes it again.
                let path = format!("shared{}", random.u8(..2));
                story += &format!("\n# by hand: {path}");
                night.write(&path, random.u32(..).to_string());
                script += &format!("\necho {} >> {path}", random.u32(..));
            }
            let before = view(&night);
            story += &format!("\n# call\n{script}");
            night.opaque(&script);
            points.push((night.last_call(), before));
        }
        let diary = night.write("diary", "the person's own");
        let morning = view(&night);
        for _ in 0..5 {
            let (point, then) = random.choice(&points).unwrap();
            let mut wanted = then.clone();
            wanted.0.insert(diary.clone(), morning.0[&diary].clone());
            let kept = night.rewind(&["--to", point])["kept"].take();
            assert_eq!(view(&night), wanted, "seed {seed}, to {point}:\n{story}");
            if !kept.is_null() {
                undo_fully(&night, &[]);
            }
            assert_eq!(view(&night), morning, "seed {seed}, back from {point}:\n{story}");
        }
    }
}
