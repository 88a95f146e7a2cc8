"""PyHive, SQLAlchemy, pandas, impyla and dbt, used as their manuals say."""

import datetime
import decimal
import os
import shutil
import subprocess

import impala.dbapi
import pandas as pd
import pytest
import sqlalchemy
from pyhive import hive

from harness import clients
from harness.queries import PEOPLE, numbers
from harness.secured import DIRECTORY_PASSWORD, DIRECTORY_USER


@pytest.mark.parametrize("options", [{}, {"auth": "NOSASL"}, {"scheme": "http"}], ids=["sasl", "nosasl", "http"])
def test_pyhive(server, database, options):
    with hive.connect("127.0.0.1", server.port, database=database, username="py", **options) as connection:
        cursor = connection.cursor()
        cursor.execute("CREATE TABLE t (s STRING, d DECIMAL(4,2), ts TIMESTAMP) STORED AS PARQUET")
        cursor.execute("INSERT INTO t VALUES (%s, %s, %s)", ("it's\\\n", 1.5, datetime.datetime(2024, 1, 31, 10)))
        cursor.execute("SELECT d, ts, count(*) FROM t GROUP BY d, ts", async_=True)
        assert cursor.fetchall() == [(decimal.Decimal("1.50"), datetime.datetime(2024, 1, 31, 10), 1)]
        assert any("Total jobs = 1" in line for line in cursor.fetch_logs())
        cursor.execute("SELECT %s, current_user()", ("it's\\\n",))
        assert cursor.fetchall() == [("it's\\\n", "py")]


def test_sqlalchemy_and_pandas(server, session, database):
    session.rows("CREATE TABLE sale (total DOUBLE) PARTITIONED BY (day STRING)")
    engine = sqlalchemy.create_engine(f"hive://py@127.0.0.1:{server.port}/{database}")
    frame = pd.DataFrame({"id": [1, 2, 3], "name": ["a", "o'b", None], "score": [0.5, None, 2.0]})
    for _ in range(2):
        frame.to_sql("scores", engine, index=False, method="multi", if_exists="replace")
    pd.testing.assert_frame_equal(pd.read_sql("SELECT * FROM scores ORDER BY id", engine), frame)

    inspector = sqlalchemy.inspect(engine)
    assert database in inspector.get_schema_names()
    assert inspector.get_table_names() == ["sale", "scores"]
    assert not inspector.has_table("absent")
    assert [(it["name"], str(it["type"])) for it in inspector.get_columns("sale")] == [
        ("total", "FLOAT"),
        ("day", "VARCHAR"),
    ]
    assert inspector.get_indexes("sale")[0]["column_names"] == ["day"]
    engine.dispose()


@pytest.mark.parametrize(
    "options",
    [{}, {"auth_mechanism": "PLAIN"}, {"use_http_transport": True, "http_path": "cliservice"}],
    ids=["nosasl", "sasl", "http"],
)
def test_impyla(server, session, database, options):
    for statement in PEOPLE:
        session.rows(statement)
    with (
        impala.dbapi.connect("127.0.0.1", server.port, database, **options) as connection,
        connection.cursor() as cursor,
    ):
        assert cursor.ping()
        cursor.execute("SELECT *, 1.50, INTERVAL 1 DAY FROM people WHERE id = %s", (1,))
        assert cursor.fetchall() == [(1, "Åsa", b'["a","b"]', decimal.Decimal("1.5"), "1 00:00:00.000000000")]
        cursor.execute(f"SELECT n FROM {numbers(30_000)} t")
        assert len(cursor.fetchall()) == 30_000
        assert cursor.table_exists("people", database)
        assert cursor.get_table_schema("people", database)[:2] == [("id", "INT"), ("name", "STRING")]
        with pytest.raises(impala.error.HiveServer2Error, match="Table not found"):
            cursor.execute("SELECT * FROM absent")


@pytest.mark.parametrize("login", ["sasl", "basic", "token"])
def test_impyla_logs_in_over_tls(secured, login):
    password = {"user": DIRECTORY_USER, "password": DIRECTORY_PASSWORD, "auth_mechanism": "LDAP"}
    options = {"auth_mechanism": "JWT", "jwt": secured.token(DIRECTORY_USER)} if login == "token" else password
    options |= {"use_ssl": True, "ca_cert": str(secured.authority.pem), "use_http_transport": login != "sasl"}
    with impala.dbapi.connect("localhost", secured.port, **options) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT current_user()")
        assert cursor.fetchall() == [(DIRECTORY_USER,)]


def test_a_dbt_project_builds_twice(server, session, database, tmp_path):
    project = shutil.copytree(clients.SOURCES / "dbt", tmp_path / "project")
    env = {**os.environ, "HIVE_PORT": str(server.port), "HIVE_SCHEMA": database, "DO_NOT_TRACK": "1"}
    for day in ("2024-01-01", "2024-01-02"):
        command = [clients.python("dbt") / "dbt", "build", "--no-version-check", "--vars", f"{{day: '{day}'}}"]
        build = subprocess.run(command, cwd=project, env=env, capture_output=True, text=True)
        assert build.returncode == 0, build.stdout
    assert session.rows("SELECT * FROM hive_totals ORDER BY hive") == [("east", 7), ("west", 6)]
    assert session.rows("SELECT * FROM daily ORDER BY harvested") == [(9, "2024-01-01"), (4, "2024-01-02")]
