"""Random queries on random tables give DuckDB's rows, whichever rules are on and however many reducers run."""

import os
import random
from collections import Counter

import duckdb
import pytest

from harness import Session
from optimizer.rules import EXAMPLES

SEEDS = range(int(os.environ.get("SKEP_TEST_SEEDS", "3")))
QUERIES_PER_SEED = 15
SWITCHES = sorted({(it.setting, it.on, it.off) for it in EXAMPLES})
ALL_ON = {setting: on for setting, on, _ in SWITCHES}
ALL_OFF = {setting: off for setting, _, off in SWITCHES}

# Every table and every generated query has the columns k, j, s and v.
COLUMNS = "k INT, j INT, s STRING, v INT"
TABLES = {
    "plain": f"({COLUMNS})",
    "empty": f"({COLUMNS})",
    "by_v": "(k INT, j INT, s STRING) PARTITIONED BY (v INT) STORED AS PARQUET",
    "sorted4": f"({COLUMNS}) CLUSTERED BY (k) SORTED BY (k) INTO 4 BUCKETS",
    "sorted2": f"({COLUMNS}) CLUSTERED BY (k) SORTED BY (k) INTO 2 BUCKETS STORED AS PARQUET",
    "by_v_k": "(k INT, j INT, s STRING) PARTITIONED BY (v INT) CLUSTERED BY (k) INTO 2 BUCKETS",
    "skewed": f"({COLUMNS}) SKEWED BY (k) ON (1, 2) STORED AS DIRECTORIES",
}


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def row(self):
        values = [self.pick([1, self.random.randrange(12)]), self.random.randrange(4), f"'{self.pick('abc')}'"]
        values.append(self.random.randrange(4))
        return "(" + ", ".join("NULL" if self.random.random() < 0.1 else str(value) for value in values) + ")"

    def number(self, aliases):
        return f"{self.pick(aliases)}.{self.pick('kkjv')}"

    def condition(self, aliases, depth=2):
        number, constant = self.number(aliases), self.random.randrange(4)
        if depth and self.random.random() < 0.4:
            a, b = self.condition(aliases, depth - 1), self.condition(aliases, depth - 1)
            return self.pick(
                [f"({a} AND {b})", f"({a} OR {b})", f"(NOT {a})", f"(({a} AND {b}) OR ({a} AND {number} = 1))"]
            )
        return self.pick(
            [
                f"({number} {self.pick(['=', '=', '<>', '<', '>='])} {constant})",
                f"({number} {self.pick(['=', '<'])} {self.number(aliases)})",
                f"({number} IN (1, {constant}, {self.pick(['5', 'NULL'])}))",
                f"({number} IS {self.pick(['', 'NOT'])} NULL)",
                f"(coalesce({number}, 1) = {constant})",
                f"(CAST({number} AS BIGINT) > {constant}.5)",
                f"({self.pick(aliases)}.s = 'a')",
                f"({constant} > 0)",
            ]
        )

    def where(self, aliases):
        return f" WHERE {self.condition(aliases)}" if self.random.random() < 0.6 else ""

    def link(self, left, right):
        key = f"{self.pick(left)}.k = {right}.k"
        return self.pick(
            [
                key,
                key,
                f"{self.number(left)} = {self.number([right])}",
                f"{key} AND {self.number(left)} = {self.number([right])}",
                f"{key} AND {self.condition([*left, right], 1)}",
                f"{self.pick(left)}.k IS NOT DISTINCT FROM {right}.k",
                f"{self.number(left)} + 1 = {right}.k",
            ]
        )

    def source(self, depth):
        if depth == 0 or self.random.random() < 0.4:
            return self.pick([*(name for name in TABLES if name != "empty"), self.pick(list(TABLES)), self.common])
        return f"({self.query(depth - 1)})"

    def query(self, depth):
        shapes = [self.join, self.join, self.subquery, self.group, self.joined_group, self.window, self.union, self.top]
        return self.pick(shapes)(depth)

    def joined(self, depth):
        aliases, text = ["a"], f"{self.source(depth)} a"
        for alias in "bcd"[: self.pick([1, 1, 2, 3])]:
            kind = self.pick(["INNER", "INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL"])
            text += f" {kind} JOIN {self.source(depth if alias == 'b' else 0)} {alias} ON {self.link(aliases, alias)}"
            aliases.append(alias)
        return aliases, text + self.where(aliases)

    def join(self, depth):
        aliases, text = self.joined(depth)
        k, j, s, v = (f"{self.pick(aliases)}.{column} AS {column}" for column in "kjsv")
        # DISTINCT keeps joins of joins small.
        return f"SELECT {'DISTINCT' if depth < 2 else ''} {k}, {j}, {s}, {v} FROM {text}"

    def joined_group(self, depth):
        aliases, text = self.joined(depth)
        k, s, value = f"{self.pick(aliases)}.k", f"{self.pick(aliases)}.s", self.number(aliases)
        guarded = f"CASE WHEN {self.condition(aliases, 0)} THEN {value} END"
        count = f"count({self.pick(['*', value, guarded])})"
        value = self.pick([value, guarded])
        columns = f"{k} AS k, CAST({count} AS INT) AS j, {s} AS s, CAST(sum({value}) AS INT) AS v"
        return f"SELECT {columns} FROM {text} GROUP BY {k}, {s}"

    def subquery(self, depth):
        inner = f"FROM {self.source(depth)} b WHERE {self.condition(['b'], 1)}"
        test = self.pick(
            [
                f"{self.pick(['', 'NOT'])} EXISTS (SELECT 1 {inner} AND {self.link(['a'], 'b')})",
                f"{self.number(['a'])} {self.pick(['', 'NOT'])} IN (SELECT {self.number(['b'])} {inner})",
                f"a.v <= (SELECT {self.pick(['max(b.v)', 'count(*)'])} {inner} AND b.k = a.k)",
            ]
        )
        return f"SELECT a.k, a.j, a.s, a.v FROM {self.source(depth)} a WHERE {test}"

    def group(self, depth):
        calls = ["count(*)", "sum(a.v)", "max(a.j)", "count(DISTINCT a.j)", "sum(DISTINCT a.v)", "floor(avg(a.v))"]
        j, v = (f"CAST({self.pick(calls)} AS INT)" for _ in "jv")
        k, s, keys = self.pick(
            [
                ("a.k", "min(a.s)", " GROUP BY a.k"),
                ("a.k", "a.s", " GROUP BY a.k, a.s"),
                ("a.k", "a.s", " GROUP BY ROLLUP (a.k, a.s)"),
                ("a.v", "max(a.s)", " GROUP BY a.v"),
                ("min(a.k)", "max(a.s)", ""),
            ]
        )
        return f"SELECT {k} AS k, {j} AS j, {s} AS s, {v} AS v FROM {self.source(depth)} a{self.where(['a'])}{keys}"

    def window(self, depth):
        call = self.pick(["rank()", "dense_rank()", "sum(a.v)", "row_number()"])
        order = "a.j, a.k, a.s, a.v" if call == "row_number()" else "a.j"
        over = f"{call} OVER (PARTITION BY {self.pick(['a.k', 'a.s', 'a.k, a.s'])} ORDER BY {order})"
        ranked = f"SELECT a.k, a.j, a.s, CAST({over} AS INT) AS v FROM {self.source(depth)} a"
        return f"SELECT a.k, a.j, a.s, a.v FROM ({ranked}) a{self.pick([' WHERE a.v <= 2', self.where(['a'])])}"

    def union(self, depth):
        first = self.source(depth)
        second = self.pick([first, self.source(depth)])
        return (
            f"SELECT a.k, a.j, a.s, a.v FROM {first} a{self.where(['a'])} UNION {self.pick(['ALL', 'ALL', ''])} "
            f"SELECT a.k, 2 AS j, a.s, a.v FROM {second} a{self.where(['a'])}"
        )

    def top(self, depth):
        return f"SELECT a.k, a.j, a.s, a.v FROM {self.source(depth)} a ORDER BY k, j, s, v LIMIT {self.pick([0, 3, 9])}"

    def statement(self):
        self.common = "plain"
        definition = self.query(0)
        self.common = "common"
        return f"WITH common AS ({definition}) {self.query(2)}"

    def configurations(self, turn):
        setting, on, off = SWITCHES[turn % len(SWITCHES)]
        mixed = {setting: self.pick([on, off]) for setting, on, off in SWITCHES}
        for settings in ({**ALL_ON, setting: off}, {**ALL_OFF, setting: on}, mixed):
            yield {**settings, "mapreduce.job.reduces": self.pick(["1", "5"]), "hive.skewjoin.key": "3"}
        yield {}


