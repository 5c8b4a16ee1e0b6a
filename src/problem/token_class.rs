//! The name with which a token starts.

/// The class of each kind's token. rrperf's logs add `Run` to it.
pub const CLASSES: &[(&str, &str)] = &[
    ("GEMM", "gemm"),
    ("CodeGen", "codegen"),
    ("Tensile", "tensile"),
    ("Matmul", "matmul"),
    ("Amax", "amax"),
    ("ApiOverhead", "api-overhead"),
    ("Cpu", "cpu"),
];

/// The class that the tokens of `kind` have.
pub fn class_of(kind: &str) -> Option<&'static str> {
    CLASSES.iter().find(|(_, name)| *name == kind).map(|(class, _)| *class)
}

pub fn kind_of(class: &str) -> Option<&'static str> {
    let class = class.strip_suffix("Run").unwrap_or(class);
    let found = CLASSES.iter().find(|(name, _)| name.eq_ignore_ascii_case(class));
    found.map(|(_, kind)| *kind)
}
