//! Window functions, their frames and named windows.

use common::{Code, Error, Result};
use hiveql::ast::{self, Call};
use itertools::Itertools;
use plan::{Expr, Frame, FrameBound, Plan, SortKey, WindowFunction, Windowing};

use super::aggregate::nulls_cannot_be_ignored;
use crate::analyzer::Analyzer;
use crate::frame::Place;
use crate::plans::Columns;

pub struct WindowCall {
    partition_by: Vec<Expr>,
    order_by: Vec<SortKey>,
    pub function: WindowFunction,
}

impl WindowCall {
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.partition_by.iter().chain(self.order_by.iter().map(|key| &key.expr)).chain(&self.function.args)
    }

    /// One operator for each partitioning and order, and another where a function reads that one's result.
    pub fn stack(calls: Vec<Self>, input: Plan) -> Plan {
        let mut steps: Vec<Windowing> = Vec::new();
        for call in calls {
            let read: Columns = call.exprs().flat_map(Expr::columns).collect();
            let needed = steps.iter().rposition(|step| step.functions.iter().any(|it| read.contains(&it.column.id)));
            let Self { partition_by, order_by, function } = call;
            let mut later = steps.iter_mut().skip(needed.map_or(0, |index| index + 1));
            match later.find(|step| step.partition_by == partition_by && step.order_by == order_by) {
                Some(step) => step.functions.push(function),
                None => steps.push(Windowing { partition_by, order_by, functions: vec![function] }),
            }
        }
        steps.into_iter().fold(input, |input, windowing| Plan::Window { input: input.into(), windowing })
    }
}

impl Analyzer<'_> {
    pub(super) fn call_without_over(&mut self, call: &Call) -> Result<Expr> {
        match self.frame().open_window.clone() {
            Some(window) if matches!(call.name.as_str(), "lag" | "lead") => {
                self.window_call(call, &ast::Window { frame: None, ..window })
            }
            _ => Err(Error::semantic(Code(10247), format!("Missing over clause for function : {}", call.name))),
        }
    }

    pub(super) fn window_call(&mut self, call: &Call, window: &ast::Window) -> Result<Expr> {
        if !matches!(self.frame().place, Place::Select | Place::Window | Place::Result) {
            let message = format!(
                "Invalid column reference '{}': a window function can stand in SELECT, QUALIFY and ORDER BY, and not in an aggregate",
                call.name
            );
            return Err(Error::semantic(Code::INVALID_COLUMN, message));
        }
        if call.ignore_nulls && !matches!(call.name.as_str(), "first_value" | "last_value" | "lag" | "lead") {
            return Err(nulls_cannot_be_ignored(&call.name));
        }
        let window = self.complete_window(window)?;
        let bound = self.in_place(Place::Window, |this| this.bind_window(call, window))?;
        let windows = &mut self.frame().windows;
        let is_same = |known: &&WindowCall| {
            (known.partition_by == bound.partition_by && known.order_by == bound.order_by)
                && known.function == WindowFunction { column: known.function.column.clone(), ..bound.function.clone() }
        };
        if let Some(known) = windows.iter().find(is_same) {
            return Ok(known.function.column.expr());
        }
        let result = bound.function.column.expr();
        windows.push(bound);
        Ok(result)
    }

    fn bind_window(&mut self, call: &Call, window: ast::Window) -> Result<WindowCall> {
        let partition_by = self.exprs(&window.partition_by)?;
        let order_by: Vec<_> = window.order_by.iter().map(|key| self.sort_key(key)).try_collect()?;
        let frame = frame(window.frame, &order_by)?;
        let outside = self.frame().open_window.replace(window);
        let mut args = self.aggregate_arguments(call)?;
        self.frame().open_window = outside;
        if let Some(filter) = self.aggregate_filter(call)? {
            if functions::kind(&call.name) != Some(functions::Kind::Aggregate) {
                return Err(Error::invalid(format!("{} is no aggregate, so it cannot take FILTER", call.name)));
            }
            // Aggregates skip a row whose first argument is NULL.
            let first = if args.is_empty() { Expr::int(1) } else { args.remove(0) };
            args.insert(0, functions::case(vec![(filter, first)], None, self.env)?);
        }
        let (args, ty) = functions::window(&call.name, args, self.env)?;
        let (name, distinct, ignore_nulls) = (call.name.clone(), call.distinct, call.ignore_nulls);
        let function = WindowFunction { column: self.column(&name, &ty), name, args, distinct, ignore_nulls, frame };
        Ok(WindowCall { partition_by, order_by, function })
    }

    /// Fills in what a window leaves to the one that it names, and so on.
    fn complete_window(&mut self, window: &ast::Window) -> Result<ast::Window> {
        let named = &self.frame().named_windows;
        let mut window = window.clone();
        for _ in 0..=named.len() {
            let Some(name) = window.base else { return Ok(window) };
            let Some((_, base)) = named.iter().find(|(known, _)| known.name == name.name) else {
                let hint = crate::suggestion(&name.name, named.iter().map(|(known, _)| &known.name));
                return Err(Error::invalid(format!("Window {} is not defined{hint}", name.name)).at(name.position));
            };
            window = ast::Window {
                base: base.base.clone(),
                partition_by: if window.partition_by.is_empty() {
                    base.partition_by.clone()
                } else {
                    window.partition_by
                },
                order_by: if window.order_by.is_empty() { base.order_by.clone() } else { window.order_by },
                frame: window.frame.or(base.frame),
            };
        }
        Err(Error::invalid("Cycle in Window references"))
    }

    pub fn check_window_names(windows: &[(ast::Ident, ast::Window)]) -> Result<()> {
        match windows.iter().map(|(name, _)| name).duplicates_by(|name| &name.name).next() {
            Some(name) => {
                Err(Error::invalid(format!("Duplicate definition of window {}", name.name)).at(name.position))
            }
            None => Ok(()),
        }
    }
}

fn frame(written: Option<ast::Frame>, order_by: &[SortKey]) -> Result<Frame> {
    let Some(ast::Frame { range, start, end }) = written else {
        let end = if order_by.is_empty() { FrameBound::UnboundedFollowing } else { FrameBound::CurrentRow };
        return Ok(Frame { range: !order_by.is_empty(), start: FrameBound::UnboundedPreceding, end });
    };
    let ((start, from), (end, to)) = (bound(start), bound(end));
    if from > to || start == FrameBound::UnboundedFollowing || end == FrameBound::UnboundedPreceding {
        return Err(Error::invalid("Window range invalid, start boundary is greater than end boundary"));
    }
    let has_distance = [start, end].iter().any(|it| matches!(it, FrameBound::Preceding(_) | FrameBound::Following(_)));
    if range && has_distance && !matches!(order_by, [key] if key.expr.ty.is_primitive()) {
        return Err(Error::invalid(
            "Range based Window Frame with a distance needs exactly one primitive ORDER BY key",
        ));
    }
    Ok(Frame { range, start, end })
}

/// The bound, and how far it is after the current row.
fn bound(bound: ast::FrameBound) -> (FrameBound, i128) {
    match bound {
        ast::FrameBound::UnboundedPreceding => (FrameBound::UnboundedPreceding, i128::MIN),
        ast::FrameBound::Preceding(distance) => (FrameBound::Preceding(distance), -i128::from(distance)),
        ast::FrameBound::CurrentRow => (FrameBound::CurrentRow, 0),
        ast::FrameBound::Following(distance) => (FrameBound::Following(distance), distance.into()),
        ast::FrameBound::UnboundedFollowing => (FrameBound::UnboundedFollowing, i128::MAX),
    }
}
