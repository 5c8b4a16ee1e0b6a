//! Which types hipBLASLt lacks on each GPU, and which compute type goes with which inputs.
//!
//! A problem is skipped only for what is listed here. Where nothing is known, the client decides.
//! `tests/perfctl/real_clients/types.rs` checks both tables against the real library.

use super::Generation;
use super::matmul::DataType::{Bf6, Bf8, Bf8Fnuz, C64, F4, F6, F8, F8Fnuz, F64, I8};
use super::matmul::{ComputeType, DataType, Matmul};

/// What hipBLASLt has no kernels for on one generation of GPUs.
struct Lacks {
    types: &'static [DataType],
    block_scales: bool,
}

/// xf32 is in no list: a GPU without it computes in f32.
fn lacks(generation: Generation) -> Lacks {
    let (types, block_scales): (&[DataType], bool) = match generation {
        Generation::Cdna1 => (&[F4, F6, Bf6, F8Fnuz, Bf8Fnuz, F8, Bf8, F64], true),
        Generation::Cdna2 | Generation::Rdna3 => (&[F4, F6, Bf6, F8Fnuz, Bf8Fnuz, F8, Bf8], true),
        // The client swaps f8 and bf8 for the fnuz types here.
        Generation::Cdna3 => (&[F4, F6, Bf6], true),
        Generation::Rdna4 => (&[F4, F6, Bf6, F8Fnuz, Bf8Fnuz], true),
        Generation::Cdna4 | Generation::Gfx1250 => (&[F8Fnuz, Bf8Fnuz], false),
        Generation::Other => (&[], false),
    };
    Lacks { types, block_scales }
}

impl Matmul {
    /// The name of something that the GEMM needs and this generation lacks.
    pub(super) fn missing_on(&self, generation: Generation) -> Option<&'static str> {
        let lacks = lacks(generation);
        for data in [self.a_type, self.b_type, self.c_type, self.d_type] {
            if lacks.types.contains(&data) {
                return Some(data.word());
            }
        }
        let has_block_scales = self.scale_a.is_block() || self.scale_b.is_block();
        (has_block_scales && lacks.block_scales).then_some("block scaling")
    }

    /// The compute type for these inputs. The client's default is always f32, with which it refuses
    /// i8 and gets f64 wrong.
    pub(super) fn usual_compute_type(&self) -> ComputeType {
        match (self.a_type, self.b_type) {
            (F64, F64) | (C64, C64) => ComputeType::F64,
            (I8, I8) => ComputeType::I32,
            _ => ComputeType::F32,
        }
    }
}
