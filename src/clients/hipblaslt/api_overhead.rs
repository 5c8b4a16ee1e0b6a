//! `hipblaslt-api-overhead`.

use super::bench;
use super::output::{self, TimedRow};
use crate::clients::{Client, Facts, Family, Measurement, Part, Program, Request, Unsupported};
use crate::problem::api_overhead::ApiOverhead;
use crate::process::{Finished, Process};

pub const PROGRAM: Program = Program {
    name: "hipblaslt-api-overhead",
    family: Family::HipBlasLt,
    places: &["hipblaslt-api-overhead"],
};

impl Client for ApiOverhead {
    fn program(&self) -> &'static Program {
        &PROGRAM
    }

    fn process(&self, request: &Request) -> Result<Process, Unsupported> {
        let mut counts = vec![("cold_iters", self.cold_iters), ("iters", self.iters)];
        if request.build.help_of(&PROGRAM).lacks("get_all_iters") {
            // Such a client lists all solutions in every iteration, so that limit holds for all calls.
            for (_, count) in &mut counts {
                *count = self.get_all_iters.min(*count);
            }
        } else if self.get_all_iters != Self::default().get_all_iters {
            counts.push(("get_all_iters", self.get_all_iters));
        }
        let options =
            counts.into_iter().flat_map(|(name, count)| [format!("--{name}"), count.to_string()]);
        Ok(bench::started(&PROGRAM, request).args(options).args(request.args))
    }

    fn read(&self, request: &Request, finished: &Finished) -> Measurement {
        bench::unknown_option(&PROGRAM, request)
            .unwrap_or_else(|| output::outcome(finished, |printed| judge(&printed.rows)))
    }

    /// It adds up calls whose times and counts differ a thousandfold.
    fn result_is_one_call(&self) -> bool {
        false
    }

    fn overhead_seconds(&self, _request: &Request) -> f64 {
        3.0
    }
}

/// A part for each API call.
pub fn judge(rows: &[TimedRow]) -> Measurement {
    let part = |row: &TimedRow| {
        let facts = Facts {
            best_ns: Some(row.nanoseconds("best_us")).filter(|ns| ns.is_finite()),
            ..Facts::default()
        };
        Part::new(row.get("api_name"), [row.nanoseconds("us/iter")], facts)
    };
    Measurement::measured(rows.iter().map(part).collect())
}
