"""Apache Superset, through the REST API that its own pages use."""

import json
import os
import subprocess

import pytest

from harness import clients, free_port, transports, wait_until
from harness.secured import is_listening

pytestmark = pytest.mark.slow

CONFIGURATION = """
SECRET_KEY = "only for this test, and long enough for a token's signature"
WTF_CSRF_ENABLED = TALISMAN_ENABLED = False
"""


@pytest.fixture
def api(tmp_path):
    (tmp_path / "config.py").write_text(CONFIGURATION)
    env = {**os.environ, "SUPERSET_HOME": str(tmp_path), "SUPERSET_CONFIG_PATH": str(tmp_path / "config.py")}
    env["SCARF_ANALYTICS"] = "false"
    superset, port, headers = clients.python("superset") / "superset", free_port(), {"Content-Type": "application/json"}
    admin = "fab create-admin --username a --password a --firstname a --lastname a --email a@example.com"
    for command in ("db upgrade", admin, "init"):
        subprocess.run([superset, *command.split()], env=env, check=True)

    def api(path, **body):
        data = json.dumps(body).encode() if body else None
        status, text = transports.request(port, "POST" if body else "GET", f"/api/v1/{path}", headers, data)
        assert status < 300, text
        return json.loads(text)

    with subprocess.Popen([superset, "run", "--host", "127.0.0.1", "--port", str(port)], env=env) as process:
        try:
            wait_until(lambda: is_listening(port), "Superset", 300)
            headers["Authorization"] = (
                f"Bearer {api('security/login', username='a', password='a', provider='db')['access_token']}"
            )
            yield api
        finally:
            process.kill()


def test_add_browse_query_and_chart(server, session, database, api):
    session.rows("CREATE TABLE sale (sold TIMESTAMP, total INT) PARTITIONED BY (shop STRING)")
    session.rows(
        "INSERT INTO sale VALUES ('2024-01-30 10:00:00', 1, 'a'),"
        " ('2024-01-31 11:00:00', 2, 'b'), ('2024-02-06 00:00:00', 4, 'b')"
    )
    session.rows("CREATE VIEW big_sale AS SELECT * FROM sale WHERE total > 1")

    extra = {"engine_params": {"connect_args": {"configuration": {"hive.datetime.formatter": "SIMPLE"}}}}
    uri = f"hive://bi@127.0.0.1:{server.port}/{database}"
    number = api("database/", database_name="skep", sqlalchemy_uri=uri, extra=json.dumps(extra))["id"]
    assert database in api(f"database/{number}/schemas/")["result"]
    listed = api(f"database/{number}/tables/?q=(schema_name:{database})")["result"]
    assert {(it["value"], it["type"]) for it in listed} == {("sale", "table"), ("big_sale", "view")}
    table = api(f"database/{number}/table_metadata/?name=sale&schema={database}")
    assert [column["name"] for column in table["columns"]] == ["sold", "total", "shop"]
    assert api(f"database/{number}/table_metadata/extra/?name=sale&schema={database}")["partitions"]["latest"] == {
        "shop": "b"
    }

    sql = "SELECT shop, sum(total) AS total FROM sale GROUP BY shop ORDER BY shop"
    answer = api("sqllab/execute/", database_id=number, schema=database, sql=sql)
    assert answer["data"] == [{"shop": "a", "total": 1}, {"shop": "b", "total": 6}]

    dataset = {"id": api("dataset/", database=number, schema=database, table_name="sale")["id"], "type": "table"}
    metric = {"expressionType": "SQL", "sqlExpression": "sum(total)", "label": "sum"}
    for grain, totals in [
        ("P1D", [1, 2, 4]),
        ("PT1H", [1, 2, 4]),
        ("P1M", [3, 4]),
        ("P3M", [7]),
        ("1969-12-28T00:00:00Z/P1W", [3, 4]),
    ]:
        axis = {"columnType": "BASE_AXIS", "sqlExpression": "sold", "label": "sold", "timeGrain": grain}
        chart = api(
            "chart/data", datasource=dataset, queries=[{"columns": [axis], "metrics": [metric], "row_limit": 100}]
        )
        assert [row["sum"] for row in sorted(chart["result"][0]["data"], key=lambda row: row["sold"])] == totals
