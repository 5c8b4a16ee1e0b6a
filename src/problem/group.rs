//! A grouped GEMM: several GEMMs in one kernel, alike in all but their sizes and layouts.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::field::{self, FieldType};
use crate::quantity;
use crate::text::excerpt;

/// The fields that each member has for itself.
pub const OWN_FIELDS: [&str; 13] = [
    "m", "n", "k", "lda", "ldb", "ldc", "ldd", "lde", "stride_a", "stride_b", "stride_c",
    "stride_d", "stride_e",
];
pub(super) const SIZES: usize = 3;
const MOST_MEMBERS: usize = 4096;

/// A value for each of `OWN_FIELDS`. One that is unset is the problem's.
pub(super) type Member = [Option<u64>; OWN_FIELDS.len()];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Group(pub(super) Vec<Member>);

pub(super) fn place_of(name: &str) -> Option<usize> {
    let name = name.strip_prefix("size").unwrap_or(name);
    OWN_FIELDS.iter().position(|own| own.eq_ignore_ascii_case(name))
}

impl Group {
    /// The sizes that every member has for itself.
    pub fn own_sizes(&self) -> Vec<&'static str> {
        let is_own = |place: &usize| self.0.iter().all(|member| member[*place].is_some());
        (0..SIZES).filter(is_own).map(|place| OWN_FIELDS[place]).collect()
    }

    /// Such as `4096x(0..120)x7168 group of 32`.
    pub(super) fn title(&self) -> String {
        let range = |place: usize| {
            let sizes = || self.0.iter().filter_map(|member| member[place]);
            let least = sizes().min().unwrap_or(0);
            let most = sizes().max().unwrap_or(0);
            if least == most { least.to_string() } else { format!("({least}..{most})") }
        };
        format!("{}x{}x{} group of {}", range(0), range(1), range(2), self.0.len())
    }
}

pub(super) fn number(text: &str) -> Result<u64> {
    let text = text.trim();
    let number = text.parse().ok().or_else(|| quantity::count(text));
    number.with_context(|| format!("expected a whole number, found `{}`", excerpt(text, 40)))
}

/// `N` or `MxNxK`, and then any of `:lda=512` and its like.
fn parse_member(text: &str) -> Result<Member> {
    let mut member = Member::default();
    let mut parts = text.split(':');
    let sizes: Vec<_> = parts.next().unwrap_or_default().split(['x', 'X', '×']).collect();
    match sizes[..] {
        [n] => member[1] = Some(number(n)?),
        [m, n, k] => {
            member[..SIZES].copy_from_slice(&[number(m)?, number(n)?, number(k)?].map(Some))
        }
        _ => bail!("a member is N or MxNxK, not `{}`", excerpt(text, 40)),
    }
    for part in parts {
        let (name, value) = part.split_once('=').unwrap_or((part, ""));
        let place = place_of(name.trim()).filter(|place| *place >= SIZES).with_context(|| {
            format!(
                "a member can set its leading dimensions and strides, not `{}`",
                excerpt(name, 40)
            )
        })?;
        member[place] = Some(number(value)?);
    }
    Ok(member)
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, member) in self.0.iter().enumerate() {
            let sizes: Vec<_> = member[..SIZES].iter().flatten().map(u64::to_string).collect();
            write!(f, "{}{}", if index == 0 { "" } else { "," }, sizes.join("x"))?;
            for (name, value) in OWN_FIELDS.iter().zip(member).skip(SIZES) {
                if let Some(value) = value {
                    write!(f, ":{name}={value}")?;
                }
            }
        }
        Ok(())
    }
}

/// Text with commas between the members, or a list of them, in which one can be `[m, n, k]`.
impl FieldType for Group {
    fn assign(&mut self, value: &Value) -> Result<()> {
        let mut texts = Vec::new();
        if let Value::Array(items) = value {
            for item in items {
                let sizes = item.as_array().map_or(std::slice::from_ref(item), Vec::as_slice);
                let sizes: Vec<_> = sizes.iter().map(field::scalar_text).collect::<Result<_>>()?;
                texts.push(sizes.join("x"));
            }
        } else {
            let text = field::scalar_text(value)?;
            texts.extend(text.trim_matches(['(', ')', '[', ']']).split(',').map(str::to_owned));
        }
        ensure!(!texts.is_empty(), "a group needs at least one member");
        ensure!(texts.len() <= MOST_MEMBERS, "this is past the limit of {MOST_MEMBERS} members");
        self.0 = texts.iter().map(|text| parse_member(text)).collect::<Result<_>>()?;
        // A lone number is as likely to be meant as a count.
        ensure!(
            self.0.len() > 1 || self.0[0][0].is_some(),
            "list each member's n, as in 16,48,32, or its sizes, as in 256x16x64,512x48x64"
        );
        Ok(())
    }

    fn value(&self) -> Value {
        self.to_string().into()
    }

    fn schema() -> Value {
        json!({"type": ["string", "array"]})
    }
}
