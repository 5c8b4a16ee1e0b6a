//! The GPUs that Tensile tunes for: their names in logic files, and their matrix instructions.

use anyhow::Result;
use serde_json::{Value, json};

use super::Dialect;
use crate::problem::{Arch, Generation};
use crate::spelling;

#[derive(Clone, Copy)]
pub struct Target {
    pub schedule: &'static str,
    pub arch: &'static str,
    /// Of the usual product.
    pub compute_units: u32,
    /// PCI ids, or whole names.
    devices: &'static [&'static str],
}

const fn target(
    schedule: &'static str,
    arch: &'static str,
    compute_units: u32,
    devices: &'static [&'static str],
) -> Target {
    Target { schedule, arch, compute_units, devices }
}

#[rustfmt::skip]
const TARGETS: &[Target] = &[
    target("hip", "fallback", 64, &["0000"]),
    target("r9nano", "gfx803", 64, &["7300"]),
    target("vega10", "gfx900", 64, &["6863", "6862", "687f", "6860", "6861", "Vega 10 XTX [Radeon Vega Frontier Edition]", "Vega [Radeon RX Vega]"]),
    target("mi25", "gfx900", 64, &["6860"]),
    target("vega20", "gfx906", 60, &["66a0", "66a1", "66a7", "66af", "Vega 20"]),
    target("arcturus", "gfx908", 120, &["7380", "7388", "738c", "7390"]),
    target("aldebaran", "gfx90a", 110, &["0050", "0051", "0052", "0054", "0062", "7400", "740c"]),
    target("aquavanjaram", "gfx942", 304, &["0049", "0050"]),
    target("gfx950", "gfx950", 256, &["75a0"]),
    target("navi10", "gfx1010", 40, &["731f"]),
    target("navi21", "gfx1030", 80, &["73a2"]),
    target("navi31", "gfx1100", 96, &["73f0"]),
    target("navi32", "gfx1101", 60, &["73f0"]),
    target("navi33", "gfx1102", 32, &["73f0"]),
    target("gfx1103", "gfx1103", 12, &["15c8"]),
    target("gfx1150", "gfx1150", 16, &["150e"]),
    target("gfx1151", "gfx1151", 40, &["1536"]),
    target("gfx1200", "gfx1200", 32, &["73f0"]),
    target("gfx1201", "gfx1201", 64, &["73f0"]),
    target("gfx1250", "gfx1250", 256, &["73f0"]),
];

/// Products with fewer compute units than their architecture's usual one.
const SMALLER_PRODUCTS: [(&str, u32); 4] =
    [("mi210", 104), ("mi250", 104), ("mi300a", 228), ("mi308x", 80)];

impl std::str::FromStr for Target {
    type Err = anyhow::Error;

    /// By architecture or product, or by the name of its schedule.
    fn from_str(text: &str) -> Result<Self> {
        let name = text.to_lowercase();
        let by_name = TARGETS.iter().find(|target| target.schedule == name || target.arch == name);
        let found = by_name.or_else(|| {
            let arch = text.parse::<Arch>().ok()?;
            TARGETS.iter().find(|target| target.arch == arch.name())
        });
        let smaller = SMALLER_PRODUCTS.iter().find(|(product, _)| name.ends_with(product));
        found.map(|target| target.with_units(smaller.map(|(_, units)| *units))).ok_or_else(|| {
            spelling::unknown("architecture", text, TARGETS.iter().map(|target| target.arch))
        })
    }
}

impl Target {
    pub fn with_units(self, units: Option<u32>) -> Self {
        Self { compute_units: units.unwrap_or(self.compute_units), ..self }
    }

    pub fn generation(&self) -> Generation {
        self.arch.parse::<Arch>().map_or(Generation::Other, |arch| arch.generation())
    }

    /// The oldest dialect that builds hipBLASLt for it, or classic where hipBLASLt has none.
    pub fn oldest_dialect(&self) -> Dialect {
        match self.generation() {
            Generation::Cdna4 | Generation::Gfx1250 => Dialect::Lite5,
            Generation::Rdna3 if self.arch > "gfx1102" => Dialect::Lite5,
            Generation::Other => Dialect::Classic,
            _ => Dialect::Lite4,
        }
    }

