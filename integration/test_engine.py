"""The executor: the same rows as DuckDB whether or not they fit in memory, a cache that is never stale, and the log."""

import os
import re
import time

import duckdb
import pytest

from benchmarks.answers import difference
from harness import Server
from harness.session import SqlError

# A file is cached only once its timestamp can no longer stay the same through a change.
SETTLING_SECONDS = 0.05
ROWS = 120_000
TABLE = f"""
    SELECT i AS id, CASE WHEN i % 11 > 0 THEN (hash(i) % {ROWS})::BIGINT END AS spread,
           CASE WHEN i % 2 = 0 THEN 7 ELSE i END AS hot, (hash(i, 1) % 100)::INT AS small,
           'a label of some length, ' || hash(i, 2) % {ROWS} AS label
    FROM range({ROWS}) numbers(i)"""
JOIN_SUMMARY = "SELECT count(*), count(a.id), count(b.id), sum(a.small + 2 * b.small), max(a.label), min(b.label) FROM"
QUERIES = [
    *(f"{JOIN_SUMMARY} t a {kind} JOIN t b ON a.spread = b.id AND a.small < b.small" for kind in ("INNER", "FULL")),
    *(f"{JOIN_SUMMARY} t a {kind} JOIN t b ON a.id = b.hot" for kind in ("LEFT", "RIGHT")),
    *(
        f"SELECT count(*), sum(id) FROM t a WHERE {test} (SELECT 1 FROM t b WHERE a.label = b.label AND a.id <> b.id)"
        for test in ("EXISTS", "NOT EXISTS")
    ),
    "SELECT count(*), sum(n * m) FROM (SELECT count(*) AS n, max(id) AS m FROM t GROUP BY label, small) g",
    "SELECT id FROM t ORDER BY label DESC, spread, id LIMIT 5 OFFSET 100000",
    "SELECT sum(n * small) FROM (SELECT *, row_number() OVER (PARTITION BY small ORDER BY label, id) AS n FROM t) w",
    "SELECT sum(n % 1000), sum(s) FROM (SELECT rank() OVER w AS n, sum(small) OVER w AS s FROM t "
    "WINDOW w AS (PARTITION BY hot = 7 ORDER BY label)) w",
    "SELECT sum(id) FROM (SELECT id, rank() OVER (PARTITION BY small ORDER BY spread DESC) AS n FROM t) w WHERE n <= 3",
]


def attach(session, folder):
    columns = "id BIGINT, spread BIGINT, hot BIGINT, small INT, label STRING"
    session.rows(f"CREATE EXTERNAL TABLE t ({columns}) STORED AS PARQUET LOCATION '{folder}'")


@pytest.fixture(scope="module")
def reference():
    connection = duckdb.connect()
    connection.sql("SET default_null_order = 'NULLS_LAST_ON_ASC_FIRST_ON_DESC'")
    connection.sql(f"CREATE TABLE t AS {TABLE}")
    return connection


@pytest.fixture(scope="module", params=["16MB", "1GB"])
def limited(request, tmp_path_factory, reference):
    with Server(tmp_path_factory.mktemp("limited"), "--memory-limit", request.param) as server:
        reference.sql(f"COPY t TO '{server.files}/t.parquet' (ROW_GROUP_SIZE 20000)")
        attach(server.connect(), server.files)
        yield server, request.param


@pytest.mark.parametrize("sql", QUERIES)
def test_rows_do_not_depend_on_memory_or_the_kind_of_join(limited, reference, sql):
    expected = reference.sql(sql).fetchall()
    with limited[0].connect() as session:
        session.rows("SET mapreduce.input.fileinputformat.split.maxsize=1000000")
        for map_joins in ("true", "false") if " b " in sql else ("true",):
            session.rows(f"SET hive.auto.convert.join={map_joins}")
            assert difference(expected, session.rows(sql)) is None


def test_a_hinted_map_join_falls_back_only_when_it_does_not_fit(limited):
    server, limit = limited
    result = server.connect().execute("SELECT /*+ MAPJOIN(b) */ count(b.label) FROM t a JOIN t b ON a.id = b.id")
    assert result.rows == [(ROWS,)]
    assert any("backup join" in line for line in result.log) == (limit == "16MB")


def test_the_log_names_a_hot_key(limited):
    with limited[0].connect() as session:
        session.rows("SET hive.auto.convert.join=false")
        session.rows("SET mapreduce.job.reduces=4")
        result = session.execute("SELECT count(b.small) FROM t a LEFT JOIN t b ON a.hot = b.id")
    assert result.rows == [(ROWS,)]
    assert any("Hot join key (7)" in line for line in result.log)


def test_what_cannot_spill_fails_alone_and_names_the_limit(tmp_path):
    with Server(tmp_path, "--memory-limit", "16MB") as server, server.connect() as session:
        numbers = "(SELECT posexplode(split(space(99999), ' ')) AS (i, s)) n"
        with pytest.raises(SqlError, match=r"memory limit of 16\.0 MB"):
            session.rows(f"SELECT size(collect_list(concat(i, space(500)))) FROM {numbers}")
        assert session.value(f"SELECT count(*) FROM {numbers}") == 100_000


def test_the_cache_sees_a_file_rewritten_with_the_same_size_and_time(session, files):
    file = files / "data"
    file.write_text("1\n2\n")
    session.rows(f"CREATE EXTERNAL TABLE t (n INT) LOCATION '{files}'")
    time.sleep(SETTLING_SECONDS)
    assert [session.value("SELECT sum(n) FROM t") for _ in range(2)] == [3, 3]
    before = file.stat()
    file.write_text("3\n4\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert session.value("SELECT sum(n) FROM t") == 7


def test_bad_values_are_reported_from_the_cache_too(session, files):
    (files / "data").write_text("1\x01x\n2\x013\n")
    session.rows(f"CREATE EXTERNAL TABLE t (a INT, b INT) LOCATION '{files}'")
    time.sleep(SETTLING_SECONDS)
    for columns, reported in [("a + b", True), ("a + b", True), ("a", False)]:
        log = session.execute(f"SELECT sum({columns}) FROM t").log
        assert any("1 value of" in line for line in log) == reported


def test_settings_decide_the_numbers_of_mappers_and_reducers(session, files):
    for i in range(4):
        (files / f"part-{i}").write_text("1\n" * 500)
    session.rows(f"CREATE EXTERNAL TABLE t (n INT) LOCATION '{files}'")

    def tasks(*settings):
        for setting in settings:
            session.rows(f"SET {setting}")
        result = session.execute("SELECT n, count(*) FROM t GROUP BY n")
        assert result.rows == [(1, 2000)]
        for setting in settings:
            session.rows(f"RESET {setting.partition('=')[0]}")
        return re.findall(r"mappers: (\d+); number of reducers: (\d+)", "\n".join(result.log))

    assert tasks() == [("1", "1")]
    assert tasks("mapred.max.split.size=1000", "mapred.reduce.tasks=3") == [("4", "3")]
    assert tasks("mapreduce.job.maps=2", "hive.exec.reducers.bytes.per.reducer=800") == [("2", "5")]
    assert tasks("hive.exec.reducers.bytes.per.reducer=800", "hive.exec.reducers.max=2") == [("1", "2")]
    assert tasks("mapred.max.split.size=1000", "mapred.min.split.size=4000") == [("1", "1")]
    assert tasks("hive.input.format=org.apache.hadoop.hive.ql.io.HiveInputFormat") == [("4", "1")]
