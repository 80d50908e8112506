//! Files that Go or Rust code takes in when it is compiled.

use std::ops::Range;
use std::path::Path;

use tollbar_model::{normalize, slashed};

use super::Suite;
use crate::files::{self, Family};
use crate::pattern::pattern;

/// A declaration that embeds files.
const EMBEDS: &str = r#"^//go:embed (?<go>.*)\s+(?<variable>var .*)|^(?:pub\S* )?(?:const|static) [^=;]*=\s*include_(?:str|bytes)!\("(?<rust>[^"]+)"\);"#;

/// One path or glob in such a declaration.
pub struct Embedding {
    source: String,
    place: String,
    declaration: Range<usize>,
}

/// A source file that embeds another file.
pub struct Embedder {
    pub path: String,
    pub text: String,
    /// Its text without the declaration that does so.
    pub rest: String,
}

impl Suite<'_> {
    pub(super) fn embedder_of(&self, file: &str) -> Option<Embedder> {
        let search = || {
            let sources = self.sources().unwrap_or_default().iter();
            let may_embed = |path: &&String| matches!(Family::of(path), Some(Family::Go | Family::Rust));
            sources
                .filter(may_embed)
                .flat_map(|path| embeddings(path, &self.read(path).unwrap_or_default()))
                .collect()
        };
        let takes_it =
            |it: &&Embedding| files::is_within(file, &it.place) || files::matches_glob(&it.place, file);
        let Embedding { source, declaration, .. } =
            self.embeddings.get_or_init(search).iter().find(takes_it)?;
        let text = self.read(source)?;
        let rest = [text.get(..declaration.start)?, text.get(declaration.end..)?].concat();
        Some(Embedder { path: source.clone(), text, rest })
    }
}

fn embeddings(source: &str, text: &str) -> Vec<Embedding> {
    let (folder, mut all) = (Path::new(files::parent(source).unwrap_or_default()), Vec::new());
    // Few files embed anything, and this is quicker than the pattern.
    if !text.contains("//go:embed") && !text.contains("include_") {
        return all;
    }
    for found in pattern(EMBEDS).captures_iter(text.as_bytes()) {
        let declaration = found.name("variable").unwrap_or(found.get_match()).range();
        let paths = found.name("go").or(found.name("rust")).and_then(|paths| text.get(paths.range()));
        all.extend(paths.unwrap_or_default().split_whitespace().map(|given| Embedding {
            source: source.to_owned(),
            place: slashed(&normalize(&folder.join(given.trim_start_matches("all:")))),
            declaration: declaration.clone(),
        }));
    }
    all
}
