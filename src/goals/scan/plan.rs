//! Asks the library along each line, and chooses the sizes to time.

use anyhow::{Result, ensure};
use indexmap::{IndexMap, IndexSet};

use super::settings::{Area, Line, Scan, Span, Suspect};
use super::space::Mapped;
use crate::clients::solution_name;
use crate::engine::asking::{Answer, Asker, SLOW_LOOKUP_NS};
use crate::engine::estimate;
use crate::problem::matmul::{Matmul, SolutionIndex};
use crate::problem::region::{Region, Sizes};
use crate::problem::{Arch, Layer, Problem, Spec};
use crate::process::signals;
use crate::suite::{Filter, Job, Plan};
use crate::text::counted;

const SUSPECTS_A_SECOND: f64 = 20.0;
const MOST_SUSPECTS: usize = 12_000;
/// On each side of a size.
const RIVALS: usize = 2;
/// Of a line's counts that are at no edge, about this many are suspects too.
const PLAIN_SUSPECTS: usize = 24;
/// By the estimate of one call, where the user named no GEMMs. A bad pick can take fifty times as long.
const CALL_SECONDS: std::ops::Range<f64> = 1.3e-5..1e-3;

/// A line's counts that the filter keeps, with the library's answers.
struct Asked {
    counts: Vec<u64>,
    sizes: Vec<Sizes>,
    answers: Vec<Answer>,
}

struct Planner<'a> {
    scan: Scan,
    arch: &'a Arch,
    layers: Vec<Layer>,
    picks: IndexSet<String>,
    /// By scope: how many sizes were asked, and how many had a solution.
    totals: IndexMap<String, (usize, usize)>,
    /// By scope. A size comes with its line, its count and what makes it the worst.
    unsolved: IndexMap<String, Vec<(Sizes, usize, u64, f64)>>,
    slow: IndexMap<String, Vec<(Sizes, usize, u64, f64)>>,
}

/// `scan` comes with its time, and with whether its lines are a workload's.
pub fn plan(
    scan: Scan,
    lines: Vec<Mapped>,
    asker: &mut Asker,
    arch: &Arch,
    filter: Option<&Filter>,
) -> Result<(Scan, Plan)> {
    tracing::info!("asking the library along {}", counted(lines.len(), "line"));
    let (layers, picks, totals, unsolved, slow) = Default::default();
    let mut planner = Planner { scan, arch, layers, picks, totals, unsolved, slow };
    let began = std::time::Instant::now();
    for (left, (layer, map)) in (1..=lines.len()).rev().zip(lines) {
        if began.elapsed().as_secs_f64() > planner.scan.seconds / 2.0 {
            let lines = counted(left, "line");
            planner.scan.gaps.push(format!("Asking used half of the time budget, and left out {lines} of sizes. Give it more time."));
            break;
        }

        let Spec::Matmul(gemm) = &layer.template.spec else { continue };
        match ask(&layer, gemm, asker, filter) {
            Ok(asked) if asked.counts.is_empty() => {}
            Ok(asked) => planner.add(&layer, gemm, map, &asked),
            Err(error) => {
                ensure!(signals::received().is_none(), "interrupted");
                planner.scan.gaps.push(format!(
                    "Nothing is known of {} {}: {error:#}.",
                    gemm.class(),
                    layer.name
                ));
            }
        }
    }
    // The stages share what is left.
    planner.scan.seconds = (planner.scan.seconds - began.elapsed().as_secs_f64()).max(1.0);
    planner.finish()
}

fn ask(layer: &Layer, gemm: &Matmul, asker: &mut Asker, filter: Option<&Filter>) -> Result<Asked> {
    let (mut counts, mut sizes) = (Vec::new(), Vec::new());
    let mut sized = gemm.clone();
    for &count in layer.tokens.counts() {
        if filter
            .map_or(Ok(true), |filter| layer.at(count).map(|problem| filter.keeps(&problem)))?
        {
            layer.token_size.set(&mut sized, count * layer.per_token);
            counts.push(count);
            sizes.push(sized.sizes());
        }
    }
    Ok(Asked { answers: asker.ask(gemm, &sizes)?, counts, sizes })
}

