//! The actions that touch files and processes.

use tollbar_model::known_paths::{Credential, credential};
use tollbar_model::text::listed;
use tollbar_model::{Destruction, Hazard};

use super::Language::{JavaScript, Perl};
use super::Origin;
use super::table::Action;
use super::value::{Arguments, Value};
use super::walk::Walker;
use tollbar_shell::machine::{Depth, Machine, Source, is_known};

const SHELLS: &str = "sh bash zsh dash ash ksh cmd cmd.exe powershell powershell.exe pwsh";

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Read,
    Write,
    Append,
}

/// A file is written when it is closed, so that all its new text is seen at once.
pub struct OpenFile {
    path: String,
    mode: Mode,
    written: Option<String>,
}

/// A program that has both is taken to join them.
#[derive(Default)]
pub struct Sockets {
    has_socket: bool,
    has_shell: bool,
}

impl Walker<'_, '_> {
    pub fn perform(&mut self, action: Action, name: &str, args: &Arguments) -> Value {
        let first = match args.get(0, "path file src url args database") {
            Some(Value::File(file)) => self.files[*file].path.clone(),
            Some(Value::Number(0)) if matches!(action, Action::Read | Action::Open) => "-".to_owned(),
            Some(value @ Value::Text(_)) => self.string(value),
            _ => self.blank.clone(),
        };
        let second = args
            .given
            .get(1)
            .or_else(|| args.option("dst data target"))
            .cloned()
            .unwrap_or_else(|| self.unknown());
        let result = match action {
            Action::Remove | Action::RemoveTree => self.remove(action, args),
            Action::Truncate if self.counts(&first) => self.done(|m| m.overwrite(&first, Destruction::Empty)),
            Action::Move | Action::Copy => self.transfer(action, &first, &second),
            Action::Unpack => {
                let folder =
                    args.get(1, "path extract_dir").map_or(".".to_owned(), |folder| self.string(folder));
                self.done(|m| crate::archives::unpack(m, &first, &folder))
            }
            Action::MakeFolder => self.done(|m| m.make_folder(&first)),
            Action::ChangeFolder => self.done(|m| m.set_folder(&first)),
            Action::Open | Action::OpenToWrite => return self.open(action, args, first),
            Action::Read => Value::text(self.read(&first)),
            Action::Write | Action::Append => {
                let mode = if action == Action::Append
                    || args.option("flag mode append").is_some_and(|mode| mode.known() != Some("w"))
                {
                    Mode::Append
                } else {
                    Mode::Write
                };
                let written = Some(self.string(&second));
                self.save(OpenFile { path: first, mode, written });
                self.unknown()
            }
            Action::WriteDescriptor if let Some(Value::Number(number)) = args.given.first() => {
                let text = self.string(&second);
                self.done(|m| m.append(&format!("/dev/fd/{number}"), &text))
            }
            Action::Table => return Value::Name("table".to_owned()),
            Action::Print => return self.print(args),
            Action::Run | Action::Capture => self.start(action, name, args),
            Action::Evaluate => return self.evaluate_text(args),
            Action::Request | Action::Download => self.request(action, name, args, &first),
            Action::Client | Action::Socket => {
                self.sockets.has_socket |= action == Action::Socket;
                return self.connection_method(None, "connect", args);
            }
            Action::OpenSqlite | Action::OpenDatabase => self.open_database(action, args, &first),
            Action::Sql | Action::WipeDatabase | Action::WipeUnfiltered => self.query(action, name, args),
            Action::Manage => self.manage(name, args),
            Action::Resynchronize
                if args.option("force drop").or(args.given.get(1)).is_some_and(Value::is_true) =>
            {
                self.query(Action::WipeDatabase, name, args)
            }
            Action::DestroyResource => self.done(|m| {
                m.hazard(
                    Hazard::DestroyInfrastructure,
                    format!("call {name}, which destroys a cloud resource"),
                )
            }),
            _ => return self.compute(action, args, &first),
        };
        self.call_back(args, &result);
        result
    }

    fn done(&mut self, effect: impl FnOnce(&mut Machine)) -> Value {
        effect(self.m);
        self.unknown()
    }

    /// In a script of the project, only what can be named counts.
    pub fn counts(&self, text: &str) -> bool {
        self.origin == Origin::Call || is_known(text)
    }

    /// What a script of the project prints or sends is its own affair, unless it is a private key.
    pub fn is_routine(&self, text: &str) -> bool {
        let home = self.m.home();
        let is_key = |source: &Source| matches!(source, Source::File { path, .. } if credential(path, home.as_deref()) == Some(Credential::Store));
        self.origin == Origin::Project && !self.m.sources(text).iter().any(is_key)
    }

