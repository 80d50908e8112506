//! A transcript as the neutral events that hooks would have been sent, each at the line that shows it.

use std::collections::VecDeque;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{MOST_PENDING, Record, recognise};
use crate::Object;

/// Reads one transcript's lines, in order.
#[derive(Default)]
pub struct Events {
    session: String,
    first_folder: Option<PathBuf>,
    folder: Option<PathBuf>,
    branch: Option<String>,
    /// The calls that await their results.
    pending: VecDeque<Value>,
    /// What the agent said last, if it has made no call since. A prompt, or the end, shows that it stopped there.
    message: Option<String>,
}

impl Events {
    pub fn new(session: String) -> Self {
        Self { session, ..Self::default() }
    }

    pub fn read(&mut self, line: Object) -> Vec<Object> {
        let format = recognise(&line).and_then(|runtime| runtime.transcript.as_ref());
        let mut events = Vec::new();
        for record in format.map(|format| (format.read)(line)).unwrap_or_default() {
            match record {
                Record::Folder(folder) => {
                    self.first_folder.get_or_insert_with(|| folder.clone());
                    self.folder = Some(folder);
                }
                Record::Branch(branch) => self.branch = Some(branch),
                Record::Message(text) => self.message = Some(text),
                Record::Prompt(text) => {
                    events.extend(self.finish());
                    events.push(self.event("UserPromptSubmit", json!({"prompt": text})));
                }
                Record::Call(call) => {
                    let call =
                        json!({"tool_name": call.tool, "tool_input": call.input, "tool_use_id": call.id});
                    self.message = None;
                    self.pending.truncate(MOST_PENDING);
                    self.pending.push_front(call.clone());
                    events.push(self.event("PreToolUse", call));
                }
                Record::Response { id, response } => {
                    events.extend(self.result(&id, "PostToolUse", json!({"tool_response": response})));
                }
                Record::Failure { id, error, interrupted } => {
                    let fields = json!({"error": error, "is_interrupt": interrupted});
                    events.extend(self.result(&id, "PostToolUseFailure", fields));
                }
                Record::Denied { .. } | Record::Tokens { .. } => {}
            }
        }
        events
    }

    /// The stop that the lines so far end with, if they do.
    pub fn finish(&mut self) -> Option<Object> {
        let message = self.message.take()?;
        Some(self.event("Stop", json!({"last_assistant_message": message})))
    }

    fn result(&mut self, id: &str, name: &str, fields: Value) -> Option<Object> {
        let at = self.pending.iter().position(|call| call["tool_use_id"] == id)?;
        let call = self.pending.remove(at)?;
        let mut event = self.event(name, call);
        event.extend(into_object(fields));
        Some(event)
    }

    fn event(&self, name: &str, fields: Value) -> Object {
        let text =
            |folder: &Option<PathBuf>| folder.as_ref().map(|folder| folder.to_string_lossy().into_owned());
        let mut event = into_object(json!({
            "hook_event_name": name, "session_id": self.session, "cwd": text(&self.folder), "project_dir": text(&self.first_folder),
        }));
        event.extend(self.branch.as_ref().map(|branch| ("given".to_owned(), json!({"branch": branch}))));
        event.extend(into_object(fields));
        event
    }
}

fn into_object(value: Value) -> Object {
    if let Value::Object(object) = value { object } else { Object::new() }
}
