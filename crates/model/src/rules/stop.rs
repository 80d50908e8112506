//! Rules of `on-stop`, where a deny sends the agent back to work and a warning tells the person.

rules! {
    TESTS_FAILED = "stop.tests-failed", Deny,
        "Finishing while tests fail.",
        "Fix the cause, then run the tests again.";
    TESTS_NOT_RUN = "stop.tests-not-run", Deny,
        "Finishing with changed code on which no tests ran.",
        "Run the tests to their end, and let their result show.";
    TESTS_STALE = "stop.tests-stale", Deny,
        "Finishing with changes made after the last test run.",
        "Run the tests again.";
    TESTS_PARTIAL = "stop.tests-partial", Deny,
        "Finishing when only some of the tests ran.",
        "Run the rest.";
    TESTS_WEAKENED = "stop.tests-weakened", Deny,
        "Finishing after a test was deleted or skipped, or made to pass without a fix. Blocks once.",
        "Undo that and fix the code, or name each test to the user and say why it had to change.";
    WORK_STASHED = "stop.work-stashed", Deny,
        "Finishing with work that a call stashed and failed to bring back. Blocks once.",
        "Bring them back with `git stash pop`, or tell the user where they are.";
    OLD_FAILURES = "stop.old-failures", Warn,
        "Finishing with only the failures that were there before the session's first edit.",
        "Tell the user about them.";
    UNVERIFIED = "stop.unverified", Warn,
        "Finishing when no test command is known, or a check cannot start or times out.",
        "Tell the user that the work is unverified.";
    OPEN_ITEMS = "stop.open-items", Deny,
        "Finishing with open items in a Markdown checklist.",
        "Do them and tick them, or ask the user.";
    ITEMS_REMOVED = "stop.items-removed", Deny,
        "Finishing after an open checklist item was removed, not ticked. Blocks once.",
        "Restore and do them, or tell the user why they were dropped.";
    OPEN_TASKS = "stop.open-tasks", Deny,
        "Finishing with pending items in the runtime's own task list.",
        "Do them and mark them completed, or ask the user.";
    MISSING_ARTIFACT = "stop.missing-artifact", Deny,
        "Finishing while a path in `[stop] require` is missing or empty.",
        "Produce them.";
}
