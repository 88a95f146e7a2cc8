//! The calls behind JDBC's `DatabaseMetaData`. Clients read the columns by position or by exact name.

use std::sync::Arc;

use common::HiveType;
use common::catalog::{ConstraintKind, Table, TableKind};
use driver::Session;
use tcli::*;

use super::cursor::Cursor;
use super::handles::Work;
use super::jdbc_types::{all_types, jdbc_type};
use super::listing::{Entry, Listing, Pattern};
use super::{Caller, Failure, Service, success};

type Answer = Result<OperationReply, Failure>;

const TABLES: &str = "TABLE_CAT TABLE_SCHEM TABLE_NAME TABLE_TYPE REMARKS TYPE_CAT TYPE_SCHEM TYPE_NAME
    SELF_REFERENCING_COL_NAME REF_GENERATION";
const COLUMNS: &str = "TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME DATA_TYPE:int TYPE_NAME COLUMN_SIZE:int
    BUFFER_LENGTH:tinyint DECIMAL_DIGITS:int NUM_PREC_RADIX:int NULLABLE:int REMARKS COLUMN_DEF SQL_DATA_TYPE:int
    SQL_DATETIME_SUB:int CHAR_OCTET_LENGTH:int ORDINAL_POSITION:int IS_NULLABLE SCOPE_CATALOG SCOPE_SCHEMA SCOPE_TABLE
    SOURCE_DATA_TYPE:smallint IS_AUTO_INCREMENT";
const FUNCTIONS: &str = "FUNCTION_CAT FUNCTION_SCHEM FUNCTION_NAME REMARKS FUNCTION_TYPE:int SPECIFIC_NAME";
const TYPE_INFO: &str = "TYPE_NAME DATA_TYPE:int PRECISION:int LITERAL_PREFIX LITERAL_SUFFIX CREATE_PARAMS
    NULLABLE:smallint CASE_SENSITIVE:boolean SEARCHABLE:smallint UNSIGNED_ATTRIBUTE:boolean FIXED_PREC_SCALE:boolean
    AUTO_INCREMENT:boolean LOCAL_TYPE_NAME MINIMUM_SCALE:smallint MAXIMUM_SCALE:smallint SQL_DATA_TYPE:int
    SQL_DATETIME_SUB:int NUM_PREC_RADIX:int";
const PRIMARY_KEYS: &str = "TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME KEY_SEQ:int PK_NAME";
/// KEQ_SEQ is Hive's spelling.
const CROSS_REFERENCE: &str = "PKTABLE_CAT PKTABLE_SCHEM PKTABLE_NAME PKCOLUMN_NAME FKTABLE_CAT FKTABLE_SCHEM
    FKTABLE_NAME FKCOLUMN_NAME KEQ_SEQ:int UPDATE_RULE:int DELETE_RULE:int FK_NAME PK_NAME DEFERRABILITY:int";

/// Values of `DatabaseMetaData`'s constants.
const NO_ACTION: i32 = 3;
const NOT_DEFERRABLE: i32 = 7;
const SEARCHABLE: i32 = 3;

impl Service {
    pub(super) fn catalogs(&self, caller: &Caller, request: SessionRequest) -> Answer {
        self.list(caller, &request.session, OperationType::GET_CATALOGS, "TABLE_CAT", |_, _| {})
    }

    pub(super) fn schemas(&self, caller: &Caller, request: SchemasRequest) -> Answer {
        let (pattern, columns) = (Pattern::new(request.schema.as_deref())?, "TABLE_SCHEM TABLE_CATALOG");
        self.list(caller, &request.session, OperationType::GET_SCHEMAS, columns, |session, listing| {
            for database in session.databases().iter().filter(|database| pattern.matches(&database.name)) {
                listing.push([("TABLE_SCHEM", Entry::from(&database.name)), ("TABLE_CATALOG", "".into())]);
            }
        })
    }

    pub(super) fn table_types(&self, caller: &Caller, request: SessionRequest) -> Answer {
        self.list(caller, &request.session, OperationType::GET_TABLE_TYPES, "TABLE_TYPE", |_, listing| {
            ["TABLE", "VIEW"].into_iter().for_each(|name| listing.push([("TABLE_TYPE", name.into())]));
        })
    }

