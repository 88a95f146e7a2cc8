//! The fast way to unnest: move the correlated conditions to the top of the subquery, where they are the link.
//!
//! ```text
//! GroupBy [k] max(v)                      GroupBy [k, u.a] max(v)     link: u.a = outer.a
//!   Filter u.a = outer.a AND v > 0   =>     Filter v > 0
//!     Scan u                                  Scan u
//! ```

use plan::{Expr, JoinKind, Plan, Projection};

use super::Link;
use crate::analyzer::Analyzer;
use crate::plans::{self, Columns, mentions};

impl Analyzer<'_> {
    /// The plan without its conditions on `outer` columns, and those conditions; `None` if something is in their way.
    pub(super) fn lift(&mut self, outer: &Columns, inner: &Plan, wanted: Link) -> Option<(Plan, Vec<Expr>)> {
        let mut inner = inner.clone();
        let mut link = self.lift_from(&mut inner, outer)?;
        let own = plans::ids(&inner);
        let fits = wanted == Link::Any || link.iter_mut().all(|term| role(term, &own).is_some());
        fits.then_some((inner, link))
    }

    fn lift_from(&mut self, plan: &mut Plan, outer: &Columns) -> Option<Vec<Expr>> {
        let mut link = Vec::new();
        match plan {
            Plan::Filter { input, predicate } => {
                link = self.lift_from(input, outer)?;
                let rest = split_off(predicate, outer, &mut link);
                *plan = std::mem::take(&mut **input).filter(rest);
                return Some(link);
            }
            Plan::Join(join) if join.kind == JoinKind::Inner => {
                link = [self.lift_from(&mut join.left, outer)?, self.lift_from(&mut join.right, outer)?].concat();
                join.condition = split_off(&join.condition, outer, &mut link);
            }
            Plan::Join(join) if !matches!(join.kind, JoinKind::RightOuter | JoinKind::FullOuter) => {
                link = self.lift_from(&mut join.left, outer)?;
                plans::free_columns(&mut join.right).is_disjoint(outer).then_some(())?;
            }
            Plan::Select { input, projections } => {
                link = self.lift_from(input, outer)?;
                let read: Columns = link.iter().flat_map(Expr::columns).collect();
                for column in input.columns().iter().filter(|column| read.contains(&column.id)) {
                    if projections.iter().all(|it| it.column.id != column.id) {
                        projections.push(Projection::keep(column));
                    }
                }
            }
            Plan::GroupBy(group) if !group.keys.is_empty() && group.grouping_sets.is_none() => {
                link = self.lift_from(&mut group.input, outer)?;
                group.keys.extend(self.keys_of(&mut link, &group.input)?);
            }
            Plan::Sort { input, .. } | Plan::LateralView { input, .. } => link = self.lift_from(input, outer)?,
            _ => plans::free_columns(plan).is_disjoint(outer).then_some(())?,
        }
        plan.exprs_mut().into_iter().all(|expr| !mentions(expr, outer)).then_some(link)
    }

    /// The inner side of each equality as a group key, which the link then reads instead.
    pub(super) fn keys_of(&mut self, link: &mut [Expr], inner: &Plan) -> Option<Vec<Projection>> {
        let own = plans::ids(inner);
        let mut keys = Vec::new();
        for term in link {
            if let Role::Key(side) = role(term, &own)? {
                let key = self.project("key", side.clone());
                *side = key.column.expr();
                keys.push(key);
            }
        }
        Some(keys)
    }
}

/// Moves the terms that mention `outer` to `link`, and returns the others.
fn split_off(condition: &Expr, outer: &Columns, link: &mut Vec<Expr>) -> Expr {
    let terms = condition.clone().into_conjuncts().into_iter().flat_map(factor);
    let (correlated, own): (Vec<_>, Vec<_>) = terms.partition(|term| mentions(term, outer));
    link.extend(correlated);
    Expr::and(own)
}

/// `(a AND b) OR (a AND c)` as `a` and `b OR c`, since `a` may be the only correlated part.
fn factor(term: Expr) -> Vec<Expr> {
    let plan::ExprKind::Or(branches) = &term.kind else { return vec![term] };
    let branches: Vec<_> = branches.iter().map(|branch| branch.clone().into_conjuncts()).collect();
    let is_common = |part: &&Expr| functions::is_deterministic(part) && branches.iter().all(|it| it.contains(part));
    let mut common: Vec<Expr> = branches[0].iter().filter(is_common).cloned().collect();
    if common.is_empty() {
        return vec![term];
    }
    let rest = Expr::or(branches.into_iter().map(|it| Expr::and(it.into_iter().filter(|part| !common.contains(part)))));
    common.push(rest);
    common
}

enum Role<'a> {
    /// Reads no inner column.
    Guard,
    /// An equality, with its inner side.
    Key(&'a mut Expr),
}

fn role<'a>(term: &'a mut Expr, own: &Columns) -> Option<Role<'a>> {
    if !mentions(term, own) {
        return Some(Role::Guard);
    }
    let Some(("=" | "<=>", [a, b])) = term.as_call() else { return None };
    let is_key = |inner: &Expr, outer: &Expr| {
        inner.ty == outer.ty
            && inner.columns().is_subset(own)
            && !mentions(outer, own)
            && functions::is_deterministic(inner)
    };
    let side = [is_key(a, b), is_key(b, a)].into_iter().position(|is_key| is_key)?;
    Some(Role::Key(term.children_mut().swap_remove(side)))
}
