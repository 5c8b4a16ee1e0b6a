//! What TensileLite derives for a kernel whose widths and padding are left to it. The rules are
//! those of 4.33, with one LDS buffer and two global prefetches.

use super::{Kernel, Limits, Tiling};

/// A lane's registers, apart from those for accumulators alone.
const REGISTERS: u32 = 256;
/// Addresses, indices and the generator's temporaries.
const OTHER_REGISTERS: u32 = 20;
/// What Stream-K may add.
const VARIATION_REGISTERS: u32 = 24;
/// What a batch of stores may take, and what each store takes beside its values.
const STORE_REGISTERS: u32 = 220;
const STORE_ADDRESSES: u32 = 4;
/// The widest load or store of one lane, in bytes.
const WIDEST: u32 = 16;
/// Up to this many loads, their offsets can live in scalar registers.
const MOST_SCALAR_OFFSETS: u32 = 35;

/// One of A and B within a kernel.
struct Operand {
    bytes: u32,
    stored_bytes: u32,
    along_tile: bool,
    /// Of the macro tile.
    side: u32,
    /// Of the wave's tile.
    repeats: u32,
    depth: u32,
    threads: u32,
}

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
    let operands = [0, 1].map(|which| Operand {
        bytes: limits.bytes,
        stored_bytes: limits.stored_bytes[which],
        along_tile: limits.along_tile[which],
        side: tiling.sides()[which],
        repeats: tiling.repeats()[which],
        depth,
        threads: tiling.waves() * limits.wave_size,
    });
    let [a, b] = &operands;
    if (a.side + b.side) * depth_bytes > limits.lds_bytes {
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
                tiling,
                depth,
                unpadded,
                narrow_reads: narrow.then_some(inputs),
                most_stores: if is_alone {
                    most_stores(limits, tiling, a.vector_width(), shared_accumulators)
                } else {
                    None
                },
                has_room: registers + loads_a + loads_b + VARIATION_REGISTERS <= REGISTERS,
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

impl Operand {
    /// `VectorWidth`: the largest power of two that divides the wave's tile.
    fn vector_width(&self) -> u32 {
        (1 << self.repeats.trailing_zeros()).min(WIDEST / self.bytes)
    }

    fn padded_bytes(&self, read_width: u32) -> u32 {
        let (block, pad) = if self.along_tile {
            let block = self.side * self.bytes * read_width;
            (block, (16 * self.vector_width() * self.bytes + block) % 128)
        } else {
            let block = (self.depth * self.bytes * self.vector_width()).next_multiple_of(128);
            let read_bytes = read_width * self.bytes;
            (block, if [4, 16].contains(&read_bytes) { 2 * read_bytes } else { read_bytes })
        };
        let plain = self.side * self.depth * self.bytes;
        (plain + plain * pad / block).next_multiple_of(16 * self.bytes.max(4) * 4)
    }

    /// How many loads from memory each thread makes, if they can tile the operand.
    fn loads(&self, read_width: u32) -> Option<u32> {
        let elements = self.side * self.depth;
        if !elements.is_multiple_of(self.threads) {
            return None;
        }
        let per_thread = elements / self.threads;
        let widest = WIDEST / self.stored_bytes;
        let wanted = if self.along_tile { widest } else { read_width.min(widest) };
        let width = (1 << per_thread.trailing_zeros()).min(wanted);
        // Narrower loads than a register are slow, and each takes a register of its own.
        if width * self.stored_bytes < 4 {
            return None;
        }
        let (along, across) =
            if self.along_tile { (self.side, self.depth) } else { (self.depth, self.side) };
        let loads = per_thread / width;
        let tiles_it = |rows: u32| {
            loads.is_multiple_of(rows)
                && (along / width).is_multiple_of(rows)
                && across.is_multiple_of(loads / rows)
        };
        (along.is_multiple_of(width) && (1..=loads).any(tiles_it)).then_some(loads)
    }

    /// Those that hold the operand on its way from memory to LDS.
    fn load_registers(&self, loads: u32) -> u32 {
        let bytes = self.side * self.depth / self.threads * self.bytes.max(self.stored_bytes);
        bytes.div_ceil(4).max(loads)
    }

    /// Those that hold the instructions' inputs for `steps` steps of the loop.
    fn input_registers(&self, limits: &Limits, inputs: u32, steps: u32) -> u32 {
        let step = (self.repeats * inputs * self.bytes).div_ceil(4);
        if !self.along_tile || self.bytes >= 4 {
            return step * steps;
        }
        // Narrow elements that arrive along the tile are packed along K in further registers.
        // WMMA kernels read them one by one.
        match if limits.wave_size == 32 { 1 } else { self.vector_width() } {
            1 => step * steps * (4 / self.bytes),
            width => {
                step + (width * self.bytes).div_ceil(4) * (self.repeats / width) * inputs * steps
            }
        }
    }
}
