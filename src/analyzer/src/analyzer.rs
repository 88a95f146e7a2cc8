//! The state of one statement's analysis, and the limits on its size.

use std::path::PathBuf;
use std::sync::Arc;

use common::catalog::Table;

use common::{Environment, Error, Field, HiveType, Result};
use hiveql::{MAX_DEPTH, ast};
use plan::{Column, ColumnIds, Output, Plan, Target};

use crate::frame::Frame;
use crate::query::Cte;

use crate::{Analysis, Catalog};

/// Views, macros and CTEs can make a short statement stand for a huge one, so these limits apply to what it becomes.
const MAX_OPERATORS: usize = 100_000;
const MAX_PLAN_DEPTH: usize = 2 * MAX_DEPTH;
const MAX_EXPRESSION_PARTS: usize = 500_000;

pub struct Analyzer<'a> {
    pub catalog: &'a dyn Catalog,
    pub env: &'a Environment,
    pub ids: ColumnIds,
    pub names: Names,
    warnings: Vec<String>,
    pub tables: Vec<Arc<Table>>,
    /// The views being expanded, outermost first.
    pub open_views: Vec<String>,
    /// Each with its depth.
    shared: Vec<(Plan, usize)>,
    depth: usize,
    operators: usize,
}

/// What names mean at one place in a statement. The text of a view starts from none but its database.
pub struct Names {
    pub database: String,
    pub ctes: Vec<Cte>,
    /// One for each enclosing SELECT, innermost last.
    pub frames: Vec<Frame>,
}

impl Names {
    pub fn new(database: &str) -> Self {
        Self { database: database.to_owned(), ctes: Vec::new(), frames: Vec::new() }
    }
}

impl<'a> Analyzer<'a> {
    pub fn new(catalog: &'a dyn Catalog, env: &'a Environment) -> Self {
        Self {
            catalog,
            env,
            ids: ColumnIds::default(),
            names: Names::new(&env.database),
            warnings: Vec::new(),
            tables: Vec::new(),
            open_views: Vec::new(),
            shared: Vec::new(),
            depth: 0,
            operators: 0,
        }
    }

    pub fn finish(self, outputs: Vec<Output>) -> Analysis {
        let result = outputs.iter().filter(|output| output.target == Target::Client).flat_map(|it| &it.columns);
        Analysis {
            result_fields: result.map(|column| Field::new(&column.name, column.ty.clone())).collect(),
            query: plan::Query {
                shared: self.shared.into_iter().map(|(plan, _)| plan).collect(),
                outputs,
                ids: self.ids,
            },
            origins: Vec::new(),
            warnings: self.warnings,
            tables: self.tables,
        }
    }

    pub fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub fn column(&mut self, name: &str, ty: &HiveType) -> Column {
        self.ids.column(name, ty.clone())
    }

    /// A new column like `column`.
    pub fn twin(&mut self, column: &Column) -> Column {
        self.column(&column.name, &column.ty)
    }

    /// Makes `plan` one that runs once, and returns its index.
    pub fn share(&mut self, plan: Plan) -> Result<usize> {
        let depth = self.check_depth(&plan)?;
        self.shared.push((plan, depth));
        Ok(self.shared.len() - 1)
    }

    /// Does `work` with other names in force.
    pub fn with_names<T>(&mut self, names: Names, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outside = std::mem::replace(&mut self.names, names);
        let result = work(self);
        self.names = outside;
        result
    }

    /// Does `work` that can recurse.
    pub fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth > MAX_DEPTH {
            return Err(too_large(format_args!("nests more than {MAX_DEPTH} levels deep")));
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    pub fn count_operators(&mut self, count: usize) -> Result<()> {
        self.operators += count;
        if self.operators > MAX_OPERATORS {
            return Err(too_large(format_args!("has more than {MAX_OPERATORS} operators")));
        }
        Ok(())
    }

    /// For use wherever a loop stacks operators.
    pub fn check_depth(&self, plan: &Plan) -> Result<usize> {
        let depth = self.depth_of(plan);
        if depth > MAX_PLAN_DEPTH {
            return Err(too_large(format_args!("stacks more than {MAX_PLAN_DEPTH} operators")));
        }
        Ok(depth)
    }

    fn depth_of(&self, plan: &Plan) -> usize {
        1 + match plan {
            Plan::Shared { index, .. } => self.shared[*index].1,
            _ => plan.inputs().into_iter().map(|input| self.depth_of(input)).max().unwrap_or(0),
        }
    }
}

/// Some forms repeat their operands, so nesting them doubles the size at each level.
pub fn check_size(expr: &plan::Expr) -> Result<()> {
    fn measure(expr: &plan::Expr, depth: usize, parts: &mut usize) -> bool {
        *parts += 1;
        (*parts <= MAX_EXPRESSION_PARTS && depth <= 2 * MAX_DEPTH)
            && expr.children().into_iter().all(|child| measure(child, depth + 1, parts))
    }
    if measure(expr, 0, &mut 0) {
        return Ok(());
    }
    Err(too_large(format_args!("has an expression of over {MAX_EXPRESSION_PARTS} parts or {} levels", 2 * MAX_DEPTH)))
}

fn too_large(excess: std::fmt::Arguments) -> Error {
    Error::invalid(format!("With its views, macros and CTEs written out, the statement {excess}"))
}

/// For expressions that may name no table and no macro.
pub struct EmptyCatalog;

impl Catalog for EmptyCatalog {
    fn table(&self, _: &str, _: &str) -> Result<Option<Arc<Table>>> {
        Ok(None)
    }

    fn table_names(&self, _: &str) -> Vec<String> {
        Vec::new()
    }

    fn macro_definition(&self, _: &str) -> Option<Arc<ast::Macro>> {
        None
    }

    fn resources(&self) -> Vec<PathBuf> {
        Vec::new()
    }
}
