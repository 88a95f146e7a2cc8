"""Folders that other tools change, and links that lead out of the allowed ones."""

import shutil
import time

import pytest

from harness import SqlError


def test_every_sort_of_change_to_a_settled_partition_is_seen_by_the_next_query(session, files):
    folders = [files / "t" / f"p={p}" for p in range(5)]
    for folder in folders:
        folder.mkdir(parents=True)
        (folder / "rows").write_text("1\n")
    (folders[3] / "empty").mkdir()
    session.rows(f"CREATE EXTERNAL TABLE t (n INT) PARTITIONED BY (p INT) LOCATION '{files}/t'")
    session.rows("MSCK REPAIR TABLE t")
    session.rows("ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS")
    time.sleep(2.1)  # Only then are listings trusted.
    for _ in range(2):
        assert session.value("SELECT sum(n) FROM t") == 5
    (folders[0] / "more").write_text("10\n")
    (folders[1] / "rows").write_text("2\n")
    (folders[2] / "rows").unlink()
    (folders[3] / "empty" / "more").write_text("100\n")
    shutil.rmtree(folders[4])
    assert session.rows("SELECT p, sum(n) FROM t GROUP BY p ORDER BY p") == [(0, 11), (1, 2), (3, 101)]
    assert session.rows("SELECT count(*), max(n) FROM t") == [(5, 100)]


def test_no_link_leads_out(session, files, tmp_path):
    (tmp_path / "secret").write_text("1\n")
    (files / "link").symlink_to(tmp_path)
    session.rows(f"CREATE TABLE t (n INT) PARTITIONED BY (p INT) LOCATION '{files}/t'")
    session.rows("ALTER TABLE t ADD PARTITION (p = 1)")
    (files / "t" / "p=1").rmdir()
    (files / "t" / "p=1").symlink_to(tmp_path)
    for sql in [
        f"CREATE EXTERNAL TABLE e (n INT) LOCATION '{files}/link'",
        f"LOAD DATA LOCAL INPATH '{files}/l*/secret' INTO TABLE t PARTITION (p = 2)",
        f"INSERT OVERWRITE DIRECTORY '{files}/link/new' SELECT 1",
        f"EXPORT TABLE t TO '{files}/link/new'",
        f"ADD FILE {files}/link/secret",
        "ALTER TABLE t ADD PARTITION (p = 2) LOCATION '../link'",
        "SELECT * FROM t",
        "INSERT OVERWRITE TABLE t PARTITION (p = 1) VALUES (2)",
        "TRUNCATE TABLE t",
    ]:
        with pytest.raises(SqlError, match="--allow-path"):
            session.rows(sql)
    session.rows("DROP TABLE t PURGE")
    assert [path.name for path in tmp_path.iterdir()] == ["secret"]


@pytest.mark.parametrize("value", ["..", "../../out", "/tmp/out", "x/../../out", "..%2F..%2Fout"])
def test_no_partition_value_leads_out(session, files, value):
    session.rows(f"CREATE TABLE t (n INT) PARTITIONED BY (p STRING) LOCATION '{files}/t'")
    session.rows(f"ALTER TABLE t ADD PARTITION (p = '{value}')")
    session.rows(f"INSERT INTO t PARTITION (p = '{value}') VALUES (1)")
    session.rows(f"INSERT INTO t SELECT 2, '{value}'")
    assert session.rows("SELECT p, sum(n) FROM t GROUP BY p") == [(value, 3)]
    (partition,) = (files / "t").iterdir()
    assert {path.parent for path in files.rglob("*") if path.is_file()} == {partition}


def test_show_create_table_makes_the_same_table(session):
    session.rows("""CREATE TABLE `odd name` (
        `select` INT NOT NULL COMMENT 'a\\\\b; \\'c\\'\\n', s STRUCT<`from`:INT>, d STRING DEFAULT 'x',
        PRIMARY KEY (`select`) DISABLE, CHECK (`select` > 0))
        COMMENT '表' PARTITIONED BY (p DATE) CLUSTERED BY (d) SORTED BY (d DESC) INTO 3 BUCKETS
        SKEWED BY (`select`) ON (1, 2) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\001' NULL DEFINED AS ''""")
    shown = session.rows("SHOW CREATE TABLE `odd name`")
    session.rows("DROP TABLE `odd name`")
    session.rows("\n".join(line for (line,) in shown))
    assert session.rows("SHOW CREATE TABLE `odd name`") == shown
