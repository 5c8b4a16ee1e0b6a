//! Which entry of a table serves a size, and so which sizes a new entry captures.
//!
//! In `GridBased` logic, hipBLASLt takes the next larger M, then that row's next larger N, then the
//! nearest K. An entry with a new M is alone in its row, and so captures every N and K. rocBLAS
//! takes the entry that is nearest in M, N and K together, whatever its batch.

use std::collections::BTreeMap;

use super::{GRID_BASED, NEAREST};

/// M, N, batch and K.
pub type Key = [u64; 4];

/// The positions of M, N and K in a key.
const AXES: [usize; 3] = [0, 1, 3];
/// An entry at the end of a row captures without limit. This many times its own size stands for that.
const FARTHEST: u64 = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Lookup {
    NextLarger,
    Nearest,
}

impl Lookup {
    /// `None` for a library type whose entries serve only their own size.
    pub fn of(library_type: &str) -> Option<Self> {
        match library_type {
            GRID_BASED => Some(Self::NextLarger),
            NEAREST => Some(Self::Nearest),
            _ => None,
        }
    }
}

pub struct Grid {
    pub lookup: Lookup,
    /// By M, and then by N.
    rows: BTreeMap<u64, BTreeMap<u64, Vec<Key>>>,
}

fn next_larger<T>(sorted: &BTreeMap<u64, T>, length: u64) -> Option<&T> {
    sorted.range(length..).next().or(sorted.last_key_value()).map(|(_, found)| found)
}

impl Grid {
    pub fn of(lookup: Lookup, keys: impl IntoIterator<Item = Key>) -> Self {
        let mut grid = Self { lookup, rows: BTreeMap::new() };
        for key in keys {
            grid.insert(key);
        }
        grid
    }

    /// Returns whether it is new.
    pub fn insert(&mut self, key: Key) -> bool {
        let cell = self.rows.entry(key[0]).or_default().entry(key[1]).or_default();
        let is_new = !cell.contains(&key);
        if is_new {
            cell.push(key);
        }
        is_new
    }

    pub fn remove(&mut self, key: Key) {
        let Some(row) = self.rows.get_mut(&key[0]) else { return };
        row.entry(key[1]).or_default().retain(|other| *other != key);
        row.retain(|_, cell| !cell.is_empty());
        if row.is_empty() {
            self.rows.remove(&key[0]);
        }
    }

    pub fn serving(&self, size: Key) -> Option<Key> {
        match self.lookup {
            Lookup::NextLarger => self.next_larger(size),
            Lookup::Nearest => self.nearest(size),
        }
    }

    /// `None` for a tie, which the library settles by speeds that other machines stored.
    fn nearest(&self, size: Key) -> Option<Key> {
        let mut least = f64::INFINITY;
        let mut nearest = None;
        for key in self.rows.values().flat_map(BTreeMap::values).flatten() {
            let squares = AXES.map(|axis| (key[axis].abs_diff(size[axis]) as f64).powi(2));
            let distance: f64 = squares.iter().sum();
            if distance <= least {
                nearest = (distance < least).then_some(*key);
                least = distance;
            }
        }
        nearest
    }

