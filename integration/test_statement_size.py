"""Generated SQL: long chains run, and so does nesting up to the stated limit; past it, the refusal names the limit."""

import pytest

from harness.session import SqlError

LONG = 2000
DEEP = 150


def nested(levels, wrap, core):
    for _ in range(levels):
        core = wrap.format(core)
    return core


def chain_of_ctes(length):
    steps = ", ".join(f"c{i + 1} AS (SELECT n + 1 AS n FROM c{i})" for i in range(length))
    return f"WITH c0 AS (SELECT n FROM one), {steps} SELECT n FROM c{length}"


def union(operator, count):
    return "SELECT count(*) FROM (" + f" {operator} ".join(f"SELECT {i}" for i in range(count)) + ") u"


def joins(count):
    return "SELECT count(*) FROM one t0 " + " ".join(f"JOIN one t{i} USING (n)" for i in range(1, count))


ACCEPTED = {
    "or": ("SELECT n FROM one WHERE " + " OR ".join(f"n + {i} = {LONG}" for i in range(LONG)), 1),
    "in": (f"SELECT n FROM one WHERE n IN {tuple(range(100_000))}", 1),
    "case": ("SELECT CASE " + " ".join(f"WHEN n = {i} THEN {i + 1}" for i in range(LONG)) + " END FROM one", 2),
    "concat": ("SELECT length(" + " || ".join(["n"] * LONG) + ") FROM one", LONG),
    "union": (union("UNION ALL", 10_000), 10_000),
    "union distinct": (union("UNION", LONG), LONG),
    "values": ("SELECT count(*) FROM (VALUES " + ", ".join(f"({i}, 'a')" for i in range(5 * LONG)) + ") v", 5 * LONG),
    "columns": ("SELECT c7 FROM (SELECT " + ", ".join(f"n + {i} c{i}" for i in range(LONG)) + " FROM one) w", 8),
    "sum": ("SELECT " + " + ".join(["n"] * 450) + " FROM one", 450),
    "calls": (f"SELECT {nested(450, 'abs({})', 'n')} FROM one", 1),
    "subqueries": (nested(DEEP, "SELECT n + 1 AS n FROM ({}) s", "SELECT n FROM one"), DEEP + 1),
    "ctes": (chain_of_ctes(DEEP), DEEP + 1),
    "joins": (joins(40), 1),
}
REFUSED = {
    "parentheses": ("SELECT " + "(" * 100_000 + "1" + ")" * 100_000, "more than 500 levels"),
    "brackets": ("SELECT " + "a[" * 100_000 + "1" + "]" * 100_000, "more than 500 levels"),
    "types": ("SELECT cast(NULL AS " + "array<" * 100_000 + "int" + ">" * 100_000 + ")", "more than 500 levels"),
    "union": (union("UNION ALL", 100_001), "more than 100000 operators"),
    "except": (union("EXCEPT", LONG), "more than 1000 operators"),
    "sum": ("SELECT " + " + ".join(["1"] * 5000), "more than 500 levels"),
    "ctes": (chain_of_ctes(5000), "more than 500 levels"),
    "joins": (joins(1100), "more than 1000 operators"),
    "doubling": (f"SELECT {nested(40, 'CASE {} WHEN 0 THEN 1 WHEN 1 THEN 0 END', 'n')} FROM one", "parts"),
}


@pytest.fixture
def one(session):
    session.rows("CREATE TABLE one AS SELECT 1 AS n")
    return session


@pytest.mark.parametrize("shape", ACCEPTED)
def test_a_large_statement_runs(one, shape):
    sql, answer = ACCEPTED[shape]
    assert one.value(sql) == answer


@pytest.mark.parametrize("shape", REFUSED)
def test_a_statement_past_a_limit_is_refused(one, shape):
    sql, limit = REFUSED[shape]
    with pytest.raises(SqlError, match=limit):
        one.rows(sql)
    assert one.value("SELECT n FROM one") == 1
