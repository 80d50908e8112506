//! What checkpoints keep, what they leave out, and what the agent is told.

use serde_json::json;
use tollbar_model::limits::undo::*;

use crate::limits::fill;
use crate::night::Night;
use crate::*;

const PROSE: &str = "echo 'three handwritten sentences about the plan' >";

#[test]
fn uncommitted_untracked_and_precious_ignored_files_are_kept_and_nothing_else() {
    let night = Night::after(
        "echo edited > src/app; echo untracked > notes; echo PIN=1 > .env; echo rows > app.db
        printf 'data/\\ndist/\\ntool\\n' >> .git/info/exclude; mkdir data dist node_modules; echo measured > data/a.csv
        echo built > dist/a.js; echo installed > node_modules/a.js; cp /bin/true tool",
    );
    let mut kept: Vec<_> = files(&store(&night).join("content")).into_values().collect();
    kept.sort();
    let ignored_names = ".env\napp.db\ndata\ndist\nnode_modules\ntool";
    assert_eq!(
        kept,
        [ignored_names, "PIN=1", "edited", "measured", "rows", "untracked"]
            .map(|text| format!("100600 {text}\n"))
    );
    let told = night.opaque("rm -r data app.db .env dist tool; exit 1");
    assert!(
        ["data/a.csv", "app.db", ".env", "tollbar undo"].iter().all(|part| told.contains(part)),
        "{told}"
    );
    assert!(!told.contains("dist") && !told.contains("tool "), "{told}");
    undo_fully(&night, &["data", ".env"]);
    assert_eq!(night.read("data/a.csv") + &night.read(".env"), "measured\nPIN=1\n");
}

#[test]
fn only_earlier_work_that_vanishes_unannounced_is_noticed() {
    let before = format!(
        "{PROSE} notes; {PROSE}> src/app; echo 'f(a,b){{return a+b}}' > code.js; echo run1 > out.log
        mkdir dist; echo one > dist/bundle; echo '// DO NOT EDIT one two three four five six seven eight nine ten a b c' > made.go"
    );
    for (script, is_noticed) in [
        ("rm notes", true),
        (": > notes", true),
        ("echo generated table > notes", true),
        ("git show HEAD:src/app > src/app", true),
        ("echo more >> notes; echo other >> src/app", false),
        ("printf 'f(a, b) {\\n  return a + b;\\n}\\n' > code.js", false),
        ("echo run2 > out.log; echo two > dist/bundle; echo new > made.go", false),
        ("mv notes elsewhere", false),
        ("rm src/deep/lib", false),
        ("git add -A; git commit -qm all; rm notes", false),
    ] {
        let night = Night::after(&before);
        assert_eq!(night.opaque(script).contains("was lost"), is_noticed, "{script}");
    }
    let night = Night::after(&before);
    night.opaque(&format!("{PROSE} own"));
    for told in [night.opaque("rm own"), night.shell("rm notes"), night.shell("git checkout -q src")] {
        assert_eq!(told, "");
    }
}

#[test]
fn file_tools_and_servers_are_covered() {
    let night = Night::after("echo first > notes; echo second > other");
    let edit = json!({"file_path": night.project.join("notes"), "old_string": "first", "new_string": "new"});
    assert_eq!(night.call("Edit", edit, "echo new > notes"), "");
    sh(&night, "echo by hand > other");
    assert!(night.call("mcp__files__tidy", json!({}), "rm other").contains("other (removed)"));
    undo_fully(&night, &["notes", "other"]);
    assert_eq!(night.read("notes") + &night.read("other"), "first\nby hand\n");
}

#[test]
fn a_read_only_call_and_a_file_tool_look_at_nothing_else() {
    let night = Night::after("");
    sh(&night, "echo by hand > notes");
    night.shell("ls src");
    night.call(
        "Write",
        json!({"file_path": night.project.join("new"), "content": "abc"}),
        "printf abc > new",
    );
    assert_eq!(night.stored(), 3);
}

#[test]
fn the_store_grows_with_the_bytes_changed_and_not_with_the_calls() {
    let night = Night::after("seq 60000 > big; seq 1000 > small");
    let at_start = night.stored();
    (0..3).for_each(|_| drop(night.opaque("touch big small")));
    assert_eq!(night.stored(), at_start);
    night.opaque("echo more >> big");
    assert!(night.stored() - at_start < PART_BYTES as usize);
}

