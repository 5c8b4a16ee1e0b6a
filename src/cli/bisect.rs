//! `perfctl bisect`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::output::Output;
use super::selection::Selection;
use super::{Exit, gate, history, setup};
use crate::compare::Comparisons;
use crate::digest::Digest;
use crate::engine::{Setup, Start, Stop};
use crate::goals::AnyGoal;
use crate::goals::drive::GoalRun;
use crate::goals::measure::{DEFAULT_LAUNCHES, Measure};
use crate::outcome::Outcome;
use crate::problem::Problem;
use crate::process::signals;
use crate::report::comparisons::ComparisonReport;
use crate::store::History;
use crate::suite::{Filter, Job, Plan};
use crate::timeline::bisect::{self, Bisection};
use crate::timeline::builder::{Builder, Commit};

/// Find the commit that made problems slower
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl bisect v1.2 main --build 'cmake -B build && cmake --build build' --suite rocroller/hgemm
  perfctl bisect --each v1.1 v1.2 main --build ./install.sh --suite hipblaslt/matmul_set_3 -o commits.html

Here --build-dir is a folder within each commit's worktree. Exits with 3 when it names a commit.")]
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
    /// The most launches a side at each step [default: 80]; with --each, the launches [default: 5]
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
    args.output.check(&args.suite)?;
    signals::catch();
    let dir = args.keep_builds_in.clone().unwrap_or_else(|| args.setup.runs.rundir.join("builds"));
    let builder = Builder {
        repository: args.repo.clone(),
        command: args.build.clone(),
        timeout: args.build_timeout,
        dir,
    };
    let commits = match (args.each, args.commits.as_slice()) {
        (true, names) => names.iter().map(|name| builder.commit(name)).collect::<Result<_>>()?,
        (false, [good, bad]) => builder.range(good, bad)?,
        _ => bail!("give two commits, GOOD and BAD, or --each"),
    };
    // Bad input must not wait for the first build.
    let names: Vec<_> =
        args.suite.iter().filter(|name| *name != "all" && *name != "-").cloned().collect();
    args.selection.sweeps_for(&names, &crate::problem::Arch::assumed())?;
    if args.setup.dry_run {
        super::output::print(|out| {
            commits
                .iter()
                .try_for_each(|commit| Ok(writeln!(out, "{} {}", commit.hash, commit.subject)?))
        })?;
        return Ok(Exit::Success);
    }
    let mut search = Search { args: &args, builder, bookmarks: Vec::new() };
    let exit = if args.each { search.measure_each(&commits) } else { search.bisect(&commits) }?;
    search.bookmarks.iter().for_each(|bookmark| drop(std::fs::remove_file(bookmark)));
    Ok(exit)
}

struct Search<'a> {
    args: &'a Args,
    builder: Builder,
    /// Files that name each step's run until the search ends, so that a repeated command goes on from them.
    bookmarks: Vec<PathBuf>,
}

