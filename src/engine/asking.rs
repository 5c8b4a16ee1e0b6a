//! Asks a library what it would run, before there is a run. That launches nothing.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use super::lt_process::{Fault, LtProcess};
use crate::clients::hipblaslt::built::KernelFolder;
use crate::clients::lt::protocol::{Answers, Order, Pick, Refusal};
use crate::clients::{Build, Family, solution_name};
use crate::machine::lock::{self, Attempt, Lock};
use crate::machine::{Gpu, environment};
use crate::problem::matmul::{DataType, Matmul, SolutionIndex, Transpose};
use crate::problem::region::Sizes;
use crate::process::{Process, signals};

/// An order must fit in a pipe, and its reply in a line.
const SIZES_IN_ORDER: usize = 1000;
/// Far more than a table takes, or than a busy host usually explains.
pub const SLOW_LOOKUP_NS: f64 = 2e5;
const MOST_ASKED_AGAIN: usize = 20;
/// hipBLASLt keeps 8 KB for each size that it is asked, so its process is replaced after so many.
const SIZES_IN_PROCESS: usize = 50_000;
const TIME_FOR_ORDER: Duration = Duration::from_secs(1800);

#[derive(Clone)]
pub struct Answer {
    /// `None` where the library has no solution.
    pub solution: Option<Rc<Solution>>,
    pub lookup_ns: f64,
}

pub struct Solution {
    pub index: Option<SolutionIndex>,
    /// Its index, in a release that has no names.
    pub name: String,
    pub identity: String,
}

pub struct Asker {
    command: Process,
    /// Started with the first question, and again after one that ends it.
    client: Option<LtProcess<'static>>,
    /// How many sizes that process has been asked.
    asked: usize,
    solutions: HashMap<Option<SolutionIndex>, Rc<Solution>>,
    /// `None` where its tables cannot be found, as for cuBLASLt.
    pub kernels: Option<KernelFolder>,
    /// Holds those of an image.
    _copies: TempDir,
}

/// Even a library that launches nothing would disturb another run, when it opens the GPU.
pub fn wait_for(gpu: &Gpu) -> Result<Lock> {
    let mut has_said = false;
    loop {
        match lock::try_gpu(gpu, "asking a library")? {
            Attempt::Taken(lock) => return Ok(lock),
            Attempt::Held(holder) if !std::mem::replace(&mut has_said, true) => {
                tracing::warn!("waiting for GPU {}, which is in use by {holder}", gpu.index);
            }
            Attempt::Held(_) => {}
        }
        signals::sleep(Duration::from_millis(100));
        ensure!(signals::received().is_none(), "interrupted");
    }
}

impl Asker {
    pub fn new(family: Family, build: &Build, gpu: &Gpu) -> Result<Self> {
        let opening = build.opening(family).context("its library cannot be loaded")?;
        let copies = tempfile::tempdir()?;
        let command = opening.process(family, build, Some(&gpu.arch), Some(copies.path()));
        let command = environment::confine(build.with_variables(command), gpu);
        let mut folder = build.kernel_folder(family).map(PathBuf::from);
        if build.image.is_some() && family == Family::HipBlasLt {
            command.clone().args(["--copy-kernels".as_ref(), copies.path()]).stdout()?;
            folder = Some(copies.path().to_owned());
        }
        let kernels = folder.map(|folder| KernelFolder::open(&folder, &gpu.arch)).transpose()?;
        Ok(Self {
            command,
            client: None,
            asked: 0,
            solutions: HashMap::new(),
            kernels,
            _copies: copies,
        })
    }

    /// A GEMM of each type and layout that its tables have, and with `epilogues` of each of those too.
    pub fn classes(&self, epilogues: bool) -> Vec<Matmul> {
        let mut gemms = Vec::new();
        if let Some(kernels) = &self.kernels {
            for [plain, whole] in
                kernels.tables.keys().filter_map(|table| kernels.problem_type(table)?.gemms())
            {
                gemms.push(plain);
                gemms.extend(epilogues.then_some(whole));
            }
        }
        if gemms.is_empty() { usual_classes() } else { gemms }
    }

