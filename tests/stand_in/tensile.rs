//! Tensile's GPU client, and a build that only uses memory.

use std::process::{Command, ExitCode};
use std::time::Duration;

use crate::Invocation;

/// Writes the benchmark CSV for the sizes and solutions that Tensile's parameter file names.
/// It reads only a YAML library.
pub fn client(invocation: &Invocation) -> ExitCode {
    let parameters = std::fs::read_to_string(invocation.value("--config-file").unwrap()).unwrap();
    let all = |key: &'static str| {
        parameters.lines().filter_map(move |line| line.strip_prefix(key)?.strip_prefix('='))
    };
    let library = std::fs::read_to_string(all("library-file").next().unwrap()).unwrap();
    let names: Vec<_> = library
        .lines()
        .filter_map(|line| line.trim_start_matches([' ', '-']).strip_prefix("name: "))
        .collect();
    let mut csv = format!(
        "GFlops, SizeI, SizeJ, SizeK, SizeL, LDD, LDC, LDA, LDB, TotalFlops, {}\n",
        names.join(", ")
    );
    for (row, size) in all("problem-size").enumerate() {
        let sizes: Vec<u64> = size.split(',').map(|number| number.parse().unwrap()).collect();
        let leading = ["d-strides", "c-strides", "a-strides", "b-strides"]
            .map(|key| all(key).nth(row).unwrap().split(',').nth(1).unwrap());
        let speeds: Vec<_> = (0..names.len())
            .map(|solution| ((1000 + solution) as f64 / invocation.slowdown).to_string())
            .collect();
        let flops = 2 * sizes.iter().product::<u64>();
        csv += &format!(
            "{row}, {}, {}, {flops}, {}\n",
            size.replace(',', ", "),
            leading.join(", "),
            speeds.join(", ")
        );
    }
    std::fs::write(all("results-file").next().unwrap(), csv).unwrap();
    ExitCode::SUCCESS
}

/// With `--children N` it starts that many of itself at once. Each holds `--megabytes` for a while.
pub fn hog(args: &[String]) -> ExitCode {
    if let [_, count, rest @ ..] = args
        && args[0] == "--children"
    {
        let start = |_| Command::new(std::env::args().next().unwrap()).args(rest).spawn().unwrap();
        let children: Vec<_> = (0..count.parse().unwrap()).map(start).collect();
        let ended: Vec<_> = children.into_iter().map(|mut child| child.wait().unwrap()).collect();
        return ExitCode::from(u8::from(ended.iter().any(|status| !status.success())));
    }
    let held = vec![1_u8; args[1].parse::<usize>().unwrap() * 1_000_000];
    std::thread::sleep(Duration::from_secs(4));
    std::hint::black_box(held);
    ExitCode::SUCCESS
}
