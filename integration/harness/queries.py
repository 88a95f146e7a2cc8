"""Statements that several tests of the endpoint need."""


def numbers(count: int) -> str:
    """A subquery whose column n counts from 0."""
    return f"(SELECT n FROM (SELECT posexplode(split(space({count - 1}), ' ')) AS (n, blank)) positions)"


# Ten billion rows: the first arrive at once, and the last never.
ENDLESS_ROWS = f"SELECT a.n AS x, b.n AS y FROM {numbers(100_000)} a CROSS JOIN {numbers(100_000)} b"
ENDLESS_WORK = f"SELECT max(md5(concat(x, '-', y))) FROM ({ENDLESS_ROWS}) pairs"

PEOPLE = [
    "CREATE TABLE people (id INT, name STRING COMMENT 'as called', tags ARRAY<STRING>) COMMENT 'some people'",
    "INSERT INTO people SELECT 1, 'Åsa', array('a', 'b') UNION ALL SELECT 2, NULL, NULL",
]
