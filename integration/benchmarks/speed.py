"""Times queries on Skep and its peers, on the same files in the same run, and checks every answer against DuckDB's.

    python -m benchmarks.speed tpch text --peers duckdb datafusion

Skep is timed through PyHive with default settings: its first run after a start, its best run after that, and its best
run with the column cache off. A peer's time is its best; Hive gets one run. The last column is the best peer's
time over Skep's warm time.
"""

import argparse
import contextlib
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.answers import difference
from benchmarks.data import DATA, Table
from benchmarks.engines import ChDb, DataFusion, DuckDb, Engine, HiveServer, Rows
from benchmarks.servers import SERVERS
from benchmarks.suites import SUITES, Suite
from harness.server import Server

IN_PROCESS: dict[str, Callable[[], Engine]] = {"duckdb": DuckDb, "datafusion": DataFusion, "chdb": ChDb}


@contextlib.contextmanager
def started(peer: str) -> Iterator[Engine]:
    if peer in IN_PROCESS:
        yield IN_PROCESS[peer]()
    else:
        with SERVERS[peer]() as port:
            yield HiveServer(port)


def attached(engine: Engine, tables: list[Table]) -> Engine:
    for table in tables:
        engine.attach(table)
    return engine


def timed(engine: Engine, sql: str, runs: int) -> tuple[float, Rows]:
    seconds, rows = [], []
    for _ in range(runs):
        begun = time.perf_counter()
        rows = engine.rows(sql)
        seconds.append(time.perf_counter() - begun)
    return min(seconds), rows


class Comparison:
    """The times of one suite, by column and query."""

    def __init__(self, suite: Suite, only: list[str]) -> None:
        self.queries = {name: query for name, query in suite.queries.items() if not only or name in only}
        self.reference = attached(DuckDb(), suite.reference or suite.tables)
        self.expected: dict[str, Rows] = {}
        self.seconds: dict[str, dict[str, float]] = {}
        self.problems: list[str] = []

    def measure(self, column: str, engine: Engine, runs: int) -> None:
        times = self.seconds[column] = {}
        for name, query in self.queries.items():
            try:
                seconds, rows = timed(engine, query.text(engine.dialect), runs)
            except Exception as error:
                self.problems.append(f"{column} {name}: {str(error)[:200]}")
                continue
            times[name] = seconds
            if name not in self.expected:
                self.expected[name] = rows if column == "duckdb" else self.reference.rows(query.text("duckdb"))
            if problem := difference(self.expected[name], rows):
                self.problems.append(f"{column} {name}: {problem[:400]}")

    def report(self, peers: list[str]) -> None:
        columns = sorted(self.seconds, key=lambda column: column in peers)
        print(f"{'seconds':<16}" + "".join(f"{column:>12}" for column in [*columns, "speed-up"]))
        lines = {name: {column: self.seconds[column].get(name) for column in columns} for name in self.queries}
        if len(lines) > 3:
            means = {column: list(self.seconds[column].values()) for column in columns}
            lines["geometric mean"] = {
                column: statistics.geometric_mean(times) if len(times) == len(self.queries) else None
                for column, times in means.items()
            }
        for name, line in lines.items():
            best = min((seconds for peer in peers if (seconds := line.get(peer))), default=None)
            ratio = f"{best / warm:11.2f}x" if best and (warm := line.get("skep warm")) else ""
            print(f"{name:<16}" + "".join(f"{it:12.4f}" if it else f"{'-':>12}" for it in line.values()) + ratio)
        print(*self.problems, sep="\n")


def run_suite(suite: Suite, arguments: argparse.Namespace) -> bool:
    """Returns whether all of Skep's answers were right."""
    comparison = Comparison(suite, arguments.query)
    for peer in arguments.peers:
        try:
            with started(peer) as engine:
                comparison.measure(peer, attached(engine, suite.tables), 1 if peer == "hive" else arguments.runs)
        except NotImplementedError as reason:
            print(reason)
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), "--allow-path", DATA) as server:
        skep = attached(HiveServer(server.port), suite.tables)
        comparison.measure("skep first", skep, 1)
        comparison.measure("skep warm", skep, arguments.runs)
        if not arguments.warm_only:
            skep.rows("SET skep.cache.enabled=false")
            comparison.measure("cache off", skep, arguments.runs)
    comparison.report(arguments.peers)
    return not any(problem.startswith(("skep", "cache")) for problem in comparison.problems)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="+", choices=[*SUITES, "all"])
    parser.add_argument("--scale", type=float, help="instead of each suite's usual one")
    parser.add_argument("--query", nargs="+", default=[], help="only these, such as q1 q9")
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--warm-only", action="store_true", help="leave out the runs with the cache off")
    parser.add_argument("--peers", nargs="*", default=["duckdb"], choices=[*IN_PROCESS, *SERVERS])
    arguments = parser.parse_args()
    right = True
    for name in SUITES if "all" in arguments.suites else arguments.suites:
        make, usual_scale = SUITES[name]
        scale = arguments.scale or usual_scale
        print(f"\n{name}, scale {scale:g}", flush=True)
        right &= run_suite(make(scale), arguments)
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
