//! Which problems a change can reach. What is not shown to be the same counts as different.

use std::collections::BTreeMap;

use super::sameness;
use crate::clients::{Build, Client, Family, SharedLibrary};
use crate::compare::lookup;
use crate::digest::Digest;
use crate::engine::{Pending, Replay, Step};
use crate::problem::Problem;
use crate::store::{Manifest, Purpose, Side};

/// Before any pair, since the probes say which pairs matter.
pub const PRIORITY: f64 = 400.0;
/// Probes that were timed, and differ by more than this, outweigh the name that their program gave.
const MOST_MOVEMENT: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// Its kernel and the settings that it is launched with are the same, as is all on the host.
    Nothing,
    /// The GPU runs the same code, so it draws the same power.
    OnlyHost,
    /// The GPU runs other code, or may.
    Kernel,
}

/// Whether a launch can give a digest of the code that the problem runs.
pub fn can_probe(manifest: &Manifest, problem: &Problem) -> bool {
    manifest.builds().all(|build| {
        build.builtin_client(problem).is_some() || vouches_for_its_code(build.client(problem))
    })
}

/// A generator's code is all that is timed, and a user's program may name all that it times.
fn vouches_for_its_code(client: &dyn Client) -> bool {
    client.can_generate_only() || client.program().family == Family::User
}

pub fn of(manifest: &Manifest, job: usize, replay: &mut Replay) -> Pending<Reach> {
    let problem = &manifest.plan.jobs[job].problem;
    let (base, new) = (manifest.build_of(Side::Base), &manifest.build);
    let client = new.client(problem);
    let has_same_variables = variables_of(base) == variables_of(new);
    if client.program() != base.client(problem).program() {
        return Ok(Reach::Kernel);
    }
    if !can_probe(manifest, problem) {
        let is_same = has_same_variables && are_copies(base, new, client);
        return Ok(if is_same { Reach::Nothing } else { Reach::Kernel });
    }
    let probe =
        |side| Step { purpose: Purpose::Probe, side, priority: PRIORITY, ..Step::default() };
    let probes = replay.launch_all(vec![probe(Side::Base), probe(Side::New)])?;
    let [old_code, own_code] = [0, 1].map(|side| {
        let named = || Some(Digest::of(probes[side].facts()?.solution_name.as_ref()?));
        if client.program().family == Family::User {
            named()
        } else {
            probes[side].measurement.generated_code
        }
    });
    let has_same_host =
        vouches_for_its_code(client) || new.has_same_host_code(base, client.program().family);
    let holds_kernels = client.program().family == Family::CuBlasLt;
    let [old_lookup, own_lookup] = [0, 1].map(|side| probes[side].facts()?.lookup_ns);
    let looks_up_slower =
        old_lookup.zip(own_lookup).is_some_and(|(old, own)| lookup::has_slowed(old, own));
    let [old_ns, own_ns] = [0, 1].map(|side| probes[side].time_ns());
    let has_moved =
        old_ns.zip(own_ns).is_some_and(|(old, own)| (own / old).ln().abs() > MOST_MOVEMENT);
    Ok(
        if own_code.is_none()
            || own_code != old_code
            || has_moved
            || holds_kernels && !has_same_host
        {
            Reach::Kernel
        } else if has_same_host && has_same_variables && !looks_up_slower {
            Reach::Nothing
        } else {
            Reach::OnlyHost
        },
    )
}

/// An override file only picks solutions, which a probe sees.
fn variables_of(build: &Build) -> BTreeMap<&str, &str> {
    let mut variables = build.settings();
    variables.retain(|name, _| !SharedLibrary::is_override_variable(name));
    variables
}

/// For a client that cannot say which code it runs. A script may load anything.
fn are_copies(base: &Build, new: &Build, client: &dyn Client) -> bool {
    let [Some(old), Some(own)] =
        [base, new].map(|build| build.programs.get(&client.program_name(build)))
    else {
        return false;
    };
    !sameness::is_script(&own.path)
        && base.env == new.env
        && old.sha1 == own.sha1
        && old.loads_the_same_as(own)
}
