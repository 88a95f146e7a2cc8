//! Binds expressions, from the leaves up.

mod aggregate;
mod call;
mod literal;
mod name;
mod window;

pub use call::require_plain;
use common::{Code, Error, HiveType, Result};
use hiveql::ast::{self, ExprKind, IntervalUnit};
use itertools::Itertools;
use plan::Expr;
pub use window::WindowCall;

use crate::analyzer::{Analyzer, check_size};

impl Analyzer<'_> {
    pub fn expr(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let bound = self.nested(|this| this.expr_kind(expr)).map_err(|error| error.at(expr.position))?;
        check_size(&bound)?;
        let frame = self.frame();
        Ok(if frame.place.sees_groups() { frame.grouping.key_for(bound) } else { bound })
    }

    /// Binds a list in which a star stands for its columns.
    pub fn exprs(&mut self, exprs: &[ast::Expr]) -> Result<Vec<Expr>> {
        let mut bound = Vec::with_capacity(exprs.len());
        for expr in exprs {
            match self.expand(expr)? {
                Some(columns) => bound.extend(columns.into_iter().map(|(_, column)| column)),
                None => bound.push(self.expr(expr)?),
            }
        }
        Ok(bound)
    }

    pub fn condition(&mut self, condition: &ast::Expr) -> Result<Expr> {
        let bound = self.expr(condition)?;
        if !bound.ty.is_primitive() {
            let message = format!("Filter expression with non-boolean return type: {}", bound.ty);
            return Err(Error::semantic(Code(10033), message).at(condition.position));
        }
        functions::cast(bound, &HiveType::Boolean).map_err(|error| error.at(condition.position))
    }

    pub fn call(&self, name: &str, args: Vec<Expr>) -> Result<Expr> {
        functions::call(name, args, self.env)
    }

    fn expr_kind(&mut self, expr: &ast::Expr) -> Result<Expr> {
        match &expr.kind {
            ExprKind::Literal(literal) => literal::bind(literal, self.env),
            ExprKind::Name(name) => self.name(name, expr.position),
            ExprKind::Field { operand, name } => self.field(operand, name),
            ExprKind::Star(_) => Err(Error::invalid("A star can stand only in a select list or among arguments")),
            ExprKind::Default => self.name("default", expr.position),
            ExprKind::And(terms) => self.call_on("and", terms),
            ExprKind::Or(terms) => self.call_on("or", terms),
            ExprKind::Tuple(members) => self.call_on("struct", members),
            ExprKind::Call(call) => self.function(call),
            ExprKind::Cast { operand, ty, format } => self.cast(operand, ty, format.as_deref()),
            ExprKind::Case { operand, branches, otherwise } => {
                self.case(operand.as_deref(), branches, otherwise.as_deref())
            }
            ExprKind::InList { operand, items } => {
                functions::in_list(self.expr(operand)?, self.exprs(items)?, self.env)
            }
            ExprKind::Interval { amount, unit } => self.interval(amount, *unit),
            ExprKind::Exists(query) => self.exists(query),
            ExprKind::Scalar(query) => self.scalar(query),
            ExprKind::Quantified { operand, operator, all, query } => self.quantified(operand, operator, *all, query),
        }
    }

    fn call_on(&mut self, name: &str, args: &[ast::Expr]) -> Result<Expr> {
        let args = self.exprs(args)?;
        self.call(name, args)
    }

    fn cast(&mut self, operand: &ast::Expr, ty: &HiveType, format: Option<&str>) -> Result<Expr> {
        let mut operand = self.expr(operand)?;
        if let Some(pattern) = format {
            operand = self.call("cast_format", vec![Expr::null(ty.clone()), operand, Expr::string(pattern)])?;
        }
        functions::explicit_cast(operand, ty, self.env)
    }

    fn case(
        &mut self,
        operand: Option<&ast::Expr>,
        branches: &[(ast::Expr, ast::Expr)],
        otherwise: Option<&ast::Expr>,
    ) -> Result<Expr> {
        let operand = operand.map(|operand| self.expr(operand)).transpose()?;
        let branch = |(when, then): &(ast::Expr, ast::Expr)| {
            let mut test = self.expr(when)?;
            if let Some(operand) = &operand {
                test = self.call("=", vec![operand.clone(), test]).map_err(|error| error.at(when.position))?;
            }
            Ok::<_, Error>((test, self.expr(then)?))
        };
        let branches = branches.iter().map(branch).try_collect()?;
        functions::case(branches, otherwise.map(|otherwise| self.expr(otherwise)).transpose()?, self.env)
    }

    fn interval(&mut self, amount: &ast::Expr, unit: IntervalUnit) -> Result<Expr> {
        let unit = match unit {
            IntervalUnit::YearToMonth => "year to month",
            IntervalUnit::DayToSecond => "day to second",
            IntervalUnit::Year => "year",
            IntervalUnit::Month => "month",
            IntervalUnit::Day => "day",
            IntervalUnit::Hour => "hour",
            IntervalUnit::Minute => "minute",
            IntervalUnit::Second => "second",
        };
        let amount = self.expr(amount)?;
        Ok(functions::fold(self.call("internal_interval", vec![Expr::string(unit), amount])?, self.env))
    }
}
