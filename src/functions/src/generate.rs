//! Runs table functions.

use arrow::array::{ArrayRef, UInt32Array, new_empty_array};
use arrow::compute::take;
use common::{Batch, Environment, Field, Result};
use itertools::Itertools;
use plan::{ColumnId, Expr, Generator};

use crate::Projector;
use crate::binding::start_call;
use crate::catalog::{self, Function};
use crate::registry::{Args, Generated, TableKernel};

/// Checks a call of a table function, and gives its converted arguments and its columns.
pub fn generator(name: &str, args: Vec<Expr>, env: &Environment) -> Result<(Vec<Expr>, Vec<Field>)> {
    bind(name, args, env).map(|(args, kernel)| (args, kernel.fields))
}

fn bind(name: &str, args: Vec<Expr>, env: &Environment) -> Result<(Vec<Expr>, TableKernel)> {
    let Some(Function::Generator(function)) = catalog::find(name) else {
        return Err(catalog::invalid_function(name, "a table function"));
    };
    let mut call = start_call(function.description.names[0], args, env);
    let kernel = (function.bind)(&mut call)?;
    Ok((call.args, kernel))
}

pub struct RowGenerator {
    args: Projector,
    kernel: TableKernel,
    outer: bool,
}

impl RowGenerator {
    pub fn new(generator: &Generator, input: &[ColumnId], env: &Environment) -> Result<Self> {
        let (args, kernel) = bind(&generator.name, generator.args.clone(), env)?;
        Ok(Self { args: Projector::new(&args, input, env)?, kernel, outer: generator.outer })
    }

    /// The input row of each new row, and the new rows' columns.
    pub fn evaluate(&self, batch: &Batch) -> Result<(UInt32Array, Vec<ArrayRef>)> {
        if batch.rows == 0 {
            let columns = self.kernel.fields.iter().map(|field| new_empty_array(&field.ty.arrow())).collect();
            return Ok((UInt32Array::from(Vec::<u32>::new()), columns));
        }
        let Generated { sources, columns } =
            (self.kernel.run)(&Args { values: &self.args.data(batch)?, rows: batch.rows })?;
        if !self.outer || sources.iter().dedup().count() == batch.rows {
            return Ok((sources.into(), columns));
        }
        let (mut padded, mut picks, mut next) = (Vec::new(), UInt32Array::builder(sources.len()), 0);
        for row in 0..batch.rows as u32 {
            if sources.get(next) != Some(&row) {
                padded.push(row);
                picks.append_null();
            }
            while sources.get(next) == Some(&row) {
                padded.push(row);
                picks.append_value(next as u32);
                next += 1;
            }
        }
        let picks = picks.finish();
        Ok((padded.into(), columns.iter().map(|column| take(column, &picks, None)).try_collect()?))
    }
}