    pub(super) fn tables(&self, caller: &Caller, request: TablesRequest) -> Answer {
        let (schema, name) = (Pattern::new(request.schema.as_deref())?, Pattern::new(request.table.as_deref())?);
        let wanted = request.table_types.unwrap_or_default();
        self.list(caller, &request.session, OperationType::GET_TABLES, TABLES, |session, listing| {
            for table in find_tables(session, |it| schema.matches(it), |it| name.matches(it)) {
                let types = match table.kind {
                    TableKind::Managed => ["TABLE", "MANAGED_TABLE"],
                    TableKind::External => ["TABLE", "EXTERNAL_TABLE"],
                    TableKind::View { .. } => ["VIEW", "VIRTUAL_VIEW"],
                };
                if wanted.is_empty() || wanted.iter().any(|ty| types.iter().any(|it| it.eq_ignore_ascii_case(ty))) {
                    listing.push([
                        ("TABLE_CAT", "".into()),
                        ("TABLE_SCHEM", Entry::from(&table.database)),
                        ("TABLE_NAME", Entry::from(&table.name)),
                        ("TABLE_TYPE", types[0].into()),
                        ("REMARKS", Entry::Text(table.properties.get("comment").cloned())),
                    ]);
                }
            }
        })
    }

    pub(super) fn columns(&self, caller: &Caller, request: ColumnsRequest) -> Answer {
        let (schema, name) = (Pattern::new(request.schema.as_deref())?, Pattern::new(request.table.as_deref())?);
        let column = Pattern::new(request.column.as_deref())?;
        self.list(caller, &request.session, OperationType::GET_COLUMNS, COLUMNS, |session, listing| {
            for table in find_tables(session, |it| schema.matches(it), |it| name.matches(it)) {
                list_columns(&table, &column, listing);
            }
        })
    }

    pub(super) fn functions(&self, caller: &Caller, request: ObjectRequest) -> Answer {
        let pattern = Pattern::new(request.name.as_deref())?;
        // Built-in functions belong to no catalog or schema.
        let anywhere =
            [&request.catalog, &request.schema].iter().all(|it| matches!(it.as_deref(), None | Some("" | "%")));
        self.list(caller, &request.session, OperationType::GET_FUNCTIONS, FUNCTIONS, |_, listing| {
            for name in functions::names().into_iter().filter(|name| anywhere && pattern.matches(name)) {
                let returns_table = matches!(functions::kind(name), Some(functions::Kind::Generator));
                listing.push([
                    ("FUNCTION_NAME", name.into()),
                    ("REMARKS", Entry::Text(functions::help(name).map(|help| help.text.to_string()))),
                    ("FUNCTION_TYPE", if returns_table { 2 } else { 1 }.into()),
                    ("SPECIFIC_NAME", name.into()),
                ]);
            }
        })
    }

    pub(super) fn type_info(&self, caller: &Caller, request: SessionRequest) -> Answer {
        self.list(caller, &request.session, OperationType::GET_TYPE_INFO, TYPE_INFO, |_, listing| {
            for ty in all_types() {
                let jdbc = jdbc_type(&ty);
                listing.push([
                    ("TYPE_NAME", jdbc.name.into()),
                    ("DATA_TYPE", jdbc.code.into()),
                    ("PRECISION", Entry::Number(jdbc.size.filter(|_| ty.is_numeric()))),
                    ("NULLABLE", 1.into()),
                    ("CASE_SENSITIVE", Entry::Flag(ty == HiveType::String)),
                    ("SEARCHABLE", if ty.is_primitive() { SEARCHABLE } else { 0 }.into()),
                    ("UNSIGNED_ATTRIBUTE", Entry::Flag(!ty.is_numeric())),
                    ("MINIMUM_SCALE", 0.into()),
                    ("MAXIMUM_SCALE", 0.into()),
                    ("NUM_PREC_RADIX", Entry::Number(jdbc.radix)),
                ]);
            }
        })
    }

    pub(super) fn primary_keys(&self, caller: &Caller, request: ObjectRequest) -> Answer {
        self.list(caller, &request.session, OperationType::GET_FUNCTIONS, PRIMARY_KEYS, |session, listing| {
            for table in find_tables(session, named(&request.schema), named(&request.name)) {
                for key in table.constraints.iter().filter(|it| it.kind == ConstraintKind::PrimaryKey) {
                    for (column, number) in key.columns.iter().zip(1..) {
                        listing.push([
                            ("TABLE_SCHEM", Entry::from(&table.database)),
                            ("TABLE_NAME", Entry::from(&table.name)),
                            ("COLUMN_NAME", column.into()),
                            ("KEY_SEQ", Entry::Number(Some(number))),
                            ("PK_NAME", Entry::from(&key.name)),
                        ]);
                    }
                }
            }
        })
    }

    pub(super) fn cross_reference(&self, caller: &Caller, request: CrossReferenceRequest) -> Answer {
        self.list(caller, &request.session, OperationType::GET_FUNCTIONS, CROSS_REFERENCE, |session, listing| {
            for child in find_tables(session, named(&request.child_schema), named(&request.child_table)) {
                let is_wanted = |database: &str, table: &str| {
                    named(&request.parent_schema)(database) && named(&request.parent_table)(table)
                };
                list_foreign_keys(session, &child, is_wanted, listing);
            }
        })
    }

