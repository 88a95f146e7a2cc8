//! Computes single-row aggregations of the same rows together, as scalar subqueries often ask for them.
//!
//! ```text
//! t JOIN (GroupBy count(*) of u) JOIN (GroupBy avg(x) of u)     =>     t JOIN (GroupBy count(*), avg(x) of u)
//! ```

use common::settings::optimizer as settings;
use plan::{Aggregate, GroupBy, JoinKind, Plan};

use super::{Rewrite, Transform};
use crate::context::{Context, Rule};
use crate::facts::{Canonical, is_repeatable, is_true};

const RULE: Rule = Rule::optional("MergeAggregations", &settings::SHARED_WORK);
pub const TRANSFORM: Transform = Transform { rule: RULE, rewrite: Rewrite::Operators(apply) };

fn apply(plan: &mut Plan, _: &mut Context) -> bool {
    let Plan::Join(join) = plan else { return false };
    let Plan::GroupBy(guest) = &mut *join.right else { return false };
    if join.kind != JoinKind::Inner || !is_true(&join.condition) || !is_single_row(guest) {
        return false;
    }
    let mut hosts = Vec::new();
    collect_hosts(&mut join.left, &mut hosts);
    if hosts.is_empty() || !is_repeatable(&guest.input) {
        return false;
    }
    let rows = Canonical::of(&guest.input);
    for host in hosts {
        let host_rows = Canonical::of(&host.input);
        if host_rows == rows {
            let renaming = rows.renaming_to(&host_rows);
            for Aggregate { call, .. } in &mut guest.aggregates {
                call.args.iter_mut().chain(&mut call.filter).for_each(|expr| renaming.apply(expr));
            }
            host.aggregates.append(&mut guest.aggregates);
            *plan = std::mem::take(&mut *join.left);
            return true;
        }
    }
    false
}

fn is_single_row(group: &GroupBy) -> bool {
    group.keys.is_empty() && group.grouping_sets.is_none()
}

/// The single-row aggregations whose columns are in every row of the plan.
fn collect_hosts<'a>(plan: &'a mut Plan, hosts: &mut Vec<&'a mut GroupBy>) {
    match plan {
        Plan::GroupBy(group) => hosts.extend(is_single_row(group).then_some(group)),
        Plan::Join(join) if join.kind == JoinKind::Inner => {
            collect_hosts(&mut join.left, hosts);
            collect_hosts(&mut join.right, hosts);
        }
        _ => {}
    }
}
