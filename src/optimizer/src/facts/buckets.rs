//! What is certain about how a scan's rows lie in bucket files.

use common::HiveType;
use common::catalog::{BucketVersion, Bucketing, Table};
use itertools::Itertools;
use plan::{Column, ColumnSource, Scan, ScanFolder};

#[derive(Clone, Debug)]
pub struct Buckets {
    pub count: u32,
    pub version: BucketVersion,
    pub columns: Vec<Column>,
    /// The leading columns that every file is sorted by, and whether descending.
    pub sorted_by: Vec<(Column, bool)>,
    /// Whether each bucket is a single file, so that the whole bucket is in that order.
    pub one_file_each: bool,
}

/// The scan's buckets, or why they cannot be relied on; `None` if its table declares none.
pub fn buckets(scan: &Scan) -> Option<Result<Buckets, String>> {
    scan.table.storage.bucketing.as_ref().map(|bucketing| verify(scan, bucketing))
}

fn verify(scan: &Scan, bucketing: &Bucketing) -> Result<Buckets, String> {
    let alias = &scan.alias;
    let folders = folders(scan).iter().filter(|folder| !folder.files.is_empty()).collect_vec();
    if scan.sample.is_some() {
        return Err(format!("{alias} is sampled"));
    }
    if let Some(why) = folders.iter().find_map(|folder| distrust(&scan.table, folder)) {
        return Err(format!("{alias} {why}"));
    }
    let columns: Option<Vec<_>> = bucketing.columns.iter().map(|name| data_column(scan, name).cloned()).collect();
    let columns = columns.ok_or_else(|| format!("the query does not use the bucket columns of {alias}"))?;
    if let Some(column) = columns.iter().find(|column| !hashes_by_value(&column.ty)) {
        return Err(format!("{alias} is bucketed by a {} column", column.ty));
    }
    let sorted_by =
        bucketing.sorted_by.iter().map_while(|it| Some((data_column(scan, &it.name)?.clone(), it.descending)));
    let files: usize = folders.iter().map(|folder| folder.files.len()).sum();
    let first_copies_only = folders.iter().flat_map(|folder| &folder.files).map(leading_digits).all_unique();
    Ok(Buckets {
        count: bucketing.buckets,
        version: scan.table.bucket_version(),
        columns,
        sorted_by: sorted_by.collect(),
        one_file_each: files <= bucketing.buckets as usize && first_copies_only,
    })
}

fn leading_digits(file: &common::catalog::DataFile) -> Option<&str> {
    file.path.file_name()?.to_str()?.split('_').next()
}

/// Why the folder's files may not be the buckets that the table declares.
pub fn distrust(table: &Table, folder: &ScanFolder) -> Option<&'static str> {
    if folder.storage.bucketing != table.storage.bucketing || folder.storage.columns != table.storage.columns {
        Some("has a partition with other buckets or columns than the table's")
    } else if !folder.contents.as_ref().is_some_and(|contents| contents.bucketed) {
        Some("has files that were not written as buckets by this server")
    } else {
        None
    }
}

/// Whether equal values are always in the same bucket. -0.0 and 0.0 are not, nor timestamps from two time zones.
pub fn hashes_by_value(ty: &HiveType) -> bool {
    ty.is_integer() || ty.is_text() || matches!(ty, HiveType::Boolean | HiveType::Date)
}

pub fn folders(scan: &Scan) -> &[ScanFolder] {
    scan.folders.as_deref().map_or(&[], Vec::as_slice)
}

/// The scan's column for a column of the table's files, if the query reads it.
pub fn data_column<'a>(scan: &'a Scan, name: &str) -> Option<&'a Column> {
    let position = scan.table.storage.columns.iter().position(|column| column.name.eq_ignore_ascii_case(name))?;
    scan.columns.iter().find(|it| it.source == ColumnSource::Data(position)).map(|it| &it.column)
}

pub fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
