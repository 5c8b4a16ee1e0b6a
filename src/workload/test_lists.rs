//! The product that the lists and ranges of a client's YAML test stand for.

use anyhow::{Result, ensure};
use serde_json::{Map, Value};

use crate::problem::MAX_PROBLEMS;
use crate::problem::sweep::range;

/// Lists whose items are merged into the test, outermost first.
#[rustfmt::skip]
const MERGED: &[&str] = &[
    "arguments", "transA_transB", "alpha_beta", "alphai_betai", "incx_incy", "matrix_size",
    "precision", "threads_streams",
];

pub type Test = Map<String, Value>;

/// One key's values, with its ranges not yet spelt out.
struct Axis<'a> {
    key: &'a String,
    items: Vec<&'a Value>,
}

impl Axis<'_> {
    fn count(&self) -> Result<u128> {
        let mut count = 0;
        for item in &self.items {
            count += match item.as_str().and_then(range) {
                Some(numbers) => numbers?.size_hint().0 as u128,
                None => 1,
            };
        }
        Ok(count)
    }

    fn values(&self) -> Result<Vec<Value>> {
        let mut values = Vec::new();
        for item in &self.items {
            match item.as_str().and_then(range) {
                Some(numbers) => values.extend(numbers?.map(Value::from)),
                None => values.push((*item).clone()),
            }
        }
        Ok(values)
    }
}

/// Counts a file's cases without making them.
#[derive(Default)]
pub struct Counter(u128);

impl Counter {
    pub fn add(&mut self, test: Test) -> Result<()> {
        merge_lists(test, 1, &mut |test| {
            let mut product: u128 = 1;
            for axis in axes(&test) {
                // An empty list makes no case, but must not hide a huge range beside it.
                product = product.saturating_mul(axis.count()?.max(1));
            }
            self.0 = self.0.saturating_add(product);
            refuse_past_limit(self.0)
        })
    }
}

fn refuse_past_limit(count: u128) -> Result<()> {
    ensure!(count <= MAX_PROBLEMS, "the lists make more than the limit of {MAX_PROBLEMS} problems");
    Ok(())
}

/// Calls `take` for each case, in the client's order.
pub fn expand(test: Test, take: &mut dyn FnMut(&Test) -> Result<()>) -> Result<()> {
    merge_lists(test, 1, &mut |test| {
        let mut lists = Vec::new();
        for axis in axes(&test) {
            lists.push((axis.key, axis.values()?));
        }
        let mut case = test.clone();
        for mut index in 0..lists.iter().map(|(_, values)| values.len()).product() {
            for (key, values) in lists.iter().rev() {
                case[*key] = values[index % values.len()].clone();
                index /= values.len();
            }
            take(&case)?;
        }
        Ok(())
    })
}

/// `size` is the product of the lists merged so far.
fn merge_lists(mut test: Test, size: u128, take: &mut dyn FnMut(Test) -> Result<()>) -> Result<()> {
    let is_merged = |key: &&&str| test.get(**key).is_some_and(|v| v.is_array() || v.is_object());
    let mut patches = Vec::new();
    if let Some(key) = MERGED.iter().find(is_merged) {
        let list = test.shift_remove(*key).unwrap_or_default();
        for item in flattened(&list) {
            let single = || Test::from_iter([((*key).to_owned(), item.clone())]);
            patches.push(item.as_object().cloned().unwrap_or_else(single));
        }
    } else if let Some(functions) = test.get("function").filter(|value| !value.is_string()) {
        for function in flattened(functions) {
            patches.extend(function_patches(function));
        }
    } else {
        return take(test);
    }
    let size = size * patches.len() as u128;
    refuse_past_limit(size)?;
    for patch in patches {
        let mut case = test.clone();
        case.extend(patch);
        merge_lists(case, size, take)?;
    }
    Ok(())
}

/// `function: {gemm: X}` sets `precision` to X.
fn function_patches(function: &Value) -> Vec<Test> {
    let named = |name: &str| Test::from_iter([("function".to_owned(), name.into())]);
    let Some(precisions) = function.as_object() else {
        return vec![named(function.as_str().unwrap_or("nothing"))];
    };
    let mut patches = Vec::new();
    for (name, precision) in precisions {
        let mut patch = named(name);
        patch.insert("precision".to_owned(), precision.clone());
        patches.push(patch);
    }
    patches
}

/// The keys with lists or ranges, sorted.
fn axes(test: &Test) -> Vec<Axis<'_>> {
    let varies = |value: &Value| value.is_array() || value.as_str().and_then(range).is_some();
    let mut axes = Vec::new();
    for (key, value) in test.iter().filter(|(_, value)| varies(value)) {
        axes.push(Axis { key, items: flattened(value) });
    }
    axes.sort_by_key(|axis| axis.key);
    axes
}

fn flattened(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(items) => items.iter().flat_map(flattened).collect(),
        other => vec![other],
    }
}
