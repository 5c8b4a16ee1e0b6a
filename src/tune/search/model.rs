//! A Gaussian process over encoded candidates, with a Matérn 5/2 kernel and a length for each field.

use statrs::distribution::{Continuous, ContinuousCDF, Normal};

use crate::stats::{mean, variance};

/// The noise of a measurement, as a share of the variance of all.
const NUGGET: f64 = 0.003;
/// The typical length, in whole ranges of a field, and how far its logarithm may stray.
const USUAL_LENGTH: f64 = 0.4;
const LENGTH_SPREAD: f64 = 0.3;
/// Keeps the choice of a candidate quick however many fields there are.
const MOST_FITS: usize = 24;

#[derive(Clone)]
pub struct Kernel {
    pub ordered: Vec<bool>,
    /// One over each field's length.
    scales: Vec<f64>,
}

impl Kernel {
    pub fn new(ordered: Vec<bool>) -> Self {
        Self { scales: vec![1.0 / USUAL_LENGTH; ordered.len()], ordered }
    }

    /// The covariance of `input` with each of the first `count` points, whose values `columns` holds
    /// a field at a time. Whole columns let the compiler use vector instructions.
    fn against(&self, input: &[f64], columns: &[Vec<f64>], count: usize) -> Vec<f64> {
        let mut row = vec![0.0; count];
        for (((own, column), scale), ordered) in
            input.iter().zip(columns).zip(&self.scales).zip(&self.ordered)
        {
            let pairs = row.iter_mut().zip(column);
            if *ordered {
                pairs.for_each(|(sum, other)| *sum += ((own - other) * scale).powi(2));
            } else {
                let apart = (0.5 * scale).powi(2);
                pairs.for_each(|(sum, other)| *sum += if own == other { 0.0 } else { apart });
            }
        }
        row.iter_mut().for_each(|sum| *sum = (5.0 * *sum).sqrt());
        row.iter_mut().for_each(|r| *r = (1.0 + *r + *r * *r / 3.0) * (-*r).exp());
        row
    }
}

pub struct Model {
    kernel: Kernel,
    /// The inputs, a field at a time.
    columns: Vec<Vec<f64>>,
    /// The rows of the Cholesky factor of the covariance.
    factor: Vec<Vec<f64>>,
    /// The outputs, standardised and solved through the factor.
    solved: Vec<f64>,
    centre: f64,
    spread: f64,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    // Four sums at once, which the compiler may not make of one.
    let length = a.len().min(b.len());
    let (a, a_rest) = a[..length].as_chunks::<4>();
    let (b, b_rest) = b[..length].as_chunks::<4>();
    let sums = a
        .iter()
        .zip(b)
        .fold([0.0; 4], |sums, (a, b)| std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]));
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

fn solve(factor: &[Vec<f64>], mut values: Vec<f64>) -> Vec<f64> {
    for (at, row) in factor.iter().enumerate() {
        values[at] = (values[at] - dot(row, &values[..at])) / row[at];
    }
    values
}

impl Model {
    pub fn new(kernel: Kernel, points: &[(&[f64], f64)]) -> Self {
        let (inputs, outputs): (Vec<_>, Vec<_>) = points.iter().copied().unzip();
        let centre = mean(&outputs);
        let spread = variance(&outputs).sqrt().max(1e-12);
        let column = |field: usize| inputs.iter().map(|input| input[field]).collect();
        let columns: Vec<Vec<f64>> = (0..kernel.scales.len()).map(column).collect();
        let mut factor: Vec<Vec<f64>> = Vec::new();
        for input in &inputs {
            let mut row = solve(&factor, kernel.against(input, &columns, factor.len()));
            row.push((1.0 + NUGGET - dot(&row, &row)).max(NUGGET).sqrt());
            factor.push(row);
        }
        let solved =
            solve(&factor, outputs.iter().map(|output| (output - centre) / spread).collect());
        Self { kernel, columns, factor, solved, centre, spread }
    }

