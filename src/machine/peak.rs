//! Peak matrix speeds, without sparsity, and memory bandwidths, as published for each product.

use super::Gpu;
use crate::problem::{Arch, Generation, Precision};

/// TFLOP/s for f4 or f6, 8 bits, f16, bf16, xf32, f32 and f64; 0 where none is published.
type Speeds = [f64; 7];

const MI100: Speeds = [0.0, 184.6, 184.6, 92.3, 0.0, 46.1, 11.5];
const MI210: Speeds = [0.0, 181.0, 181.0, 181.0, 0.0, 45.3, 45.3];
/// One of the card's two dies, which is what a process sees.
const MI250X: Speeds = [0.0, 191.5, 191.5, 191.5, 0.0, 47.9, 47.9];
const MI300A: Speeds = [0.0, 1961.2, 980.6, 980.6, 490.3, 122.6, 122.6];
const MI300X: Speeds = [0.0, 2614.9, 1307.4, 1307.4, 653.7, 163.4, 163.4];
const MI350X: Speeds = [9227.5, 4613.7, 2306.9, 2306.9, 0.0, 144.2, 72.1];
const MI355X: Speeds = [10066.3, 5033.2, 2516.6, 2516.6, 0.0, 157.3, 78.6];
const RX7900XTX: Speeds = [0.0, 122.8, 122.8, 122.8, 0.0, 61.4, 0.0];
const RX9070XT: Speeds = [0.0, 389.0, 194.6, 194.6, 0.0, 48.7, 0.0];
const H100_SXM: Speeds = [0.0, 1979.0, 989.4, 989.4, 494.7, 66.9, 66.9];

struct Product {
    /// A part of its name.
    word: &'static str,
    /// Some hosts give no name, or only "AMD Radeon Graphics". Radeons share theirs with slower cards.
    chip_ids: &'static [u32],
    compute_units: u32,
    speeds: Speeds,
    /// Of its memory, in 10^9 bytes a second.
    gb_per_s: f64,
}

#[rustfmt::skip]
const PRODUCTS: &[Product] = &[
    Product { word: "MI100", chip_ids: &[0x738c], compute_units: 120, speeds: MI100, gb_per_s: 1228.0 },
    Product { word: "MI210", chip_ids: &[0x740f], compute_units: 104, speeds: MI210, gb_per_s: 1638.0 },
    // An MI250 is an MI250X with fewer compute units.
    Product { word: "MI250", chip_ids: &[0x7408, 0x740c], compute_units: 110, speeds: MI250X, gb_per_s: 1638.0 },
    Product { word: "MI300A", chip_ids: &[0x74a0], compute_units: 228, speeds: MI300A, gb_per_s: 5300.0 },
    Product { word: "MI300X", chip_ids: &[0x74a1], compute_units: 304, speeds: MI300X, gb_per_s: 5300.0 },
    Product { word: "MI325X", chip_ids: &[0x74a5], compute_units: 304, speeds: MI300X, gb_per_s: 6000.0 },
    Product { word: "MI350X", chip_ids: &[0x75a0], compute_units: 256, speeds: MI350X, gb_per_s: 8000.0 },
    Product { word: "MI355X", chip_ids: &[0x75a3], compute_units: 256, speeds: MI355X, gb_per_s: 8000.0 },
    Product { word: "7900 XTX", chip_ids: &[], compute_units: 96, speeds: RX7900XTX, gb_per_s: 960.0 },
    Product { word: "9070 XT", chip_ids: &[], compute_units: 64, speeds: RX9070XT, gb_per_s: 640.0 },
    Product { word: "H100 80GB HBM3", chip_ids: &[], compute_units: 132, speeds: H100_SXM, gb_per_s: 3350.0 },
];

fn product_of(gpu: &Gpu) -> Option<&'static Product> {
    let name = gpu.name.as_deref().unwrap_or_default();
    if let Some(named) = PRODUCTS.iter().find(|product| name.contains(product.word)) {
        return Some(named);
    }
    let chip_id = gpu.chip_id?;
    PRODUCTS.iter().find(|product| product.chip_ids.contains(&chip_id))
}

fn flops(speeds: Speeds, precision: Precision) -> Option<f64> {
    let column = match precision {
        Precision::Bits4 | Precision::Bits6 => 0,
        Precision::Bits8 => 1,
        Precision::Bits16 => 2,
        Precision::Bf16 => 3,
        Precision::Xf32 => 4,
        Precision::Bits32 => 5,
        Precision::Bits64 => 6,
    };
    Some(speeds[column] * 1e12).filter(|speed| *speed > 0.0)
}

