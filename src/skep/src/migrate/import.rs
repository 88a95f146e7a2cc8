//! `skep import`: another server's catalog, read with SHOW and DESCRIBE and written with DDL.
//!
//! Tables become external, at the locations where their files already are. Databases get folders of Skep's own, so
//! that nothing Skep drops or creates by default touches the source. Whatever exists already is left as it is.

use std::collections::{BTreeSet, HashSet};
use std::io::{Write, stdout};
use std::path::Path;
use std::process::ExitCode;

use hs2::client::{Client, TextRow};
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;

use super::attempt;
use super::definitions::{Definition, Layout, definition, literal, partition_clause};
use crate::cli::ImportArguments;
use crate::connect::{Connection, identifier, other_server};

const PARTITIONS_PER_STATEMENT: usize = 200;

pub async fn import(arguments: ImportArguments) -> anyhow::Result<ExitCode> {
    let source = other_server(&arguments.from).await?;
    let target = if arguments.dry_run { None } else { Some(Connection::open(&arguments.target).await?) };
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} {wide_msg}")?;
    let mut importer =
        Importer { source, target, bar: ProgressBar::new(0).with_style(style), report: Report::default() };
    let outcome = importer.run(arguments.database).await;
    importer.bar.finish_and_clear();
    if let Some(target) = importer.target {
        target.close().await;
    }
    outcome?;
    importer.source.close().await?;
    importer.report.print(arguments.dry_run);
    Ok(u8::from(!importer.report.skipped.is_empty()).into())
}

#[derive(Default)]
struct Report {
    databases: usize,
    tables: usize,
    partitions: usize,
    views: usize,
    skipped: Vec<(String, String)>,
    /// Those that hold the tables' folders.
    folders: BTreeSet<String>,
}

/// A view, or a table's constraint: it can be made only once the objects that it names exist.
struct Dependent {
    database: String,
    name: String,
    statement: String,
    is_view: bool,
}

struct Importer {
    source: Client,
    /// `None` in a dry run.
    target: Option<Connection>,
    bar: ProgressBar,
    report: Report,
}

impl Importer {
    async fn run(&mut self, mut databases: Vec<String>) -> anyhow::Result<()> {
        if databases.is_empty() {
            databases = first_column(self.source.rows("SHOW DATABASES").await?);
        }
        // The source's text is data: a comment may well hold `${...}`.
        self.apply("SET hive.variable.substitute=false").await?;
        let mut tables = Vec::new();
        for database in &databases {
            let outcome = self.database(database).await;
            tables.extend(self.note(database, outcome)?.into_iter().flatten().map(|table| (database, table)));
        }
        self.bar.set_length(tables.len() as u64);
        let mut dependents = Vec::new();
        for (database, table) in tables {
            let name = format!("{database}.{table}");
            self.bar.set_message(driver::one_line(&name));
            let outcome = self.table(database, &table).await;
            dependents.extend(self.note(&name, outcome)?.into_iter().flatten());
            self.bar.inc(1);
        }
        self.dependents(dependents).await
    }

    /// Returns the names of its tables and views.
    async fn database(&mut self, name: &str) -> anyhow::Result<Vec<String>> {
        let quoted = identifier(name);
        let described = self.source.rows(&format!("DESCRIBE DATABASE {quoted}")).await?;
        let comment = described.first().and_then(|row| row.get(1)?.as_deref()).filter(|comment| !comment.is_empty());
        let comment = comment.map(|comment| format!(" COMMENT {}", literal(comment))).unwrap_or_default();
        self.apply(&format!("CREATE DATABASE IF NOT EXISTS {quoted}{comment}")).await?;
        self.report.databases += 1;
        Ok(first_column(self.source.rows(&format!("SHOW TABLES IN {quoted}")).await?))
    }

    async fn table(&mut self, database: &str, table: &str) -> anyhow::Result<Vec<Dependent>> {
        let (name, quoted) = (format!("{database}.{table}"), format!("{}.{}", identifier(database), identifier(table)));
        let shown = first_column(self.source.rows(&format!("SHOW CREATE TABLE {quoted}")).await?).join("\n");
        let dependent =
            |statement, is_view| Dependent { database: identifier(database), name: name.clone(), statement, is_view };
        match definition(&quoted, &shown) {
            Ok(Definition::View(create)) => Ok(vec![dependent(create, true)]),
            Ok(Definition::Table { create, location, partitioned, constraints }) => {
                let existing = self.existing_location(&quoted).await?;
                if existing.as_deref().is_some_and(|existing| local(existing) != local(&location)) {
                    self.report.skipped.push((name, "Skep has another table of this name".into()));
                    return Ok(Vec::new());
                }
                self.apply(&create).await?;
                self.report.tables += 1;
                self.report.folders.extend(local(&location).parent().map(|folder| folder.display().to_string()));
                if partitioned {
                    self.partitions(&name, &quoted).await?;
                }
                Ok(constraints.into_iter().filter(|_| existing.is_none()).map(|it| dependent(it, false)).collect())
            }
            Err(reason) => {
                self.report.skipped.push((name, reason));
                Ok(Vec::new())
            }
        }
    }

