//! A call while it is being bound: checks on its arguments, with Hive's errors, and the casts that they need.

use std::fmt::Display;
use std::ops::{Bound, RangeBounds};

use common::{Code, Environment, Error, HiveType, Result, Value};
use plan::Expr;

/// What an argument may be, and what the kernel then gets. A bare NULL suits every one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Param {
    /// Anything, unchanged.
    Any,
    /// Anything but an array, map, struct or union, unchanged.
    Primitive,
    /// Any primitive, as text. CHAR and VARCHAR keep their types.
    Text,
    /// STRING, CHAR or VARCHAR only.
    OnlyText,
    /// BINARY, or text as its UTF-8 bytes.
    Bytes,
    Boolean,
    /// A number or text, as INT.
    Int,
    /// TINYINT, SMALLINT or INT only, as INT.
    OnlyInt,
    /// A number or text, as BIGINT.
    BigInt,
    /// A number or text, as DOUBLE.
    Double,
    /// A date, timestamp or text, as DATE.
    Date,
    /// A date, timestamp or text, as TIMESTAMP.
    Timestamp,
}

pub struct Call<'a> {
    /// The function's main name.
    pub name: &'a str,
    pub args: Vec<Expr>,
    pub env: &'a Environment,
}

impl Call<'_> {
    pub fn ty(&self, index: usize) -> &HiveType {
        &self.args[index].ty
    }

    /// The argument's value, if it is present and the same for every row.
    pub fn constant(&self, index: usize) -> Option<&Value> {
        self.args.get(index)?.as_literal()
    }

    pub fn required_constant(&self, index: usize) -> Result<&Value> {
        self.constant(index).ok_or_else(|| {
            let cause = format!("{} takes only a constant as argument {}", self.name, index + 1);
            Error::semantic(Code::ARGUMENT_TYPE, format!("Argument type mismatch '{}': {cause}", self.name))
        })
    }

    /// Checks the count and converts each argument. Those after the first `required` may be left out.
    pub fn signature(&mut self, params: &[Param], required: usize) -> Result<()> {
        self.arity(required..=params.len())?;
        params.iter().take(self.args.len()).enumerate().try_for_each(|(index, &param)| self.expect(index, param))
    }

    /// Converts every argument from `first` on.
    pub fn expect_rest(&mut self, first: usize, param: Param) -> Result<()> {
        (first..self.args.len()).try_for_each(|index| self.expect(index, param))
    }

    pub fn arity(&self, counts: impl RangeBounds<usize>) -> Result<()> {
        if counts.contains(&self.args.len()) {
            return Ok(());
        }
        let wanted = match (counts.start_bound(), counts.end_bound()) {
            (Bound::Included(least), Bound::Included(most)) if least == most => least.to_string(),
            (Bound::Included(least), Bound::Included(most)) => format!("{least} to {most}"),
            (Bound::Included(least), _) => format!("at least {least}"),
            _ => "fewer".to_owned(),
        };
        Err(self.wrong_count(format_args!("{} takes {wanted} argument(s), got {}", self.name, self.args.len())))
    }

    pub fn expect(&mut self, index: usize, param: Param) -> Result<()> {
        use HiveType as T;
        let ty = self.ty(index);
        let (number, moment) = (ty.is_numeric() || ty.is_text(), ty.is_temporal() || ty.is_text());
        let (suits, target, expected) = match param {
            Param::Any => return Ok(()),
            Param::Primitive => (ty.is_primitive(), ty.clone(), "a primitive value"),
            Param::Text | Param::OnlyText if ty.is_text() => return Ok(()),
            Param::Text => (ty.is_primitive(), T::String, "text or another primitive value"),
            Param::OnlyText => (false, T::String, "text"),
            Param::Bytes => (ty.is_text() || *ty == T::Binary, T::Binary, "binary or text"),
            Param::Boolean => (*ty == T::Boolean, T::Boolean, "a boolean"),
            Param::Int => (number, T::Int, "an integer"),
            Param::OnlyInt => (matches!(ty, T::TinyInt | T::SmallInt | T::Int), T::Int, "an int"),
            Param::BigInt => (number, T::BigInt, "an integer"),
            Param::Double => (number, T::Double, "a number"),
            Param::Date => (moment, T::Date, "a date, a timestamp or text"),
            Param::Timestamp => (moment, T::Timestamp, "a timestamp, a date or text"),
        };
        if suits || *ty == T::Void { self.cast(index, &target) } else { Err(self.wrong_type(index, expected)) }
    }

    /// Converts an argument as CAST would. A constant stays one.
    pub fn cast(&mut self, index: usize, ty: &HiveType) -> Result<()> {
        let arg = std::mem::replace(&mut self.args[index], Expr::null(HiveType::Void));
        self.args[index] = crate::fold(crate::cast(arg, ty)?, self.env);
        Ok(())
    }

    /// Error 10016; `expected` reads like "an array".
    pub fn wrong_type(&self, index: usize, expected: impl Display) -> Error {
        let cause = format!("{} takes {expected} as argument {}, got {}", self.name, index + 1, self.ty(index));
        Error::semantic(Code::ARGUMENT_TYPE, format!("Argument type mismatch '{}': {cause}", self.name))
    }

    /// Error 10015.
    pub fn wrong_count(&self, cause: impl Display) -> Error {
        Error::semantic(Code::ARGUMENT_COUNT, format!("Arguments length mismatch '{}': {cause}", self.name))
    }

    /// Error 10014.
    pub fn wrong(&self, cause: impl Display) -> Error {
        Error::semantic(Code::WRONG_ARGUMENTS, format!("Wrong arguments '{}': {cause}", self.name))
    }
}
