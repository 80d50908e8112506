//! Which tests a run took in.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tollbar_model::text::listed;

use super::Check;
use crate::files::{self, Family, is_within};
use crate::wording::excerpt;

const NAME_PROPERTIES: &str = "FullyQualifiedName Name ClassName DisplayName";

/// `P` is a path: absolute in a command, and from the project's root once it is stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Selection<P = String> {
    pub family: Family,
    /// The package in which the runner started.
    pub home: P,
    pub targets: Vec<Target<P>>,
    /// If there are any, only the tests of these packages, as a workspace's tools call them.
    pub packages: Vec<String>,
    /// The packages that it leaves out.
    #[serde(default)]
    pub spared: Vec<String>,
    pub filter: Filter,
    /// It takes in the packages below its own.
    pub descends: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target<P = String> {
    /// A folder with all below it.
    Below(P),
    /// A folder without those below it.
    Package(P),
    File(P),
    /// The files whose paths hold this text.
    Matching(String),
}

/// What chooses among the tests in the targets.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    None,
    /// Those whose names hold one of these.
    Names(Vec<String>),
    /// All but those that call themselves slow, by a mark or by their path.
    Quick,
    /// Those that bear one of these marks.
    Marked(Vec<String>),
    /// Those that bear none of these marks.
    Unmarked(Vec<String>),
    /// Shards or anything else of which the command does not show the effect.
    Other,
}

impl Filter {
    pub fn add_names(&mut self, expression: &str, family: Family) {
        // Each family's word for a choice, and those with which an expression does more than choose.
        let (or, others): (_, &[_]) = match family {
            Family::Python => (" or ", &["not ", " and "]),
            Family::Dotnet => ("|", &["&", "!"]),
            Family::Jvm => (",", &["!"]),
            _ => ("|", &["(?!"]),
        };
        let names = expression.split(or).map(|choice| {
            let name = choice.trim_matches(['^', '$', '(', ')', '*', '.', ' ']);
            // .NET says which property of a test holds the name.
            let valued =
                name.split_once(['~', '=']).filter(|(property, _)| listed(NAME_PROPERTIES, property));
            excerpt(valued.map_or(name, |(_, name)| name), 200)
        });
        match self {
            _ if others.iter().any(|mark| expression.contains(mark)) => *self = Self::Other,
            Self::None | Self::Quick => *self = Self::Names(names.filter(|name| !name.is_empty()).collect()),
            Self::Names(known) => known.extend(names.filter(|name| !name.is_empty())),
            Self::Marked(_) | Self::Unmarked(_) | Self::Other => *self = Self::Other,
        }
    }

    /// Keeps to the tests that both filters choose.
    pub fn narrow(&mut self, other: Self) {
        match (&*self, other) {
            (_, Self::None) | (Self::Names(_) | Self::Quick, Self::Quick) => {}
            (Self::None, other) => *self = other,
            _ => *self = Self::Other,
        }
    }
}

impl Target<PathBuf> {
    pub fn at(place: PathBuf) -> Self {
        if place.is_dir() { Self::Below(place) } else { Self::File(place) }
    }
}

impl<P: Clone> Selection<P> {
    /// All the tests of one package.
    pub fn whole(family: Family, home: P) -> Self {
        let targets = vec![Target::Below(home.clone())];
        let (packages, spared) = Default::default();
        Self { family, home, targets, packages, spared, filter: Filter::None, descends: false }
    }

    pub fn names_only_folders(&self) -> bool {
        self.targets.iter().all(|target| matches!(target, Target::Below(_) | Target::Package(_)))
    }
}

impl Selection<PathBuf> {
    /// The same with paths from the project's root. `None` if it runs nothing inside the project.
    pub fn placed(&self, relative: impl Fn(&PathBuf) -> Option<String>) -> Option<Selection> {
        let place = |path: &PathBuf| relative(&path.canonicalize().unwrap_or_else(|_| path.clone()));
        let target = |target: &Target<PathBuf>| match target {
            Target::Below(path) => place(path).map(Target::Below),
            Target::Package(path) => place(path).map(Target::Package),
            Target::File(path) => place(path).map(Target::File),
            Target::Matching(text) => place(&self.home).map(|_| Target::Matching(text.clone())),
        };
        let targets: Vec<_> = self.targets.iter().filter_map(target).collect();
        let (home, packages, filter) =
            (place(&self.home).unwrap_or_default(), self.packages.clone(), self.filter.clone());
        (!targets.is_empty()).then_some(Selection {
            family: self.family,
            home,
            targets,
            packages,
            spared: self.spared.clone(),
            filter,
            descends: self.descends,
        })
    }
}

