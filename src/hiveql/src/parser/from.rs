//! FROM: tables, joins, samples and lateral views.

use common::{Error, Result};

use super::Parser;
use crate::ast::*;
use crate::lexer::Kind;

const JOINS: &[(&str, JoinKind)] = &[
    (",", JoinKind::Inner),
    ("join", JoinKind::Inner),
    ("inner join", JoinKind::Inner),
    ("cross join", JoinKind::Inner),
    ("left join", JoinKind::LeftOuter),
    ("left outer join", JoinKind::LeftOuter),
    ("right join", JoinKind::RightOuter),
    ("right outer join", JoinKind::RightOuter),
    ("full join", JoinKind::FullOuter),
    ("full outer join", JoinKind::FullOuter),
    ("left semi join", JoinKind::LeftSemi),
    ("left anti join", JoinKind::LeftAnti),
];

impl Parser<'_> {
    pub(super) fn from(&mut self) -> Result<From> {
        if self.sees("uniquejoin") {
            return Ok(From { first: self.unique_join()?, joins: Vec::new() });
        }
        let first = self.source()?;
        let mut joins = Vec::new();
        while let Some(kind) = self.choose(JOINS) {
            let right = self.source()?;
            let constraint = if self.eat("on") {
                JoinConstraint::On(self.expr()?)
            } else if self.eat("using") {
                JoinConstraint::Using(self.list_in_parentheses(Self::ident)?)
            } else {
                JoinConstraint::None
            };
            joins.push(Join { kind, right, constraint, lateral_views: self.lateral_views()? });
        }
        if self.sees("natural") {
            return Err(Error::unsupported("NATURAL JOIN; name the columns with USING"));
        }
        Ok(From { first, joins })
    }

    fn source(&mut self) -> Result<Source> {
        let mut source = self.aliased_source()?;
        if source.alias.is_some() {
            source.columns = self.column_list()?;
        }
        source.lateral_views = self.lateral_views()?;
        Ok(source)
    }

    fn aliased_source(&mut self) -> Result<Source> {
        let position = self.position();
        let kind = self.nested(Self::source_kind)?;
        Ok(Source { kind, alias: self.alias()?, columns: Vec::new(), lateral_views: Vec::new(), position })
    }

    fn source_kind(&mut self) -> Result<SourceKind> {
        if self.is_subquery(self.at) || self.eat("table") {
            return Ok(SourceKind::Query(self.subquery()?));
        }
        if self.eat_any(&["lateral table", "lateral"]) {
            return Ok(SourceKind::Lateral(self.subquery()?));
        }
        if self.sees("(") {
            return Ok(SourceKind::Nested(self.in_parentheses(Self::from)?.into()));
        }
        if self.ahead(1).is("(") && self.ahead(2).is("on") {
            return Ok(SourceKind::PartitionedFunction(self.partitioned_function()?.into()));
        }
        let name = self.table_name()?;
        let has_properties = self.eat("tblproperties") || self.sees("(") && self.ahead(1).kind == Kind::String;
        let properties = if has_properties { self.properties()?.into_iter().collect() } else { Vec::new() };
        let sample = self.after("tablesample", |p| p.in_parentheses(Self::sample))?;
        Ok(SourceKind::Table { name, properties, sample })
    }

    fn sample(&mut self) -> Result<Sample> {
        if self.eat("bucket") {
            let bucket = self.number()?;
            self.expect("out of")?;
            let of = self.number()?;
            return Ok(Sample::Bucket {
                bucket,
                of,
                on: self.after("on", |p| p.list(Self::expr))?.unwrap_or_default(),
            });
        }
        if self.ahead(1).is("percent") {
            let percent = self.number()?;
            self.expect("percent")?;
            return Ok(Sample::Percent(percent));
        }
        if self.peek().kind == Kind::Number {
            let rows = self.number()?;
            self.expect("rows")?;
            return Ok(Sample::Rows(rows));
        }
        let size = |(power, unit): (usize, char)| {
            self.peek().text.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(1 << (10 * power))
        };
        let bytes = "bkmg".chars().enumerate().find_map(size);
        let bytes = bytes.ok_or_else(|| self.expected("BUCKET, n PERCENT, n ROWS or a size such as 100M"))?;
        self.at += 1;
        Ok(Sample::Bytes(bytes))
    }

    fn partitioned_function(&mut self) -> Result<PartitionedFunction> {
        let name = self.ident()?;
        self.expect("( on")?;
        let input = self.aliased_source()?;
        let (partition_by, order_by) = self.partitioning()?;
        let argument = |p: &mut Self| {
            p.ident()?;
            p.in_parentheses(Self::expr)
        };
        let args = if self.sees(")") { Vec::new() } else { self.list(argument)? };
        self.expect(")")?;
        Ok(PartitionedFunction { name, input, partition_by, order_by, args })
    }

    fn unique_join(&mut self) -> Result<Source> {
        let position = self.position();
        self.expect("uniquejoin")?;
        let inputs = self.list(|p| {
            let (preserve, source) = (p.eat("preserve"), p.aliased_source()?);
            Ok(UniqueJoinInput { preserve, source, keys: p.list_in_parentheses(Self::expr)? })
        })?;
        let kind = SourceKind::UniqueJoin(inputs);
        Ok(Source { kind, alias: None, columns: Vec::new(), lateral_views: Vec::new(), position })
    }

    pub(super) fn lateral_views(&mut self) -> Result<Vec<LateralView>> {
        let mut views = Vec::new();
        while self.eat("lateral view") {
            let (outer, position) = (self.eat("outer"), self.position());
            let function = Ident { name: self.function_name()?, position };
            self.called.push((function.name.clone(), position));
            let args = if self.eat("( )") { Vec::new() } else { self.list_in_parentheses(Self::expr_or_star)? };
            let alias = if self.sees("as") { None } else { self.alias()? };
            let columns = self.after("as", |p| p.list(Self::ident))?.unwrap_or_default();
            views.push(LateralView { outer, function, args, alias, columns });
        }
        Ok(views)
    }
}
