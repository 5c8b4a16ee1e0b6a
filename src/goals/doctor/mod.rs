//! What this machine has, what it lacks, and whether its clients behave as perfctl assumes.

mod agreement;
mod anonymize;
mod bundle;
mod client;
mod first_contact;
mod inventory;

pub use bundle::write_bundle;
pub use inventory::Inventory;
