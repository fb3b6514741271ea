//! The `maskwright` command.

mod commands;
mod constraint;
mod gpu_buffers;
mod model;
mod options;
mod terminal;
mod tools;
mod vocabulary;
mod words;

use std::error::Error;
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, Parser, Subcommand};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// How a command that ran to its end came out.
enum Verdict {
    Passed,
    /// A text does not match, or there is a finding.
    Failed,
}

const EXAMPLES: &str = "\
Examples:
  maskwright generate --schema item.schema.json --model HuggingFaceTB/SmolLM2-135M-Instruct 'A fire sword'
  maskwright sample --regex '\\d{1,2}d(6|20)' -n 5
  maskwright check --schema item.schema.json answer.json
  maskwright lint --schema item.schema.json

Exit status: 0 for success, 1 for a text that does not match or a finding, 2 for a refusal or any other error.";

/// Makes a language model's output satisfy a JSON Schema, a grammar, a regex or a list of choices.
#[derive(Parser)]
#[command(name = "maskwright", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Compile(commands::Compile),
    Check(commands::Check),
    Sample(commands::Sample),
    Generate(commands::Generate),
    Describe(commands::Describe),
    Lint(commands::Lint),
    Eval(commands::Eval),
    Fuzz(commands::Fuzz),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  maskwright completions bash > ~/.local/share/bash-completion/completions/maskwright"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Compile(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Sample(command) => command.run(),
        Command::Generate(command) => command.run(),
        Command::Describe(command) => command.run(),
        Command::Lint(command) => command.run(),
        Command::Eval(command) => command.run(),
        Command::Fuzz(command) => command.run(),
        Command::Completions { shell } => completions(shell),
    };
    match outcome {
        Ok(Verdict::Passed) => ExitCode::SUCCESS,
        Ok(Verdict::Failed) => ExitCode::from(1),
        Err(error) => {
            terminal::error(&*error);
            ExitCode::from(2)
        }
    }
}

fn completions(shell: clap_complete::Shell) -> Result<Verdict> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "maskwright", &mut script);
    terminal::print_bytes(&script)?;
    Ok(Verdict::Passed)
}

/// Parses one of the library's named values, and lists the names in help and completions.
fn named<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: std::str::FromStr<Err = maskwright::UnknownValue> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}
