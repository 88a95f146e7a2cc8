"""The work that is timed."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from benchmarks import data
from benchmarks.data import Table


@dataclass(frozen=True)
class Query:
    """SQL that every engine takes, but for the dialects that have their own."""

    sql: str
    dialects: dict[str, str] = field(default_factory=dict)

    def text(self, dialect: str) -> str:
        return self.dialects.get(dialect, self.sql)


@dataclass(frozen=True)
class Suite:
    tables: list[Table]
    queries: dict[str, Query]
    # The same rows in a form that DuckDB reads, where `tables` is not.
    reference: list[Table] | None = None


GROUP_BY = Query(
    "SELECT l_returnflag, l_shipmode, count(*), sum(l_extendedprice), avg(l_quantity) FROM lineitem "
    "WHERE l_discount > 0.02 GROUP BY l_returnflag, l_shipmode"
)
ROW_NUMBER = Query(
    "SELECT count(*), sum(n * l_linenumber) FROM (SELECT l_linenumber, row_number() OVER "
    "(PARTITION BY l_suppkey ORDER BY l_extendedprice, l_linenumber) AS n FROM lineitem) numbered"
)
COUNT_DISTINCT = Query("SELECT l_shipmode, count(DISTINCT l_partkey) FROM lineitem GROUP BY l_shipmode")
LOG_QUERIES = {
    "json": Query(
        "SELECT json_extract_string(line, '$.level') AS level, count(DISTINCT json_extract_string(line, '$.user.id')) "
        "FROM log GROUP BY level",
        {
            "hive": "SELECT get_json_object(line, '$.level'), count(DISTINCT get_json_object(line, '$.user.id')) "
            "FROM log GROUP BY get_json_object(line, '$.level')",
            "chdb": "SELECT JSONExtractString(line, 'level') AS level, uniqExact(JSONExtractRaw(line, 'user', 'id')) "
            "FROM log GROUP BY level",
        },
    ),
    "explode": Query(
        "SELECT word, count(*) AS n FROM (SELECT unnest(string_split(json_extract_string(line, '$.words'), ' ')) "
        "AS word FROM log) GROUP BY word ORDER BY n DESC, word LIMIT 20",
        {
            "hive": "SELECT word, count(*) AS n FROM log LATERAL VIEW explode(split(get_json_object(line, '$.words'), "
            "' ')) words AS word GROUP BY word ORDER BY n DESC, word LIMIT 20",
            "chdb": "SELECT arrayJoin(splitByChar(' ', JSONExtractString(line, 'words'))) AS word, count(*) AS n "
            "FROM log GROUP BY word ORDER BY n DESC, word LIMIT 20",
        },
    ),
    "regex": Query(
        "SELECT count(DISTINCT regexp_extract(line, '/item/([0-9]+)[.]html', 1)) FROM log",
        {
            "chdb": "SELECT uniqExact(extract(line, '/item/([0-9]+)[.]html')) FROM log",
            "datafusion": "SELECT count(DISTINCT regexp_match(line, '/item/([0-9]+)[.]html')[1]) FROM log",
        },
    ),
}


def standard(suite: str) -> dict[str, Query]:
    return {name: Query(sql) for name, sql in data.tpc_queries(suite).items()}


def tpch(scale: float) -> Suite:
    return Suite(list(data.tpc("tpch", scale).values()), standard("tpch"))


def tpcds(scale: float) -> Suite:
    tables = data.tpc("tpcds", scale).values()
    by_date = [data.partitioned(it, data.DATE_KEYS[it.name]) if it.name in data.DATE_KEYS else it for it in tables]
    return Suite(by_date, standard("tpcds"))


def lineitem(form: Callable[[Table], Table], **queries: Query) -> Callable[[float], Suite]:
    def suite(scale: float) -> Suite:
        table = data.tpc("tpch", scale)["lineitem"]
        return Suite([form(table)], queries, [table])

    return suite


def logs(scale: float) -> Suite:
    return Suite([data.json_log(data.tpc("tpch", scale)["orders"])], LOG_QUERIES)


# Each suite, and its usual scale.
SUITES: dict[str, tuple[Callable[[float], Suite], float]] = {
    "tpch": (tpch, 5),
    "tpcds": (tpcds, 2),
    "parquet": (lineitem(replace, group_by=GROUP_BY, count_distinct=COUNT_DISTINCT), 1),
    "text": (lineitem(data.as_text, group_by=GROUP_BY, row_number=ROW_NUMBER), 1),
    "orc": (lineitem(data.as_orc, group_by=GROUP_BY), 1),
    "partitions": (lineitem(lambda table: data.partitioned(table, "l_shipdate"), group_by=GROUP_BY), 1),
    "logs": (logs, 1),
}
