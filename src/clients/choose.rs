//! Which client runs a problem.

use std::sync::LazyLock;

use super::{Build, Client, ClientKind, Family, Program, lt};
use crate::problem::{Problem, Spec};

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
    /// The client that times the problem in this build.
    pub fn client<'a>(&self, problem: &'a Problem) -> &'a dyn Client {
        if self.client == ClientKind::Builtin
            && let Some(builtin) = self.wanted_builtin(problem)
        {
            return builtin;
        }
        self.bench_client(&problem.spec)
    }

    /// The built-in client, if it can run the problem and has the library.
    pub fn builtin_client(&self, problem: &Problem) -> Option<&'static dyn Client> {
        self.opening(self.bench_client(&problem.spec).program().family)?;
        self.wanted_builtin(problem)
    }

    fn wanted_builtin(&self, problem: &Problem) -> Option<&'static dyn Client> {
        let builtin = self.bench_client(&problem.spec).program().family.about().builtin?;
        let obstacle = match &problem.spec {
            Spec::Matmul(matmul) if problem.args.is_empty() => lt::obstacle(matmul, &[]),
            _ => match problem.as_run() {
                (Spec::Matmul(matmul), args) => lt::obstacle(&matmul, &args),
                _ => return None,
            },
        };
        if obstacle.is_none() { Some(builtin) } else { None }
    }

    /// The library's own benchmark program, where it has one.
    pub fn bench_client<'a>(&self, spec: &'a Spec) -> &'a dyn Client {
        if let (Spec::Matmul(matmul), Some(library)) = (spec, self.library)
            && let Some(client) = library.family_for(matmul).about().matmul
        {
            return client(matmul);
        }
        of(spec)
    }
}
