//! Which parts of which files a scan reads, and how the settings group them into splits.

use std::ops::Range;

use common::settings::execution::{BLOCK_SIZE, INPUT_FORMAT, MAPPERS, MAX_SPLIT, MIN_SPLIT};
use common::{Batch, Result, Settings, Value};
use functions::Evaluator;
use plan::stage::{Splits, TableSource};
use plan::{ColumnSource, Sample, ScanFolder};

use crate::context::JobContext;

/// Mappers take files in ranges of this size, so that they finish together.
const RANGE_BYTES: u64 = 2 << 20;
const MAX_RANGES_PER_FILE: u64 = 512;

/// The blocks of a file that start within a range of bytes. Planning therefore opens no file.
#[derive(Clone)]
pub struct FileRange {
    pub folder: usize,
    pub file: usize,
    pub offsets: Range<u64>,
}

impl FileRange {
    pub fn bytes(&self) -> u64 {
        self.offsets.end - self.offsets.start
    }

    pub fn is_first(&self) -> bool {
        self.offsets.start == 0
    }
}

pub fn folders(table: &TableSource) -> &[ScanFolder] {
    table.scan.folders.as_deref().map_or(&[], Vec::as_slice)
}

/// What is left to read after run-time filters and sampling, in file order.
pub fn ranges(table: &TableSource, job: &JobContext) -> Result<Vec<FileRange>> {
    let wanted = wanted_folders(table, job)?;
    let files = || {
        let folders = folders(table).iter().enumerate().filter(|(i, _)| wanted[*i]);
        folders
            .flat_map(|(i, folder)| folder.files.iter().enumerate().map(move |(j, file)| (i, j, file.identity.bytes)))
    };
    let total: u64 = files().map(|(.., bytes)| bytes).sum();
    let step = split_size(&job.env.settings, total).map_or(RANGE_BYTES, |size| size.min(RANGE_BYTES));
    let mut ranges = Vec::new();
    for (folder, file, bytes) in files() {
        let step = step.max(bytes.div_ceil(MAX_RANGES_PER_FILE));
        let starts = (0..bytes).step_by(step as usize);
        ranges.extend(starts.map(|start| FileRange { folder, file, offsets: start..bytes.min(start + step) }));
    }
    let sampled = match table.scan.sample {
        Some(Sample::Percent(percent)) => (total as f64 * percent / 100.0).ceil() as u64,
        Some(Sample::Bytes(bytes)) => bytes,
        _ => total,
    };
    let mut covered = 0;
    ranges.retain(|range| {
        covered += range.bytes();
        covered - range.bytes() < sampled
    });
    Ok(ranges)
}

/// Dynamic partition pruning: run-time filters that need nothing but partition values.
fn wanted_folders(table: &TableSource, job: &JobContext) -> Result<Vec<bool>> {
    let folders = folders(table);
    let mut wanted = vec![true; folders.len()];
    for filter in &table.runtime_filters {
        let Some(keys) = job.datasets.hashed(filter.table)?.filter(filter.key) else { continue };
        if keys.is_empty {
            return Ok(vec![false; folders.len()]);
        }
        let ids: Vec<_> = filter.target.columns().into_iter().collect();
        let partition_values = |id: &plan::ColumnId| {
            let column = table.scan.columns.iter().find(|it| it.column.id == *id)?;
            let ColumnSource::Partition(position) = column.source else { return None };
            let values: Vec<_> = folders.iter().map(|folder| &folder.partition_values[position]).collect();
            Some(Value::to_array(&column.column.ty, &values))
        };
        let Some(columns) = ids.iter().map(partition_values).collect() else { continue };
        let targets = Evaluator::new(&filter.target, &ids, &job.env)?.evaluate(&Batch::new(columns, folders.len()))?;
        wanted.iter_mut().zip(&keys.test(&targets)?).for_each(|(wanted, passes)| *wanted &= passes);
    }
    Ok(wanted)
}

/// The size of a split, if any setting asks for one.
fn split_size(settings: &Settings, total_bytes: u64) -> Option<u64> {
    let wished = u64::try_from(settings.get(&MAPPERS)).ok().filter(|&mappers| mappers > 0);
    let asked = [&MAX_SPLIT, &MIN_SPLIT, &BLOCK_SIZE].into_iter().any(|setting| settings.explicit(setting).is_some());
    (asked || wished.is_some() || !combines(settings)).then(|| {
        let block = settings.explicit(&BLOCK_SIZE).unwrap_or(settings.get(&MAX_SPLIT));
        let size =
            block.min(settings.get(&MAX_SPLIT)).0.min(wished.map_or(u64::MAX, |count| total_bytes.div_ceil(count)));
        size.max(settings.get(&MIN_SPLIT).0).max(1)
    })
}

fn combines(settings: &Settings) -> bool {
    settings.get(&INPUT_FORMAT).ends_with("CombineHiveInputFormat")
}

/// Each mapper's ranges, unless the mappers are free to share them out.
pub fn fixed_splits(table: &TableSource, ranges: &[FileRange], settings: &Settings) -> Option<Vec<Vec<FileRange>>> {
    if let Splits::ByBucket(count) = table.splits {
        let mut splits = vec![Vec::new(); count as usize];
        for range in ranges {
            let bucket = formats::bucket_of(&folders(table)[range.folder].files[range.file]).unwrap_or(0);
            splits[(bucket % count) as usize].push(range.clone());
        }
        return Some(splits);
    }
    let samples_rows = matches!(table.scan.sample, Some(Sample::Rows(_)));
    let size = split_size(settings, ranges.iter().map(FileRange::bytes).sum());
    let size = size.or(samples_rows.then(|| settings.get(&MAX_SPLIT).0))?;
    let combines = combines(settings);
    let mut splits: Vec<Vec<FileRange>> = Vec::new();
    let mut filled = size;
    for range in ranges {
        if filled >= size || (range.is_first() && !combines) {
            splits.push(Vec::new());
            filled = 0;
        }
        filled += range.bytes();
        splits.last_mut().expect("one was just added").push(range.clone());
    }
    Some(splits)
}
