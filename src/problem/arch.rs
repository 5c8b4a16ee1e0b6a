//! GPU architectures, by their `gfx` names.

use std::fmt;
use std::str::FromStr;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Arch(String);

/// Architectures that share matrix instructions and data types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    /// gfx908
    Cdna1,
    /// gfx90a
    Cdna2,
    /// gfx94x
    Cdna3,
    /// gfx95x
    Cdna4,
    /// gfx11
    Rdna3,
    /// gfx120x
    Rdna4,
    Gfx1250,
    /// Older or unknown: nothing is assumed about it.
    Other,
}

impl Arch {
    /// The architecture assumed when nothing is launched and none is given or found.
    pub fn assumed() -> Self {
        Self("gfx942".to_owned())
    }

    pub fn name(&self) -> &str {
        &self.0
    }

    pub fn is_nvidia(&self) -> bool {
        self.0.starts_with("sm")
    }

    pub fn generation(&self) -> Generation {
        let generations = [
            ("gfx908", Generation::Cdna1),
            ("gfx90a", Generation::Cdna2),
            ("gfx94", Generation::Cdna3),
            ("gfx95", Generation::Cdna4),
            ("gfx11", Generation::Rdna3),
            ("gfx120", Generation::Rdna4),
            ("gfx125", Generation::Gfx1250),
        ];
        let found = generations.iter().find(|(prefix, _)| self.0.starts_with(prefix));
        found.map_or(Generation::Other, |(_, generation)| *generation)
    }
}

/// Products, without their brand, spaces and the letters after their number.
const PRODUCTS: &[(&str, &[&str])] = &[
    ("gfx900", &["mi25"]),
    ("gfx906", &["mi50", "mi60"]),
    ("gfx908", &["mi100"]),
    ("gfx90a", &["mi200", "mi210", "mi250"]),
    ("gfx942", &["mi300", "mi308", "mi325"]),
    ("gfx950", &["mi350", "mi355"]),
    ("gfx1030", &["6800xt", "6900", "6950", "w6800", "v620"]),
    ("gfx1100", &["7900", "w7800", "w7900"]),
    ("gfx1101", &["7700xt", "7800", "w7700", "v710"]),
    ("gfx1102", &["7600"]),
    ("gfx1150", &["strixpoint"]),
    ("gfx1151", &["strixhalo", "8060s", "8050s"]),
    ("gfx1200", &["9060"]),
    ("gfx1201", &["9070", "r9700"]),
];

/// The architecture of a product, such as `MI300X` or `AMD Radeon RX 7900 XTX`.
fn of_product(product: &str) -> Option<&'static str> {
    let product = product.replace([' ', '-', '_'], "");
    let mut model = product.as_str();
    for brand in ["amd", "instinct", "radeon", "ai", "pro", "rx"] {
        model = model.strip_prefix(brand).unwrap_or(model);
    }
    let is_model = |known: &&str| {
        model.strip_prefix(known).is_some_and(|letters| letters.chars().all(char::is_alphabetic))
    };
    PRODUCTS.iter().find(|(_, models)| models.iter().any(is_model)).map(|(arch, _)| *arch)
}

/// Takes a full target or a product too: `gfx942:sramecc+:xnack-` and `MI300X` are gfx942.
impl FromStr for Arch {
    type Err = anyhow::Error;

    fn from_str(target: &str) -> Result<Self> {
        let name = target.split(':').next().unwrap_or_default().trim().to_lowercase();
        if let Some(arch) = of_product(&name) {
            return Ok(Self(arch.to_owned()));
        }
        if let Some(capability) = name
            .strip_prefix("sm")
            .and_then(|rest| rest.trim_start_matches('_').parse::<u16>().ok())
        {
            return Ok(Self(format!("sm{capability}")));
        }
        let version = name.strip_prefix("gfx").unwrap_or_default();
        ensure!(
            (3..=4).contains(&version.len())
                && version.bytes().all(|byte| byte.is_ascii_hexdigit())
                && version != "000",
            "`{target}` is not a GPU architecture; write it like gfx942, gfx1201 or MI300X"
        );
        Ok(Self(name))
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}
