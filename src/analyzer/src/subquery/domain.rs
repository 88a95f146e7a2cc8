//! The general way to unnest, after Neumann and Kemper's "Unnesting Arbitrary Queries".
//!
//! The *domain* is the set of distinct values of the outer columns that the subquery mentions. It is joined to the
//! subquery's lowest correlated operators, and its columns take the place of the outer ones. Each operator above
//! carries them up, and keeps the rows of different values apart: GROUP BY groups by them, a window partitions by
//! them, a join matches them. At the top they link to the outer rows with `<=>`.

use common::{Error, Result};
use itertools::Itertools;
use plan::{Column, Expr, GroupBy, Join, JoinKind, Plan, Projection, Renaming, SortKey};

use super::Unnested;
use crate::analyzer::Analyzer;
use crate::plans::{self, Columns};

struct Domain {
    /// Never used itself, only copied.
    plan: Plan,
    outer: Vec<Column>,
    ids: Columns,
}

/// A plan that mentions no outer column, and the columns in which it carries the domain's.
type Carrying = (Plan, Vec<Column>);

impl Domain {
    fn is_read_by(&self, plan: &mut Plan) -> bool {
        !plans::free_columns(plan).is_disjoint(&self.ids)
    }

    /// Makes the operator's own expressions read `carried` for the outer columns.
    fn rebind(&self, plan: &mut Plan, carried: &[Column]) {
        let replacement = |id| self.outer.iter().position(|it| it.id == id).map(|index| carried[index].expr());
        plan.exprs_mut().into_iter().for_each(|expr| expr.substitute(&replacement));
    }
}