    /// With the lengths that explain the points best, found a field at a time.
    pub fn fit(kernel: Kernel, points: &[(&[f64], f64)]) -> Self {
        let fields = kernel.scales.len();
        let mut best = Self::new(kernel, points);
        let moves =
            [2.0, 1.5].into_iter().flat_map(|factor| (0..fields).map(move |field| (field, factor)));
        for (field, factor) in moves.take(MOST_FITS / 2) {
            for factor in [1.0 / factor, factor] {
                let mut kernel = best.kernel.clone();
                kernel.scales[field] *= factor;
                let other = Self::new(kernel, points);
                if other.evidence() > best.evidence() {
                    best = other;
                    break;
                }
            }
        }
        best
    }

    /// The variance of the process that fits best, in standardised outputs.
    fn amplitude(&self) -> f64 {
        (dot(&self.solved, &self.solved) / self.solved.len() as f64).max(1e-12)
    }

    /// The logarithm of the posterior density of the lengths, less a constant.
    fn evidence(&self) -> f64 {
        let volume: f64 = self.factor.iter().enumerate().map(|(index, row)| row[index].ln()).sum();
        let strain: f64 = self
            .kernel
            .scales
            .iter()
            .map(|scale| ((scale * USUAL_LENGTH).ln() / LENGTH_SPREAD).powi(2))
            .sum();
        -0.5 * (self.solved.len() as f64 * self.amplitude().ln() + strain) - volume
    }

    /// The mean and the standard deviation at a point.
    fn predict(&self, input: &[f64]) -> (f64, f64) {
        let weights =
            solve(&self.factor, self.kernel.against(input, &self.columns, self.factor.len()));
        let deviation = ((1.0 - dot(&weights, &weights)).max(1e-12) * self.amplitude()).sqrt();
        (self.centre + self.spread * dot(&weights, &self.solved), self.spread * deviation)
    }

    pub fn expected_gain(&self, input: &[f64], over: f64) -> f64 {
        let (mean, deviation) = self.predict(input);
        let z = (mean - over) / deviation;
        deviation * (z * Normal::standard().cdf(z) + Normal::standard().pdf(z))
    }

    pub fn chance_above(&self, input: &[f64], level: f64) -> f64 {
        let (mean, deviation) = self.predict(input);
        Normal::standard().cdf((mean - level) / deviation)
    }

    /// Each field's share in how much the prediction moves when one field takes another point's value.
    pub fn importance(&self) -> Vec<f64> {
        let count = self.factor.len();
        let mut moves = vec![0.0; self.columns.len()];
        for index in 0..count {
            let input: Vec<f64> = self.columns.iter().map(|column| column[index]).collect();
            let (unmoved, _) = self.predict(&input);
            for (field, column) in self.columns.iter().enumerate() {
                let mut other = input.clone();
                other[field] = column[(index + count / 2) % count];
                moves[field] += (self.predict(&other).0 - unmoved).powi(2);
            }
        }
        let total = moves.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        moves.iter().map(|moved| moved / total).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A rising line over the first half of one field, whatever a second field is.
    fn line() -> Model {
        let inputs =
            Vec::from_iter((0..12).map(|at| [f64::from(at / 2) / 10.0, f64::from(at % 2)]));
        let points = Vec::from_iter(inputs.iter().map(|input| (&input[..], 10.0 * input[0])));
        Model::fit(Kernel::new(vec![true, true]), &points)
    }

    #[test]
    fn it_is_right_between_its_points_and_unsure_far_from_them() {
        let (between, near_doubt) = line().predict(&[0.25, 0.0]);
        let (_, far_doubt) = line().predict(&[1.0, 0.0]);
        assert!((between - 2.5).abs() < 0.1, "{between}");
        assert!(far_doubt > 5.0 * near_doubt, "{far_doubt} and {near_doubt}");
    }

    #[test]
    fn it_expects_a_gain_only_beyond_its_best_point() {
        assert!(line().expected_gain(&[0.1, 0.0], 5.0) < 1e-6);
        assert!(line().expected_gain(&[0.6, 0.0], 5.0) > 0.1);
    }
}
