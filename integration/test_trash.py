"""What statements remove can be brought back, within the trash's limits."""

import re

from harness import Server, skep, wait_until


def removed_by(session, sql):
    """The id of the statement's entry, as its log gives it."""
    return re.search(r"skep trash restore (\S+)`", "\n".join(session.execute(sql).log))[1]


def restore(server, entry):
    return skep("trash", "--data-dir", server.data_dir, "restore", entry)


def kept(server):
    return {entry.name for entry in (server.data_dir / "trash").iterdir()}


def test_an_overwrite_is_undone_and_what_replaced_it_is_kept(server, session):
    session.rows("CREATE TABLE t PARTITIONED BY (p) AS SELECT 'old' AS s, 1 AS p UNION ALL SELECT 'other', 2")
    session.rows("ALTER TABLE t SET FILEFORMAT PARQUET")
    entry = removed_by(session, "INSERT OVERWRITE TABLE t PARTITION (p = 1) VALUES ('new')")
    before = kept(server)
    assert restore(server, entry).returncode == 0
    assert sorted(session.rows("SELECT s FROM t")) == [("old",), ("other",)]
    assert "has no entry" in restore(server, entry).stderr
    (replacement,) = kept(server) - before
    assert restore(server, replacement).returncode == 0
    assert sorted(session.rows("SELECT s FROM t")) == [("new",), ("other",)]


def test_truncated_tables_dropped_partitions_and_directories_come_back(server, session, files):
    session.rows("CREATE TABLE t PARTITIONED BY (d, h) AS SELECT 1 AS n, 1 AS d, 1 AS h UNION ALL SELECT 2, 2, 1")
    (files / "out").mkdir()
    (files / "out" / ".notes").write_text("mine")
    statements = [
        "ALTER TABLE t DROP PARTITION (d = 1)",
        "TRUNCATE TABLE t",
        f"INSERT OVERWRITE DIRECTORY '{files}/out' SELECT 1",
    ]
    for entry in [removed_by(session, sql) for sql in statements]:
        assert restore(server, entry).returncode == 0
    assert sorted(session.rows("SELECT * FROM t")) == [(1, 1, 1), (2, 2, 1)]
    assert [path.read_text() for path in (files / "out").iterdir()] == ["mine"]


def test_a_restore_never_replaces_a_newer_table(server, session, database):
    session.rows("CREATE TABLE t AS SELECT 'old' AS s")
    session.rows("CREATE VIEW v AS SELECT * FROM t")
    entry = removed_by(session, f"DROP DATABASE {database} CASCADE")
    session.rows(f"CREATE DATABASE {database}")
    session.rows("CREATE TABLE t AS SELECT 'new' AS s")
    assert "rename or drop it first" in restore(server, entry).stderr
    session.rows("ALTER TABLE t RENAME TO newer")
    assert restore(server, entry).returncode == 0
    assert sorted(session.rows("SELECT s FROM v UNION ALL SELECT s FROM newer")) == [("new",), ("old",)]


def test_the_oldest_entries_go_but_not_the_latest_one_that_alone_is_too_large(tmp_path):
    with Server(tmp_path, settings={"skep.trash.max.size": "100KB"}) as server, server.connect() as session:

        def drop(size, purge=""):
            session.rows(f"CREATE TABLE t AS SELECT space({size}) AS s")
            return session.rows("DROP TABLE t PURGE") if purge else removed_by(session, "DROP TABLE t")

        entries = [drop(size) for size in (200_000, 200_000, 30_000, 30_000, 30_000)]
        drop(10, purge="PURGE")
        wait_until(lambda: kept(server) == {entries[1], entries[3], entries[4]}, "the trash to shrink")


def test_entries_expire_also_after_a_restart(tmp_path):
    with Server(tmp_path) as server:
        session = server.connect()
        session.rows("CREATE TABLE t AS SELECT 1 AS n")
        assert {removed_by(session, "DROP TABLE t")} == kept(server)
    with Server(tmp_path, settings={"skep.trash.retention": "1ms"}) as server:
        wait_until(lambda: not kept(server), "an empty trash")
