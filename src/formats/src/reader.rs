//! Reading any format: blocks in, batches of the table's types out.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use common::catalog::{DataFile, Storage, Table};
use common::{BATCH_ROWS, Batch, Environment, Error, Field, NANOS_PER_SECOND, Result};

use crate::bad_values::{BadValues, Faults, Problem, Subject};
use crate::files::OpenFile;
use crate::format;
use crate::layout::{self, Block, Layout};
use crate::options::Options;

pub type Batches = Box<dyn Iterator<Item = Result<Batch>> + Send>;

/// What each format provides. It never sees an empty file.
pub(crate) trait FileReader: Send + Sync {
    /// `fields` are the table's columns.
    fn layout(&self, file: &DataFile, fields: &[Field]) -> Result<Layout>;
    fn open(self: Arc<Self>, request: Request) -> Result<Box<dyn BlockReader>>;

    /// Of a table column in the whole file, if the footer says.
    fn null_count(&self, _layout: &Layout, _column: usize) -> Option<u64> {
        None
    }
}

pub(crate) trait BlockReader: Send {
    /// The next rows, in any number: the request's columns, then their offsets if it asks for those.
    fn next(&mut self) -> Result<Option<Batch>>;
}

/// One block to read.
pub(crate) struct Request {
    pub listed: DataFile,
    pub file: OpenFile,
    pub layout: Layout,
    block: usize,
    pub columns: Vec<usize>,
    pub row_offsets: bool,
    schema: Arc<Schema>,
    bad_values: Arc<BadValues>,
}

struct Schema {
    table: String,
    columns: Vec<Field>,
    env: Environment,
}

impl Request {
    pub fn block(&self) -> &Block {
        &self.layout.blocks[self.block]
    }

    pub fn env(&self) -> &Environment {
        &self.schema.env
    }

    /// The wanted columns' positions in the table, and their names and types there.
    pub fn fields(&self) -> impl Iterator<Item = (usize, &Field)> {
        self.columns.iter().map(|&column| (column, &self.schema.columns[column]))
    }

    /// `offset` says where a position in the decoded bytes is in the file.
    pub fn report(&self, field: &Field, problem: Problem, faults: Faults, offset: &dyn Fn(usize) -> u64) {
        if faults.count > 0 {
            let subject = Subject { table: self.schema.table.clone(), column: field.name.clone(), problem };
            self.bad_values.add(subject, faults.count, &self.listed.path, offset(faults.first as usize));
        }
    }

    /// Makes a batch of the wanted columns, adding each row's offset if that was asked for.
    pub fn batch(&self, mut columns: Vec<ArrayRef>, rows: usize, offset: impl Fn(usize) -> u64) -> Batch {
        if self.row_offsets {
            columns.push(Arc::new(Int64Array::from_iter_values((0..rows).map(|row| offset(row) as i64))));
        }
        Batch::new(columns, rows)
    }
}

/// Reads the files of one folder, whose format and columns may differ from the table's.
#[derive(Clone)]
pub struct Reader {
    format: Arc<dyn FileReader>,
    schema: Arc<Schema>,
    key: u64,
}

impl Reader {
    pub fn new(table: &Table, storage: &Storage, env: &Environment) -> Result<Self> {
        let options = Options::new(table, storage, env);
        let format = format::reader(&options)?;
        let schema = Schema { table: table.qualified_name(), columns: table.storage.columns.clone(), env: env.clone() };
        Ok(Self { format, schema: Arc::new(schema), key: options.key() })
    }

    /// Differs whenever the same bytes could decode differently.
    pub fn decoding_key(&self) -> u64 {
        self.key
    }

    /// Whether the file's identity can be trusted to change with its bytes. Timestamps move in ticks, so a file that
    /// changed just before the statement began could change again and keep them.
    pub fn is_settled(&self, file: &DataFile) -> bool {
        let changed = i128::from(file.identity.changed_nanos);
        let tick = if changed % NANOS_PER_SECOND == 0 { 2 * NANOS_PER_SECOND } else { NANOS_PER_SECOND / 50 };
        changed + tick < self.schema.env.started.as_nanosecond()
    }

    /// What is learnt of a file that has not settled serves this statement alone.
    fn layout_key(&self, file: &DataFile) -> layout::Key {
        (file.identity, self.key, (!self.is_settled(file)).then_some(self.schema.env.started))
    }

    /// In the order of their offsets, and the same for every query.
    pub fn blocks(&self, file: &DataFile) -> Result<Arc<[Block]>> {
        // Hive leaves files of no bytes for empty buckets, whatever the format.
        if file.identity.bytes == 0 {
            return Ok(Arc::default());
        }
        let load = || self.format.layout(file, &self.schema.columns);
        guarded(&file.path, || layout::cached_blocks(self.layout_key(file), load))
    }

    fn layout(&self, file: &DataFile) -> Result<Layout> {
        layout::cached(self.layout_key(file), || self.format.layout(file, &self.schema.columns))
    }

    /// By table column.
    pub(crate) fn null_counts(&self, file: &DataFile) -> Result<Vec<Option<u64>>> {
        let layout = guarded(&file.path, || self.layout(file))?;
        Ok((0..self.schema.columns.len()).map(|column| self.format.null_count(&layout, column)).collect())
    }

    /// Reads the given positions of the table's `storage.columns`. With `row_offsets`, BLOCK__OFFSET__INSIDE__FILE
    /// follows them. No batch is empty or longer than [`BATCH_ROWS`], and where they end does not depend on `columns`.
    pub fn read(
        &self,
        file: &DataFile,
        block: &Block,
        columns: &[usize],
        row_offsets: bool,
        bad_values: &Arc<BadValues>,
    ) -> Result<Batches> {
        let mut rows = Some(guarded(&file.path, || {
            self.format.clone().open(Request {
                listed: file.clone(),
                file: OpenFile::new(file)?,
                layout: self.layout(file)?,
                block: block.index as usize,
                columns: columns.to_vec(),
                row_offsets,
                schema: self.schema.clone(),
                bad_values: bad_values.clone(),
            })
        })?);
        let path = file.path.clone();
        let mut rest = Batch::default();
        Ok(Box::new(std::iter::from_fn(move || {
            while rest.rows == 0 {
                let mut reader = rows.take()?;
                match guarded(&path, || reader.next()).transpose()? {
                    Ok(batch) => (rest, rows) = (batch, Some(reader)),
                    Err(error) => return Some(Err(error)),
                }
            }
            if rest.rows <= BATCH_ROWS {
                return Some(Ok(std::mem::take(&mut rest)));
            }
            let first = rest.slice(0, BATCH_ROWS);
            rest = rest.slice(BATCH_ROWS, rest.rows - BATCH_ROWS);
            Some(Ok(first))
        })))
    }
}

/// Names the file in any failure. Decoders index by what a file tells them, so a corrupt one can make them panic.
fn guarded<T>(path: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::execution(format!("it seems to be corrupt ({})", message.unwrap_or("the decoder gave up"))))
    });
    outcome.map_err(|error| error.context(format_args!("Cannot read {}", path.display())))
}
