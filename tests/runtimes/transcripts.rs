//! Transcripts that the real runtimes wrote, cut down to the lines that matter.

use serde_json::json;
use tollbar_model::TranscriptEntry;
use tollbar_runtimes::transcript::{Tally, Transcript};
use tollbar_testkit::Sandbox;

/// The prompts and calls, and the sum of the tokens.
fn read(text: &str) -> (Vec<String>, u64) {
    let (mut entries, mut total) = (Vec::new(), 0);
    for entry in Transcript::new(text.as_bytes()) {
        match entry {
            TranscriptEntry::Prompt(_) => entries.push("Prompt".into()),
            TranscriptEntry::Tokens(tokens) => total += tokens,
            TranscriptEntry::Call { call, result: None, .. } => {
                entries.push(format!("{} => none", crate::describe(&call)))
            }
            TranscriptEntry::Call { call, result: Some(result), cwd, at } => {
                assert_eq!(at.is_some(), cwd.is_some());
                let folder = cwd.filter(|cwd| cwd.ends_with("src")).map_or("", |_| "in src: ");
                entries.push(format!("{folder}{}", crate::describe_outcome(&call, &result)));
            }
        }
    }
    (entries, total)
}

const START: [&str; 4] = [
    "Prompt",
    r#"Posix: echo out; echo err >&2 => Succeeded "out\nerr""#,
    r#"Posix: echo "1 failed"; exit 3 => Failed { exit_code: Some(3) } "1 failed""#,
    "Posix: echo DENYME => none",
];

#[test]
fn claude_code() {
    let (entries, tokens) = read(include_str!("recorded/claude-code.transcript.jsonl"));
    assert_eq!(entries, [&START[..], &["in src: task 1 [ ] a => Succeeded"]].concat());
    assert_eq!(tokens, 6 * 110);
}

#[test]
fn codex() {
    let (entries, tokens) = read(include_str!("recorded/codex.transcript.jsonl"));
    let rest = [
        r#"in src: Posix: pwd => Succeeded "/home/dev/project/src""#,
        r#"edit src/app.py "print(\"one\")\n">"print(\"two\")\n"; write notes.txt "text\n" => Succeeded"#,
        "Posix: sleep 2; echo late => Background",
    ];
    assert_eq!(entries, [&START[..], &rest].concat());
    assert_eq!(tokens, 8 * 110);
}

fn reply(id: &str, tokens: u64) -> String {
    let call = json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": "npm test"}});
    json!({"type": "assistant", "message": {"id": id, "usage": {"input_tokens": tokens}, "content": [call]}})
        .to_string()
}

#[test]
fn a_huge_line_keeps_both_ends_of_its_output() {
    let output = format!("first\n{}last", "é\"\\\u{1}😀".repeat(250_000));
    let result = json!({"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "a", "content": output}]}});
    let text = format!("{}\n{result}\n{{broken\n{}\n", reply("a", 1), reply("b", 1));
    let mut transcript = Transcript::new(text.as_bytes());
    let Some(TranscriptEntry::Call { result: Some(result), .. }) = transcript.nth(1) else {
        panic!("no result")
    };
    assert!(
        result.output.starts_with("first\né")
            && result.output.ends_with("😀last")
            && result.output.len() < 200_000
    );
    assert_eq!((transcript.by_ref().count(), transcript.take_damaged()), (2, vec![3]));
}

#[test]
fn a_crowded_field_is_passed_over_and_the_rest_is_read() {
    let content = json!([{"type": "tool_result", "tool_use_id": "a", "content": "brief"}]);
    let rows = json!({"stdout": "crowded", "rows": vec![json!({"n": 0}); 30_000]});
    let result = json!({"type": "user", "message": {"content": content}, "toolUseResult": rows});
    assert_eq!(read(&format!("{}\n{result}", reply("a", 1))).0, [r#"Posix: npm test => Succeeded "brief""#]);
}

#[test]
fn a_tally_counts_each_reply_once_however_the_file_grows() {
    let (sandbox, mut tally) = (Sandbox::without_git(), Tally::default());
    let text =
        [reply("a", 100), reply("a", 100), reply("b", 20), reply("b", 25), reply("c", 3)].join("\n") + "\n";
    for length in (0..text.len()).step_by(7).chain([text.len()]) {
        tally.update(&sandbox.write("transcript.jsonl", &text[..length])).unwrap();
    }
    assert_eq!(tally.tokens, 128);
}
