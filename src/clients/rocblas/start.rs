//! How each of rocBLAS's programs is started.

use crate::clients::{Program, Request};
use crate::process::Process;

/// Left set, these variables would slow every call.
pub fn started(program: &Program, request: &Request) -> Process {
    Process::new(request.build.path_of(program))
        .without_env("ROCBLAS_LAYER")
        .without_env("ROCBLAS_CHECK_NUMERICS")
}