@pytest.mark.parametrize("seed", SEEDS)
def test_rules_never_change_the_rows(server, database, session, seed):
    generator, reference = Generator(seed), duckdb.connect(config={"threads": 1})
    for name, definition in TABLES.items():
        session.rows(f"CREATE TABLE `{name}` {definition}")
        reference.sql(f"CREATE TABLE {name} ({COLUMNS})")
        for verb in ["OVERWRITE TABLE", "INTO"][: {"empty": 0, "sorted2": 2}.get(name, 1)]:
            rows = ", ".join(generator.row() for _ in range(generator.pick([6, 20])))
            session.rows(f"INSERT {verb} `{name}` VALUES {rows}")
            reference.sql(f"INSERT INTO {name} VALUES {rows}")
    for turn in range(seed * QUERIES_PER_SEED, (seed + 1) * QUERIES_PER_SEED):
        query = generator.statement()
        expected = Counter(reference.sql(query).fetchall())
        for settings in generator.configurations(turn):
            with Session(server.port, database, configuration=settings) as configured:
                assert Counter(configured.rows(query)) == expected, (query, settings)


def test_a_session_gets_the_settings_that_it_is_opened_with(server):
    with Session(server.port, configuration=ALL_OFF) as session:
        assert session.value("SET hive.cbo.enable") == "hive.cbo.enable=false"
