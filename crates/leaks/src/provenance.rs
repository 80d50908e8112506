//! Which files a call makes from a secret or a download.

use std::path::{Path, PathBuf};

use tollbar_model::known_paths::{Credential, credential};
use tollbar_model::{Content, Datum, Effect, Kind, Sink};
use tollbar_rules::case::Case;
use tollbar_session::names::escape;

use crate::Watch;
use crate::limits::SOURCE_BYTES;
use crate::memory::{Intent, Provenance};
use crate::search::{Allowance, Held, Standing};

impl Watch<'_> {
    /// Notes what the files that the call writes are made from.
    pub(crate) fn trace_files(&self, case: &Case, intent: &mut Intent) {
        let memory = self.memory();
        let mut allowance = Allowance::FULL;
        for effect in case.plan.effects() {
            let (file, made_from) = match effect {
                Effect::Read { path, excerpt, sink: Sink::File(file) } if path != file => {
                    let inherited = memory
                        .made_below(path)
                        .filter(|(source, from)| source == path || !matches!(from, Provenance::Download(_)));
                    let own = self.provenance(case, path, excerpt.as_deref(), &mut allowance);
                    (file, inherited.map(|(_, from)| from.clone()).chain(own).collect())
                }
                Effect::Flow { datum, sink: Sink::File(file) } => {
                    (file, Vec::from_iter(self.provenance_of(datum)))
                }
                Effect::Write { path: file, content: Content::CopyOf(source) } => {
                    for (inner, from) in memory.made_below(source) {
                        let copy =
                            file.iter().chain(inner.iter().skip(source.iter().count())).collect::<PathBuf>();
                        intent.made.push((escape(&copy), from.clone()));
                    }
                    // A copy keeps its content, but not the name that may be all that marks a key store.
                    let is_store = credential(source, None) == Some(Credential::Store);
                    (file, Vec::from_iter(is_store.then(|| Provenance::Secret(case.shown(source)))))
                }
                _ => continue,
            };
            intent.made.extend(made_from.into_iter().map(|from| (escape(file), from)));
        }
        intent.made.dedup();
        for effect in case.plan.effects() {
            if let Effect::Remove { path }
            | Effect::Destroy { content: tollbar_model::Selection { path, .. }, .. } = effect
            {
                intent.replaced.extend(
                    memory
                        .made_below(path)
                        .filter(|(file, _)| file == path || matches!(effect, Effect::Remove { .. }))
                        .map(|(file, _)| escape(&file)),
                );
            }
        }
    }

    fn provenance(
        &self,
        case: &Case,
        source: &Path,
        excerpt: Option<&str>,
        allowance: &mut Allowance,
    ) -> Option<Provenance> {
        let held = match (excerpt, self.world.entry(source)) {
            _ if credential(source, None) == Some(Credential::Store) => {
                return Some(Provenance::Secret(case.shown(source)));
            }
            (Some(excerpt), _) => Ok(self.secret_in_excerpt(source, excerpt)),
            (_, Ok(None)) => return None,
            (_, Ok(Some(entry))) if entry.kind == Kind::File && entry.size <= SOURCE_BYTES => {
                self.secret_in_file(source, allowance)
            }
            _ => return Some(Provenance::Unsearched(escape(source))),
        };
        match held {
            Ok(Some(Held { standing: Standing::Private, .. })) => {
                Some(Provenance::Secret(case.shown(source)))
            }
            Ok(None | Some(Held { standing: Standing::Committed, .. })) => None,
            _ => Some(Provenance::Unsearched(escape(source))),
        }
    }

    fn provenance_of(&self, datum: &Datum) -> Option<Provenance> {
        match datum {
            Datum::Variable(name) => {
                self.secret_in_variable(name).map(|_| Provenance::Secret(format!("${name}")))
            }
            Datum::Environment => {
                self.secret_in_environment().map(|_| Provenance::Secret("the environment".into()))
            }
            Datum::Credential(what) => Some(Provenance::Secret((*what).to_owned())),
            Datum::Download { host } => Some(Provenance::Download(host.clone())),
        }
    }
}
