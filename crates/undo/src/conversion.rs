//! Files whose blob is not their content: converted by git, filtered, or kept by LFS.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use tollbar_model::Repository;
use tollbar_repo::{Disk, ObjectId, Repo};
use tollbar_session::checkpoint::{Conversion, conversions};
use tollbar_store::ContentId;

use crate::{Error, Result, at};

const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/";

/// The files that a checkout does not simply copy. They may lie in any number of repositories.
pub fn converted<'a>(
    disk: &Disk,
    files: impl Iterator<Item = &'a Path>,
) -> Result<HashMap<PathBuf, Conversion>> {
    let mut by_root = BTreeMap::<_, (_, Vec<_>)>::new();
    let files: Vec<_> = files.filter_map(|file| Some((file.parent()?, file))).collect();
    for beside in files.chunk_by(|a, b| a.0.as_os_str() == b.0.as_os_str()) {
        let Some(repo) = disk.repo(beside[0].0) else { continue };
        let (_, files) = by_root.entry(repo.root().to_owned()).or_insert((repo, Vec::new()));
        files.extend(beside.iter().map(|(_, file)| *file));
    }
    let mut all = HashMap::new();
    for (repo, files) in by_root.into_values() {
        if cfg!(windows) || !repo.config("core.autocrlf")?.is_empty() || !repo.config("core.eol")?.is_empty()
        {
            all.extend(files.iter().map(|&file| (file.to_owned(), Conversion::BuiltIn)));
        }
        all.extend(conversions(&repo, files.into_iter())?);
    }
    Ok(all)
}

/// The file in which LFS keeps the content that a blob points at. `None` if the blob is no pointer.
pub fn lfs_object(repo: &Repo, blob: &[u8]) -> Result<Option<PathBuf>> {
    let pointer = str::from_utf8(blob).ok().and_then(|text| text.strip_prefix(LFS_POINTER));
    let id = pointer.and_then(|text| text.lines().find_map(|line| line.strip_prefix("oid sha256:")));
    let Some(id) = id.filter(|id| ObjectId::from_hex(id).is_some()) else { return Ok(None) };
    let file = repo.common_folder().join("lfs/objects").join(&id[..2]).join(&id[2..4]).join(id);
    let (content, _) = tollbar_repo::open_regular(&file).map_err(|_| Error::Filtered)?;
    if ContentId::of_stream(content).map_err(at(&file))?.0 == id {
        Ok(Some(file))
    } else {
        Err(Error::Filtered)
    }
}
