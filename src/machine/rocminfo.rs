//! Reads `rocminfo`.

use super::Gpu;
use super::fault::Fault;

/// The GPUs in the runtime's order.
pub fn parse(output: &str) -> Result<Vec<Gpu>, Fault> {
    if output.contains("ROCk module is NOT loaded") {
        return Err(Fault::NoDriver);
    }
    if output.contains("/dev/kfd read-write: Permission denied") {
        return Err(Fault::NoPermission);
    }
    if output.contains("/dev/kfd read-write: No such file") {
        return Err(Fault::NoDeviceNode);
    }
    let gpus: Vec<_> = output.split("\nAgent ").skip(1).filter_map(agent).collect();
    if gpus.is_empty() && output.contains("WSL environment detected") {
        return Err(Fault::Wsl);
    }
    Ok(gpus)
}

fn agent(text: &str) -> Option<Gpu> {
    // The agent's own `Name` comes before those of its instruction sets.
    let fact = |key: &str| {
        let mut pairs = text.lines().filter_map(|line| line.split_once(':'));
        pairs.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim())
    };
    let number = |key| fact(key)?.parse().ok();
    fact("Device Type").filter(|kind| *kind == "GPU")?;
    Some(Gpu {
        name: fact("Marketing Name").filter(|name| !name.is_empty()).map(str::to_owned),
        // `29857(0x74a1)`
        chip_id: fact("Chip ID").and_then(|id| id.split('(').next()?.parse().ok()),
        node: number("Node"),
        compute_units: number("Compute Unit"),
        integrated: fact("Memory Properties").map(|properties| properties.contains("APU")),
        uuid: fact("Uuid").filter(|uuid| *uuid != "GPU-XX").map(str::to_owned),
        location: number("BDFID"),
        ..Gpu::new(fact("Name")?.parse().ok()?)
    })
}
