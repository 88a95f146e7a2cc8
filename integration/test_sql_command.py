"""`skep sql`, in the place of `hive -e`, `hive -f` and the `hive` shell."""

import json
import os
import pty
import select
import signal
import subprocess

import pytest

from harness import skep, skep_binary, wait_until
from harness.queries import ENDLESS_ROWS, ENDLESS_WORK, PEOPLE
from harness.secured import PASSWORDS


@pytest.fixture
def sql(server, database):
    """Runs the command against the server that holds the data folder."""
    return lambda *arguments, **options: skep(
        "sql", "--data-dir", server.data_dir, "--database", database, *arguments, **options
    )


def test_embedded_it_has_the_users_own_file_rights_and_answers_to_the_name_hive(tmp_path):
    (tmp_path / "hive").symlink_to(skep_binary())
    (tmp_path / "in.txt").write_text("b\na\n")
    script = """-- a comment; with a semicolon
        CREATE TABLE ${name} (s STRING); LOAD DATA LOCAL INPATH 'in.txt' INTO TABLE ${name};
        SELECT TRANSFORM(s) USING 'tr a-z A-Z' AS u FROM ${name} ORDER BY u; SELECT '${hiveconf:x} ${env:WHO}'"""
    env = {**os.environ, "SKEP_DATA_DIR": "data", "WHO": "me"}
    command = ["./hive", "-hiveconf", "x=1", "-d", "name=t", "-e", script]
    result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "A\nB\n1 me\n"), result.stderr
    assert "Total jobs" in result.stderr
    assert "Fetched: 2 row(s)" in result.stderr
    command = ["./hive", "-S", "-e", "INSERT INTO t VALUES ('c')"]
    assert [it.wait() for it in [subprocess.Popen(command, cwd=tmp_path, env=env) for _ in range(3)]] == [0, 0, 0]
    assert skep("sql", "--data-dir", tmp_path / "data", stdin="SELECT count(*) FROM t").stdout == "5\n"


def test_files_and_silence(sql, tmp_path):
    (tmp_path / "init.sql").write_text("SET hivevar:n=4; SET hive.cli.print.header=true;")
    (tmp_path / "inner.sql").write_text("SELECT ${n} AS four, NULL AS none;")
    (tmp_path / "main.sql").write_text(
        f"\ufeffsource {tmp_path}/inner.sql;\n!echo hello;\nquit;\nSELECT 5;", newline="\r\n"
    )
    result = sql("-S", "-i", tmp_path / "init.sql", "-f", tmp_path / "main.sql")
    assert (result.returncode, result.stdout, result.stderr) == (0, "four\tnone\n4\tNULL\nhello\n", "")
    (tmp_path / "main.sql").write_text("SELECT 1", encoding="utf-16")
    result = sql("-f", tmp_path / "main.sql")
    assert (result.returncode, "UTF-8" in result.stderr) == (3, True)


@pytest.mark.parametrize(
    ("script", "code", "out", "message"),
    [
        ("SELECT 1; SELEC 2; SELECT 3", 64, "1\n", "FAILED: ParseException"),
        ("SELECT * FROM absent", 17, "", "FAILED: SemanticException [Error 10001]"),
        ("SELECT assert_true(rand() > 2)", 2, "", "FAILED: Execution Error"),
        ("source /no/such/file", 1, "", "FAILED: cannot read"),
        ("SET hive.cli.errors.ignore=true; SELEC 2; SELECT 3", 0, "3\n", "FAILED: ParseException"),
    ],
)
def test_exit_codes_are_hives(sql, script, code, out, message):
    result = sql("-S", "-e", script)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (code, out, 1)
    assert result.stderr.startswith(message)


def test_formats(sql):
    query = """SELECT 'a,"b' AS s, 12345678901234567890.50 AS d, 1e10 AS f, true AS b, NULL AS n"""
    assert sql("-e", query).stdout == 'a,"b\t12345678901234567890.5\t1.0E10\ttrue\tNULL\n'
    assert sql("--format", "csv", "-e", query).stdout == 's,d,f,b,n\n"a,""b",12345678901234567890.5,1.0E10,true,\n'
    row = json.loads(sql("--format", "json", "-e", query).stdout, parse_float=str)
    assert row == {"s": 'a,"b', "d": "12345678901234567890.5", "f": "1.0E10", "b": True, "n": None}
    assert "│ NULL │" in sql("--format", "table", "-e", query).stdout


@pytest.mark.parametrize("options", ["", ";transportMode=http;httpPath=cliservice"])
def test_a_url_with_tls_and_a_login(secured, options):
    url = f"jdbc:hive2://localhost:{secured.port}/default;ssl=true{options}"
    arguments, env = ["-n", "alice", "-e", "SELECT current_user(), ${v}"], {"SKEP_PASSWORD": PASSWORDS["alice"]}
    assert (
        skep("sql", "-u", f"{url};sslRootCert={secured.authority.pem}#v=1", *arguments, env=env).stdout == "alice\t1\n"
    )
    assert "certificate" in skep("sql", "-u", url, *arguments, env=env).stderr
    assert "Kerberos" in skep("sql", "-u", f"{url};principal=hive/x", *arguments).stderr


def test_ctrl_c_and_a_closed_pipe_stop_the_statement(server):
    def start(statement):
        command = [skep_binary(), "sql", "-u", f"{server.jdbc_url};auth=noSasl", "-e", statement]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    with start(ENDLESS_WORK) as process:
        next(line for line in process.stderr if "Total jobs" in line)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    with start(ENDLESS_ROWS) as process:
        assert "\t" in process.stdout.readline()
        process.stdout.close()
        assert process.wait(30) == 141


def test_the_shell_on_a_terminal(server, session, database, tmp_path):
    for statement in PEOPLE:
        session.rows(statement)
    screen, terminal = pty.openpty()
    command = ["setsid", "--ctty", skep_binary(), "sql", "--data-dir", server.data_dir, "--database", database]
    env = {**os.environ, "HOME": str(tmp_path), "TERM": "xterm"}

    def type_and_see(keys, *expected):
        os.write(screen, keys.encode())
        seen = bytearray()

        def shown():
            seen.extend(os.read(screen, 65536) if select.select([screen], [], [], 0)[0] else b"")
            return all(it.encode() in seen for it in expected) and seen.rfind(expected[-1].encode()) >= seen.rfind(
                expected[0].encode()
            )

        wait_until(shown, f"{expected} on the screen", 30)

    prompt = f"{database}> "
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal, env=env) as shell:
        try:
            type_and_see("", prompt)
            type_and_see("select name\rfrom peop\t;\r", "│ Åsa", prompt)
            type_and_see("selec 1;\r", "ParseException", prompt)
            type_and_see(f"{ENDLESS_WORK};\r", "%")
            type_and_see("\x03", "Interrupted", prompt)
            os.write(screen, b"\x04")
            assert shell.wait(30) == 0
        finally:
            shell.kill()
    assert "from people;" in (tmp_path / ".skep_history").read_text()


def test_completions():
    assert "--allow-path" in skep("completions", "bash").stdout
