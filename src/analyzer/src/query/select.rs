//! SELECT. All its clauses are bound first, since any of the later ones may hold an aggregate or a window function.
//! Then the operators are stacked: WHERE, GROUP BY, HAVING, windows, the select list, QUALIFY, DISTINCT, ordering.

use std::collections::{HashMap, HashSet};

use common::{Code, Error, Position, Result};
use hiveql::ast::{self, ExprKind, Select, SelectItem};
use itertools::Itertools;
use plan::{Column, ColumnId, Expr, Plan, Projection};

use super::ordering::Ordering;
use crate::analyzer::Analyzer;
use crate::expr::WindowCall;
use crate::frame::{Frame, Place};
use crate::plans::{self, Columns};
use crate::scope::{Entry, Relation, Scope, Visibility};
use crate::subquery::Subquery;

/// The clauses after WHERE. What they set aside is in the frame.
struct Clauses {
    having: Expr,
    qualify: Expr,
    ordering: Ordering,
    /// The names of the frame's outputs.
    result: Scope,
}

impl Analyzer<'_> {
    pub(super) fn select(
        &mut self,
        select: &Select,
        ordering: &ast::Ordering,
        input: Option<Relation>,
    ) -> Result<Relation> {
        let input = match &select.from {
            Some(from) => self.from(from, &select.hints)?,
            None => input.unwrap_or(Relation { plan: plans::one_row(), scope: Scope::default() }),
        };
        let Relation { plan, scope } = self.lateral_views(input, &select.lateral_views)?;
        Self::check_window_names(&select.windows)?;
        let generator = self.selected_generator(select)?;
        let frame = Frame { named_windows: select.windows.clone(), ..Frame::new(scope) };
        if generator.is_none() && select.transform.is_none() {
            return self.project_rows(plan, frame, select, &select.items, ordering, select.distinct);
        }
        let as_item = |expr: &ast::Expr| SelectItem { expr: expr.clone(), aliases: Vec::new() };
        let args = generator.map_or(select.items.clone(), |call| call.args.iter().map(as_item).collect());
        let args = self.project_rows(plan, frame, select, &args, &ast::Ordering::default(), false)?;
        let mut made = self.make_rows(args, select, generator)?;
        if select.distinct {
            made.plan = plans::distinct(made.plan, &made.scope.columns().cloned().collect_vec());
        }
        self.order_result(made, ordering)
    }

    fn make_rows(&mut self, args: Relation, select: &Select, generator: Option<&ast::Call>) -> Result<Relation> {
        // Table functions want to see which of their arguments are constant.
        let constants = if let Plan::Select { projections, .. } = &args.plan { &projections[..] } else { &[] };
        let value = |column: &Column| {
            let made = constants.iter().find(|it| it.column.id == column.id);
            let folded = made.map(|it| functions::fold(it.expr.clone(), self.env));
            folded.filter(|it| it.as_literal().is_some()).unwrap_or_else(|| column.expr())
        };
        let (values, input) = (args.scope.columns().map(value).collect(), Box::new(args.plan));
        let SelectItem { expr, aliases } = &select.items[0];
        let (columns, plan) = match (&select.transform, generator) {
            (Some(transform), _) => {
                let script = self.script(transform, values)?;
                (script.columns.clone(), Plan::Script { input, script: script.into() })
            }
            (None, call) => {
                let name = call.map_or("", |call| &call.name);
                let generator = self.generator(name, values, aliases).map_err(|error| error.at(expr.position))?;
                (generator.columns.clone(), Plan::LateralView { input, generator })
            }
        };
        Ok(Relation { plan, scope: Scope::of(None, columns) })
    }

    fn project_rows(
        &mut self,
        input: Plan,
        frame: Frame,
        select: &Select,
        items: &[SelectItem],
        ordering: &ast::Ordering,
        distinct: bool,
    ) -> Result<Relation> {
        let ((plan, clauses), frame) = self.in_frame(frame, |this| {
            let filter = this.optional_condition(select.filter.as_ref())?;
            let subqueries = this.take_subqueries();
            Ok((this.filter(input, filter, subqueries)?, this.bind_clauses(select, items, ordering)?))
        })?;
        self.stack(plan, frame, clauses, select.having.is_some(), distinct)
    }

    fn optional_condition(&mut self, condition: Option<&ast::Expr>) -> Result<Expr> {
        condition.map_or(Ok(Expr::boolean(true)), |condition| self.condition(condition))
    }

    fn bind_clauses(&mut self, select: &Select, items: &[SelectItem], ordering: &ast::Ordering) -> Result<Clauses> {
        self.bind_grouping(select)?;
        let result = self.in_place(Place::Select, |this| this.select_list(items))?;
        let having = self.in_place(Place::Having, |this| this.optional_condition(select.having.as_ref()))?;
        self.in_place(Place::Result, |this| {
            Ok(Clauses {
                having,
                qualify: this.optional_condition(select.qualify.as_ref())?,
                ordering: this.ordering(ordering)?,
                result,
            })
        })
    }

    fn select_list(&mut self, items: &[SelectItem]) -> Result<Scope> {
        let (mut result, mut names) = (Scope::default(), HashSet::new());
        let inputs: Columns = self.frame().scope.columns().map(|column| column.id).collect();
        for (index, item) in items.iter().enumerate() {
            let expanded = self.expand(&item.expr)?;
            let is_star = expanded.is_some();
            let values = match expanded {
                Some(columns) => columns,
                None => vec![self.select_item(item, index)?],
            };
            for (mut entry, expr) in values {
                if !names.insert(entry.column.name.clone()) && is_star {
                    entry.visibility = Visibility::Shadowed;
                }
                entry.column.id = match expr.as_column() {
                    Some(id) if inputs.contains(&id) => id,
                    _ => self.twin(&entry.column).id,
                };
                self.frame().outputs.push(Projection { column: entry.column.clone(), expr });
                result.entries.push(entry);
            }
        }
        Ok(result)
    }

    /// The item under its alias, or else the name that Hive gives it.
    fn select_item(&mut self, item: &SelectItem, index: usize) -> Result<(Entry, Expr)> {
        let expr = self.expr(&item.expr)?;
        let window = self.frame().windows.iter().position(|it| Some(it.function.column.id) == expr.as_column());
        let (qualifier, name) = match (&item.aliases[..], &item.expr.kind, window) {
            ([_, second, ..], ..) => {
                return Err(
                    Error::semantic(Code(10084), "AS clause has an invalid number of aliases").at(second.position)
                );
            }
            ([alias], ..) => (None, alias.name.clone()),
            (_, ExprKind::Name(name), _) => (None, name.clone()),
            (_, ExprKind::Field { operand, name }, _) => match &operand.kind {
                ExprKind::Name(table) if expr.as_column().is_some() => (Some(table.clone()), name.name.clone()),
                _ => (None, name.name.clone()),
            },
            (_, ExprKind::Call(call), Some(window)) => (None, format!("{}_window_{window}", call.name)),
            _ => (None, format!("_c{index}")),
        };
        Ok((Entry { qualifier, ..Entry::new(None, self.column(&name, &expr.ty)) }, expr))
    }

    fn stack(
        &mut self,
        mut plan: Plan,
        mut frame: Frame,
        clauses: Clauses,
        has_having: bool,
        distinct: bool,
    ) -> Result<Relation> {
        let Clauses { having, mut qualify, mut ordering, result } = clauses;
        let mut subqueries = std::mem::take(&mut frame.subqueries);
        let outputs = std::mem::take(&mut frame.outputs);
        ordering.exprs_mut().chain([&mut qualify]).for_each(|expr| reuse_outputs(expr, &outputs));
        let later: Columns = ordering.exprs_mut().chain([&mut qualify]).flat_map(|expr| expr.columns()).collect();
        if frame.is_grouped() {
            let arguments = frame.aggregates.iter().flat_map(|it| it.call.args.iter().chain(&it.call.filter));
            plan = self
                .attach(plan, Subquery::take_read_by(&mut subqueries, frame.grouping.key_exprs().chain(arguments)))?;
            let computed = outputs
                .iter()
                .map(|it| &it.expr)
                .chain([&having])
                .chain(frame.windows.iter().flat_map(WindowCall::exprs));
            let mut read: Columns = computed.flat_map(Expr::columns).chain(later.iter().copied()).collect();
            read.extend(subqueries.iter_mut().flat_map(Subquery::outer_columns));
            frame.check_grouped(&read)?;
            plan = frame.group(plan);
        } else if has_having {
            return Err(Error::invalid("HAVING specified without GROUP BY or an aggregate"));
        }
        plan = self.having(plan, having, &mut subqueries, &outputs)?;
        plan = self
            .attach(plan, Subquery::take_read_by(&mut subqueries, frame.windows.iter().flat_map(WindowCall::exprs)))?;
        plan = self.attach(WindowCall::stack(frame.windows, plan), subqueries)?;
        plan = project(plan, outputs, &later).filter(qualify);
        if distinct {
            let columns = result.columns().cloned().collect_vec();
            check_distinct_order(&mut ordering, &plan, &columns, &frame.mentions)?;
            plan = plans::distinct(plan, &columns);
        }
        Ok(Relation { plan: ordering.apply(plan), scope: result })
    }

    fn having(
        &mut self,
        plan: Plan,
        having: Expr,
        subqueries: &mut Vec<Subquery>,
        outputs: &[Projection],
    ) -> Result<Plan> {
        // Through an alias, HAVING and the select list can read one subquery, whose value must then be kept.
        let selected: Columns = outputs.iter().flat_map(|output| output.expr.columns()).collect();
        let own = Subquery::take_read_by(subqueries, [&having]);
        if own.iter().any(|subquery| selected.contains(&subquery.column.id)) {
            return Ok(self.attach(plan, own)?.filter(having));
        }
        self.filter(plan, having, own)
    }

    /// A new column for `expr`.
    pub fn project(&mut self, name: &str, expr: Expr) -> Projection {
        Projection { column: self.column(name, &expr.ty), expr }
    }
}

