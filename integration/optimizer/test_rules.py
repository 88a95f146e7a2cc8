"""Each rule's plan, its limits and its effect. With --rewrite, the plans in plans/ are written anew."""

import re
from pathlib import Path

import pytest

from optimizer.rules import EXAMPLES, configured, counters, create_tables, explained, rules_applied, settings_of

THOUSANDS = 20
PLANS = Path(__file__).with_name("plans")
# Lines that say nothing about a rule.
NOISE = re.compile(r"^ *(Statistics|table|input format|output format|serde|Execution mode):.*\n", re.MULTILINE)

# The rules without a switch: a query that each changes, and one that it does not. Their effects are tested below.
ALWAYS = [
    ("PartitionPruner", "SELECT sum(amount) FROM sales WHERE day = 3", "SELECT sum(amount) FROM sales WHERE item = 3"),
    (
        "ColumnPruner",
        "SELECT sum(age) FROM (SELECT * FROM people) p",
        "SELECT *, INPUT__FILE__NAME, BLOCK__OFFSET__INSIDE__FILE FROM items",
    ),
    ("DistinctAggregates", "SELECT count(DISTINCT id) FROM sales", "SELECT count(id) FROM lines WHERE item = 1"),
    (
        "MergeProjections",
        "SELECT b + 1 FROM (SELECT age * 2 AS b FROM people) p",
        "SELECT item + 1 FROM items",
    ),
    (
        "InlineSharedPlans",
        "WITH p AS (SELECT * FROM people) SELECT age FROM p WHERE age < 2 UNION ALL SELECT person FROM p",
        "WITH p AS (SELECT rand() AS r FROM people) SELECT r FROM p UNION ALL SELECT r FROM p",
    ),
    (
        "SortedDynPartitionOptimizer",
        "INSERT OVERWRITE TABLE by_item SELECT id, person FROM sales",
        "INSERT OVERWRITE TABLE by_item SELECT id, day FROM sales",
    ),
]
RULES = [(it.rule, it.query, it.unaffected, settings_of(it, it.on, THOUSANDS)) for it in EXAMPLES]
RULES += [(*rule, {}) for rule in ALWAYS]

each_rule = pytest.mark.parametrize("rule, query, unaffected, settings", RULES, ids=[rule[0] for rule in RULES])
each_example = pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.rule)


@pytest.fixture(scope="module")
def shop(server):
    with server.connect() as session:
        session.rows("CREATE DATABASE shop")
        session.rows("USE shop")
        create_tables(session, THOUSANDS)
        yield session
        session.rows("DROP DATABASE shop CASCADE")


@each_rule
def test_plan(shop, rule, query, unaffected, settings, request):
    with configured(shop, settings):
        assert rule in rules_applied(shop, query)
        plan = f"-- {query}\n" + NOISE.sub("", explained(shop, query))
    plan = "".join(line.rstrip() + "\n" for line in plan.splitlines())
    snapshot = PLANS / f"{rule}.txt"
    if request.config.getoption("--rewrite"):
        snapshot.write_text(plan)
    assert plan == snapshot.read_text()


@each_rule
def test_rule_knows_its_limits(shop, rule, query, unaffected, settings):
    with configured(shop, settings):
        assert rule not in rules_applied(shop, unaffected)


@each_example
def test_same_rows_for_less_work(shop, example):
    work, rows = {}, {}
    for value in (example.on, example.off):
        with configured(shop, settings_of(example, value, THOUSANDS)):
            work[value] = counters(shop, example.query)[example.counter]
            rows[value] = sorted(shop.rows(example.query), key=repr)
    assert rows[example.on] == rows[example.off]
    assert work[example.on] < work[example.off]


def test_partitions_are_pruned_by_any_deterministic_condition(shop):
    everything = counters(shop, "SELECT sum(amount) FROM sales WHERE rand() < day + 1")["files read"]
    assert counters(shop, "SELECT sum(amount) FROM sales WHERE day % 5 = 1")["files read"] * 5 == everything


def test_an_equality_on_the_bucket_column_reads_one_file(shop):
    query = "SELECT id, amount FROM sorted8 WHERE id = 100"
    assert shop.rows(query) == [(100, 3)]
    assert counters(shop, query)["files read"] == 1


def test_a_pivot_is_summed_once_below_the_join(shop):
    sums = ", ".join(f"sum(CASE WHEN kind = {kind} THEN amount END)" for kind in range(5))
    query = f"SELECT day, {sums} FROM sales a JOIN items i ON a.item = i.item GROUP BY day ORDER BY day"
    expected = shop.rows(query)
    with configured(shop, {"hive.transpose.aggr.join": "true"}):
        assert "aggregations: sum(amount)\n" in explained(shop, query)
        assert shop.rows(query) == expected


def test_only_the_columns_that_are_used_are_read(shop):
    assert "columns: item, amount\n" in explained(
        shop, "EXTENDED SELECT amount FROM (SELECT * FROM sales) s WHERE item = 1"
    )


def test_rows_sorted_by_partition_make_one_file_each(shop):
    insert = "INSERT OVERWRITE TABLE by_item SELECT id, {} FROM sales"
    with configured(shop, {"hive.optimize.sort.dynamic.partition.threshold": "5"}):
        assert counters(shop, insert.format("day"))["rows shuffled"] == THOUSANDS * 1000
        shop.rows(insert.format("day"))
    assert shop.rows("SELECT count(DISTINCT INPUT__FILE__NAME), count(*) FROM by_item") == [(10, THOUSANDS * 1000)]


def test_count_distinct_is_spread_over_the_reducers(shop):
    with configured(shop, {"mapreduce.job.reduces": "4"}):
        assert counters(shop, "SELECT count(DISTINCT id) FROM sales")["largest task"] < THOUSANDS * 1000 / 3


@pytest.mark.parametrize(
    "key", ["a.person", "nullif(a.person, 7)", "if(a.person = 7, 'none', CAST(a.person AS STRING))"]
)
def test_hot_null_and_unconvertible_keys_do_not_pile_up(shop, key):
    fourfold = "(SELECT person FROM skewed LATERAL VIEW explode(array(1, 2, 3, 4)) copies AS copy)"
    query = f"SELECT count(*), count(p.age) FROM {fourfold} a LEFT JOIN people p ON {key} = p.person"
    with configured(shop, {"hive.auto.convert.join": "false", "mapreduce.job.reduces": "4"}):
        assert counters(shop, query)["largest task"] < 4 * THOUSANDS * 1000 / 2


def test_the_reason_for_not_joining_by_bucket_is_given(shop):
    rules = explained(shop, "RULES SELECT count(*) FROM unsorted3 a JOIN unsorted4 b ON a.id = b.id")
    assert "bucket counts 3 and 4 do not divide" in rules.split("RULES NOT APPLIED:")[1]


def test_many_groups_are_rolled_up_level_by_level(shop):
    rows = "SELECT s.id, s.item, d.day FROM sales s, days d WHERE d.day < 6"
    grouped = f"SELECT GROUPING__ID AS level, count(*) AS n FROM ({rows}) r GROUP BY ROLLUP (day, item, id)"
    query = f"SELECT level, count(*), sum(n) FROM ({grouped}) g GROUP BY level ORDER BY level"
    total = THOUSANDS * 1000 * 6
    assert "Expand Operator" not in explained(shop, query)
    assert shop.rows(query) == [(0, total, total), (1, 600, total), (3, 6, total), (7, 1, total)]
