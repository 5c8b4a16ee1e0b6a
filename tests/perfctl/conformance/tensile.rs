//! Configs equal those of Tensile's old tuning scripts, and real ones survive `--base`.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Ran, Sandbox, corpus, entries, quoted, read_json};
use crate::tune_run;
use crate::tune_tensile::{candidates, parameter, read_yaml, tile_of};

const BASIC: &str = "tune config --scheme basic --dialect classic -o out.yaml --arch vega20";

fn written(machine: &Sandbox, args: &str) -> Value {
    machine.perfctl(&format!("{BASIC} {args}")).exits(0);
    read_yaml(&machine.read("out.yaml"))
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn the_basic_scheme_has_the_old_header_forks_types_and_presets() {
    let (machine, golden) = (Sandbox::bare(), read_json(&corpus("tensile/golden-seed.json")));
    let config = written(
        &machine,
        "--size 8x8x8 --matrix-instruction 16,16,4,1 --thread-tile 4,4 --thread-tile 8,8 --work-group 16,16,1",
    );
    assert_eq!(config["GlobalParameters"], golden["defaultHeader"]);
    let group = &config["BenchmarkProblems"][0][1];
    assert!(
        group
            .as_object()
            .unwrap()
            .keys()
            .eq(golden["emptyBenchmarkGroup"].as_object().unwrap().keys())
    );
    let all = [&group["BenchmarkCommonParameters"], &group["ForkParameters"]]
        .map(|list| list.as_array().unwrap().clone())
        .concat();
    let (scheme, appended) = all.split_at(all.len() - 3);
    assert_eq!(json!(appended), golden["forkParametersAfterAppends"]);
    assert_eq!(
        Value::Object(scheme.iter().flat_map(|entry| entry.as_object().unwrap().clone()).collect()),
        golden["defaultScheme"]
    );

    for (name, logic) in golden["libraryLogics"].as_object().unwrap() {
        assert_eq!(
            &written(&machine, &format!("--size 8x8x8 --arch {name}"))["LibraryLogic"],
            logic
        );
    }
    for case in golden["problemTypes"].as_array().unwrap() {
        let overrides = case["initialParams"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| format!(" --problem-type '{key}={value}'"));
        let aware = if case["tileAware"] == true { "--tile-aware" } else { "" };
        let config =
            written(&machine, &format!("--size 8x8x8 {aware}{}", String::from_iter(overrides)));
        assert_eq!(config["BenchmarkProblems"][0][0], case["result"]);
    }
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn sizes_are_the_old_scripts_but_for_their_defects() {
    let (machine, golden) = (Sandbox::bare(), read_json(&corpus("tensile/golden-seed.json")));
    let defects = ["tileaware-", "second-call-", "guard-leading-dims-lost", "rk-three-elements"];
    for case in golden["appendSizes"].as_array().unwrap() {
        if defects.iter().any(|defect| case["name"].as_str().unwrap().starts_with(defect)) {
            continue;
        }
        let mut args: String = case["sizes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|size| format!(" --exact '{size}'"))
            .collect();
        let unbatched = case["sizes"][0].as_array().is_some_and(|size| size.len() == 3);
        let options = [
            (case["noExact"] == true, " --guard-ranges"),
            (case["rk"] == true, " --aligned-only"),
            (unbatched, " --problem-type Batched=false"),
        ];
        args.extend(options.iter().filter(|(on, _)| *on).map(|(_, option)| *option));
        if case["ProblemSizes"] == json!([]) {
            machine.perfctl(&format!("{BASIC}{args}")).exits(2).logs("no size to tune");
        } else {
            assert_eq!(
                written(&machine, &args)["BenchmarkProblems"][0][1]["BenchmarkFinalParameters"],
                case["BenchmarkFinalParameters"],
                "{}",
                case["name"]
            );
        }
    }
}

/// Each is written twice: as it stands, and in flow style, which perfctl must then write anew.
#[test]
#[ignore = "needs PERFCTL_CORPUS, and PyYAML for PERFCTL_PYTHON"]
fn real_configs_read_the_same_in_pyyaml_after_base() {
    let machine = Sandbox::bare();
    let pyyaml = |code: &str, file: &str| {
        let mut python = machine.program(crate::support::python());
        Ran::from(python.args([
            "-c",
            &format!(
                "import json, sys, yaml; value = yaml.safe_load(open(sys.argv[1])); print({code})"
            ),
            file,
        ]))
        .exits(0)
    };
    for case in entries(&corpus("tensile/configs"), ".expected.json") {
        let (config, expected) = (case.with_extension("").with_extension("yaml"), read_json(&case));
        if let Some(line) = expected.get("line") {
            machine
                .perfctl(&format!("tune config --base {} -o out.yaml", quoted(&config)))
                .exits(2)
                .logs(&format!("line {line}"));
            continue;
        }
        let flow = pyyaml(
            "yaml.safe_dump(value, default_flow_style=True, sort_keys=False, width=10**9)",
            config.to_str().unwrap(),
        );
        for base in [machine.write("flow.yaml", flow.stdout), config] {
            machine.perfctl(&format!("tune config --base {} -o out.yaml", quoted(&base))).exits(0);
            assert_eq!(
                pyyaml("json.dumps(value)", "out.yaml").json().to_string(),
                expected.to_string(),
                "{case:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn check_knows_exactly_the_parameters_of_each_dialect() {
    let (machine, names) =
        (Sandbox::bare(), read_json(&corpus("tensile/valid-parameter-names.json")));
    let all: indexmap::IndexSet<_> =
        names.as_object().unwrap().values().flat_map(|list| list.as_array().unwrap()).collect();
    let forks: Value = all.iter().map(|name| json!({name.as_str().unwrap(): []})).collect();
    machine.write(
        "all.yaml",
        json!({"BenchmarkProblems": [[{"DataType": "s"}, {"ForkParameters": forks}]]}).to_string(),
    );
    for (dialect, key) in [("classic", "classic-4.44"), ("lite4", "lite-4.33")] {
        let messages = machine
            .perfctl(&format!("tune check all.yaml --dialect {dialect} --format json"))
            .column("findings", "message");
        for name in &all {
            let is_refused = messages
                .iter()
                .any(|message| message.contains(&format!("refuses `{}`", name.as_str().unwrap())));
            assert_ne!(is_refused, names[key].as_array().unwrap().contains(name), "{name}");
        }
    }
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn real_logic_is_written_back_as_tensile_wrote_it() {
    for folder in ["tune/classic-out/3_LibraryLogic", "tune/lite-out/3_LibraryLogic"] {
        let (machine, file) = (
            tune_run::machine(),
            entries(&corpus(&format!("tensile/{folder}")), ".yaml").remove(0),
        );
        let (name, text) = (file.file_name().unwrap(), machine.read(&file));
        machine.write(Path::new("results/3_LibraryLogic").join(name), &text);
        machine.perfctl(&format!("{} -o logic", tune_run::RUN)).exits(0).never_says("as it is");
        assert_eq!(machine.read(Path::new("logic").join(name)), text);
    }
}

/// The built-in weights have seen these winners, and a kind's speed is that of its best variant. So
/// this only guards what tests/tensile/gfx950.py measures without either advantage.
#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn sixteen_candidates_have_the_kinds_of_kernel_that_win_on_an_mi350x() {
    let machine = Sandbox::bare();
    let table = machine.read(corpus("tensile/mi350x/kernels.csv"));
    let rows: Vec<Vec<&str>> =
        table.lines().skip(1).map(|line| line.split(',').collect()).collect();
    let (mut gemms, mut fast, mut recalled) = (0, 0, 0);
    for kinds in rows.chunk_by(|a, b| a[..6] == b[..6]) {
        let gemm =
            format!("--transpose {} --size {}", kinds[0][1..3].concat(), kinds[0][3..6].join("x"));
        let file = format!("{gemms}.yaml");
        machine
            .perfctl(&format!(
                "tune config {gemm} --type bf16 --arch gfx950 --candidates 16 -o {file}"
            ))
            .exits(0);
        let config = read_yaml(&machine.read(file));
        let stream_k = parameter(&config["BenchmarkProblems"][0][1], "StreamK")[0].to_string();
        let mut offered = Vec::new();
        for one in candidates(&config, 1) {
            let [m, n] = tile_of(&one);
            offered.push(format!("{m},{n},{},{}", one["DepthU"], one["DirectToLds"]));
        }
        let is_offered =
            |row: &&Vec<&str>| offered.contains(&row[6..10].join(",")) && row[11] == stream_k;
        let speed = |row: &Vec<&str>| row[13].parse::<f64>().unwrap();
        let winner = kinds.iter().find(|row| !row[14].is_empty()).unwrap();
        gemms += 1;
        fast += usize::from(
            kinds.iter().filter(is_offered).any(|row| speed(row) >= 0.97 * speed(winner)),
        );
        recalled += usize::from(is_offered(&winner));
    }
    assert!(
        gemms > 150 && fast.min(recalled) * 10 >= gemms * 9,
        "{fast} and {recalled} of {gemms}"
    );
}
