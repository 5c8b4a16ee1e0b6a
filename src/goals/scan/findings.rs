//! Merges what a scan's sizes show into findings.

use indexmap::IndexMap;
use serde::Serialize;

use super::evidence::{Evidence, LEAST_LOSS, sizes_of};
use super::settings::Scan;
use super::strategy::Scanner;
use crate::clients::{Status, solution_name};
use crate::machine::roofline;
use crate::problem::Problem;
use crate::problem::matmul::SolutionIndex;
use crate::problem::region::Region;
use crate::report::units;
use crate::text::counted;

/// The best solution of an untuned size reaches less than this share of the roofline.
const UNTUNED_SHARE: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Wrong,
    NoSolution,
    Cliff,
    Untuned,
    SlowLookup,
}

#[derive(Clone)]
pub struct Finding {
    pub kind: Kind,
    /// Its class, and in a workload its layer.
    pub scope: String,
    pub region: Region,
    pub worst: Problem,
    /// That problem's line, if it was timed.
    pub line: Option<usize>,
    /// How much longer the worst problem takes than it should. 1 is twice as long.
    pub loss: Option<f64>,
    pub bounds: Option<(f64, f64)>,
    pub default_ns: Option<f64>,
    pub best_ns: Option<f64>,
    pub lookup_ns: Option<f64>,
    /// The solution that is faster, or that is wrong. `None` is the default.
    pub solution: Option<SolutionIndex>,
    pub evidence: String,
    /// The other problems that it was shown for.
    pub others: Vec<Problem>,
}

impl Finding {
    fn new(kind: Kind, scope: String, worst: &Problem, evidence: String) -> Self {
        let (line, loss, bounds, default_ns, best_ns, lookup_ns, solution, others) =
            Default::default();
        let (region, worst) = (Region::at(sizes_of(worst)), worst.clone());
        Self {
            kind,
            scope,
            region,
            worst,
            line,
            loss,
            bounds,
            default_ns,
            best_ns,
            lookup_ns,
            solution,
            evidence,
            others,
        }
    }
}

struct Finder<'a> {
    scan: &'a Scan,
    scanner: &'a Scanner<'a>,
}

/// The worst first.
pub fn all(scan: &Scan, scanner: &Scanner) -> Vec<Finding> {
    let finder = Finder { scan, scanner };
    let mut findings =
        [finder.wrong(), finder.cliffs(), finder.untuned(), finder.slow_lookups()].concat();
    for area in &scan.unsolved {
        let evidence = format!(
            "the library has no solution for {} of {}",
            area.sizes,
            counted(area.of, "size")
        );
        findings.push(Finding {
            region: area.region,
            ..Finding::new(Kind::NoSolution, area.name.clone(), &area.worst, evidence)
        });
    }
    let loss = |finding: &Finding| finding.loss.unwrap_or(f64::INFINITY);
    findings.sort_by(|a, b| loss(b).total_cmp(&loss(a)).then(a.kind.cmp(&b.kind)));
    findings
}

