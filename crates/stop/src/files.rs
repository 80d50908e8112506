//! What a file's path says about its part in a project. Paths are relative, with `/`.

use serde::{Deserialize, Serialize};
use tollbar_model::text::{listed, listed_or_begun};

/// A language together with its tools.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Rust,
    JavaScript,
    Python,
    Go,
    Jvm,
    Dotnet,
    Ruby,
    Php,
    Elixir,
    Swift,
    Dart,
    /// C and C++.
    Native,
    /// Make and its like, which may run anything.
    #[serde(other)]
    Any,
}

const SOURCES: &[(Family, &str)] = &[
    (Family::Rust, "rs"),
    (Family::JavaScript, "js jsx mjs cjs ts tsx mts cts vue svelte astro"),
    (Family::Python, "py pyi"),
    (Family::Go, "go"),
    (Family::Jvm, "java kt scala groovy"),
    (Family::Dotnet, "cs fs vb"),
    (Family::Ruby, "rb"),
    (Family::Php, "php"),
    (Family::Elixir, "ex exs"),
    (Family::Swift, "swift"),
    (Family::Dart, "dart"),
    (Family::Native, "c h cc cpp hpp"),
    (Family::Any, "sh zig lua pl sql"),
];

const PROSE_EXTENSIONS: &str = "md markdown mdown mdx rst adoc asciidoc org log";
const PROSE_NAMES: &str = "readme license licence copying notice authors contributors contributing changelog changes \
    history news notes todo codeowners .gitignore .mailmap .editorconfig";
/// Images, sound, fonts and style sheets, of which only a person can say whether they are right.
const MEDIA_EXTENSIONS: &str = "png jpg jpeg gif svg webp avif ico icns pdf mp3 mp4 mov webm woff woff2 ttf otf css scss sass less webmanifest \
    bmp tif tiff heic psd ai eps sketch fig xcf wav ogg flac eot drawio excalidraw mmd mermaid puml";
const EDITOR_EXTENSIONS: &str = "code-workspace sublime-project sublime-workspace iml";
/// Settings of CI and hosting services, editors, formatters, linters and agents, by the start of their names.
const TOOL_FILES: &[&str] = &[
    ".gitlab-ci.",
    ".travis.",
    ".env.ci",
    "azure-pipelines.",
    "bitbucket-pipelines.",
    "jenkinsfile",
    "appveyor.y",
    "cloudbuild.",
    "buildspec.",
    "codefresh.",
    "codemagic.",
    "bitrise.",
    "citation.cff",
    "pyrightconfig.",
    "sonar-project.",
    ".nvim.",
    ".vimrc",
    ".exrc",
    ".dir-locals.",
    "renovate.json",
    ".pre-commit-config.",
    ".goreleaser.",
    ".golangci.",
    "gopls.json",
    "codecov.y",
    ".codecov.",
    ".coderabbit.",
    ".prettier",
    ".eslint",
    "eslint.config.",
    ".markdownlint",
    ".dockerignore",
    ".gitattributes",
    ".gitkeep",
    ".cursorrules",
    ".mcp.json",
    ".ds_store",
    ".commitlint",
    "commitlint.",
    ".stylelint",
    ".lintstagedrc",
    "lefthook.",
    "biome.json",
    ".releaserc",
    ".release-please",
    "release-please",
    ".npmignore",
    "vercel.json",
    "netlify.toml",
    "fly.toml",
    "procfile",
    "mkdocs.y",
    "stryker.conf",
];
/// Parts of a name that mark settings which no test run loads, as in `.env.example` or `compose.staging.yml`.
const UNLOADED_MARKS: &str = "example sample dist staging production prod";
const DOCUMENT_FOLDERS: &str = "doc docs documentation";
const TEST_FOLDERS: &str = "test tests spec specs __tests__";
const FIXTURE_FOLDERS: &str =
    "fixtures fixture __fixtures__ testdata test_data snapshots __snapshots__ golden";
