"""Spark's Thrift Server on loopback, as another catalog to import."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import clients
from harness.secured import is_listening
from harness.server import free_port, wait_until


@contextmanager
def thrift_server(folder: Path) -> Iterator[int]:
    """Yields its port. Its metastore and warehouse are in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    programs, port = clients.python("spark"), free_port()
    command = [str(programs / "spark-submit"), "--master", "local[1]", "--conf", "spark.ui.enabled=false"]
    command += ["--driver-java-options", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"]
    command += ["--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2", "spark-internal"]
    for setting in (f"thrift.port={port}", "thrift.bind.host=127.0.0.1"):
        command += ["--hiveconf", f"hive.server2.{setting}"]
    env = {**os.environ, "SPARK_LOCAL_IP": "127.0.0.1", "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    with (
        (folder / "spark.log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log) as process,
    ):
        try:
            wait_until(lambda: is_listening(port), "Spark", 300)
            yield port
        finally:
            process.terminate()
