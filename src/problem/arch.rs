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

/// Takes a full target too: `gfx942:sramecc+:xnack-` is gfx942.
impl FromStr for Arch {
    type Err = anyhow::Error;

    fn from_str(target: &str) -> Result<Self> {
        let name = target.split(':').next().unwrap_or_default().trim().to_lowercase();
        let version = name.strip_prefix("gfx").unwrap_or_default();
        ensure!(
            (3..=4).contains(&version.len())
                && version.bytes().all(|byte| byte.is_ascii_hexdigit())
                && version != "000",
            "`{target}` is not a GPU architecture; write it like gfx942 (MI300), gfx90a (MI200) or gfx1201"
        );
        Ok(Self(name))
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}
