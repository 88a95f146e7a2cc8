//! Runs scripts statement by statement, with the commands and exit codes of Hive's command line.

use std::io::{IsTerminal, stderr};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use anyhow::{Context, anyhow};
use hs2::client::{Client, Poll, ServerError, Statement};
use indicatif::{ProgressBar, ProgressStyle};
use regex::{Captures, Regex};
use tokio::signal::unix::{SignalKind, signal};

use super::output::{Format, Printer};
use super::read_script;

const PRINT_HEADER: &str = "hive.cli.print.header";
const IGNORE_ERRORS: &str = "hive.cli.errors.ignore";
/// The settings that this client acts on, not the server.
pub const CLIENT_SETTINGS: [&str; 2] = [PRINT_HEADER, IGNORE_ERRORS];
const INTERRUPTED: u8 = 130;
const MAX_SOURCE_DEPTH: usize = 32;
const BAR_STEPS: u64 = 1000;

#[derive(Clone, Copy)]
pub struct Options {
    pub format: Format,
    pub interactive: bool,
    pub silent: bool,
    pub echo: bool,
}

/// Why a script ends early.
pub enum Stop {
    Quit,
    /// With this exit code. The user has been told why.
    Failed(u8),
    /// The connection or the output is gone.
    Broken(anyhow::Error),
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        Self::Broken(error)
    }
}

pub struct Runner<'a> {
    pub client: &'a mut Client,
    pub options: Options,
    print_header: bool,
    ignore_errors: bool,
    source_depth: usize,
    interrupted: Arc<AtomicBool>,
}

impl<'a> Runner<'a> {
    pub fn new(client: &'a mut Client, options: Options) -> anyhow::Result<Self> {
        let (interrupted, mut interrupts) = (Arc::new(AtomicBool::new(false)), signal(SignalKind::interrupt())?);
        let flag = interrupted.clone();
        tokio::spawn(async move {
            // A second Ctrl-C before the first has taken effect means that the server does not answer.
            while interrupts.recv().await.is_some() && !flag.swap(true, Ordering::Relaxed) {}
            std::process::exit(INTERRUPTED.into());
        });
        Ok(Self { client, options, print_header: false, ignore_errors: false, source_depth: 0, interrupted })
    }

    /// As in Hive, where errors are ignored the outcome is that of the last statement.
    pub async fn script(&mut self, script: &str) -> Result<(), Stop> {
        let mut outcome = Ok(());
        for piece in hiveql::split_statements(script) {
            outcome = self.command(&with_environment(piece.text)).await;
            match outcome {
                Err(Stop::Failed(code)) if self.ignore_errors && code != INTERRUPTED => {}
                Err(_) => break,
                Ok(()) => {}
            }
        }
        outcome
    }

    async fn command(&mut self, text: &str) -> Result<(), Stop> {
        if self.options.echo {
            eprintln!("{text}");
        }
        match LocalCommand::recognize(text) {
            Some(LocalCommand::Quit) => Err(Stop::Quit),
            Some(LocalCommand::Program(line)) => run_program(line),
            Some(LocalCommand::Source(_)) if self.source_depth == MAX_SOURCE_DEPTH => {
                Err(failed(anyhow!("scripts source one another more than {MAX_SOURCE_DEPTH} deep")))
            }
            Some(LocalCommand::Source(path)) => {
                let script = read_script(Path::new(path)).map_err(failed)?;
                self.source_depth += 1;
                let outcome = Box::pin(self.script(&script)).await;
                self.source_depth -= 1;
                outcome
            }
            None => self.statement(text).await,
        }
    }

    pub async fn statement(&mut self, sql: &str) -> Result<(), Stop> {
        let started = Instant::now();
        let outcome = match self.client.start(sql).await {
            Ok(statement) => {
                let outcome = self.follow(&statement).await;
                self.client.release(statement).await?;
                outcome
            }
            Err(error) => Err(error),
        };
        if self.interrupted.swap(false, Ordering::Relaxed) {
            eprintln!("Interrupted");
            return Err(Stop::Failed(INTERRUPTED));
        }
        let fetched = outcome.map_err(|error| error.downcast().map_or_else(Stop::Broken, report))?;
        if matches!(first_word(sql).0.as_str(), "set" | "reset") {
            return Ok(self.read_settings(sql).await?);
        }
        if !self.options.silent {
            let rows = fetched.map(|rows| format!(", Fetched: {rows} row(s)")).unwrap_or_default();
            eprintln!("Time taken: {:.3} seconds{rows}", started.elapsed().as_secs_f64());
        }
        Ok(())
    }

