//! Sets of columns, and the columns of a plan.

use plan::{Column, ColumnId, Expr, Plan, Renaming, Values};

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

/// A copy of the plan that shares no column id with it.
pub fn fresh_copy(plan: &Plan, context: &mut Context) -> (Plan, Renaming) {
    let (mut copy, mut renaming) = (plan.clone(), Renaming::default());
    renaming.refresh(&mut copy, &mut context.ids);
    (copy, renaming)
}
