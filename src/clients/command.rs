//! Any program that prints its timings as lines of JSON.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{
    Build, Client, Facts, Family, Measurement, Part, Program, Request, Status, Unsupported,
};
use crate::problem::command::Command;
use crate::process::{Finished, Process};
use crate::text::excerpt;

const PROGRAM: Program = Program { name: "command", family: Family::User, places: &[] };

/// One line of the protocol. Other output, JSON or not, is only logged.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Line {
    /// Nanoseconds per call, one number a sample.
    pub ns: Vec<f64>,
    pub part: Option<String>,
    pub flops: Option<f64>,
    /// Present when the program checked its answer.
    pub correct: Option<bool>,
    /// Why the problem cannot run here.
    pub skipped: Option<String>,
    pub device: Option<String>,
}

impl Command {
    fn argv_in(&self, build: &Build) -> Vec<String> {
        let dir =
            build.dirs.first().map_or_else(|| self.dir.clone(), |dir| dir.display().to_string());
        // The template was checked when the problem was made.
        self.argv(&dir).unwrap_or_default()
    }
}

impl Client for Command {
    fn program(&self) -> &'static Program {
        &PROGRAM
    }

    /// A path is relative to the suite file; a bare name is looked for like any client.
    fn program_name(&self, build: &Build) -> String {
        let name = self.argv_in(build).into_iter().next().unwrap_or_default();
        if name.contains('/') {
            Path::new(&self.dir).join(name).display().to_string()
        } else {
            name
        }
    }

    fn process(&self, request: &Request) -> Result<Process, Unsupported> {
        let name = self.program_name(request.build);
        let path = request.build.programs.get(&name).map_or(Path::new(&name), |found| &found.path);
        let mut process = Process::new(path)
            .args(self.argv_in(request.build).into_iter().skip(1))
            .args(request.args);
        process.cwd = Some(self.dir.clone().into()).filter(|_| !self.dir.is_empty());
        Ok(process)
    }

    fn read(&self, _request: &Request, finished: &Finished) -> Measurement {
        outcome(finished)
    }

    fn overhead_seconds(&self, _request: &Request) -> f64 {
        5.0
    }
}

pub fn outcome(finished: &Finished) -> Measurement {
    if let Some(outcome) = Measurement::of_bad_end(finished) {
        return outcome;
    }
    let is_ours = |line: &&str| {
        line.starts_with('{') && ["\"ns\"", "\"skipped\""].iter().any(|key| line.contains(key))
    };
    let mut parts: Vec<Part> = Vec::new();
    let mut wrong = false;
    for text in finished.stdout.lines().map(str::trim).filter(is_ours) {
        let line: Line = match serde_json::from_str(text) {
            Ok(line) => line,
            Err(error) => {
                return Measurement::failed(format!(
                    "bad timing line `{}`: {error}",
                    excerpt(text, 80)
                ));
            }
        };
        if let Some(reason) = line.skipped {
            return Measurement::because(Status::Skipped, excerpt(&reason, 300));
        }
        wrong |= line.correct == Some(false);
        let facts = Facts {
            checked: line.correct.is_some(),
            flops: line.flops,
            device_name: line.device,
            ..Facts::default()
        };
        match parts.iter_mut().find(|part| part.name.as_deref() == line.part.as_deref()) {
            Some(part) => part.ns = [&*part.ns, &line.ns].concat().into(),
            None => parts.push(Part::new(line.part.as_deref(), line.ns, facts)),
        }
    }
    if parts.is_empty() {
        return Measurement::failed(
            r#"the program exited with 0 but printed no line like {"ns": [1200, 1190]}"#,
        );
    }
    let outcome = Measurement::measured(parts);
    if wrong { outcome.into_wrong("wrong answer, by the program's own check") } else { outcome }
}
