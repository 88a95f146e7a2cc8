//! Resolves names: columns, aliases of the select list, members of structs, stars and regular expressions.

use common::settings::language::QUOTED_IDENTIFIERS;
use common::{Code, Error, Position, Result};
use hiveql::ast::{self, ExprKind, Ident};
use itertools::Itertools;
use plan::{Column, Expr};

use crate::analyzer::Analyzer;
use crate::frame::{Frame, Place};
use crate::scope::{Entry, Visibility};
use crate::suggestion;

/// The most column names that an error lists.
const MAX_LISTED: usize = 50;

impl Analyzer<'_> {
    pub(super) fn name(&mut self, name: &str, position: Position) -> Result<Expr> {
        if let Some((_, value)) = self.frame().parameters.iter().find(|(parameter, _)| parameter == name) {
            return Ok(value.clone());
        }
        if let Some(output) = self.frame().output_named(name)? {
            return Ok(output);
        }
        for frame in self.names.frames.iter_mut().rev() {
            if let Some(column) = frame.input_named(name)?.cloned() {
                return Ok(frame.mention(&column, position));
            }
        }
        if name == "grouping__id"
            && let Some(id) = self.grouping_id()
        {
            return Ok(id);
        }
        Err(self.unknown_name(name))
    }

    pub(super) fn field(&mut self, operand: &ast::Expr, name: &Ident) -> Result<Expr> {
        let (database, table) = match &operand.kind {
            ExprKind::Name(table) => (None, Some(table)),
            ExprKind::Field { operand, name } => match &operand.kind {
                ExprKind::Name(database) => (Some(database), Some(&name.name)),
                _ => (None, None),
            },
            _ => (None, None),
        };
        if let Some(table) = table
            && let Some(column) = self.column_of(database, table, name)?
        {
            return Ok(column);
        }
        functions::field(self.expr(operand)?, &name.name).map_err(|error| error.at(name.position))
    }

    /// `None` if `table` is better read as a column that holds a struct.
    fn column_of(&mut self, database: Option<&String>, table: &str, name: &Ident) -> Result<Option<Expr>> {
        let is_of_table =
            |entry: &Entry| entry.is_of(table) && database.is_none_or(|_| entry.database.as_ref() == database);
        let mut nearest = None;
        for frame in self.names.frames.iter_mut().rev() {
            if frame.scope.entries.iter().any(is_of_table) {
                if let Some(column) = frame.scope.find(Some(table), &name.name)?.cloned() {
                    return Ok(Some(frame.mention(&column, name.position)));
                }
                nearest.get_or_insert_with(|| {
                    suggestion(&name.name, frame.scope.star(Some(table)).map(|it| &it.column.name))
                });
            }
            if frame.scope.columns().any(|column| column.name == table && !column.ty.is_primitive()) {
                return Ok(None);
            }
        }
        let Some(hint) = nearest else { return Ok(None) };
        let message = format!("Invalid column reference '{}': {table} has no such column{hint}", name.name);
        Err(Error::semantic(Code::INVALID_COLUMN, message).at(name.position))
    }

    fn unknown_name(&mut self, name: &str) -> Error {
        let frame = self.frame();
        if frame.scope.has_table(name) {
            return Error::semantic(Code::INVALID_COLUMN, format!("Invalid column reference '{name}': it is a table"));
        }
        let columns = (frame.scope.star(None).map(|entry| entry.column.name.as_str()))
            .chain(frame.parameters.iter().map(|(name, _)| name.as_str()))
            .collect_vec();
        let hint = suggestion(name, columns.iter().copied().chain(frame.scope.tables()));
        let listed = columns.iter().take(MAX_LISTED).chain((columns.len() > MAX_LISTED).then_some(&"...")).join(", ");
        let message =
            format!("Invalid table alias or column reference '{name}': (possible column names are: {listed}){hint}");
        Error::semantic(Code::INVALID_TABLE_OR_COLUMN, message)
    }

    /// The columns that a star or a regular expression stands for; `None` for any other expression.
    pub fn expand(&mut self, expr: &ast::Expr) -> Result<Option<Vec<(Entry, Expr)>>> {
        let entries = match &expr.kind {
            ExprKind::Star(table) => self.star(table.as_deref()),
            ExprKind::Name(name) if self.is_pattern(name) => self.matching(None, name),
            ExprKind::Field { operand, name } if self.is_pattern(&name.name) => match &operand.kind {
                ExprKind::Name(table) => self.matching(Some(table), &name.name),
                _ => return Ok(None),
            },
            _ => return Ok(None),
        };
        let entries = entries.map_err(|error| error.at(expr.position))?;
        let frame = self.frame();
        let bind = |entry: Entry| {
            let column = frame.mention(&entry.column, expr.position);
            (entry, column)
        };
        Ok(Some(entries.into_iter().map(bind).collect()))
    }

    fn star(&mut self, table: Option<&str>) -> Result<Vec<Entry>> {
        let scope = &self.frame().scope;
        let entries = scope.star(table).map(|it| Entry { visibility: Visibility::Plain, ..it.clone() }).collect_vec();
        match table {
            _ if !entries.is_empty() => Ok(entries),
            Some(table) => {
                let message = format!("Invalid table alias '{table}'{}", suggestion(table, scope.tables()));
                Err(Error::semantic(Code::INVALID_TABLE_ALIAS, message))
            }
            None => Err(Error::semantic(Code::INVALID_COLUMN, "Invalid column reference '*': there is no FROM")),
        }
    }

    fn is_pattern(&self, name: &str) -> bool {
        !name.chars().all(|c| c.is_alphanumeric() || c == '_') && self.env.settings.get(&QUOTED_IDENTIFIERS) == "none"
    }

    fn matching(&mut self, table: Option<&str>, pattern: &str) -> Result<Vec<Entry>> {
        let mut found = Vec::new();
        for entry in self.star(table)? {
            let test =
                self.call("rlike", vec![Expr::string(&entry.column.name), Expr::string(format!("^(?:{pattern})$"))]);
            match test.and_then(|test| functions::constant(&test, self.env)) {
                Ok(matches) => found.extend((matches.as_bool() == Some(true)).then_some(entry)),
                Err(error) => return Err(invalid_pattern(pattern, &error.message)),
            }
        }
        if found.is_empty() { Err(invalid_pattern(pattern, "no column matches")) } else { Ok(found) }
    }
}

