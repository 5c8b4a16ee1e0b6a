//! A grouped GEMM: several GEMMs in one kernel, alike in all but their sizes and layouts.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::field::{self, Blank, FieldType};
use super::matmul::Matmul;
use crate::quantity;
use crate::text::excerpt;

/// The fields that each member has for itself.
pub const OWN_FIELDS: [&str; 13] = [
    "m", "n", "k", "lda", "ldb", "ldc", "ldd", "lde", "stride_a", "stride_b", "stride_c",
    "stride_d", "stride_e",
];
const SIZES: usize = 3;
const MOST_MEMBERS: usize = 4096;

/// A value for each of `OWN_FIELDS`. One that is unset is the problem's.
type Member = [Option<u64>; OWN_FIELDS.len()];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Group(Vec<Member>);

fn own_values(matmul: &Matmul) -> Member {
    let Matmul { m, n, k, lda, ldb, ldc, ldd, lde, .. } = *matmul;
    let Matmul { stride_a, stride_b, stride_c, stride_d, stride_e, .. } = *matmul;
    let [m, n, k] = [m, n, k].map(Some);
    [m, n, k, lda, ldb, ldc, ldd, lde, stride_a, stride_b, stride_c, stride_d, stride_e]
}

fn set_own_values(matmul: &mut Matmul, values: Member) {
    let [m, n, k, lda, ldb, ldc, ldd, lde, strides @ ..] = values;
    [matmul.m, matmul.n, matmul.k] = [m, n, k].map(Option::unwrap_or_default);
    [matmul.lda, matmul.ldb, matmul.ldc, matmul.ldd, matmul.lde] = [lda, ldb, ldc, ldd, lde];
    [matmul.stride_a, matmul.stride_b, matmul.stride_c, matmul.stride_d, matmul.stride_e] = strides;
}

fn place_of(name: &str) -> Option<usize> {
    let name = name.strip_prefix("size").unwrap_or(name);
    OWN_FIELDS.iter().position(|own| own.eq_ignore_ascii_case(name))
}

impl Group {
    /// Takes the members out of a client's named values, in which each of their fields is repeated,
    /// or is a list such as `(16,48)`. As in the client, a short list's last value fills it up.
    pub fn take_from(pairs: &mut Vec<(&str, &str)>) -> Result<Self> {
        let mut lists: [Vec<u64>; OWN_FIELDS.len()] = Default::default();
        for (name, values) in pairs.iter() {
            let Some(place) = place_of(name) else { continue };
            for value in values.trim_matches(['(', ')']).split(',') {
                lists[place].push(number(value).with_context(|| (*name).to_owned())?);
            }
        }
        pairs.retain(|(name, _)| place_of(name).is_none() && *name != "grouped_gemm");
        let count = lists[..SIZES].iter().map(Vec::len).max().unwrap_or(0).max(1);
        let default = own_values(&Matmul::default());
        let member = |index: usize| -> Member {
            std::array::from_fn(|place| {
                lists[place].get(index).or(lists[place].last()).copied().or(default[place])
            })
        };
        Ok(Self((0..count).map(member).collect()))
    }

    /// The sizes that every member has for itself.
    pub fn own_sizes(&self) -> Vec<&'static str> {
        let is_own = |place: &usize| self.0.iter().all(|member| member[*place].is_some());
        (0..SIZES).filter(is_own).map(|place| OWN_FIELDS[place]).collect()
    }

    /// Each as a GEMM of its own.
    pub fn members(&self, matmul: &Matmul) -> Vec<Matmul> {
        let (alone, shared) = (Matmul { group: None, ..matmul.clone() }, own_values(matmul));
        let mut members = Vec::new();
        for own in &self.0 {
            let mut member = alone.clone();
            set_own_values(&mut member, std::array::from_fn(|place| own[place].or(shared[place])));
            members.push(member);
        }
        members
    }

    /// Writes each member out in full and in one way. The problem's own sizes become the first one's.
    pub(super) fn settle(&self, matmul: &mut Matmul) -> Result<()> {
        let (shared, default) = (own_values(matmul), own_values(&Matmul::default()));
        for place in 0..SIZES {
            let is_unused = self.0.iter().all(|member| member[place].is_some());
            ensure!(
                !is_unused || [default[place], self.0[0][place]].contains(&shared[place]),
                "the group gives every member's {0}, so leave out the field {0}",
                OWN_FIELDS[place]
            );
        }
        let mut members = self.members(matmul);
        let has_work = |member: &Matmul| member.m > 0 && member.n > 0 && member.k > 0;
        ensure!(members.iter().any(has_work), "every member of the group is empty");
        members.iter_mut().for_each(Matmul::settle_layout);
        let settled: Vec<_> = members.iter().map(own_values).collect();
        set_own_values(matmul, std::array::from_fn(|at| settled[0][at].filter(|_| at < SIZES)));
        matmul.any_stride = members.iter().any(|member| member.any_stride);
        matmul.aux_type = members[0].aux_type;
        matmul.group = Some(Self(settled));
        Ok(())
    }

    /// Such as `4096x(0..120)x7168 group of 32`.
    pub(super) fn title(&self) -> String {
        let range = |place: usize| {
            let sizes = || self.0.iter().filter_map(|member| member[place]);
            let (least, most) = (sizes().min().unwrap_or(0), sizes().max().unwrap_or(0));
            if least == most { least.to_string() } else { format!("({least}..{most})") }
        };
        format!("{}x{}x{} group of {}", range(0), range(1), range(2), self.0.len())
    }
}

fn number(text: &str) -> Result<u64> {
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

    fn same(&self, other: &Self) -> bool {
        self == other
    }
}

impl Blank for Group {
    fn blank() -> Self {
        Self::default()
    }
}
