//! A file per benchmark program: problem to command line, output to measurement. Starts nothing.

mod batching;
mod build;
mod choose;
mod client;
pub mod command;
pub mod cpu;
pub mod cublaslt;
mod family;
mod help;
pub mod hipblaslt;
mod library;
pub mod lt;
mod measurement;
pub mod override_stamp;
pub mod reading;
mod request;
pub mod rocblas;
pub mod rocroller;
mod shared_library;
pub mod solution_name;
pub mod tensile;
pub mod tunable_op;

pub use batching::{BatchRequirements, Batching, Splitter, is_shell_safe};
pub use build::{BatchSupport, Build, ClientKind, Installed, Loaded, Program};
pub use choose::{PROGRAMS, of};
pub use client::{Client, Solution, Timer};
pub use family::{About, InAll, Search};
pub use help::Help;
pub use library::Library;
pub use measurement::{Facts, Measurement, Part, Per, Resources, Status, Version};
pub use request::{Asked, INPUT, Request, Unsupported};
pub use shared_library::SharedLibrary;

// The one list of clients. All else that is known of a family is in its own folder.
family::families! {
    RocRoller: rocroller::ABOUT,
    HipBlasLt: hipblaslt::ABOUT,
    RocBlas: rocblas::ABOUT,
    CuBlasLt: cublaslt::ABOUT,
    Tensile: tensile::ABOUT,
    /// perfctl itself.
    Host: About::PLAIN,
    /// A program that a suite names.
    User: About::PLAIN,
}
