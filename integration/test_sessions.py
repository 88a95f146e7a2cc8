"""Admission, limits and expiry."""

import pytest

from harness import Server, SqlError, wait_until

ENDLESS = "SELECT TRANSFORM (1) USING 'sleep 600' AS (s)"


def limited(tmp_path, **limits):
    settings = {name.replace("_", "."): value for name, value in limits.items()}
    return Server(tmp_path, settings={"skep.transform.enabled": "true", **settings})


def submit_until_logged(session, sql, text):
    operation = session.submit(sql)
    wait_until(lambda: any(text in line for line in session.log(operation)), text)
    return operation


def test_queries_wait_their_turn_in_a_bounded_queue(tmp_path):
    limits = {"skep_queries_max_running": "2", "skep_queries_max_running_per_user": "1", "skep_queries_max_queued": "2"}
    with limited(tmp_path, **limits) as server:
        ann, bob, cyd = (server.connect(user=name) for name in ("ann", "bob", "cyd"))
        anns = submit_until_logged(ann, ENDLESS, "Launching Job")
        anns_next = submit_until_logged(ann, "SELECT 1", "Waiting for other queries")
        bobs = submit_until_logged(bob, ENDLESS, "Launching Job")
        cyds = submit_until_logged(cyd, "SELECT 3", "Waiting for other queries")
        with pytest.raises(SqlError, match="2 queries are waiting"):
            cyd.rows("SELECT 4")
        cyd.rows("CREATE TABLE ddl_does_not_wait (n INT)")
        bob.cancel(bobs)
        assert cyd.fetch_all(cyds) == [(3,)]
        ann.cancel(anns)
        assert ann.fetch_all(anns_next) == [(1,)]


def test_a_session_can_shorten_the_servers_timeout_but_not_lift_it(tmp_path):
    with limited(tmp_path, hive_query_timeout_seconds="300ms") as server, server.connect() as session:
        session.rows("SET hive.query.timeout.seconds=0")
        assert session.wait(session.submit(ENDLESS)) == "TIMEDOUT"


def test_sessions_and_operations_are_limited(tmp_path):
    limits = {"skep_sessions_max": "3", "skep_sessions_max_per_user": "2", "skep_operations_max_per_session": "2"}
    with limited(tmp_path, **limits) as server:
        first, _second = server.connect(user="ann"), server.connect(user="ann")
        with pytest.raises(Exception, match="Connection limit per user"):
            server.connect(user="ann")
        _third = server.connect(user="bob")
        with pytest.raises(Exception, match="already has 3 sessions"):
            server.connect(user="cyd")

        forgotten = first.submit("SELECT 1", asynchronous=False)
        for _ in range(2):
            first.submit(ENDLESS)
        with pytest.raises(SqlError, match="Invalid OperationHandle"):
            first.fetch(forgotten)
        with pytest.raises(SqlError, match="has 2 statements running"):
            first.submit("SELECT 1")


def test_an_idle_session_ends_with_its_temporary_tables_but_a_busy_one_stays(tmp_path):
    with limited(tmp_path, hive_server2_idle_session_timeout="1s") as server:
        busy = server.connect()
        running = busy.submit(ENDLESS)
        idle = server.connect()
        idle.rows("CREATE TEMPORARY TABLE t AS SELECT 1 AS n")
        (folder,) = (server.data_dir / "temporary").iterdir()
        wait_until(lambda: not folder.exists(), "the temporary table to go")
        with pytest.raises(SqlError, match="Invalid SessionHandle"):
            idle.rows("SELECT 1")
        busy.cancel(running)


def test_temporary_tables_are_private_and_a_crash_leaves_none(tmp_path):
    with Server(tmp_path) as server:
        owner, other = server.connect(), server.connect()
        owner.rows("CREATE TEMPORARY TABLE t AS SELECT 1 AS n")
        (folder,) = (server.data_dir / "temporary").iterdir()
        assert other.rows("SHOW TABLES") == []
        with pytest.raises(SqlError, match="belongs to the server"):
            other.rows(f"CREATE EXTERNAL TABLE peek (n INT) LOCATION '{folder}'")
        server.kill()
        server.start()
        wait_until(lambda: not folder.exists(), "the temporary table to go")


def test_the_audit_log_has_what_was_run_and_not_how_it_was_spelt(server, session):
    session.rows("SET hivevar:victim=audited_table")
    session.rows("DROP TABLE IF EXISTS ${victim}")
    audit = server.data_dir / "audit.log"
    wait_until(lambda: "DROP TABLE IF EXISTS audited_table" in audit.read_text(), "the record")
