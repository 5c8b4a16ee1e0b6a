//! Library logic: for one GPU and problem type, the solutions and which size takes which.
//!
//! A file is a list, in which position gives meaning, or else a mapping. Its solutions may leave
//! out the values of its `DefaultSolution`.

mod find;
pub mod grid;
pub mod library;
pub mod match_table;
mod merge;
mod solution;
mod write;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};

pub use find::{files_in, is_logic};
pub use merge::Replace;
pub use solution::Solution;

use super::config::items;
use super::{ProblemType, Size, Target};
use crate::yaml::{self, Reading};

pub const EQUALITY: &str = "Equality";
pub const GRID_BASED: &str = "GridBased";
/// The library types that hipBLASLt gives a folder each.
pub const FOLDERS: [&str; 6] = [EQUALITY, GRID_BASED, "FreeSize", "Range", "Origami", "Prediction"];
/// The library types that choose a solution with no table of sizes.
const WITHOUT_SIZES: [&str; 4] = ["FreeSize", "Range", "Prediction", "DecisionTree"];
/// Classic's way to match a size, where a file names none.
pub const NEAREST: &str = "Euclidean";

/// A part of the file, by its position in a list and its key in a mapping.
struct Section(usize, &'static str);

const ARCHITECTURE: Section = Section(2, "ArchitectureName");
const PROBLEM_TYPE: Section = Section(4, "ProblemType");
const SOLUTIONS: Section = Section(5, "Solutions");
const INDEX_ORDER: Section = Section(6, "IndexOrder");
const ENTRIES: Section = Section(7, "ExactLogic");
const RANGES: Section = Section(8, "RangeLogic");
const LIBRARY_TYPE: Section = Section(11, "LibraryType");
const DEFAULTS: Section = Section(12, "DefaultSolution");
/// Classic's list has a way of rounding and its way to match a size in those two places.
const CLASSIC_DISTANCE: usize = 12;

#[derive(Clone)]
pub struct SizeEntry {
    pub size: Size,
    /// A position among the file's solutions, which is how Tensile reads it too.
    pub solution: usize,
    /// On whatever machine tuned it. Most shipped entries store 0.
    pub speed: f64,
}

#[derive(Clone)]
pub struct Logic {
    /// The lines of comment that the file starts with, such as its licence.
    comments: String,
    /// The file without its solutions, and without its entries unless they are no sizes.
    header: Value,
    /// As the file has them.
    solutions: Vec<Map<String, Value>>,
    pub entries: Vec<SizeEntry>,
}

impl Section {
    fn of<'a>(&self, document: &'a Value) -> &'a Value {
        if document.is_array() { &document[self.0] } else { &document[self.1] }
    }

    fn of_mut<'a>(&self, document: &'a mut Value) -> &'a mut Value {
        match document {
            Value::Array(list) => {
                list.resize(list.len().max(self.0 + 1), Value::Null);
                &mut list[self.0]
            }
            mapping => &mut mapping[self.1],
        }
    }
}

impl Logic {
    pub fn read(path: &Path) -> Result<Self> {
        let document = yaml::large_document(path, Reading::PyYaml)?;
        let logic = Self::of(document)
            .with_context(|| format!("{} is not a valid logic file", path.display()))?;
        Ok(Self { comments: find::first_comments(path), ..logic })
    }

    fn of(mut header: Value) -> Result<Self> {
        ensure!(PROBLEM_TYPE.of(&header).is_object(), "it has no problem type");
        // The last part that every list has.
        let is_whole = header.as_array().is_none_or(|list| list.len() > RANGES.0);
        ensure!(is_whole, "it ends before its table of sizes does");
        let Value::Array(listed) = SOLUTIONS.of_mut(&mut header).take() else {
            bail!("it has no list of solutions");
        };
        let mut logic =
            Self { comments: String::new(), header, solutions: Vec::new(), entries: Vec::new() };
        for (position, solution) in listed.into_iter().enumerate() {
            let Value::Object(solution) = solution else {
                bail!("solution {position} is not a mapping");
            };
            logic.solutions.push(solution);
        }
        ensure!(!logic.arch().is_empty(), "it names no architecture");
        if logic.has_sizes() {
            logic.entries = logic.parsed_entries()?;
        }
        Ok(logic)
    }

    fn parsed_entries(&self) -> Result<Vec<SizeEntry>> {
        // An early mapping form has them under `Library`.
        let table = self.header.pointer("/Library/table").unwrap_or(ENTRIES.of(&self.header));
        let mut entries = Vec::new();
        for row in items(table) {
            let numbers: Option<Vec<u64>> = items(&row[0]).iter().map(Value::as_u64).collect();
            let size = numbers.and_then(|numbers| Size::of_numbers(&numbers));
            let (Some(size), Some(solution)) = (size, row[1][0].as_u64()) else {
                bail!("expected [[M, N, batch, K], [solution, speed]], not {row}");
            };
            let count = self.solutions.len();
            ensure!(solution < count as u64, "{size} takes solution {solution}, of only {count}");
            let speed = row[1][1].as_f64().unwrap_or(0.0);
            entries.push(SizeEntry { size, solution: solution as usize, speed });
        }
        Ok(entries)
    }

