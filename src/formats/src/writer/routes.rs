//! Which file each row belongs in.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::{ArrayRef, Int32Array, StringViewArray};
use arrow::row::{RowConverter, SortField};
use common::catalog::{BucketVersion, DEFAULT_SKEW_DIRECTORY, Skew, Table};
use common::error::Kind;
use common::settings::storage::MAX_DYNAMIC_PARTITIONS;
use common::{Batch, Code, Environment, Error, Field, HiveType, Result, Value};
use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use crate::files::{partition_path, partition_text};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Route {
    pub folder: PathBuf,
    pub partition: Vec<String>,
    pub bucket: Option<u32>,
}

pub(super) struct Router {
    pub routes: Vec<Route>,
    /// By a row's key: its dynamic partition values, skew folder and bucket.
    by_key: HashMap<Box<[u8]>, usize>,
    /// Different keys may share a route, as NULL and the empty string do.
    by_route: HashMap<Route, usize>,
    partitions: HashSet<Vec<String>>,
    /// Each partition column, with its value unless the rows supply that.
    partition: Vec<(Field, Option<String>)>,
    width: usize,
    buckets: Option<Buckets>,
    skew: Option<SkewFolders>,
    env: Environment,
}

struct Buckets {
    columns: Vec<usize>,
    types: Vec<HiveType>,
    version: BucketVersion,
    count: u32,
}

/// The positions of the named columns.
fn positions(table: &Table, names: &[String]) -> Result<Vec<usize>> {
    let position = |name: &String| {
        let found = table.storage.columns.iter().position(|field| field.name.eq_ignore_ascii_case(name));
        found.ok_or_else(|| {
            Error::execution(format!("{} is laid out by {name}, which is not one of its columns", table.name))
        })
    };
    names.iter().map(position).collect()
}

fn converter(arrays: &[ArrayRef]) -> Result<RowConverter> {
    Ok(RowConverter::new(arrays.iter().map(|array| SortField::new(array.data_type().clone())).collect())?)
}

impl Router {
    pub fn new(table: &Table, partition: &[Option<String>], env: &Environment) -> Result<Self> {
        let storage = &table.storage;
        let buckets = storage.bucketing.as_ref().map(|bucketing| {
            let columns = positions(table, &bucketing.columns)?;
            let types = columns.iter().map(|&column| storage.columns[column].ty.clone()).collect();
            Ok::<_, Error>(Buckets { columns, types, version: table.bucket_version(), count: bucketing.buckets })
        });
        let skew = storage.skew.as_ref().filter(|skew| skew.stored_as_directories && !skew.columns.is_empty());
        Ok(Self {
            routes: Vec::new(),
            by_key: HashMap::new(),
            by_route: HashMap::new(),
            partitions: HashSet::new(),
            partition: table.partition_columns.iter().cloned().zip(partition.iter().cloned()).collect(),
            width: storage.columns.len(),
            buckets: buckets.transpose()?,
            skew: skew.map(|skew| SkewFolders::new(table, skew, env)).transpose()?,
            env: env.clone(),
        })
    }

    /// The batch as runs of rows with the same route.
    pub fn route(&mut self, batch: &Batch) -> Result<Vec<(usize, Range<usize>)>> {
        let mut keys = batch.columns[self.width..].to_vec();
        if let Some(skew) = &self.skew {
            keys.push(Arc::new(skew.numbers(batch)?));
        }
        if let Some(Buckets { columns, types, version, count }) = &self.buckets {
            keys.push(Arc::new(functions::bucket_numbers(
                &batch.project(columns).columns,
                types,
                *version,
                *count,
                &self.env,
            )?));
        }
        if keys.is_empty() {
            return Ok(vec![(if self.routes.is_empty() { self.add(&keys, 0)? } else { 0 }, 0..batch.rows)]);
        }
        let rows = converter(&keys)?.convert_columns(&keys)?;
        let mut runs: Vec<(usize, Range<usize>)> = Vec::new();
        for (row, key) in rows.iter().enumerate() {
            if let Some((_, run)) = runs.last_mut().filter(|_| key == rows.row(row - 1)) {
                run.end += 1;
                continue;
            }
            let route = match self.by_key.get(key.data()) {
                Some(&route) => route,
                None => {
                    let route = self.add(&keys, row)?;
                    self.by_key.insert(key.data().into(), route);
                    route
                }
            };
            runs.push((route, row..row + 1));
        }
        Ok(runs)
    }

