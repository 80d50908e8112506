//! Files that Go or Rust code takes in when it is compiled.

use std::path::Path;

use tollbar_model::{normalize, slashed};

use super::Suite;
use crate::files;
use crate::pattern::pattern;

/// A declaration that embeds files.
const EMBEDS: &str = r#"^//go:embed (?<go>.*)\s+(?<variable>var .*)|^(?:pub\S* )?(?:const|static) [^=;]*=\s*include_(?:str|bytes)!\("(?<rust>[^"]+)"\);"#;

/// A source file that embeds another file.
pub struct Embedder {
    pub path: String,
    pub text: String,
    /// Its text without the declaration that does so.
    pub rest: String,
}

impl Suite<'_> {
    /// Go embeds only what lies below the code. Rust is looked for there, and in the files that have tests.
    pub(super) fn embedder_of(&self, file: &str) -> Option<Embedder> {
        let may_embed_it = |path: &&String| {
            let has_it =
                |text: &Option<String>| text.as_ref().is_some_and(|text| text.contains(files::name(file)));
            [".go", ".rs"].iter().any(|extension| path.ends_with(extension))
                && (files::parent(path).is_some_and(|folder| files::is_within(file, folder))
                    || self.test_files().get(*path).is_some_and(has_it))
        };
        self.sources()?.iter().filter(may_embed_it).find_map(|path| {
            let (text, folder) = (self.read(path)?, Path::new(files::parent(path)?));
            let takes_it = |given: &str| {
                let place = slashed(&normalize(&folder.join(given.trim_start_matches("all:"))));
                files::is_within(file, &place) || files::matches_glob(&place, file)
            };
            let lists_it = |found: &regex::bytes::Captures| {
                let paths = found.name("go").or(found.name("rust")).and_then(|paths| text.get(paths.range()));
                paths.is_some_and(|paths| paths.split_whitespace().any(takes_it))
            };
            let found = pattern(EMBEDS).captures_iter(text.as_bytes()).find(lists_it)?;
            let declaration = found.name("variable").or(found.get(0))?.range();
            let rest = [text.get(..declaration.start)?, text.get(declaration.end..)?].concat();
            Some(Embedder { path: path.clone(), text, rest })
        })
    }
}
