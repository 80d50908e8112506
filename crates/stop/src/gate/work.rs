//! The session's work, as the gate sees it at a stop.

use std::cell::{LazyCell, OnceCell};
use std::collections::BTreeSet;
use std::path::Path;

use tollbar_model::limits::stop::OTHER_SESSIONS;
use tollbar_model::text::decode;
use tollbar_model::{Answer, World};
use tollbar_repo::Disk;
use tollbar_session::{ContentId, Journal, Snapshot, Storage, Tree, Version, index};
use tollbar_store::State;

use super::failed::FailedTest;
use crate::checks::{Check, CheckOrigin, Detector, Loss, Suite};
use crate::files::{self, Family};
use crate::notes::{Memory, Notes, OwnCode};
use crate::outline::{bare_code, manifest};
use crate::pattern::pattern;
use crate::record::committed;
use crate::runs::{Run, Runs};

pub struct SessionWork<'a> {
    disk: &'a Disk,
    pub tree: &'a Tree,
    notes: &'a Notes,
    pub now: Snapshot,
    own_code: OwnCode,
    pub runs: &'a Runs,
    pub detector: Detector<'a>,
    pub suite: Suite<'a>,
    /// The files that other sessions have written, with their content.
    claimed: OnceCell<BTreeSet<(String, ContentId)>>,
    pub failed_tests: OnceCell<Vec<FailedTest<'a>>>,
}

impl<'a> SessionWork<'a> {
    pub fn new(disk: &'a Disk, memory: &'a Memory) -> Self {
        let Memory { tree, notes } = memory;
        let (detector, suite) = (Detector::new(disk, tree.root()), Suite::new(disk, tree));
        let (now, runs) = (tree.snapshot(), &notes.runs);
        let own_code = notes.own_files(|path| {
            files::bears_on_tests(path) || suite.is_read_by_test(path) || suite.is_embedded_for_test(path)
        });
        let (claimed, failed_tests) = Default::default();
        Self { disk, tree, notes, now, own_code, runs, detector, suite, claimed, failed_tests }
    }

    /// The files that the session has changed and that tests may depend on.
    pub fn own_code(&self) -> impl Iterator<Item = (&String, &ContentId)> {
        self.own_code.iter().filter(|(path, _)| !self.is_another_sessions(path))
    }

    pub fn is_own(&self, path: &str) -> bool {
        self.own_code.contains_key(path)
    }

    /// Empty for a missing file, and `None` for one that cannot be read.
    pub fn text_now(&self, path: &str) -> Option<String> {
        present_text(self.tree, self.disk, &self.tree.absolute(path)).ok()
    }

    /// The same, before the session's first change to it, or as other commits have since brought it.
    pub fn text_before(&self, path: &str) -> Option<String> {
        let start = || Some(self.tree.work().before_and_now(path)?.0);
        self.text(path, self.notes.authorship.arrived(path).or_else(start)?)
    }

    /// The same, as the file was last accounted for: by this passing run, or else at an earlier prompt.
    pub fn text_when_checked(&self, path: &str, pass: Option<&Run>) -> Option<String> {
        let id = pass.map_or(self.notes.settled.get(path), |run| run.tree.get(path));
        let checked = id.and_then(|id| self.text(path, &stored(id)));
        checked.or_else(|| self.text_before(path))
    }

    fn text(&self, path: &str, version: &Version) -> Option<String> {
        Some(decode(&self.tree.read(path, version).ok()?).into_owned())
    }

    /// Whether the file differs in more than comments and layout from the content with this id, or else from the
    /// session's start.
    pub fn has_new_code(&self, path: &str, earlier: Option<&ContentId>) -> bool {
        let Some((start, now)) = self.tree.work().before_and_now(path) else { return true };
        let earlier = match earlier {
            Some(id) if *id != start.id => self.code(path, &stored(id)),
            _ => self.code(path, start),
        };
        earlier.is_none() || earlier != self.code(path, now)
    }

