//! NVIDIA's GPUs, for cuBLASLt.

use super::Gpu;
use super::fault::Fault;

pub const TOOL: &str = "nvidia-smi";
pub const QUERY: [&str; 2] =
    ["--query-gpu=uuid,pci.bus_id,compute_cap,name", "--format=csv,noheader"];

pub fn parse(listing: &str) -> Result<Vec<Gpu>, Fault> {
    let mut gpus = Vec::new();
    for line in listing.lines() {
        let cells = Vec::from_iter(line.splitn(4, ',').map(str::trim));
        let [uuid, address, capability, name] = cells[..] else { continue };
        let Ok(arch) = format!("sm{}", capability.replace('.', "")).parse() else { continue };
        let (uuid, name) = (Some(uuid.to_owned()), Some(name.to_owned()));
        gpus.push(Gpu { uuid, name, identity: address.to_lowercase(), ..Gpu::new(arch) });
    }
    Ok(gpus)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_line_is_a_gpu_and_a_complaint_is_none() {
        let listing =
            "GPU-1a2b, 00000000:0A:00.0, 9.0, NVIDIA H100 80GB HBM3\nNo devices were found\n";
        let [gpu] = &super::parse(listing).unwrap()[..] else { panic!("not one GPU") };
        assert_eq!(gpu.model(), "NVIDIA H100 80GB HBM3, sm90");
        assert!(gpu.arch.is_nvidia());
    }
}
