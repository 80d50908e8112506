//! Keeps a project's secrets from the model and off the network. Internal to Tollbar: no stable interface.
//!
//! [`Sources`] learns the values that the project and the person hold. A [`Watch`] then masks them in
//! a call's result, and judges what a call would show or send. Only keyed digests are ever stored.

mod committed;
mod hosts;
pub mod limits;
mod masking;
mod memory;
mod provenance;
mod search;
mod sending;
mod showing;
mod sources;
mod watch;

pub use committed::KnownValues;
pub use masking::secrets_in_input;
pub use memory::{Exposure, exposures, recall};
pub use showing::masking_covers;
pub use sources::{Sources, Thoroughness};
pub use watch::Watch;
