//! A project with the policy in force there.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use tollbar_model::known_paths::{is_cache, is_output_name};
use tollbar_model::{Effect, Kind, PROJECT_POLICY, Plan, World};
use tollbar_policy::{Error, Policy, Share};
use tollbar_repo::Disk;
use tollbar_rules::case::Guarded;

#[derive(Debug)]
pub struct Project {
    pub root: PathBuf,
    /// The layers that are sound.
    pub policy: Policy,
    /// What is wrong with the others.
    pub errors: Vec<Error>,
    pub(crate) guarded: Guarded,
}

impl Project {
    /// The project around the folder where the agent started.
    pub fn around(start_folder: &Path, policy_file: Option<&Path>) -> Self {
        let root = tollbar_repo::project_root(start_folder);
        let (policy, errors) = Policy::load_what_can_be(&root, policy_file);
        Self { root, policy, errors, guarded: Guarded::default() }
    }

    /// The project with the policies of the packages that a call runs in or touches. `None` if there are none.
    pub fn reached_by(&self, plan: &Plan, disk: &Disk) -> Option<Self> {
        let paths = plan.effects().filter_map(|effect| match effect {
            Effect::Write { path, .. }
            | Effect::Remove { path }
            | Effect::Read { path, .. }
            | Effect::ChangeModes { path, .. } => Some(path),
            Effect::Destroy { content, .. } => Some(&content.path),
            _ => None,
        });
        // A `cd` runs in the folder that it leaves.
        let commands =
            || plan.commands.iter().filter(|command| command.words.first().is_none_or(|name| name != "cd"));
        let mut places: Vec<&Path> = commands()
            .filter_map(|command| command.cwd.as_ref())
            .chain(paths)
            .map(PathBuf::as_path)
            .collect();
        places.dedup_by_key(|place| place.as_os_str());
        let is_file = |place: &Path| disk.kind(place) == Ok(Some(Kind::File));
        let mut innermost: Vec<&Path> = places
            .iter()
            .filter_map(|&place| if is_file(place) { place.parent() } else { Some(place) })
            .collect();
        innermost.dedup_by_key(|folder| folder.as_os_str());
        let is_inside = |folder: &&Path| folder.starts_with(&self.root) && *folder != self.root;
        let folders: BTreeSet<&Path> =
            innermost.iter().flat_map(|folder| folder.ancestors().take_while(is_inside)).collect();
        let share = |package: &Path| {
            let is_whole = commands().all(|command| command.cwd.is_some())
                && places.iter().all(|place| place.starts_with(package));
            if is_whole { Share::Whole } else { Share::Part }
        };
        let packages = Vec::from_iter(folders.into_iter().filter(|folder| self.is_package(folder)));
        (!packages.is_empty())
            .then(|| self.with_packages(packages.into_iter().map(|package| (package, share(package)))))
    }

    /// The project with the policies of all its packages, to check, show or trust them.
    pub fn with_every_package(&self) -> Self {
        let (mut packages, mut folders) = (BTreeSet::new(), vec![self.root.clone()]);
        while let Some(folder) = folders.pop() {
            let inner = fs::read_dir(folder).into_iter().flatten().flatten();
            for path in inner
                .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
                .map(|entry| entry.path())
            {
                packages.extend(self.is_package(&path).then(|| path.clone()));
                let is_build = is_output_name(&path) && path.join("CACHEDIR.TAG").exists();
                let is_foreign =
                    is_cache(&path) || is_build || path.ends_with(".git") || path.join(".git").exists();
                // Outside a repository the root may be the home folder.
                folders.extend((!is_foreign && self.root.join(".git").exists()).then_some(path));
            }
        }
        self.with_packages(packages.iter().map(|package| (package.as_path(), Share::Whole)))
    }

    /// The policy of an installed dependency, or of another repository, is not this project's.
    fn is_package(&self, folder: &Path) -> bool {
        let is_foreign = |folder: &Path| is_cache(folder) || folder.join(".git").exists();
        folder.join(PROJECT_POLICY).symlink_metadata().is_ok()
            && !folder.ancestors().take_while(|above| *above != self.root).any(is_foreign)
    }

    fn with_packages<'a>(&self, packages: impl Iterator<Item = (&'a Path, Share)>) -> Self {
        let (mut policy, mut errors) = (self.policy.clone(), self.errors.clone());
        packages.for_each(|(package, share)| policy.add_package(&self.root, package, share, &mut errors));
        Self { root: self.root.clone(), policy, errors, guarded: Guarded::default() }
    }
}