    /// An answer for each size.
    pub fn ask(&mut self, gemm: &Matmul, sizes: &[Sizes]) -> Result<Vec<Answer>> {
        if self.asked > SIZES_IN_PROCESS {
            self.client = None;
            self.asked = 0;
        }
        self.asked += sizes.len();
        let mut all = self.ask_once(gemm, sizes)?;
        // A busy moment of the host makes a few look-ups slow, and not the same ones twice.
        let mut slow =
            Vec::from_iter((0..all.len()).filter(|at| all[*at].lookup_ns > SLOW_LOOKUP_NS));
        slow.sort_by(|a, b| all[*b].lookup_ns.total_cmp(&all[*a].lookup_ns));
        slow.truncate(MOST_ASKED_AGAIN);
        let sizes = Vec::from_iter(slow.iter().map(|at| sizes[*at]));
        for (at, again) in slow.into_iter().zip(self.ask_once(gemm, &sizes)?) {
            all[at].lookup_ns = all[at].lookup_ns.min(again.lookup_ns);
        }
        Ok(all)
    }

    pub fn picks_by_chance(&mut self, gemm: &Matmul, sizes: Sizes) -> Result<bool> {
        self.order::<Pick>(&Order::Open { slot: 0, gemm: gemm.at(sizes)?.spec.clone() })?;
        Ok(self.order(&Order::IsByChance { slot: 0 })?)
    }

    fn order<T: DeserializeOwned>(&mut self, order: &Order) -> Result<T, Fault> {
        let mut client = match self.client.take() {
            Some(client) => client,
            None => LtProcess::start(&self.command, None)?,
        };
        client.allow(TIME_FOR_ORDER);
        let reply = client.order(order);
        if matches!(reply, Ok(_) | Err(Fault::Refused(Refusal::Unsupported(_)))) {
            self.client = Some(client);
        }
        reply
    }

    fn ask_once(&mut self, gemm: &Matmul, sizes: &[Sizes]) -> Result<Vec<Answer>> {
        let mut all = Vec::new();
        for sizes in sizes.chunks(SIZES_IN_ORDER) {
            let answers = match self
                .order(&Order::Ask { gemm: gemm.clone().into(), sizes: sizes.to_vec() })
            {
                Err(Fault::Refused(Refusal::Unsupported(_))) => {
                    Answers { picks: Vec::new(), sizes: vec![(None, 0); sizes.len()] }
                }
                answers => answers?,
            };
            let picks =
                Vec::from_iter(answers.picks.into_iter().map(|pick| self.solution_of(pick)));
            for (place, lookup_ns) in answers.sizes {
                let solution = place.and_then(|place| picks.get(place).cloned());
                all.push(Answer { solution, lookup_ns: lookup_ns as f64 });
            }
        }
        Ok(all)
    }

    fn solution_of(&mut self, Pick { index, solution, .. }: Pick) -> Rc<Solution> {
        Rc::clone(self.solutions.entry(index).or_insert_with(|| {
            let name =
                solution.unwrap_or_else(|| format!("solution {}", index.unwrap_or_default()));
            Rc::new(Solution { index, identity: solution_name::identity(&name), name })
        }))
    }
}

fn usual_classes() -> Vec<Matmul> {
    use DataType::{Bf16, F8, F16, F32, F64, I8, I32};
    use Transpose::{N, T};
    let mut gemms = Vec::new();
    for (input, output) in [(Bf16, Bf16), (F16, F16), (F32, F32), (F64, F64), (F8, Bf16), (I8, I32)]
    {
        for (trans_a, trans_b) in [(T, N), (N, N), (N, T), (T, T)] {
            let (a_type, b_type, c_type, d_type) = (input, input, output, output);
            gemms.push(Matmul {
                trans_a,
                trans_b,
                a_type,
                b_type,
                c_type,
                d_type,
                ..Matmul::default()
            });
        }
    }
    gemms
}
