//! TensileCreateLibrary. It is started by a second perfctl, which watches its memory and looks
//! after its container.

use std::path::Path;

use super::benchmark;
use super::effort::Effort;
pub use super::usage::Usage;
use crate::clients::{
    Client, Facts, Measurement, Part, Program, Request, Status, Unsupported, cpu,
};
use crate::problem::library_build::{Generator, LibraryBuild};
use crate::process::{Finished, Process};

pub const SUBCOMMAND: &str = "watch-build";
/// Starts the line on which the watcher reports a `Usage`.
pub const USAGE_LABEL: &str = "perfctl-usage: ";
/// Within the package.
pub const LAUNCHER: &str = "bin/TensileCreateLibrary";
pub const SCRIPT: &str = "Tensile/bin/TensileCreateLibrary";
/// The folder that the library is built in, within the launch's own.
pub const BUILD_DIR: &str = "build";

/// The name of the package in a folder that has the program.
pub fn package_in(dir: &Path) -> Option<&'static str> {
    ["Tensile", "tensilelite"].into_iter().find(|name| dir.join(name).join(LAUNCHER).is_file())
}

/// The options for a library as hipBLASLt and rocBLAS load it.
pub fn layout_options(is_lite5: bool) -> Vec<&'static str> {
    let mut options = Vec::new();
    if !is_lite5 {
        options.extend(["--merge-files", "--separate-architectures"]);
        options.extend(["--lazy-library-loading", "--no-short-file-names"]);
    }
    options.extend(["--code-object-version=default", "--library-format=msgpack"]);
    options
}

/// The words that name a compiler, which all of Tensile's programs take.
pub fn compiler_args(args: &[String]) -> Vec<String> {
    const OPTION: &str = "--cxx-compiler";
    let Some(at) = args.iter().position(|arg| arg.starts_with(OPTION)) else { return Vec::new() };
    let words = if args[at] == OPTION { 2 } else { 1 };
    args.iter().skip(at).take(words).cloned().collect()
}

impl Client for LibraryBuild {
    fn program(&self) -> &'static Program {
        &cpu::PROGRAM
    }

    fn process(&self, request: &Request) -> Result<Process, Unsupported> {
        let mut watcher = vec![
            SUBCOMMAND.to_owned(),
            format!("--dir={}", request.file(benchmark::OUTPUT).display()),
        ];
        let mut tensile = self.tensile.as_str();
        let mut logic = self.logic.as_str();
        if !self.tag.is_empty() {
            watcher.extend([
                format!("--engine={}", self.engine),
                format!("--image={}:{}", self.image, self.tag),
            ]);
            (tensile, logic) = ("/perfctl/tensile", "/perfctl/logic");
            watcher.extend([
                format!("--mount={tensile}={}", self.tensile),
                format!("--mount={logic}={}", self.logic),
            ]);
            watcher.extend(self.memory_limit.map(|bytes| format!("--memory={bytes}")));
            watcher.extend(self.with_gpu.then(|| "--with-gpu".to_owned()));
            watcher.extend(self.unconfined.then(|| "--unconfined".to_owned()));
        }
        watcher
            .extend(["--env=TENSILE_PROFILE=ON".to_owned(), format!("--env=PYTHONPATH={tensile}")]);
        watcher
            .extend(request.build.env.iter().map(|(name, value)| format!("--env={name}={value}")));
        let package = package_in(Path::new(&self.tensile)).unwrap_or("Tensile");
        Ok(Process::new(request.build.path_of(&cpu::PROGRAM))
            .args(watcher)
            .args([Path::new("--"), &Path::new(tensile).join(package).join(LAUNCHER)])
            .args([logic, BUILD_DIR, "HIP"])
            .args(layout_options(self.generator == Generator::Lite5))
            .args((self.generator == Generator::Lite4).then_some("--print-timing"))
            .args([
                format!("--cxx-compiler={}", self.compiler),
                format!("--jobs={}", self.jobs),
                format!("--architecture={}", self.arch),
            ])
            .args(request.args))
    }

    fn read(&self, _request: &Request, finished: &Finished) -> Measurement {
        let reported =
            finished.stdout.lines().rev().find_map(|line| {
                serde_json::from_str::<Usage>(line.strip_prefix(USAGE_LABEL)?).ok()
            });
        if let Some(failure) = Measurement::of_bad_end(finished) {
            return failure;
        }
        let Some(mut usage) = reported else {
            return Measurement::failed("the build was not measured");
        };
        finished.stdout.split(['\n', '\r']).for_each(|line| usage.note(line.trim()));
        let is_empty = usage.logic_files == Some(0) || usage.library_bytes == 0;
        let empty = || {
            format!(
                "the library is empty: no logic file is for {}; check --arch and --logic",
                self.arch
            )
        };
        let failure = usage.failure.take().or(is_empty.then(empty));
        let part = Part::new(
            None,
            [usage.wall_s * 1e9],
            Facts { build: Some(Box::new(usage)), ..Facts::default() },
        );
        match failure {
            // What a failed build used is still worth knowing.
            Some(reason) => {
                Measurement { parts: [part].into(), ..Measurement::because(Status::Failed, reason) }
            }
            None => Measurement::measured(vec![part]),
        }
    }

    fn overhead_seconds(&self, _request: &Request) -> f64 {
        Effort::of_library(Path::new(&self.logic), &self.arch).seconds_on(self.jobs as usize)
    }
}

impl Usage {
    /// Takes what a line of Tensile's output says. Classic's `(took 0.0 secs)` is wrong for
    /// parallel steps, and is passed over.
    fn note(&mut self, line: &str) {
        let line = line.trim_start_matches("# ");
        let count = |text: &str| {
            text.split(|c: char| !c.is_ascii_digit())
                .find(|digits| !digits.is_empty())?
                .parse()
                .ok()
        };
        let seconds = |text: &str| {
            // `inf` and `nan` parse too, and JSON cannot store them.
            text.split_whitespace().next()?.parse::<f64>().ok().filter(|time| time.is_finite())
        };
        if let Some(rest) = line.strip_prefix("LibraryLogicFiles") {
            self.logic_files = count(rest);
        } else if let Some(rest) = line
            .strip_prefix("Total kernels processed:")
            .or_else(|| Some(line.strip_prefix("Generating kernels:")?.split_once("thread(s),")?.1))
        {
            self.kernels = count(rest).or(self.kernels);
        }
        let mut timings = [" elapsed time = ", ": Done. (", " took ", " (s): "]
            .into_iter()
            .filter_map(|between| line.split_once(between));
        if let Some((name, time)) =
            timings.find_map(|(name, rest)| Some((name.trim_end_matches('.'), seconds(rest)?)))
        {
            *self.phases.entry(crate::text::excerpt(name, 60)).or_default() += time;
        }
    }
}