#[test]
fn what_the_limits_leave_out_is_said_once_and_in_the_review() {
    let sandbox = started("echo many/ >> .git/info/exclude; echo mine > notes");
    fs::File::create(sandbox.project.join("huge")).unwrap().set_len(CHECKPOINT_FILE_BYTES + 1).unwrap();
    fill(&sandbox, "many", IGNORED_FOLDER_FILES + 1);
    let night = Night::unstarted(sandbox);
    let told = night.event("on-event", "SessionStart", json!({})).to_string();
    assert!(told.contains("leave out ./huge, ./many"), "{told}");
    assert_eq!(night.opaque("true"), "");
    assert_eq!(night.review()["not_kept"], json!({"huge": "too_large", "many": "too_many_files"}));
    assert!(night.opaque("rm huge notes").contains("not all was kept"));
    let ran = night.tollbar(&["rewind"]);
    assert!(ran.code == Some(1) && ran.stdout.contains("skipped huge"), "{ran:?}");
    assert_eq!(night.read("notes"), "mine\n");
}

#[test]
fn a_trusted_policy_switches_them_off() {
    let night = Night::after(
        "printf '[undo]\\ncheckpoints = false\\n' > .tollbar.toml; tollbar trust; echo mine > notes",
    );
    assert_eq!((night.opaque("rm notes"), night.stored()), (String::new(), 0));
}

#[test]
fn a_full_disk_loses_no_earlier_checkpoint_and_the_next_look_catches_up() {
    let night = Night::after("echo first > notes");
    sh(&night, "seq 40000 > later");
    let event = night.event_text("PreToolUse", night.new_call("Bash", json!({"command": "gadget"})));
    let answer =
        night.run("sh", &["-c", "trap '' XFSZ; ulimit -f 64; exec pre-tool-use --format json"], event).json();
    assert!(answer["decision"] == "allow" && answer.to_string().contains("leave out ./later"), "{answer}");
    let later = night.read("later");
    night.opaque("rm notes later");
    undo_fully(&night, &["notes", "later"]);
    assert!(night.read("notes") == "first\n" && night.read("later") == later);
    assert_eq!(night.review()["not_kept"], json!({}));
}

#[test]
fn a_killed_hook_loses_no_earlier_checkpoint() {
    let night = Night::after("mkdir notes; for n in $(seq 30); do echo $n > notes/$n; done");
    let before = picture(&night);
    for delay in faults::moments(|| drop(night.opaque("echo 0 >> notes/1"))) {
        let call = night.new_call("Bash", json!({"command": "gadget"}));
        night.event("pre-tool-use", "PreToolUse", call.clone());
        sh(&night, "for f in notes/*; do echo more >> $f; done");
        if faults::kill_after(delay, &night, &["on-event"], &night.event_text("PostToolUse", call)) {
            break;
        }
    }
    night.rewind(&[]);
    assert_eq!(picture(&night), before);
}

#[test]
fn pruning_spares_what_a_journal_names() {
    let night =
        Night::after("mkdir notes; for n in $(seq 150); do echo $n > notes/$n; done; seq 100000 > big");
    let before = picture(&night);
    let prune = "touch -t 200001010000 ../.local/state/tollbar/snapshots/lock; tollbar undo --list";
    sh(&night, prune);
    night.opaque("rm -r notes big");
    sh(&night, prune);
    night.rewind(&[]);
    assert_eq!(picture(&night), before);
}

#[test]
#[ignore = "needs strace"]
fn another_process_syncs_a_checkpoint() {
    let night = Night::unstarted(started("echo mine > notes"));
    let args = ["-fy", "-o", "../trace", "-e", "trace=fsync,execve", "on-event"];
    night.run("strace", &args, night.event_text("SessionStart", json!({})));
    let trace = night.read("../trace");
    let hook = trace.split(' ').next().unwrap();
    let synced = |name| {
        trace.lines().any(|line| !line.starts_with(hook) && line.contains("fsync") && line.contains(name))
    };
    assert!(synced("/content/") && synced("journal.jsonl"), "{trace}");
}