impl Finder<'_> {
    fn jobs(&self) -> impl Iterator<Item = (usize, &Evidence)> {
        self.scanner.evidence.iter().enumerate()
    }

    fn problem(&self, job: usize) -> &Problem {
        self.scanner.size(job).problem()
    }

    /// About the first of these jobs, in a region that holds them all.
    fn finding(&self, kind: Kind, jobs: &[usize], evidence: String) -> Finding {
        let own = &self.scanner.evidence[jobs[0]];
        let mut finding =
            Finding::new(kind, self.scanner.key_of(jobs[0]).0, self.problem(jobs[0]), evidence);
        for job in jobs {
            finding.region.include(sizes_of(self.problem(*job)));
        }
        let line = Some(self.scan.suspects[jobs[0]].line);
        Finding {
            line,
            default_ns: own.ns,
            best_ns: own.best_ns(),
            lookup_ns: own.lookup_ns,
            ..finding
        }
    }

    fn wrong(&self) -> Vec<Finding> {
        let mut groups: IndexMap<_, (Vec<usize>, &String)> = IndexMap::new();
        for (job, evidence) in self.jobs() {
            if let Some((Status::Wrong, reason, solution)) = &evidence.fault {
                groups
                    .entry((self.scanner.key_of(job).0, *solution))
                    .or_insert((Vec::new(), reason))
                    .0
                    .push(job);
            }
        }
        let mut findings = Vec::new();
        for ((_, solution), (jobs, reason)) in groups {
            let which =
                solution.map_or("the default".to_owned(), |index| format!("solution {index}"));
            let evidence =
                format!("{which} is wrong at {}; the first {reason}", counted(jobs.len(), "size"));
            findings.push(Finding { solution, ..self.finding(Kind::Wrong, &jobs, evidence) });
        }
        findings
    }

    /// One for each default that was confirmed to lose. Its region has the sizes where it only seemed to.
    fn cliffs(&self) -> Vec<Finding> {
        let mut groups: IndexMap<_, Vec<usize>> = IndexMap::new();
        for (job, _) in
            self.jobs().filter(|(_, own)| own.cliff.is_some() || own.seeming_loss() >= LEAST_LOSS)
        {
            groups.entry(self.scanner.key_of(job)).or_default().push(job);
        }
        let mut findings = Vec::new();
        for mut jobs in groups.into_values() {
            let loss = |job: &usize| {
                self.scanner.evidence[*job].cliff.as_ref().map_or(0.0, |cliff| cliff.loss.change)
            };
            jobs.sort_by(|a, b| loss(b).total_cmp(&loss(a)));
            let own = &self.scanner.evidence[jobs[0]];
            let Some(cliff) = &own.cliff else { continue };
            let confirmed = jobs.iter().filter(|job| loss(job) > 0.0).count();
            let [default, rival] = solution_name::contrast(&own.pick_name, &cliff.rival_name);
            let [default_time, rival_time] = [cliff.default_ns, cliff.rival_ns].map(units::time);
            let mut evidence =
                format!("it picks {default} ({default_time}) over {rival} ({rival_time})");
            if jobs.len() > 1 {
                evidence += &format!(
                    "; confirmed at {confirmed} of the {} sizes where that pick looked slow",
                    jobs.len()
                );
            }
            findings.push(Finding {
                loss: Some(cliff.loss.change),
                bounds: cliff.loss.bounds,
                default_ns: Some(cliff.default_ns),
                best_ns: Some(cliff.rival_ns),
                solution: own.rival.map(|(index, _)| index),
                others: jobs[1..].iter().map(|job| self.problem(*job).clone()).collect(),
                ..self.finding(Kind::Cliff, &jobs, evidence)
            });
        }
        findings
    }

    fn untuned(&self) -> Vec<Finding> {
        let mut scopes: IndexMap<_, Vec<(usize, f64)>> = IndexMap::new();
        for (job, evidence) in self.jobs() {
            if let Some(share) =
                evidence.best_ns().and_then(|ns| self.scanner.size(job).share_of_roofline(ns))
            {
                scopes.entry(self.scanner.key_of(job).0).or_default().push((job, share));
            }
        }
        let mut findings = Vec::new();
        for mut shares in scopes.into_values() {
            let timed = shares.len();
            shares.retain(|(_, share)| *share < UNTUNED_SHARE);
            let is_surveyed = |job: usize| self.scanner.evidence[job].is_surveyed;
            shares
                .sort_by(|a, b| is_surveyed(b.0).cmp(&is_surveyed(a.0)).then(a.1.total_cmp(&b.1)));
            let Some(&(worst, share)) = shares.first().filter(|(job, _)| is_surveyed(*job)) else {
                continue;
            };
            let evidence = format!(
                "the best of all solutions reaches {} of the roofline, and the default is {}; {} of {} stay under {}",
                units::whole_percent(share),
                solution_name::short(&self.scanner.evidence[worst].pick_name),
                shares.len(),
                counted(timed, "large size"),
                units::whole_percent(UNTUNED_SHARE)
            );
            let jobs = Vec::from_iter(shares.iter().map(|(job, _)| *job));
            // No kernel reaches the roofline, so the loss is against twice its time.
            findings.push(Finding {
                loss: Some(0.5 / share - 1.0),
                ..self.finding(Kind::Untuned, &jobs, evidence)
            });
        }
        findings
    }

    /// Those that a fresh process showed again.
    fn slow_lookups(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for area in &self.scan.slow_lookups {
            let timed = self.jobs().find(|(job, _)| *self.problem(*job) == area.worst);
            let Some((job, Evidence { ns: Some(ns), lookup_ns: Some(lookup_ns), .. })) = timed
            else {
                continue;
            };
            if roofline::is_slow_lookup(*lookup_ns, *ns) {
                let [lookup, kernel] = [*lookup_ns, *ns].map(units::time);
                let evidence = format!(
                    "choosing takes {lookup}, and the kernel {kernel}; it is slow at {} of {}",
                    area.sizes,
                    counted(area.of, "size")
                );
                findings.push(Finding {
                    region: area.region,
                    loss: Some(lookup_ns / ns - 1.0),
                    ..self.finding(Kind::SlowLookup, &[job], evidence)
                });
            }
        }
        findings
    }
}
