//! EXPLAIN.

use common::Result;
use hiveql::ast::{ExplainOptions, Statement};
use plan::Metrics;

use super::{Planner, admit, write};
use crate::context::Context;
use crate::ddl;
use crate::rows::Rows;

pub const COLUMN: &str = "Explain";

pub fn explain(context: &Context, statement: &Statement, options: ExplainOptions) -> Result<Rows> {
    let analyze = || super::analyze(context, statement);
    if !runs_job(statement) {
        return Ok(Rows::column(COLUMN, single_task(statement)));
    }
    let planned = Planner::new(context, &analyze).plan()?;
    if options.rules {
        return Ok(Rows::column(COLUMN, planned.optimized.rules));
    }
    let ExplainOptions { extended, formatted, dependency, .. } = options;
    let print = |graph: &_, metrics: Option<&Metrics>| {
        Rows::column(COLUMN, plan::explain(graph, plan::ExplainOptions { extended, formatted, dependency }, metrics))
    };
    if !options.analyze {
        return Ok(print(&planned.optimized.graph, None));
    }
    // The job runs in full, but what it writes never leaves its staging folders.
    let _ticket = admit(context)?;
    let staging = write::stage(context, &planned.optimized.graph.targets)?;
    let execution = super::run(context, planned, staging)?.execution;
    Ok(print(&execution.graph(), Some(&execution.metrics())))
}

fn runs_job(statement: &Statement) -> bool {
    matches!(statement, Statement::Query(_) | Statement::Insert(_))
        || matches!(statement, Statement::CreateTable(create) if create.query.is_some())
}

fn single_task(statement: &Statement) -> Vec<String> {
    let head = ["STAGE DEPENDENCIES:", "  Stage-0 is a root stage", "", "STAGE PLANS:", "  Stage: Stage-0"];
    head.map(String::from).into_iter().chain([format!("    {}", ddl::title(statement)), String::new()]).collect()
}
