//! `hipblaslt-bench --yaml`, with the real one's traps: the path goes through a shell, unknown keys
//! are ignored, and equal problems run once. Rules and the log see each problem as its options.

use std::path::Path;
use std::process::{Command, ExitCode};

use serde_json::{Map, Value};

use crate::script::YAML_WORDS;
use crate::{Invocation, faults, follow_script, hipblaslt};

type Entry = Map<String, Value>;

pub fn run(process: &Invocation, program: &Path, path: &str) -> ExitCode {
    let expander = program.with_file_name("hipblaslt_gentest.py");
    let template = program.with_file_name("hipblaslt_template.yaml");
    let command = format!("{} --template {} {path}", expander.display(), template.display());
    eprintln!("{command}");
    let expanded = Command::new("sh").args(["-c", &command]).output().unwrap();
    if !expanded.status.success() {
        eprint!("{}", String::from_utf8_lossy(&expanded.stderr));
        return ExitCode::FAILURE;
    }
    print!("{}", hipblaslt::banner(process));
    let mut seen = Vec::new();
    for mut entry in serde_yaml::from_slice::<Vec<Entry>>(&expanded.stdout).unwrap() {
        entry.retain(|key, _| YAML_WORDS.split_whitespace().any(|word| word == key));
        if seen.contains(&entry) {
            continue;
        }
        let mut problem = Invocation {
            program: process.program.clone(),
            args: options(&entry),
            script: process.script.clone(),
            ..*process
        };
        follow_script(&mut problem);
        // Unlike the options, the file has no default for it.
        if !problem.has("--scale_type") {
            eprintln!("hipBLASLt status error: received HIPBLAS_STATUS_INVALID_VALUE");
            return ExitCode::FAILURE;
        }
        let exit = faults::before_work(&problem).unwrap_or_else(|| hipblaslt::bench(&problem));
        if exit != ExitCode::SUCCESS {
            return exit;
        }
        seen.push(entry);
    }
    ExitCode::SUCCESS
}

fn options(entry: &Entry) -> Vec<String> {
    let mut args = Vec::new();
    for (key, value) in entry {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let is_on = !["false", "0"].contains(&text.as_str());
        let option = match (key.as_str(), text.as_str()) {
            ("function" | "name" | "allclose_check" | "norm_check_assert", _)
            | ("use_ext_setproblem", _)
            | (_, "false" | "hipblaslt_datatype_invalid" | "none") => continue,
            ("norm_check" | "use_ext" | "algo_method" | "gsu_vector" | "wgm_vector", _)
                if !is_on =>
            {
                continue;
            }
            ("M" | "N" | "K", _) => format!("-{} {text}", key.to_lowercase()),
            ("compute_type", _) => format!("--compute_type {}", text[2..].replace("_fast", "")),
            ("scaleA" | "scaleB" | "scaleC" | "scaleD", "Scalar" | "true") => format!("--{key} 1"),
            ("scaleA" | "scaleB", "Vector") => format!("--{key} 2"),
            ("algo_method", "1") => "--algo_method all".to_owned(),
            ("algo_method", _) => "--algo_method index".to_owned(),
            ("use_ext", _) if entry.get("use_ext_setproblem") == Some(&true.into()) => {
                "--api_method cpp".to_owned()
            }
            ("use_ext", _) => "--api_method mix".to_owned(),
            ("norm_check", _) => "--verify".to_owned(),
            ("swizzle_a", _) => "--swizzleA".to_owned(),
            ("swizzle_b", _) => "--swizzleB".to_owned(),
            ("gsu_vector", _) => format!("--splitk {text}"),
            ("wgm_vector", _) => format!("--wgm {text}"),
            ("requested_solution_num", _) => format!("--requested_solution {text}"),
            ("user_allocated_workspace", _) => format!("--workspace {text}"),
            (_, "true") => format!("--{key}"),
            _ => format!("--{key} {text}"),
        };
        args.extend(option.split(' ').map(str::to_owned));
    }
    args
}
