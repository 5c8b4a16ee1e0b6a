//! The orders that make one launch, or the two launches of a pair.

use super::brief;
use super::clients::{Clients, Seat, Trouble};
use super::turns::{self, Turns};
use crate::clients::lt::protocol::{Checked, Order, Pick, Refusal};
use crate::clients::{Asked, Facts, Family, Measurement, Part, Status, solution_name};
use crate::digest::Digest;
use crate::engine::Launch;
use crate::engine::lt_process::Fault;
use crate::problem::matmul::{AlgoMethod, Matmul, SolutionIndex};
use crate::problem::{Role, Spec};
use crate::store::{KernelTime, Purpose, Side};

/// A lone call on an idle GPU can take this much longer than one of many.
const FIRST_CALL_EXCESS_NS: f64 = 3e5;
const HOPELESS_FACTOR: f64 = 1.5;

pub struct Outcome {
    pub measurement: Measurement,
    /// Where they are not the launch's own counts.
    pub calls: Option<u64>,
}

/// A launch whose GEMM is open.
struct Arm<'a> {
    launch: &'a Launch<'a>,
    gemm: &'a Matmul,
    seat: Seat,
    facts: Facts,
}

/// An outcome for each launch.
pub fn visit(clients: &mut Clients, launches: &[&Launch]) -> Result<Vec<Outcome>, Trouble> {
    let seats = seats_of(launches);
    // They start at the same time.
    for (launch, seat) in launches.iter().zip(&seats) {
        clients.ready(*seat, launch)?;
    }
    let mut arms = Vec::new();
    let mut endings = Vec::new();
    for (launch, seat) in launches.iter().zip(seats) {
        let mut arm = Arm::open(clients, launch, seat)?;
        endings.push(arm.before_timing(clients)?);
        arms.push(arm);
    }
    let chooses_counts = launches[0].manifest.options.kernel_time == KernelTime::Usual;
    if let ([first, second], [None, None], true) = (&mut arms[..], &endings[..], chooses_counts) {
        let turns = turns::take(clients, [first.seat, second.seat], launches[0])?;
        return Ok(vec![first.with_turns(&turns), second.with_turns(&turns)]);
    }
    let mut outcomes = Vec::new();
    for (arm, ending) in arms.into_iter().zip(endings) {
        let measurement = match ending {
            Some(ending) => ending,
            None => arm.time_alone(clients)?,
        };
        outcomes.push(Outcome { measurement, calls: None });
    }
    Ok(outcomes)
}

/// Two builds need two processes. So do two GEMMs with other matrices, since a process holds one set.
fn seats_of(launches: &[&Launch]) -> Vec<Seat> {
    let matrices = |launch: &Launch| launch.spec.changed(&|role| role == Role::Problem);
    let has_own_process = launches[0].manifest.baseline.is_some()
        || launches.len() > 1 && matrices(launches[0]) != matrices(launches[1]);
    let mut seats = Vec::new();
    for (arm, launch) in launches.iter().enumerate() {
        let process = match launch.manifest.baseline {
            Some(_) => usize::from(launch.step.side == Side::Base),
            None if has_own_process => arm,
            None => 0,
        };
        seats.push(Seat { arm, process });
    }
    seats
}

impl<'a> Arm<'a> {
    fn open(clients: &mut Clients, launch: &'a Launch<'a>, seat: Seat) -> Result<Self, Trouble> {
        let Spec::Matmul(gemm) = &launch.spec else {
            unreachable!("only a matmul has this client")
        };
        let pick =
            clients.order(seat, &Order::Open { slot: seat.arm, gemm: launch.spec.clone() })?;
        let request = launch.request();
        let opening = request.build.opening(launch.client().program().family);
        let facts = Facts {
            version: opening.map(|opening| Box::new(opening.version.clone())),
            device_name: request.arch.map(ToString::to_string),
            ..Facts::default()
        };
        let mut arm = Self { launch, gemm, seat, facts };
        arm.note(pick);
        Ok(arm)
    }

    fn note(&mut self, pick: Pick) {
        self.facts.solution_index = pick.index;
        self.facts.solution_name = pick.solution;
        // It is as long as the solution's, and says little more.
        self.facts.kernel_name = pick.kernel.filter(|_| self.checks_answer());
        self.facts.lookup_ns = pick.lookup_ns.or(self.facts.lookup_ns);
        self.facts.workspace = Some(pick.workspace);
    }

