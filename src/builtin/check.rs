//! Checks a GEMM's answer at a cost that grows with its data, and not with its arithmetic.
//!
//! D is filled with a poison before the call. Afterwards none of it may be poison or NaN, what lies
//! between and after its columns must still be poison, and a sample is recomputed.

use super::ffi::{Address, Reply, Runtime};
use super::matrices::{GUARD_BYTES, Matrices, Operand};
use super::numbers::{self, bits_of, part_of};
use super::reference::{Element, Reference};
use crate::clients::lt::protocol::Checked;
use crate::problem::matmul::{DataType, Matmul};

const CHUNK_BYTES: usize = 8 << 20;
/// The sample has about this many products in all, within these limits on its elements.
const SAMPLED_PRODUCTS: u64 = 1 << 19;
const FEWEST_SAMPLED: u64 = 48;
const MOST_SAMPLED: u64 = 256;
/// A brief check reads this much of the end of D, where the last columns are, and samples so many.
const BRIEF_BYTES: usize = 256 << 10;
const BRIEF_SAMPLED: u64 = 18;
/// An integer that looks like the poison may be right, so this many from each end are recomputed.
const MOST_SUSPECTS: usize = 64;

pub struct Check<'a> {
    pub runtime: &'a Runtime,
    pub matrices: &'a Matrices,
    pub gemm: &'a Matmul,
    pub is_brief: bool,
}

/// A byte that makes a NaN of a float, and an unlikely value of an integer.
fn poison(data: DataType) -> u8 {
    match data {
        DataType::F8Fnuz | DataType::Bf8Fnuz => 0x80,
        DataType::I8 | DataType::I32 => 0x55,
        _ => 0xff,
    }
}

impl Check<'_> {
    pub fn run(&self, launch: impl FnOnce() -> Reply<()>) -> Reply<Checked> {
        let gemm = self.gemm;
        let [stride, columns] = [gemm.strides()[3], gemm.leading_dimensions()[3] * gemm.n];
        if gemm.batch_count > 1 && stride < columns {
            return Ok(Checked::Undefined);
        }
        let bytes = self.matrices.bytes(Operand::D);
        let kept = if self.is_poisoned() { 0 } else { bytes };
        self.runtime.set(self.output() + kept, poison(gemm.d_type), bytes + GUARD_BYTES - kept)?;
        self.runtime.wait()?;
        launch()?;
        self.runtime.wait()?;
        let mut suspects = Vec::new();
        let fault = match self.scan(&mut suspects)? {
            None => self.recompute(self.sample().into_iter().chain(suspects))?,
            fault => fault,
        };
        Ok(fault.map_or(Checked::Right, |fault| Checked::Wrong(format!("wrong answer: {fault}"))))
    }

    /// Not where D is also the C that is read.
    fn is_poisoned(&self) -> bool {
        !self.gemm.c_equal_d || self.gemm.beta == 0.0
    }

    fn output(&self) -> Address {
        self.matrices.address(Operand::D)
    }

    fn scan(&self, suspects: &mut Vec<Element>) -> Reply<Option<String>> {
        let gemm = self.gemm;
        let bytes = self.matrices.bytes(Operand::D);
        let element_bytes = gemm.d_type.bytes() as usize;
        let is_dense = (gemm.m * gemm.n * gemm.batch_count) as usize * element_bytes == bytes;
        let first = if self.is_brief { bytes.saturating_sub(BRIEF_BYTES) } else { 0 };
        let mut buffer = vec![0; CHUNK_BYTES.min(bytes - first)];
        for start in (first..bytes).step_by(CHUNK_BYTES) {
            let chunk = &mut buffer[..CHUNK_BYTES.min(bytes - start)];
            self.runtime.read(self.output() + start, chunk)?;
            if (!is_dense || may_have_nan_or_poison(part_of(gemm.d_type), chunk))
                && let Some(fault) = self.first_fault(start, chunk, suspects)
            {
                return Ok(Some(fault));
            }
        }
        let mut guard = [0; GUARD_BYTES];
        self.runtime.read(self.output() + bytes, &mut guard)?;
        let is_touched = guard != [poison(gemm.d_type); GUARD_BYTES];
        Ok(is_touched.then(|| "the kernel wrote past the end of D".to_owned()))
    }

    /// `start` is the chunk's offset in D. It goes a column, or a gap after one, at a time.
    fn first_fault(
        &self,
        start: usize,
        chunk: &[u8],
        suspects: &mut Vec<Element>,
    ) -> Option<String> {
        let gemm = self.gemm;
        let data = part_of(gemm.d_type);
        let (element_bytes, part_bytes) = (gemm.d_type.bytes() as usize, data.bytes() as usize);
        let (ld, stride) = (gemm.leading_dimensions()[3], gemm.strides()[3]);
        let is_poison = |bytes: &[u8]| bytes.iter().all(|byte| *byte == poison(data));
        let mut done = 0;
        while done < chunk.len() {
            let place = ((start + done) / element_bytes) as u64;
            let first = Element {
                row: place % stride % ld,
                column: place % stride / ld,
                batch: place / stride,
            };
            let is_gap = first.row >= gemm.m || first.column >= gemm.n;
            let elements = if is_gap {
                (ld - first.row).min(stride - place % stride)
            } else {
                gemm.m - first.row
            };
            let run = &chunk[done..chunk.len().min(done + elements as usize * element_bytes)];
            done += run.len();
            if is_gap && self.is_poisoned() && !is_poison(run) {
                return Some(format!("the kernel wrote outside D, after {}", self.name(first)));
            }
            if is_gap || !may_have_nan_or_poison(data, run) {
                continue;
            }
            for (offset, part) in run.chunks(part_bytes).enumerate() {
                let at = Element {
                    row: first.row + (offset * part_bytes / element_bytes) as u64,
                    ..first
                };
                if numbers::decode(data, bits_of(part)).is_nan() {
                    let what = if is_poison(part) { "was not written" } else { "is NaN" };
                    return Some(format!("{} {what}", self.name(at)));
                } else if is_poison(part) {
                    if suspects.len() == 2 * MOST_SUSPECTS {
                        suspects.remove(MOST_SUSPECTS);
                    }
                    suspects.push(at);
                }
            }
        }
        None
    }

    /// The corners of the first and the last batch, and then elements on each edge and within.
    fn sample(&self) -> Vec<Element> {
        let gemm = self.gemm;
        let [last_row, last_column, last_batch] =
            [gemm.m, gemm.n, gemm.batch_count].map(|count| count - 1);
        let mut random = fastrand::Rng::with_seed(gemm.m ^ gemm.n << 20 ^ gemm.k << 40);
        let mut sample = Vec::new();
        let usual = (SAMPLED_PRODUCTS / gemm.k).clamp(FEWEST_SAMPLED, MOST_SAMPLED);
        for number in 0..if self.is_brief { BRIEF_SAMPLED } else { usual } {
            let end = |bit: u64, last: u64| if number & bit == 0 { last } else { 0 };
            let any = Element {
                row: random.u64(..=last_row),
                column: random.u64(..=last_column),
                batch: random.u64(..=last_batch),
            };
            let at = match number % 8 {
                _ if number < 8 => Element {
                    row: end(1, last_row),
                    column: end(2, last_column),
                    batch: end(4, last_batch),
                },
                0 => Element { row: end(8, last_row), ..any },
                1 => Element { column: end(8, last_column), ..any },
                2 => Element { batch: last_batch, ..any },
                _ => any,
            };
            if !sample.contains(&at) {
                sample.push(at);
            }
        }
        sample
    }

    fn recompute(&self, sample: impl Iterator<Item = Element>) -> Reply<Option<String>> {
        let data = self.gemm.d_type;
        let pattern = |operand| self.matrices.pattern(operand);
        let reference = Reference { gemm: self.gemm, pattern: &pattern };
        let mut bytes = vec![0; data.bytes() as usize];
        for at in sample {
            self.runtime
                .read(self.output() + reference.place(3, at) as usize * bytes.len(), &mut bytes)?;
            let mut got = [0.0; 2];
            for (value, part) in got.iter_mut().zip(bytes.chunks(part_of(data).bytes() as usize)) {
                *value = numbers::decode(part_of(data), bits_of(part));
            }
            let expected = reference.expected(at);
            if !expected.allows(data, got) {
                let [got, expected] = [got, expected.value].map(|[real, imaginary]| {
                    if data.is_complex() {
                        format!("{}{:+}i", real as f32, imaginary as f32)
                    } else {
                        (real as f32).to_string()
                    }
                });
                return Ok(Some(format!("{} is {got}, and should be {expected}", self.name(at))));
            }
        }
        Ok(None)
    }

    fn name(&self, Element { row, column, batch }: Element) -> String {
        let batch =
            if self.gemm.batch_count > 1 { format!(" of batch {batch}") } else { String::new() };
        format!("D[{row}, {column}]{batch}")
    }
}

