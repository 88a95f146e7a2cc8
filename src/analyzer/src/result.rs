//! The names that a client sees in a result.

use std::collections::HashMap;

use common::Result;
use common::settings::language::UNIQUE_COLUMN_NAMES;
use common::settings::optimizer::FETCH_CONVERSION;
use itertools::Itertools;
use plan::{Column, Output, Plan, Projection, Target};

use crate::analyzer::Analyzer;
use crate::plans;
use crate::scope::{Entry, Relation};
use crate::storage::fold_member_case;

impl Analyzer<'_> {
    pub fn client_output(&mut self, Relation { plan, mut scope }: Relation) -> Result<Output> {
        if self.env.settings.get(&UNIQUE_COLUMN_NAMES) {
            make_names_unique(&mut scope.entries);
        }
        let may_fetch = self.env.settings.get(&FETCH_CONVERSION) != "none";
        let mut folded = Vec::new();
        for Entry { column, .. } in &mut scope.entries {
            let mut ty = column.ty.clone();
            fold_member_case(&mut ty);
            if ty != column.ty && !(may_fetch && is_fetched(column, &plan)) {
                let expr = functions::cast(column.expr(), &ty)?;
                *column = self.column(&column.name, &ty);
                folded.push(Projection { column: column.clone(), expr });
            }
        }
        Ok(Relation { plan: plans::extend(plan, folded), scope }.into_output(Target::Client))
    }
}

/// As Hive does: `t.c` for a column of a star or where `c` would repeat, and failing that `c_1`.
fn make_names_unique(entries: &mut [Entry]) {
    let uses = entries.iter().map(|entry| entry.column.name.clone()).counts();
    let mut taken = HashMap::new();
    for Entry { table, qualifier, column, .. } in entries {
        if let Some(table) = table.as_ref().or(qualifier.as_ref().filter(|_| uses[&column.name] > 1)) {
            column.name = format!("{table}.{}", column.name);
        }
        while let Some(repeats) = taken.get_mut(&column.name) {
            *repeats += 1;
            column.name = format!("{}_{repeats}", column.name);
        }
        taken.insert(column.name.clone(), 0);
    }
}

/// Whether the column comes straight from a table. Only then does Hive show a struct's members in their own case.
fn is_fetched(column: &Column, plan: &Plan) -> bool {
    match plan {
        Plan::Scan(scan) => scan.columns.iter().any(|it| it.column.id == column.id),
        Plan::Filter { input, .. } | Plan::Select { input, .. } | Plan::Limit { input, .. } => {
            is_fetched(column, input)
        }
        _ => false,
    }
}
