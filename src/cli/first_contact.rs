//! `perfctl doctor --bundle`: a tiny problem through each client, checked against what perfctl
//! assumes of it, and saved without names for a bug report.

use std::path::Path;

use anyhow::Result;
use regex_lite::{Regex, escape};

use super::setup::Clients;
use crate::clients::hipblaslt;
use crate::clients::rocroller::result;
use crate::clients::{self, Status};
use crate::engine::{Budget, Setup, Start, builds};
use crate::goals::AnyGoal;
use crate::goals::drive::GoalRun;
use crate::goals::measure::Measure;
use crate::machine::{rocm_tool, specs};
use crate::outcome::{Conclusion, Outcome};
use crate::problem::{Problem, Spec, token};
use crate::process::Process;
use crate::report::{self, Document, Summary, Table};
use crate::store::{Record, Run};
use crate::suite::{Job, Plan};
use crate::text::{self, files_under};

/// Sizes that differ from each other, so that a swap would show. Every supported GPU can run these.
const PROBLEMS: [&str; 5] = [
    "GEMM(M=256, N=128, K=64, mac_m=64, mac_n=64, mac_k=64, type_A='half', type_B='half', type_C='half', type_D='half', numOuter=2, numInner=3)",
    "CodeGen(instCount=100, numRuns=6)",
    "Matmul(m=256, n=128, k=64, transA='T', verify=True)",
    "Amax(m=256, n=128)",
    "ApiOverhead(iters=10)",
];

/// An assumption, and what was seen instead if it does not hold.
struct Check(String, Option<String>);

fn check(assumption: impl Into<String>, holds: bool, seen: impl std::fmt::Debug) -> Check {
    Check(assumption.into(), (!holds).then(|| format!("{seen:?}")))
}

/// `findings` is the doctor's own report.
pub fn run(clients: &Clients, findings: &str, path: &Path) -> Result<Contact> {
    crate::files::check_writable(path)?;
    let scratch = tempfile::tempdir()?;
    let mut sections = vec![("doctor".to_owned(), findings.to_owned())];
    let mut ask = |process: Process| {
        let said = process.run().map_or_else(
            |error| error.to_string(),
            |said| format!("{}{}[{:?}]", said.stdout, said.stderr, said.end),
        );
        sections.push((process.shell_line(), said));
    };
    let tools = [("rocminfo", None), ("amd-smi", Some("list")), ("rocm-smi", Some("--showbus"))];
    tools
        .into_iter()
        .filter_map(|(tool, arg)| Some(Process::new(rocm_tool(tool)?).args(arg)))
        .for_each(&mut ask);
    let (build, mut jobs) = (clients.build()?, Vec::new());
    for problem in PROBLEMS {
        let problem = Problem::new(token::parse(problem)?, Vec::new())?;
        if let Some(program) = builds::locate(clients::of(&problem.spec).program(), &build) {
            ask(Process::new(program).args(["--help"]));
            jobs.push(Job::new(problem, None));
        }
    }
    let checks = match measure(clients, jobs, scratch.path()) {
        Ok(checks) => checks,
        Err(error) => {
            vec![check("there is a GPU and a client to try", false, format_args!("{error:#}"))]
        }
    };
    for file in files_under(scratch.path())
        .iter()
        .filter(|file| file.extension().is_some_and(|ending| ending == "log" || ending == "yaml"))
    {
        sections
            .push((file.file_name().unwrap_or_default().display().to_string(), text::read(file)?));
    }
    let line = |Check(assumption, seen): &Check| {
        seen.as_ref()
            .map_or(format!("ok: {assumption}\n"), |seen| format!("FAILED: {assumption}: {seen}\n"))
    };
    sections.insert(
        0,
        (format!("perfctl {}", env!("CARGO_PKG_VERSION")), checks.iter().map(line).collect()),
    );
    crate::files::save(
        path,
        &without_names(
            &sections
                .iter()
                .map(|(title, text)| format!("===== {title}\n{text}\n"))
                .collect::<String>(),
        )?,
    )?;

    Ok(Contact { checks, bundle: path.display().to_string() })
}

fn measure(clients: &Clients, jobs: Vec<Job>, dir: &Path) -> Result<Vec<Check>> {
    anyhow::ensure!(!jobs.is_empty(), "no client was found; give --build-dir");
    let setup = Setup { build: clients.build()?, rundir: dir.to_owned(), ..Setup::default() };
    let run =
        GoalRun::plan(setup, Plan { jobs }, AnyGoal::Measure(Measure::new(1)))?.create(dir)?;
    let launched = run.launch(Start::New, Budget::default())?;
    anyhow::ensure!(crate::process::signals::received().is_none(), "interrupted");
    let records: Vec<Record> = launched.history().records().collect::<Result<_>>()?;
    Ok(records.iter().flat_map(|record| checks_of(&run.run, record)).collect())
}

