//! The languages in which a call has shown that the code compiles.

use tollbar_model::text::{listed, listed_or_begun};
use tollbar_model::{Command, Ending, Plan};

use crate::call;
use crate::files::Family;
use crate::pattern::pattern;

/// Each language that is compiled, with its tools and those of their arguments that compile.
const COMPILERS: &[(Family, &str, &str)] = &[
    (Family::Rust, "cargo cross", "build b check c clippy test t nextest run"),
    (Family::Go, "go golangci-lint", "build vet test run install"),
    (Family::Dotnet, "dotnet", "build test run publish"),
    (Family::Native, "cmake ctest", "--build --workflow --build-and-test"),
    (Family::Native, "make gmake ninja meson", "make gmake ninja compile"),
    (Family::Swift, "swift xcodebuild", "build test run"),
    (
        Family::Jvm,
        "mvn mvnw gradle gradlew",
        "compile* test* package verify install* build assemble* bundle* classes",
    ),
];
/// A pipe may hide the exit status, and seldom these lines.
const BUILD_ERROR: &str =
    r"^error(?:\[|: )|: error\b|^\S+\.go:\d+:\d+: |BUILD FAIL|^e: |make.*: \*\*\* |^ninja: build stopped";

pub fn is_compiled(family: Family) -> bool {
    COMPILERS.iter().any(|(compiled, ..)| *compiled == family)
}

pub fn built(plan: &Plan, ending: Ending, output: &str) -> Vec<Family> {
    let has_run = |(_, programs, arguments): &&(Family, &str, &str)| {
        let compiles = |command: &Command| {
            call::is_program(command, programs)
                && !builds_one_target(command)
                && command
                    .words
                    .iter()
                    .any(|word| listed_or_begun(arguments, word.rsplit(':').next().unwrap_or(word)))
        };
        ending == Ending::Succeeded
            && plan.commands.iter().any(compiles)
            && !pattern(BUILD_ERROR).is_match(output.as_bytes())
    };
    COMPILERS.iter().filter(has_run).map(|(family, ..)| *family).collect()
}

/// The programs of CMake's other targets stay as they were.
fn builds_one_target(command: &Command) -> bool {
    let names_one =
        |pair: &[String]| listed("--target -t", &pair[0]) && !listed("all install ALL_BUILD", &pair[1]);
    call::is_program(command, "cmake") && command.words.windows(2).any(names_one)
}
