//! A first time of each solution, and which GEMMs of a group have solutions in common.

use super::choice::Decision;
use super::gemm::{Gemm, Times};

pub type Surveyed = Result<Survey, Decision>;

pub struct Survey {
    pub times: Times,
    /// One more launch would time them all again.
    pub is_repeatable: bool,
    /// Some solutions were not tried, so the best one is unknown.
    pub is_partial: bool,
    /// What the report should say of it.
    pub remarks: Vec<String>,
}

/// GEMMs of a group that have solutions in common.
pub struct Subgroup {
    pub gemms: Vec<Gemm>,
    /// Their total time with each of those.
    pub survey: Survey,
}

/// A part keeps only the solutions that fit no GEMM of another, which its entry would reach untested.
pub fn parts(surveyed: Vec<(Gemm, Survey)>) -> Vec<Subgroup> {
    let mut parts: Vec<Subgroup> = Vec::new();
    for (gemm, own) in &surveyed {
        let has_common = |part: &&mut Subgroup| {
            part.survey.times.keys().any(|index| own.times.contains_key(index))
        };
        let Some(part) = parts.iter_mut().find(has_common) else {
            let times = add_times(None, gemm, &own.times);
            let survey = Survey { times, remarks: own.remarks.clone(), ..*own };
            parts.push(Subgroup { gemms: vec![gemm.clone()], survey });
            continue;
        };
        part.survey.times = add_times(Some(&part.survey.times), gemm, &own.times);
        part.survey.is_repeatable &= own.is_repeatable;
        part.survey.is_partial |= own.is_partial;
        part.survey.remarks.extend(own.remarks.iter().cloned());
        part.gemms.push(gemm.clone());
    }
    for part in &mut parts {
        for (gemm, own) in &surveyed {
            if part.gemms.iter().all(|inside| inside.member != gemm.member) {
                part.survey.times.retain(|index, _| !own.times.contains_key(index));
            }
        }
    }
    parts
}

/// The totals with one more GEMM's calls, for the solutions that it has too. The first GEMM has none yet.
pub fn add_times(totals: Option<&Times>, gemm: &Gemm, own: &Times) -> Times {
    let mut sums = Times::new();
    for (index, ns) in own {
        if let Some(total) = totals.map_or(Some(&0.0), |totals| totals.get(index)) {
            sums.insert(*index, total + gemm.calls * ns);
        }
    }
    sums
}
