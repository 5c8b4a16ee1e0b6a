//! The tables of what each GPU lacks and of compute types, against the real library.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::NullGpu;

/// How the library's solution tables spell types, longest first.
const CODES: [(&str, &str); 8] = [
    ("F8", "f8_r"),
    ("B8", "bf8_r"),
    ("I8", "i8_r"),
    ("H", "f16_r"),
    ("B", "bf16_r"),
    ("S", "f32_r"),
    ("D", "f64_r"),
    ("I", "i32_r"),
];

fn types_of(mut code: &str) -> Vec<&'static str> {
    let mut types = Vec::new();
    while !code.is_empty() {
        let known = CODES.iter().find(|(letters, _)| code.starts_with(letters));
        let (letters, name) = known.unwrap_or_else(|| panic!("the library has a new type: {code}"));
        types.push(*name);
        code = &code[letters.len()..];
    }
    types
}

/// The types of A, B and D in a name like `TensileLibrary_F8B8_HF8B8_HA_Bias_Type_F8H_HPA_..._gfx1201.dat`.
fn shipped_types(table: &str) -> Option<[&'static str; 3]> {
    table.contains("_Type_").then_some(())?;
    let mut words = table.split('_').skip(1);
    let (inputs, output) = (types_of(words.next()?), types_of(words.next()?));
    Some([inputs[0], inputs[1], output[0]])
}

fn gemm([a, b, d]: [&str; 3]) -> Value {
    let fields = json!({"transA": "T", "a_type": a, "b_type": b, "c_type": d, "d_type": d});
    json!({"kind": "matmul", "fields": fields})
}

/// Runs each problem once, and returns the results.
fn results(gpu: &NullGpu, version: &str, problems: Vec<Value>) -> Vec<Value> {
    gpu.write("types.yaml", json!({"problems": problems}).to_string());
    let run = format!("suite types.yaml --build-dir {version} --quick --format json");
    gpu.perfctl(&run).list("results")
}

fn architectures(tables: &[String]) -> Vec<&str> {
    let names = tables.iter().filter_map(|name| name.strip_prefix("TensileLibrary_lazy_"));
    names.filter_map(|name| name.strip_suffix(".dat")).collect()
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_run_every_type_that_the_library_ships() {
    for version in NullGpu::VERSIONS {
        let tables = NullGpu::solution_tables(version);
        assert!(architectures(&tables).len() >= 4, "{tables:?}");
        for arch in architectures(&tables) {
            let own = tables.iter().filter(|name| name.ends_with(&format!("_{arch}.dat")));
            let shipped: BTreeSet<_> = own.filter_map(|name| shipped_types(name)).collect();
            let mut problems: Vec<_> = shipped.into_iter().map(gemm).collect();
            // These have no such tables, and compute it in f32.
            if ["gfx90a", "gfx1201"].contains(&arch) {
                let xf32 = json!({"precision": "f32_r", "compute_type": "xf32_r"});
                problems.push(json!({"kind": "matmul", "fields": xf32}));
            }
            let count = problems.len();
            let results = results(&NullGpu::new(arch), version, problems);
            assert!(count > 4 && results.len() == count, "{version} {arch}");
            for result in results {
                assert_eq!(result["status"], "ok", "{version} {arch}: {result}");
            }
        }
    }
}

#[test]
#[ignore = "needs the null GPU"]
fn needs_nullgpu_to_skip_only_what_the_library_cannot_run() {
    let inputs = ["f64_r", "f8_r", "bf8_r", "f8_fnuz_r", "bf8_fnuz_r", "f6_r", "bf6_r", "f4_r"];
    for version in NullGpu::VERSIONS {
        for arch in architectures(&NullGpu::solution_tables(version)) {
            let gpu = NullGpu::new(arch);
            let mut skipped = 0;
            for input in inputs {
                let output = if input == "f64_r" { input } else { "f32_r" };
                let plan = format!("run matmul precision={input} --arch {arch}");
                if gpu.plan(&plan)[0]["skipped"] != true {
                    continue;
                }
                skipped += 1;
                let args = format!(
                    "--transA T -r {output} --compute_type {output} --a_type {input} --b_type {input}"
                );
                let is_scaled = input.contains(['6', '4']) && input != "f64_r";
                let scales = if is_scaled { "--scaleA 3 --scaleB 3" } else { "" };
                let client = format!("{version}/hipblaslt-bench");
                gpu.client(&client, &format!("{args} {scales}")).output().unwrap();
                assert_eq!(gpu.take_log().gemms(), [], "{version} runs {input} on {arch}");
            }
            assert!(skipped > 0, "{arch}");
        }
    }
}
