//! rocRoller's two clients, which write their results to a YAML file.

use std::process::ExitCode;

use crate::Invocation;
use crate::script::Fault;

const TYPES: &[&str] = &[
    "type_A",
    "type_B",
    "type_C",
    "type_D",
    "type_acc",
    "trans_A",
    "trans_B",
    "scale_A",
    "scaleType_A",
    "scale_B",
    "scaleType_B",
    "scaleBlockSize",
];
const PROBLEM: &[&str] =
    &["M", "N", "K", "alpha", "beta", "scaleValue_A", "scaleValue_B", "workgroupMappingDim"];
const SOLUTION: &[&str] = &[
    "mac_m",
    "mac_n",
    "mac_k",
    "workgroup_size_x",
    "workgroup_size_y",
    "load_A",
    "load_B",
    "store",
    "prefetchInFlight",
    "scheduler",
    "streamK",
];

fn echo(invocation: &Invocation, names: &[&str], indent: &str) -> String {
    let line = |name: &&str| {
        Some(format!("{indent}{name}: {}\n", invocation.value(&format!("--{name}"))?))
    };
    names.iter().filter_map(line).collect()
}

fn samples(invocation: &Invocation, ns: f64, count: f64, indent: &str) -> String {
    let ns = if invocation.fault == Some(Fault::BadTime) { 0 } else { ns as u64 };
    format!("{indent}  - {ns}\n").repeat(count.min(20.0) as usize)
}

/// Older clients write one flat mapping, without the keys that came later.
fn as_version(invocation: &Invocation, result: String) -> String {
    let Some(version) = &invocation.script.rocroller_version else { return result };
    let later = "problem solution benchmark types architecture ArchString Xnack Sramecc version load_A load_B store streamK \
workgroupMappingDim workgroupMappingValue scaleValue_A scaleValue_B sgprCount vgprCount agprCount ldsBytes";
    let kept = result
        .lines()
        .map(str::trim)
        .filter(|line| later.split(' ').all(|key| line.split(':').next() != Some(key)));
    let flat: String = kept.flat_map(|line| [line, "\n"]).collect();
    if version != "rocm-7.0" {
        // By September 2025 the types had moved into a mapping.
        let nested = TYPES
            .iter()
            .fold(flat, |text, key| text.replace(&format!("\n{key}:"), &format!("\n  {key}:")));
        return nested.replace("\n  type_A:", "\ntypes:\n  type_A:");
    }
    flat.replace("resultType: GEMM", "client: GEMMv00")
        .replace("resultType: CodeGen", "client: CodeGenv00")
}

fn write_result(invocation: &Invocation, mut text: String) {
    if invocation.fault == Some(Fault::Truncation) {
        text.truncate(text.rfind("  - ").unwrap() + 6);
    }
    // Like the real client, it does not notice a failed write.
    let _ = std::fs::write(invocation.value("--yaml").expect("--yaml"), text);
}

pub fn gemm(invocation: &Invocation) -> ExitCode {
    let arch = invocation.script.gpus.first().map_or("gfx942", String::as_str);
    println!(
        "Setting HIP device to 0\nGenerating for architecture: {}",
        invocation.value("--arch").unwrap_or(arch)
    );
    if invocation.fault == Some(Fault::Unsupported) {
        println!("Not running StreamK for {arch}");
        return ExitCode::from(3);
    }
    if invocation.has("generate") {
        return ExitCode::SUCCESS;
    }
    let number = |name: &str| invocation.number(name, 1.0);
    let flops = 2.0 * number("--M") * number("--N") * number("--K");
    let ns = invocation.time(flops);
    let checked = !invocation.has("--noCheck=True")
        && !invocation.has("--no-check=True")
        && !invocation.has("--no-check");
    let correct = !(checked && invocation.fault == Some(Fault::WrongAnswer));
    let types = echo(invocation, TYPES, "    ");
    let result = [
        format!(
            "---\nresultType: GEMM\nproblem:\n{}  types:\n{types}",
            echo(invocation, PROBLEM, "  ")
        ),
        format!(
            "solution:\n  architecture:\n    ArchString: {arch}\n    Xnack: false\n    Sramecc: true\n"
        ),
        // The real client replaces -1 with what it picked.
        format!(
            "{}  wave_m: 32\n  wave_n: 32\n  types:\n{types}  version: 1a2b3c4d\n",
            echo(invocation, SOLUTION, "  ")
        ),
        format!("benchmark:\n  device: 0\n{}", echo(invocation, &["workgroupMappingValue"], "  ")),
        format!(
            "  kernelGenerate: 0\n  kernelAssemble: 0\n  kernelExecute:\n{}",
            samples(invocation, ns, number("--num_outer") * number("--num_inner"), "  ")
        ),
        format!(
            "  checked: {checked}\n  correct: {correct}\n  rnorm: {}\n",
            if correct { "1.0e-06" } else { "0.73" }
        ),
        format!(
            "  sgprCount: 40\n  vgprCount: {}\n  agprCount: 64\n  ldsBytes: 32768\n...\n",
            if invocation.slowdown > 1.5 { 128 } else { 96 }
        ),
    ];
    write_result(invocation, as_version(invocation, result.concat()));
    println!("Average runtime (s): {}\nAverage GFLOPS:      {}", ns / 1e9, flops / ns);
    eprintln!("Average GFLOPS:      {}", flops / ns);
    println!("Result: {}", if correct { "Correct" } else { "Incorrect" });
    ExitCode::from(if correct { 0 } else { 2 })
}

pub fn codegen(invocation: &Invocation) -> ExitCode {
    let value = |name| invocation.value(name).expect("every option");
    let (count, instructions, warm_up, runs) = (
        value("--inst_count"),
        value("--instructions"),
        value("--num_warmup"),
        value("--num_runs"),
    );
    let samples = samples(
        invocation,
        2000.0 * invocation.slowdown,
        invocation.number("--num_runs", 10.0),
        "",
    );
    let result = format!(
        "---\nresultType: CodeGen\ninstCount: {count}\ninstructions: {instructions}\nnumWarmUp: {warm_up}\nnumRuns: {runs}\n\
         kernelGenerate: 0\nkernelAssemble: 0\nkernelExecute:\n{samples}...\n"
    );
    write_result(invocation, as_version(invocation, result));
    ExitCode::SUCCESS
}
