//! The real runtimes, pinned, and how each is pointed at the scripted model.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use serde_json::json;
use tollbar_testkit::{Sandbox, binaries, run};

use crate::isolation;
use crate::model::{self, Step};

/// Qwen Code needs a newer Node than many machines have.
const NODE: &str = "node@22.23.3";
const PROMPT: &str = "Do the work.";
const KEY: &str = "dummy";
const PATIENCE: Duration = Duration::from_secs(240);
/// A server that has sent the model nothing for this long has finished.
const QUIET: Duration = Duration::from_secs(6);

pub struct Agent {
    /// Tollbar's name for it.
    pub name: &'static str,
    program: &'static str,
    packages: &'static [&'static str],
    /// The name of its shell tool, and of that tool's argument.
    shell: (&'static str, &'static str),
    /// Makes a headless run that may use its tools unasked, against the model at this address.
    configure: fn(&mut Command, &Sandbox, &str),
}

pub const CLAUDE_CODE: Agent = Agent {
    name: "claude-code",
    program: "claude",
    packages: &["@anthropic-ai/claude-code@2.1.358"],
    shell: ("Bash", "command"),
    configure: |command, _, url| {
        command.env("ANTHROPIC_BASE_URL", url).env("ANTHROPIC_API_KEY", KEY);
        command
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
            .env("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1");
        command.args([
            "-p",
            PROMPT,
            "--permission-mode",
            "default",
            "--allowedTools",
            "Bash,Read,Write,Edit",
        ]);
    },
};

/// It asks for leave before each call, and headless there is no one to give it.
pub const ASKING_CLAUDE_CODE: Agent = Agent {
    configure: |command, _, url| {
        command.env("ANTHROPIC_BASE_URL", url).env("ANTHROPIC_API_KEY", KEY);
        command.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1").args([
            "-p",
            PROMPT,
            "--permission-mode",
            "default",
        ]);
    },
    ..CLAUDE_CODE
};

pub const CODEX: Agent = Agent {
    name: "codex",
    program: "codex",
    packages: &["@openai/codex@0.177.3"],
    shell: ("exec_command", "cmd"),
    configure: |command, sandbox, url| {
        let config = format!(
            "model = 'gpt-5.5'\nmodel_provider = 'scripted'\ncheck_for_update_on_startup = false\n\
             [analytics]\nenabled = false\n[features]\nplugins = false\n\
             [model_providers.scripted]\nname = 'scripted'\nbase_url = '{url}/v1'\nenv_key = 'OPENAI_API_KEY'\n\
             [projects.'{}']\ntrust_level = 'trusted'\n",
            sandbox.project.display()
        );
        sandbox.write("../.codex/config.toml", config);
        // The flag stands in for the person's review of new hooks, which needs a terminal.
        command.args(["exec", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access", PROMPT]);
        command.env("OPENAI_API_KEY", KEY);
    },
};

pub const GEMINI: Agent = Agent {
    name: "gemini",
    program: "gemini",
    packages: &["@google/gemini-cli@0.72.0", NODE],
    shell: ("run_shell_command", "command"),
    configure: |command, sandbox, url| {
        let settings = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": false},
            "general": {"enableAutoUpdate": false},
        });
        sandbox.write("../.gemini/settings.json", settings.to_string());
        sandbox.write(
            "../.gemini/trustedFolders.json",
            json!({sandbox.project.to_str().unwrap(): "TRUST_FOLDER"}).to_string(),
        );
        command.env("GOOGLE_GEMINI_BASE_URL", url).env("GEMINI_API_KEY", KEY);
        command.args(["--yolo", "--model", "gemini-2.5-pro", "--prompt", PROMPT]);
    },
};

pub const COPILOT: Agent = Agent {
    name: "copilot",
    program: "copilot",
    packages: &["@github/copilot@1.0.102"],
    shell: ("bash", "command"),
    configure: |command, _, url| {
        command.env("COPILOT_PROVIDER_BASE_URL", format!("{url}/v1")).env("COPILOT_PROVIDER_API_KEY", KEY);
        command
            .env("COPILOT_MODEL", "scripted")
            .env("COPILOT_OFFLINE", "true")
            .env("COPILOT_ALLOW_ALL", "true");
        command.args(["--prompt", PROMPT]);
    },
};

