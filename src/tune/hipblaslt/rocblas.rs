//! TunableOp can run a GEMM on rocBLAS too, so rocBLAS's best solution gets a try against hipBLASLt's.

use crate::clients::Family;
use crate::compare::paired::{self, Judged, Pairing};
use crate::engine::{Pending, Replay, Step};
use crate::problem::Length;
use crate::problem::matmul::SolutionIndex;
use crate::report::units;
use crate::stats::{Arm, Rule, Verdict, median};
use crate::store::{Purpose, Side};
use crate::tune::selection::{Choice, Gemm, RocblasWinner};

/// Each of rocBLAS's launches takes a process.
const MOST_PAIRS: usize = 8;

/// Adds rocBLAS's solution to the choice, if it is right and beats the best that hipBLASLt has.
pub fn challenge(
    replay: &mut Replay,
    gemm: &Gemm,
    choice: &mut Choice,
    rule: Rule,
    seed: u64,
) -> Pending<()> {
    let Some(place) = choice.members.iter().position(|member| *member == gemm.member) else {
        return Ok(());
    };
    let (best, best_ns) = choice.winner_at(place).unzip();
    let best_ns = best_ns.unwrap_or(choice.default_ns[place]);
    let gemm = &mut gemm.clone();
    gemm.call_ns = best_ns;
    let nomination = replay.launch(step(gemm, Purpose::Nominate, None, Length::SHORT))?;
    let Some(&index) = nomination.measurement.solutions.first() else {
        let why = nomination.measurement.reason.as_deref().unwrap_or("it named no solution");
        choice.remarks.push(format!("rocBLAS was not timed: {why}"));
        return Ok(());
    };
    let first = replay.launch(step(gemm, Purpose::Shortlist, Some(index), Length::FIRST))?;
    if first.time_ns().is_none_or(|ns| ns >= best_ns) {
        return Ok(());
    }

    let step_of = |_, arm| match arm {
        Arm::Base => Step { side: Side::Base, ..gemm.step(Purpose::Confirm, best, Length::FULL) },
        Arm::New => step(gemm, Purpose::Confirm, Some(index), Length::FULL),
    };
    let rule = Rule { max_launches: rule.max_launches.min(MOST_PAIRS), ..rule };
    let paired =
        Pairing { rule, seed, judged: Judged::Total(&[1.0]), step_of: &step_of }.finish(replay)?;
    let Some(lead) = paired.judgement().ok().filter(|own| own.verdict == Verdict::Faster) else {
        return Ok(());
    };
    // Last, since the client repeats the whole GEMM on the host.
    let checked = replay.launch(step(gemm, Purpose::Verify, Some(index), Length::ONCE))?;
    if checked.time_ns().is_none() || !checked.facts().is_some_and(|facts| facts.checked) {
        choice.remarks.push(format!("rocBLAS's faster solution {index} failed its answer check"));
        return Ok(());
    }
    let saving = units::percent(-lead.change);
    choice
        .remarks
        .push(format!("PyTorch gets rocBLAS's solution {index}, which saves {saving} more"));
    let ns = median(&paired::times(&paired.new[0]));
    choice.on_rocblas.push(RocblasWinner { member: gemm.member, index, ns });
    Ok(())
}

/// The run's library is `Library::Logged`, which leaves the choice to each problem.
fn step(gemm: &Gemm, purpose: Purpose, index: Option<SolutionIndex>, length: Length) -> Step {
    let verify = purpose == Purpose::Verify;
    gemm.edited_step(purpose, length, |matmul| {
        matmul.logged_by = Some(Family::RocBlas.about().name.to_owned());
        matmul.solution_index = index;
        matmul.verify = verify;
    })
}
