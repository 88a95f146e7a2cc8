//! The program: its command line, its configuration, the daemon and its web page.
//!
//! `serve` puts a driver behind three doors: the SQL port, the web port, and a private socket in the data folder. The
//! other commands use that socket when a daemon holds the folder, and otherwise open the folder themselves.

mod cli;
mod config;
mod control;
mod logging;
mod serve;
mod users;
mod web;

use std::process::ExitCode;

use clap::Parser;

use crate::cli::{Cli, Command};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    run(Cli::parse().command).unwrap_or_else(|error| {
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
            Command::User { folder, action } => users::run(&folder, action)?,
        }
        Ok(ExitCode::SUCCESS)
    })
}
