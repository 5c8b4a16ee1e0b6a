//! Reads the kernel driver's own list of GPUs, which needs no ROCm installation.

use std::fs;

use super::{Gpu, system_path};
use crate::problem::Arch;

/// The GPUs that the runtime would use, before any mask.
pub fn read() -> Vec<Gpu> {
    let nodes = system_path("/sys/class/kfd/kfd/topology/nodes");
    let entries = fs::read_dir(&nodes).into_iter().flatten().flatten();
    let mut numbers: Vec<u32> =
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    numbers.sort_unstable();
    let properties = |node: u32| fs::read_to_string(nodes.join(format!("{node}/properties"))).ok();
    numbers.into_iter().filter_map(|node| gpu(node, &properties(node)?)).collect()
}

fn gpu(node: u32, properties: &str) -> Option<Gpu> {
    let wide = |key: &str| {
        let mut pairs = properties.lines().filter_map(|line| line.split_once(' '));
        pairs.find(|(name, _)| *name == key)?.1.trim().parse::<u64>().ok()
    };
    let number = |key| u32::try_from(wide(key)?).ok();
    let version = number("gfx_target_version").filter(|version| *version > 0)?;
    // A container lists every GPU, but can open only its own.
    let render_node = system_path(&format!("/dev/dri/renderD{}", number("drm_render_minor")?));
    rustix::fs::access(render_node, rustix::fs::Access::READ_OK | rustix::fs::Access::WRITE_OK)
        .ok()?;
    let arch =
        overridden(node).or_else(|| arch(version / 10000, version / 100 % 100, version % 100))?;
    Some(Gpu {
        node: Some(node),
        compute_units: number("simd_count")
            .zip(number("simd_per_cu"))
            .and_then(|(all, each)| all.checked_div(each)),
        uuid: wide("unique_id").filter(|id| *id > 0).map(|id| format!("GPU-{id:016x}")),
        location: number("location_id"),
        pci_domain: number("domain"),
        ..Gpu::new(arch)
    })
}

fn arch(major: u32, minor: u32, step: u32) -> Option<Arch> {
    format!("gfx{major}{minor:x}{step:x}").parse().ok()
}

/// The runtime reports this in place of the true architecture, and clients believe it.
fn overridden(node: u32) -> Option<Arch> {
    let name = "HSA_OVERRIDE_GFX_VERSION";
    let version = std::env::var(format!("{name}_{node}")).or_else(|_| std::env::var(name)).ok()?;
    let parts: Vec<u32> = version.split('.').map(str::parse).collect::<Result<_, _>>().ok()?;
    let [major, minor, step] = parts.try_into().ok()?;
    arch(major, minor, step)
}
