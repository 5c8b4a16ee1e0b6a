//! A process that stays alive, and answers each line with a line.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, PipeWriter, Write};
use std::time::Duration;

use super::running::Running;
use super::{Error, Finished, Process};

/// How long it has to end once its input is closed.
const TIME_TO_EXIT: Duration = Duration::from_secs(30);

pub struct Live<'a> {
    /// Taken when it ends.
    running: Option<Running<'a, 'a>>,
    input: Option<PipeWriter>,
    replies: VecDeque<String>,
}

impl<'a> Live<'a> {
    /// Its standard error is copied to `log`.
    pub fn start(process: &Process, log: Option<&'a File>) -> Result<Self, Error> {
        let (reader, writer) = io::pipe().map_err(Error::Supervise)?;
        let running = Running::start_for_replies(process, reader, log)?;
        Ok(Self { running: Some(running), input: Some(writer), replies: VecDeque::new() })
    }

    /// The limit for all its replies from now on.
    pub fn allow(&mut self, time: Duration) {
        if let Some(running) = &mut self.running {
            running.allow(time);
        }
    }

    /// The reply, or else how the process ended.
    pub fn ask(&mut self, line: &str) -> io::Result<Result<String, Finished>> {
        let (Some(running), Some(input)) = (&mut self.running, &mut self.input) else {
            return Err(io::Error::other("the process has ended"));
        };
        // One that has died is found so below.
        let _ = input.write_all(format!("{line}\n").as_bytes());
        while self.replies.is_empty() && running.tick()? {
            self.replies.extend(running.take_replies());
        }
        match self.replies.pop_front() {
            Some(reply) => Ok(Ok(reply)),
            None => self.finish().expect("it is still there").map(Err),
        }
    }

    /// Tells it to end, and does not wait.
    pub fn hang_up(&mut self) {
        self.input = None;
    }

    fn finish(&mut self) -> Option<io::Result<Finished>> {
        self.hang_up();
        let mut running = self.running.take()?;
        running.allow(TIME_TO_EXIT);
        Some(running.finish())
    }
}

impl Drop for Live<'_> {
    fn drop(&mut self) {
        self.finish();
    }
}
