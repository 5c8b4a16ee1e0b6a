//! `hipblaslt-bench-extop-amax`.

use super::bench;
use super::output::{self, TimedRow};
use crate::clients::{
    Client, Facts, Family, Measurement, Part, Program, Request, Status, Unsupported,
};
use crate::problem::amax::{Amax, AmaxType};
use crate::process::{Finished, Process};

pub const PROGRAM: Program = Program {
    name: "hipblaslt-bench-extop-amax",
    family: Family::HipBlasLt,
    places: &["hipblaslt-bench-extop-amax"],
};

/// Above what rounding the largest element to f16 can explain.
const ERROR_LIMIT: f64 = 0.01;
/// No kernel is this quick.
const LEAST_KERNEL_NS: f64 = 100.0;

impl Client for Amax {
    fn program(&self) -> &'static Program {
        &PROGRAM
    }

    fn process(&self, request: &Request) -> Result<Process, Unsupported> {
        let letter = |element| match element {
            AmaxType::F32 => "S",
            AmaxType::F16 => "H",
        };
        Ok(bench::started(&PROGRAM, request)
            .args([
                "--type",
                letter(self.input),
                "--dtype",
                letter(self.output),
                "--init",
                self.initialization.word(),
            ])
            .args(["--m", &self.m.to_string(), "--n", &self.n.to_string()])
            .args(request.args))
    }

    fn read(&self, request: &Request, finished: &Finished) -> Measurement {
        bench::unknown_option(&PROGRAM, request)
            .unwrap_or_else(|| output::outcome(finished, |printed| judge(&printed.rows[0])))
    }

    fn overhead_seconds(&self, _request: &Request) -> f64 {
        2.0 + f64::from(self.m) * f64::from(self.n) * 2e-8
    }
}

pub fn judge(row: &TimedRow) -> Measurement {
    // The client ignores every error of the runtime, and times its empty loop.
    if row.nanoseconds("us") < LEAST_KERNEL_NS {
        return Measurement::failed("no kernel ran: the GPU is missing, or has too little memory");
    }
    let facts = Facts { checked: row.max_error.is_some(), ..Facts::default() };
    let outcome = Measurement::measured(vec![Part::new(None, [row.nanoseconds("us")], facts)]);
    match row
        .max_error
        .filter(|error| outcome.status == Status::Ok && (error.is_nan() || *error > ERROR_LIMIT))
    {
        Some(error) => outcome.into_wrong(format!("wrong answer: the largest error is {error}")),
        None => outcome,
    }
}
