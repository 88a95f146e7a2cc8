"""Hive's own JDBC driver and beeline, in three releases. A JVM is slow to start, so each run does much."""

import re
import subprocess

import pytest

from harness import clients
from harness.queries import ENDLESS_WORK
from harness.secured import DIRECTORY_PASSWORD, DIRECTORY_USER, STORE_PASSWORD

EXPECTED = {
    "prepared": "[[7, it's, 1.50, 2024-01-31 10:00:00.5, [1,2]]]",
    "result metadata": "[t.price, decimal, 6, 2]",
    "newer types": "[[1 00:00:00.000000000, 2024-01-31 10:00:00.0 UTC, null]]",
    "rewind": "[[7]]",
    "log": "true",
    "product": "Apache Hive 4",
    "valid": "true",
    "catalogs": "[]",
    "schemas": "true",
    "table types": "[[TABLE], [VIEW]]",
    "types": "22",
    "tables": "[[t, TABLE]]",
    "columns": "[[id, 4], [name, 12], [price, 3], [seen, 93], [tags, 2003]]",
    "keys": "[[id]]",
    "references": "[]",
    "functions": "[[upper]]",
    "definition": "true",
    "pool": str(7 * sum(range(20))),
}

FIVE_SHAPES = """
CREATE TABLE holding (trade_id STRING, prd_no STRING, mkt_val DOUBLE) PARTITIONED BY (busi_date STRING)
  ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
LOAD DATA LOCAL INPATH '${hivevar:file}' INTO TABLE holding PARTITION (busi_date='2017-03-16');
INSERT INTO holding PARTITION (busi_date='2017-03-17') VALUES ('11592', '9', 1.5);
select * from holding dt where dt.busi_date='2017-03-17' and dt.trade_id='11592';
select concat('11592', prd_no), case when prd_no <> 0.0 then prd_no else -1 end
  from holding where busi_date='2017-03-16';
select concat('x', prd_no) from holding where busi_date='2017-03-16' and substring(trade_id,0,3)='115';
select trade_id, count(prd_no) from holding where busi_date='2017-03-16' group by trade_id;
select prd_no, row_number() over (partition by trade_id order by mkt_val) from holding where busi_date='2017-03-16';
select * from absent;
"""


def logins(server, secured, version):
    """For each way of connecting, its URL and the user that it should come to."""
    http = ";transportMode=http;httpPath=cliservice"
    plain = f"jdbc:hive2://localhost:{secured.port}/default"
    tls = f"{plain};ssl=true;sslTrustStore={secured.authority.java_store};trustStorePassword={STORE_PASSWORD}"
    file_login, directory_login = ";user=jay;password=jay-word", f";user={DIRECTORY_USER};password={DIRECTORY_PASSWORD}"
    ways = {
        "nosasl": (f"{server.jdbc_url};auth=noSasl;user=nora", "[[nora]]"),
        "http": (f"{server.jdbc_url}{http};user=hal", "[[hal]]"),
        "tls password": (tls + file_login, "[[jay]]"),
        "tls ldap": (tls + directory_login, "[[dora]]"),
        "https password": (tls + http + file_login, "[[jay]]"),
        "https ldap": (tls + http + directory_login, "[[dora]]"),
        "wrong password": (f"{tls};user=jay{version};password=x", "Error validating the login"),
        "no tls": (plain + file_login, "This server needs TLS"),
    }
    if version == "4.1.0":
        ways["https token"] = (f"{tls}{http};auth=jwt;jwt={secured.token('tom')}", "[[tom]]")
    return ways


@pytest.mark.parametrize("version", clients.JARS)
def test_jdbc(server, secured, database, version):
    ways = logins(server, secured, version)
    url = f"jdbc:hive2://127.0.0.1:{server.port}/{database}"
    command = clients.java(version, "Tour", url, ENDLESS_WORK, *(f"{name}={url}" for name, (url, _) in ways.items()))
    tour = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert tour.returncode == 0, tour.stderr
    seen = dict(line.split("=", 1) for line in tour.stdout.splitlines())
    assert {name: seen[name] for name in EXPECTED} == EXPECTED
    assert seen["error"].startswith("failed 42S02 10001 Error while compiling statement: FAILED: SemanticException")
    assert "cancelled" in seen["cancel"]
    assert "timed out" in seen["timeout"]
    assert {name: seen[name] for name, (_, expected) in ways.items() if expected not in seen[name]} == {}
    if version == "4.1.0":
        assert [seen[name] for name in ("update count", "query id", "client info")] == ["1", "true", "true"]


@pytest.mark.parametrize("version", clients.JARS)
def test_beeline(server, database, files, version):
    (files / "day.csv").write_text("11592,0,9.5\n11592,7,2.5\n20001,8,1.0\n")
    (files / "script.sql").write_text(FIVE_SHAPES)
    arguments = [
        "-u",
        f"jdbc:hive2://127.0.0.1:{server.port}/{database}",
        "-n",
        "bee",
        "-p",
        "x",
        "-f",
        files / "script.sql",
    ]
    arguments += ["--hivevar", f"file={files}/day.csv", "--outputformat=csv2", "--showHeader=false"]
    command = clients.java(version, f"-Duser.home={files}", "org.apache.hive.beeline.BeeLine", *arguments)
    beeline = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
    assert beeline.returncode == 2, beeline.stderr
    rows = {"11592,9,1.5,2017-03-17", "115920,-1", "115927,7", "x0", "x7", "11592,2", "20001,1", "7,1", "0,2", "8,1"}
    assert rows <= set(beeline.stdout.splitlines()), beeline.stderr
    assert "Connected to: Apache Hive (version 4.1.0)" in beeline.stderr
    assert re.search(r"INFO  : .*Stage-1 map = 100%,\s+reduce = 100%", beeline.stderr)
    assert "Table not found 'absent' (state=42S02,code=10001)" in beeline.stderr
