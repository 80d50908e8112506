//! Which checks a set of changed files calls for.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use tollbar_model::text::{listed, listed_or_begun};
use tollbar_model::{Kind, Repository, World, known_paths};
use tollbar_repo::Disk;

use super::{Check, projects};
use crate::files::{self, Family};

/// How far below a root without a check of its own packages are looked for.
const PACKAGE_DEPTH: usize = 2;

const MANIFESTS: &str = "package.json pyproject.toml go.mod Gemfile pubspec.yaml Cargo.toml pom.xml build.gradle build.gradle.kts";
const SHARED_FILES: &str = "Cargo.toml Cargo.lock package-lock.json pnpm-lock.yaml pnpm-workspace.yaml yarn.lock bun.lock \
    bun.lockb uv.lock poetry.lock conftest.py go.work Directory.Build.props Directory.Packages.props";

pub struct Detector<'a> {
    disk: &'a Disk,
    root: &'a Path,
    found: RefCell<HashMap<String, Vec<Check>>>,
    families: RefCell<HashMap<String, Option<Family>>>,
}

impl<'a> Detector<'a> {
    pub fn new(disk: &'a Disk, root: &'a Path) -> Self {
        Self { disk, root, found: RefCell::default(), families: RefCell::default() }
    }

    /// The checks of the packages that hold these files.
    pub fn for_files(&self, paths: &[&str]) -> Vec<Check> {
        let places: BTreeSet<_> =
            paths.iter().filter_map(|path| Some((files::parent(path)?, Family::of(path)))).collect();
        let mut checks = Vec::new();
        for (folder, family) in places {
            let mut own = self.nearest(folder, family);
            if own.is_empty() && self.work_tree(folder).is_empty() {
                own = self.packages("", PACKAGE_DEPTH);
                own.retain(|check| folder.is_empty() && family.is_none() || family == Some(check.family));
            }
            checks.extend(own);
        }
        checks = without_repeats(checks);
        checks.retain(|check| paths.iter().any(|path| self.concerns(path, check)));
        checks
    }

    /// The checks of the whole project, and of the packages that hold these files.
    pub fn for_project(&self, paths: &[&str]) -> Vec<Check> {
        let (outer, mut touched) = (self.packages("", PACKAGE_DEPTH), self.for_files(paths));
        // A Cargo workspace's run holds those of its members.
        let is_cargo = |check: &Check| check.family == Family::Rust;
        touched.retain(|check| {
            !(is_cargo(check)
                && outer
                    .iter()
                    .any(|outer| is_cargo(outer) && files::is_within(&check.folder, &outer.folder)))
        });
        without_repeats([outer, touched].concat())
    }