    /// Whether a run without a new failure, which has not left out the tests named for the file, has seen the
    /// code of this content.
    pub fn has_passed_on(&self, path: &str, content: &ContentId) -> bool {
        let own_tests = LazyCell::new(|| self.suite.named_for(path));
        let leaves_them_out = |run: &Run| {
            let is_aimed_at = |test: &&String| run.selections().iter().any(|it| it.aims_at(test));
            !run.selections().is_empty() && !own_tests.is_empty() && !own_tests.iter().any(is_aimed_at)
        };
        let is_good = |run: &&Run| {
            (run.is_pass() || run.failures().is_some() && self.runs.new_failures(run).is_none())
                && !leaves_them_out(run)
        };
        let seen: BTreeSet<_> =
            self.runs.newest_first().filter(is_good).filter_map(|run| run.tree.get(path)).collect();
        let is_alike =
            |code: String| seen.iter().any(|id| self.code(path, &stored(id)).as_ref() == Some(&code));
        seen.contains(content) || self.code(path, &stored(content)).is_some_and(is_alike)
    }

    /// Whether the present file differs from this content in no more than comments and layout.
    pub fn has_code_of(&self, path: &str, content: &ContentId) -> bool {
        let bare = |text: Option<String>| bare_code(path, &text?);
        bare(self.text(path, &stored(content))).is_some_and(|code| bare(self.text_now(path)) == Some(code))
    }

    /// The other files that still need something that the session has taken from this one.
    pub fn broken_users(&self, path: &str) -> Vec<(String, Loss)> {
        let texts = Family::of(path).and_then(|_| self.text_before(path).zip(self.text_now(path)));
        texts.map(|(before, now)| self.suite.broken_users(path, &before, &now)).unwrap_or_default()
    }

    /// What of a version a test could tell. `None` where that is not known.
    fn code(&self, path: &str, version: &Version) -> Option<String> {
        let is_comparable = !version.is_missing() && !version.is_link() && !files::is_fixture_folder(path);
        let text = is_comparable.then(|| self.text(path, version))??;
        match files::name(path) {
            name if manifest::is_manifest(name) => {
                let builds_first =
                    ["turbo.json", "nx.json"].iter().any(|graph| self.tree.absolute(graph).is_file());
                manifest::tested_part(name, &text, builds_first, |version| self.suite.mentions(version))
            }
            name if manifest::is_lock_file(name) => {
                let manifests = self.own_code.keys().filter(|path| manifest::is_manifest(files::name(path)));
                let texts: Vec<_> = manifests.filter_map(|path| self.text_now(path)).collect();
                let mut own: Vec<_> = texts.iter().filter_map(|text| manifest::package_name(text)).collect();
                if texts.iter().any(|text| text.contains("[workspace.package]")) {
                    own.extend(manifest::members_in_lock(&text));
                }
                Some(manifest::without_versions_of(&own, &text))
            }
            _ if self.is_styled_unseen(path) => bare_code(path, &without_classes(&text)),
            _ => bare_code(path, &text),
        }
    }

    /// The changes since a run that could alter what the check says.
    pub fn changed_since(&self, run: &Run, check: &Check) -> Vec<String> {
        let matters = |path: &&str| {
            (files::bears_on_tests(path) || self.is_own(path))
                && self.detector.concerns(path, check)
                && !self.came_with_commits(path)
                && !self.is_another_sessions(path)
                && self.has_new_code(path, run.tree.get(path))
                // The policy's own checks may read any file.
                && (matches!(check.origin, CheckOrigin::Policy { .. })
                    || self.needs_detected_check(path))
        };
        run.tree.differences(&self.now).into_iter().filter(matters).map(str::to_owned).collect()
    }

    pub fn needs_detected_check(&self, path: &str) -> bool {
        !self.is_out_of_reach(path) && !self.has_passed_apart(path) && !self.has_only_to_compile(path)
    }

    /// Whether it has compiled, in a package without tests, so that a run would show no more.
    fn has_only_to_compile(&self, path: &str) -> bool {
        matches!(Family::of(path), Some(Family::Go | Family::Jvm))
            && self.notes.is_built(path)
            && self.suite.is_in_untested_package(path, &self.detector)
    }

    /// Whether no test comes near what has changed in the file since the latest prompt, and it compiles.
    pub fn is_far_from_tests(&self, path: &str) -> bool {
        let texts = || self.text_when_checked(path, None).zip(self.text_now(path));
        let is_plain_data = || files::is_data(path) && !self.detector.may_be_setting(path);
        (Family::of(path).is_some() || is_plain_data())
            && !files::is_build_script(path)
            && self.notes.is_built(path)
            && texts().is_some_and(|(before, now)| self.suite.is_far_from_tests(path, &before, &now))
    }

