//! Table functions, in LATERAL VIEW and as a select list.

use common::{Code, Error, Result};
use hiveql::ast::{self, Call, ExprKind, Ident, LateralView, Select};
use itertools::Itertools;
use plan::{Generator, Plan};

use crate::analyzer::Analyzer;
use crate::expr::require_plain;
use crate::frame::Frame;
use crate::scope::{Relation, Scope};

impl Analyzer<'_> {
    pub(super) fn lateral_views(&mut self, input: Relation, views: &[LateralView]) -> Result<Relation> {
        views
            .iter()
            .try_fold(input, |input, view| self.lateral_view(input, view).map_err(|it| it.at(view.function.position)))
    }

    fn lateral_view(&mut self, input: Relation, view: &LateralView) -> Result<Relation> {
        let (args, frame) = self.in_frame(Frame::new(input.scope), |this| this.exprs(&view.args))?;
        let generator = Generator { outer: view.outer, ..self.generator(&view.function.name, args, &view.columns)? };
        let added = Scope::of(view.alias.as_ref().map(|alias| alias.name.as_str()), generator.columns.iter().cloned());
        let plan = Plan::LateralView { input: self.attach(input.plan, frame.subqueries)?.into(), generator };
        self.check_depth(&plan)?;
        Ok(Relation { plan, scope: frame.scope.beside(added)? })
    }

    pub(super) fn generator(&mut self, name: &str, args: Vec<plan::Expr>, aliases: &[Ident]) -> Result<Generator> {
        let (args, fields) = functions::generator(name, args, self.env)?;
        if !aliases.is_empty() && aliases.len() != fields.len() {
            let message = format!(
                "The number of aliases supplied in the AS clause does not match the number of columns output by the UDTF \
                 expected {} aliases but got {}",
                fields.len(),
                aliases.len()
            );
            return Err(Error::semantic(Code(10083), message));
        }
        check_unique(aliases.iter())?;
        let column = |(i, field): (usize, &common::Field)| {
            self.column(
                &aliases.get(i).map_or_else(|| field.name.to_lowercase(), |alias| alias.name.clone()),
                &field.ty,
            )
        };
        let columns = fields.iter().enumerate().map(column).collect();
        Ok(Generator { name: name.to_owned(), args, columns, outer: false })
    }

    /// The table function that is the whole select list, if there is one.
    pub(super) fn selected_generator<'s>(&self, select: &'s Select) -> Result<Option<&'s Call>> {
        let as_generator = |item: &'s ast::SelectItem| match &item.expr.kind {
            ExprKind::Call(call) if functions::kind(&call.name) == Some(functions::Kind::Generator) => Some(&**call),
            _ => None,
        };
        let call =
            select.items.iter().find_map(as_generator).filter(|it| self.catalog.macro_definition(&it.name).is_none());
        let Some(call) = call.filter(|_| select.transform.is_none()) else { return Ok(None) };
        if select.items.len() > 1 {
            let message = "Only a single expression in the SELECT clause is supported with UDTF's: use LATERAL VIEW";
            return Err(Error::semantic(Code(10081), message).at(select.items[1].expr.position));
        }
        if select.group_by.is_some() {
            return Err(Error::semantic(Code(10077), "GROUP BY is not supported with a UDTF in the SELECT clause"));
        }
        require_plain(call)?;
        Ok(Some(call))
    }
}

pub(super) fn check_unique<'a>(aliases: impl Iterator<Item = &'a Ident>) -> Result<()> {
    match aliases.duplicates_by(|alias| &alias.name).next() {
        Some(alias) => {
            Err(Error::semantic(Code(10074), format!("Column alias already exists: {}", alias.name)).at(alias.position))
        }
        None => Ok(()),
    }
}
