//! What earlier runs found, so that a GEMM is not searched again.

use std::collections::HashMap;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::choice::{Basis, Choice, Decision, Interval, Winner};
use crate::clients::{Facts, solution_name};
use crate::digest::Digest;
use crate::problem::matmul::SolutionIndex;
use crate::stats::Judgement;

/// This build's indices, by a digest of each solution's identity.
pub type Indices = HashMap<Digest, SolutionIndex>;

/// A run stores it, since the file that it came from changes.
#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    /// Empty, or one for each group.
    pub of_groups: Vec<Option<Earlier>>,
    pub names: IndexSet<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Earlier {
    /// The place in `names` of the best solution, which may be the default.
    pub name: Option<usize>,
    /// Present if it was found on this build, under these conditions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub standing: Option<Finding>,
}

/// The short form of a choice for a whole group. Its times are in the group's order.
#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    /// The best solution, which is the default unless `gain` is there.
    pub solution: Option<SolutionIndex>,
    pub default_ns: Vec<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gain: Option<Gain>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shortlist: Vec<SolutionIndex>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Gain {
    ns: Vec<u64>,
    /// The change, and the two ends of its interval.
    change: [f32; 3],
    workspace: Option<u64>,
}

impl Finding {
    /// Whether it has a time for each of so many GEMMs, as one that was edited may not.
    pub fn fits(&self, gemms: usize) -> bool {
        self.default_ns.len() == gemms
            && self.gain.as_ref().is_none_or(|gain| gain.ns.len() == gemms)
    }
    /// For a settled choice that has every GEMM of its group.
    pub fn of(choice: &Choice) -> Self {
        let in_order = |ns: &[f64]| {
            let mut ordered = vec![0; ns.len()];
            for (member, ns) in choice.members.iter().zip(ns) {
                ordered[*member] = ns.round() as u64;
            }
            ordered
        };
        let gain = choice.winner().map(|winner| {
            let Judgement { change, bounds, .. } = winner.judgement;
            let (low, high) = bounds.unwrap_or((change, change));
            let change = [change, low, high].map(|share| (share * 1e4).round() as f32 / 1e4);
            Gain { ns: in_order(&winner.ns), change, workspace: winner.workspace }
        });
        Self {
            solution: choice.best().map(|(index, _)| index),
            default_ns: in_order(&choice.default_ns),
            gain,
            shortlist: choice.shortlist.clone(),
        }
    }
}

impl Memory {
    pub fn of(&self, job: usize) -> Option<&Earlier> {
        self.of_groups.get(job)?.as_ref()
    }

    pub fn stands(&self, job: usize) -> bool {
        self.of(job).is_some_and(|earlier| earlier.standing.is_some())
    }

    pub fn name_of(&self, job: usize) -> Option<&String> {
        self.names.get_index(self.of(job)?.name?)
    }

    /// A digest of each name's identity, as `Indices` has them.
    pub fn identities(&self) -> Vec<Digest> {
        self.names.iter().map(|name| Digest::of(solution_name::identity(name))).collect()
    }

    /// The choice of a group that needs no launch.
    pub fn choice(&self, job: usize) -> Option<Choice> {
        let Finding { solution, default_ns, gain, shortlist } = self.of(job)?.standing.as_ref()?;
        let name = self.name_of(job).cloned();
        let as_times = |ns: &[u64]| Vec::from_iter(ns.iter().map(|ns| *ns as f64));
        let members = Vec::from_iter(0..default_ns.len());
        let mut choice = Choice::new(members, Decision::keep("no solution was shown to be faster"));
        if let (Some(index), Some(Gain { ns, change, workspace })) = (*solution, gain) {
            let [change, low, high] = change.map(f64::from);
            let verdict = crate::stats::Verdict::Faster;
            let judgement =
                Judgement { verdict, change, bounds: Some((low, high)), launches: 0, needed: None };
            let facts =
                Facts { solution_index: Some(index), solution_name: name, ..Facts::default() };
            let winner =
                Winner { index, ns: as_times(ns), judgement, workspace: *workspace, facts };
            choice.efficiency = Interval::efficiency(&judgement);
            choice.decision = Decision::Override(Box::new(winner));
        } else {
            choice.default = solution.map(|index| (index, name));
        }
        let (default_ns, shortlist) = (as_times(default_ns), shortlist.clone());
        Some(Choice { default_ns, shortlist, basis: Basis::Remembered, ..choice })
    }
}
