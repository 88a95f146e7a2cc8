"""A statement happens whole or not at all, and is on disk before it is acknowledged."""

import itertools
import mmap
import re
import resource
import struct
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from thrift.transport.TTransport import TTransportException

from harness import Server, SqlError, skep, wait_until
from harness.clients import program
from harness.session import rows_of

NOTHING, FAIL_ONCE, FAIL_FROM_THEN_ON, KILL = range(4)

SETUP = [
    "DROP DATABASE IF EXISTS d CASCADE",
    "CREATE DATABASE d",
    "CREATE TABLE d.flat AS SELECT 1 AS n",
    "CREATE TABLE d.days PARTITIONED BY (day) AS SELECT 1 AS n, 1 AS day UNION ALL SELECT 2, 2",
    "INSERT OVERWRITE DIRECTORY '{files}/out' SELECT 7",
]
STATEMENTS = {
    "multi_insert": """FROM d.days
        INSERT OVERWRITE TABLE d.flat SELECT n + 10
        INSERT OVERWRITE TABLE d.days PARTITION (day) SELECT n + 20, day + 1
        INSERT OVERWRITE DIRECTORY '{files}/out' SELECT n""",
    "create_as": "CREATE TABLE d.copy AS SELECT * FROM d.flat",
    "load": "LOAD DATA INPATH '{files}/out' OVERWRITE INTO TABLE d.days PARTITION (day = 1)",
    "rename": "ALTER TABLE d.days RENAME TO d.renamed",
    "drop": "DROP DATABASE d CASCADE",
}


