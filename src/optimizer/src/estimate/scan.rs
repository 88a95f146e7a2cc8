//! What a scan yields, from the catalog's statistics or from some of its files.

use std::collections::HashMap;
use std::sync::Arc;

use common::catalog::{ColumnStatistics, Table};
use common::{HiveType, Value};
use itertools::Itertools;
use plan::{ColumnSource, FileSummary, Sample, Scan, ScanColumn, ScanFolder};

use super::{ColumnEstimate, Estimator, Relation, position, width};
use crate::facts::folders;

/// The most files of one scan that are asked about themselves.
const SAMPLED_FILES: usize = 16;
/// A sample of only NULLs does not show that there are no values.
const MOST_NULLS: f64 = 0.9;
/// The longest string that needs no room beside its 16-byte view.
const INLINE_TEXT: f64 = 12.0;

/// What was learned of one scan's files.
pub struct Sampled {
    folders: Arc<Vec<ScanFolder>>,
    rows: f64,
    summaries: Vec<Arc<FileSummary>>,
    columns: HashMap<ColumnSource, ColumnEstimate>,
}

impl Estimator<'_> {
    pub(super) fn scan(&self, scan: &Scan) -> Relation {
        let Some(listed) = &scan.folders else { return Relation::default() };
        let mut tables = self.tables.borrow_mut();
        let known = tables.iter().position(|it| Arc::ptr_eq(&it.folders, listed)).unwrap_or_else(|| {
            tables.push(self.sample(&scan.table, listed));
            tables.len() - 1
        });
        let sampled = &mut tables[known];
        let origin = scan.columns.first().map(|first| (first.column.id, sampled.rows));
        let columns =
            scan.columns.iter().map(|it| (it.column.id, ColumnEstimate { origin, ..sampled.column(&scan.table, it) }));
        let whole = Relation { columns: columns.collect(), rows: sampled.rows };
        match scan.sample {
            Some(Sample::Rows(rows)) => whole.limited(rows.saturating_mul(folders(scan).len() as u64)),
            Some(Sample::Percent(percent)) => whole.with_rows(sampled.rows * percent / 100.0),
            Some(Sample::Bytes(_)) | None => whole,
        }
    }

    fn sample(&self, table: &Table, folders: &Arc<Vec<ScanFolder>>) -> Sampled {
        let files = folders.iter().flat_map(|folder| folder.files.iter().map(move |file| (folder, file)));
        let files = files.filter(|(_, file)| file.identity.bytes > 0).collect_vec();
        let ends = files.iter().scan(0, |end, (_, file)| {
            *end += file.identity.bytes;
            Some(*end)
        });
        let ends = ends.collect_vec();
        // Each file that is asked, and how many bytes it stands for. Among many, they are evenly spaced by bytes.
        let asked = match ends.last() {
            Some(&total) if files.len() > SAMPLED_FILES => (0..SAMPLED_FILES as u64)
                .map(|i| ends.partition_point(|&end| end < total / (SAMPLED_FILES as u64 - 1) * i))
                .dedup_with_count()
                .map(|(count, index)| (files[index], count as f64))
                .collect_vec(),
            _ => files.iter().map(|&(folder, file)| ((folder, file), file.identity.bytes as f64)).collect(),
        };
        let (mut summaries, mut weighted_density, mut weights) = (Vec::new(), 0.0, 0.0);
        for ((folder, file), weight) in asked {
            // An unreadable file is the scan's to report.
            if let Ok(Some(summary)) = self.warehouse.summary(table, folder, file) {
                weighted_density += weight * summary.rows as f64 / file.identity.bytes as f64;
                weights += weight;
                summaries.push(summary);
            }
        }
        let rows_per_byte = match weighted_density > 0.0 {
            true => weighted_density / weights,
            false => 2.0 / table.storage.columns.iter().map(|column| width(&column.ty)).sum::<f64>().max(2.0),
        };
        let rows_of = |folder: &ScanFolder| match folder.contents.as_ref().and_then(|it| it.declared_rows.or(it.rows)) {
            Some(rows) => rows as f64,
            None => folder.files.iter().map(|file| file.identity.bytes as f64).sum::<f64>() * rows_per_byte,
        };
        Sampled {
            folders: folders.clone(),
            rows: folders.iter().map(rows_of).sum::<f64>().round(),
            summaries,
            columns: HashMap::new(),
        }
    }
}