/// Never wrongly false. It tests 16 bytes at a time, since D can have gigabytes.
fn may_have_nan_or_poison(data: DataType, bytes: &[u8]) -> bool {
    // A float is NaN if its bits without the sign are above these.
    let most_bits: u128 = match data {
        DataType::F64 => f64::INFINITY.to_bits().into(),
        DataType::F32 => f32::INFINITY.to_bits().into(),
        DataType::F16 => 0x7c00,
        DataType::Bf16 => 0x7f80,
        DataType::F8 => 0x7e,
        DataType::Bf8 => 0x7c,
        _ => {
            return memchr::memmem::find(bytes, &vec![poison(data); data.bytes() as usize])
                .is_some();
        }
    };
    let width = numbers::bits_in(data);
    let ones = u128::MAX / ((1 << width) - 1);
    let signs = ones << (width - 1);
    // Adding this to a magnitude carries into the sign only if it is above the most.
    let (magnitudes, addend) = (!signs, !signs - ones * most_bits);
    let (words, rest) = bytes.as_chunks::<16>();
    let mut last = [0; 16];
    last[..rest.len()].copy_from_slice(rest);
    let mut carries = (u128::from_le_bytes(last) & magnitudes) + addend;
    for word in words {
        carries |= (u128::from_le_bytes(*word) & magnitudes) + addend;
    }
    carries & signs != 0
}

#[cfg(test)]
mod tests {
    use super::*;
    use DataType::*;

    #[test]
    fn the_quick_test_sees_exactly_the_nans_wherever_they_lie() {
        let mut random = fastrand::Rng::with_seed(1);
        for data in [F64, F32, F16, Bf16, F8, Bf8, F8Fnuz, Bf8Fnuz] {
            let size = data.bytes() as usize;
            assert!(numbers::decode(data, bits_of(&vec![poison(data); size])).is_nan());
            for _ in 0..3000 {
                let mut bytes = vec![0; 37 * size];
                let element = &mut bytes[random.usize(..37) * size..][..size];
                random.fill(element);
                element[size - 1] |= if random.bool() { 0x7c } else { 0 };
                let is_nan = numbers::decode(data, bits_of(element)).is_nan();
                assert_eq!(may_have_nan_or_poison(data, &bytes), is_nan, "{data} {bytes:?}");
            }
        }
    }
}
