//! Peak matrix speeds from AMD's product sheets, without sparsity.

use super::Gpu;
use crate::problem::{Arch, Generation, Precision};

/// TFLOP/s for inputs of 4 or 6, 8, 16, xf32, 32 and 64 bits; 0 where none is published.
type Speeds = [f64; 6];

const MI100: Speeds = [0.0, 184.6, 184.6, 0.0, 46.1, 11.5];
const MI210: Speeds = [0.0, 181.0, 181.0, 0.0, 45.3, 45.3];
/// One of the card's two dies, which is what a process sees.
const MI250X: Speeds = [0.0, 191.5, 191.5, 0.0, 47.9, 47.9];
const MI300A: Speeds = [0.0, 1961.2, 980.6, 490.3, 122.6, 122.6];
const MI300X: Speeds = [0.0, 2614.9, 1307.4, 653.7, 163.4, 163.4];
const MI350X: Speeds = [9227.5, 4613.7, 2306.9, 0.0, 144.2, 72.1];
const MI355X: Speeds = [10066.3, 5033.2, 2516.6, 0.0, 157.3, 78.6];
const RX7900XTX: Speeds = [0.0, 122.8, 122.8, 0.0, 61.4, 0.0];
const RX9070XT: Speeds = [0.0, 389.0, 194.6, 0.0, 48.7, 0.0];

/// A word of the product's name, its compute units, and its speeds.
const PRODUCTS: &[(&str, u32, Speeds)] = &[
    ("MI100", 120, MI100),
    ("MI210", 104, MI210),
    ("MI250X", 110, MI250X),
    ("MI300A", 228, MI300A),
    ("MI300X", 304, MI300X),
    ("MI325X", 304, MI300X),
    ("MI350X", 256, MI350X),
    ("MI355X", 256, MI355X),
    ("7900 XTX", 96, RX7900XTX),
    ("9070 XT", 64, RX9070XT),
];

fn flops(speeds: Speeds, precision: Precision) -> Option<f64> {
    let column = (precision as usize).saturating_sub(1);
    Some(speeds[column] * 1e12).filter(|speed| *speed > 0.0)
}

/// The published FLOP/s of this very product. A partition has its share of the compute units.
pub fn published(gpu: &Gpu, precision: Precision) -> Option<f64> {
    let name = gpu.name.as_ref()?;
    let (_, units, speeds) = PRODUCTS.iter().find(|(word, ..)| name.contains(word))?;
    Some(
        flops(*speeds, precision)? * f64::from(gpu.compute_units.unwrap_or(*units))
            / f64::from(*units),
    )
}

/// The FLOP/s of the fastest product of this architecture.
pub fn best_of(arch: &Arch, precision: Precision) -> Option<f64> {
    let speeds = match arch.generation() {
        Generation::Cdna1 => MI100,
        Generation::Cdna2 => MI250X,
        Generation::Cdna3 => MI300X,
        Generation::Cdna4 => MI355X,
        Generation::Rdna3 => RX7900XTX,
        Generation::Rdna4 => RX9070XT,
        Generation::Gfx1250 | Generation::Other => return None,
    };
    flops(speeds, precision)
}
