//! Reads only the directories of a table STORED AS DIRECTORIES that can hold a matching row (Hive's
//! ListBucketingPruner). The filter stays.

use std::path::Path;

use common::catalog::{DEFAULT_SKEW_DIRECTORY, DataFile};
use common::settings::optimizer as settings;
use common::{Environment, HiveType, Value};
use itertools::Itertools;
use plan::{Expr, Plan, ScanFolder};

use super::prune_partitions::retain_files;
use super::{Rewrite, Transform};
use crate::Warehouse;
use crate::context::{Context, Rule};
use crate::facts::{allowed_values, conjuncts, data_column, hashes_by_value};

const RULE: Rule = Rule::optional("ListBucketingPruner", &settings::PRUNE_SKEW_DIRECTORIES);
pub const TRANSFORM: Transform = Transform { rule: RULE, rewrite: Rewrite::Operators(apply) };

/// A skew column that the filter limits to some values.
struct Limited<'a> {
    position: usize,
    ty: HiveType,
    values: Vec<&'a Value>,
}

fn apply(plan: &mut Plan, context: &mut Context) -> bool {
    let Plan::Filter { input, predicate } = plan else { return false };
    let Plan::Scan(scan) = &mut **input else { return false };
    let table = scan.table.clone();
    let Some(skew) = table.storage.skew.as_ref().filter(|it| it.stored_as_directories && scan.sample.is_none()) else {
        return false;
    };
    let limited = skew.columns.iter().enumerate().filter_map(|(position, name)| {
        let column = data_column(scan, name).filter(|column| hashes_by_value(&column.ty))?;
        let (_, values) = conjuncts(predicate).iter().filter_map(allowed_values).find(|(id, _)| *id == column.id)?;
        Some(Limited { position, ty: column.ty.clone(), values })
    });
    let (limited, warehouse, env) = (limited.collect_vec(), context.warehouse, context.env);
    if limited.is_empty() {
        return false;
    }
    let (before, after) = retain_files(scan, context, |folder| {
        let is_laid_out = folder.contents.as_ref().is_some_and(|contents| contents.skew_directories);
        let same_columns = folder.storage.skew.as_ref().is_some_and(|own| own.columns == skew.columns);
        if is_laid_out && same_columns && folder.storage.columns == table.storage.columns {
            prune(folder, &limited, warehouse, env);
        }
    });
    if after < before {
        context.fired(RULE, format_args!("{} reads {after} of {before} files", scan.alias));
    }
    after < before
}

fn prune(folder: &mut ScanFolder, limited: &[Limited], warehouse: &dyn Warehouse, env: &Environment) {
    let Some(skew) = &folder.storage.skew else { return };
    let typed = |entry: &[String], it: &Limited| skewed_value(&entry[it.position], &it.ty, env);
    let (wanted, unwanted): (Vec<_>, Vec<_>) = (skew.values.iter())
        .partition(|entry| limited.iter().all(|it| typed(entry, it).is_none_or(|value| it.values.contains(&&value))));
    let is_in =
        |file: &DataFile, directory: &str| file.path.parent().is_some_and(|it| it.ends_with(Path::new(directory)));
    let directory = |entry: &&Vec<String>| warehouse.skew_directory(&skew.columns, entry);
    let mut skipped = unwanted.iter().map(directory).collect_vec();

    // The default directory holds every value without a directory of its own.
    let listed =
        wanted.iter().filter_map(|entry| limited.iter().map(|it| typed(entry, it)).collect::<Option<Vec<_>>>());
    let asked_for = limited.iter().map(|it| it.values.iter().unique().count()).fold(1, usize::saturating_mul);
    if limited.len() == skew.columns.len() && listed.unique().count() == asked_for {
        skipped.push(DEFAULT_SKEW_DIRECTORY.to_owned());
    }
    folder.files.retain(|file| !skipped.iter().any(|directory| is_in(file, directory)));
}

/// A value that SKEWED BY lists, in its column's type.
pub fn skewed_value(text: &str, ty: &HiveType, env: &Environment) -> Option<Value> {
    let value = functions::constant(&functions::cast(Expr::string(text), ty).ok()?, env).ok()?;
    (!value.is_null()).then_some(value)
}
