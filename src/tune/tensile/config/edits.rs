//! What the user asked to have in a config, whatever else it holds.

use indexmap::IndexMap;
use serde_json::Value;

/// Each parameter's candidates, in the order written.
pub type Forks = IndexMap<String, Vec<Value>>;

#[derive(Clone, Default)]
pub struct Edits {
    pub globals: Vec<(String, Value)>,
    pub problem_type: Vec<(String, Value)>,
    pub forks: Forks,
    pub guard_ranges: bool,
    pub library_client: bool,
}
