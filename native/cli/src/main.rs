//! The `dredge` command.

mod cluster;
mod exit;
mod interrupt;
mod offline;
mod table;
mod terminal;

use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use dredge_core::{Error, Result};

use exit::Exit;
use terminal::Terminal;

/// Manual compaction for RocksDB and Apache Fluss.
#[derive(Parser)]
#[command(name = "dredge", version, max_term_width = 100, after_help = exit::HELP)]
struct Cli {
    /// Print one JSON document on standard output, for an error too
    #[arg(long, global = true, display_order = 100)]
    json: bool,
    #[command(subcommand)]
    command: CliCommand,
}

#[derive(Subcommand)]
enum CliCommand {
    /// Describe closed RocksDB databases, and say whether compacting them would help
    Inspect(offline::inspect::InspectArgs),
    /// Compact closed RocksDB databases
    Compact(offline::compact::CompactArgs),
    /// Rewrite a chain of RocksDB checkpoints so that they share files
    Defrag(offline::defrag::DefragArgs),
    /// Compact the primary-key tables of a running Fluss cluster
    Cluster(cluster::Cluster),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(dredge completions bash)")]
    Completions { shell: Shell },
}

fn main() -> ExitCode {
    match Cli::try_parse() {
        Ok(Cli { json, command }) => {
            let terminal = Terminal::new(json);
            run(command, &terminal).unwrap_or_else(|error| terminal.fail(&error))
        }
        Err(usage) => explain(usage),
    }
    .into()
}

fn run(command: CliCommand, terminal: &Terminal) -> Result<Exit> {
    match command {
        CliCommand::Inspect(args) => offline::inspect::run(&args, terminal),
        CliCommand::Compact(args) => offline::compact::run(&args, terminal),
        CliCommand::Defrag(args) => offline::defrag::run(args, terminal),
        CliCommand::Cluster(cluster) => cluster::run(cluster, terminal),
        CliCommand::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "dredge", &mut script);
            terminal.print(String::from_utf8_lossy(&script).trim_end())?;
            Ok(Exit::Done)
        }
    }
}

/// Help and the version come this way too.
fn explain(mut usage: clap::Error) -> Exit {
    let wants_json = std::env::args_os().take_while(|word| word != "--").any(|w| w == "--json");
    if !usage.use_stderr() {
        drop(usage.print());
        return Exit::Done;
    }
    let terminal = Terminal::new(wants_json);
    let mut help = String::new();
    if usage.kind() == ErrorKind::UnknownArgument {
        // That tip is to put "--" first, which is seldom what was meant.
        usage.remove(ContextKind::Suggested);
        help = examples().unwrap_or_default();
    }
    // The message repeats what was typed, so it is escaped like any other.
    let text = format!("{}\n{help}", usage.render());
    match text.strip_prefix("error: ") {
        Some(message) => terminal.fail(&Error::invalid(message.trim_end())),
        None => {
            terminal.note(text.trim_end());
            Exit::Refused
        }
    }
}

/// Those in the help of the subcommand that was typed.
fn examples() -> Option<String> {
    let root = Cli::command();
    let typed = std::env::args_os()
        .fold(&root, |command, word| command.find_subcommand(word).unwrap_or(command));
    let help = typed.get_after_help()?.to_string();
    help.find("Example").map(|start| help[start..].to_owned())
}

#[cfg(test)]
mod tests {
    use clap::{Command, CommandFactory};

    fn assert_documented(command: &Command, page: &str) {
        for flag in command.get_arguments().filter_map(|argument| argument.get_long()) {
            assert!(
                page.contains(&format!("`--{flag}")),
                "--{flag} of {command} is not in the manual"
            );
        }
        for inner in command.get_subcommands() {
            assert!(page.contains(&format!("`{inner}")), "{inner} is not in the manual");
            assert_documented(inner, page);
        }
    }

    #[test]
    fn the_manual_has_every_command_and_flag() {
        for command in super::Cli::command().get_subcommands() {
            let page = match command.get_name() {
                "inspect" | "compact" => "offline",
                "defrag" => "defrag",
                _ => "cli",
            };
            let path = format!("{}/../../docs/{page}.md", env!("CARGO_MANIFEST_DIR"));
            assert_documented(command, &std::fs::read_to_string(path).unwrap());
        }
    }
}
