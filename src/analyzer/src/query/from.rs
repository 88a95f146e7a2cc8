//! FROM: its sources and their aliases.

use common::{Error, Result};
use hiveql::ast::{From, Hint, PartitionedFunction, Source, SourceKind};
use itertools::Itertools;
use plan::Plan;

use super::join::join_hint;
use crate::analyzer::Analyzer;
use crate::frame::Frame;
use crate::scope::Relation;

impl Analyzer<'_> {
    pub fn from(&mut self, from: &From, hints: &[Hint]) -> Result<Relation> {
        for hint in hints.iter().filter(|hint| join_hint(&hint.name).is_none()) {
            self.warn(format!("The hint {} is ignored; Skep knows MAPJOIN and STREAMTABLE", hint.name.to_uppercase()));
        }
        let mut relation = self.source(&from.first, hints)?;
        for join in &from.joins {
            relation = self.join(relation, join, hints)?;
            relation = self.lateral_views(relation, &join.lateral_views)?;
            self.check_depth(&relation.plan)?;
        }
        Ok(relation)
    }

    pub(super) fn source(&mut self, source: &Source, hints: &[Hint]) -> Result<Relation> {
        self.count_operators(1)?;
        let relation = self.aliased_source(source, hints).map_err(|error| error.at(source.position))?;
        self.lateral_views(relation, &source.lateral_views)
    }

    fn aliased_source(&mut self, source: &Source, hints: &[Hint]) -> Result<Relation> {
        let alias = source.alias.as_ref().map(|alias| alias.name.as_str());
        let mut relation = match &source.kind {
            SourceKind::Table { name, properties, sample } => {
                self.named_source(name, alias, properties, sample.as_ref())?
            }
            SourceKind::Query(query) | SourceKind::Lateral(query) => {
                let mut relation = self.inner_query(query)?;
                relation.scope.set_table(None);
                relation
            }
            SourceKind::Nested(from) => self.nested(|this| this.from(from, hints))?,
            SourceKind::PartitionedFunction(function) => {
                self.nested(|this| this.partitioned_function(function, hints))?
            }
            SourceKind::UniqueJoin(inputs) => self.unique_join(inputs)?,
        };
        if alias.is_some() {
            relation.scope.set_table(alias);
        }
        relation.scope.rename(&source.columns)?;
        Ok(relation)
    }

    /// The `noop` family passes on its input, partitioned and ordered.
    fn partitioned_function(&mut self, function: &PartitionedFunction, hints: &[Hint]) -> Result<Relation> {
        let name = function.name.name.as_str();
        if !matches!(name, "noop" | "noopstreaming" | "noopwithmap" | "noopwithmapstreaming") {
            return Err(Error::unsupported(format_args!("the partitioned table function {name}")));
        }
        if !function.args.is_empty() {
            return Err(Error::invalid(format!("{name} takes no arguments")));
        }
        let Relation { plan, scope } = self.source(&function.input, hints)?;
        let ((by, sort), frame) = self.in_frame(Frame::new(scope), |this| {
            let sort: Vec<_> = function.order_by.iter().map(|key| this.sort_key(key)).try_collect()?;
            Ok((this.exprs(&function.partition_by)?, sort))
        })?;
        let mut plan = self.attach(plan, frame.subqueries)?;
        if !by.is_empty() || !sort.is_empty() {
            plan = Plan::Distribute { input: plan.into(), by, sort };
        }
        Ok(Relation { plan, scope: frame.scope })
    }
}
