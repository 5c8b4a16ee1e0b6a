//! The suites that `all` stands for on this machine.

use anyhow::{Result, anyhow};

use crate::clients::{Build, Family, InAll, Library};
use crate::engine::{IfMissing, Setup, builds, gemm_library};
use crate::machine;
use crate::workload::LeftOut;

/// A machine that should have a GPU never falls back to the host, or a broken CI host would turn green.
pub fn suites(setup: &mut Setup) -> Result<Vec<String>> {
    if setup.build.library == Some(Library::Named(Family::CuBlasLt)) {
        return Err(anyhow!(
            "cuBLASLt has no suite of its own; name a model, a log or a suite such as hipblaslt/matmul_set_1"
        ));
    }
    let wanted = families(setup, InAll::IfFound);
    let spare = families(setup, InAll::IfNoOtherIsFound);
    let mut found: Vec<_> = wanted.iter().copied().filter(|own| is_found(*own, setup)).collect();
    if found.is_empty() {
        found.extend(spare.iter().filter(|own| is_found(**own, setup)));
    }
    if !found.is_empty() {
        for family in wanted.iter().filter(|family| !found.contains(family)) {
            let program = family.about().programs[0].name;
            leave_out(*family, &format!("{program} was not found"), setup);
        }
        for family in spare.iter().filter(|family| !found.contains(family)) {
            if is_found(*family, setup) {
                let why = format!("it runs only by name, as in `suite all {}`", suite_of(*family));
                leave_out(*family, &why, setup);
            }
        }
    } else if !should_have_gpu(setup) {
        tracing::warn!(
            "no AMD GPU or GPU client was found, so `all` is cpu/all: real GEMMs on the host CPU (see `perfctl doctor`)"
        );
        return Ok(vec!["cpu/all".to_owned()]);
    } else if setup.dry_run {
        found = wanted;
    } else {
        return Err(no_client(&[wanted, spare].concat(), setup));
    }
    setup.if_missing = IfMissing::SkipClient;
    Ok(found.into_iter().map(suite_of).collect())
}

fn leave_out(family: Family, why: &str, setup: &mut Setup) {
    let suite = suite_of(family);
    if !setup.options.suites.iter().any(|named| named.eq_ignore_ascii_case(&suite)) {
        tracing::warn!("leaving out {suite}: {why}");
        setup.options.left_out.push(LeftOut::library(&suite, why));
    }
}

fn should_have_gpu(setup: &Setup) -> bool {
    let sides = [&setup.build].into_iter().chain(&setup.baseline);
    let mut variables: Vec<_> = machine::environment::current().into_keys().collect();
    variables.extend(sides.flat_map(|build| &build.env).map(|(name, _)| name.clone()));
    setup.asks_for_gpu()
        || machine::is_rocm_installed()
        || variables.iter().any(|name| is_variable_of_library(name))
}

fn is_variable_of_library(name: &str) -> bool {
    let prefix = name.split_once('_').map_or("", |(prefix, _)| prefix);
    let mut libraries = Family::ALL.iter().map(|family| family.about().name);
    !prefix.is_empty() && libraries.any(|library| library.eq_ignore_ascii_case(prefix))
}

fn suite_of(family: Family) -> String {
    format!("{}/all", family.about().name)
}

/// A library that `--library` names takes the place of the others.
fn families(setup: &Setup, wanted: InAll) -> Vec<Family> {
    let place = |family: Family| match setup.build.library {
        Some(Library::Named(named)) if named == family => InAll::IfFound,
        Some(Library::Named(_)) if family.about().matmul.is_some() => InAll::Never,
        _ => family.about().in_all,
    };
    Family::ALL.iter().copied().filter(|family| place(*family) == wanted).collect()
}

fn is_found(family: Family, setup: &Setup) -> bool {
    let programs = family.about().programs;
    let mut sides = [&setup.build].into_iter().chain(&setup.baseline);
    let shared = family.about().builtin.and(family.about().shared_library.as_ref());
    // Where the search fails, the run says why.
    let has_library = |build: &Build| {
        shared.is_some_and(|shared| {
            build.image.is_some() || !matches!(gemm_library::locate(shared, build), Ok(None))
        })
    };
    sides.any(|build| {
        programs.iter().any(|program| builds::locate(program, build).is_some())
            || has_library(build)
    })
}

fn no_client(families: &[Family], setup: &Setup) -> anyhow::Error {
    let mut message = "no GPU client was found.".to_owned();
    for about in families.iter().map(|family| family.about()) {
        message += &format!("\n  {}: {}", about.programs[0].name, about.remedy);
    }
    if let Some(fault) = &setup.survey().fault {
        message += &format!("\nThere is no usable GPU either: {fault}");
    }
    anyhow!("{message}\nTo measure the host instead, run `perfctl suite cpu/all`")
}
