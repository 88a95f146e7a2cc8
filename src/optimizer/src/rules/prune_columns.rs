//! Drops every column, aggregate and window function that nothing reads (Hive's ColumnPruner), and with them a left
//! join that can neither add nor drop a row.

use common::Result;
use plan::{JoinKind, Plan, Query};

use super::{Rewrite, Transform};
use crate::context::{Context, Rule};
use crate::facts::{ColumnSet, is_unique_on, join_keys};

pub const TRANSFORM: Transform = Transform { rule: Rule::always("ColumnPruner"), rewrite: Rewrite::Query(apply) };

fn apply(query: &mut Query, _: &mut Context) -> Result<bool> {
    let mut pruner = Pruner { read_from_shared: vec![ColumnSet::default(); query.shared.len()], changed: false };
    for output in &mut query.outputs {
        pruner.prune(&mut output.plan, &output.columns.iter().map(|column| column.id).collect());
    }
    for (index, plan) in query.shared.iter_mut().enumerate().rev() {
        let needed = std::mem::take(&mut pruner.read_from_shared[index]);
        pruner.prune(plan, &needed);
    }
    Ok(pruner.changed)
}

struct Pruner {
    read_from_shared: Vec<ColumnSet>,
    changed: bool,
}

impl Pruner {
    fn prune(&mut self, plan: &mut Plan, needed: &ColumnSet) {
        match plan {
            Plan::Scan(scan) => self.retain(&mut scan.columns, |it| needed.contains(it.column.id)),
            Plan::Values(values) => self.retain_positions(&mut values.columns, &mut values.rows, needed),
            Plan::Expand { columns, rows, .. } => self.retain_positions(columns, rows, needed),
            Plan::Select { projections, .. } => self.retain(projections, |it| needed.contains(it.column.id)),
            Plan::GroupBy(group) => self.retain(&mut group.aggregates, |it| needed.contains(it.column.id)),
            Plan::Shared { index, columns } => {
                self.retain(columns, |(column, _)| needed.contains(column.id));
                self.read_from_shared[*index].extend(columns.iter().map(|(_, id)| *id));
            }
            Plan::Window { input, windowing } => {
                self.retain(&mut windowing.functions, |it| needed.contains(it.column.id));
                if windowing.functions.is_empty() {
                    *plan = std::mem::take(input);
                    return self.prune(plan, needed);
                }
            }
            Plan::Union { inputs, columns } => {
                self.retain_positions(columns, inputs.iter_mut().map(|(_, ids)| ids), needed);
                return inputs.iter_mut().for_each(|(input, ids)| self.prune(input, &ids.iter().copied().collect()));
            }
            Plan::Join(join) if join.kind == JoinKind::LeftOuter && !ColumnSet::of(&join.right).intersects(needed) => {
                let (keys, _) = join_keys(join);
                if is_unique_on(&join.right, &keys.iter().filter_map(|key| key.right.as_column()).collect()) {
                    (*plan, self.changed) = (std::mem::take(&mut *join.left), true);
                    return self.prune(plan, needed);
                }
            }
            _ => {}
        }
        let below = match plan {
            Plan::Select { .. } | Plan::Expand { .. } | Plan::GroupBy(_) | Plan::Script { .. } => {
                ColumnSet::read_by(plan.exprs())
            }
            _ => needed.with_read_by(plan.exprs()),
        };
        plan.inputs_mut().into_iter().for_each(|input| self.prune(input, &below));
    }

    fn retain<T>(&mut self, items: &mut Vec<T>, keep: impl FnMut(&T) -> bool) {
        let before = items.len();
        items.retain(keep);
        self.changed |= items.len() < before;
    }

    /// Keeps the needed columns, and what each of `rows` has in their places.
    fn retain_positions<'a, T: 'a>(
        &mut self,
        columns: &mut Vec<plan::Column>,
        rows: impl IntoIterator<Item = &'a mut Vec<T>>,
        needed: &ColumnSet,
    ) {
        for row in rows {
            let mut columns = columns.iter();
            row.retain(|_| columns.next().is_some_and(|column| needed.contains(column.id)));
        }
        self.retain(columns, |column| needed.contains(column.id));
    }
}