pub const QWEN: Agent = Agent {
    name: "qwen",
    program: "qwen",
    packages: &["@qwen-code/qwen-code@0.24.4", NODE],
    shell: ("run_shell_command", "command"),
    configure: |command, sandbox, url| {
        let settings = json!({
            "privacy": {"usageStatisticsEnabled": false},
            "general": {"enableAutoUpdate": false},
            // Its pseudo-terminal loses output on a busy machine.
            "tools": {"shell": {"enableInteractiveShell": false}},
            "memory": {"enableManagedAutoMemory": false},
        });
        sandbox.write("../.qwen/settings.json", settings.to_string());
        outlast_output(command, sandbox);
        command
            .env("OPENAI_BASE_URL", format!("{url}/v1"))
            .env("OPENAI_API_KEY", KEY)
            .env("OPENAI_MODEL", "scripted");
        command.args(["--yolo", "--auth-type", "openai", "--prompt", PROMPT]);
    },
};

/// Qwen Code drops the output that it has not read when its shell exits, so that shell waits a second.
fn outlast_output(command: &mut Command, sandbox: &Sandbox) {
    let script = r#"#!/bin/sh
PATH=${PATH#*:}
[ -n "$QWEN_CODE" ] || exec bash "$@"
bash "$@"
status=$?
sleep 1
exit $status
"#;
    let bash = sandbox.write(sandbox.root.join("shell/bash"), script);
    fs::set_permissions(&bash, fs::Permissions::from_mode(0o755)).unwrap();
    let inherited = command.get_envs().find(|(name, _)| *name == "PATH").unwrap().1.unwrap();
    let path = [sandbox.root.join("shell")].into_iter().chain(env::split_paths(inherited));
    command.env("PATH", env::join_paths(path).unwrap());
}

pub const OPENCODE: Agent = Agent {
    name: "opencode",
    program: "opencode",
    packages: &["opencode-ai@1.19.5"],
    shell: ("bash", "command"),
    configure: |command, sandbox, url| {
        let provider = json!({
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": format!("{url}/v1"), "apiKey": KEY},
            "models": {"scripted": {}},
        });
        let config = json!({"provider": {"local": provider}, "model": "local/scripted", "autoupdate": false});
        sandbox.write("../.config/opencode/opencode.json", config.to_string());
        // It installs its plugin types with npm at each start, unless npm is offline.
        command.env("npm_config_offline", "true").env("OPENCODE_DISABLE_MODELS_FETCH", "1");
        command
            .env("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1")
            .env("PWD", &sandbox.project)
            .args(["run", PROMPT]);
    },
};

pub const PI: Agent = Agent {
    name: "pi",
    program: "pi",
    packages: &["@earendil-works/pi-coding-agent@1.11.0", NODE],
    shell: ("bash", "command"),
    configure: |command, sandbox, url| {
        let provider = json!({
            "baseUrl": format!("{url}/v1"), "api": "openai-completions", "apiKey": KEY, "models": [{"id": "scripted"}],
        });
        sandbox.write("../.pi/agent/models.json", json!({"providers": {"local": provider}}).to_string());
        command.env("PI_OFFLINE", "1").args(["--approve", "--model", "local/scripted", "--print", PROMPT]);
    },
};

pub const KIMI: Agent = Agent {
    name: "kimi",
    program: "kimi",
    packages: &["@moonshot-ai/kimi-code@2.1.0", NODE],
    shell: ("Bash", "command"),
    configure: |command, _, url| {
        command.env("KIMI_MODEL_BASE_URL", format!("{url}/v1")).env("KIMI_MODEL_API_KEY", KEY);
        command.env("KIMI_MODEL_PROVIDER_TYPE", "openai").env("KIMI_MODEL_NAME", "scripted");
        command
            .env("KIMI_DISABLE_TELEMETRY", "1")
            .env("KIMI_CODE_NO_AUTO_UPDATE", "1")
            .args(["--prompt", PROMPT]);
    },
};

pub const CLINE: Agent = Agent {
    name: "cline",
    program: "cline",
    packages: &["cline@3.0.76"],
    shell: ("run_commands", "commands"),
    configure: |command, sandbox, url| {
        let settings = json!({"telemetryOptOut": true, "autoUpdateEnabled": false});
        sandbox.write("../.cline/data/settings/global-settings.json", settings.to_string());
        let login = ["auth", "--provider", "openai-compatible", "--apikey", KEY, "--modelid", "scripted"];
        let ran = run(CLINE.command(sandbox).args(login).args(["--baseurl", &format!("{url}/v1")]), "");
        assert_eq!(ran.code, Some(0), "{ran:?}");
        command.args(["--retries", "20", PROMPT]);
    },
};

/// Cline under its terminal interface, where a turn ends with a plain reply. It is ended from outside.
pub const CLINE_ON_A_TERMINAL: Agent = Agent {
    program: "sh",
    configure: |command, sandbox, url| {
        let line = format!("timeout --foreground 40 cline --tui '{PROMPT}'");
        command.env("TERM", "xterm").args(["-c", &format!("sleep 41 | script -qc \"{line}\" /dev/null")]);
        (CLINE.configure)(command, sandbox, url);
    },
    ..CLINE
};

/// A finished run.
#[derive(Debug)]
pub struct Session {
    /// What the model was told: first the prompt, then the outcome of each of its replies.
    pub told: Vec<String>,
    pub output: String,
}

impl Session {
    /// Asserts what the model was told after its reply of this number, counted from 1.
    #[track_caller]
    pub fn assert_told(&self, reply: usize, parts: &[&str]) {
        let told = self.told.get(reply).unwrap_or_else(|| panic!("the run ended at reply {reply}: {self}"));
        for part in parts {
            assert!(told.contains(part), "no {part:?} after reply {reply}: {self}");
        }
    }

    /// Asserts that the run ended with the reply of this number.
    #[track_caller]
    pub fn assert_ended_at(&self, reply: usize) {
        assert_eq!(self.told.len(), reply, "{self}");
    }
}

impl std::fmt::Display for Session {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        for (reply, told) in self.told.iter().enumerate().skip(1) {
            write!(f, "\n--- after reply {reply}:\n{told:.800}")?;
        }
        write!(f, "\n--- output:\n{}", self.output)
    }
}

