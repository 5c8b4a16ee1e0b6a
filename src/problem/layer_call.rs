//! Which layers of a model call a problem.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// What a problem is to a model. Several layers can have one shape.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LayerCall {
    pub layer: Arc<str>,
    pub tokens: u64,
    /// In one step.
    pub calls: u64,
}

/// The names of these layers, each once.
pub fn names(calls: &[LayerCall]) -> Option<String> {
    let names: indexmap::IndexSet<&str> = calls.iter().map(|call| &*call.layer).collect();
    (!names.is_empty()).then(|| Vec::from_iter(names).join("+"))
}

/// Puts a model's names for a GEMM in place of its kind. A log's layers only repeat the shape.
pub fn name_label(label: &mut String, calls: &[LayerCall]) {
    if let Some(names) = names(calls).filter(|names| !names.contains(' ')) {
        *label = label.replacen("matmul", &names, 1);
    }
}