const AGENT_FOLDERS: &str = ".claude .codex .cursor .gemini .qwen .opencode .pi .cline .kimi-code .agents";
/// The hidden folders that a build or a test runner reads. The others belong to editors, CI services and
/// other tools, though source code there may still have tests.
const LOADED_FOLDERS: &str = ".. .cargo .config .mvn .yarn .bundle .storybook .sqlx .well-known";
/// Parts of the names of settings that the tools of Rust, Go, Python and JavaScript read without being told.
const BUILD_WORDS: &str = "conf setting app env test spec lock require constraint package project build setup workspace \
    toolchain version default secret schema import rc mise task cargo cross diesel askama sqlx rocket deno bunfig turbo \
    nx lerna angular wrangler nest tox pixi hatch pdm poetry uv jest cypress jasmine cucumber nightwatch codecept \
    mocha karma playwright babel swc rush anchor foundry insta";
/// Runners, and what compiles the code for them, as in `jest.config.js`.
const TEST_TOOLS: &str = "jest* vite* playwright* cypress* ava mocha* karma* wdio* web-test-runner test* babel nuxt svelte webpack*";
const DEPLOYMENT_FOLDERS: &str = "deploy deployment deployments infra ansible helm charts k8s kubernetes";
/// In a test's path, these mark a suite that needs services or a browser, and is often left to CI.
const SLOW_WORDS: &str = "integration e2e acceptance slow";

impl Family {
    /// `None` for what is not source code.
    pub fn of(path: &str) -> Option<Self> {
        let extension = extension(path);
        SOURCES.iter().find(|(_, extensions)| listed(extensions, &extension)).map(|(family, _)| *family)
    }

    /// Whether tests in other languages commonly run such code: an extension, a query or a script.
    pub fn is_linked_into_others(self) -> bool {
        matches!(self, Self::Native | Self::Rust | Self::Any)
    }

    pub fn suits(self, other: Self) -> bool {
        self == other || self == Self::Any || other == Self::Any
    }
}

/// Whether a change to the file could change what tests say.
pub fn bears_on_tests(path: &str) -> bool {
    let (name, extension) = (name(path).to_lowercase(), extension(path));
    let named_as_prose = listed(PROSE_NAMES, name.trim_end_matches(".txt")) || name.starts_with("license-");
    let is_aside = folders(path).any(|folder| folder.starts_with('.') && !listed(LOADED_FOLDERS, folder))
        || lies_in(path, DOCUMENT_FOLDERS)
        || name.split('.').skip(1).any(|part| listed(UNLOADED_MARKS, part)) && !name.starts_with("phpunit")
        || name.starts_with("example.")
        || listed("toml yml yaml json ini conf env", &extension)
            && (lies_in(path, "example examples")
                || name.contains(".template.")
                || is_example_setting(&name))
        || path.starts_with("ci/") && listed("yml yaml", &extension);
    let is_beyond_tests = named_as_prose
        || listed(PROSE_EXTENSIONS, &extension)
        || listed(MEDIA_EXTENSIONS, &extension)
        || listed(EDITOR_EXTENSIONS, &extension)
        || TOOL_FILES.iter().any(|start| name.starts_with(start))
        || is_other_rails_environment(path)
        || is_aside && (Family::of(path).is_none() || name.contains("config.example."));
    let is_fixture = lies_in(path, FIXTURE_FOLDERS)
        || (lies_in(path, "test tests __tests__") && !name.starts_with("readme") && extension != "log");
    !lies_in(path, AGENT_FOLDERS) && (is_fixture || !is_beyond_tests)
}

fn is_other_rails_environment(path: &str) -> bool {
    parent(path).is_some_and(|folder| folder.ends_with("config/environments"))
        && listed("development.rb staging.rb production.rb", name(path))
}

/// As `example-config.toml`, where `sample_orders.json` is data.
fn is_example_setting(name: &str) -> bool {
    let has = |list| name.split(['-', '_', '.']).any(|word| listed(list, word));
    has("example sample") && has("config conf settings env")
}

