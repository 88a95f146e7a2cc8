"""`skep check`, `skep import` and `skep diff`."""

import pytest

from benchmarks import servers
from harness import Server, Session, skep

WAREHOUSE = [
    "CREATE DATABASE shop COMMENT 'what we sell'",
    "USE shop",
    """CREATE TABLE sale (id INT, item STRING COMMENT 'in (kg)', total DOUBLE) PARTITIONED BY (day STRING)
       CLUSTERED BY (id) SORTED BY (id) INTO 2 BUCKETS ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t'
       TBLPROPERTIES ('team'='sales')""",
    "INSERT INTO sale PARTITION (day='a/1') VALUES (1, 'tea', 0.1), (2, 'jam', 0.2), (3, NULL, 0.3)",
    "ALTER TABLE sale SET FILEFORMAT ORC",
    "INSERT INTO sale PARTITION (day='b') VALUES (4, 'tea', 1.5)",
    "CREATE TABLE visit (shop STRING) SKEWED BY (shop) ON ('main') STORED AS PARQUET",
    "CREATE VIEW z_tea AS SELECT * FROM sale WHERE item = 'tea'",
    "CREATE VIEW a_total AS SELECT sum(total) AS total FROM z_tea",
]
QUERIES = """USE shop;
SELECT * FROM sale;
SELECT * FROM a_total;
SELECT id FROM sale TABLESAMPLE (BUCKET 1 OUT OF 2 ON id);
SHOW PARTITIONS sale;
"""


def move_in(source, port, tmp_path):
    for statement in WAREHOUSE:
        source.rows(statement)
    url, folder = f"jdbc:hive2://127.0.0.1:{port}", ("--data-dir", tmp_path / "moved")
    assert "CREATE EXTERNAL TABLE" in skep("import", "--from", url, *folder, "--dry-run").stdout
    assert not (tmp_path / "moved").exists()
    for partitions in (2, 0):
        imported = skep("import", "--from", url, "--database", "shop", *folder)
        assert imported.returncode == 0, imported.stderr
        assert f"2 table(s), {partitions} new partition(s) and 2 view(s)" in imported.stderr
    definitions = skep("sql", *folder, "-e", "SHOW CREATE TABLE shop.sale; SHOW CREATE TABLE shop.visit").stdout
    assert all(it in definitions for it in ("INTO 2 BUCKETS", "'team'='sales'", "SKEWED BY", "in (kg)"))

    (tmp_path / "queries.sql").write_text(QUERIES)
    compared = skep("diff", "--against", url, *folder, "-f", tmp_path / "queries.sql")
    assert (compared.returncode, compared.stdout.count(": same ")) == (0, 4), compared.stdout + compared.stderr
    skep(
        "sql", *folder, "-e", "ALTER TABLE shop.sale DROP PARTITION (day='b'); DROP DATABASE shop CASCADE"
    ).check_returncode()
    assert len(source.rows("SELECT * FROM sale")) == 4


def test_moving_in_from_another_skep(tmp_path):
    with Server(tmp_path / "source") as server:
        move_in(server.connect(), server.port, tmp_path)
        folder = ("--data-dir", tmp_path / "moved")
        skep("sql", *folder, "-e", "CREATE DATABASE shop; CREATE TABLE shop.sale (other INT)").check_returncode()
        clash = skep("import", "--from", server.jdbc_url, *folder)
        assert clash.returncode == 1
        assert "Skipped shop.sale: Skep has another table of this name" in clash.stderr
        assert "Skipped shop.z_tea" in clash.stderr


@pytest.mark.slow
def test_moving_in_from_apache_hive(tmp_path):
    with servers.hive() as port, Session(port) as hive:
        move_in(hive, port, tmp_path)
        serde = "org.apache.hadoop.hive.serde2.teradata.TeradataBinarySerde"
        hive.rows(f"CREATE TABLE odd (n INT) ROW FORMAT SERDE '{serde}'")
        folder = ("--data-dir", tmp_path / "moved")
        report = skep("import", "--from", f"jdbc:hive2://127.0.0.1:{port}", *folder).stderr
        assert (report.count("Skipped"), "Skipped shop.odd" in report) == (1, True), report


