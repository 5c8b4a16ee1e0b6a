//! Where its tables give nothing, hipBLASLt picks by where its solutions lie in memory. Two installs of
//! one release then differ, so a gate gives both sides the same solution.

use std::sync::Arc;

use crate::clients::{Family, solution_name};
use crate::engine::{Pending, Replay, Step};
use crate::problem::Problem;
use crate::store::{Manifest, Purpose, Record, Side};

pub const REMARK: &str = "both builds pick by chance here, so both ran the baseline's solution";

/// The baseline's solution, if both sides pick by chance and both have it. `records` have their probes.
pub fn common_solution(
    manifest: &Manifest,
    problem: &Problem,
    records: &[Record],
    replay: &mut Replay,
) -> Pending<Option<Arc<str>>> {
    let client = manifest.build.client(problem);
    let probed = |side| {
        let is_probe = |record: &&Record| record.purpose == Purpose::Probe && record.side == side;
        records.iter().find(is_probe)?.facts()?.solution_name.as_deref()
    };
    let (Some(old), Some(own)) = (probed(Side::Base), probed(Side::New)) else { return Ok(None) };
    let can_choose = client.is_builtin() && client.program().family == Family::HipBlasLt;
    if !can_choose || solution_name::is_same(old, own) {
        return Ok(None);
    }
    let check = |side| Step {
        purpose: Purpose::CheckPick,
        side,
        wanted_solution: Some(old.into()),
        priority: super::reach::PRIORITY,
        ..Step::default()
    };
    let checks = replay.launch_all(vec![check(Side::Base), check(Side::New)])?;
    let is_by_chance =
        |record: &&Record| record.facts().is_some_and(|facts| facts.picked_by_chance);
    Ok(checks.iter().all(is_by_chance).then(|| old.into()))
}
