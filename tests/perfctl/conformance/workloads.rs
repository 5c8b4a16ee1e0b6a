//! Real logs and scripts give their GEMMs and counts.

use indexmap::IndexMap;
use serde_json::Value;

use crate::support::{Sandbox, corpus, entries, quoted, read_json};

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn every_workload_gives_its_gemms_and_counts() {
    let machine = Sandbox::bare();
    for case in entries(&corpus("hipblaslt/workloads"), "") {
        let expected = read_json(&case.join("expected.json"));
        let gemms = expected["gemms"].as_array().unwrap();
        // The expected files tell GEMMs apart by fewer fields than perfctl does.
        let names = gemms[0]
            .as_object()
            .unwrap()
            .iter()
            .filter(|(name, value)| *name != "count" && !value.is_null());
        let identity = |fields: &Value| {
            let value =
                |name: &String| fields.get(name).unwrap_or(&fields["bias_vector"]).to_string();
            names.clone().map(|(name, _)| value(name)).collect::<Vec<_>>().join(" ")
        };
        let input = quoted(&case.join(expected["input"].as_str().unwrap()));
        let ran = machine.perfctl(&format!("suite {input} --dry-run --format json")).exits(0);
        let mut found: IndexMap<String, u64> = IndexMap::new();
        for problem in ran.never_says("left out").list("problems") {
            assert!(problem["fields"]["solution_index"].is_null(), "{case:?}");
            *found.entry(identity(&problem["fields"])).or_default() +=
                problem["calls"].as_u64().unwrap();
        }
        let expected: Vec<_> =
            gemms.iter().map(|gemm| (identity(gemm), gemm["count"].as_u64().unwrap())).collect();
        assert_eq!(Vec::from_iter(found), expected, "{case:?}");
    }
}