@pytest.mark.slow
def test_moving_in_from_spark(tmp_path):
    with servers.spark() as port, Session(port) as spark:
        for statement in [
            "CREATE TABLE serde (id INT) PARTITIONED BY (day STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','",
            "INSERT INTO serde PARTITION (day='x') VALUES (1), (2)",
            "CREATE TABLE own (id INT, day STRING) USING parquet PARTITIONED BY (day) CLUSTERED BY (id) INTO 2 BUCKETS",
            "INSERT INTO own VALUES (1, 'a/1'), (3, 'b')",
            "CREATE TABLE plain (id INT) USING csv",
            "CREATE DATABASE reports",
            "CREATE VIEW reports.ids AS SELECT id FROM own UNION ALL SELECT id FROM serde",
        ]:
            spark.rows(statement)
        url, folder = f"jdbc:hive2://127.0.0.1:{port}", ("--data-dir", tmp_path / "moved")
        report = skep("import", "--from", url, *folder).stderr
        assert "2 table(s), 3 new partition(s) and 1 view(s)" in report
        assert "Skipped default.plain: Not supported by Skep: Spark's csv tables" in report
        (tmp_path / "q.sql").write_text("SELECT * FROM own; SELECT * FROM serde; SELECT * FROM reports.ids")
        assert skep("diff", "--against", url, *folder, "-f", tmp_path / "q.sql").stdout.count(": same ") == 3


def test_diff_shows_differences_and_never_writes(server, session, database, tmp_path):
    table = f"CREATE TABLE {database}.t AS SELECT stack(2, 1, {{}}, 2, {{}}) AS (id, x)"
    session.rows(table.format("0.1D + 0.2D", "1D"))
    skep(
        "sql", "--data-dir", tmp_path, "-e", f"CREATE DATABASE {database}; {table.format('0.3D', '2D')}"
    ).check_returncode()

    def diff(script):
        (tmp_path / "q.sql").write_text(script)
        return skep(
            "diff",
            "--against",
            server.jdbc_url,
            "--data-dir",
            tmp_path,
            "--database",
            database,
            "-f",
            tmp_path / "q.sql",
        )

    result = diff("SELECT * FROM t;\nSELECT * FROM absent;")
    assert result.returncode == 1
    assert [line for line in result.stdout.splitlines() if "only in" in line] == [
        "  only in other: 2 | 1.0",
        "  only in Skep:  2 | 2.0",
    ]
    assert "q.sql:2: fails on Skep: SemanticException" in result.stdout
    for write in ("DROP TABLE t", "WITH c AS (SELECT 1, 1) INSERT INTO t SELECT * FROM c"):
        assert "nothing was run" in diff(f"SELECT 1; {write}").stderr
    assert session.value("SELECT count(*) FROM t") == 2


def test_check_reports_failures_and_idle_settings_without_touching_files(tmp_path):
    (tmp_path / "notes.txt").write_text("not SQL")
    (tmp_path / "z_tables.hql").write_text("CREATE TABLE known (n INT);\nCREATE TABLE copied AS SELECT n FROM known;")
    (tmp_path / "job.sql").write_text(f"""SET mapreduce.job.queuename=etl;
        SET hive.exec.parallel=true; SET day=2024-01-01; USE elsewhere;
        SELECT upper(s) FROM unknown WHERE day = '${{hiveconf:day}}' AND hour = '${{hour}}';
        SELECT s,
          my_udf(s) FROM unknown;
        SELECT wrong FROM default.copied;
        ADD JAR udfs.jar;
        UPDATE unknown SET s = 1;
        SELECT 1 LIMIT ${{rows}};
        INSERT OVERWRITE LOCAL DIRECTORY '{tmp_path}' SELECT 1;
        SELECT FROM;
    """)
    result = skep("check", tmp_path)
    expected = {
        1: "has no effect",
        5: "my_udf",
        6: "wrong",
        7: "Not supported",
        8: "Not supported",
        9: "${rows}",
        11: "FROM",
    }
    found = [line.removeprefix(f"{tmp_path}/job.sql:").split(": ", 1) for line in result.stdout.splitlines()]
    assert [line for line, _ in found] == list(map(str, expected)), result.stdout
    assert all(expected[int(line)] in message for line, message in found), result.stdout
    assert (result.returncode, (tmp_path / "notes.txt").exists()) == (1, True)
    assert skep("check", tmp_path / "z_tables.hql").returncode == 0
