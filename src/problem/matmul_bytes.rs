//! The fewest bytes that a GEMM moves to and from memory: each of its matrices once.
//!
//! Vectors, such as a bias, are too small to count.

use super::matmul::{Matmul, Scale};

impl Matmul {
    pub(super) fn least_bytes(&self) -> f64 {
        if self.group.is_some() {
            return self.members().iter().map(Self::least_bytes).sum();
        }
        if self.m == 0 || self.n == 0 {
            return 0.0;
        }
        let [m, n, k, batch] = [self.m, self.n, self.k, self.batch_count].map(|size| size as f64);
        let [stride_a, stride_b, stride_c, stride_d, stride_e] = self.strides();
        // A short stride makes a batch share elements, and a stride of 0 the whole matrix.
        let in_batch = |elements: f64, stride: u64| {
            let new_in_each = elements.min(stride as f64);
            elements + new_in_each * (batch - 1.0)
        };
        let mut bytes = in_batch(m * n, stride_d) * self.d_type.bytes();
        if self.alpha != 0.0 {
            bytes += in_batch(m * k, stride_a) * (self.a_type.bytes() + scale_bytes(self.scale_a));
            bytes += in_batch(k * n, stride_b) * (self.b_type.bytes() + scale_bytes(self.scale_b));
        }
        if self.beta != 0.0 {
            bytes += in_batch(m * n, stride_c) * self.c_type.bytes();
        }
        if self.use_e {
            bytes += in_batch(m * n, stride_e) * self.aux_type.unwrap_or(self.d_type).bytes();
        }
        bytes
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn c_counts_only_with_a_beta_and_a_shared_matrix_only_once() {
        let plain = Matmul { m: 8, n: 4, k: 2, ..Matmul::default() };
        assert_eq!(plain.least_bytes(), 112.0);
        assert_eq!(Matmul { beta: 1.0, ..plain.clone() }.least_bytes(), 176.0);
        let shared = Matmul { batch_count: 3, stride_a: Some(0), any_stride: true, ..plain };
        assert_eq!(shared.least_bytes(), 272.0);
    }
}