@pytest.fixture(scope="module")
def fault_library(tmp_path_factory):
    library = tmp_path_factory.mktemp("faults") / "faults.so"
    source = Path(__file__).parent / "harness" / "faults.c"
    subprocess.run([program("cc", "gcc"), "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    return library


def state(server):
    """What clients see, and what tools that read the folders see."""
    with server.connect() as session:
        tables = session.rows("SHOW TABLES IN d") if session.rows("SHOW DATABASES LIKE 'd'") else []
        rows = {name: sorted(session.rows(f"SELECT * FROM d.{name}")) for (name,) in tables}
    folders = [folder for root in (server.warehouse, server.files) for folder in root.glob("**")]
    # Which task, and so which file, gets a row is left to chance.
    lines = [sorted(n for file in it.iterdir() if file.is_file() for n in file.read_text().split()) for it in folders]
    return rows, dict(zip(folders, lines, strict=True))


def run(server, statements):
    with server.connect() as session:
        for sql in statements:
            session.rows(sql.format(files=server.files))
    return state(server)


@pytest.mark.parametrize(
    ("name", "fault"), [*itertools.product(STATEMENTS, [FAIL_ONCE, KILL]), ("load", FAIL_FROM_THEN_ON)]
)
def test_a_fault_at_any_step_leaves_the_old_state_or_the_new(tmp_path, fault_library, name, fault):
    (tmp_path / "plan").write_bytes(bytes(8))
    env = {"LD_PRELOAD": str(fault_library), "SKEP_FAULT_PLAN": str(tmp_path / "plan")}
    with (
        (tmp_path / "plan").open("r+b") as file,
        mmap.mmap(file.fileno(), 8) as plan,
        Server(tmp_path, env=env) as server,
    ):
        new = run(server, [*SETUP, STATEMENTS[name]])
        old = run(server, SETUP)
        assert old != new
        for step in itertools.count():
            session, failure = server.connect(), None
            struct.pack_into("ii", plan, 0, fault, step)
            try:
                session.rows(STATEMENTS[name].format(files=server.files))
            except (SqlError, TTransportException) as error:
                failure = error
            _, countdown = struct.unpack("ii", plan)
            struct.pack_into("i", plan, 0, NOTHING)
            if countdown >= 0:
                break
            # After a failed write to the metastore, or a failed undo, only a restart can settle the statement.
            in_doubt = fault == KILL or (failure is not None and not serves(session))
            if in_doubt:
                server.kill()
                server.start()
            if fault != KILL and failure:
                assert "No space left on device" in str(failure)
            found = state(server)
            assert found in ([new] if failure is None else [old, new] if in_doubt else [old]), (step, failure)
            if found == new:
                assert run(server, SETUP) == old
        assert step >= 4 and failure is None and state(server) == new


def serves(session):
    try:
        return session.value("SELECT 1")
    except SqlError as error:
        assert "restart the server" in error.message
        return False


def test_files_folders_and_catalog_are_synced_in_order_before_the_reply(tmp_path):
    trace = tmp_path / "trace"
    calls = "trace=fsync,fdatasync,rename,renameat,renameat2,sendto,writev"
    strace = (str(program("strace", "strace")), "--daemonize", "-f", "-y", "-o", str(trace), "-e", calls)
    with Server(tmp_path, wrapper=strace) as server, server.connect() as session:
        session.rows("CREATE TABLE t (n INT) PARTITIONED BY (p INT)")
        session.submit("INSERT INTO t VALUES (1, 2)", asynchronous=False)
        session.rows("SET marks=the end")
    text = trace.read_text()
    data_sync = r"fsync\(\d+<\S+/staging/\S+/p=2/000000_0>"
    catalog_sync = r"fdatasync\(\d+<\S+/metastore/sled/db>"
    move = r"rename\w*\(.*/staging/.*/warehouse/t/p=2/000000_0"
    folder_syncs = [r"fsync\(\d+<\S+/warehouse/t>", r"fsync\(\d+<\S+/warehouse/t/p=2>"]
    reply = r"(?:sendto|writev)\(\d+<socket"
    commit = re.search(f"{data_sync}(?s:.*?){reply}", text)
    assert commit, text
    assert re.search("(?s:.*)".join([data_sync, catalog_sync, move, *folder_syncs, catalog_sync, reply]), commit[0])


def test_running_out_of_descriptors_fails_one_statement(tmp_path):
    with Server(tmp_path) as server, server.connect() as session:
        session.rows("CREATE TABLE t AS SELECT 1 AS n")
        limits = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
        for sql in ["INSERT OVERWRITE TABLE t VALUES (2)", "DROP TABLE t", "ALTER TABLE t ADD COLUMNS (m INT)"]:
            with pytest.raises(SqlError, match="Too many open files"):
                session.rows(sql)
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, limits)
        session.rows("INSERT INTO t VALUES (3)")
        assert sorted(session.rows("SELECT * FROM t")) == [(1,), (3,)]


def test_a_cancelled_write_changes_nothing_and_leaves_nothing(tmp_path):
    with Server(tmp_path, settings={"skep.transform.enabled": "true"}) as server, server.connect() as session:
        session.rows("CREATE TABLE t AS SELECT 'old' AS s")
        endless = session.submit("INSERT OVERWRITE TABLE t SELECT TRANSFORM (s) USING 'yes' AS (s) FROM t")
        wait_until(lambda: any((server.data_dir / "staging").rglob("000000_0")), "a staged file")
        session.cancel(endless)
        assert session.wait(endless) == "CANCELED"
        wait_until(lambda: not any((server.data_dir / "staging").iterdir()), "an empty staging folder")
        session.rows("INSERT INTO t VALUES ('new')")
        assert sorted(session.rows("SELECT s FROM t")) == [("new",), ("old",)]


def test_a_reader_keeps_its_files_through_overwrite_rename_and_purge(session, server, database):
    session.rows("CREATE TABLE t (n INT, pad STRING) PARTITIONED BY (p INT)")
    session.rows(
        "INSERT INTO t SELECT i, space(20000), i % 20 FROM (SELECT posexplode(split(space(1999), ' ')) AS (i, s)) x"
    )
    reading = session.submit("SELECT n, pad FROM t")
    seen = rows_of(session.fetch(reading, 1).results)
    with server.connect(database) as other:
        other.rows("INSERT OVERWRITE TABLE t PARTITION (p = 9) VALUES (-1, '')")
        other.rows("ALTER TABLE t RENAME TO u")
        other.rows("DROP TABLE u PURGE")
    assert sorted(n for n, _ in seen + session.fetch_all(reading)) == list(range(2000))


def test_concurrent_writers_lose_no_rows(session, server, database):
    session.rows("CREATE TABLE t AS SELECT 0 AS n")

    def repeat(sql):
        with server.connect(database) as own:
            for _ in range(15):
                own.rows(sql)

    statements = ["INSERT INTO t VALUES (1)", "INSERT OVERWRITE TABLE t SELECT sum(n) + 100 FROM t"] * 2
    with ThreadPoolExecutor(len(statements)) as pool:
        list(pool.map(repeat, statements))
    assert session.value("SELECT sum(n) FROM t") == 30 * 101


@pytest.mark.skipif(not Path("/dev/shm").is_dir(), reason="needs a second file system")
def test_tables_on_another_file_system(tmp_path):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as far, Server(tmp_path, "--allow-path", far) as server:
        session = server.connect()
        session.rows(f"CREATE TABLE t (n INT) PARTITIONED BY (p INT) LOCATION '{far}/t'")
        session.rows(f"ALTER TABLE t ADD PARTITION (p = 2) LOCATION '{server.files}/near'")
        session.rows("INSERT INTO t VALUES (1, 1), (2, 2)")
        session.rows(f"LOAD DATA INPATH '{server.files}/near' INTO TABLE t PARTITION (p = 3)")
        session.rows("DROP TABLE t")
        (area,) = Path(far).iterdir()
        with pytest.raises(SqlError, match="belongs to the server"):
            session.rows(f"CREATE EXTERNAL TABLE peek (n INT) LOCATION '{area}/trash'")
        server.kill()
        newest = max(
            (server.data_dir / "trash").iterdir(), key=lambda entry: (entry / "manifest.json").stat().st_mtime_ns
        )
        assert skep("trash", "--data-dir", server.data_dir, "restore", newest.name).returncode == 0
        assert sorted(server.start().connect().rows("SELECT * FROM t")) == [(1, 1), (2, 3)]
