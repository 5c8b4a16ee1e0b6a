//! Which client runs a problem.

use std::sync::LazyLock;

use super::{Build, Client, Family, Program};
use crate::problem::Spec;

/// The programs that `doctor` looks for.
pub static PROGRAMS: LazyLock<Vec<&Program>> = LazyLock::new(|| {
    Family::ALL.iter().flat_map(|family| family.about().programs).copied().collect()
});

/// The usual client of a problem's kind, for what no choice of library changes, such as whether it
/// needs a GPU. `Build::client` gives the one that runs it.
pub fn of(spec: &Spec) -> &dyn Client {
    match spec {
        Spec::Gemm(problem) => &**problem,
        Spec::Codegen(problem) => &**problem,
        Spec::Tensile(problem) => &**problem,
        Spec::Matmul(problem) => &**problem,
        Spec::Amax(problem) => &**problem,
        Spec::ApiOverhead(problem) => &**problem,
        Spec::Cpu(problem) => &**problem,
        Spec::Command(problem) => &**problem,
        Spec::LibraryBuild(problem) => &**problem,
    }
}

impl Build {
    /// The client that runs the problem in this build.
    pub fn client<'a>(&self, spec: &'a Spec) -> &'a dyn Client {
        if let (Spec::Matmul(matmul), Some(library)) = (spec, self.library)
            && let Some(client) = library.family_for(matmul).about().matmul
        {
            return client(matmul);
        }
        of(spec)
    }
}
