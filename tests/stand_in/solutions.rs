//! The solutions that the hipBLASLt stand-in has for a problem, and its reading of an override file.

use crate::script::DEFAULT_SOLUTION;
use crate::{Invocation, hipblaslt};

pub struct Solution {
    pub index: i32,
    pub ns: f64,
    pub correct: bool,
}

/// The solutions that this launch times, in order. `ns` is the time of the library's default.
pub fn timed(invocation: &Invocation, ns: f64) -> Vec<Solution> {
    let Some(library) = &invocation.script.library else {
        return vec![Solution { index: DEFAULT_SOLUTION, ns, correct: true }];
    };
    let requested = invocation.number("--requested_solution", 1.0);
    let wanted = match invocation.value("--algo_method") {
        Some("all") => None,
        Some("index") => Some(invocation.number("--solution_index", -1.0) as i32),
        _ if requested != 1.0 => None,
        _ => {
            overridden(invocation).filter(|_| !library.ignores_overrides).or(Some(DEFAULT_SOLUTION))
        }
    };
    let series =
        library.noise.get(invocation.number("-m", 0.0) as usize % library.noise.len().max(1));
    let solution = |(index, factors): (i32, &[f64; 2])| {
        let noise = series.map_or(1.0, |series| series[fastrand::usize(..series.len())].into());
        let ns = ns * factors[usize::from(invocation.has("--bias_vector"))] * noise;
        Solution { index, ns, correct: !library.wrong.contains(&index) }
    };
    let most = if requested > 1.0 { requested as usize } else { usize::MAX };
    let all = (DEFAULT_SOLUTION..).zip(&library.factors).take(most);
    let fits = |index: i32| {
        let needed = library.workspaces.get((index - DEFAULT_SOLUTION) as usize);
        needed.is_none_or(|bytes| *bytes as f64 <= invocation.number("--workspace", f64::MAX))
    };
    let is_timed = |index: i32| wanted.is_none_or(|wanted| wanted == index) && fits(index);
    all.filter(|(index, _)| is_timed(*index)).map(solution).collect()
}

/// Like the library, it passes silently over whatever has the wrong form.
fn overridden(invocation: &Invocation) -> Option<i32> {
    let text = std::fs::read_to_string(std::env::var_os("HIPBLASLT_TUNING_OVERRIDE_FILE")?).ok()?;
    let rest = text.strip_prefix("Git Version: 1a2b3c4d\n")?;
    let rows: Vec<Vec<&str>> = rest.lines().map(|line| line.trim().split(',').collect()).collect();
    let mut own = hipblaslt::columns(invocation);
    let inputs = invocation.value("--a_type").unwrap_or("f16_r");
    let is_cpp = matches!(invocation.value("--api_method"), Some("mix" | "cpp"));
    if is_cpp && ["f16_r", "bf16_r"].contains(&inputs) {
        let compute_type = own.iter_mut().find(|(name, _)| *name == "compute_type")?;
        compute_type.1 = format!("f32_{inputs}");
    }
    let key =
        ["transA", "transB", "batch_count", "m", "n", "k", "a_type", "c_type", "compute_type"];
    let applies = |row: &[&str], place: &dyn Fn(&str) -> Option<usize>| {
        own.iter()
            .filter(|(name, _)| key.contains(name))
            .all(|(name, value)| place(name).is_some_and(|at| row[at] == value))
    };
    let index = if invocation.is_rocm_6() {
        let place = |name: &str| own.iter().position(|(own, _)| *own == name);
        rows.iter().find(|row| row.len() == 37 && applies(row, &place))?[34]
    } else {
        rows.windows(2).find_map(|pair| {
            let place = |name: &str| pair[0].iter().position(|heading| *heading == name);
            applies(&pair[1], &place).then(|| Some(pair[1][place("solution_index")?]))?
        })?
    };
    index.parse().ok()
}
