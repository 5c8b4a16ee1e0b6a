//! rocBLAS, the second library that runs `matmul` problems.

pub mod bench;
mod formats;
pub mod gemm_tune;
mod names;
mod options;
mod output;
pub mod override_row;
mod read_gemm;
mod start;

use super::{About, InAll, Search, SharedLibrary};

pub const OVERRIDE_VARIABLE: &str = "ROCBLAS_TENSILE_GEMM_OVERRIDE_PATH";

pub const ABOUT: About = About {
    name: "rocblas",
    title: "rocBLAS",
    programs: &[&bench::PROGRAM],
    remedy: "install rocBLAS's benchmarks (package rocblas-benchmarks) or build them (`./install.sh -c`), and give the folder with --build-dir",
    has_help: true,
    version: Some(|printed| output::parse(printed).release.map(str::to_owned)),
    samples: &["Matmul(m=256, n=128, k=64, transA='T', verify=True, logged_by='rocblas')"],
    search: Search {
        variable: None,
        in_repository: Some("projects/rocblas/build"),
        packaged: &["/usr/libexec/rocm/librocblas5-bench", "/usr/libexec/rocm/librocblas4-bench"],
    },
    shared_library: Some(SharedLibrary {
        file: "librocblas",
        kernel_dirs: &[
            "../../Tensile/library",
            "rocblas/ABI/library",
            "rocblas/library",
            "library",
        ],
        kernels_variable: Some("ROCBLAS_TENSILE_LIBPATH"),
        override_variable: Some(OVERRIDE_VARIABLE),
    }),
    in_all: InAll::IfNoOtherIsFound,
    matmul: Some(bench::client),
    formats: formats::FORMATS,
    ..About::PLAIN
};

/// In what `rocblas-bench --version` prints.
pub fn release_in(printed: &str) -> Option<&str> {
    output::parse(printed).release
}
