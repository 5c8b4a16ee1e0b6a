//! Carries out the orders of one process.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::check::Check;
use super::descriptor;
use super::ffi::{Algo, Call, Described, Library, Reply};
use super::matrices::{Allocation, Matrices, MemoryPlan, Operand};
use crate::clients::Family;
use crate::clients::hipblaslt::built::KernelFolder;
use crate::clients::lt::protocol::{Answers, Checked, Pick, Refusal};
use crate::digest::Digest;
use crate::problem::matmul::{DataType, Matmul, SolutionIndex};
use crate::problem::region::Sizes;
use crate::problem::{Arch, Generation};

/// A look-up is the quickest of several, since the first loads tables and any may be interrupted.
const LOOKUPS: usize = 5;
const MOST_LOOKUP_TIME: Duration = Duration::from_millis(50);
/// Among many sizes, one that is answered this quickly is not asked again.
const QUICK_LOOKUP: Duration = Duration::from_micros(100);

struct Slot {
    gemm: Matmul,
    plan: MemoryPlan,
    described: Described,
    algo: Algo,
    /// Its descriptor points to the matrices that are loaded now.
    is_bound: bool,
}

pub struct Session {
    library: Library,
    file: PathBuf,
    arch: Option<Arch>,
    slots: HashMap<usize, Slot>,
    matrices: Matrices,
    workspace: Allocation,
    /// Stands for every vector of a GEMM that has no matrices yet.
    placeholder: Allocation,
    kernels: Option<KernelFolder>,
}

fn slot_in(slots: &mut HashMap<usize, Slot>, slot: usize) -> Reply<&mut Slot> {
    slots.get_mut(&slot).ok_or_else(|| Refusal::Failed("no GEMM is open".to_owned()))
}

/// The one that the library in this process reads.
pub fn kernel_folder(family: Family, file: &Path) -> Option<PathBuf> {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    family.about().shared_library.as_ref()?.kernels_of(Some(file), variable)
}

impl Session {
    pub fn new(library: Library, file: PathBuf, arch: Option<Arch>) -> Reply<Self> {
        let mut placeholder = Allocation::default();
        placeholder.reserve(&library.runtime, 1)?;
        let (slots, matrices, workspace) = Default::default();
        Ok(Self { library, file, arch, slots, matrices, workspace, placeholder, kernels: None })
    }

    pub fn open(&mut self, slot: usize, gemm: Matmul) -> Reply<Pick> {
        self.slots.remove(&slot);
        let gemm = self.as_run(gemm);
        let described = descriptor::describe(&self.library, &gemm, &|_| self.placeholder.address)?;
        let (algo, lookup) = match gemm.solution_index {
            Some(index) => (self.chosen(&gemm, &described, index)?, None),
            None => {
                let (algo, time) = self.look_up(&described, Duration::ZERO);
                let none = || Refusal::NoSolution("the library has no solution for it".to_owned());
                (algo.ok_or_else(none)?, Some(time.as_nanos() as f64))
            }
        };
        let pick = Pick { lookup_ns: lookup, ..self.pick_of(&algo) };
        let plan = MemoryPlan::of(&gemm);
        self.slots.insert(slot, Slot { gemm, plan, described, algo, is_bound: false });
        Ok(pick)
    }

    pub fn choose(&mut self, slot: usize, index: SolutionIndex) -> Reply<Pick> {
        slot_in(&mut self.slots, slot)?;
        let open = &self.slots[&slot];
        let algo = self.chosen(&open.gemm, &open.described, index)?;
        let pick = self.pick_of(&algo);
        slot_in(&mut self.slots, slot)?.algo = algo;
        Ok(pick)
    }

