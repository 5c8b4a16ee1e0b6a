//! The kernels that classic Tensile builds. Its loads must divide a tile evenly, which only powers
//! of two reliably allow, and it can seldom schedule a kernel with one LDS buffer.

use super::{Kernel, Limits, Loading, Tiling};

/// A lane's registers that are left for inputs, once addresses and temporaries have theirs.
const INPUT_REGISTERS: u32 = 200;

pub fn fit(limits: &Limits, tiling: Tiling, depth: u32) -> Option<Kernel> {
    let ([m, n], [side_m, side_n]) = (tiling.repeats(), tiling.sides());
    if ![m, n].iter().all(|repeats| [1, 2, 4, 8].contains(repeats)) || side_m.max(side_n) > 256 {
        return None;
    }
    let loaded_bytes = (side_m + side_n) * depth * limits.bytes;
    // Two buffers, with up to a quarter more for padding.
    if loaded_bytes * 2 * 5 / 4 > limits.lds_bytes {
        return None;
    }
    let kernel = Kernel::plain(tiling, depth, Loading::TwoBuffers);
    let Tiling::Matrix { instruction_depth, .. } = tiling else {
        let most = if limits.bytes == 8 { 32 } else { 64 };
        return (m.min(n) >= 2 && m * n <= most && depth <= 32).then_some(kernel);
    };
    let least_depth = (64 / limits.bytes).max(2 * instruction_depth);
    if !(least_depth..=4 * least_depth).contains(&depth) || tiling.waves() < 4 && m * n > 1 {
        return None;
    }
    let threads = tiling.waves() * limits.wave_size;
    // Every thread must have something to load.
    if side_m.min(side_n) * depth < threads {
        return None;
    }
    // With a vector width of 1, each element has a register on its way from memory, and an
    // address. Each input has one too, for two steps of the loop.
    let loads = (side_m + side_n) * depth / threads;
    let per_element = limits.bytes.div_ceil(4);
    let inputs = (m + n) * limits.inputs_per_lane(instruction_depth) * 2;
    let mut registers = (loads * limits.bytes).div_ceil(4) * 2 + inputs * per_element;
    match limits.accumulator_registers {
        0 => registers += limits.accumulators(tiling),
        own if limits.accumulators(tiling) > own => return None,
        _ => {}
    }
    let has_room = registers <= INPUT_REGISTERS / 2;
    (registers <= INPUT_REGISTERS).then_some(Kernel { has_room, ..kernel })
}
