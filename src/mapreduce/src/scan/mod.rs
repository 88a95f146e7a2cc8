//! The TableScan, and the Filter right below it: blocks come from the cache or their files, and only the rows that
//! pass are decoded into batches.

mod blocks;
mod bounds;
mod codes;
mod selector;
mod splits;

use std::sync::Arc;
use std::time::Duration;

use arrow::array::{ArrayRef, StringViewArray};
use blocks::{BlockRows, BlockSource};
use common::catalog::DataFile;
use common::{BATCH_ROWS, Batch, Result};
use formats::Block;
use formats::cache::{Column, Rows};
use plan::stage::{Node, Operator, TableSource};
use plan::{ColumnSource, Sample, ScanFolder};
use selector::Selector;
pub use splits::{FileRange, fixed_splits, ranges};

use crate::context::StageContext;
use crate::operators::{Output, ids_of, positions};
use crate::store::Pending;

/// Fewer rows than this are not worth sending on their own.
const FEW_ROWS: usize = BATCH_ROWS / 8;

pub struct Scanner<'a> {
    table: &'a TableSource,
    stage: &'a StageContext,
    root: &'a Node,
    last_node: &'a Node,
    source: BlockSource<'a>,
    selector: Selector,
    /// The scan's columns that go on.
    kept: Vec<usize>,
    few: Pending,
    /// Under a LIMIT or in a fetch, reading ahead or holding rows back would be work for nothing.
    stops_early: bool,
    rows_read: u64,
    /// From TABLESAMPLE (n ROWS).
    row_limit: u64,
}

impl<'a> Scanner<'a> {
    pub fn new(table: &'a TableSource, root: &'a Node, stage: &'a StageContext) -> Result<Self> {
        let (last_node, predicates) = match &root.children[..] {
            [child @ Node { operator: Operator::Filter(predicate), .. }] => (child, predicate.clone().into_conjuncts()),
            _ => (root, Vec::new()),
        };
        let mut conditions: Vec<_> = predicates.into_iter().map(|predicate| (predicate, None)).collect();
        for filter in &table.runtime_filters {
            let keys = stage.job.datasets.hashed(filter.table)?.filter(filter.key);
            conditions.extend(keys.map(|keys| (filter.target.clone(), Some(keys))));
        }
        let columns = ids_of(&table.scan.columns.iter().map(|it| it.column.clone()).collect::<Vec<_>>());
        let stops_early =
            stage.plan().fetch || root.walk().iter().any(|node| matches!(node.operator, Operator::Limit { .. }));
        Ok(Self {
            table,
            stage,
            root,
            last_node,
            source: BlockSource::new(&table.scan, stage, !stops_early),
            stops_early,
            kept: positions(&last_node.columns, &columns)?,
            selector: Selector::new(columns, conditions.into_iter(), &stage.job.env)?,
            few: Pending::default(),
            rows_read: 0,
            row_limit: if let Some(Sample::Rows(rows)) = table.scan.sample { rows } else { u64::MAX },
        })
    }

