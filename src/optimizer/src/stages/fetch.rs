//! Runs the simplest queries without a job (Hive's SimpleFetchOptimizer).

use common::settings::optimizer as settings;
use plan::{Output, Plan, Query, Target};

use crate::context::{Context, Rule};
use crate::facts::{folders, is_trivial};

const RULE: Rule = Rule::always("SimpleFetchOptimizer");

pub fn applies(query: &Query, context: &mut Context) -> bool {
    let [Output { plan, target: Target::Client, .. }] = &query.outputs[..] else { return false };
    let mode = context.setting(&settings::FETCH_CONVERSION);
    let most_bytes =
        (mode == "more").then(|| u64::try_from(context.setting(&settings::FETCH_THRESHOLD)).unwrap_or(u64::MAX));
    let applies = mode != "none" && can_fetch(plan, false, most_bytes);
    if applies {
        context.fired(RULE, "");
    }
    applies
}

/// A query that computes anything from a table's rows is fetched only up to `most_bytes` of files.
fn can_fetch(plan: &Plan, computes: bool, most_bytes: Option<u64>) -> bool {
    match plan {
        Plan::Values(_) => true,
        Plan::Scan(scan) if computes || scan.sample.is_some() => {
            let files = folders(scan).iter().flat_map(|folder| &folder.files);
            most_bytes.is_some_and(|most| files.map(|file| file.identity.bytes).sum::<u64>() <= most)
        }
        Plan::Scan(_) => true,
        Plan::Limit { input, .. } => can_fetch(input, computes, most_bytes),
        Plan::Select { input, projections } => {
            can_fetch(input, computes || !projections.iter().all(|it| is_trivial(&it.expr)), most_bytes)
        }
        Plan::Filter { input, .. } | Plan::LateralView { input, .. } => can_fetch(input, true, most_bytes),
        _ => false,
    }
}
