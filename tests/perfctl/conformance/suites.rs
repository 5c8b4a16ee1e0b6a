//! The built-in suites equal upstream's.

use indexmap::IndexSet;
use serde_json::Value;

use crate::support::{Sandbox, corpus, quoted, read_json};

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn every_rocroller_suite_has_rrperfs_ids_in_order() {
    let machine = Sandbox::bare();
    let golden = read_json(&corpus("rocroller/golden-suites.json"));
    assert_eq!(golden.as_object().unwrap().len(), 96 + 1, "`all` is listed twice");
    let mut wrong = Vec::new();
    for (name, ids) in golden.as_object().unwrap() {
        let (suite, arch) = name.split_once('@').unwrap_or((name, "gfx942"));
        let plan = machine.plan(&format!("suite rocroller/{suite} --arch {arch}"));
        let distinct: IndexSet<_> = ids.as_array().unwrap().iter().collect();
        if !plan.iter().map(|problem| &problem["id"]).eq(distinct) {
            wrong.push(name);
        }
    }
    assert!(wrong.is_empty(), "{wrong:?}");
}

const SETS: [(&str, &str); 7] = [
    ("matmul_set_1", "matmul_probset1_bench"),
    ("matmul_set_2", "matmul_probset2_bench"),
    ("matmul_set_3", "matmul_probset3_bench"),
    ("matmul_set_4", "matmul_probset4_bench"),
    ("matmul_set_5", "matmul_probset5_bench"),
    ("matmul_set_6", "matmul_probset6_bench"),
    ("matmul_examples", "matmul_example_bench"),
];

fn assert_expected(plan: &[Value], expected: &str) {
    let expected = read_json(&corpus(&format!("hipblaslt/problem-sets/{expected}.json")));
    let expected = expected["problems"].as_array().unwrap();
    assert_eq!(plan.len(), expected.len());
    for (planned, expected) in plan.iter().zip(expected) {
        for (name, value) in expected.as_object().unwrap() {
            let word = |value: &Value| value.to_string().trim_end_matches(".0").to_lowercase();
            let scale = value.as_u64().filter(|_| name.starts_with("scale"));
            let value = &scale.map_or(value.clone(), |scale| {
                ["none", "scalar", "vector", "block"][scale as usize].into()
            });
            assert_eq!(word(&planned["fields"][name]), word(value), "{name} of {expected}");
        }
    }
}

/// Equal ids with the source also cover the settings that the expected files leave out.
#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn the_hipblaslt_sets_equal_their_sources() {
    let machine = Sandbox::bare();
    let source = |version: &str, file: &str| {
        let folder =
            format!("hipblaslt/problem-sets/{version}/clients/scripts/performance/problems");
        machine.plan(&format!("suite {}", quoted(&corpus(&format!("{folder}/{file}.yaml")))))
    };
    for (suite, file) in SETS {
        let plan = machine.plan(&format!("suite hipblaslt/{suite} --full"));
        assert_expected(&plan, &format!("newest/expected/{file}"));
        let mut read = source("newest", file);
        for problem in &mut read {
            // Only a file that is read as a workload says which library it was written for.
            problem["fields"]["logged_by"].take();
        }
        assert!(plan == read, "{suite}");
    }
    assert_expected(&source("rocm-6.4", SETS[0].1), "rocm-6.4/expected/matmul_probset1_bench");
}
