//! perfctl's end of a running built-in client.

use std::fs::File;
use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::clients::lt::protocol::{Order, Refusal};
use crate::process::{self, Finished, Live, Process};

pub struct LtProcess<'a>(Live<'a>);

/// Why an order was not carried out.
#[derive(Debug)]
pub enum Fault {
    Refused(Refusal),
    Ended(Box<Finished>),
    /// perfctl's own, which says nothing of the library.
    Own(anyhow::Error),
}

impl<'a> LtProcess<'a> {
    pub fn start(process: &Process, log: Option<&'a File>) -> Result<Self, Fault> {
        match Live::start(process, log) {
            Ok(live) => Ok(Self(live)),
            Err(error @ process::Error::Start(..)) => {
                Err(Fault::Refused(Refusal::Failed(error.to_string())))
            }
            Err(error) => Err(Fault::Own(error.into())),
        }
    }

    /// The limit for all its orders from now on.
    pub fn allow(&mut self, time: Duration) {
        self.0.allow(time);
    }

    pub fn hang_up(&mut self) {
        self.0.hang_up();
    }

    pub fn order<T: DeserializeOwned>(&mut self, order: &Order) -> Result<T, Fault> {
        let line = serde_json::to_string(order).map_err(|error| Fault::Own(error.into()))?;
        let reply = self.0.ask(&line).map_err(|error| Fault::Own(error.into()))?;
        let reply = reply.map_err(|finished| Fault::Ended(Box::new(finished)))?;
        match serde_json::from_str::<Result<T, Refusal>>(&reply) {
            Ok(reply) => reply.map_err(Fault::Refused),
            Err(error) => Err(Fault::Refused(Refusal::Failed(format!(
                "the client's reply is damaged: {error}"
            )))),
        }
    }
}

impl From<Fault> for anyhow::Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Refused(refusal) => refusal.into(),
            Fault::Ended(finished) => {
                anyhow::anyhow!("the built-in client {}", finished.complaint())
            }
            Fault::Own(error) => error,
        }
    }
}
