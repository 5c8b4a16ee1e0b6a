//! Stands in for ROCm's programs, for tests and benchmarks only. Its timings are invented.
//!
//! It is linked under each program's name, and takes its behaviour from the `stand-in.json`
//! beside the link.

mod faults;
mod hipblaslt;
mod options;
mod problem_file;
mod rocblas;
mod rocm;
mod rocroller;
mod script;
mod solutions;
mod tensile;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use script::{Call, Fault, Script};

/// One start of a stand-in.
pub struct Invocation {
    pub program: String,
    pub args: Vec<String>,
    pub script: Script,
    pub fault: Option<Fault>,
    /// What its times are multiplied by.
    pub slowdown: f64,
}

impl Invocation {
    pub fn has(&self, option: &str) -> bool {
        self.args.iter().any(|arg| arg == option)
    }

    /// The value of `--option=value` or `--option value`.
    pub fn value(&self, option: &str) -> Option<&str> {
        self.args.iter().enumerate().find_map(|(at, arg)| match arg.strip_prefix(option)? {
            "" => self.args.get(at + 1).map(String::as_str),
            rest => rest.strip_prefix('='),
        })
    }

    pub fn number(&self, option: &str, default: f64) -> f64 {
        self.value(option).map_or(default, |text| text.parse().expect("a number"))
    }

    pub fn is_rocm_6(&self) -> bool {
        self.script.hipblaslt_version.as_deref().is_some_and(|version| version.starts_with('6'))
    }

    /// Nanoseconds for this much work, at a speed below any real GPU's peak.
    pub fn time(&self, flops: f64) -> f64 {
        match self.fault {
            Some(Fault::TooFast) => 1.0,
            _ => (5000.0 + flops / 1e4) * self.slowdown,
        }
    }
}

fn main() -> ExitCode {
    let mut args = std::env::args();
    let link = args.next().expect("a program name");
    let (link, args) = (Path::new(&link), args.collect::<Vec<_>>());
    let program = link.file_name().expect("a file name").to_string_lossy().into_owned();
    if program == "memory-hog" {
        return tensile::hog(&args);
    }
    let script =
        std::fs::read(link.with_file_name(script::FILE)).expect("a script beside the link");
    let script: Script = serde_json::from_slice(&script).expect("a valid script");
    let mut invocation = Invocation { program, args, script, fault: None, slowdown: 1.0 };
    let run = match invocation.program.as_str() {
        "rocminfo" => return rocm::rocminfo(&invocation.script),
        "rocroller-gemm" | "rocRoller_gemm" => rocroller::gemm,
        "rocroller-codegen-stress" | "rocRoller_codegen_stress" => rocroller::codegen,
        "hipblaslt-bench" => hipblaslt::bench,
        "hipblaslt-bench-extop-amax" => hipblaslt::amax,
        "hipblaslt-api-overhead" => hipblaslt::api_overhead,
        "rocblas-bench" => rocblas::bench,
        "rocblas-gemm-tune" => rocblas::gemm_tune,
        "tensile-client" => tensile::client,
        other => panic!("there is no stand-in for {other}"),
    };
    let is_bench = invocation.program == "hipblaslt-bench";
    if is_bench && let Some(path) = invocation.value("--yaml") {
        return problem_file::run(&invocation, link, path);
    }
    if let Some(exit) = options::answer(&invocation) {
        return exit;
    }
    follow_script(&mut invocation);
    if is_bench && invocation.fault != Some(Fault::Silence) {
        print!("{}", hipblaslt::banner(&invocation));
    }
    faults::before_work(&invocation).unwrap_or_else(|| run(&invocation))
}

fn follow_script(invocation: &mut Invocation) {
    let gpu = std::env::var("HIP_VISIBLE_DEVICES").ok();
    let script = &invocation.script;
    if let Some(log) = &script.log {
        let env = std::env::vars().filter(|(name, _)| {
            ["ROC", "HIP", "STAND_IN"].iter().any(|prefix| name.starts_with(prefix))
        });
        let call = Call {
            program: invocation.program.clone(),
            label: script.label.clone(),
            args: invocation.args.clone(),
            gpu: gpu.clone(),
            pid: std::process::id(),
            env: env.collect(),
        };
        let line = serde_json::to_string(&call).unwrap() + "\n";
        std::fs::File::options()
            .append(true)
            .create(true)
            .open(log)
            .unwrap()
            .write_all(line.as_bytes())
            .unwrap();
    }
    let line = format!("{} {} ", invocation.program, invocation.args.join(" "));
    let applies = |rule: &&script::Rule| {
        line.contains(&rule.when)
            && rule.gpu.as_ref().is_none_or(|wanted| Some(wanted) == gpu.as_ref())
            && rule.while_exists.as_ref().is_none_or(|path| path.exists())
    };
    for rule in script.rules.iter().filter(applies) {
        std::thread::sleep(std::time::Duration::from_millis(rule.sleep_ms));
        invocation.slowdown *= rule.slowdown.unwrap_or(1.0);
        invocation.fault = invocation.fault.or(rule.fault);
    }
    invocation.slowdown *=
        std::env::var("STAND_IN_SLOWDOWN").map_or(1.0, |factor| factor.parse().unwrap());
    if script.noise > 0.0 || script.library.is_some() {
        // Seeded by the launch's number, so that a test sees the same noise every time.
        let log = std::fs::read(script.log.as_ref().unwrap()).unwrap();
        fastrand::seed(memchr::memchr_iter(b'\n', &log).count() as u64);
    }
    invocation.slowdown *= 1.0 + script.noise * (fastrand::f64() * 2.0 - 1.0);
}
