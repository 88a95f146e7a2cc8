//! Reads only the bucket files that can hold a matching row: for equalities on all bucket columns (Hive's
//! FixedBucketPruningOptimizer), and for TABLESAMPLE on them (its SamplePruner). The filter stays.

use common::Value;
use common::settings::optimizer as settings;
use itertools::Itertools;
use plan::{Column, Expr, Plan, Scan};

use super::prune_partitions::retain_files;
use super::{Rewrite, Transform};
use crate::context::{Context, Rule};
use crate::facts::{allowed_values, conjuncts, data_column, distrust, greatest_common_divisor, hashes_by_value};

const RULE: Rule = Rule::optional("BucketPruner", &settings::PRUNE_BUCKETS);
pub const TRANSFORM: Transform = Transform { rule: RULE, rewrite: Rewrite::Operators(apply) };

const MOST_COMBINATIONS: usize = 10_000;

/// The buckets whose number leaves one of `remainders` when divided by `modulus`.
struct Wanted {
    modulus: u32,
    remainders: Vec<i32>,
}

fn apply(plan: &mut Plan, context: &mut Context) -> bool {
    let Plan::Filter { input, predicate } = plan else { return false };
    let Plan::Scan(scan) = &mut **input else { return false };
    let Some(Wanted { modulus, remainders }) = wanted(scan, conjuncts(predicate), context) else { return false };
    let (table, warehouse, mut doubt) = (scan.table.clone(), context.warehouse, None);
    let (before, after) = retain_files(scan, context, |folder| match distrust(&table, folder) {
        Some(why) => doubt = Some(why),
        None => folder.files.retain(|file| {
            warehouse.bucket_of(file).is_none_or(|bucket| remainders.contains(&((bucket % modulus) as i32)))
        }),
    });
    if after < before {
        context.fired(RULE, format_args!("{} reads {after} of {before} files", scan.alias));
    } else if let Some(why) = doubt {
        context.declined(RULE, format_args!("{} {why}", scan.alias));
    }
    after < before
}

fn wanted(scan: &Scan, terms: &[Expr], context: &Context) -> Option<Wanted> {
    let bucketing = scan.table.storage.bucketing.as_ref().filter(|_| scan.sample.is_none())?;
    let columns: Vec<&Column> = bucketing.columns.iter().map(|name| data_column(scan, name)).collect::<Option<_>>()?;
    if !columns.iter().all(|column| hashes_by_value(&column.ty)) {
        return None;
    }
    let sampled = || terms.iter().find_map(|term| by_sample(term, scan, &columns, bucketing.buckets));
    by_values(terms, scan, &columns, bucketing.buckets, context).or_else(sampled)
}

fn by_values(terms: &[Expr], scan: &Scan, columns: &[&Column], buckets: u32, context: &Context) -> Option<Wanted> {
    let values_of = |column: &&Column| terms.iter().filter_map(allowed_values).find(|(id, _)| *id == column.id);
    let values: Vec<Vec<&Value>> = columns.iter().map(|column| Some(values_of(column)?.1)).collect::<Option<_>>()?;
    values.iter().try_fold(1, |all: usize, it| all.checked_mul(it.len())).filter(|&all| all <= MOST_COMBINATIONS)?;
    let combinations = values.into_iter().multi_cartesian_product().collect_vec();
    let types = columns.iter().map(|column| column.ty.clone()).collect_vec();
    let array = |(position, ty)| {
        Value::to_array(ty, &combinations.iter().map(|values: &Vec<&Value>| values[position]).collect_vec())
    };
    let arrays = types.iter().enumerate().map(array).collect_vec();
    let numbers = functions::bucket_numbers(&arrays, &types, scan.table.bucket_version(), buckets, context.env).ok()?;
    Some(Wanted { modulus: buckets, remainders: numbers.values().to_vec() })
}

/// A row's bucket and its place in the sample are remainders of the same hash, so they agree modulo any common divisor.
fn by_sample(term: &Expr, scan: &Scan, columns: &[&Column], buckets: u32) -> Option<Wanted> {
    let ("=", [number, chosen]) = term.as_call()? else { return None };
    let ("bucket_number", [_, out_of, ..]) = number.as_call()? else { return None };
    let out_of = u32::try_from(out_of.as_literal()?.as_int()?).ok()?;
    let columns = columns.iter().map(|column| column.expr()).collect();
    if *number != functions::bucket_number(columns, scan.table.bucket_version(), out_of) {
        return None;
    }
    let modulus = greatest_common_divisor(buckets, out_of);
    Some(Wanted { modulus, remainders: vec![(chosen.as_literal()?.as_int()? % i64::from(modulus)) as i32] })
}