    fn add(&mut self, keys: &[ArrayRef], row: usize) -> Result<usize> {
        let mut values = keys.iter().map(|key| Value::from_array(key, row));
        let mut next = || values.next().expect("the key has every part");
        let value = |(field, fixed): &(Field, Option<String>)| {
            fixed.clone().unwrap_or_else(|| partition_text(&next(), &field.ty, &self.env.zone))
        };
        let partition = self.partition.iter().map(value).collect_vec();
        let fields = self.partition.iter().map(|(field, _)| field.clone()).collect_vec();
        let mut folder = PathBuf::from(partition_path(&fields, &partition));
        let mut number = || next().as_int().expect("folders and buckets are numbered");
        folder.extend(self.skew.as_ref().map(|skew| &skew.folders[number() as usize]));
        let bucket = self.buckets.as_ref().map(|_| number() as u32);

        self.partitions.insert(partition.clone());
        let limit = self.env.settings.get(&MAX_DYNAMIC_PARTITIONS);
        if self.partitions.len() as i64 > limit.max(1) {
            let name = MAX_DYNAMIC_PARTITIONS.definition.name;
            let message = format!(
                "The statement tried to create more than {limit} dynamic partitions. To allow more, set {name}"
            );
            return Err(Error::new(Kind::Execution, Code::TOO_MANY_PARTITIONS, message));
        }
        Ok(*self.by_route.entry(Route { folder, partition, bucket }).or_insert_with_key(|route| {
            self.routes.push(route.clone());
            self.routes.len() - 1
        }))
    }
}

/// The folders of STORED AS DIRECTORIES: one for each listed value, and last the one for all others.
struct SkewFolders {
    folders: Vec<String>,
    columns: Vec<usize>,
    converter: RowConverter,
    by_value: HashMap<Box<[u8]>, i32>,
}

impl SkewFolders {
    fn new(table: &Table, skew: &Skew, env: &Environment) -> Result<Self> {
        let columns = positions(table, &skew.columns)?;
        let fields = columns.iter().map(|&column| table.storage.columns[column].clone()).collect_vec();
        let typed = |(index, field): (usize, &Field)| {
            let texts: StringViewArray = skew.values.iter().map(|value| value.get(index)).collect();
            let values = functions::cast_array(&(Arc::new(texts) as ArrayRef), &HiveType::String, &field.ty, env)?;
            Ok(functions::comparable(&values))
        };
        let values = fields.iter().enumerate().map(typed).collect::<Result<Vec<_>>>()?;
        let converter = converter(&values)?;
        let rows = converter.convert_columns(&values)?;
        // A listed value that is not of its column's type must not collect the NULLs.
        let listed = (0..rows.num_rows()).filter(|&row| values.iter().all(|array| array.is_valid(row)));
        let by_value = listed.rev().map(|row| (rows.row(row).data().into(), row as i32)).collect();
        let others = fields.iter().map(|_| DEFAULT_SKEW_DIRECTORY).join("/");
        let folders = skew.values.iter().map(|value| partition_path(&fields, value)).chain([others]).collect();
        Ok(Self { folders, columns, converter, by_value })
    }

    fn numbers(&self, batch: &Batch) -> Result<Int32Array> {
        let values = self.columns.iter().map(|&column| functions::comparable(&batch.columns[column])).collect_vec();
        let others = self.folders.len() as i32 - 1;
        let rows = self.converter.convert_columns(&values)?;
        Ok(rows.iter().map(|row| self.by_value.get(row.data()).copied().unwrap_or(others)).collect())
    }
}
