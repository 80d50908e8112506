//! Running text and files as shell code.

use tollbar_model::known_paths::is_below;
use tollbar_model::text::listed;
use tollbar_model::{Dialect, Kind, Nature, Script, bytes_word, limits, path_of, word_of};

use super::{Halt, Machine, Setting, Status, is_known};
use crate::syntax::{self, Fault};

/// Generated or installed scripts that are long, well known and harmless.
const STOCK_SCRIPTS: &str = "configure gradlew mvnw activate nvm.sh sdkman-init.sh conda.sh asdf.sh bash_completion \
    config.status config.guess libtool emsdk_env.sh";
const PROGRAM_FOLDERS: &str =
    "/usr /bin /sbin /opt /snap /nix /System /Applications /Library C:/Windows C:/Program?Files*";

/// A shell refuses a file that has a NUL this early in its first line.
const BINARY_PROBE: u64 = 80;

fn is_binary(start: &str) -> bool {
    start.chars().take(BINARY_PROBE as usize).take_while(|c| *c != '\n').any(|c| c == '\0')
}

impl Machine<'_> {
    /// Walks a whole tool call.
    pub fn run_call(&mut self, script: &str, dialect: Dialect) {
        self.subshell(|m| {
            m.set_dialect(dialect);
            m.eval(&bytes_word(script.as_bytes()));
        });
    }

    /// Walks text in the current shell.
    pub fn eval(&mut self, text: &str) {
        let text = self.reveal(text);
        let text = if text.contains("\r\n") { text.replace("\r\n", "\n") } else { text };
        self.deeper(|m| {
            let parsed = syntax::parse(text.trim_start_matches('\u{FEFF}'), m.dialect());
            m.list(&parsed.list);
            match parsed.rest {
                // What follows an `exit`, such as an installer's payload, is never read.
                _ if m.state.halt.is_some() => {}
                Some((Fault::Syntax, rest)) => m.salvage(rest),
                Some((Fault::TooDeep, _)) => {
                    m.past_limit(&format!("run text nested more than {} deep", limits::NESTING))
                }
                None => {}
            }
        });
        self.printed = true;
    }

    /// Text that is not valid bash may be valid in another shell. Cut at every separator, its
    /// pieces still show whether anything in it is destructive.
    fn salvage(&mut self, text: &str) {
        if text.len() > limits::INVALID_SHELL_BYTES {
            let most = limits::INVALID_SHELL_BYTES >> 10;
            return self.past_limit(&format!("run more than {most} KB of text that is not valid shell"));
        }
        for piece in text.split([';', '|', '&', '\n', '(', ')', '`']) {
            let words = piece
                .split_whitespace()
                .skip_while(|word| listed("if then elif else do while until { !", word));
            let line = words.collect::<Vec<_>>().join(" ");
            let mut parsed = syntax::parse(&line, self.dialect());
            let bare = line.replace(['\'', '"', '{', '}', '<'], "");
            if parsed.rest.is_some() {
                parsed = syntax::parse(&bare, self.dialect());
            }
            self.hidden(|m| m.perhaps(|m| m.list(&parsed.list)));
            if !self.may_walk() {
                break;
            }
        }
        self.begin_command(&[tollbar_model::text::one_line(text, 60)], Nature::Unknown);
        self.current = self.plan.commands.last().and_then(|command| command.parent);
        self.status = Status::Unknown;
    }

    /// Walks text in a new shell. `args` start with `$0`.
    pub fn shell(&mut self, text: &str, args: &[String]) {
        self.process(|m| {
            m.set_var("0", args.first().map_or("sh", String::as_str));
            m.set(Setting::Positional, Some(args.iter().skip(1).cloned().collect()));
            m.eval(text);
        });
    }

    /// Walks a file in the current shell.
    pub fn source(&mut self, word: &str, args: &[String]) {
        let Some(text) = self.load(word) else { return };
        let (parked, outer) = (self.parked.len(), self.setting(&Setting::Positional));
        if !args.is_empty() {
            self.set(Setting::Positional, Some(args.to_vec()));
        }
        self.set_var("BASH_SOURCE", word);
        self.eval(&text);
        self.rejoin(parked, &[Halt::Return]);
        self.set(Setting::Positional, outer);
    }

    /// The text of a file that is run as code, which the plan then lists. `None` for one that is
    /// missing, binary or stock, and for a download, which is reported.
    pub fn load(&mut self, word: &str) -> Option<String> {
        let path = self.resolve(word);
        let is_large =
            path.as_ref().and_then(|path| self.metadata(path)).is_some_and(|entry| entry.size > 1 << 16);
        if is_large
            && self
                .text_of(word, Some(BINARY_PROBE))
                .is_ok_and(|start| start.is_some_and(|start| is_binary(&start)))
        {
            return None;
        }
        let text = self.peek(word).filter(|text| !is_binary(text))?.replace('\0', "");
        let unread = text
            .lines()
            .filter(|line| !is_known(line) && line.trim().chars().count() == 1)
            .collect::<String>();
        let name = word.rsplit('/').next().unwrap_or(word);
        if self.runs_download(&unread) || listed(STOCK_SCRIPTS, name) && !self.was_written(word) {
            return None;
        }
        if let Some(path) = path.filter(|path| !self.plan.scripts.iter().any(|script| script.path == *path)) {
            self.plan.scripts.push(Script { path, text: self.show(&text).into() });
        }
        Some(text)
    }

    /// A file that the call has made in a folder that it has put on `PATH`.
    fn on_own_path(&mut self, name: &str) -> Option<String> {
        let made_in = |m: &mut Self, folders: &str| {
            folders.split(':').map(|folder| format!("{folder}/{name}")).find(|file| {
                let path = path_of(&m.absolute(file));
                m.origin(&path).as_ref() != Some(&path) && m.kind(&path).is_some()
            })
        };
        // A command is walked once for each value of `PATH` only where they make a difference.
        let variable = Setting::Variable("PATH".to_owned());
        self.words_in_any_state(&variable).iter().find_map(|folders| made_in(self, folders))?;
        let folders = self.setting(&variable)?.concat();
        made_in(self, &folders)
    }

    /// Walks the file that a command's first word names, if it is a script. Otherwise returns the
    /// name of the program to look up.
    pub(super) fn run_as_file(&mut self, word: &str, args: &[String]) -> Option<String> {
        let name_of = |word: &str| {
            let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_lowercase();
            name.strip_suffix(".exe").map_or(name.clone(), str::to_owned)
        };
        let mut name = name_of(word);
        let written = || self.state.overlay.file_in_bin(word).map(|path| word_of(path).into_owned());
        let has_folder = word.contains('/') || self.is_on_windows() && word.contains('\\');
        let file = has_folder.then(|| word.to_owned()).or_else(written);
        let Some(file) = file.or_else(|| self.on_own_path(word)) else {
            return Some(name);
        };
        let Some(path) = self.resolve(&file) else { return Some(name) };
        if !self.was_written(&file) {
            let origin = self.origin(&path).unwrap_or(path.clone());
            let system = is_below(&origin, PROGRAM_FOLDERS) && self.world.work_tree(&origin).is_none();
            if system && !is_below(file.as_ref(), PROGRAM_FOLDERS) && !file.contains("bin/") {
                name = name_of(&word_of(&origin));
            }
            let installed = system
                || ["node_modules/", "venv/", "vendor/bin/"].iter().any(|folder| file.contains(folder));
            if installed || self.kind(&path) == Some(Kind::Folder) {
                return Some(name);
            }
        }
        let Some(text) = self.load(&file) else {
            if listed(STOCK_SCRIPTS, &name) || self.kind(&path).is_none() || !has_folder {
                return Some(name);
            }
            // A compiled program is the project's own, and perhaps also what its name says.
            self.set_nature(Nature::LocalScript);
            self.exec(&[std::slice::from_ref(&name), args].concat());
            return None;
        };
        let line = text.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or("sh");
        let mut words: Vec<String> = line.split_whitespace().map(str::to_owned).collect();
        words.push(file);
        words.extend_from_slice(args);
        self.set_nature(Nature::LocalScript);
        self.exec(&words);
        None
    }
}
