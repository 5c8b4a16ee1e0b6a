//! Every `unsafe` call to a GEMM library and to its runtime.
//!
//! A pointer that the host never follows, to the GPU's memory or to one of the library's objects, is
//! an `Address`. It is passed as a pointer is.

mod library;
mod runtime;
mod solutions;
mod symbols;

pub use library::{Algo, Call, Described, Library, Loaded, Object};
pub use runtime::Runtime;
pub use symbols::{Address, Reply};
