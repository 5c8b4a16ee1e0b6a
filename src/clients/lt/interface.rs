//! The names and numbers of a library's C interface. hipBLASLt copies cuBLASLt's, call for call.

use crate::problem::matmul::{Activation, ComputeType, DataType, Transpose};

pub struct Interface {
    /// How its functions' names start, and those of its runtime.
    pub prefix: &'static str,
    pub runtime_prefix: &'static str,
    /// The size of the opaque struct that names a solution.
    pub algo_bytes: usize,
    pub transpose: fn(Transpose) -> i32,
    pub compute_type: fn(ComputeType) -> i32,
    pub data_type: fn(DataType) -> Option<i32>,
    /// The layout attributes for the count of a batch and for its stride.
    pub batch_attributes: [i32; 2],
    /// These three take the library's version. `None` is something that it lacks.
    pub attribute: fn(Attribute, u32) -> Option<i32>,
    pub activation: fn(Activation, u32) -> Option<u32>,
    pub alpha_vector_mode: fn(u32) -> i32,
}

/// An attribute of a GEMM's descriptor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Attribute {
    Transpose(Input),
    ComputeInput(Input),
    Scale(Input),
    ScaleMode(Input),
    /// In a library without scale modes, the pointer to a vector of scales.
    ScaleVector(Input),
    ScaleC,
    ScaleD,
    Epilogue,
    Bias,
    BiasType,
    Aux,
    AuxLd,
    AuxStride,
    AuxType,
    AmaxD,
    PointerMode,
    ActivationArgument(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    A = 0,
    B = 1,
}

/// The numbers that both libraries share.
pub mod shared {
    pub const WORKSPACE_PREFERENCE: i32 = 1;
    pub const BLOCK_SCALE_MODE: i32 = 2;
    pub const VECTOR_SCALE_MODE: i32 = 3;
    pub const NO_EPILOGUE: u32 = 1;
    /// These are bits of an epilogue.
    pub const RELU: u32 = 2;
    pub const BIAS: u32 = 4;
    pub const BIAS_GRADIENT: u32 = 16;
    pub const GELU: u32 = 32;
    pub const GELU_GRADIENT: u32 = 64;
    pub const AUX: u32 = 128;
    pub const BIAS_GRADIENT_OF_A: u32 = 256;
    pub const BIAS_GRADIENT_OF_B: u32 = 512;
}

/// The types that have one number in both runtimes.
pub fn shared_data_type(data: DataType) -> Option<i32> {
    Some(match data {
        DataType::F32 => 0,
        DataType::F64 => 1,
        DataType::F16 => 2,
        DataType::I8 => 3,
        DataType::C32 => 4,
        DataType::C64 => 5,
        DataType::I32 => 10,
        DataType::Bf16 => 14,
        DataType::F8 => 28,
        DataType::Bf8 => 29,
        DataType::F6 => 31,
        DataType::Bf6 => 32,
        DataType::F4 => 33,
        DataType::F8Fnuz | DataType::Bf8Fnuz | DataType::I4 => return None,
    })
}
