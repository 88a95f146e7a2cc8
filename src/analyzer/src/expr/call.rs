//! Tells the kinds of call apart, and expands macros.

use common::{Code, Error, Result};
use functions::Kind;
use hiveql::ast::{Call, Macro};
use plan::Expr;

use crate::analyzer::{Analyzer, Names};
use crate::frame::Frame;

impl Analyzer<'_> {
    pub(super) fn function(&mut self, call: &Call) -> Result<Expr> {
        let name = call.name.as_str();
        if let Some(definition) = self.catalog.macro_definition(name) {
            require_plain(call)?;
            let args = self.exprs(&call.args)?;
            return self.expand_macro(&definition, args);
        }
        match (functions::kind(name), &call.over) {
            _ if name == "grouping" => self.grouping_call(&call.args),
            (Some(Kind::Aggregate | Kind::Window), Some(window)) => self.window_call(call, window),
            (Some(Kind::Aggregate), None) => self.aggregate_call(call),
            (Some(Kind::Window), None) if !call.within_group.is_empty() => self.hypothetical_rank(call),
            (Some(Kind::Window), None) => self.call_without_over(call),
            (Some(Kind::Generator), _) => Err(Error::semantic(
                Code(10081),
                format!(
                    "UDTF's are not supported outside the SELECT clause, nor nested in expressions: use LATERAL VIEW {name}"
                ),
            )),
            (Some(Kind::Scalar), _) => {
                require_plain(call)?;
                let mut args = self.exprs(&call.args)?;
                if let ("json_read", [_, ty]) = (name, &mut args[..]) {
                    *ty = self.null_of_named_type(ty)?;
                }
                self.call(name, args)
            }
            (None, _) => self.call(name, Vec::new()),
        }
    }

    /// Functions cannot parse HiveQL, so one that takes the name of a type gets a NULL of that type.
    fn null_of_named_type(&self, name: &Expr) -> Result<Expr> {
        let folded = functions::fold(name.clone(), self.env);
        let text = folded.as_literal().and_then(|value| value.as_text()).ok_or_else(|| {
            Error::semantic(Code::ARGUMENT_TYPE, "Argument type mismatch: the name of a type must be a constant string")
        })?;
        let invalid = |error: Error| {
            Error::semantic(Code::WRONG_ARGUMENTS, format!("Wrong arguments '{text}': {}", error.message))
        };
        hiveql::parse_type(text).map(Expr::null).map_err(invalid)
    }

    /// The body sees its parameters and nothing else.
    pub fn expand_macro(&mut self, definition: &Macro, args: Vec<Expr>) -> Result<Expr> {
        let Macro { name, parameters, body } = definition;
        if args.len() != parameters.len() {
            let counts = format!("takes {} arguments, got {}", parameters.len(), args.len());
            return Err(Error::semantic(
                Code::ARGUMENT_COUNT,
                format!("Arguments length mismatch: the macro {name} {counts}"),
            ));
        }
        self.count_operators(1)?;
        let mut frame = Frame::default();
        for (parameter, arg) in parameters.iter().zip(args) {
            frame.parameters.push((parameter.name.clone(), functions::cast(arg, &parameter.ty)?));
        }
        self.closed_expr(frame, body).map_err(|error| Error { position: None, ..error })
    }

    /// Binds an expression that sees only `frame`, and may hold no subquery.
    pub fn closed_expr(&mut self, frame: Frame, expr: &hiveql::ast::Expr) -> Result<Expr> {
        use hiveql::ast::ExprKind::{Exists, Quantified, Scalar};
        if expr.any(&|part| matches!(part.kind, Exists(_) | Scalar(_) | Quantified { .. })) {
            return Err(Error::invalid("A subquery cannot stand in this expression").at(expr.position));
        }
        let names = Names { frames: vec![frame], ..Names::new(&self.names.database) };
        self.with_names(names, |this| this.expr(expr))
    }
}

/// Refuses the clauses that only aggregates and window functions take.
pub fn require_plain(call: &Call) -> Result<()> {
    let clauses = [
        (call.distinct, "DISTINCT"),
        (call.over.is_some(), "OVER"),
        (call.filter.is_some(), "FILTER"),
        (call.ignore_nulls, "IGNORE NULLS"),
        (!call.within_group.is_empty(), "WITHIN GROUP"),
    ];
    match clauses.into_iter().find(|(present, _)| *present) {
        Some((_, clause)) => Err(Error::invalid(format!("{} is no aggregate, so it cannot take {clause}", call.name))),
        None => Ok(()),
    }
}
