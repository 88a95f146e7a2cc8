//! Expressions in Hive's notation.

use std::collections::HashMap;

use common::text::primitive_text;
use common::{HiveType, Value};
use itertools::Itertools;
use jiff::tz::TimeZone;

use crate::{AggregateCall, Column, ColumnId, Expr, ExprKind};

/// What each column is called at one point of an operator tree.
#[derive(Clone, Default)]
pub struct Names(HashMap<ColumnId, String>);

impl Names {
    pub fn of(names: impl IntoIterator<Item = (ColumnId, String)>) -> Self {
        Self(names.into_iter().collect())
    }

    pub fn as_declared<'a>(columns: impl IntoIterator<Item = &'a Column>) -> Self {
        Self::of(columns.into_iter().map(|column| (column.id, column.name.clone())))
    }

    /// `_col0`, `_col1` and so on.
    pub fn numbered(columns: &[Column]) -> Self {
        Self::of(columns.iter().zip(0..).map(|(column, number)| (column.id, format!("_col{number}"))))
    }

    pub fn with(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    pub fn get(&self, id: ColumnId) -> Option<&str> {
        self.0.get(&id).map(String::as_str)
    }

    pub fn name(&self, id: ColumnId) -> &str {
        self.get(id).unwrap_or("?")
    }

    pub fn list(&self, columns: &[Column]) -> String {
        columns.iter().map(|column| self.name(column.id)).join(", ")
    }

    /// `a (type: int), b (type: string)`
    pub fn typed<'a>(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> String {
        exprs.into_iter().map(|expr| format!("{} (type: {})", self.text(expr), expr.ty)).join(", ")
    }

    pub fn aggregate(&self, call: &AggregateCall) -> String {
        let filter = call.filter.as_ref().map(|it| format!(" FILTER (WHERE {})", self.text(it))).unwrap_or_default();
        format!("{}({}){filter}", call.name, self.joined(&call.args, ", "))
    }

    pub fn joined(&self, exprs: &[Expr], separator: &str) -> String {
        exprs.iter().map(|expr| self.text(expr)).join(separator)
    }

    pub fn text(&self, expr: &Expr) -> String {
        match &expr.kind {
            ExprKind::Column(id) => self.name(*id).to_owned(),
            ExprKind::Literal(value) => literal(value, &expr.ty),
            ExprKind::Cast(operand) => cast(&self.text(operand), &expr.ty),
            ExprKind::And(terms) => format!("({})", self.joined(terms, " and ")),
            ExprKind::Or(terms) => format!("({})", self.joined(terms, " or ")),
            ExprKind::Case { branches, otherwise } => {
                let branch =
                    |(when, then): &(Expr, Expr)| format!("WHEN ({}) THEN ({})", self.text(when), self.text(then));
                format!("CASE {} ELSE ({}) END", branches.iter().map(branch).join(" "), self.text(otherwise))
            }
            ExprKind::InList { operand, values } => {
                format!("({}) IN ({})", self.text(operand), values.iter().map(|it| literal(it, &operand.ty)).join(", "))
            }
            ExprKind::Field { operand, index } => format!("{}.{}", self.text(operand), field_name(&operand.ty, *index)),
            ExprKind::Call { name, args } => self.call(name, args),
        }
    }

    fn call(&self, name: &str, args: &[Expr]) -> String {
        let is_operator = !name.starts_with(char::is_alphabetic) || matches!(name, "like" | "rlike" | "div");
        match (name, args) {
            ("isnull", [operand]) => format!("{} is null", self.text(operand)),
            ("isnotnull", [operand]) => format!("{} is not null", self.text(operand)),
            ("negative", [operand]) => format!("(- {})", self.text(operand)),
            ("index", [operand, index]) => format!("{}[{}]", self.text(operand), self.text(index)),
            ("coalesce", _) => format!("COALESCE({})", self.joined(args, ",")),
            (_, [operand]) if is_operator || name == "not" => format!("({name} {})", self.text(operand)),
            (_, [left, right]) if is_operator => format!("({} {name} {})", self.text(left), self.text(right)),
            _ => format!("{name}({})", self.joined(args, ", ")),
        }
    }
}

fn field_name(ty: &HiveType, index: usize) -> String {
    match ty {
        HiveType::Array(item) => field_name(item, index),
        HiveType::Struct(fields) => fields[index].name.clone(),
        _ => index.to_string(),
    }
}

fn cast(operand: &str, ty: &HiveType) -> String {
    let function = match ty {
        HiveType::Boolean => "UDFToBoolean",
        HiveType::TinyInt => "UDFToByte",
        HiveType::SmallInt => "UDFToShort",
        HiveType::Int => "UDFToInteger",
        HiveType::BigInt => "UDFToLong",
        HiveType::Float => "UDFToFloat",
        HiveType::Double => "UDFToDouble",
        HiveType::String | HiveType::Date | HiveType::Timestamp | HiveType::Binary => {
            return format!("CAST( {operand} AS {})", ty.to_string().to_uppercase());
        }
        _ => return format!("CAST( {operand} AS {ty})"),
    };
    format!("{function}({operand})")
}

fn literal(value: &Value, ty: &HiveType) -> String {
    match (value, ty) {
        (Value::Null, _) => "null".to_owned(),
        (Value::List(items), HiveType::Array(item)) => {
            format!("array({})", items.iter().map(|it| literal(it, item)).join(","))
        }
        (Value::List(members), HiveType::Struct(fields)) => {
            format!("const struct({})", members.iter().zip(fields).map(|(it, field)| literal(it, &field.ty)).join(","))
        }
        (Value::List(_), HiveType::Union(members)) => {
            literal(value, &HiveType::Struct(HiveType::union_as_struct(members)))
        }
        (Value::Map(entries), HiveType::Map(key, item)) => {
            format!(
                "map({})",
                entries.iter().map(|(k, v)| format!("{}:{}", literal(k, key), literal(v, item))).join(",")
            )
        }
        _ => {
            let text = primitive_text(value, ty, &TimeZone::UTC).unwrap_or_default();
            match ty {
                HiveType::TinyInt => text + "Y",
                HiveType::SmallInt => text + "S",
                HiveType::BigInt => text + "L",
                HiveType::Double => text + "D",
                HiveType::Date => format!("DATE'{text}'"),
                HiveType::Timestamp | HiveType::TimestampLocalTz => format!("TIMESTAMP'{text}'"),
                HiveType::IntervalDayTime | HiveType::IntervalYearMonth => format!("INTERVAL'{text}'"),
                // Each row of EXPLAIN is one line.
                _ if ty.is_text() || *ty == HiveType::Binary => {
                    format!("'{}'", text.replace('\n', "\\n").replace('\r', "\\r"))
                }
                _ => text,
            }
        }
    }
}
