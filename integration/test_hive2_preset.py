"""conf/hive2.toml brings back Hive 2's answers."""

from harness.server import ROOT, Server


def test_the_preset_changes_null_order_date_parsing_and_the_bucket_hash(tmp_path):
    with Server(tmp_path, "--config", ROOT / "conf" / "hive2.toml") as server, server.connect() as session:
        assert session.rows("SELECT n FROM (SELECT explode(array(1, NULL)) AS n) t ORDER BY n") == [(None,), (1,)]
        assert session.value("SELECT from_unixtime(unix_timestamp('2023-02-31 x', 'yyyy-MM-dd'), 'MM-dd')") == "03-03"
        assert session.value("SELECT CAST(timestamp '1970-01-01 00:01:00' AS bigint)") == 60

        session.rows("CREATE TABLE t (n INT) CLUSTERED BY (n) INTO 4 BUCKETS")
        session.rows("INSERT INTO t VALUES (1), (2), (3), (5)")
        assert (server.warehouse / "t" / "000001_0").read_text().split() == ["1", "5"]