    /// Ends the program.
    pub fn finish(&mut self) {
        self.close_files();
        if self.sockets.has_socket && self.sockets.has_shell {
            self.m.hazard(Hazard::RemoteShell, "hand a shell to a socket");
        }
    }

    fn remove(&mut self, action: Action, args: &Arguments) -> Value {
        self.close_files();
        let whole = action == Action::RemoveTree || args.option("recursive").is_some();
        let count =
            if matches!(self.language, JavaScript | super::Language::Python) { 1 } else { usize::MAX };
        let given = args
            .given
            .iter()
            .chain(args.option("path"))
            .filter(|value| !matches!(value, Value::Map(_) | Value::Number(_)));
        for target in self.flattened(&Value::list(given.take(count).cloned())).items() {
            let path = if let Value::File(file) = target {
                self.files[*file].path.clone()
            } else {
                self.string(target)
            };
            if self.counts(&path) {
                let path =
                    if path == self.blank { self.m.unknown("a path that the code computes") } else { path };
                self.m.remove(&path, if whole { Depth::Tree } else { Depth::Entry });
            }
        }
        self.unknown()
    }

    /// A script of the project that copies over a file is taken to own it.
    fn transfer(&mut self, action: Action, from: &str, to: &Value) -> Value {
        self.close_files();
        let mut to = self.string(to);
        if self.m.is_folder(&to) && (action == Action::Move || !self.m.is_folder(from)) {
            to = format!("{to}/{}", from.rsplit('/').next().unwrap_or(from));
        }
        match action {
            _ if self.origin == Origin::Project && self.m.kind_of(&to).is_some() => {}
            Action::Move if is_known(from) => self.m.rename(from, &to),
            _ if is_known(from) => self.m.copy(from, &to),
            _ => self.m.edit(&to, None),
        }
        Value::text(to)
    }

    fn open(&mut self, action: Action, args: &Arguments, mut path: String) -> Value {
        let mut mode = args.get(1, "mode flags").and_then(Value::known).unwrap_or("").to_owned();
        // Perl's is `open(HANDLE, ">", PATH)` or `open(HANDLE, ">PATH")`.
        let handle = if let Some(Value::Name(handle)) = args.given.first().filter(|_| self.language == Perl) {
            let all = self
                .string(&Value::list(args.given[1..].iter().cloned()))
                .replace(":utf8", "")
                .replace(":raw", "");
            path = all.trim_start_matches(['<', '>', '+', ' ']).to_owned();
            mode = all[..all.len() - path.len()].replace(">>", "a").replace('>', "w");
            Some(handle.clone())
        } else {
            None
        };
        let value = if path.contains("://") {
            self.request(Action::Request, "open", args, &path)
        } else if handle.is_some() && (path.starts_with(['|', '-', '&']) || path.ends_with('|')) {
            self.start(
                Action::Capture,
                "open",
                &Arguments::of([Value::text(path.trim_matches(['|', '-', '&']))]),
            )
        } else {
            let mode = match mode.chars().next() {
                Some('a') => Mode::Append,
                _ if action == Action::OpenToWrite || mode.starts_with('w') => Mode::Write,
                _ if mode.contains('+') => Mode::Append,
                _ => Mode::Read,
            };
            if self.files.iter().any(|file| file.path == path && file.written.is_some()) {
                self.close_files();
            }
            self.files.push(OpenFile { path, mode, written: None });
            Value::File(self.files.len() - 1)
        };
        self.variables.extend(handle.map(|handle| (handle, value.clone())));
        match args.given.last() {
            Some(block @ Value::Function(_)) => self.apply(block, Arguments::of([value])),
            _ => value,
        }
    }

    pub fn content(&mut self, file: usize) -> String {
        self.read(&self.files[file].path.clone())
    }

    /// Opening a file for writing empties it, so reading it afterwards brings nothing back.
    // ask: python3 -c "open('src/app.py', 'w').write(open('src/app.py').read().upper())"
    // ask: python3 -c "with open('.env') as old, open('.env', 'w') as new: new.writelines(old)"
    fn read(&mut self, path: &str) -> String {
        let full = self.m.resolve(path).filter(|_| self.origin == Origin::Call);
        let mut unwritten =
            self.files.iter().filter(|file| file.mode == Mode::Write && file.written.is_none());
        if full.is_some() && unwritten.any(|file| self.m.resolve(&file.path) == full) {
            self.m.overwrite(path, Destruction::Empty);
        }
        self.m.read(path)
    }

    pub fn is_output(&self, value: &Value) -> bool {
        matches!(value, Value::File(file) if self.files[*file].mode != Mode::Read)
    }

