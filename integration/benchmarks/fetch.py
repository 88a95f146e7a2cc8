"""Times how fast each client reads a large result: 10 million rows of six columns of TPC-H's lineitem.

    python -m benchmarks.fetch [--port PORT] [--rows COUNT] [--clients NAME...]

With --port the clients read from another HiveServer2 on loopback. "wire" asks for the batches and does not decode them,
so it shows the server's own share. Skep runs without its column cache, so that its peak memory is that of the result.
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
from benchmarks.memory import memory_megabytes
from harness import Server, Session, clients, skep_binary, transports

QUERY = "SELECT l_orderkey, l_linenumber, l_extendedprice, l_shipdate, l_shipmode, l_comment FROM lineitem LIMIT {}"
BATCH_ROWS = 10_000
# An empty batch is smaller, and one with even a few rows larger.
EMPTY_REPLY_BYTES = 400


def wire(port: int, rows: int) -> None:
    transport = transports.sasl(port, "tester", "x")
    with Session(port, transport=transport) as session:
        request = ttypes.TFetchResultsReq(session.submit(QUERY.format(rows), asynchronous=False), 0, BATCH_ROWS)
        while True:
            session.client.send_FetchResults(request)
            frame_bytes = int.from_bytes(transport._trans.readAll(4))
            if len(transport._trans.readAll(frame_bytes)) < EMPTY_REPLY_BYTES:
                return


def pyhive(port: int, rows: int) -> None:
    with Session(port) as session:
        cursor = session.connection.cursor(arraysize=BATCH_ROWS)
        cursor.execute(QUERY.format(rows))
        assert sum(1 for _ in cursor) == rows


def impyla(port: int, rows: int) -> None:
    with impala.dbapi.connect("127.0.0.1", port, auth_mechanism="PLAIN") as connection, connection.cursor() as cursor:
        cursor.execute(QUERY.format(rows))
        assert sum(1 for _ in cursor) == rows


def skep_sql(port: int, rows: int) -> None:
    command = [str(skep_binary()), "sql", "-S", "-u", f"jdbc:hive2://127.0.0.1:{port}", "-e", QUERY.format(rows)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def jdbc(port: int, rows: int) -> float:
    command = clients.java(
        "4.1.0", "-XX:TieredStopAtLevel=4", "Fetch", f"jdbc:hive2://127.0.0.1:{port}", QUERY.format(rows)
    )
    read, seconds = subprocess.check_output(command, text=True).split()
    assert int(read) == rows
    return float(seconds)


CLIENTS: dict[str, Callable[[int, int], float | None]] = {
    it.__name__: it for it in (wire, skep_sql, jdbc, pyhive, impyla)
}


def measure(port: int, rows: int, names: list[str]) -> None:
    HiveServer(port).attach(data.tpc("tpch", 5)["lineitem"])
    wire(port, BATCH_ROWS)
    for name in names:
        started = time.perf_counter()
        seconds = CLIENTS[name](port, rows) or time.perf_counter() - started
        print(f"{name:<10}{seconds:8.2f} s{rows / seconds:14,.0f} rows/s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--port", type=int)
    parser.add_argument("--clients", nargs="+", choices=CLIENTS, default=["wire", "jdbc"])
    parser.add_argument("--rows", type=int, default=10_000_000)
    arguments = parser.parse_args()
    if arguments.port:
        return measure(arguments.port, arguments.rows, arguments.clients)
    flags = ("--allow-path", data.DATA, "--hiveconf", "skep.cache.enabled=false")
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), *flags) as server:
        measure(server.port, arguments.rows, arguments.clients)
        return print(f"the server's peak memory: {memory_megabytes(server, 'VmHWM'):.0f} MB")


if __name__ == "__main__":
    main()
