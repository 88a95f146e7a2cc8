//! Sets of columns, and giving a plan's columns new ids.

use std::collections::HashMap;

use plan::{Column, ColumnId, Expr, ExprKind, Plan, Values};

use crate::context::Context;

/// A bit for each id; the ids of a statement are small and dense.
#[derive(Clone, Debug, Default)]
pub struct ColumnSet(Vec<u64>);

impl ColumnSet {
    /// The columns that these expressions read.
    pub fn read_by<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Self {
        Self::default().with_read_by(exprs)
    }

    /// The columns that the plan yields.
    pub fn of(plan: &Plan) -> Self {
        let mut set = Self::default();
        for_each_output(plan, &mut |column| set.insert(column.id));
        set
    }

    pub fn with_read_by<'a>(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> Self {
        let mut set = self.clone();
        for expr in exprs {
            expr.any(&mut |part| {
                set.extend(part.as_column());
                false
            });
        }
        set
    }

    pub fn insert(&mut self, ColumnId(id): ColumnId) {
        let word = id as usize / 64;
        if word >= self.0.len() {
            self.0.resize(word + 1, 0);
        }
        self.0[word] |= 1 << (id % 64);
    }

    pub fn contains(&self, ColumnId(id): ColumnId) -> bool {
        self.0.get(id as usize / 64).is_some_and(|word| word >> (id % 64) & 1 == 1)
    }

    /// Whether the expression reads no other columns than these.
    pub fn covers(&self, expr: &Expr) -> bool {
        !expr.any(&mut |part| part.as_column().is_some_and(|id| !self.contains(id)))
    }

    /// Whether the expression reads any of these columns.
    pub fn touches(&self, expr: &Expr) -> bool {
        expr.any(&mut |part| part.as_column().is_some_and(|id| self.contains(id)))
    }

    pub fn intersects(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).any(|(a, b)| a & b != 0)
    }

    pub fn intersection(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| a & b).collect())
    }

    pub fn union(mut self, other: &Self) -> Self {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(a, b)| *a |= b);
        self
    }
}

impl Extend<ColumnId> for ColumnSet {
    fn extend<I: IntoIterator<Item = ColumnId>>(&mut self, ids: I) {
        ids.into_iter().for_each(|id| self.insert(id));
    }
}

impl FromIterator<ColumnId> for ColumnSet {
    fn from_iter<I: IntoIterator<Item = ColumnId>>(ids: I) -> Self {
        let mut set = Self::default();
        set.extend(ids);
        set
    }
}

/// Visits [`Plan::columns`] without copying them.
fn for_each_output(plan: &Plan, visit: &mut dyn FnMut(&Column)) {
    match plan {
        Plan::Scan(scan) => scan.columns.iter().for_each(|it| visit(&it.column)),
        Plan::Values(Values { columns, .. }) | Plan::Union { columns, .. } | Plan::Expand { columns, .. } => {
            columns.iter().for_each(visit);
        }
        Plan::Shared { columns, .. } => columns.iter().for_each(|(column, _)| visit(column)),
        Plan::Select { projections, .. } => projections.iter().for_each(|it| visit(&it.column)),
        Plan::Script { script, .. } => script.columns.iter().for_each(visit),
        Plan::GroupBy(group) => {
            group.keys.iter().for_each(|key| visit(&key.column));
            group.grouping_sets.iter().for_each(|sets| visit(&sets.id));
            group.aggregates.iter().for_each(|it| visit(&it.column));
        }
        Plan::Join(join) => {
            for_each_output(&join.left, visit);
            if join.kind.yields_right_columns() {
                for_each_output(&join.right, visit);
            }
        }
        Plan::Window { input, windowing } => {
            for_each_output(input, visit);
            windowing.functions.iter().for_each(|it| visit(&it.column));
        }
        Plan::LateralView { input, generator } => {
            for_each_output(input, visit);
            generator.columns.iter().for_each(visit);
        }
        Plan::Filter { input, .. }
        | Plan::Sort { input, .. }
        | Plan::Distribute { input, .. }
        | Plan::Limit { input, .. } => for_each_output(input, visit),
    }
}

/// The columns that this operator itself lists, not those that it passes on unnamed.
pub fn listed_columns(plan: &mut Plan) -> Vec<&mut Column> {
    match plan {
        Plan::Scan(scan) => scan.columns.iter_mut().map(|it| &mut it.column).collect(),
        Plan::Values(Values { columns, .. }) | Plan::Union { columns, .. } | Plan::Expand { columns, .. } => {
            columns.iter_mut().collect()
        }
        Plan::Shared { columns, .. } => columns.iter_mut().map(|(column, _)| column).collect(),
        Plan::Select { projections, .. } => projections.iter_mut().map(|it| &mut it.column).collect(),
        Plan::Script { script, .. } => script.columns.iter_mut().collect(),
        Plan::GroupBy(group) => (group.keys.iter_mut().map(|key| &mut key.column))
            .chain(group.grouping_sets.iter_mut().map(|sets| &mut sets.id))
            .chain(group.aggregates.iter_mut().map(|it| &mut it.column))
            .collect(),
        Plan::Window { windowing, .. } => windowing.functions.iter_mut().map(|it| &mut it.column).collect(),
        Plan::LateralView { generator, .. } => generator.columns.iter_mut().collect(),
        Plan::Filter { .. } | Plan::Join(_) | Plan::Sort { .. } | Plan::Distribute { .. } | Plan::Limit { .. } => {
            Vec::new()
        }
    }
}

/// Old ids and the ids that replace them.
#[derive(Default)]
pub struct Renaming(HashMap<ColumnId, ColumnId>);

impl Renaming {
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

/// A copy of the plan that shares no column id with it.
pub fn fresh_copy(plan: &Plan, context: &mut Context) -> (Plan, Renaming) {
    fn refresh(plan: &mut Plan, renaming: &mut Renaming, context: &mut Context) {
        plan.inputs_mut().into_iter().for_each(|input| refresh(input, renaming, context));
        for column in listed_columns(plan) {
            column.id = *renaming.0.entry(column.id).or_insert_with(|| context.column("", &column.ty).id);
        }
        renaming.apply_to_reads(plan);
    }
    let (mut copy, mut renaming) = (plan.clone(), Renaming::default());
    refresh(&mut copy, &mut renaming, context);
    (copy, renaming)
}