impl Target {
    fn path(&self) -> Option<&str> {
        match self {
            Self::Below(path) | Self::Package(path) | Self::File(path) => Some(path),
            Self::Matching(_) => None,
        }
    }

    fn holds(&self, file: &str) -> bool {
        match self {
            Self::Below(folder) => is_within(file, folder),
            Self::Package(folder) => files::parent(file) == Some(folder),
            Self::File(path) => path == file,
            Self::Matching(text) => file.contains(text.trim_start_matches("./")),
        }
    }
}

impl Selection {
    /// Whether it ran any of the check's tests.
    pub fn reaches(&self, check: &Check) -> bool {
        let names_it = |package: &String| {
            // pnpm takes `api` for `@shop/api`, and dots for what depends on a package or the other way round.
            let given = package.trim_start_matches("...").trim_end_matches("...").trim_matches(['{', '}']);
            let (name, folder) =
                (check.package.as_deref().unwrap_or_default(), given.trim_matches(['.', '/']));
            let is_glob_for = |glob: &str, text: &str| !text.is_empty() && files::matches_glob(glob, text);
            name.starts_with('@') && given == files::name(name)
                || !check.folder.is_empty() && folder.ends_with(&check.folder)
                || is_glob_for(given, name)
                || is_glob_for(folder, &check.folder)
        };
        let is_below_home = !is_within(&self.home, &check.folder);
        let is_entered =
            !is_below_home || !check.stands_alone && (self.descends || !self.packages.is_empty());
        let enters = |target: &Target| match target.path() {
            // Cargo's parts are named for every member, but it runs them only in those that it enters.
            Some(path) if is_within(path, &check.folder) => self.family != Family::Rust || is_entered,
            path => is_within(&check.folder, path.unwrap_or(&self.home)) && is_entered,
        };
        self.family.suits(check.family)
            && (self.packages.is_empty() || self.packages.iter().any(names_it))
            && (self.spared.is_empty()
                || check.package.as_ref().is_some_and(|name| !self.spared.contains(name)))
            && self.targets.iter().any(enters)
    }

    /// Whether it ran every test in and below the folder.
    pub fn holds_folder(&self, folder: &str) -> bool {
        let holds = |target: &Target| matches!(target, Target::Below(above) if is_within(folder, above));
        self.filter == Filter::None && self.targets.iter().any(holds)
    }

    /// Whether it ran every test in the other's targets.
    pub fn includes(&self, other: &Self) -> bool {
        let is_held = |target: &Target| {
            self.targets.contains(target) || target.path().is_some_and(|path| self.holds_folder(path))
        };
        self.filter == Filter::None
            && (self.family, &self.home, &self.packages, self.descends)
                == (other.family, &other.home, &other.packages, other.descends)
            && self.spared.iter().all(|package| other.spared.contains(package))
            && other.targets.iter().all(is_held)
    }

    /// Whether its targets take in the file, whatever its filter then chooses.
    pub fn aims_at(&self, file: &str) -> bool {
        self.targets.iter().any(|target| target.holds(file))
    }

    pub fn holds_file(&self, file: &str) -> bool {
        (self.filter == Filter::None || self.filter == Filter::Quick && !files::names_slow_tests(file))
            && self.aims_at(file)
    }

    pub fn holds_test(&self, file: &str, test: &str) -> bool {
        let is_chosen = match &self.filter {
            Filter::None => true,
            Filter::Names(names) => {
                let module = file.rsplit_once('.').map_or(file, |(module, _)| module).replace('/', "::");
                let dotted = module.replace("::", ".");
                let forms = [
                    format!("{module}::tests::{test}"),
                    format!("{module}::{test}"),
                    format!("{dotted}.{test}"),
                ];
                let mut globs = names.iter().map(|name| format!("*{}*", name.replace('#', ".")));
                globs.any(|glob| forms.iter().any(|form| files::matches_glob(&glob, form)))
            }
            Filter::Quick | Filter::Marked(_) | Filter::Unmarked(_) | Filter::Other => false,
        };
        is_chosen && self.aims_at(file)
    }

    /// Whether it ran a test of the file that bears these marks.
    pub fn holds_marked(&self, file: &str, marks: &[&str]) -> bool {
        matches!(&self.filter, Filter::Marked(chosen) if chosen.iter().any(|mark| marks.contains(&mark.as_str())))
            && self.aims_at(file)
    }
}
