//! A real, checked GEMM on the host CPU: what a `cpu` problem's process does.

use std::hint::black_box;
use std::time::Instant;

use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

use crate::clients::command::Line;
use crate::problem::cpu::{Cpu, HostType};
use crate::problem::gemm::Transpose;

/// How many elements of the product are compared with a plain sum in f64.
const CHECKED_ELEMENTS: usize = 256;

/// Sizes, and the steps between the rows and the columns of A and B. All are column-major.
#[derive(Clone, Copy)]
struct Shape {
    m: usize,
    n: usize,
    k: usize,
    a: (usize, usize),
    b: (usize, usize),
}

trait Element: Copy {
    /// The relative size of one rounding.
    const EPSILON: f64;
    fn narrowed(value: f64) -> Self;
    fn widened(self) -> f64;
    fn multiply(shape: Shape, a: &[Self], b: &[Self], c: &mut [Self]);
}

macro_rules! native {
    ($type:ty, $gemm:path) => {
        impl Element for $type {
            const EPSILON: f64 = <$type>::EPSILON as f64;

            fn narrowed(value: f64) -> Self {
                value as Self
            }

            fn widened(self) -> f64 {
                self.into()
            }

            fn multiply(shape: Shape, a: &[Self], b: &[Self], c: &mut [Self]) {
                let Shape { m, n, k, .. } = shape;
                assert_eq!([a.len(), b.len(), c.len()], [m * k, k * n, m * n]);
                let [a_row, a_column, b_row, b_column] =
                    [shape.a.0, shape.a.1, shape.b.0, shape.b.1].map(|step| step as isize);
                // SAFETY: the steps describe dense matrices of the lengths checked above.
                unsafe {
                    $gemm(
                        m,
                        k,
                        n,
                        1.0,
                        a.as_ptr(),
                        a_row,
                        a_column,
                        b.as_ptr(),
                        b_row,
                        b_column,
                        0.0,
                        c.as_mut_ptr(),
                        1,
                        m as isize,
                    );
                }
            }
        }
    };
}

macro_rules! through_f32 {
    ($type:ty) => {
        impl Element for $type {
            const EPSILON: f64 = <$type>::EPSILON.to_f64_const();

            fn narrowed(value: f64) -> Self {
                Self::from_f64(value)
            }

            fn widened(self) -> f64 {
                self.to_f64()
            }

            fn multiply(shape: Shape, a: &[Self], b: &[Self], c: &mut [Self]) {
                let mut product = vec![0.0; c.len()];
                f32::multiply(shape, &a.to_f32_vec(), &b.to_f32_vec(), &mut product);
                c.convert_from_f32_slice(&product);
            }
        }
    };
}

native!(f32, matrixmultiply::sgemm);
native!(f64, matrixmultiply::dgemm);
through_f32!(f16);
through_f32!(bf16);

pub fn measure(problem: &Cpu) -> Line {
    match problem.element {
        HostType::F32 => measure_as::<f32>(problem),
        HostType::F64 => measure_as::<f64>(problem),
        HostType::F16 => measure_as::<f16>(problem),
        HostType::Bf16 => measure_as::<bf16>(problem),
    }
}

fn measure_as<T: Element>(problem: &Cpu) -> Line {
    let [m, n, k] = [problem.m, problem.n, problem.k].map(|size| size as usize);
    let steps = |transpose, rows, columns| match transpose {
        Transpose::N => (1, rows),
        Transpose::T => (columns, 1),
    };
    let shape = Shape { m, n, k, a: steps(problem.trans_a, m, k), b: steps(problem.trans_b, k, n) };
    let mut random = fastrand::Rng::with_seed(1);
    let mut matrix =
        |length| (0..length).map(|_| T::narrowed(random.f64() - 0.5)).collect::<Vec<_>>();
    let a = matrix(m * k);
    let b = matrix(k * n);
    let mut c = matrix(m * n);
    let mut timed_call = |_| {
        let started = Instant::now();
        T::multiply(shape, black_box(&a), black_box(&b), black_box(&mut c));
        started.elapsed().as_nanos() as f64
    };
    let calls = 0..u64::from(problem.cold_iters) + u64::from(problem.iters);
    let ns = calls.map(&mut timed_call).collect::<Vec<_>>().split_off(problem.cold_iters as usize);
    Line { ns, correct: Some(is_product(shape, &a, &b, &c)), ..Line::default() }
}

fn is_product<T: Element>(shape: Shape, a: &[T], b: &[T], c: &[T]) -> bool {
    let mut random = fastrand::Rng::with_seed(2);
    (0..CHECKED_ELEMENTS).all(|_| {
        let row = random.usize(..shape.m);
        let column = random.usize(..shape.n);
        let term = |i: usize| {
            a[row * shape.a.0 + i * shape.a.1].widened()
                * b[i * shape.b.0 + column * shape.b.1].widened()
        };
        let (sum, magnitude) = (0..shape.k)
            .map(term)
            .fold((0.0, 0.0), |(sum, size), term| (sum + term, size + term.abs()));
        // Rounding while summing, which is done in 32 bits or more, then once to the element type.
        let summing =
            T::EPSILON.min(f32::EPSILON.into()) * magnitude * ((shape.k as f64).sqrt() + 2.0);
        let storing = T::EPSILON * (sum.abs() + f16::MIN_POSITIVE.to_f64());
        (c[row + column * shape.m].widened() - sum).abs() <= summing + storing
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_check_tells_a_product_from_its_transpose() {
        let shape = Shape { m: 2, n: 2, k: 2, a: (1, 2), b: (1, 2) };
        let a = [1.0_f32, 3.0, 2.0, 4.0];
        let b = [5.0, 7.0, 6.0, 8.0];
        let mut c = [0.0; 4];
        f32::multiply(shape, &a, &b, &mut c);
        assert_eq!(c, [19.0, 43.0, 22.0, 50.0]);
        assert!(is_product(shape, &a, &b, &c));
        assert!(!is_product(shape, &a, &b, &[19.0, 22.0, 43.0, 50.0]));
    }
}