/// The published FLOP/s of this very product. A partition has its share of the compute units.
pub fn published(gpu: &Gpu, precision: Precision) -> Option<f64> {
    let product = product_of(gpu)?;
    // Only these have xf32, by instruction or by emulation. The others compute it in f32.
    let has_xf32 = matches!(gpu.arch.generation(), Generation::Cdna3 | Generation::Cdna4)
        || gpu.arch.is_nvidia();
    let precision =
        if precision == Precision::Xf32 && !has_xf32 { Precision::Bits32 } else { precision };
    Some(flops(product.speeds, precision)? * share_of_units(gpu, product))
}

/// The published bytes a second of this very product's memory. A partition is given its even
/// share, which it can pass while the others are idle.
pub fn bandwidth(gpu: &Gpu) -> Option<f64> {
    let product = product_of(gpu)?;
    let share = if has_partitions(&gpu.arch) { share_of_units(gpu, product) } else { 1.0 };
    Some(product.gb_per_s * 1e9 * share)
}

fn has_partitions(arch: &Arch) -> bool {
    matches!(arch.generation(), Generation::Cdna3 | Generation::Cdna4)
}

fn share_of_units(gpu: &Gpu, product: &Product) -> f64 {
    f64::from(gpu.compute_units.unwrap_or(product.compute_units)) / f64::from(product.compute_units)
}

/// The FLOP/s that nothing on this GPU can pass. With no GPU, that of any of the architecture.
pub fn limit(arch: &Arch, gpu: Option<&Gpu>, precision: Precision) -> Option<f64> {
    let product = fastest_product(arch)?;
    // Another card with fewer compute units may be clocked above its published speed.
    let partition = gpu.filter(|_| has_partitions(arch));
    let share = partition.map_or(1.0, |gpu| share_of_units(gpu, product));
    Some(flops(product.speeds, precision)? * share)
}

/// The FLOP/s of the fastest product of this architecture.
pub fn best_of(arch: &Arch, precision: Precision) -> Option<f64> {
    limit(arch, None, precision)
}

/// The bytes a second of the same product.
pub fn usual_bandwidth(arch: &Arch) -> Option<f64> {
    Some(fastest_product(arch)?.gb_per_s * 1e9)
}

fn fastest_product(arch: &Arch) -> Option<&'static Product> {
    let word = match arch.generation() {
        Generation::Cdna1 => "MI100",
        Generation::Cdna2 => "MI250",
        Generation::Cdna3 => "MI300X",
        Generation::Cdna4 => "MI355X",
        Generation::Rdna3 => "7900 XTX",
        Generation::Rdna4 => "9070 XT",
        Generation::Gfx1250 | Generation::Other => return None,
    };
    PRODUCTS.iter().find(|product| product.word == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gpu(arch: &str, name: &str, chip: &str, units: u32) -> Gpu {
        let listing = format!(
            "\nAgent 2\nName: {arch}\nMarketing Name: {name}\nDevice Type: GPU\nChip ID: {chip}\nCompute Unit: {units}"
        );
        super::super::rocminfo::parse(&listing).unwrap().remove(0)
    }

    fn teraflops(flops: Option<f64>) -> f64 {
        (flops.unwrap() / 1e11).round() / 10.0
    }

    #[test]
    fn a_product_is_known_by_its_name_or_its_chip() {
        let mi100 = gpu("gfx908", "AMD Instinct MI100", "0(0x0)", 120);
        assert_eq!(teraflops(published(&mi100, Precision::Bits16)), 184.6);
        assert_eq!(teraflops(published(&mi100, Precision::Bf16)), 92.3);
        let mi355x = gpu("gfx950", "AMD Radeon Graphics", "30115(0x75a3)", 256);
        assert_eq!(teraflops(published(&mi355x, Precision::Bf16)), 2516.6);
        let unknown = gpu("gfx950", "AMD Radeon Graphics", "1(0x1)", 256);
        assert_eq!(published(&unknown, Precision::Bf16), None);
    }

    #[test]
    fn a_partition_has_its_share() {
        let eighth = gpu("gfx942", "", "29857(0x74a1)", 38);
        assert_eq!(teraflops(published(&eighth, Precision::Bits16)), 163.4);
        assert_eq!(teraflops(limit(&eighth.arch, Some(&eighth), Precision::Bits16)), 163.4);
        assert_eq!(teraflops(limit(&eighth.arch, None, Precision::Bits16)), 1307.4);
        assert_eq!(bandwidth(&eighth), Some(5300e9 / 8.0));
    }

    #[test]
    fn an_mi250_has_fewer_units_than_an_mi250x_and_the_same_memory() {
        let mi250 = gpu("gfx90a", "AMD Instinct MI250X/MI250", "29708(0x740c)", 104);
        assert_eq!(teraflops(published(&mi250, Precision::Bits16)), 181.1);
        assert_eq!(teraflops(published(&mi250, Precision::Xf32)), 45.3);
        assert_eq!(bandwidth(&mi250), Some(1638e9));
    }
}
