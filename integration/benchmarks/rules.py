"""Times each of the optimizer's rules on and off, and joins with half of their rows on one key against even ones.

python -m benchmarks.rules [--thousands N] [RULE...]
"""

import argparse
import tempfile
import time
from pathlib import Path

from harness import Server, Session
from optimizer.rules import COMMON_JOIN, EXAMPLES, configured, create_tables, settings_of

RUNS = 5
# Each left row has one match, or with a NULL key one row of NULLs, so all three yield the same number of rows.
KEYS = {
    "even keys": "person",
    "half on one key": "if(id % 2 = 0, 7, person)",
    "half NULL": "if(id % 2 = 0, NULL, person)",
}


def best_millis(session: Session, sql: str) -> float:
    times = []
    for _ in range(RUNS):
        started = time.perf_counter()
        session.rows(sql)
        times.append(time.perf_counter() - started)
    return min(times) * 1000


def time_rules(session: Session, thousands: int, chosen: list[str]) -> None:
    print("| Rule | Off (ms) | On (ms) | Gain |\n|---|--:|--:|--:|")
    for example in EXAMPLES:
        if not chosen or example.rule in chosen:
            with configured(session, settings_of(example, example.off, thousands)):
                off = best_millis(session, example.query)
            with configured(session, settings_of(example, example.on, thousands)):
                on = best_millis(session, example.query)
            print(f"| {example.rule} | {off:.1f} | {on:.1f} | {off / on:.1f}x |", flush=True)


def time_skew(session: Session) -> None:
    for number, key in enumerate(KEYS.values()):
        session.rows(f"CREATE TABLE keys{number} STORED AS PARQUET AS SELECT {key} AS person, amount FROM lines")
    print(f"\n| Join | {' | '.join(KEYS)} |\n|---|--:|--:|--:|")
    query = "SELECT sum(a.amount + p.age), max(p.city) FROM keys{} a LEFT JOIN people p ON a.person = p.person"
    for name, settings in {"map join": {}, "common join": COMMON_JOIN}.items():
        with configured(session, settings):
            times = [best_millis(session, query.format(number)) for number in range(len(KEYS))]
        print(f"| {name} | {' | '.join(f'{it:.1f} ms ({it / times[0]:.2f})' for it in times)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--thousands", type=int, default=2000, help="of rows in the large tables")
    parser.add_argument("rules", nargs="*")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server, server.connect() as session:
        create_tables(session, arguments.thousands)
        time_rules(session, arguments.thousands, arguments.rules)
        time_skew(session)


if __name__ == "__main__":
    main()
