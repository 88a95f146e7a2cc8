//! `hive.mapred.mode=strict` and the `hive.strict.checks` settings: refuses queries that are likely to be huge by mistake.

use common::settings::{Setting, language, optimizer as settings};
use common::{Code, Error, Result};
use plan::{Plan, Query, Scan};

use super::{Rewrite, Transform};
use crate::context::{Context, Rule};
use crate::facts::{JoinGraph, any_operator, has_at_most_one_row, join_keys, reachable, roots};

const RULE: Rule = Rule::always("StrictMode");
pub const ORDER_BY: Transform = Transform { rule: RULE, rewrite: Rewrite::Query(check_order_by) };
pub const CARTESIAN_PRODUCT: Transform = Transform { rule: RULE, rewrite: Rewrite::Query(check_cartesian_products) };

const NO_PARTITION_FILTER: Code = Code(10056);

fn is_on(check: &Setting<bool>, context: &Context) -> bool {
    match context.setting(&language::STRICT_MODE).as_str() {
        "" => context.setting(check),
        mode => mode.eq_ignore_ascii_case("strict"),
    }
}

fn refusal(what: &str, check: &Setting<bool>) -> String {
    format!(
        "{what} are disabled for safety reasons. To run this one anyway, set {} to false and hive.mapred.mode to \
         anything but 'strict'.",
        check.definition.name
    )
}

fn check_order_by(query: &mut Query, context: &mut Context) -> Result<bool> {
    fn is_unlimited_sort(plan: &Plan) -> bool {
        match plan {
            Plan::Select { input, .. } => is_unlimited_sort(input),
            _ => matches!(plan, Plan::Sort { .. }),
        }
    }
    let check = &settings::STRICT_ORDER_BY;
    if is_on(check, context) && query.outputs.iter().any(|output| is_unlimited_sort(&output.plan)) {
        return Err(Error::invalid(refusal("Order by-s without limit", check)));
    }
    Ok(false)
}

fn check_cartesian_products(query: &mut Query, context: &mut Context) -> Result<bool> {
    let check = &settings::STRICT_CARTESIAN_PRODUCT;
    if is_on(check, context) && roots(query).any(|plan| has_cartesian_product(plan)) {
        return Err(Error::invalid(refusal("Cartesian products", check)));
    }
    Ok(false)
}

/// Whether no order of the joins has equalities between all inputs of more than one row.
fn has_cartesian_product(plan: &Plan) -> bool {
    if !JoinGraph::starts_at(plan) {
        let is_product = matches!(plan, Plan::Join(join) if join_keys(join).0.is_empty())
            && !plan.inputs().into_iter().any(has_at_most_one_row);
        return is_product || plan.inputs().into_iter().any(has_cartesian_product);
    }
    let graph = JoinGraph::new(plan.clone());
    let links: Vec<_> = graph.terms().filter_map(|term| graph.equated_inputs(term)).map(|(a, b)| a | b).collect();
    let large = graph.inputs.iter().enumerate().filter(|(_, input)| !has_at_most_one_row(&input.plan));
    let large = large.fold(0u64, |all, (index, _)| all | 1 << index);
    let is_join = &mut |plan: &Plan| matches!(plan, Plan::Join(_));
    large & !reachable(large & large.wrapping_neg(), &links) != 0
        || graph.inputs.iter().any(|input| any_operator(&input.plan, is_join) && has_cartesian_product(&input.plan))
}

/// Called for a scan of a partitioned table that has no partition filter.
pub fn check_whole_table_scan(scan: &Scan, context: &Context) -> Result<()> {
    let check = &settings::STRICT_PARTITION_FILTER;
    if !is_on(check, context) {
        return Ok(());
    }
    let refusal = refusal("Queries against partitioned tables without a partition filter", check);
    let place = format!("No partition predicate for Alias \"{}\" Table \"{}\"", scan.alias, scan.table.name);
    Err(Error::semantic(NO_PARTITION_FILTER, format!("{refusal} {place}")))
}