    pub fn list(&mut self, slot: usize, best: Option<usize>) -> Reply<Vec<SolutionIndex>> {
        let open = slot_in(&mut self.slots, slot)?;
        let mut algos = match best {
            Some(count) => self.library.heuristic(&open.described, count),
            None => self.library.all_for(&open.described)?,
        };
        algos.retain(|algo| algo.workspace <= open.gemm.workspace);
        let indices: indexmap::IndexSet<_> =
            algos.iter().filter_map(|algo| self.library.index_of(algo)).collect();
        Ok(indices.into_iter().collect())
    }

    /// Where its tables give nothing, hipBLASLt takes the first solution that fits, in the order of their
    /// addresses in memory. It lists them in that order too.
    pub fn is_by_chance(&mut self, slot: usize) -> Reply<bool> {
        let open = slot_in(&mut self.slots, slot)?;
        if self.library.loaded.family != Family::HipBlasLt || open.gemm.solution_index.is_some() {
            return Ok(false);
        }
        let pick = self.library.index_of(&open.algo);
        let listed = self.list(slot, None)?;
        Ok(listed.len() > 1 && listed.first() == pick.as_ref())
    }

    pub fn identify(&mut self, slot: usize) -> Reply<Option<Digest>> {
        let algo = slot_in(&mut self.slots, slot)?.algo.clone();
        let Pick { index: Some(index), solution: Some(name), .. } = self.pick_of(&algo) else {
            return Ok(None);
        };
        // Its kernels are within the library, which the caller compares.
        if self.library.loaded.family == Family::CuBlasLt {
            return Ok(Some(Digest::of(name)));
        }
        if self.kernels.is_none()
            && let Some(arch) = &self.arch
            && let Some(folder) = kernel_folder(self.library.loaded.family, &self.file)
        {
            self.kernels = KernelFolder::open(&folder, arch).ok();
        }
        Ok(self.kernels.as_mut().and_then(|kernels| kernels.identify(index, &name)))
    }

    pub fn check(&mut self, slot: usize, is_brief: bool) -> Reply<Checked> {
        let is_spoilt = slot_in(&mut self.slots, slot)?.plan.spoils_inputs;
        self.bind(slot, is_spoilt)?;
        let Slot { gemm, described, algo, .. } = &self.slots[&slot];
        let first_copies = [Operand::A, Operand::B, Operand::C, Operand::D];
        let call = Call {
            matrices: first_copies.map(|operand| self.matrices.address(operand)),
            workspace: self.workspace.address,
        };
        let check =
            Check { runtime: &self.library.runtime, matrices: &self.matrices, gemm, is_brief };
        check.run(|| self.library.launch(described, algo, &call))
    }

    pub fn turn(&mut self, slot: usize, warm_up: u32, calls: u32) -> Reply<f64> {
        Ok(self.time(slot, warm_up, calls)?.0 / f64::from(calls))
    }

    pub fn first_call(&mut self, slot: usize) -> Reply<f64> {
        let (ns, on_host) = self.time(slot, 0, 1)?;
        Ok((ns - on_host.as_nanos() as f64).max(0.0))
    }

    /// The GPU's nanoseconds for the calls, and how long the host took to launch them.
    fn time(&mut self, slot: usize, warm_up: u32, calls: u32) -> Reply<(f64, Duration)> {
        self.bind(slot, false)?;
        let Slot { described, algo, .. } = &self.slots[&slot];
        let mut on_host = Duration::ZERO;
        let mut launch = |count: u32| {
            let started = Instant::now();
            for matrices in self.matrices.next_calls(count) {
                let call = Call { matrices, workspace: self.workspace.address };
                self.library.launch(described, algo, &call)?;
            }
            on_host = started.elapsed();
            Ok(())
        };
        launch(warm_up)?;
        let ns = self.library.runtime.time(|| launch(calls))?;
        Ok((ns, on_host))
    }

