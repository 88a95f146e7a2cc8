//! VALUES.

use common::{Error, HiveType, Result};
use hiveql::ast;
use itertools::Itertools;
use plan::{Column, Expr, Plan, Projection, Values};

use crate::analyzer::Analyzer;
use crate::frame::Frame;
use crate::insert::Slot;
use crate::plans;
use crate::scope::{Relation, Scope};
use crate::subquery::Subquery;

struct Row {
    values: Vec<Expr>,
    subqueries: Vec<Subquery>,
}

impl Analyzer<'_> {
    /// With `slots`, each value is converted straight to the type of the column that it is inserted into.
    pub fn values(&mut self, values: &ast::Values, slots: Option<&[Slot]>) -> Result<Relation> {
        let width = values.names.len();
        let slots = slots.filter(|slots| slots.len() == width);
        if let Some(row) = values.rows.iter().find(|row| row.len() != width) {
            let message =
                format!("Each row of VALUES must have {width} values, as the first does; this one has {}", row.len());
            return Err(Error::invalid(message).at(row[0].position));
        }
        let mut rows: Vec<_> = values.rows.iter().map(|row| self.row(row, slots)).try_collect()?;
        let mut columns = Vec::new();
        for (index, name) in values.names.iter().enumerate() {
            let ty = common_type(&rows, index, values)?;
            for row in &mut rows {
                let value = std::mem::replace(&mut row.values[index], Expr::null(HiveType::Void));
                row.values[index] = functions::fold(functions::cast(value, &ty)?, self.env);
            }
            columns.push(self.ids.column(name.as_ref().map_or(format!("col{}", index + 1), |it| it.name.clone()), ty));
        }
        Ok(Relation { plan: self.plan_of_rows(rows, &columns)?, scope: Scope::of(None, columns) })
    }

    fn row(&mut self, row: &[ast::Expr], slots: Option<&[Slot]>) -> Result<Row> {
        let (values, frame) = self.in_frame(Frame::default(), |this| {
            let value = |(index, value): (usize, &ast::Expr)| match slots.map(|slots| &slots[index]) {
                Some(slot) => this.inserted_value(value, slot),
                None => this.expr(value),
            };
            row.iter().enumerate().map(value).collect()
        })?;
        Ok(Row { values, subqueries: frame.subqueries })
    }

    /// Runs of constant rows are data; any other row is a query of its own.
    fn plan_of_rows(&mut self, rows: Vec<Row>, columns: &[Column]) -> Result<Plan> {
        let mut parts: Vec<Plan> = Vec::new();
        for Row { values, subqueries } in rows {
            let constants: Option<Vec<_>> = values.iter().map(|value| value.as_literal().cloned()).collect();
            match (constants, parts.last_mut()) {
                (Some(row), Some(Plan::Values(run))) => run.rows.push(row),
                (Some(row), _) => {
                    let columns = columns.iter().map(|column| self.twin(column)).collect();
                    parts.push(Plan::Values(Values { columns, rows: vec![row] }));
                }
                (None, _) => {
                    self.count_operators(1)?;
                    let input = self.attach(plans::one_row(), subqueries)?;
                    let project = |(column, expr)| Projection { column: self.twin(column), expr };
                    parts.push(input.select(columns.iter().zip(values).map(project).collect()));
                }
            }
        }
        if let [Plan::Values(only)] = &mut parts[..] {
            only.columns = columns.to_vec();
            return Ok(parts.remove(0));
        }
        Ok(plans::union_all(parts, columns.to_vec()))
    }
}

fn common_type(rows: &[Row], index: usize, written: &ast::Values) -> Result<HiveType> {
    rows.iter().zip(&written.rows).try_fold(HiveType::Void, |ty, (row, written)| {
        let next = &row.values[index].ty;
        functions::coerce::common(&ty, next).ok_or_else(|| {
            let message = format!("Column {} of VALUES has both {ty} and {next} values", index + 1);
            Error::invalid(message).at(written[index].position)
        })
    })
}
