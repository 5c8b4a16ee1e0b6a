//! What hipBLASLt's real clients printed: perfctl reads it, and the stand-ins print the same.

use std::path::{Path, PathBuf};

use regex_lite::Regex;

use crate::support::{Fault, Library, NullGpu, Ran, Rule, Sandbox, Script, quoted, script};

/// Each folder of the null GPU, and the ROCm release that its fixtures are of.
const RELEASES: [(&str, &str); 2] = [("old", "7.1"), ("new", "7.2")];
const BENCH: &str = "hipblaslt-bench";
const MEASURED: &str =
    "hipblaslt-Gflops,hipblaslt-GB/s,us,CPU-Gflops,CPU-us,norm_error,us/iter,best_us";
const PROBLEM_FILE: &str = "\
- &first {function: matmul, M: 64, n: 9, transA: T, transB: N, a_type: f16_r, b_type: f16_r, c_type: f16_r, d_type: f16_r, compute_type: c_f32_r, scale_type: f32_r, bias_type: f16_r, rotating: 1, print_kernel_info: true}
- *first
- {function: matmul, M: 77, transA: N, transB: N, a_type: i32_r, b_type: i32_r, c_type: i32_r, d_type: i32_r, compute_type: c_i32_r, scale_type: i32_r}
- {function: matmul, M: 32, transA: N, transB: T, a_type: f32_r, b_type: f32_r, c_type: f32_r, d_type: f32_r, compute_type: c_f32_r, scale_type: f32_r, bias_type: f32_r, print_kernel_info: true}
";

