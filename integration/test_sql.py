"""Runs every file under sql/."""

from pathlib import Path

import pytest

from harness.sql_file import Runner

FOLDER = Path(__file__).parent / "sql"


@pytest.mark.parametrize("name", sorted(str(it.relative_to(FOLDER).with_suffix("")) for it in FOLDER.rglob("*.sql")))
def test_sql(name, server, session, files, request):
    runner = Runner(session, files, {"warehouse": str(server.warehouse)})
    if failures := runner.run(FOLDER / f"{name}.sql", request.config.getoption("rewrite")):
        pytest.fail("\n\n".join(failures), pytrace=False)
