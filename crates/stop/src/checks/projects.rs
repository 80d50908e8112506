//! The test command of each kind of project. A new kind is one function here.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tollbar_model::text::{decode, listed};
use tollbar_model::{World, normalize};
use tollbar_repo::Disk;

use super::{Check, CheckOrigin};
use crate::files::{self, Family};
use crate::pattern::pattern;

type Kind = fn(&Folder) -> Option<Check>;

/// What a test script prints that is yet to be written.
pub const PLACEHOLDER: &str =
    r"(?i)\bno (?:unit )?tests?\b|\btodo\b(?:[^ ]| \D|$)|\bnot (?:yet )?(?:implemented|configured|set up)";

/// A folder may be several of these at once.
const LANGUAGES: &[Kind] =
    &[cargo, javascript, other_javascript, python, go, maven, gradle, dotnet, ruby, php, elixir, swift, dart];
/// The first of these serves a folder that is none of the above.
const OTHERS: &[Kind] = &[make, just, mise, cmake, loose_python];

/// The checks of one folder, without those of folders below it. Where none can be made out, as in a
/// folder that cannot be read, the gate reports the work as unverified.
pub fn checks_in(disk: &Disk, root: &Path, folder: &str) -> Vec<Check> {
    let path = normalize(&root.join(folder));
    let names =
        disk.list(&path).into_iter().flatten().map(|(name, _)| name.to_string_lossy().into_owned()).collect();
    let folder = Folder { disk, root, relative: folder, path, names };
    let mut checks: Vec<_> = LANGUAGES.iter().filter_map(|kind| kind(&folder)).collect();
    checks.dedup_by_key(|check| check.family);
    if checks.is_empty() {
        checks.extend(OTHERS.iter().find_map(|kind| kind(&folder)));
    }
    checks
}

struct Folder<'a> {
    disk: &'a Disk,
    root: &'a Path,
    relative: &'a str,
    path: PathBuf,
    names: Vec<String>,
}

impl Folder<'_> {
    fn find(&self, names: &str) -> Option<&str> {
        self.names.iter().map(String::as_str).find(|name| listed(names, name))
    }

    /// The text of the first of these files that is here.
    fn text(&self, names: &str) -> Option<String> {
        self.read(&self.path.join(self.find(names)?))
    }

    fn read(&self, path: &Path) -> Option<String> {
        self.disk.read(path).ok()?.map(|bytes| decode(&bytes).into_owned())
    }

    /// The folders from here up to the root of the work tree that hold one of these.
    fn holders<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a Path> {
        let is_top = |folder: &Path| folder == self.root || folder.join(".git").exists();
        let folders = std::iter::successors(Some(&*self.path), move |folder| {
            folder.parent().filter(|_| !is_top(folder))
        });
        folders.filter(move |folder| names.split(' ').any(|name| folder.join(name).exists()))
    }

    fn inherits(&self, names: &str) -> bool {
        self.holders(names).next().is_some()
    }

    /// Whether it holds one of these, and no folder above it does.
    fn is_outermost(&self, names: &str) -> bool {
        self.find(names).is_some() && self.holders(names).count() == 1
    }

    fn check(&self, family: Family, command: impl Into<String>) -> Option<Check> {
        let (command, folder) = (command.into(), self.relative.to_owned());
        let stands_alone = family == Family::Go && !self.inherits("go.work");
        Some(Check { command, folder, family, package: None, stands_alone, origin: CheckOrigin::Detected })
    }
}

fn says(text: &str, source: &'static str) -> bool {
    pattern(source).is_match(text.as_bytes())
}

fn cargo(folder: &Folder) -> Option<Check> {
    let manifest = folder.text("Cargo.toml")?;
    let package = manifest.split_once("[package]").map(|(_, table)| table);
    let name = package.and_then(|table| {
        let value =
            table.lines().find_map(|line| line.strip_prefix("name")?.trim_start().strip_prefix('='))?;
        value.split(['"', '\'']).nth(1).map(str::to_owned)
    });
    // At the root of a workspace that is a package too, Cargo would test that package alone.
    let has_members = package.is_some() && manifest.lines().any(|line| line.starts_with("members"));
    let command = if has_members { "cargo test --workspace" } else { "cargo test" };
    let excludes = |above: &Path| {
        let text = folder.read(&above.join("Cargo.toml")).unwrap_or_default();
        let list = text.split_once("exclude").and_then(|(_, rest)| rest.split(']').next());
        list.is_some_and(|list| {
            list.split('"').skip(1).step_by(2).any(|path| folder.path.starts_with(above.join(path)))
        })
    };
    let stands_alone = manifest.contains("[workspace]") || folder.holders("Cargo.toml").skip(1).any(excludes);
    Some(Check { package: name, stands_alone, ..folder.check(Family::Rust, command)? })
}

