//! A built library's folder of kernels: a table and a code object for each type of problem.

mod code;
mod folder;
mod table;

pub use folder::KernelFolder;
