//! Reading an application's log, beside the shell pipeline that people use for it.

use std::fs::File;
use std::io::{BufWriter, Write};

use crate::Options;
use crate::measure::{Scoreboard, side_by_side};
use crate::support::Sandbox;

const SHAPES: u32 = 2_000;

/// Bench lines of many shapes in random order, and every tenth line the application's own.
fn write_log(machine: &Sandbox, name: &str, bytes: usize) {
    let mut log = BufWriter::new(File::create(machine.path(name)).unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    let mut written = 0;
    for step in 0.. {
        let (m, rank) = (64 + 8 * random.u32(..SHAPES), random.u8(..8));
        let line = match step % 10 {
            0 => format!("step {step}: loss {:.5}, 1843 tokens/s\n", random.f64()),
            _ => format!(
                "[rank{rank}]: hipblaslt-bench --api_method c -m {m} -n 4096 -k 8192 --lda 8192 --ldb 8192 --ldc {m} --ldd {m} \
                 --stride_a 0 --stride_b 0 --stride_c 0 --stride_d 0 --alpha 1.000000 --beta 0.000000 --transA T --transB N \
                 --batch_count 1 --a_type bf16_r --b_type bf16_r --c_type bf16_r --d_type bf16_r --scale_type f32_r \
                 --bias_type f32_r --compute_type f32_r --algo_method index --solution_index 9{m}\n"
            ),
        };
        log.write_all(line.as_bytes()).unwrap();
        written += line.len();
        if written >= bytes {
            break;
        }
    }
    log.into_inner().unwrap().sync_all().unwrap();
}

pub fn run(_: &Options, board: &mut Scoreboard) {
    let machine = Sandbox::bare();
    write_log(&machine, "small.log", 100_000_000);
    write_log(&machine, "large.log", 1_000_000_000);
    assert_eq!(machine.plan("suite small.log --arch gfx942").len(), SHAPES as usize);
    let read = |log: &str| machine.command(&format!("suite {log} --arch gfx942 --dry-run"));
    // The sandbox has the C locale, in which `sort` is at its fastest.
    let mut pipeline = machine.program("sh");
    pipeline.args(["-c", "sort large.log | uniq -c"]);
    let [small, large, pipeline] =
        side_by_side(3, [read("small.log"), read("large.log"), pipeline]);
    board.note("100 MB log", small);
    board.note("1 GB log", large);
    board.note("1 GB through sort | uniq -c", pipeline);
    board.at_least("times as fast as sort | uniq -c", pipeline.seconds / large.seconds, 1.0);
    board.at_most("MB of memory for 1 GB", large.peak_mb, 100.0);
    board.at_most("time for ten times the lines", large.seconds / small.seconds, 10.0);
}