    pub fn ask(&mut self, gemm: Matmul, sizes: &[Sizes]) -> Reply<Answers> {
        let mut gemm = self.as_run(gemm);
        let describe = |gemm: &Matmul| {
            descriptor::describe(&self.library, gemm, &|_| self.placeholder.address)
        };
        let mut described = describe(&gemm)?;
        let mut answers = Answers::default();
        let mut places = HashMap::new();
        for sizes in sizes {
            [gemm.m, gemm.n, gemm.k, gemm.batch_count] = *sizes;
            if gemm.use_e {
                described = describe(&gemm)?;
            } else {
                described.layouts = descriptor::layouts(&self.library, &gemm, described.types)?;
            }
            let (algo, time) = self.look_up(&described, QUICK_LOOKUP);
            let mut place = None;
            if let Some(algo) = algo {
                place = Some(*places.entry(self.library.index_of(&algo)).or_insert_with(|| {
                    answers.picks.push(Pick { kernel: None, ..self.pick_of(&algo) });
                    answers.picks.len() - 1
                }));
            }
            answers.sizes.push((place, time.as_nanos() as u64));
        }
        Ok(answers)
    }

    /// The same GEMM in this GPU's own terms, as hipblaslt-bench would run it.
    fn as_run(&self, mut gemm: Matmul) -> Matmul {
        if self.arch.as_ref().is_some_and(|arch| arch.generation() == Generation::Cdna3) {
            let given = [&mut gemm.compute_input_a, &mut gemm.compute_input_b, &mut gemm.aux_type];
            let matrices = [&mut gemm.a_type, &mut gemm.b_type, &mut gemm.c_type, &mut gemm.d_type];
            for data in matrices.into_iter().chain(given.into_iter().flatten()) {
                *data = match *data {
                    DataType::F8 => DataType::F8Fnuz,
                    DataType::Bf8 => DataType::Bf8Fnuz,
                    other => other,
                };
            }
        }
        if gemm.c_equal_d {
            (gemm.ldd, gemm.stride_d) = (gemm.ldc, gemm.stride_c);
        }
        gemm
    }

    /// It asks no more once an answer has come within `quick`.
    fn look_up(&self, described: &Described, quick: Duration) -> (Option<Algo>, Duration) {
        let mut least = Duration::MAX;
        let mut algo = None;
        for asked in 1..=LOOKUPS {
            let started = Instant::now();
            algo = self.library.heuristic(described, 1).pop();
            least = least.min(started.elapsed());
            let most = if quick.is_zero() && least < MOST_LOOKUP_TIME { LOOKUPS } else { 2 };
            if least <= quick || asked >= most {
                break;
            }
        }
        (algo, least)
    }

    fn chosen(&self, gemm: &Matmul, described: &Described, index: SolutionIndex) -> Reply<Algo> {
        let algo = self.library.with_index(described, index)?;
        algo.filter(|algo| algo.workspace <= gemm.workspace).ok_or_else(|| {
            Refusal::NoSolution(format!("the library has no solution {index} that fits it"))
        })
    }

    fn pick_of(&self, algo: &Algo) -> Pick {
        let [solution, kernel] = self.library.names_of(algo);
        let index = self.library.index_of(algo);
        Pick { index, solution, kernel, workspace: algo.workspace, lookup_ns: None }
    }

    /// Gives a slot's GEMM its matrices and its workspace.
    fn bind(&mut self, slot: usize, refills: bool) -> Reply<()> {
        let runtime = &self.library.runtime;
        let open = slot_in(&mut self.slots, slot)?;
        self.workspace.reserve(runtime, (open.algo.workspace as usize).max(1))?;
        if refills || !self.matrices.holds(&open.plan) {
            self.matrices.load(runtime, &open.plan)?;
            for other in self.slots.values_mut() {
                other.is_bound = false;
            }
        }
        let open = slot_in(&mut self.slots, slot)?;
        if !open.is_bound {
            let address = |operand| self.matrices.address(operand);
            open.described = descriptor::describe(&self.library, &open.gemm, &address)?;
            open.is_bound = true;
        }
        Ok(())
    }
}
