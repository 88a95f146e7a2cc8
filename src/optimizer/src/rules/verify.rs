//! In debug builds, checks after every rewrite that each column that is read is there.

use common::{Error, Result};
use plan::{ColumnId, Plan, Query};

use crate::facts::ColumnSet;

pub fn columns(query: &Query) -> Result<()> {
    if cfg!(debug_assertions) {
        for (index, plan) in query.shared.iter().enumerate() {
            check(plan, &query.shared[..index])?;
        }
        for output in &query.outputs {
            check(&output.plan, &query.shared)?;
            require(&ColumnSet::of(&output.plan), output.columns.iter().map(|column| column.id))?;
        }
    }
    Ok(())
}

fn check(plan: &Plan, shared: &[Plan]) -> Result<()> {
    let mut available = ColumnSet::default();
    for input in plan.inputs() {
        check(input, shared)?;
        let columns = ColumnSet::of(input);
        if matches!(plan, Plan::Join(_)) && columns.intersects(&available) {
            return Err(Error::invalid("both sides of a join have the same column"));
        }
        available = available.union(&columns);
    }
    match plan {
        Plan::Shared { index, columns } => {
            let source = shared.get(*index).ok_or_else(|| Error::invalid("a shared plan reads a later one"))?;
            require(&ColumnSet::of(source), columns.iter().map(|(_, id)| *id))
        }
        Plan::Union { inputs, .. } => {
            inputs.iter().try_for_each(|(input, ids)| require(&ColumnSet::of(input), ids.iter().copied()))
        }
        _ => plan.exprs().into_iter().try_for_each(|expr| require(&available, expr.columns())),
    }
}

fn require(available: &ColumnSet, ids: impl IntoIterator<Item = ColumnId>) -> Result<()> {
    match ids.into_iter().find(|id| !available.contains(*id)) {
        Some(ColumnId(id)) => Err(Error::invalid(format!("column {id} is read but not yielded"))),
        None => Ok(()),
    }
}
