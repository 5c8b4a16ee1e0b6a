//! Tells the columns that cannot change a GEMM from those that may.

/// A heading with one of these words labels a row, or holds something that was measured.
#[rustfmt::skip]
const HARMLESS_WORDS: &[&str] = &[
    "name", "label", "layer", "model", "module", "network", "workload", "application", "app",
    "case", "test", "id", "idx", "index", "no", "nr", "note", "notes", "comment", "comments",
    "remark", "remarks", "description", "source", "owner", "author", "tag", "category", "date",
    "status", "result", "gpu", "device", "arch", "gfx", "kernel", "solution", "unnamed",
    "time", "duration", "latency", "us", "µs", "ms", "ns", "sec", "seconds", "flops", "gflops",
    "tflops", "gflop", "tflop", "tops", "tf", "bandwidth", "bw", "gb", "gbps", "tb", "speedup",
    "gain", "efficiency", "intensity", "percent", "pct", "share", "error", "err", "perf",
    "performance", "throughput", "baseline",
];

/// No heading with one of these words is taken for harmless.
#[rustfmt::skip]
const TELLING_WORDS: &[&str] = &[
    "type", "dtype", "precision", "batch", "trans", "transpose", "layout", "major", "bias", "scale",
    "stride", "activation", "calls", "count", "epilogue", "sparsity", "sparse", "groups", "experts",
    "alpha", "beta", "quant",
];

pub fn is_label_or_result(heading: &str) -> bool {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in heading.chars() {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(c);
        previous = c;
    }
    let spaced = format!("{spaced} {heading}").to_lowercase();
    let has = |words: &[&str]| {
        spaced.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
    };
    (heading.contains('%') || has(HARMLESS_WORDS)) && !has(TELLING_WORDS)
}
