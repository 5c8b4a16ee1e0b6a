//! The GEMMs that a config is written for, and a tally of those that are left out.

use anyhow::Result;
use indexmap::IndexMap;

use crate::clients::tensile::Size;
use crate::machine::roofline;
use crate::problem::matmul::Matmul;
use crate::problem::{Arch, Kind, Problem, Spec};
use crate::suite::Job;
use crate::text::counted;
use crate::workload::LeftOutKind;

pub struct Sizes {
    pub problems: Vec<Weighed>,
    /// The GEMMs of their workloads that could not be read.
    pub unread: Vec<crate::workload::LeftOut>,
    /// Those on the command line.
    pub typed: Vec<Size>,
    /// Only so many of the heaviest problems are kept.
    pub top: Option<usize>,
    pub aligned_only: bool,
}

pub struct Weighed {
    problem: Problem,
    /// The nanoseconds of all its calls.
    weight: f64,
}

pub struct Wanted {
    /// Absent for a size on the command line.
    pub matmul: Option<Matmul>,
    pub size: Size,
}

/// For each reason, the names of what it applies to.
#[derive(Default)]
pub struct LeftOut(pub IndexMap<String, Vec<String>>);

impl LeftOut {
    fn add(&mut self, reason: impl Into<String>, name: String) {
        self.0.entry(reason.into()).or_default().push(name);
    }

    pub fn lines(&self) -> Vec<String> {
        const MOST_NAMED: usize = 5;
        let line = |(reason, names): (&String, &Vec<String>)| {
            let more = if names.len() > MOST_NAMED { ", …" } else { "" };
            format!(
                "left out {}: {reason}: {}{more}",
                counted(names.len(), "size"),
                names[..names.len().min(MOST_NAMED)].join(", ")
            )
        };
        self.0.iter().map(line).collect()
    }
}

impl Wanted {
    fn name(&self) -> String {
        self.matmul.as_ref().map_or_else(|| self.size.to_string(), Kind::title)
    }
}

impl Weighed {
    /// `ns` is the measured time of one call, without which the GPU's roofline stands for it.
    pub fn new(job: &Job, ns: Option<f64>, arch: &Arch) -> Self {
        let ns = ns.unwrap_or_else(|| roofline::least_ns(&job.problem, arch));
        Self { problem: job.problem.clone(), weight: ns * job.calls.unwrap_or(1) as f64 }
    }
}

impl Sizes {
    /// Offers the sizes to `take`, which says why if it cannot take one. Only those that it takes count
    /// toward `top`. Returns how many it took.
    pub fn offer(
        &self,
        left_out: &mut LeftOut,
        mut take: impl FnMut(&Wanted) -> Result<Option<String>>,
    ) -> Result<usize> {
        let mut taken = 0;
        for wanted in self.wanted(left_out)? {
            let refusal = if self.aligned_only && !wanted.size.is_aligned() {
                Some("not aligned (M and K multiples of 64, N of 128, K at least 128)".to_owned())
            } else if wanted.matmul.is_some() && self.top == Some(taken) {
                Some(format!("not among the {taken} heaviest"))
            } else {
                take(&wanted)?
            };
            match refusal {
                Some(reason) => left_out.add(reason, wanted.name()),
                None => taken += 1,
            }
        }
        Ok(taken)
    }

    /// The GEMMs of the problems, with the heaviest first under `top`, and then the typed sizes.
    fn wanted(&self, left_out: &mut LeftOut) -> Result<Vec<Wanted>> {
        // A model's reader has named the layers that it leaves out.
        for unread in self.unread.iter().filter(|item| item.kind == LeftOutKind::Unread) {
            left_out.add("it could not be read", unread.to_string());
        }
        let mut gemms: IndexMap<_, (Matmul, f64)> = IndexMap::new();
        for Weighed { problem, weight } in &self.problems {
            let matmul = match problem.as_run().0 {
                Spec::Matmul(matmul) if matmul.group.is_some() => {
                    left_out.add("a grouped GEMM", problem.title());
                    continue;
                }
                Spec::Matmul(matmul) => *matmul,
                Spec::Gemm(gemm) => gemm.as_matmul()?,
                _ => {
                    left_out.add("not a GEMM for the GPU", problem.title());
                    continue;
                }
            };
            let key = Problem::new(matmul.clone(), Vec::new())?.key;
            gemms.entry(key).or_insert((matmul, 0.0)).1 += weight;
        }
        let mut gemms: Vec<_> = gemms.into_values().collect();
        if self.top.is_some() {
            gemms.sort_by(|a, b| b.1.total_cmp(&a.1));
        }
        let mut wanted = Vec::new();
        for (matmul, _) in gemms {
            wanted.push(Wanted { size: Size::of(&matmul), matmul: Some(matmul) });
        }
        wanted.extend(self.typed.iter().map(|size| Wanted { matmul: None, size: size.clone() }));
        Ok(wanted)
    }
}
