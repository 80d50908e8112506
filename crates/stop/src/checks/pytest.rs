//! Which tests pytest's settings and marks let it run.

use std::path::{Path, PathBuf};

use tollbar_model::text::decode;
use tollbar_model::{World, normalize};
use tollbar_repo::Disk;

use super::Filter;
use super::invocation::packages_below;
use super::users::words;
use crate::files;
use crate::pattern::pattern;
use crate::wording::excerpt;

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

/// What an expression of marks chooses, of the tests that the folder's settings would run.
pub fn filter_of(marks: &str, folder: &Path) -> Filter {
    let is_mark = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '_');
    let spares_only = |is_spared: &dyn Fn(&str) -> bool| {
        marks
            .split(" and ")
            .all(|term| term.strip_prefix("not ").is_some_and(|it| is_mark(it) && is_spared(it)))
    };
    let refused = refused_marks(&Disk::new(), folder);
    let is_refused = |mark: &str| refused.iter().any(|refused| refused == mark);
    if marks.is_empty() || spares_only(&is_refused) {
        Filter::None
    } else if spares_only(&|mark| is_refused(mark) || files::names_slow_tests(mark)) {
        Filter::Quick
    } else if spares_only(&|_| true) {
        Filter::Unmarked(
            marks.split(" and ").map(|term| excerpt(term.trim_start_matches("not "), 200)).collect(),
        )
    } else if marks.split(" or ").all(is_mark) {
        Filter::Marked(marks.split(" or ").map(|mark| excerpt(mark, 200)).collect())
    } else {
        Filter::Other
    }
}

/// The marks that `pytestmark` gives to all tests of a file.
pub fn file_marks(text: &str) -> Vec<&str> {
    let found = pattern(r"^pytestmark *= *(?:\[[^\]]*|.*)").find(text.as_bytes());
    marks_in(found.and_then(|found| text.get(found.range())).unwrap_or_default()).collect()
}

/// The marks in the decorators among a test's lines.
pub fn test_marks<'a>(code: &[&'a str]) -> impl Iterator<Item = &'a str> {
    code.iter().filter(|line| line.starts_with('@')).flat_map(|line| marks_in(line))
}

fn marks_in(code: &str) -> impl Iterator<Item = &str> {
    code.split("mark.").skip(1).filter_map(|rest| words(rest).next())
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