    /// The node whose rows the scanner yields.
    pub fn last_node(&self) -> &'a Node {
        self.last_node
    }

    pub async fn scan(&mut self, range: &FileRange, out: &mut Output) -> Result<()> {
        let folder = &splits::folders(self.table)[range.folder];
        let file = &folder.files[range.file];
        let mut bytes_read = 0;
        for block in self.source.blocks(folder, file)?.iter().filter(|block| range.offsets.contains(&block.offset)) {
            if self.may_match(block) && self.wants_more(out) {
                bytes_read += block.bytes;
                self.scan_block(folder, file, block, out).await?;
            }
        }
        self.stage.update(|metrics| {
            metrics.files_read += u64::from(range.is_first());
            metrics.bytes_read += bytes_read;
        });
        out.send(Batch::default()).await
    }

    /// Returns the number of rows that were read.
    pub async fn finish(mut self, out: &mut Output) -> Result<u64> {
        self.send_few(out).await?;
        if self.last_node.id != self.root.id {
            self.stage.job.counters.add_operator(self.root.id, self.rows_read, Duration::ZERO);
        }
        Ok(self.rows_read)
    }

    fn wants_more(&self, out: &Output) -> bool {
        self.rows_read < self.row_limit && !out.is_satisfied()
    }

    fn may_match(&self, block: &Block) -> bool {
        let bounds = |position: usize| match self.table.scan.columns[position].source {
            ColumnSource::Data(column) => block.bounds.get(column)?.clone(),
            _ => None,
        };
        block.bounds.is_empty() || self.row_limit < u64::MAX || self.selector.may_match(&bounds)
    }

    async fn scan_block(
        &mut self,
        folder: &ScanFolder,
        file: &DataFile,
        block: &Block,
        out: &mut Output,
    ) -> Result<()> {
        let constant = |column: &plan::ScanColumn| {
            Some(Column::Constant(match column.source {
                ColumnSource::Partition(position) => folder.partition_values[position].repeat(&column.column.ty, 1),
                ColumnSource::FileName => file_name(file),
                ColumnSource::Data(_) | ColumnSource::BlockOffset => return None,
            }))
        };
        let constants: Vec<_> = self.table.scan.columns.iter().map(constant).collect();
        let mut parts = self.source.open(file, block).await?;
        while self.wants_more(out)
            && let Some(part) = parts.next()
        {
            let BlockRows { columns, rows } = part?;
            let columns: Vec<&Column> = (0..constants.len())
                .map(|i| constants[i].as_ref().unwrap_or_else(|| &columns[self.source.place(i)].column))
                .collect();
            let rows = (rows as u64).min(self.row_limit - self.rows_read);
            self.rows_read += rows;
            self.send_passing(&columns, rows as usize, out).await?;
        }
        Ok(())
    }

    async fn send_passing(&mut self, columns: &[&Column], rows: usize, out: &mut Output) -> Result<()> {
        let Some(mut filter) = self.selector.prepare(columns, rows) else { return out.send(Batch::default()).await };
        let mut picked: Vec<u32> = Vec::new();
        for start in (0..rows).step_by(BATCH_ROWS) {
            let end = rows.min(start + BATCH_ROWS);
            let mut passing = self.selector.select(&mut filter, columns, start..end)?;
            if !picked.is_empty() || passing.count() < BATCH_ROWS / 2 {
                match &passing {
                    Rows::Range(range) => picked.extend(range.start as u32..range.end as u32),
                    Rows::Picked(rows) => picked.extend_from_slice(rows.values()),
                }
                if picked.len() < BATCH_ROWS / 2 && end < rows {
                    continue;
                }
                passing = Rows::Picked(std::mem::take(&mut picked).into());
            }
            let gathered = self.kept.iter().map(|&i| columns[i].gather(&passing)).collect::<Result<_>>()?;
            self.send(Batch::new(gathered, passing.count()), out).await?;
            if out.is_satisfied() {
                break;
            }
        }
        Ok(())
    }

    async fn send(&mut self, batch: Batch, out: &mut Output) -> Result<()> {
        if batch.rows >= FEW_ROWS || self.stops_early {
            self.send_few(out).await?;
            return out.send(batch).await;
        }
        if batch.rows > 0 {
            self.few.push(&batch);
        }
        if self.few.rows >= BATCH_ROWS / 2 { self.send_few(out).await } else { out.send(Batch::default()).await }
    }

    async fn send_few(&mut self, out: &mut Output) -> Result<()> {
        match self.few.take()? {
            Some(batch) => out.send(batch).await,
            None => Ok(()),
        }
    }
}

fn file_name(file: &DataFile) -> ArrayRef {
    Arc::new(StringViewArray::from(vec![format!("file://{}", file.path.display())]))
}
