//! `skep import`: another server's catalog, read with SHOW and DESCRIBE and written with DDL.
//!
//! Tables become external, at the locations where their files already are. Databases get folders of Skep's own, so
//! that nothing Skep drops or creates by default touches the source. Whatever exists already is left as it is.

use std::collections::{BTreeSet, HashSet};
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use hs2::client::TextRow;
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;

use super::attempt;
use super::definitions::{Definition, Layout, definition, literal, partition_clause};
use super::source::Source;
use crate::cli::ImportArguments;
use crate::connect::{Connection, identifier, other_server};

const PARTITIONS_PER_STATEMENT: usize = 200;

pub async fn import(arguments: ImportArguments) -> anyhow::Result<ExitCode> {
    let source = Source::new(other_server(&arguments.from).await?).await?;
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
    importer.source.client.close().await?;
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
    folders: BTreeSet<PathBuf>,
}

/// It can be made only once the tables and views that it reads exist.
struct View {
    name: String,
    /// Where its text looks for tables.
    database: String,
    create: String,
}

struct Importer {
    source: Source,
    /// `None` in a dry run.
    target: Option<Connection>,
    bar: ProgressBar,
    report: Report,
}

impl Importer {
    async fn run(&mut self, mut databases: Vec<String>) -> anyhow::Result<()> {
        if databases.is_empty() {
            databases = first_column(self.source.client.rows("SHOW DATABASES").await?);
        }
        // The source's text is data: a comment may well hold `${...}`.
        self.apply("SET hive.variable.substitute=false").await?;
        let mut tables = Vec::new();
        for database in &databases {
            let outcome = self.database(database).await;
            tables.extend(self.note(database, outcome)?.into_iter().flatten().map(|table| (database, table)));
        }
        self.bar.set_length(tables.len() as u64);
        let mut views = Vec::new();
        for (database, table) in tables {
            let name = format!("{database}.{table}");
            self.bar.set_message(driver::one_line(&name));
            let outcome = self.table(database, &table).await;
            views.extend(self.note(&name, outcome)?.into_iter().flatten());
            self.bar.inc(1);
        }
        self.views(views).await
    }

    /// Returns the names of its tables and views.
    async fn database(&mut self, name: &str) -> anyhow::Result<Vec<String>> {
        let quoted = identifier(name);
        let comment = self
            .source
            .comment(&quoted)
            .await?
            .map(|comment| format!(" COMMENT {}", literal(&comment)))
            .unwrap_or_default();
        self.apply(&format!("CREATE DATABASE IF NOT EXISTS {quoted}{comment}")).await?;
        self.report.databases += 1;
        self.source.tables(&quoted).await
    }

    /// Imports a table, but only returns a view.
    async fn table(&mut self, database: &str, table: &str) -> anyhow::Result<Option<View>> {
        let (name, quoted) = (format!("{database}.{table}"), format!("{}.{}", identifier(database), identifier(table)));
        let shown = self.source.definition(&quoted).await?;
        match definition(&quoted, &shown.text) {
            Ok(Definition::View(create)) => {
                return Ok(Some(View {
                    name,
                    database: identifier(shown.database.as_deref().unwrap_or(database)),
                    create,
                }));
            }
            Ok(Definition::Table { create, location, partitioned }) => {
                if self.existing_location(&quoted).await?.is_some_and(|existing| local(&existing) != local(&location)) {
                    self.report.skipped.push((name, "Skep has another table of this name".into()));
                    return Ok(None);
                }
                self.apply(&create).await?;
                self.report.tables += 1;
                self.report.note_folder(&location);
                if partitioned {
                    self.partitions(&name, &quoted).await?;
                }
            }
            Err(reason) => self.report.skipped.push((name, reason)),
        }
        Ok(None)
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
        let missing = first_column(self.source.client.rows(&show).await?)
            .into_iter()
            .filter(|it| !present.contains(it))
            .collect_vec();
        let table_layout = self.source.layout(table).await?;
        self.bar.inc_length(missing.len() as u64);
        for chunk in missing.chunks(PARTITIONS_PER_STATEMENT) {
            let mut layouts = Vec::new();
            for partition in chunk {
                let clause = partition_clause(partition);
                let layout = self.source.layout(&format!("{table} {clause}")).await;
                layouts.extend(self.note(&format!("{name} {clause}"), layout)?.map(|layout| (clause, layout)));
                self.bar.inc(1);
            }
            self.add_partitions(name, table, &table_layout, &layouts).await?;
        }
        Ok(())
    }

    async fn add_partitions(
        &mut self,
        name: &str,
        table: &str,
        table_layout: &Layout,
        partitions: &[(String, Layout)],
    ) -> anyhow::Result<()> {
        let additions = partitions
            .iter()
            .map(|(clause, layout)| format!("\n  {clause} LOCATION {}", literal(&layout.location)))
            .join("");
        if !additions.is_empty() {
            self.apply(&format!("ALTER TABLE {table} ADD IF NOT EXISTS{additions}")).await?;
        }
        'partitions: for (clause, layout) in partitions {
            for change in layout.changes_from(table_layout) {
                let outcome = self.apply(&format!("ALTER TABLE {table} {clause} {change}")).await;
                // Better absent than read in the wrong format.
                if self.note(&format!("{name} {clause}"), outcome)?.is_none() {
                    self.apply(&format!("ALTER TABLE {table} DROP IF EXISTS {clause}")).await?;
                    continue 'partitions;
                }
            }
            self.report.partitions += 1;
            self.report.note_folder(&layout.location);
        }
        Ok(())
    }

    /// Views may use each other in any order, so the failed ones are tried again for as long as others succeed.
    async fn views(&mut self, mut waiting: Vec<View>) -> anyhow::Result<()> {
        loop {
            let (mut failed, tried) = (Vec::new(), waiting.len());
            for view in waiting {
                let create = async {
                    self.apply(&format!("USE {}", view.database)).await?;
                    self.apply(&view.create).await
                };
                match attempt(create.await)? {
                    Ok(()) => self.report.views += 1,
                    Err(reason) => failed.push((view, reason)),
                }
            }
            if failed.len() == tried {
                self.report.skipped.extend(failed.into_iter().map(|(view, reason)| (view.name, reason)));
                return Ok(());
            }
            waiting = failed.into_iter().map(|(view, _)| view).collect();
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
    fn note_folder(&mut self, location: &str) {
        self.folders.extend(local(location).parent().map(Path::to_owned));
    }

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
            .coalesce(|outer, next| if next.starts_with(outer) { Ok(outer) } else { Err((outer, next)) });
        for folder in outermost {
            eprintln!(
                "To read the tables, the server needs --allow-path {}",
                driver::one_line(&folder.to_string_lossy())
            );
        }
    }
}

fn local(location: &str) -> &Path {
    Path::new(location.trim_start_matches("file:"))
}

fn first_column(rows: Vec<TextRow>) -> Vec<String> {
    rows.into_iter().filter_map(|row| row.into_iter().next()?).collect()
}
