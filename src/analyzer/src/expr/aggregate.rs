//! Aggregate calls. Each is set aside in the frame of the query that it belongs to.

use common::{Code, Error, HiveType, Result};
use hiveql::ast::{self, Call, ExprKind};
use itertools::Itertools;
use plan::{Aggregate, AggregateCall, Expr, SortKey};

use crate::analyzer::Analyzer;
use crate::frame::Place;
use crate::plans::{self, Columns};

impl Analyzer<'_> {
    pub(super) fn aggregate_call(&mut self, call: &Call) -> Result<Expr> {
        if call.ignore_nulls {
            return Err(nulls_cannot_be_ignored(&call.name));
        }
        let (args, filter) = self.in_place(Place::AggregateArgument, |this| {
            Ok((this.aggregate_arguments(call)?, this.aggregate_filter(call)?))
        })?;
        let (bound, ty) = functions::aggregate(&call.name, args, self.env)?;
        self.set_aside(AggregateCall { distinct: call.distinct, filter, ..bound }, &ty)
    }

    pub(super) fn aggregate_filter(&mut self, call: &Call) -> Result<Option<Expr>> {
        call.filter.as_ref().map(|filter| self.condition(filter)).transpose()
    }

    pub(super) fn aggregate_arguments(&mut self, call: &Call) -> Result<Vec<Expr>> {
        if let [ast::Expr { kind: ExprKind::Star(None), .. }] = call.args[..]
            && !call.distinct
        {
            return match call.name.as_str() {
                "count" => Ok(Vec::new()),
                name => Err(Error::invalid(format!("The specified syntax for UDAF invocation is invalid: {name}(*)"))),
            };
        }
        let mut args = self.exprs(&call.args)?;
        match (call.name.as_str(), &call.within_group[..]) {
            ("count", []) if args.is_empty() => return Err(Error::invalid("Argument expected: write count(*)")),
            (_, []) => {}
            ("percentile_cont" | "percentile_disc", [key]) => {
                args.insert(0, self.expr(&key.expr)?);
                args.extend(key.descending.then(|| Expr::boolean(true)));
            }
            (name, _) => return Err(Error::invalid(format!("{name} cannot take this WITHIN GROUP clause"))),
        }
        Ok(args)
    }

    /// An aggregate belongs to the innermost query whose columns it reads.
    fn set_aside(&mut self, call: AggregateCall, ty: &HiveType) -> Result<Expr> {
        let read: Columns = call.args.iter().chain(&call.filter).flat_map(Expr::columns).collect();
        let frames = &mut self.names.frames;
        let level = frames.iter().rposition(|frame| {
            read.iter().any(|&id| frame.has_column(id) || frame.subqueries.iter().any(|it| it.column.id == id))
        });
        let level = level.unwrap_or(frames.len() - 1);
        let frame = &mut frames[level];
        let results =
            frame.aggregates.iter().map(|it| &it.column).chain(frame.windows.iter().map(|it| &it.function.column));
        if !frame.place.sees_groups() || results.into_iter().any(|column| read.contains(&column.id)) {
            let message = format!(
                "Not yet supported place for UDAF '{}': it can stand in SELECT, HAVING and ORDER BY, and not in another aggregate",
                call.name
            );
            return Err(Error::semantic(Code(10128), message));
        }
        if let Some(same) = frame.aggregates.iter().find(|known| known.call == call) {
            return Ok(same.column.expr());
        }
        let column = self.ids.column(&call.name, ty.clone());
        let result = column.expr();
        frame.aggregates.push(Aggregate { column, call });
        Ok(result)
    }

    /// `rank(x) WITHIN GROUP (ORDER BY key)` and its kin: the rank that one more row would get, found by counting.
    pub(super) fn hypothetical_rank(&mut self, call: &Call) -> Result<Expr> {
        let (values, keys) = self.in_place(Place::AggregateArgument, |this| {
            let keys: Vec<_> = call.within_group.iter().map(|key| this.sort_key(key)).try_collect()?;
            Ok((this.exprs(&call.args)?, keys))
        })?;
        if values.len() != keys.len() || call.distinct || call.filter.is_some() {
            let message =
                format!("Arguments length mismatch: {} takes one plain value for each key of WITHIN GROUP", call.name);
            return Err(Error::semantic(Code::ARGUMENT_COUNT, message));
        }
        let before = self.sorts_before(&keys, &values, call.name == "cume_dist")?;
        let row = self.call("struct", keys.into_iter().map(|key| key.expr).collect())?;
        let mut count = |args: Vec<Expr>, filter| {
            let call = AggregateCall { name: "count".into(), distinct: !args.is_empty(), args, filter };
            self.set_aside(call, &HiveType::BigInt)
        };
        let earlier = count(if call.name == "dense_rank" { vec![row] } else { Vec::new() }, Some(before))?;
        let all = count(Vec::new(), None)?;
        let next = |count| self.call("+", vec![count, Expr::bigint(1)]);
        match call.name.as_str() {
            "rank" | "dense_rank" => next(earlier),
            "percent_rank" => self.call("/", vec![earlier, self.call("greatest", vec![all, Expr::bigint(1)])?]),
            "cume_dist" => self.call("/", vec![next(earlier)?, next(all)?]),
            name => Err(Error::invalid(format!("{name} cannot take a WITHIN GROUP clause"))),
        }
    }

    fn sorts_before(&self, keys: &[SortKey], values: &[Expr], or_ties: bool) -> Result<Expr> {
        keys.iter().zip(values).rev().try_fold(Expr::boolean(or_ties), |later_keys, (key, value)| {
            let pair = || vec![key.expr.clone(), value.clone()];
            let less = self.call(if key.descending { ">" } else { "<" }, pair())?;
            // Here Hive reverses the whole comparison for DESC, the place of NULL included.
            let nulls_first = key.nulls_first != key.descending;
            let (null, other) = if nulls_first { (&key.expr, value) } else { (value, &key.expr) };
            let by_null = Expr::and([plans::is_null(null.clone()), plans::is_not_null(other.clone())]);
            Ok(Expr::or([less, by_null, Expr::and([self.call("<=>", pair())?, later_keys])]))
        })
    }
}

pub(super) fn nulls_cannot_be_ignored(name: &str) -> Error {
    Error::semantic(Code(10426), format!("Function {name} does not support IGNORE NULLS"))
}
