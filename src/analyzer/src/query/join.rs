//! Joins, with ON, USING and hints.

use common::{Code, Error, Result};
use hiveql::ast::{self, Hint, Ident, JoinConstraint, SourceKind, UniqueJoinInput};
use itertools::Itertools;
use plan::{Column, Expr, JoinHint, JoinKind, Plan, Projection, Side};

use crate::analyzer::Analyzer;
use crate::frame::Frame;
use crate::plans;
use crate::scope::{Entry, Relation, Scope, Visibility};
use crate::subquery::Subquery;

impl Analyzer<'_> {
    pub(super) fn join(&mut self, left: Relation, join: &ast::Join, hints: &[Hint]) -> Result<Relation> {
        let kind = join_kind(join.kind);
        let is_lateral = matches!(join.right.kind, SourceKind::Lateral(_));
        let right = if is_lateral {
            self.in_frame(Frame::new(left.scope.clone()), |this| this.source(&join.right, hints))?.0
        } else {
            self.source(&join.right, hints)?
        };
        let hint = hint_for(hints, &left.scope, &right.scope);
        let pairs = match &join.constraint {
            JoinConstraint::Using(names) => using_pairs(names, &left.scope, &right.scope)?,
            _ => Vec::new(),
        };
        let left_width = left.scope.entries.len();
        let both = left.scope.beside(right.scope).map_err(|error| error.at(join.right.position))?;
        let (condition, Frame { mut scope, subqueries, .. }) =
            self.in_frame(Frame::new(both), |this| match &join.constraint {
                JoinConstraint::On(condition) => this.condition(condition),
                _ => pairs
                    .iter()
                    .map(|(a, b)| this.call("=", vec![a.expr(), b.expr()]))
                    .collect::<Result<Vec<_>>>()
                    .map(Expr::and),
            })?;
        let mut plan = if is_lateral {
            let right = self.filter(right.plan, condition, subqueries)?;
            self.dependent_join(left.plan, kind, right)?
        } else {
            self.join_plans(left.plan, kind, right.plan, condition, subqueries)?
        };
        if let Plan::Join(join) = &mut plan {
            join.hint = hint;
        }
        if !kind.yields_right_columns() {
            scope.entries.truncate(left_width);
            return Ok(Relation { plan, scope });
        }
        self.merge_columns(Relation { plan, scope }, kind, pairs)
    }

    /// A subquery of ON is joined to the side that it reads. If it reads both, one side comes to depend on the other.
    fn join_plans(
        &mut self,
        left: Plan,
        kind: JoinKind,
        right: Plan,
        on: Expr,
        mut subqueries: Vec<Subquery>,
    ) -> Result<Plan> {
        if subqueries.is_empty() {
            return Ok(left.join(kind, right, on));
        }
        if kind == JoinKind::Inner {
            return self.filter(left.join(kind, right, Expr::boolean(true)), on, subqueries);
        }
        let (of_left, of_right) = (plans::ids(&left), plans::ids(&right));
        let reads: plans::Columns = subqueries.iter_mut().flat_map(Subquery::outer_columns).collect();
        if reads.is_disjoint(&of_left) {
            return Ok(left.join(kind, self.attach(right, subqueries)?, on));
        }
        if reads.is_disjoint(&of_right) {
            return Ok(self.attach(left, subqueries)?.join(kind, right, on));
        }
        let (outer, kind, inner) = match kind {
            JoinKind::FullOuter => return Err(Error::unsupported("a subquery that reads both sides of a FULL JOIN")),
            JoinKind::RightOuter => (right, JoinKind::LeftOuter, left),
            _ => (left, kind, right),
        };
        let inner = self.filter(inner, on, subqueries)?;
        self.dependent_join(outer, kind, inner)
    }

    /// Each pair of USING becomes one column, and these come first.
    fn merge_columns(&mut self, joined: Relation, kind: JoinKind, pairs: Vec<(Column, Column)>) -> Result<Relation> {
        let Relation { plan, mut scope } = joined;
        let (mut merged, mut computed) = (Vec::new(), Vec::new());
        for (left, right) in pairs {
            let is_merged = |it: &Entry| it.column.name == left.name && [left.id, right.id].contains(&it.column.id);
            scope.entries.iter_mut().filter(|it| is_merged(it)).for_each(|it| it.visibility = Visibility::Qualified);
            let column = match kind {
                JoinKind::RightOuter => right,
                JoinKind::FullOuter => {
                    let expr = self.call("coalesce", vec![left.expr(), right.expr()])?;
                    let column = self.column(&left.name, &expr.ty);
                    computed.push(Projection { column: column.clone(), expr });
                    column
                }
                _ => left,
            };
            merged.push(Entry::new(None, column));
        }
        scope.entries.splice(0..0, merged);
        Ok(Relation { plan: plans::extend(plan, computed), scope })
    }

    /// UNIQUEJOIN is a full join on the keys, of which a row is kept if all inputs have it, or any preserved one does.
    pub(super) fn unique_join(&mut self, inputs: &[UniqueJoinInput]) -> Result<Relation> {
        if !inputs.iter().map(|input| input.keys.len()).all_equal() {
            return Err(Error::invalid("Unique join with different number of keys"));
        }
        let (mut joined, mut keys, mut presence) =
            self.unique_join_input(&inputs[0]).map(|(a, b, c)| (a, b, vec![c]))?;
        for input in &inputs[1..] {
            let (next, next_keys, present) = self.unique_join_input(input)?;
            let pairwise = |name| -> Result<Vec<_>> {
                keys.iter().zip(&next_keys).map(|(a, b)| self.call(name, vec![a.clone(), b.clone()])).collect()
            };
            let (equal, merged) = (pairwise("=")?, pairwise("coalesce")?);
            let plan = joined.plan.join(JoinKind::FullOuter, next.plan, Expr::and(equal));
            self.check_depth(&plan)?;
            (joined, keys) = (Relation { plan, scope: joined.scope.beside(next.scope)? }, merged);
            presence.push(present);
        }
        let preserved = presence.iter().zip(inputs).filter(|(_, input)| input.preserve).map(|(it, _)| it.clone());
        let is_kept = Expr::or(preserved.chain([Expr::and(presence.iter().cloned())]));
        Ok(Relation { plan: joined.plan.filter(is_kept), scope: joined.scope })
    }

    /// The input, its keys, and the test that a joined row has a row of it.
    fn unique_join_input(&mut self, input: &UniqueJoinInput) -> Result<(Relation, Vec<Expr>, Expr)> {
        let Relation { plan, scope } = self.source(&input.source, &[])?;
        let (keys, frame) = self.in_frame(Frame::new(scope), |this| this.exprs(&input.keys))?;
        let marker = self.project("present", Expr::boolean(true));
        let present = plans::is_not_null(marker.column.expr());
        let plan = plans::extend(self.attach(plan, frame.subqueries)?, vec![marker]);
        Ok((Relation { plan, scope: frame.scope }, keys, present))
    }
}

