//! A built library's folder of kernels: a table and a code object for each type of problem.

mod code;
mod difference;
mod folder;
mod problem_type;
mod table;

pub use code::kernels_in;
pub use difference::{TableDifference, differing_tables, of_table};
pub use folder::KernelFolder;