fn invalid_pattern(pattern: &str, cause: &str) -> Error {
    Error::semantic(Code::INVALID_COLUMN, format!("Invalid column reference '`{pattern}`': {cause}"))
}

impl Frame {
    fn mention(&mut self, column: &Column, position: Position) -> Expr {
        if !self.place.sees_groups() {
            return column.expr();
        }
        self.mentions.insert(column.id, position);
        self.grouping.key_for(column.expr())
    }

    /// After GROUP BY, a name that several inputs have means the one that is a key.
    fn input_named(&self, name: &str) -> Result<Option<&Column>> {
        self.scope.find(None, name).or_else(|ambiguous| {
            let keys = self.scope.columns().filter(|column| column.name == name && self.grouping.has_key(column));
            keys.exactly_one().ok().filter(|_| self.place.sees_groups()).map(Some).ok_or(ambiguous)
        })
    }

    /// The item of the select list that `name` means here, if any.
    fn output_named(&self, name: &str) -> Result<Option<Expr>> {
        let mut inputs = self.scope.columns().filter(|column| column.name == name);
        let input_wins = match self.place {
            Place::Row | Place::Select => true,
            Place::AggregateArgument => inputs.next().is_some(),
            Place::Window if !self.is_grouped() => inputs.next().is_some(),
            Place::Window | Place::Having => inputs.any(|column| self.grouping.has_key(column)),
            Place::Result => false,
        };
        let mut found = self.outputs.iter().filter(|output| output.column.name == name);
        let Some(first) = found.next().filter(|_| !input_wins) else { return Ok(None) };
        if found.any(|other| other.expr != first.expr) {
            let message = format!("Ambiguous column reference {name}: the select list has it twice");
            return Err(Error::semantic(Code::AMBIGUOUS_COLUMN, message));
        }
        Ok(Some(if self.place == Place::Result { first.column.expr() } else { first.expr.clone() }))
    }
}
