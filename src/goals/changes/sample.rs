//! Chooses the problems that stand for the changes, within the time that there is.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::discover::{Discovery, Found};
use super::edges;
use crate::compare::changes::{Change, ChangeKind, Changes};
use crate::digest::Digest;
use crate::engine::{ShardNumber, estimate};
use crate::problem::matmul::Matmul;
use crate::problem::{Arch, Problem, Spec};

/// What a usual problem costs a gate, with its sustained turns.
const PROBLEM_SECONDS: f64 = 0.6;
const MOST_SAMPLED_OF_REGION: usize = 16;
const MOST_SAMPLED_OF_KERNEL: usize = 3;
const MOST_FOLLOW_UPS: usize = 6;
/// By the estimate of one call. A bad pick can take fifty times as long.
const USUAL_CALL_SECONDS: f64 = 2e-3;
const LONGEST_CALL_SECONDS: f64 = 0.2;
const MOST_BYTES: f64 = 8e9;

pub struct Sampler<'a> {
    /// For the sample, on each shard. Follow-ups can take half as much again.
    pub seconds: f64,
    pub shard: Option<ShardNumber>,
    /// In MiB.
    pub rotating: u32,
    /// What the user's filter keeps.
    pub keeps: &'a dyn Fn(&Problem) -> bool,
    /// The user asked for certain problems, so none waits for harm to be found.
    pub times_all: bool,
}

/// A GEMM so small that it is mostly the host's work. With it the suite is never empty.
pub fn control_gemm(shard: Option<ShardNumber>) -> Result<Problem> {
    Matmul::default().at([64, 15 + shard.map_or(1, |shard| shard.number) as u64, 64, 1])
}

impl Sampler<'_> {
    pub fn plan(&self, discovery: Discovery) -> Result<(Changes, Vec<Problem>)> {
        let Discovery { mut libraries, mut found, mut changes } = discovery;
        spread(&mut found);
        let shards = self.shard.map_or(1, |shard| shard.of);
        let room = ((self.seconds / PROBLEM_SECONDS) as usize).max(1);
        let each = (room * shards / found.len().max(1)).max(1);
        let (mut sample_room, mut follow_up_room) = (room, room / 2 + MOST_FOLLOW_UPS);
        let mut problems = Vec::new();
        let mut taken = HashSet::new();
        for found in found.iter().filter(|found| self.is_own(found)) {
            if sample_room + follow_up_room == 0 {
                break;
            }
            let most = if found.key.kind == ChangeKind::Pick {
                MOST_SAMPLED_OF_REGION
            } else {
                MOST_SAMPLED_OF_KERNEL
            };
            let sampled = each.min(most).min(sample_room);
            // Half of the room for follow-ups is kept for the changes that the sample leaves out.
            let more = match (sampled, each) {
                (0, _) => 1,
                (_, 1) if follow_up_room <= room / 4 => 0,
                (_, 1) => 1,
                _ => MOST_FOLLOW_UPS,
            };
            let mut own = self.problems_of(found, sampled + more.min(follow_up_room))?;
            own.retain(|problem| taken.insert(problem.id));
            let mut sample = Vec::from_iter(own.iter().map(|problem| problem.id));
            let follow_ups =
                sample.split_off(if self.times_all { own.len() } else { sampled.min(own.len()) });
            sample_room -= sampled.min(own.len());
            follow_up_room -= own.len().saturating_sub(sampled);
            if !own.is_empty() {
                let (kind, class, what) = (found.key.kind, found.gemm.class(), found.what());
                let region = edges::region_of(found, &mut libraries)?;
                changes.planned.push(Change { kind, class, region, what, sample, follow_ups });
                problems.extend(own);
            }
        }
        Ok((changes, problems))
    }

    /// A change goes whole to one shard, by its own name, so shards need not find the very same ones.
    fn is_own(&self, found: &Found) -> bool {
        let Some(shard) = self.shard else { return true };
        let name = Digest::of(format!("{} {:?}", found.gemm.class(), found.key));
        usize::from_str_radix(&name.short(), 16).unwrap_or(0) % shard.of + 1 == shard.number
    }

    /// From large to small in ever finer steps, so that any first few are a spread.
    fn problems_of(&self, found: &Found, count: usize) -> Result<Vec<Problem>> {
        let gemm = Matmul { rotating: self.rotating, ..Matmul::clone(&found.gemm) };
        let mut points = Vec::new();
        for &sizes in &found.points {
            let [m, n, k, batch_count] = sizes;
            let spec = Spec::from(Matmul { m, n, k, batch_count, ..gemm.clone() });
            // On one fixed GPU, as shards must agree.
            let seconds = estimate::call_seconds(&spec, Some(&Arch::assumed()));
            if seconds < LONGEST_CALL_SECONDS
                && spec.bytes_moved().is_some_and(|bytes| bytes < MOST_BYTES)
            {
                points.push((seconds, sizes));
            }
        }
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let usual = points.partition_point(|(seconds, _)| *seconds < USUAL_CALL_SECONDS);
        points.truncate(usual.max(3));
        // A slow look-up shows most beside a short kernel.
        if found.key.kind != ChangeKind::SlowLookup {
            points.reverse();
        }
        let mut order = Vec::from_iter(0..points.len());
        let steps = points.len().next_power_of_two();
        order.sort_by_key(|place| ((place + steps - steps / 8) % steps).reverse_bits());
        let mut problems = Vec::new();
        for place in order {
            if problems.len() == count {
                break;
            }
            problems.extend(Some(gemm.at(points[place].1)?).filter(self.keeps));
        }
        Ok(problems)
    }
}

/// What is sure to fail goes first. Then each class and kind takes its turn, widest change first.
fn spread(found: &mut Vec<Found>) {
    found.sort_by_key(|found| std::cmp::Reverse(found.points.len()));
    let mut counts: HashMap<_, usize> = HashMap::new();
    let mut ranked = Vec::new();
    for found in found.drain(..) {
        let earlier = counts.entry((found.gemm.class(), found.key.kind)).or_default();
        *earlier += 1;
        ranked.push(((found.key.kind >= ChangeKind::Pick, *earlier, found.key.kind), found));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    found.extend(ranked.into_iter().map(|(_, found)| found));
}
