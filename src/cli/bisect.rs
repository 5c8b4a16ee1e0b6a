//! `perfctl bisect`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::output::{self, Output};
use super::selection::Selection;
use super::{Exit, gate, setup};
use crate::engine::Setup;
use crate::goals::bisect::{self, Bench, BisectRequest, Builder, Commit, Method};
use crate::goals::measure::DEFAULT_LAUNCHES;
use crate::problem::Arch;
use crate::store::Recorded;
use crate::workload::LeftOut;

/// Find the commit that made problems slower, or made them fail
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl bisect v1.2 main --build 'cmake -B build && cmake --build build' \\
      --suite rocroller/hgemm
  perfctl bisect --each v1.1 v1.2 main --build ./install.sh \\
      --suite hipblaslt/matmul_set_3 -o commits.html

Here --build-dir is a folder within each commit's checkout. It exits with 3 if
it finds the commit, and with 2 if problems are slower but no single commit is
the cause.")]
pub struct Args {
    /// GOOD and BAD; with --each, any number of commits
    #[arg(value_name = "COMMIT", required = true)]
    commits: Vec<String>,
    /// The shell command that builds a commit, run at the top of its worktree
    #[arg(long, value_name = "COMMAND")]
    build: String,
    /// What to measure: a built-in suite, a file or a folder; repeatable
    #[arg(long, value_name = "NAME", default_value = "all")]
    suite: Vec<String>,
    /// Measure each of the commits and show their history, instead of bisecting
    #[arg(long)]
    each: bool,
    /// The git repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// Where the builds are kept [default: builds, under --rundir]
    #[arg(long, alias = "clonedir", value_name = "DIR")]
    keep_builds_in: Option<PathBuf>,
    /// The limit for one build
    #[arg(long, value_name = "TIME", default_value = "12h", value_parser = setup::duration)]
    build_timeout: Duration,
    /// The most measurements of a problem on each commit [default: 80]; with --each, the exact number [default: 5]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    launches: Option<u32>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    setup: setup::Args,
    #[command(flatten)]
    thresholds: gate::Thresholds,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: Args) -> Result<Exit> {
    args.output.check()?;
    let rundir = &args.setup.runs.rundir;
    let builder = Builder {
        repository: args.repo.clone(),
        command: args.build.clone(),
        timeout: args.build_timeout,
        dir: args.keep_builds_in.clone().unwrap_or_else(|| rundir.join("builds")),
        budget: args.setup.budget.budget(),
    };
    let commits = args.commits(&builder)?;
    let method = args.method()?;
    let unread = args.check()?;
    if args.setup.dry_run {
        output::print(|out| {
            for commit in &commits {
                writeln!(out, "{} {}", commit.hash, commit.subject)?;
            }
            Ok(())
        })?;
        return Ok(Exit::Success);
    }
    super::report_files::hold(&args.output.files()?, None)?;
    let finished = bisect::run(&BisectRequest {
        bench: Bench {
            builder,
            setup_in: &|tree| args.setup_in(tree),
            plan: &|setup| args.selection.plan(&args.suite, setup),
        },
        commits,
        method,
        rundir: rundir.clone(),
        label: args.setup.label.clone(),
        suites: args.suite.clone(),
        unread,
    })?;
    args.output.write(&finished.report(&Recorded::load(&finished.run)?)?)
}

impl Args {
    fn commits(&self, builder: &Builder) -> Result<Vec<Commit>> {
        match (self.each, self.commits.as_slice()) {
            (true, names) => names.iter().map(|name| builder.commit(name)).collect(),
            (false, [good, bad]) => builder.range(good, bad),
            _ => bail!("give two commits, GOOD and BAD, or --each"),
        }
    }

    fn method(&self) -> Result<Method> {
        if self.each {
            let launches = self.launches.map_or(DEFAULT_LAUNCHES, |launches| launches as usize);
            return Ok(Method::Each { launches, min_change: self.thresholds.min_change });
        }
        let gate = self.thresholds.gate(self.launches)?;
        Ok(Method::Bisect { rule: gate.rule, strict: gate.strict })
    }

    /// Bad input must not wait for the first build. Returns the GEMMs that could not be read.
    fn check(&self) -> Result<Vec<LeftOut>> {
        ensure!(
            self.setup.clients.build_dir.iter().all(|dir| dir.is_relative()),
            "--build-dir must be a folder within the worktree, such as build"
        );
        let mut names = self.suite.clone();
        names.retain(|name| name != "all" && name != "-");
        let (_, findings) = self.selection.sweeps_for(&names, &Arch::assumed())?;
        self.selection.filter()?;
        Ok(findings.unread)
    }

    fn setup_in(&self, tree: &Path) -> Result<Setup> {
        let mut args = self.setup.clone();
        let dirs = &mut args.clients.build_dir;
        *dirs = dirs.iter().map(|dir| tree.join(dir)).collect();
        if dirs.is_empty() {
            dirs.push(tree.to_owned());
        }
        args.setup()
    }
}
