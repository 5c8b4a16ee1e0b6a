//! How a GEMM's matrices lie in memory: their leading dimensions and strides.

use super::Kind;
use super::matmul::{Matmul, Transpose};

impl Matmul {
    /// Rows and columns, as stored, of A, B, C, D and E.
    pub fn shapes(&self) -> [(u64, u64); 5] {
        let stored = |transpose, rows, columns| match transpose {
            Transpose::N => (rows, columns),
            _ => (columns, rows),
        };
        let a = stored(self.trans_a, self.m, self.k);
        let b = stored(self.trans_b, self.k, self.n);
        [a, b, (self.m, self.n), (self.m, self.n), (self.m, self.n)]
    }

    /// The leading dimensions that the client uses for A, B, C, D and E.
    pub fn leading_dimensions(&self) -> [u64; 5] {
        let given = [self.lda, self.ldb, self.ldc, self.ldd, self.lde];
        let shapes = self.shapes();
        std::array::from_fn(|matrix| given[matrix].unwrap_or(0).max(shapes[matrix].0))
    }

    fn smallest_strides(&self) -> [u64; 5] {
        let leading = self.leading_dimensions();
        let shapes = self.shapes();
        std::array::from_fn(|matrix| leading[matrix].saturating_mul(shapes[matrix].1))
    }

    /// The batch strides that the client uses for A, B, C, D and E.
    pub fn strides(&self) -> [u64; 5] {
        let given = [self.stride_a, self.stride_b, self.stride_c, self.stride_d, self.stride_e];
        let smallest = self.smallest_strides();
        std::array::from_fn(|matrix| match given[matrix] {
            Some(stride) if self.any_stride => stride,
            stride => stride.unwrap_or(0).max(smallest[matrix]),
        })
    }

    /// The client raises what is too small without a word. A 0 asks for the smallest value.
    fn warn_of_raised_values(&self, leading: [u64; 5], strides: [u64; 5]) {
        // A log can hold thousands of GEMMs with the same mistake.
        static WARNED: std::sync::Once = std::sync::Once::new();
        let mut values = vec![("ld", [self.lda, self.ldb, self.ldc, self.ldd, self.lde], leading)];
        if self.batch_count > 1 {
            let given = [self.stride_a, self.stride_b, self.stride_c, self.stride_d, self.stride_e];
            values.push(("stride_", given, strides));
        }
        for (prefix, given, used) in values {
            for (matrix, letter) in "abcde".chars().enumerate() {
                let given = given[matrix].unwrap_or(0);
                let used = used[matrix];
                if given > 0 && given < used {
                    WARNED.call_once(|| {
                        tracing::warn!(
                            "{prefix}{letter}={given} is too small for {}, so {used} is used, as the client \
                             would. The same goes for any other leading dimension or stride that is too small",
                            self.title()
                        );
                    });
                }
            }
        }
    }

    /// Unsets the leading dimensions and strides that the client would choose anyway.
    pub(super) fn settle_layout(&mut self) {
        if !self.use_e {
            (self.lde, self.stride_e, self.aux_type) = (None, None, None);
        }
        let leading = self.leading_dimensions();
        let shapes = self.shapes();
        let smallest = self.smallest_strides();
        let is_strided = self.batch_count > 1 && !self.pointer_batch;
        let strides = if is_strided { self.strides() } else { smallest };
        self.warn_of_raised_values(leading, strides);
        self.any_stride = strides.iter().zip(smallest).any(|(stride, least)| *stride < least);
        [self.lda, self.ldb, self.ldc, self.ldd, self.lde] =
            std::array::from_fn(|matrix| Some(leading[matrix]).filter(|ld| *ld > shapes[matrix].0));
        // With `any_stride` the client no longer fills in the strides that are left out.
        let needed = |matrix: usize| {
            strides[matrix] != smallest[matrix] || self.any_stride && (matrix < 4 || self.use_e)
        };
        [self.stride_a, self.stride_b, self.stride_c, self.stride_d, self.stride_e] =
            std::array::from_fn(|matrix| needed(matrix).then_some(strides[matrix]));
    }

    /// The leading dimension or the stride of this name, also where it is left out.
    pub(super) fn layout_value(&self, name: &str) -> Option<u64> {
        let place = |names: [&str; 5]| names.iter().position(|own| own.eq_ignore_ascii_case(name));
        if let Some(matrix) = place(["lda", "ldb", "ldc", "ldd", "lde"]) {
            return Some(self.leading_dimensions()[matrix]);
        }
        let matrix = place(["stride_a", "stride_b", "stride_c", "stride_d", "stride_e"])?;
        Some(self.strides()[matrix])
    }
}
