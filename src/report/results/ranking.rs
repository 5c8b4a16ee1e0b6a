//! Which of a run's results matter most.

use std::cmp::Ordering;

use super::line::Line;
use crate::clients::Status;
use crate::report::{Highlights, units};

/// The places of the table's lines: failures, then a workload's GEMMs by the time to win back or
/// else by their time. Other problems keep the suite's order.
pub fn order(lines: &[Line]) -> Vec<usize> {
    let mut ranked = Vec::new();
    for (place, line) in lines.iter().enumerate() {
        if line.subject.status != Status::Skipped {
            let failed = f64::from(line.subject.status.fails_run());
            let rank = [Some(failed), line.recoverable_ns(), line.weight()];
            ranked.push((rank.map(Option::unwrap_or_default), place));
        }
    }
    ranked.sort_by(|(a, _), (b, _)| b.partial_cmp(a).unwrap_or(Ordering::Equal));
    ranked.iter().map(|(_, place)| *place).collect()
}

/// `total_weight` is the time of the whole workload.
pub fn time_to_win(ranked: &[&Line], total_weight: f64) -> Option<String> {
    const FIRST: usize = 3;
    let gains = Vec::from_iter(ranked.iter().filter_map(|line| line.recoverable_ns()));
    let share = |gains: &[f64]| units::percent(gains.iter().sum::<f64>() / total_weight);
    if gains.is_empty() || total_weight <= 0.0 {
        return None;
    }
    let mut finding = format!("Kernels at the roofline would save {} of the time", share(&gains));
    if gains.len() > FIRST {
        finding += &format!(", and {} in the first {FIRST} problems", share(&gains[..FIRST]));
    }
    Some(finding + ". Real kernels save less.")
}

pub fn highlights(ranked: &[&Line]) -> Option<Highlights> {
    let first = ranked.first()?;
    let failed = ranked.iter().take_while(|line| line.subject.status.fails_run()).count();
    let (title, count) = if failed > 0 {
        ("Failed", failed)
    } else if first.recoverable_ns().is_some() {
        ("The most time to win back", ranked.len())
    } else if first.weight().is_some() {
        ("The most time", ranked.len())
    } else {
        return None;
    };
    Some(Highlights::new(title, 0..count))
}
