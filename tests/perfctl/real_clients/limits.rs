//! Problems that the real clients cannot run.

use crate::support::NullGpu;

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_say_why_a_problem_cannot_run() {
    for version in NullGpu::VERSIONS {
        let gpu = NullGpu::new("gfx90a").with("NULLGPU_VRAM_GB", "0.2");
        for (problem, reason) in [
            ("matmul m=16384 n=16384", "out of memory"),
            ("amax m=8192 n=8192", "too little memory"),
            ("matmul precision=i32_r", "no solution"),
            ("matmul solution_index=5", "no solution"),
            ("matmul use_e=true", "does not support '--use_e'"),
        ] {
            gpu.perfctl(&format!("run {problem} --build-dir {version} --quick"))
                .exits(1)
                .prints(reason);
        }
    }
}
