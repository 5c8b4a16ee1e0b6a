//! A thread that holds one GPU and runs the launches that it is handed.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use anyhow::Result;

use super::Launch;
use crate::machine::lock::{self, Attempt, Lock};
use crate::machine::{Gpu, clocks, environment};
use crate::store::{Record, Run};

const LOCK_POLL: Duration = Duration::from_millis(100);

pub struct Order<'a> {
    pub launch: Launch<'a>,
    /// Where its files go afterwards, if it is the job's first.
    pub publish_to: Option<PathBuf>,
}

pub enum Event {
    /// Another perfctl has the GPU.
    Waiting,
    Ready,
    /// `None` when the launch was interrupted.
    Finished(Option<Box<Record>>),
    /// perfctl itself cannot go on.
    Broken(anyhow::Error),
}

pub struct Worker<'a> {
    pub number: usize,
    pub run: &'a Run,
    pub gpu: Option<&'a Gpu>,
    pub orders: Receiver<Order<'a>>,
    pub events: Sender<(usize, Event)>,
}

impl Worker<'_> {
    /// Works until its orders are hung up.
    pub fn serve(self) {
        // The owner waits for an event, so a panic must become one.
        let served =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.claim_and_work()));
        if let Err(error) =
            served.unwrap_or_else(|_| Err(anyhow::anyhow!("a worker crashed; please report this")))
        {
            self.send(Event::Broken(error));
        }
    }

    fn claim_and_work(&self) -> Result<()> {
        // Declared in this order so that the clocks are restored before the lock is released.
        let (_lock, _pinned);
        if let Some(gpu) = self.gpu {
            let Some(lock) = self.wait_for(gpu)? else {
                return Ok(());
            };
            _lock = lock;
            _pinned = clocks::prepare(gpu, &self.run.manifest.options.clocks)?;
        }
        let restored = environment::restoring(&self.run.manifest.environment);
        self.send(Event::Ready);
        for Order { launch, publish_to } in &self.orders {
            let record = launch.run(self.gpu, &restored)?;
            if let Some((stem, record)) = publish_to.zip(record.as_ref()) {
                launch.publish(&stem, &record.outcome);
            }
            self.send(Event::Finished(record.map(Box::new)));
        }
        Ok(())
    }

    /// `None` if the run ended first.
    fn wait_for(&self, gpu: &Gpu) -> Result<Option<Lock>> {
        let mut announced = false;
        loop {
            match lock::try_gpu(gpu, &format!("run {}", self.run.dir.display()))? {
                Attempt::Taken(lock) => return Ok(Some(lock)),
                Attempt::Held(holder) if !std::mem::replace(&mut announced, true) => {
                    tracing::warn!("waiting for GPU {}, which is in use by {holder}", gpu.index);
                    self.send(Event::Waiting);
                }
                Attempt::Held(_) => {}
            }
            if matches!(self.orders.recv_timeout(LOCK_POLL), Err(RecvTimeoutError::Disconnected)) {
                return Ok(None);
            }
        }
    }

    fn send(&self, event: Event) {
        // The owner may have stopped listening, and then there is nobody to tell.
        let _ = self.events.send((self.number, event));
    }
}
