//! AITER's tables. A row is the row-major y = x Wᵀ, with M tokens and N outputs.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::headings::plain;
use crate::clients::reading::{Columns, TYPE_COLUMN, is_off};

/// What its tuners write about their own kernels.
const RESULTS: &[&str] = &["cunum", "libtype", "solidx", "kernelid", "splitk", "soltimes"];
const SETTINGS: &[&str] = &["scaleab", "bpreshuffle", "qdtypew"];

pub fn recognises(path: &Path, headings: &[String]) -> bool {
    let has = |wanted: &str| headings.iter().any(|heading| plain(heading) == wanted);
    let is_named =
        ["tuned_gemm", "tuned_batched_gemm"].iter().any(|part| file_name(path).contains(part));
    let has_own_column = SETTINGS.iter().chain(&["cunum", "solidx"]).any(|name| has(name))
        || headings.iter().any(|heading| heading == "outdtype");
    (is_named || has_own_column) && !has("transa") && !has("layout")
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn is_result(heading: &str) -> bool {
    RESULTS.contains(&plain(heading).as_str())
}

pub fn is_setting(heading: &str) -> bool {
    SETTINGS.contains(&plain(heading).as_str())
}

/// Why only AITER's own kernels can run a row.
pub fn unsupported(heading: &str, cell: &str) -> Option<&'static str> {
    match plain(heading).as_str() {
        "bpreshuffle" if !is_off(cell) => {
            Some("its weights are preshuffled for AITER's own kernels")
        }
        "qdtypew" => Some(
            "it is quantised for AITER's own kernels, with scales that the table does not give",
        ),
        _ => None,
    }
}

pub fn apply_setting(heading: &str, cell: &str, columns: &mut Columns) {
    if plain(heading) == "scaleab" {
        columns.set("scaleA", cell);
        columns.set("scaleB", cell);
    }
}

/// Turns a row into BLAS's terms.
pub fn convert(path: &Path, columns: &mut Columns) -> Result<()> {
    for name in ["transA", "transB", "lda", "ldb", "a_type", "b_type"] {
        ensure!(
            columns.get(name).is_none(),
            "AITER's tables have no {name}; use --input-format table"
        );
    }
    if columns.type_of("a_type").is_none() {
        // As in a8w8_untuned_gemm.csv.
        let is_quantised = |bytes: &[u8]| matches!(bytes, [b'a', b'4'..=b'8', b'w', b'4'..=b'8']);
        if file_name(path).as_bytes().windows(4).any(is_quantised) {
            bail!(
                "the file's name says that AITER quantises these GEMMs, and the table does not say how; add the columns dtype, outdtype, scaleA and scaleB"
            );
        }
        columns.set("precision", "bf16_r");
        columns.guess("the type bf16", TYPE_COLUMN);
        columns
            .assume("it names no input type, so bf16_r is assumed; a `dtype` column gives another");
    }
    let [tokens, outputs] = ["m", "n"].map(|size| columns.get(size).unwrap_or_default().to_owned());
    columns.set("m", outputs);
    columns.set("n", tokens);
    columns.set("transA", "T");
    columns.set("transB", "N");
    columns.assume("read as AITER's row-major shapes, so each GEMM is TN with m = N and n = M; --input-format table reads a table as it stands");
    Ok(())
}
