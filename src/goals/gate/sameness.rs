//! Two sides that run the same code always pass, whatever was changed.

use std::collections::{BTreeMap, HashSet};

use crate::clients::{Build, Family, Installed};
use crate::engine::{Launch, Step};
use crate::store::{Manifest, Side};

pub fn warnings(manifest: &Manifest) -> Vec<String> {
    let (base, new) = (manifest.build_of(Side::Base), &manifest.build);
    if settings(base) != settings(new) {
        return Vec::new();
    }
    let (mut seen, mut warnings) = (HashSet::new(), Vec::new());
    for (job, problem) in manifest.plan.problems().enumerate() {
        let client = new.client(&problem.spec);
        if client.program() != base.client(&problem.spec).program()
            || !seen.insert(client.program_name(new))
        {
            continue;
        }
        let Some(old) = base.programs.get(&client.program_name(base)) else { continue };
        let Some(own) = new.programs.get(&client.program_name(new)) else { continue };
        // A user's program may be an interpreter, to which its arguments or variables give other code.
        let may_differ = client.program().family == Family::User
            && old.path == own.path
            && (base.env != new.env || !has_one_command(manifest, job));
        if !may_differ {
            warnings.extend(of_program(client.program().family, old, own));
        }
    }
    warnings
}

/// A variable that does not pick a library may still change what the same code does.
pub(super) fn settings(build: &Build) -> BTreeMap<&str, &str> {
    let mut settings = BTreeMap::new();
    for (name, value) in &build.env {
        if !name.starts_with("LD_") && !name.ends_with("_TENSILE_LIBPATH") {
            settings.insert(name.as_str(), value.as_str());
        }
    }
    settings
}

fn has_one_command(manifest: &Manifest, job: usize) -> bool {
    let line = |side| {
        let launch = Launch::new(manifest, job, Step { side, ..Step::default() }, &[]);
        launch.command().ok().map(|command| command.shell_line())
    };
    line(Side::Base) == line(Side::New)
}

fn of_program(family: Family, base: &Installed, new: &Installed) -> Option<String> {
    let name = new.path.file_name()?.display();
    let (mut shared, mut shares_a_file) = (Vec::new(), false);
    for own in new.loads.iter().filter(|own| own.is_library_or_kernels()) {
        if base.loads.iter().any(|other| other.fingerprint == own.fingerprint) {
            shared.push(own.path.display().to_string());
            shares_a_file |= base.loads.iter().any(|other| other.path == own.path);
        }
    }
    let (paths, loads_the_same) = (shared.join(" and "), base.loads_the_same_as(new));
    if shared.is_empty() {
        (loads_the_same && base.sha1 == new.sha1).then(|| {
            format!("BOTH SIDES ARE THE SAME: they run identical copies of {name}, so no change can show.")
        })
    } else if loads_the_same {
        let kernels = family.about().shared_library.as_ref().and_then(|own| own.kernels_variable);
        let variables =
            Vec::from_iter(["LD_LIBRARY_PATH"].into_iter().chain(kernels)).join(" and ");
        Some(format!(
            "BOTH SIDES ARE THE SAME: each {name} loads {paths}, so no change to the library can show. Check {variables}."
        ))
    } else {
        shares_a_file
            .then(|| format!("Each side's {name} loads {paths}, so no change to that can show."))
    }
}
