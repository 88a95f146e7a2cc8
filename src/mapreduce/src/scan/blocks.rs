//! A block's columns: from the cache where it has them, else from the file, and then into the cache.

use std::sync::Arc;
use std::time::Instant;

use arrow::array::ArrayRef;
use common::catalog::{DataFile, Storage};
use common::settings::execution::CACHE;
use common::{Batch, Result};
use formats::cache::{BlockKey, CachedColumn, Column};
use formats::{BadValues, Block, Reader};
use itertools::Itertools;
use plan::{ColumnSource, Scan, ScanFolder};

use crate::context::StageContext;
use crate::memory::Purpose;
use crate::task::take_turns;

/// Stands in for a column when only a block's number of rows is wanted.
const ROW_COUNT: usize = usize::MAX;

/// Consecutive rows of a block.
pub struct BlockRows {
    pub columns: Vec<Arc<CachedColumn>>,
    pub rows: usize,
}

type Parts = Box<dyn Iterator<Item = Result<BlockRows>> + Send>;

pub struct BlockSource<'a> {
    scan: &'a Scan,
    stage: &'a StageContext,
    /// The table's columns that are read, ascending.
    columns: Vec<usize>,
    row_offsets: bool,
    uses_cache: bool,
    fills_cache: bool,
    /// For the folder at hand. The partitions of a table mostly share one.
    reader: Option<(Arc<Storage>, Reader)>,
}

impl<'a> BlockSource<'a> {
    pub fn new(scan: &'a Scan, stage: &'a StageContext, fills_cache: bool) -> Self {
        let data = |source| if let ColumnSource::Data(column) = source { Some(column) } else { None };
        let columns = scan.columns.iter().filter_map(|column| data(column.source)).sorted().dedup().collect();
        let row_offsets = scan.columns.iter().any(|column| column.source == ColumnSource::BlockOffset);
        let uses_cache = !row_offsets && stage.job.env.settings.get(&CACHE);
        Self { scan, stage, columns, row_offsets, uses_cache, fills_cache, reader: None }
    }

    /// Where one of the scan's columns, if it is not constant, is in [`BlockRows::columns`].
    pub fn place(&self, position: usize) -> usize {
        match self.scan.columns[position].source {
            ColumnSource::Data(column) => self.columns.partition_point(|&other| other < column),
            _ => self.columns.len(),
        }
    }

    pub fn blocks(&mut self, folder: &ScanFolder, file: &DataFile) -> Result<Arc<[Block]>> {
        if !self.reader.as_ref().is_some_and(|(storage, _)| reads_alike(storage, &folder.storage)) {
            let reader = Reader::new(&self.scan.table, &folder.storage, &self.stage.job.env)?;
            self.reader = Some((folder.storage.clone(), reader));
        }
        self.reader().blocks(file)
    }

    fn reader(&self) -> &Reader {
        &self.reader.as_ref().expect("a file's blocks are listed before they are opened").1
    }

    pub async fn open(&self, file: &DataFile, block: &Block) -> Result<Parts> {
        let job = &self.stage.job;
        if self.uses_cache && self.reader().is_settled(file) {
            let key = BlockKey { file: file.identity, block: block.index, decoding: self.reader().decoding_key() };
            let wanted = if self.columns.is_empty() { &[ROW_COUNT][..] } else { &self.columns };
            let mut found = job.pool.cache.get(key, wanted);
            let missing: Vec<_> = wanted.iter().zip(&found).filter(|it| it.1.is_none()).map(|it| *it.0).collect();
            if !missing.is_empty() && self.is_worth_caching(key, block, missing.len()) {
                let mut loaded = self.load(file, block, key, &missing).await?.into_iter();
                found.iter_mut().filter(|column| column.is_none()).for_each(|column| *column = loaded.next());
            }
            if let Some(columns) = found.into_iter().collect::<Option<Vec<_>>>() {
                columns.iter().for_each(|column| job.bad_values.merge(&column.bad_values));
                return Ok(Box::new(std::iter::once(Ok(BlockRows { rows: columns[0].rows, columns }))));
            }
        }
        let plain = |Batch { columns, rows }| {
            let column = |array| CachedColumn { column: Column::Plain(array), rows, bad_values: BadValues::default() };
            BlockRows { columns: columns.into_iter().map(column).map(Arc::new).collect(), rows }
        };
        let batches = self.reader().read(file, block, &self.columns, self.row_offsets, &job.bad_values)?;
        Ok(Box::new(batches.map_ok(plain)))
    }

    fn is_worth_caching(&self, key: BlockKey, block: &Block, columns: usize) -> bool {
        let job = &self.stage.job;
        let decoded = block.rows.map_or(block.bytes as usize, |rows| rows as usize * 16 * columns);
        self.fills_cache
            && decoded <= job.pool.task_share()
            && job.pool.cache.admits(key, decoded, job.pool.cache_capacity())
    }

    /// Decodes whole columns into the cache. Returns none if they turn out too large for a task to hold.
    async fn load(
        &self,
        file: &DataFile,
        block: &Block,
        key: BlockKey,
        wanted: &[usize],
    ) -> Result<Vec<Arc<CachedColumn>>> {
        let job = &self.stage.job;
        let columns = if wanted == [ROW_COUNT] { &[] } else { wanted };
        let bad_values = Arc::new(BadValues::default());
        let mut memory = job.pool.reservation(Purpose::Working);
        let mut parts: Vec<Vec<ArrayRef>> = vec![Vec::new(); wanted.len()];
        let (mut rows, mut bytes) = (0, 0);
        for batch in self.reader().read(file, block, columns, false, &bad_values)? {
            let batch = batch?;
            rows += batch.rows;
            bytes += batch.memory();
            if bytes > 2 * job.pool.task_share() || !memory.try_resize(bytes) {
                return Ok(Vec::new());
            }
            parts.iter_mut().zip(batch.columns).for_each(|(parts, part)| parts.push(part));
            take_turns(Instant::now()).await;
        }
        let cache = |(&index, parts): (&usize, Vec<ArrayRef>)| {
            let column = if parts.is_empty() {
                Column::Plain(Arc::new(arrow::array::NullArray::new(rows)))
            } else {
                Column::encode(&parts)?
            };
            let name = self.scan.table.storage.columns.get(index).map_or("", |field| &field.name);
            let column = Arc::new(CachedColumn { column, rows, bad_values: bad_values.of_column(name) });
            job.pool.cache.insert(key, index, column.clone());
            Ok(column)
        };
        let loaded = wanted.iter().zip(parts).map(cache).collect();
        job.pool.cache.shrink_to(job.pool.cache_capacity());
        loaded
    }
}

fn reads_alike(a: &Storage, b: &Storage) -> bool {
    let facts = |it| -> (_, _, _, _) {
        let Storage { columns, input_format, serde, serde_properties, .. }: &Storage = it;
        (columns, input_format, serde, serde_properties)
    };
    std::ptr::eq(a, b) || facts(a) == facts(b)
}
