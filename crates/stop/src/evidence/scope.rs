//! Which tests a command ran, by its words and by its output.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::checks::{Filter, Invocation, Selection, Target};
use crate::files::Family;
use crate::results::Report;

/// Options that only change how a run is shown or when it ends.
const HARMLESS: &[&str] =
    &["-q", "-v", "-x", "-s", "-r", "-n", "--tb", "--color", "--cov", "--quiet", "--verbose", "--no-header"];

/// `inner` holds the runners that `outer` starts, and `script` is the whole command line.
pub fn selections(
    outer: &Invocation,
    inner: &[Invocation],
    report: &Report,
    script: &str,
) -> Vec<Selection<PathBuf>> {
    let mut own = outer.selection.clone();
    if own.family == Family::Any {
        own.family = report.family.unwrap_or(Family::Any);
    }
    let is_for_packages = !own.packages.is_empty() || outer.is_package_script() && own.descends;
    let is_narrowed_by_hand =
        own.filter != Filter::None || !own.targets.contains(&Target::Below(own.home.clone()));
    let says_more = |inner: &&Invocation| {
        !inner.is_task() || inner.is_package_script() || inner.selection.family != Family::Any
    };
    let mut all: Vec<_> = inner.iter().filter(says_more).map(|inner| inner.selection.clone()).collect();
    if all.is_empty() || is_for_packages || is_narrowed_by_hand && outer.is_package_script() {
        // The project's own settings may leave tests out of every run, and a plain run is whole even so.
        let is_plain = outer.is_known()
            && outer.options.iter().all(|option| HARMLESS.iter().any(|start| option.starts_with(start)))
            && !script.split(' ').any(|word| word.contains('=') && word.starts_with(char::is_uppercase));
        if report.is_narrowed
            && !is_plain
            && !is_narrowed_by_hand
            && !outer.is_package_script()
            && !outer.is_set("addopts")
        {
            own.filter = Filter::Other;
        }
        all = vec![own];
    } else if outer.is_package_script() {
        all.push(own);
    } else if matches!(own.filter, Filter::Marked(_) | Filter::Unmarked(_) | Filter::Other) {
        all.iter_mut().for_each(|selection| selection.filter = own.filter.clone());
    }
    if let Some(first) = all.first_mut() {
        add_named_in_output(first, report);
    }
    all
}

/// What the output names has run, whatever the options and the settings say.
fn add_named_in_output(selection: &mut Selection<PathBuf>, report: &Report) {
    let home = &selection.home;
    let named = report.files.iter().map(|file| home.join(file));
    let is_plain = selection.filter == Filter::None && selection.names_only_folders();
    let found: BTreeSet<PathBuf> = match selection.family {
        Family::Go if selection.targets.iter().any(|target| matches!(target, Target::Matching(_))) => {
            let manifest = std::fs::read_to_string(home.join("go.mod")).unwrap_or_default();
            let module = manifest.lines().find_map(|line| line.strip_prefix("module ")).map(str::trim);
            let folder = |package: &String| Some(home.join(Path::new(package).strip_prefix(module?).ok()?));
            report.files.iter().filter_map(folder).collect()
        }
        Family::Go => return,
        _ if is_plain && selection.descends => return,
        _ if is_plain => {
            named.filter_map(|file| Some(file.parent()?.to_owned())).filter(|it| it.is_dir()).collect()
        }
        // Jest and Vitest count the tests that a name leaves out as skipped, so these files ran whole.
        Family::JavaScript if !report.has_skipped => {
            let files: Vec<_> = named.filter(|file| file.is_file()).map(Target::File).collect();
            if selection.filter == Filter::None {
                selection.targets.extend(files);
            } else if selection.filter == Filter::Other && !files.is_empty() {
                (selection.filter, selection.targets) = (Filter::None, files);
            }
            return;
        }
        _ => return,
    };
    if !found.is_empty() {
        selection.targets.retain(|target| !matches!(target, Target::Matching(_)));
        selection.targets.extend(found.into_iter().map(Target::Package));
    }
}
