//! A GEMM's operands in the GPU's memory. They lie in one allocation, which the next GEMM takes over.

use std::rc::Rc;

use super::ffi::{Address, Reply, Runtime};
use super::numbers;
use super::pattern::{Content, Pattern};
use crate::problem::matmul::{DataType, Initialization, Matmul, Scale};

const COPY_ALIGNMENT: usize = 256;
const REGION_ALIGNMENT: usize = 1 << 16;
/// Memory is taken in steps, so that a sweep of sizes does not allocate for each.
const ALLOCATION_STEP: usize = 1 << 26;
/// Every operand is followed by this much that no kernel should write.
pub const GUARD_BYTES: usize = 4096;
const BLOCK: u64 = 32;
/// The bits of a block's scale that mean 1.
const UNIT_BLOCK_SCALE: i32 = 127;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    A,
    B,
    C,
    D,
    E,
    Bias,
    ScaleA,
    ScaleB,
    ScaleC,
    ScaleD,
    AlphaVector,
    Amax,
}

#[derive(Clone, Copy, PartialEq)]
struct Filling {
    data: DataType,
    content: Content,
    factor: f64,
}

#[derive(Clone, PartialEq)]
struct Region {
    operand: Operand,
    offset: usize,
    /// Of one copy, and from one to the next.
    bytes: usize,
    stride: usize,
    copies: usize,
    /// An output has none.
    filling: Option<Filling>,
}

/// Where each operand lies and what it holds. GEMMs with equal plans can share their matrices.
#[derive(Clone, Default, PartialEq)]
pub struct MemoryPlan {
    regions: Vec<Region>,
    bytes: usize,
    /// Its calls write to C, E or the bias, which another GEMM may read.
    pub spoils_inputs: bool,
}

/// The power of two that every block of an input is scaled by. Its elements then span their type, as
/// those of a quantised matrix do. With one scale for all, the scales' layout makes no difference.
pub fn block_exponent(gemm: &Matmul, data: DataType) -> i32 {
    let largest_value = match gemm.data().unwrap_or(Initialization::UniformLowPrecision) {
        Initialization::Hpl => 0.5,
        Initialization::TrigFloat | Initialization::Uniform | Initialization::Zero => 1.0,
        Initialization::IntegerExact => 2.0,
        Initialization::NormDist | Initialization::UniformLowPrecision => 6.0,
        Initialization::RandInt | Initialization::Special => 10.0,
    };
    (largest_value / numbers::range(data).1).log2().ceil() as i32
}

impl MemoryPlan {
    pub fn of(gemm: &Matmul) -> Self {
        let kind = gemm.data().unwrap_or(Initialization::UniformLowPrecision);
        let (shapes, leading, strides) = (gemm.shapes(), gemm.leading_dimensions(), gemm.strides());
        let elements = |matrix: usize| {
            let one = leading[matrix].saturating_mul(shapes[matrix].1);
            one.saturating_add((gemm.batch_count - 1).saturating_mul(strides[matrix]))
        };
        let filled = |data, content| Some(Filling { data, content, factor: 1.0 });
        let mut plan = Self {
            spoils_inputs: gemm.c_equal_d || gemm.use_e || gemm.gradient,
            ..Self::default()
        };
        let inputs = [
            (Operand::A, Operand::ScaleA, gemm.a_type, Content::A(kind), gemm.scale_a, gemm.m),
            (Operand::B, Operand::ScaleB, gemm.b_type, Content::B(kind), gemm.scale_b, gemm.n),
        ];
        for (matrix, (operand, of_scales, data, content, scale, length)) in
            inputs.into_iter().enumerate()
        {
            let exponent = if scale == Scale::Block { block_exponent(gemm, data) } else { 0 };
            let filling = Filling { data, content, factor: 2_f64.powi(-exponent) };
            plan.add(operand, data, elements(matrix), Some(filling));
            if scale == Scale::Block {
                // Some layouts pad the scales to whole tiles.
                let blocks =
                    length.next_multiple_of(128) * gemm.k.div_ceil(BLOCK).next_multiple_of(8);
                let constant = Content::Bits((UNIT_BLOCK_SCALE + exponent) as u8);
                plan.add(
                    of_scales,
                    DataType::I8,
                    blocks * gemm.batch_count,
                    filled(DataType::I8, constant),
                );
            } else if scale != Scale::None {
                let factors = filled(DataType::F32, Content::Factors(matrix as u64));
                plan.add(of_scales, DataType::F32, length * gemm.batch_count, factors);
            }
        }
        let c_filling = filled(gemm.c_type, Content::C(kind));
        plan.add(Operand::D, gemm.d_type, elements(3), c_filling.filter(|_| gemm.c_equal_d));
        let (aux, bias) = (gemm.aux_type.unwrap_or(gemm.d_type), gemm.bias_data_type());
        let biases = gemm.m.max(gemm.n) * gemm.batch_count;
        let scale_type = gemm.usual_scale_type();
        for (is_used, operand, data, count, content) in [
            (!gemm.c_equal_d, Operand::C, gemm.c_type, elements(2), Content::C(kind)),
            (gemm.use_e, Operand::E, aux, elements(4), Content::C(Initialization::Hpl)),
            (gemm.bias, Operand::Bias, bias, biases, Content::C(Initialization::RandInt)),
            (gemm.scale_c, Operand::ScaleC, DataType::F32, 1, Content::Factors(2)),
            (gemm.scale_d, Operand::ScaleD, DataType::F32, 1, Content::Factors(3)),
            (
                gemm.scale_alpha_vector,
                Operand::AlphaVector,
                scale_type,
                gemm.m,
                Content::Factors(4),
            ),
            (gemm.amax_d, Operand::Amax, DataType::F32, 1, Content::Bits(0)),
        ] {
            if is_used {
                plan.add(operand, data, count, filled(data, content));
            }
        }
        plan.place(gemm);
        plan
    }