/// Lets the largest parts of `expr` that the select list computes be read from there.
fn reuse_outputs(expr: &mut Expr, outputs: &[Projection]) {
    match outputs.iter().find(|output| output.expr == *expr) {
        _ if expr.as_literal().is_some() => {}
        Some(output) => *expr = output.column.expr(),
        None => expr.children_mut().into_iter().for_each(|child| reuse_outputs(child, outputs)),
    }
}

/// The select list, and the input's columns that QUALIFY and the ordering read.
fn project(input: Plan, outputs: Vec<Projection>, later: &Columns) -> Plan {
    let carried =
        input.columns().into_iter().filter(|column| later.contains(&column.id)).map(|it| Projection::keep(&it));
    let projections = outputs.into_iter().chain(carried).unique_by(|it| it.column.id).collect();
    input.select(projections)
}

fn check_distinct_order(
    ordering: &mut Ordering,
    input: &Plan,
    kept: &[Column],
    mentions: &HashMap<ColumnId, Position>,
) -> Result<()> {
    let read: Columns = ordering.exprs_mut().flat_map(|expr| expr.columns()).collect();
    let is_lost = |column: &Column| read.contains(&column.id) && kept.iter().all(|it| it.id != column.id);
    input.columns().into_iter().find(is_lost).map_or(Ok(()), |lost| {
        let message = format!(
            "Invalid table alias or column reference '{}': SELECT DISTINCT can sort only by what it selects",
            lost.name
        );
        Err(Error {
            position: mentions.get(&lost.id).copied(),
            ..Error::semantic(Code::INVALID_TABLE_OR_COLUMN, message)
        })
    })
}
