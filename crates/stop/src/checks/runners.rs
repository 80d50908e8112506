//! The command lines of test runners. A new runner is one entry here.

use crate::files::Family;

/// Every field but `family` and `arguments` is a list of words.
pub struct Runner {
    pub programs: &'static str,
    /// One of these leads its arguments. `+` joins two words, and `-` stands for none.
    pub subcommands: &'static str,
    pub family: Family,
    pub arguments: Arguments,
    /// The file that it looks for in its folder and above, to run where that is.
    pub manifest: &'static str,
    /// Options whose value chooses tests by their names.
    pub names: &'static str,
    /// Other options that choose some tests, beside those whose names say so.
    pub filters: &'static str,
    /// Options whose value chooses environments, of which those for tests each run the whole suite.
    pub environments: &'static str,
    /// Options whose value names a package.
    pub packages: &'static str,
    /// Options whose value is the folder to test, or a file in it.
    pub folders: &'static str,
    /// Options whose value lists the folders of the package to which the run keeps.
    pub parts: &'static str,
    /// Other options that take a value.
    pub valued: &'static str,
    /// Options with which it runs no tests.
    pub idle: &'static str,
    /// An environment variable that holds more of its options.
    pub variable: &'static str,
    pub descent: Descent,
    /// It ends every run with a summary, so that a run without one broke off.
    pub sums_up: bool,
}

/// Whether a run also takes in the packages that lie below its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Descent {
    /// Only with an option such as `--workspace`.
    OnRequest,
    /// Unless its settings hold one of these words.
    Unless(&'static str),
}

/// What a runner's other arguments are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arguments {
    /// Names of tests.
    Names,
    /// Folders and files, or else parts of their paths.
    Paths,
    /// Parts of paths, so that `src` also chooses `web/src`.
    PathParts,
    /// Goals, among which the subcommand may stand anywhere.
    Goals,
}

const PLAIN: Runner = Runner {
    programs: "",
    subcommands: "-",
    family: Family::Any,
    arguments: Arguments::Paths,
    manifest: "",
    names: "",
    filters: "",
    environments: "",
    packages: "",
    folders: "",
    parts: "",
    valued: "",
    idle: "",
    variable: "",
    descent: Descent::Unless(""),
    sums_up: false,
};

const JAVASCRIPT: Runner = Runner {
    family: Family::JavaScript,
    manifest: "package.json",
    names: "-t -g -f --testNamePattern --grep --fgrep --test-name-pattern",
    filters: "-o --project",
    descent: Descent::Unless("roots testMatch testRegex testPathIgnorePatterns include: exclude: testDir"),
    valued: "-c -R -r --config --reporter --reporters --require --import --loader --env --environment --pool \
        --outputFile --coverageReporters --coverageDirectory --test-reporter --test-reporter-destination --ui \
        --extension --mode --loglevel --preload --env-file --timeout --testTimeout --maxWorkers",
    idle: "--listTests --showConfig --clearCache --init --dry-run",
    ..PLAIN
};

const PYTHON: Runner = Runner {
    family: Family::Python,
    names: "-k",
    filters: "--lf --sw --stepwise --testmon",
    variable: "PYTEST_ADDOPTS",
    descent: Descent::Unless("testpaths norecursedirs --ignore"),
    valued: "-n -p -c -o -W -r -t --tb --color --cov --cov-report --cov-config --junitxml --junit-xml --rootdir \
        --basetemp --capture --dist --import-mode --log-level --log-cli-level --settings --ds --numprocesses",
    idle: "--collect-only --collectonly --co --fixtures --markers --setup-plan --setup-only -V",
    ..PLAIN
};

