//! WITH. A CTE is analyzed when it is first read, as in Hive, and becomes a shared plan.

use std::collections::HashMap;
use std::rc::Rc;

use common::{Error, Result};
use hiveql::ast;
use itertools::Itertools;
use plan::Plan;

use crate::analyzer::Analyzer;
use crate::plans;
use crate::scope::{Relation, Scope};

pub struct Cte {
    definition: Rc<ast::Cte>,
    /// How many CTEs and frames its text can see. As in Hive, that includes the later CTEs of the same WITH.
    ctes: usize,
    frames: usize,
    state: State,
}

enum State {
    Unread,
    /// In its own text, its name means a table.
    Open,
    Shared(usize, Scope),
}

impl Analyzer<'_> {
    pub fn with_ctes<T>(&mut self, with: &[ast::Cte], work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if let Some(name) = with.iter().map(|cte| &cte.name).duplicates_by(|name| &name.name).next() {
            return Err(Error::invalid(format!("Duplicate CTE name {}", name.name)).at(name.position));
        }
        let outside = self.names.ctes.len();
        let (ctes, frames) = (outside + with.len(), self.names.frames.len());
        let declare = |cte: &ast::Cte| Cte { definition: Rc::new(cte.clone()), ctes, frames, state: State::Unread };
        self.names.ctes.extend(with.iter().map(declare));
        let result = work(self);
        self.names.ctes.truncate(outside);
        result
    }

    pub(super) fn cte_names(&self) -> impl Iterator<Item = &String> {
        self.names.ctes.iter().map(|cte| &cte.definition.name.name)
    }

    pub(super) fn read_cte(&mut self, name: &str) -> Result<Option<Relation>> {
        let is_meant = |cte: &Cte| cte.definition.name.name == name && !matches!(cte.state, State::Open);
        let Some(at) = self.names.ctes.iter().rposition(is_meant) else { return Ok(None) };
        if let State::Shared(index, scope) = &self.names.ctes[at].state {
            return Ok(Some(self.read_shared(*index, scope.clone())));
        }
        let mut relation = self.analyze_cte(at)?;
        if !plans::free_columns(&mut relation.plan).is_empty() {
            return Ok(Some(relation));
        }
        let index = self.share(relation.plan)?;
        self.names.ctes[at].state = State::Shared(index, relation.scope.clone());
        Ok(Some(self.read_shared(index, relation.scope)))
    }

    fn analyze_cte(&mut self, at: usize) -> Result<Relation> {
        let cte = &mut self.names.ctes[at];
        let (definition, ctes, frames) = (cte.definition.clone(), cte.ctes, cte.frames);
        cte.state = State::Open;
        let (hidden_ctes, hidden_frames) = (self.names.ctes.split_off(ctes), self.names.frames.split_off(frames));
        let relation = self.inner_query(&definition.query);
        self.names.ctes.extend(hidden_ctes);
        self.names.frames.extend(hidden_frames);
        self.names.ctes[at].state = State::Unread;
        let mut relation = relation?;
        relation.scope.rename(&definition.columns)?;
        Ok(relation)
    }

    /// A new reader of a shared plan, whose own columns `scope` names.
    pub fn read_shared(&mut self, index: usize, mut scope: Scope) -> Relation {
        let (mut columns, mut renumbered) = (Vec::new(), HashMap::new());
        for entry in &mut scope.entries {
            entry.column.id = *renumbered.entry(entry.column.id).or_insert_with(|| {
                let column = self.twin(&entry.column);
                columns.push((column.clone(), entry.column.id));
                column.id
            });
        }
        Relation { plan: Plan::Shared { index, columns }, scope }
    }
}