fn join_kind(kind: ast::JoinKind) -> JoinKind {
    match kind {
        ast::JoinKind::Inner => JoinKind::Inner,
        ast::JoinKind::LeftOuter => JoinKind::LeftOuter,
        ast::JoinKind::RightOuter => JoinKind::RightOuter,
        ast::JoinKind::FullOuter => JoinKind::FullOuter,
        ast::JoinKind::LeftSemi => JoinKind::LeftSemi,
        ast::JoinKind::LeftAnti => JoinKind::LeftAnti,
    }
}

fn using_pairs(names: &[Ident], left: &Scope, right: &Scope) -> Result<Vec<(Column, Column)>> {
    let find = |scope: &Scope, name: &Ident| {
        let missing = || format!("Invalid column reference '{}': USING needs it on both sides", name.name);
        let found = scope.find(None, &name.name).map(|found| found.cloned());
        found
            .and_then(|it| it.ok_or_else(|| Error::semantic(Code::INVALID_COLUMN, missing())))
            .map_err(|e| e.at(name.position))
    };
    names.iter().unique_by(|name| &name.name).map(|name| Ok((find(left, name)?, find(right, name)?))).collect()
}

/// A hint applies where the table that it names first meets another.
fn hint_for(hints: &[Hint], left: &Scope, right: &Scope) -> Option<JoinHint> {
    hints.iter().find_map(|hint| {
        let names = |scope: &Scope| scope.tables().any(|table| hint.args.iter().any(|arg| arg == table));
        let side = if names(right) {
            Side::Right
        } else if names(left) && left.tables().count() == 1 {
            Side::Left
        } else {
            return None;
        };
        Some(join_hint(&hint.name)?(side))
    })
}

pub(super) fn join_hint(name: &str) -> Option<fn(Side) -> JoinHint> {
    match name {
        "mapjoin" => Some(JoinHint::Hash),
        "streamtable" => Some(JoinHint::Stream),
        _ => None,
    }
}