    fn list(
        &self,
        caller: &Caller,
        handle: &SessionHandle,
        ty: OperationType,
        columns: &str,
        fill: impl FnOnce(&Session, &mut Listing),
    ) -> Answer {
        let open = self.handles.session(caller, handle)?;
        let mut listing = Listing::new(columns);
        fill(&open.session, &mut listing);
        let (fields, rows) = listing.finish()?;
        Ok(OperationReply::new(
            success(),
            self.handles.add_operation(open, ty, Work::Listing(fields), Cursor::over(rows)),
        ))
    }
}

/// The calls about keys take names, not patterns. An absent name stands for any.
fn named(name: &Option<String>) -> impl Fn(&str) -> bool {
    let name = name.as_deref().unwrap_or_default().to_lowercase();
    move |candidate| name.is_empty() || name == candidate
}

fn find_tables(session: &Session, database: impl Fn(&str) -> bool, name: impl Fn(&str) -> bool) -> Vec<Arc<Table>> {
    let databases = session.databases().into_iter().filter(|it| database(&it.name));
    databases.flat_map(|database| session.tables(&database.name)).filter(|table| name(&table.name)).collect()
}

fn list_columns(table: &Table, pattern: &Pattern, listing: &mut Listing) {
    for (field, position) in table.all_columns().zip(1..).filter(|(field, _)| pattern.matches(&field.name)) {
        let constraints = || table.constraints.iter().filter(|it| it.columns.contains(&field.name)).map(|it| &it.kind);
        let nullable = !constraints().any(|kind| matches!(kind, ConstraintKind::PrimaryKey | ConstraintKind::NotNull));
        let default = constraints().find_map(|kind| match kind {
            ConstraintKind::Default(expression) => Some(expression.clone()),
            _ => None,
        });
        let jdbc = jdbc_type(&field.ty);
        listing.push([
            ("TABLE_SCHEM", Entry::from(&table.database)),
            ("TABLE_NAME", Entry::from(&table.name)),
            ("COLUMN_NAME", Entry::from(&field.name)),
            ("DATA_TYPE", jdbc.code.into()),
            ("TYPE_NAME", if field.ty.is_primitive() { jdbc.name.into() } else { Entry::from(&field.ty.to_string()) }),
            ("COLUMN_SIZE", Entry::Number(jdbc.size)),
            ("DECIMAL_DIGITS", Entry::Number(jdbc.digits)),
            ("NUM_PREC_RADIX", Entry::Number(jdbc.radix)),
            ("NULLABLE", i32::from(nullable).into()),
            ("REMARKS", Entry::Text(field.comment.clone())),
            ("COLUMN_DEF", Entry::Text(default)),
            ("ORDINAL_POSITION", Entry::Number(Some(position))),
            ("IS_NULLABLE", if nullable { "YES" } else { "NO" }.into()),
            ("IS_AUTO_INCREMENT", "NO".into()),
        ]);
    }
}

fn list_foreign_keys(session: &Session, child: &Table, is_wanted: impl Fn(&str, &str) -> bool, listing: &mut Listing) {
    for key in &child.constraints {
        let ConstraintKind::ForeignKey { database, table, columns } = &key.kind else { continue };
        if !is_wanted(database, table) {
            continue;
        }
        let parent = find_tables(session, |it| it == database, |it| it == table).pop();
        let is_key = |kind: &ConstraintKind| matches!(kind, ConstraintKind::PrimaryKey | ConstraintKind::Unique);
        let parent_key =
            parent.iter().flat_map(|it| &it.constraints).find(|it| is_key(&it.kind) && it.columns == *columns);
        for ((parent_column, child_column), number) in columns.iter().zip(&key.columns).zip(1..) {
            listing.push([
                ("PKTABLE_SCHEM", database.into()),
                ("PKTABLE_NAME", table.into()),
                ("PKCOLUMN_NAME", parent_column.into()),
                ("FKTABLE_SCHEM", Entry::from(&child.database)),
                ("FKTABLE_NAME", Entry::from(&child.name)),
                ("FKCOLUMN_NAME", child_column.into()),
                ("KEQ_SEQ", Entry::Number(Some(number))),
                ("UPDATE_RULE", NO_ACTION.into()),
                ("DELETE_RULE", NO_ACTION.into()),
                ("FK_NAME", Entry::from(&key.name)),
                ("PK_NAME", Entry::Text(parent_key.map(|it| it.name.clone()))),
                ("DEFERRABILITY", NOT_DEFERRABLE.into()),
            ]);
        }
    }
}
