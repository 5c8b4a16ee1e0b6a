//! What the matrices hold. A GPU's power, and so its speed, depends on the data, so each kind is
//! distributed as in hipblaslt-bench.
//!
//! A short pattern is made on the host and repeated on the GPU. So filling takes no kernel, and the
//! host knows every element without reading one back.

use super::numbers::{self, bits_in, part_of};
use crate::problem::matmul::{DataType, Initialization};

/// A prime times 16, so that no usual leading dimension repeats a row, and every copy is aligned.
const PERIOD: usize = 16 * 4093;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    A(Initialization),
    B(Initialization),
    C(Initialization),
    /// Scales near 1. Each number gives others.
    Factors(u64),
    Bits(u8),
}

pub struct Pattern {
    /// As the type holds them. A complex element takes two.
    pub values: Vec<f64>,
    pub bytes: Vec<u8>,
}

impl Pattern {
    /// Each value is multiplied by `factor` before it is rounded.
    pub fn new(data: DataType, content: Content, factor: f64) -> Self {
        let data = part_of(data);
        let mut random = fastrand::Rng::with_seed(match content {
            Content::A(_) | Content::Bits(_) => 1,
            Content::B(_) => 2,
            Content::C(_) => 3,
            Content::Factors(number) => 4 + number,
        });
        let width = bits_in(data);
        let mut pattern = Self { values: Vec::with_capacity(PERIOD), bytes: Vec::new() };
        // Types of under 8 bits are packed from the lowest bit up.
        let mut pending = 0_u128;
        let mut pending_bits = 0;
        for place in 0..PERIOD {
            let bits = match content {
                Content::Bits(bits) => bits.into(),
                _ => numbers::encode(data, factor * draw(data, content, place, &mut random)),
            };
            pattern.values.push(numbers::decode(data, bits));
            pending |= u128::from(bits) << pending_bits;
            pending_bits += width;
            let whole = pending_bits / 8;
            pattern.bytes.extend_from_slice(&pending.to_le_bytes()[..whole]);
            pending >>= 8 * whole;
            pending_bits %= 8;
        }
        pattern
    }

    pub fn at(&self, place: u64) -> f64 {
        self.values[(place % PERIOD as u64) as usize]
    }
}

fn draw(data: DataType, content: Content, place: usize, random: &mut fastrand::Rng) -> f64 {
    let (Content::A(kind) | Content::B(kind) | Content::C(kind)) = content else {
        let quarters = f64::from(random.u8(2..=6));
        return if numbers::is_integer(data) { (quarters / 2.0).floor() } else { quarters / 4.0 };
    };
    let is_b = matches!(content, Content::B(_));
    let sign = if is_b && random.bool() { -1.0 } else { 1.0 };
    match kind {
        Initialization::Hpl if data == DataType::I8 => 2.0 * random.f64() - 1.0,
        Initialization::Hpl => random.f64() - 0.5,
        Initialization::RandInt => {
            let range = match data {
                DataType::F16 | DataType::Bf16 => -2..=2,
                DataType::I8 => 1..=3,
                _ => 1..=10,
            };
            sign * f64::from(random.i8(range))
        }
        Initialization::TrigFloat => {
            let value = if is_b { (place as f64).cos() } else { (place as f64).sin() };
            if numbers::is_integer(data) { value.trunc() } else { value }
        }
        // Nearly the largest f16, and nearly the least normal one.
        Initialization::Special => match content {
            Content::A(_) => 65280.0,
            Content::B(_) => 255.0 * 2_f64.powi(-22),
            _ => random.u8(1..=10).into(),
        },
        Initialization::Zero => 0.0,
        Initialization::NormDist => {
            (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
        }
        Initialization::Uniform => random.f64(),
        Initialization::UniformLowPrecision => 12.0 * random.f64() - 6.0,
        Initialization::IntegerExact => sign * f64::from(random.u8(0..=2)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::{mean, variance};

    #[test]
    fn hpl_is_even_between_minus_and_plus_a_half() {
        let Pattern { values, bytes } =
            Pattern::new(DataType::F16, Content::A(Initialization::Hpl), 1.0);
        assert!(mean(&values).abs() < 0.01 && (variance(&values) * 12.0 - 1.0).abs() < 0.02);
        assert_eq!(numbers::decode(DataType::F16, numbers::bits_of(&bytes[14..16])), values[7]);
    }

    #[test]
    fn four_six_bit_values_fill_three_bytes() {
        let Pattern { values, bytes } =
            Pattern::new(DataType::F6, Content::B(Initialization::UniformLowPrecision), 1.0);
        assert_eq!(bytes.len(), PERIOD / 4 * 3);
        let packed = numbers::bits_of(&bytes[3..6]);
        let unpacked =
            [0, 6, 12, 18].map(|shift| numbers::decode(DataType::F6, packed >> shift & 63));
        assert_eq!(unpacked, values[4..8]);
    }
}
