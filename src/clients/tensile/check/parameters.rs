//! Checks a group's solution parameters and their values.

use indexmap::IndexMap;
use serde_json::Value;

use super::checker::{Checker, Place};
use crate::clients::tensile::config::{PARAMETER_LISTS, items};
use crate::clients::tensile::vocabulary::VOCABULARY;
use crate::clients::tensile::{Dialect, ProblemType};

const INSTRUCTION_FORM: &str = "[M, N, K, B, BM, tileM, tileN, wavesM, wavesN]";

pub fn check(checker: &mut Checker, group: &Place, kind: &ProblemType) {
    let parameters = parameters_of(checker, group);
    if let (Some(splits), Some(modes)) = (parameters.get("GlobalSplitU"), parameters.get("StreamK"))
    {
        check_splitting(checker, splits, modes);
    }
    for (name, values) in parameters {
        match (name, values.value) {
            ("ProblemSizes" | "InternalSupportParams", _) => {}
            ("Groups", _) => {
                for choice in values.items().iter().flat_map(Place::items) {
                    for (name, value) in choice.entries() {
                        check_name(checker, &value, name);
                        check_value(checker, &value, name, kind);
                    }
                }
            }
            (_, Value::Array(_) | Value::Object(_)) => {
                if values.value.as_array().is_some_and(Vec::is_empty) {
                    checker.warn(&values, format!("{name} has no values; give at least one"));
                }
                check_name(checker, &values, name);
                for value in values.items() {
                    check_value(checker, &value, name, kind);
                }
            }
            (_, one) => {
                let message = format!("{name} needs a list of candidates, such as [{one}]");
                checker.error(&values, message);
            }
        }
    }
}

/// Of a name that is given twice, the last.
fn parameters_of<'a>(checker: &mut Checker, group: &Place<'a>) -> IndexMap<&'a str, Place<'a>> {
    let mut parameters: IndexMap<_, Place> = IndexMap::new();
    for list in PARAMETER_LISTS.map(|name| group.key(name)) {
        let is_list = list.value.as_array().is_some_and(|all| all.iter().all(Value::is_object));
        if !is_list && !list.value.is_null() {
            checker.error(&list, "expected a list of entries like `- DepthU: [32, 64]`");
        }
        for (name, values) in list.items().iter().flat_map(Place::entries) {
            if let Some(earlier) = parameters.insert(name, values.clone())
                && earlier.value != values.value
            {
                checker.warn(
                    &earlier,
                    format!("{name} is given again further down, and only that counts; remove one"),
                );
            }
        }
    }
    parameters
}

/// Stream-K and `GlobalSplitU` are two ways to share K out, and a kernel has one of them.
fn check_splitting(checker: &mut Checker, splits: &Place, modes: &Place) {
    let numbers =
        |place: &Place| Vec::from_iter(items(place.value).iter().filter_map(Value::as_i64));
    let (split_by, modes) = (numbers(splits), numbers(modes));
    if checker.dialect == Dialect::Lite5 && split_by == [0] && modes == [0] {
        checker.warn(
            splits,
            "lite5 drops each candidate with neither GlobalSplitU nor StreamK; set one of them",
        );
    } else if !modes.contains(&0) && split_by.iter().any(|split| *split > 1) {
        checker.warn(splits, "a kernel with StreamK ignores GlobalSplitU; add a StreamK of 0");
    }
}

fn check_name(checker: &mut Checker, place: &Place, name: &str) {
    checker.name(true, place, name, &|dialect| VOCABULARY.parameters.of(dialect));
}

fn check_value(checker: &mut Checker, place: &Place, name: &str, kind: &ProblemType) {
    let (dialect, value) = (checker.dialect, place.value);
    let is_switch = VOCABULARY.switches.iter().any(|switch| switch == name);
    let splits_k = name == "GlobalSplitU" && value.as_i64() > Some(1);
    if let Some(valid) = VOCABULARY.parameters.refusal(dialect, name, value) {
        let message = format!("{name} cannot be {value}; it takes {valid}");
        checker.add(dialect != Dialect::Lite5, place, message);
    } else if name == "MatrixInstruction" {
        check_instruction(checker, place, kind);
    } else if dialect == Dialect::Lite5 && is_switch && value.is_number() {
        let message = format!("newer lite5 refuses a number for {name}; write true or false");
        checker.warn(place, message);
    } else if dialect == Dialect::Lite4 && splits_k && kind.has_8_bit_float_output() {
        checker.warn(place, "lite4 drops each candidate that splits K for an 8-bit float output; use a GlobalSplitU of 1");
    }
}

fn check_instruction(checker: &mut Checker, place: &Place, kind: &ProblemType) {
    let numbers: Vec<u64> = items(place.value).iter().filter_map(Value::as_u64).collect();
    match numbers[..] {
        [] if place.value.is_array() => return,
        [_, _, _, _] if checker.dialect.is_lite() => {
            let why = "TensileLite stops with a KeyError at four numbers";
            checker.warn(place, format!("{why}; write {INSTRUCTION_FORM}"));
        }
        [_, _, _, _] | [_, _, _, _, _, (1..), (1..), 1 | 2 | 4, 1 | 2 | 4] => {}
        _ => {
            let message = format!("expected {INSTRUCTION_FORM}, with 1, 2 or 4 waves each way");
            return checker.error(place, message);
        }
    }
    // Only the one-block, dense instructions of the real types are tabled.
    let [m, n, k, 1, ..] = numbers[..] else { return };
    let letter = kind.multiplied();
    let is_tabled = m >= 16 && !kind.is_on("Sparse") && !["C", "Z", "4XI8"].contains(&&*letter);
    let Some(target) = checker.target.filter(|_| is_tabled) else { return };
    let instructions = target.instructions(&letter).iter();
    let known = Vec::from_iter(instructions.map(|(side, depth)| format!("{side}x{side}x{depth}")));
    let given = format!("{m}x{n}x{k}");
    if !known.contains(&given) {
        let mend = if known.is_empty() {
            "it has none for that type".to_owned()
        } else {
            format!("use {}", known.join(" or "))
        };
        let message = format!("{} has no {given} instruction for {letter}; {mend}", target.arch);
        checker.add(checker.is_target_named, place, message);
    }
}
