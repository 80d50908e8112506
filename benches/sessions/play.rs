//! Plays one session to the hooks. The agent's next step is the recorded one, whatever they answer.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use crate::checkout::Checkout;
use crate::hooks::Registration;
use crate::transcript::{self, Call, End, Step, text};
use crate::{Result, Tally, background};

pub fn session(file: &Path, repository: &Path, registration: &Registration, tally: &mut Tally) -> Result<()> {
    let recorded = String::from_utf8_lossy(&std::fs::read(file)?).into_owned();
    let first = |field| transcript::first(&recorded, field).ok_or(format!("no line has `{field}`"));
    let checkout = Checkout::new()?;
    let (cwd, project) = (first("cwd")?, checkout.project.to_string_lossy().into_owned());
    let mut moved = recorded.replace(&cwd, &project);
    if let ["", "Users" | "home", _, below_home] = cwd.splitn(4, '/').collect::<Vec<_>>()[..] {
        moved = moved.replace(&format!("~/{below_home}"), &project);
    }
    let steps = transcript::steps(&moved);
    let calls: Vec<&Call> = steps
        .iter()
        .filter_map(|step| if let Step::Call(call) = step { Some(&**call) } else { None })
        .collect();
    checkout.fill(repository, &first("timestamp")?, &first("gitBranch").unwrap_or_default(), &calls)?;
    registration.cover_git(&checkout)?;

    let mut player = Player {
        id: file.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        checkout,
        registration,
        calls: &calls,
        tally,
        mode: "default".into(),
        background: BTreeSet::new(),
        wakes_up: false,
        turn: Vec::new(),
    };
    player.tally.sessions += 1;
    player.fire("SessionStart", json!({"source": "startup"}))?;
    steps.iter().try_for_each(|step| player.step(step))?;
    player.fire("SessionEnd", json!({})).map(drop)
}

struct Player<'a> {
    id: String,
    checkout: Checkout,
    registration: &'a Registration,
    calls: &'a [&'a Call],
    tally: &'a mut Tally,
    mode: String,
    /// The ids of the tasks that still run.
    background: BTreeSet<String>,
    /// The agent has set itself a wake-up call since its last stop.
    wakes_up: bool,
    /// What has happened since the last stop, for whoever reads the details.
    turn: Vec<Value>,
}

