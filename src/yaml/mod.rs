//! The only caller of the YAML library. Documents become `serde_json::Value`s, in file order.

mod events;
mod locate;
mod read;
mod scalar;
mod write;

pub use events::Fault;
pub use locate::{Step, line_of, lines_of_items};
pub use read::{Reading, document, document_without_items, documents, large_document};
pub use write::to_string;
