"""Makes the benchmarks' tables, once, under the test home."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow.orc

from harness.server import TEST_HOME

DATA = TEST_HOME / "benchmark-data"
DATE_KEYS = {
    "store_sales": "ss_sold_date_sk",
    "store_returns": "sr_returned_date_sk",
    "catalog_sales": "cs_sold_date_sk",
    "catalog_returns": "cr_returned_date_sk",
    "web_sales": "ws_sold_date_sk",
    "web_returns": "wr_returned_date_sk",
    "inventory": "inv_date_sk",
}


@dataclass(frozen=True)
class Table:
    """A folder of files. Types are DuckDB's names, and the partition column is among the columns."""

    name: str
    folder: Path
    format: str
    columns: dict[str, str]
    partitioned_by: str | None = None


def made_once(folder: Path, make: Callable[[Path], object]) -> Path:
    if not folder.exists():
        unfinished = folder.with_name(folder.name + ".unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        make(unfinished)
        unfinished.rename(folder)
    return folder


def columns_of(parquet: Path) -> dict[str, str]:
    return {name: kind for name, kind, *_ in duckdb.execute(f"DESCRIBE FROM '{parquet}/*.parquet'").fetchall()}


def tpc(suite: str, scale: float) -> dict[str, Table]:
    """The tables of `tpch` or `tpcds` as the generator writes them: one Parquet file each."""

    def generate(folder: Path) -> None:
        generator = Path(sys.executable).with_name("tpcgen-cli")
        subprocess.run(
            [generator, suite, "parquet", "--scale-factor", f"{scale:g}", "--output-dir", folder], check=True
        )
        for file in list(folder.glob("*.parquet")):
            (folder / file.stem).mkdir()
            file.rename(folder / file.stem / file.name)

    root = made_once(DATA / f"{suite}-{scale:g}", generate)
    return {path.name: Table(path.name, path, "parquet", columns_of(path)) for path in sorted(root.iterdir())}


def copy(table: Table, name: str, target: str, options: str, select: str = "*") -> Path:
    query = f"SELECT {select} FROM '{table.folder}/*.parquet'"
    folder = table.folder.parent.with_name(f"{table.folder.parent.name}-{name}")
    return made_once(folder, lambda to: duckdb.sql(f"COPY ({query}) TO '{to / target}' ({options})"))


def partitioned(table: Table, column: str) -> Table:
    options = f"FORMAT parquet, PARTITION_BY ({column}), OVERWRITE_OR_IGNORE"
    query = f"FROM '{table.folder}/*.parquet' ORDER BY {column}"
    folder = table.folder.parent.with_name(f"{table.folder.parent.name}-{table.name}-by-date")

    def write(to: Path) -> None:
        # One thread and sorted rows give one file for each partition.
        duckdb.connect(config={"threads": 1}).sql(f"COPY ({query}) TO '{to}' ({options})")

    return Table(table.name, made_once(folder, write), "parquet", table.columns, column)


def as_text(table: Table) -> Table:
    options = "FORMAT csv, DELIMITER '\x01', HEADER false, QUOTE '', NULLSTR '\\N'"
    return Table(table.name, copy(table, f"{table.name}-text", "data.csv", options), "text", table.columns)


def as_orc(table: Table) -> Table:
    def write(to: Path) -> None:
        rows = duckdb.execute(f"FROM '{table.folder}/*.parquet'").to_arrow_table()
        pyarrow.orc.write_table(rows, to / "data.orc", compression="snappy")

    folder = table.folder.parent.with_name(f"{table.folder.parent.name}-{table.name}-orc")
    return Table(table.name, made_once(folder, write), "orc", table.columns)


def json_log(orders: Table) -> Table:
    """One JSON document a line, made from TPC-H's orders."""
    document = """json_object(
        'id', o_orderkey, 'time', o_orderdate, 'user', json_object('id', o_custkey, 'agent', o_clerk),
        'url', 'https://shop.example/item/' || o_orderkey % 5000 || '.html?from=' || lower(o_orderstatus),
        'amount', o_totalprice, 'level', o_orderpriority, 'words', trim(o_comment))"""
    folder = copy(orders, "json-log", "log.csv", "FORMAT csv, DELIMITER '\x01', HEADER false, QUOTE ''", document)
    return Table("log", folder, "text", {"line": "VARCHAR"})


def tpc_queries(suite: str) -> dict[str, str]:
    """The standard queries, from DuckDB's extensions. Those are published for an older DuckDB, so it gets a folder."""
    version = "1.5.5"
    packages = [f"{name}=={version}" for name in ("duckdb", "duckdb-extension-tpch", "duckdb-extension-tpcds")]
    install = [sys.executable, "-m", "pip", "install", "--quiet", *packages, "--target"]
    home = made_once(TEST_HOME / "tpc-queries", lambda to: subprocess.run([*install, to], check=True))
    script = (
        f"import duckdb, json; duckdb.sql(\"LOAD '{next(home.rglob(f'{suite}.duckdb_extension'))}'\");"
        f"print(json.dumps(duckdb.sql('SELECT query_nr, query FROM {suite}_queries()').fetchall()))"
    )
    printed = subprocess.run([sys.executable, "-c", script], cwd=home, check=True, capture_output=True).stdout
    return {f"q{number}": query.strip().rstrip(";") for number, query in json.loads(printed)}
