//! The kernels of TensileLite 5 for gfx950. The limits are those that its real logs and AMD's
//! shipped kernels stay within.

use super::operand::{Operand, WIDEST};
use super::{Kernel, Limits, Loading, Tiling};

/// A lane's registers for inputs and addresses, and for the results that have none of their own.
const REGISTERS: u32 = 240;
/// Those of a 320 x 224 tile, the largest that AMD ships. It does so only for 16-bit TN.
const MOST_ACCUMULATORS: u32 = 280;
/// Of a wave whose workgroup splits the depth.
const MOST_SPLIT_REPEATS: u32 = 4;
/// Of the depth that one wave takes.
const MOST_BYTES: u32 = 1024;

pub fn fit(limits: &Limits, tiling: Tiling, depth: u32) -> Option<Kernel> {
    let Tiling::Matrix { instruction_depth, wave_tile: [m, n], .. } = tiling else { return None };
    let is_tn = limits.along_tile == [false, false];
    // With one step of 16-bit inputs, some kernels gave wrong answers.
    let least_steps = if limits.bytes == 1 { 1 } else { 2 };
    let mut local_split = if is_tn && m * n <= MOST_SPLIT_REPEATS { 4 / tiling.waves() } else { 1 };
    while local_split > 1 && depth / local_split < 2 * instruction_depth {
        local_split /= 2;
    }
    let steps = depth / local_split / instruction_depth;
    let accumulators = limits.accumulators(tiling);
    let own = limits.accumulator_registers;
    let most = if is_tn && limits.bytes == 2 { MOST_ACCUMULATORS } else { own };
    if steps < least_steps || depth / local_split * limits.bytes > MOST_BYTES || accumulators > most
    {
        return None;
    }

    let [a, b] = &Operand::pair(limits, tiling, depth, tiling.waves() * local_split);
    let width = WIDEST / limits.bytes;
    let (loads_a, loads_b) = (a.loads(width)?, b.loads(width)?);
    let inputs = limits.inputs_per_lane(instruction_depth);
    // Each load has its offset in a register.
    let registers = |steps| {
        accumulators.saturating_sub(own)
            + a.input_registers(limits, inputs, steps)
            + b.input_registers(limits, inputs, steps)
            + loads_a
            + loads_b
    };
    let staging = a.load_registers(loads_a) + b.load_registers(loads_b);
    let padded = a.padded_bytes(width) + b.padded_bytes(width);

    // Under `DirectToLds`, an operand with narrower loads than the widest still goes through registers.
    let mut direct_bytes = 0;
    let mut still_staged = 0;
    for (operand, loads) in [(a, loads_a), (b, loads_b)] {
        if operand.has_widest_loads(loads) {
            direct_bytes += operand.plain_bytes() * 33 / 32;
        } else {
            direct_bytes += operand.padded_bytes(width);
            still_staged += operand.load_registers(loads);
        }
    }
    let is_direct = (is_tn || limits.bytes == 2)
        && still_staged < staging
        && 2 * direct_bytes <= limits.lds_bytes;
    let (loading, staged) = match padded {
        _ if is_direct => (Loading::Direct, still_staged),
        _ if 2 * padded <= limits.lds_bytes => (Loading::TwoBuffers, staging),
        _ if padded <= limits.lds_bytes => (Loading::OneBuffer, staging),
        _ => return None,
    };
    if registers(steps.min(2)) + staged > REGISTERS {
        return None;
    }
    Some(Kernel {
        local_split,
        narrow_reads: (registers(steps) + staged > REGISTERS).then_some(width),
        has_room: still_staged == 0
            && registers(steps) + staging <= REGISTERS
            && 2 * padded <= limits.lds_bytes,
        ..Kernel::plain(tiling, depth, loading)
    })
}
