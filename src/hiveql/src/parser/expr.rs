//! Operators, by precedence climbing.

use common::{Position, Result};

use super::Parser;
use crate::ast::{Expr, ExprKind, Literal};
use crate::lexer::Kind;

/// Loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Lowest,
    Or,
    And,
    Not,
    Equality,
    Comparison,
    BitOr,
    BitAnd,
    Concat,
    Sum,
    Product,
    BitXor,
    Sign,
    Access,
}

impl Parser<'_> {
    pub fn expr(&mut self) -> Result<Expr> {
        self.above(Precedence::Lowest)
    }

    /// An expression without comparisons, for places where IN or `=` means something else.
    pub(super) fn operand(&mut self) -> Result<Expr> {
        self.above(Precedence::Comparison)
    }

    /// An expression whose operators all bind tighter than `floor`.
    fn above(&mut self, floor: Precedence) -> Result<Expr> {
        self.nested(|p| {
            let outside = std::mem::replace(&mut p.deepest, p.depth);
            let mut left = p.prefixed()?;
            while let Some(precedence) = p.next_precedence().filter(|&it| it > floor) {
                // The new operator pushes all that is on its left one level down.
                let pushed = p.deepest + 1;
                left = p.infix(left, precedence)?;
                p.reach(pushed)?;
            }
            p.reach(outside)?;
            Ok(left)
        })
    }

    fn next_precedence(&self) -> Option<Precedence> {
        let negated = self.sees_any(&["not", "!"]);
        let token = self.ahead(negated.into());
        if !matches!(token.kind, Kind::Word | Kind::Symbol) {
            return None;
        }
        Some(match token.text.as_str() {
            "like" | "rlike" | "regexp" | "between" | "in" => Precedence::Comparison,
            _ if negated => return None,
            "or" => Precedence::Or,
            "and" => Precedence::And,
            "=" | "==" | "<>" | "!=" | "<=>" | "is" => Precedence::Equality,
            "<" | "<=" | ">" | ">=" => Precedence::Comparison,
            "|" => Precedence::BitOr,
            "&" => Precedence::BitAnd,
            "||" => Precedence::Concat,
            "+" | "-" => Precedence::Sum,
            "*" | "/" | "%" | "div" => Precedence::Product,
            "^" => Precedence::BitXor,
            "[" | "." => Precedence::Access,
            _ => return None,
        })
    }

    fn prefixed(&mut self) -> Result<Expr> {
        let position = self.position();
        if self.eat_any(&["not", "!"]) {
            return Ok(Expr::call("not", vec![self.above(Precedence::Not)?], position));
        }
        // The least value of a type has no positive counterpart to negate.
        if self.sees("-") && self.ahead(1).kind == Kind::Number && self.ahead(1).text.ends_with(['y', 's', 'l']) {
            let number = self.advance() + &self.advance();
            return Ok(Expr { kind: ExprKind::Literal(Literal::Number(number)), position });
        }
        match self.choose(&[("-", "negative"), ("+", "positive"), ("~", "~")]) {
            Some(name) => Ok(Expr::call(name, vec![self.above(Precedence::Sign)?], position)),
            None => self.primary(),
        }
    }

    fn infix(&mut self, left: Expr, precedence: Precedence) -> Result<Expr> {
        let position = self.position();
        let negated = self.eat_any(&["not", "!"]);
        let at = |kind| Expr { kind, position };
        let expr = match self.advance().as_str() {
            "or" => at(ExprKind::Or(self.chain(left, "or", precedence)?)),
            "and" => at(ExprKind::And(self.chain(left, "and", precedence)?)),
            "||" => Expr::call("concat", self.chain(left, "||", precedence)?, position),
            "." => self.member_of(left)?,
            "[" => {
                let index = self.expr()?;
                self.expect("]")?;
                Expr::call("index", vec![left, index], position)
            }
            "is" => self.is_test(left, position)?,
            "in" => self.in_test(left, position)?,
            "between" => {
                let low = self.operand()?;
                self.expect("and")?;
                Expr::call("between", vec![left, low, self.operand()?], position)
            }
            "like" if self.sees_any(&["any (", "all ("]) => {
                let name = format!("like{}", self.advance());
                let patterns = self.list_in_parentheses(Self::expr)?;
                Expr::call(name, [left].into_iter().chain(patterns).collect(), position)
            }
            "==" => self.binary(left, "=", precedence, position)?,
            "!=" => self.binary(left, "<>", precedence, position)?,
            operator => self.binary(left, operator, precedence, position)?,
        };
        Ok(negate_if(negated, expr))
    }

    fn chain(&mut self, first: Expr, operator: &str, precedence: Precedence) -> Result<Vec<Expr>> {
        let mut terms = vec![first, self.above(precedence)?];
        while self.eat(operator) {
            terms.push(self.above(precedence)?);
        }
        Ok(terms)
    }

    fn binary(&mut self, left: Expr, operator: &str, precedence: Precedence, position: Position) -> Result<Expr> {
        let compares = matches!(operator, "=" | "<>" | "<" | "<=" | ">" | ">=");
        if compares && self.sees_any(&["any", "some", "all"]) && self.is_subquery(self.at + 1) {
            let all = self.advance() == "all";
            return self.quantified(left, operator, all, position);
        }
        Ok(Expr::call(operator, vec![left, self.above(precedence)?], position))
    }

    fn quantified(&mut self, left: Expr, operator: &str, all: bool, position: Position) -> Result<Expr> {
        let query = self.subquery()?;
        Ok(Expr {
            kind: ExprKind::Quantified { operand: left.into(), operator: operator.into(), all, query },
            position,
        })
    }

    fn member_of(&mut self, left: Expr) -> Result<Expr> {
        let position = left.position;
        if !self.sees("*") {
            return Ok(Expr { kind: ExprKind::Field { operand: left.into(), name: self.any_word()? }, position });
        }
        let alias = match left.kind {
            ExprKind::Name(alias) => alias,
            ExprKind::Field { operand, name } if matches!(operand.kind, ExprKind::Name(_)) => name.name,
            _ => return Err(self.expected("a name")),
        };
        self.at += 1;
        Ok(Expr { kind: ExprKind::Star(Some(alias)), position })
    }

    fn is_test(&mut self, left: Expr, position: Position) -> Result<Expr> {
        let negated = self.eat("not");
        if self.eat("distinct from") {
            let same = Expr::call("<=>", vec![left, self.above(Precedence::Equality)?], position);
            return Ok(negate_if(!negated, same));
        }
        let test = self.choose(&[("null", "null"), ("unknown", "null"), ("true", "true"), ("false", "false")]);
        let test = test.ok_or_else(|| self.expected("NULL, TRUE, FALSE or DISTINCT FROM"))?;
        Ok(Expr::call(format!("is{}{test}", if negated { "not" } else { "" }), vec![left], position))
    }

    fn in_test(&mut self, left: Expr, position: Position) -> Result<Expr> {
        if self.is_subquery(self.at) {
            return self.quantified(left, "=", false, position);
        }
        let items = self.list_in_parentheses(Self::expr)?;
        Ok(Expr { kind: ExprKind::InList { operand: left.into(), items }, position })
    }
}

fn negate_if(negated: bool, expr: Expr) -> Expr {
    let position = expr.position;
    if negated { Expr::call("not", vec![expr], position) } else { expr }
}
