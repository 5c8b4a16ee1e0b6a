//! Makes a batch's launches through the built-in client. Each side has one process for the whole
//! batch, so the two halves of a pair can take turns, and the next batch has fresh ones.

mod brief;
mod clients;
mod turns;
mod visit;

use std::time::Instant;

use anyhow::Result;

use super::local::was_interrupted;
use super::{Processes, files, log};
use crate::clients::lt::protocol::Refusal;
use crate::clients::{Measurement, Status};
use crate::engine::executor::Delivery;
use crate::engine::lt_process::Fault;
use crate::engine::{Launch, Retry, Turn};
use crate::machine::Gpu;
use crate::store::Record;
use clients::{Clients, Trouble};

struct BuiltinRun<'a> {
    processes: &'a Processes<'a>,
    gpu: Option<&'a Gpu>,
    clients: Clients<'a>,
    /// The batch has more than one launch or pair.
    is_shared: bool,
}

impl Processes<'_> {
    pub(super) fn run_builtin(
        &self,
        batch: &[Launch],
        gpu: Option<&Gpu>,
        deliver: &mut dyn FnMut(Delivery),
    ) -> Result<()> {
        let launches = Vec::from_iter(batch);
        let visits = Vec::from_iter(launches.chunk_by(|first, second| {
            first.job == second.job
                && [first.step.turn, second.step.turn] == [Turn::OpensPair, Turn::ClosesPair]
        }));
        let log =
            self.logs.start(&launches, &self.prepare(batch[0].live_command(), &batch[0], gpu)?)?;
        let clients = Clients::new(self, gpu, &log.file);
        let mut run = BuiltinRun { processes: self, gpu, clients, is_shared: visits.len() > 1 };
        for visit in visits.into_iter().take_while(|visit| self.may_start(visit[0])) {
            let started = Instant::now();
            let Some(records) = run.make(visit)? else {
                self.report_overrun(visit[0], started.elapsed(), deliver);
                break;
            };
            let wall_s = started.elapsed().as_secs_f32() / visit.len() as f32;
            for (launch, record) in visit.iter().zip(records) {
                deliver(self.accept(launch, Record { wall_s, ..record })?);
            }
        }
        drop(run);
        files::remove_large_input(&batch[0]);
        self.logs.put_back(log);
        Ok(())
    }
}

impl BuiltinRun<'_> {
    /// A record for each launch of a pair, or for a lone one. `None` if perfctl was interrupted.
    fn make(&mut self, launches: &[&Launch]) -> Result<Option<Vec<Record>>> {
        let mut first_failures = vec![None; launches.len()];
        loop {
            let was_used = self.clients.are_used();
            let Trouble { arm, fault } = match visit::visit(&mut self.clients, launches) {
                Ok(outcomes) => {
                    let mut records = Vec::new();
                    for ((launch, outcome), first_failure) in
                        launches.iter().zip(outcomes).zip(first_failures)
                    {
                        let record = self.record(launch, outcome.measurement, "")?;
                        records.push(Record {
                            first_failure,
                            calls: outcome.calls.or(record.calls),
                            ..record
                        });
                    }
                    return Ok(Some(records));
                }
                Err(trouble) => trouble,
            };
            let launch = launches[arm];
            let mut printed = String::new();
            let measurement = match fault {
                Fault::Own(error) => return Err(error),
                Fault::Ended(finished) if was_interrupted(finished.end, true) => return Ok(None),
                Fault::Ended(finished) => {
                    let measurement = Measurement::of_bad_end(&finished);
                    printed = finished.stderr;
                    measurement
                        .unwrap_or_else(|| Measurement::failed("the client ended with no reply"))
                }
                Fault::Refused(Refusal::OutOfMemory(_)) if self.clients.running() > 1 => {
                    return self.make_each_alone(launches);
                }
                Fault::Refused(Refusal::Unsupported(why)) => {
                    Measurement::because(Status::Skipped, why)
                }
                Fault::Refused(Refusal::NoSolution(why)) => {
                    Measurement::because(Status::NoSolution, why)
                }
                Fault::Refused(Refusal::OutOfMemory(why) | Refusal::Failed(why)) => {
                    Measurement::failed(why)
                }
            };
            if matches!(measurement.status, Status::Failed | Status::Timeout) {
                self.clients.end_all();
                let may_retry = match launch.step.retry {
                    Retry::IfShared => was_used,
                    Retry::Once => true,
                    Retry::Never => false,
                };
                if may_retry && first_failures[arm].is_none() {
                    let why = measurement.reason.unwrap_or_default();
                    tracing::warn!("trying {} again: {why}", launch.problem.title());
                    first_failures[arm] = Some(why);
                    continue;
                }
            }
            let failed = self.record(launch, measurement, &printed)?;
            // A report says whether the other side works.
            let mut records = Vec::new();
            if launches.len() > 1 {
                let Some(other) = self.make(&[launches[1 - arm]])? else { return Ok(None) };
                records = other;
            }
            records.insert(arm, Record { first_failure: first_failures[arm].take(), ..failed });
            return Ok(Some(records));
        }
    }

    /// For matrices that fit on the GPU only once.
    fn make_each_alone(&mut self, launches: &[&Launch]) -> Result<Option<Vec<Record>>> {
        let mut records = Vec::new();
        for launch in launches {
            self.clients.end_all();
            let Some(made) = self.make(&[launch])? else { return Ok(None) };
            records.extend(made);
        }
        self.clients.end_all();
        Ok(Some(records))
    }

    /// A launch that failed gets a log too, under a command that would run it alone.
    fn record(&self, launch: &Launch, measurement: Measurement, printed: &str) -> Result<Record> {
        let record = launch.record(self.gpu, measurement);
        if record.status().fails_run()
            && let Ok(command) = launch.command()
        {
            let command = self.processes.prepare(command, launch, self.gpu)?;
            let reason = record.measurement.reason.as_deref().unwrap_or_default();
            log::start_own(launch, &command)?
                .write(&crate::secret::masked(&format!("{printed}{reason}\n")))?;
        }
        Ok(Record { shared_process: self.is_shared.then(|| self.clients.serial()), ..record })
    }
}
