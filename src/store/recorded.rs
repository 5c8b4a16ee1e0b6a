//! The launches that count for each job. It knows where they are in the journals and reads them
//! when asked, so a large run costs little more than a link for each launch.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

use super::entry::{Decision, Entry, Retirement, Rewind};
use super::journal::Journal;
use super::journal_reader::{Place, Reader};
use super::{Concluded, Record, Run};
use crate::machine::Gpu;

/// A job's records are needed for each of its launches, so up to this much of their text is held
/// in memory.
const MOST_BYTES_HELD: usize = 32 << 20;
/// A plan with more jobs would soon fill that, so there only a job past the usual launches is held.
const MANY_JOBS: usize = 5000;
const USUAL_LAUNCHES: usize = 6;
/// Past this much text they are held in any case, since reading it would keep the GPU waiting.
const MOST_BYTES_REREAD: usize = 1 << 16;

#[derive(Debug)]
pub struct Recorded {
    reader: Reader,
    chains: Vec<Vec<Link>>,
    /// The records of the chains that have grown too long to read again and again.
    held: HashMap<usize, Vec<Record>>,
    held_bytes: usize,
    /// The latest cut of each job that has had one.
    rewinds: HashMap<usize, Rewind>,
    /// Where each job's decision is, if it has one.
    decisions: Vec<Option<Place>>,
    /// Those that are in force.
    retirements: Vec<Retirement>,
    /// For each job whose launch overran, the record that came before it.
    overruns: BTreeMap<usize, u64>,
    pub notes: Vec<String>,
    /// What the run came to when it finished.
    pub concluded: Option<Concluded>,
}

/// Where a record is, and the fields that tie it into a chain.
#[derive(Clone, Copy, Debug)]
struct Link {
    place: Place,
    number: u32,
    attempt: u32,
    at: u64,
    after: u64,
}

impl Recorded {
    pub fn load(run: &Run) -> Result<Self> {
        let mut chains = vec![Vec::new(); run.manifest.plan.jobs.len()];
        let mut rewinds: HashMap<usize, Rewind> = HashMap::new();
        let mut decided = Vec::new();
        let mut notes = Vec::new();
        let mut retirements = Vec::new();
        let mut overruns = BTreeMap::new();
        let mut reinstated_at = 0;
        let reader = Reader::scan(run, |entry, place| match entry {
            Entry::Launch(record) => {
                if let Some(chain) = chains.get_mut(record.job) {
                    extend(chain, &record, place);
                }
            }
            Entry::Decision(Decision { job, after, .. }) => decided.push((job, after, place)),
            Entry::Retirement(retirement) => retirements.push(retirement),
            Entry::Reinstatement { at } => reinstated_at = reinstated_at.max(at),
            Entry::Overrun { job, after } => {
                let latest = overruns.entry(job).or_insert(after);
                *latest = after.max(*latest);
            }
            Entry::Note(note) => notes.push(note),
            Entry::Rewind(rewind) => {
                let latest = rewinds.entry(rewind.job).or_insert(rewind);
                *latest = std::cmp::max_by_key(*latest, rewind, |rewind| rewind.attempt);
            }
        })?;
        for (job, links) in chains.iter_mut().enumerate() {
            *links = chain(std::mem::take(links), rewinds.get(&job));
        }
        let mut decisions = vec![None; chains.len()];
        for (job, after, place) in decided {
            if chains.get(job).is_some_and(|chain| last_stamp(chain) == after) {
                decisions[job] = Some(place);
            }
        }
        retirements.retain(|retirement| retirement.at > reinstated_at);
        let concluded = run.concluded()?;
        Ok(Self {
            reader,
            chains,
            held: HashMap::new(),
            held_bytes: 0,
            rewinds,
            decisions,
            retirements,
            overruns,
            notes,
            concluded,
        })
    }

    /// Whether the run is finished, and still has every launch that its conclusion rests on.
    pub fn is_concluded(&self) -> bool {
        self.concluded.as_ref().is_some_and(|stored| stored.launches <= self.launches())
    }

