//! The changed files that no test can load.

use tollbar_model::text::listed;

use super::suite::inside;
use super::{Check, Detector, Suite, pytest, script_reach};
use crate::files::{self, Family};
use crate::outline::lines;

/// These may start a script as a part of the tests.
const TASK_FILES: &str = "package.json pyproject.toml tox.ini Makefile justfile Taskfile.yml mise.toml";

/// Frameworks and build tools read these without being told.
const CONVENTIONAL_FOLDERS: &str = "src app lib config conf resources res assets public static templates views locale locales \
    i18n db migrations prisma priv proto content data gradle patches vendor requirements";

/// How code names a folder, which `*` stands for. The last two are Go's `embed`.
const FOLDER_MENTIONS: [&str; 7] = ["*/", "\"*\"", "'*'", "/*\"", "/*'", "embed *", "all:*"];

/// With one of these, a test may build a Go program.
const STARTS_GO: [&str; 8] = [
    "Command(\"go\"",
    "ctx, \"go\"",
    "\"go\", \"build",
    "\"go\", \"run",
    "\"go\", \"install",
    "go build",
    "go run",
    "testscript",
];

impl Suite<'_> {
    /// Whether no test can load the file. That is said of a script or a tool's settings that no source file
    /// names, of a Go program without tests, of a deployment, and of JavaScript and TypeScript that no test imports.
    pub fn is_out_of_reach(&self, changed: &str, detector: &Detector) -> bool {
        let reached = || script_reach::reached(self.sources()?, &|path| self.read(path));
        let name = files::name(changed);
        (!files::belongs_to_tests(changed) || self.is_script_unknown_to_runner(changed, detector))
            && files::bears_on_tests(changed)
            && self.tree.absolute(changed).is_file()
            && match Family::of(changed) {
                Some(Family::JavaScript) => {
                    self.imported.get_or_init(reached).as_ref().is_some_and(|all| !all.contains(changed))
                }
                None if let Some(marks) = files::deployment_marks(changed) => {
                    !marks.split(' ').any(|mark| self.mentions(mark))
                }
                None if files::is_task_file(changed) => self.is_bypassed_by_checks(changed, detector),
                None if files::is_hidden_setting(changed) => !self.is_named_by_source(changed, &[name]),
                None if files::is_foreign_setting(changed) && self.is_unread_setting(changed, detector) => {
                    true
                }
                None if let Some(folder) = self.folder_apart(changed, detector) => {
                    let paths = FOLDER_MENTIONS.map(|form| form.replace('*', folder));
                    let lies_above = |check: &Check| !files::is_within(&check.folder, folder);
                    detector.for_files(&[changed]).iter().all(lies_above)
                        && !self.is_named_by_source(changed, &paths.each_ref().map(String::as_str))
                }
                // The suite's size is asked last, since that takes a walk through the project.
                Some(Family::Go) => self.is_untested_program(changed) && !self.is_small(),
                Some(Family::Python) if self.is_unknown_to_pytest(changed, detector) => true,
                _ if !files::stands_alone(changed) && !files::belongs_to_tests(changed)
                    || self.is_small() =>
                {
                    false
                }
                // A task file may name it, since these runners do not go through one.
                _ if self.is_script_unknown_to_runner(changed, detector) => {
                    !self.is_named_by_source(changed, &[name])
                }
                _ => !self.is_named_elsewhere(changed),
            }
    }

    /// Whether a test names a document or an image by its path. At the root, and in hidden folders, such
    /// names mostly belong to the projects that tests make up.
    pub fn is_read_by_test(&self, path: &str) -> bool {
        let is_distinct =
            path.contains('/') && !path.starts_with('.') && !files::stem(path).eq_ignore_ascii_case("readme");
        let spellings = ["\"*\"", "'*'", "/*\"", "/*'"].map(|form| form.replace('*', path));
        is_distinct && self.mentions(path) && spellings.iter().any(|spelling| self.mentions(spelling))
    }

    /// A shell script in a project whose runner starts none by itself.
    fn is_script_unknown_to_runner(&self, file: &str, detector: &Detector) -> bool {
        let starts_no_script =
            |check: &Check| matches!(check.family, Family::Python | Family::Go | Family::Rust);
        files::extension(file) == "sh"
            && !files::is_fixture_folder(file)
            && Some(detector.for_files(&[file]))
                .is_some_and(|all| !all.is_empty() && all.iter().all(starts_no_script))
            && !["*.sh", "\".sh\"", "\"sh\"", "'.sh'"].iter().any(|any| self.mentions(any))
    }

    /// Whether it lies beside the manifest of a larger project, and neither that nor any code names it.
    fn is_unread_setting(&self, file: &str, detector: &Detector) -> bool {
        let is_beside = |check: &Check| {
            files::parent(file) == Some(&check.folder)
                && matches!(check.family, Family::Rust | Family::Go | Family::Python | Family::JavaScript)
                && TASK_FILES.split(' ').all(|name| {
                    self.read(&inside(check, name)).is_none_or(|text| !text.contains(files::name(file)))
                })
        };
        let (stem, any) = (files::stem(file), format!("*.{}", files::extension(file)));
        let names = [files::name(file), &format!("\"{stem}\""), &format!("'{stem}'"), &format!("/{stem}")];
        let checks = detector.for_files(&[file]);
        !checks.is_empty()
            && checks.iter().all(is_beside)
            && self.has_much_code()
            && !self.mentions(&any)
            && !self.is_named_by_source(file, &names)
    }

    /// The file's top folder, if that holds a deployment, or no code for its checks and nothing that a framework looks for.
    fn folder_apart<'p>(&self, file: &'p str, detector: &Detector) -> Option<&'p str> {
        let (top, _) = file.split_once('/')?;
        let holds_code = |all: &[String]| {
            let checks = detector.for_files(&[file]);
            let is_checked = |family: Family| {
                family != Family::Any
                    && (family.is_linked_into_others()
                        || checks.iter().any(|check| check.family.suits(family)))
            };
            all.iter().any(|path| files::is_within(path, top) && Family::of(path).is_some_and(is_checked))
        };
        let is_apart = || {
            (files::is_data(file) || listed("html tmpl template", &files::extension(file)))
                && !top.starts_with('.')
                && !listed(CONVENTIONAL_FOLDERS, &top.to_lowercase())
                && self.has_much_code()
                && !self.sources().is_none_or(holds_code)
        };
        files::deployment_folder(file).or_else(|| is_apart().then_some(top))
    }

    /// Whether the project has no Python tests, or the file is a script outside any package that nothing names.
    fn is_unknown_to_pytest(&self, file: &str, detector: &Detector) -> bool {
        let finds_others = |check: &Check| {
            let mut settings = pytest::SETTINGS.split(' ').filter_map(|name| self.read(&inside(check, name)));
            check.family != Family::Python
                || settings.any(|text| text.contains("doctest") || text.contains("python_files"))
        };
        let is_script = || {
            !self.tree.absolute(file).with_file_name("__init__.py").exists()
                && self.read(file).is_some_and(|text| text.contains("__main__"))
                && !self.is_small()
                && !self.is_named_elsewhere(file)
                && files::parent(file)
                    .is_none_or(|folder| folder.is_empty() || !self.mentions(files::name(folder)))
        };
        let checks = detector.for_files(&[file]);
        // A folder of tests spares a walk through the project.
        let has_test_folder = |check: &Check| {
            ["tests", "test"].iter().any(|name| self.tree.absolute(&inside(check, name)).is_dir())
        };
        (is_script() || !checks.iter().any(has_test_folder) && self.lacks_tests_in(Family::Python))
            && !checks.iter().any(finds_others)
    }

    /// Whether the checks around a task file start their runner without it. A package's script may start anything.
    fn is_bypassed_by_checks(&self, file: &str, detector: &Detector) -> bool {
        let checks = detector.for_files(&[file]);
        let may_start_it = |check: &Check| match check.family {
            Family::JavaScript => self
                .read(&inside(check, "package.json"))
                .is_none_or(|text| ["make ", "just ", "task "].iter().any(|call| text.contains(call))),
            family => family == Family::Any,
        };
        !checks.is_empty()
            && !checks.iter().any(may_start_it)
            && !self.is_named_by_source(file, &["\"make\"", "'make'", files::name(file)])
    }

    /// Go's `main` package cannot be imported, so only its own tests run it, or those that build it.
    fn is_untested_program(&self, file: &str) -> bool {
        self.read(file).is_some_and(|text| text.lines().any(|line| line.trim_end() == "package main"))
            && !self.test_files().keys().any(|test| files::parent(test) == files::parent(file))
            && !STARTS_GO.iter().any(|call| self.mentions(call))
    }

    fn is_named_elsewhere(&self, file: &str) -> bool {
        let name =
            if listed("py rb", &files::extension(file)) { files::stem(file) } else { files::name(file) };
        let mut task_files = TASK_FILES.split(' ').filter(|name| self.tree.absolute(name).is_file());
        task_files.any(|other| self.read(other).is_none_or(|text| text.contains(name)))
            || self.is_named_by_source(file, &[name])
    }

    /// Whether a source file may hold one of the names. Scripts that stand alone do not count.
    fn is_named_by_source(&self, file: &str, names: &[&str]) -> bool {
        // A comment or a link loads nothing.
        let is_in = |code: &str| names.iter().any(|name| code.contains(name));
        let is_in_code = |path, text: &str| {
            lines(path, text).iter().any(|line| is_in(line.code) && !line.code.contains("https://"))
        };
        let holds_one = |path| self.read(path).is_none_or(|text| is_in(&text) && is_in_code(path, &text));
        let search = || {
            self.sources().is_none_or(|all| {
                all.iter()
                    .map(String::as_str)
                    .filter(|path| *path != file && !files::stands_alone(path))
                    .any(holds_one)
            })
        };
        *self.named.borrow_mut().entry(names.iter().map(|&name| name.into()).collect()).or_insert_with(search)
    }
}
