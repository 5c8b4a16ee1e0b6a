//! The only caller of `serde_yaml`. Documents become `serde_json::Value`s, in file order.

mod anchors;
mod locate;
mod read;
mod scalar;
#[cfg(test)]
mod tests;
mod typed;
mod value;
mod write;

pub use locate::{Step, line_of, lines_of_items};
pub use read::{Fault, document, documents, large_document, suite_document};
pub use scalar::as_written;
pub use typed::cleaned;
pub use value::Reading;
pub use write::to_string;
