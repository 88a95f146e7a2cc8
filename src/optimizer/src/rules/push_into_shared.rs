//! When every reader of a shared plan filters it, the plan need only make the rows that some reader keeps.

use common::Result;
use plan::{Expr, Plan, Query};

use super::{Rewrite, Transform, push_down_filters};
use crate::context::{Context, Rule};
use crate::facts::{Renaming, conjuncts, is_volatile, replace, roots};

const RULE: Rule = Rule { name: "PushIntoSharedPlans", ..push_down_filters::RULE };
pub const TRANSFORM: Transform = Transform { rule: RULE, rewrite: Rewrite::Query(apply) };

fn apply(query: &mut Query, context: &mut Context) -> Result<bool> {
    let mut changed = false;
    for index in (0..query.shared.len()).rev() {
        let mut wanted = Vec::new();
        roots(query).for_each(|plan| collect_filters(plan, index, &mut wanted));
        if !wanted.is_empty() && !wanted.contains(&Expr::boolean(true)) {
            let mut condition = Expr::or(wanted);
            super::fold_constants::simplify(&mut condition, context.env);
            replace(&mut query.shared[index], |plan| plan.filter(condition));
            push_down_filters::apply(&mut query.shared[index], context);
            changed = true;
        }
    }
    Ok(changed)
}

/// Each reader's condition, in terms of the shared plan's own columns.
fn collect_filters(plan: &Plan, shared: usize, wanted: &mut Vec<Expr>) {
    let (reader, terms) = match plan {
        Plan::Filter { input, predicate } if matches!(**input, Plan::Shared { .. }) => (&**input, conjuncts(predicate)),
        _ => (plan, &[][..]),
    };
    match reader {
        Plan::Shared { index, columns } if *index == shared => {
            let mut renaming = Renaming::default();
            columns.iter().for_each(|(column, id)| renaming.insert(column.id, *id));
            let mut condition = Expr::and(terms.iter().filter(|term| !is_volatile(term)).cloned());
            renaming.apply(&mut condition);
            wanted.push(condition);
        }
        _ => reader.inputs().into_iter().for_each(|input| collect_filters(input, shared, wanted)),
    }
}