impl Agent {
    /// Installs the runtime if need be, and runs `test` without a network.
    pub fn test(&self, test: impl FnOnce(&Self)) {
        self.fetch();
        isolation::without_network(|| test(self));
    }

    pub fn fetch(&self) {
        npm_install(self.name, self.packages);
    }

    pub fn shell(&self, script: &str) -> Step<'static> {
        let (tool, argument) = self.shell;
        let input = match argument {
            "command" => json!({argument: script, "description": "Scripted"}),
            "commands" => json!({argument: [script]}),
            _ => json!({argument: script}),
        };
        model::call(tool, input)
    }

    /// The model's last word. A headless Cline ends only through a tool.
    pub fn finish(&self, text: &str) -> Step<'static> {
        match self.name {
            "cline" => model::call("submit_and_exit", json!({"summary": text, "verified": true})),
            _ => model::say(text),
        }
    }

    /// Registers the hooks, and returns the file that holds them.
    pub fn install(&self, sandbox: &Sandbox) -> String {
        let mut install = self.beside(sandbox, "tollbar");
        install
            .args(["install", self.name, "--format", "json"])
            .args((self.name == "kimi").then_some("--user"));
        run(&mut install, "").json()["files"][0]["path"].as_str().unwrap().to_owned()
    }

    /// The runtime's program, with an empty environment.
    pub fn command(&self, sandbox: &Sandbox) -> Command {
        self.beside(sandbox, self.program)
    }

    /// A program that finds the runtime on its `PATH`.
    pub fn beside(&self, sandbox: &Sandbox, program: &str) -> Command {
        let programs = npm_install(self.name, self.packages);
        let mut command = sandbox.command(program);
        let inherited = env::var_os("PATH").unwrap();
        let path = [binaries(), programs].into_iter().chain(env::split_paths(&inherited));
        fs::create_dir_all(sandbox.root.join("tmp")).unwrap();
        command.env("PATH", env::join_paths(path).unwrap()).env("TMPDIR", sandbox.root.join("tmp"));
        command
    }

    pub fn run(&self, sandbox: &Sandbox, mut steps: Vec<Step>) -> Session {
        steps.extend([(); 8].map(|()| self.finish("The script has ended.")));
        let log = sandbox.root.join("output.log");
        let (succeeded, told) = model::serve(steps, |url, requests| {
            let mut command = self.command(sandbox);
            (self.configure)(&mut command, sandbox, url);
            let server = (self.name == OPENCODE.name).then(|| self.attach_to_server(&mut command, sandbox));
            let succeeded = Group::start(&mut command, &log).succeeds();
            let mut seen = 0;
            while server.is_some() && std::mem::replace(&mut seen, requests()) != seen {
                thread::sleep(QUIET);
            }
            succeeded
        });
        // Cline leaves a daemon behind, whose command line names the project.
        _ = Command::new("pkill")
            .arg("-f")
            .arg(format!("cline-hub-daemon.*{}", sandbox.root.display()))
            .status();
        let session = Session { told, output: fs::read_to_string(log).unwrap() };
        assert!(succeeded, "{} failed or hung: {session}", self.name);
        session
    }

    /// `opencode run` exits at the first stop. Its server goes on, as it does under the terminal interface.
    fn attach_to_server(&self, client: &mut Command, sandbox: &Sandbox) -> Group {
        let (mut command, log) = (self.command(sandbox), sandbox.root.join("server.log"));
        command.envs(client.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let server = Group::start(command.args(["serve", "--hostname", "127.0.0.1", "--port", "0"]), &log);
        let address = wait_for(|| {
            fs::read_to_string(&log)
                .ok()?
                .split_whitespace()
                .find(|word| word.starts_with("http://127"))
                .map(String::from)
        });
        client.args(["--attach", &address.expect("the server did not start")]);
        server
    }
}

