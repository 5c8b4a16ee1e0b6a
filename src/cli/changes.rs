//! The suite `changes`, which a gate on `all` includes.

use anyhow::{Context, Result, ensure};

use super::selection::Selection;
use crate::clients::{Build, ClientKind, Family, hipblaslt};
use crate::compare::changes::Changes;
use crate::engine::asking::{self, Asker};
use crate::engine::{ClientWish, Setup, gemm_library};
use crate::goals::changes::{self, NAME, Sampler};
use crate::machine::Gpu;
use crate::problem::cache::COLD_ROTATING_MIB;
use crate::problem::matmul::Matmul;
use crate::problem::{Problem, Spec, Sweep};
use crate::workload::LeftOut;

/// For its sample, where the user gives no time budget.
const USUAL_SECONDS: f64 = 240.0;
/// Of a time budget, when it is alone and beside other suites.
const SHARES: [f64; 2] = [0.4, 0.2];

pub fn is_named(name: &str) -> bool {
    name.eq_ignore_ascii_case(NAME) && !std::path::Path::new(name).exists()
}

/// What differs between the sides, and its problems. `None` unless the names ask for that.
pub fn sweeps(
    names: &[String],
    selection: &Selection,
    setup: &mut Setup,
) -> Result<Option<(Changes, Vec<Sweep>)>> {
    let is_asked = names.iter().any(|name| is_named(name));
    let is_in_all =
        names.iter().any(|name| name.eq_ignore_ascii_case("all")) && setup.baseline.is_some();
    let control = changes::control_gemm(setup.shard)?;
    let family = setup.build.bench_client(&control.spec).program().family;
    if !(is_asked || is_in_all && family == Family::HipBlasLt) {
        return Ok(None);
    }
    let gpu = match gpu_to_ask_on(setup, &control, family, is_asked) {
        Ok(gpu) => gpu,
        Err(error) if is_asked => return Err(error.context("`changes` cannot be planned")),
        Err(error) => {
            tracing::warn!("leaving out {NAME}: {error:#}");
            setup.options.left_out.push(LeftOut::library(NAME, &format!("{error:#}")));
            return Ok(None);
        }
    };
    let (base, new) = (setup.baseline.as_ref().context("it has no baseline")?, &setup.build);
    let _lock = asking::wait_for(&gpu)?;
    let has_other_host = !new.has_same_host_code(base, family) || new.settings() != base.settings();
    let entries = override_entries([base, new], &gpu)?;
    let askers = (Asker::new(family, base, &gpu)?, Asker::new(family, new, &gpu)?);
    let deadline = setup.budget.whole_time().map(|time| std::time::Instant::now() + time / 2);
    let discovery = changes::discover(askers.0, askers.1, has_other_host, &entries, deadline)?;

    let filter = selection.result_filter()?;
    let share = SHARES[usize::from(names.len() > 1 || is_in_all)];
    let sampler = Sampler {
        seconds: setup.budget.whole_time().map_or(USUAL_SECONDS, |time| share * time.as_secs_f64()),
        shard: setup.shard,
        rotating: if selection.workloads.warm { 0 } else { COLD_ROTATING_MIB },
        keeps: &|problem| filter.problems().keeps(problem),
        times_all: filter.tests_results() || filter.problems().has_ids(),
    };
    let (mut changes, mut problems) = sampler.plan(discovery)?;
    if !is_in_all {
        changes.control = Some(control.id);
        problems.push(control);
    }
    setup.already_shared_out.extend(problems.iter().map(|problem| problem.id));
    let sweep = |problem| Sweep { by_time: true, ..Sweep::of_problem(problem, None, NAME) };
    Ok(Some((changes, problems.iter().map(sweep).collect())))
}

/// It loads both sides' libraries too.
fn gpu_to_ask_on(setup: &mut Setup, gemm: &Problem, family: Family, is_asked: bool) -> Result<Gpu> {
    let baseline = setup
        .baseline
        .as_mut()
        .context("it is what differs between two libraries; give --against")?;
    ensure!(
        baseline.bench_client(&gemm.spec).program().family == family,
        "it compares two builds of one library"
    );
    let given = if is_asked { Some(ClientKind::Builtin) } else { setup.client.given };
    let wish = ClientWish { given, prefers_builtin: true };
    gemm_library::equip(&mut [&mut setup.build, baseline], [gemm].into_iter(), wish)?;
    ensure!(
        baseline.opening(family).is_some() && setup.build.opening(family).is_some(),
        "the built-in client cannot load both sides' libraries"
    );
    let gpus = setup.survey().choose(setup.options.devices.as_ref(), setup.arch.as_ref());
    let gpu = gpus.context("the libraries answer only beside a GPU")?.remove(0);
    ensure!(
        setup.arch.as_ref().is_none_or(|arch| *arch == gpu.arch),
        "the libraries answer only for this machine's GPU"
    );
    Ok(gpu)
}

/// No search would hit the sizes that an override file names.
fn override_entries(builds: [&Build; 2], gpu: &Gpu) -> Result<Vec<Matmul>> {
    let files = builds.map(|build| build.variable(hipblaslt::OVERRIDE_VARIABLE));
    let mut gemms = Vec::new();
    for file in files.iter().flatten().filter(|_| files[0] != files[1]) {
        // A file with no entry is no workload.
        let Ok((sweeps, _)) =
            Selection::default().sweeps_for(std::slice::from_ref(file), &gpu.arch)
        else {
            continue;
        };
        for problem in sweeps.iter().flat_map(Sweep::problems) {
            if let Spec::Matmul(matmul) = &problem?.spec {
                gemms.push(Matmul::clone(matmul));
            }
        }
    }
    Ok(gemms)
}
