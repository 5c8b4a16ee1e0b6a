//! What differs between the TunableOp files of PyTorch's releases.

use crate::clients::Family;
use crate::problem::matmul::SolutionIndex;

/// A major and a minor version.
pub type Release = (u32, u32);

#[derive(Clone, Copy)]
pub struct Dialect {
    /// A key has leading dimensions and, for fp8, the kind of scales and of bias.
    pub has_long_keys: bool,
    /// A GEMM with a bias goes through TunableOp.
    pub has_bias: bool,
    pub names_activation: bool,
    /// As in `Gemm_Hipblaslt_TN_7`.
    names_transposes: bool,
}

impl Dialect {
    /// An unknown release is taken for the newest.
    pub fn of(release: Option<Release>) -> Self {
        let since = |first: Release| release.is_none_or(|release| release >= first);
        Self {
            has_long_keys: since((2, 7)),
            has_bias: since((2, 5)),
            names_activation: since((2, 16)),
            names_transposes: !since((2, 7)),
        }
    }

    /// Nightly and vendors' builds are ahead of their version, so a row that PyTorch wrote wins.
    pub fn learn(&mut self, operation: &str, sizes: &str, solution: Option<&str>) {
        self.has_long_keys = sizes.contains("_ld_");
        self.has_bias |= operation.starts_with("GemmAndBias");
        self.names_activation |= sizes.contains("_act_");
        if let Some(rest) = solution.and_then(|name| name.strip_prefix(prefix(Family::HipBlasLt))) {
            // Version 0.1 of perfctl wrote names without transposes for releases that need them.
            self.names_transposes =
                rest.contains(['N', 'T']) || self.names_transposes && !self.has_long_keys;
        }
    }

    pub fn solution(&self, library: Family, operation: &str, index: SolutionIndex) -> String {
        match operation.rsplit_once('_') {
            Some((_, transposes)) if self.names_transposes && library == Family::HipBlasLt => {
                format!("{}_{transposes}_{index}", prefix(library))
            }
            _ => format!("{}_{index}", prefix(library)),
        }
    }
}

fn prefix(library: Family) -> &'static str {
    library.about().formats.tunable_op_prefix.unwrap_or_default()
}
