//! Which guarded paths a call would reach: by name, through a link, or inside a folder.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use tollbar_model::known_paths::{is_byproduct, lies_in, lies_in_any_case};
use tollbar_model::{
    Content, Destruction, Effect, Files, GitOp, Kind, Nature, World, limits, normalize, path_of,
};
use tollbar_policy::PathGlob;

use crate::case::Case;

/// As many as the kernel follows.
const MOST_LINKS: usize = 40;
const LONGEST_PATH: usize = 4096;

pub struct Touch<'a> {
    pub command: usize,
    /// `None` for a path that is only named to a program that Tollbar cannot follow.
    pub step: Option<usize>,
    pub path: Cow<'a, Path>,
    pub how: How<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum How<'a> {
    Name,
    Read,
    Write(&'a Content),
    ChangeModes,
    Remove,
    /// Git throws away these of the files at or below the path.
    Discard(Files),
}

impl Touch<'_> {
    pub fn changes(&self) -> bool {
        !matches!(self.how, How::Name | How::Read)
    }
}

/// What the plan's effects touch, in order.
pub fn touches<'a>(case: &Case<'a>) -> Vec<Touch<'a>> {
    let mut touches = Vec::new();
    for (index, step) in case.plan.steps.iter().enumerate() {
        let mut add = |path: &'a PathBuf, how| {
            touches.push(Touch { command: step.command, step: Some(index), path: path.into(), how });
        };
        match &step.effect {
            Effect::Read { path, .. } => add(path, How::Read),
            Effect::Write { path, content } => {
                if let Content::CopyOf(source) = content {
                    add(source, How::Read);
                }
                add(path, How::Write(content));
            }
            Effect::Remove { path } => add(path, How::Remove),
            Effect::ChangeModes { path, .. } => add(path, How::ChangeModes),
            Effect::Destroy { content, how, .. }
                if content.files != Files::All || *how == Destruction::Discard =>
            {
                add(&content.path, How::Discard(content.files));
            }
            Effect::Git { op: GitOp::Stash { taken }, .. } => {
                taken.iter().for_each(|taken| add(&taken.path, How::Discard(taken.files)));
            }
            _ => {}
        }
    }
    touches
}

/// What the call may read beyond its effects: the files among the arguments of programs whose effects
/// are not all known, and the folder of a search that names none.
pub fn named<'a>(case: &Case<'a>) -> Vec<Touch<'a>> {
    let mut touches = Vec::new();
    if tollbar_runtimes::shows_lines(case.call) && case.actions().is_empty() {
        let folder = spellings(case.world, &case.event.cwd).pop().unwrap_or_default();
        touches.push(Touch { command: 0, step: None, path: folder.into(), how: How::Read });
    }
    for (index, command) in case.commands() {
        if !matches!(command.nature, Nature::Unknown | Nature::LocalScript) {
            continue;
        }
        for word in command.words.iter().skip(1).filter(|word| word.len() < LONGEST_PATH) {
            let name = word.rsplit('=').next().unwrap_or(word).trim_start_matches('@');
            let path = normalize(&command.cwd.as_ref().unwrap_or(&case.event.cwd).join(path_of(name)));
            let is_unlisted =
                || name.contains('*') && path.parent().is_some_and(|folder| case.world.list(folder).is_err());
            if !name.is_empty() && (case.world.kind(&path) != Ok(None) || is_unlisted()) {
                let touch =
                    |path: PathBuf| Touch { command: index, step: None, path: path.into(), how: How::Name };
                touches.extend(spellings(case.world, &path).into_iter().map(touch));
            }
        }
    }
    touches
}

/// The path, and what it becomes as each link on its way is followed.
pub fn spellings(world: &dyn World, path: &Path) -> Vec<PathBuf> {
    let through_link = |path: &PathBuf| {
        let mut way: Vec<&Path> = path.ancestors().collect();
        way.pop();
        let mut existing = way.into_iter().rev().map_while(|step| Some((step, world.kind(step).ok()??)));
        let (link, _) = existing.find(|(_, kind)| *kind == Kind::Link)?;
        Some(normalize(
            &link.parent()?.join(world.link_target(link).ok()??).join(path.strip_prefix(link).ok()?),
        ))
    };
    std::iter::successors(Some(path.to_owned()), through_link).take(MOST_LINKS).collect()
}

pub fn spelt(glob: &PathGlob, world: &dyn World) -> Vec<PathGlob> {
    let with_base = |base: PathBuf| PathGlob { base: base.components().collect(), ..glob.clone() };
    spellings(world, &glob.base).into_iter().map(with_base).collect()
}

/// Touches, with the innermost path that holds them all. That rules most areas out at once.
pub struct Touches<'a> {
    pub all: Vec<&'a Touch<'a>>,
    around: Option<&'a Path>,
}

