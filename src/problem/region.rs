//! A box in the space of a GEMM's sizes, and the class of GEMMs that it is a box of.

use serde::{Deserialize, Serialize};

use super::matmul::{Activation, ComputeType, Matmul, Scale};
use super::{Kind, Problem};

/// m, n, k and the batch count.
pub type Sizes = [u64; 4];
/// Nothing is asked past this, so a region that reaches it has no upper edge.
pub const LARGEST_SIZE: u64 = 1 << 16;
const NAMES: [&str; 4] = ["m", "n", "k", "batch"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    pub low: Sizes,
    pub high: Sizes,
}

impl Region {
    pub fn at(sizes: Sizes) -> Self {
        Self { low: sizes, high: sizes }
    }

    pub fn around(points: impl IntoIterator<Item = Sizes>) -> Option<Self> {
        let mut points = points.into_iter();
        let mut region = Self::at(points.next()?);
        for point in points {
            region.include(point);
        }
        Some(region)
    }

    pub fn include(&mut self, point: Sizes) {
        for (axis, size) in point.into_iter().enumerate() {
            self.low[axis] = self.low[axis].min(size);
            self.high[axis] = self.high[axis].max(size);
        }
    }
}

/// Such as `m from 2048, n from 700 to 900`. It leaves out a size that can be anything.
impl std::fmt::Display for Region {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut words = Vec::new();
        for (axis, name) in NAMES.into_iter().enumerate() {
            let is_batch = axis == 3;
            match (self.low[axis], self.high[axis]) {
                (1, _) if is_batch => {}
                (low, high) if low == high => words.push(format!("{name}={low}")),
                (1, LARGEST_SIZE..) => {}
                (1, high) => words.push(format!("{name} up to {high}")),
                (low, LARGEST_SIZE..) => words.push(format!("{name} from {low}")),
                (low, high) => words.push(format!("{name} from {low} to {high}")),
            }
        }
        f.write_str(&if words.is_empty() { "any size".to_owned() } else { words.join(", ") })
    }
}

impl Matmul {
    pub fn sizes(&self) -> Sizes {
        [self.m, self.n, self.k, self.batch_count]
    }

    /// The same GEMM at other sizes, with the counts that perfctl would choose for it.
    pub fn at(&self, [m, n, k, batch_count]: Sizes) -> anyhow::Result<Problem> {
        let mut matmul = Self { m, n, k, batch_count, ..self.clone() };
        matmul.choose_counts();
        Problem::new(matmul, Vec::new())
    }

    /// All but its sizes that decides which kernels can run it.
    pub fn class(&self) -> String {
        let mut class = self.types_and_layout();
        let is_usual =
            matches!(self.compute(), ComputeType::F32 | ComputeType::F64 | ComputeType::I32);
        for (is_there, word) in [
            (!is_usual, self.compute().word().trim_end_matches("_r")),
            (self.scale_a != Scale::None, &format!("{} scales", self.scale_a)),
            (self.bias, "bias"),
            (self.activation != Activation::None, self.activation.word()),
            (self.use_e, "aux"),
            (self.gradient, "gradient"),
            (self.amax_d, "amax"),
        ] {
            if is_there {
                class += &format!(" +{word}");
            }
        }
        class
    }
}

/// A size from 1 or more to `most`, with each doubling as likely as any other. Most real sizes are
/// multiples of 8 or of 64, and libraries have special kernels for those.
pub fn random_size(random: &mut fastrand::Rng, least: u64, most: u64) -> u64 {
    let size = (least as f64 * (most as f64 / least as f64).powf(random.f64())).round() as u64;
    let step = [1, 8, 64, 64][random.usize(..4)];
    if size >= 2 * step { size / step * step } else { size }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_names_only_its_edges() {
        let region = Region { low: [2048, 700, 1, 1], high: [LARGEST_SIZE, 900, LARGEST_SIZE, 8] };
        assert_eq!(region.to_string(), "m from 2048, n from 700 to 900");
        assert_eq!(Region::at([8, 1, 2, 3]).to_string(), "m=8, n=1, k=2, batch=3");
    }
}
