//! `skep check`: what in a folder of scripts would fail, or have no effect.
//!
//! The real driver is the judge, on an empty scratch catalog from which no file can be reached. DDL is applied to it
//! and queries are only explained. So a query over tables that the scripts create is checked in full, and one over
//! other tables for its syntax and functions.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use common::error::Kind;
use common::settings::{self, session::TRANSFORM};
use common::{Code, Error, Settings};
use driver::{Driver, DriverConfig, Role, Session};
use hiveql::Piece;
use hiveql::ast::Statement;
use regex::{Captures, Regex};
use walkdir::WalkDir;

use crate::connect::identifier;
use crate::sql::{CLIENT_SETTINGS, LocalCommand, first_word, read_script};

const EXTENSIONS: [&str; 5] = ["sql", "hql", "q", "hive", "ddl"];
const MEMORY_BYTES: u64 = 256 << 20;
/// For CREATE TABLE AS, which does run, over empty tables.
const TIME_LIMIT: Duration = Duration::from_secs(10);
/// Stands for a variable without a value. It reads as a name, or within quotes.
const UNKNOWN: &str = "unknown_variable";
const SETTING_PREFIXES: [&str; 9] =
    ["hive.", "mapred.", "mapreduce.", "tez.", "yarn.", "spark.", "dfs.", "io.", "skep."];

pub async fn check(paths: &[PathBuf], variables: &[(String, String)]) -> anyhow::Result<ExitCode> {
    let (scripts, scratch) = (find_scripts(paths)?, tempfile::tempdir()?);
    let driver = scratch_driver(scratch.path())?;
    // The first pass lets every script's tables come to be, whichever file needs them.
    for script in &scripts {
        check_script(&driver, script, variables, Pass::Define).await?;
    }
    let mut failures = 0;
    for script in &scripts {
        for Finding { line, message, fails } in check_script(&driver, script, variables, Pass::Report).await? {
            writeln!(stdout(), "{}:{line}: {}", script.display(), driver::one_line(&message))?;
            failures += usize::from(fails);
        }
    }
    driver.drain(Duration::ZERO).await;
    eprintln!("Checked {} script(s): {failures} statement(s) would fail", scripts.len());
    Ok(u8::from(failures > 0).into())
}

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    Define,
    Report,
}

struct Finding {
    line: u32,
    message: String,
    fails: bool,
}

fn find_scripts(paths: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let mut scripts = Vec::new();
    for entry in paths.iter().flat_map(|path| WalkDir::new(path).sort_by_file_name()) {
        let entry = entry?;
        let is_script =
            entry.path().extension().is_some_and(|it| EXTENSIONS.iter().any(|known| it.eq_ignore_ascii_case(known)));
        if entry.path().is_file() && (is_script || entry.depth() == 0) {
            scripts.push(entry.into_path());
        }
    }
    Ok(scripts)
}

fn scratch_driver(folder: &Path) -> anyhow::Result<Arc<Driver>> {
    Ok(Driver::open(DriverConfig {
        data_dir: folder.to_owned(),
        warehouse: None,
        allowed_paths: Vec::new(),
        denied_paths: Vec::new(),
        memory_limit: MEMORY_BYTES,
        threads: 1,
        settings: Settings::default(),
    })?)
}

async fn check_script(
    driver: &Arc<Driver>,
    path: &Path,
    variables: &[(String, String)],
    pass: Pass,
) -> anyhow::Result<Vec<Finding>> {
    let script = match read_script(path) {
        Ok(script) => script,
        Err(error) => return Ok(vec![Finding { line: 1, message: format!("{error:#}"), fails: true }]),
    };
    let mut checker =
        Checker { session: driver.open_session("check", "local", Role::Admin)?, variables: variables.to_vec(), pass };
    let mut findings = Vec::new();
    for piece in hiveql::split_statements(&script) {
        findings.extend(checker.statement(piece).await);
    }
    checker.session.close();
    Ok(findings)
}

struct Checker {
    session: Arc<Session>,
    /// The later of two equal names counts.
    variables: Vec<(String, String)>,
    pass: Pass,
}

