"""Starting, configuring, watching and stopping the server, and the commands that look after its data."""

import json
import os
import re
import shutil
import signal
import tomllib

import pytest

from harness import ROOT, Server, SqlError, skep, transports, wait_until
from harness.queries import ENDLESS_WORK


def test_the_sample_is_made_once_and_the_data_folder_is_private(tmp_path):
    with Server(tmp_path, "--sample") as server:
        session = server.connect("sample")
        assert session.value("SELECT count(DISTINCT busi_date) FROM holding JOIN product USING (prd_no)") == 3
        session.rows("TRUNCATE TABLE product")
        assert server.stop() == 0
        assert server.start().connect("sample").value("SELECT count(*) FROM product") == 0
        assert server.data_dir.stat().st_mode & 0o777 == 0o700


def test_flags_override_variables_which_override_the_file(tmp_path):
    config = tmp_path / "skep.toml"
    settings = '[settings]\nmy.a = 1\n"my.B" = true\nmy.c = "file"\n'
    config.write_text(f'\ufeffmemory_limit = "100MB"\nlog_format = "json"\n{settings}', newline="\r\n")
    variable = {"SKEP_MEMORY_LIMIT": "200MB"}
    for flags, env, megabytes in [([], {}, 100), ([], variable, 200), (["--memory-limit", "300MB"], variable, 300)]:
        with Server(tmp_path, "--config", config, *flags, env=env, settings={"my.c": "flag"}) as server:
            assert server.metrics()["skep_memory_limit_bytes"] == megabytes * 10**6
            assert (
                server.connect().value("SELECT '${hiveconf:my.a} ${hiveconf:my.B} ${hiveconf:my.c}'") == "1 true flag"
            )
    assert [json.loads(line)["level"] for line in server.log().splitlines()] == ["INFO"] * 3


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("prot = 1", "unknown field `prot`"),
        ("port = 70000", "port"),
        ("port = ", "line 1"),
        ('memory_limit = "much"', "not a size"),
        ('memory_limit = "512"', "below 16"),
        ('allow_path = ["/no/such/folder"]', "/no/such/folder"),
        ('[logins]\nadmins = ["a"]', "need a login method"),
        ('[logins]\npassword_file = "/no/such/file"', "cannot read the password file"),
        ('[tls]\ncertificate = "a"\nkey = "b"', "cannot read"),
        ('[settings]\nhive.exec.parallel = "maybe"', "true or false"),
        ("[settings]\nhive.server2.thrift.port = 1", "use --port"),
    ],
)
def test_a_bad_configuration_names_its_cause(tmp_path, text, reason):
    (tmp_path / "skep.toml").write_text(text)
    refused = skep("serve", "--data-dir", tmp_path / "data", "--config", tmp_path / "skep.toml")
    assert (refused.returncode, reason in refused.stderr) == (1, True), refused.stderr


def test_the_example_configuration_holds_only_real_keys(tmp_path):
    text = re.sub(r"^# (\[|\S+ = )", r"\1", (ROOT / "conf" / "skep.toml").read_text(), flags=re.MULTILINE)
    assert {"tls", "logins", "port"} < tomllib.loads(text).keys()
    (tmp_path / "skep.toml").write_text(text.replace("/etc/skep", str(tmp_path)))
    (tmp_path / "passwords").touch()
    skep("user", "list", "--config", tmp_path / "skep.toml").check_returncode()


def test_a_second_daemon_or_a_taken_port_is_refused(server, tmp_path):
    assert "in use by another" in skep("serve", "--data-dir", server.data_dir, "--port", "0").stderr
    assert f"{server.port} (--port)" in skep("serve", "--data-dir", tmp_path, "--port", str(server.port)).stderr


