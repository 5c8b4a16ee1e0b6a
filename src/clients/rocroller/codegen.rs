//! `rocroller-codegen-stress`.

use super::{gemm, result};
use crate::clients::{Client, Family, Measurement, Per, Program, Request, Unsupported};
use crate::problem::codegen::Codegen;
use crate::process::{Finished, Process};

pub const PROGRAM: Program = Program {
    name: "rocroller-codegen-stress",
    family: Family::RocRoller,
    places: &["client/rocroller-codegen-stress", "bin/client/rocRoller_codegen_stress"],
};

impl Client for Codegen {
    fn program(&self) -> &'static Program {
        &PROGRAM
    }

    fn process(&self, request: &Request) -> Result<Process, Unsupported> {
        let options = [
            format!("--inst_count={}", self.count),
            format!("--instructions={}", self.instructions),
            format!("--yaml={}", request.file("yaml").display()),
            format!("--num_warmup={}", self.warm_up),
            format!("--num_runs={}", self.runs),
        ];
        Ok(gemm::started(&PROGRAM, request).args(options).args(request.args))
    }

    fn read(&self, request: &Request, finished: &Finished) -> Measurement {
        Measurement::of_bad_end(finished)
            .unwrap_or_else(|| result::outcome_of(&request.file("yaml")))
    }

    fn overhead_seconds(&self, _request: &Request) -> f64 {
        1.0 + f64::from(self.count) * (f64::from(self.warm_up) + f64::from(self.runs)) * 5e-6
    }

    fn per(&self) -> Per {
        Per::Instruction
    }
}
