//! Writing one task's rows to a table or directory.
//!
//! A batch that belongs to one file goes straight to that file's encoder. A batch that is spread over many, as with
//! dynamic partitions, waits with others until each file's share is worth encoding. No file stays open between
//! writes, so the number of partitions is not bound by descriptors.

mod file;
mod routes;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::array::Array;
use arrow::compute::interleave;
use common::catalog::{Storage, Table};
use common::{BATCH_ROWS, Batch, Environment, Error, Field, Result};
use itertools::Itertools;
use plan::{Column, Target};

use self::file::StagedFile;
use self::routes::Router;
use crate::format;
use crate::options::Options;

/// What each format provides.
pub(crate) trait FileWriter: Send + Sync {
    fn suffix(&self) -> Option<&'static str> {
        None
    }

    /// Begins a file, whose bytes go to `out` here and in every later call.
    fn start(self: Arc<Self>, out: &mut Vec<u8>) -> Result<Box<dyn Encoder>>;
}

pub(crate) trait Encoder: Send {
    fn write(&mut self, batch: &Batch, out: &mut Vec<u8>) -> Result<()>;

    fn memory(&self) -> usize;

    /// Whether a reader will find as many rows as were written.
    fn keeps_row_count(&self) -> bool {
        true
    }

    /// Gives up the rows that it holds, ending a row group or block early.
    fn flush(&mut self, out: &mut Vec<u8>) -> Result<()>;