def test_sigterm_lets_statements_end_and_refuses_new_ones(tmp_path):
    with Server(tmp_path, settings={"skep.transform.enabled": "true"}) as server:
        script = server.files / "wait.sh"
        script.write_text(f"while [ ! -e {server.files}/go ]; do sleep 0.05; done; cat")
        session = server.connect()
        slow = session.submit(f"CREATE TABLE t AS SELECT TRANSFORM(7) USING 'sh {script}' AS n")
        endless = session.submit(ENDLESS_WORK)
        server.process.send_signal(signal.SIGTERM)
        wait_until(lambda: transports.request(server.web_port, "GET", "/readyz")[0] == 503, "the drain")
        with pytest.raises(SqlError, match="shutting down"):
            session.rows("SELECT 1")
        (server.files / "go").touch()
        assert session.wait(slow) == "FINISHED"
        assert session.poll(endless).operationCompleted is None
        assert server.stop() == 0
        assert server.start().connect().value("SELECT n FROM t") == "7"


def test_the_drain_waits_for_a_client_to_collect_its_result(tmp_path):
    with Server(tmp_path) as server:
        session = server.connect()
        operation = session.submit("SHOW DATABASES", asynchronous=False)
        server.process.send_signal(signal.SIGTERM)
        wait_until(lambda: transports.request(server.web_port, "GET", "/readyz")[0] == 503, "the drain")
        assert session.fetch_all(operation) == [("default",)]
        session.close()
        assert server.process.wait(30) == 0


def test_metrics_count_what_happened(tmp_path):
    with Server(tmp_path) as server, server.connect() as session:
        with pytest.raises(SqlError):
            session.rows("SELECT nothing")
        session.poll(session.submit(ENDLESS_WORK))
        seen = server.metrics()
        names = [
            'statements_total{outcome="finished"}',
            'statements_total{outcome="failed"}',
            'statements{state="running"}',
        ]
        assert [seen[f"skep_{name}"] for name in [*names, "sessions"]] == [1, 1, 1, 1]
        assert seen["process_resident_memory_bytes"] > 10**6


def test_backup_while_serving_and_restore(tmp_path):
    backup, copy = tmp_path / "backup.jsonl", Server(tmp_path / "copy")
    with Server(tmp_path / "first") as server:
        server.connect().rows("CREATE TABLE t PARTITIONED BY (d) AS SELECT 7 AS n, 'x' AS d")
        skep("backup", "--data-dir", server.data_dir, backup).check_returncode()
        assert "in use" in skep("restore", "--data-dir", server.data_dir, backup).stderr
    assert skep("backup", "--data-dir", server.data_dir, "-").stdout == backup.read_text()
    assert skep("restore", "--data-dir", server.data_dir, backup).returncode == 1
    assert "not a Skep data folder" in skep("backup", "--data-dir", tmp_path / "typo", backup).stderr
    skep("restore", "--data-dir", copy.data_dir, backup).check_returncode()
    shutil.copytree(server.warehouse, copy.warehouse)
    with copy:
        assert copy.connect().rows("SELECT * FROM t") == [(7, "x")]


def test_the_trash_gives_back_a_dropped_table_whatever_the_length_of_the_path(tmp_path):
    with Server(tmp_path / ("long" * 40)) as server, server.connect() as session:
        session.rows("CREATE TABLE t AS SELECT 7 AS n")
        session.rows("DROP TABLE t")
        (line,) = [
            it
            for it in skep("trash", "list", "--data-dir", server.data_dir).stdout.splitlines()
            if "DROP TABLE t" in it
        ]
        assert skep("trash", "restore", "nothing", "--data-dir", server.data_dir).returncode == 1
        skep("trash", "restore", line.split()[1], "--data-dir", server.data_dir).check_returncode()
        assert session.value("SELECT n FROM t") == 7


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_root_leaves_no_files_that_the_server_cannot_read(tmp_path):
    os.chown(tmp_path, 12345, 12345)
    skep("user", "add", "ada", "--data-dir", tmp_path, stdin="word").check_returncode()
    assert "belongs to another user" in skep("sql", "--data-dir", tmp_path, "-e", "SELECT 1").stderr
    assert [(path.name, path.stat().st_uid) for path in tmp_path.iterdir()] == [("passwords", 12345)]


def test_the_reference_of_settings_is_current(request):
    page, printed = ROOT / "docs" / "settings.md", skep("settings").stdout
    if request.config.getoption("rewrite"):
        page.write_text(printed)
    assert page.read_text() == printed, "run: skep settings > docs/settings.md"
