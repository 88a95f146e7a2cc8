//! Measures files by reading them, so that statistics say exactly what a query would find.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{Array, AsArray};
use common::catalog::{ColumnStatistics, DataFile, Table};
use common::{Batch, Environment, Field, HiveType, Result, Value};
use formats::{BadValues, Reader};
use functions::{Accumulator, Projector};
use plan::ColumnIds;

use crate::context::Context;
use crate::folder::Folder;
use crate::parallel::parallel_map;

#[derive(Default)]
pub struct Measured {
    pub rows: u64,
    pub columns: BTreeMap<String, ColumnStatistics>,
}

/// Counts the rows of files that are stored as `folder`'s, and measures the table's columns at these positions.
pub fn measure(
    context: &Context,
    folder: &Folder,
    files: &[DataFile],
    positions: &[usize],
    threads: usize,
) -> Result<Measured> {
    let (table, env) = (&folder.table, &context.env);
    let (reader, bad_values) = (Reader::new(table, folder.storage(), env)?, Arc::new(BadValues::default()));
    let mut blocks = Vec::new();
    for file in files {
        blocks.extend(reader.blocks(file)?.iter().map(|block| (file, block.clone())));
    }
    let fields = || positions.iter().map(|&position| &table.storage.columns[position]);
    let new_gauges = || fields().map(|field| Gauge::new(table, field, env)).collect::<Result<Vec<_>>>();
    let shares: Vec<_> = blocks.chunks(blocks.len().div_ceil(threads).max(1)).collect();
    let parts = parallel_map(&shares, threads, 1, |share| {
        let (mut rows, mut gauges) = (0, new_gauges()?);
        for (file, block) in *share {
            for batch in reader.read(file, block, positions, false, &bad_values)? {
                context.check_cancelled()?;
                let batch = batch?;
                rows += batch.rows as u64;
                gauges.iter_mut().enumerate().try_for_each(|(at, gauge)| gauge.update(&batch.project(&[at])))?;
            }
        }
        Ok((rows, gauges))
    })?;
    bad_values.report().iter().for_each(|line| tracing::warn!("{line}"));
    let mut parts = parts.into_iter();
    let (mut rows, mut gauges) = parts.next().map_or_else(|| new_gauges().map(|gauges| (0, gauges)), Ok)?;
    for (more_rows, others) in parts {
        rows += more_rows;
        gauges.iter_mut().zip(others).try_for_each(|(gauge, other)| gauge.merge(other))?;
    }
    let columns = fields().zip(gauges).map(|(field, gauge)| Ok((field.name.clone(), gauge.finish(&field.ty, rows)?)));
    Ok(Measured { rows, columns: columns.collect::<Result<_>>()? })
}

/// The positions of the columns that can have statistics.
pub fn measurable(table: &Table) -> Vec<usize> {
    let columns = table.storage.columns.iter().enumerate();
    columns.filter(|(_, column)| column.ty.is_primitive() && column.ty != HiveType::Void).map(|(at, _)| at).collect()
}

/// Of one column.
struct Gauge {
    nulls: u64,
    trues: u64,
    total_length: u64,
    max_length: u64,
    /// The distinct values, then the least and the greatest if they are kept.
    aggregates: Vec<(Projector, Box<dyn Accumulator>)>,
}

impl Gauge {
    fn new(table: &Table, field: &Field, env: &Environment) -> Result<Self> {
        // A Parquet timestamp may read differently in another session's zone.
        let zoned = field.ty == HiveType::Timestamp && table.storage.serde.contains("Parquet");
        let bounded = (field.ty.is_numeric() || matches!(field.ty, HiveType::Date | HiveType::Timestamp)) && !zoned;
        let column = ColumnIds::default().column(&field.name, field.ty.clone());
        let aggregate = |name: &&str| {
            let (call, _) = functions::aggregate(name, vec![column.expr()], env)?;
            Ok((Projector::new(&call.args, &[column.id], env)?, functions::accumulator(&call, env)?))
        };
        let names: &[&str] = if bounded { &["approx_distinct", "min", "max"] } else { &["approx_distinct"] };
        let aggregates = names.iter().map(aggregate).collect::<Result<_>>()?;
        Ok(Self { nulls: 0, trues: 0, total_length: 0, max_length: 0, aggregates })
    }

