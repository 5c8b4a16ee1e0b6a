//! What each side of a gate really loads, with real clients and libraries.

use std::path::PathBuf;

use crate::support::null_gpu::cache;
use crate::support::{NullGpu, quoted};

const GEMM: &str = "run matmul m=256 n=16 k=256 precision=f16_r --kernel-time 1ms";

fn libraries(version: &str) -> PathBuf {
    cache().join(format!("packages/{version}/usr/lib/x86_64-linux-gnu"))
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_see_that_two_sides_load_one_library() {
    let gpu = NullGpu::new("gfx1201");
    let mut copy = gpu.program("cp");
    assert!(copy.args(["-rL", "new", "copy"]).status().unwrap().success());
    // That folder also has another C library, under which `ldd` cannot start.
    let loses_to_rpath = format!("--against-env LD_LIBRARY_PATH={}", quoted(&libraries("old")));
    for baseline in ["--against copy", &loses_to_rpath] {
        let ran = gpu.perfctl(&format!("{GEMM} --build-dir new {baseline} --format json")).exits(2);
        let warnings = ran.json()["warnings"].to_string();
        assert!(warnings.contains("BOTH SIDES ARE THE SAME"), "{warnings}");
        assert_eq!(ran.json()["compared"], 0, "no GPU time is spent");
    }
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_see_two_libraries_with_one_inherited_kernel_folder() {
    let kernels = libraries("new").join("hipblaslt/library");
    let variable = "HIPBLASLT_TENSILE_LIBPATH";
    let gpu = NullGpu::new("gfx1201").with(variable, kernels.to_str().unwrap());
    let gate = format!("{GEMM} --build-dir old --against new --format json");
    let report = gpu.perfctl(&gate).exits(2).json();
    assert!(report["warnings"].to_string().contains(variable), "{report}");
    assert_ne!(report["context"]["build"], report["context"]["baseline"]);

    let asked = gpu.perfctl(&format!("{gate} --env {variable}={}", quoted(&kernels))).exits(0);
    let header = asked.json()["context"]["baseline"].to_string();
    assert!(header.contains(&format!("{variable}={}", kernels.display())), "{header}");
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_leave_wrapped_clients_to_the_measurement() {
    let gpu = NullGpu::new("gfx1201");
    let client = quoted(&gpu.path("new/hipblaslt-bench"));
    for (build, scale) in [("a", "1"), ("b", "1.2")] {
        let body = format!("NULLGPU_SCALE={scale} exec {client} \"$@\"");
        gpu.script(format!("{build}/hipblaslt-bench"), &body);
    }
    let ran = gpu.perfctl(&format!("{GEMM} --build-dir b --against a")).exits(3);
    assert!(ran.stdout.contains("cannot tell which kernels") && !ran.stdout.contains("THE SAME"));
}
