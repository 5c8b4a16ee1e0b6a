//! Facts about the host and a GPU, under the names that rrperf's `machine-specs.txt` has.

use serde::{Deserialize, Serialize};

use super::{Gpu, rocm_roots};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Specs {
    pub cpu: Option<String>,
    pub deviceinfo: Option<String>,
    pub distro: Option<String>,
    pub gpuid: Option<String>,
    pub hostname: Option<String>,
    pub kernel: Option<String>,
    pub mclk: Option<String>,
    pub perflevel: Option<String>,
    pub ram: Option<String>,
    pub rocmversion: Option<String>,
    pub sclk: Option<String>,
    pub vbios: Option<String>,
    pub vram: Option<String>,
}

pub fn hostname() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

impl Specs {
    pub fn read(gpu: Option<&Gpu>) -> Self {
        let driver = |file| gpu?.driver_fact(file);
        // Each line is a level, and a star marks the one in use: `1: 2100Mhz *`.
        let clock = |file| {
            let levels = driver(file)?;
            let in_use = levels.lines().find(|line| line.ends_with('*'))?;
            Some(in_use.split_whitespace().nth(1)?.to_owned())
        };
        let gibibytes = |count: String, unit: f64| {
            let count: f64 = count.split_whitespace().next()?.parse().ok()?;
            Some(format!("{:.2} GiB", count * unit / f64::from(1 << 30)))
        };
        let version =
            |root: &std::path::PathBuf| std::fs::read_to_string(root.join(".info/version")).ok();
        Self {
            cpu: fact("/proc/cpuinfo", "model name", ':'),
            deviceinfo: gpu.map(|gpu| gpu.name.clone().unwrap_or_else(|| gpu.arch.to_string())),
            distro: fact("/etc/os-release", "PRETTY_NAME", '='),
            gpuid: driver("device"),
            // Jenkins names its agent here, and a container's own host name means nothing.
            hostname: std::env::var("NODE_NAME")
                .ok()
                .filter(|name| !name.is_empty())
                .or_else(|| Some(hostname())),
            kernel: Some(rustix::system::uname().release().to_string_lossy().into_owned()),
            mclk: clock("pp_dpm_mclk"),
            perflevel: driver("power_dpm_force_performance_level"),
            ram: fact("/proc/meminfo", "MemTotal", ':').and_then(|count| gibibytes(count, 1024.0)),
            rocmversion: rocm_roots().iter().find_map(version).map(|text| text.trim().to_owned()),
            sclk: clock("pp_dpm_sclk"),
            vbios: driver("vbios_version"),
            vram: driver("mem_info_vram_total").and_then(|count| gibibytes(count, 1.0)),
        }
    }
}

fn fact(path: &str, key: &str, separator: char) -> Option<String> {
    let text = std::fs::read_to_string(path).ok()?;
    let (_, value) = text
        .lines()
        .filter_map(|line| line.split_once(separator))
        .find(|(name, _)| name.trim() == key)?;
    Some(value.trim().trim_matches('"').to_owned())
}