    fn update(&mut self, batch: &Batch) -> Result<()> {
        let array = &batch.columns[0];
        self.nulls += array.logical_null_count() as u64;
        self.trues += array.as_boolean_opt().map_or(0, |flags| flags.true_count() as u64);
        let views = array.as_string_view_opt().map(|it| it.views()).or(array.as_binary_view_opt().map(|it| it.views()));
        for (_, &view) in views.into_iter().flatten().enumerate().filter(|&(row, _)| array.is_valid(row)) {
            // A view starts with its value's length.
            let length = u64::from(view as u32);
            (self.total_length, self.max_length) = (self.total_length + length, self.max_length.max(length));
        }
        self.aggregates
            .iter_mut()
            .try_for_each(|(args, accumulator)| accumulator.update(&args.evaluate(batch)?, None, 1))
    }

    fn merge(&mut self, other: Self) -> Result<()> {
        self.nulls += other.nulls;
        self.trues += other.trues;
        self.total_length += other.total_length;
        self.max_length = self.max_length.max(other.max_length);
        let mut pairs = self.aggregates.iter_mut().zip(other.aggregates);
        pairs.try_for_each(|((_, own), (_, mut other))| own.merge(&other.take_states(1)?, None, 1))
    }

    fn finish(self, ty: &HiveType, rows: u64) -> Result<ColumnStatistics> {
        let results = self.aggregates.into_iter().map(|(_, mut it)| Ok(Value::from_array(&it.take_results(1)?, 0)));
        let results = results.collect::<Result<Vec<_>>>()?;
        let bound = |at: usize| results.get(at).filter(|value| !value.is_null() && survives_storage(value)).cloned();
        let (present, sized) = (rows - self.nulls, ty.is_text() || *ty == HiveType::Binary);
        Ok(ColumnStatistics {
            nulls: Some(self.nulls),
            distinct: Some(results[0].as_int().unwrap_or(0).unsigned_abs().min(present)),
            min: bound(1),
            max: bound(2),
            average_length: sized.then(|| self.total_length as f64 / present.max(1) as f64),
            max_length: sized.then_some(self.max_length),
            trues: (*ty == HiveType::Boolean).then_some(self.trues),
        })
    }
}

/// Queries are answered from these bounds, and JSON has no NaN and may miss a double by its last bit.
fn survives_storage(value: &Value) -> bool {
    serde_json::to_vec(value).and_then(|json| serde_json::from_slice::<Value>(&json)).is_ok_and(|read| read == *value)
}

/// The statistics of two sets of rows together, each given with its number of rows. What either lacks is unknown.
pub fn combined((a, a_rows): (&ColumnStatistics, u64), (b, b_rows): (&ColumnStatistics, u64)) -> ColumnStatistics {
    let sum = |a: Option<u64>, b: Option<u64>| Some(a? + b?);
    let (a_present, b_present) =
        (a.nulls.and_then(|nulls| a_rows.checked_sub(nulls)), b.nulls.and_then(|nulls| b_rows.checked_sub(nulls)));
    let bound = |a: &Option<Value>, b: &Option<Value>, pick: fn(Value, Value) -> Value| match (a_present, b_present) {
        (Some(0), _) => b.clone(),
        (_, Some(0)) => a.clone(),
        _ => Some(pick(a.clone()?, b.clone()?)),
    };
    let below = |max: &Option<Value>, min: &Option<Value>| max.is_some() && max < min;
    let total_length = |it: &ColumnStatistics, present: Option<u64>| Some(it.average_length? * present? as f64);
    let total = total_length(a, a_present).zip(total_length(b, b_present)).zip(sum(a_present, b_present));
    ColumnStatistics {
        // Values can be added up only when the two ranges do not meet.
        distinct: if below(&a.max, &b.min) || below(&b.max, &a.min) {
            sum(a.distinct, b.distinct)
        } else {
            a.distinct.max(b.distinct)
        },
        nulls: sum(a.nulls, b.nulls),
        min: bound(&a.min, &b.min, Value::min),
        max: bound(&a.max, &b.max, Value::max),
        average_length: total.map(|((a, b), present)| (a + b) / present.max(1) as f64),
        max_length: a.max_length.zip(b.max_length).map(|(a, b)| a.max(b)),
        trues: sum(a.trues, b.trues),
    }
}
