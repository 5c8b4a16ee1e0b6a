//! The built-in client of hipBLASLt and cuBLASLt, as the rest of perfctl sees it: what it can run, where
//! its library is, how it starts and what is said to it. `builtin/` is the process itself.

mod client;
mod express;
pub mod find;
mod image;
pub mod interface;
mod opening;
pub mod protocol;
mod start;

pub use client::{Builtin, START_SECONDS};
pub use express::obstacle;
pub use image::bind_mount;
pub use opening::{Image, Loader, Opening};
pub use start::SUBCOMMAND;
