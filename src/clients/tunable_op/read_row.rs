//! A line of PyTorch's TunableOp files: `GemmTunableOp_Half_TN,tn_m_n_k_ld_lda_ldb_ldc,...`.

use anyhow::{Context, Result, bail};

use super::key::{MARK, TYPES};
use crate::clients::Family;
use crate::clients::reading::{Columns, FoundProblem, RecordedTime, Rules, Source, record};

/// The sizes mark a row too, so that one whose operation is misspelt is reported and not passed over.
pub fn is_row(line: &str) -> bool {
    let (first_cell, rest) = line.split_once([' ', ',', ';', '\t']).unwrap_or((line, ""));
    // A row with `*` for a size only repeats one that has them all.
    if first_cell.starts_with('#') || first_cell.contains(MARK) && rest.contains("_*") {
        return false;
    }
    let sizes = rest.trim_start_matches([' ', ',', ';', '\t', '"']).as_bytes();
    let is_transpose = |letter: &u8| b"ntNT".contains(letter);
    first_cell.contains(MARK)
        || matches!(sizes, [a, b, b'_', b'0'..=b'9', ..] if is_transpose(a) && is_transpose(b))
}

pub fn problem(line: &str, rules: &Rules) -> Result<FoundProblem> {
    let (line, parameters) = line.split_once("BLAS_PARAMS").unwrap_or((line, ""));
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
            if named_types.starts_with("tf32") {
                columns.set("compute_type", "xf32_r");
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
    let (signature, swizzles) = signature.split_once("_swz_").unwrap_or((signature, "0_0"));
    let (signature, bias) = signature.split_once("_bias_").unwrap_or((signature, ""));
    if !bias.is_empty() {
        columns.set("bias_vector", (bias != "None").to_string());
        columns.set("bias_type", bias.replace("None", ""));
    }
    let mut words = signature.split('_');
    let transposes =
        words.next().and_then(|word| word.split_at_checked(1)).context("no transposes")?;
    columns.set("transA", transposes.0);
    columns.set("transB", transposes.1);
    let mut names: &[&str] = &["m", "n", "k"];
    loop {
        for name in names {
            let word = words.next().filter(|word| !word.is_empty());
            columns.set(name, word.with_context(|| format!("{name} is missing"))?);
        }
        names = match words.next() {
            None => break,
            Some("B") => &["batch_count"],
            Some("ld") => &["lda", "ldb", "ldc"],
            Some("act") => &["activation_type"],
            Some("rw") => {
                let scale = match words.next() {
                    Some("0") => "scalar",
                    Some("1") => "vector",
                    _ => bail!("`{signature}` has no 0 or 1 after `rw`"),
                };
                columns.set("scaleA", scale);
                columns.set("scaleB", scale);
                &[]
            }
            Some(other) => bail!("`{other}` in `{signature}` is not known"),
        };
    }
    set_block_scales(swizzles, &mut columns)?;
    columns.set("ldd", columns.get("ldc").unwrap_or_default().to_owned());
    let solution = cells.next().unwrap_or_default();
    if let Some(library) = library_of(solution) {
        columns.set("logged_by", library.about().name);
    }
    if let Some(start) = parameters.find('{') {
        add_parameters(&parameters[start..], &mut columns, rules)?;
    }
    // A decimal comma has split the time in two.
    let digits = Vec::from_iter(cells.filter(|cell| !cell.is_empty()));
    let milliseconds = digits.join(".").parse::<f64>().ok();
    let time = milliseconds.and_then(|ms| RecordedTime::new(ms * 1e6, Some(solution.into())));
    Ok(FoundProblem {
        times: Vec::from_iter(time),
        ..columns.into_problem(Source::Recorded, rules)?
    })
}

/// A key does not name block scales. Only they are swizzled, and 4-bit floats have no others.
fn set_block_scales(swizzles: &str, columns: &mut Columns) -> Result<()> {
    if swizzles == "0_0" && columns.type_of("a_type") != Some("f4_r") {
        return Ok(());
    }
    let (a, b) = swizzles.split_once('_').unwrap_or_default();
    for (field, swizzle) in [("scaleA", a), ("scaleB", b)] {
        match swizzle {
            "0" => columns.set(field, "block"),
            "1" => columns.set(field, "block_preswizzled"),
            _ => bail!("the swizzle `{swizzles}` is not known"),
        }
    }
    Ok(())
}

/// The library that a solution's name belongs to.
pub fn library_of(solution: &str) -> Option<Family> {
    Family::ALL.iter().copied().find(|family| {
        family.about().formats.tunable_op_prefix.is_some_and(|prefix| solution.starts_with(prefix))
    })
}

/// What `PYTORCH_TUNABLEOP_BLAS_LOG=1` adds to a row. Most of it repeats the row, in words that
/// are not quite hipBLASLt's.
fn add_parameters(text: &str, columns: &mut Columns, rules: &Rules) -> Result<()> {
    #[rustfmt::skip]
    const REPEATED: &[&str] = &[
        "function", "M", "N", "K", "transA", "transB", "batch_count", "ldd", "a_type", "b_type",
        "c_type", "d_type", "bias_type", "scale_type", "compute_type", "scaleA", "scaleB",
    ];
    for (key, value) in record::pairs(text)? {
        match key {
            "alpha" | "beta" => columns.set(key, value),
            "lda" | "ldb" | "ldc" | "stride_a" | "stride_b" | "stride_c" => {
                columns.set(key, value);
                match key {
                    "ldc" => columns.set("ldd", value),
                    "stride_c" => columns.set("stride_d", value),
                    // A stride of 0 repeats one matrix over the batch.
                    _ => columns.set("any_stride", "true"),
                }
            }
            "activation" => columns.set("activation_type", value),
            _ if key == "stride_d" || REPEATED.contains(&key) || rules.ignores(key) => {}
            _ => columns.note_unknown("key", key, &[]),
        }
    }
    Ok(())
}

fn types(mut names: &str) -> Vec<&'static str> {
    let mut found = Vec::new();
    while let Some((name, word)) = TYPES.iter().find(|(name, _)| names.starts_with(name)) {
        found.push(*word);
        names = names[name.len()..].trim_start_matches('_');
    }
    found
}
