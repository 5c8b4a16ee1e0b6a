//! `rocblas-bench`.

use super::output::{self, Printed};
use super::start::started;
use super::{gemm_tune, options};
use crate::clients::reading::PrintedRow;
use crate::clients::{
    Asked, Client, Facts, Family, Measurement, Part, Program, Request, Solution, Status, Timer,
    Unsupported, Version,
};
use crate::problem::matmul::{AlgoMethod, ComputeType, DataType, Matmul};
use crate::problem::{Kind, Spec};
use crate::process::{Finished, Process};

pub const PROGRAM: Program =
    Program { name: "rocblas-bench", family: Family::RocBlas, places: &["rocblas-bench"] };

/// A guess at what it takes to open the GPU and load every kernel, as the client does first.
const START_SECONDS: f64 = 3.0;
/// A guess at the speed of its reference GEMM, which can be the plain Fortran one.
const CHECK_FLOPS: f64 = 2e9;
/// A check is cheap if it takes less than a third of the client's start.
const CHEAP_CHECK_FLOPS: f64 = CHECK_FLOPS;
const CHEAP_CHECK_BYTES: f64 = 3e7;
/// With this `TENSILE_DB`, the library prints its kernel's name and logic index at every call.
const NAME_KERNELS: &str = "0x28000";

/// A `matmul` problem as this client runs it.
#[repr(transparent)]
struct Bench(Matmul);

pub fn client(matmul: &Matmul) -> &dyn Client {
    // SAFETY: `repr(transparent)` gives the two types one layout, and the lifetime is kept.
    unsafe { &*std::ptr::from_ref(matmul).cast::<Bench>() }
}

impl Client for Bench {
    fn program(&self) -> &'static Program {
        &PROGRAM
    }

    fn process(&self, request: &Request) -> Result<Process, Unsupported> {
        if gemm_tune::is_asked(request) {
            return Ok(gemm_tune::process(request));
        }
        let options = options::of(&self.0, request.build.help_of(&PROGRAM))?;
        let process = started(&PROGRAM, request).args(options).args(request.args);
        let names_kernel = request.asked == Asked::Code || request.asked == Asked::Check;
        Ok(if names_kernel { process.env("TENSILE_DB", NAME_KERNELS) } else { process })
    }

    fn input(&self, request: &Request) -> Option<String> {
        gemm_tune::is_asked(request).then(|| gemm_tune::record(&self.0, request))
    }

    /// The client exits with 0 after most failures, and may even print a time.
    fn read(&self, request: &Request, finished: &Finished) -> Measurement {
        if gemm_tune::is_asked(request) {
            return gemm_tune::read(request, finished);
        }
        if let Some(failure) = Measurement::of_bad_end(finished) {
            return failure;
        }
        let printed = output::parse(&finished.stdout);
        match output::error_in(&finished.stderr).or(output::error_in(&finished.stdout)) {
            Some(error) if self.0.solution_index.is_some() && error.contains("invalid_value") => {
                Measurement::because(Status::NoSolution, "that solution cannot run it")
            }
            Some(error) if error.contains("No Tensile solution found") => {
                Measurement::because(Status::NoSolution, "the library has no solution for it")
            }
            Some(error) => Measurement::failed(format!("the client reported: {error}")),
            None => match &printed.row {
                None => Measurement::failed(format!(
                    "no result row: the client {}",
                    finished.complaint()
                )),
                // It may have been cut in the middle of a number.
                Some(_) if !finished.stdout.ends_with('\n') => {
                    Measurement::failed("the client's output is truncated")
                }
                Some(row) => judge(&self.0, &printed, row),
            },
        }
    }

    fn overhead_seconds(&self, _request: &Request) -> f64 {
        let checked = if self.0.verify { self.0.work() } else { None };
        START_SECONDS + checked.map_or(0.0, |work| work.flops / CHECK_FLOPS)
    }

    fn timer(&self) -> Option<Timer> {
        Some(Timer { count: "iters", resolution_seconds: 1e-6 })
    }

    /// Only for GEMMs whose check has been seen to pass right answers.
    fn cheap_check(&self) -> Option<&'static str> {
        let work = self.0.work()?;
        let is_small = work.flops <= CHEAP_CHECK_FLOPS && work.bytes <= CHEAP_CHECK_BYTES;
        (is_small && !self.0.a_type.is_complex() && !self.0.pointer_batch).then_some("verify")
    }

    fn with_solution(&self, choice: Solution) -> Option<Spec> {
        let Solution::Index(index) = choice else { return None };
        let algo_method = AlgoMethod::Index;
        let solution_index = Some(index);
        Some(Matmul { algo_method, solution_index, verify: false, ..self.0.clone() }.into())
    }
}

fn judge(matmul: &Matmul, printed: &Printed, row: &PrintedRow) -> Measurement {
    let sizes =
        [("M", matmul.m), ("N", matmul.n), ("K", matmul.k), ("batch_count", matmul.batch_count)];
    for (column, asked) in sizes {
        if let Some(ran) = row.get(column).filter(|ran| ran.parse() != Ok(asked)) {
            return Measurement::failed(format!("the client ran {column}={ran}, not {asked}"));
        }
    }
    let norm_error = row.get("norm_error_1").map(|error| error.parse().unwrap_or(f64::NAN));
    let version = printed.release.map(|release| Version {
        number: None,
        git: Some(format!("rocBLAS {release} {}", printed.commit).trim_end().to_owned()),
    });
    let facts = Facts {
        checked: norm_error.is_some(),
        solution_index: matmul.solution_index,
        solution_name: printed.kernel.map(str::to_owned),
        logic_index: printed.logic_index,
        version: version.map(Box::new),
        device_name: printed.device.map(str::to_owned),
        ..Facts::default()
    };
    let measured = Measurement::measured(vec![Part::new(None, [row.nanoseconds("us")], facts)]);
    match norm_error.filter(|error| is_wrong(matmul, *error)) {
        Some(error) => measured.into_wrong(format!("wrong answer: the norm error is {error}")),
        None => measured,
    }
}

fn is_wrong(matmul: &Matmul, norm_error: f64) -> bool {
    // Rounding to a narrow type alone gives errors within a tenth of these.
    let is_coarse = matmul.d_type == DataType::Bf16 || matmul.compute() == ComputeType::F16;
    let limit = if is_coarse { 0.1 } else { 0.01 };
    // The reference of a product that is skipped can be all zeros, whose norm divides to NaN.
    let has_no_norm = matmul.alpha == 0.0 && matmul.beta == 0.0;
    // The client adds up the errors of a batch's matrices, so each further one adds its rounding.
    let limit = limit * (1.0 + (matmul.batch_count - 1) as f64 / 5.0);
    norm_error > limit || norm_error.is_nan() && !has_no_norm
}
