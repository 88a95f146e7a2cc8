//! The command line.

use std::net::IpAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::logging::LogFormat;

#[derive(Parser)]
#[command(name = "skep", version, about)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the server
    Serve(ServeArguments),
    /// Manage the password file
    User {
        #[command(flatten)]
        folder: Folder,
        #[command(subcommand)]
        action: UserAction,
    },
}

/// Says which data folder a command is about.
#[derive(Args)]
pub struct Folder {
    /// The folder of the metastore and, by default, the warehouse [default: ~/.local/share/skep]
    #[arg(long, global = true, value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// A TOML file like conf/skep.toml
    #[arg(long, global = true, env = "SKEP_CONFIG", value_name = "FILE")]
    pub config: Option<PathBuf>,
}

#[derive(Args)]
pub struct ServeArguments {
    #[command(flatten)]
    pub folder: Folder,
    /// The address to listen on; beyond loopback it needs logins and TLS [default: 127.0.0.1]
    #[arg(long, value_name = "ADDRESS")]
    pub host: Option<IpAddr>,
    /// The SQL port; 0 takes a free one [default: 10000]
    #[arg(long)]
    pub port: Option<u16>,
    /// The port of the web page, metrics and health checks [default: 10002]
    #[arg(long, value_name = "PORT")]
    pub web_port: Option<u16>,
    /// Set a default for every session
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub hiveconf: Vec<(String, String)>,
    /// Let SQL reach this folder as well as the warehouse
    #[arg(long, value_name = "DIR")]
    pub allow_path: Vec<PathBuf>,
    /// Memory for queries and the cache, such as 4GB [default: half of the machine's]
    #[arg(long, value_name = "SIZE")]
    pub memory_limit: Option<String>,
    /// Threads that run tasks [default: one for each core]
    #[arg(long, value_name = "COUNT")]
    pub threads: Option<NonZeroUsize>,
    /// [default: text]
    #[arg(long, value_name = "FORMAT")]
    pub log_format: Option<LogFormat>,
    /// Listen beyond loopback even without logins or TLS
    #[arg(long)]
    pub allow_insecure: bool,
    /// Create a small database, `sample`, to try
    #[arg(long)]
    pub sample: bool,
}

#[derive(Subcommand)]
pub enum UserAction {
    /// Add a user or change a password, read from the terminal or from standard input
    Add { name: String },
    /// Remove a user
    Remove { name: String },
    /// List the users
    List,
}

fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}
