//! The checklist items and tests that a file holds.

mod declared;
mod items;
pub mod manifest;
mod tokens;

pub use declared::{Test, TestState, tests};
pub use items::{Item, items, names_reading_list};
pub use tokens::{Line, Token, bare_code, lines};
