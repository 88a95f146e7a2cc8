"""Times writing TPC-H's lineitem in each format, and scanning the result, beside a peer that knows the format.

    python -m benchmarks.formats parquet orc --scale 1

Every write reads the same Parquet file and ends with its files synced. Peers scan the files that Skep wrote, and the
answers are checked against DuckDB's. Skep's column cache is off.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import chdb
import pyarrow.orc
import pyarrow.parquet

from benchmarks.answers import difference
from benchmarks.data import DATA, Table, tpc
from benchmarks.engines import THREADS, DuckDb, HiveServer, Rows, rows_of
from benchmarks.memory import memory_megabytes
from harness.server import Server

SERDES = "org.apache.hadoop.hive.serde2"
DELIMITED = "delim = '\x01', header = false, quote = '', nullstr = '\\N'"


@dataclass(frozen=True)
class Format:
    stored: str
    properties: str = ""
    # DuckDB's options for COPY and its reader, if it knows the format, or else ClickHouse's name for it.
    copy: str | None = None
    reader: str | None = None
    clickhouse: str | None = None


FORMATS = {
    "text": Format(
        "STORED AS TEXTFILE",
        copy="FORMAT csv, DELIMITER '\x01', HEADER false, QUOTE ''",
        reader=f"read_csv({{files}}, columns = {{columns}}, auto_detect = false, {DELIMITED})",
    ),
    "csv": Format(
        f"ROW FORMAT SERDE '{SERDES}.OpenCSVSerde'",
        copy="FORMAT csv, HEADER false, FORCE_QUOTE *",
        reader="read_csv({files}, columns = {columns}, auto_detect = false, header = false)",
    ),
    "json": Format(
        f"ROW FORMAT SERDE '{SERDES}.JsonSerDe'",
        copy="FORMAT json",
        reader="read_json({files}, columns = {columns}, format = 'newline_delimited')",
    ),
    "parquet": Format("STORED AS PARQUET", copy="FORMAT parquet", reader="read_parquet({files})"),
    "orc": Format("STORED AS ORC", "TBLPROPERTIES ('orc.compress'='snappy')", clickhouse="ORC"),
    "avro": Format("STORED AS AVRO", clickhouse="Avro"),
    "sequencefile": Format("STORED AS SEQUENCEFILE"),
    "rcfile": Format("STORED AS RCFILE"),
}
FEW_COLUMNS = "SELECT l_shipmode, count(*), sum(CAST(l_extendedprice AS DECIMAL(15,2))) FROM {} GROUP BY l_shipmode"


def all_columns(source: Table) -> str:
    texts = [f"sum(length({name}))" for name, kind in source.columns.items() if kind == "VARCHAR"]
    others = [f"max(CAST({name} AS {kind}))" for name, kind in source.columns.items() if kind != "VARCHAR"]
    return f"SELECT {', '.join(texts + others)} FROM {{}}"


def best(work: Callable[[], object], runs: int) -> float:
    seconds = []
    for _ in range(runs):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return min(seconds)


def sync(folder: Path) -> None:
    for file in folder.rglob("*"):
        if file.is_file():
            with file.open("rb") as opened:
                os.fsync(opened.fileno())


def clickhouse(sql: str) -> Rows:
    settings = f"max_threads = {THREADS}, output_format_avro_codec = 'null', engine_file_truncate_on_insert = 1"
    return rows_of(chdb.query(f"SET {settings}; {sql}", "ArrowTable"))  # type: ignore[no-untyped-call, unused-ignore]


class Benchmark:
    def __init__(self, server: Server, source: Table, runs: int) -> None:
        self.server, self.source, self.runs = server, source, runs
        self.skep, self.duckdb = HiveServer(server.port), DuckDb()
        self.skep.attach(source)
        self.duckdb.attach(source)
        self.skep.rows("SET skep.cache.enabled=false")
        self.right = True

    def report(self, work: str, ours: Callable[[], object], peer: str, theirs: Callable[[], object] | None) -> None:
        seconds = best(ours, self.runs)
        other = best(theirs, self.runs) if theirs else None
        beside = f"{other:9.3f} {peer:<8}{other / seconds:6.2f}x" if other else ""
        print(f"{work:<34}{seconds:9.3f}{beside}", flush=True)

    def create(self, name: str, form: Format, partitions: str = "") -> Path:
        folder = self.server.files / name
        columns = ", ".join(f"{name} {kind.replace('VARCHAR', 'STRING')}" for name, kind in self.source.columns.items())
        place = f"LOCATION '{folder}' {form.properties}"
        self.skep.rows(f"CREATE EXTERNAL TABLE {name} ({columns}) {partitions} {form.stored} {place}")
        return folder

    def peer_write(self, form: Format, select: str = "*", options: str = "") -> None:
        folder, source = self.server.files / "peer", next(self.source.folder.iterdir())
        folder.mkdir(exist_ok=True)
        if form.copy:
            target = folder / ("partitions" if options else "data")
            self.duckdb.rows(f"COPY (SELECT {select} FROM lineitem) TO '{target}' ({form.copy}{options})")
        elif form.clickhouse == "ORC":
            # The file asks for string views, which pyarrow's ORC writer does not take.
            fields = pyarrow.parquet.read_schema(source)
            plain = [it.with_type(pyarrow.string()) if it.type == pyarrow.string_view() else it for it in fields]
            rows = pyarrow.parquet.read_table(source, schema=pyarrow.schema(plain))
            pyarrow.orc.write_table(rows, folder / "data", compression="snappy")
        else:
            clickhouse(f"INSERT INTO FUNCTION file('{folder}/data', {form.clickhouse}) SELECT * FROM file('{source}')")
        sync(folder)

    def write_and_scan(self, name: str) -> None:
        form, table = FORMATS[name], f"as_{name}"
        folder = self.create(table, form)
        peer = "DuckDB" if form.copy else "chDB"
        write = partial(self.skep.rows, f"INSERT OVERWRITE TABLE {table} SELECT * FROM lineitem")
        theirs = partial(self.peer_write, form) if form.copy or form.clickhouse else None
        self.report(f"{name}: write", write, "pyarrow" if name == "orc" else peer, theirs)
        for label, query in {"two columns": FEW_COLUMNS, "all columns": all_columns(self.source)}.items():
            scan: Callable[[], Rows] | None = None
            if form.reader:
                files = form.reader.format(files=f"'{folder}/*'", columns=self.source.columns)
                scan = partial(self.duckdb.rows, query.format(files))
            elif form.clickhouse:
                scan = partial(clickhouse, query.format(f"file('{folder}/*', {form.clickhouse})"))
            self.report(f"{name}: scan {label}", partial(self.skep.rows, query.format(table)), peer, scan)
            if problem := difference(self.duckdb.rows(query.format("lineitem")), self.skep.rows(query.format(table))):
                print(problem)
                self.right = False
        shutil.rmtree(folder)
        shutil.rmtree(self.server.files / "peer", ignore_errors=True)

    def write_partitions(self, name: str) -> None:
        form, table, select = FORMATS[name], f"spread_{name}", "*, l_partkey % 1000 AS part"
        folder = self.create(table, form, "PARTITIONED BY (part BIGINT)")
        write = partial(self.skep.rows, f"INSERT OVERWRITE TABLE {table} SELECT {select} FROM lineitem")
        knows_partitions = form.copy and name != "json"
        theirs = (
            partial(self.peer_write, form, select, ", PARTITION_BY (part), OVERWRITE") if knows_partitions else None
        )
        self.report(f"{name}: write 1,000 partitions", write, "DuckDB", theirs)
        shutil.rmtree(folder)
        shutil.rmtree(self.server.files / "peer", ignore_errors=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("formats", nargs="*", help=f"any of {', '.join(FORMATS)}; all by default")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--partitions", action="store_true", help="time inserts into 1,000 dynamic partitions instead")
    parser.add_argument("--limit", default="2GB", help="Skep's memory limit")
    arguments = parser.parse_args()
    source = tpc("tpch", arguments.scale)["lineitem"]
    flags = ("--allow-path", DATA, "--memory-limit", arguments.limit)
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), *flags) as server:
        benchmark = Benchmark(server, source, arguments.runs)
        print(f"{'seconds':<34}{'Skep':>9}{'peer':>9}{'speed-up':>16}")
        for name in arguments.formats or FORMATS:
            (benchmark.write_partitions if arguments.partitions else benchmark.write_and_scan)(name)
        print(f"Skep's peak memory: {memory_megabytes(server, 'VmHWM'):.0f} MB")
    return 0 if benchmark.right else 1


if __name__ == "__main__":
    sys.exit(main())
