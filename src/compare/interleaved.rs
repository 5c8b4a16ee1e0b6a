//! The verdicts of a run that launched two builds in turn.

use anyhow::Result;

use super::{Comparison, Comparisons, Method, matching};
use crate::clients::{Build, Family, Installed};
use crate::engine::Interleave;
use crate::stats::Rule;
use crate::store::{History, Manifest, Measured, Origin, Run, Side};

pub fn of_interleaved(run: &Run, history: &History, rule: Rule) -> Result<Comparisons> {
    let mut rows = Vec::new();
    for (index, job) in run.manifest.plan.jobs.iter().enumerate() {
        let records = &*history.of(index)?;
        let [base, new] = [Side::Base, Side::New].map(|side| Measured::of_job(run, records, side));
        if records.len() < 2 && !new.iter().any(|row| row.status.fails_run()) {
            let subject = Measured { calls: job.calls, ..Measured::unlaunched(&job.problem) };
            rows.push(Some(Comparison::unlaunched(subject)));
            continue;
        }
        let rule = Interleave { run, rule }.rule_for(new.len());
        let judge = |base: &Measured, new: &Measured| {
            rule.judge_pairs(&base.launch_times(), &new.launch_times())
        };
        rows.extend(
            matching::pair_up(base, new, &[])
                .into_iter()
                .map(|(base, new)| Comparison::new(base, new, judge)),
        );
    }
    let origins = [Side::Base, Side::New].map(|side| Origin::of_run(run, side));
    let mut comparisons = Comparisons::new(Method::Interleaved, rule, origins, rows);
    comparisons.warnings.extend(sameness_warnings(&run.manifest));
    Ok(comparisons)
}

/// Two sides that run the same code always pass, whatever was changed.
pub fn sameness_warnings(manifest: &Manifest) -> Vec<String> {
    let (new, base) = (&manifest.build, manifest.build_of(Side::Base));
    let mut pairs = indexmap::IndexMap::new();
    for client in manifest.plan.problems().map(|problem| crate::clients::of(&problem.spec)) {
        let installed = |build: &'_ Build| build.programs.get(&client.program_name(build)).cloned();
        let is_users = client.program().family == Family::User;
        pairs
            .entry(client.program_name(new))
            .or_insert_with(|| (installed(base), installed(new), is_users));
    }
    // A variable that does not pick a library may still change what the same code does.
    let picks_library = |name: &str| name.starts_with("LD_") || name == "HIPBLASLT_TENSILE_LIBPATH";
    let settings = |build: &Build| {
        build
            .env
            .iter()
            .filter(|(name, _)| !picks_library(name))
            .cloned()
            .collect::<std::collections::BTreeMap<_, _>>()
    };
    if settings(base) != settings(new) {
        return Vec::new();
    }
    // A user's program may be an interpreter whose script or libraries differ in ways that cannot be seen.
    let same_place = base.dirs == new.dirs && base.env == new.env;
    let warning = |(base, new, is_users): (Option<Installed>, Option<Installed>, bool)| {
        let (base, new) = base.zip(new)?;
        let name = new.path.file_name()?.display();
        let shared: Vec<_> = new
            .loads
            .iter()
            .filter(|own| base.loads.iter().any(|other| other.fingerprint == own.fingerprint))
            .collect();
        let paths = shared
            .iter()
            .map(|loaded| loaded.path.display().to_string())
            .collect::<Vec<_>>()
            .join(" and ");
        let same_file =
            shared.iter().any(|own| base.loads.iter().any(|other| other.path == own.path));
        if shared.is_empty() {
            let same = base.sha1 == new.sha1
                && base.loads == new.loads
                && (!is_users || same_place || base.path != new.path);
            same.then(|| format!("BOTH SIDES ARE THE SAME: they run identical copies of {name}, so no change can show."))
        } else if shared.len() == new.loads.len() && shared.len() == base.loads.len() {
            Some(format!(
                "BOTH SIDES ARE THE SAME: each {name} loads {paths}, so no change to the library can show. Check LD_LIBRARY_PATH and HIPBLASLT_TENSILE_LIBPATH."
            ))
        } else {
            same_file.then(|| {
                format!("Each side's {name} loads {paths}, so no change to that can show.")
            })
        }
    };
    pairs.into_values().filter_map(warning).collect()
}
