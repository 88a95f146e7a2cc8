"""One example of each rule, on tables of any size. The tests and the benchmark both run these."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from harness import Session

COMMON_JOIN = {"hive.auto.convert.join": "false"}
FOUR_REDUCERS = {"mapreduce.job.reduces": "4"}
NO_FILTERS = {"hive.tez.dynamic.semijoin.reduction": "false"}


def create_tables(session: Session, thousands: int) -> None:
    """`sales` has that many thousand rows and `people` a tenth as many. The other large tables copy `sales`."""
    people = thousands * 100
    series = "SELECT pos AS n FROM (SELECT 1) one LATERAL VIEW posexplode(split(space({} - 1), ' ')) s AS pos, blank"
    columns = "(id INT, person INT, item INT, amount INT)"
    for sql in [
        "SET hive.stats.column.autogather=false",
        f"CREATE TABLE thousand AS {series.format(1000)}",
        f"CREATE VIEW numbers AS SELECT a.n + b.n * 1000 AS n FROM thousand a, ({series.format(thousands)}) b",
        f"CREATE TABLE sales {columns} PARTITIONED BY (day INT) STORED AS PARQUET",
        f"INSERT INTO sales SELECT n, pmod(murmur_hash(n), {people}), pmod(murmur_hash(n, 1), 100), n % 97, n % 10 "
        "FROM numbers DISTRIBUTE BY n % 10",
        "CREATE TABLE people STORED AS PARQUET AS "
        f"SELECT n AS person, concat('city', n % 50) AS city, n % 80 AS age FROM numbers WHERE n < {people}",
        "CREATE TABLE items STORED AS PARQUET AS SELECT n AS item, n % 5 AS kind FROM thousand WHERE n < 100",
        "CREATE TABLE days STORED AS PARQUET AS SELECT n AS day, n = 3 AS holiday FROM thousand WHERE n < 10",
        "CREATE TABLE lines AS SELECT id, person, item, amount FROM sales",
        *(
            statement
            for name, buckets, order in [
                ("sorted8", 8, "SORTED BY (id)"),
                ("sorted4", 4, "SORTED BY (id)"),
                ("unsorted4", 4, ""),
                ("unsorted3", 3, ""),
            ]
            for statement in [
                f"CREATE TABLE {name} {columns} CLUSTERED BY (id) {order} INTO {buckets} BUCKETS STORED AS PARQUET",
                f"INSERT INTO {name} SELECT * FROM lines",
            ]
        ),
        f"CREATE TABLE skewed {columns} SKEWED BY (person) ON (7, 8) STORED AS DIRECTORIES STORED AS PARQUET",
        "INSERT OVERWRITE TABLE skewed "
        "SELECT id, CASE WHEN id % 2 = 0 THEN 7 WHEN id % 100 = 1 THEN NULL ELSE person END, item, amount FROM lines",
        "CREATE TABLE copy8 LIKE sorted8",
        "CREATE TABLE by_item (id INT) PARTITIONED BY (item INT)",
        "CREATE TABLE first_half (id INT)",
        "CREATE TABLE second_half (id INT)",
    ]:
        session.rows(sql)


@dataclass(frozen=True)
class Example:
    """`query` does less of `counter` with `setting` at `on` than at `off`, and the rule leaves `unaffected` alone."""

    rule: str
    setting: str
    counter: str
    query: str
    unaffected: str
    settings: Mapping[str, str] = field(default_factory=dict)
    on: str = "true"
    off: str = "false"


def count_of(source: str) -> str:
    return f"SELECT count(*), sum(a.amount) FROM {source}"


RANKED = (
    "SELECT item, id FROM (SELECT item, id, {}() OVER (PARTITION BY item ORDER BY id) AS r FROM sales) w WHERE r <= 2"
)
TOTALS = (
    "WITH t AS (SELECT person, sum(amount) AS total FROM sales GROUP BY person) "
    "SELECT person FROM t WHERE total = (SELECT max(total) FROM t)"
)

# A sum of doubles depends on the order of the rows, so its readers must share one run of it.
ROOTS = "WITH t AS (SELECT day, item, sum(sqrt(amount)) AS total FROM sales GROUP BY day, item)"

EXAMPLES = [
    Example(
        "ConstantPropagate",
        "hive.optimize.constant.propagation",
        "largest task",
        count_of("sales a, items i WHERE (a.day = 1 AND a.item = i.item) OR (a.day = 2 AND a.item = i.item)"),
        "SELECT count(*) FROM sales WHERE amount < rand()",
        {**COMMON_JOIN, **FOUR_REDUCERS},
    ),
    Example(
        "PredicatePushDown",
        "hive.optimize.ppd",
        "files read",
        count_of("(SELECT day, sum(amount) AS amount FROM sales GROUP BY day) a WHERE day = 3"),
        count_of("(SELECT id, amount FROM sales ORDER BY id LIMIT 5) a WHERE amount > 2"),
    ),
    Example(
        "ImpliedFilters",
        "hive.optimize.ppd",
        "files read",
        count_of("sales a JOIN items i ON a.item = i.item WHERE (day = 1 AND kind = 1) OR (day = 2 AND kind = 2)"),
        count_of("sales a JOIN items i ON a.item = i.item WHERE day = 1 OR kind = 2"),
    ),
    Example(
        "PredicateTransitivePropagate",
        "hive.ppd.recognizetransivity",
        "files read",
        count_of("days d JOIN sales a ON a.day = d.day WHERE d.day = 3"),
        count_of("sales a LEFT JOIN (SELECT * FROM days WHERE day = 3) d ON a.day = d.day"),
        NO_FILTERS,
    ),
    Example(
        "PushIntoSharedPlans",
        "hive.optimize.ppd",
        "files read",
        f"{ROOTS} SELECT count(*) FROM t a JOIN t b ON a.item = b.item WHERE a.day = 1 AND b.day = 2",
        f"{ROOTS} SELECT count(*) FROM t a JOIN t b ON a.item = b.item WHERE a.day = 1",
    ),
    Example(
        "SimplifyOuterJoins",
        "skep.optimize.outer.joins",
        "rows",
        count_of("sales a LEFT JOIN people p ON a.person = p.person WHERE p.age = 30"),
        count_of("sales a LEFT JOIN people p ON a.person = p.person WHERE coalesce(p.age, 30) = 30"),
    ),
    Example(
        "AntiJoin",
        "hive.auto.convert.anti.join",
        "rows",
        "SELECT count(*) FROM people p LEFT JOIN sales s ON p.person = s.person WHERE s.person IS NULL",
        "SELECT count(*) FROM people p LEFT JOIN sales s ON p.person = s.person WHERE s.amount IS NULL",
    ),
    Example(
        "NullScanOptimizer",
        "hive.optimize.null.scan",
        "files read",
        count_of("sales a FULL JOIN people p ON a.person = p.person WHERE a.amount > 1 AND p.age = NULL"),
        "SELECT count(*) FROM sales WHERE amount < 0",
    ),
    Example(
        "BucketPruner",
        "hive.tez.bucket.pruning",
        "files read",
        count_of("sorted8 TABLESAMPLE (BUCKET 1 OUT OF 4 ON id) a"),
        count_of("sorted8 TABLESAMPLE (BUCKET 1 OUT OF 4 ON person) a"),
    ),
    Example(
        "ListBucketingPruner",
        "hive.optimize.listbucketing",
        "files read",
        count_of("skewed a WHERE person = 9"),
        count_of("skewed a WHERE person = 9 OR amount = 1"),
    ),
    Example(
        "StatsOptimizer",
        "hive.compute.query.using.stats",
        "jobs",
        "SELECT count(*) FROM sales WHERE day < 5",
        "SELECT count(*) FROM sales WHERE amount < 5",
    ),
    Example(
        "MetadataOnlyOptimizer",
        "hive.optimize.metadataonly",
        "files read",
        "SELECT max(day) FROM sales",
        "SELECT sum(day) FROM sales",
    ),
    Example(
        "SharedWorkOptimizer",
        "hive.optimize.shared.work",
        "files read",
        TOTALS,
        "SELECT count(*) FROM (SELECT max(id + rand()) FROM sales UNION ALL SELECT max(id + rand()) FROM sales) u",
    ),
    Example(
        "SharedScan",
        "hive.optimize.shared.work",
        "files read",
        "FROM lines INSERT OVERWRITE TABLE first_half SELECT id WHERE amount = 1 "
        "INSERT OVERWRITE TABLE second_half SELECT max(id) GROUP BY item",
        "SELECT count(*) FROM (SELECT id FROM sales WHERE day = 1 UNION ALL SELECT id FROM sales WHERE day = 2) u",
        {"skep.cache.enabled": "false"},
    ),
    Example(
        "MergeAggregations",
        "hive.optimize.shared.work",
        "files read",
        "SELECT (SELECT max(id) FROM sales WHERE item = 1), (SELECT sum(amount) FROM sales WHERE item = 1)",
        "SELECT (SELECT max(id) FROM sales WHERE item = 1), (SELECT sum(amount) FROM sales WHERE item = 2)",
    ),
    Example(
        "JoinReorder",
        "hive.cbo.enable",
        "rows",
        count_of("sales a, sorted8 b, people p WHERE a.id = b.id AND b.person = p.person AND p.age = 30"),
        count_of("sales a JOIN people p ON a.person = p.person FULL JOIN items i ON a.item = i.item"),
        NO_FILTERS,
    ),
    Example(
        "LimitPushDown",
        "hive.optimize.limit",
        "rows",
        "SELECT a.id, p.city FROM sales a LEFT JOIN people p ON a.person = p.person ORDER BY a.id LIMIT 3",
        "SELECT * FROM sales a JOIN people p ON a.person = p.person ORDER BY a.id LIMIT 3",
    ),
    Example("TopN", "hive.optimize.topnkey", "rows shuffled", RANKED.format("row_number"), RANKED.format("dense_rank")),
    Example(
        "MapSideAggregation",
        "hive.map.aggr",
        "rows shuffled",
        "SELECT item, sum(amount) FROM sales GROUP BY item",
        "SELECT sum(n) FROM (SELECT 1 AS n) one",
    ),
    Example(
        "AggregateBelowJoin",
        "hive.transpose.aggr.join",
        "rows",
        "SELECT kind, sum(amount) FROM sales a JOIN items i ON a.item = i.item GROUP BY kind",
        "SELECT kind, sum(coalesce(amount, 1)) FROM items i LEFT JOIN sales a ON a.item = i.item GROUP BY kind",
    ),
    Example(
        "SkewedGroupBy",
        "hive.groupby.skewindata",
        "largest task",
        "SELECT max(n) FROM (SELECT sum(amount) AS n FROM skewed GROUP BY person) g",
        "SELECT sum(amount) FROM skewed",
        {"hive.map.aggr": "false", **FOUR_REDUCERS},
    ),
    Example(
        "GroupByOptimizer",
        "hive.optimize.groupby",
        "rows shuffled",
        "SELECT max(n) FROM (SELECT sum(amount) AS n FROM sorted8 GROUP BY id) g",
        "SELECT max(n) FROM (SELECT sum(amount) AS n FROM sorted8 GROUP BY person) g",
    ),
    Example(
        "MapJoin",
        "hive.auto.convert.join",
        "rows shuffled",
        count_of("sales a JOIN people p ON a.person = p.person"),
        count_of("sales a JOIN lines b ON a.id = b.id"),
        {"hive.auto.convert.join.noconditionaltask.size": "{rows}0"},
    ),
    Example(
        "MapJoinHint",
        "hive.ignore.mapjoin.hint",
        "rows shuffled",
        "SELECT /*+ MAPJOIN(p) */ sum(a.amount) FROM sales a JOIN people p ON a.person = p.person",
        "SELECT /*+ STREAMTABLE(a) */ sum(a.amount) FROM sales a JOIN people p ON a.person = p.person",
        COMMON_JOIN,
        on="false",
        off="true",
    ),
    Example(
        "BucketMapJoin",
        "hive.optimize.bucketmapjoin",
        "rows shuffled",
        count_of("sorted8 a JOIN unsorted4 b ON a.id = b.id"),
        count_of("unsorted3 a JOIN unsorted4 b ON a.id = b.id"),
        COMMON_JOIN,
    ),
    Example(
        "SortMergeBucketJoin",
        "hive.auto.convert.sortmerge.join",
        "rows shuffled",
        count_of("sorted8 a JOIN sorted4 b ON a.id = b.id"),
        count_of("sorted8 a JOIN unsorted4 b ON a.id = b.id"),
        {"hive.optimize.bucketmapjoin": "false", **COMMON_JOIN},
    ),
    Example(
        "MergeJoins",
        "hive.merge.nway.joins",
        "rows shuffled",
        count_of("sales a JOIN lines b ON a.id = b.id LEFT JOIN skewed c ON a.id = c.id"),
        count_of("sales a JOIN lines b ON a.id = b.id LEFT JOIN people p ON a.person = p.person"),
        COMMON_JOIN,
    ),
    Example(
        "CorrelationOptimizer",
        "hive.optimize.correlation",
        "rows shuffled",
        "SELECT max(n) FROM (SELECT sum(b.amount) AS n FROM sales a JOIN lines b ON a.id = b.id GROUP BY a.id) g",
        "SELECT max(n) FROM (SELECT count(*) AS n FROM sales a LEFT JOIN lines b ON a.id = b.id GROUP BY b.id) g",
        COMMON_JOIN,
    ),
    Example(
        "ReduceSinkDeDuplication",
        "hive.optimize.reducededuplication",
        "rows shuffled",
        "SELECT sum(r) FROM (SELECT rank() OVER (PARTITION BY person ORDER BY sum(amount)) AS r "
        "FROM sales GROUP BY person, item) w",
        "SELECT sum(r) FROM (SELECT rank() OVER (PARTITION BY max(day) ORDER BY sum(amount)) AS r "
        "FROM sales GROUP BY person, item) w",
    ),
    Example(
        "RuntimeFilter",
        "hive.tez.dynamic.semijoin.reduction",
        "files read",
        count_of("sales a JOIN days d ON a.day = d.day WHERE d.holiday"),
        count_of("sales a LEFT JOIN days d ON a.day = d.day AND d.holiday"),
    ),
    Example(
        "SkewJoin",
        "hive.optimize.skewjoin",
        "largest task",
        count_of("skewed a JOIN people p ON a.person = p.person"),
        count_of("items i, skewed a WHERE a.id < 10"),
        {"skep.skew.adaptive": "false", "hive.skewjoin.key": "1000", **COMMON_JOIN, **FOUR_REDUCERS},
    ),
    Example(
        "SkewJoinOptimizer",
        "hive.optimize.skewjoin.compiletime",
        "largest task",
        count_of("skewed a LEFT JOIN people p ON a.person = p.person WHERE coalesce(p.age, 1) > 0"),
        count_of("skewed a JOIN items i ON a.item = i.item"),
        {"skep.skew.adaptive": "false", **COMMON_JOIN, **FOUR_REDUCERS},
    ),
    Example(
        "BucketingSortingReduceSinkOptimizer",
        "hive.optimize.bucketingsorting",
        "rows shuffled",
        "INSERT OVERWRITE TABLE copy8 SELECT * FROM sorted8 WHERE amount > 5",
        "INSERT OVERWRITE TABLE copy8 SELECT * FROM sorted4 WHERE amount > 5",
    ),
    Example(
        "SimpleFetchOptimizer",
        "hive.fetch.task.conversion",
        "jobs",
        "SELECT * FROM days",
        "SELECT * FROM days WHERE holiday",
        on="minimal",
        off="none",
    ),
]


@contextmanager
def configured(session: Session, settings: Mapping[str, str]) -> Iterator[None]:
    for name, value in settings.items():
        session.rows(f"SET {name}={value}")
    try:
        yield
    finally:
        for name in settings:
            session.rows(f"RESET {name}")


def settings_of(example: Example, value: str, thousands: int) -> dict[str, str]:
    fixed = {name: text.format(rows=thousands * 1000) for name, text in example.settings.items()}
    return {**fixed, example.setting: value}


def explained(session: Session, sql: str) -> str:
    return "\n".join(line for (line,) in session.rows(f"EXPLAIN {sql}"))


def rules_applied(session: Session, sql: str) -> set[str]:
    applied = explained(session, f"RULES {sql}").split("RULES NOT APPLIED:")[0]
    return set(re.findall(r"^  (\w+)", applied, re.MULTILINE))


def counters(session: Session, sql: str) -> dict[str, int]:
    """What running the statement took. `rows` sums those that every operator yielded."""
    text = explained(session, f"ANALYZE {sql}")

    def figures(pattern: str) -> list[int]:
        return [int(figure) for figure in re.findall(pattern, text)]

    return {
        "jobs": text.count("    Map Reduce"),
        "rows": sum(figures(r"Num rows: \d+/(\d+)")),
        "rows shuffled": sum(figures(r"rows shuffled: (\d+)")),
        "files read": sum(figures(r"files read: (\d+)")),
        "largest task": max(figures(r"reducers: .* largest (\d+) rows"), default=0),
    }
