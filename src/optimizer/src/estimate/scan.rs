//! What a scan yields, from the catalog's statistics or from some of its files.

use std::sync::Arc;

use common::catalog::{ColumnStatistics, Table};
use common::{HiveType, Value};
use itertools::Itertools;
use plan::{ColumnSource, FileSummary, Sample, Scan, ScanFolder};

use super::{ColumnEstimate, Estimator, Relation, position, width};
use crate::facts::folders;

/// The most files of one scan that are asked about themselves.
const SAMPLED_FILES: usize = 16;
/// The longest string that needs no room beside its 16-byte view.
const INLINE_TEXT: f64 = 12.0;

/// What was learned of one scan's files.
pub struct Sampled {
    folders: Arc<Vec<ScanFolder>>,
    rows: f64,
    summaries: Vec<Arc<FileSummary>>,
}

impl Estimator<'_> {
    pub(super) fn scan(&self, scan: &Scan) -> Relation {
        let Some(listed) = &scan.folders else { return Relation::default() };
        let mut tables = self.tables.borrow_mut();
        let known = tables.iter().position(|it| Arc::ptr_eq(&it.folders, listed)).unwrap_or_else(|| {
            tables.push(self.sample(&scan.table, listed));
            tables.len() - 1
        });
        let sampled = &tables[known];
        let columns = scan.columns.iter().map(|it| {
            let estimate = match it.source {
                ColumnSource::Data(position) => sampled.data_column(&scan.table, position),
                ColumnSource::Partition(position) => partition_column(listed, position, &it.column.ty),
                ColumnSource::FileName => ColumnEstimate::new(&it.column.ty, listed.len() as f64),
                ColumnSource::BlockOffset => ColumnEstimate::new(&it.column.ty, sampled.rows),
            };
            (it.column.id, ColumnEstimate { origin: Some((scan.columns[0].column.id, sampled.rows)), ..estimate })
        });
        let whole = Relation { rows: sampled.rows, columns: columns.collect() };
        match scan.sample {
            Some(Sample::Rows(rows)) => whole.limited(rows.saturating_mul(folders(scan).len() as u64)),
            Some(Sample::Percent(percent)) => whole.with_rows(sampled.rows * percent / 100.0),
            Some(Sample::Bytes(_)) | None => whole,
        }
    }

    fn sample(&self, table: &Table, folders: &Arc<Vec<ScanFolder>>) -> Sampled {
        let files = folders.iter().flat_map(|folder| folder.files.iter().map(move |file| (folder, file)));
        let files = files.filter(|(_, file)| file.identity.bytes > 0).collect_vec();
        let count = files.len().min(SAMPLED_FILES);
        let (mut summaries, mut sampled_bytes) = (Vec::new(), 0);
        // The first and the last are among them, since files are often in the order of a key.
        for (folder, file) in (0..count).map(|i| files[i * (files.len() - 1) / (count - 1).max(1)]) {
            // An unreadable file is the scan's to report.
            if let Ok(Some(summary)) = self.warehouse.summary(table, folder, file) {
                sampled_bytes += file.identity.bytes;
                summaries.push(summary);
            }
        }
        let rows_per_byte = match summaries.iter().map(|it| it.rows).sum::<u64>() {
            0 => 2.0 / table.storage.columns.iter().map(|column| width(&column.ty)).sum::<f64>().max(2.0),
            rows => rows as f64 / sampled_bytes as f64,
        };
        let rows_of = |folder: &ScanFolder| match folder.contents.as_ref().and_then(|it| it.declared_rows.or(it.rows)) {
            Some(rows) => rows as f64,
            None => folder.files.iter().map(|file| file.identity.bytes as f64).sum::<f64>() * rows_per_byte,
        };
        Sampled { folders: folders.clone(), rows: folders.iter().map(rows_of).sum::<f64>().round(), summaries }
    }
}

impl Sampled {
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
    let extrapolate = |&(part_rows, part): &(f64, &ColumnStatistics)| {
        let distinct = part.distinct? as f64;
        // Values that repeat within a part mostly recur in the others, unless the parts cover different ranges.
        let by_rarity = (rows / part_rows).max(1.0).powf((distinct / part_rows).min(1.0).powi(2));
        let by_range =
            range.zip(range_of(part)).map_or(1.0, |(all, own)| (all.1 - all.0 + 1.0) / (own.1 - own.0 + 1.0));
        Some(distinct * by_rarity.max(by_range.min(rows / part_rows)))
    };
    let counted = parts.iter().filter_map(extrapolate).sorted_by(f64::total_cmp).collect_vec();
    let distinct = counted.get(counted.len() / 2).copied().or(possible).unwrap_or(rows.powf(0.75));
    let sampled_rows = parts.iter().map(|(rows, _)| rows).sum::<f64>().max(1.0);
    let length = parts.iter().find_map(|(_, part)| part.average_length).filter(|_| ty.is_text());
    ColumnEstimate {
        range,
        null_share: (parts.iter().filter_map(|(_, part)| part.nulls).sum::<u64>() as f64 / sampled_rows).min(1.0),
        width: length.map_or_else(|| width(ty), |length| if length > INLINE_TEXT { 16.0 + length } else { 16.0 }),
        ..ColumnEstimate::new(ty, distinct.min(possible.unwrap_or(rows)).min(rows))
    }
}

fn partition_column(folders: &[ScanFolder], index: usize, ty: &HiveType) -> ColumnEstimate {
    let values: Vec<&Value> = folders.iter().map(|folder| &folder.partition_values[index]).unique().collect();
    let range = values.iter().filter_map(|value| position(value, ty)).minmax().into_option();
    ColumnEstimate { range, ..ColumnEstimate::new(ty, values.len() as f64) }
}