    fn add(&mut self, operand: Operand, data: DataType, elements: u64, filling: Option<Filling>) {
        // No GPU has this much, and the sums below cannot overflow.
        let bytes = (elements as f64 * data.bytes()).ceil().min(1e15) as usize;
        let stride = bytes.next_multiple_of(COPY_ALIGNMENT);
        self.regions.push(Region { operand, offset: 0, bytes, stride, copies: 1, filling });
    }

    /// The matrices that a call reads or writes get enough copies to fill the rotating buffer.
    fn place(&mut self, gemm: &Matmul) {
        let rotates = |region: &Region| match region.operand {
            Operand::A | Operand::B | Operand::D => true,
            Operand::C => gemm.beta != 0.0,
            _ => false,
        };
        let in_a_call: usize =
            self.regions.iter().filter(|own| rotates(own)).map(|own| own.stride).sum();
        let copies = ((gemm.rotating as usize) << 20).div_ceil(in_a_call).max(1);
        for region in &mut self.regions {
            region.copies = if rotates(region) { copies } else { 1 };
            region.offset = self.bytes;
            self.bytes +=
                (region.copies * region.stride + GUARD_BYTES).next_multiple_of(REGION_ALIGNMENT);
        }
    }

    /// With `c_equal_d`, C has none of its own.
    fn region(&self, operand: Operand) -> &Region {
        let find = |wanted| self.regions.iter().find(|region| region.operand == wanted);
        find(operand).or_else(|| find(Operand::D)).expect("every plan has D")
    }
}

/// Memory that grows as it is asked for more.
#[derive(Default)]
pub struct Allocation {
    pub address: Address,
    bytes: usize,
}

impl Allocation {
    pub fn reserve(&mut self, runtime: &Runtime, bytes: usize) -> Reply<()> {
        if bytes > self.bytes {
            if self.bytes > 0 {
                runtime.free(std::mem::take(self).address)?;
            }
            let bytes = bytes.next_multiple_of(ALLOCATION_STEP);
            *self = Self { address: runtime.allocate(bytes)?, bytes };
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Matrices {
    memory: Allocation,
    plan: MemoryPlan,
    patterns: Vec<(Filling, Rc<Pattern>)>,
    /// Counts the calls, so that each takes the next copies, whichever turn it is in.
    calls: usize,
}

impl Matrices {
    pub fn holds(&self, plan: &MemoryPlan) -> bool {
        self.plan == *plan
    }

    pub fn load(&mut self, runtime: &Runtime, plan: &MemoryPlan) -> Reply<()> {
        self.plan = MemoryPlan::default();
        self.memory.reserve(runtime, plan.bytes)?;
        for region in &plan.regions {
            let Some(filling) = region.filling else { continue };
            let pattern = self.make_pattern(filling);
            let start = self.memory.address + region.offset;
            let bytes = region.copies * region.stride;
            let mut filled = pattern.bytes.len().min(bytes);
            runtime.write(start, &pattern.bytes[..filled])?;
            while filled < bytes {
                let more = filled.min(bytes - filled);
                runtime.copy(start + filled, start, more)?;
                filled += more;
            }
        }
        self.plan = plan.clone();
        runtime.wait()
    }

    fn make_pattern(&mut self, filling: Filling) -> Rc<Pattern> {
        if let Some((_, known)) = self.patterns.iter().find(|(own, _)| *own == filling) {
            return Rc::clone(known);
        }
        let pattern = Rc::new(Pattern::new(filling.data, filling.content, filling.factor));
        self.patterns.push((filling, Rc::clone(&pattern)));
        pattern
    }

    /// What an input holds. `None` for one that the GEMM lacks.
    pub fn pattern(&self, operand: Operand) -> Option<&Pattern> {
        let region = self.plan.region(operand);
        let filling =
            region.filling.filter(|_| region.operand == operand || operand == Operand::C)?;
        self.patterns.iter().find(|(own, _)| *own == filling).map(|(_, pattern)| &**pattern)
    }

    /// Of its first copy.
    pub fn address(&self, operand: Operand) -> Address {
        self.memory.address + self.plan.region(operand).offset
    }

    pub fn bytes(&self, operand: Operand) -> usize {
        self.plan.region(operand).bytes
    }

    /// A, B, C and D for each of so many more calls.
    pub fn next_calls(&mut self, count: u32) -> impl Iterator<Item = [Address; 4]> + use<> {
        let regions = [Operand::A, Operand::B, Operand::C, Operand::D].map(|operand| {
            let region = self.plan.region(operand);
            (self.address(operand), region.stride, region.copies)
        });
        let first = self.calls;
        self.calls += count as usize;
        (first..self.calls)
            .map(move |call| regions.map(|(start, stride, copies)| start + call % copies * stride))
    }
}
