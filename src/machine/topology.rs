//! Reads the kernel driver's own list of GPUs, which needs no ROCm installation.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Gpu, system_path};
use crate::problem::Arch;

/// A processor or a GPU, as the driver describes it.
struct Node {
    number: u32,
    dir: PathBuf,
    properties: String,
}

impl Node {
    fn property<T: std::str::FromStr>(&self, key: &str) -> Option<T> {
        let mut pairs = self.properties.lines().filter_map(|line| line.split_once(' '));
        pairs.find(|(name, _)| *name == key)?.1.trim().parse().ok()
    }
}

fn nodes(sysroot: &Path) -> Vec<Node> {
    let mut nodes = Vec::new();
    let entries = fs::read_dir(sysroot.join("sys/class/kfd/kfd/topology/nodes"));
    for entry in entries.into_iter().flatten().flatten() {
        let dir = entry.path();
        if let Ok(number) = entry.file_name().to_string_lossy().parse()
            && let Ok(properties) = fs::read_to_string(dir.join("properties"))
        {
            nodes.push(Node { number, dir, properties });
        }
    }
    nodes.sort_by_key(|node| node.number);
    nodes
}

/// The GPUs that the runtime would use, before any mask.
pub fn read() -> Vec<Gpu> {
    nodes(&system_path("/")).iter().filter_map(gpu).collect()
}

/// The driver's own name for a GPU. It is found by address, since the runtime numbers the nodes
/// anew in a container. The node's number only tells apart partitions that share an address.
pub fn driver_id(sysroot: &Path, gpu: &Gpu) -> Option<String> {
    let location = gpu.location?;
    let mut nodes = nodes(sysroot);
    nodes.retain(|node| {
        node.property("location_id") == Some(location)
            && (gpu.pci_domain.is_none() || node.property("domain") == gpu.pci_domain)
    });
    if nodes.len() > 1 {
        nodes.retain(|node| Some(node.number) == gpu.node);
    }
    Some(fs::read_to_string(nodes.first()?.dir.join("gpu_id")).ok()?.trim().to_owned())
}

fn gpu(node: &Node) -> Option<Gpu> {
    let number = |key| node.property::<u32>(key);
    let version = number("gfx_target_version").filter(|version| *version > 0)?;
    // A container lists every GPU, but can open only its own.
    let render_node = system_path(&format!("/dev/dri/renderD{}", number("drm_render_minor")?));
    rustix::fs::access(render_node, rustix::fs::Access::READ_OK | rustix::fs::Access::WRITE_OK)
        .ok()?;
    let arch = overridden(node.number)
        .or_else(|| arch(version / 10000, version / 100 % 100, version % 100))?;
    Some(Gpu {
        chip_id: number("device_id"),
        node: Some(node.number),
        compute_units: number("simd_count")
            .zip(number("simd_per_cu"))
            .and_then(|(all, each)| all.checked_div(each)),
        uuid: node
            .property::<u64>("unique_id")
            .filter(|id| *id > 0)
            .map(|id| format!("GPU-{id:016x}")),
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
