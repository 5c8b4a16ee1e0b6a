//! Turns a group's members into GEMMs, and a client's values into members.

use anyhow::{Context, Result, ensure};

use super::group::{Group, Member, OWN_FIELDS, SIZES, number, place_of};
use super::matmul::Matmul;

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

    /// Each as a GEMM of its own.
    pub fn members(&self, matmul: &Matmul) -> Vec<Matmul> {
        let alone = Matmul { group: None, ..matmul.clone() };
        let shared = own_values(matmul);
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
        let shared = own_values(matmul);
        let default = own_values(&Matmul::default());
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
        set_own_values(
            matmul,
            std::array::from_fn(|at| if at < SIZES { settled[0][at] } else { None }),
        );
        matmul.any_stride = members.iter().any(|member| member.any_stride);
        matmul.aux_type = members[0].aux_type;
        matmul.group = Some(Self(settled));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_lists_last_value_fills_it_up() {
        let mut pairs = vec![("m", "(16,48)"), ("n", "8"), ("k", "2"), ("k", "4"), ("alpha", "2")];
        assert_eq!(Group::take_from(&mut pairs).unwrap().to_string(), "16x8x2,48x8x4");
        assert_eq!(pairs, [("alpha", "2")]);
    }
}
