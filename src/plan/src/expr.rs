//! Typed scalar expressions.

use std::collections::BTreeSet;

use common::{HiveType, Value};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ColumnId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Column {
    pub id: ColumnId,
    /// For people to read; nothing is looked up by it.
    pub name: String,
    pub ty: HiveType,
}

impl Column {
    pub fn expr(&self) -> Expr {
        Expr { kind: ExprKind::Column(self.id), ty: self.ty.clone() }
    }
}

/// Hands out the column ids of one statement.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ColumnIds(u32);

impl ColumnIds {
    pub fn column(&mut self, name: impl Into<String>, ty: HiveType) -> Column {
        self.0 += 1;
        Column { id: ColumnId(self.0), name: name.into(), ty }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: HiveType,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ExprKind {
    Column(ColumnId),
    Literal(Value),
    /// To the type of this expression.
    Cast(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    /// A result is computed only for the rows that take its branch.
    Case {
        branches: Vec<(Expr, Expr)>,
        otherwise: Box<Expr>,
    },
    /// Three-valued IN; the values have the operand's type.
    InList {
        operand: Box<Expr>,
        values: Vec<Value>,
    },
    /// A member of a struct, or of every struct in an array.
    Field {
        operand: Box<Expr>,
        index: usize,
    },
    /// A built-in function or operator, under its main name: `=`, `<>`, `<`, `<=`, `>`, `>=`, `<=>`, `+`, `not`,
    /// `isnull`, `isnotnull`, `coalesce`, `like`, `index`... The arguments already have the types that it wants.
    Call {
        name: String,
        args: Vec<Expr>,
    },
}

impl Expr {
    pub fn literal(value: Value, ty: HiveType) -> Self {
        Self { kind: ExprKind::Literal(value), ty }
    }

    pub fn null(ty: HiveType) -> Self {
        Self::literal(Value::Null, ty)
    }

    pub fn boolean(value: bool) -> Self {
        Self::literal(Value::Boolean(value), HiveType::Boolean)
    }

    pub fn int(value: i32) -> Self {
        Self::literal(Value::Int(value.into()), HiveType::Int)
    }

    pub fn bigint(value: i64) -> Self {
        Self::literal(Value::Int(value), HiveType::BigInt)
    }

    pub fn string(value: impl Into<String>) -> Self {
        Self::literal(Value::Text(value.into()), HiveType::String)
    }

    /// A boolean operator on arguments that need no coercion.
    pub fn predicate(name: &str, args: Vec<Self>) -> Self {
        Self { kind: ExprKind::Call { name: name.to_owned(), args }, ty: HiveType::Boolean }
    }

    /// The conjunction, flattened; TRUE if there are no terms.
    pub fn and(terms: impl IntoIterator<Item = Self>) -> Self {
        let mut terms: Vec<_> = terms.into_iter().flat_map(Self::into_conjuncts).collect();
        match terms.len() {
            0 => Self::boolean(true),
            1 => terms.remove(0),
            _ => Self { kind: ExprKind::And(terms), ty: HiveType::Boolean },
        }
    }

    /// The disjunction, flattened; FALSE if there are no terms.
    pub fn or(terms: impl IntoIterator<Item = Self>) -> Self {
        let flatten = |term: Self| if let ExprKind::Or(terms) = term.kind { terms } else { vec![term] };
        let mut terms: Vec<_> = terms.into_iter().flat_map(flatten).collect();
        match terms.len() {
            0 => Self::boolean(false),
            1 => terms.remove(0),
            _ => Self { kind: ExprKind::Or(terms), ty: HiveType::Boolean },
        }
    }

    /// The terms that must all be true; none for TRUE.
    pub fn into_conjuncts(self) -> Vec<Self> {
        match self.kind {
            ExprKind::And(terms) => terms.into_iter().flat_map(Self::into_conjuncts).collect(),
            ExprKind::Literal(Value::Boolean(true)) => Vec::new(),
            _ => vec![self],
        }
    }

    pub fn as_column(&self) -> Option<ColumnId> {
        if let ExprKind::Column(id) = self.kind { Some(id) } else { None }
    }

    pub fn as_literal(&self) -> Option<&Value> {
        if let ExprKind::Literal(value) = &self.kind { Some(value) } else { None }
    }

    pub fn as_call(&self) -> Option<(&str, &[Self])> {
        if let ExprKind::Call { name, args } = &self.kind { Some((name, args)) } else { None }
    }

    pub fn children(&self) -> Vec<&Self> {
        match &self.kind {
            ExprKind::Column(_) | ExprKind::Literal(_) => Vec::new(),
            ExprKind::Cast(operand) | ExprKind::InList { operand, .. } | ExprKind::Field { operand, .. } => {
                vec![operand]
            }
            ExprKind::And(args) | ExprKind::Or(args) | ExprKind::Call { args, .. } => args.iter().collect(),
            ExprKind::Case { branches, otherwise } => {
                branches.iter().flat_map(|(when, then)| [when, then]).chain([&**otherwise]).collect()
            }
        }
    }

    pub fn children_mut(&mut self) -> Vec<&mut Self> {
        match &mut self.kind {
            ExprKind::Column(_) | ExprKind::Literal(_) => Vec::new(),
            ExprKind::Cast(operand) | ExprKind::InList { operand, .. } | ExprKind::Field { operand, .. } => {
                vec![operand]
            }
            ExprKind::And(args) | ExprKind::Or(args) | ExprKind::Call { args, .. } => args.iter_mut().collect(),
            ExprKind::Case { branches, otherwise } => {
                branches.iter_mut().flat_map(|(when, then)| [when, then]).chain([&mut **otherwise]).collect()
            }
        }
    }

    /// Whether this expression or any part of it satisfies `test`.
    pub fn any(&self, test: &mut impl FnMut(&Self) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.any(test))
    }

    /// Lets `change` rewrite every part, children before their parent.
    pub fn rewrite(&mut self, change: &mut impl FnMut(&mut Self)) {
        self.children_mut().into_iter().for_each(|child| child.rewrite(change));
        change(self);
    }

    /// Replaces each column for which `replacement` has an expression.
    pub fn substitute(&mut self, replacement: &impl Fn(ColumnId) -> Option<Self>) {
        self.rewrite(&mut |part| {
            if let Some(new) = part.as_column().and_then(replacement) {
                *part = new;
            }
        });
    }

    pub fn columns(&self) -> BTreeSet<ColumnId> {
        let mut found = BTreeSet::new();
        self.any(&mut |part| {
            found.extend(part.as_column());
            false
        });
        found
    }
}

/// A column and the expression that makes it. A column that merely passes through keeps its id.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Projection {
    pub column: Column,
    pub expr: Expr,
}

impl Projection {
    pub fn keep(column: &Column) -> Self {
        Self { column: column.clone(), expr: column.expr() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SortKey {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}
