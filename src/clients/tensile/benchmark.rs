//! Tensile or TensileLite, run directly on a config. Each size of the config is a part.

use std::path::Path;

use super::checkout::{Checkout, PYTHON_PATH};
use super::config::Config;
use super::effort::Effort;
use super::results;
use crate::clients::{Client, Family, Measurement, Program, Request, Status, Unsupported};
use crate::digest::Digest;
use crate::problem::tensile::Tensile;
use crate::process::{Finished, Process};

pub const PROGRAM: Program = Program {
    name: "Tensile",
    family: Family::Tensile,
    places: &[
        "Tensile/bin/Tensile",
        "tensilelite/Tensile/bin/Tensile",
        "tensilelite/bin/Tensile",
        "tensilelite/tensilelite/bin/Tensile",
        "bin/Tensile",
    ],
};

/// The ending of the folder that a launch of Tensile writes to.
pub const OUTPUT: &str = "out";

pub const LOCK_OPTION: &str = "--client-lock";

impl Client for Tensile {
    fn program(&self) -> &'static Program {
        &PROGRAM
    }

    fn process(&self, request: &Request) -> Result<Process, Unsupported> {
        let program = request.build.path_of(&PROGRAM);
        let imports = Checkout::of_program(program).python_path(request.build);
        let process = Process::new(program).env(PYTHON_PATH, imports);
        Ok(process.args([Path::new(&self.config), &request.file(OUTPUT)]).args(request.args))
    }

    fn read(&self, request: &Request, finished: &Finished) -> Measurement {
        if let Some(outcome) = Measurement::of_bad_end(finished) {
            // Tensile goes on after its client fails, and then dies of the missing file.
            let cause = finished
                .stdout
                .split_once("Benchmark Process exited with code ")
                .and_then(|(_, rest)| rest.split_whitespace().next());
            return match cause {
                // The client goes through every candidate, and exits with the number that failed.
                Some(_)
                    if outcome.status == Status::Failed && finished.stdout.contains(",FAILED,") =>
                {
                    Measurement::failed(
                        "some candidates gave wrong answers, so Tensile wrote no logic; remove those that the log marks FAILED, or set ExitOnFails: 0",
                    )
                }
                Some(code) if outcome.status == Status::Failed => Measurement::failed(format!(
                    "Tensile's GPU client exited with {code}; its message is in the log"
                )),
                _ => outcome,
            };
        }
        if !Digest::of_file(Path::new(&self.config))
            .is_ok_and(|now| now.to_string() == self.config_sha1)
        {
            return Measurement::failed(format!("{} has changed since the run began", self.config));
        }
        results::read(&request.file(OUTPUT), &finished.stdout)
            .unwrap_or_else(|error| Measurement::failed(format!("{error:#}")))
    }

    fn gpu_lock_option(&self) -> Option<&'static str> {
        Some(LOCK_OPTION)
    }

    fn checkpoint_ending(&self) -> Option<&'static str> {
        Some("ductile.checkpoint")
    }

    fn overhead_seconds(&self, request: &Request) -> f64 {
        // Tensile itself soon stops at a config that cannot be read.
        let config = Config::read(Path::new(&self.config)).map(|config| config.value);
        Effort::of_config(&config.unwrap_or_default(), request.arch).seconds()
    }
}
