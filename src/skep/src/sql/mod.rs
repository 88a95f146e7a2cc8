//! `skep sql`: what `hive -e`, `hive -f` and the `hive` shell do. Rows go to standard output, all else to standard error.

mod output;
mod runner;
mod shell;

use std::io::{IsTerminal, stdin};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Context;

pub use self::output::{Format, table};
pub use self::runner::{CLIENT_SETTINGS, LocalCommand, first_word};
use self::runner::{Options, Runner, Stop};
use crate::cli::SqlArguments;
use crate::connect::Connection;

/// Hive's exit code for it.
const UNREADABLE_SCRIPT: u8 = 3;

pub async fn run(arguments: SqlArguments) -> anyhow::Result<ExitCode> {
    let script = match (&arguments.execute, &arguments.file) {
        (Some(statements), _) => Some(statements.clone()),
        (_, Some(path)) => match read_script(path) {
            Ok(script) => Some(script),
            Err(error) => {
                eprintln!("skep: {error:#}");
                return Ok(UNREADABLE_SCRIPT.into());
            }
        },
        _ if stdin().is_terminal() => None,
        _ => Some(std::io::read_to_string(stdin()).context("cannot read standard input")?),
    };
    let mut connection = Connection::open(&arguments.target).await?;
    let outcome = session(&mut connection, &arguments, script.as_deref()).await;
    connection.close().await;
    match outcome {
        Ok(()) | Err(Stop::Quit) => Ok(ExitCode::SUCCESS),
        Err(Stop::Failed(code)) => Ok(code.into()),
        Err(Stop::Broken(error)) => Err(error),
    }
}

async fn session(connection: &mut Connection, arguments: &SqlArguments, script: Option<&str>) -> Result<(), Stop> {
    let interactive = script.is_none();
    let format = arguments.format.unwrap_or(if interactive { Format::Table } else { Format::Tsv });
    let options = Options { format, interactive, silent: true, echo: false };
    let mut runner = Runner::new(&mut connection.client, options)?;
    for statement in arguments.preamble.statements() {
        runner.statement(&statement).await?;
    }
    for path in &arguments.init {
        runner.script(&read_script(path)?).await?;
    }
    runner.options = Options { silent: arguments.silent, echo: arguments.verbose, ..options };
    match script {
        Some(script) => runner.script(script).await,
        None => shell::run(&mut runner).await,
    }
}

pub fn read_script(path: &Path) -> anyhow::Result<String> {
    std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}
