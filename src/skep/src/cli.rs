//! The command line.

use std::ffi::OsString;
use std::net::IpAddr;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{Args, Parser, Subcommand};

use crate::logging::LogFormat;
use crate::sql::Format;

#[derive(Parser)]
#[command(name = "skep", version, about)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

impl Cli {
    /// Under the name `hive` the program is `skep sql`. Hive's long flags may have a single dash.
    pub fn from_arguments() -> Self {
        let mut arguments: Vec<OsString> = std::env::args_os().collect();
        if arguments.first().is_some_and(|program| Path::new(program).ends_with("hive")) {
            arguments.insert(1, "sql".into());
        }
        for argument in &mut arguments {
            if let Some(flag @ ("-hiveconf" | "-hivevar" | "-define" | "-database" | "-silent" | "-verbose")) =
                argument.to_str()
            {
                *argument = format!("-{flag}").into();
            }
        }
        Self::parse_from(arguments)
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the server
    Serve(ServeArguments),
    /// Run HiveQL, as `hive -e` and `hive -f` do, or open a shell
    Sql(SqlArguments),
    /// Report what in a folder of HiveQL scripts would fail in Skep, or have no effect
    Check {
        /// Scripts, or folders to search for .sql, .hql, .q, .hive and .ddl files
        #[arg(required = true)]
        paths: Vec<PathBuf>,
        /// Give `${NAME}` a value
        #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
        hivevar: Vec<(String, String)>,
    },
    /// Copy the catalog of another HiveServer2, as external tables; no data moves
    Import(ImportArguments),
    /// Run read-only queries here and on another HiveServer2, and compare the rows
    Diff(DiffArguments),
    /// Write the whole metastore to a file, even while the server runs
    Backup {
        #[command(flatten)]
        folder: Folder,
        /// `-` for standard output
        file: PathBuf,
    },
    /// Fill the metastore of an empty data folder from a backup
    Restore {
        #[command(flatten)]
        folder: Folder,
        file: PathBuf,
    },
    /// List or bring back dropped and overwritten data
    Trash {
        #[command(flatten)]
        folder: Folder,
        #[command(subcommand)]
        action: TrashAction,
    },
    /// Manage the password file
    User {
        #[command(flatten)]
        folder: Folder,
        #[command(subcommand)]
        action: UserAction,
    },
    /// Print the reference of all settings, as Markdown
    Settings,
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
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

/// Says which Skep a command runs its statements on.
#[derive(Args)]
pub struct Target {
    #[command(flatten)]
    pub folder: Folder,
    /// A server's JDBC URL [default: the server that holds the data folder, or else one inside this process]
    #[arg(short, long, conflicts_with = "data_dir")]
    pub url: Option<String>,
    /// The user, unless the URL names one [default: $USER]
    #[arg(short = 'n', long, value_name = "NAME")]
    pub user: Option<String>,
    /// Ask for the password, which otherwise comes from the URL or from $SKEP_PASSWORD
    #[arg(short, long, requires = "url")]
    pub password: bool,
}

/// What a session starts with.
#[derive(Args)]
pub struct Preamble {
    /// The database to start in
    #[arg(long, value_name = "NAME")]
    pub database: Option<String>,
    /// Give `${NAME}` a value
    #[arg(short = 'd', long, alias = "define", value_name = "NAME=VALUE", value_parser = assignment)]
    pub hivevar: Vec<(String, String)>,
    /// Change a setting
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub hiveconf: Vec<(String, String)>,
}

#[derive(Args)]
pub struct SqlArguments {
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub preamble: Preamble,
    /// Run these statements
    #[arg(short, value_name = "SQL", allow_hyphen_values = true, conflicts_with = "file")]
    pub execute: Option<String>,
    /// Run this script
    #[arg(short)]
    pub file: Option<PathBuf>,
    /// Run this script first
    #[arg(short, value_name = "FILE")]
    pub init: Vec<PathBuf>,
    /// Print only rows, warnings and errors
    #[arg(short = 'S', long)]
    pub silent: bool,
    /// Echo each statement
    #[arg(short, long)]
    pub verbose: bool,
    /// [default: table in the shell, otherwise tsv]
    #[arg(long)]
    pub format: Option<Format>,
}

#[derive(Args)]
pub struct ImportArguments {
    /// The JDBC URL of the server to copy from
    #[arg(long, value_name = "URL")]
    pub from: String,
    #[command(flatten)]
    pub target: Target,
    /// Copy only this database
    #[arg(long, value_name = "NAME")]
    pub database: Vec<String>,
    /// Print the statements instead of running them
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct DiffArguments {
    /// The JDBC URL of the server to compare with
    #[arg(long, value_name = "URL")]
    pub against: String,
    /// The queries; SET and USE may stand between them
    #[arg(short)]
    pub file: PathBuf,
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub preamble: Preamble,
}

#[derive(Subcommand)]
pub enum TrashAction {
    /// Show each entry and the statement that made it
    List,
    /// Put an entry's files, tables and partitions back
    Restore { id: String },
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
