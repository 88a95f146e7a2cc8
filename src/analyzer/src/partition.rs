//! The values of a PARTITION clause, as the catalog keeps them.

use common::catalog::{DEFAULT_PARTITION, Table};
use common::settings::language::CHECK_PARTITION_TYPES;
use common::{Code, Environment, Error, Field, HiveType, Result};
use hiveql::ast::{self, ExprKind, Literal, PartitionSpec};
use itertools::Itertools;
use plan::Expr;

use crate::analyzer::{Analyzer, EmptyCatalog};
use crate::frame::Frame;
use crate::suggestion;

/// One for each partition column of the table; `None` where the clause gives no value.
pub fn partition_values(table: &Table, spec: &PartitionSpec, env: &Environment) -> Result<Vec<Option<String>>> {
    let mut values = vec![None; table.partition_columns.len()];
    if let Some(column) = spec.iter().map(|field| &field.column).duplicates_by(|column| &column.name).next() {
        return Err(Error::invalid(format!("Partition column {} is named twice", column.name)).at(column.position));
    }
    for ast::PartitionField { column, value } in spec {
        let index = table.partition_columns.iter().position(|field| field.name == column.name).ok_or_else(|| {
            let hint = suggestion(&column.name, table.partition_columns.iter().map(|field| &field.name));
            let message = format!("Non-Partition column appears in the partition specification: {}{hint}", column.name);
            Error::semantic(Code(10098), message).at(column.position)
        })?;
        values[index] =
            value.as_ref().map(|it| partition_value(it, &table.partition_columns[index], env)).transpose()?;
    }
    Ok(values)
}

/// The text of the value in the column's type, so that `hour = '01'` and `hour = 1` name one INT partition.
/// As in Hive, `01` without quotes is the number 1 even for a STRING column.
pub fn partition_value(value: &ast::Expr, column: &Field, env: &Environment) -> Result<String> {
    let checks_types = env.settings.get(&CHECK_PARTITION_TYPES);
    let constant = match &value.kind {
        ExprKind::Literal(Literal::Number(digits)) if !checks_types => Expr::string(digits),
        _ => Analyzer::new(&EmptyCatalog, env).closed_expr(Frame::default(), value)?,
    };
    let text_as = |ty: &HiveType| {
        let converted = functions::constant(&functions::cast(constant.clone(), ty)?, env)?;
        Ok::<_, Error>(common::text::primitive_text(&converted, ty, &env.zone))
    };
    let written =
        text_as(&HiveType::String)?.filter(|text| !text.is_empty()).unwrap_or_else(|| DEFAULT_PARTITION.to_owned());
    if written == DEFAULT_PARTITION || !checks_types {
        return Ok(written);
    }
    text_as(&column.ty).ok().flatten().ok_or_else(|| {
        let message = format!(
            "Cannot add partition column {} of type {} as it cannot be converted from '{written}'",
            column.name, column.ty
        );
        Error::semantic(Code(10248), message).at(value.position)
    })
}