impl<'a> FromIterator<&'a Touch<'a>> for Touches<'a> {
    fn from_iter<I: IntoIterator<Item = &'a Touch<'a>>>(touches: I) -> Self {
        let all = Vec::from_iter(touches);
        let mut paths = all.iter().map(|touch| &*touch.path);
        let around = paths.next().and_then(|first| {
            paths.try_fold(first, |around, path| around.ancestors().find(|folder| lies_in(path, folder)))
        });
        Self { all, around }
    }
}

/// A glob under each spelling of its base.
pub struct Area<'a> {
    globs: Cow<'a, [PathGlob]>,
    world: &'a dyn World,
}

impl<'a> Area<'a> {
    pub fn new(glob: &PathGlob, world: &'a dyn World) -> Self {
        Self { globs: spelt(glob, world).into(), world }
    }

    /// `globs` come from [`spelt`].
    pub fn of(globs: &'a [PathGlob], world: &'a dyn World) -> Self {
        Self { globs: globs.into(), world }
    }

    pub fn covers(&self, path: &Path) -> bool {
        self.globs.iter().any(|glob| self.matches(glob, path))
    }

    /// A file that does not exist yet has no spelling on the disk to go by.
    fn matches(&self, glob: &PathGlob, path: &Path) -> bool {
        glob.covers(path) || glob.covers_in_any_case(path) && self.world.ignores_case(path)
    }

    /// The first touch that reaches the area, and the first path of the area that it reaches.
    pub fn reached_by<'t>(&self, touches: &Touches<'t>) -> Option<(&'t Touch<'t>, PathBuf)> {
        let is_near = |glob: &PathGlob| {
            touches
                .around
                .is_none_or(|at| lies_in_any_case(&glob.base, at) || lies_in_any_case(at, &glob.base))
        };
        if !self.globs.iter().any(is_near) {
            return None;
        }
        touches
            .all
            .iter()
            .find_map(|&touch| Some((touch, self.globs.iter().find_map(|glob| self.reached(glob, touch))?)))
    }

    fn reached(&self, glob: &PathGlob, touch: &Touch) -> Option<PathBuf> {
        let path = &*touch.path;
        let start = [(&*glob.base, path), (path, &glob.base)]
            .into_iter()
            .find(|(inner, outer)| {
                lies_in_any_case(inner, outer) && (lies_in(inner, outer) || self.world.ignores_case(path))
            })?
            .0;
        match touch.how {
            How::Discard(files) if files != Files::All => {
                self.world.kind(start).transpose()?.ok();
                let repository = self.world.repository(path).transpose()?;
                let Ok(changed) = repository.and_then(|repository| repository.uncommitted(start)) else {
                    return self.first_match(glob, start, start);
                };
                let mut taken = changed.iter().filter(|file| file.state.is_among(files));
                taken.find_map(|file| {
                    let inner = if start.starts_with(&file.path) { start } else { &file.path };
                    self.first_match(glob, inner, inner)
                })
            }
            _ if self.matches(glob, path) => Some(path.to_owned()),
            How::Read | How::Remove | How::Discard(_) => self.first_match(glob, start, start),
            How::Write(Content::CopyOf(source) | Content::Link(source)) => self.first_match(
                glob,
                &normalize(&source.iter().chain(start.iter().skip(path.iter().count())).collect::<PathBuf>()),
                start,
            ),
            How::Write(_) | How::Name | How::ChangeModes => None,
        }
    }

    /// Looks through what is at `source` as if it were at `place`. What is too large to look through, or
    /// cannot be read, counts as a match.
    fn first_match(&self, glob: &PathGlob, source: &Path, place: &Path) -> Option<PathBuf> {
        let rest = glob.rest.as_deref().unwrap_or_default();
        let deepest =
            (!rest.contains("**")).then(|| glob.base.components().count() + rest.split('/').count());
        let Ok(kind) = self.world.kind(source) else { return Some(place.to_owned()) };
        let mut open = vec![(source.to_owned(), place.to_owned(), kind?)];
        for _ in 0..limits::FILES_VISITED {
            let (source, place, kind) = open.pop()?;
            if self.matches(glob, &place) {
                return Some(place);
            }
            let is_foreign =
                deepest.is_none() && place != glob.base && (is_byproduct(&place) || place.ends_with(".git"));
            if kind == Kind::Folder
                && !is_foreign
                && deepest.is_none_or(|most| place.components().count() < most)
            {
                let Ok(inner) = self.world.list(&source) else { return Some(place) };
                open.extend(
                    inner.into_iter().rev().map(|(name, kind)| (source.join(&name), place.join(name), kind)),
                );
            }
        }
        Some(place.to_owned())
    }
}
