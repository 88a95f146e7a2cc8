//! Estimates about a file that nobody has analyzed, from its footer and its first rows.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::row::{RowConverter, SortField};
use common::catalog::{ColumnStatistics, DataFile, Storage, Table};
use common::{Batch, Environment, HiveType, Result, Value};
use hashbrown::HashMap;
use plan::FileSummary;

use crate::arrays::nested::all;
use crate::compression::Codec;
use crate::{Block, Reader};

const SAMPLE_ROWS: usize = 4096;
/// Assumed of compressed text, whose plain size is unknown until it has been read.
const COMPRESSION_RATIO: u64 = 4;

pub fn summary(table: &Table, storage: &Storage, file: &DataFile, env: &Environment) -> Result<FileSummary> {
    let reader = Reader::new(table, storage, env)?;
    let blocks = reader.blocks(file)?;
    let Some(first) = blocks.first() else { return Ok(FileSummary::default()) };
    let fields = &table.storage.columns;
    let sampled: Vec<_> = all(fields.len()).into_iter().filter(|&column| fields[column].ty.is_primitive()).collect();
    let mut batches = reader.read(file, first, &sampled, true, &Arc::default())?;
    let Some(sample) = batches.next().transpose()? else { return Ok(FileSummary::default()) };
    let rows = match blocks.iter().map(|block| block.rows).sum() {
        Some(rows) => rows,
        None => estimate_rows(&reader, file, &blocks)?,
    };
    let sample = sample.slice(0, sample.rows.min(SAMPLE_ROWS));
    let mut columns = vec![ColumnStatistics::default(); fields.len()];
    let null_counts = reader.null_counts(file)?;
    for (&column, array) in sampled.iter().zip(&sample.columns) {
        columns[column] =
            estimate_column(array, &fields[column].ty, rows, null_counts[column], bounds(&blocks, column))?;
    }
    Ok(FileSummary { rows, columns })
}

/// Counts the first rows, and scales that by the share of the file that they take.
fn estimate_rows(reader: &Reader, file: &DataFile, blocks: &[Block]) -> Result<u64> {
    let plain_bytes = file.identity.bytes * Codec::of_file(&file.path).ok().flatten().map_or(1, |_| COMPRESSION_RATIO);
    let offset = |batch: &Batch| Value::from_array(&batch.columns[0], 0).as_int().unwrap_or(0) as u64;
    let mut rows = 0;
    for batch in reader.read(file, &blocks[0], &[], true, &Arc::default())? {
        let batch = batch?;
        if rows as usize >= SAMPLE_ROWS && offset(&batch) > 64 << 10 {
            return Ok((rows as f64 * plain_bytes as f64 / offset(&batch) as f64).max(rows as f64) as u64);
        }
        rows += batch.rows as u64;
    }
    Ok(rows * blocks.len() as u64)
}

fn bounds(blocks: &[Block], column: usize) -> Option<(Value, Value)> {
    let known = || blocks.iter().filter_map(|block| block.bounds.get(column)?.as_ref());
    Some((known().map(|it| &it.0).min()?.clone(), known().map(|it| &it.1).max()?.clone()))
}

fn estimate_column(
    sample: &ArrayRef,
    ty: &HiveType,
    rows: u64,
    nulls: Option<u64>,
    bounds: Option<(Value, Value)>,
) -> Result<ColumnStatistics> {
    let scale = rows as f64 / sample.len() as f64;
    let nulls = nulls.unwrap_or((sample.logical_null_count() as f64 * scale) as u64);
    let mut distinct = estimate_distinct(sample, scale)?;
    if let Some((Value::Int(min), Value::Int(max))) = &bounds {
        distinct = distinct.min(max.abs_diff(*min).saturating_add(1));
    }
    let average_length = ty
        .is_text()
        .then(|| sample.as_string_view().iter().flatten().map(str::len).sum::<usize>() as f64 / sample.len() as f64);
    let (min, max) = bounds.unzip();
    Ok(ColumnStatistics {
        distinct: Some(distinct).filter(|&distinct| distinct > 0 || nulls == rows),
        nulls: Some(nulls),
        min,
        max,
        average_length,
        ..Default::default()
    })
}

/// The sample is a file's first rows, so equal neighbours may only show that the file is clustered: each run of them
/// counts as one draw. From the draws that repeat, Chao's estimator gives the number of values not yet seen.
fn estimate_distinct(sample: &ArrayRef, scale: f64) -> Result<u64> {
    let converter = RowConverter::new(vec![SortField::new(sample.data_type().clone())])?;
    let values = converter.convert_columns(std::slice::from_ref(sample))?;
    let mut draws = HashMap::<_, u32>::new();
    for row in 0..sample.len() {
        if sample.is_valid(row) && (row == 0 || values.row(row) != values.row(row - 1)) {
            *draws.entry(values.row(row)).or_default() += 1;
        }
    }
    let drawn = |times: u32| draws.values().filter(|&&count| count == times).count() as f64;
    let (seen, once, twice) = (draws.len() as f64, drawn(1), drawn(2));
    let estimate =
        if once == seen && seen > 8.0 { f64::MAX } else { seen + once * (once - 1.0) / (2.0 * (twice + 1.0)) };
    Ok(estimate.min(seen * scale).round() as u64)
}
