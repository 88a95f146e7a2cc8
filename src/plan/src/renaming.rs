//! Giving columns new ids, as a second copy of a plan needs.

use std::collections::HashMap;

use common::HiveType;

use crate::{Column, ColumnId, ColumnIds, Expr, ExprKind, Plan, Values};

impl Plan {
    /// The columns that this operator itself lists, not those that it passes on unnamed.
    pub fn listed_columns(&mut self) -> Vec<&mut Column> {
        match self {
            Self::Scan(scan) => scan.columns.iter_mut().map(|it| &mut it.column).collect(),
            Self::Values(Values { columns, .. }) | Self::Union { columns, .. } | Self::Expand { columns, .. } => {
                columns.iter_mut().collect()
            }
            Self::Shared { columns, .. } => columns.iter_mut().map(|(column, _)| column).collect(),
            Self::Select { projections, .. } => projections.iter_mut().map(|it| &mut it.column).collect(),
            Self::Script { script, .. } => script.columns.iter_mut().collect(),
            Self::GroupBy(group) => (group.keys.iter_mut().map(|key| &mut key.column))
                .chain(group.grouping_sets.iter_mut().map(|sets| &mut sets.id))
                .chain(group.aggregates.iter_mut().map(|it| &mut it.column))
                .collect(),
            Self::Window { windowing, .. } => windowing.functions.iter_mut().map(|it| &mut it.column).collect(),
            Self::LateralView { generator, .. } => generator.columns.iter_mut().collect(),
            Self::Filter { .. } | Self::Join(_) | Self::Sort { .. } | Self::Distribute { .. } | Self::Limit { .. } => {
                Vec::new()
            }
        }
    }
}

/// Old ids and the ids that replace them.
#[derive(Default)]
pub struct Renaming(HashMap<ColumnId, ColumnId>);

impl Renaming {
    /// Gives new ids to all the columns that `plan` makes.
    pub fn refresh(&mut self, plan: &mut Plan, ids: &mut ColumnIds) {
        plan.inputs_mut().into_iter().for_each(|input| self.refresh(input, ids));
        for column in plan.listed_columns() {
            column.id = *self.0.entry(column.id).or_insert_with(|| ids.column("", HiveType::Void).id);
        }
        self.apply_to_reads(plan);
    }

    pub fn insert(&mut self, old: ColumnId, new: ColumnId) {
        self.0.insert(old, new);
    }

    /// Renames `old`, and whatever was renamed to it.
    pub fn redirect(&mut self, old: ColumnId, new: ColumnId) {
        self.0.values_mut().filter(|id| **id == old).for_each(|id| *id = new);
        self.insert(old, new);
    }

    pub fn get(&self, id: ColumnId) -> ColumnId {
        self.0.get(&id).copied().unwrap_or(id)
    }

    pub fn apply(&self, expr: &mut Expr) {
        expr.rewrite(&mut |part| {
            if let ExprKind::Column(id) = &mut part.kind {
                *id = self.get(*id);
            }
        });
    }

    /// Renames the columns that this operator reads from its inputs.
    pub fn apply_to_reads(&self, plan: &mut Plan) {
        if self.0.is_empty() {
            return;
        }
        plan.exprs_mut().into_iter().for_each(|expr| self.apply(expr));
        if let Plan::Union { inputs, .. } = plan {
            inputs.iter_mut().flat_map(|(_, ids)| ids).for_each(|id| *id = self.get(*id));
        }
    }
}
