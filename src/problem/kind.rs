//! What each kind of problem says about itself.

use anyhow::Result;
use serde_json::{Map, Value};

use super::field::{self, Field, Record, Role};
use super::{Arch, python, token_class};

/// The arithmetic that a problem's inputs need, which decides the GPU's peak speed for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    Bits4,
    Bits6,
    Bits8,
    Bits16,
    /// As wide as f16, but half as fast on MI100.
    Bf16,
    /// 32-bit inputs multiplied at lower precision.
    Xf32,
    Bits32,
    Bits64,
}

/// The arithmetic in one call.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    pub flops: f64,
    pub bytes: f64,
    pub precision: Precision,
}

impl Work {
    /// The work of a GEMM of sizes `[m, n, k, batch]`. Its bytes are for A, B and D of one type.
    pub fn of_gemm(sizes: [u64; 4], precision: Precision) -> Self {
        let [m, n, k, batch] = sizes.map(|size| size as f64);
        Self {
            flops: 2.0 * m * n * k * batch,
            bytes: (m * k + k * n + m * n) * batch * precision.bytes(),
            precision,
        }
    }
}

impl Precision {
    pub fn word(self) -> &'static str {
        match self {
            Self::Bits4 => "4-bit",
            Self::Bits6 => "6-bit",
            Self::Bits8 => "8-bit",
            Self::Bits16 => "f16",
            Self::Bf16 => "bf16",
            Self::Xf32 => "xf32",
            Self::Bits32 => "f32",
            Self::Bits64 => "f64",
        }
    }

    pub fn bytes(self) -> f64 {
        match self {
            Self::Bits4 => 0.5,
            Self::Bits6 => 0.75,
            Self::Bits8 => 1.0,
            Self::Bits16 | Self::Bf16 => 2.0,
            Self::Xf32 | Self::Bits32 => 4.0,
            Self::Bits64 => 8.0,
        }
    }
}

pub trait Kind: Record {
    /// A short name for tables.
    fn title(&self) -> String;

    /// Refuses impossible values, and spells equal problems alike so that their names agree.
    fn settle(&mut self) -> Result<()> {
        Ok(())
    }

    fn work(&self) -> Option<Work> {
        None
    }

    /// The fewest bytes that one call reads and writes. A problem can have these and no `work`.
    fn bytes_moved(&self) -> Option<f64> {
        Some(self.work()?.bytes)
    }

    /// How many calls one launch makes, warm-up included.
    fn calls_per_launch(&self) -> u64 {
        1
    }

    /// Lowers the iteration counts to about `calls` in all.
    fn limit_calls(&mut self, _calls: u64) {}

    /// Sets the counts that perfctl starts from where nobody chose any.
    fn choose_counts(&mut self) {}

    /// Whether its counts were written as upper limits, for perfctl to lower.
    fn has_adjustable_counts(&self) -> bool {
        false
    }

    /// Why a GPU of this architecture cannot run the problem.
    fn unsupported_on(&self, _arch: &Arch) -> Option<String> {
        None
    }

    /// Things to tell the user before it runs.
    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    /// The value whose SHA-1 is the id. Only changed fields count, so a new field changes no id.
    fn identity(&self, kind: &str) -> Value {
        serde_json::json!([kind, self.changed(&|role| role != Role::Place)])
    }

    fn token(&self, kind: &str) -> Option<String> {
        let changed = self.changed(&|role| role != Role::Place);
        let arguments = changed.iter().map(|(name, value)| (name.as_str(), value));
        Some(python::call(token_class::class_of(kind)?, arguments))
    }

    // Kinds with fields of the user's own choosing override the next five.

    fn get(&self, name: &str) -> Option<Value> {
        self.get_field(name)
    }

    fn set(&mut self, name: &str, value: &Value) -> Result<()> {
        self.set_field(name, value)
    }

    fn role(&self, name: &str) -> Option<Role> {
        self.find(name).map(|(index, _)| self.declared()[index].role)
    }

    fn fields(&self) -> Map<String, Value> {
        field::to_map(self.values())
    }

    /// The fields of the wanted roles that differ from their defaults.
    fn changed(&self, wanted: &dyn Fn(Role) -> bool) -> Map<String, Value> {
        with_roles(self.changes(), wanted)
    }
}

pub fn with_roles(
    mut values: Vec<(&'static Field, Value)>,
    wanted: &dyn Fn(Role) -> bool,
) -> Map<String, Value> {
    values.retain(|(field, _)| wanted(field.role));
    field::to_map(values)
}

/// Lowers the warm-up and the timed count to half of `calls` each, and to no less than one.
pub fn share_calls(calls: u64, warm_up: &mut u32, timed: &mut u32) {
    let half = u32::try_from(calls / 2).unwrap_or(u32::MAX).max(1);
    *warm_up = half.min(*warm_up);
    *timed = half.min(*timed);
}
