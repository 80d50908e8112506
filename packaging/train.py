#!/usr/bin/env python3
"""Plays a session through the programs on PATH, for profile-guided optimisation (`maturin build --pgo`).

The compiler then puts the code of an everyday call side by side, which spares each hook most of its page
faults. The session's commands are only judged, never run.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ROUNDS = 25
COMMANDS = [
    "ls -la docs | head",
    "cat README.md",
    "git status --short && git log --oneline -5",
    "grep -rn 'fn main' crates | head -20",
    "sed -n 1,40p Cargo.toml",
    "find docs -name '*.md' | wc -l",
    "cargo test 2>&1 | tail -n 20",
    "cd docs && npm run build",
    "python3 -m pytest -q",
    "rm -rf target node_modules",
    "git add -A && git commit -m 'Save the notes'",
    "rm -r docs",
]
CALLS: list[tuple[str, dict[str, str]]] = [
    *(("Bash", {"command": command, "description": "Work"}) for command in COMMANDS),
    ("Read", {"file_path": "README.md"}),
    ("Grep", {"pattern": "fn main", "path": "crates"}),
    ("Edit", {"file_path": "README.md", "old_string": "hook", "new_string": "program"}),
    ("Write", {"file_path": "notes.md", "content": "A line of notes.\n" * 20}),
]


def train(home: Path) -> None:
    project = home / "project"
    # One profile for each program, and not one for each of its many runs.
    profile = os.environ["LLVM_PROFILE_FILE"].replace("_%p", "")
    environment = {"HOME": str(home), "PATH": os.environ["PATH"], "LLVM_PROFILE_FILE": profile}

    def run(*words: str, stdin: str = "") -> None:
        ran = subprocess.run(
            words, input=stdin, text=True, cwd=project, env=environment, capture_output=True, check=False
        )
        # A hook that refuses a call exits with 2.
        if words[0] != "pre-tool-use" or ran.returncode != 2:
            ran.check_returncode()

    def event(name: str, **fields: object) -> str:
        return json.dumps({"hook_event_name": name, "session_id": "training", "cwd": str(project), **fields})

    def hook(program: str, line: str) -> None:
        run(program, "--runtime", "claude-code", stdin=line)

    subprocess.run(["git", "clone", "--quiet", ROOT, project], check=True)
    hook("on-event", event("SessionStart"))
    recorded = []
    for turn in range(ROUNDS):
        hook("on-event", event("UserPromptSubmit", prompt="Go on."))
        (project / "docs" / "draft.md").write_text(f"Draft {turn}\n")
        for number, (tool, tool_input) in enumerate(CALLS):
            call = {"tool_name": tool, "tool_input": tool_input, "tool_use_id": f"call-{turn}-{number}"}
            recorded.append(event("PreToolUse", **call))
            hook("pre-tool-use", recorded[-1])
            hook(
                "on-event", event("PostToolUse", **call, tool_response={"stdout": "A line of output.\n" * 9})
            )
        hook("on-stop", event("Stop", last_assistant_message="Done."))
        run("git", "add", "docs")
        run("pre-commit-secrets", "--staged")
    run("pre-commit-secrets", "crates", "docs")
    run("tollbar", "replay", "-", stdin="\n".join(recorded * 5))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        train(Path(folder).resolve())
