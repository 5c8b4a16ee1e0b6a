//! A thread that holds one GPU and runs the batches that it is handed.

use std::any::Any;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use anyhow::Result;

use super::Launch;
use super::executor::{Claim, Delivery, Executor};
use crate::machine::Gpu;
use crate::machine::watch::Watch;

const LOCK_POLL: Duration = Duration::from_millis(100);

pub enum Event {
    /// Another perfctl has the GPU.
    Waiting,
    /// It has the GPU and no batch.
    Idle,
    Delivered(Delivery),
    /// perfctl itself cannot go on.
    Broken(anyhow::Error),
}

pub struct Worker<'a> {
    pub number: usize,
    pub executor: &'a dyn Executor,
    pub gpu: Option<&'a Gpu>,
    pub batches: Receiver<Vec<Launch<'a>>>,
    pub events: Sender<(usize, Event)>,
}

impl Worker<'_> {
    /// Works until the dispatcher hangs up.
    pub fn serve(self) {
        // The dispatcher waits for an event, so a panic must become one.
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.claim_and_work())) {
            Ok(Ok(())) => {}
            Ok(Err(error)) => self.send(Event::Broken(error)),
            Err(_) => {
                self.send(Event::Broken(anyhow::anyhow!("a worker crashed; please report this")))
            }
        }
    }

    fn claim_and_work(&self) -> Result<()> {
        let _claim = match self.gpu {
            Some(gpu) => match self.wait_for(gpu)? {
                Some(claim) => Some(claim),
                None => return Ok(()),
            },
            None => None,
        };
        let watch = self.gpu.map(Watch::start);
        let take_reading = || watch.as_ref().map(Watch::take_reading).unwrap_or_default();
        self.send(Event::Idle);
        for batch in &self.batches {
            // What happened while it waited concerns no launch.
            take_reading();
            let mut deliver = |mut delivery| {
                if let Delivery::Made(record) = &mut delivery {
                    record.conditions = take_reading();
                }
                self.send(Event::Delivered(delivery));
            };
            self.executor.run(&batch, self.gpu, &mut deliver)?;
            self.send(Event::Idle);
        }
        Ok(())
    }

    /// `None` if the run ended first.
    fn wait_for(&self, gpu: &Gpu) -> Result<Option<Box<dyn Any>>> {
        let mut announced = false;
        loop {
            match self.executor.claim(gpu)? {
                Claim::Taken(claim) => return Ok(Some(claim)),
                Claim::Held(holder) if !announced => {
                    announced = true;
                    tracing::warn!("waiting for GPU {}, which is in use by {holder}", gpu.index);
                    self.send(Event::Waiting);
                }
                Claim::Held(_) => {}
            }
            if matches!(self.batches.recv_timeout(LOCK_POLL), Err(RecvTimeoutError::Disconnected)) {
                return Ok(None);
            }
        }
    }

    fn send(&self, event: Event) {
        // The dispatcher may have stopped listening, and then there is nobody to tell.
        let _ = self.events.send((self.number, event));
    }
}
