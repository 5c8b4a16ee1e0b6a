//! Ranks GEMMs of one class by how likely it is that a faster solution exists, from their times alone.

use crate::problem::region::Sizes;

/// For each, its time over the least that another GEMM shows to be possible.
///
/// A GEMM takes no longer than one that is as large in every size, or than the copies of a smaller one
/// that cover it. `times` has each GEMM's own time, and `best` the least that any solution gave it.
pub fn excess(sizes: &[Sizes], times: &[f64], best: &[f64]) -> Vec<f64> {
    let logs = Vec::from_iter(sizes.iter().map(|sizes| sizes.map(|size| (size as f64).ln())));
    let log_best = Vec::from_iter(best.iter().map(|ns| ns.ln()));
    let mut excess = Vec::new();
    for (own, time) in logs.iter().zip(times) {
        let mut least = time.ln();
        for (other, bound) in logs.iter().zip(&log_best) {
            let mut bound = *bound;
            for axis in 0..own.len() {
                bound += (own[axis] - other[axis]).max(0.0);
            }
            least = least.min(bound);
        }
        excess.push(time / least.exp());
    }
    excess
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gemm_is_suspect_if_a_larger_one_or_copies_of_a_smaller_one_are_faster() {
        let sizes = [[64, 64, 64, 1], [128, 64, 64, 1], [512, 64, 64, 1]];
        let times = [30.0, 10.0, 80.0];
        let rounded = Vec::from_iter(excess(&sizes, &times, &times).into_iter().map(f64::round));
        assert_eq!(rounded, [3.0, 1.0, 2.0]);
    }

    /// The file has a row for each shape, with the columns `M,N,K,dtype,opA,opB,best_ms,def_ms`.
    #[test]
    #[ignore = "needs PERFCTL_DEFAULT_TIMES"]
    fn needs_real_times_to_score_the_ranking() {
        #[derive(serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Row {
            #[serde(rename = "M")]
            m: u64,
            #[serde(rename = "N")]
            n: u64,
            #[serde(rename = "K")]
            k: u64,
            dtype: String,
            op_a: String,
            op_b: String,
            #[serde(rename = "best_ms")]
            best: f64,
            #[serde(rename = "def_ms")]
            default: f64,
        }
        let path =
            std::env::var("PERFCTL_DEFAULT_TIMES").expect("this test needs PERFCTL_DEFAULT_TIMES");
        let mut classes: std::collections::BTreeMap<_, Vec<Row>> = Default::default();
        for row in csv::Reader::from_path(path).unwrap().deserialize::<Row>() {
            let row = row.unwrap();
            classes
                .entry([&row.dtype, &row.op_a, &row.op_b].map(String::clone))
                .or_default()
                .push(row);
        }
        let mut ranked = Vec::new();
        for rows in classes.values() {
            let sizes = Vec::from_iter(rows.iter().map(|row| [row.m, row.n, row.k, 1]));
            let times = Vec::from_iter(rows.iter().map(|row| row.default));
            let are_cliffs = rows.iter().map(|row| row.default >= 2.0 * row.best);
            ranked.extend(excess(&sizes, &times, &times).into_iter().zip(are_cliffs));
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let cliffs =
            |first: usize| ranked[..first].iter().filter(|(_, is_cliff)| *is_cliff).count();
        for first in [252, 500, 1000, ranked.len()] {
            println!("{} of the first {first} have a solution twice as fast", cliffs(first));
        }
        assert!(cliffs(252) * ranked.len() > 3 * 252 * cliffs(ranked.len()));
    }
}
