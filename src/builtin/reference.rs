//! Recomputes one element of a GEMM's answer on the host, and says how far a right kernel may be from it.

use super::matrices::{Operand, block_exponent};
use super::numbers::{self, part_of, rounding};
use super::pattern::Pattern;
use crate::problem::matmul::{Activation, ComputeType, DataType, Matmul, Scale, Transpose};

/// A kernel rounds more than once where it splits K, and may truncate where it should round.
const ROUNDINGS: f64 = 4.0;
/// Matrix units add products of 8 bits or fewer with about 14 bits, until they promote the sum.
const NARROW_ACCUMULATION: f64 = 1.0 / 256.0;
/// Kernels approximate the smooth activations.
const ACTIVATION_ERROR: f64 = 2e-3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Element {
    pub row: u64,
    pub column: u64,
    pub batch: u64,
}

pub struct Expected {
    /// Its real and imaginary parts.
    pub value: [f64; 2],
    pub tolerance: f64,
}

pub struct Reference<'a> {
    pub gemm: &'a Matmul,
    /// What each input holds.
    pub pattern: &'a dyn Fn(Operand) -> Option<&'a Pattern>,
}

#[derive(Default)]
struct Product {
    value: [f64; 2],
    /// How large its partial sums get, in any order. Rounding errors are in proportion to it.
    size: f64,
}

