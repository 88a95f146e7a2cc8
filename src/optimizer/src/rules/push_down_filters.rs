//! Moves each term of a condition as close to its scan as it can go (Hive's PredicatePushDown).
//!
//! ```text
//! Filter a.x > 0 AND a.k = b.k            Join ON a.k = b.k
//!   Join                           =>       Filter a.x > 0
//!     a                                       a
//!     b                                     b
//! ```
//!
//! Nothing passes a LIMIT or a script, a WHERE never enters a side that is padded with NULLs, an ON never enters a
//! preserved side, and a volatile term such as `rand() < 0.1` stays where it is.

use common::settings::optimizer as settings;
use itertools::Itertools;
use plan::{Expr, ExprKind, GroupBy, Join, JoinKind, Plan, Projection, Side};

use super::{Rewrite, Transform};
use crate::context::{Context, Rule};
use crate::facts::{ColumnSet, is_volatile, pads, reads_columns, replace, side_of, side_of_mut, size, take, through};

pub const RULE: Rule = Rule::optional("PredicatePushDown", &settings::PUSH_DOWN_FILTERS);
pub const TRANSFORM: Transform = Transform { rule: RULE, rewrite: Rewrite::Plans(apply) };

/// A term that passes a Select takes in its expressions; stacked Selects must not double it again and again.
const MOST_GROWTH: usize = 500;

/// Returns whether a term moved.
pub fn apply(plan: &mut Plan, context: &mut Context) -> bool {
    context.enabled(RULE) && push(plan, Vec::new())
}

/// Filters the plan's rows by `terms`, none of which is volatile.
fn push(plan: &mut Plan, terms: Vec<Expr>) -> bool {
    let mut staying = Vec::new();
    let moved = match plan {
        Plan::Filter { input, predicate } => {
            let movable: Vec<_>;
            (staying, movable) = take(predicate).into_conjuncts().into_iter().partition(is_volatile);
            *plan = std::mem::take(input);
            push(plan, movable.into_iter().chain(terms).collect())
        }
        Plan::Select { input, projections } => {
            push_below(input, terms, &mut staying, |term| below_projections(term, projections))
        }
        Plan::GroupBy(group) => {
            let always_kept = keys_of_every_set(group);
            push_below(&mut group.input, terms, &mut staying, |term| {
                (reads_columns(term) && always_kept.covers(term)).then(|| below_projections(term, &group.keys))?
            })
        }
        Plan::Window { input, windowing } => {
            let keys: ColumnSet = windowing.partition_by.iter().filter_map(Expr::as_column).collect();
            push_below(input, terms, &mut staying, |term| keys.covers(term).then(|| term.clone()))
        }
        Plan::LateralView { input, .. } | Plan::Sort { input, .. } | Plan::Distribute { input, .. } => {
            let columns = ColumnSet::of(input);
            push_below(input, terms, &mut staying, |term| columns.covers(term).then(|| term.clone()))
        }
        Plan::Union { inputs, columns } => inputs.iter_mut().fold(!terms.is_empty(), |moved, (input, ids)| {
            let renames = columns.iter().zip(ids).map(|(column, id)| Projection {
                column: column.clone(),
                expr: Expr { kind: ExprKind::Column(*id), ty: column.ty.clone() },
            });
            let renames = if terms.is_empty() { Vec::new() } else { renames.collect() };
            moved | push(input, terms.iter().map(|term| through(term, &renames)).collect())
        }),
        Plan::Join(join) => push_into_join(join, terms, &mut staying),
        _ => {
            staying = terms.into_iter().unique().collect();
            plan.inputs_mut().into_iter().fold(false, |moved, input| moved | push(input, Vec::new()))
        }
    };
    replace(plan, |plan| plan.filter(Expr::and(staying)));
    moved
}

/// Pushes the terms for which `translate` has a form on the input, and leaves the others in `staying`.
fn push_below(
    input: &mut Plan,
    terms: Vec<Expr>,
    staying: &mut Vec<Expr>,
    translate: impl Fn(&Expr) -> Option<Expr>,
) -> bool {
    let mut moving = Vec::new();
    for term in terms.into_iter().unique() {
        match translate(&term) {
            Some(below) => moving.extend(below.into_conjuncts()),
            None => staying.push(term),
        }
    }
    !moving.is_empty() | push(input, moving)
}

fn below_projections(term: &Expr, projections: &[Projection]) -> Option<Expr> {
    let below = through(term, projections);
    (!is_volatile(&below) && size(&below) <= size(term) + MOST_GROWTH).then_some(below)
}

/// The keys that no grouping set rolls up.
fn keys_of_every_set(group: &GroupBy) -> ColumnSet {
    let rolled_up = group.grouping_sets.iter().flat_map(|it| &it.sets).fold(0, |all, set| all | set);
    let keys = group.keys.iter().rev().enumerate();
    keys.filter(|(bit, _)| rolled_up == 0 || rolled_up >> bit & 1 == 0).map(|(_, key)| key.column.id).collect()
}

fn push_into_join(join: &mut Join, mut above: Vec<Expr>, staying: &mut Vec<Expr>) -> bool {
    let mut on = take(&mut join.condition).into_conjuncts();
    let mut moved = false;
    if join.kind == JoinKind::Inner {
        moved = !above.is_empty();
        on.append(&mut above);
    }
    for side in [Side::Left, Side::Right] {
        let columns = ColumnSet::of(side_of(join, side));
        let mut moving = Vec::new();
        if !pads(join.kind, side) {
            moving.extend(above.extract_if(.., |term| columns.covers(term)));
        }
        if !join.kind.preserves(side) {
            moving.extend(on.extract_if(.., |term| columns.covers(term) && !is_volatile(term)));
        }
        moved |= !moving.is_empty() | push(side_of_mut(join, side), moving);
    }
    join.condition = Expr::and(on);
    staying.extend(above.into_iter().unique());
    moved
}
