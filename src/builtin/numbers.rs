//! How each type holds a number.

use half::{bf16, f16};

use crate::problem::matmul::DataType;

/// A float of 8 bits or fewer.
struct Small {
    mantissa_bits: u32,
    bias: i32,
    /// The bits of its largest finite value.
    largest: u64,
}

fn small(data: DataType) -> Option<Small> {
    let (mantissa_bits, bias, largest) = match data {
        DataType::F8 => (3, 7, 0x7e),
        DataType::Bf8 => (2, 15, 0x7b),
        DataType::F8Fnuz => (3, 8, 0x7f),
        DataType::Bf8Fnuz => (2, 16, 0x7f),
        DataType::F6 => (3, 1, 0x1f),
        DataType::Bf6 => (2, 3, 0x1f),
        DataType::F4 => (1, 1, 0x7),
        _ => return None,
    };
    Some(Small { mantissa_bits, bias, largest })
}

impl Small {
    fn magnitude(&self, bits: u64) -> f64 {
        let exponent = (bits >> self.mantissa_bits) as i32;
        let fraction = bits & ((1 << self.mantissa_bits) - 1);
        let whole = if exponent == 0 { 0 } else { 1 << self.mantissa_bits };
        (whole + fraction) as f64
            * 2_f64.powi(exponent.max(1) - self.bias - self.mantissa_bits as i32)
    }

    /// The bits of the nearest magnitude, and of the even one in a tie.
    fn nearest(&self, magnitude: f64) -> u64 {
        let exponent = (magnitude.log2().floor() as i32).max(1 - self.bias);
        let steps =
            (magnitude / 2_f64.powi(exponent - self.mantissa_bits as i32)).round_ties_even();
        let below = ((exponent + self.bias - 1) as u64) << self.mantissa_bits;
        (below + steps as u64).min(self.largest)
    }
}

/// The type of each of a complex number's two parts. Any other is its own.
pub fn part_of(data: DataType) -> DataType {
    match data {
        DataType::C32 => DataType::F32,
        DataType::C64 => DataType::F64,
        _ => data,
    }
}

pub fn bits_in(data: DataType) -> usize {
    (data.bytes() * 8.0) as usize
}

/// The nearest value. The narrow types and the integers saturate.
pub fn encode(data: DataType, value: f64) -> u64 {
    if let Some(small) = small(data) {
        let magnitude = small.nearest(value.abs());
        // In the fnuz types, the bits of -0 are NaN.
        return magnitude | u64::from(value < 0.0 && magnitude > 0) << (bits_in(data) - 1);
    }
    match data {
        DataType::F64 => value.to_bits(),
        DataType::F16 => f16::from_f64(value).to_bits().into(),
        DataType::Bf16 => bf16::from_f64(value).to_bits().into(),
        DataType::I8 => (value.round_ties_even() as i8).cast_unsigned().into(),
        DataType::I32 => (value.round_ties_even() as i32).cast_unsigned().into(),
        _ => (value as f32).to_bits().into(),
    }
}

pub fn decode(data: DataType, bits: u64) -> f64 {
    if let Some(small) = small(data) {
        let sign_bit = 1 << (bits_in(data) - 1);
        let sign = if bits & sign_bit == 0 { 1.0 } else { -1.0 };
        return match (data, bits & !sign_bit) {
            (DataType::F8Fnuz | DataType::Bf8Fnuz, 0) if sign < 0.0 => f64::NAN,
            (DataType::Bf8, 0x7c) => sign * f64::INFINITY,
            (_, magnitude) if magnitude > small.largest => f64::NAN,
            (_, magnitude) => sign * small.magnitude(magnitude),
        };
    }
    match data {
        DataType::F64 => f64::from_bits(bits),
        DataType::F16 => f16::from_bits(bits as u16).into(),
        DataType::Bf16 => bf16::from_bits(bits as u16).into(),
        DataType::I8 => (bits as i8).into(),
        DataType::I32 => (bits as i32).into(),
        _ => f32::from_bits(bits as u32).into(),
    }
}

pub fn bits_of(bytes: &[u8]) -> u64 {
    let mut padded = [0; 8];
    padded[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(padded)
}

pub fn is_integer(data: DataType) -> bool {
    matches!(data, DataType::I8 | DataType::I32)
}

/// The most by which rounding to this type changes a number, as a share of it.
pub fn rounding(data: DataType) -> f64 {
    let mantissa_bits = match part_of(data) {
        DataType::I8 | DataType::I32 => return 0.0,
        DataType::F64 => 52,
        DataType::F16 => 10,
        DataType::Bf16 => 7,
        other => small(other).map_or(23, |small| small.mantissa_bits as i32),
    };
    2_f64.powi(-mantissa_bits - 1)
}

/// Its least value above 0, and its largest finite one.
pub fn range(data: DataType) -> (f64, f64) {
    let largest = match data {
        DataType::I8 => 127.0,
        DataType::I32 => i32::MAX.into(),
        DataType::F64 => f64::MAX,
        DataType::F16 => f16::MAX.into(),
        DataType::Bf16 => bf16::MAX.into(),
        _ => small(data).map_or(f32::MAX.into(), |small| small.magnitude(small.largest)),
    };
    (decode(data, 1), largest)
}

#[cfg(test)]
mod tests {
    use super::*;
    use DataType::*;

    #[test]
    fn the_narrow_types_have_their_published_ranges() {
        assert_eq!(range(F8), (2_f64.powi(-9), 448.0));
        assert_eq!(range(Bf8), (2_f64.powi(-16), 57344.0));
        assert_eq!(range(F8Fnuz), (2_f64.powi(-10), 240.0));
        assert_eq!(range(Bf8Fnuz), (2_f64.powi(-17), 57344.0));
        assert_eq!([range(F6), range(Bf6), range(F4)], [(0.125, 7.5), (0.0625, 28.0), (0.5, 6.0)]);
    }

    #[test]
    fn every_narrow_value_is_encoded_as_itself_and_others_as_the_nearest() {
        for data in [F8, Bf8, F8Fnuz, Bf8Fnuz, F6, Bf6, F4] {
            for bits in 0..1 << bits_in(data) {
                let value = decode(data, bits);
                if value.is_finite() && value != 0.0 {
                    assert_eq!(encode(data, value), bits, "{data} {value}");
                    assert_eq!(encode(data, value * 1.02), bits, "{data} {value}");
                }
            }
            assert_eq!(decode(data, encode(data, -1e-9)), 0.0);
            assert_eq!(decode(data, encode(data, 1e9)), range(data).1);
        }
    }
}
