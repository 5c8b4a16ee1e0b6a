//! The launches that count for each job, as read from the journals and added to since.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;

use super::journal::{self, Entry, Journal, Rewind};
use super::{Record, Run};

#[derive(Debug)]
pub struct History {
    chains: Vec<Vec<Record>>,
    /// The latest cut of each job that has had one.
    rewinds: HashMap<usize, Rewind>,
}

impl History {
    pub fn load(run: &Run) -> Result<Self> {
        let mut history = Self {
            chains: vec![Vec::new(); run.manifest.plan.jobs.len()],
            rewinds: HashMap::new(),
        };
        journal::read(run, |entry| match entry {
            Entry::Launch(record) if record.job < history.chains.len() => history.push(record),
            Entry::Launch(_) => {}
            Entry::Rewind(rewind) => {
                let latest = history.rewinds.entry(rewind.job).or_insert(rewind);
                *latest = std::cmp::max_by_key(*latest, rewind, |rewind| rewind.attempt);
            }
        })?;
        for (job, records) in history.chains.iter_mut().enumerate() {
            *records = chain(std::mem::take(records), history.rewinds.get(&job));
        }
        Ok(history)
    }

    pub fn of(&self, job: usize) -> &[Record] {
        &self.chains[job]
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.chains.iter().flatten()
    }

    /// Links the record to its job's chain, and writes it down before it counts.
    pub fn add(&mut self, journal: &mut Journal, mut record: Record) -> Result<&Record> {
        let job = record.job;
        record.number = self.chains[job].len();
        record.attempt = self.attempt(job);
        record.after = self.chains[job].last().map_or(0, |last| last.at);
        (record.at, record.writer) = (journal.stamp(), journal.writer);
        journal.append(Entry::Launch(&record))?;
        self.push(record);
        Ok(&self.chains[job][self.chains[job].len() - 1])
    }

    /// Keeps only a job's first `keep` launches, so that the rest are made again.
    pub fn rewind(&mut self, journal: &mut Journal, job: usize, keep: usize) -> Result<()> {
        self.chains[job].truncate(keep);
        let rewind = Rewind {
            job,
            attempt: self.attempt(job) + 1,
            after: self.chains[job].last().map_or(0, |last| last.at),
        };
        self.rewinds.insert(job, rewind);
        journal.append(Entry::Rewind(rewind))
    }

    pub fn was_rewound(&self, job: usize) -> bool {
        self.rewinds.contains_key(&job)
    }

    fn attempt(&self, job: usize) -> u32 {
        self.rewinds.get(&job).map_or(0, |rewind| rewind.attempt)
    }

    /// Keeps a large run small: launches of a problem mostly repeat the same facts.
    fn push(&mut self, mut record: Record) {
        let chain = &mut self.chains[record.job];
        for (part, earlier) in record
            .outcome
            .parts
            .iter_mut()
            .zip(chain.last().iter().flat_map(|last| &last.outcome.parts))
        {
            if part.facts == earlier.facts {
                part.facts = Arc::clone(&earlier.facts);
            }
        }
        chain.reserve_exact(if chain.len() == chain.capacity() { 1 + chain.len() / 8 } else { 0 });
        chain.push(record);
    }
}

/// The longest unbroken chain of the latest attempt; of two as long, the one that ended first.
fn chain(mut records: Vec<Record>, rewind: Option<&Rewind>) -> Vec<Record> {
    records.sort_by_key(|record| record.number);
    let mut previous = vec![None; records.len()];
    // For each name, the record that has it, if its chain reaches back to the start.
    let mut linked: HashMap<u64, usize> = HashMap::new();
    for (index, record) in records.iter().enumerate() {
        previous[index] = linked.get(&record.after).copied();
        if record.number == 0 || previous[index].is_some() {
            linked.insert(record.at, index);
        }
    }
    let attempt = rewind.map_or(0, |rewind| rewind.attempt);
    let current = linked.values().copied().filter(|index| records[*index].attempt >= attempt);
    let head = current.max_by_key(|index| (records[*index].number, Reverse(records[*index].at)));
    let head = head.or_else(|| linked.get(&rewind?.after).copied());
    let mut kept = vec![false; records.len()];
    for index in std::iter::successors(head, |index| previous[*index]) {
        kept[index] = true;
    }
    let mut kept = kept.into_iter();
    records.retain(|_| kept.next() == Some(true));
    records
}
