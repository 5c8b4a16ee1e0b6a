//! Why no GPU is found, and what to do about it.

use std::fmt;

use serde::Serialize;

use super::mask;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    NoDriver,
    NoPermission,
    NoDeviceNode,
    NoGpu,
    Masked,
    Wsl,
    #[serde(untagged)]
    Tool(String),
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoDriver => f.write_str("the amdgpu driver is not loaded; install it or run `sudo modprobe amdgpu`"),
            Self::NoPermission => f.write_str(
                "this user may not open /dev/kfd; join its group (`render` or `video`; see `ls -l /dev/kfd`) and log in again",
            ),
            Self::NoDeviceNode => {
                f.write_str("/dev/kfd is missing; start the container with `--device=/dev/kfd --device=/dev/dri`")
            }
            Self::NoGpu => f.write_str("no AMD GPU was found by rocminfo, rocm_agent_enumerator or the driver's topology"),
            Self::Masked => write!(f, "no GPU is left visible by {}; unset or correct it", mask::settings().join(" and ")),
            Self::Wsl => f.write_str(
                "this is WSL, where rocminfo finds no GPU; set HSA_ENABLE_DXG_DETECTION=1, and check that /dev/dxg exists and that Windows has AMD's driver",
            ),
            Self::Tool(complaint) => f.write_str(complaint),
        }
    }
}