pub const RUNNERS: &[Runner] = &[
    Runner {
        programs: "cargo cross cargo-nextest",
        subcommands: "test t nextest+run nextest+r llvm-cov+nextest llvm-cov+test insta+test miri+test test-sbf test-bpf",
        family: Family::Rust,
        arguments: Arguments::Names,
        manifest: "Cargo.toml",
        filters: "--doc --example --examples --bench --benches -E",
        packages: "-p --package",
        folders: "--manifest-path",
        valued: "-F -P -Z --features --profile --cargo-profile --target --target-dir --color --config --format \
            --message-format --status-level --final-status-level --failure-output --success-output",
        idle: "--no-run --list",
        descent: Descent::Unless("[package] default-members"),
        ..PLAIN
    },
    Runner { programs: "pytest py.test pytest-3", sums_up: true, ..PYTHON },
    Runner {
        programs: "unittest",
        subcommands: "discover -",
        filters: "-p",
        parts: "-s --start-directory",
        valued: "-t",
        descent: Descent::OnRequest,
        sums_up: true,
        ..PYTHON
    },
    Runner { programs: "manage.py django-admin", subcommands: "test", ..PYTHON },
    Runner {
        programs: "tox nox",
        subcommands: "run r run-parallel p -",
        environments: "-e -s --session",
        idle: "-l -a --list",
        ..PYTHON
    },
    Runner { programs: "jest", arguments: Arguments::PathParts, sums_up: true, ..JAVASCRIPT },
    Runner {
        programs: "mocha",
        filters: "-i --invert",
        descent: Descent::OnRequest,
        sums_up: true,
        ..JAVASCRIPT
    },
    Runner { programs: "ava tap", ..JAVASCRIPT },
    Runner {
        programs: "playwright",
        subcommands: "test",
        descent: Descent::OnRequest,
        idle: "--list",
        ..JAVASCRIPT
    },
    Runner {
        programs: "bun",
        subcommands: "test",
        arguments: Arguments::PathParts,
        folders: "--cwd",
        sums_up: true,
        ..JAVASCRIPT
    },
    Runner { programs: "deno", subcommands: "test", names: "--filter", sums_up: true, ..JAVASCRIPT },
    Runner { programs: "react-scripts ng", subcommands: "test", ..JAVASCRIPT },
    Runner {
        programs: "vitest",
        subcommands: "run -",
        arguments: Arguments::PathParts,
        sums_up: true,
        ..JAVASCRIPT
    },
    Runner { programs: "node tsx", subcommands: "--test", manifest: "", ..JAVASCRIPT },
    Runner {
        programs: PACKAGE_MANAGERS,
        subcommands: "test t run+test run-script+test task+test",
        packages: "-w --workspace -F --filter",
        folders: "-C --prefix --dir --cwd",
        valued: "--config --reporter --reporters --loglevel --env --environment",
        descent: Descent::OnRequest,
        ..JAVASCRIPT
    },
    Runner {
        programs: "turbo lerna",
        subcommands: "test run+test",
        packages: "-F --filter --scope",
        descent: Descent::Unless(""),
        ..JAVASCRIPT
    },
    Runner {
        programs: "go",
        subcommands: "test",
        family: Family::Go,
        names: "-run -test.run",
        variable: "GOFLAGS",
        valued: "-timeout -tags -coverprofile -covermode -coverpkg -vet -mod -ldflags -gcflags -shuffle -bench",
        idle: "-c -list -n",
        ..PLAIN
    },
    Runner {
        programs: "mvn mvnw mvnd",
        subcommands: "test package verify install",
        family: Family::Jvm,
        arguments: Arguments::Goals,
        names: "-Dtest",
        filters: "-Dit.test",
        parts: "-pl --projects",
        variable: "MAVEN_ARGS",
        folders: "-f --file",
        idle: "-DskipTests -Dmaven.test.skip",
        ..PLAIN
    },
    Runner {
        programs: "gradle gradlew",
        subcommands: "test check build",
        family: Family::Jvm,
        arguments: Arguments::Goals,
        names: "--tests",
        folders: "-p --project-dir",
        valued: "-x --exclude-task",
        idle: "-m --dry-run",
        ..PLAIN
    },
    Runner {
        programs: "dotnet",
        subcommands: "test",
        family: Family::Dotnet,
        names: "--filter",
        folders: "--project --solution",
        valued: "-c -f -l -v -s -r --configuration --framework --logger --verbosity --settings --collect \
            --results-directory",
        idle: "-t --list-tests",
        ..PLAIN
    },
    Runner {
        programs: "rspec",
        family: Family::Ruby,
        names: "-e --example",
        filters: "-t -n -P --next-failure",
        variable: "SPEC_OPTS",
        sums_up: true,
        valued: "-f -r -o -I --format --require --out --order",
        idle: "--dry-run --init -v",
        ..PLAIN
    },
    Runner { programs: "rake rails", subcommands: "test spec", family: Family::Ruby, filters: "-n", ..PLAIN },
    Runner {
        programs: "make gmake",
        subcommands: "test tests",
        arguments: Arguments::Goals,
        folders: "-C --directory",
        valued: "-f --file",
        idle: "-n -q --dry-run --just-print",
        ..PLAIN
    },
    Runner {
        programs: "just task mise composer poe",
        subcommands: "test run+test r+test",
        arguments: Arguments::Names,
        idle: "-n --dry-run",
        ..PLAIN
    },
    Runner { programs: "prove bats", filters: "-f", ..PLAIN },
    Runner {
        programs: "ctest",
        manifest: "CMakeLists.txt",
        arguments: Arguments::Names,
        names: "-R",
        filters: "-E -L -LE -I",
        valued: "--test-dir --preset -C",
        idle: "-N --show-only",
        ..PLAIN
    },
    Runner {
        programs: "phpunit pest paratest",
        family: Family::Php,
        names: "--filter",
        filters: "--testsuite",
        valued: "-c --configuration --bootstrap",
        idle: "--list-tests",
        descent: Descent::OnRequest,
        ..PLAIN
    },
    Runner { programs: "artisan", subcommands: "test", family: Family::Php, names: "--filter", ..PLAIN },
    Runner {
        programs: "mix",
        subcommands: "test",
        family: Family::Elixir,
        filters: "--stale",
        valued: "--include",
        ..PLAIN
    },
    Runner {
        programs: "swift",
        subcommands: "test",
        family: Family::Swift,
        names: "--filter",
        folders: "--package-path",
        valued: "-c",
        descent: Descent::OnRequest,
        ..PLAIN
    },
    Runner {
        programs: "dart flutter",
        subcommands: "test",
        family: Family::Dart,
        manifest: "pubspec.yaml",
        names: "-n -N --name --plain-name",
        valued: "-r -j --reporter",
        descent: Descent::OnRequest,
        ..PLAIN
    },
];

/// Their `test` script is by definition all the tests of a package.
pub const PACKAGE_MANAGERS: &str = "npm pnpm yarn bun deno";

/// An option of any runner chooses tests if its name, in lower case, holds one of these.
pub const CHOOSING: &[&str] = &[
    "filter",
    "pattern",
    "regex",
    "match",
    "ignore",
    "exclude",
    "shard",
    "skip",
    "grep",
    "only",
    "select",
    "group",
    "tag",
    "partition",
    "changed",
    "related",
    "failed",
    "-spec",
];
/// Unless it holds one of these too.
pub const NOT_CHOOSING: &[&str] =
    &["cov", "include-ignored", "scripts", "engines", "watch", "build", "forbid", "warning", "logs"];
/// Options with which a run takes in every package below.
pub const DESCENDING: &str = "--workspace --all --workspaces -ws --ws -r --recursive";

/// Words that may stand before a runner and only start it.
pub const CARRIERS: &str = "uv uvx poetry pipenv pdm hatch rye pixi coverage python py npx bunx npm pnpm yarn bun \
    bundle php fvm c8 nyc run exec dlx x";
/// Options of those that take a value.
pub const CARRIERS_VALUED: &str = "--with --python --package --extra --group --source -W -X";
