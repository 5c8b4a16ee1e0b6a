//! Pairs the rows of two sets of results that measured the same thing.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::clients::Family;
use crate::digest::Digest;
use crate::problem::matmul::{DataType, Matmul};
use crate::problem::{Kind, Spec};
use crate::store::Measured;

pub type Pair = (Option<Measured>, Option<Measured>);
/// A problem's key and a part of it.
type Subject = (Digest, Option<Arc<str>>);

/// Rows with equal keys are one series over time. Two libraries' rows can be compared, but are two.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MatchKey(Subject, Family);

impl MatchKey {
    /// That of the whole problem, which is what a failure has.
    pub fn without_part(&self) -> Self {
        Self((self.0.0, None), self.1)
    }
}

pub fn key_of(row: &Measured, unrecorded: &[&str]) -> MatchKey {
    MatchKey(subject_of(row, unrecorded), row.family)
}

/// It leaves out the fields that one side's source does not record.
fn subject_of(row: &Measured, unrecorded: &[&str]) -> Subject {
    let loosened = match &row.problem.spec {
        Spec::Matmul(_) if !unrecorded.is_empty() => {
            row.problem.edited(|spec| loosen(spec, unrecorded)).ok()
        }
        _ => None,
    };
    (loosened.as_ref().unwrap_or(&row.problem).current_key(), row.part.clone())
}

fn loosen(spec: &mut Spec, unrecorded: &[&str]) -> anyhow::Result<()> {
    let defaults = Matmul::default();
    for (field, _) in spec.changes() {
        if unrecorded.contains(&field.name) {
            spec.set(field.name, &defaults.get(field.name).unwrap_or_default())?;
        }
    }
    // Such a source holds what the client printed, and on gfx942 it prints f8 as its fnuz form.
    if let Spec::Matmul(matmul) = spec {
        for data in [&mut matmul.a_type, &mut matmul.b_type, &mut matmul.c_type, &mut matmul.d_type]
        {
            *data = match *data {
                DataType::F8Fnuz => DataType::F8,
                DataType::Bf8Fnuz => DataType::Bf8,
                other => other,
            };
        }
        matmul.bias_type = None;
    }
    Ok(())
}

/// Every new row with its baseline, then the baseline's rows that nothing matched.
pub fn pair_up(base: Vec<Measured>, new: Vec<Measured>, unrecorded: &[&str]) -> Vec<Pair> {
    let mut by_key: HashMap<Subject, Vec<usize>> = HashMap::new();
    for (index, row) in base.iter().enumerate() {
        by_key.entry(subject_of(row, unrecorded)).or_default().push(index);
    }
    let mut taken = vec![false; base.len()];
    // A problem that failed has no parts, so its one row answers for all of the other side's.
    let mut answered: HashSet<Digest> = HashSet::new();
    let mut pairs = Vec::new();
    for row in new {
        let key = subject_of(&row, unrecorded);
        if row.status.fails_run() {
            answered.insert(key.0);
        }
        // Rows can share a key, differing only in iteration counts; the very same problem is the best match.
        let rank = |index: &&usize| (taken[**index], base[**index].problem.id != row.problem.id);
        let base_failure = || {
            let whole = by_key.get(&(key.0, None));
            whole.filter(|indices| indices.iter().all(|index| base[*index].status.fails_run()))
        };
        let candidates = by_key.get(&key).or_else(base_failure);
        let partner = candidates.and_then(|indices| indices.iter().min_by_key(rank)).copied();
        partner.inspect(|index| taken[*index] = true);
        pairs.push((partner.map(|index| base[index].clone()), Some(row)));
    }
    let mut left: Vec<usize> = Vec::new();
    for (key, indices) in &by_key {
        if !answered.contains(&key.0) && indices.iter().all(|index| !taken[*index]) {
            left.extend(indices);
        }
    }
    left.sort_unstable();
    pairs.extend(left.into_iter().map(|index| (Some(base[index].clone()), None)));
    pairs
}