impl Checker {
    async fn statement(&mut self, piece: Piece<'_>) -> Option<Finding> {
        let (sql, unknown) = self.substitute(piece.text);
        let note = |message: String| Some(Finding { line: piece.line, message, fails: false });
        if let ("set", Some((name, value))) = (first_word(&sql).0.as_str(), first_word(&sql).1.split_once('=')) {
            let name = name.trim().trim_start_matches("hiveconf:");
            self.variables.push((name.trim_start_matches("hivevar:").to_owned(), value.trim().to_owned()));
            if SETTING_PREFIXES.iter().any(|it| name.starts_with(it))
                && settings::lookup(name).is_none()
                && !CLIENT_SETTINGS.contains(&name)
            {
                return note(format!("SET {name} has no effect"));
            }
        }
        let error = self.failure(&sql).await?;
        let line = piece.line + error.position.map_or(0, |position| position.line.saturating_sub(1));
        match unknown {
            Some(name) if error.kind != Kind::Unsupported && error.code != Code::INVALID_FUNCTION => {
                note(format!("not checked: it needs a value for ${{{name}}} (--hivevar)"))
            }
            _ => Some(Finding {
                line,
                fails: !error.message.contains(TRANSFORM.definition.name),
                message: error.message,
            }),
        }
    }

    /// Also returns the first variable that has no value.
    fn substitute(&self, text: &str) -> (String, Option<String>) {
        static REFERENCE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\$\{(?:hivevar:|hiveconf:)?([^}$ ]+)\}").expect("a valid pattern"));
        let mut unknown = None;
        let text = REFERENCE.replace_all(text, |found: &Captures| {
            let value = self.variables.iter().rfind(|(name, _)| *name == found[1]).map_or(UNKNOWN, |(_, value)| value);
            if value.contains(UNKNOWN) {
                unknown.get_or_insert(found[1].to_owned());
            }
            value.to_owned()
        });
        (text.into_owned(), unknown)
    }

    /// Why the statement would fail in a warehouse that has its tables and files.
    async fn failure(&self, sql: &str) -> Option<Error> {
        if LocalCommand::recognize(sql).is_some() {
            return None;
        }
        let parsed = hiveql::parse(sql).ok();
        if let Some(preparation) = parsed.as_ref().and_then(preparation) {
            self.run(&preparation).await;
        }
        let error = match parsed {
            Some(Statement::Query(_) | Statement::Insert(_)) if self.pass == Pass::Define => return None,
            Some(Statement::Query(_) | Statement::Insert(_)) => self.run(&format!("EXPLAIN {sql}")).await?,
            _ => self.run(sql).await?,
        };
        let lacks_object =
            [Code::TABLE_NOT_FOUND, Code::DATABASE_NOT_FOUND, Code::PARTITION_NOT_FOUND].contains(&error.code);
        if lacks_object || error.message.contains("--allow-path") {
            return self.unknown_function(sql).await;
        }
        // The catalog refuses such things as a partition that the first pass has already made.
        let about_state = matches!(error.kind, Kind::Ddl | Kind::Execution | Kind::TimedOut)
            || error.message.contains("already exists");
        (!about_state).then_some(error)
    }

    async fn unknown_function(&self, sql: &str) -> Option<Error> {
        for (name, position) in hiveql::called_functions(sql).ok()? {
            // Only the session knows its macros.
            let call = format!("EXPLAIN SELECT {}()", identifier(&name));
            if functions::kind(&name).is_none()
                && self.run(&call).await.is_some_and(|it| it.code == Code::INVALID_FUNCTION)
            {
                return Some(Error::semantic(Code::INVALID_FUNCTION, format!("Invalid function {name}")).at(position));
            }
        }
        None
    }

    async fn run(&self, sql: &str) -> Option<Error> {
        match self.session.execute(sql, &[], Some(TIME_LIMIT)).await {
            Ok(operation) => {
                let error = operation.wait().await.error();
                operation.close();
                error
            }
            Err(error) => Some(error),
        }
    }
}

/// What gives the scratch catalog the state that a statement takes for granted.
fn preparation(statement: &Statement) -> Option<String> {
    let (kind, name) = match statement {
        Statement::Use(database) => return Some(format!("CREATE DATABASE IF NOT EXISTS {}", identifier(database))),
        Statement::CreateTable(table) if !table.if_not_exists && !table.temporary => ("TABLE", &table.name),
        Statement::CreateView(view) if !view.if_not_exists => ("VIEW", &view.name),
        _ => return None,
    };
    let database = name.database.as_deref().map(|database| identifier(database) + ".").unwrap_or_default();
    Some(format!("DROP {kind} IF EXISTS {database}{}", identifier(&name.name)))
}
