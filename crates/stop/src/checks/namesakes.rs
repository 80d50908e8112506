//! Which of several modules with one name, such as `utils`, a file means.

use std::collections::HashMap;
use std::path::Path;

use tollbar_model::{normalize, slashed};

use super::Suite;
use super::suite::{import_name, imports, names};
use crate::files::{self, Family};
use crate::runs::holds_name;

/// What other code calls the file, or in Go its package.
pub fn used_name(path: &str) -> String {
    match Family::of(path) {
        Some(Family::Go) => files::name(files::parent(path).unwrap_or_default()).to_owned(),
        _ => files::name(&import_name(path)).to_owned(),
    }
}

/// How one file refers to the modules of one name.
pub struct References<'a> {
    path: &'a str,
    /// The modules to which its relative imports lead.
    relative: Vec<String>,
    /// The lines that hold the name.
    lines: Vec<&'a str>,
    /// An import gives a path to the name, so that it need not mean the module beside the file.
    is_qualified: bool,
}

impl<'a> References<'a> {
    pub fn to(module: &str, (path, text): (&'a str, &'a str)) -> Self {
        let (name, folder) = (used_name(module), Path::new(files::parent(path).unwrap_or_default()));
        let imports: Vec<_> = imports(text).collect();
        let relative = imports.iter().filter(|import| import.starts_with('.') && import.contains('/'));
        let is_bare = |import: &str| {
            import.strip_prefix('.').unwrap_or(import).trim_start_matches(['"', '\'']).starts_with(&name)
        };
        Self {
            path,
            is_qualified: imports.iter().any(|import| names(import, &name) && !is_bare(import)),
            relative: relative
                .map(|import| import_name(&slashed(&normalize(&folder.join(import)))))
                .collect(),
            lines: text.lines().filter(|line| holds_name(line, &name)).collect(),
        }
    }

    /// Whether it leads to the module by a relative path, or through a folder that the namesake does not lie in.
    pub fn single_out(&self, module: &str, namesake: &str) -> bool {
        let is_named = |folder: &str| {
            self.lines
                .iter()
                .any(|line| holds_name(line, folder) || holds_name(line, &folder.replace('-', "_")))
        };
        // One path leads both to `cart.ts` and to `cart/index.ts`.
        import_name(module) != import_name(namesake)
            && (self.relative.contains(&import_name(module))
                || own_folder(module, namesake).is_some_and(is_named))
    }

    /// Where its text does not say which one it means, its own place does.
    fn mean_only(&self, module: &str, namesake: &str) -> bool {
        let lies_with = |one, other| own_folder(one, other).is_some_and(|folder| has_part(self.path, folder));
        import_name(module) != import_name(namesake)
            && !self.single_out(namesake, module)
            && (self.single_out(module, namesake)
                || !self.is_qualified && lies_with(module, namesake) && !lies_with(namesake, module))
    }
}

impl Suite<'_> {
    /// The other modules of that name in the file's language, or in Go the other files of such packages.
    pub(super) fn namesakes<'s>(&'s self, module: &'s str) -> impl Iterator<Item = &'s String> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::new();
            for path in self.sources().unwrap_or_default().iter().filter(|path| !files::is_test_file(path)) {
                by_name.entry(used_name(path)).or_default().push(path.clone());
            }
            by_name
        });
        let all = by_name.get(&used_name(module)).into_iter().flatten();
        all.filter(move |path| self.may_use(path, module))
    }

    /// Whether a file that names the module plainly means another of that name.
    pub(super) fn means_namesake(&self, file: (&str, &str), module: &str) -> bool {
        let references = std::cell::LazyCell::new(|| References::to(module, file));
        self.namesakes(module).any(|namesake| references.mean_only(namesake, module))
    }
}

/// The innermost folder around a file whose name is not in the other's path.
fn own_folder<'a>(file: &'a str, other: &str) -> Option<&'a str> {
    file.rsplit('/').skip(1).find(|folder| !has_part(other, folder))
}

fn has_part(path: &str, part: &str) -> bool {
    path.split('/').any(|own| own == part)
}
