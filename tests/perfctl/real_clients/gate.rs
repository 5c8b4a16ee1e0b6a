//! A gate between two real builds.

use crate::support::NullGpu;

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_gate_a_planted_slowdown() {
    for version in NullGpu::VERSIONS {
        let gpu = NullGpu::new("gfx90a");
        let sizes =
            "{kind: matmul, fields: {m: 2048, k: 2048, iters: 200}, sweep: {n: [256, 512]}}";
        gpu.write("sizes.yaml", format!("problems: [{sizes}]"));
        let gate = format!(
            "suite sizes.yaml --build-dir {version} --against {version} --format json \
             --env NULLGPU_SLOW_N=512 --env NULLGPU_SLOW_BY=1.08 --against-env NULLGPU_SLOW_N=0"
        );
        let ran = gpu.perfctl(&gate).exits(3);
        assert_eq!(ran.column("comparisons", "verdict"), ["slower", "same"]);
        let slower = &ran.list("comparisons")[0];
        assert_eq!(slower["fields"]["n"], 512);
        assert!((slower["change"].as_f64().unwrap() - 0.08).abs() < 0.005, "{slower}");
    }
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_tell_a_worse_choice_from_a_slower_kernel() {
    let gpu = NullGpu::new("gfx90a");
    let sizes = "{kind: matmul, fields: {m: 2048, k: 2048, iters: 50}, sweep: {n: 256..263}}";
    gpu.write("sizes.yaml", format!("problems: [{sizes}]"));
    gpu.perfctl("tune hipblaslt sizes.yaml --filter n=256 --build-dir new -o tuned.txt").exits(0);
    let gate = "suite sizes.yaml --build-dir new --changed-only \
                --against-env HIPBLASLT_TUNING_OVERRIDE_FILE=tuned.txt";
    gpu.perfctl(gate).exits(3).prints("1 slower, 7 unchanged").prints("a worse choice");
    let slowed = format!("{gate} --env NULLGPU_SLOW_N=256 --env NULLGPU_SLOW_BY=3");
    gpu.perfctl(&slowed).exits(3).prints("a slower kernel");
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_tell_other_code_from_the_same_code() {
    let gpu = NullGpu::new("gfx1201");
    let gate = "run matmul m=154 n=1280 k=768 precision=f16_r --build-dir new --format json \
                --env NULLGPU_SLOW_N=1280 --env NULLGPU_SLOW_BY=4 --against-env NULLGPU_SLOW_N=0";
    for client in ["builtin", "bench"] {
        for (baseline, change) in [("old", "other_code"), ("new", "same_code")] {
            let ran =
                gpu.perfctl(&format!("{gate} --client {client} --against {baseline}")).exits(3);
            assert_eq!(ran.column("comparisons", "kernel_change"), [change], "{client}");
            assert!(ran.column("comparisons", "kernel")[0].starts_with("MT"), "{ran}");
        }
    }
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_tell_other_code_from_the_same_code_in_plain_runs() {
    let gpu = NullGpu::new("gfx1201");
    for client in ["builtin", "bench"] {
        let run = |build: &str, scale: u32, label: &str| {
            gpu.perfctl(&format!(
                "run matmul m=154 n=1280 k=768 precision=f16_r --launches 2 --client {client} \
                 --rundir {client} --build-dir {build} --env NULLGPU_SCALE={scale} --label {label}"
            ))
            .exits(0);
        };
        (0..5).for_each(|_| run("old", 1, "before"));
        (0..2).for_each(|_| run("new", 2, "rebuilt"));
        (0..2).for_each(|_| run("new", 4, "slowed"));
        for (runs, change) in [("before rebuilt", "other_code"), ("rebuilt slowed", "same_code")] {
            let ran = gpu.perfctl(&format!("compare {runs} --rundir {client} --format json"));
            assert_eq!(ran.exits(3).column("comparisons", "kernel_change"), [change], "{client}");
        }
        let history = gpu.perfctl(&format!("history {client}")).exits(0);
        history.prints("(same solution, other code)").prints("(same solution and code)");
    }
}
