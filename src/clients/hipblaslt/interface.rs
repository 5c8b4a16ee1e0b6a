//! The numbers of hipBLASLt's C interface, from ROCm 6.0 on.

use crate::clients::lt::interface::{Attribute, Interface, shared, shared_data_type};
use crate::problem::matmul::{Activation, ComputeType, DataType, Transpose};

/// The library's own version numbers in each release of ROCm.
const ROCM_6_1: u32 = 700;
const ROCM_6_2: u32 = 800;
const ROCM_6_4: u32 = 1200;
const ROCM_7_0: u32 = 100_000;
const ROCM_7_1: u32 = 100_100;
const ROCM_7_2: u32 = 100_200;
const AFTER_ROCM_7_2: u32 = 100_300;

pub const INTERFACE: Interface = Interface {
    prefix: "hipblasLt",
    runtime_prefix: "hip",
    algo_bytes: 24,
    transpose: |transpose| match transpose {
        Transpose::N => 111,
        Transpose::T => 112,
        Transpose::C => 113,
    },
    compute_type: |compute| match compute {
        ComputeType::F16 => 0,
        ComputeType::F32 => 2,
        ComputeType::FastF16 => 4,
        ComputeType::FastBf16 => 5,
        ComputeType::Xf32 => 6,
        ComputeType::F64 => 7,
        ComputeType::I32 => 9,
    },
    data_type: |data| match data {
        DataType::F8Fnuz => Some(1000),
        DataType::Bf8Fnuz => Some(1001),
        _ => shared_data_type(data),
    },
    batch_attributes: [0, 1],
    attribute,
    activation,
    alpha_vector_mode: |version| if version < ROCM_6_1 { 1 } else { 4 },
};

fn attribute(attribute: Attribute, version: u32) -> Option<i32> {
    let (number, since) = match attribute {
        Attribute::Transpose(input) => (input as i32, 0),
        Attribute::Epilogue => (2, 0),
        Attribute::Bias => (3, 0),
        Attribute::BiasType => (4, 0),
        Attribute::Scale(input) => (5 + input as i32, 0),
        Attribute::ScaleC => (7, 0),
        Attribute::ScaleD => (8, 0),
        Attribute::Aux => (10, 0),
        Attribute::AuxLd => (11, 0),
        Attribute::AuxStride => (12, 0),
        Attribute::PointerMode => (13, 0),
        Attribute::AmaxD => (14, ROCM_6_2),
        Attribute::AuxType => (22, ROCM_7_0),
        Attribute::ScaleMode(input) => (31 + input as i32, ROCM_7_0),
        Attribute::ComputeInput(input) => (100 + input as i32, ROCM_6_2),
        // ROCm 7 gave these two numbers another meaning.
        Attribute::ScaleVector(_) if version >= ROCM_7_0 => return None,
        Attribute::ScaleVector(input) => (102 + input as i32, ROCM_6_4),
        Attribute::ActivationArgument(place) => (102 + place as i32, ROCM_7_1),
    };
    (version >= since).then_some(number)
}

fn activation(activation: Activation, version: u32) -> Option<u32> {
    let (number, since) = match activation {
        Activation::None => (0, 0),
        Activation::Relu => (shared::RELU, 0),
        Activation::Gelu => (shared::GELU, 0),
        Activation::Swish => (1 << 16, ROCM_7_0),
        Activation::Clamp => (1 << 17, ROCM_7_1),
        Activation::Sigmoid if version >= AFTER_ROCM_7_2 => (1 << 10, 0),
        Activation::Sigmoid => (1 << 18, ROCM_7_2),
    };
    (version >= since).then_some(number)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clients::lt::interface::Input;

    #[test]
    fn no_release_gives_one_number_two_meanings() {
        for version in [600, 800, 1201, 100_000, 100_100, 100_202] {
            let vector = attribute(Attribute::ScaleVector(Input::A), version);
            let argument = attribute(Attribute::ActivationArgument(0), version);
            assert_eq!(vector, (version == 1201).then_some(102));
            assert_eq!(argument, (version >= 100_100).then_some(102));
        }
    }
}
