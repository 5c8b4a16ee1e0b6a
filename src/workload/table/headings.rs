//! What the heading of a column, or the key of a listed size, stands for.

use std::sync::LazyLock;

use crate::clients::reading::is_label_or_result;
use crate::problem::field::Record;
use crate::problem::matmul::Matmul;
use crate::problem::type_name;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Field(&'static str),
    /// `4096x1024x512` or `(4096, 1024, 512)`, in this order.
    Sizes([&'static str; 3]),
    /// `TN`
    Transposes,
    Calls,
    /// A label or a result.
    Harmless,
    Unknown,
}

/// Other headings for the fields, as `plain` gives them.
pub const OTHER_NAMES: &[(Meaning, &[&str])] = &[
    (Meaning::Field("m"), &["sizem", "msize", "dimm"]),
    (Meaning::Field("n"), &["sizen", "nsize", "dimn"]),
    (Meaning::Field("k"), &["sizek", "ksize", "dimk"]),
    (Meaning::Field("batch_count"), &["batch", "batches", "batchsize", "b"]),
    (Meaning::Field("precision"), &["type"]),
    (Meaning::Field("a_type"), &["typea", "dtypea", "adtype"]),
    (Meaning::Field("b_type"), &["typeb", "dtypeb", "bdtype"]),
    (Meaning::Field("c_type"), &["typec", "dtypec", "cdtype"]),
    (Meaning::Field("d_type"), &["typed", "dtyped", "ddtype"]),
    (Meaning::Field("compute_type"), &["compute", "computedtype", "acctype", "accdtype"]),
    (Meaning::Field("transA"), &["transposea", "opa", "ta"]),
    (Meaning::Field("transB"), &["transposeb", "opb", "tb"]),
    (Meaning::Field("bias_vector"), &["bias", "usebias", "hasbias"]),
    (Meaning::Field("activation_type"), &["activation"]),
    (Meaning::Field("rotating"), &["rotatingbuffer"]),
    (Meaning::Field("iters"), &["iterations"]),
    (Meaning::Transposes, &["trans", "transpose", "transposes", "layout", "transab"]),
    (Meaning::Calls, &["calls", "count", "weight", "callcount", "numcalls", "occurrences"]),
];

/// Without capitals, spaces, marks of emphasis or a remark in brackets.
pub fn plain(heading: &str) -> String {
    let name = heading.split(['(', '[']).next().filter(|name| !name.trim().is_empty());
    let is_kept = |c: &char| !c.is_whitespace() && !"_-#*`".contains(*c);
    name.unwrap_or(heading).chars().filter(is_kept).flat_map(char::to_lowercase).collect()
}

pub fn meaning(heading: &str) -> Meaning {
    static FIELDS: LazyLock<Vec<(String, &str)>> = LazyLock::new(|| {
        Matmul::default().names().into_iter().map(|name| (plain(name), name)).collect()
    });
    if let Some(order) = order_of_sizes(heading) {
        return Meaning::Sizes(order);
    }
    let name = plain(heading);
    // `dtype` is every matrix's type, and `d_type` or `D type` is D's alone.
    if name == "dtype" && heading.to_lowercase().contains("dtype") {
        return Meaning::Field("precision");
    }
    if let Some((_, field)) = FIELDS.iter().find(|(own, _)| *own == name) {
        return Meaning::Field(field);
    }
    if let Some((meaning, _)) = OTHER_NAMES.iter().find(|(_, names)| names.contains(&&*name)) {
        return *meaning;
    }
    match type_name::fields_of(&name) {
        ["a_type", "b_type"] => Meaning::Field("input_type"),
        ["c_type", "d_type"] => Meaning::Field("output_type"),
        [_, ..] => Meaning::Field("precision"),
        [] if name.is_empty() || is_label_or_result(heading) => Meaning::Harmless,
        [] => Meaning::Unknown,
    }
}

/// Of a heading such as `MxNxK` or `Shape (M, K, N)`.
fn order_of_sizes(heading: &str) -> Option<[&'static str; 3]> {
    let heading = heading.to_lowercase().replace(['*', '`', ' '], "");
    let (name, remark) = heading.split_once(['(', '[']).unwrap_or((&heading, ""));
    let name = name.trim_start_matches("shape").trim_start_matches("size").trim_start_matches('_');
    let text = if ["", "s", "problem", "problemsize", "gemm", "gemmshape", "dims"].contains(&name) {
        remark
    } else {
        name
    };
    let size = |letter| ["m", "n", "k"].into_iter().find(|size| *size == letter);
    let letters = text.trim_end_matches([')', ']']).split(['x', '×', ',']);
    let order: [&str; 3] = letters.map(size).collect::<Option<Vec<_>>>()?.try_into().ok()?;
    ["m", "n", "k"].iter().all(|size| order.contains(size)).then_some(order)
}

/// Those of m, n and k that no heading gives.
pub fn missing_sizes<'a>(headings: impl Iterator<Item = &'a str>) -> Vec<&'static str> {
    let could_be_size =
        |heading: &&str| heading.len() < 60 && heading.contains(['m', 'n', 'k', 'M', 'N', 'K']);
    let meanings: Vec<_> = headings.filter(could_be_size).map(meaning).collect();
    let gives = |meaning: &Meaning, size| {
        matches!(meaning, Meaning::Sizes(_)) || *meaning == Meaning::Field(size)
    };
    let mut missing = vec!["m", "n", "k"];
    missing.retain(|size| !meanings.iter().any(|meaning| gives(meaning, size)));
    missing
}
