"""Random nested subqueries over tables with NULLs and duplicates, checked against a row-by-row evaluator (SQLite)."""

import random
import sqlite3
from collections import Counter

import pytest

TABLES = {
    "r": [(1, 1), (1, 2), (2, None), (None, 3), (3, 3), (3, 3), (None, None), (5, 0)],
    "s": [(1, 2), (2, 2), (2, 1), (3, None), (None, 1), (4, 4)],
    "t": [(1, 1), (2, 3), (3, 2), (3, 0)],
    "e": [],
}
QUERIES_PER_SEED = 40


class Writer:
    """Writes each query twice, since SQLite has no ANY, ALL or <=>: `«ours¦theirs»` marks where they differ."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.aliases = 0

    def pick(self, *choices):
        return self.random.choice(choices)

    def alias(self):
        self.aliases += 1
        return f"q{self.aliases}"

    def column(self, aliases):
        return f"{self.pick(*aliases)}.{self.pick('a', 'b')}"

    def comparison(self, own, outer):
        operator = self.pick("=", "=", "=", "<", ">=", "<>", "«<=>¦IS»")
        other = self.pick(self.column(outer or own), self.column(outer or own), f"{self.column(outer or own)} + 1", "2")
        return f"{self.column(own)} {operator} {other}"

    def condition(self, own, outer, depth):
        terms = [self.comparison(own, outer) for _ in range(self.pick(1, 1, 2))]
        if depth and self.random.random() < 0.4:
            terms.append(self.predicate(own + outer, depth - 1))
        return self.pick(" AND ", " AND ", " OR ").join(f"({term})" for term in terms)

    def source(self, outer, depth):
        """A FROM clause with its WHERE, and its aliases."""
        own = [self.alias()]
        text = f"{self.pick('r', 's', 's', 't', 't', 'e')} {own[0]}"
        if self.random.random() < 0.25:
            own.append(self.alias())
            kind = self.pick("JOIN", "LEFT JOIN")
            text += f" {kind} t {own[1]} ON {own[0]}.a = {own[1]}.a AND {self.comparison(own, outer)}"
        if self.random.random() < 0.85:
            text += f" WHERE {self.condition(own, outer, depth)}"
        return text, own

    def rows(self, outer, depth):
        """A query of one column, v."""
        text, own = self.source(outer, depth)
        value, key = self.column(own), self.column(own)
        if depth and self.random.random() < 0.15:
            operator = self.pick("UNION ALL", "UNION", "INTERSECT", "EXCEPT")
            second, theirs = self.source(outer, 0)
            return f"SELECT {value} v FROM {text} {operator} SELECT {self.column(theirs)} FROM {second}"
        return self.pick(
            f"SELECT {value} v FROM {text}",
            f"SELECT {value} v FROM {text}",
            f"SELECT DISTINCT {value} + {self.column(outer)} v FROM {text}",
            f"SELECT count({value}) v FROM {text}",
            f"SELECT max({value}) v FROM {text} GROUP BY {key}",
            f"SELECT count(*) v FROM {text} GROUP BY {key} HAVING count(*) >= {self.column(outer)}",
            f"SELECT {value} v FROM {text} ORDER BY v NULLS LAST LIMIT 2",
            f"SELECT rank() OVER (ORDER BY {value} NULLS LAST) v FROM {text}",
        )

    def scalar(self, outer, depth):
        text, own = self.source(outer, depth)
        value = self.column(own)
        query = self.pick(
            f"SELECT {self.pick('min', 'sum', 'count')}({value}) FROM {text}",
            f"SELECT count(*) + {self.column(outer)} FROM {text}",
            f"SELECT coalesce(sum({value} * {self.column(outer)}), 7) FROM {text}",
            f"SELECT count(*) FROM {text} HAVING count(*) <> 1",
            f"SELECT {value} v FROM {text} ORDER BY v DESC NULLS LAST LIMIT 1",
        )
        return f"({query})"

    def predicate(self, outer, depth):
        operand, negation = self.column(outer), self.pick("", "NOT ")
        kind = self.pick("exists", "in", "in", "pair", "scalar", "quantified")
        if kind == "exists":
            return f"{negation}EXISTS ({self.rows(outer, depth)})"
        if kind == "in":
            return f"{operand} {negation}IN ({self.rows(outer, depth)})"
        if kind == "pair":
            text, own = self.source(outer, 0)
            return f"({operand}, {self.column(outer)}) {negation}IN (SELECT {own[0]}.a, {own[0]}.b FROM {text})"
        if kind == "scalar":
            return f"{operand} {self.pick('=', '<')} {self.scalar(outer, depth)}"
        return self.quantified(operand, outer)

    def quantified(self, operand, outer):
        text, own = self.source(outer, 0)
        value, operator = self.column(own), self.pick("=", "<>", "<", ">=")
        word, decides = self.pick(("ANY", 1), ("ALL", 0))
        rows = f"SELECT «{value}¦{operand} {operator} {value}» FROM {text}"
        return f"«{operand} {operator} {word}¦{'' if decides else 'NOT '}{decides} IN» ({rows})"

    def query(self):
        alias = self.alias()
        predicate, select = self.predicate([alias], 1), f"SELECT {alias}.a, {alias}.b"
        return self.pick(
            f"{select} FROM r {alias} WHERE {predicate}",
            f"{select} FROM r {alias} WHERE {predicate}",
            f"{select}, {predicate} FROM r {alias}",
            f"{select}, {self.scalar([alias], 1)} FROM r {alias}",
            f"{select}, count(*) FROM r {alias} GROUP BY {alias}.a, {alias}.b HAVING {predicate}",
            f"{select}, z.b FROM r {alias} LEFT JOIN s z ON z.a = {alias}.a AND {self.predicate([alias, 'z'], 0)}",
        )


def version(text, index):
    head, *marked = text.split("«")
    return head + "".join(part.split("»")[0].split("¦")[index] + part.split("»", 1)[1] for part in marked)


@pytest.mark.parametrize("seed", range(3))
def test_subqueries_agree_with_row_by_row_evaluation(session, seed):
    reference = sqlite3.connect(":memory:")
    for name, rows in TABLES.items():
        values = str(rows)[1:-1].replace("None", "NULL")
        for run in (session.rows, reference.execute):
            run(f"CREATE TABLE {name} (a INT, b INT)")
            if rows:
                run(f"INSERT INTO {name} VALUES {values}")
    writer = Writer(seed)
    for _ in range(QUERIES_PER_SEED):
        query = writer.query()
        expected = Counter(reference.execute(version(query, 1)).fetchall())
        assert Counter(map(tuple, session.rows(version(query, 0)))) == expected, version(query, 0)
