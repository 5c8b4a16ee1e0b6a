//! Finds where one library is weak, with no baseline: it asks what the library picks everywhere, times
//! suspects beside their neighbours' picks, tries every solution on the worst, and confirms what it finds.

mod evidence;
mod findings;
mod goal;
mod plan;
mod plots;
mod report;
mod settings;
mod space;
mod strategy;

pub use plan::plan;
pub use settings::Scan;
pub use space::{of_classes, of_layers};
