//! Machines that have the files and folders that the examples name.

use std::os::unix::fs::symlink;
use std::process::Command;

use crate::library_logic::{LogicFile, NAME};
use crate::support::{Library, NullGpu, Ran, Sandbox, Script};

const MODEL: &str = r#"{"model_type": "llama", "torch_dtype": "bfloat16", "hidden_size": 512,
    "intermediate_size": 1024, "num_attention_heads": 8, "num_hidden_layers": 2, "vocab_size": 2048}"#;
const GEMM: &str = "--transA T -m 256 -n 16 -k 64";
const TILES: &str = "problems: [{kind: gemm, sweep: {mac_m: [64, 128], mac_n: [64, 128]}}]";

pub fn with_stand_ins(page: &str) -> Sandbox {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    let library = Library { factors: [1.0, 0.5].map(|own| [own; 2]).into(), ..Library::default() };
    let script = Script { library: Some(library), ..Script::default() };
    for build in ["bin", "old", "new", "old/build", "new/build"] {
        machine.build(build, script.clone());
    }
    machine.install(&["bin/rocroller-gemm", "bin/rocblas-bench", "bin/rocblas-gemm-tune"], script);
    machine.write("config.json", MODEL);
    machine.write("tiles.yaml", TILES);
    machine.write("old.txt", "");
    machine.write("new.txt", "");
    machine.write("policy.toml", "");
    machine.script("my-app", "true");
    let logged = match page {
        "rocblas" => format!("rocblas-bench -f gemm_ex -r f16_r --compute_type f32_r {GEMM}")
            .replace("--transA", "--transposeA"),
        _ => format!("hipblaslt-bench -r f16_r {GEMM}"),
    };
    machine.write("app.log", logged);
    add_tensile_files(&machine);
    if ["gating", "history", "running"].contains(&page) {
        add_earlier_runs(&machine);
    }
    machine
}

fn add_tensile_files(machine: &Sandbox) {
    machine.write("hipblaslt/tensilelite/tensilelite/__init__.py", "__version__ = \"5.0.0\"");
    machine.script("hipblaslt/tensilelite/tensilelite/bin/Tensile", "");
    machine.write("old.yaml", crate::tune_tensile::BASE);
    machine.write(format!("old/Logic/{NAME}"), LogicFile::new(&[32], &[(256, 0)]).list());
    machine.write(format!("new/Logic/{NAME}"), LogicFile::new(&[64], &[(256, 0)]).list());

    let entries = Vec::from_iter((0..24).map(|at| (4096 + 96 * at as u64, at)));
    let logic = LogicFile { arch: "gfx950", ..LogicFile::new(&[128; 24], &entries) };
    let shipped =
        machine.write(format!("Logic/asm_full/gfx950/gfx950/Equality/{NAME}"), logic.list());
    let table = format!("70: [{}, 0]", shipped.display());
    machine.write("hipblaslt/build/release/MatchTable.yaml", table);
    machine.write("tuning.txt", format!("hipblaslt-bench -r f16_r {GEMM} --solution_index 70"));
}

/// Enough for a history.
fn add_earlier_runs(machine: &Sandbox) {
    let run = "suite all --filter 'm=10240 and n=16 and a_type=f16_r' --launches 3";
    for _ in 0..6 {
        machine.perfctl(&format!("{run} --rundir nightly")).exits(0);
    }
    machine.perfctl(run).exits(0);
}

pub fn shell(machine: &Sandbox) -> Command {
    let mut shell = machine.program("sh");
    shell.env("PERFCTL", env!("CARGO_BIN_EXE_perfctl"));
    shell
}

/// The wheels are of two releases. The builds are two copies of one, which `changes` tells quickly.
pub fn with_real_library() -> NullGpu {
    let gpu = NullGpu::new("gfx1100").without_clients();
    gpu.write("work/config.json", MODEL);
    gpu.script("work/my-app", &format!("exec ../new/hipblaslt-bench -r f16_r {GEMM}"));
    for folder in ["work/old", "work/new", "work/hipblaslt/build"] {
        std::fs::create_dir_all(gpu.path(folder)).unwrap();
    }
    Ran::from(gpu.program("cp").args(["-r", "installs/new/rocm", "work/old/build"])).exits(0);
    for (link, target) in [
        ("old-venv", "installs/old/venv"),
        ("new-venv", "installs/new/venv"),
        ("build", "installs/new/rocm"),
        ("new/build", "installs/new/rocm"),
        ("hipblaslt/build/release", "new"),
    ] {
        symlink(gpu.path(target), gpu.path("work").join(link)).unwrap();
    }
    symlink(gpu.path("new/hipblaslt-bench"), gpu.path("bin/hipblaslt-bench")).unwrap();
    gpu
}

pub fn shell_on(gpu: &NullGpu) -> Command {
    let mut shell = gpu.client("/bin/sh", "");
    shell.current_dir(gpu.path("work")).env("PERFCTL", gpu.path("perfctl"));
    shell
}