    pub fn is_decided(&self, job: usize) -> bool {
        self.decisions[job].is_some()
    }

    /// What the strategy decided for a job, by the version of perfctl that ran it.
    pub fn decision<T: DeserializeOwned>(&self, job: usize) -> Result<Option<T>> {
        let Some(place) = self.decisions[job] else { return Ok(None) };
        let value = serde_json::from_value(self.reader.decision(place)?.value);
        value.map(Some).context("cannot read a stored decision; upgrade perfctl")
    }

    pub fn decide(
        &mut self,
        journal: &mut Journal,
        job: usize,
        value: serde_json::Value,
    ) -> Result<()> {
        let after = last_stamp(&self.chains[job]);
        let bytes = journal.append(Entry::Decision(Decision { job, after, value }))?;
        self.decisions[job] = Some(self.reader.place(&journal.path, bytes));
        self.release(job);
        Ok(())
    }

    pub fn note_overrun(&mut self, journal: &mut Journal, job: usize) -> Result<()> {
        let after = last_stamp(&self.chains[job]);
        self.overruns.insert(job, after);
        journal.append(Entry::Overrun { job, after }).map(drop)
    }

    /// The jobs whose latest launch overran.
    pub fn overrun_jobs(&self) -> Vec<usize> {
        let mut jobs = Vec::new();
        for (job, after) in &self.overruns {
            if self.chains.get(*job).is_some_and(|chain| last_stamp(chain) == *after) {
                jobs.push(*job);
            }
        }
        jobs
    }

    pub fn note(&mut self, journal: &mut Journal, note: String) -> Result<()> {
        journal.append(Entry::Note(note.clone()))?;
        self.notes.push(note);
        Ok(())
    }

    pub fn retire(
        &mut self,
        journal: &mut Journal,
        gpu: &Gpu,
        host: Option<&Arc<str>>,
    ) -> Result<()> {
        let retirement =
            Retirement { at: journal.stamp(), gpu: gpu.identity.clone(), host: host.cloned() };
        journal.append(Entry::Retirement(retirement.clone()))?;
        self.retirements.push(retirement);
        Ok(())
    }

    pub fn is_retired(&self, gpu: &Gpu, host: Option<&Arc<str>>) -> bool {
        self.retirements.iter().any(|one| one.gpu == gpu.identity && one.host.as_ref() == host)
    }

    pub fn has_retired_gpus(&self) -> bool {
        !self.retirements.is_empty()
    }

    pub fn reinstate_gpus(&mut self, journal: &mut Journal) -> Result<()> {
        // Another machine's clock may be ahead of this one's.
        let at = self.retirements.iter().map(|one| one.at).max().unwrap_or_default();
        journal.append(Entry::Reinstatement { at })?;
        self.retirements.clear();
        Ok(())
    }

