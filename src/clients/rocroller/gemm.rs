//! `rocroller-gemm`.

use std::path::Path;

use super::{options, result};
use crate::clients::{Asked, Client, Family, Measurement, Program, Request, Status, Unsupported};

use crate::digest::Digest;
use crate::problem::Kind;
use crate::problem::gemm::Gemm;
use crate::process::{End, Finished, Process};

pub const PROGRAM: Program = Program {
    name: "rocroller-gemm",
    family: Family::RocRoller,
    places: &["client/rocroller-gemm", "bin/client/rocRoller_gemm"],
};

/// The ending of the file that a probe has the kernel written to.
const ASSEMBLY: &str = "s";
const EXIT_WRONG: End = End::Exited(2);
const EXIT_UNSUPPORTED: End = End::Exited(3);
/// A guess at the speed of the client's reference GEMM on the host.
const CHECK_FLOPS: f64 = 2e11;

/// A rocRoller client with the environment and working folder that rrperf gives it.
pub fn started(program: &Program, request: &Request) -> Process {
    let path = request.build.path_of(program);
    let mut process = Process::new(path).env("ROCROLLER_ENFORCE_GRAPH_CONSTRAINTS", "1");
    if !request.generate_only {
        process = process.env("ROCROLLER_AUDIT_CONTROL_TRACERS", "1");
    }
    let depth = |place: &&&str| Path::new(place).iter().count();
    let place = program.places.iter().find(|place| path.is_absolute() && path.ends_with(place));
    process.cwd = place.and_then(|place| path.ancestors().nth(depth(&place))).map(Path::to_owned);
    process
}

impl Client for Gemm {
    fn program(&self) -> &'static Program {
        &PROGRAM
    }

    fn process(&self, request: &Request) -> Result<Process, Unsupported> {
        let mut gemm = self.clone();
        gemm.no_check |= request.checked_before;
        if request.generate_only
            && let Some(arch) = request.arch
        {
            gemm.target.name = arch.to_string();
        }
        let mut options =
            options::of(&gemm, request.build.help_of(&PROGRAM), request.generate_only)?;
        if !request.generate_only {
            options.push(("yaml".to_owned(), request.file("yaml").display().to_string()));
        }
        let options = options.into_iter().map(|(name, value)| format!("--{name}={value}"));
        let process = started(&PROGRAM, request).args(options).args(request.args);
        if request.asked == Asked::Code {
            return Ok(process.args(["generate".into(), "--asm".into(), request.file(ASSEMBLY)]));
        }
        Ok(process.args(request.generate_only.then_some("generate")))
    }

    fn read(&self, request: &Request, finished: &Finished) -> Measurement {
        let written = || result::outcome_of(&request.file("yaml"));
        match finished.end {
            EXIT_UNSUPPORTED => Measurement::because(
                Status::Skipped,
                "the client does not support it on this architecture",
            ),
            EXIT_WRONG => match written() {
                outcome if outcome.status == Status::Wrong => outcome,
                outcome => outcome.into_wrong(format!("the client {}", finished.complaint())),
            },
            _ => Measurement::of_bad_end(finished).unwrap_or_else(|| {
                if !request.generate_only {
                    return written();
                }
                let generated_code = Digest::of_file(&request.file(ASSEMBLY)).ok();
                Measurement { generated_code, ..Measurement::untimed() }
            }),
        }
    }

    fn overhead_seconds(&self, request: &Request) -> f64 {
        let checks = !(self.no_check || request.checked_before || request.generate_only);
        let checked = if checks { self.work() } else { None };
        3.0 + checked.map_or(0.0, |work| work.flops / CHECK_FLOPS)
    }

    fn can_generate_only(&self) -> bool {
        true
    }
}
