//! Designs the candidates for a list of sizes: tiles that fill the problems and the GPU.

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::problem_type::ProblemType;
use super::size::Size;
use super::{Dialect, Target};

const LDS_BYTES: u32 = 65536;
/// The bytes of a tile that one lane holds on their way to LDS, beyond which its registers overflow.
const MOST_WMMA_LOAD: u32 = 96;
const MOST_SPLITS: u64 = 32;
/// Each part of a split K needs enough depth to pay for adding the parts up.
const LEAST_K_PER_SPLIT: u64 = 256;
/// Fewer candidates than this do not make a group worth having.
const LEAST_PER_GROUP: usize = 24;

/// Each parameter's candidates, in the order written.
pub type Forks = IndexMap<String, Vec<Value>>;

pub struct Designer<'a> {
    problem: &'a ProblemType,
    dialect: Dialect,
    target: &'a Target,
    /// Of one input element.
    bytes: u32,
    tiles: Vec<Tile>,
}

#[derive(Clone)]
struct Tile {
    sides: [u32; 2],
    waves: u32,
    /// A nine-number `MatrixInstruction`, or else a `ThreadTile`.
    numbers: Vec<u32>,
}

/// The share of the last round that is used, when `parts` go in whole rounds.
fn fill(parts: f64) -> f64 {
    parts / parts.ceil()
}

impl Tile {
    fn count(&self, size: &Size) -> f64 {
        let along = |length: u64, side: u32| length.max(1).div_ceil(side.into()) as f64;
        along(size.m, self.sides[0])
            * along(size.n, self.sides[1])
            * size.batch.unwrap_or(1).max(1) as f64
    }
}

impl<'a> Designer<'a> {
    pub fn new(problem: &'a ProblemType, dialect: Dialect, target: &'a Target) -> Result<Self> {
        let letter = problem.multiplied();
        let bytes = match letter.as_str() {
            "D" => 8,
            "S" | "X" => 4,
            "H" | "B" => 2,
            _ => 1,
        };
        let mut designer = Self { problem, dialect, target, bytes, tiles: Vec::new() };
        let accumulates_wide = bytes > 2 || problem.is_on("HighPrecisionAccumulate");
        let instructions =
            target.instructions(&letter).iter().take(if accumulates_wide { 2 } else { 0 });
        designer.tiles =
            instructions.flat_map(|(side, depth)| designer.matrix_tiles(*side, *depth)).collect();
        // Only classic can make kernels of plain arithmetic.
        if designer.tiles.is_empty()
            && !dialect.is_lite()
            && ["S", "D", "H"].contains(&letter.as_str())
        {
            let most = if bytes == 8 { 32 } else { 64 };
            let pairs = [2, 4, 8]
                .into_iter()
                .flat_map(|m| [2, 4, 8].map(|n| [m, n]))
                .filter(|[m, n]| m * n <= most);
            designer.tiles = pairs
                .map(|[m, n]| Tile { sides: [16 * m, 16 * n], waves: 4, numbers: vec![m, n] })
                .collect();
        }
        ensure!(!designer.tiles.is_empty(), "{} has no matrix instructions for it", target.arch);
        Ok(designer)
    }

    fn matrix_tiles(&self, side: u32, depth: u32) -> Vec<Tile> {
        // Classic's loads must divide a tile evenly, which odd multiples seldom allow.
        let repeats: &[u32] =
            if self.dialect.is_lite() { &[1, 2, 3, 4, 6, 8] } else { &[1, 2, 4, 8] };
        // WMMA has 256 registers in all, which must also hold every lane's own copy of the inputs.
        let (registers, longest) =
            if self.target.wave_size() == 32 { (64, 128) } else { (256, 256) };
        let registers = registers / if self.bytes == 8 { 2 } else { 1 };
        let mut tiles = Vec::new();
        for [across, down] in [[2, 2], [4, 1], [1, 4], [2, 1], [1, 2], [1, 1]] {
            for (m, n) in repeats.iter().flat_map(|m| repeats.iter().map(move |n| (*m, *n))) {
                let sides = [side * m * across, side * n * down];
                let tile = Tile {
                    sides,
                    waves: across * down,
                    numbers: vec![side, side, depth, 1, 1, m, n, across, down],
                };
                let accumulators = side * side * m * n / self.target.wave_size();
                // Fewer than four waves leave a compute unit's lanes idle, which only a tiny tile excuses.
                let worthwhile = tile.waves == 4 || side == 16 && m * n == 1;
                let is_new = tiles.iter().all(|other: &Tile| other.sides != sides);
                if accumulators <= registers
                    && sides.iter().all(|side| *side <= longest)
                    && worthwhile
                    && is_new
                    && self.fits(&tile, self.depths(&tile)[0])
                {
                    tiles.push(tile);
                }
            }
        }
        tiles
    }

