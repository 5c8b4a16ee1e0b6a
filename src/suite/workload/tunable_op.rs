//! A line of PyTorch's TunableOp files: `GemmTunableOp_Half_TN,tn_m_n_k_ld_lda_ldb_ldc,...`.

use anyhow::{Context, Result, bail, ensure};

use super::Options;
use super::columns::{Columns, Source};
use crate::problem::Problem;

const MARK: &str = "TunableOp_";

/// Longer names first, because they start alike.
const TYPES: &[(&str, &str)] = &[
    ("Float8_e4m3fnuz", "f8_fnuz_r"),
    ("Float8_e5m2fnuz", "bf8_fnuz_r"),
    ("Float8_e4m3fn", "f8_r"),
    ("Float8_e5m2", "bf8_r"),
    ("BFloat16", "bf16_r"),
    ("Half", "f16_r"),
    ("float", "f32_r"),
    ("tf32", "f32_r"),
    ("double", "f64_r"),
];

/// The sizes mark a row too, so that one whose operation is misspelt is reported and not passed over.
pub fn is_row(first_cell: &str, rest: &str) -> bool {
    let sizes = rest.trim_start_matches([' ', ',', ';', '\t', '"']).as_bytes();
    let is_transpose = |letter: &u8| b"ntNT".contains(letter);
    first_cell.contains(MARK)
        || matches!(sizes, [a, b, b'_', b'0'..=b'9', ..] if is_transpose(a) && is_transpose(b))
}

pub fn problem(line: &str, options: &Options) -> Result<Problem> {
    let mut cells = line.split([',', ';', '\t']).map(|cell| cell.trim().trim_matches('"'));
    let name = cells.next().unwrap_or_default();
    let (operation, named_types) = name.split_once(MARK).with_context(|| {
        format!("`{name}` is no operation; PyTorch writes them as in GemmTunableOp_Half_TN")
    })?;
    let mut columns = Columns::default();
    match (operation, types(named_types).as_slice()) {
        ("Gemm" | "GemmAndBias" | "GemmStridedBatched", [only]) => {
            columns.set("precision", *only);
            columns.set("bias_vector", (operation == "GemmAndBias").to_string());
            match *only {
                "f64_r" => columns.set("compute_type", *only),
                _ if named_types.starts_with("tf32") => columns.set("compute_type", "xf32_r"),
                _ => {}
            }
        }
        ("ScaledGemm", [a, b, output]) => {
            for (name, value) in [
                ("precision", *output),
                ("a_type", a),
                ("b_type", b),
                ("scaleA", "scalar"),
                ("scaleB", "scalar"),
            ] {
                columns.set(name, value);
            }
        }
        _ => bail!("{operation} of {named_types} is not known"),
    }
    let signature = cells.next().context("the sizes are missing")?;
    let (signature, bias) = signature.split_once("_bias_").unwrap_or((signature, ""));
    if let [bias] = types(&bias.replace("Float", "float").replace("Bfloat", "BFloat")).as_slice() {
        columns.set("bias_vector", "true");
        columns.set("bias_type", *bias);
    }
    let mut words = signature.split('_');
    let transposes =
        words.next().and_then(|word| word.split_at_checked(1)).context("no transposes")?;
    columns.set("transA", transposes.0);
    columns.set("transB", transposes.1);
    let mut names: &[&str] = &["m", "n", "k"];
    loop {
        for name in names {
            columns.set(name, words.next().with_context(|| format!("{name} is missing"))?);
        }
        names = match words.next() {
            None => break,
            Some("B") => &["batch_count"],
            Some("ld") => &["lda", "ldb", "ldc"],
            Some("rw") if words.next() == Some("0") => &[],
            Some("rw") => {
                columns.set("scaleA", "vector");
                columns.set("scaleB", "vector");
                &[]
            }
            Some(other) => bail!("`{other}` in `{signature}` is not known"),
        };
    }
    ensure!(columns.get("k") != Some(""), "k is missing");
    columns.set("ldd", columns.get("ldc").unwrap_or_default().to_owned());
    columns.problem(Source::Recorded, options)
}

fn types(mut names: &str) -> Vec<&'static str> {
    let mut found = Vec::new();
    while let Some((name, word)) = TYPES.iter().find(|(name, _)| names.starts_with(name)) {
        found.push(*word);
        names = names[name.len()..].trim_start_matches('_');
    }
    found
}
