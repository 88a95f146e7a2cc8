//! Joins the values that SKEWED BY lists apart from the others (Hive's SkewJoinOptimizer), so that the side with few
//! rows for them can be hashed while the rest is shuffled.
//!
//! ```text
//!                       Union
//! a JOIN b ON k    =>     (a WHERE k IN hot) JOIN (b WHERE k IN hot)
//!                         (a WHERE k NOT IN hot OR k IS NULL) JOIN (b WHERE the same)
//! ```
//!
//! NULL keys go to the second branch, where an outer join keeps them.

use common::settings::optimizer as settings;
use common::{HiveType, Value};
use itertools::Itertools;
use plan::stage::JoinKey;
use plan::{Expr, ExprKind, Join, JoinHint, Plan, Side};

use super::prune_skew_directories::skewed_value;
use super::{Rewrite, Transform, push_down_filters};
use crate::context::{Context, Rule};
use crate::facts::{data_column, describe, fresh_copy, is_repeatable, join_keys, replace, side_of, side_of_mut};

const RULE: Rule = Rule::optional("SkewJoinOptimizer", &settings::COMPILE_TIME_SKEW_JOIN);
pub const TRANSFORM: Transform = Transform { rule: RULE, rewrite: Rewrite::Plans(apply) };

fn apply(plan: &mut Plan, context: &mut Context) -> bool {
    let changed = visit(plan, context);
    if changed {
        push_down_filters::apply(plan, context);
    }
    changed
}

/// Leaves the joins below a split one alone, since each split doubles them.
fn visit(plan: &mut Plan, context: &mut Context) -> bool {
    split(plan, context) || plan.inputs_mut().into_iter().fold(false, |changed, input| changed | visit(input, context))
}

fn split(plan: &mut Plan, context: &mut Context) -> bool {
    let Plan::Join(join) = &*plan else { return false };
    let (keys, _) = join_keys(join);
    let mut candidates = keys.iter().cartesian_product([Side::Left, Side::Right]);
    let skewed =
        candidates.find_map(|(key, side)| Some((key, side, hot_values(side_of(join, side), key, side, context)?)));
    let Some((key, side, values)) = skewed else { return false };
    if !is_repeatable(plan) {
        context.declined(RULE, format_args!("two runs of the join of {} could differ", describe(plan)));
        return false;
    }
    context.fired(RULE, format_args!("{} values of {} are joined apart", values.len(), describe(side_of(join, side))));

    let is_hot = |key: &Expr| {
        let kind = ExprKind::InList { operand: Box::new(key.clone()), values: values.clone() };
        Expr { kind, ty: HiveType::Boolean }
    };
    let is_other = |key: &Expr| {
        Expr::or([Expr::predicate("not", vec![is_hot(key)]), Expr::predicate("isnull", vec![key.clone()])])
    };
    let hot = Join { hint: Some(JoinHint::Hash(side.other())), ..restricted(join, key, is_hot) };
    let columns = plan.columns();
    let inputs = [hot, restricted(join, key, is_other)].map(|branch| {
        let (branch, renaming) = fresh_copy(&Plan::Join(branch), context);
        (branch, columns.iter().map(|column| renaming.get(column.id)).collect())
    });
    *plan = Plan::Union { inputs: inputs.into(), columns };
    true
}

fn restricted(join: &Join, key: &JoinKey, condition: impl Fn(&Expr) -> Expr) -> Join {
    let mut join = join.clone();
    for side in [Side::Left, Side::Right] {
        replace(side_of_mut(&mut join, side), |input| input.filter(condition(key.of(side))));
    }
    join
}

/// What the table that the key comes from lists as its skewed values.
fn hot_values(input: &Plan, key: &JoinKey, side: Side, context: &Context) -> Option<Vec<Value>> {
    let (id, ty) = (key.of(side).as_column()?, &key.of(side.other()).ty);
    match input {
        Plan::Scan(scan) if *ty == key.of(side).ty => {
            let skew = scan.table.storage.skew.as_ref()?;
            let position =
                skew.columns.iter().position(|name| data_column(scan, name).is_some_and(|it| it.id == id))?;
            let values = skew.values.iter().filter_map(|entry| skewed_value(&entry[position], ty, context.env));
            Some(values.unique().collect_vec()).filter(|values| !values.is_empty())
        }
        Plan::Filter { .. } | Plan::Select { .. } | Plan::Join(_) => {
            input.inputs().into_iter().find_map(|input| hot_values(input, key, side, context))
        }
        _ => None,
    }
}