    /// The text, in the form that was read and in the style of Tensile's own tools.
    pub fn to_yaml(&self) -> String {
        let mut document = self.header.clone();
        *SOLUTIONS.of_mut(&mut document) = json!(self.solutions);
        if self.has_sizes() {
            let row =
                |entry: &SizeEntry| json!([entry.size.numbers(), [entry.solution, entry.speed]]);
            let table: Value = self.entries.iter().map(row).collect();
            let early = document.pointer_mut("/Library/table").map(|early| *early = table.clone());
            if early.is_none() || !ENTRIES.of(&document).is_null() {
                *ENTRIES.of_mut(&mut document) = table;
            }
        }
        self.comments.clone() + &write::to_string(&document)
    }

    pub fn arch(&self) -> &str {
        let named = ARCHITECTURE.of(&self.header);
        named.as_str().or(named["Architecture"].as_str()).unwrap_or_default()
    }

    /// Seldom given for a GPU with the usual number.
    pub fn compute_units(&self) -> Option<u64> {
        ARCHITECTURE.of(&self.header)["CUCount"].as_u64().or(self.header["CUCount"].as_u64())
    }

    pub fn has_same_compute_units(&self, other: &Self) -> bool {
        let units = |logic: &Self| logic.target().ok().map(|target| target.compute_units);
        units(self) == units(other)
    }

    /// Says which GPU its `Equality` entries were tuned on. Any other table stays general, since
    /// that GPU would then take every size from it, and none from the shipped one.
    pub fn note_tuned_on(&mut self, units: u32) {
        let target = self.arch().parse::<Target>();
        let Some(stated) = target.ok().and_then(|target| target.stated_units(units)) else {
            return;
        };
        if self.library_type() != EQUALITY {
            return;
        }
        let arch = self.arch().to_owned();
        match &mut self.header {
            Value::Object(mapping) => {
                mapping.shift_remove("CUCount");
                let named = mapping.keys().position(|key| key == ARCHITECTURE.1).unwrap_or(0);
                mapping.shift_insert(named + 1, "CUCount".to_owned(), stated.into());
            }
            list => *ARCHITECTURE.of_mut(list) = json!({"Architecture": arch, "CUCount": stated}),
        }
    }

    pub fn target(&self) -> Result<Target> {
        let units = self.compute_units().and_then(|units| units.try_into().ok());
        Ok(self.arch().parse::<Target>()?.with_units(units))
    }

    pub fn problem_type(&self) -> ProblemType {
        ProblemType(PROBLEM_TYPE.of(&self.header).as_object().cloned().unwrap_or_default())
    }

    pub fn is_lite(&self) -> bool {
        self.problem_type().is_lite()
    }

    /// How a size finds its entry: `Equality`, `GridBased` and so on.
    pub fn library_type(&self) -> &str {
        let early = self.header["Library"]["distance"].as_str();
        let named = early.or(LIBRARY_TYPE.of(&self.header).as_str());
        let named = named.or(self.header[CLASSIC_DISTANCE].as_str());
        named.filter(|name| *name != "Matching").unwrap_or(NEAREST)
    }

    pub fn has_sizes(&self) -> bool {
        !WITHOUT_SIZES.contains(&self.library_type())
    }

    pub fn solution_count(&self) -> usize {
        self.solutions.len()
    }

    /// With the file's defaults filled in.
    pub fn solution(&self, position: usize) -> Solution {
        let mut values = self.solutions[position].clone();
        for (name, default) in self.defaults().into_iter().flatten() {
            values.entry(name).or_insert_with(|| default.clone());
        }
        Solution(values)
    }

    fn defaults(&self) -> Option<&Map<String, Value>> {
        DEFAULTS.of(&self.header).as_object()
    }

    /// The position of the solution with this `SolutionIndex`.
    pub fn position_of(&self, index: u64) -> Option<usize> {
        let has_index = |solution: &Map<_, _>| solution.get("SolutionIndex") == Some(&index.into());
        self.solutions.iter().position(has_index)
    }

    /// An empty `Equality` file for the same GPU and problem type.
    pub fn empty_equality(&self) -> Self {
        let mut header = self.header.clone();
        if let Some(mapping) = header.as_object_mut() {
            mapping.shift_remove("Library");
        }
        *INDEX_ORDER.of_mut(&mut header) = json!([2, 3, 0, 1]);
        *ENTRIES.of_mut(&mut header) = Value::Null;
        *RANGES.of_mut(&mut header) = Value::Null;
        *LIBRARY_TYPE.of_mut(&mut header) = EQUALITY.into();
        Self { comments: self.comments.clone(), header, solutions: Vec::new(), entries: Vec::new() }
    }
}