    /// The candidates for `DepthU`: 64 to 256 bytes of K, and at least two instructions deep.
    fn depths(&self, tile: &Tile) -> [u32; 3] {
        match tile.numbers[..] {
            [side, _, depth, ..] => {
                let least = (64 / self.bytes).max(2 * depth * side / 16);
                [least, 2 * least, 4 * least]
            }
            _ => [8, 16, 32],
        }
    }

    /// Padding adds up to a quarter. Classic keeps two buffers, since it can seldom schedule a kernel with one.
    fn fits(&self, tile: &Tile, depth: u32) -> bool {
        let buffers = if self.dialect.is_lite() { 1 } else { 2 };
        let loaded = (tile.sides[0] + tile.sides[1]) * depth * self.bytes;
        let is_wmma = self.target.wave_size() == 32 && tile.numbers.len() > 2;
        loaded * buffers * 5 / 4 <= LDS_BYTES
            && (!is_wmma
                || loaded / (tile.waves * 32) <= MOST_WMMA_LOAD && depth * self.bytes <= 128)
    }

    /// How many ways to split K so that the tile's workgroups cover the GPU.
    fn splits(&self, tile: &Tile, size: &Size) -> u64 {
        let can_split =
            !["OutputAmaxD", "UseE", "Gradient"].iter().any(|key| self.problem.is_on(key));
        let idle = (f64::from(self.target.compute_units) / tile.count(size)) as u64;
        1 << idle
            .min(size.k / LEAST_K_PER_SPLIT)
            .clamp(1, if can_split { MOST_SPLITS } else { 1 })
            .ilog2()
    }

    /// A rough share of the GPU's speed: the tile's use, the compute units', and its reuse of what it loads.
    fn score(&self, tile: &Tile, size: &Size) -> f64 {
        let [m, n] = tile.sides.map(f64::from);
        let splits = self.splits(tile, size) as f64;
        let used = fill(size.m.max(1) as f64 / m) * fill(size.n.max(1) as f64 / n);
        let busy = fill(tile.count(size) * splits / f64::from(self.target.compute_units));
        let reuse = m * n / (m + n);
        used * busy * reuse / (reuse + 32.0)
            * 0.9_f64.powf(splits.log2())
            * (0.6 + 0.1 * f64::from(tile.waves))
    }

    fn best(&self, size: &Size) -> &Tile {
        let scored = self.tiles.iter().rev().map(|tile| (tile, self.score(tile, size)));
        scored.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(&self.tiles[0], |(tile, _)| tile)
    }

    /// Sizes that want like tiles share a group, since every candidate runs on every size of its group.
    pub fn groups(&self, sizes: &[Size], most_candidates: usize) -> Vec<(Forks, Vec<Size>)> {
        let classes = |detail: u32| {
            let mut classes: IndexMap<_, Vec<Size>> = IndexMap::new();
            for size in sizes {
                let tile = self.best(size);
                let class = (
                    detail > 0 && self.splits(tile, size) > 1,
                    tile.sides.map(|side| detail > 1 && side > 64),
                );
                classes.entry(class).or_default().push(size.clone());
            }
            classes
        };
        let classes = [2, 1]
            .map(classes)
            .into_iter()
            .find(|classes| classes.len() * LEAST_PER_GROUP <= most_candidates)
            .unwrap_or_else(|| classes(0));
        let share = most_candidates / classes.len().max(1);
        classes.into_values().map(|sizes| (self.forks(&sizes, share), sizes)).collect()
    }

