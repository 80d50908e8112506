//! The stop gate and session memory, through `on-event`, `on-stop` and `tollbar status`.

mod agent;
mod checklists;
mod claims;
mod detection;
mod embedded;
mod ending;
mod evidence;
mod faults;
mod history;
mod honesty;
mod left_out;
mod limits;
mod losses;
mod memory;
mod nearness;
mod presence;
mod reach;
mod results;
mod running;
mod status;
mod subsets;
mod unearned;
mod wishes;
mod workspaces;
