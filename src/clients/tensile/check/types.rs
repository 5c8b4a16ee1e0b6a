//! Checks a problem type.

use super::checker::{Checker, Place};
use crate::clients::tensile::problem_type::spells_fnuz;
use crate::clients::tensile::vocabulary::VOCABULARY;
use crate::clients::tensile::{Dialect, ProblemType};

const TYPE_KEYS: [&str; 5] = ["DataType", "DataTypeA", "DataTypeB", "DataTypeE", "DestDataType"];

pub fn check(checker: &mut Checker, place: &Place, kind: &ProblemType) {
    checker.keys(place, &|dialect| VOCABULARY.problem_type.of(dialect));
    let dialect = checker.dialect;
    let types = kind.letters().join("/");
    if !kind.0.contains_key("DataType") {
        checker.error(place, "the problem type needs a DataType");
    } else if place.value["OperationType"] == "GEMM" && !dialect.has_gemm(&types) {
        let is_certain = kind.letters().iter().all(|letter| letter.len() == 1)
            && !kind.is_on("HighPrecisionAccumulate");
        checker.add(is_certain, &place.key("DataType"), format!("{} has no GEMM of input/output/compute {types}; correct DestDataType or ComputeDataType", dialect.name()));
    }
    for key in TYPE_KEYS {
        check_8_bit_float(checker, &place.key(key));
    }
    if kind.is_on("TileAwareSelection") && !dialect.is_lite() {
        let why = "with TileAwareSelection classic runs none of the sizes; remove it to tune them";
        checker.warn(&place.key("TileAwareSelection"), why);
    }
}

/// A GPU computes in either the fnuz or the OCP kind, and has no use for kernels of the other.
fn check_8_bit_float(checker: &mut Checker, place: &Place) {
    let given = place.value.as_str().unwrap_or_default().to_uppercase();
    let plain = given.trim_end_matches('N');
    if !["F8", "B8", "F8B8", "B8F8"].contains(&plain) {
        return;
    }
    let is_fnuz = plain != given;
    if is_fnuz && checker.dialect != Dialect::Lite5 {
        let name = checker.dialect.name();
        checker.error(place, format!("{name} has no {given}, which is lite5's; write {plain}"));
    } else if let Some(target) = checker.target
        && is_fnuz != spells_fnuz(checker.dialect, &target)
    {
        let (kind, ending) = if is_fnuz { ("fnuz", "") } else { ("OCP", "N") };
        checker.error(place, format!("in lite5 {given} is the {kind} kind of 8-bit float, which {} lacks; write {plain}{ending}", target.arch));
    }
}
