//! Messages on stderr.

use std::fmt;
use std::io::{self, IsTerminal, Write};

use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

use super::printable;
use crate::engine::progress;

#[derive(Default, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Messages")]
pub struct Args {
    /// Log every launch and command; RUST_LOG works too
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    verbose: u8,
    /// Log only warnings and errors
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    quiet: bool,
}

pub fn start(args: &Args) {
    let level = match (args.quiet, args.verbose) {
        (true, _) => Level::WARN,
        (_, 0) => Level::INFO,
        (_, 1) => Level::DEBUG,
        _ => Level::TRACE,
    };
    let asked =
        std::env::var("RUST_LOG").ok().filter(|text| !text.is_empty() && level == Level::INFO);
    let targets = asked.and_then(|text| text.parse::<Targets>().ok()).unwrap_or_default();
    // A filter written for some other program must not silence this one, and nothing hides an error.
    let default =
        targets.default_level().map_or(level, |asked| asked.into_level().unwrap_or(Level::ERROR));
    let layer = tracing_subscriber::fmt::layer()
        .event_format(Plain)
        .log_internal_errors(false)
        .with_writer(|| AboveProgress);
    tracing_subscriber::registry().with(layer).with(targets.with_default(default)).init();
}

/// `warning: text`, with no time or module.
struct Plain;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static>
    FormatEvent<S, N> for Plain
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut line: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let label = match *event.metadata().level() {
            Level::ERROR => Some(("error", 31)),
            Level::WARN => Some(("warning", 33)),
            _ => None,
        };
        let coloured = io::stderr().is_terminal()
            && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        match label {
            Some((word, colour)) if coloured => write!(line, "\x1b[1;{colour}m{word}:\x1b[0m ")?,
            Some((word, _)) => write!(line, "{word}: ")?,
            None => {}
        }
        let mut text = String::new();
        context.format_fields(Writer::new(&mut text), event)?;
        writeln!(line, "{}", printable::message(&text))
    }
}

struct AboveProgress;

impl Write for AboveProgress {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        progress::suspend(|| io::stderr().write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