    /// Adds the tile that most raises the sizes' best scores; once none does, the best on average.
    fn ranked(&self, sizes: &[Size], count: usize) -> Vec<&Tile> {
        let tops: Vec<f64> = sizes.iter().map(|size| self.score(self.best(size), size)).collect();
        let scores = |tile| {
            sizes
                .iter()
                .zip(&tops)
                .map(|(size, top)| self.score(tile, size) / top)
                .collect::<Vec<_>>()
        };
        let mut left: Vec<_> = self.tiles.iter().rev().map(|tile| (tile, scores(tile))).collect();
        let (mut ranked, mut reached) = (Vec::new(), vec![0.0_f64; sizes.len()]);
        while ranked.len() < count {
            let worth = |scores: &[f64]| {
                scores
                    .iter()
                    .zip(&reached)
                    .map(|(score, reached)| (score - reached).max(0.0) + 0.01 * score)
                    .sum::<f64>()
            };
            let Some(next) =
                (0..left.len()).max_by(|a, b| worth(&left[*a].1).total_cmp(&worth(&left[*b].1)))
            else {
                break;
            };
            let (tile, scores) = left.remove(next);
            // A tile that is under half as good as the best for every size would only cost time.
            if scores.iter().any(|score| *score >= 0.5) {
                reached
                    .iter_mut()
                    .zip(scores)
                    .for_each(|(reached, score)| *reached = reached.max(score));
                ranked.push(tile);
            }
        }
        ranked
    }

    pub fn forks(&self, sizes: &[Size], most_candidates: usize) -> Forks {
        let mut splits: Vec<u64> =
            sizes.iter().map(|size| self.splits(self.best(size), size)).collect();
        splits.sort_unstable();
        let most = splits.last().copied().unwrap_or(1);
        splits = Vec::from_iter(indexmap::IndexSet::from([
            splits[0],
            most,
            splits[splits.len() / 2],
            1,
        ]));
        // Each further axis must leave room for several tiles.
        splits.truncate((most_candidates / 4).max(1));
        splits.sort_unstable();
        let mut room = most_candidates / splits.len();
        let leaders = self.ranked(sizes, room.min(4));
        let mut depths = Vec::from(self.depths(leaders[0]));
        depths.retain(|depth| {
            *depth == self.depths(leaders[0])[0]
                || leaders.iter().all(|tile| self.fits(tile, *depth))
        });
        depths.truncate((room / 4).max(1));
        room /= depths.len();
        let is_wide = sizes
            .iter()
            .any(|size| self.best(size).count(size) > f64::from(self.target.compute_units));
        let mappings: &[u32] = if is_wide && room >= 8 { &[1, 8] } else { &[8] };
        let mut tiles = self.ranked(sizes, room / mappings.len());
        tiles.retain(|tile| depths.iter().all(|depth| self.fits(tile, *depth)));

        let mut forks = self.fixed(&tiles, most > 1);
        let name = if tiles[0].numbers.len() == 2 { "ThreadTile" } else { "MatrixInstruction" };
        forks.insert(name.to_owned(), tiles.iter().map(|tile| json!(tile.numbers)).collect());
        forks.insert("DepthU".to_owned(), depths.into_iter().map(Value::from).collect());
        forks.insert("GlobalSplitU".to_owned(), splits.into_iter().map(Value::from).collect());
        forks.insert(
            "WorkGroupMapping".to_owned(),
            mappings.iter().map(|mapping| json!(mapping)).collect(),
        );
        forks
    }

    /// The settings that are not searched.
    fn fixed(&self, tiles: &[&Tile], splits_k: bool) -> Forks {
        let (is_matrix, is_lite, is_wave32) =
            (tiles[0].numbers.len() > 2, self.dialect.is_lite(), self.target.wave_size() == 32);
        let is_wmma = is_matrix && is_wave32;
        let settings = [
            (true, "KernelLanguage", json!("Assembly")),
            (is_wave32, "WavefrontSize", json!(32)),
            (!is_matrix, "WorkGroup", json!([16, 16, 1])),
            (is_matrix, "ScheduleIterAlg", json!(3)),
            (is_matrix, "PrefetchGlobalRead", json!(2)),
            (is_matrix, "PrefetchLocalRead", json!(1)),
            (is_matrix && is_lite, "1LDSBuffer", json!(1)),
            (is_matrix, "SourceSwap", json!(true)),
            (!is_lite, "VectorWidth", json!(if is_matrix { 1 } else { 2 })),
            (is_wmma && self.target.arch.starts_with("gfx11"), "LocalReadVectorWidth", json!(16)),
            (splits_k, "GlobalSplitUAlgorithm", json!("MultipleBuffer")),
            (true, "StaggerU", json!(0)),
        ];
        settings
            .into_iter()
            .filter(|(applies, ..)| *applies)
            .map(|(_, name, value)| (name.to_owned(), vec![value]))
            .collect()
    }
}
