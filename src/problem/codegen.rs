//! rocRoller's code generator stress test. It times the host, per instruction generated.

use serde_json::Value;

use super::field::{FieldType, Role, choice, record};
use super::gemm::{ReportTokens, constructor, lacks_backend, listing};
use super::kind::with_roles;
use super::{Arch, Kind};
use crate::problem::field::Record;

choice!(Instructions { Comments "comments", SimpleMi "simple_mi", ComplexMi "complex_mi_with_coop", });

record!(Codegen {
    /// rrperf's default of 0 is kept for its ids; the client cannot run it.
    Problem count "instCount" ["inst_count"]: u32 = 0,
    Problem instructions "instructions": Instructions = Instructions::SimpleMi,
    Effort warm_up "numWarmUp" ["num_warmup"]: u32 = 2,
    Effort runs "numRuns" ["num_runs"]: u32 = 10,
});

impl Codegen {
    pub fn report_tokens(&self) -> ReportTokens {
        let problem = listing("CodeGen", &with_roles(self.values(), &|role| role == Role::Problem));
        ReportTokens {
            run_invariant_token: problem.clone(),
            problem_token: problem,
            solution_token: "CodeGen()".to_owned(),
        }
    }
}

impl Kind for Codegen {
    fn title(&self) -> String {
        format!("codegen {} x{}", self.instructions, self.count)
    }

    fn unsupported_on(&self, arch: &Arch) -> Option<String> {
        lacks_backend(arch)
    }

    fn warnings(&self) -> Vec<String> {
        let warning =
            "codegen with instCount=0 makes the client divide by zero; try instCount=40000";
        Vec::from_iter((self.count == 0).then(|| warning.to_owned()))
    }

    fn identity(&self, _kind: &str) -> Value {
        self.value()
    }

    fn token(&self, _kind: &str) -> Option<String> {
        Some(constructor("CodeGen", &self.fields()))
    }
}