    fn checks_answer(&self) -> bool {
        self.gemm.verify || self.launch.step.checks_answer
    }

    fn choose(&mut self, clients: &mut Clients, index: SolutionIndex) -> Result<(), Trouble> {
        let pick = clients.order(self.seat, &Order::Choose { slot: self.seat.arm, index })?;
        self.note(pick);
        Ok(())
    }

    fn untimed(&self) -> Measurement {
        Measurement {
            parts: [Part::new(None, [], self.facts.clone())].into(),
            ..Measurement::untimed()
        }
    }

    /// The launch's measurement, if it ends with nothing to time.
    fn before_timing(&mut self, clients: &mut Clients) -> Result<Option<Measurement>, Trouble> {
        let slot = self.seat.arm;
        let request = self.launch.request();
        if request.asked == Asked::Code {
            let generated_code = clients.order(self.seat, &Order::Identify { slot })?;
            return Ok(Some(Measurement { generated_code, ..self.untimed() }));
        }
        if request.asked == Asked::AllSolutions {
            self.facts.candidates =
                self.listed(clients)?.into_iter().map(|index| (index, 0.0)).collect();
            return Ok(Some(self.untimed()));
        }
        if self.launch.step.purpose == Purpose::NameSolutions {
            for index in self.all_solutions(clients)? {
                self.choose(clients, index)?;
                let identity = self.facts.solution_name.as_deref().map(solution_name::identity);
                self.facts
                    .identities
                    .extend(identity.map(|identity| (Digest::of(identity), index)));
            }
            return Ok(Some(self.untimed()));
        }
        if self.launch.step.purpose == Purpose::CheckPick {
            self.facts.picked_by_chance = clients.order(self.seat, &Order::IsByChance { slot })?;
            if !self.facts.picked_by_chance {
                return Ok(Some(self.untimed()));
            }
        }
        if self.launch.step.brief_rounds > 0 {
            return self.take_brief_turns(clients).map(Some);
        }
        if let Some(name) = request.wanted_solution {
            if !self.choose_by_name(clients, name)? {
                return Ok(Some(Measurement::because(
                    Status::Skipped,
                    "this build lacks the solution",
                )));
            }
        } else if self.has_candidates() {
            self.choose_fastest(clients)?;
        }
        // cuBLASLt has its kernels within itself, where no digest sees them.
        let shows_code = self.launch.client().program().family != Family::CuBlasLt;
        if self.launch.step.identifies_code && shows_code {
            self.facts.code = clients.order(self.seat, &Order::Identify { slot })?;
        }
        if let Some(wrong) = self.check(clients)? {
            return Ok(Some(wrong));
        }
        let is_untimed = matches!(self.launch.step.purpose, Purpose::Inspect | Purpose::CheckPick);
        Ok(is_untimed.then(|| self.untimed()))
    }

    /// The measurement of a wrong answer.
    fn check(&mut self, clients: &mut Clients) -> Result<Option<Measurement>, Trouble> {
        if self.checks_answer() {
            let is_brief = self.launch.step.brief_rounds > 0;
            match clients.order(self.seat, &Order::Check { slot: self.seat.arm, is_brief })? {
                Checked::Right => self.facts.checked = true,
                Checked::Wrong(fault) => {
                    return Ok(Some(Measurement::because(Status::Wrong, fault)));
                }
                Checked::Undefined => {}
            }
        }
        Ok(None)
    }

    /// The samples are the turns of the problem as it is written, and the candidates are the others.
    fn take_brief_turns(&mut self, clients: &mut Clients) -> Result<Measurement, Trouble> {
        let turns = brief::take(clients, self.seat, self.gemm, &self.launch.step)?;
        if turns.beat_pick()
            && let Some(wrong) = self.check(clients)?
        {
            return Ok(wrong);
        }
        self.facts.kernel_name = None;
        let own;
        (own, self.facts.candidates) = match self.gemm.solution_index {
            Some(_) => (turns.of_others, turns.of_pick),
            None => (turns.of_pick, turns.of_others),
        };
        Ok(self.measured(own.into_iter().map(|(_, ns)| ns).collect()))
    }

