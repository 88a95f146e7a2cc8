//! SELECT and its clauses, and set operations.

use common::Result;

use super::Parser;
use super::call::ascending;
use crate::ast::*;
use crate::keywords::continues_query;
use crate::lexer::Kind;

const SET_OPERATORS: &[(&str, SetOperator)] = &[
    ("union", SetOperator::Union),
    ("intersect", SetOperator::Intersect),
    ("except", SetOperator::Except),
    ("minus", SetOperator::Except),
];

impl Parser<'_> {
    pub fn query(&mut self) -> Result<Query> {
        self.nested(|p| {
            let with = p.with()?;
            let first = p.query_term()?;
            p.finish_query(with, first)
        })
    }

    pub(super) fn subquery(&mut self) -> Result<Box<Query>> {
        self.in_parentheses(Self::query).map(Box::new)
    }

    /// Whether the token at `index` opens parentheses around a query, as in `((SELECT 1) UNION ...)` and unlike
    /// `((SELECT 1) + 2)`.
    pub(super) fn is_subquery(&self, mut index: usize) -> bool {
        const AFTER_QUERY: &[&str] =
            &[")", "union", "intersect", "except", "minus", "order", "sort", "cluster", "distribute", "limit"];
        while self.token(index).is("(") {
            index += 1;
            let inner = self.token(index);
            if ["select", "with", "from"].iter().any(|word| inner.is(word))
                || inner.is("values") && self.token(index + 1).is("(")
            {
                return true;
            }
            if !inner.closer.is_some_and(|closer| AFTER_QUERY.iter().any(|word| self.token(closer + 1).is(word))) {
                return false;
            }
        }
        false
    }

    pub(super) fn with(&mut self) -> Result<Vec<Cte>> {
        let cte = |p: &mut Self| {
            let (name, columns) = (p.ident()?, p.column_list()?);
            p.expect("as")?;
            Ok(Cte { name, columns, query: *p.subquery()? })
        };
        if self.sees("with recursive") && !self.ahead(2).is("as") {
            return Err(common::Error::unsupported("WITH RECURSIVE"));
        }
        Ok(self.after("with", |p| p.list(cte))?.unwrap_or_default())
    }

    /// `(a, b)`, if it comes next.
    pub(super) fn column_list(&mut self) -> Result<Vec<Ident>> {
        if self.sees("(") && !self.is_subquery(self.at) {
            self.list_in_parentheses(Self::ident)
        } else {
            Ok(Vec::new())
        }
    }

    /// Takes the set operations that follow `first`. The last operand's ORDER BY and LIMIT apply to the whole.
    pub(super) fn finish_query(&mut self, with: Vec<Cte>, first: Query) -> Result<Query> {
        let mut rest: Vec<SetOperation> = Vec::new();
        while let Some(operator) = self.choose(SET_OPERATORS) {
            let all = self.choose(&[("all", true), ("distinct", false)]).unwrap_or(false);
            rest.push(SetOperation { operator, all, query: self.query_term()? });
        }
        let Some(last) = rest.last_mut() else {
            return Ok(Query { with, ..first });
        };
        let (ordering, limit) = (std::mem::take(&mut last.query.ordering), last.query.limit.take());
        let mut operands = std::iter::once(&first).chain(rest.iter().map(|it| &it.query));
        if let Some(unclear) = operands.find(|it| it.limit.is_some() || it.ordering != Ordering::default()) {
            let message = "an operand of a set operation needs parentheses to have its own ordering or LIMIT";
            return Err(common::Error::parse(unclear.position, message));
        }
        let position = first.position;
        Ok(Query { with, body: QueryBody::SetOperations { first: first.into(), rest }, ordering, limit, position })
    }

    /// An operand of a set operation.
    pub(super) fn query_term(&mut self) -> Result<Query> {
        let position = self.position();
        let body = if self.sees("(") {
            QueryBody::Nested(self.subquery()?)
        } else if self.eat("values") {
            QueryBody::Values(self.values()?)
        } else {
            let from = self.after("from", Self::from)?;
            return self.select_from(from);
        };
        Ok(Query { with: Vec::new(), body, ordering: self.ordering()?, limit: self.limit()?, position })
    }

    /// A SELECT, given the FROM that came before it, if any.
    pub(super) fn select_from(&mut self, from: Option<From>) -> Result<Query> {
        let position = self.position();
        let mut select = self.select_list()?;
        select.from = if from.is_some() { from } else { self.after("from", Self::from)? };
        select.lateral_views = self.lateral_views()?;
        select.filter = self.after("where", Self::expr)?;
        select.group_by = self.after("group by", Self::group_by)?;
        select.having = self.after("having", Self::expr)?;
        select.windows = self.named_windows()?;
        select.qualify = self.after("qualify", Self::expr)?;
        let ordering = self.ordering()?;
        // Hive 1 had the WINDOW clause here.
        select.windows.extend(self.named_windows()?);
        Ok(Query { with: Vec::new(), body: QueryBody::Select(select), ordering, limit: self.limit()?, position })
    }

    fn select_list(&mut self) -> Result<Box<Select>> {
        let mut select = Box::<Select>::default();
        if self.eat_any(&["map", "reduce"]) {
            select.items = self.list(Self::select_item)?;
            select.transform = Some(self.transform()?);
            return Ok(select);
        }
        self.expect("select")?;
        if self.peek().kind == Kind::Hint {
            select.hints = hints(&self.advance());
        }
        select.distinct = self.choose(&[("distinct", true), ("all", false)]).unwrap_or(false);
        if self.eat("transform (") {
            select.items = self.list(Self::select_item)?;
            self.expect(")")?;
            select.transform = Some(self.transform()?);
        } else {
            select.items = self.list(Self::select_item)?;
        }
        Ok(select)
    }

    fn select_item(&mut self) -> Result<SelectItem> {
        let expr = self.expr_or_star()?;
        let aliases = if matches!(expr.kind, ExprKind::Star(_)) {
            Vec::new()
        } else if self.sees("as (") {
            self.at += 1;
            self.list_in_parentheses(Self::ident)?
        } else {
            self.alias()?.into_iter().collect()
        };
        Ok(SelectItem { expr, aliases })
    }

    pub(super) fn alias(&mut self) -> Result<Option<Ident>> {
        if self.sees_free_word() || self.eat("as") { self.ident().map(Some) } else { Ok(None) }
    }

    /// Whether a name comes next that starts no clause.
    fn sees_free_word(&self) -> bool {
        const CLAUSES: &[&str] =
            &["sort by", "cluster by", "distribute by", "row format", "recordreader", "recordwriter"];
        let (token, next) = (self.peek(), self.ahead(1));
        let starts_clause = continues_query(&token.text)
            || self.sees_any(CLAUSES)
            || token.is("limit") && next.kind == Kind::Number
            || token.is("natural") && ["join", "inner", "left", "right", "full"].iter().any(|word| next.is(word));
        token.kind == Kind::Quoted || token.kind == Kind::Word && !starts_clause
    }

    fn transform(&mut self) -> Result<Transform> {
        let (input, record_writer) = (self.row_format()?, self.after("recordwriter", Self::string)?);
        self.expect("using")?;
        let command = self.string()?;
        let column = |p: &mut Self| {
            let name = p.ident()?;
            let is_typed = p.sees_free_word() || p.sees("map <");
            Ok((name, if is_typed { Some(p.data_type()?) } else { None }))
        };
        let columns = self.after("as", |p| if p.sees("(") { p.list_in_parentheses(column) } else { p.list(column) })?;
        let (output, record_reader) = (self.row_format()?, self.after("recordreader", Self::string)?);
        Ok(Transform { input, record_writer, command, columns: columns.unwrap_or_default(), output, record_reader })
    }

    pub(super) fn values(&mut self) -> Result<Values> {
        let mut names = Vec::new();
        let mut rows = vec![self.list_in_parentheses(|p| {
            let value = p.value()?;
            names.push(p.alias()?);
            Ok(value)
        })?];
        while self.sees(", (") {
            self.at += 1;
            rows.push(self.list_in_parentheses(Self::value)?);
        }
        Ok(Values { names, rows })
    }

    fn value(&mut self) -> Result<Expr> {
        if !self.sees_any(&["default ,", "default )"]) {
            return self.expr();
        }
        let position = self.position();
        self.at += 1;
        Ok(Expr { kind: ExprKind::Default, position })
    }

    fn group_by(&mut self) -> Result<GroupBy> {
        if let Some(grouping) = self.choose(&[("rollup (", Grouping::Rollup), ("cube (", Grouping::Cube)]) {
            let keys = self.list(Self::expr)?;
            self.expect(")")?;
            return Ok(GroupBy { keys, grouping });
        }
        let keys = if self.eat("( )") || self.sees("grouping sets") { Vec::new() } else { self.keys()? };
        let mut grouping = self.choose(&[("with rollup", Grouping::Rollup), ("with cube", Grouping::Cube)]);
        if grouping.is_none() && self.eat("grouping sets") {
            grouping = Some(Grouping::Sets(self.list_in_parentheses(Self::grouping_set)?));
        }
        Ok(GroupBy { keys, grouping: grouping.unwrap_or(Grouping::Plain) })
    }

    fn grouping_set(&mut self) -> Result<Vec<Expr>> {
        if self.eat("( )") {
            return Ok(Vec::new());
        }
        Ok(match self.expr()? {
            Expr { kind: ExprKind::Tuple(keys), .. } => keys,
            key => vec![key],
        })
    }

    fn named_windows(&mut self) -> Result<Vec<(Ident, Window)>> {
        let definition = |p: &mut Self| {
            let name = p.ident()?;
            p.expect("as")?;
            Ok((name, p.window()?))
        };
        Ok(self.after("window", |p| p.list(definition))?.unwrap_or_default())
    }

    fn ordering(&mut self) -> Result<Ordering> {
        let position = self.position();
        let order_by = self.after("order by", Self::order_keys)?;
        let cluster_by = self.after("cluster by", Self::keys)?;
        let distribute_by = self.after("distribute by", Self::keys)?;
        let sort_by = self.after("sort by", Self::order_keys)?;
        let conflict = match (&order_by, &cluster_by, &distribute_by, &sort_by) {
            (Some(_), Some(_), ..) => Some("ORDER BY and CLUSTER BY"),
            (Some(_), _, _, Some(_)) => Some("ORDER BY and SORT BY"),
            (_, Some(_), Some(_), _) => Some("CLUSTER BY and DISTRIBUTE BY"),
            (_, Some(_), _, Some(_)) => Some("CLUSTER BY and SORT BY"),
            _ => None,
        };
        if let Some(clauses) = conflict {
            return Err(common::Error::invalid(format!("Cannot have both {clauses} clauses")).at(position));
        }
        Ok(Ordering {
            order_by: order_by.unwrap_or_default(),
            distribute_by: distribute_by.or(cluster_by.clone()).unwrap_or_default(),
            sort_by: sort_by.or(cluster_by.map(ascending)).unwrap_or_default(),
        })
    }

    pub(super) fn limit(&mut self) -> Result<Option<Limit>> {
        self.after("limit", |p| {
            let first = p.number()?;
            Ok(match p.after(",", Self::number)? {
                Some(count) => Limit { offset: first, count },
                None => Limit { offset: p.after("offset", Self::number)?.unwrap_or(0), count: first },
            })
        })
    }
}

/// A hint is a comment, so what cannot be read in it is no error.
fn hints(text: &str) -> Vec<Hint> {
    let words = |text: &str| -> Vec<String> {
        text.split(|c: char| c == ',' || c == '`' || c.is_whitespace())
            .filter(|it| !it.is_empty())
            .map(Into::into)
            .collect()
    };
    let hint = |call: &str| {
        let (name, args) = call.split_once('(').unwrap_or((call, ""));
        Some(Hint { name: words(name).pop()?, args: words(args) })
    };
    text.split(')').filter_map(hint).collect()
}