    /// Whether a stash could show that a run's failures are old. With nothing to stash, `pop` would bring another.
    pub fn stash_may_show_old(&self, run: &Run) -> bool {
        let starts = || self.own_code().map(|(path, _)| (path, self.tree.get(path).map(|file| file.base.id)));
        run.failures().is_some_and(|failures| failures.count + failures.named.len() > 0)
            && !self.runs.newest_first().any(|other| other.is_pass() && other.repeats(run))
            && starts().any(|(_, start)| start.is_some_and(|id| !id.is_missing()))
            && starts().all(|(path, start)| committed(self.disk, self.tree, path) == start)
    }

    pub fn is_out_of_reach(&self, path: &str) -> bool {
        self.suite.is_out_of_reach(path, &self.detector)
    }

    /// Whether it is a test file in another language than its package's check, and has passed as it is now.
    fn has_passed_apart(&self, path: &str) -> bool {
        let Some(family) = Family::of(path).filter(|_| files::is_test_file(path)) else { return false };
        let holds_it =
            |run: &&Run| run.selections().iter().any(|it| it.family == family && it.holds_file(path));
        self.runs
            .newest_first()
            .find(holds_it)
            .is_some_and(|run| run.is_pass() && run.tree.get(path) == self.now.get(path))
            && self.detector.for_files(&[path]).iter().all(|check| !check.family.suits(family))
    }

    /// A component's classes are its style sheet, unless a test may compare them.
    fn is_styled_unseen(&self, path: &str) -> bool {
        files::is_component(path)
            && !files::belongs_to_tests(path)
            && !["Snapshot(", "toHaveClass", "classList", ".className"]
                .iter()
                .any(|call| self.suite.mentions(call))
    }

    /// A checkout that takes back the session's own change is the session's doing.
    fn came_with_commits(&self, path: &str) -> bool {
        let authorship = &self.notes.authorship;
        let now = self.tree.work().before_and_now(path).map(|(_, now)| &now.id);
        authorship.arrived(path).is_some_and(|arrived| Some(&arrived.id) == now)
            && (authorship.own_content(path).is_none() || self.is_own(path))
    }

    /// Whether another session's tools wrote what the file now holds, and this one's never named it.
    fn is_another_sessions(&self, path: &str) -> bool {
        let claimed = || self.claimed.get_or_init(|| self.claims_of_others());
        !self.notes.authorship.is_named(path)
            && self.now.get(path).is_some_and(|now| claimed().contains(&(path.to_owned(), now.clone())))
    }

    fn claims_of_others(&self) -> BTreeSet<(String, ContentId)> {
        let Some(state) = State::locate().ok().filter(|_| !self.tree.is_told()) else {
            return BTreeSet::new();
        };
        let sessions = index::sessions(&state, self.tree.root()).into_iter().take(OTHER_SESSIONS);
        let journals =
            sessions.filter_map(|listed| Journal::open(Storage::Read(&state), &listed.session).ok());
        let mut claims = BTreeSet::new();
        for notes in journals.map(|journal| journal.summary::<Notes>()) {
            let is_concurrent = notes.changed_last >= self.notes.began;
            claims.extend(
                notes
                    .authorship
                    .claims()
                    .filter(|_| is_concurrent)
                    .map(|(path, id)| (path.to_owned(), id.clone())),
            );
        }
        claims
    }
}

fn stored(id: &ContentId) -> Version {
    Version { id: id.clone(), ..Version::default() }
}

fn without_classes(text: &str) -> String {
    let classes = pattern(r#"\s+class(?:Name)?=(?:"[^"{]*"|\{`[^`$]*`\})"#);
    String::from_utf8_lossy(&classes.replace_all(text.as_bytes(), b"")).into_owned()
}

/// A file's text as the latest look saw it. A replayed session's files are in its journal alone.
pub fn present_text(tree: &Tree, disk: &Disk, file: &Path) -> Answer<String> {
    let seen = tree.relative(file).and_then(|name| {
        let (_, now) = tree.work().before_and_now(&name).filter(|(_, now)| !now.is_link())?;
        tree.read(&name, now).ok()
    });
    let bytes = seen.map_or_else(|| disk.read(file).map(Option::unwrap_or_default), Ok)?;
    Ok(decode(&bytes).into_owned())
}
