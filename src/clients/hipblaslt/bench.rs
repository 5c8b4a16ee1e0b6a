//! `hipblaslt-bench`.

use super::options;
use super::output::{self, Printed, TimedRow};
use crate::clients::{
    Asked, Batching, Client, Facts, Family, Measurement, Part, Program, Request, Solution, Status,
    Timer, Unsupported,
};
use crate::problem::matmul::{AlgoMethod, ApiMethod, Matmul};
use crate::problem::{Kind, Spec};
use crate::process::{End, Finished, Process};

pub const PROGRAM: Program =
    Program { name: "hipblaslt-bench", family: Family::HipBlasLt, places: &["hipblaslt-bench"] };

/// A guess at the speed of the client's reference GEMM on the host.
const CHECK_FLOPS: f64 = 2e10;
/// A check is cheap if it takes about a tenth of a second.
const CHEAP_CHECK_FLOPS: f64 = CHECK_FLOPS / 10.0;
const CHEAP_CHECK_BYTES: f64 = 3e7;
/// A guess at what it takes to open the GPU and load the solution tables.
pub const START_SECONDS: f64 = 2.0;

/// Room for over 100,000 solutions, at about 1.6 KB each.
const OUTPUT_OF_ALL_SOLUTIONS: usize = 256 << 20;

/// The norm error of an 8-bit answer in which about one element in 500 is rounded the other way.
const ROUNDING_ERROR_OF_8_BITS: f64 = 0.01;

pub fn started(program: &Program, request: &Request) -> Process {
    without_tuning_and_logs(Process::new(request.build.path_of(program)))
}

/// Left set, the tuning variables would turn each launch into a search, or replace its solution, and
/// the logging variables would slow every call.
pub fn without_tuning_and_logs(process: Process) -> Process {
    let inherited = [
        "HIPBLASLT_TUNING_FILE",
        "HIPBLASLT_TUNING_MODE",
        "HIPBLASLT_TUNING_CACHE_PATH",
        "HIPBLASLT_LOG_MASK",
        "HIPBLASLT_LOG_LEVEL",
        "HIPBLASLT_LOG_FILE",
    ];
    inherited.into_iter().fold(process, Process::without_env)
}

/// A failure, if the problem passes on an option that the client's help lacks. The two small
/// clients would ignore it, and so time another problem.
pub fn unknown_option(program: &Program, request: &Request) -> Option<Measurement> {
    let help = request.build.help_of(program);
    let mut options = request.args.iter().filter_map(|arg| arg.strip_prefix("--"));
    let option = options.find(|option| help.lacks(option))?;
    Some(Measurement::failed(format!(
        "this {} has no option --{option}; use a newer client, or take the option out",
        program.name
    )))
}

impl Client for Matmul {
    fn program(&self) -> &'static Program {
        &PROGRAM
    }

    fn process(&self, request: &Request) -> Result<Process, Unsupported> {
        let help = request.build.help_of(&PROGRAM);
        let names_kernel = !help.lacks("print_kernel_info");
        // With no calls, the client still prints a row for each solution.
        let listing = (request.asked == Asked::AllSolutions).then(|| Self {
            iters: 0,
            cold_iters: 0,
            ..self.clone()
        });
        let options = options::of(listing.as_ref().unwrap_or(self), request, help)?;
        let mut process = started(&PROGRAM, request).args(options);
        if self.algo_method == AlgoMethod::All || self.requested_solution != 1 {
            process.kept_bytes = OUTPUT_OF_ALL_SOLUTIONS;
        }
        Ok(process.args(names_kernel.then_some("--print_kernel_info")).args(request.args))
    }

    fn read(&self, request: &Request, finished: &Finished) -> Measurement {
        if let Some(failure) = unknown_option(&PROGRAM, request) {
            return failure;
        }
        let mut measurement = output::outcome(finished, |printed| match request.wanted_solution {
            None if request.asked == Asked::AllSolutions => listed(printed),
            None => judge(printed, &printed.rows),
            Some(name) => match printed.rows.iter().find(|row| {
                row.solution_name
                    .is_some_and(|own| crate::clients::solution_name::is_same(own, name))
            }) {
                Some(row) => judge(printed, std::slice::from_ref(row)),
                None => Measurement::because(Status::Skipped, "this build lacks the solution"),
            },
        });
        // The solutions before the one that ended the client need not be timed again.
        if self.algo_method == AlgoMethod::All && finished.end != End::Exited(0) {
            let printed = output::parse(&finished.stdout);
            measurement.parts = judge(&printed, &printed.rows).parts;
        }
        measurement
    }

    fn overhead_seconds(&self, _request: &Request) -> f64 {
        let checked = if self.verify { self.work() } else { None };
        START_SECONDS + checked.map_or(0.0, |work| work.flops / CHECK_FLOPS)
    }

    fn batching(&self) -> Option<&dyn Batching> {
        Some(self)
    }

    fn timer(&self) -> Option<Timer> {
        Some(Timer { count: "iters", resolution_seconds: 1e-6 })
    }

    /// Only for plain GEMMs, whose check has been seen to pass right answers.
    fn cheap_check(&self) -> Option<&'static str> {
        let work = self.work()?;
        let is_small = work.flops <= CHEAP_CHECK_FLOPS && work.bytes <= CHEAP_CHECK_BYTES;
        let is_plain = self.api_method == ApiMethod::C
            && self.algo_method != AlgoMethod::All
            && self.requested_solution == 1
            && !(self.gradient || self.use_e || self.amax_d || self.swizzle_a || self.swizzle_b)
            && !(self.c_equal_d || self.scale_a.is_block() || self.scale_b.is_block());
        (is_small && is_plain).then_some("verify")
    }

    fn with_solution(&self, choice: Solution) -> Option<Spec> {
        let (algo_method, solution_index) = match choice {
            Solution::Index(index) => (AlgoMethod::Index, Some(index)),
            Solution::Every => (AlgoMethod::All, None),
        };
        Some(Self { algo_method, solution_index, verify: false, ..self.clone() }.into())
    }
}

