//! What `tests/fuzz/run` feeds: a target for each family of parsers. Any answer will do, but no
//! panic and no stall.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;

use crate::clients::rocroller;
use crate::clients::tensile::check;
use crate::clients::tensile::effort::Effort;
use crate::clients::tensile::logic::Logic;
use crate::machine::rocminfo;
use crate::problem::{Arch, Problem, Sweep, token};
use crate::quantity;
use crate::store::ResultsReader;
use crate::suite::{Filter, Loader, Plan};
use crate::tune::tensile::config::base::Base;
use crate::workload::{self, Format, InputOptions, Loaded};

type Target = fn(&[u8]);

const TARGETS: [(&str, Target); 6] = [
    ("logs", logs),
    ("scripts", scripts),
    ("tables", tables),
    ("yaml", yaml),
    ("words", words),
    ("outputs", outputs),
];

pub fn target(name: &str) -> Option<Target> {
    TARGETS.iter().find(|(known, _)| *known == name).map(|(_, target)| *target)
}

/// Logs and pasted text, and the guess at a file's format.
fn logs(input: &[u8]) {
    workload::guess_format(Path::new("input"), &String::from_utf8_lossy(input));
    read_as(Format::Log, input);
}

fn scripts(input: &[u8]) {
    read_as(Format::Script, input);
}

/// Tables, lists of sizes and traces.
fn tables(input: &[u8]) {
    read_as(if input.starts_with(b"{") { Format::Trace } else { Format::Table }, input);
}

/// Suites, the clients' tests, and Tensile's configs and logic.
fn yaml(input: &[u8]) {
    let path = saved(input);
    let options = InputOptions { input_format: Some(Format::Suite), ..InputOptions::default() };
    drop(Loader::new(&Arch::assumed(), &options).load(&path.to_string_lossy()).and_then(plan));
    read_as(Format::BenchYaml, input);
    if let Ok(logic) = Logic::read(&path) {
        drop((logic.problem_type().matmul(), logic.to_yaml()));
    }
    if let Ok(base) = Base::read(&path) {
        let config = &base.config;
        drop((check::check(config, None, None), Effort::of_config(config, None), base.to_yaml()));
    }
}

/// What is typed on a command line: tokens, filters, times, sizes and architectures.
fn words(input: &[u8]) {
    static GEMM: LazyLock<Result<Problem>> =
        LazyLock::new(|| Problem::new(token::parse("GEMM()")?, Vec::new()));
    let text = String::from_utf8_lossy(input).into_owned();
    drop(token::parse(&text).and_then(|spec| Problem::new(spec, Vec::new())));
    drop((quantity::duration(&text), quantity::bytes(&text), quantity::product(&text)));
    drop(text.parse::<Arch>());
    if let (Ok(filter), Ok(gemm)) = (Filter::parse(&[text]), &*GEMM) {
        drop(filter.apply(vec![gemm], |problem| problem));
    }
}

/// What the clients and rocminfo print.
fn outputs(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    drop(ResultsReader::default().read(&saved(input)));
    for written in rocroller::result::parse(&text).into_iter().flatten() {
        drop(written.echoed());
    }
    for gpu in rocminfo::parse(&text).into_iter().flatten() {
        drop((gpu.model(), gpu.pci_address()));
    }
}

fn read_as(format: Format, input: &[u8]) {
    let options = InputOptions { input_format: Some(format), ..InputOptions::default() };
    let loaded =
        workload::load_file(Path::new("input"), input, &options, &mut |_, _| Ok(Vec::new()));
    if let Ok(Loaded::Workload(workload)) = loaded {
        drop(plan(workload.sweeps));
    }
}

fn plan(mut sweeps: Vec<Sweep>) -> Result<()> {
    sweeps.retain(|sweep| sweep.size() < 100);
    sweeps.truncate(20);
    for problem in Plan::expand(&sweeps, &Filter::default())?.problems() {
        drop((problem.title(), problem.work(), problem.token()));
    }
    Ok(())
}

/// For the parsers that read a file themselves.
fn saved(input: &[u8]) -> PathBuf {
    static FOLDER: LazyLock<tempfile::TempDir> =
        LazyLock::new(|| tempfile::tempdir().expect("a scratch folder"));
    let path = FOLDER.path().join("input");
    std::fs::write(&path, input).expect("a scratch file");
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seeds include the inputs that once made a parser panic or stall.
    #[test]
    fn no_seed_makes_a_parser_panic() {
        let seeds = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzz/seeds");
        for (name, target) in TARGETS {
            let files = crate::text::files_under(&seeds.join(name));
            assert!(!files.is_empty(), "{name} has no seeds");
            files.iter().for_each(|file| target(&std::fs::read(file).unwrap()));
        }
    }
}
