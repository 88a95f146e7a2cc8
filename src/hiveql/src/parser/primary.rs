//! The operands of operators: literals, names, CASE, CAST and what is in parentheses.

use common::{HiveType, Result};

use super::Parser;
use crate::ast::{Call, Expr, ExprKind, IntervalUnit, Literal};
use crate::lexer::Kind;

impl Parser<'_> {
    pub(super) fn primary(&mut self) -> Result<Expr> {
        let position = self.position();
        let kind = match self.peek().kind {
            Kind::Number | Kind::String => return self.constant_or_interval(),
            Kind::Symbol if self.is_subquery(self.at) => ExprKind::Scalar(self.subquery()?),
            Kind::Symbol if self.sees("(") => return self.parenthesized(),
            Kind::Word => self.worded()?,
            Kind::Quoted => self.name_or_call()?,
            _ => return Err(self.expected("an expression")),
        };
        Ok(Expr { kind, position })
    }

    fn parenthesized(&mut self) -> Result<Expr> {
        let position = self.position();
        let mut items = self.list_in_parentheses(Self::expr)?;
        if items.len() > 1 {
            return Ok(Expr { kind: ExprKind::Tuple(items), position });
        }
        let inner = items.remove(0);
        if matches!(inner.kind, ExprKind::Literal(_)) { Ok(self.with_unit(inner)) } else { Ok(inner) }
    }

    fn constant_or_interval(&mut self) -> Result<Expr> {
        let constant = self.constant()?;
        Ok(self.with_unit(constant))
    }

    fn constant(&mut self) -> Result<Expr> {
        let position = self.position();
        if self.peek().kind == Kind::Number {
            return Ok(Expr { kind: ExprKind::Literal(Literal::Number(self.advance())), position });
        }
        let mut text = self.string()?;
        while self.peek().kind == Kind::String {
            text += &self.advance();
        }
        Ok(Expr { kind: ExprKind::Literal(Literal::String(text)), position })
    }

    /// `3 DAYS` is an interval.
    fn with_unit(&mut self, amount: Expr) -> Expr {
        match self.interval_unit() {
            Some(unit) => Expr { position: amount.position, kind: ExprKind::Interval { amount: amount.into(), unit } },
            None => amount,
        }
    }

    fn interval_unit(&mut self) -> Option<IntervalUnit> {
        if self.peek().kind != Kind::Word {
            return None;
        }
        let word = self.peek().text.as_str();
        let unit = match word.strip_suffix('s').unwrap_or(word) {
            "year" => IntervalUnit::Year,
            "month" => IntervalUnit::Month,
            "day" => IntervalUnit::Day,
            "hour" => IntervalUnit::Hour,
            "minute" => IntervalUnit::Minute,
            "second" => IntervalUnit::Second,
            _ => return None,
        };
        self.at += 1;
        Some(match unit {
            IntervalUnit::Year if self.eat_any(&["to month", "to months"]) => IntervalUnit::YearToMonth,
            IntervalUnit::Day if self.eat_any(&["to second", "to seconds"]) => IntervalUnit::DayToSecond,
            _ => unit,
        })
    }

    fn worded(&mut self) -> Result<ExprKind> {
        let next = self.ahead(1);
        let (before_string, before_number, before_parenthesis) =
            (next.kind == Kind::String, next.kind == Kind::Number, next.is("("));
        let literal = match self.peek().text.as_str() {
            "null" => Literal::Null,
            "true" => Literal::Boolean(true),
            "false" => Literal::Boolean(false),
            "date" if before_string => return self.typed_literal(HiveType::Date),
            "timestamp" if before_string => return self.typed_literal(HiveType::Timestamp),
            "timestamplocaltz" if before_string => return self.typed_literal(HiveType::TimestampLocalTz),
            "interval" if before_string || before_number || before_parenthesis => return self.interval(),
            "case" => return self.case(),
            "cast" => return self.cast(),
            "exists" => {
                self.at += 1;
                return Ok(ExprKind::Exists(self.subquery()?));
            }
            "current_date" | "current_timestamp" if !before_parenthesis => {
                return Ok(ExprKind::Call(Box::new(Call { name: self.advance(), ..Call::default() })));
            }
            "_utf" if self.sees("_utf -") && self.ahead(2).text == "8" => return self.utf8_literal(),
            "like" | "and" | "or" | "in" | "between" if before_parenthesis => return self.call(),
            _ if self.sees_name() => return self.name_or_call(),
            _ => return Err(self.expected("an expression")),
        };
        self.at += 1;
        Ok(ExprKind::Literal(literal))
    }

    fn name_or_call(&mut self) -> Result<ExprKind> {
        let qualified_call = self.ahead(1).is(".") && self.ahead(3).is("(") && !self.ahead(2).is("*");
        if self.ahead(1).is("(") || qualified_call { self.call() } else { self.name().map(ExprKind::Name) }
    }

    fn typed_literal(&mut self, ty: HiveType) -> Result<ExprKind> {
        self.at += 1;
        Ok(ExprKind::Literal(Literal::Typed(ty, self.string()?)))
    }

    /// `_UTF-8 'text'` or `_UTF-8 0xC3A9`.
    fn utf8_literal(&mut self) -> Result<ExprKind> {
        self.at += 3;
        let Some(digits) = self.peek().text.strip_prefix("0x").filter(|_| self.peek().kind == Kind::Word) else {
            return Ok(ExprKind::Literal(Literal::String(self.string()?)));
        };
        let byte = |i| u8::from_str_radix(digits.get(i..i + 2)?, 16).ok();
        let bytes: Option<Vec<u8>> = (0..digits.len()).step_by(2).map(byte).collect();
        let text =
            bytes.and_then(|it| String::from_utf8(it).ok()).ok_or_else(|| self.expected("UTF-8 in hexadecimal"))?;
        self.at += 1;
        Ok(ExprKind::Literal(Literal::String(text)))
    }

    fn interval(&mut self) -> Result<ExprKind> {
        self.expect("interval")?;
        let amount = if self.sees("(") { self.in_parentheses(Self::expr)? } else { self.constant()? };
        let unit = self.interval_unit().ok_or_else(|| self.expected("YEAR, MONTH, DAY, HOUR, MINUTE or SECOND"))?;
        Ok(ExprKind::Interval { amount: amount.into(), unit })
    }

    fn case(&mut self) -> Result<ExprKind> {
        self.expect("case")?;
        let operand = if self.sees("when") { None } else { Some(self.expr()?.into()) };
        let mut branches = Vec::new();
        while branches.is_empty() || self.sees("when") {
            self.expect("when")?;
            let when = self.expr()?;
            self.expect("then")?;
            branches.push((when, self.expr()?));
        }
        let otherwise = self.after("else", Self::expr)?.map(Box::new);
        self.expect("end")?;
        Ok(ExprKind::Case { operand, branches, otherwise })
    }

    fn cast(&mut self) -> Result<ExprKind> {
        self.expect("cast (")?;
        let operand = self.expr()?.into();
        self.expect("as")?;
        let (ty, format) = (self.data_type()?, self.after("format", Self::string)?);
        self.expect(")")?;
        Ok(ExprKind::Cast { operand, ty, format })
    }
}
