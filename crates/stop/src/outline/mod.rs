//! The checklist items, tests and declarations that a file holds.

mod declared;
mod items;
mod layout;
pub mod manifest;
mod parts;
mod signatures;
mod tokens;

pub use declared::{Test, TestState, is_focus, tests};
pub use items::{Item, items, names_reading_list};
pub use layout::bare_code;
pub use parts::{Part, declared_name, parts};
pub use signatures::{argument_counts, list_items, signatures};
pub use tokens::{Line, Number, Token, lines};
