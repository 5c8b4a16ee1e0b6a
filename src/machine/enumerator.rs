//! Reads `rocm_agent_enumerator`.

use super::Gpu;
use super::fault::Fault;

/// One architecture a line. `gfx000` is not a GPU and does not parse as one.
pub fn parse(output: &str) -> Result<Vec<Gpu>, Fault> {
    if output.contains("FileNotFoundError") && output.contains("/kfd/") {
        return Err(Fault::NoDriver);
    }
    Ok(output.lines().filter_map(|line| line.parse().ok()).map(Gpu::new).collect())
}
