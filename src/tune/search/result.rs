//! What one search came to. It is stored, so these types are part of the run format.

use serde::{Deserialize, Serialize};

use super::choice::{self, Trial};
use super::finals::Finals;
use super::space::Space;
use crate::stats::{Judgement, median};

#[derive(Serialize, Deserialize)]
pub struct SearchResult {
    /// The candidates that worked, best first.
    pub candidates: Vec<Ranked>,
    /// The gates are done.
    pub is_confirmed: bool,
    /// The winner's change against the runner-up.
    pub lead: Option<Judgement>,
    pub is_exhaustive: bool,
    /// Each field's share in the differences, largest first.
    pub importance: Vec<(String, f64)>,
}

#[derive(Serialize, Deserialize)]
pub struct Ranked {
    /// Its place among the job's trials.
    pub trial: usize,
    pub ns: f64,
}

impl SearchResult {
    pub fn new(space: &Space, budget: usize, trials: &[Trial], finals: Option<Finals>) -> Self {
        let is_confirmed = finals.is_some();
        let finals = finals.unwrap_or_default();
        let mut candidates = Vec::new();
        for (trial, tried) in trials.iter().enumerate() {
            if finals.failed.contains(&trial) {
                continue;
            }
            let fresh = finals.times.get(&trial).map(|times| median(times));
            if let Some(ns) = fresh.or(tried.ns) {
                candidates.push(Ranked { trial, ns });
            }
        }
        candidates.sort_by(|a, b| a.ns.total_cmp(&b.ns));
        candidates.sort_by_key(|ranked| Some(ranked.trial) != finals.winner);

        let shares = match choice::speed_model(space, trials) {
            Some(model) => model.importance(),
            None => vec![0.0; space.features.len()],
        };
        let names = space.features.iter().map(|feature| feature.name.clone());
        let mut importance: Vec<_> = names.zip(shares).collect();
        // JSON cannot store the NaN of a search whose candidates are all alike.
        for (_, share) in importance.iter_mut().filter(|(_, share)| !share.is_finite()) {
            *share = 0.0;
        }
        importance.sort_by(|a, b| b.1.total_cmp(&a.1));

        let is_exhaustive = space.size() <= budget as u128 || is_confirmed && trials.len() < budget;
        Self { candidates, is_confirmed, lead: finals.lead, is_exhaustive, importance }
    }
}