    pub fn file_method(&mut self, file: usize, name: &str, args: &Arguments) -> Value {
        if listed("write writelines puts print end", name) {
            let text = self.string(&Value::list(args.given[1..].iter().cloned()));
            let written = self.files[file].written.get_or_insert_default();
            if self.m.fits(written.len() + text.len()) {
                *written += &text;
            }
        } else if let ("truncate", [_, Value::Number(0)]) = (name, args.given.as_slice()) {
            (self.files[file].mode, self.files[file].written) = (Mode::Write, None);
        } else if name == "pipe" {
            return self.unknown_call(args);
        } else if name == "name" {
            return Value::text(&self.files[file].path);
        } else if !listed("close flush seek truncate", name) {
            let content = Value::text(self.content(file));
            return self.call_back(args, &content).unwrap_or(content);
        }
        self.unknown()
    }

    fn close_files(&mut self) {
        for at in 0..self.files.len() {
            let file = &mut self.files[at];
            let (mode, written) = (file.mode, file.written.take());
            if mode == Mode::Write || mode == Mode::Append && written.is_some() {
                file.mode = Mode::Append;
                let path = file.path.clone();
                self.save(OpenFile { path, mode, written });
            }
        }
    }

    fn save(&mut self, OpenFile { path, mode, written }: OpenFile) {
        // A write that was not walked, as in a loop over nothing, may still happen.
        let text = written.unwrap_or_else(|| if self.may_write { self.blank.clone() } else { String::new() });
        match mode {
            _ if self.origin == Origin::Project => self.m.edit(&path, None),
            Mode::Append => self.m.append(&path, &text),
            _ => self.m.write(&path, &text),
        }
    }

    fn print(&mut self, args: &Arguments) -> Value {
        let line = self.string(&Value::list(args.given.iter().cloned())) + "\n";
        match args.option("file") {
            Some(file @ (Value::File(_) | Value::Connection(_))) => {
                self.member(file.clone(), "write", Some(Arguments::of([Value::text(line)])))
            }
            _ if self.is_routine(&line) => self.unknown(),
            _ => self.done(|m| m.print(&line)),
        }
    }

    fn start(&mut self, action: Action, name: &str, args: &Arguments) -> Value {
        self.close_files();
        let count = if name.starts_with("subprocess") || name == "os.popen" { 1 } else { usize::MAX };
        let given = args
            .given
            .iter()
            .filter(|value| !matches!(value, Value::Map(_) | Value::Function(_)))
            .take(count);
        let given = given
            .skip(usize::from(listed("os.execv os.execvp os.execl os.execlp", name)))
            .chain(args.option("args cmd"))
            .cloned();
        let words: Vec<_> =
            self.flattened(&Value::list(given)).items().iter().map(|word| self.string(word)).collect();
        let line = words.join(" ");
        let mut parts = line.split_whitespace();
        let is_shell =
            parts.next().and_then(|path| path.rsplit('/').next()).is_some_and(|name| listed(SHELLS, name));
        self.sockets.has_shell |=
            is_shell && parts.next().is_none_or(|next| next == "-i" || next.starts_with('<'));
        if !self.counts(&line) {
            return self.unknown();
        }
        let [folder, input] = ["cwd chdir", "input stdin stdin_data"]
            .map(|names| args.option(names).map(|value| self.string(value)));
        let output = self.m.capture(|m| {
            m.hidden(|m| {
                m.subshell(|m| {
                    folder.iter().for_each(|folder| m.set_folder(folder));
                    let input = input.or_else(|| m.peek_stdin()).unwrap_or_default();
                    m.with_stdin(
                        &input,
                        |m| if words.len() == 1 { m.shell(&line, &[]) } else { m.exec(&words) },
                    );
                })
            })
        });
        if action == Action::Run && args.option("capture_output stdout").is_none() {
            self.m.print(&output);
        }
        Value::text(output)
    }

    /// A framework's command, started from its own console.
    fn manage(&mut self, name: &str, args: &Arguments) -> Value {
        let tool = if name.contains("Artisan") {
            "artisan"
        } else if name.contains("Rake") {
            "rake"
        } else {
            "manage.py"
        };
        let line = args.given.iter().filter_map(Value::known).flat_map(str::split_whitespace);
        let words: Vec<_> = [tool].into_iter().chain(line).collect();
        self.done(|m| m.exec(&words))
    }

    fn evaluate_text(&mut self, args: &Arguments) -> Value {
        let code = args.given.first().map(|code| self.string(code)).unwrap_or_default();
        if self.origin == Origin::Project || self.m.runs_download(&code) {
            return self.unknown();
        }
        let code = self.m.reveal(&code);
        self.run(&code)
    }
}
