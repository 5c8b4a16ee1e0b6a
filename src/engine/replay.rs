//! Lets a strategy be written as straight-line code. It is run from the top each time: a launch that
//! the journal has is handed back, and those that it lacks end the run as the next steps.

use std::collections::{HashMap, VecDeque};

use super::step::Step;
use crate::digest::Digest;
use crate::problem::Problem;
use crate::store::{Purpose, Record, Side};

/// A value, or the launches that must be made before there can be one.
pub type Pending<T> = Result<T, Vec<Step>>;

/// A record answers a step only if it ran the same problem and solution on the same side, for the same
/// purpose.
#[derive(PartialEq, Eq, Hash)]
struct Subject {
    purpose: Purpose,
    is_baseline: bool,
    key: Option<Digest>,
}

impl Subject {
    fn new(purpose: &Purpose, side: Side, variant: Option<&Problem>) -> Self {
        let key = variant.map(Problem::current_key);
        Self { purpose: purpose.clone(), is_baseline: side == Side::Base, key }
    }
}

pub struct Replay<'a> {
    /// The records that have not been handed back yet, oldest first.
    unused: HashMap<Subject, VecDeque<&'a Record>>,
}

impl<'a> Replay<'a> {
    pub fn new(records: &'a [Record]) -> Self {
        let mut unused: HashMap<_, VecDeque<_>> = HashMap::new();
        for record in records {
            let subject = Subject::new(&record.purpose, record.side, record.variant.as_ref());
            unused.entry(subject).or_default().push_back(record);
        }
        Self { unused }
    }

    /// The step's record, if it has been launched.
    pub fn take(&mut self, step: &Step) -> Option<&'a Record> {
        let subject = Subject::new(&step.purpose, step.side, step.variant.as_ref());
        self.unused.get_mut(&subject)?.pop_front()
    }

    pub fn launch(&mut self, step: Step) -> Pending<&'a Record> {
        self.take(&step).ok_or_else(|| vec![step])
    }

    /// A record for each step. Those that are missing may share a process.
    pub fn launch_all(&mut self, steps: Vec<Step>) -> Pending<Vec<&'a Record>> {
        let mut records = Vec::new();
        let mut missing = Vec::new();
        for step in steps {
            match self.take(&step) {
                Some(record) => records.push(record),
                None => missing.push(step),
            }
        }
        if missing.is_empty() { Ok(records) } else { Err(missing) }
    }
}