/// The solutions that a launch with no calls named, as candidates that took no time.
fn listed(printed: &Printed) -> Measurement {
    let candidates = printed.rows.iter().filter_map(|row| Some((row.solution_index?, 0.0)));
    let facts = Facts { candidates: candidates.collect(), ..Facts::default() };
    Measurement { parts: [Part::new(None, [], facts)].into(), ..Measurement::untimed() }
}

/// The outcome of one problem from its rows: the only one, or the winner among candidates.
pub fn judge(printed: &Printed, rows: &[TimedRow]) -> Measurement {
    let row = match (rows, rows.iter().rfind(|row| row.is_winner)) {
        (_, Some(row)) | ([row], None) => row,
        _ => {
            // ROCm 6.0 names no winner.
            let fastest =
                rows.iter().min_by(|a, b| a.nanoseconds("us").total_cmp(&b.nanoseconds("us")));
            let Some(row) = fastest else {
                return Measurement::failed("no result row");
            };
            row
        }
    };
    let tried = rows.iter().filter(|row| !row.is_winner && rows.len() > 1);
    let printed_candidates = printed.rows.iter().filter(|row| !row.is_winner).count();
    let facts = Facts {
        checked: norm_error(row).is_some(),
        gb_per_s: row.number("hipblaslt-GB/s").filter(|speed| speed.is_finite()),
        solution_index: row.solution_index,
        solution_name: row.solution_name.map(str::to_owned),
        candidates: tried
            .filter_map(|row| Some((row.solution_index?, row.nanoseconds("us"))))
            .filter(|(_, ns)| ns.is_finite() && *ns > 0.0)
            .collect(),
        unlisted_candidates: printed.announced.saturating_sub(printed_candidates),
        version: printed.version.number.map(|_| Box::new(printed.version.clone())),
        device_name: printed.device.map(str::to_owned),
        ..Facts::default()
    };
    let outcome = Measurement::measured(vec![Part::new(None, [row.nanoseconds("us")], facts)]);
    match norm_error(row).filter(|error| is_wrong(row, *error)) {
        Some(error) => outcome.into_wrong(format!("wrong answer: the norm error is {error}")),
        None => outcome,
    }
}

fn norm_error(row: &TimedRow) -> Option<f64> {
    row.number("norm_error").or(row.number("norm_error_1"))
}

fn is_wrong(row: &TimedRow, norm_error: f64) -> bool {
    let output = row.get("d_type").unwrap_or_default();
    let is_8_bit = output.contains("f8");
    // Rounding to a narrow output type alone gives errors near these.
    let limit = match output {
        _ if is_8_bit => 0.25,
        "bf16_r" => 0.1,
        _ => 0.01,
    };
    match row.get("atol") {
        // The client's widest tolerance is less than one step of an 8-bit type, so a single
        // element that is rounded the other way fails it.
        Some("failed") if is_8_bit => norm_error > ROUNDING_ERROR_OF_8_BITS || norm_error.is_nan(),
        Some("failed") => true,
        // The norm of an all-zero reference is NaN even when every element matches.
        Some(_) => norm_error > limit,
        None => norm_error > limit || norm_error.is_nan(),
    }
}
