"""Opens 2,000 sessions, then runs mixed work with abandoned connections, and shows whether the server levels off.

python -m benchmarks.soak [--minutes 30]
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Server, Session, SqlError, transports
from harness.queries import ENDLESS_ROWS, ENDLESS_WORK, numbers

SESSIONS = 2000
CLIENTS = 4
SAMPLES = 10
FLAGS = ("--memory-limit", "256MB")
SETTINGS = {"skep.trash.max.size": "10MB"}


def query(session: Session, table: str) -> None:
    assert session.value("SELECT count(*) FROM (SELECT n % 100 FROM facts GROUP BY n % 100) t") == 100


def write(session: Session, table: str) -> None:
    session.rows(f"CREATE TABLE {table} PARTITIONED BY (p) STORED AS PARQUET AS SELECT n, n % 3 AS p FROM facts")
    session.rows(f"INSERT OVERWRITE TABLE {table} PARTITION (p=1) VALUES (1)")
    session.rows(f"DROP TABLE {table}")


def fail(session: Session, table: str) -> None:
    try:
        session.rows(f"CREATE TABLE {table} AS SELECT n FROM facts WHERE assert_true(n < 9000) IS NULL")
    except SqlError:
        return
    raise AssertionError("the statement should have failed")


def leave_a_result(session: Session, table: str) -> None:
    session.rows(f"CREATE TEMPORARY TABLE {table} AS SELECT * FROM facts")
    session.fetch(session.submit(ENDLESS_ROWS), 10)


def leave_a_job(session: Session, table: str) -> None:
    session.submit(f"CREATE TABLE {table} AS {ENDLESS_WORK}")


VISITS: list[Callable[[Session, str], None]] = [query, write, fail, leave_a_result, leave_a_job]


def visit_for(server: Server, client: int, seconds: float) -> int:
    """Each visit has a connection of its own, which it drops without a word. Returns their number."""
    end, visits = time.monotonic() + seconds, 0
    while time.monotonic() < end or visits < len(VISITS):
        transport = transports.sasl(server.port, f"user{client}", "x")
        visit = VISITS[(client + visits) % len(VISITS)]
        visit(Session(server.port, transport=transport), f"t{client}_{time.monotonic_ns()}")
        transport.close()
        visits += 1
    return visits


def work(server: Server, seconds: float) -> int:
    with server.connect() as session:
        session.rows(f"CREATE TABLE IF NOT EXISTS facts AS SELECT n FROM {numbers(10_000)} t")
    with ThreadPoolExecutor(CLIENTS) as pool:
        return sum(pool.map(lambda client: visit_for(server, client, seconds), range(CLIENTS)))


def open_sessions(server: Server) -> list[Session]:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    return [Session(server.port, transport=transports.bare(server.port)) for _ in range(SESSIONS)]


def megabytes(*folders: Path) -> float:
    return sum(path.stat().st_size for folder in folders for path in folder.rglob("*") if path.is_file()) / 1e6


def report(server: Server, label: str) -> None:
    # Abandoned statements take a moment to stop.
    time.sleep(1)
    metrics, folder = server.metrics(), server.data_dir
    figures = [metrics["skep_sessions"], metrics["process_open_fds"], metrics["process_resident_memory_bytes"] / 1e6]
    figures += [megabytes(folder / "scratch", folder / "staging"), megabytes(folder / "metastore")]
    print(f"{label:<24}" + "".join(f"{figure:14.0f}" for figure in figures), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=30)
    seconds = parser.parse_args().minutes * 60
    print(
        " " * 24
        + "".join(f"{it:>14}" for it in ("sessions", "descriptors", "resident MB", "scratch MB", "metastore MB"))
    )
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), *FLAGS, settings=SETTINGS) as server:
        report(server, "at the start")
        sessions, visits = open_sessions(server), 0
        report(server, "sessions open")
        for _ in range(SAMPLES):
            visits += work(server, seconds / SAMPLES)
            report(server, f"after {visits} visits")
        for session in sessions:
            session.close()
        report(server, "sessions closed")


if __name__ == "__main__":
    main()
