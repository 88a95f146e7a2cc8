//! What every rule can see, and the record of what the rules did.

use std::fmt::Display;
use std::sync::Arc;

use common::settings::{Setting, SettingValue};
use common::{Environment, HiveType};
use plan::{Column, ColumnIds, Expr, ScanFolder};

use crate::Warehouse;
use crate::estimate::Estimator;

/// An optimization, as EXPLAIN RULES names it.
#[derive(Clone, Copy)]
pub struct Rule {
    pub name: &'static str,
    /// `None` for a rule that always runs.
    pub setting: Option<&'static Setting<bool>>,
}

impl Rule {
    pub const fn always(name: &'static str) -> Self {
        Self { name, setting: None }
    }

    pub const fn optional(name: &'static str, setting: &'static Setting<bool>) -> Self {
        Self { name, setting: Some(setting) }
    }
}

struct Note {
    rule: Rule,
    fired: bool,
    detail: String,
}

/// A condition that partition pruning took out of the plan. EXPLAIN still shows it.
pub struct PartitionFilter {
    /// Identifies the scan.
    pub folders: Arc<Vec<ScanFolder>>,
    pub predicate: Expr,
    pub columns: Vec<Column>,
}

pub struct Context<'a> {
    pub warehouse: &'a dyn Warehouse,
    pub env: &'a Environment,
    pub memory_limit: u64,
    pub threads: usize,
    pub estimator: Estimator<'a>,
    pub partition_filters: Vec<PartitionFilter>,
    pub warnings: Vec<String>,
    pub ids: ColumnIds,
    notes: Vec<Note>,
}

impl<'a> Context<'a> {
    pub fn new(
        warehouse: &'a dyn Warehouse,
        env: &'a Environment,
        ids: ColumnIds,
        memory_limit: u64,
        threads: usize,
    ) -> Self {
        Self {
            warehouse,
            env,
            memory_limit,
            threads,
            estimator: Estimator::new(warehouse),
            partition_filters: Vec::new(),
            warnings: Vec::new(),
            ids,
            notes: Vec::new(),
        }
    }

    pub fn column(&mut self, name: &str, ty: &HiveType) -> Column {
        self.ids.column(name, ty.clone())
    }

    pub fn setting<T: SettingValue>(&self, setting: &Setting<T>) -> T {
        self.env.settings.get(setting)
    }

    pub fn enabled(&self, rule: Rule) -> bool {
        rule.setting.is_none_or(|setting| self.setting(setting))
    }

    /// Whether the user switched the rule on, and did not merely leave it so.
    pub fn requested(&self, rule: Rule) -> bool {
        rule.setting.and_then(|setting| self.env.settings.explicit(setting)) == Some(true)
    }

    pub fn fired(&mut self, rule: Rule, detail: impl Display) {
        self.note(Note { rule, fired: true, detail: detail.to_string() });
    }

    pub fn declined(&mut self, rule: Rule, why: impl Display) {
        self.note(Note { rule, fired: false, detail: why.to_string() });
    }

    fn note(&mut self, note: Note) {
        let covers = |old: &Note| {
            old.rule.name == note.rule.name
                && old.fired == note.fired
                && (note.detail.is_empty() || old.detail == note.detail)
        };
        if !self.notes.iter().any(covers) {
            self.notes.push(note);
        }
    }

    /// The rows of EXPLAIN RULES.
    pub fn report(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (title, fired) in [("RULES APPLIED:", true), ("RULES NOT APPLIED:", false)] {
            let mut notes = self.notes.iter().filter(|note| note.fired == fired).peekable();
            if fired || notes.peek().is_some() {
                lines.push(title.to_owned());
            }
            lines.extend(notes.map(|Note { rule, detail, .. }| {
                let setting = rule.setting.map(|it| format!(" ({})", it.definition.name)).unwrap_or_default();
                let colon = if detail.is_empty() { "" } else { ": " };
                format!("  {}{setting}{colon}{detail}", rule.name)
            }));
        }
        lines
    }
}
