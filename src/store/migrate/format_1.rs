//! From format 1 to format 2.
//!
//! Two releases wrote format 1, and both call themselves 0.1.0. The second added keys, stages,
//! decisions and conclusions, and could resume the first's runs. So each step here looks at what
//! is stored, and not at who stored it.

use serde_json::{Value, json};

pub fn manifest(manifest: &mut Value) {
    let suites = suites_in(&manifest["command"]);
    if let Some(options) = manifest.get_mut("options").and_then(Value::as_object_mut)
        && options.get("suites").is_none_or(|stored| *stored == json!([]))
    {
        options.insert("suites".to_owned(), suites.into());
    }
    for side in ["/build/programs", "/baseline/programs"] {
        if let Some(Value::Object(programs)) = manifest.pointer_mut(side) {
            for program in programs.values_mut() {
                fill(program, json!({"batching": "unasked"}));
            }
        }
    }
    if let Some(stored) = manifest.get_mut("goal") {
        goal(stored);
    }
}

/// The first release named a run's suites only on its command line.
fn suites_in(command: &Value) -> Vec<String> {
    let words: Vec<String> = serde_json::from_value(command.clone()).unwrap_or_default();
    let mut suites = Vec::new();
    if words.first().is_some_and(|first| first == "suite") {
        suites.extend(words[1..].iter().take_while(|word| !word.starts_with('-')).cloned());
    }
    for pair in words.windows(2).filter(|pair| pair[0] == "--suite") {
        suites.push(pair[1].clone());
    }
    suites
}

/// Fills in the settings that came later, mostly with what the run did without them.
fn goal(goal: &mut Value) {
    if let Some(rule) = goal.get_mut("rule") {
        fill(rule, json!({"aim": "bound"}));
    }
    if let Some(Value::Array(spaces)) = goal.get_mut("spaces") {
        for sweep in spaces.iter_mut().filter_map(Value::as_array_mut).flatten() {
            fill(sweep, json!({"by_time": false}));
        }
    }
    if goal["reach"].is_object() {
        goal["probes"] = true.into();
    }
    let later_settings = match goal["name"].as_str() {
        Some("gate") => json!({"policy": {"rules": []}, "changed_only": false, "explains": false}),
        Some("tune-hipblaslt") => {
            json!({"conditions": {"rotating": 0}, "replays_each_entry": true})
        }
        // Both releases replaced shipped entries unasked, which a resumed run must not do.
        Some("tune-run") => json!({"replaces_unproven": false}),
        Some("profile-kernel") => json!({"l2": false}),
        _ => return,
    };
    fill(goal, later_settings);
}

/// Adds the members of `defaults` that `stored` lacks.
fn fill(stored: &mut Value, defaults: Value) {
    if let (Value::Object(stored), Value::Object(defaults)) = (stored, defaults) {
        for (key, value) in defaults {
            stored.entry(key).or_insert(value);
        }
    }
}

pub fn entry(entry: &mut Value) {
    // The first release's tuner timed the default, and named its winner, in stages of their own.
    if let Some(stage) = entry.pointer_mut("/launch/stage")
        && (*stage == "default" || *stage == "name")
    {
        *stage = json!("time");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn migrated(mut stored: Value) -> Value {
        manifest(&mut stored);
        stored
    }

    #[test]
    fn suites_come_from_the_command_line_only_where_none_are_stored() {
        let command = ["suite", "a", "b.yaml", "--quick", "--suite", "c"];
        let first = migrated(json!({"command": command, "options": {}}));
        assert_eq!(first["options"]["suites"], json!(["a", "b.yaml", "c"]));
        let second = migrated(json!({"command": command, "options": {"suites": ["d"]}}));
        assert_eq!(second["options"]["suites"], json!(["d"]));
    }

    #[test]
    fn a_stored_setting_is_kept_and_a_missing_one_is_the_first_releases() {
        let gate = json!({"name": "gate", "rule": {"aim": "find_slowdowns"}, "explains": true});
        let goal = &migrated(json!({"goal": gate}))["goal"];
        assert_eq!(goal["rule"]["aim"], "find_slowdowns");
        assert_eq!([&goal["explains"], &goal["changed_only"]], [true, false]);
    }

    #[test]
    fn json_of_any_shape_is_left_for_the_reader_to_refuse() {
        for odd in [json!(1), json!([]), json!({"goal": 1, "options": [], "launch": "x"})] {
            let mut line = odd.clone();
            entry(&mut line);
            assert_eq!([&migrated(odd.clone()), &line], [&odd, &odd]);
        }
    }
}
