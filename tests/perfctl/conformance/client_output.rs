//! Real outputs of the clients give their expected values.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Sandbox, corpus, entries, quoted, read_json};

fn sibling(expected: &Path, ending: &str) -> PathBuf {
    expected.to_string_lossy().replace(".expected.json", ending).into()
}

fn assert_close(found: &Value, expected: f64, case: &Path) {
    let found = found.as_f64().unwrap_or(f64::NAN);
    assert!((found / expected - 1.0).abs() < 1e-9, "{found} is not {expected} in {case:?}");
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn every_form_of_rocroller_result_is_read() {
    let machine = Sandbox::bare();
    for case in entries(&corpus("rocroller/results"), ".expected.json") {
        // Alone, because a log beside it would name the problem that was requested.
        machine.write("result.yaml", std::fs::read(sibling(&case, ".yaml")).unwrap());
        let ran = machine.perfctl("show result.yaml --format json");
        let normalized = read_json(&case)["normalized"].take();
        let Some(expected) = normalized.as_array().filter(|results| !results.is_empty()) else {
            ran.exits(2).logs("result.yaml");
            continue;
        };
        let results = ran.list("results");
        assert_eq!(results.len(), expected.len(), "{case:?}");
        assert_eq!(machine.plan("suite result.yaml")[0]["id"], results[0]["id"], "{case:?}");
        for (result, expected) in results.iter().zip(expected) {
            let suite =
                json!({"problems": [{"kind": expected["kind"], "fields": expected["fields"]}]});
            machine.write("suite.yaml", suite.to_string());
            assert_eq!(result["fields"], machine.plan("suite suite.yaml")[0]["fields"], "{case:?}");
            let ns: Vec<f64> = serde_json::from_value(result["launches"][0]["ns"].clone()).unwrap();
            assert_eq!(ns.len(), expected["samples"], "{case:?}");
            assert_close(&expected["mean_ns"], ns.iter().sum::<f64>() / ns.len() as f64, &case);
            assert_close(&expected["min_ns"], ns.into_iter().fold(f64::MAX, f64::min), &case);
            assert_eq!(result["median_ns"].as_f64(), expected["median_ns"].as_f64(), "{case:?}");
            assert_eq!(result["facts"]["checked"] == true, expected["checked"] == true, "{case:?}");
            assert_eq!(result["status"] == "wrong", expected["correct"] == false, "{case:?}");
        }
    }
}

/// Replays each output as a launch, with its own streams and exit code.
#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn every_hipblaslt_output_gets_its_status() {
    let machine = Sandbox::with_gpus(&["gfx942"]);
    for case in entries(&corpus("hipblaslt/stdout"), ".expected.json") {
        let expected = read_json(&case);
        let [out, err] = [".txt", ".stderr.txt"].map(|ending| quoted(&sibling(&case, ending)));
        let code = expected["exit_code"].as_u64().unwrap_or(0);
        let program = expected["program"].as_str().unwrap();
        let replay = format!(
            "[ \"$1\" = --help ] && exit; cat {out}; cat {err} >&2 2>/dev/null; exit {code}"
        );
        machine.script(format!("replay/{program}"), &replay);
        let kind = ["amax", "api-overhead"].into_iter().find(|kind| program.ends_with(kind));
        let run = format!(
            "run {} --build-dir replay --launches 1 --format json",
            kind.unwrap_or("matmul")
        );
        let status = match expected["failure"].as_str() {
            None => "ok",
            Some("no_solution") => "no_solution",
            Some("wrong_result") => "wrong",
            Some(_) => "failed",
        };
        assert_eq!(machine.perfctl(&run).list("results")[0]["status"], status, "{case:?}");
    }
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn saved_hipblaslt_output_gives_its_rows() {
    let machine = Sandbox::bare();
    for case in entries(&corpus("hipblaslt/stdout"), ".expected.json") {
        let mut rows = read_json(&case)["rows"].as_array().unwrap().clone();
        let ran =
            machine.perfctl(&format!("show {} --format json", quoted(&sibling(&case, ".txt"))));
        if rows.is_empty() {
            ran.exits(2);
            continue;
        }
        if rows.iter().any(|row| row["is_winner"] == true) {
            rows.retain(|row| row["is_winner"] == true);
        }
        let results = ran.list("results");
        assert_eq!(results.len(), rows.len(), "{case:?}");
        for (result, row) in results.iter().zip(rows) {
            for name in
                ["m", "n", "k", "batch_count", "transA", "transB", "a_type", "d_type", "dtype"]
            {
                let value = row[name].as_array().map_or(&row[name], |group| &group[0]);
                if !value.is_null() && value != "non-supported type" {
                    let value = value.to_string().replace("fp16", "f16");
                    assert_eq!(result["fields"][name].to_string(), value, "{name} in {case:?}");
                }
            }
            assert_eq!(result["part"], row["api_name"], "{case:?}");
            match row["us"].as_f64().or(row["us_per_iter"].as_f64()).filter(|us| *us > 0.0) {
                Some(us) => assert_close(&result["median_ns"], us * 1e3, &case),
                None => assert_eq!(result["status"], "failed", "{case:?}"),
            }
            for fact in ["solution_index", "solution_name", "gb_per_s"] {
                if result["status"] != "failed" {
                    assert_eq!(result["facts"][fact], row[fact], "{fact} in {case:?}");
                }
            }
        }
    }
}
