//! The fewest bytes that a GEMM moves to and from memory: each of its matrices once.
//!
//! Vectors, such as a bias, are too small to count.

use super::matmul::{Matmul, Scale};

pub fn moved_by(matmul: &Matmul) -> f64 {
    if matmul.group.is_some() {
        return matmul.members().iter().map(moved_by).sum();
    }
    if matmul.m == 0 || matmul.n == 0 {
        return 0.0;
    }
    let [m, n, k, batch] =
        [matmul.m, matmul.n, matmul.k, matmul.batch_count].map(|size| size as f64);
    let [stride_a, stride_b, stride_c, stride_d, stride_e] = matmul.strides();
    // A short stride makes a batch share elements, and a stride of 0 the whole matrix.
    let in_batch = |elements: f64, stride: u64| {
        let new_in_each = elements.min(stride as f64);
        elements + new_in_each * (batch - 1.0)
    };
    let mut bytes = in_batch(m * n, stride_d) * matmul.d_type.bytes();
    if matmul.alpha != 0.0 {
        bytes += in_batch(m * k, stride_a) * (matmul.a_type.bytes() + scale_bytes(matmul.scale_a));
        bytes += in_batch(k * n, stride_b) * (matmul.b_type.bytes() + scale_bytes(matmul.scale_b));
    }
    if matmul.beta != 0.0 {
        bytes += in_batch(m * n, stride_c) * matmul.c_type.bytes();
    }
    if matmul.use_e {
        bytes += in_batch(m * n, stride_e) * matmul.aux_type.unwrap_or(matmul.d_type).bytes();
    }
    bytes
}

/// What its scales add to each element of an input. Zero points are not counted.
fn scale_bytes(scale: Scale) -> f64 {
    use Scale::*;
    match scale {
        None | Scalar | Vector => 0.0,
        Block | Block32E4m3 | Block32E5m3 | BlockSwizzled => 1.0 / 32.0,
        Block16 | Block16E4m3 | Block16E5m3 => 1.0 / 16.0,
        Group32Bf16 | Group32Bf16Zp | Group32F16 | Group32F16Zp => 2.0 / 32.0,
        Group64Bf16 | Group64Bf16Zp | Group64F16 | Group64F16Zp => 2.0 / 64.0,
        Group128Bf16 | Group128Bf16Zp | Group128F16 | Group128F16Zp => 2.0 / 128.0,
    }
}
