//! The three kinds of Tensile.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    /// Tensile 4, rocBLAS's generator
    Classic,
    /// TensileLite 4, hipBLASLt's generator up to ROCm 6
    Lite4,
    /// TensileLite 5, hipBLASLt's generator from ROCm 7
    Lite5,
}

impl Dialect {
    pub fn is_lite(self) -> bool {
        self != Self::Classic
    }

    pub fn name(self) -> &'static str {
        ["classic", "lite4", "lite5"][self as usize]
    }

    /// The version that the vocabulary was taken from. Every lite5 so far calls itself 5.0.
    pub fn version(self) -> (u32, u32) {
        [(4, 44), (4, 33), (5, 0)][self as usize]
    }
}

pub fn major_minor(version: &str) -> Option<(u32, u32)> {
    let mut numbers = version.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}
