//! Whether two plans are the same but for the ids and names of their columns.

use std::collections::HashMap;
use std::sync::Arc;

use plan::{ColumnId, Plan, Scan, ScanFolder};

use super::{Renaming, for_each_operator};

type Folders = Option<Arc<Vec<ScanFolder>>>;

/// A plan without names, and with its columns numbered in the order in which they appear.
pub struct Canonical {
    plan: Plan,
    /// Of each scan; apart from the plan, because they are mostly the very same list.
    folders: Vec<Folders>,
    /// The id that each number stands for.
    ids: Vec<ColumnId>,
}

impl Canonical {
    pub fn of(plan: &Plan) -> Self {
        let (mut plan, mut folders, mut ids) = (plan.clone(), Vec::new(), Vec::new());
        let (mut numbers, mut renaming) = (HashMap::new(), Renaming::default());
        for_each_operator(&mut plan, &mut |operator| {
            for column in operator.listed_columns() {
                let number = *numbers.entry(column.id).or_insert_with(|| {
                    ids.push(column.id);
                    ColumnId(ids.len() as u32)
                });
                renaming.insert(column.id, number);
                (column.id, column.name) = (number, String::new());
            }
            renaming.apply_to_reads(operator);
            if let Plan::Scan(scan) = operator {
                scan.alias.clear();
                folders.push(scan.folders.take());
            }
        });
        Self { plan, folders, ids }
    }

    /// From this plan's columns to those of an equal plan.
    pub fn renaming_to(&self, other: &Self) -> Renaming {
        let mut renaming = Renaming::default();
        self.ids.iter().zip(&other.ids).for_each(|(own, other)| renaming.insert(*own, *other));
        renaming
    }
}

impl PartialEq for Canonical {
    fn eq(&self, other: &Self) -> bool {
        self.plan == other.plan && self.folders.iter().zip(&other.folders).all(|(a, b)| same_folders(a, b))
    }
}

pub fn read_the_same_files(a: &Scan, b: &Scan) -> bool {
    a.table == b.table && same_folders(&a.folders, &b.folders)
}

fn same_folders(a: &Folders, b: &Folders) -> bool {
    a.as_ref().map(Arc::as_ptr) == b.as_ref().map(Arc::as_ptr) || a == b
}
