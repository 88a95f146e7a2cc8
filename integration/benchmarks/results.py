"""Times how fast each client reads a large result: the 1.5 million rows and 9 columns of TPC-H's orders.

    python -m benchmarks.results [--port PORT] [--clients NAME...]

With --port the clients read from another HiveServer2 on loopback. "wire" asks for the batches and does not decode them,
so it shows the server's own share.
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import impala.dbapi
from TCLIService import ttypes

from benchmarks import data
from benchmarks.engines import HiveServer
from harness import Server, Session, clients, skep_binary, transports

QUERY = "SELECT * FROM orders"
ROWS = 1_500_000
BATCH_ROWS = 10_000
# An empty batch is smaller, and one with even a few rows larger.
EMPTY_REPLY_BYTES = 400


def wire(port: int) -> None:
    transport = transports.sasl(port, "tester", "x")
    with Session(port, transport=transport) as session:
        request = ttypes.TFetchResultsReq(session.submit(QUERY, asynchronous=False), 0, BATCH_ROWS)
        while True:
            session.client.send_FetchResults(request)
            frame_bytes = int.from_bytes(transport._trans.readAll(4))
            if len(transport._trans.readAll(frame_bytes)) < EMPTY_REPLY_BYTES:
                return


def pyhive(port: int) -> None:
    with Session(port) as session:
        cursor = session.connection.cursor(arraysize=BATCH_ROWS)
        cursor.execute(QUERY)
        assert len(cursor.fetchall()) == ROWS


def impyla(port: int) -> None:
    with impala.dbapi.connect("127.0.0.1", port, auth_mechanism="PLAIN") as connection, connection.cursor() as cursor:
        cursor.execute(QUERY)
        assert len(cursor.fetchall()) == ROWS


def skep_sql(port: int) -> None:
    command = [str(skep_binary()), "sql", "-S", "-u", f"jdbc:hive2://127.0.0.1:{port}", "-e", QUERY]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def jdbc(port: int) -> float:
    command = clients.java("4.1.0", "-XX:TieredStopAtLevel=4", "Fetch", f"jdbc:hive2://127.0.0.1:{port}", QUERY)
    rows, seconds = subprocess.check_output(command, text=True).split()
    assert int(rows) == ROWS
    return float(seconds)


CLIENTS: dict[str, Callable[[int], float | None]] = {it.__name__: it for it in (wire, skep_sql, jdbc, pyhive, impyla)}


def measure(port: int, names: list[str]) -> None:
    HiveServer(port).attach(data.tpc("tpch", 1)["orders"])
    wire(port)
    for name in names:
        started = time.perf_counter()
        seconds = CLIENTS[name](port) or time.perf_counter() - started
        print(f"{name:<10}{seconds:8.2f} s{ROWS / seconds:14,.0f} rows/s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--port", type=int)
    parser.add_argument("--clients", nargs="+", choices=CLIENTS, default=list(CLIENTS))
    arguments = parser.parse_args()
    if arguments.port:
        return measure(arguments.port, arguments.clients)
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), "--allow-path", data.DATA) as server:
        return measure(server.port, arguments.clients)


if __name__ == "__main__":
    main()