    async fn existing_location(&mut self, table: &str) -> anyhow::Result<Option<String>> {
        let Some(target) = &mut self.target else { return Ok(None) };
        let described = attempt(target.client.rows(&format!("DESCRIBE FORMATTED {table}")).await)?;
        Ok(described.ok().map(|rows| Layout::read(&rows).location))
    }

    async fn partitions(&mut self, name: &str, table: &str) -> anyhow::Result<()> {
        let show = format!("SHOW PARTITIONS {table}");
        let present: HashSet<_> = match &mut self.target {
            Some(target) => first_column(target.client.rows(&show).await?).into_iter().collect(),
            None => HashSet::new(),
        };
        let missing =
            first_column(self.source.rows(&show).await?).into_iter().filter(|it| !present.contains(it)).collect_vec();
        let table_layout = Layout::read(&self.source.rows(&format!("DESCRIBE FORMATTED {table}")).await?);
        self.bar.inc_length(missing.len() as u64);
        for chunk in missing.chunks(PARTITIONS_PER_STATEMENT) {
            let (mut additions, mut changes) = (Vec::new(), Vec::new());
            for partition in chunk {
                let clause = partition_clause(partition);
                let described = self.source.rows(&format!("DESCRIBE FORMATTED {table} {clause}")).await;
                if let Some(layout) = self.note(&format!("{name} {partition}"), described)?.as_deref().map(Layout::read)
                {
                    additions.push(format!("{clause} LOCATION {}", literal(&layout.location)));
                    changes.extend(
                        layout
                            .changes_from(&table_layout)
                            .into_iter()
                            .map(|change| (partition, clause.clone(), change)),
                    );
                }
                self.bar.inc(1);
            }
            if !additions.is_empty() {
                self.apply(&format!("ALTER TABLE {table} ADD IF NOT EXISTS\n  {}", additions.join("\n  "))).await?;
            }
            self.report.partitions += additions.len();
            for (partition, clause, change) in changes {
                let outcome = self.apply(&format!("ALTER TABLE {table} {clause} {change}")).await;
                // Better absent than read in the wrong format.
                if self.note(&format!("{name} {partition}"), outcome)?.is_none() {
                    self.apply(&format!("ALTER TABLE {table} DROP IF EXISTS {clause}")).await?;
                }
            }
        }
        Ok(())
    }

    /// Views may use each other in any order, so the failed ones are tried again for as long as others succeed.
    async fn dependents(&mut self, mut waiting: Vec<Dependent>) -> anyhow::Result<()> {
        loop {
            let (mut failed, tried) = (Vec::new(), waiting.len());
            for dependent in waiting {
                self.apply(&format!("USE {}", dependent.database)).await?;
                match attempt(self.apply(&dependent.statement).await)? {
                    Ok(()) => self.report.views += usize::from(dependent.is_view),
                    Err(reason) => failed.push((dependent, reason)),
                }
            }
            if failed.len() == tried {
                let name = |it: Dependent| if it.is_view { it.name } else { format!("a constraint of {}", it.name) };
                self.report.skipped.extend(failed.into_iter().map(|(dependent, reason)| (name(dependent), reason)));
                return Ok(());
            }
            waiting = failed.into_iter().map(|(dependent, _)| dependent).collect();
        }
    }

    async fn apply(&mut self, statement: &str) -> anyhow::Result<()> {
        match &mut self.target {
            Some(target) => target.client.rows(statement).await.map(drop),
            None => Ok(self.bar.suspend(|| writeln!(stdout(), "{statement};"))?),
        }
    }

    /// A failed statement only skips the object.
    fn note<T>(&mut self, name: &str, outcome: anyhow::Result<T>) -> anyhow::Result<Option<T>> {
        Ok(attempt(outcome)?.map_err(|reason| self.report.skipped.push((name.to_owned(), reason))).ok())
    }
}

impl Report {
    fn print(&self, dry_run: bool) {
        let Self { databases, tables, partitions, views, .. } = self;
        let verb = if dry_run { "Would import" } else { "Imported" };
        eprintln!(
            "{verb} {databases} database(s), {tables} table(s), {partitions} new partition(s) and {views} view(s)"
        );
        for (name, reason) in &self.skipped {
            eprintln!("{}", driver::one_line(&format!("Skipped {name}: {reason}")));
        }
        let outermost = self
            .folders
            .iter()
            .coalesce(|outer, next| if Path::new(next).starts_with(outer) { Ok(outer) } else { Err((outer, next)) });
        for folder in outermost {
            eprintln!("To read the tables, the server needs --allow-path {}", driver::one_line(folder));
        }
    }
}

fn local(location: &str) -> &Path {
    Path::new(location.trim_start_matches("file:"))
}

fn first_column(rows: Vec<TextRow>) -> Vec<String> {
    rows.into_iter().filter_map(|row| row.into_iter().next()?).collect()
}
