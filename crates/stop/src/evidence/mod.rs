//! What a call proves about the tests. An exit status alone proves little: it may be another
//! command's, and a run may hold no tests, or only some.

mod aside;
mod attempt;
pub mod builds;
mod exit;
mod log;
mod pipe;
mod recognize;
pub mod remote;
mod scope;
mod section;
pub mod stash;
mod weigh;

pub use aside::Aside;
pub use attempt::{Attempt, output_of};
pub use recognize::{Recognizer, ShellCall, hooked_runner, unknown_runner};
pub use weigh::{OwnStatus, weigh};