    fn has_candidates(&self) -> bool {
        self.gemm.algo_method == AlgoMethod::All
            || self.gemm.algo_method == AlgoMethod::Heuristic && self.gemm.requested_solution != 1
    }

    fn listed(&self, clients: &mut Clients) -> Result<Vec<SolutionIndex>, Trouble> {
        let is_all = self.gemm.algo_method == AlgoMethod::All;
        let best = usize::try_from(self.gemm.requested_solution).ok().filter(|_| !is_all);
        clients.order(self.seat, &Order::List { slot: self.seat.arm, best })
    }

    fn choose_by_name(&mut self, clients: &mut Clients, name: &str) -> Result<bool, Trouble> {
        if self.has_solution(name) {
            return Ok(true);
        }
        for index in self.all_solutions(clients)? {
            self.choose(clients, index)?;
            if self.has_solution(name) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn has_solution(&self, name: &str) -> bool {
        self.facts.solution_name.as_ref().is_some_and(|own| solution_name::is_same(own, name))
    }

    fn all_solutions(&self, clients: &mut Clients) -> Result<Vec<SolutionIndex>, Trouble> {
        clients.order(self.seat, &Order::List { slot: self.seat.arm, best: None })
    }

    fn choose_fastest(&mut self, clients: &mut Clients) -> Result<(), Trouble> {
        let listed = self.listed(clients)?;
        let candidates = self.time_each(clients, &listed)?;
        if let Some((fastest, _)) = candidates.iter().min_by(|a, b| a.1.total_cmp(&b.1)) {
            self.choose(clients, *fastest)?;
        }
        self.facts.candidates = candidates;
        Ok(())
    }

    /// Those that fit. One whose first call is far too slow gets no second.
    fn time_each(
        &self,
        clients: &mut Clients,
        indices: &[SolutionIndex],
    ) -> Result<Vec<(SolutionIndex, f64)>, Trouble> {
        let slot = self.seat.arm;
        let mut least = f64::INFINITY;
        let mut times = Vec::new();
        for &index in indices {
            match clients.order::<Pick>(self.seat, &Order::Choose { slot, index }) {
                Err(Trouble { fault: Fault::Refused(Refusal::NoSolution(_)), .. }) => continue,
                chosen => chosen?,
            };
            let mut ns = clients.order(self.seat, &Order::FirstCall { slot })?;
            if ns < HOPELESS_FACTOR * least + FIRST_CALL_EXCESS_NS {
                let (warm_up, calls) = (self.gemm.cold_iters.saturating_sub(1), self.gemm.iters);
                ns = clients.order(self.seat, &Order::Turn { slot, warm_up, calls })?;
            }
            least = least.min(ns);
            times.push((index, ns));
        }
        Ok(times)
    }

    fn time(&self, clients: &mut Clients) -> Result<f64, Trouble> {
        // The first call loads the kernel.
        let (warm_up, calls) = (self.gemm.cold_iters.max(1), self.gemm.iters);
        clients.order(self.seat, &Order::Turn { slot: self.seat.arm, warm_up, calls })
    }

    fn time_alone(mut self, clients: &mut Clients) -> Result<Measurement, Trouble> {
        let mut ns = self.time(clients)?;
        if let Some(index) =
            self.facts.solution_index.filter(|_| !self.launch.step.rivals.is_empty())
        {
            self.facts.candidates = self.time_each(clients, &self.launch.step.rivals)?;
            // The first turn of a new GEMM is slow, which would flatter its rivals.
            ns = self
                .time_each(clients, &[index])?
                .iter()
                .fold(ns, |least, (_, again)| least.min(*again));
        }
        Ok(self.measured(vec![ns]))
    }

    fn with_turns(&mut self, turns: &Turns) -> Outcome {
        self.facts.sustained = turns.are_sustained;
        self.facts.took_turns = true;
        Outcome {
            measurement: self.measured(turns.ns[self.seat.arm].clone()),
            calls: Some(turns.calls),
        }
    }

    fn measured(&self, ns: Vec<f64>) -> Measurement {
        Measurement::measured(vec![Part::new(None, ns, self.facts.clone())])
    }
}
