//! Where pytest's settings let it look for tests.

use std::path::{Path, PathBuf};

use tollbar_model::text::decode;
use tollbar_model::{World, normalize};
use tollbar_repo::Disk;

use super::invocation::packages_below;
use crate::pattern::pattern;

pub const SETTINGS: &str = "pytest.ini pyproject.toml tox.ini setup.cfg";

/// How far below a folder of `testpaths` packages are looked for.
const PACKAGE_DEPTH: usize = 3;

/// The words of a setting, from the first file in the folder that has it.
pub fn setting(disk: &Disk, folder: &Path, key: &str) -> Vec<String> {
    let lists = pattern(r"(?m)^(testpaths|norecursedirs|addopts)\s*=\s*(\[[^\]]*|.*(?:\n[ \t]+\S.*)*)");
    let listing = SETTINGS.split(' ').find_map(|name| {
        let bytes = disk.read(&folder.join(name)).ok()??;
        let text = decode(&bytes);
        let found = lists.captures_iter(text.as_bytes()).find(|found| &found[1] == key.as_bytes())?;
        Some(decode(&found[2]).into_owned())
    });
    let words =
        listing.iter().flat_map(|list| list.split(|c: char| c.is_whitespace() || "[,\"'".contains(c)));
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// Tells whether the settings in a folder make pytest pass over a file, whose path starts there.
pub fn ignoring(disk: &Disk, folder: &Path) -> impl Fn(&str) -> bool + use<> {
    let options = setting(disk, folder, "addopts").join(" ").replace("--ignore ", "--ignore=");
    let skipped = setting(disk, folder, "norecursedirs");
    move |file| {
        let mut paths = options.split(' ').filter_map(|option| option.strip_prefix("--ignore="));
        let lies_in =
            |name: &String| format!("/{file}").contains(&format!("/{}/", name.trim_matches(['*', '/'])));
        paths.any(|path| Path::new(file).starts_with(path.trim_start_matches("./")))
            || skipped.iter().any(lies_in)
    }
}

/// The marks that the settings in a folder deselect, as `-m "not slow"` does.
pub fn refused_marks(disk: &Disk, folder: &Path) -> Vec<String> {
    let options = setting(disk, folder, "addopts");
    let words = options.iter().map(|word| word.trim_matches('\\')).skip_while(|word| *word != "-m").skip(1);
    let terms: Vec<_> =
        words.filter(|word| !word.is_empty()).take_while(|word| !word.starts_with('-')).collect();
    let refused = |term: &[&str]| if let ["not", mark] = term { Some((*mark).to_owned()) } else { None };
    terms.split(|word| *word == "and").filter_map(refused).collect()
}

/// Whether an expression of marks leaves out no more than the folder's settings do.
pub fn are_usual(marks: &str, folder: &Path) -> bool {
    let refused = refused_marks(&Disk::new(), folder);
    marks
        .split(" and ")
        .all(|term| term.strip_prefix("not ").is_some_and(|mark| refused.iter().any(|it| it == mark)))
}

/// The packages below `home` that a plain run enters through `testpaths`.
pub fn entered_packages(home: &Path) -> Vec<PathBuf> {
    let disk = Disk::new();
    let skipped = setting(&disk, home, "norecursedirs");
    let is_skipped = |package: &PathBuf| {
        let path = package.strip_prefix(home).unwrap_or(package).to_string_lossy();
        skipped.iter().any(|name| path.contains(name.trim_matches(['*', '/'])))
    };
    let folders = setting(&disk, home, "testpaths").into_iter().map(|name| normalize(&home.join(name)));
    let packages = folders.flat_map(|folder| {
        let own = Some(folder.clone()).filter(|folder| folder.join("pyproject.toml").is_file());
        packages_below(&folder, "pyproject.toml", PACKAGE_DEPTH).chain(own).collect::<Vec<_>>()
    });
    packages.filter(|package| !is_skipped(package)).collect()
}
