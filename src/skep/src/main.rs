//! The program: its command line, its configuration, the daemon and its web page.
//!
//! `serve` puts a driver behind three doors: the SQL port, the web port, and a private socket in the data folder. The
//! other commands use that socket when a daemon holds the folder, and otherwise open the folder themselves.

mod allocator;
mod cli;
mod config;
mod connect;
mod control;
mod logging;
mod maintenance;
mod migrate;
mod reference;
mod serve;
mod sql;
mod users;
mod web;

use std::io::{self, Write, stdout};
use std::process::ExitCode;

use clap::CommandFactory;

use crate::cli::{Cli, Command};

const KILLED_BY_SIGPIPE: u8 = 141;

fn main() -> ExitCode {
    run(Cli::from_arguments().command).unwrap_or_else(|error| {
        // Whoever reads our output, such as `head`, has seen enough.
        if error.chain().count() == 1
            && error.downcast_ref().is_some_and(|it: &io::Error| it.kind() == io::ErrorKind::BrokenPipe)
        {
            return ExitCode::from(KILLED_BY_SIGPIPE);
        }
        eprintln!("skep: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    // The network runtime only moves messages; the driver and the engine have threads of their own.
    let workers = std::thread::available_parallelism()?.get().min(4);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(workers)
        .thread_name("skep-net")
        .enable_all()
        .build()?;
    runtime.block_on(async {
        match command {
            Command::Serve(arguments) => serve::run(arguments).await?,
            Command::Sql(arguments) => return sql::run(arguments).await,
            Command::Check { paths, hivevar } => return migrate::check(&paths, &hivevar).await,
            Command::Import(arguments) => return migrate::import(arguments).await,
            Command::Diff(arguments) => return migrate::diff(arguments).await,
            Command::Backup { folder, file } => maintenance::backup(&folder, &file).await?,
            Command::Restore { folder, file } => maintenance::restore(&folder, &file)?,
            Command::Trash { folder, action } => maintenance::trash(&folder, action).await?,
            Command::Settings => stdout().write_all(reference::settings().as_bytes())?,
            Command::Completions { shell } => {
                clap_complete::generate(shell, &mut Cli::command(), "skep", &mut stdout())
            }
            Command::User { folder, action } => users::run(&folder, action)?,
        }
        Ok(ExitCode::SUCCESS)
    })
}
