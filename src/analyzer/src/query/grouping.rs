//! GROUP BY, grouping sets and GROUPING__ID.
//!
//! The keys are bound first. While the later clauses are bound, any part that equals a key becomes that key's column,
//! so a column of the input that is left at the end is an error.

use common::settings::language::{BOTH_BY_POSITION, GROUP_BY_POSITION};
use common::{Code, Error, HiveType, Result};
use hiveql::ast::{self, Select};
use itertools::Itertools;
use plan::{Column, Expr, GroupBy, GroupingSets, Plan, Projection};

use super::ordering::position_in;
use crate::analyzer::Analyzer;
use crate::frame::{Frame, Place};
use crate::plans::Columns;

/// GROUPING__ID has a bit for each key.
const MAX_KEYS: usize = 64;
const MAX_CUBE_KEYS: usize = 16;

#[derive(Default)]
pub struct Grouping {
    /// Whether there is a GROUP BY.
    written: bool,
    keys: Vec<Projection>,
    /// Each key as a later clause comes to bind it, with any smaller keys in it already replaced.
    forms: Vec<(Expr, Column)>,
    sets: Option<GroupingSets>,
}

impl Grouping {
    pub fn key_for(&self, expr: Expr) -> Expr {
        self.forms.iter().find(|(form, _)| *form == expr).map_or(expr, |(_, column)| column.expr())
    }

    pub fn has_key(&self, column: &Column) -> bool {
        self.keys.iter().any(|key| key.expr.as_column() == Some(column.id))
    }

    pub(super) fn key_exprs(&self) -> impl Iterator<Item = &Expr> {
        self.keys.iter().map(|key| &key.expr)
    }
}

impl Frame {
    pub fn is_grouped(&self) -> bool {
        self.grouping.written || !self.aggregates.is_empty()
    }

    /// Checks that what is computed from the groups reads no other column of the input.
    pub(super) fn check_grouped(&self, read: &Columns) -> Result<()> {
        let is_key = |column: &Column| self.grouping.keys.iter().any(|key| key.column.id == column.id);
        let Some(column) = self.scope.columns().find(|column| read.contains(&column.id) && !is_key(column)) else {
            return Ok(());
        };
        let error = Error::semantic(Code::NOT_IN_GROUP_BY, format!("Expression not in GROUP BY key '{}'", column.name));
        Err(Error { position: self.mentions.get(&column.id).copied(), ..error })
    }

    pub(super) fn group(&mut self, input: Plan) -> Plan {
        let Grouping { keys, sets, .. } = std::mem::take(&mut self.grouping);
        let aggregates = std::mem::take(&mut self.aggregates);
        Plan::GroupBy(GroupBy { input: input.into(), keys, grouping_sets: sets, aggregates })
    }
}

