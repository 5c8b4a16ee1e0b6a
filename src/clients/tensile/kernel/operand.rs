//! What A or B takes of the LDS and the registers in a kernel of TensileLite.

use super::{Limits, Tiling};

/// The widest load or store of one lane, in bytes.
pub const WIDEST: u32 = 16;

pub struct Operand {
    bytes: u32,
    stored_bytes: u32,
    pub along_tile: bool,
    /// Of the macro tile.
    side: u32,
    /// Of the wave's tile.
    repeats: u32,
    depth: u32,
    threads: u32,
}

impl Operand {
    pub fn pair(limits: &Limits, tiling: Tiling, depth: u32, waves: u32) -> [Self; 2] {
        [0, 1].map(|which| Self {
            bytes: limits.bytes,
            stored_bytes: limits.stored_bytes[which],
            along_tile: limits.along_tile[which],
            side: tiling.sides()[which],
            repeats: tiling.repeats()[which],
            depth,
            threads: waves * limits.wave_size,
        })
    }

    /// Of one buffer, without padding.
    pub fn plain_bytes(&self) -> u32 {
        self.side * self.depth * self.bytes
    }

    /// `VectorWidth`: the largest power of two that divides the wave's tile.
    pub fn vector_width(&self) -> u32 {
        (1 << self.repeats.trailing_zeros()).min(WIDEST / self.bytes)
    }

    pub fn padded_bytes(&self, read_width: u32) -> u32 {
        let (block, pad) = if self.along_tile {
            let block = self.side * self.bytes * read_width;
            (block, (16 * self.vector_width() * self.bytes + block) % 128)
        } else {
            let block = (self.depth * self.bytes * self.vector_width()).next_multiple_of(128);
            let read_bytes = read_width * self.bytes;
            (block, if [4, 16].contains(&read_bytes) { 2 * read_bytes } else { read_bytes })
        };
        let plain = self.plain_bytes();
        (plain + plain * pad / block).next_multiple_of(16 * self.bytes.max(4) * 4)
    }

    /// How many loads from memory each thread makes, if they can tile the operand.
    pub fn loads(&self, read_width: u32) -> Option<u32> {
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

    pub fn has_widest_loads(&self, loads: u32) -> bool {
        loads * self.threads * WIDEST == self.plain_bytes()
    }

    /// Those that hold the operand on its way from memory to LDS.
    pub fn load_registers(&self, loads: u32) -> u32 {
        let bytes = self.side * self.depth / self.threads * self.bytes.max(self.stored_bytes);
        bytes.div_ceil(4).max(loads)
    }

    /// Those that hold the instructions' inputs for `steps` steps of the loop.
    pub fn input_registers(&self, limits: &Limits, inputs: u32, steps: u32) -> u32 {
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