impl Reference<'_> {
    pub fn expected(&self, at: Element) -> Expected {
        let gemm = self.gemm;
        let product = self.product(at);
        let alpha = self.factor(Operand::AlphaVector, at.row).unwrap_or(gemm.alpha)
            * self.scale(Operand::ScaleA, gemm.scale_a, gemm.a_type, at.row)
            * self.scale(Operand::ScaleB, gemm.scale_b, gemm.b_type, at.column);
        let beta = gemm.beta * self.factor(Operand::ScaleC, 0).unwrap_or(1.0);
        let c = self.element(Operand::C, gemm.c_type, self.place(2, at));
        let bias = self.factor(Operand::Bias, at.row).filter(|_| !gemm.gradient).unwrap_or(0.0);
        let mut value = [0, 1].map(|part| alpha * product.value[part] + beta * c[part]);
        value[0] += bias;
        let added = (beta * c[0].hypot(c[1])).abs() + bias.abs();
        let mut error = self.product_error() * (alpha * product.size).abs();
        error += self.addition_error() * added;
        if gemm.gradient && gemm.use_e {
            let input = self.factor(Operand::E, self.place(4, at)).unwrap_or(0.0);
            error += ACTIVATION_ERROR * value[0].abs();
            value[0] *= (gelu(input + 1e-4) - gelu(input - 1e-4)) / 2e-4;
        } else if !gemm.gradient {
            let before = value[0];
            value[0] = self.activated(before);
            if !matches!(gemm.activation, Activation::None | Activation::Relu | Activation::Clamp) {
                // No activation's slope is above this.
                error = 1.2 * error + ACTIVATION_ERROR * before.abs().clamp(1.0, 8.0);
            }
        }
        let scale_d = self.factor(Operand::ScaleD, 0).unwrap_or(1.0);
        let value = value.map(|part| part * scale_d);
        Expected { value, tolerance: error * scale_d + self.output_error(value) }
    }

    /// Where an element of C, D or E lies, by that matrix's number.
    pub fn place(&self, matrix: usize, at: Element) -> u64 {
        at.row
            + at.column * self.gemm.leading_dimensions()[matrix]
            + at.batch * self.gemm.strides()[matrix]
    }

    fn product(&self, at: Element) -> Product {
        let gemm = self.gemm;
        let ([lda, ldb, ..], [stride_a, stride_b, ..]) =
            (gemm.leading_dimensions(), gemm.strides());
        let (a_start, a_step) =
            if gemm.trans_a == Transpose::N { (at.row, lda) } else { (at.row * lda, 1) };
        let (b_start, b_step) =
            if gemm.trans_b == Transpose::N { (at.column * ldb, 1) } else { (at.column, ldb) };
        let (Some(of_a), Some(of_b)) = ((self.pattern)(Operand::A), (self.pattern)(Operand::B))
        else {
            return Product::default();
        };
        let [sign_a, sign_b] =
            [gemm.trans_a, gemm.trans_b].map(|own| if own == Transpose::C { -1.0 } else { 1.0 });
        let is_complex = gemm.a_type.is_complex();
        let (mut a, mut b) = (a_start + at.batch * stride_a, b_start + at.batch * stride_b);
        let (mut real, mut imaginary, mut squares, mut largest) = (0.0, 0.0, 0.0, 0.0);
        for _ in 0..gemm.k {
            let mut term;
            if is_complex {
                let (a_imaginary, b_imaginary) =
                    (sign_a * of_a.at(2 * a + 1), sign_b * of_b.at(2 * b + 1));
                term = of_a.at(2 * a) * of_b.at(2 * b) - a_imaginary * b_imaginary;
                let other = of_a.at(2 * a) * b_imaginary + a_imaginary * of_b.at(2 * b);
                (real, imaginary) = (real + term, imaginary + other);
                term = term.hypot(other);
            } else {
                term = of_a.at(a) * of_b.at(b);
                real += term;
            }
            squares += term * term;
            if real * real + imaginary * imaginary > largest {
                largest = real * real + imaginary * imaginary;
            }
            a += a_step;
            b += b_step;
        }
        Product { value: [real, imaginary], size: f64::sqrt(squares) + f64::sqrt(largest) }
    }

    fn element(&self, operand: Operand, data: DataType, place: u64) -> [f64; 2] {
        match (self.pattern)(operand) {
            Some(pattern) if data.is_complex() => {
                [pattern.at(2 * place), pattern.at(2 * place + 1)]
            }
            Some(pattern) => [pattern.at(place), 0.0],
            None => [0.0; 2],
        }
    }

    fn factor(&self, operand: Operand, place: u64) -> Option<f64> {
        Some((self.pattern)(operand)?.at(place))
    }

    fn scale(&self, operand: Operand, scale: Scale, data: DataType, place: u64) -> f64 {
        match scale {
            Scale::None => 1.0,
            Scale::Scalar => self.factor(operand, 0).unwrap_or(1.0),
            Scale::Vector => self.factor(operand, place).unwrap_or(1.0),
            _ => 2_f64.powi(block_exponent(self.gemm, data)),
        }
    }

    fn activated(&self, x: f64) -> f64 {
        let sigmoid = 1.0 / (1.0 + (-x).exp());
        let [low, high] = self.gemm.clamp_limits();
        match self.gemm.activation {
            Activation::None => x,
            Activation::Relu => x.max(0.0),
            Activation::Gelu => gelu(x),
            Activation::Swish => x * sigmoid,
            Activation::Clamp => x.min(high).max(low),
            Activation::Sigmoid => sigmoid,
        }
    }

    /// As a share of the product's size.
    fn product_error(&self) -> f64 {
        let gemm = self.gemm;
        let (accumulator, narrowed) = match gemm.compute() {
            ComputeType::I32 => return 0.0,
            ComputeType::F64 => (DataType::F64, None),
            ComputeType::Xf32 | ComputeType::FastF16 => (DataType::F32, Some(DataType::F16)),
            ComputeType::FastBf16 => (DataType::F32, Some(DataType::Bf16)),
            _ => (DataType::F32, None),
        };
        // Matrix units truncate, so their error can grow with K and not with its root.
        let accumulation = rounding(accumulator) * (32.0 + gemm.k as f64 / 4.0);
        let inputs = [(gemm.a_type, gemm.compute_input_a), (gemm.b_type, gemm.compute_input_b)];
        let mut error = accumulation + self.addition_error();
        for (place, (data, given)) in inputs.into_iter().enumerate() {
            // Unless it is told otherwise, the library narrows the wider of two inputs.
            let multiplied_in = given.or(narrowed).unwrap_or(inputs[1 - place].0);
            if rounding(multiplied_in) > rounding(data) {
                error += ROUNDINGS * rounding(multiplied_in);
            }
            if data.bytes() <= 1.0 {
                error += NARROW_ACCUMULATION / 2.0;
            }
        }
        error
    }

    /// Parts of a sum may be kept in the output's type, unless that has only 8 bits.
    fn addition_error(&self) -> f64 {
        let kept_in = if self.gemm.d_type.bytes() > 1.0 { self.gemm.d_type } else { DataType::F16 };
        if self.gemm.compute() == ComputeType::I32 { 0.0 } else { ROUNDINGS * rounding(kept_in) }
    }

    fn output_error(&self, [real, imaginary]: [f64; 2]) -> f64 {
        let output = part_of(self.gemm.d_type);
        if numbers::is_integer(output) {
            // An epilogue works in f32.
            let is_exact = real.fract() == 0.0 && real.abs() < f64::from(1 << 24);
            return if is_exact { 0.0 } else { 1.0 + real.abs() * 1e-6 };
        }
        // A GPU may flush what is below the least normal value.
        let least_normal = numbers::range(output).0 / (2.0 * rounding(output));
        2.0 * rounding(output) * real.hypot(imaginary) + least_normal
    }
}

impl Expected {
    pub fn allows(&self, data: DataType, got: [f64; 2]) -> bool {
        // Too large a value may become infinite or saturate.
        let largest = numbers::range(part_of(data)).1;
        let least = if numbers::is_integer(data) { -largest - 1.0 } else { -largest };
        let distance =
            |part: usize| got[part].clamp(least, largest) - self.value[part].clamp(least, largest);
        distance(0).hypot(distance(1)) <= self.tolerance
    }
}

fn gelu(x: f64) -> f64 {
    let inner = (2.0 / std::f64::consts::PI).sqrt() * (x + 0.044715 * x.powi(3));
    0.5 * x * (1.0 + inner.tanh())
}
