//! What a scan found, and what it could not look at.

use std::sync::Arc;

use serde::Serialize;
use tollbar_archive::Unread;
use tollbar_model::limits::secrets::FINDINGS_PER_FILE;
use tollbar_model::text;

/// These stand where a path would.
pub const COMMIT_MESSAGE: &str = "commit message";
pub const STDIN: &str = "standard input";

#[derive(Clone, Default, Serialize)]
pub struct Finding {
    /// As it is shown to the person.
    pub path: String,
    /// The path inside an archive, with `!` between nested ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
    pub line: usize,
    pub rule: String,
    /// The start of the line, up to the masked secret.
    pub excerpt: String,
    /// Safe to publish, and the same when the secret moves.
    pub fingerprint: String,
    #[serde(flatten)]
    pub commit: Option<Arc<CommitStamp>>,
    #[serde(rename = "exempted_by", skip_serializing_if = "Option::is_none")]
    pub exemption: Option<Exemption>,
    /// The path from the repository's root.
    #[serde(skip)]
    pub file: Vec<u8>,
    #[serde(skip)]
    pub region: Region,
    #[serde(skip)]
    pub secret: SecretValue,
    #[serde(skip)]
    pub extent: Extent,
    #[serde(skip)]
    pub situation: Situation,
}

#[derive(Serialize)]
pub struct CommitStamp {
    #[serde(rename = "commit")]
    pub id: String,
    pub author: String,
    pub email: String,
    pub date: String,
}

/// Columns count characters from 1. The end is exclusive.
#[derive(Clone, Copy, Default)]
pub struct Region {
    /// How many lines above the secret its match starts, which is where gitleaks places it.
    pub lines_above: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
}

/// Never shown or stored.
#[derive(Clone, Default)]
pub struct SecretValue {
    /// `None` if the whole file is the secret.
    pub bytes: Option<Vec<u8>>,
    /// SHA-256 of the secret without its white space.
    pub digest: String,
    /// Whether guesses could be tested against that digest with any hope of success.
    pub is_guessable: bool,
}

/// How much has to stay out of the repository.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// The file is a secret by nature.
    File,
    #[default]
    Value,
}

/// Where the secret has got to, which decides the repair.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Situation {
    /// Staged, and there is no commit to go back to.
    FirstCommit,
    NewFile,
    TrackedFile,
    /// In a file that a merge, rebase or cherry-pick in progress may have changed.
    MidMerge,
    /// Not staged yet.
    Unstaged,
    CommitMessage,
    TagMessage,
    Committed,
    Stashed,
    Pushed,
    #[default]
    OnDisk,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Exemption {
    Marker,
    Baseline,
    IgnoreList,
    DisabledKind,
    AllowedValue,
    GitleaksConfig,
    GitleaksIgnore,
}

impl Exemption {
    pub fn name(self) -> &'static str {
        match self {
            Self::Marker => "an allow marker",
            Self::Baseline => "the baseline",
            Self::IgnoreList => "the policy's ignore list",
            Self::DisabledKind => "the policy's disabled kinds",
            Self::AllowedValue => "the policy's allowed values",
            Self::GitleaksConfig => "the gitleaks configuration",
            Self::GitleaksIgnore => ".gitleaksignore",
        }
    }
}

/// Why content was not read to its end.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Skip {
    Ignored,
    /// A file on the disk holds only the pointer, which is all that there is to scan.
    LfsPointer,
    LfsMissing,
    Encrypted,
    UnknownCompression,
    DamagedArchive,
    TooLarge,
    TooDeep,
    TooManyFindings,
    OutOfTime,
}

impl Skip {
    /// Whether the scan can still be called clean.
    pub fn is_harmless(self) -> bool {
        matches!(self, Self::Ignored | Self::LfsPointer)
    }

