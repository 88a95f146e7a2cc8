//! Function calls, with their special forms and windows.

use common::Result;

use super::Parser;
use crate::ast::{Call, Expr, ExprKind, Frame, FrameBound, OrderKey, Window};

const TIME_UNITS: &[&str] = &["year", "quarter", "month", "week", "day", "dayofweek", "hour", "minute", "second"];

impl Parser<'_> {
    pub(super) fn call(&mut self) -> Result<ExprKind> {
        let position = self.position();
        let mut call = Call { name: self.function_name()?, ..Call::default() };
        self.expect("(")?;
        self.arguments(&mut call)?;
        self.null_treatment(&mut call);
        self.expect(")")?;
        self.null_treatment(&mut call);
        if self.eat("within group ( order by") {
            call.within_group = self.list(Self::order_key)?;
            self.expect(")")?;
        }
        if self.eat("filter ( where") {
            call.filter = Some(self.expr()?);
            self.expect(")")?;
        }
        call.over = self.after("over", Self::window)?;
        if call.name != "grouping" {
            self.called.push((call.name.clone(), position));
        }
        Ok(ExprKind::Call(call.into()))
    }

    pub(super) fn function_name(&mut self) -> Result<String> {
        let name = self.any_word()?.name;
        Ok(match self.after(".", Self::any_word)? {
            Some(function) => format!("{name}.{}", function.name),
            None => name,
        })
    }

    fn null_treatment(&mut self, call: &mut Call) {
        call.ignore_nulls |= self.choose(&[("ignore nulls", true), ("respect nulls", false)]).unwrap_or(false);
    }

    fn arguments(&mut self, call: &mut Call) -> Result<()> {
        match call.name.as_str() {
            _ if self.sees(")") => return Ok(()),
            "extract" if self.ahead(1).is("from") => return self.extract(call),
            "trim" => return self.trim(call),
            "position" => {
                call.args.push(self.operand()?);
                if !self.eat("in") {
                    self.expect(",")?;
                }
            }
            _ => call.distinct = self.choose(&[("distinct", true), ("all", false)]).unwrap_or(false),
        }
        call.args.extend(self.list(Self::expr_or_star)?);
        match call.name.as_str() {
            "floor" if self.eat("to") => call.name = format!("floor_{}", self.time_unit()?),
            "substr" | "substring" => {
                call.args.extend(self.after("from", Self::expr)?);
                call.args.extend(self.after("for", Self::expr)?);
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn expr_or_star(&mut self) -> Result<Expr> {
        let position = self.position();
        if self.eat("*") { Ok(Expr { kind: ExprKind::Star(None), position }) } else { self.expr() }
    }

    fn time_unit(&mut self) -> Result<String> {
        if self.sees_any(TIME_UNITS) { Ok(self.advance()) } else { Err(self.expected("a unit of time")) }
    }

    /// `EXTRACT(unit FROM value)`
    fn extract(&mut self, call: &mut Call) -> Result<()> {
        let unit = self.time_unit()?;
        call.name = if unit == "week" { "weekofyear".into() } else { unit };
        self.expect("from")?;
        call.args.push(self.expr()?);
        Ok(())
    }

    /// `TRIM([LEADING | TRAILING | BOTH] [characters] FROM text)`, or a plain list of arguments.
    fn trim(&mut self, call: &mut Call) -> Result<()> {
        let is_column = self.ahead(1).is(")") || self.ahead(1).is(",");
        if !is_column && let Some(name) = self.choose(&[("leading", "ltrim"), ("trailing", "rtrim"), ("both", "trim")])
        {
            call.name = name.into();
        }
        if !self.sees("from") {
            call.args = self.list(Self::expr)?;
        }
        if let Some(text) = self.after("from", Self::expr)? {
            call.args.insert(0, text);
        }
        Ok(())
    }

    pub(super) fn window(&mut self) -> Result<Window> {
        if !self.eat("(") {
            return Ok(Window { base: Some(self.ident()?), ..Window::default() });
        }
        let starts_clause = self.ahead(1).is("by") || self.sees_any(&["rows", "range", ")"]);
        let base = if starts_clause { None } else { Some(self.ident()?) };
        let (partition_by, order_by) = self.partitioning()?;
        let frame = self.choose(&[("rows", false), ("range", true)]).map(|range| self.frame(range)).transpose()?;
        self.expect(")")?;
        Ok(Window { base, partition_by, order_by, frame })
    }

    /// PARTITION BY and ORDER BY, under any of their names.
    pub(super) fn partitioning(&mut self) -> Result<(Vec<Expr>, Vec<OrderKey>)> {
        if self.eat("cluster by") {
            let keys = self.keys()?;
            return Ok((keys.clone(), ascending(keys)));
        }
        let partition_by = if self.eat_any(&["partition by", "distribute by"]) { self.keys()? } else { Vec::new() };
        let order_by = if self.eat_any(&["order by", "sort by"]) { self.order_keys()? } else { Vec::new() };
        Ok((partition_by, order_by))
    }

    fn frame(&mut self, range: bool) -> Result<Frame> {
        if !self.eat("between") {
            return Ok(Frame { range, start: self.frame_bound()?, end: FrameBound::CurrentRow });
        }
        let start = self.frame_bound()?;
        self.expect("and")?;
        Ok(Frame { range, start, end: self.frame_bound()? })
    }

    fn frame_bound(&mut self) -> Result<FrameBound> {
        let fixed = self.choose(&[
            ("unbounded preceding", FrameBound::UnboundedPreceding),
            ("unbounded following", FrameBound::UnboundedFollowing),
            ("current row", FrameBound::CurrentRow),
        ]);
        if let Some(bound) = fixed {
            return Ok(bound);
        }
        let distance = self.number()?;
        let bound = self
            .choose(&[("preceding", FrameBound::Preceding(distance)), ("following", FrameBound::Following(distance))]);
        bound.ok_or_else(|| self.expected("PRECEDING or FOLLOWING"))
    }

    /// Whether the parentheses that come next hold a whole list of keys, rather than the start of the first one.
    fn keys_are_in_parentheses(&self) -> bool {
        let Some(closer) = self.peek().closer.filter(|_| !self.is_subquery(self.at)) else {
            return false;
        };
        let mut index = self.at + 1;
        let mut is_list = false;
        while index < closer {
            let token = self.token(index);
            is_list |= [",", "asc", "desc", "nulls"].iter().any(|mark| token.is(mark));
            index = token.closer.unwrap_or(index) + 1;
        }
        let next = self.token(closer + 1);
        is_list && ![",", "in", "not", "=", "<>", "asc", "desc"].iter().any(|mark| next.is(mark))
    }

    pub(super) fn keys(&mut self) -> Result<Vec<Expr>> {
        if self.keys_are_in_parentheses() { self.list_in_parentheses(Self::expr) } else { self.list(Self::expr) }
    }

    pub(super) fn order_keys(&mut self) -> Result<Vec<OrderKey>> {
        if self.keys_are_in_parentheses() {
            self.list_in_parentheses(Self::order_key)
        } else {
            self.list(Self::order_key)
        }
    }

    fn order_key(&mut self) -> Result<OrderKey> {
        Ok(OrderKey {
            expr: self.expr()?,
            descending: self.choose(&[("asc", false), ("desc", true)]).unwrap_or(false),
            nulls_first: self.choose(&[("nulls first", true), ("nulls last", false)]),
        })
    }
}

pub(super) fn ascending(keys: Vec<Expr>) -> Vec<OrderKey> {
    keys.into_iter().map(|expr| OrderKey { expr, descending: false, nulls_first: None }).collect()
}
