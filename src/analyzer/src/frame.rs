//! What the expressions of one SELECT can see, and what binding them sets aside.

use std::collections::HashMap;

use common::{Position, Result};
use hiveql::ast;
use plan::{Aggregate, ColumnId, Expr, Projection};

use crate::analyzer::Analyzer;
use crate::expr::WindowCall;
use crate::query::Grouping;
use crate::scope::Scope;
use crate::subquery::Subquery;

#[derive(Default)]
pub struct Frame {
    pub scope: Scope,
    pub place: Place,
    /// A macro's parameters, or the values that a CHECK constraint judges.
    pub parameters: Vec<(String, Expr)>,
    /// The select list, as far as it is bound.
    pub outputs: Vec<Projection>,
    pub grouping: Grouping,
    pub named_windows: Vec<(ast::Ident, ast::Window)>,
    /// The window whose function's arguments are being bound; LAG and LEAD without OVER use it.
    pub open_window: Option<ast::Window>,
    pub aggregates: Vec<Aggregate>,
    pub windows: Vec<WindowCall>,
    pub subqueries: Vec<Subquery>,
    /// Where each column was last named outside an aggregate, for the error if it is no group key.
    pub mentions: HashMap<ColumnId, Position>,
}

/// The kind of place that an expression is in.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Place {
    /// Where one input row is seen: ON, WHERE, GROUP BY, VALUES.
    #[default]
    Row,
    AggregateArgument,
    Select,
    /// A window function's arguments and keys.
    Window,
    Having,
    /// QUALIFY and ORDER BY, where the select list's names come first.
    Result,
}

impl Place {
    pub fn sees_groups(self) -> bool {
        matches!(self, Self::Select | Self::Window | Self::Having | Self::Result)
    }
}

impl Frame {
    pub fn new(scope: Scope) -> Self {
        Self { scope, ..Self::default() }
    }

    pub fn has_column(&self, id: ColumnId) -> bool {
        self.scope.columns().any(|column| column.id == id)
    }

    /// Writes out the select list's columns, for an expression that is computed before them.
    pub fn expand_outputs(&self, mut expr: Expr) -> Expr {
        expr.substitute(&|id| self.outputs.iter().find(|it| it.column.id == id).map(|it| it.expr.clone()));
        expr
    }
}

impl Analyzer<'_> {
    pub fn frame(&mut self) -> &mut Frame {
        self.names.frames.last_mut().expect("expressions are bound in a frame")
    }

    /// Does `work` in `frame`, and returns the frame too.
    pub fn in_frame<T>(&mut self, frame: Frame, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, Frame)> {
        self.names.frames.push(frame);
        let result = work(self);
        let frame = self.names.frames.pop().expect("it was pushed above");
        Ok((result?, frame))
    }

    pub fn in_place<T>(&mut self, place: Place, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outside = std::mem::replace(&mut self.frame().place, place);
        let result = work(self);
        self.frame().place = outside;
        result
    }

    /// Takes the subqueries that have been bound since the last call.
    pub fn take_subqueries(&mut self) -> Vec<Subquery> {
        std::mem::take(&mut self.frame().subqueries)
    }
}