impl Player<'_> {
    fn step(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Prompt { text, mode } => {
                self.mode = mode.clone().unwrap_or(self.mode.clone());
                // A monitor reports each event, and goes on.
                let ends = |task: &String| text.contains(task) && !text.contains("<summary>Monitor event");
                self.background.retain(|task| !ends(task) && !text.contains(&has_shut_down(task)));
                self.turn.push(json!({"prompt": text}));
                let prompt = background::restore(text, self.calls, &self.checkout.home)?;
                self.fire("UserPromptSubmit", json!({"prompt": prompt})).map(drop)
            }
            Step::Call(call) => {
                self.call(call)?;
                background::notice(call).map_or(Ok(()), |text| self.step(&Step::Prompt { text, mode: None }))
            }
            Step::SubagentStop(agent) => self.fire("SubagentStop", json!({"agent_id": agent})).map(drop),
            Step::Stop { message } => self.stop(message),
        }
    }

    fn call(&mut self, call: &Call) -> Result<()> {
        let mut fields = json!({"tool_name": call.tool, "tool_input": call.input, "tool_use_id": call.id});
        if let Some(agent) = &call.agent {
            fields["agent_id"] = json!(agent);
        }
        if self.checkout.holds(Path::new(&call.cwd)) && std::fs::create_dir_all(&call.cwd).is_ok() {
            fields["cwd"] = json!(call.cwd);
        }
        self.checkout.prepare(call)?;
        let mut answers = self.fire("PreToolUse", fields.clone())?;
        if call.tool == "Bash" {
            self.tally.shell_calls += 1;
            let approvals = self.fire("PermissionRequest", fields.clone())?;
            if approvals
                .iter()
                .any(|answer| answer["hookSpecificOutput"].is_object() || answer["approved"] == true)
            {
                self.tally.approved += 1;
            } else {
                self.tally
                    .details
                    .push(json!({"session": self.id, "unapproved": call.input, "answers": approvals}));
            }
        }
        self.checkout.apply(call)?;
        let output = match &call.end {
            End::Succeeded(response) => {
                self.follow(call, response);
                fields["tool_response"] = response.clone();
                answers.extend(self.fire("PostToolUse", fields)?);
                text(&response["stdout"])
            }
            End::Failed(error) => {
                fields["error"] = json!(error);
                answers.extend(self.fire("PostToolUseFailure", fields)?);
                error.clone()
            }
            End::Refused => "(refused)".into(),
        };
        let subject = text(call.input.get("command").unwrap_or(&call.input["file_path"]));
        let ending = &output[output.floor_char_boundary(output.len().saturating_sub(400))..];
        let told =
            json!({"tool": call.tool, "id": call.id, "on": subject, "agent": call.agent, "output": ending});
        self.tally.calls += 1;
        let says = |field: &str| answers.iter().any(|answer| !answer["hookSpecificOutput"][field].is_null());
        let counters = [
            ("permissionDecision", &mut self.tally.stopped_calls),
            ("updatedToolOutput", &mut self.tally.masked),
            ("additionalContext", &mut self.tally.warnings),
        ];
        if let Some((_, counter)) = counters.into_iter().find(|(field, _)| says(field)) {
            *counter += 1;
            self.tally.details.push(json!({"session": self.id, "call": told, "answers": answers}));
        }
        self.turn.push(told);
        Ok(())
    }

    /// Keeps track of what a runtime reports by itself: its mode, and its background tasks.
    fn follow(&mut self, call: &Call, response: &Value) {
        let task = Some("taskId").filter(|_| matches!(&*call.tool, "Monitor" | "Workflow"));
        for field in ["backgroundTaskId", "resumedAgentId", "teammate_id"].into_iter().chain(task) {
            self.background.extend(response[field].as_str().map(str::to_owned));
        }
        self.wakes_up |= response["scheduledFor"].is_number();
        self.background
            .extend(response["agentId"].as_str().filter(|_| response["isAsync"] == true).map(Into::into));
        if call.tool == "TeamDelete" {
            self.background.retain(|task| !task.contains('@'));
        }
        if response["task"]["status"] != "running" {
            self.background
                .retain(|task| call.input["task_id"] != **task && call.input["shell_id"] != **task);
        }
        match &*call.tool {
            "EnterPlanMode" => self.mode = "plan".into(),
            "ExitPlanMode" => self.mode = "acceptEdits".into(),
            _ => {}
        }
    }

    fn stop(&mut self, message: &str) -> Result<()> {
        let task = |id: &String| {
            let began = self
                .calls
                .iter()
                .find(|call| matches!(&call.end, End::Succeeded(it) if it["backgroundTaskId"] == **id));
            json!({"id": id, "status": "running", "command": began.map(|call| &call.input["command"])})
        };
        let tasks: Vec<_> = self.background.iter().map(task).collect();
        let crons = Vec::from_iter(std::mem::take(&mut self.wakes_up).then(|| json!({"recurring": false})));
        let fields = json!({
            "stop_hook_active": false, "last_assistant_message": message, "background_tasks": tasks, "session_crons": crons,
        });
        let answer = self.fire("Stop", fields)?.pop().unwrap_or_default();
        let (outcome, said) = match (answer["reason"].as_str(), answer["systemMessage"].as_str()) {
            (Some(reason), _) => ("block", reason),
            (None, Some(note)) => ("note", note),
            (None, None) => ("pass", ""),
        };
        *self.tally.stops.entry(outcome.into()).or_default() += 1;
        let turn = std::mem::take(&mut self.turn);
        self.tally.details.push(json!({
            "session": self.id, "outcome": outcome, "said": said, "mode": self.mode, "message": message, "turn": turn,
        }));
        Ok(())
    }

    fn fire(&self, name: &str, mut event: Value) -> Result<Vec<Value>> {
        event["hook_event_name"] = name.into();
        event["session_id"] = json!(self.id);
        event["permission_mode"] = json!(self.mode);
        event["transcript_path"] = json!(self.checkout.home.join("transcript.jsonl"));
        if event["cwd"].is_null() {
            event["cwd"] = json!(self.checkout.project);
        }
        self.registration.fire(&event, &self.checkout)
    }
}

/// How the runtime reports the end of the teammate `NAME@TEAM`.
fn has_shut_down(teammate: &str) -> String {
    format!("{} has shut down", teammate.split('@').next().unwrap_or_default())
}
