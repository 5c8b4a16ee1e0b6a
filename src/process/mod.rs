//! The only place that starts a process. Each gets its own process group and a time limit, and
//! none outlives perfctl.

mod capture;
mod children;
mod command;
pub mod containers;
mod finished;
mod listener;
mod live;
mod running;
pub mod signals;
mod stat;
#[cfg(test)]
mod tests;
pub mod watchdog;

pub use finished::{End, Error, Finished};
pub use listener::{LINE_BYTES, Reaction, Stream};

pub use command::{Process, shell_quote};
pub use live::Live;
pub use stat::Stat;