    pub fn of(&self, job: usize) -> Result<Cow<'_, [Record]>> {
        match self.held.get(&job) {
            Some(records) => Ok(records.into()),
            None => self.chains[job].iter().map(|link| self.read(link)).collect(),
        }
    }

    /// Every job's, one job after another.
    pub fn records(&self) -> impl Iterator<Item = Result<Record>> {
        self.chains.iter().flatten().map(|link| self.read(link))
    }

    pub fn launches_of(&self, job: usize) -> usize {
        self.chains[job].len()
    }

    pub fn launches(&self) -> usize {
        self.chains.iter().map(Vec::len).sum()
    }

    /// Links the record to its job's chain, and writes it down before it counts.
    pub fn add(&mut self, journal: &mut Journal, record: &mut Record) -> Result<()> {
        let job = record.job;
        record.number = self.chains[job].len();
        record.attempt = self.attempt(job);
        record.after = last_stamp(&self.chains[job]);
        record.at = journal.stamp();
        record.writer = journal.writer;
        let bytes = journal.append(Entry::Launch(record))?;
        let place = self.reader.place(&journal.path, bytes);
        extend(&mut self.chains[job], record, place);
        if let Some(records) = self.held.get_mut(&job) {
            records.push(record.clone());
            self.held_bytes += place.bytes();
            if self.held_bytes > MOST_BYTES_HELD && !self.is_too_long_to_reread(job) {
                self.release(job);
            }
        } else if self.is_worth_holding(job) {
            self.held.insert(job, self.of(job)?.into_owned());
            self.held_bytes += self.bytes_of(job);
        }
        Ok(())
    }

    fn is_worth_holding(&self, job: usize) -> bool {
        let has_room = self.held_bytes + self.bytes_of(job) <= MOST_BYTES_HELD;
        let is_wanted = self.chains.len() <= MANY_JOBS || self.launches_of(job) > USUAL_LAUNCHES;
        has_room && is_wanted || self.is_too_long_to_reread(job)
    }

    fn is_too_long_to_reread(&self, job: usize) -> bool {
        let mut bytes = 0;
        self.chains[job].iter().any(|link| {
            bytes += link.place.bytes();
            bytes > MOST_BYTES_REREAD
        })
    }

    fn release(&mut self, job: usize) {
        if self.held.remove(&job).is_some() {
            self.held_bytes -= self.bytes_of(job);
        }
    }

    /// Keeps only a job's first `keep` launches, so that the rest are made again.
    pub fn rewind(&mut self, journal: &mut Journal, job: usize, keep: usize) -> Result<()> {
        self.release(job);
        self.chains[job].truncate(keep);
        self.decisions[job] = None;
        let rewind =
            Rewind { job, attempt: self.attempt(job) + 1, after: last_stamp(&self.chains[job]) };
        self.rewinds.insert(job, rewind);
        journal.append(Entry::Rewind(rewind)).map(drop)
    }

    pub fn was_rewound(&self, job: usize) -> bool {
        self.rewinds.contains_key(&job)
    }

    fn attempt(&self, job: usize) -> u32 {
        self.rewinds.get(&job).map_or(0, |rewind| rewind.attempt)
    }

    fn bytes_of(&self, job: usize) -> usize {
        self.chains[job].iter().map(|link| link.place.bytes()).sum()
    }

    fn read(&self, link: &Link) -> Result<Record> {
        let mut record = self.reader.record(link.place, link.at)?;
        record.hide_secrets();
        Ok(record)
    }
}

fn last_stamp(chain: &[Link]) -> u64 {
    chain.last().map_or(0, |last| last.at)
}

fn extend(chain: &mut Vec<Link>, record: &Record, place: Place) {
    // Doubling would leave much of a large run's memory unused.
    chain.reserve_exact(if chain.len() == chain.capacity() { 1 + chain.len() / 8 } else { 0 });
    let Record { number, attempt, at, after, .. } = *record;
    chain.push(Link { place, number: number as u32, attempt, at, after });
}

/// The longest unbroken chain of the latest attempt; of two as long, the one that ended first.
fn chain(mut links: Vec<Link>, rewind: Option<&Rewind>) -> Vec<Link> {
    links.sort_by_key(|link| link.number);
    let mut previous = vec![None; links.len()];
    // For each name, the link that has it, if its chain reaches back to the start.
    let mut linked: HashMap<u64, usize> = HashMap::new();
    for (index, link) in links.iter().enumerate() {
        previous[index] = linked.get(&link.after).copied();
        if link.number == 0 || previous[index].is_some() {
            linked.insert(link.at, index);
        }
    }
    let attempt = rewind.map_or(0, |rewind| rewind.attempt);
    let current = linked.values().copied().filter(|index| links[*index].attempt >= attempt);
    let head = current.max_by_key(|index| (links[*index].number, Reverse(links[*index].at)));
    let head = head.or_else(|| linked.get(&rewind?.after).copied());
    let mut kept = vec![false; links.len()];
    for index in std::iter::successors(head, |index| previous[*index]) {
        kept[index] = true;
    }
    let mut kept = kept.into_iter();
    links.retain(|_| kept.next() == Some(true));
    links
}
