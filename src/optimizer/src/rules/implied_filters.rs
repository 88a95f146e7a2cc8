//! Derives a filter for each table from an OR that spans several.
//!
//! `(a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4)` can only be checked after the join, but it implies `a.x IN (1, 3)`
//! and `b.y IN (2, 4)`, which the scans can check.

use plan::{Expr, ExprKind, JoinKind, Plan};

use super::{Rewrite, Transform, fold_constants, push_down_filters};
use crate::context::{Context, Rule};
use crate::facts::{ColumnSet, conjuncts, for_each_operator, implied_on, take};

const RULE: Rule = Rule { name: "ImpliedFilters", ..push_down_filters::RULE };
pub const TRANSFORM: Transform = Transform { rule: RULE, rewrite: Rewrite::Plans(apply) };

fn apply(plan: &mut Plan, context: &mut Context) -> bool {
    let mut changed = false;
    for_each_operator(plan, &mut |operator| {
        let Plan::Join(join) = operator else { return };
        let mut implied = Vec::new();
        for term in conjuncts(&join.condition).iter().filter(|term| matches!(term.kind, ExprKind::Or(_))) {
            let mut tables = Vec::new();
            if matches!(join.kind, JoinKind::Inner | JoinKind::LeftSemi) {
                [&join.left, &join.right].into_iter().for_each(|side| collect_tables(side, &mut tables));
            }
            implied.extend(tables.iter().filter_map(|columns| implied_on(term, columns)));
        }
        if !implied.is_empty() {
            let mut implied = Expr::and(implied);
            fold_constants::simplify(&mut implied, context.env);
            join.condition = Expr::and([take(&mut join.condition), implied]);
            changed = true;
        }
    });
    changed && push_down_filters::apply(plan, context)
}

/// The columns of each input of a run of inner joins.
fn collect_tables(plan: &Plan, tables: &mut Vec<ColumnSet>) {
    match plan {
        Plan::Join(join) => {
            collect_tables(&join.left, tables);
            if join.kind == JoinKind::Inner {
                collect_tables(&join.right, tables);
            }
        }
        _ => tables.push(ColumnSet::of(plan)),
    }
}