fn javascript(folder: &Folder) -> Option<Check> {
    let manifest: Value = serde_json::from_str(&folder.text("package.json")?).ok()?;
    manifest["scripts"]["test"]
        .as_str()
        .filter(|script| !(script.is_empty() || script.starts_with("echo ") && says(script, PLACEHOLDER)))?;
    let stated = manifest["packageManager"].as_str().unwrap_or_default();
    let managers = [
        ("pnpm", "pnpm-lock.yaml pnpm-workspace.yaml", "pnpm test"),
        ("yarn", "yarn.lock", "yarn test"),
        ("bun", "bun.lock bun.lockb", "bun run test"),
    ];
    let manager = managers.iter().find(|(name, marks, _)| stated.starts_with(name) || folder.inherits(marks));
    let check = folder.check(Family::JavaScript, manager.map_or("npm test", |(.., command)| command))?;
    Some(Check { package: manifest["name"].as_str().map(str::to_owned), ..check })
}

/// Bun and Deno need no script.
fn other_javascript(folder: &Folder) -> Option<Check> {
    let command = match folder.find("deno.json deno.jsonc bunfig.toml bun.lock bun.lockb")? {
        name if name.starts_with("bun") => "bun test",
        name if folder.text(name)?.contains("\"test\": \"") => "deno task test",
        _ => "deno test",
    };
    let is_test =
        |file: PathBuf| files::is_test_file(&file.file_name().unwrap_or_default().to_string_lossy());
    let has_tests =
        folder.find("test tests").is_some() || tollbar_session::files_below(&folder.path, 4).any(is_test);
    has_tests.then(|| folder.check(Family::JavaScript, command))?
}

const PYTHON_MANIFESTS: &str =
    "pyproject.toml setup.py setup.cfg pytest.ini tox.ini requirements.txt manage.py";

fn python(folder: &Folder) -> Option<Check> {
    folder.find(PYTHON_MANIFESTS).filter(|_| !files::is_test_folder(files::name(folder.relative)))?;
    python_tests(folder)
}

fn loose_python(folder: &Folder) -> Option<Check> {
    folder.relative.is_empty().then(|| python_tests(folder))?
}

fn python_tests(folder: &Folder) -> Option<Check> {
    let settings: String = PYTHON_MANIFESTS.split(' ').filter_map(|name| folder.text(name)).collect();
    let wants_pytest = settings.contains("pytest") || folder.find("pytest.ini conftest.py").is_some();
    let is_test = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("test") && name.ends_with(".py") || name.ends_with("_test.py")
    };
    let first_test = |place: &Path, depth| tollbar_session::files_below(place, depth).find(is_test);
    let in_test_folder = || first_test(&folder.path.join(folder.find("tests test")?), 4);
    let test = match wants_pytest {
        true => None,
        false => Some(
            first_test(&folder.path, 1).or_else(in_test_folder).or_else(|| first_test(&folder.path, 4))?,
        ),
    };
    let manager = if folder.inherits("uv.lock") || settings.contains("[tool.uv") {
        Some("uv run")
    } else {
        (folder.inherits("poetry.lock") || settings.contains("[tool.poetry")).then_some("poetry run")
    };
    let environment =
        [".venv/bin/python", "venv/bin/python"].into_iter().find(|file| folder.path.join(file).is_file());
    let python =
        manager.map_or(environment.unwrap_or("python3").to_owned(), |manager| format!("{manager} python"));
    let has_pytest = env::var_os("PATH")
        .is_some_and(|path| env::split_paths(&path).any(|bin| bin.join("pytest").is_file()));
    let plain_unittest =
        |test: &PathBuf| !has_pytest && folder.read(test).is_some_and(|text| text.contains("TestCase"));
    let command = match (test.filter(plain_unittest), manager) {
        _ if !wants_pytest && folder.find("manage.py").is_some() => format!("{python} manage.py test"),
        (Some(test), _) => {
            match folder.find("tests test").filter(|name| test.starts_with(folder.path.join(name))) {
                Some(name) if !folder.path.join(name).join("__init__.py").exists() => {
                    format!("{python} -m unittest discover -s {name}")
                }
                _ => format!("{python} -m unittest"),
            }
        }
        (None, Some(manager)) => format!("{manager} pytest"),
        (None, None) if has_pytest && environment.is_none() => "pytest".to_owned(),
        (None, None) => format!("{python} -m pytest"),
    };
    folder.check(Family::Python, command)
}

