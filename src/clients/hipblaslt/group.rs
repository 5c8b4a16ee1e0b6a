//! A grouped GEMM as `hipblaslt-bench` takes it and prints it.

use serde_json::Value;

use super::output;
use crate::clients::Unsupported;
use crate::problem::Kind;
use crate::problem::group::OWN_FIELDS;
use crate::problem::matmul::Matmul;

/// The client drops any further ones without a word.
const MOST_MEMBERS: usize = 32;

/// The options that describe the members.
pub fn options(matmul: &Matmul) -> Result<Vec<String>, Unsupported> {
    let members = matmul.members();
    if members.len() > MOST_MEMBERS {
        return Err(Unsupported(format!(
            "hipblaslt-bench runs groups of at most {MOST_MEMBERS} GEMMs, and this has {}",
            members.len()
        )));
    }
    // The client counts off each option's values, so what one member sets, all must.
    let is_set = |name: &&str| members.iter().any(|one| one.get(name) != Some(Value::Null));
    let passed: Vec<_> = OWN_FIELDS.into_iter().filter(is_set).collect();
    let mut options = vec!["--grouped_gemm".to_owned()];
    for member in &members {
        for name in &passed {
            let dashes = if name.len() == 1 { "-" } else { "--" };
            options.extend([format!("{dashes}{name}"), output::column(member, name).to_string()]);
        }
    }
    Ok(options)
}
