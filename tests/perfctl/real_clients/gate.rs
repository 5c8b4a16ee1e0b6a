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
