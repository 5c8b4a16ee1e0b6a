//! Widens the box around a change's known sizes to its edges, by asking both libraries again.

use anyhow::Result;

use super::discover::{Found, Libraries};
use crate::compare::changes::ChangeKind;
use crate::problem::region::{LARGEST_SIZE, Region, Sizes};

/// A bisection along one axis, from a size that has the change.
struct Search {
    inside: Sizes,
    axis: usize,
    limit: u64,
    /// `None` until the limit is known not to have it.
    outside: Option<u64>,
}

impl Search {
    fn next(&self) -> Option<Sizes> {
        let here = self.inside[self.axis];
        let size = self.outside.map_or(self.limit, |outside| here.midpoint(outside));
        let mut sizes = self.inside;
        sizes[self.axis] = size;
        (size != here && Some(size) != self.outside).then_some(sizes)
    }
}

pub fn region_of(found: &Found, libraries: &mut Libraries) -> Result<Region> {
    let mut region = Region::around(found.points.iter().copied()).expect("a change has a size");
    // A kernel is named by itself, and a look-up's time is too noisy to bisect.
    if !matches!(found.key.kind, ChangeKind::Pick | ChangeKind::LostSolution) {
        return Ok(region);
    }
    let mut searches = Vec::new();
    for axis in 0..3 {
        for (end, limit) in
            [(region.low[axis], 1), (region.high[axis], LARGEST_SIZE.max(region.high[axis]))]
        {
            let inside = found.points.iter().find(|point| point[axis] == end);
            searches.extend(inside.map(|inside| Search {
                inside: *inside,
                axis,
                limit,
                outside: None,
            }));
        }
    }
    loop {
        searches.retain(|search| search.next().is_some());
        let sizes = Vec::from_iter(searches.iter().filter_map(Search::next));
        if sizes.is_empty() {
            return Ok(region);
        }
        let answers = libraries.compare(&found.gemm, &sizes)?;
        for ((search, sizes), (key, _)) in searches.iter_mut().zip(sizes).zip(answers) {
            if key.as_ref() == Some(&found.key) {
                search.inside = sizes;
                region.include(sizes);
            } else {
                search.outside = Some(sizes[search.axis]);
            }
        }
    }
}
