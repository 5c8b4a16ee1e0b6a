//! Puts sizes that want the same kernels in a group, and picks each group's candidates. Every
//! candidate of a group runs on each of its sizes, and each costs a kernel to build.

use indexmap::IndexMap;

use super::score::{Choice, Model, Space};
use crate::clients::tensile::Size;

const SIZES_PER_GROUP: usize = 5;
/// A longer list of sizes has more that are alike, so it needs no more groups than this.
const MOST_GROUPS: usize = 32;
/// Under a limit for the whole config, fewer candidates than this do not make a group worth having.
const LEAST_PER_GROUP: usize = 48;
/// Of one size's choices. The rest have next to no chance.
const MOST_CHOICES: usize = 400;
/// How often each size may move to the group whose candidates suit it best.
const REGROUPINGS: usize = 4;

#[derive(Clone, Copy)]
pub struct Ranked {
    pub choice: Choice,
    /// The number of sizes that it can be expected to win.
    pub wins: f64,
}

pub struct Group {
    pub sizes: Vec<Size>,
    /// Best first.
    pub ranked: Vec<Ranked>,
}

/// A size's likeliest choices with their chances, best first.
type Chances = IndexMap<Choice, f64>;

pub fn group_count(sizes: usize, max_candidates: Option<usize>) -> usize {
    let affordable = max_candidates.map_or(MOST_GROUPS, |most| most / LEAST_PER_GROUP);
    sizes.div_ceil(SIZES_PER_GROUP).min(affordable).clamp(1, MOST_GROUPS)
}

/// At most `count` groups, with at most `choices` each. Sizes keep their order within a group.
pub fn groups(
    space: &Space,
    model: &Model,
    sizes: &[Size],
    count: usize,
    choices: usize,
) -> Vec<Group> {
    let chances: Vec<Chances> = sizes.iter().map(|size| chances_of(space, model, size)).collect();
    let mut members = by_tile_area(space, &chances, count);
    for _ in 0..REGROUPINGS {
        let ranked: Vec<_> = members.iter().map(|own| rank(own, &chances, choices)).collect();
        members = vec![Vec::new(); ranked.len()];
        for (size, chances) in chances.iter().enumerate() {
            let covered = |group: usize| -> f64 {
                ranked[group].iter().filter_map(|ranked| chances.get(&ranked.choice)).sum()
            };
            let best = (0..ranked.len()).max_by(|a, b| covered(*a).total_cmp(&covered(*b)));
            members[best.unwrap_or(0)].push(size);
        }
        members.retain(|own| !own.is_empty());
    }
    members.sort();
    let group = |own: &Vec<usize>| Group {
        sizes: own.iter().map(|size| sizes[*size].clone()).collect(),
        ranked: rank(own, &chances, choices),
    };
    members.iter().map(group).collect()
}

fn chances_of(space: &Space, model: &Model, size: &Size) -> Chances {
    let (choices, features) = space.choices(size);
    let mut chances: Chances = choices.into_iter().zip(model.chances(&features)).collect();
    chances.sort_by(|_, a, _, b| b.total_cmp(a));
    chances.truncate(MOST_CHOICES);
    chances.shrink_to_fit();
    chances
}

/// A first grouping, in equal parts.
fn by_tile_area(space: &Space, chances: &[Chances], count: usize) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..chances.len()).collect();
    order.sort_by_key(|size| {
        chances[*size].first().map(|(best, _)| {
            let [m, n] = space.kernels[best.kernel].tiling.sides();
            (m * n, m, best.split)
        })
    });
    let mut members = vec![Vec::new(); count.min(order.len())];
    let count = members.len();
    for (at, size) in order.iter().enumerate() {
        members[at * count / order.len()].push(*size);
    }
    members
}

fn rank(members: &[usize], chances: &[Chances], count: usize) -> Vec<Ranked> {
    let mut wins = Chances::new();
    for size in members {
        for (choice, chance) in &chances[*size] {
            *wins.entry(*choice).or_default() += chance;
        }
    }
    wins.sort_by(|_, a, _, b| b.total_cmp(a));
    let mut ranked: Vec<_> = wins
        .iter()
        .take(count)
        .map(|(choice, wins)| Ranked { choice: *choice, wins: *wins })
        .collect();
    // A split that suits one size may need more workspace than there is on another.
    let needs_unsplit = members.len() > 1 && ranked.iter().all(|ranked| ranked.choice.split > 1);
    if needs_unsplit && let Some(last) = ranked.last_mut() {
        last.choice.split = 1;
    }
    ranked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_on_candidates_makes_fewer_groups() {
        assert_eq!([1, 5, 6, 1000].map(|sizes| group_count(sizes, None)), [1, 1, 2, 32]);
        assert_eq!([10, 96, 10_000].map(|most| group_count(50, Some(most))), [1, 2, 10]);
    }

    #[test]
    fn a_group_of_several_sizes_keeps_a_candidate_that_is_not_split() {
        let split = |kernel| Choice { kernel, split: 4 };
        let chances =
            [Chances::from([(split(0), 0.6), (split(1), 0.4)]), Chances::from([(split(1), 0.9)])];
        let best = |members: &[usize]| {
            Vec::from_iter(
                rank(members, &chances, 2).iter().map(|own| (own.choice.kernel, own.choice.split)),
            )
        };
        assert_eq!(best(&[0]), [(0, 4), (1, 4)]);
        assert_eq!(best(&[0, 1]), [(1, 4), (0, 1)]);
    }
}
