//! `perfctl run`.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::selection::Selection;
use super::{Exit, measure};
use crate::engine::Setup;
use crate::problem::{MAX_PROBLEMS, Spec, Sweep, sweep, token};
use crate::workload::Layers;
use crate::{suite, yaml};

/// Run one problem, or each combination of some values
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl run matmul m=4096 n=4096 k=8192 precision=bf16_r transA=T
  perfctl run gemm M=3072 N=4096 K=4096 mac_m=64 mac_n=64 mac_k=64 \\
      type_A=half type_B=half
  perfctl run --token 'GEMM(M=1024, mac_m=64, mac_n=64, mac_k=64)'
  perfctl run cpu m=512 n=512 k=512 type=f64")]
pub struct Args {
    /// gemm, codegen, tensile, matmul, amax, api-overhead or cpu
    #[arg(required_unless_present_any = ["token", "suite"])]
    kind: Option<String>,
    /// Settings such as m=4096, n=1,2,4 or k=64..512..64, or the sizes as MxNxK; `--dry-run --format json` shows every field
    #[arg(value_name = "FIELD=VALUE")]
    fields: Vec<String>,
    /// A problem as rrperf or `--dry-run --format json` prints it
    #[arg(long)]
    token: Vec<String>,
    /// Run a suite, as `perfctl suite` does
    #[arg(long, value_name = "NAME")]
    suite: Vec<String>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    measure: measure::Args,
}

pub fn run(args: Args) -> Result<Exit> {
    let is_old_form = !args.token.is_empty() || !args.suite.is_empty();
    let mut setup = args.measure.setup(&args.suite, is_old_form)?;
    let mut sweeps = args.selection.sweeps(&args.suite, &mut setup)?;
    let kind = args.kind.as_deref().map(|kind| (kind, &args.fields[..]));
    let others = self::sweeps(&args.token, kind, &setup)?;
    sweeps.extend(args.selection.spell_out(Layers { layers: Vec::new(), others })?);
    let plan = args.measure.plan(&args.selection, &sweeps, &setup)?;
    let exports = args.measure.old_tools.exports(&args.suite, &sweeps, &plan)?;
    drop(sweeps);
    args.measure.start(setup, plan, exports, None)
}

/// The problems that a command line spells out: as tokens, and as a kind with its fields.
pub fn sweeps(
    tokens: &[String],
    kind: Option<(&str, &[String])>,
    setup: &Setup,
) -> Result<Vec<Sweep>> {
    let sweep = |mut spec: Spec, by_time: bool| -> Result<Sweep> {
        suite::bind_files(&mut spec, Path::new(""))?;
        let origin = format!("the {} problem", spec.kind());
        Ok(Sweep { args: setup.client_args.clone(), by_time, ..Sweep::single(spec, origin) })
    };
    let mut sweeps = Vec::new();
    for text in tokens {
        sweeps.push(sweep(token::parse(text).context("--token")?, false)?);
    }
    if let Some((kind, fields)) = kind {
        for fields in combinations(kind, fields)? {
            let spec = spec_of(kind, &fields)?;
            let mut settings = fields.iter().filter_map(|field| field.split_once('='));
            let has_counts = settings.any(|(name, _)| spec.is_count(name));
            sweeps.push(sweep(spec, !has_counts)?);
        }
    }
    Ok(sweeps)
}

/// Each combination of the fields' values. As in a suite, the first field is the outer loop.
fn combinations(kind: &str, fields: &[String]) -> Result<Vec<Vec<String>>> {
    let defaults = Spec::of_kind(kind)?;
    let mut axes = Vec::new();
    for field in fields {
        axes.push(choices(&defaults, field).with_context(|| field.clone())?);
    }
    let count = axes.iter().fold(1, |count: u128, axis| count.saturating_mul(axis.len() as u128));
    ensure!(
        count <= MAX_PROBLEMS,
        "the lists make {count} problems, past the limit of {MAX_PROBLEMS}"
    );
    let mut all = vec![Vec::new()];
    for axis in axes {
        for earlier in std::mem::take(&mut all) {
            all.extend(
                axis.iter().map(|choice| [&earlier[..], std::slice::from_ref(choice)].concat()),
            );
        }
    }
    Ok(all)
}

/// `n=1,2..4` as `n=1`, `n=2`, `n=3` and `n=4`. A value that the field takes whole is no list.
fn choices(defaults: &Spec, field: &str) -> Result<Vec<String>> {
    let Some((name, value)) = field.split_once('=') else {
        let is_list = field.split(',').all(|sizes| crate::quantity::product(sizes).is_some());
        return Ok(if is_list {
            field.split(',').map(str::to_owned).collect()
        } else {
            vec![field.to_owned()]
        });
    };
    let bracketed = value.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let list = bracketed.unwrap_or(value);
    // A command's own fields take any text, so there a list needs its brackets.
    let is_own_list =
        matches!(defaults, Spec::Command(_)) && defaults.get(name).is_none() && bracketed.is_some();
    let is_whole = defaults.clone().set(name, &value.into()).is_ok() && !is_own_list;
    if sweep::range(value).is_none() && (is_whole || !list.contains(',') && bracketed.is_none()) {
        return Ok(vec![field.to_owned()]);
    }
    let items = if is_own_list { list.split(',').collect() } else { vec![list] };
    let mut values = Vec::new();
    for item in items {
        let is_text = is_own_list && sweep::range(item).is_none();
        match sweep::listed_numbers(item).filter(|_| !is_text) {
            Some(numbers) => values.extend(numbers?.iter().map(i64::to_string)),
            None => values.extend(item.split(',').map(|word| word.trim().to_owned())),
        }
    }
    Ok(values.iter().map(|value| format!("{name}={value}")).collect())
}

pub fn spec_of(kind: &str, fields: &[String]) -> Result<Spec> {
    let mut spec = Spec::of_kind(kind)?;
    let mut given: Vec<(&str, serde_json::Value)> = Vec::new();
    // Only a command's own fields have a letter case.
    let has_case = matches!(spec, Spec::Command(_));
    let differ = |name: &str, other: &str| {
        if has_case { name != other } else { !name.eq_ignore_ascii_case(other) }
    };
    for field in fields {
        if let Some(sizes) = crate::quantity::product(field) {
            for (name, size) in ["m", "n", "k"].into_iter().zip(sizes) {
                ensure!(
                    given.iter().all(|(other, _)| differ(name, other)),
                    "`{name}` is given twice"
                );
                given.push((name, size.into()));
            }
            continue;
        }
        let (name, value) = field
            .split_once('=')
            .with_context(|| format!("expected FIELD=VALUE or MxNxK, found `{field}`"))?;
        ensure!(
            given.iter().all(|(other, _)| differ(name, other)),
            "`{name}` is given twice; to try several values, list them, as in {name}=1,2"
        );
        // A command's own fields have no declared type, so a number is taken for one, as in a suite file.
        let number = Some(yaml::as_written(value)).filter(serde_json::Value::is_number);
        given.push((name, number.unwrap_or_else(|| value.into())));
    }
    spec.set_together(given)?;
    Ok(spec)
}
