//! Solution selection under a real GPU's noise, and the form of real override files.

use indexmap::IndexMap;

use crate::support::script::DEFAULT_SOLUTION;
use crate::support::{Library, corpus, json_lines};
use crate::tune_hipblaslt::{TUNE, library, machine_with};

const SOLUTIONS: usize = 500;

/// For each recorded problem, its launches' means over their median.
fn recorded_noise() -> Vec<Vec<f32>> {
    let mut problems: IndexMap<String, Vec<f64>> = IndexMap::new();
    for line in json_lines(&corpus("noise/h100.jsonl")) {
        let total = line["ns"].as_array().unwrap().iter().map(|ns| ns.as_f64().unwrap()).sum();
        problems.entry(line["problem"].to_string()).or_default().push(total);
    }
    let relative = |mut times: Vec<f64>| {
        times.sort_by(f64::total_cmp);
        times.iter().map(|time| (time / times[times.len() / 2]) as f32).collect()
    };
    problems.into_values().map(relative).collect()
}

/// The hardest case: every solution but the planted one is exactly as fast as the default. Returns
/// each problem's override, and the kernel time as a share of the client's own tuning.
fn tune(planted: f64) -> (Vec<Option<i64>>, f64) {
    let mut factors = vec![[1.0; 2]; SOLUTIONS];
    factors[321] = [planted; 2];
    let noise = recorded_noise();
    let script: String = (0..noise.len())
        .map(|m| format!("hipblaslt-bench -m {} -n 999 -i 1000 -j 1000\n", 1000 + m))
        .collect();
    let machine = machine_with(Library { factors, noise, ..Library::default() }, "7.1", &script);
    let best = machine.perfctl(TUNE).exits(0).list("best");
    let calls = |call: &crate::support::script::Call| {
        let each: usize = ["--iters", "--cold_iters"]
            .iter()
            .map(|name| call.option(name).unwrap().parse::<usize>().unwrap())
            .sum();
        each * if call.option("--algo_method") == Some("all") { SOLUTIONS } else { 1 }
    };
    let share = machine.calls().iter().map(calls).sum::<usize>() as f64
        / (best.len() * SOLUTIONS * 2000) as f64;
    let overrides: Vec<_> =
        best.iter().map(|row| row["fields"]["solution_index"].as_i64()).collect();
    let found =
        overrides.iter().filter(|index| **index == Some(i64::from(DEFAULT_SOLUTION) + 321)).count();
    println!(
        "planted {planted}: {} overrides, {found} of them planted, for {} problems; {share:.3} of the kernel time; {} launches",
        overrides.iter().flatten().count(),
        best.len(),
        machine.calls().len()
    );
    (overrides, share)
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn luck_earns_few_overrides() {
    let (overrides, share) = tune(1.0);
    assert!(overrides.iter().flatten().count() * 20 <= overrides.len() && share <= 0.2);
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn a_truly_better_solution_is_found() {
    let (overrides, share) = tune(0.9);
    let found =
        overrides.iter().filter(|index| **index == Some(i64::from(DEFAULT_SOLUTION) + 321)).count();
    assert!(found * 10 >= overrides.len() * 9 && share <= 0.2);
}

/// Tuning a real file's first GEMM again gives its lines back, but for what was measured.
#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn override_files_have_the_real_form_field_for_field() {
    for (case, version, lines) in
        [("tuning-file-v26.3", "newest", 3), ("made-tuning-file-rocm64", "6.4", 2)]
    {
        let real =
            std::fs::read_to_string(corpus(&format!("hipblaslt/workloads/{case}/tuning.txt")))
                .unwrap();
        let real: Vec<_> = real.lines().take(lines).collect();
        let machine = machine_with(library(), version, &real.join("\n"));
        machine.perfctl(TUNE).exits(0);
        let ours = machine.read("tuning.txt");
        // The rest is the entry's row for the C++ interface.
        let ours: Vec<_> = ours.lines().take(lines).collect();
        assert_eq!((ours.len(), &ours[1..lines - 1]), (lines, &real[1..lines - 1]));
        let [ours, real] = [ours, real].map(|file| file[lines - 1].split(',').collect::<Vec<_>>());
        let measured = real.len() - 6;
        assert_eq!((ours.len(), &ours[..measured]), (real.len(), &real[..measured]));
        assert!(ours[measured..measured + 3].iter().all(|cell| cell.parse::<f64>().is_ok()));
        assert_eq!(ours[measured + 3..], ["1002", "gfx942:sramecc+:xnack-", "304"]);
    }
}