impl Sampled {
    fn column(&mut self, table: &Table, ScanColumn { column, source }: &ScanColumn) -> ColumnEstimate {
        let estimate = self.columns.get(source).copied().unwrap_or_else(|| match *source {
            ColumnSource::Data(position) => self.data_column(table, position),
            ColumnSource::Partition(position) => partition_column(&self.folders, position, &column.ty),
            ColumnSource::FileName => ColumnEstimate::new(&column.ty, self.folders.len() as f64),
            ColumnSource::BlockOffset => ColumnEstimate::new(&column.ty, self.rows),
        });
        *self.columns.entry(*source).or_insert(estimate)
    }

    fn data_column(&self, table: &Table, position: usize) -> ColumnEstimate {
        let field = &table.storage.columns[position];
        let analyzed = self.folders.iter().map(|folder| {
            let contents = folder.contents.as_ref()?;
            Some((contents.rows? as f64, contents.columns.get(&field.name)?))
        });
        let parts = analyzed.collect::<Option<Vec<_>>>().unwrap_or_else(|| {
            self.summaries.iter().filter_map(|it| Some((it.rows as f64, it.columns.get(position)?))).collect()
        });
        combine(&parts.into_iter().filter(|(rows, _)| *rows > 0.0).collect_vec(), self.rows, &field.ty)
    }
}

/// The column of `rows` rows, from the statistics of some parts of them and the numbers of those parts' rows.
fn combine(parts: &[(f64, &ColumnStatistics)], rows: f64, ty: &HiveType) -> ColumnEstimate {
    let range_of = |part: &ColumnStatistics| position(part.min.as_ref()?, ty).zip(position(part.max.as_ref()?, ty));
    let range = parts.iter().filter_map(|(_, part)| range_of(part)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let possible = match (range, ty) {
        (Some((min, max)), HiveType::Decimal(_, scale)) => Some((max - min) * 10f64.powi((*scale).into()) + 1.0),
        (Some((min, max)), _) if ty.is_integer() || *ty == HiveType::Date => Some(max - min + 1.0),
        _ => None,
    };
    let distinct = distinct_values(parts, rows).or(possible).unwrap_or(rows.powf(0.75));
    let null_shares = parts.iter().filter_map(|(rows, part)| Some(part.nulls? as f64 / rows));
    let null_shares = null_shares.sorted_by(f64::total_cmp).collect_vec();
    let length = parts.iter().find_map(|(_, part)| part.average_length).filter(|_| ty.is_text());
    ColumnEstimate {
        range,
        null_share: null_shares.get(null_shares.len() / 2).map_or(0.0, |share| share.min(MOST_NULLS)),
        width: length.map_or_else(|| width(ty), |length| if length > INLINE_TEXT { 16.0 + length } else { 16.0 }),
        ..ColumnEstimate::new(ty, distinct.min(possible.unwrap_or(rows)).min(rows))
    }
}

/// The parts' values may be the same ones or all different. Their least and greatest values tell which: a part that
/// holds a tenth of all values holds the very least one time in ten.
fn distinct_values(parts: &[(f64, &ColumnStatistics)], rows: f64) -> Option<f64> {
    let counted = parts.iter().filter_map(|(rows, part)| Some((*rows, part.distinct? as f64))).collect_vec();
    let most = counted.iter().map(|(_, distinct)| *distinct).reduce(f64::max)?;
    let (counted_rows, sum) = counted.iter().fold((0.0, 0.0), |all, part| (all.0 + part.0, all.1 + part.1));
    let (average, all_different) = (sum / counted.len() as f64, sum * rows / counted_rows);
    let bounds = parts.iter().filter_map(|(_, part)| part.min.as_ref().zip(part.max.as_ref())).collect_vec();
    let estimate = if bounds.len() > 1 {
        let holders = bounds.iter().min_set_by_key(|it| it.0).len() + bounds.iter().max_set_by_key(|it| it.1).len();
        average * (2 * bounds.len() - 2) as f64 / (holders as f64 - 2.0).max(f64::EPSILON)
    } else {
        // Without bounds: values that repeat within a part mostly recur in the others.
        average * (all_different / average.max(1.0)).powf((sum / counted_rows).min(1.0).powi(2))
    };
    Some(estimate.min(all_different).max(most))
}

fn partition_column(folders: &[ScanFolder], index: usize, ty: &HiveType) -> ColumnEstimate {
    let values: Vec<&Value> = folders.iter().map(|folder| &folder.partition_values[index]).unique().collect();
    let range = values.iter().filter_map(|value| position(value, ty)).minmax().into_option();
    ColumnEstimate { range, ..ColumnEstimate::new(ty, values.len() as f64) }
}
