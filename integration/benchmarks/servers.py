"""Starts the other HiveServer2s on loopback, with as many threads as Skep has."""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from benchmarks.engines import THREADS
from harness import clients
from harness.server import ROOT, free_port, wait_until

HEAP = "8g"
QUERY_SECONDS = 60


@contextlib.contextmanager
def serving(port: int, command: list[str | Path], env: dict[str, str]) -> Iterator[int]:
    def answers() -> bool:
        if server.poll() is not None:
            raise RuntimeError(f"{command[0]} exited: {log_path.read_text()[-2000:]}")
        time.sleep(0.1)
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True
        return False

    with tempfile.TemporaryDirectory() as folder, (log_path := Path(folder) / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, env=os.environ | env, stdout=log, stderr=log, process_group=0)
        try:
            wait_until(answers, f"{command[0]} to listen", seconds=120)
            yield port
        finally:
            os.killpg(server.pid, signal.SIGTERM)
            server.wait()


def spark() -> AbstractContextManager[int]:
    port, programs = free_port(), clients.python("spark")
    settings = {
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": 2 * THREADS,
        "spark.sql.thriftServer.queryTimeout": QUERY_SECONDS,
    }
    command: list[str | Path] = [programs / "spark-submit", "--master", f"local[{THREADS}]", "--driver-memory", HEAP]
    command += [f"--conf={name}={value}" for name, value in settings.items()]
    command += ["--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2", "spark-internal"]
    command += [
        "--hiveconf",
        "hive.server2.thrift.bind.host=127.0.0.1",
        "--hiveconf",
        f"hive.server2.thrift.port={port}",
    ]
    return serving(port, command, {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": str(programs / "python")})


def hive() -> AbstractContextManager[int]:
    """Apache Hive 4.1.0 on Tez in local mode. The script is tuned for a quick start, so this undoes that."""
    port = free_port()
    settings = [
        f"hive.query.timeout.seconds={QUERY_SECONDS}s",
        f"tez.am.inline.task.execution.max-tasks={THREADS}",
        "tez.runtime.io.sort.mb=100",
        "tez.runtime.unordered.output.buffer.size-mb=100",
    ]
    command: list[str | Path] = [ROOT / "scripts" / "apache-hive", str(port), *settings]
    return serving(port, command, {"_JAVA_OPTIONS": f"-Xmx{HEAP} -XX:TieredStopAtLevel=4"})


SERVERS: dict[str, Callable[[], AbstractContextManager[int]]] = {"spark": spark, "hive": hive}