#[derive(Clone, Copy)]
struct Case {
    name: &'static str,
    program: &'static str,
    args: &'static str,
    /// How the null GPU and the stand-in are made to go wrong.
    trouble: Option<(&'static str, Fault)>,
    exit: i32,
    /// The same problem for `perfctl run`, and the status that it must get.
    problem: &'static str,
    status: &'static str,
}

const PLAIN: Case = Case {
    name: "plain",
    program: BENCH,
    args: "-m 256 -n 64 -k 32 --transA T --print_kernel_info",
    trouble: None,
    exit: 0,
    problem: "matmul m=256 n=64 k=32 transA=T",
    status: "ok",
};

const CASES: [Case; 9] = [
    PLAIN,
    Case {
        name: "epilogue",
        args: "--batch_count 3 --lda 200 --alpha 0.5 --beta 2 --bias_vector --activation_type relu \
               --rotating 8 --use_gpu_timer --verify --print_kernel_info",
        problem: "matmul batch_count=3 lda=200 alpha=0.5 beta=2 bias_vector=true \
                  activation_type=relu rotating=8 use_gpu_timer=true verify=true",
        ..PLAIN
    },
    Case {
        name: "integers",
        args: "--a_type i8_r --b_type i8_r --c_type i8_r --d_type i8_r --compute_type i32_r --print_kernel_info",
        problem: "matmul precision=i8_r",
        ..PLAIN
    },
    Case {
        name: "candidates",
        args: "--requested_solution 2 --print_kernel_info",
        problem: "matmul requested_solution=2",
        ..PLAIN
    },
    Case {
        name: "wrong-answer",
        args: "--verify --print_kernel_info",
        trouble: Some(("NULLGPU_WRONG=Cijk", Fault::WrongAnswer)),
        problem: "matmul verify=true",
        status: "wrong",
        ..PLAIN
    },
    Case {
        name: "no-solution",
        args: "-m 77 --amaxD",
        problem: "matmul m=77 amaxD=true",
        status: "no_solution",
        ..PLAIN
    },
    Case {
        name: "out-of-memory",
        args: "-m 400000 -n 400000",
        trouble: Some(("NULLGPU_VRAM_GB=64", Fault::HipError)),
        exit: 1,
        problem: "matmul m=400000 n=400000",
        status: "failed",
        ..PLAIN
    },
    Case {
        name: "amax",
        program: "hipblaslt-bench-extop-amax",
        args: "--type H --dtype S --init hpl --m 16 --n 1024",
        problem: "amax type=f16_r m=16 n=1024",
        ..PLAIN
    },
    Case {
        name: "api-overhead",
        program: "hipblaslt-api-overhead",
        args: "--cold_iters 0 --iters 1",
        problem: "api-overhead cold_iters=0 iters=1",
        ..PLAIN
    },
];

const YAML: Case = Case { name: "yaml", args: "--yaml problems.yaml", ..PLAIN };
const HELP: Case = Case { name: "help", args: "--help", ..PLAIN };

fn fixture(release: &str, case: &Case, stream: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/hipblaslt");
    folder.join(format!("{release}/{}.{stream}", case.name))
}

/// A stream that was empty has no file.
fn captured(release: &str, case: &Case, stream: &str) -> String {
    std::fs::read_to_string(fixture(release, case, stream)).unwrap_or_default()
}

/// Debian's older client has no files for `--yaml`.
fn cases(release: &str) -> Vec<Case> {
    CASES.into_iter().chain((release != "7.1").then_some(YAML)).collect()
}

/// The lines without what was measured, and without the names of kernels, builds and files.
fn form(text: &str) -> Vec<String> {
    let particular = Regex::new(r"(git version:|name:|! at|\) at).*").unwrap();
    let number = Regex::new(r"[0-9][0-9.]*").unwrap();
    let (mut lines, mut header) = (Vec::new(), Vec::new());
    for line in text.lines() {
        let mut cells: Vec<_> = line.split(',').collect();
        if line.starts_with('[') {
            header = cells.clone();
        } else if cells.len() == header.len() {
            for (cell, name) in cells.iter_mut().zip(&header) {
                let is_tolerance = name.ends_with("tol") && *cell != "failed";
                if is_tolerance || MEASURED.split(',').any(|measured| measured == *name) {
                    *cell = "#";
                }
            }
            lines.push(cells.join(","));
            continue;
        }
        let line = if line.contains("hipblaslt_gentest") { "the expander's command" } else { line };
        lines.push(number.replace_all(&particular.replace(line, "$1"), "#").into_owned());
    }
    lines
}

#[track_caller]
fn assert_same_form(ran: Ran, release: &str, case: &Case) {
    let ran = ran.exits(case.exit);
    for (stream, text) in [("out", &ran.stdout), ("err", &ran.stderr)] {
        let expected = form(&captured(release, case, stream));
        assert_eq!(form(text), expected, "{:?}", fixture(release, case, stream));
    }
}

/// With `PERFCTL_CAPTURE` set, it writes the fixtures.
#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_print_what_was_captured() {
    for (version, release) in RELEASES {
        let gpu = NullGpu::new("gfx90a");
        gpu.write("problems.yaml", PROBLEM_FILE);
        for case in cases(release).into_iter().chain([HELP]) {
            let mut client = gpu.client(&format!("{version}/{}", case.program), case.args);
            client.envs(case.trouble.and_then(|(setting, _)| setting.split_once('=')));
            let mut ran = Ran::from(&mut client);
            let folders = Regex::new(r"(?m)(^| )/\S*/").unwrap();
            for (stream, text) in [("out", &mut ran.stdout), ("err", &mut ran.stderr)] {
                *text = folders.replace_all(text, "$1").into_owned();
                if std::env::var_os("PERFCTL_CAPTURE").is_some() && !text.is_empty() {
                    std::fs::write(fixture(release, &case, stream), text).unwrap();
                }
            }
            assert_same_form(ran, release, &case);
        }
    }
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_know_the_words_of_the_stand_ins_problem_file() {
    let definitions = NullGpu::new("gfx90a").read("new/hipblaslt_common.yaml");
    for word in script::YAML_WORDS.split_whitespace() {
        assert!(definitions.contains(&format!(" {word}: ")), "{word}");
    }
}

#[test]
fn the_stand_ins_print_what_the_real_clients_printed() {
    let machine = Sandbox::with_gpus(&["gfx90a"]);
    machine.write("problems.yaml", PROBLEM_FILE);
    machine.build_with_yaml("build", Script::default());
    for (_, release) in RELEASES {
        for case in cases(release) {
            let mut rules = vec![Rule::fault("-m 77 ", Fault::Unsupported)];
            rules.extend(case.trouble.map(|(_, fault)| Rule::fault("", fault)));
            let library = Library { factors: vec![[1.0; 2], [1.1; 2]], ..Library::default() };
            let hipblaslt_version = Some(release.to_owned());
            let script =
                Script { hipblaslt_version, library: Some(library), ..Script::with(rules) };
            machine.build("build", script);
            let mut client = machine.program(machine.path(format!("build/{}", case.program)));
            assert_same_form(Ran::from(client.args(case.args.split_whitespace())), release, &case);
        }
    }
}

#[test]
fn each_captured_output_gives_its_status_time_and_solution() {
    let machine = Sandbox::with_gpus(&["gfx90a"]);
    for (_, release) in RELEASES {
        for case in CASES {
            let [out, err] = ["out", "err"].map(|stream| quoted(&fixture(release, &case, stream)));
            let help = quoted(&fixture(release, &HELP, "out"));
            let help = if case.program == BENCH { help.as_str() } else { "/dev/null" };
            let replay = format!(
                "[ \"$1\" = --help ] && exec cat {help}\ncat {out}; [ -e {err} ] && cat {err} >&2; exit {}",
                case.exit
            );
            machine.script(format!("replay/{}", case.program), &replay);
            let run = format!("run {} --build-dir replay --launches 1 --format json", case.problem);
            let ran = machine.perfctl(&run).exits(i32::from(case.status != "ok"));
            let result = ran.list("results").pop().unwrap();
            assert_eq!(result["status"], case.status, "{release} {}: {ran}", case.name);
            if case.status != "ok" {
                continue;
            }
            // The last row is the winner's, or that of the last API call.
            let text = captured(release, &case, "out");
            let header = text.lines().rfind(|line| line.starts_with('[')).unwrap();
            let row = text.lines().rfind(|line| line.contains(',')).unwrap();
            let place = header.split(',').position(|name| name == "us" || name == "us/iter");
            let us: f64 = row.split(',').nth(place.unwrap()).unwrap().parse().unwrap();
            assert!((result["median_ns"].as_f64().unwrap() / us - 1e3).abs() < 1e-6, "{result}");
            let index = text.lines().rev().find_map(|line| line.split_once("index: "));
            let index = index.map(|(_, index)| index.parse::<i64>().unwrap());
            assert_eq!(result["facts"]["solution_index"].as_i64(), index);
            assert_eq!(result["facts"]["checked"] == true, text.contains("error"), "{result}");
        }
    }
}

#[test]
fn a_real_help_decides_what_a_client_can_express() {
    let machine = Sandbox::with_gpus(&["gfx90a"]);
    for (release, newer) in [("7.1", "skipped"), ("7.2", "ok")] {
        machine
            .build("build", Script { help: captured(release, &HELP, "out"), ..Script::default() });
        for (field, status) in [
            ("activation_type=clamp", "ok"),
            ("scaleA=vector", "ok"),
            ("activation_type=sigmoid", newer),
            ("initialization=uniform_01", newer),
            ("transA=C", "skipped"),
            ("precision=f32_c", "skipped"),
        ] {
            let run = format!("run matmul {field} --build-dir build --quick --format json");
            assert_eq!(machine.perfctl(&run).column("results", "status"), [status], "{field}");
        }
    }
}
