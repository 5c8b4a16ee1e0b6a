//! Ids, tokens and command lines equal rrperf's own.

use serde_json::{Value, json};

use crate::support::{Sandbox, corpus, json_lines};

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn ids_tokens_and_command_lines_are_rrperfs() {
    let machine = Sandbox::bare();
    let mut cases = json_lines(&corpus("rocroller/golden-problems.jsonl"));
    cases.retain(|case| case["tags"].as_array().is_none_or(Vec::is_empty));
    assert!(cases.len() > 50);
    let plan = |args: &[&str]| {
        let ran = machine.perfctl(&format!("{} --dry-run --format json", shell_words::join(args)));
        ran.exits(0).list("problems").remove(0)
    };
    for case in cases {
        if let Some(config) = case["fields"]["config"].as_str() {
            machine.write(config, "{}");
        }
        let suite = json!({"problems": [{"kind": case["kind"], "fields": case["fields"]}]});
        machine.write("suite.yaml", suite.to_string());
        // Otherwise perfctl chooses the counts that the suite does not give.
        let planned = plan(&["suite", "suite.yaml", "--full"]);
        for key in ["id", "token", "run_invariant_token", "problem_token", "solution_token"] {
            assert_eq!(planned[key], case[key], "{key} of {}", case["fields"]);
        }
        if case["kind"] != "tensile" {
            assert_eq!(planned["argv"], case["argv"], "{}", case["fields"]);
            for token in ["token", "repr"].map(|key| case[key].as_str().unwrap()) {
                assert_eq!(plan(&["run", "--token", token])["id"], case["id"], "{token}");
            }
        }
        if case["kind"] == "gemm" {
            // perfctl always names the target, so that generating needs no GPU.
            let untargeted = |argv: &Value| {
                let mut argv = argv.as_array().unwrap().clone();
                argv.retain(|arg| !arg.as_str().unwrap().starts_with("--arch="));
                argv
            };
            let planned = plan(&["suite", "suite.yaml", "--generate-only", "--full"]);
            assert_eq!(untargeted(&planned["argv"]), untargeted(&case["argv_generate"]));
        }
    }
}
