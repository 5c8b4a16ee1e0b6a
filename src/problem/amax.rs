//! hipBLASLt's largest-magnitude reduction over an m x n matrix.

use anyhow::{Result, ensure};

use super::Kind;
use super::field::{choice, record};

choice!(AmaxType { F32 "f32_r" | "S" | "f32", F16 "f16_r" | "H" | "f16", });
choice!(AmaxInitialization { Hpl "hpl", RandInt "rand_int", TrigFloat "trig_float", Special "special", Zero "zero", });

record!(Amax {
    Problem m "m": u32 = 64,
    Problem n "n": u32 = 64,
    Problem input "type": AmaxType = AmaxType::F32,
    Problem output "dtype": AmaxType = AmaxType::F32,
    Problem initialization "initialization" ["init"]: AmaxInitialization = AmaxInitialization::Hpl,
});

impl Kind for Amax {
    fn title(&self) -> String {
        format!("amax {}>{} {}x{}", self.input, self.output, self.m, self.n).replace("_r", "")
    }

    fn settle(&mut self) -> Result<()> {
        ensure!(self.m > 0 && self.n > 0, "m and n must be at least 1");
        Ok(())
    }

    fn bytes_moved(&self) -> Option<f64> {
        let element_bytes = match self.input {
            AmaxType::F32 => 4.0,
            AmaxType::F16 => 2.0,
        };
        Some(f64::from(self.m) * f64::from(self.n) * element_bytes)
    }
}
