"""Small tables with NULLs, duplicates and no rows at all, and random queries over them."""

from collections.abc import Callable, Iterator
from random import Random

TABLE = r"(a int, b int, c string) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'"
SIZES = {"r": 12, "s": 9, "t": 4, "nothing": 0}


def rows(count: int, random: Random) -> Iterator[str]:
    for _ in range(count):
        yield "\t".join(random.choice([*values, r"\N"]) for values in ("0123", "1125", "xyyz"))


class Queries:
    """Every query has the columns `a int, b int, c string`, so any can stand inside any other."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.aliases = 0

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def source(self, depth: int) -> tuple[str, str]:
        """A table or a subquery, and its alias."""
        self.aliases += 1
        alias = f"q{self.aliases}"
        nested = depth > 0 and self.random.random() < 0.4
        relation = f"({self.query(depth - 1)})" if nested else self.pick("r", "r", "s", "s", "t", "nothing")
        return f"{relation} {alias}", alias

    def number(self, x: str) -> str:
        return self.pick(f"{x}.a", f"{x}.a", f"{x}.b", f"{x}.b", f"{x}.a + {x}.b", f"coalesce({x}.a, 2)")

    def condition(self, x: str) -> str:
        number = self.number(x)
        simple = [f"{number} {self.pick('=', '<', '>=', '<>')} {self.pick('1', '2')}", f"{number} IS NULL"]
        simple += [f"{x}.c = 'y'", f"{x}.c IS NOT NULL", f"{number} NOT IN (0, 2)", f"{x}.a < {x}.b"]
        first, second = self.random.sample(simple, 2)
        return self.pick(first, first, f"({first} OR {second})", f"NOT ({first} AND {second})")

    def filtered(self, depth: int) -> str:
        source, x = self.source(depth)
        return f"SELECT {self.number(x)} AS a, {x}.b, {x}.c FROM {source} WHERE {self.condition(x)}"

    def join(self, depth: int) -> str:
        (left, x), (right, y) = self.source(depth), self.source(depth)
        kind = self.pick("INNER", "LEFT", "RIGHT", "FULL", "LEFT SEMI")
        on = f"{x}.a {self.pick('=', '=', '<=>')} {y}.{self.pick('a', 'b')}"
        on += self.pick("", f" AND {self.condition(x)}", f" AND {self.condition(y)}", f" AND {x}.b < {y}.b")
        seen = x if kind == "LEFT SEMI" else y
        where = self.pick("", "", f" WHERE {self.condition(x)}", f" WHERE {self.condition(seen)}")
        return f"SELECT {x}.a, {seen}.b, {self.pick(x, seen)}.c FROM {left} {kind} JOIN {right} ON {on}{where}"

    def aggregate(self, x: str) -> str:
        function = self.pick("count(", "count(DISTINCT ", "sum(", "sum(DISTINCT ", "min(", "max(")
        return self.pick("CAST(count(*) AS int)", *[f"CAST({function}{self.number(x)}) AS int)"] * 4)

    def grouped(self, depth: int) -> str:
        source, x = self.source(depth)
        if self.random.random() < 0.25:
            return f"SELECT {self.aggregate(x)} AS a, {self.aggregate(x)} AS b, max({x}.c) AS c FROM {source}"
        keys = self.pick("{}, {}", "{}, {}", "ROLLUP({}, {})", "CUBE({}, {})").format(f"{x}.a", f"{x}.c")
        having = self.pick("", "", " HAVING count(*) > 1", f" HAVING {x}.a IS NULL OR min({x}.b) = 1")
        return f"SELECT {x}.a, {self.aggregate(x)} AS b, {x}.c FROM {source} GROUP BY {keys}{having}"

    def subquery(self, depth: int) -> str:
        (outer, x), (inner, y) = self.source(depth), self.source(0)
        where = self.pick(self.condition(y), f"{y}.c = {x}.c", f"{y}.b = {x}.b AND {self.condition(y)}")
        rest, negation = f"FROM {inner} WHERE {where}", self.pick("", "NOT ")
        scalar = f"(SELECT {self.pick('count', 'max', 'sum')}({y}.a) {rest})"
        test = self.pick(f"{x}.a {negation}IN (SELECT {y}.a {rest})", f"{negation}EXISTS (SELECT 1 {rest})")
        test = self.pick(test, test, f"{test} OR {self.condition(x)}", f"{x}.a >= {scalar}")
        return f"SELECT {x}.a, {x}.b, {x}.c FROM {outer} WHERE {test}"

    def set_operation(self, depth: int) -> str:
        (left, _), (right, _) = self.source(depth), self.source(depth)
        operator = self.pick("UNION", "INTERSECT", "EXCEPT") + self.pick("", " ALL")
        return f"SELECT a, 1 AS b, c FROM {left} {operator} SELECT a, {self.pick('1', 'b')} AS b, c FROM {right}"

    def window(self, depth: int) -> str:
        source, x = self.source(depth)
        order = f"{x}.b {self.pick('', 'DESC', 'NULLS FIRST')}"
        frame = self.pick("", "RANGE BETWEEN 1 PRECEDING AND CURRENT ROW", "RANGE BETWEEN CURRENT ROW AND 3 FOLLOWING")
        over = f"OVER ({self.pick('', f'PARTITION BY {x}.c')} ORDER BY {order}"
        call = self.pick(
            f"rank() {over})", f"dense_rank() {over})", f"{self.pick('sum', 'count')}({x}.a) {over} {frame})"
        )
        return f"SELECT {x}.a, CAST({call} AS int) AS b, {x}.c FROM {source}"

    def top(self, depth: int) -> str:
        source, _ = self.source(depth)
        order = ", ".join(f"{column} {self.pick('', 'DESC')}" for column in self.random.sample("abc", 3))
        return f"SELECT {self.pick('', 'DISTINCT')} a, b, c FROM {source} ORDER BY {order} LIMIT {self.pick('1', '4')}"

    def query(self, depth: int = 2) -> str:
        shapes: list[Callable[[int], str]] = [self.filtered, self.join, self.join, self.grouped, self.subquery]
        return self.random.choice([*shapes, self.subquery, self.set_operation, self.window, self.top])(depth)