impl Analyzer<'_> {
    pub(super) fn bind_grouping(&mut self, select: &Select) -> Result<()> {
        let Some(ast::GroupBy { keys: written, grouping }) = &select.group_by else { return Ok(()) };
        let mut keys = Vec::new();
        for key in written {
            let expr = self.group_key(key, select)?;
            if !keys.iter().any(|(_, known)| *known == expr) || matches!(grouping, ast::Grouping::Rollup) {
                keys.push((key, expr));
            }
        }
        let sets = self.grouping_sets(grouping, &mut keys, select)?;
        let sets = sets.map(|sets| GroupingSets { sets, id: self.column("grouping__id", &HiveType::BigInt) });
        let mut projections = Vec::new();
        for (_, expr) in &keys {
            let input = expr.as_column().and_then(|id| self.frame().scope.columns().find(|it| it.id == id).cloned());
            projections.push(match input {
                Some(column) if sets.is_none() => Projection::keep(&column),
                _ => self.project(input.as_ref().map_or("key", |it| &it.name), expr.clone()),
            });
        }
        self.frame().grouping = Grouping { written: true, keys: projections.clone(), forms: Vec::new(), sets };
        self.bind_forms(keys.into_iter().map(|(written, _)| written).zip(projections), select)
    }

    fn bind_forms<'k>(
        &mut self,
        keys: impl Iterator<Item = (&'k ast::Expr, Projection)>,
        select: &Select,
    ) -> Result<()> {
        let subqueries = self.frame().subqueries.len();
        let varying = keys.filter(|(_, key)| !key.expr.columns().is_empty() || !functions::is_deterministic(&key.expr));
        for (written, key) in varying.sorted_by_cached_key(|(_, key)| size(&key.expr)) {
            let form = self.in_place(Place::Select, |this| this.group_key(written, select))?;
            self.frame().grouping.forms.push((form, key.column));
        }
        self.frame().subqueries.truncate(subqueries);
        Ok(())
    }

    fn group_key(&mut self, key: &ast::Expr, select: &Select) -> Result<Expr> {
        let settings = &self.env.settings;
        let by_position = settings.get(&GROUP_BY_POSITION) || settings.get(&BOTH_BY_POSITION);
        match position_in(key) {
            Some(position) if by_position => {
                let item = select.items.get(position.wrapping_sub(1)).ok_or_else(|| {
                    let cause = format!(
                        "Position alias: {position} does not exist; the select list has {}",
                        select.items.len()
                    );
                    Error::semantic(Code(10220), format!("Invalid position alias in Group By. {cause}"))
                        .at(key.position)
                })?;
                self.expr(&item.expr)
            }
            _ => self.expr(key).or_else(|error| match aliased_by(key, select) {
                Some(item) if error.code == Code::INVALID_TABLE_OR_COLUMN => self.expr(item),
                _ => Err(error),
            }),
        }
    }

    /// Where GROUP BY lists no keys, those of the sets are added to `keys`.
    fn grouping_sets<'k>(
        &mut self,
        grouping: &'k ast::Grouping,
        keys: &mut Vec<(&'k ast::Expr, Expr)>,
        select: &Select,
    ) -> Result<Option<Vec<u64>>> {
        let lists_keys = !keys.is_empty();
        let kept: Vec<Vec<usize>> = match grouping {
            ast::Grouping::Plain => return Ok(None),
            ast::Grouping::Rollup => (0..=keys.len()).rev().map(|count| (0..count).collect()).collect(),
            ast::Grouping::Cube if keys.len() > MAX_CUBE_KEYS => {
                return Err(Error::invalid(format!("CUBE can have at most {MAX_CUBE_KEYS} keys")));
            }
            ast::Grouping::Cube => (0..keys.len()).powerset().collect(),
            ast::Grouping::Sets(sets) => {
                let mut index_of = |written: &'k ast::Expr| {
                    let expr = self.group_key(written, select)?;
                    match keys.iter().position(|(_, key)| *key == expr) {
                        Some(index) => Ok(index),
                        None if lists_keys => {
                            let message = "Grouping sets expression is not in GROUP BY key";
                            Err(Error::semantic(Code(10213), message).at(written.position))
                        }
                        None => {
                            keys.push((written, expr));
                            Ok(keys.len() - 1)
                        }
                    }
                };
                sets.iter().map(|set| set.iter().map(&mut index_of).collect()).collect::<Result<_>>()?
            }
        };
        if lists_keys && kept.iter().all(Vec::is_empty) {
            return Err(Error::semantic(Code(10211), "Empty grouping sets not allowed: no set has a key of GROUP BY"));
        }
        if keys.len() > MAX_KEYS {
            return Err(Error::semantic(Code(10411), format!("Grouping sets size cannot be greater than {MAX_KEYS}")));
        }
        let id = |kept: &Vec<usize>| (0..keys.len()).fold(0, |id, key| id << 1 | u64::from(!kept.contains(&key)));
        Ok((!keys.is_empty()).then(|| kept.iter().map(id).sorted().dedup().collect()))
    }

    pub fn grouping_id(&mut self) -> Option<Expr> {
        let Frame { grouping, place, .. } = self.frame();
        (grouping.written && place.sees_groups())
            .then(|| grouping.sets.as_ref().map_or(Expr::bigint(0), |it| it.id.expr()))
    }

    /// `grouping(a, b)`: the bits of GROUPING__ID for those keys.
    pub fn grouping_call(&mut self, args: &[ast::Expr]) -> Result<Expr> {
        let id = self
            .grouping_id()
            .ok_or_else(|| Error::invalid("grouping() needs a GROUP BY, and cannot stand before it"))?;
        let mut result = Expr::bigint(0);
        for (arg, place) in args.iter().rev().zip(0..) {
            let expr = self.in_place(Place::Row, |this| this.expr(arg))?;
            let Some(bit) = self.frame().grouping.keys.iter().rev().position(|key| key.expr == expr) else {
                let message = "Expression in GROUPING function not present in GROUP BY";
                return Err(Error::semantic(Code(10409), message).at(arg.position));
            };
            let shifted = self.call("shiftright", vec![id.clone(), Expr::int(bit as i32)])?;
            let flag = self.call("&", vec![shifted, Expr::bigint(1)])?;
            result = match place {
                0 => flag,
                _ => self.call("|", vec![result, self.call("shiftleft", vec![flag, Expr::int(place)])?])?,
            };
        }
        Ok(result)
    }
}

fn size(expr: &Expr) -> usize {
    1 + expr.children().into_iter().map(size).sum::<usize>()
}

/// The item of the select list that has `key` as its alias.
fn aliased_by<'s>(key: &ast::Expr, select: &'s Select) -> Option<&'s ast::Expr> {
    let ast::ExprKind::Name(name) = &key.kind else { return None };
    let items = select.items.iter().filter(|item| item.aliases.iter().any(|alias| alias.name == *name));
    items.exactly_one().ok().map(|item| &item.expr)
}
