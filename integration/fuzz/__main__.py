"""Runs every fuzz target, side by side, from seeds that Skep itself writes. Needs `cargo install --locked cargo-fuzz`.

    python -m fuzz [--seconds 600] [TARGET...]

Findings, inputs and logs are kept in $SKEP_TEST_HOME/fuzz.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from TCLIService import TCLIService, ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TTransport import TMemoryBuffer

from harness.server import ROOT, TEST_HOME, Server

HERE = Path(__file__).parent
HOME = TEST_HOME / "fuzz"
SERDE = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2."
# For each target, the tables of its SerDes; a file's first byte gives its table's number.
TABLES = {
    "text": {0: "", 1: "", 2: "", 3: f"{SERDE}OpenCSVSerde'", 4: f"{SERDE}JsonSerDe'", 5: ""},
    "sequence_file": {0: "STORED AS SEQUENCEFILE", 1: f"{SERDE}lazybinary.LazyBinarySerDe' STORED AS SEQUENCEFILE"},
    "rcfile": {
        0: f"{SERDE}columnar.ColumnarSerDe' STORED AS RCFILE",
        1: f"{SERDE}columnar.LazyBinaryColumnarSerDe' STORED AS RCFILE",
    },
}
ROWS = """SELECT n, repeat('t€a"', n), n / 7, '2024-02-29 13:14:15.678', '1999-12-31', n / 3, binary('ab'),
    array('x', NULL), map('k', named_struct('x', n > 1, 'c', CAST('z' AS CHAR(3))))
    FROM (SELECT explode(array(0, 5, NULL)) AS n) numbers"""


def files(target: str) -> Iterator[bytes]:
    columns = ", ".join((HERE / "columns.txt").read_text().splitlines())
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server, server.connect() as session:
        for number, stored in TABLES[target].items():
            session.rows(f"CREATE TABLE t{number} ({columns}) {stored}")
            source = "t0" if number else f"({ROWS}) r"
            for compressed in ("false", "true"):
                session.rows(f"SET hive.exec.compress.output={compressed}")
                select = "i, s, d, t, dt, f, s, s, s" if "CSV" in stored else "*"
                session.rows(f"INSERT INTO t{number} SELECT {select} FROM {source} LIMIT 3")
            yield from (bytes([number]) + file.read_bytes() for file in (server.warehouse / f"t{number}").iterdir())


def calls() -> Iterator[bytes]:
    handle = ttypes.TSessionHandle(ttypes.THandleIdentifier(b"g" * 16, b"s" * 16))
    for name, request in [
        ("ExecuteStatement", ttypes.TExecuteStatementReq(handle, "SELECT 1", {"a": "b"}, True, 5)),
        ("GetTables", ttypes.TGetTablesReq(handle, "", "%", "%", ["TABLE", "VIEW"])),
    ]:
        buffer = TMemoryBuffer()
        getattr(TCLIService.Client(TBinaryProtocol(buffer)), f"send_{name}")(request)
        yield buffer.getvalue()


def seeds(target: str) -> Iterator[bytes]:
    if target in TABLES:
        yield from files(target)
    elif target == "wire":
        yield from calls()
    elif target == "hiveql":
        for file in (ROOT / "integration" / "sql").rglob("*.sql"):
            yield from re.sub(rb"(?m)^--.*\n", b"", file.read_bytes()).split(b";\n")
    else:
        yield from (b"\0user\0password", b"EEE, d MMM yyyy hh:mm:ss.SSS a XXX\nThu, 29 Feb 2024 01:14:15.678 PM +01:00")
        yield from (b"YYYY-'W'ww-u D z\n2024-W09-4 60 PST", b"FXyyyy-mm-dd HH24:MI:SS.FF3\n2024-02-29 13:14:15.678")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*", default=sorted(path.stem for path in (HERE / "targets").iterdir()))
    parser.add_argument("--seconds", type=int, default=600)
    arguments = parser.parse_args()

    shutil.copy(ROOT / "Cargo.lock", HERE)
    build = ["cargo", "fuzz", "build", "--dev", "--sanitizer=none", f"--fuzz-dir={HERE}", f"--target-dir={HOME}/target"]
    subprocess.run(build, cwd=ROOT, check=True, env=os.environ | {"RUSTC_WRAPPER": str(HERE / "rustc-wrapper")})
    running = {}
    for target in arguments.targets:
        inputs = HOME / target
        inputs.mkdir(exist_ok=True)
        for number, seed in enumerate(seeds(target)):
            (inputs / f"seed-{number}").write_bytes(seed)
        limits = [f"-max_total_time={arguments.seconds}", "-timeout=30", "-malloc_limit_mb=512", "-max_len=4096"]
        command = [str(next(HOME.glob(f"target/*/debug/{target}"))), *limits, f"-artifact_prefix={inputs}-", target]
        with (HOME / f"{target}.log").open("w") as log:
            running[target] = subprocess.Popen(command, cwd=HOME, stderr=log)
    for target, fuzzer in running.items():
        outcome = "FINDING" if fuzzer.wait() else "nothing found"
        print(f"{target}: {outcome}; {(HOME / f'{target}.log').read_text().splitlines()[-1][:100]}")
    return int(any(fuzzer.returncode for fuzzer in running.values()))


if __name__ == "__main__":
    sys.exit(main())