impl Planner<'_> {
    fn add(&mut self, layer: &Layer, gemm: &Matmul, map: String, asked: &Asked) {
        let line = self.scan.lines.len();
        self.scan.lines.push(Line {
            name: layer.name.to_string(),
            class: gemm.class(),
            map,
            spans: Vec::new(),
        });
        self.layers.push(layer.clone());
        self.scan.asked += asked.counts.len();
        self.note_faults(line, asked);

        let index_at =
            |place: usize| asked.answers[place].solution.as_ref().map(|solution| solution.index);
        let places = Vec::from_iter(0..asked.counts.len());
        let spans = Vec::from_iter(places.chunk_by(|a, b| index_at(*a) == index_at(*b)));
        let indices = Vec::from_iter(spans.iter().map(|span| index_at(span[0]).flatten()));
        // Counts that grow by a fixed share, so that few tokens get as many suspects as many do.
        let growth = (asked.counts[places.len() - 1] as f64 / asked.counts[0] as f64)
            .powf(1.0 / PLAIN_SUSPECTS as f64);
        let mut next_plain = 0.0;
        for (number, span) in spans.iter().enumerate() {
            let (first, last) = (span[0], span[span.len() - 1]);
            let solution = asked.answers[first].solution.as_ref();
            let pick = solution
                .map(|solution| self.picks.insert_full(solution_name::short(&solution.name)).0);
            self.scan.lines[line].spans.push(Span(asked.counts[first], asked.counts[last], pick));
            for &place in span.iter().filter(|_| pick.is_some()) {
                let is_plain = asked.counts[place] as f64 >= next_plain;
                if is_plain {
                    next_plain = asked.counts[place] as f64 * growth;
                }
                if (is_plain || place == first || place == last)
                    && self.is_worth_timing(gemm, asked.sizes[place])
                {
                    let rivals = rivals(&indices, number);
                    self.scan.suspects.push(Suspect { line, tokens: asked.counts[place], rivals });
                }
            }
        }
    }

    fn note_faults(&mut self, line: usize, asked: &Asked) {
        let scope = self.scan.scope_of(line);
        let solved = asked.answers.iter().filter(|answer| answer.solution.is_some()).count();
        let total = self.totals.entry(scope.clone()).or_default();
        *total = (total.0 + asked.counts.len(), total.1 + solved);
        for ((answer, sizes), count) in asked.answers.iter().zip(&asked.sizes).zip(&asked.counts) {
            // The smallest is the easiest to show, and has the shortest kernel to hide a look-up behind.
            let work = sizes.iter().map(|size| *size as f64).product::<f64>();
            if answer.solution.is_none() {
                self.unsolved.entry(scope.clone()).or_default().push((*sizes, line, *count, -work));
            } else if answer.lookup_ns > SLOW_LOOKUP_NS {
                self.slow.entry(scope.clone()).or_default().push((*sizes, line, *count, -work));
            }
        }
    }

    fn is_worth_timing(&self, gemm: &Matmul, [m, n, k, batch_count]: Sizes) -> bool {
        let spec = || Spec::from(Matmul { m, n, k, batch_count, ..gemm.clone() });
        self.scan.is_of_workload
            || CALL_SECONDS.contains(&estimate::call_seconds(&spec(), Some(self.arch)))
    }

    fn areas(
        &self,
        by_scope: &IndexMap<String, Vec<(Sizes, usize, u64, f64)>>,
    ) -> Result<Vec<(Area, Suspect)>> {
        let mut areas = Vec::new();
        for (scope, points) in by_scope {
            let (of, solved) = self.totals[scope];
            let worst = points.iter().max_by(|a, b| a.3.total_cmp(&b.3));
            let (Some(&(_, line, tokens, _)), Some(region)) =
                (worst, Region::around(points.iter().map(|it| it.0)))
            else {
                continue;
            };
            // A table can be for another product of the architecture.
            if solved > 0 || self.scan.is_of_workload {
                let area = Area {
                    name: scope.clone(),
                    region,
                    sizes: points.len(),
                    of,
                    worst: self.layers[line].at(tokens)?,
                };
                areas.push((area, Suspect { line, tokens, rivals: Vec::new() }));
            }
        }
        Ok(areas)
    }

    fn finish(mut self) -> Result<(Scan, Plan)> {
        let (unsolved, unsolved_suspects): (Vec<_>, Vec<_>) =
            self.areas(&self.unsolved)?.into_iter().unzip();
        let (slow_lookups, mut suspects): (Vec<_>, Vec<_>) =
            self.areas(&self.slow)?.into_iter().unzip();
        // In any order, so that wherever the time ends, what was timed is a fair sample.
        fastrand::Rng::with_seed(0).shuffle(&mut self.scan.suspects);
        suspects.append(&mut self.scan.suspects);
        suspects.truncate(
            ((self.scan.seconds * SUSPECTS_A_SECOND) as usize)
                .clamp(slow_lookups.len() + 1, MOST_SUSPECTS),
        );
        if suspects.is_empty() {
            suspects = unsolved_suspects;
        }
        let mut jobs: IndexMap<Problem, Suspect> = IndexMap::new();
        for suspect in suspects {
            jobs.entry(self.layers[suspect.line].at(suspect.tokens)?).or_insert(suspect);
        }
        ensure!(
            !jobs.is_empty(),
            "no size that a scan takes, with a call of about 13 µs to 1 ms, is left; widen --filter, or give the GEMMs as a workload"
        );
        let plan = Plan {
            jobs: jobs
                .keys()
                .map(|problem| Job { by_time: true, ..Job::new(problem.clone(), None) })
                .collect(),
        };
        let (picks, suspects) = (self.picks.into_iter().collect(), jobs.into_values().collect());
        Ok((Scan { picks, suspects, unsolved, slow_lookups, ..self.scan }, plan))
    }
}

/// The nearest other picks on each side of a span.
fn rivals(picks: &[Option<SolutionIndex>], span: usize) -> Vec<SolutionIndex> {
    let mut rivals = Vec::new();
    for side in [Vec::from_iter(picks[..span].iter().rev()), Vec::from_iter(&picks[span..])] {
        let most = rivals.len() + RIVALS;
        for index in side.into_iter().flatten() {
            if rivals.len() < most && Some(*index) != picks[span] && !rivals.contains(index) {
                rivals.push(*index);
            }
        }
    }
    rivals
}
