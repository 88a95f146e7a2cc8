"""Times a table of 100,000 partitions, an insert into 1,000, and the metastore's size under DDL churn.

    python -m benchmarks.partitions

Times are taken at a PyHive client, so each includes its round trips.
"""

import re
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.memory import memory_megabytes
from harness import Server, Session

DAYS, SHOPS = 2500, 40
DYNAMIC_PARTITIONS, DYNAMIC_ROWS = 1000, 5_000_000
MEMORY_LIMIT = "256MB"
CHURN_ROUNDS, CHURN_TABLES = 4, 1000


def report(what: str, work: Callable[[], object], runs: int = 1) -> None:
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    print(f"{what}: {statistics.median(times) * 1000:.1f} ms", flush=True)


def numbers(count: int) -> str:
    return f"(SELECT posexplode(split(space({count - 1}), ' ')) AS (i, blank))"


def many_partitions(server: Server) -> None:
    for day in range(DAYS):
        for shop in range(SHOPS):
            (server.files / f"sales/day={day}/shop={shop}").mkdir(parents=True)
        (server.files / f"sales/day={day}/shop=0/rows").write_text("1\n")
    session = server.connect()
    session.rows(
        f"CREATE EXTERNAL TABLE sales (n INT) PARTITIONED BY (day INT, shop INT) LOCATION '{server.files}/sales'"
    )
    report(f"MSCK REPAIR of {DAYS * SHOPS:,} partitions", lambda: session.rows("MSCK REPAIR TABLE sales"))
    for attempt in ("first", "second"):
        server.stop()
        report(f"{attempt} restart, to the first answer", lambda: server.start().connect().rows("SELECT 1"))
    session = server.connect()
    one, wide = "SELECT sum(n) FROM sales WHERE day = 1234 AND shop = 0", "SELECT sum(n) FROM sales WHERE shop = 0"
    report("one partition, first query", lambda: session.rows(one))
    report("one partition", lambda: session.rows(one), 50)
    print(f"one partition, planning alone: {statistics.median(planning(session, one) for _ in range(50)):.2f} ms")
    report(f"{DAYS:,} partitions, first query", lambda: session.rows(wide))
    report(f"{DAYS:,} partitions", lambda: session.rows(wide), 10)
    print(
        f"{DAYS:,} partitions, planning alone: {statistics.median(planning(session, wide) for _ in range(10)):.2f} ms"
    )
    shops = iter(range(SHOPS, 2 * SHOPS))

    def add_and_query() -> None:
        session.rows(f"INSERT INTO sales VALUES (1, 0, {next(shops)})")
        session.rows(one)

    report("a new partition, then a query", add_and_query, 5)
    print(f"memory: {memory_megabytes(server, 'VmRSS'):.0f} MB")


def planning(session: Session, sql: str) -> float:
    """Milliseconds in the analyzer and the optimizer, which lists the files."""
    session.rows("SET hive.server2.logging.operation.level=PERFORMANCE")
    log = "\n".join(session.execute(sql).log)
    session.rows("RESET")
    return sum(map(float, re.findall(r"duration=([\d.]+)", log)))


def dynamic_insert(server: Server, file_format: str) -> None:
    session = server.connect()
    session.rows(
        f"CREATE TABLE source AS SELECT a.i * 1000 + b.i AS n FROM {numbers(DYNAMIC_ROWS // 1000)} a, {numbers(1000)} b"
    )
    session.rows(f"CREATE TABLE t (n INT, s STRING) PARTITIONED BY (p INT) STORED AS {file_format}")
    insert = f"INSERT INTO t SELECT n, md5(CAST(n AS STRING)), n % {DYNAMIC_PARTITIONS} FROM source"
    report(f"{DYNAMIC_ROWS:,} rows into {DYNAMIC_PARTITIONS:,} {file_format} partitions", lambda: session.rows(insert))
    assert session.value("SELECT count(s) FROM t") == DYNAMIC_ROWS
    print(f"peak memory under a limit of {MEMORY_LIMIT}: {memory_megabytes(server, 'VmHWM'):.0f} MB")


def churn(server: Server) -> None:
    session = server.connect()

    def create_and_drop() -> None:
        session.rows("CREATE TABLE t (n INT) PARTITIONED BY (p INT)")
        session.rows("ALTER TABLE t ADD PARTITION (p = 1)")
        session.rows("DROP TABLE t PURGE")

    for done in range(1, CHURN_ROUNDS + 1):
        report("CREATE, ADD PARTITION and DROP", create_and_drop, CHURN_TABLES)
        size = sum(path.stat().st_size for path in (server.data_dir / "metastore").rglob("*"))
        print(f"metastore after {done * CHURN_TABLES:,} tables: {size / 1e6:.1f} MB")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        many_partitions(server)
    for file_format in ("PARQUET", "TEXTFILE"):
        with tempfile.TemporaryDirectory() as folder, Server(Path(folder), "--memory-limit", MEMORY_LIMIT) as server:
            dynamic_insert(server, file_format)
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        churn(server)


if __name__ == "__main__":
    main()
