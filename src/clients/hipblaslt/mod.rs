//! hipBLASLt's three benchmark programs.

pub mod amax;
pub mod api_overhead;
pub mod batch;
pub mod bench;
pub mod built;
mod formats;
mod group;
mod interface;
mod names;
mod options;
pub mod output;
pub mod override_row;
mod read_command;
mod read_record;
mod read_row;

use super::lt::Builtin;
use super::{About, Family, InAll, Program, Search, SharedLibrary};

pub const OVERRIDE_VARIABLE: &str = "HIPBLASLT_TUNING_OVERRIDE_FILE";

static BUILTIN: Builtin = Builtin {
    library: Program { name: "libhipblaslt.so", family: Family::HipBlasLt, places: &[] },
    interface: &interface::INTERFACE,
};

pub const ABOUT: About = About {
    name: "hipblaslt",
    title: "hipBLASLt",
    programs: &[&bench::PROGRAM, &amax::PROGRAM, &api_overhead::PROGRAM],
    remedy: "give --build-dir a folder with hipBLASLt's benchmarks (package hipblaslt-benchmarks, or `./install.sh -c`) or, for plain GEMMs, any ROCm install, Python environment or image:NAME that has the library",
    has_help: true,
    version: Some(version),
    samples: &[
        "Matmul(m=256, n=128, k=64, transA='T', verify=True)",
        "Amax(m=256, n=128)",
        "ApiOverhead(iters=10)",
    ],
    search: Search {
        variable: None,
        in_repository: Some("projects/hipblaslt/build"),
        packaged: &["/usr/libexec/rocm/libhipblaslt1-bench"],
    },
    shared_library: Some(SharedLibrary {
        file: "libhipblaslt",
        kernel_dirs: &[
            "hipblaslt/library",
            "../Tensile/library",
            "../hipblaslt/library",
            "library",
        ],
        kernels_variable: Some("HIPBLASLT_TENSILE_LIBPATH"),
        override_variable: Some(OVERRIDE_VARIABLE),
    }),
    in_all: InAll::IfFound,
    matmul: Some(|matmul| matmul),
    builtin: Some(&BUILTIN),
    formats: formats::FORMATS,
    batch_requirements: Some(|program, path| {
        (*program == bench::PROGRAM).then(|| batch::requirements(path))
    }),
};

/// The client says it only where there is a GPU.
fn version(printed: &str) -> Option<String> {
    let version = output::parse(printed).version;
    let mut words = Vec::from_iter(version.number.map(|number| number.to_string()));
    words.extend(version.git);
    (!words.is_empty()).then(|| words.join(" "))
}
