//! rocRoller's two benchmark programs.

pub mod codegen;
pub mod gemm;
mod options;
pub mod result;

use super::{About, InAll, Search, SharedLibrary};

pub const ABOUT: About = About {
    name: "rocroller",
    title: "rocRoller",
    programs: &[&gemm::PROGRAM, &codegen::PROGRAM],
    remedy: "build rocRoller's clients, and give its build folder with --build-dir or ROCROLLER_BUILD_DIR",
    has_help: true,
    samples: &[
        "GEMM(M=256, N=128, K=64, mac_m=64, mac_n=64, mac_k=64, type_A='half', type_B='half', type_C='half', type_D='half', numOuter=2, numInner=3)",
        "CodeGen(instCount=100, numRuns=6)",
    ],
    search: Search {
        variable: Some("ROCROLLER_BUILD_DIR"),
        in_repository: Some("shared/rocroller/build"),
        packaged: &[],
    },
    shared_library: Some(SharedLibrary {
        file: "librocroller",
        kernel_dirs: &[],
        kernels_variable: None,
        override_variable: None,
    }),
    in_all: InAll::IfFound,
    ..About::PLAIN
};