    /// Returns the number of rows, if there is a result.
    async fn follow(&mut self, statement: &Statement) -> anyhow::Result<Option<usize>> {
        let bar = if self.options.silent || !stderr().is_terminal() { ProgressBar::hidden() } else { progress_bar() };
        let finished = self.wait(statement, &bar).await;
        bar.finish_and_clear();
        let Some(columns) = (if finished? { self.client.columns(statement).await? } else { None }) else {
            return Ok(None);
        };

        let printer = Printer { format: self.options.format, columns, header: self.print_header };
        let mut count = 0;
        while !self.is_interrupted()
            && let Some(rows) = self.client.fetch(statement).await?
        {
            printer.print(&rows, count == 0)?;
            count += rows.len();
        }
        if count == 0 {
            printer.print(&[], true)?;
        }
        self.show_log(statement, &bar).await?;
        Ok(Some(count))
    }

    /// False if the user has lost patience.
    async fn wait(&mut self, statement: &Statement, bar: &ProgressBar) -> anyhow::Result<bool> {
        while !self.is_interrupted() {
            let poll = self.client.poll(statement).await;
            self.show_log(statement, bar).await?;
            match poll? {
                Poll::Finished => return Ok(true),
                Poll::Running(share) => bar.set_position((share.unwrap_or_default() * BAR_STEPS as f64) as u64),
            }
        }
        Ok(false)
    }

    async fn show_log(&mut self, statement: &Statement, bar: &ProgressBar) -> anyhow::Result<()> {
        for line in self.client.log(statement).await? {
            let shown = match line.split_once(" : ").map(|(level, text)| (level.trim(), text)) {
                // The statement's own failure is reported once, when it ends.
                Some(("ERROR", _)) => continue,
                Some(("WARN", text)) => &format!("WARNING: {text}"),
                _ if self.options.silent || self.options.interactive => continue,
                Some(("INFO", text)) => text,
                _ => &line,
            };
            bar.suspend(|| eprintln!("{shown}"));
        }
        Ok(())
    }

    /// The server knows what a SET or RESET came to once its variables were replaced.
    async fn read_settings(&mut self, statement: &str) -> anyhow::Result<()> {
        if statement.contains("hive.cli.") || self.print_header || self.ignore_errors {
            for (name, value) in [(PRINT_HEADER, &mut self.print_header), (IGNORE_ERRORS, &mut self.ignore_errors)] {
                let rows = self.client.rows(&format!("SET {name}")).await?;
                *value = rows.iter().flatten().flatten().any(|text| text.to_lowercase().ends_with("=true"));
            }
        }
        Ok(())
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}

/// What Hive's command line does itself, rather than send to the driver.
pub enum LocalCommand<'a> {
    Quit,
    Source(&'a str),
    Program(&'a str),
}

impl<'a> LocalCommand<'a> {
    pub fn recognize(text: &'a str) -> Option<Self> {
        let (word, rest) = first_word(text);
        match (word.as_str(), rest) {
            ("quit" | "exit" | "!quit" | "!exit" | "!q", "") => Some(Self::Quit),
            ("source", path) => Some(Self::Source(path)),
            _ => text.strip_prefix('!').map(Self::Program),
        }
    }
}

/// In lower case, and the rest.
pub fn first_word(text: &str) -> (String, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word.to_lowercase(), rest.trim())
}

/// `${env:NAME}` means this process's environment, which the server cannot know.
fn with_environment(text: &str) -> String {
    static REFERENCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$\{env:([A-Za-z0-9_]+)\}").expect("a valid pattern"));
    REFERENCE
        .replace_all(text, |found: &Captures| std::env::var(&found[1]).unwrap_or_else(|_| found[0].to_owned()))
        .into_owned()
}

/// As in Hive, the words go to the program as they are, without a shell.
fn run_program(line: &str) -> Result<(), Stop> {
    let mut words = line.split_whitespace();
    let program = words.next().unwrap_or_default();
    let status = std::process::Command::new(program).args(words).status();
    match status.with_context(|| format!("cannot run {program}")).map_err(failed)?.code() {
        Some(0) => Ok(()),
        code => {
            eprintln!("Command failed with exit code = {}", code.unwrap_or(1));
            Err(Stop::Failed(code.unwrap_or(1) as u8))
        }
    }
}

/// Hive exits with the error's code, of which the system keeps the low byte: 17 for 10001, "Table not found".
fn report(error: ServerError) -> Stop {
    eprintln!(
        "{}",
        error
            .message
            .find("FAILED: ")
            .filter(|_| error.code != 1)
            .map_or(&*error.message, |start| &error.message[start..])
    );
    Stop::Failed((error.code as u8).max(1))
}

fn failed(error: anyhow::Error) -> Stop {
    eprintln!("FAILED: {error:#}");
    Stop::Failed(1)
}

fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:40} {percent:>3}%  {elapsed}").expect("a valid template");
    ProgressBar::new(BAR_STEPS).with_style(style)
}