    /// The root of the work tree that a file or folder is tested in. An inner repository without tests of
    /// its own belongs to the one around it.
    pub fn work_tree<'p>(&self, path: &'p str) -> &'p str {
        let mut around = std::iter::successors(Some(path), |folder| files::parent(folder));
        let is_own_tree = |folder: &&str| {
            files::parent(folder).is_none()
                || self.root.join(folder).join(".git").exists()
                    && (folder.starts_with("..") || !self.packages(folder, PACKAGE_DEPTH).is_empty())
        };
        around.find(is_own_tree).unwrap_or_default()
    }

    /// Whether a build or a runner may read the file: it is a manifest, lies beside one, or is hidden.
    pub fn may_be_setting(&self, path: &str) -> bool {
        let (folder, name) = (files::parent(path).unwrap_or_default(), files::name(path));
        folder.is_empty()
            || path.split('/').any(|part| part.starts_with('.'))
            || !self.checks_in(folder).is_empty()
            || family_of_manifest(name).is_some()
            || listed("pom.xml libs.versions.toml", name)
    }

    /// Whether a change to the file could change what the check says.
    pub fn concerns(&self, path: &str, check: &Check) -> bool {
        let folder = files::parent(path).unwrap_or_default();
        if self.work_tree(folder) != self.work_tree(&check.folder) {
            return false;
        }
        if files::is_within(path, &check.folder) {
            let is_nested = folder != check.folder;
            let has_siblings = self.checks_in(&check.folder).len() > 1;
            let family = Family::of(path)
                .or_else(|| {
                    family_of_manifest(files::name(path))
                        .filter(|own| is_nested || has_siblings || *own == Family::JavaScript)
                })
                .or_else(|| has_siblings.then(|| self.family_around(folder, &check.folder))?)
                .or_else(|| self.family_of_inner_package(folder, &check.folder));
            return family.is_none_or(|family| {
                let has_own_check =
                    || self.nearest(folder, Some(family)).iter().any(|own| own.family == family);
                family.is_linked_into_others()
                    || family.suits(check.family)
                    || files::belongs_to_tests(path) && !has_own_check()
            });
        }
        // What a workspace keeps for all its packages lies in a folder above them.
        let is_shared = listed(SHARED_FILES, files::name(path)) || files::name(path).starts_with("tsconfig");
        let is_homeless = |family| family == check.family && self.nearest(folder, Some(family)).is_empty();
        is_shared
            && family_of_manifest(files::name(path)).is_none_or(|family| family.suits(check.family))
            && !check.stands_alone
            && files::is_within(&check.folder, folder)
            || Family::of(path).is_some_and(is_homeless)
    }

    /// The one language of the nearest source files, in a folder or above it but below `top`. Data there is theirs.
    fn family_around(&self, folder: &str, top: &str) -> Option<Family> {
        if folder.len() <= top.len() {
            return None;
        } else if let Some(known) = self.families.borrow().get(folder) {
            return *known;
        }
        let names = self.disk.list(&self.root.join(folder)).ok()?;
        let mut families = names.iter().filter_map(|(name, _)| Family::of(name.to_str()?));
        let family = match families.next() {
            Some(first) => families.all(|other| other == first).then_some(first),
            None => self.family_around(files::parent(folder)?, top),
        };
        self.families.borrow_mut().insert(folder.to_owned(), family);
        family
    }

    /// The language of the nearest package around a folder and below `top`, whether or not it has tests.
    fn family_of_inner_package(&self, folder: &str, top: &str) -> Option<Family> {
        let around = std::iter::successors(Some(folder), |folder| files::parent(folder));
        around.take_while(|folder| folder.len() > top.len()).find_map(|folder| {
            let is_there = |name: &&str| self.root.join(folder).join(name).is_file();
            let found: Vec<_> = MANIFESTS.split(' ').filter(is_there).collect();
            (!found.is_empty()).then(|| family_of_manifest(found[0]).filter(|_| found.len() == 1))
        })?
    }

    /// The nearest checks at or above a folder; of the family, if there are any.
    fn nearest(&self, folder: &str, family: Option<Family>) -> Vec<Check> {
        let top = self.work_tree(folder);
        let above = || {
            std::iter::successors(Some(folder), move |folder| {
                files::parent(folder).filter(|_| *folder != top)
            })
        };
        let all = || {
            above().filter(|folder| !files::is_fixture_folder(folder)).map(|folder| self.checks_in(folder))
        };
        let suited = family.and_then(|family| all().flatten().find(|check| check.family.suits(family)));
        let may_be_tested_by_any = family.is_none_or(Family::is_linked_into_others)
            || files::belongs_to_tests(&format!("{folder}/"));
        suited
            .map(|check| vec![check])
            .or_else(|| all().find(|checks| may_be_tested_by_any && !checks.is_empty()))
            .unwrap_or_default()
    }

    fn packages(&self, folder: &str, depth: usize) -> Vec<Check> {
        let own = self.checks_in(folder);
        if !own.is_empty() || depth == 0 {
            return own;
        }
        let is_package = |name: &String| {
            let path = self.root.join(name);
            let is_ignored =
                || self.disk.repo(self.root).is_some_and(|repository| repository.ignores(&path) == Ok(true));
            let is_aside = files::name(name).starts_with('.') || files::is_fixture_folder(name);
            !(is_aside || known_paths::is_byproduct(&path) || is_ignored())
        };
        let entries = self
            .disk
            .list(&self.root.join(folder))
            .into_iter()
            .flatten()
            .filter(|(_, kind)| *kind == Kind::Folder);
        let below = entries
            .map(|(name, _)| format!("{folder}/{}", name.display()).trim_start_matches('/').to_owned());
        below.filter(is_package).flat_map(|folder| self.packages(&folder, depth - 1)).collect()
    }

    fn checks_in(&self, folder: &str) -> Vec<Check> {
        let mut found = self.found.borrow_mut();
        found
            .entry(folder.to_owned())
            .or_insert_with(|| projects::checks_in(self.disk, self.root, folder))
            .clone()
    }
}

fn family_of_manifest(name: &str) -> Option<Family> {
    let kinds = [
        (Family::JavaScript, "package.json package-lock.json pnpm-* yarn.lock tsconfig*"),
        (Family::Python, "pyproject.toml pytest.ini uv.lock poetry.lock requirements*"),
        (Family::Dotnet, "Directory.Build.props Directory.Packages.props"),
        (Family::Go, "go.mod go.sum go.work"),
        (Family::Ruby, "Gemfile Gemfile.lock"),
        (Family::Dart, "pubspec.yaml pubspec.lock"),
    ];
    if listed("csproj fsproj vbproj sln slnx", &files::extension(name)) {
        return Some(Family::Dotnet);
    }
    kinds.into_iter().find(|(_, names)| listed_or_begun(names, name)).map(|(family, _)| family)
}

fn without_repeats(mut checks: Vec<Check>) -> Vec<Check> {
    checks.sort_by(|a, b| (&a.folder, a.family).cmp(&(&b.folder, b.family)));
    checks.dedup();
    checks
}