    /// The `CUCount` of logic that was tuned on a GPU with so many compute units. AMD's logic
    /// for the usual product has none, and neither has any for a Radeon.
    pub fn stated_units(&self, units: u32) -> Option<u32> {
        (units != self.compute_units && self.wave_size() == 64).then_some(units)
    }

    pub fn lds_bytes(&self) -> u32 {
        match self.generation() {
            Generation::Cdna4 => 160 << 10,
            Generation::Gfx1250 => 320 << 10,
            _ => 64 << 10,
        }
    }

    /// The dies that workgroups are dealt out to, as a power of two.
    pub fn dies(&self) -> u32 {
        match self.generation() {
            Generation::Cdna3 | Generation::Cdna4 | Generation::Gfx1250 => {
                [8, 4, 2].into_iter().find(|dies| self.has_dies(*dies)).unwrap_or(1)
            }
            _ => 1,
        }
    }

    /// A die has at least 20 compute units, and all have as many.
    fn has_dies(&self, dies: u32) -> bool {
        self.compute_units.is_multiple_of(dies) && self.compute_units / dies >= 20
    }

    pub fn library_logic(&self) -> Value {
        let device =
            |id: &&str| if id.len() == 4 { format!("Device {id}") } else { (*id).to_owned() };
        json!({"ScheduleName": self.schedule, "ArchitectureName": self.arch, "DeviceNames": self.devices.iter().map(device).collect::<Vec<_>>()})
    }

    /// What a logic file's name must hold for classic TensileCreateLibrary to pick it up.
    pub fn file_word(&self) -> &'static str {
        if self.arch == "gfx942" { "aquavanjaram942" } else { self.schedule }
    }

    pub fn wave_size(&self) -> u32 {
        if self.arch.len() == "gfx1100".len() { 32 } else { 64 }
    }

    /// The side and K of each square, one-block instruction for Tensile's type letter, best first.
    pub fn instructions(&self, letter: &str) -> &'static [(u32, u32)] {
        use Generation::{Cdna1, Cdna2, Cdna3, Cdna4, Gfx1250, Rdna3, Rdna4};
        let letter = letter.to_uppercase();
        let is_narrow_float = letter != "I8" && letter.len() > 1;
        match (self.generation(), letter.as_str()) {
            (Cdna1 | Cdna2 | Cdna3 | Cdna4, "S") => &[(16, 4), (32, 2)],
            (Cdna2 | Cdna3 | Cdna4, "D") => &[(16, 4)],
            (Cdna1, "B") => &[(16, 8), (32, 4)],
            (Cdna2, "B") => &[(16, 16), (32, 8), (16, 8), (32, 4)],
            (Cdna1 | Cdna2, "H" | "I8") | (Cdna3, "H" | "B") => &[(16, 16), (32, 8)],
            (Cdna3, "X") => &[(16, 8), (32, 4)],
            (Cdna3, _) if letter.contains('8') => &[(16, 32), (32, 16)],
            (Cdna4, "H" | "B") => &[(16, 32), (32, 16), (16, 16), (32, 8)],
            (Cdna4, "X") => &[(16, 32), (32, 16)],
            (Cdna4, "I8") => &[(16, 64), (32, 32), (16, 32), (32, 16)],
            (Cdna4, _) if is_narrow_float => &[(16, 128), (32, 64), (16, 32), (32, 16)],
            (Rdna3 | Rdna4, "H" | "B" | "I8") => &[(16, 16)],
            (Rdna4, _) if letter.contains('8') => &[(16, 16)],
            (Gfx1250, "S" | "D") => &[(16, 4)],
            (Gfx1250, "H" | "B") => &[(16, 32)],
            (Gfx1250, "I8") => &[(16, 64)],
            (Gfx1250, _) if is_narrow_float => &[(16, 128), (16, 64)],
            _ => &[],
        }
    }
}
