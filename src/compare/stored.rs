//! The verdicts on two runs that were made separately.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};

use super::matching::{self, MatchKey};
use super::{Comparison, Comparisons, Method};
use crate::problem::Spec;
use crate::stats::{self, Rule, RunNoise, Verdict};
use crate::store::{Measured, Origin, Results};
use crate::text::counted;

/// Why timings from these two machines cannot be compared, as far as both are known.
pub fn other_model(base: &Origin, new: &Origin) -> Option<String> {
    // Tools spell one product differently, as in "Instinct MI300X OAM", but agree on its number.
    let number = |origin: &Origin| {
        let mut words = origin.device_name.as_ref()?.split([' ', '/']).map(str::to_uppercase);
        words.find(|word| {
            word.contains(|c: char| c.is_ascii_digit())
                && !word.starts_with("GFX")
                && !word.starts_with("0X")
        })
    };
    let differ = match (&base.gpu, &new.gpu) {
        (Some(base), Some(new)) => !base.is_same_model(new),
        _ => {
            base.arch.as_ref().zip(new.arch.as_ref()).is_some_and(|(base, new)| base != new)
                || number(base).zip(number(new)).is_some_and(|(base, new)| base != new)
        }
    };
    differ.then(|| {
        format!(
            "{} was measured on {} and {} on {}",
            base.path.display(),
            base.device(),
            new.path.display(),
            new.device()
        )
    })
}

/// `history` yields earlier runs, oldest first, from which each problem's noise is learnt.
pub fn compare(
    base: Results,
    new: Results,
    history: impl Iterator<Item = Results>,
    rule: Rule,
) -> Result<Comparisons> {
    if let Some(mismatch) =
        other_model(&base.origin, &new.origin).or_else(|| other_named_device(&base, &new))
    {
        bail!("{mismatch}; timings from different models cannot be compared");
    }
    let unfinished = [("baseline", base.unfinished), ("new run", new.unfinished)];
    let unrecorded = [base.unrecorded, new.unrecorded].concat();
    let series =
        series(history.filter(|run| other_model(&run.origin, &base.origin).is_none()), &unrecorded);
    let pairs = matching::pair_up(base.rows, new.rows, &unrecorded);
    let matched = pairs.iter().filter(|(base, new)| base.is_some() && new.is_some()).count();
    let any_failed = pairs.iter().flat_map(|(_, new)| new).any(|row| row.status.fails_run());
    ensure!(
        matched > 0 || any_failed,
        "{} and {} have no problem in common; run the same suite on both sides",
        base.origin.path.display(),
        new.origin.path.display()
    );
    let shared = rule.shared_by(matched);
    let mut blind = 0;
    let mut learnt = 0;
    let mut unlike = 0;
    let earlier_times = |row: &Measured| {
        // A key can be slow to make, and mostly there is no history to look it up in.
        if series.is_empty() { None } else { series.get(&matching::key_of(row, &unrecorded)) }
    };
    let mut judge = |base: &Measured, new: &Measured| {
        let noise = earlier_times(new).and_then(|times| RunNoise::learn(times));
        unlike += usize::from(differ_in_length(base.calls_per_launch(), new.calls_per_launch()));
        learnt += usize::from(noise.is_some());
        blind += usize::from(noise.is_none() && base.launches.len() + new.launches.len() == 2);
        Some(shared.judge_runs(&base.launch_times(), &new.launch_times(), noise))
    };
    let mut comparisons = Comparisons::new(Method::Stored, rule, base.origin, new.origin);
    let is_cut_short = unfinished[1].1 > 0;
    for pair in pairs {
        match pair {
            (Some(base), None) if is_cut_short && base.is_measured() => {
                let reason = "the new run has not reached it";
                comparisons.rows.push(Comparison::untimed(
                    base.into_subject(),
                    Verdict::Inconclusive,
                    reason,
                ));
            }
            (base, new) => comparisons.add(base, new, &mut judge),
        }
    }
    for (side, left) in unfinished.into_iter().filter(|(_, left)| *left > 0) {
        let left = counted(left, "problem");
        let warning = format!("The {side} is incomplete, with {left} still to finish.");
        if side == "new run" || comparisons.count(Verdict::New) > 0 {
            comparisons.gaps.push(warning);
        } else {
            comparisons.warnings.push(warning);
        }
    }
    comparisons.unfinished = unfinished[0].1.max(unfinished[1].1);
    for row in &mut comparisons.rows {
        if let Some(earlier) = earlier_times(&row.subject) {
            let now = row.new.iter().map(|new| stats::launch_time(&new.launch_times()));
            row.trend = earlier.iter().copied().chain(now).collect();
        }
    }
    let mut warnings = Vec::new();
    if blind > 0 {
        warnings.push(format!(
            "Each run has only one launch of {}, so the noise is unknown and only very large changes can be found. Use --history, or run a gate with --against.",
            counted(blind, "problem")
        ));
    } else if comparisons.count(Verdict::Inconclusive) > 0 {
        let history = if learnt == 0 { "use --history, or " } else { "" };
        warnings.push(format!("A machine's speed changes between runs, which hides small changes. To decide the inconclusive problems, {history}run a gate with --against."));
    }
    if unlike > 0 {
        warnings.push(format!(
            "For {} the two runs were measured for very different lengths, and a GPU's speed depends on how long it runs. Use --full or the same --kernel-time on both sides.",
            counted(unlike, "problem")
        ));
    }
    if !unrecorded.is_empty() {
        warnings.push("One side does not record every setting, such as the data initialisation, so those are assumed to be equal.".to_owned());
    }
    let on_host = comparisons
        .rows
        .iter()
        .any(|row| matches!(row.subject.problem.spec, Spec::Cpu(_) | Spec::LibraryBuild(_)));
    if let Some((base, new)) = comparisons
        .base
        .cpu
        .as_ref()
        .zip(comparisons.new.cpu.as_ref())
        .filter(|(base, new)| on_host && base != new)
    {
        bail!(
            "the host problems were measured on {base} and on {new}; timings from different models cannot be compared"
        );
    }
    comparisons.warnings.extend(warnings);
    Ok(comparisons)
}

/// Whether two launches made such different numbers of calls that their speeds may differ for that alone.
pub fn differ_in_length(one: Option<u64>, other: Option<u64>) -> bool {
    const FACTOR: u64 = 4;
    one.zip(other)
        .is_some_and(|(one, other)| one.max(other) > one.min(other).saturating_mul(FACTOR))
}

/// A user's own client may run on a GPU that perfctl does not detect, and say which.
pub fn named_device(results: &Results) -> Option<String> {
    let mut own = results.rows.iter().filter(|row| matches!(row.problem.spec, Spec::Command(_)));
    own.find_map(|row| row.facts()?.device_name.clone())
}

fn other_named_device(base: &Results, new: &Results) -> Option<String> {
    let (base, new) =
        named_device(base).zip(named_device(new)).filter(|(base, new)| base != new)?;
    Some(format!("the baseline was measured on {base} and the new run on {new}"))
}

/// Each problem's time in each run.
fn series(
    history: impl Iterator<Item = Results>,
    unrecorded: &[&str],
) -> HashMap<MatchKey, Vec<f64>> {
    let mut series: HashMap<MatchKey, Vec<f64>> = HashMap::new();
    for run in history {
        let rows = run.rows.iter().filter(|row| row.is_measured());
        let once: HashMap<_, _> =
            rows.map(|row| (matching::key_of(row, unrecorded), row)).collect();
        for (key, row) in once {
            series.entry(key).or_default().push(stats::launch_time(&row.launch_times()));
        }
    }
    series
}
