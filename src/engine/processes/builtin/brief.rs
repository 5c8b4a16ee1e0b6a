//! The fewest calls that compare some solutions with the library's own pick, for a step that is made
//! at each of thousands of sizes.

use std::time::{Duration, Instant};

use indexmap::IndexSet;

use super::clients::{Clients, Seat, Trouble};
use crate::clients::lt::protocol::{Order, Pick, Refusal};
use crate::engine::Step;
use crate::engine::lt_process::Fault;
use crate::problem::matmul::{Matmul, SolutionIndex};

const OWN_SLOT: usize = 0;
const PICK_SLOT: usize = 1;
const SLOW_LIST: Duration = Duration::from_millis(10);
const MOST_SLOW_LISTS: usize = 3;

/// Each turn's solution, and its time for a call.
pub struct BriefTurns {
    pub of_pick: Vec<(SolutionIndex, f64)>,
    pub of_others: Vec<(SolutionIndex, f64)>,
}

/// `gemm` is open. Its own solution, or else the step's rivals and the library's runners-up that it
/// requests, go before and after the pick in turn. They end early with a round in which the pick
/// is the fastest.
pub fn take(
    clients: &mut Clients,
    seat: Seat,
    gemm: &Matmul,
    step: &Step,
) -> Result<BriefTurns, Trouble> {
    let usual = Matmul { solution_index: None, ..gemm.clone() }.into();
    let pick: Pick = clients.order(seat, &Order::Open { slot: PICK_SLOT, gemm: usual })?;
    let pick = pick.index.unwrap_or_default();
    let mut rivals = IndexSet::<SolutionIndex>::from_iter(step.rivals.iter().copied());
    rivals.extend(runners_up(clients, seat, gemm)?);
    rivals.shift_remove(&pick);
    let mut order =
        Vec::from_iter(gemm.solution_index.into_iter().chain(rivals).map(|own| (OWN_SLOT, own)));
    order.push((PICK_SLOT, pick));
    let is_short = gemm.iters > 1;
    if is_short {
        // The first turn of a new GEMM is slow.
        clients
            .order::<f64>(seat, &Order::Turn { slot: PICK_SLOT, warm_up: 0, calls: gemm.iters })?;
    }
    let mut turns = BriefTurns { of_pick: Vec::new(), of_others: Vec::new() };
    for _ in 0..step.brief_rounds {
        for &(slot, index) in &order {
            if slot == OWN_SLOT && gemm.solution_index.is_none() {
                match clients.order::<Pick>(seat, &Order::Choose { slot, index }) {
                    Err(Trouble { fault: Fault::Refused(Refusal::NoSolution(_)), .. }) => continue,
                    chosen => chosen?,
                };
            }
            let warm_up = u32::from(clients.loaded.insert(index) || is_short);
            let ns = clients.order(seat, &Order::Turn { slot, warm_up, calls: gemm.iters })?;
            let own = if slot == PICK_SLOT { &mut turns.of_pick } else { &mut turns.of_others };
            own.push((index, ns));
        }
        if !turns.beat_pick() {
            break;
        }
        order.reverse();
    }
    Ok(turns)
}

/// Where its tables have no next choices, hipBLASLt goes through every solution, which takes far longer
/// than the turns. What it then gives is by chance, so a process soon stops asking.
fn runners_up(
    clients: &mut Clients,
    seat: Seat,
    gemm: &Matmul,
) -> Result<Vec<SolutionIndex>, Trouble> {
    if gemm.requested_solution < 2 || clients.slow_lists >= MOST_SLOW_LISTS {
        return Ok(Vec::new());
    }
    let started = Instant::now();
    let best = Some(gemm.requested_solution as usize);
    let listed = clients.order(seat, &Order::List { slot: PICK_SLOT, best })?;
    clients.slow_lists = if started.elapsed() > SLOW_LIST { clients.slow_lists + 1 } else { 0 };
    Ok(listed)
}

impl BriefTurns {
    pub fn beat_pick(&self) -> bool {
        let least = self.of_pick.iter().map(|(_, ns)| *ns).fold(f64::INFINITY, f64::min);
        self.of_others.iter().any(|(_, ns)| *ns < least)
    }
}
