//! One GPU, as far as the detector that found it can describe it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::problem::Arch;

/// Architectures that exist only inside a processor, for detectors that do not say.
const INTEGRATED: &[&str] = &[
    "gfx902", "gfx909", "gfx90c", "gfx1013", "gfx1033", "gfx1035", "gfx1036", "gfx1037", "gfx1103",
    "gfx115",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gpu {
    /// HIP's index under the user's masks, which `--devices` takes.
    pub index: u16,
    /// The index before `HIP_VISIBLE_DEVICES` applies, and so the value of it that selects this GPU.
    pub runtime_index: u16,
    pub arch: Arch,
    pub name: Option<String>,
    /// The PCI device id, which names the product where `name` does not.
    pub chip_id: Option<u32>,
    pub node: Option<u32>,
    pub compute_units: Option<u32>,
    pub integrated: Option<bool>,
    /// `GPU-` and 16 hex digits. The partitions of one card can share it.
    pub uuid: Option<String>,
    /// PCI bus, device and function, packed as the driver packs them.
    pub location: Option<u32>,
    pub pci_domain: Option<u32>,
    /// Names this GPU alike for every user and under every mask.
    pub identity: String,
}

impl Gpu {
    pub(super) fn new(arch: Arch) -> Self {
        Self {
            index: 0,
            runtime_index: 0,
            arch,
            name: None,
            chip_id: None,
            node: None,
            compute_units: None,
            integrated: None,
            uuid: None,
            location: None,
            pci_domain: None,
            identity: String::new(),
        }
    }

    pub fn is_integrated(&self) -> bool {
        let by_arch = || INTEGRATED.iter().any(|prefix| self.arch.name().starts_with(prefix));
        self.integrated.unwrap_or_else(by_arch)
    }

    /// Whether timings from the two can be mixed, as far as both are known.
    pub fn is_same_model(&self, other: &Self) -> bool {
        self.arch == other.arch
            && self.name.as_ref().zip(other.name.as_ref()).is_none_or(|(a, b)| a == b)
            && self.compute_units.zip(other.compute_units).is_none_or(|(a, b)| a == b)
    }

    pub fn model(&self) -> String {
        let name = self.name.iter().map(|name| format!("{name}, ")).collect::<String>();
        let units =
            self.compute_units.iter().map(|units| format!(", {units} CUs")).collect::<String>();
        format!("{name}{}{units}", self.arch)
    }

    /// `0000:05:00.0`, with domain 0 where the domain is not known.
    pub fn pci_address(&self) -> Option<String> {
        let location = self.location?;
        let domain = self.pci_domain.unwrap_or(0);
        let bus = location >> 8 & 0xff;
        let device = location >> 3 & 0x1f;
        let function = location & 7;
        Some(format!("{domain:04x}:{bus:02x}:{device:02x}.{function}"))
    }

    /// The driver's folder for the card. Its partitions have functions that are no PCI devices.
    pub(super) fn driver_dir(&self, sysroot: &Path) -> Option<PathBuf> {
        let own = sysroot.join("sys/bus/pci/devices").join(self.pci_address()?);
        Some(if own.exists() { own } else { own.with_extension("0") })
    }

    /// The text of one of the driver's files about the card, such as `vbios_version`.
    pub fn driver_fact(&self, file: &str) -> Option<String> {
        let card = self.driver_dir(&super::system_path("/"))?;
        Some(std::fs::read_to_string(card.join(file)).ok()?.trim().to_owned())
    }

    pub(super) fn highest_clock_mhz(&self) -> Option<u32> {
        self.driver_fact(SHADER_CLOCKS)?.lines().filter_map(mhz_in).max()
    }
}

/// The driver's list of shader clocks: lines such as `1: 2100Mhz *`, with a star on the present one.
pub(super) const SHADER_CLOCKS: &str = "pp_dpm_sclk";

pub(super) fn mhz_in(line: &str) -> Option<u32> {
    line.split_whitespace().nth(1)?.to_lowercase().strip_suffix("mhz")?.parse().ok()
}