/// Markdown whose task lists are work to do, as those of a template or a fixture are not.
pub fn may_hold_checklist(path: &str) -> bool {
    let lower = path.to_lowercase();
    let is_template =
        ["pull_request_template", "issue_template", "merge_request_template", "pr_description", "pr_body"]
            .iter()
            .any(|template| lower.replace('-', "_").contains(template))
            || listed("skill.md contributing.md pr.md pull_request.md", name(&lower));
    listed("md markdown mdown mdx", &extension(path)) && !is_template && !lies_in(path, FIXTURE_FOLDERS)
}

/// Such a file is a list of work by its very name.
pub fn is_usual_checklist(path: &str) -> bool {
    listed("todo.md tasks.md checklist.md plan.md", &name(path).to_lowercase())
}

pub fn may_hold_tests(path: &str) -> bool {
    let lower = path.to_lowercase();
    let named_so = lower.contains("test") || lower.contains("spec");
    Family::of(path).is_some_and(|family| family == Family::Rust || named_so)
        && !lies_in(path, FIXTURE_FOLDERS)
}

/// Whether a runner would pick the file up by its name and place.
pub fn is_test_file(path: &str) -> bool {
    let stem = stem(path);
    let is_named_so = tested_name(path).len() < stem.len() || listed("test tests", stem);
    !lies_in(path, FIXTURE_FOLDERS)
        && match Family::of(path) {
            None => false,
            Some(Family::Go) => stem.ends_with("_test"),
            Some(Family::Python) => stem.starts_with("test") || stem.ends_with("_test"),
            Some(Family::Rust) => parent(path).is_some_and(|folder| name(folder) == "tests"),
            Some(Family::JavaScript) => is_named_so || lies_in(path, "test __tests__"),
            Some(_) => is_named_so,
        }
}

/// Whether a path, or a runner's mark, names tests that are slow.
pub fn names_slow_tests(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| listed(SLOW_WORDS, word))
}

/// As opposed to code in a language that is not known here.
pub fn is_data(path: &str) -> bool {
    listed(
        "json yaml yml toml txt conf ini csv xml plist arb po properties prompt graphql graphqls",
        &extension(path),
    )
}

/// Source code that a build or a test runner loads by its name.
pub fn is_build_script(path: &str) -> bool {
    let name = name(path).to_lowercase();
    listed("package.swift build.rs mix.exs noxfile.py manage.py sitecustomize.py", &name)
        || name.split_once(".config.").is_some_and(|(tool, _)| listed_or_begun(TEST_TOOLS, tool))
        || [".conf.", "rc.", "setup"].iter().any(|part| name.contains(part))
}

pub fn is_component(path: &str) -> bool {
    listed("jsx tsx vue svelte astro", &extension(path))
}

/// A file that takes part in nothing unless another names it: a script, or a note or a page at the root.
pub fn stands_alone(path: &str) -> bool {
    let (extension, lower) = (extension(path), name(path).to_lowercase());
    let is_note = listed("txt html", &extension) && !path.contains('/');
    let serves_tests = ["test", "spec", "check", "requirements", "constraints", "cmake"]
        .iter()
        .any(|part| lower.contains(part));
    !serves_tests
        && (extension == "sh" || is_note || listed("py rb", &extension) && lies_in(path, "script scripts"))
}

/// For a file that describes a deployment, the words that a test of it would hold.
pub fn deployment_marks(path: &str) -> Option<&'static str> {
    match (name(path), &*extension(path)) {
        (name, _) if name.contains("Dockerfile") => Some("Dockerfile"),
        (name, "yml" | "yaml") if name.trim_start_matches("docker-").starts_with("compose") => {
            Some("compose.y docker-compose ComposeContainer DockerCompose")
        }
        (".terraform.lock.hcl", _) | (_, "tf" | "tfvars") => Some("terraform .tf"),
        (_, "bicep") => Some("bicep"),
        _ => None,
    }
}

/// The top folder, if it is named for deployments.
pub fn deployment_folder(path: &str) -> Option<&str> {
    folders(path).last().filter(|top| listed(DEPLOYMENT_FOLDERS, top))
}

