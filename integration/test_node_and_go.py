"""Node's hive-driver and Go's gohive."""

import json
import subprocess

import pytest

from harness import clients
from harness.queries import PEOPLE


@pytest.fixture(autouse=True)
def people(session):
    for statement in PEOPLE:
        session.rows(statement)


@pytest.mark.parametrize("transport", ["sasl", "nosasl", "http"])
def test_node(server, database, transport):
    command = ["node", clients.node() / "check.js", str(server.port), database, transport]
    report = json.loads(subprocess.check_output(command, timeout=60))
    assert report["people"] == [{"id": 1, "name": "Åsa", "tags": ["a", "b"]}, {"id": 2, "name": None, "tags": None}]
    assert (report["numbers"], report["tables"]) == (250, ["people"])
    assert "Table not found" in report["error"]


@pytest.mark.parametrize(("login", "transport"), [("NONE", "binary"), ("NOSASL", "binary"), ("NONE", "http")])
def test_go(server, database, login, transport):
    command = [clients.go(), str(server.port), database, login, transport]
    *rows, error = subprocess.check_output(command, text=True, timeout=60).splitlines()
    assert rows == ['1 Åsa ["a","b"]', "2 <nil> <nil>"]
    assert "Table not found" in error