    fn next_larger(&self, [m, n, batch, k]: Key) -> Option<Key> {
        // A batch counts as more of the longer side.
        let (m, n) =
            if m > n { (m.saturating_mul(batch), n) } else { (m, n.saturating_mul(batch)) };
        let gap =
            |own: u64, asked: u64| own.abs_diff(asked) as f64 / (own as f64 + 8.0 * asked as f64);
        let distance = |key: &Key| gap(key[3], k) + gap(key[2], 1);
        let cell = next_larger(next_larger(&self.rows, m)?, n)?;
        cell.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).copied()
    }

    /// The sizes farthest from an entry that it still serves: the least and the most along each of
    /// M, N and K, and the least along all three. Its kernel suits those the worst.
    pub fn edges(&self, entry: Key) -> Vec<Key> {
        let mut edges = Vec::new();
        let mut corner = entry;
        for axis in AXES {
            // rocBLAS may give a GEMM with one row or column to a kernel that is not Tensile's.
            let limit = if self.lookup == Lookup::Nearest { entry[axis].min(2) } else { 1 };
            let least = self.farthest(entry, axis, limit);
            corner[axis] = least[axis];
            edges.extend([least, self.farthest(entry, axis, entry[axis].saturating_mul(FARTHEST))]);
        }
        if !edges.contains(&corner) && self.serving(corner) == Some(entry) {
            edges.push(corner);
        }
        edges.retain(|edge| *edge != entry);
        edges
    }

    /// The same for a kernel that takes only multiples: each moves toward the entry until it is one.
    pub fn edges_in_multiples(&self, entry: Key, multiples: [u64; 4]) -> Vec<Key> {
        let mut edges = Vec::new();
        for mut edge in self.edges(entry) {
            for axis in AXES {
                let gap = edge[axis].abs_diff(entry[axis]) / multiples[axis] * multiples[axis];
                edge[axis] =
                    if edge[axis] < entry[axis] { entry[axis] - gap } else { entry[axis] + gap };
            }
            if edge != entry && !edges.contains(&edge) && self.serving(edge) == Some(entry) {
                edges.push(edge);
            }
        }
        edges
    }

    /// By bisection, since the lengths that an entry serves along one axis have no gap.
    fn farthest(&self, entry: Key, axis: usize, limit: u64) -> Key {
        let with = |length: u64| {
            let mut key = entry;
            key[axis] = length;
            key
        };
        let is_served = |length: u64| self.serving(with(length)) == Some(entry);
        let mut served = entry[axis];
        let mut beyond = limit;
        if is_served(limit) {
            return with(limit);
        }
        while served.abs_diff(beyond) > 1 {
            let middle = served.midpoint(beyond);
            if is_served(middle) {
                served = middle;
            } else {
                beyond = middle;
            }
        }
        with(served)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(entry: Key) -> Grid {
        let mut grid = Grid::of(Lookup::NextLarger, [entry]);
        for m in [128, 256] {
            for n in [128, 256] {
                grid.insert([m, n, 1, 100]);
                grid.insert([m, n, 1, 1000]);
            }
        }
        grid
    }

    #[test]
    fn an_entry_with_a_new_m_captures_its_whole_row() {
        let entry = [200, 50, 1, 60];
        let edges = [
            [129, 50, 60],
            [200, 1, 60],
            [200, 400, 60],
            [200, 50, 1],
            [200, 50, 480],
            [129, 1, 1],
        ];
        assert_eq!(with(entry).edges(entry), edges.map(|[m, n, k]| [m, n, 1, k]));
    }

    #[test]
    fn the_nearest_entry_serves_up_to_half_way_and_whatever_the_batch() {
        let entry = [256, 64, 1, 64];
        let mut grid = Grid::of(Lookup::Nearest, [entry, [128, 64, 1, 64], [512, 64, 1, 64]]);
        assert_eq!(grid.edges(entry)[..2], [[193, 64, 1, 64], [383, 64, 1, 64]]);
        let edges = grid.edges_in_multiples(entry, [8, 1, 1, 64]);
        let expected = [[200, 64, 64], [376, 64, 64], [256, 2, 64], [256, 512, 64], [256, 64, 512]];
        assert_eq!(edges[..5], expected.map(|[m, n, k]| [m, n, 1, k]));
        assert_eq!(grid.serving([256, 64, 9, 64]), Some(entry));
        grid.insert([256, 64, 9, 64]);
        assert_eq!(grid.serving(entry), None);
    }

    #[test]
    fn an_entry_among_others_is_bounded_by_them() {
        let entry = [128, 128, 1, 400];
        let mut grid = with(entry);
        // |100 - k| / (100 + 8k) equals |400 - k| / (400 + 8k) at 239.6, and likewise at 685.4 for 1000.
        let depths: Vec<_> = grid.edges(entry).iter().map(|edge| edge[3]).collect();
        assert_eq!(depths, [400, 400, 240, 685, 240]);
        assert_eq!(grid.serving([100, 60, 2, 400]), Some([256, 128, 1, 100]));
        grid.remove(entry);
        assert_eq!(grid.serving(entry), Some([128, 128, 1, 100]));
    }
}
