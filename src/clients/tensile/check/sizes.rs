//! Checks a group's sizes, and the arguments that follow them.

use serde_json::Value;

use super::checker::{Checker, Place};
use crate::clients::tensile::{Dialect, ProblemType};

pub const FINAL: &str = "BenchmarkFinalParameters";

pub fn check(checker: &mut Checker, group: &Place, kind: &ProblemType) {
    let last = group.key(FINAL);
    if last.value[0].get("ProblemSizes").is_none() {
        return checker.add(
            group.value.get(FINAL).is_some(),
            &last,
            format!(
                "the group has no sizes; start {FINAL} with `- ProblemSizes:` and a list of them"
            ),
        );
    }
    let entries = last.items();
    for (name, later) in entries[1..].iter().flat_map(Place::entries) {
        if name == "ProblemSizes" {
            let why = "Tensile ignores a second ProblemSizes; move these sizes into the first";
            checker.warn(&later, why);
        } else {
            checker.name(false, &later, name, &final_keys);
        }
    }
    let sizes = entries[0].key("ProblemSizes");
    if sizes.items().is_empty() {
        checker.warn(
            &sizes,
            "the group has no sizes, so nothing will run; add one like `- Exact: [M, N, batch, K]`",
        );
    }
    for item in sizes.items() {
        if item.value.is_array() {
            let order = order_of(kind);
            checker.error(&item, format!("a size needs its form; write `- Exact: {order}`"));
        }
        for (form, size) in item.entries() {
            check_size(checker, &size, form, kind);
        }
    }
}

fn final_keys(dialect: Dialect) -> Vec<&'static str> {
    let mut keys = vec!["ProblemSizes"];
    if dialect.is_lite() {
        keys.extend(["ActivationArgs", "BiasTypeArgs", "FactorDimArgs", "ICacheFlush"]);
    }
    keys
}

fn forms(dialect: Dialect) -> Vec<&'static str> {
    let mut forms = vec!["Exact", "Range", "MinStride"];
    forms.extend((!dialect.is_lite()).then_some("Conv"));
    forms
}

fn order_of(kind: &ProblemType) -> &'static str {
    if kind.is_on("Batched") { "[M, N, batch, K]" } else { "[M, N, K], as the type is not Batched" }
}

fn check_size(checker: &mut Checker, size: &Place, form: &str, kind: &ProblemType) {
    let order = order_of(kind);
    let is_exact = form == "Exact";
    let is_numbers = size.value.as_array().is_some_and(|all| all.iter().all(Value::is_number));
    if is_exact && !is_numbers && !size.value.is_object() {
        checker.error(size, format!("the size is not a list of numbers; write {order}"));
    }
    checker.name(true, size, form, &forms);
    let is_gemm = kind.0.get("OperationType").is_none_or(|operation| operation == "GEMM");
    let Some(numbers) = size.value.as_array().filter(|_| is_gemm) else { return };
    let length = if kind.is_on("Batched") { 4 } else { 3 };
    let count = numbers.len();
    if is_exact && count == length + 4 {
        check_leading_dimensions(checker, size, numbers, kind);
    } else if is_exact && count != length || form == "Range" && count < length {
        checker.add(is_exact, size, format!("the size has {count} numbers; write {order}"));
    }
}

fn check_leading_dimensions(
    checker: &mut Checker,
    size: &Place,
    numbers: &[Value],
    kind: &ProblemType,
) {
    let numbers: Option<Vec<i64>> = numbers.iter().map(Value::as_i64).collect();
    let Some(&[m, n, .., k, ldd, ldc, lda, ldb]) = numbers.as_deref() else { return };
    let rows_of_a = if kind.is_on("TransposeA") { k } else { m };
    let rows_of_b = if kind.is_on("TransposeB") { n } else { k };
    let least = [m, m, rows_of_a, rows_of_b];
    if [ldd, ldc, lda, ldb].iter().zip(least).any(|(given, least)| (1..least).contains(given)) {
        checker.warn(size, format!("Tensile raises a leading dimension that is too small; ldd, ldc, lda and ldb must be at least {least:?}"));
    }
}
