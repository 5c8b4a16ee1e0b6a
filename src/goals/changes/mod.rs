//! The suite `changes`: asks two libraries what they pick everywhere, reads their files, and plans
//! problems where they differ.

mod discover;
mod edges;
mod files;
mod sample;

pub use discover::discover;
pub use files::difference_outside;
pub use sample::{Sampler, control_gemm};

pub const NAME: &str = "changes";