impl Search<'_> {
    fn bisect(&mut self, commits: &[Commit]) -> Result<Exit> {
        let (good, bad) = (&commits[0], &commits[commits.len() - 1]);
        let unbuilt = |commit: &Commit| {
            format!("{} must build; mend --build, or choose another commit", commit.hash)
        };
        self.setup_at(good)?.with_context(|| unbuilt(good))?;
        let whole = self.gate(good, bad, None)?.with_context(|| unbuilt(bad))?;
        let slowed = bisect::slowed(&whole);
        if slowed.is_empty() {
            tracing::warn!(
                "nothing is slower at {} than at {}, so there is nothing to bisect",
                self.args.commits[1],
                self.args.commits[0]
            );
            return self.args.output.write(&ComparisonReport { comparisons: whole, command: None });
        }
        let bisection = Bisection::search(commits, slowed, &mut |base, new, problems| {
            self.gate(base, new, Some(problems))
        })?;
        self.args.output.write(&bisection)
    }

    fn measure_each(&mut self, commits: &[Commit]) -> Result<Exit> {
        let launches = self.args.launches.map_or(DEFAULT_LAUNCHES, |launches| launches as usize);
        let (mut runs, mut failed) = (Vec::new(), false);
        for commit in commits {
            let Some(setup) = self.setup_at(commit)? else {
                failed = true;
                continue;
            };
            let (run, history) =
                self.measure(setup, None, AnyGoal::Measure(Measure::new(launches)))?;
            for record in history.records() {
                failed |= record?.status().fails_run();
            }
            runs.push(run.run.dir);
        }
        ensure!(!runs.is_empty(), "no commit builds; mend --build");
        let exit = history::report(
            &runs,
            &Filter::default(),
            self.args.thresholds.min_change,
            &self.args.output,
        )?;
        Ok(if failed { Exit::Judged(Outcome::Failed) } else { exit })
    }

    fn setup_at(&self, commit: &Commit) -> Result<Option<Setup>> {
        let Some(tree) = self.builder.build(commit)? else { return Ok(None) };
        let mut args = self.args.setup.clone();
        let within = &args.clients.build_dir;
        ensure!(
            within.iter().all(|dir| dir.is_relative()),
            "--build-dir must be a folder within the worktree, such as build"
        );
        args.clients.build_dir = if within.is_empty() {
            vec![tree]
        } else {
            within.iter().map(|dir| tree.join(dir)).collect()
        };
        args.setup().map(Some)
    }

    fn gate(
        &mut self,
        base: &Commit,
        new: &Commit,
        problems: Option<Vec<Problem>>,
    ) -> Result<Option<Comparisons>> {
        let Some((baseline, mut setup)) = self.setup_at(base)?.zip(self.setup_at(new)?) else {
            return Ok(None);
        };
        tracing::info!("judging {} against {}", &new.hash[..10], &base.hash[..10]);
        setup.baseline = Some(baseline.build);
        // A commit between the two may lack a client, and is then skipped.
        setup.skips_missing_clients = problems.is_some();
        let gate = self.args.thresholds.gate(self.args.launches)?;
        let (run, history) = self.measure(setup, problems, AnyGoal::Gate(gate))?;
        let AnyGoal::Gate(gate) = &run.goal else { bail!("{} is no gate", run.run.dir.display()) };
        gate.judged(&run.run, &history).map(Some)
    }

    fn measure(
        &mut self,
        mut setup: Setup,
        problems: Option<Vec<Problem>>,
        goal: AnyGoal,
    ) -> Result<(GoalRun, History)> {
        let plan = match problems {
            Some(problems) => {
                Plan { jobs: problems.into_iter().map(|problem| Job::new(problem, None)).collect() }
            }
            None => self.args.selection.plan(&self.args.suite, &mut setup)?,
        };
        let budget = setup.budget;
        let planned = GoalRun::plan(setup, plan, goal)?;
        let manifest = &planned.run.manifest;
        let step = serde_json::to_string(&(
            self.bookmarks.len(),
            &manifest.command,
            &manifest.build,
            &manifest.baseline,
            &manifest.plan,
            &manifest.gpus,
        ))?;
        let bookmark = self.builder.dir.join(format!("{}.step", Digest::of(step).short()));
        let earlier = crate::text::read(&bookmark).and_then(|dir| GoalRun::open(Path::new(&dir)));
        let (run, start) = match earlier {
            Ok(run) => (run, Start::Resumed),
            Err(_) => (planned.create(&self.args.setup.runs.rundir)?, Start::New),
        };
        std::fs::write(&bookmark, run.run.dir.as_os_str().as_encoded_bytes())?;
        self.bookmarks.push(bookmark);
        let launched = run.launch(start, budget)?;
        ensure!(
            matches!(launched.stop, Stop::Finished | Stop::BudgetSpent),
            "the search stopped; the same command goes on from here"
        );
        launched.conclude()?;
        drop(launched);
        let history = History::load(&run.run)?;
        Ok((run, history))
    }
}
