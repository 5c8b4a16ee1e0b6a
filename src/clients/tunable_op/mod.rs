//! The files of PyTorch's TunableOp, which chooses among the solutions of several libraries.

mod dialect;
mod file;
mod key;
mod read_row;

pub use dialect::Dialect;
pub use file::{Contents, of_gpu};
pub use key::{Key, MARK};
pub use read_row::{is_row, library_of, problem};
