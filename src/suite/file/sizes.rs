//! A suite's `matmul` gives all of m, n and k, or none. One that is forgotten would be 128.

use std::collections::BTreeSet;

use crate::problem::matmul::Matmul;
use crate::problem::sweep::Patch;
use crate::problem::{Kind, Spec, Sweep};

const SIZES: [&str; 3] = ["m", "n", "k"];

/// How the suites start that perfctl 0.1 wrote. It left out every size of 128.
const RELEASED_DESCRIPTIONS: [&str; 3] =
    ["The problems of ", "The winners of a search", "The leaders of an unfinished search"];

pub fn may_be_omitted_under(description: &str) -> bool {
    RELEASED_DESCRIPTIONS.iter().any(|start| description.starts_with(start))
}

pub fn all() -> BTreeSet<&'static str> {
    SIZES.into()
}

pub fn given_by(patch: &Patch) -> BTreeSet<&'static str> {
    let mut given = BTreeSet::new();
    for (name, value) in patch {
        let name = name.to_lowercase();
        given.extend(SIZES.iter().find(|size| **size == name.trim_start_matches("size")));
        if name == "group" {
            let mut trial = Matmul::default();
            if let (Ok(()), Some(group)) = (trial.set(&name, value), &trial.group) {
                given.extend(group.own_sizes());
            }
        }
    }
    given
}

/// What is wrong, if a point of the sweep has only some of the sizes.
pub fn fault(sweep: &Sweep) -> Option<String> {
    if !matches!(sweep.base, Spec::Matmul(_)) {
        return None;
    }
    let mut combinations = BTreeSet::from([sweep.given_sizes.clone()]);
    for axis in &sweep.axes {
        let choices: BTreeSet<_> = axis.choices.iter().map(given_by).collect();
        for earlier in std::mem::take(&mut combinations) {
            combinations.extend(choices.iter().map(|choice| &earlier | choice));
        }
    }
    let partial = combinations.iter().find(|given| (1..SIZES.len()).contains(&given.len()))?;
    let missing: Vec<_> = SIZES.into_iter().filter(|size| !partial.contains(size)).collect();
    Some(format!("this matmul has no {}; give all of m, n and k", missing.join(" and no ")))
}