fn go(folder: &Folder) -> Option<Check> {
    folder.find("go.mod")?;
    folder.check(Family::Go, "go test ./...")
}

fn maven(folder: &Folder) -> Option<Check> {
    let command = if folder.find("mvnw").is_some() { "./mvnw test" } else { "mvn test" };
    folder.is_outermost("pom.xml").then(|| folder.check(Family::Jvm, command))?
}

fn gradle(folder: &Folder) -> Option<Check> {
    let command = if folder.find("gradlew").is_some() { "./gradlew test" } else { "gradle test" };
    let marks = "build.gradle build.gradle.kts settings.gradle settings.gradle.kts";
    folder.is_outermost(marks).then(|| folder.check(Family::Jvm, command))?
}

fn dotnet(folder: &Folder) -> Option<Check> {
    let holds_tests = |name: &String| match name.rsplit_once('.') {
        Some((_, "sln" | "slnx")) => true,
        Some((_, "csproj" | "fsproj" | "vbproj")) => folder
            .read(&folder.path.join(name))
            .is_some_and(|text| says(&text, r"(?i)Test\.Sdk|xunit|nunit|mstest")),
        _ => false,
    };
    folder.names.iter().any(holds_tests).then(|| folder.check(Family::Dotnet, "dotnet test"))?
}

fn ruby(folder: &Folder) -> Option<Check> {
    folder.find("Gemfile Rakefile .rspec")?;
    let runner = match folder.find(".rspec spec test")? {
        "test" if folder.path.join("bin/rails").exists() => "rails test",
        "test" => folder.find("Rakefile").map(|_| "rake test")?,
        _ => "rspec",
    };
    let bundler = if folder.inherits("Gemfile") { "bundle exec " } else { "" };
    folder.check(Family::Ruby, format!("{bundler}{runner}"))
}

fn make(folder: &Folder) -> Option<Check> {
    let text = folder.text("GNUmakefile Makefile makefile")?;
    let target =
        pattern(r"^(?:[\w-]+ +)*(tests?)(?: +[\w-]+)* *:(?:[^=]|$)").captures(text.as_bytes())?.get(1)?;
    folder.check(Family::Any, format!("make {}", &text[target.range()]))
}

fn just(folder: &Folder) -> Option<Check> {
    let text = folder.text("justfile Justfile .justfile")?;
    says(&text, r"^@?test(?: [^:\n]*)?:(?:[^=]|$)").then(|| folder.check(Family::Any, "just test"))?
}

fn mise(folder: &Folder) -> Option<Check> {
    let text = folder.text("mise.toml .mise.toml")?;
    says(&text, r#"^\[tasks\."?test"?\]|^test *="#).then(|| folder.check(Family::Any, "mise run test"))?
}

fn php(folder: &Folder) -> Option<Check> {
    folder.find("phpunit.xml phpunit.xml.dist phpunit.dist.xml")?;
    folder.check(Family::Php, if folder.inherits("composer.json") { "vendor/bin/phpunit" } else { "phpunit" })
}

fn elixir(folder: &Folder) -> Option<Check> {
    folder.is_outermost("mix.exs").then(|| folder.check(Family::Elixir, "mix test"))?
}

fn swift(folder: &Folder) -> Option<Check> {
    folder.text("Package.swift")?.contains("testTarget").then(|| folder.check(Family::Swift, "swift test"))?
}

fn dart(folder: &Folder) -> Option<Check> {
    let manifest = folder.text("pubspec.yaml").filter(|_| folder.find("test").is_some())?;
    folder.check(Family::Dart, if says(&manifest, r"sdk: *flutter") { "flutter test" } else { "dart test" })
}

fn cmake(folder: &Folder) -> Option<Check> {
    let text = folder.text("CMakeLists.txt").filter(|_| folder.is_outermost("CMakeLists.txt"))?;
    let command = "cmake -B build && cmake --build build && ctest --test-dir build";
    says(&text, r"(?i)enable_testing|include *\( *CTest").then(|| folder.check(Family::Any, command))?
}
