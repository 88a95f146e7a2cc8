"""Times start-up and short queries through PyHive, alone and from many clients beside one long scan, and cancels.

python -m benchmarks.latency [--server spark]
"""

import argparse
import multiprocessing
import statistics
import tempfile
import threading
import time
from pathlib import Path

from benchmarks import data
from benchmarks.engines import HiveServer
from benchmarks.memory import memory_megabytes
from benchmarks.servers import SERVERS
from benchmarks.speed import attached
from harness.server import Server

SHORT = "SELECT n_regionkey, count(*) FROM nation GROUP BY n_regionkey"
LONG = "SELECT count(*) FROM lineitem WHERE md5(l_comment) LIKE '00%'"
ENDLESS = {
    "a join": "SELECT count(*) FROM lineitem a JOIN lineitem b ON a.l_shipmode = b.l_shipmode AND a.l_tax < b.l_tax",
    "a sort": "SELECT * FROM (SELECT l_comment FROM lineitem UNION ALL SELECT l_comment FROM lineitem) u ORDER BY 1",
}
CLIENTS = 32
SECONDS = 5


def short_queries(port: int, seconds: float) -> list[float]:
    """The time of each, in milliseconds."""
    engine, times = HiveServer(port), []
    end = time.perf_counter() + seconds
    while (started := time.perf_counter()) < end:
        engine.rows(SHORT)
        times.append((time.perf_counter() - started) * 1000)
    return times


def measure(port: int) -> None:
    tables = data.tpc("tpch", 1)
    engine = attached(HiveServer(port), [tables["nation"], tables["lineitem"]])
    print(f"small group-by: median {statistics.median(short_queries(port, SECONDS)):.2f} ms")

    done = threading.Event()

    def scan() -> None:
        while not done.is_set():
            engine.rows(LONG)

    with multiprocessing.Pool(CLIENTS) as clients:
        scanner = threading.Thread(target=scan)
        scanner.start()
        times = [it for each in clients.starmap(short_queries, [(port, SECONDS)] * CLIENTS) for it in each]
        done.set()
        scanner.join()
    median, p99 = statistics.median(times), statistics.quantiles(times, n=100)[-1]
    print(
        f"{CLIENTS} clients and a scan: {len(times) / SECONDS:.0f} a second, median {median:.0f} ms, p99 {p99:.0f} ms"
    )


def measure_cancel(server: Server) -> None:
    """How much more processor time the server uses once the client has asked to cancel."""

    def cpu_seconds() -> float:
        threads = Path(f"/proc/{server.process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    with server.connect() as session:
        for name, sql in ENDLESS.items():
            operation = session.submit(sql)
            time.sleep(1)
            before = cpu_seconds()
            session.cancel(operation)
            time.sleep(1)
            print(f"cancel of {name}: {(cpu_seconds() - before) * 1000:.0f} ms of processor time afterwards")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--server", choices=SERVERS, help="time this HiveServer2 instead of Skep")
    if name := parser.parse_args().server:
        with SERVERS[name]() as port:
            return measure(port)
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        with Server(Path(folder), "--allow-path", data.DATA) as server:
            server.connect().rows("SELECT 1")
            print(f"start to first answer: {time.perf_counter() - started:.3f} s")
            print(f"idle memory: {memory_megabytes(server, 'VmRSS'):.0f} MB")
            measure(server.port)
            return measure_cancel(server)


if __name__ == "__main__":
    main()
