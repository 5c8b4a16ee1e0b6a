//! Refuses an override file from another build. The library would ignore it, or run other solutions
//! than those that were tuned, and say nothing either way.

use std::path::Path;

use anyhow::{Result, bail};

use crate::clients::override_stamp::OverrideStamp;
use crate::clients::{About, Build, Family, Installed, SharedLibrary, hipblaslt};
use crate::process::Process;

/// For a build whose programs have been found.
pub fn ensure_own(build: &Build) -> Result<()> {
    for family in Family::ALL {
        let about = family.about();
        let Some(library) = &about.shared_library else { continue };
        let Some(variable) = library.override_variable else { continue };
        let Some(file) = build.variable(variable) else { continue };
        let stamp = OverrideStamp::read(Path::new(&file));
        for (name, installed) in &build.programs {
            let is_client = *name == about.programs[0].name
                || installed.opening.is_some() && *family == Family::HipBlasLt;
            let mut difference = other_fingerprint(&stamp, installed, library, is_client);
            if difference.is_none() && is_client && *family == Family::HipBlasLt {
                difference = other_git_version(&stamp, installed, build);
            }
            if let Some(difference) = difference {
                let About { name, title, .. } = about;
                bail!(
                    "{variable} names {file}, which is from another build of {title} than {} loads: {difference}. Tune its GEMMs again with `perfctl tune {name}`, or unset the variable for this build",
                    installed.path.display()
                );
            }
        }
    }
    Ok(())
}

/// `None` also for a program that is not known to load the library.
fn other_fingerprint(
    stamp: &OverrideStamp,
    installed: &Installed,
    library: &SharedLibrary,
    is_client: bool,
) -> Option<String> {
    let stamped = stamp.fingerprint.as_deref()?;
    let own = match installed.loads.iter().find(|loaded| library.is_file(loaded.name())) {
        Some(loaded) => &loaded.fingerprint,
        None if is_client => &installed.sha1,
        None => return None,
    };
    // A tuner that could not see the library stamped the client or its kernels instead.
    let mut parts = installed.loads.iter().map(|loaded| &loaded.fingerprint);
    if installed.sha1.starts_with(stamped) || parts.any(|part| part.starts_with(stamped)) {
        return None;
    }
    Some(format!("the file is for {stamped}, and this is {own:.12}"))
}

/// `None` also where there is no GPU, without which the client does not print its version.
fn other_git_version(stamp: &OverrideStamp, client: &Installed, build: &Build) -> Option<String> {
    let stamped = stamp.git_version.as_deref()?;
    let own = match build.opening(Family::HipBlasLt) {
        Some(opening) => opening.version.git.clone()?,
        None => {
            let said =
                build.with_variables(Process::new(&client.path).args(["--version"])).run().ok()?;
            hipblaslt::output::parse(&said.stdout).version.git?
        }
    };
    if own == stamped {
        return None;
    }
    Some(format!("the file is for the git version {stamped:?}, and this is {own:?}"))
}
