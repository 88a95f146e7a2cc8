//! The ordered list of Transforms, and the one runner that applies them.

mod answer_from_statistics;
mod anti_joins;
mod distinct_aggregates;
mod fold_constants;
mod implied_filters;
mod inline_shared;
mod merge_aggregations;
mod merge_projections;
mod metadata_only;
mod null_scan;
mod outer_joins;
mod prune_buckets;
mod prune_columns;
mod prune_partitions;
mod prune_skew_directories;
mod push_down_filters;
mod push_down_limits;
mod push_into_shared;
mod reorder_joins;
mod share_repeats;
mod skew_join;
mod strict_mode;
mod transitive_predicates;
mod verify;

use common::Result;
use plan::{Plan, Query};

use crate::context::{Context, Rule};
use crate::facts::{for_each_operator, roots};

static TRANSFORMS: &[Transform] = &[
    // Strict mode judges the query as it was written.
    strict_mode::ORDER_BY,
    // Each reader of a WITH gets a copy to put its own filters in; copies that stay alike are shared again below.
    inline_shared::TRANSFORM,
    merge_projections::TRANSFORM,
    fold_constants::TRANSFORM,
    // Filters pass inner joins more freely than outer ones.
    outer_joins::TRANSFORM,
    push_down_filters::TRANSFORM,
    // From here on the equalities of a WHERE are in the joins' conditions.
    strict_mode::CARTESIAN_PRODUCT,
    // These five make new filters, and push them down themselves.
    anti_joins::TRANSFORM,
    implied_filters::TRANSFORM,
    transitive_predicates::TRANSFORM,
    skew_join::TRANSFORM,
    push_into_shared::TRANSFORM,
    // A pushed filter may have met the constant that tags a branch of a union.
    fold_constants::TRANSFORM,
    null_scan::TRANSFORM,
    // Lists the files, which every estimate needs.
    prune_partitions::TRANSFORM,
    prune_buckets::TRANSFORM,
    prune_skew_directories::TRANSFORM,
    // Pruning their columns would make repeats differ.
    merge_aggregations::TRANSFORM,
    share_repeats::TRANSFORM,
    push_into_shared::TRANSFORM,
    prune_columns::TRANSFORM,
    // A Select between two joins would keep them from being reordered.
    merge_projections::TRANSFORM,
    answer_from_statistics::TRANSFORM,
    metadata_only::TRANSFORM,
    reorder_joins::TRANSFORM,
    push_down_limits::TRANSFORM,
    distinct_aggregates::TRANSFORM,
    merge_projections::TRANSFORM,
];

struct Transform {
    rule: Rule,
    rewrite: Rewrite,
}

/// Each returns whether it changed anything.
enum Rewrite {
    Query(fn(&mut Query, &mut Context) -> Result<bool>),
    /// Called on each shared plan and each output's plan.
    Plans(fn(&mut Plan, &mut Context) -> bool),
    /// Called on each operator, inputs first.
    Operators(fn(&mut Plan, &mut Context) -> bool),
}

pub fn apply_all(query: &mut Query, context: &mut Context) -> Result<()> {
    verify::columns(query).map_err(|error| error.context("The analyzer's plan is broken"))?;
    for Transform { rule, rewrite } in TRANSFORMS {
        if !context.enabled(*rule) {
            continue;
        }
        let mut changed = false;
        match rewrite {
            Rewrite::Query(rewrite) => changed = rewrite(query, context)?,
            Rewrite::Plans(rewrite) => roots(query).for_each(|plan| changed |= rewrite(plan, context)),
            Rewrite::Operators(rewrite) => {
                roots(query).for_each(|plan| for_each_operator(plan, &mut |plan| changed |= rewrite(plan, context)));
            }
        }
        if changed {
            context.fired(*rule, "");
            verify::columns(query).map_err(|error| error.context(format!("{} broke the plan", rule.name)))?;
        }
    }
    Ok(())
}
