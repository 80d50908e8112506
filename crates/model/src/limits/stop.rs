//! Limits of the stop gate and of session memory.

use std::time::Duration;

/// Blocks in a row that change nothing, after which the agent is let go.
pub const STALLED_BLOCKS: u32 = 3;
/// Blocks for one prompt, however much changes between them.
pub const BLOCKS: u32 = 20;
/// One check that has no `timeout` of its own.
pub const CHECK_TIME: Duration = Duration::from_secs(300);
/// All such checks of one stop, which must end before the runtime gives up on the hook.
pub const ALL_CHECKS_TIME: Duration = Duration::from_secs(540);
/// All else that one stop does, such as reading a transcript.
pub const GATE_TIME: Duration = Duration::from_secs(50);
/// A check's output. Of more than this, the start and the end are read.
pub const OUTPUT_BYTES: usize = 4 << 20;
/// Failing tests whose names are kept from one run.
pub const FAILURES: usize = 500;
/// Runs of checks that a session remembers.
pub const RUNS: usize = 40;
/// Changed files in those runs together, past which only the latest run of each kind is kept.
pub const FILES_IN_RUNS: usize = 10_000;
/// Calls that have begun and not ended.
pub const CALLS_UNDER_WAY: usize = 64;
/// Source files among which tests are looked for. Past it, no subset of the tests counts as enough.
pub const SUITE_FILES: usize = 100_000;
/// A suite of fewer test files, in a small project, is called for by every change.
pub const SMALL_SUITE: usize = 10;
/// In a project of fewer source files, every test counts as being about every change.
pub const SMALL_PROJECT: usize = 20;
/// Changed files of which it is asked whether a test is about them. Past it, they need a run.
pub const FAR_FILES: usize = 100;
/// Files that import a changed one, and whose tests may stand in for its own.
pub const USERS: usize = 100;
/// Untested files of which it is asked whether another branch holds them.
pub const LEFT_FILES: usize = 10;
/// Steps from a changed declaration to those of its file that use it. Past it, the change needs a run.
pub const USE_STEPS: usize = 20;
/// Tokens in a list of parameters or arguments that is counted.
pub const LIST_TOKENS: usize = 1_000;
/// Other sessions of a project, the latest first, that are asked whether a change is theirs.
pub const OTHER_SESSIONS: usize = 8;
/// Checklist items followed in one file. Past it, every open item of a changed file counts.
pub const ENTRIES_IN_FILE: usize = 5_000;
/// Files that differ from the session's first commit; without git, all files.
pub const TREE_FILES: usize = 100_000;
/// Each of the three steps of a look at the tree: listing a new project without git, hashing, and
/// finding tests. Files left unhashed are told apart by size and time.
pub const LOOK_STEP_TIME: Duration = Duration::from_secs(2);
/// Items or tests that a vanished one is compared with, to see whether it was only reworded.
pub const REWORDINGS: usize = 200;
/// A session that nothing has touched for this long is removed.
pub const SESSION_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// The session's latest versions of one file that are known as its own when a commit brings them back.
pub const OWN_VERSIONS: usize = 32;