impl Analyzer<'_> {
    pub(super) fn unnest_by_domain(&mut self, outer: Plan, mut inner: Plan) -> Result<Unnested> {
        let free = plans::free_columns(&mut inner);
        let columns = outer.columns().into_iter().filter(|column| free.contains(&column.id)).collect_vec();
        let outer = self.repeatable(outer)?;
        let ids = columns.iter().map(|column| column.id).collect();
        let domain = Domain { plan: plans::distinct(outer.clone(), &columns), outer: columns, ids };
        let (inner, carried) = self.push(inner, &domain)?;
        Ok(Unnested { outer, inner, link: plans::all_same(&domain.outer, &carried) })
    }

    /// The same rows and columns, in a form whose copies are cheap and agree even if the rows are random.
    pub(super) fn repeatable(&mut self, mut plan: Plan) -> Result<Plan> {
        if matches!(plan, Plan::Scan(_) | Plan::Shared { .. }) || !plans::free_columns(&mut plan).is_empty() {
            return Ok(plan);
        }
        let columns = plan.columns();
        let mut renumbering = Renaming::default();
        renumbering.refresh(&mut plan, &mut self.ids);
        let columns = columns.into_iter().map(|column| (renumbering.get(column.id), column)).map(|(id, it)| (it, id));
        Ok(Plan::Shared { columns: columns.collect(), index: self.share(plan)? })
    }

    pub(super) fn copy(&mut self, plan: &Plan) -> Result<(Plan, Renaming)> {
        let mut copy = plan.clone();
        let (mut renumbering, mut operators) = (Renaming::default(), 0);
        renumbering.refresh(&mut copy, &mut self.ids);
        plans::walk(&mut copy, &mut |_| operators += 1);
        self.count_operators(operators)?;
        Ok((copy, renumbering))
    }

    fn copy_domain(&mut self, domain: &Domain) -> Result<Carrying> {
        let (plan, renumbering) = self.copy(&domain.plan)?;
        Ok((
            plan,
            domain.outer.iter().map(|column| Column { id: renumbering.get(column.id), ..column.clone() }).collect(),
        ))
    }

    fn push(&mut self, mut plan: Plan, domain: &Domain) -> Result<Carrying> {
        if !domain.is_read_by(&mut plan) {
            let (values, carried) = self.copy_domain(domain)?;
            return Ok((values.join(JoinKind::Inner, plan, Expr::boolean(true)), carried));
        }
        match plan {
            Plan::Join(join) => self.push_into_join(join, domain),
            Plan::GroupBy(group) => self.push_into_group(group, domain),
            Plan::Union { inputs, columns } => self.push_into_union(inputs, columns, domain),
            Plan::Limit { input, offset, count } => self.push_into_limit(*input, offset, count, domain),
            Plan::Script { .. } => Err(Error::unsupported("TRANSFORM over rows that depend on an outer query")),
            _ => {
                let carried = self.push_below(&mut plan, domain)?;
                match &mut plan {
                    Plan::Select { projections, .. } => projections.extend(carried.iter().map(Projection::keep)),
                    Plan::Window { windowing, .. } => windowing.partition_by.extend(carried.iter().map(Column::expr)),
                    _ => {}
                }
                Ok((plan, carried))
            }
        }
    }

    /// For an operator with one input.
    fn push_below(&mut self, plan: &mut Plan, domain: &Domain) -> Result<Vec<Column>> {
        let input = plan.inputs_mut().swap_remove(0);
        let carried;
        (*input, carried) = self.push(std::mem::take(input), domain)?;
        domain.rebind(plan, &carried);
        Ok(carried)
    }

    fn push_into_join(&mut self, mut join: Join, domain: &Domain) -> Result<Carrying> {
        let (left_reads, right_reads) = (domain.is_read_by(&mut join.left), domain.is_read_by(&mut join.right));
        // A side whose rows can survive alone must have them once for each value of the domain.
        let (into_left, into_right) = match join.kind {
            JoinKind::Inner => (left_reads || !right_reads, right_reads),
            JoinKind::LeftOuter | JoinKind::LeftSemi | JoinKind::LeftAnti => (true, right_reads),
            JoinKind::RightOuter => (left_reads, true),
            JoinKind::FullOuter => (true, true),
        };
        let mut sides = Vec::new();
        for (side, _) in [(&mut join.left, into_left), (&mut join.right, into_right)].into_iter().filter(|it| it.1) {
            let (plan, carried) = self.push(std::mem::take(&mut **side), domain)?;
            **side = plan;
            sides.push(carried);
        }
        let (kind, first, last) = (join.kind, &sides[0], &sides[sides.len() - 1]);
        if sides.len() == 2 {
            join.condition = Expr::and(plans::all_same(first, last).into_iter().chain([join.condition]));
        }
        let mut plan = Plan::Join(join);
        domain.rebind(&mut plan, first);
        if kind != JoinKind::FullOuter {
            return Ok((plan, if kind == JoinKind::RightOuter { last } else { first }.clone()));
        }
        let merged = first.iter().zip(last).map(|(a, b)| self.project(&a.name, plans::coalesce(a.expr(), b.expr())));
        let merged = merged.collect_vec();
        let carried = merged.iter().map(|it| it.column.clone()).collect();
        Ok((plans::extend(plan, merged), carried))
    }

    fn push_into_group(&mut self, mut group: GroupBy, domain: &Domain) -> Result<Carrying> {
        let width = group.keys.len();
        if let Some(sets) = &group.grouping_sets {
            if width + domain.outer.len() > 64 {
                return Err(Error::invalid(
                    "Grouping sets can have at most 64 keys, with the outer columns that they read",
                ));
            }
            if let Some(&total) = sets.sets.iter().find(|set| set.count_ones() as usize == width) {
                let apart = self.grand_total_apart(group, total)?;
                return self.push(apart, domain);
            }
        }
        // Without keys there is a row even for no input, so the aggregates are joined back to the whole domain.
        let results =
            if width == 0 { group.aggregates.iter_mut().map(|it| self.divert(it)).try_collect()? } else { Vec::new() };
        let mut plan = Plan::GroupBy(group);
        let below = self.push_below(&mut plan, domain)?;
        let keys = below.iter().map(|column| self.project(&column.name, column.expr())).collect_vec();
        let carried = keys.iter().map(|key| key.column.clone()).collect_vec();
        if let Plan::GroupBy(group) = &mut plan {
            // As the first keys, they leave each set's GROUPING__ID as it was.
            group.keys.splice(0..0, keys);
        }
        if width > 0 {
            return Ok((plan, carried));
        }
        let (values, all) = self.copy_domain(domain)?;
        let joined = values.join(JoinKind::LeftOuter, plan, Expr::and(plans::all_same(&all, &carried)));
        Ok((joined.select(results.into_iter().chain(all.iter().map(Projection::keep)).collect()), all))
    }

    /// The set `total` has a row even for no input, as an aggregate without keys does. So it becomes one.
    fn grand_total_apart(&mut self, group: GroupBy, total: u64) -> Result<Plan> {
        let (width, whole) = (group.keys.len(), Plan::GroupBy(group));
        let columns = whole.columns();
        let (mut others, mut grand) = (self.copy(&whole)?.0, self.copy(&whole)?.0);
        if let Plan::GroupBy(GroupBy { grouping_sets: Some(sets), .. }) = &mut others {
            sets.sets.retain(|&set| set != total);
        }
        if let Plan::GroupBy(group) = &mut grand {
            (group.keys, group.grouping_sets) = (Vec::new(), None);
        }
        let rolled_up =
            columns[..width].iter().map(|key| Expr::null(key.ty.clone())).chain([Expr::bigint(total as i64)]);
        let values = rolled_up.chain(grand.columns().iter().map(Column::expr)).collect_vec();
        let grand = grand.select(columns.iter().zip(values).map(|(it, value)| self.project(&it.name, value)).collect());
        Ok(plans::union_all(vec![others, grand], columns))
    }

    fn push_into_union(
        &mut self,
        inputs: Vec<(Plan, Vec<plan::ColumnId>)>,
        mut columns: Vec<Column>,
        domain: &Domain,
    ) -> Result<Carrying> {
        let mut pushed = Vec::new();
        for (input, mut ids) in inputs {
            let (input, carried) = self.push(input, domain)?;
            ids.extend(carried.iter().map(|column| column.id));
            pushed.push((input, ids));
        }
        let carried = domain.outer.iter().map(|column| self.twin(column)).collect_vec();
        columns.extend(carried.iter().cloned());
        Ok((Plan::Union { inputs: pushed, columns }, carried))
    }

    fn push_into_limit(&mut self, input: Plan, offset: u64, count: u64, domain: &Domain) -> Result<Carrying> {
        let (input, carried) = self.push(input, domain)?;
        let (input, keys): (Plan, Vec<SortKey>) = match input {
            Plan::Sort { input, keys } | Plan::Distribute { input, sort: keys, .. } => (*input, keys),
            _ => (input, Vec::new()),
        };
        let (plan, number) = plans::number_rows(input, carried.iter().map(Column::expr).collect(), keys, &mut self.ids);
        let compare = |operator, bound: u64| {
            Expr::predicate(operator, vec![number.expr(), Expr::int(bound.try_into().unwrap_or(i32::MAX))])
        };
        Ok((plan.filter(Expr::and([compare(">", offset), compare("<=", offset.saturating_add(count))])), carried))
    }
}
