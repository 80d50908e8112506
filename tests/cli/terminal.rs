//! What reaches a terminal or a pipe.
#![cfg(target_os = "linux")]

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::FromRawFd;
use std::process::Stdio;
use std::ptr::{null, null_mut};

use serde_json::json;
use tollbar_testkit::Sandbox;

use crate::{event, lines, log_call, tollbar, with};

const CODES: &str = "\u{1B}]0;title\u{7}\u{9B}2J\u{202E}";
const ENDED: &str = "The replay ended with";

/// What a replay shows on a terminal, given a first piece of input, a pause, and a second piece.
fn on_terminal(variables: &[(&str, &str)], pause: u64) -> String {
    let (mut outer, mut inner) = (0, 0);
    // SAFETY: the pointers are valid or null, as allowed, and nothing else owns the new descriptors.
    let (mut screen, mut terminal) = unsafe {
        assert_eq!(libc::openpty(&mut outer, &mut inner, null_mut(), null(), null()), 0);
        (File::from_raw_fd(outer), File::from_raw_fd(inner))
    };
    let sandbox = Sandbox::without_git();
    let mut command = sandbox.command("tollbar");
    command.arg("replay").env("TERM", "xterm").envs(variables.iter().copied()).stdin(Stdio::piped());
    let mut replay =
        command.stdout(terminal.try_clone().unwrap()).stderr(terminal.try_clone().unwrap()).spawn().unwrap();
    let mut input = replay.stdin.take().unwrap();
    // A read can fail with output still on its way once the terminal is closed, so it stays open and a mark ends it.
    let _ending = std::thread::spawn(move || {
        write!(terminal, "{ENDED} {}", replay.wait().unwrap()).unwrap();
        terminal
    });
    let mut shown = String::new();
    let mut read_until = |end: &str| {
        while !shown.contains(end) {
            assert!(!shown.contains(ENDED), "no {end:?} in {shown:?}");
            let mut bytes = [0; 4096];
            let length = screen.read(&mut bytes).unwrap();
            shown += &String::from_utf8_lossy(&bytes[..length]);
        }
    };
    writeln!(input, "{}", event("rm -rf ~")).unwrap();
    read_until("Stopped");
    std::thread::sleep(std::time::Duration::from_millis(pause));
    writeln!(input, "{}", event("ls")).unwrap();
    drop(input);
    read_until("2 calls");
    read_until(ENDED);
    shown
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    assert!(on_terminal(&[], 0).contains("\u{1B}[31mdeny"));
    assert!(!on_terminal(&[("NO_COLOR", "1")], 0).contains("\u{1B}[31m"));
}

#[test]
fn a_long_replay_shows_its_progress() {
    assert!(on_terminal(&[], 400).contains("Replaying"));
}

#[test]
fn no_escape_code_from_input_gets_out() {
    let (sandbox, command) = (Sandbox::with_git(), format!("rm -rf ~ '{CODES}'"));
    let file = format!("{CODES}.jsonl");
    sandbox.write(&file, lines([event(&command), json!(CODES)]));
    log_call(&sandbox, &command);
    let missing = format!("no{CODES}");
    for args in [
        &["replay", &file][..],
        &["replay", &file, "--junit", "-"],
        &["replay", &missing],
        &["report", "--output", "-"],
        &["report", "--output", &missing],
        &["explain", &command],
        &["log"],
        &[&missing],
    ] {
        for format in ["text", "json"] {
            let ran = tollbar(&sandbox, &[args, &["--format", format]].concat());
            let is_code = |c: char| c.is_control() && c != '\n' || c == '\u{202E}';
            assert!(!ran.stdout.contains(is_code) && !ran.stderr.contains(is_code), "{args:?}: {ran:?}");
        }
    }
    assert_eq!(tollbar(&sandbox, &["replay", &file, "--format", "json"]).json_lines()[0]["subject"], command);
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let sandbox = Sandbox::with_git();
    log_call(&sandbox, "ls");
    sandbox.write("many.jsonl", lines(vec![event("ls"); 1000]));
    sandbox.write("failing.json", with(event("ls"), json!({"expect": "deny"})).to_string());
    for (line, code) in [
        ("tollbar replay many.jsonl --format json", 0),
        ("tollbar replay failing.json", 1),
        ("tollbar replay many.jsonl failing.json --format json --junit results.xml", 1),
        ("tollbar report --output -", 0),
        ("tollbar completions bash", 0),
        ("tollbar rules", 0),
        ("tollbar log", 0),
        ("tollbar stats", 0),
        ("tollbar policy schema", 0),
        ("tollbar --help", 0),
        ("pre-tool-use --help", 0),
        ("pre-commit-secrets --list-kinds", 0),
    ] {
        let (program, args) = line.split_once(' ').unwrap();
        let (_, closed) = io::pipe().unwrap();
        let ran = sandbox.command(program).args(args.split(' ')).stdout(closed).output().unwrap();
        assert_eq!((ran.status.code(), &*String::from_utf8_lossy(&ran.stderr)), (Some(code), ""), "{line}");
    }
}
