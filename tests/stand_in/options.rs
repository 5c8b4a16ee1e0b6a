//! The clients' option parsers, driven by the tables of the real ones. Without the tables every
//! option is accepted, and the help is the script's own.

use std::collections::HashSet;
use std::process::ExitCode;

use serde_json::{Value, json};

use crate::Invocation;

/// What the client prints, and its exit code.
type Stop = (String, u8);

/// The exit code, if the real client would stop at its command line: for `--help`, or to refuse it.
pub fn answer(invocation: &Invocation) -> Option<ExitCode> {
    let Some(corpus) = &invocation.script.corpus else {
        return invocation.has("--help").then(|| {
            print!("{}", invocation.script.help);
            ExitCode::SUCCESS
        });
    };
    let table = |path: &str| -> Value {
        serde_json::from_slice(&std::fs::read(corpus.join(path)).unwrap()).unwrap()
    };
    let checked = match invocation.program.as_str() {
        "hipblaslt-bench" => bench(invocation, &table("hipblaslt/bench-flags.json")),
        name if name.ends_with("gemm") => cli11(invocation, &table("rocroller/gemm-flags.json")),
        name if name.ends_with("stress") => {
            cli11(invocation, &table("rocroller/codegen-stress-flags.json"))
        }
        name => small(invocation, &table("hipblaslt/bench-flags.json")["other_programs"][name]),
    };
    let (message, code) = checked.err()?;
    if code == 0 {
        println!("{message}")
    } else {
        eprintln!("{message}")
    }
    Some(code.into())
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn words(value: &Value) -> Vec<String> {
    let word = |item: &Value| item.as_str().map_or_else(|| item.to_string(), str::to_owned);
    items(value).iter().map(word).collect()
}

fn names(option: &Value) -> Vec<String> {
    [words(&json!([option["name"]])), words(&option["aliases"])].concat()
}

fn is_allowed(option: &Value, value: &str) -> bool {
    let matches =
        |pattern| regex_lite::Regex::new(&format!("^({pattern})$")).unwrap().is_match(value);
    let pattern = option["pattern"].as_str().map(matches);
    match option["type"].as_str().unwrap() {
        _ if option["values"].is_array() => {
            words(&option["values"]).iter().any(|word| word == value) || pattern == Some(true)
        }
        "int" => value.parse::<i64>().is_ok(),
        "uint" => value.parse::<u64>().is_ok(),
        "float" => value.parse::<f64>().is_ok(),
        "flag" | "boolean" => ["True", "False"].contains(&value),
        _ => pattern != Some(false),
    }
}

fn bench_version(invocation: &Invocation) -> &str {
    invocation.script.hipblaslt_version.as_deref().unwrap_or("newest")
}

fn bench(invocation: &Invocation, table: &Value) -> Result<(), Stop> {
    let version = bench_version(invocation);
    let mut options = items(&table["options"]).to_vec();
    options.retain(|option| items(&option["versions"]).contains(&version.into()));
    for option in &mut options {
        let overrides = option["by_version"][version].as_object().cloned().unwrap_or_default();
        option.as_object_mut().unwrap().extend(overrides);
    }
    if invocation.has("--help") {
        return Err((options.iter().map(bench_help_line).collect(), 0));
    }
    let mut args = invocation.args.iter();
    while let Some(arg) = args.next() {
        let option = options.iter().find(|option| names(option).contains(arg));
        let option = option.ok_or((format!("Option {arg} is not defined."), 255))?;
        if option["takes_value"] == true {
            let value = args.next().ok_or((format!("Missing required value for {arg}"), 255))?;
            if !is_allowed(option, value) {
                return Err((format!("Invalid value for {arg} {value}"), 255));
            }
        }
    }
    if !version.starts_with('6') && invocation.value("--c_type") != invocation.value("--d_type") {
        return Err(("Invalid: --c_type is not equal to --d_type".to_owned(), 255));
    }
    Ok(())
}

/// Like the real help, it does not list every type name.
fn bench_help_line(option: &Value) -> String {
    let name = option["name"].as_str().unwrap();
    let values = words(&option["values"]);
    let about = match name {
        "--scaleA" | "--scaleB" if values.contains(&"s".to_owned()) => {
            "s = scalar, v = vector.".to_owned()
        }
        "--transA" | "--transB" if values.len() > 2 => "C = conjugate transpose".to_owned(),
        "--initialization" | "--activation_type" => format!("Options: {}", values.join(", ")),
        _ => "Sets it.".to_owned(),
    };
    let value = if option["takes_value"] == true { "<value>" } else { "" };
    format!(
        "{} {value}  {about} (Default value is: {})\n",
        names(option).join(" |"),
        option["default"]
    )
}

/// The amax and overhead clients, which ignore an unknown option but stop at its value.
fn small(invocation: &Invocation, table: &Value) -> Result<(), Stop> {
    let options = table["options"].as_object().unwrap().iter();
    let mut known: Vec<_> =
        options.flat_map(|(name, aliases)| [vec![name.clone()], words(aliases)].concat()).collect();
    known.retain(|name| name != "--get_all_iters" || bench_version(invocation) == "newest");
    if invocation.has("--help") {
        return Err((known.join("\n"), 0));
    }
    match invocation.args.chunks(2).find(|pair| !known.contains(&pair[0])) {
        Some(pair) => Err((format!("error with {pair:?}"), 1)),
        None => Ok(()),
    }
}

/// An older client's table has only names, so an option that is still there keeps its values.
fn cli11_options(invocation: &Invocation, table: &Value) -> Vec<Value> {
    let newest = items(&table["options"]);
    let older =
        &table["older_clients"][invocation.script.rocroller_version.as_deref().unwrap_or("")];
    if !older["options"].is_array() {
        return newest.to_vec();
    }
    let valued = |name: &Value| match newest.iter().find(|option| option["name"] == *name) {
        _ if name == "--scaleSkipPermlane" => json!({"name": name, "type": "boolean"}),
        _ if name == "--workgroup_size_x" || name == "--workgroup_size_y" => {
            json!({"name": name, "type": "uint"})
        }
        Some(option) => option.clone(),
        None => json!({"name": name, "type": "string"}),
    };
    let flags = items(&older["flags"]).iter().map(|name| json!({"name": name, "type": "flag"}));
    flags.chain(items(&older["options"]).iter().map(valued)).collect()
}

fn cli11(invocation: &Invocation, table: &Value) -> Result<(), Stop> {
    let options = cli11_options(invocation, table);
    if invocation.has("--help") {
        let line = |option: &Value| {
            let kind = option["type"].as_str().unwrap().replace("flag", "").to_uppercase();
            format!("  {} {kind}\n", names(option).join(","))
        };
        return Err((options.iter().map(line).collect(), 0));
    }
    let mut seen = HashSet::new();
    for arg in invocation.args.iter().filter(|arg| table["subcommands"][arg].is_null()) {
        let (name, value) = arg.split_once('=').unwrap_or((arg, "True"));
        let is_named =
            |option: &&Value| names(option).iter().any(|own| own.eq_ignore_ascii_case(name));
        let unknown = (format!("The following argument was not expected: {arg}"), 109);
        let option = options.iter().find(is_named).ok_or(unknown)?;
        if !seen.insert(name.to_lowercase()) {
            return Err((format!("{name}: At Most 1 required but received 2"), 114));
        }
        if !is_allowed(option, value) {
            return Err((format!("Could not convert: {name} = {value}"), 104));
        }
    }
    Ok(())
}