/// As `hacs.json`: settings whose name says nothing of a build or a test run.
pub fn is_foreign_setting(path: &str) -> bool {
    let stem = stem(path).to_lowercase();
    listed("json jsonc yml yaml toml pkl", &extension(path))
        && !BUILD_WORDS.split(' ').any(|word| stem.contains(word))
}

/// As `.mergify.yml`. Runners and package managers call their own hidden settings `.NAMErc`, but for mise.
pub fn is_hidden_setting(path: &str) -> bool {
    let tool = name(path).strip_prefix('.').and_then(|rest| rest.split('.').next());
    listed("yml yaml toml json", &extension(path))
        && tool.is_some_and(|tool| !tool.ends_with("rc") && !listed("mise env secrets", tool))
}

pub fn is_task_file(path: &str) -> bool {
    let lower = name(path).to_lowercase();
    listed("makefile gnumakefile justfile taskfile", lower.split('.').next().unwrap_or_default())
}

/// Whether the file is a test, or serves tests alone.
pub fn belongs_to_tests(path: &str) -> bool {
    is_test_file(path)
        || lies_in(path, TEST_FOLDERS)
        || lies_in(path, FIXTURE_FOLDERS)
        || name(path) == "conftest.py"
}

/// A file's name without its extension, and without what marks it as a test: `cart` for `test_cart.py`.
pub fn tested_name(path: &str) -> &str {
    let stem = stem(path);
    let endings = [".test", ".spec", "_test", "_spec", "-test", "Tests", "Test", "Spec", "IT"];
    let ending = endings.iter().find_map(|ending| stem.strip_suffix(ending));
    ending.or_else(|| stem.strip_prefix("test_")).or_else(|| stem.strip_prefix("Test")).unwrap_or(stem)
}

pub fn stem(path: &str) -> &str {
    name(path).rsplit_once('.').map_or(name(path), |(stem, _)| stem)
}

pub fn is_test_folder(name: &str) -> bool {
    listed(TEST_FOLDERS, name)
}

/// A project in such a folder is some test's input.
pub fn is_fixture_folder(folder: &str) -> bool {
    lies_in(&format!("{folder}/"), FIXTURE_FOLDERS)
}

/// Whether `path` is `folder` or lies below it. The project's root is the empty path, and a work tree
/// outside the project starts with `..`.
pub fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty() && !path.starts_with("../")
        || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Only `*` is special, and stands for any text.
pub fn matches_glob(glob: &str, text: &str) -> bool {
    let mut parts = glob.split('*');
    let (start, Some(end)) = (parts.next().unwrap_or_default(), parts.next_back()) else {
        return glob == text;
    };
    let middle = text.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    middle.and_then(|middle| parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}

pub fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `None` for the root, and for a folder outside the project's.
pub fn parent(path: &str) -> Option<&str> {
    (!path.is_empty())
        .then(|| path.rsplit_once('/').map_or("", |(folder, _)| folder))
        .filter(|folder| name(folder) != "..")
}

/// The places of the `conftest.py` files that pytest would load for a test file, nearest first.
pub fn conftests_above(test: &str) -> impl Iterator<Item = String> {
    std::iter::successors(parent(test), |folder| parent(folder))
        .map(|folder| format!("{folder}/conftest.py").trim_start_matches('/').to_owned())
}

pub fn extension(path: &str) -> String {
    name(path).rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default()
}

pub fn lies_in(path: &str, names: &str) -> bool {
    folders(path).any(|folder| listed(names, &folder.to_lowercase()))
}

/// The names of the folders around a file, within its work tree.
fn folders(path: &str) -> impl Iterator<Item = &str> {
    // Agents make work trees in folders such as `.claude/worktrees/NAME`.
    let inside = path.split_once("worktrees/").and_then(|(_, rest)| rest.split_once('/'));
    inside.map_or(path, |(_, path)| path).rsplit('/').skip(1)
}
