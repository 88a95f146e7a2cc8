"""Compares Skep with Apache Hive: `python -m differential --help`, with `scripts/apache-hive` running."""

import argparse
import sys
import tempfile
from pathlib import Path
from random import Random

from differential import calls, expressions, queries
from differential.comparison import Comparison
from harness import Server, Session


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m differential", description=__doc__)
    parser.add_argument("--hive-port", type=int, default=10001, help="where Hive listens, on loopback")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--expressions", type=int, default=1000, help="how many scalar expressions")
    parser.add_argument("--aggregates", type=int, default=50, help="how many aggregate and window calls")
    parser.add_argument("--queries", type=int, default=20, help="how many queries; Hive takes seconds for each")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="a setting for both servers")
    return parser.parse_args()


def compare(comparison: Comparison, given: argparse.Namespace, folder: Path) -> None:
    # The first is Skep's default but not Hive's, and the zone has daylight saving.
    for setting in ["hive.strict.checks.type.safety=false", "hive.local.time.zone=America/New_York", *given.set]:
        comparison.on_both(f"SET {setting}")
    random = Random(given.seed)
    comparison.load("mixed", expressions.TABLE, expressions.rows(random), folder)
    for name, size in queries.SIZES.items():
        comparison.load(name, queries.TABLE, queries.rows(size, random), folder)

    columns = zip(*comparison.hive.rows("SELECT * FROM mixed"), strict=True)
    inputs = dict(zip(["id", *expressions.COLUMNS], map(list, columns), strict=True))
    comparison.expressions(expressions.scalars(given.expressions, Random(given.seed)), "SELECT {} FROM mixed", inputs)

    aggregates = expressions.sample(calls.AGGREGATES, given.aggregates, Random(given.seed))
    comparison.expressions(aggregates, "SELECT {}, n AS k FROM mixed GROUP BY n ORDER BY k", {})
    windows = expressions.sample(calls.WINDOWS, given.aggregates // 3, Random(given.seed))
    windows = [f"{call} OVER (PARTITION BY bo ORDER BY n, id)" for call in windows]
    comparison.expressions(windows, "SELECT {}, id AS k FROM mixed ORDER BY k", inputs)
    for call in expressions.sample(calls.GENERATORS, min(given.aggregates, len(calls.GENERATORS)), Random(given.seed)):
        comparison.query(f"SELECT {call} FROM mixed")

    generator = queries.Queries(Random(given.seed))
    for _ in range(given.queries):
        comparison.query(generator.query())


def main() -> int:
    given = options()
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder)) as server,
        server.connect() as skep,
        Session(given.hive_port) as hive,
    ):
        comparison, database = Comparison(skep, hive), f"differential_{server.port}"
        comparison.on_both(f"CREATE DATABASE {database}")
        try:
            comparison.on_both(f"USE {database}")
            compare(comparison, given, server.files)
        finally:
            hive.rows(f"DROP DATABASE {database} CASCADE")
    print(*comparison.differences, sep="\n")
    print(", ".join(f"{count} {outcome}" for outcome, count in comparison.outcomes.most_common()))
    return 1 if comparison.differences else 0


sys.exit(main())
