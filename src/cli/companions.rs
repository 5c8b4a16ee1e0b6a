//! `perfctl completions`, `man` and `schema`: files for shells and editors.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Exit, output};
use crate::files::{self, Old};

/// Print shell completions
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl completions bash > ~/.local/share/bash-completion/completions/perfctl
  perfctl completions zsh > ~/.zfunc/_perfctl")]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

/// Print the manual page, or write one for every command
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl man | man -l -
  perfctl man ~/.local/share/man/man1")]
pub struct Man {
    /// The folder to write the pages to
    dir: Option<PathBuf>,
}

/// Print the JSON Schema of suite files
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  perfctl schema > suite.schema.json
  Then start a suite with: # yaml-language-server: $schema=suite.schema.json")]
pub struct Schema {}

pub fn completions(args: &Completions, mut command: clap::Command) -> Result<Exit> {
    // The generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "perfctl", &mut script);
    output::print(|out| Ok(out.write_all(&script)?)).map(|()| Exit::Success)
}

pub fn man(args: &Man, command: clap::Command) -> Result<Exit> {
    match &args.dir {
        Some(dir) => {
            let mut command = command.disable_help_subcommand(true);
            command.build();
            write_pages(&command, dir)?;
        }
        None => output::print(|out| Ok(clap_mangen::Man::new(command).render(out)?))?,
    }
    Ok(Exit::Success)
}

fn write_pages(command: &clap::Command, dir: &Path) -> Result<()> {
    for inner in command.get_subcommands().filter(|inner| !inner.is_hide_set()) {
        write_pages(inner, dir)?;
    }
    let page = clap_mangen::Man::new(command.clone());
    files::write(&dir.join(page.get_filename()), Old::Generated, |out| Ok(page.render(out)?))
}

pub fn schema() -> Result<Exit> {
    output::print(|out| Ok(writeln!(out, "{:#}", crate::suite::schema()?)?)).map(|()| Exit::Success)
}
