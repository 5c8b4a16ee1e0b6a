//! What the three detectors make of real machines.

use std::path::Path;

use serde_json::Value;

use crate::support::{Ran, Sandbox, corpus, entries, quoted, read_json};

/// A machine on which the case's tool is the only detector.
fn machine_of(case: &Path, expected: &Value) -> Option<Sandbox> {
    let machine = Sandbox::bare();
    match expected["tool"].as_str().unwrap() {
        "kfd-topology" => {
            for node in entries(&case.join("nodes"), "") {
                let properties = std::fs::read_to_string(node.join("properties")).unwrap();
                let folder = Path::new("sysroot/sys/class/kfd/kfd/topology/nodes");
                machine.write(folder.join(node.file_name()?).join("properties"), &properties);
                let minor =
                    properties.lines().find_map(|line| line.strip_prefix("drm_render_minor "));
                machine.write(format!("sysroot/dev/dri/renderD{}", minor?), "");
            }
        }
        tool @ ("rocminfo" | "rocm_agent_enumerator") => {
            let code = expected["exit_code"].as_u64().unwrap_or(0);
            let case = quoted(case);
            let body = format!(
                "cat {case}/stdout.txt; cat {case}/stderr.txt >&2 2>/dev/null; exit {code}"
            );
            machine.script(format!("bin/{tool}"), &body);
        }
        _ => return None,
    }
    Some(machine)
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn real_machines_give_their_gpus_or_their_fault() {
    let mut checked = 0;
    for case in entries(&corpus("gpu"), "").iter().filter(|case| case.is_dir()) {
        let expected = read_json(&case.join("expected.json"));
        let Some(machine) = machine_of(case, &expected) else { continue };
        let found = machine.perfctl("doctor --format json").exits(0).json();
        let devices = expected["devices"].as_array().unwrap();
        assert_eq!(found["gpus"].as_array().unwrap().len(), devices.len(), "{case:?}");
        assert_eq!(found["fault"], expected["failure"], "{case:?}");
        for (index, device) in devices.iter().enumerate() {
            for (key, value) in device.as_object().unwrap() {
                assert_eq!(&found["gpus"][index][key], value, "{key} in {case:?}");
            }
        }
        let discrete = devices.iter().find(|device| device["integrated"] != true);
        assert_eq!(&found["arch"], discrete.map_or(&Value::Null, |device| &device["arch"]));
        checked += 1;
    }
    assert_eq!(checked, 17);
}

#[test]
#[ignore = "needs PERFCTL_CORPUS"]
fn masks_order_the_gpus_as_hip_does() {
    let machine = Sandbox::with_gpus(&["gfx942"; 8]);
    for case in read_json(&corpus("gpu/visible-devices.json"))["cases"].as_array().unwrap() {
        let variables = case["env"].as_object().unwrap().iter();
        let mut doctor = machine.command("doctor --format json");
        doctor.envs(variables.map(|(name, value)| (name, value.as_str().unwrap())));
        let gpus = Ran::from(&mut doctor).exits(0).list("gpus");
        let physical: Value = gpus.iter().map(|gpu| gpu["node"].as_u64().unwrap() - 1).collect();
        assert_eq!(physical, case["hip_order"], "{case}");
    }
}
