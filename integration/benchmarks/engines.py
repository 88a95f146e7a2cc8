"""Skep and its peers, each given the same files and the same number of threads."""

import importlib
import os
import re
from collections.abc import Iterable
from typing import Any, Protocol

import duckdb
import pyarrow

from benchmarks.data import Table
from harness.session import Session

THREADS = len(os.sched_getaffinity(0))
Rows = list[tuple[Any, ...]]


class Engine(Protocol):
    dialect: str

    def attach(self, table: Table) -> None: ...

    def rows(self, sql: str) -> Rows: ...


def data_columns(table: Table) -> Iterable[tuple[str, str]]:
    return ((name, kind) for name, kind in table.columns.items() if name != table.partitioned_by)


class HiveServer:
    """Any HiveServer2, through PyHive, on external tables that are never analyzed."""

    dialect = "hive"

    def __init__(self, port: int) -> None:
        self.session = Session(port)

    def attach(self, table: Table) -> None:
        def declared(columns: Iterable[tuple[str, str]]) -> str:
            renamed = {"VARCHAR": "STRING", "TIME": "STRING"}
            return ", ".join(f"`{name}` {renamed.get(kind, kind)}" for name, kind in columns)

        key = table.partitioned_by
        partitions = f"PARTITIONED BY ({declared([(key, table.columns[key])])})" if key else ""
        stored = {"text": "TEXTFILE"}.get(table.format, table.format)
        self.rows(f"DROP TABLE IF EXISTS {table.name}")
        self.rows(
            f"CREATE EXTERNAL TABLE {table.name} ({declared(data_columns(table))}) {partitions} "
            f"STORED AS {stored} LOCATION 'file://{table.folder}'"
        )
        if key:
            self.rows(f"MSCK REPAIR TABLE {table.name}")

    def rows(self, sql: str) -> Rows:
        return self.session.rows(re.sub(r'"([^"]*)"', r"`\1`", sql))


class DuckDb:
    dialect = "duckdb"

    def __init__(self) -> None:
        self.connection = duckdb.connect(config={"threads": THREADS, "autoinstall_known_extensions": False})
        self.connection.sql("SET default_null_order = 'NULLS_LAST_ON_ASC_FIRST_ON_DESC'")

    def attach(self, table: Table) -> None:
        if table.format == "orc":
            raise NotImplementedError("DuckDB does not read ORC")
        if table.format == "text":
            options = "delim = '\x01', header = false, quote = '', nullstr = '\\N', auto_detect = false"
            source = f"read_csv('{table.folder}/*', columns = {table.columns}, {options})"
        elif key := table.partitioned_by:
            source = f"read_parquet('{table.folder}/*/*', hive_types = {{'{key}': {table.columns[key]}}})"
        else:
            source = f"read_parquet('{table.folder}/*')"
        self.connection.sql(f"CREATE OR REPLACE VIEW {table.name} AS FROM {source}")

    def rows(self, sql: str) -> Rows:
        return self.connection.execute(sql).fetchall()


class DataFusion:
    dialect = "datafusion"

    def __init__(self) -> None:
        import datafusion

        self.context = datafusion.SessionContext(datafusion.SessionConfig().with_target_partitions(THREADS))

    def attach(self, table: Table) -> None:
        empty = ", ".join(f"NULL::{kind} AS {name}" for name, kind in table.columns.items())
        schema = pyarrow.table(duckdb.sql(f"SELECT {empty}")).schema
        self.context.sql(f"DROP TABLE IF EXISTS {table.name}")
        if table.format == "orc":
            raise NotImplementedError("DataFusion does not read ORC")
        if table.format == "text":
            self.context.register_csv(table.name, table.folder, schema, has_header=False, delimiter="\x01")
        else:
            keys = [(key, schema.field(key).type) for key in [table.partitioned_by] if key]
            self.context.register_parquet(table.name, table.folder, table_partition_cols=keys)

    def rows(self, sql: str) -> Rows:
        return rows_of(self.context.sql(sql).to_arrow_table())


class ChDb:
    dialect = "chdb"

    def __init__(self) -> None:
        self.session = importlib.import_module("chdb.session").Session()
        self.session.query(f"SET max_threads = {THREADS}, max_parsing_threads = {THREADS}, join_use_nulls = 1")

    def attach(self, table: Table) -> None:
        if table.format == "text":
            columns = ", ".join(f"{name} {kind}" for name, kind in table.columns.items())
            source = f"file('{table.folder}/*', CSV, '{columns}') SETTINGS format_csv_delimiter = '\\x01'"
        else:
            source = f"file('{table.folder}/**/*.{table.format}', {table.format})"
        self.session.query(f"CREATE OR REPLACE VIEW {table.name} AS SELECT * FROM {source}")

    def rows(self, sql: str) -> Rows:
        return rows_of(self.session.query(sql, "ArrowTable"))


def rows_of(table: pyarrow.Table) -> Rows:
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))