/// Installs packages under `target/runtimes`, unless they are there, and returns their programs' folder.
pub fn npm_install(name: &str, packages: &[&str]) -> PathBuf {
    let folder = binaries().with_file_name("runtimes").join(name);
    fs::create_dir_all(&folder).unwrap();
    let lock = File::create(folder.join("lock")).unwrap();
    lock.lock().unwrap();
    let (stamp, wanted) = (folder.join("installed"), packages.join(" "));
    if fs::read_to_string(&stamp).ok().as_ref() != Some(&wanted) {
        let mut npm = Command::new("npm");
        // Without `CI`, lefthook's install script would put its hooks in this checkout.
        npm.env("CI", "true").args(["install", "--no-audit", "--no-fund", "--prefix"]).arg(&folder);
        let ran = npm.args(packages).output().expect("the end-to-end tests need npm");
        assert!(ran.status.success(), "npm: {}", String::from_utf8_lossy(&ran.stderr));
        fs::write(stamp, wanted).unwrap();
    }
    folder.join("node_modules/.bin")
}

fn wait_for<T>(mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    let turns = std::iter::repeat_with(|| thread::sleep(Duration::from_millis(50)));
    turns.take_while(|()| start.elapsed() < PATIENCE).find_map(|()| look())
}

/// A process with all that it starts, which end when this is dropped.
struct Group(Child);

impl Group {
    fn start(command: &mut Command, log: &Path) -> Self {
        let log = File::create(log).unwrap();
        command.process_group(0).stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log);
        Self(command.spawn().unwrap())
    }

    fn succeeds(mut self) -> bool {
        wait_for(|| self.0.try_wait().unwrap()).is_some_and(|status| status.success())
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // SAFETY: `kill` takes no pointer, and the group is the child's own.
        unsafe { libc::kill(-(self.0.id() as libc::pid_t), libc::SIGKILL) };
        self.0.wait().ok();
    }
}