    pub fn cause(self) -> String {
        match self {
            Self::Ignored => "on the policy's ignore list".into(),
            Self::LfsPointer => "only a Git LFS pointer is checked out".into(),
            Self::LfsMissing => "Git LFS content that is not in this clone; see `git lfs fetch`".into(),
            Self::Encrypted => Unread::Encrypted.to_string(),
            Self::UnknownCompression => Unread::UnknownCompression.to_string(),
            Self::DamagedArchive => Unread::Damaged.to_string(),
            Self::TooLarge => Unread::TooLarge.to_string(),
            Self::TooDeep => Unread::TooDeep.to_string(),
            Self::TooManyFindings => format!("more than {FINDINGS_PER_FILE} findings in one file"),
            Self::OutOfTime => "the time limit was reached".into(),
        }
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Skipped {
    pub reason: Skip,
    pub path: String,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Coverage {
    pub files: usize,
    pub bytes: u64,
    pub commits: usize,
}

#[derive(Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    /// Found, and let through.
    pub exempt: Vec<Finding>,
    pub skipped: Vec<Skipped>,
    /// Reads that failed.
    pub failures: Vec<String>,
    pub scanned: Coverage,
}

impl Finding {
    /// "a.zip!app.py:3".
    pub fn location(&self) -> String {
        format!("{}:{}", with_member(&self.path, self.member.as_deref()), self.line)
    }

    /// The location, and the commit if there is one.
    pub fn place(&self) -> String {
        self.location() + &self.commit_id().map(|id| format!(" in {}", &id[..8])).unwrap_or_default()
    }

    /// Whether gitleaks could have reported it at this line.
    pub fn starts_at(&self, line: usize) -> bool {
        (self.line.saturating_sub(self.region.lines_above)..=self.line).contains(&line)
    }

    pub fn commit_id(&self) -> Option<&str> {
        self.commit.as_ref().map(|commit| commit.id.as_str())
    }

    /// The path from the root, as gitleaks and baselines write it.
    pub fn full_path(&self) -> String {
        with_member(&String::from_utf8_lossy(&self.file), self.member.as_deref())
    }
}

pub fn with_member(path: &str, member: Option<&str>) -> String {
    member.map_or_else(|| path.to_owned(), |member| format!("{path}!{member}"))
}

impl Report {
    pub fn append(&mut self, mut other: Self) {
        self.findings.append(&mut other.findings);
        self.exempt.append(&mut other.exempt);
        self.skipped.append(&mut other.skipped);
        self.failures.append(&mut other.failures);
        self.scanned.files += other.scanned.files;
        self.scanned.bytes += other.scanned.bytes;
        self.scanned.commits += other.scanned.commits;
    }

    /// One phrase for each reason why files were skipped, among the harmless ones or the others.
    pub fn skips(&self, harmless: bool) -> Vec<String> {
        let groups = self.skipped.chunk_by(|a, b| a.reason == b.reason);
        let phrase = |group: &[Skipped]| {
            let paths: Vec<_> = group.iter().map(|file| text::one_line(&file.path, 200)).collect();
            format!("{} ({})", text::some_of(&paths, 10), group[0].reason.cause())
        };
        groups.filter(|group| group[0].reason.is_harmless() == harmless).map(phrase).collect()
    }

    /// All that keeps the scan from being complete.
    pub fn gaps(&self) -> Vec<String> {
        [self.failures.clone(), self.skips(false)].concat()
    }

    /// Puts the same scan into the same order, whichever thread or commit came first.
    pub fn sort(&mut self) {
        fn key(found: &Finding) -> impl Ord {
            (&found.path, &found.member, found.line, &found.secret.digest, found.commit_id())
        }
        for findings in [&mut self.findings, &mut self.exempt] {
            findings.sort_by(|a, b| key(a).cmp(&key(b)));
            findings.dedup_by(|a, b| key(a) == key(b));
        }
        self.skipped.sort();
        self.skipped.dedup();
        self.failures.sort();
        self.failures.dedup();
    }
}
