//! Reads each agent runtime's events and transcripts, and words answers in its protocol. No other
//! crate knows a runtime. Internal to Tollbar: no stable interface.
//!
//! [`Objects`] splits input into JSON objects, [`Reader`] makes an event of each, and a [`Runtime`]
//! says how one runtime differs from the neutral form.

mod adapters;
mod background;
mod error;
mod event;
mod fields;
mod objects;
mod outcome;
mod own_prompts;
pub mod permissions;
pub mod registration;
pub mod relocate;
mod replacing;
mod runtime;
pub mod sandbox;
mod setup;
mod shell;
mod tools;
pub mod transcript;

pub use adapters::RUNTIMES;
pub use error::Error;
pub use event::{Origin, Reader, Received, Unnamed, is_permission_request};
pub use fields::Object;
pub use objects::{Item, Objects};
pub use replacing::{Masking, differs_for_model};
pub use runtime::{Moment, Occasion, Runtime};
pub use setup::{
    Entry, Layout, Obstacle, ObstacleKind, Scope, SettingsFile, Setup, Site, is_settings_name, settings_files,
};
pub use tools::{
    expand_home, is_mcp, may_change_files, only_looks, policy_name, script_field, shows_lines, tool_call,
    with_input,
};
