//! NVIDIA's cuBLASLt, which only the built-in client runs.

use super::lt::Builtin;
use super::lt::interface::{Attribute, Interface, shared, shared_data_type};
use super::{About, Family, Program, SharedLibrary};
use crate::problem::matmul::{Activation, ComputeType, SolutionIndex, Transpose};

static BUILTIN: Builtin = Builtin {
    library: Program { name: "libcublasLt.so", family: Family::CuBlasLt, places: &[] },
    interface: &INTERFACE,
};

pub const ABOUT: About = About {
    name: "cublaslt",
    title: "cuBLASLt",
    remedy: "give a CUDA toolkit, a Python environment with PyTorch or the file itself with --build-dir",
    shared_library: Some(SharedLibrary {
        file: "libcublasLt",
        kernel_dirs: &[],
        kernels_variable: None,
        override_variable: None,
    }),
    matmul: Some(|_| &BUILTIN),
    builtin: Some(&BUILTIN),
    ..About::PLAIN
};

const INTERFACE: Interface = Interface {
    prefix: "cublasLt",
    runtime_prefix: "cuda",
    algo_bytes: 64,
    transpose: |transpose| match transpose {
        Transpose::N => 0,
        Transpose::T => 1,
        Transpose::C => 2,
    },
    compute_type: |compute| match compute {
        ComputeType::F16 => 64,
        ComputeType::F32 => 68,
        ComputeType::F64 => 70,
        ComputeType::I32 => 72,
        ComputeType::FastF16 => 74,
        ComputeType::FastBf16 => 75,
        ComputeType::Xf32 => 77,
    },
    data_type: shared_data_type,
    batch_attributes: [5, 6],
    attribute,
    activation: |activation, _| match activation {
        Activation::None => Some(0),
        Activation::Relu => Some(shared::RELU),
        Activation::Gelu => Some(shared::GELU),
        _ => None,
    },
    alpha_vector_mode: |_| 4,
};

fn attribute(attribute: Attribute, version: u32) -> Option<i32> {
    const CUDA_12_8: u32 = 120_800;
    Some(match attribute {
        Attribute::PointerMode => 2,
        Attribute::Transpose(input) => 3 + input as i32,
        Attribute::Epilogue => 7,
        Attribute::Bias => 8,
        Attribute::Aux => 11,
        Attribute::AuxLd => 12,
        Attribute::AuxStride => 13,
        Attribute::Scale(input) => 17 + input as i32,
        Attribute::ScaleC => 19,
        Attribute::ScaleD => 20,
        Attribute::AmaxD => 21,
        Attribute::AuxType => 22,
        Attribute::BiasType => 26,
        Attribute::ScaleMode(input) if version >= CUDA_12_8 => 31 + input as i32,
        _ => return None,
    })
}

/// One of the attributes that make up a solution. Its number is its place in `SETTINGS`.
pub struct Setting {
    name: &'static str,
    pub bytes: usize,
    /// Its part of a packed index. They come to 53, which any reader of JSON keeps exactly.
    bits: u32,
}

pub const SETTINGS: [Setting; 9] = [
    Setting { name: "algo", bytes: 4, bits: 7 },
    Setting { name: "tile", bytes: 4, bits: 10 },
    Setting { name: "splitk", bytes: 4, bits: 10 },
    Setting { name: "reduction", bytes: 4, bits: 3 },
    Setting { name: "swizzle", bytes: 4, bits: 1 },
    Setting { name: "custom", bytes: 4, bits: 7 },
    Setting { name: "stages", bytes: 4, bits: 6 },
    Setting { name: "inner", bytes: 2, bits: 3 },
    Setting { name: "cluster", bytes: 2, bits: 6 },
];
/// The split of K can be a little below zero, so it is packed with this added.
const OFFSETS: [i32; 9] = [0, 0, 16, 0, 0, 0, 0, 0, 0];

/// `None` if a value is too large for its bits. That solution can then only be the default.
pub fn index_of(values: [i32; 9]) -> Option<SolutionIndex> {
    let mut index = 0;
    for ((setting, value), offset) in SETTINGS.iter().zip(values).zip(OFFSETS).rev() {
        let value = SolutionIndex::from(value) + SolutionIndex::from(offset);
        if !(0..1 << setting.bits).contains(&value) {
            return None;
        }
        index = index << setting.bits | value;
    }
    Some(index)
}

pub fn values_of(mut index: SolutionIndex) -> [i32; 9] {
    let mut values = [0; 9];
    for (place, setting) in SETTINGS.iter().enumerate() {
        values[place] = (index & ((1 << setting.bits) - 1)) as i32 - OFFSETS[place];
        index >>= setting.bits;
    }
    values
}

pub fn name_of(values: [i32; 9]) -> String {
    let mut words = Vec::new();
    for (setting, value) in SETTINGS.iter().zip(values) {
        if value != 0 || words.is_empty() {
            words.push(format!("{}{value}", setting.name));
        }
    }
    words.join("_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_gives_back_its_settings() {
        let values = [66, 409, -2, 4, 1, 3, 35, 0, 6];
        let index = index_of(values).unwrap();
        assert_eq!(values_of(index), values);
        assert!(index > 0 && index < 1 << 53);
        assert_eq!(index_of([66, 1024, 1, 0, 0, 0, 0, 0, 0]), None);
        assert_eq!(name_of([0, 23, 1, 0, 0, 0, 35, 0, 0]), "algo0_tile23_splitk1_stages35");
    }
}
