//! What 20,000 launches cost perfctl itself, in CPU time and in files.

use std::path::Path;

use crate::Options;
use crate::measure::{Scoreboard, own_cpu_seconds};
use crate::support::{Sandbox, Script};

const LAUNCHES: usize = 20_000;

pub fn run(options: &Options, board: &mut Scoreboard) {
    for problems in [4000, 200] {
        for (form, batch_size) in [("shared", 200), ("lone", 1)] {
            let case = format!("{problems} problems in {form} processes");
            let (seconds, files) =
                cost(env!("CARGO_BIN_EXE_perfctl").as_ref(), problems, batch_size);
            println!("         {case}: {seconds:.1} s of CPU");
            board.at_most("files", files as f64, LAUNCHES as f64 / 10.0);
            if let Some(released) = &options.released {
                let (before, files) = cost(&released.canonicalize().unwrap(), problems, batch_size);
                println!("         with 0.1.0: {before:.1} s of CPU, {files} files");
                board.at_most("CPU time over that of 0.1.0", seconds / before, 0.5);
            }
        }
    }
}

fn cost(perfctl: &Path, problems: usize, batch_size: usize) -> (f64, usize) {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    machine.build_with_yaml("build", Script::default());
    let sizes = format!("fields: {{n: 128, k: 128}}, sweep: {{m: 1..{problems}}}");
    machine.write("suite.yaml", format!("problems: [{{kind: matmul, {sizes}}}]"));
    let launches = LAUNCHES / problems;
    let suite = format!(
        "suite suite.yaml --build-dir build --launches {launches} --batch-size {batch_size}"
    );
    let seconds = own_cpu_seconds(machine.program(perfctl).args(suite.split(' ')));
    assert_eq!(machine.calls().len(), LAUNCHES);
    (seconds, files_in(&machine.runs()[0]))
}

fn files_in(folder: &Path) -> usize {
    let mut count = 0;
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        count += if path.is_dir() { files_in(&path) } else { 1 };
    }
    count
}
