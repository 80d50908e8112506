//! Starts the hooks that a settings file registers.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::Result;
use crate::checkout::Checkout;

pub struct Registration {
    settings: Value,
    programs: PathBuf,
}

impl Registration {
    pub fn read(settings: &Path, programs: PathBuf) -> Result<Self> {
        Ok(Self { settings: serde_json::from_slice(&std::fs::read(settings)?)?, programs })
    }

    /// Registers git's hooks for the checkout's user, as `tollbar install --user` does.
    pub fn cover_git(&self, checkout: &Checkout) -> Result<()> {
        let ran = self.command("tollbar", checkout).args(["install", "git", "--user"]).output()?;
        if ran.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&ran.stderr).into()) }
    }

    fn command(&self, program: &str, checkout: &Checkout) -> Command {
        let mut command = Command::new(self.programs.join(program));
        command
            .current_dir(&checkout.project)
            .env_clear()
            .envs([("HOME", &checkout.home), ("CLAUDE_PROJECT_DIR", &checkout.project)])
            .envs([("PATH", "/usr/bin:/bin"), ("CLAUDE_CODE_SESSION_ATTENDED", "1")]);
        command
    }

    /// The answers of the event's hooks, but for the silent ones.
    pub fn fire(&self, event: &Value, checkout: &Checkout) -> Result<Vec<Value>> {
        let groups = self.settings["hooks"][event["hook_event_name"].as_str().unwrap_or_default()].as_array();
        let matches = |group: &&Value| {
            let tools = group["matcher"].as_str().unwrap_or("*");
            tools.split('|').any(|tool| tool == "*" || event["tool_name"] == tool)
        };
        let hooks = groups
            .into_iter()
            .flatten()
            .filter(matches)
            .filter_map(|group| group["hooks"].as_array())
            .flatten();
        let mut answers = Vec::new();
        for line in hooks.filter_map(|hook| hook["command"].as_str()) {
            let mut words = line.split(' ');
            let mut child = self
                .command(words.next().unwrap_or_default(), checkout)
                .args(words)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()?;
            child.stdin.take().ok_or("no input")?.write_all(event.to_string().as_bytes())?;
            let output = child.wait_with_output()?;
            if !output.stdout.trim_ascii().is_empty() {
                answers.push(serde_json::from_slice(&output.stdout)?);
            }
        }
        Ok(answers)
    }
}
