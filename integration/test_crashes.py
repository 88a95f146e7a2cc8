"""kill -9 at random moments of concurrent writes: what was acknowledged is there, and nothing is there in part.

`pytest -m slow test_crashes.py` does it 1,000 times.
"""

import contextlib
import itertools
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from thrift.transport.TTransport import TTransportException

from harness import Server

THREE = "(SELECT explode(array(0, 1, 2)) AS k) three"


class Writer:
    """Repeats one sort of statement. Each success raises the number that `progress` reads by one."""

    def __init__(self, setup, step, progress):
        self.setup, self.step, self.progress = setup, step, progress
        self.acknowledged = 0

    def write(self, session):
        while True:
            session.rows(self.step(self.acknowledged + 1))
            self.acknowledged += 1

    def check(self, session):
        found = self.progress(session)
        assert found - self.acknowledged in (0, 1), self.step(found)
        self.acknowledged = found


def appended(session):
    """Each statement added its number to three partitions."""
    rows, numbers, last = session.rows("SELECT count(n), count(DISTINCT n), nvl(max(n), 0) FROM appended")[0]
    assert rows == 3 * numbers == 3 * last == session.value("SELECT count(*) FROM appended")
    return last


def alike(sql, rows):
    def progress(session):
        values = session.rows(sql)
        assert len(values) == rows and len(set(values)) == 1, values
        return values[0][0]

    return progress


def lifecycle_step(number):
    steps = [
        "DROP TABLE b",
        f"CREATE TABLE a PARTITIONED BY (k) AS SELECT {number} AS n, k FROM {THREE}",
        "ALTER TABLE a RENAME TO b",
        "ALTER TABLE b DROP PARTITION (k > 0)",
    ]
    return steps[number % 4]


class Lifecycle(Writer):
    """Creates, renames, trims and drops a table, over and over."""

    def __init__(self):
        super().__init__([], lifecycle_step, self.stage)

    def stage(self, session):
        tables = [(name, len(session.rows(f"SELECT * FROM {name}"))) for (name,) in session.rows("SHOW TABLES 'a|b'")]
        stage = [[], [("a", 3)], [("b", 3)], [("b", 1)]].index(tables)
        return self.acknowledged + (stage - self.acknowledged) % 4


def writers():
    return [
        Writer(
            ["CREATE TABLE appended (n INT) PARTITIONED BY (hundred INT, k INT)"],
            lambda n: f"INSERT INTO appended SELECT {n}, {n // 100}, k FROM {THREE}",
            appended,
        ),
        Writer(
            [f"CREATE TABLE counter PARTITIONED BY (k) STORED AS PARQUET AS SELECT 0 AS n, k FROM {THREE}"],
            lambda _: "INSERT OVERWRITE TABLE counter SELECT n + 1, k FROM counter",
            alike("SELECT n FROM counter", 3),
        ),
        Writer(
            ["CREATE TABLE one AS SELECT 0 AS n", "CREATE TABLE other STORED AS ORC AS SELECT 0 AS n"],
            lambda n: (
                f"FROM (SELECT {n} AS n) s INSERT OVERWRITE TABLE one SELECT n INSERT OVERWRITE TABLE other SELECT n"
            ),
            alike("SELECT n FROM one UNION ALL SELECT n FROM other", 2),
        ),
        Lifecycle(),
    ]


def until_killed(work, session):
    with contextlib.suppress(TTransportException, ConnectionError):
        work(session)


@pytest.mark.parametrize("kills", [12, pytest.param(1000, marks=pytest.mark.slow)])
def test_kill_9_during_concurrent_writes(tmp_path, kills):
    chance, everyone = random.Random(kills), writers()

    def watch(session):
        for writer in itertools.cycle(everyone[1:3]):
            writer.progress(session)

    with Server(tmp_path, settings={"skep.trash.max.size": "2MB"}) as server, ThreadPoolExecutor(5) as pool:
        session = server.connect()
        for sql in (sql for writer in everyone for sql in writer.setup):
            session.rows(sql)
        for _ in range(kills):
            works = [watch, *(writer.write for writer in everyone)]
            running = [
                pool.submit(until_killed, work, session) for work, session in [(it, server.connect()) for it in works]
            ]
            time.sleep(chance.uniform(0, 0.3))
            server.kill()
            for work in running:
                work.result()
            with server.start().connect() as session:
                for writer in everyone:
                    writer.check(session)
        print(f"{sum(writer.acknowledged for writer in everyone)} statements, {server.log().count('Undid')} undone")
        assert any(writer.acknowledged for writer in everyone)