fn checks_of(run: &Run, record: &Record) -> Vec<Check> {
    let (problem, outcome) = (run.problem(record.job), &record.measurement);
    let program = clients::of(&problem.spec).program();
    let about = |assumption: &str| format!("{} {assumption}", program.name);
    let mut checks = vec![
        check(about("lists its options"), run.manifest.build.help_of(program).is_known(), "none"),
        check(about("gives a plausible result"), !outcome.status.fails_run(), &outcome.reason),
    ];
    let Some(part) = outcome.parts.first().filter(|_| outcome.status == Status::Ok) else {
        return checks;
    };
    let read = |ending: &str| {
        text::read(&run.first_stem(record.job).with_added_extension(ending)).unwrap_or_default()
    };
    let arch = run.manifest.arch.as_ref().map_or("", |arch| arch.name());
    match &problem.spec {
        Spec::Gemm(_) => {
            let written = result::parse(&read("yaml")).ok().and_then(|mut results| results.pop());
            let (target, echoed) = (
                written.as_ref().and_then(|written| written.arch()),
                written.and_then(|written| written.echoed().ok()),
            );
            let differs = |name: &&str| {
                echoed.as_ref().and_then(|echoed| echoed.get(name)) != problem.spec.get(name)
            };
            let differing: Vec<_> =
                ["M", "N", "K", "mac_m", "type_A"].into_iter().filter(differs).collect();
            checks.push(check(
                about("runs the problem that it is given"),
                differing.is_empty(),
                differing,
            ));
            checks.push(check(
                about("runs on the chosen GPU"),
                target.as_ref().is_none_or(|target| target.name() == arch),
                target,
            ));
        }
        Spec::Matmul(_) => {
            let log = read("log");
            let printed = hipblaslt::output::parse(&log);
            let echoed = ["transA", "m", "n", "k"]
                .map(|name| printed.rows.first().and_then(|row| row.get(name)).unwrap_or_default());
            let gflops = printed.rows.first().and_then(|row| row.number("hipblaslt-Gflops"));
            let agrees = gflops.zip(problem.work()).is_some_and(|(gflops, work)| {
                (gflops * part.ns[0] / work.flops - 1.0).abs() < 0.02
            });
            checks.push(check(
                about("runs the problem that it is given"),
                echoed == ["T", "256", "128", "64"],
                echoed,
            ));
            checks.push(check(
                about("runs on the chosen GPU"),
                printed.device.is_some_and(|name| name.contains(arch)),
                printed.device,
            ));
            checks.push(check(about("prints microseconds per call"), agrees, (gflops, part.ns[0])));
            checks.push(check(
                about("names its version and its solution"),
                part.facts.version.is_some() && part.facts.solution_index.is_some(),
                &part.facts,
            ));
        }
        _ => {}
    }
    if matches!(problem.spec, Spec::Gemm(_) | Spec::Codegen(_)) {
        checks.push(check(
            about("writes a sample for each timed call"),
            part.ns.len() == 6,
            part.ns.len(),
        ));
    }
    if matches!(problem.spec, Spec::Gemm(_) | Spec::Matmul(_) | Spec::Amax(_)) {
        checks.push(check(about("checks its answer"), part.facts.checked, "no check"));
    }
    checks
}

fn without_names(text: &str) -> Result<String> {
    let variables = ["USER", "LOGNAME", "SUDO_USER", "NODE_NAME", "HOSTNAME"]
        .into_iter()
        .filter_map(|name| std::env::var(name).ok());
    let hostname = specs::hostname();
    let short = hostname.split('.').next().map(str::to_owned);
    let mut names: Vec<_> = variables
        .chain([hostname])
        .chain(short)
        .chain(Process::new("id").args(["-un"]).stdout())
        .collect();
    names.retain(|name| !name.is_empty());
    names.sort_by_key(|name| std::cmp::Reverse(name.len()));
    let home = std::env::var("HOME").ok().filter(|home| home.len() > 1);
    let mut text = home.map_or(text.to_owned(), |home| text.replace(&home, "~"));
    let rules = [
        (r"/(home|[uU]sers)/[^/\s\x22]+".to_owned(), "/home/NAME"),
        // Unlike `\b`, this parts a name from an underscore too.
        (
            format!(
                "(?i)(^|[^a-z0-9])(?:{})($|[^a-z0-9])",
                names.iter().map(|name| escape(name)).collect::<Vec<_>>().join("|")
            ),
            "${1}NAME${2}",
        ),
        ("GPU-[0-9a-f]{16}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}".to_owned(), "GPU-ID"),
    ];
    // Twice, since two names in a row share the character between them.
    for (pattern, replacement) in rules.iter().chain(&rules) {
        text = Regex::new(pattern)?.replace_all(&text, *replacement).into_owned();
    }
    Ok(text)
}

pub struct Contact {
    checks: Vec<Check>,
    bundle: String,
}

impl Document for Contact {
    fn conclusion(&self) -> Option<Conclusion> {
        let held = self.checks.iter().filter(|check| check.1.is_none()).count();
        let outcome = if held == self.checks.len() { Outcome::Pass } else { Outcome::Failed };
        Some(Conclusion::new(
            outcome,
            true,
            format!("{held} of {} assumptions hold", self.checks.len()),
        ))
    }

    fn json(&self, out: report::json::Writer) -> Result<()> {
        let entry = |Check(assumption, seen): &Check| serde_json::json!({"assumption": assumption, "holds": seen.is_none(), "seen": seen});
        out.write(serde_json::json!({"bundle": self.bundle, "checks": self.checks.iter().map(entry).collect::<Vec<_>>()}),
        )
    }

    fn summary(&self) -> Summary {
        let row = |Check(assumption, seen): &Check| {
            vec![
                if seen.is_some() { "failed" } else { "ok" }.into(),
                assumption.as_str().into(),
                seen.as_deref().into(),
            ]
        };
        Summary {
            tables: vec![Table {
                rows: self.checks.iter().map(row).collect(),
                ..Table::new(["", "assumption", "seen"])
            }],
            notes: vec![format!(
                "Read {} before you attach it to a report. Host names, user names and GPU ids are replaced in it.",
                self.bundle
            )],
            ..Summary::default()
        }
    }
}
