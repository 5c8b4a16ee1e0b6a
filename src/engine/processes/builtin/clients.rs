//! The built-in clients that one batch keeps alive.

use std::collections::HashSet;
use std::fs::File;
use std::sync::atomic::Ordering;

use serde::de::DeserializeOwned;

use crate::clients::lt::protocol::Order;
use crate::engine::Launch;
use crate::engine::lt_process::{Fault, LtProcess};
use crate::engine::processes::Processes;
use crate::machine::Gpu;
use crate::problem::matmul::SolutionIndex;

/// A fault, and the place of the launch that met it.
pub struct Trouble {
    pub arm: usize,
    pub fault: Fault,
}

/// One launch of a visit, and where its GEMM is open.
#[derive(Clone, Copy)]
pub struct Seat {
    pub arm: usize,
    /// Which of the two processes.
    pub process: usize,
}

pub struct Clients<'a> {
    processes: &'a Processes<'a>,
    pub gpu: Option<&'a Gpu>,
    log: &'a File,
    alive: [Option<LtProcess<'a>>; 2],
    is_pinned: [bool; 2],
    /// The solutions that have had a brief turn, and so have their kernels loaded.
    pub loaded: HashSet<SolutionIndex>,
    /// How many times in a row the library was slow to list its runners-up.
    pub slow_lists: usize,
    /// Some order has been given since they started.
    are_used: bool,
    /// Names them, until they end.
    serial: u32,
}

impl<'a> Clients<'a> {
    pub fn new(processes: &'a Processes<'a>, gpu: Option<&'a Gpu>, log: &'a File) -> Self {
        let serial = processes.shared_processes.fetch_add(1, Ordering::Relaxed);
        Self {
            processes,
            gpu,
            log,
            alive: [None, None],
            is_pinned: [false; 2],
            loaded: HashSet::new(),
            slow_lists: 0,
            are_used: false,
            serial,
        }
    }

    /// Starts the seat's process if it is not running, and gives it the launch's time limit.
    pub fn ready(&mut self, seat: Seat, launch: &Launch) -> Result<(), Trouble> {
        let trouble = |fault| Trouble { arm: seat.arm, fault };
        let client = match &mut self.alive[seat.process] {
            Some(client) => client,
            absent => {
                let command = self.processes.prepare(launch.live_command(), launch, self.gpu);
                let command = command.map_err(|error| trouble(Fault::Own(error)))?;
                absent.insert(LtProcess::start(&command, Some(self.log)).map_err(trouble)?)
            }
        };
        client.allow(launch.timeout());
        Ok(())
    }

    pub fn order<T: DeserializeOwned>(&mut self, seat: Seat, order: &Order) -> Result<T, Trouble> {
        self.are_used = true;
        let client = self.alive[seat.process].as_mut().expect("its process was made ready");
        client.order(order).map_err(|fault| Trouble { arm: seat.arm, fault })
    }

    /// Two processes on one core launch at the same speed. Each GPU has its own core.
    pub fn pin(&mut self, seat: Seat) -> Result<(), Trouble> {
        if std::mem::replace(&mut self.is_pinned[seat.process], true) {
            return Ok(());
        }
        self.order(seat, &Order::Pin { core: self.gpu.map_or(0, |gpu| gpu.runtime_index.into()) })
    }

    pub fn running(&self) -> usize {
        self.alive.iter().flatten().count()
    }

    pub fn are_used(&self) -> bool {
        self.are_used
    }

    pub fn serial(&self) -> u32 {
        self.serial
    }

    pub fn end_all(&mut self) {
        *self = Self::new(self.processes, self.gpu, self.log);
    }
}

impl Drop for Clients<'_> {
    /// Both are told before either is waited for.
    fn drop(&mut self) {
        for client in self.alive.iter_mut().flatten() {
            client.hang_up();
        }
    }
}
