//! What TensileLite derives for a kernel whose widths and padding are left to it. The rules are
//! those of 4.33, with one LDS buffer and two global prefetches.

use super::operand::{Operand, WIDEST};
use super::{Kernel, Limits, Loading, Tiling};

/// A lane's registers, apart from those for accumulators alone.
const REGISTERS: u32 = 256;
/// Addresses, indices and the generator's temporaries.
const OTHER_REGISTERS: u32 = 20;
/// What Stream-K may add.
const VARIATION_REGISTERS: u32 = 24;
/// What a batch of stores may take, and what each store takes beside its values.
const STORE_REGISTERS: u32 = 220;
const STORE_ADDRESSES: u32 = 4;
/// Up to this many loads, their offsets can live in scalar registers.
const MOST_SCALAR_OFFSETS: u32 = 35;

pub fn fit(limits: &Limits, tiling: Tiling, depth: u32) -> Option<Kernel> {
    let Tiling::Matrix { instruction_depth, .. } = tiling else { return None };
    let steps = depth / instruction_depth;
    let depth_bytes = depth * limits.bytes;
    // A loop of one step cannot overlap its reads, unless the instruction is very deep.
    let least_steps = if instruction_depth * limits.bytes >= 128 { 1 } else { 2 };
    if steps < least_steps || !(32..=1024).contains(&depth_bytes) {
        return None;
    }
    let accumulators = limits.accumulators(tiling);
    let shared_accumulators = match limits.accumulator_registers {
        0 => accumulators,
        own if accumulators <= own => 0,
        _ => return None,
    };
    let [a, b] = &Operand::pair(limits, tiling, depth, tiling.waves());
    if a.plain_bytes() + b.plain_bytes() > limits.lds_bytes {
        return None;
    }
    let inputs = limits.inputs_per_lane(instruction_depth);
    for narrow in [false, true] {
        let mut read_width = if narrow { inputs } else { widest_read(limits, inputs, steps) };
        let padded = |width| a.padded_bytes(width) + b.padded_bytes(width);
        let unpadded = padded(read_width) > limits.lds_bytes
            && padded((read_width / 2).max(inputs)) > limits.lds_bytes;
        if !unpadded && padded(read_width) > limits.lds_bytes {
            read_width /= 2;
        }
        let (Some(loads_a), Some(loads_b)) = (a.loads(read_width), b.loads(read_width)) else {
            continue;
        };
        let mut registers = shared_accumulators + OTHER_REGISTERS;
        for (operand, loads) in [(a, loads_a), (b, loads_b)] {
            registers += operand.input_registers(limits, inputs, if narrow { 2 } else { steps });
            registers += operand.load_registers(loads);
        }
        if loads_a + loads_b > MOST_SCALAR_OFFSETS || a.along_tile || b.along_tile {
            registers += loads_a + loads_b;
        }
        if registers <= REGISTERS {
            let is_alone = registers + accumulators - shared_accumulators + VARIATION_REGISTERS
                > REGISTERS
                || 2 * padded(read_width) > limits.lds_bytes;
            return Some(Kernel {
                unpadded,
                narrow_reads: narrow.then_some(inputs),
                most_stores: if is_alone {
                    most_stores(limits, tiling, a.vector_width(), shared_accumulators)
                } else {
                    None
                },
                has_room: registers + loads_a + loads_b + VARIATION_REGISTERS <= REGISTERS,
                ..Kernel::plain(tiling, depth, Loading::OneBuffer)
            });
        }
    }
    None
}

/// A workgroup that is alone on its compute unit may use every register. TensileLite then fills
/// them with a batch of stores, and has none left for its temporaries.
fn most_stores(limits: &Limits, tiling: Tiling, width: u32, taken: u32) -> Option<u32> {
    let [m, n] = tiling.repeats();
    let stores = m * n * (256 / limits.wave_size) / width;
    let most = STORE_REGISTERS.saturating_sub(taken)
        / (STORE_ADDRESSES + (width * limits.store_bytes).div_ceil(4));
    // Halves are stored in pairs.
    (stores > most).then_some((most / 2 * 2).max(2))
}

/// `LocalReadVectorWidth`.
fn widest_read(limits: &Limits, inputs: u32, steps: u32) -> u32 {
    if limits.along_tile == [true, true] {
        return inputs;
    }
    let width = (WIDEST / limits.bytes).max(inputs);
    if width > inputs && steps <= width / inputs { width / 2 } else { width }
}
