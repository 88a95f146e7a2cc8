"""The calls behind JDBC's DatabaseMetaData."""

import pytest
from TCLIService import ttypes

from harness.session import checked


@pytest.fixture
def ask(session):
    session.rows("CREATE TABLE shop_1 (id INT, code CHAR(3), PRIMARY KEY (id, code) DISABLE) COMMENT 'shops'")
    session.rows("CREATE VIEW shopx1 AS SELECT id FROM shop_1")
    session.rows("""
        CREATE EXTERNAL TABLE sale (shop INT, code CHAR(3), total DECIMAL(9,2) COMMENT 'net', items ARRAY<INT>,
          CONSTRAINT at_shop FOREIGN KEY (shop, code) REFERENCES shop_1 (id, code) DISABLE)
        PARTITIONED BY (day DATE)""")

    def ask(call, columns, **fields):
        request = getattr(ttypes, f"T{call}Req")(session.handle, **fields)
        operation = checked(getattr(session.client, call)(request)).operationHandle
        names = [column.columnName for column in session.schema(operation)]
        rows = [tuple(row[names.index(it)] for it in columns.split()) for row in session.fetch_all(operation)]
        return rows if " " in columns else [value for (value,) in rows]

    return ask


def test_table_patterns_and_types(ask, database):
    for pattern, expected in [
        (None, ["sale", "shop_1", "shopx1"]),
        (".*", ["sale", "shop_1", "shopx1"]),
        ("SHOP_1", ["shop_1", "shopx1"]),
        (r"shop\_1", ["shop_1"]),
        ("sa%|*x1", ["sale", "shopx1"]),
        ("sh.*1", ["shop_1", "shopx1"]),
        ("(", []),
    ]:
        assert ask("GetTables", "TABLE_NAME", schemaName=database, tableName=pattern) == expected
    for types, expected in [
        (["TABLE"], ["sale", "shop_1"]),
        (["VIEW", "ODD"], ["shopx1"]),
        (["EXTERNAL_TABLE"], ["sale"]),
    ]:
        assert ask("GetTables", "TABLE_NAME", schemaName=database, tableTypes=types) == expected
    assert ask("GetTables", "TABLE_CAT TABLE_TYPE REMARKS", schemaName=database)[1] == ("", "TABLE", "shops")


def test_columns(ask, database):
    columns = "COLUMN_NAME DATA_TYPE TYPE_NAME COLUMN_SIZE DECIMAL_DIGITS NUM_PREC_RADIX REMARKS ORDINAL_POSITION"
    assert ask("GetColumns", columns, schemaName=database, tableName="sale") == [
        ("shop", 4, "INT", 10, 0, 10, None, 1),
        ("code", 1, "CHAR", 3, None, None, None, 2),
        ("total", 3, "DECIMAL", 9, 2, 10, "net", 3),
        ("items", 2003, "array<int>", None, None, None, None, 4),
        ("day", 91, "DATE", 10, None, None, None, 5),
    ]
    nullability = ask("GetColumns", "TABLE_NAME NULLABLE IS_NULLABLE", schemaName=database, columnName="co%")
    assert nullability == [("sale", 1, "YES"), ("shop_1", 0, "NO")]


def test_keys(ask, database):
    assert ask("GetPrimaryKeys", "COLUMN_NAME KEY_SEQ", schemaName=database, tableName="shop_1") == [
        ("id", 1),
        ("code", 2),
    ]
    columns = "PKTABLE_NAME PKCOLUMN_NAME FKTABLE_NAME FKCOLUMN_NAME KEQ_SEQ FK_NAME"
    expected = [("shop_1", "id", "sale", "shop", 1, "at_shop"), ("shop_1", "code", "sale", "code", 2, "at_shop")]
    assert ask("GetCrossReference", columns, parentSchemaName=database, parentTableName="shop_1") == expected
    assert ask("GetCrossReference", columns, foreignSchemaName=database, foreignTableName="sale") == expected
    assert ask("GetCrossReference", columns, foreignSchemaName=database, foreignTableName="shop_1") == []


def test_the_other_listings(ask, database):
    assert ask("GetCatalogs", "TABLE_CAT") == []
    assert ask("GetSchemas", "TABLE_SCHEM TABLE_CATALOG", schemaName=f"{database[:-1]}%") == [(database, "")]
    assert ask("GetTableTypes", "TABLE_TYPE") == ["TABLE", "VIEW"]
    assert ask("GetFunctions", "FUNCTION_NAME FUNCTION_TYPE", functionName="explode|upper") == [
        ("explode", 2),
        ("upper", 1),
    ]
    types = ask("GetTypeInfo", "TYPE_NAME DATA_TYPE PRECISION CASE_SENSITIVE SEARCHABLE")
    assert {("STRING", 12, None, True, 3), ("DECIMAL", 3, 38, False, 3), ("MAP", 2000, None, False, 0)} < set(types)
