//! A GEMM on the host CPU, for trying perfctl without a GPU.

use anyhow::{Result, ensure};

use super::field::{choice, record};
use super::gemm::Transpose;
use super::kind::share_calls;
use super::{Kind, Precision, Work};

/// Elements in the three matrices together: 8 GiB of f64.
const MAX_ELEMENTS: u64 = 1 << 30;

choice!(HostType {
    F32 "f32" | "f32_r" | "float",
    F64 "f64" | "f64_r" | "double",
    F16 "f16" | "f16_r" | "half",
    Bf16 "bf16" | "bf16_r",
});

record!(Cpu {
    Problem m "m": u32 = 256,
    Problem n "n": u32 = 256,
    Problem k "k": u32 = 256,
    Problem element "type" ["precision"]: HostType = HostType::F32,
    Problem trans_a "transA": Transpose = Transpose::N,
    Problem trans_b "transB": Transpose = Transpose::N,
    Effort iters "iters": u32 = 10,
    Effort cold_iters "cold_iters": u32 = 2,
});

impl Kind for Cpu {
    fn title(&self) -> String {
        let Self { m, n, k, element, trans_a, trans_b, .. } = self;
        format!("host CPU {element} {trans_a}{trans_b} {m}x{n}x{k}")
    }

    fn settle(&mut self) -> Result<()> {
        let [m, n, k] = [self.m, self.n, self.k].map(u128::from);
        ensure!(m * n * k > 0 && self.iters > 0, "m, n, k and iters must be at least 1");
        ensure!(
            m * k + k * n + m * n <= MAX_ELEMENTS.into(),
            "the matrices are over the host client's limit of {MAX_ELEMENTS} elements; use smaller sizes"
        );
        Ok(())
    }

    fn work(&self) -> Option<Work> {
        let precision = match self.element {
            HostType::F64 => Precision::Bits64,
            _ => Precision::Bits32,
        };
        Some(Work::of_gemm([self.m, self.n, self.k, 1].map(u64::from), precision))
    }

    fn calls_per_launch(&self) -> u64 {
        u64::from(self.iters) + u64::from(self.cold_iters)
    }

    fn limit_calls(&mut self, calls: u64) {
        share_calls(calls, &mut self.cold_iters, &mut self.iters);
    }
}
