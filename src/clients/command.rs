//! Any program that prints its timings as lines of JSON.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    Batching, Build, Client, Facts, Family, Measurement, Part, Program, Request, Splitter, Status,
    Unsupported,
};
use crate::problem::command::Command;
use crate::process::{Finished, Process, Stream};
use crate::text::excerpt;

const PROGRAM: Program = Program { name: "command", family: Family::User, places: &[] };

const START_SECONDS: f64 = 5.0;
/// Programs whose first argument is the code that they run.
const INTERPRETERS: [&str; 8] = ["sh", "bash", "dash", "zsh", "python", "perl", "ruby", "node"];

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
    /// A name or a digest for the code that it ran, which differs whenever that code does.
    pub kernel: Option<String>,
}

/// Ends a problem's output in a process that measures many.
#[derive(Deserialize)]
struct Done {
    done: usize,
}

fn done_number(line: &str) -> Option<usize> {
    serde_json::from_str::<Done>(line).ok().map(|line| line.done)
}

impl Command {
    fn build_dir(&self, build: &Build) -> String {
        build.dirs.first().map_or_else(|| self.dir.clone(), |dir| dir.display().to_string())
    }

    /// The templates were checked when the problem was made, so filling them cannot fail.
    fn argv_in(&self, build: &Build) -> Vec<String> {
        self.argv(&self.build_dir(build)).unwrap_or_default()
    }

    fn started(&self, build: &Build, argv: Vec<String>) -> Process {
        let name = self.program_name(build);
        let path = build.programs.get(&name).map_or(Path::new(&name), |found| &found.path);
        let mut process = Process::new(path).args(argv.into_iter().skip(1));
        if !self.dir.is_empty() {
            process.cwd = Some(self.dir.clone().into());
        }
        process
    }
}

impl Batching for Command {
    fn group(&self, _request: &Request) -> String {
        format!("{} {:?}", self.dir, self.batch_template.0)
    }

    fn entry(&self, request: &Request, place: usize) -> Option<String> {
        let argv = [&self.argv_in(request.build), request.args].concat();
        let fields: serde_json::Map<_, _> = self.own.0.iter().cloned().collect();
        Some(serde_json::json!({"number": place, "fields": fields, "argv": argv}).to_string())
    }

    fn process(&self, request: &Request, file: &Path) -> Process {
        let argv = self.batch_argv(&self.build_dir(request.build), &file.to_string_lossy());
        self.started(request.build, argv.unwrap_or_default())
    }

    fn splitter(&self) -> Box<dyn Splitter> {
        Box::new(UntilDone::default())
    }

    fn is_own_output(&self, _request: &Request, place: usize, output: &str) -> bool {
        output.lines().next_back().and_then(done_number) == Some(place)
    }

    fn affects_outcome(&self, stream: Stream, line: &str) -> bool {
        stream == Stream::Stdout && is_of_protocol(line.trim())
    }

    fn start_seconds(&self) -> f64 {
        START_SECONDS
    }
}

#[derive(Default)]
struct UntilDone(String);

impl Splitter for UntilDone {
    fn take(&mut self, line: &str) -> Option<String> {
        self.0.extend([line, "\n"]);
        done_number(line).map(|_| self.rest())
    }

    fn rest(&mut self) -> String {
        std::mem::take(&mut self.0)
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
        Ok(self.started(request.build, self.argv_in(request.build)).args(request.args))
    }

    fn read(&self, _request: &Request, finished: &Finished) -> Measurement {
        outcome(finished)
    }

    fn overhead_seconds(&self, _request: &Request) -> f64 {
        START_SECONDS
    }

    fn batching(&self) -> Option<&dyn Batching> {
        if self.batch_template.0.is_empty() { None } else { Some(self) }
    }

    fn script(&self, build: &Build) -> Option<PathBuf> {
        let name = self.template.0.first()?.rsplit('/').next()?;
        if !INTERPRETERS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
        {
            return None;
        }
        let script = self.argv_in(build).into_iter().skip(1).find(|word| !word.starts_with('-'))?;
        Some(Path::new(&self.dir).join(script))
    }
}

pub fn outcome(finished: &Finished) -> Measurement {
    let printed = read_lines(&finished.stdout);
    match Measurement::of_bad_end(finished) {
        // A crash may be tried again, which a wrong answer must not be.
        Some(failure) if printed.status != Status::Wrong => failure,
        _ => printed,
    }
}

fn read_lines(stdout: &str) -> Measurement {
    let mut parts: Vec<Part> = Vec::new();
    let mut checked = false;
    let mut wrong = false;
    let mut skipped = None;
    for text in stdout.lines().map(str::trim).filter(|line| is_of_protocol(line)) {
        let line: Line = match serde_json::from_str(text) {
            Ok(line) => line,
            Err(error) => {
                let text = excerpt(text, 80);
                return Measurement::failed(format!("bad timing line `{text}`: {error}"));
            }
        };
        checked |= line.correct.is_some();
        wrong |= line.correct == Some(false);
        skipped = skipped.or(line.skipped);
        if skipped.is_some() || line.ns.is_empty() && line.correct.is_some() {
            continue;
        }
        match parts.iter_mut().find(|part| part.name.as_deref() == line.part.as_deref()) {
            Some(part) => part.ns = [&*part.ns, &line.ns].concat().into(),
            None => {
                let facts = Facts {
                    flops: line.flops,
                    device_name: line.device,
                    solution_name: line.kernel,
                    ..Facts::default()
                };
                parts.push(Part::new(line.part.as_deref(), line.ns, facts));
            }
        }
    }
    for part in &mut parts {
        Arc::make_mut(&mut part.facts).checked = checked;
    }
    if wrong {
        return Measurement::measured(parts).into_wrong("wrong answer, by the program's own check");
    }
    if let Some(reason) = skipped {
        return Measurement::because(Status::Skipped, excerpt(&reason, 300));
    }
    if parts.is_empty() {
        return Measurement::failed(
            r#"the program exited with 0 but printed no line like {"ns": [1200, 1190]}"#,
        );
    }
    Measurement::measured(parts)
}

fn is_of_protocol(line: &str) -> bool {
    let keys = ["\"ns\"", "\"skipped\"", "\"correct\""];
    line.starts_with('{') && keys.iter().any(|key| line.contains(key))
}
