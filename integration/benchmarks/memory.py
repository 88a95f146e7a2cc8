"""Runs work that needs far more than its memory limit, each query on a fresh server, and reports time and peak memory.

python -m benchmarks.memory --limit 256MB --rows 2000000 20000000
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

import duckdb

from benchmarks.answers import difference
from benchmarks.data import DATA, Table, columns_of, made_once
from benchmarks.engines import DuckDb, HiveServer
from benchmarks.speed import attached, timed
from harness.server import Server

QUERIES = {
    "self join": "SELECT count(*), sum(a.amount + b.amount), max(b.label) FROM t a JOIN t b ON a.id = b.shuffled",
    "join, one huge key": "SELECT count(*), sum(a.amount), max(b.label) FROM t a "
    "LEFT JOIN t b ON a.id = b.constant AND a.amount < b.amount",
    "a group for each row": "SELECT count(*), sum(n), max(m) FROM "
    "(SELECT label, count(*) AS n, max(amount) AS m FROM t GROUP BY label) g",
    "sort": "SELECT sum(amount), min(label) FROM (SELECT * FROM t ORDER BY label LIMIT 1000 OFFSET {half}) s",
    "window": "SELECT sum(n * amount) FROM "
    "(SELECT amount, row_number() OVER (PARTITION BY amount ORDER BY label) AS n FROM t) w",
    "window, one huge key": "SELECT sum(n), max(total) FROM (SELECT rank() OVER w AS n, "
    "sum(amount) OVER w AS total FROM t WINDOW w AS (PARTITION BY constant ORDER BY label)) w",
}


def table(rows: int) -> Table:
    columns = (
        f"i AS id, i * 7919 % {rows} AS shuffled, 7::BIGINT AS constant, (hash(i) % 1000)::INT AS amount, "
        "'label-' || hash(i) AS label"
    )
    query = f"SELECT {columns} FROM range({rows}) numbers(i)"
    folder = made_once(DATA / f"numbers-{rows}", lambda to: duckdb.sql(f"COPY ({query}) TO '{to}/data.parquet'"))
    return Table("t", folder, "parquet", columns_of(folder))


def memory_megabytes(server: Server, field: str) -> float:
    """VmHWM is the peak resident size, and VmRSS the present one."""
    (kilobytes,) = re.findall(rf"{field}:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())
    return int(kilobytes) * 1024 / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--limit", default="256MB")
    parser.add_argument("--rows", type=int, nargs="+", default=[2_000_000, 20_000_000])
    parser.add_argument("--query", nargs="+", default=list(QUERIES), choices=QUERIES)
    arguments = parser.parse_args()
    wrong = 0
    print(f"{'':<24}{'rows':>12}{'seconds':>10}{'peak MB':>10}")
    for name in arguments.query:
        for rows in arguments.rows:
            tables, sql = [table(rows)], QUERIES[name].format(half=rows // 2)
            flags = ("--allow-path", str(DATA), "--memory-limit", arguments.limit)
            with tempfile.TemporaryDirectory() as folder, Server(Path(folder), *flags) as server:
                seconds, answer = timed(attached(HiveServer(server.port), tables), sql, 1)
                peak = memory_megabytes(server, "VmHWM")
            problem = difference(attached(DuckDb(), tables).rows(sql), answer)
            wrong += bool(problem)
            print(f"{name:<24}{rows:>12}{seconds:>10.2f}{peak:>10.0f}  {problem or ''}", flush=True)
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
