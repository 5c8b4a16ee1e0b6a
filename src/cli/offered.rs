//! Which options each command's help offers. Commands share whole groups of options, so an option cannot
//! say this for itself.

use clap::{Arg, Command};

struct Offer {
    command: &'static str,
    /// What `-h` shows, beside `-h`, `-v` and `-q`. `--help` has the rest.
    usual: &'static str,
    /// These do not act on the command. No help shows them, and typing one gets a warning.
    idle: &'static str,
}

/// A command that is not here has few options, or chooses for itself.
const OFFERS: &[Offer] = &[
    Offer {
        command: "suite",
        usual: "list filter tokens tp quick build-dir library env devices time-budget label dry-run \
                against changed-only policy format output",
        idle: "",
    },
    Offer {
        command: "run",
        usual: "launches quick build-dir library client env devices time-budget label dry-run \
                against against-env format output",
        idle: "run_sh csvfile problems_dir",
    },
    Offer {
        command: "scan",
        usual: "filter tokens tp warm build-dir library env devices time-budget label format output",
        idle: "keep-solution-index allow-unread tensile client slurm partition account sbatch tasks \
               no-wait",
    },
    Offer {
        command: "bisect",
        usual: "build suite each repo keep-builds-in filter build-dir env devices time-budget \
                dry-run min-change format output",
        idle: "",
    },
    Offer {
        command: "tune hipblaslt",
        usual: "output retune workspace tunableop validators filter tokens tp warm build-dir \
                library devices time-budget dry-run format",
        idle: "keep-solution-index allow-unread tensile full",
    },
    Offer {
        command: "tune rocblas",
        usual: "output workspace candidates filter tokens tp warm build-dir devices time-budget \
                dry-run format",
        idle: "keep-solution-index allow-unread tensile full",
    },
    Offer {
        command: "tune search",
        usual: "budget launches filter build-dir env devices timeout time-budget seed label dry-run \
                slurm format output",
        idle: "tokens tp keep-solution-index allow-unread warm since-logic tensile library client",
    },
    Offer {
        command: "tune config",
        usual: "output arch dialect tensile build-dir base size type transpose top shards backend \
                candidates fork filter tokens tp",
        idle: "keep-solution-index allow-unread warm",
    },
    Offer {
        command: "tune run",
        usual: "merge-into output per-gpu prove min-change build-dir tensile env devices timeout \
                time-budget dry-run slurm format",
        idle: "",
    },
    Offer {
        command: "tune prove",
        usual: "shipped-logic merge-into output min-change tolerance build-dir tensile library env \
                devices time-budget dry-run slurm format",
        idle: "",
    },
    Offer {
        command: "tune logic",
        usual: "match-table shipped-logic output filter format",
        idle: "tp keep-solution-index allow-unread warm",
    },
    Offer {
        command: "profile build",
        usual: "tags image jobs arch compiler branch tensile logic launches memory memory-limit env \
                dry-run format output",
        idle: "",
    },
    Offer {
        command: "profile kernel",
        usual: "profiler counters l2 calls filter tokens tp build-dir library env devices dry-run \
                format output",
        idle: "allow-unread",
    },
];

/// `command` with each option hidden from the help that should not have it. `path` is its full name.
pub fn trim_help(command: Command, path: &str) -> Command {
    let command = command.mut_subcommands(|inner| {
        let path = format!("{path} {}", inner.get_name());
        trim_help(inner, path.trim_start())
    });
    let Some(offer) = OFFERS.iter().find(|offer| offer.command == path) else { return command };
    command.mut_args(|arg| {
        let is_rare = !arg.is_positional() && !lists(offer.usual, &arg);
        let is_idle = lists(offer.idle, &arg);
        arg.hide_short_help(is_rare).hide(is_idle)
    })
}

/// The long names of the options that do nothing in a command such as `tune search`.
pub fn idle_in(path: &str) -> Vec<&'static str> {
    let offer = OFFERS.iter().find(|offer| offer.command == path);
    offer.map_or("", |offer| offer.idle).split_whitespace().collect()
}

fn lists(names: &str, arg: &Arg) -> bool {
    names.split_whitespace().any(|name| arg.get_long() == Some(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MOST_IN_SHORT_HELP: usize = 20;

    fn built() -> Command {
        let mut root = crate::cli::command();
        root.build();
        root
    }

    fn assert_short(command: &Command) {
        let is_shown = |arg: &&Arg| {
            !arg.is_positional() && !arg.is_hide_set() && !arg.is_hide_short_help_set()
        };
        let count = command.get_arguments().filter(is_shown).count();
        assert!(count <= MOST_IN_SHORT_HELP, "`{} -h` has {count} options", command.get_name());
        command.get_subcommands().for_each(assert_short);
    }

    #[test]
    fn no_short_help_has_more_than_twenty_options() {
        assert_short(&built());
    }

    #[test]
    fn every_name_is_an_option_of_its_command() {
        let root = built();
        for offer in OFFERS {
            let mut command = &root;
            for name in offer.command.split(' ') {
                command = command.find_subcommand(name).unwrap();
            }
            for name in offer.usual.split_whitespace().chain(offer.idle.split_whitespace()) {
                let exists = command.get_arguments().any(|arg| lists(name, arg));
                assert!(exists, "`{}` has no --{name}", offer.command);
            }
        }
    }
}
