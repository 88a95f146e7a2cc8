//! Expressions.

use common::{HiveType, Position};

use super::{Ident, Query};

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub position: Position,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Literal(Literal),
    /// A column, or a table alias when it is the operand of a [`ExprKind::Field`].
    Name(String),
    /// `operand.name`: a column of a table, or a member of a struct.
    Field {
        operand: Box<Expr>,
        name: Ident,
    },
    /// `*` or `alias.*`, in a select list or among a function's arguments.
    Star(Option<String>),
    /// The keyword DEFAULT among inserted values.
    Default,
    And(Vec<Expr>),
    Or(Vec<Expr>),
    /// A function. Operators and special forms are calls too: `+`, `not`, `like`, `index`, `isnull`, `between`...
    Call(Box<Call>),
    Cast {
        operand: Box<Expr>,
        ty: HiveType,
        format: Option<String>,
    },
    Case {
        operand: Option<Box<Expr>>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Option<Box<Expr>>,
    },
    /// `(a, b)`
    Tuple(Vec<Expr>),
    InList {
        operand: Box<Expr>,
        items: Vec<Expr>,
    },
    /// `INTERVAL amount unit`, or `amount DAYS`.
    Interval {
        amount: Box<Expr>,
        unit: IntervalUnit,
    },
    Exists(Box<Query>),
    /// A subquery that yields one value.
    Scalar(Box<Query>),
    /// `operand operator ANY (query)` or `ALL`; IN is `= ANY`.
    Quantified {
        operand: Box<Expr>,
        operator: String,
        all: bool,
        query: Box<Query>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Boolean(bool),
    /// As written, with any sign, exponent and suffix.
    Number(String),
    String(String),
    /// `DATE '2024-01-31'` and the like.
    Typed(HiveType, String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntervalUnit {
    YearToMonth,
    DayToSecond,
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    pub name: String,
    pub args: Vec<Expr>,
    pub distinct: bool,
    pub ignore_nulls: bool,
    /// `FILTER (WHERE ...)`
    pub filter: Option<Expr>,
    /// `WITHIN GROUP (ORDER BY ...)`
    pub within_group: Vec<OrderKey>,
    pub over: Option<Window>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Window {
    /// The named window that supplies what this one leaves out.
    pub base: Option<Ident>,
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<OrderKey>,
    pub frame: Option<Frame>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    /// RANGE rather than ROWS.
    pub range: bool,
    pub start: FrameBound,
    pub end: FrameBound,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FrameBound {
    UnboundedPreceding,
    Preceding(u64),
    CurrentRow,
    Following(u64),
    UnboundedFollowing,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OrderKey {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: Option<bool>,
}

impl Expr {
    pub fn call(name: impl Into<String>, args: Vec<Self>, position: Position) -> Self {
        Self { kind: ExprKind::Call(Box::new(Call { name: name.into(), args, ..Call::default() })), position }
    }

    /// The expressions directly inside this one, apart from those of subqueries.
    pub fn children(&self) -> Vec<&Self> {
        match &self.kind {
            ExprKind::Literal(_)
            | ExprKind::Name(_)
            | ExprKind::Star(_)
            | ExprKind::Default
            | ExprKind::Exists(_)
            | ExprKind::Scalar(_) => Vec::new(),
            ExprKind::Field { operand, .. }
            | ExprKind::Cast { operand, .. }
            | ExprKind::Interval { amount: operand, .. }
            | ExprKind::Quantified { operand, .. } => vec![operand],
            ExprKind::And(items) | ExprKind::Or(items) | ExprKind::Tuple(items) => items.iter().collect(),
            ExprKind::InList { operand, items } => [&**operand].into_iter().chain(items).collect(),
            ExprKind::Case { operand, branches, otherwise } => (operand.as_deref().into_iter())
                .chain(branches.iter().flat_map(|(when, then)| [when, then]))
                .chain(otherwise.as_deref())
                .collect(),
            ExprKind::Call(call) => (call.args.iter().chain(&call.filter))
                .chain(call.within_group.iter().map(|key| &key.expr))
                .chain(call.over.iter().flat_map(Window::exprs))
                .collect(),
        }
    }

    /// Whether this expression or any part of it, outside subqueries, satisfies `test`.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.any(test))
    }
}

impl Window {
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.partition_by.iter().chain(self.order_by.iter().map(|key| &key.expr))
    }
}