    fn finish(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.flush(out)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct WrittenFile {
    /// Relative to the staging folder: partition folders, skew folders and Hive's file name.
    pub path: PathBuf,
    /// One for each partition column, as the catalog keeps them.
    pub partition: Vec<String>,
    pub bucket: Option<u32>,
    pub rows: u64,
    /// The rows that reading the file gives, if that is certain. Text with a line break in a value gives more.
    pub readable_rows: Option<u64>,
    pub bytes: u64,
}

/// Rows wait for their files until they take this much memory.
const WAITING_BYTES: usize = 128 << 20;
/// With more files than this, none keeps a half-made row group or block.
const BUFFERED_FILES: usize = 16;
/// A disk syncs many files at once in little more time than one.
const SYNC_THREADS: usize = 16;

pub struct TargetWriter {
    format: Arc<dyn FileWriter>,
    router: Router,
    width: usize,
    staging: PathBuf,
    task: u32,
    clustered: bool,
    /// By route.
    files: Vec<StagedFile>,
    /// The route that was written last.
    current: Option<usize>,
    waiting: Vec<Batch>,
    waiting_bytes: usize,
    /// By route: the batch and row of each waiting row.
    shares: Vec<Vec<(u32, u32)>>,
    encoder_bytes: usize,
}

impl TargetWriter {
    /// With `clustered`, all rows of a file come together.
    pub fn new(
        target: &Target,
        columns: &[Column],
        staging: &Path,
        task: u32,
        clustered: bool,
        env: &Environment,
    ) -> Result<Self> {
        let directory;
        let (table, partition) = match target {
            Target::Table(target) => (&*target.table, &target.partition[..]),
            Target::Directory(storage) => {
                let field = |(index, column): (usize, &Column)| {
                    let name = storage.columns.get(index).map_or_else(|| format!("_col{index}"), |it| it.name.clone());
                    Field::new(name, column.ty.clone())
                };
                let columns = columns.iter().enumerate().map(field).collect();
                directory = Table { storage: Storage { columns, ..Storage::clone(storage) }, ..Table::default() };
                (&directory, &[][..])
            }
            Target::Client => return Err(Error::execution("Rows for the client are not written to files")),
        };
        Ok(Self {
            format: format::writer(&Options::new(table, &table.storage, env))?,
            router: Router::new(table, partition, env)?,
            width: table.storage.columns.len(),
            staging: staging.to_owned(),
            task,
            clustered,
            files: Vec::new(),
            current: None,
            waiting: Vec::new(),
            waiting_bytes: 0,
            shares: Vec::new(),
            encoder_bytes: 0,
        })
    }

    pub fn write(&mut self, batch: &Batch) -> Result<()> {
        if batch.rows == 0 {
            return Ok(());
        }
        let runs = self.router.route(batch)?;
        for route in &self.router.routes[self.files.len()..] {
            self.files.push(StagedFile::new(&self.staging, route, self.task, self.format.clone()));
            self.shares.push(Vec::new());
        }
        let data = Batch::new(batch.columns[..self.width].to_vec(), batch.rows);
        let has_long_runs = runs.len() <= 1 + batch.rows / 1024 && self.files.len() <= BUFFERED_FILES;
        if self.clustered || has_long_runs && self.waiting.is_empty() {
            return runs
                .into_iter()
                .try_for_each(|(route, rows)| self.encode(route, &data.slice(rows.start, rows.len())));
        }
        let number = self.waiting.len() as u32;
        for (route, rows) in runs {
            self.shares[route].extend(rows.map(|row| (number, row as u32)));
        }
        self.waiting_bytes += data.memory() + data.rows * size_of::<(u32, u32)>();
        self.waiting.push(data);
        if self.waiting_bytes > WAITING_BYTES { self.deliver(false) } else { Ok(()) }
    }

    fn encode(&mut self, route: usize, batch: &Batch) -> Result<()> {
        if let Some(previous) = self.current.replace(route).filter(|&previous| previous != route)
            && (self.clustered || self.files.len() > BUFFERED_FILES)
        {
            self.with_file(previous, StagedFile::flush)?;
        }
        self.with_file(route, |file| file.write(batch))
    }

    fn with_file(&mut self, route: usize, work: impl FnOnce(&mut StagedFile) -> Result<()>) -> Result<()> {
        let file = &mut self.files[route];
        let before = file.memory();
        work(file).map_err(|error| error.context(format_args!("Cannot write {}", file.path().display())))?;
        self.encoder_bytes = self.encoder_bytes + file.memory() - before;
        Ok(())
    }

    /// Hands the waiting rows to their files, in the order in which they came.
    fn deliver(&mut self, is_last: bool) -> Result<()> {
        let waiting = std::mem::take(&mut self.waiting);
        let column = |index: usize| waiting.iter().map(|batch| &*batch.columns[index]).collect::<Vec<&dyn Array>>();
        let columns = (0..self.width).map(column).collect_vec();
        for route in 0..self.files.len() {
            for share in std::mem::take(&mut self.shares[route]).chunks(BATCH_ROWS) {
                let first = share[0].0 as usize;
                let sources = first..=share[share.len() - 1].0 as usize;
                let rows = share.iter().map(|&(batch, row)| (batch as usize - first, row as usize)).collect_vec();
                let gathered =
                    columns.iter().map(|arrays| interleave(&arrays[sources.clone()], &rows)).try_collect()?;
                self.encode(route, &Batch::new(gathered, rows.len()))?;
            }
            if is_last {
                self.with_file(route, StagedFile::finish)?;
            }
        }
        self.waiting_bytes = 0;
        Ok(())
    }

    pub fn memory(&self) -> usize {
        self.waiting_bytes + self.encoder_bytes
    }

    /// Writes out all rows that it holds.
    pub fn release_memory(&mut self) -> Result<()> {
        self.deliver(false)?;
        (0..self.files.len()).try_for_each(|route| self.with_file(route, StagedFile::flush))
    }

    /// Completes the files and makes their contents durable. A writer that got no rows leaves no file.
    pub fn finish(mut self) -> Result<Vec<WrittenFile>> {
        self.deliver(true)?;
        let written = self.files.iter().map(StagedFile::written).collect_vec();
        let sync = |files: &[WrittenFile]| {
            files.iter().try_for_each(|file| {
                let path = self.staging.join(&file.path);
                let synced = std::fs::File::open(&path).and_then(|file| file.sync_all());
                synced.map_err(|error| Error::from(error).context(format_args!("Cannot write {}", path.display())))
            })
        };
        let mut groups = written.chunks(written.len().div_ceil(SYNC_THREADS).max(1));
        std::thread::scope(|scope| {
            let own = groups.next().unwrap_or_default();
            let others = groups.map(|files| scope.spawn(|| sync(files))).collect_vec();
            others.into_iter().fold(sync(own), |outcome, thread| outcome.and(thread.join().expect("syncing returns")))
        })?;
        Ok(written)
    }
}
