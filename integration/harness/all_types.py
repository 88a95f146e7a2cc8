"""A seeded table with every type, its extreme values and its NULLs, for the tests of file formats."""

import random
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta
from decimal import Context, Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from harness.session import Session

Column = tuple[str, pa.DataType, list[Any], Callable[[random.Random], Any]]


def decimal(digits: int, scale: int) -> Decimal:
    return Decimal(digits).scaleb(-scale, Context(prec=38))


def integers(name: str, kind: pa.DataType) -> Column:
    limit = 1 << kind.bit_width - 1
    return name, kind, [-limit, limit - 1, 0], lambda r: r.randrange(-limit, limit) >> r.randrange(kind.bit_width)


def decimals(precision: int, scale: int) -> Column:
    limit = 10**precision - 1
    extremes = [decimal(digits, scale) for digits in (limit, -limit, 0, -1)]
    kind = pa.decimal128(precision, scale)
    return f"decimal({precision},{scale})", kind, extremes, lambda r: decimal(r.randint(-limit, limit), scale)


def words(r: random.Random) -> str:
    return "".join(r.choices("abc déf 蜂🐝,\"\\'", k=r.randrange(1, 30)))


def some(r: random.Random, make: Callable[[], Any]) -> list[Any]:
    return [make() for _ in range(r.randrange(4))]


def maybe(r: random.Random, value: Any) -> Any:
    return None if r.random() < 0.1 else value


PRIMITIVES: dict[str, Column] = {
    "flag": ("boolean", pa.bool_(), [True, False], lambda r: r.random() < 0.3),
    "tiny": integers("tinyint", pa.int8()),
    "small": integers("smallint", pa.int16()),
    "whole": integers("int", pa.int32()),
    "big": integers("bigint", pa.int64()),
    "outlier": ("bigint", pa.int64(), [], lambda r: r.randrange(100) if r.random() < 0.97 else r.randrange(1 << 40)),
    "single": ("float", pa.float32(), [0.0, 2.0**127, float("inf")], lambda r: r.randrange(-9999, 9999) / 8),
    "twice": ("double", pa.float64(), [5e-324, -1.7e308, float("-inf")], lambda r: r.uniform(-1e6, 1e6)),
    "price": decimals(7, 2),
    "amount": decimals(18, 4),
    "vast": decimals(38, 10),
    "prose": ("string", pa.string(), ["", " ", "twelve bytes", "thirteen byte", "x" * 3000], words),
    "kind": ("string", pa.string(), [], lambda r: r.choice(["drone", "queen", "a worker, and a busy one"])),
    "code": ("varchar(5)", pa.string(), ["héllo"], lambda r: str(r.randrange(1000))),
    "raw": ("binary", pa.binary(), [b"\xff\0\n"], lambda r: r.randbytes(r.randrange(1, 20))),
    "born": (
        "date",
        pa.date32(),
        [date(1600, 1, 1), date(9999, 12, 31)],
        lambda r: date(1900, 1, 1) + timedelta(r.randrange(60_000)),
    ),
    "seen": (
        "timestamp",
        pa.timestamp("us"),
        [datetime(1970, 1, 1), datetime(1969, 12, 31, 23, 59, 58, 500_000)],
        lambda r: datetime(1901, 1, 1) + timedelta(milliseconds=r.randrange(1 << 42)),
    ),
}
POINT = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string())), ("cost", pa.decimal128(5, 1))])
NESTED: dict[str, Column] = {
    "items": ("array<int>", pa.list_(pa.int32()), [[]], lambda r: [7, *some(r, lambda: maybe(r, r.randrange(99)))]),
    "counts": (
        "map<string,double>",
        pa.map_(pa.string(), pa.float64()),
        [[]],
        lambda r: [(key, maybe(r, r.random())) for key in "abc"[: r.randrange(4)]],
    ),
    "points": (
        "array<struct<x:int,tags:array<string>,cost:decimal(5,1)>>",
        pa.list_(POINT),
        [],
        lambda r: some(
            r,
            lambda: maybe(
                r, {"x": 1, "tags": maybe(r, some(r, lambda: words(r))), "cost": decimal(r.randrange(99), 1)}
            ),
        ),
    ),
}
COLUMNS = PRIMITIVES | NESTED


def make_table(rows: int) -> pa.Table:
    r = random.Random(1)
    arrays = {"id": pa.array(range(rows), pa.int32())}
    for name, (_, kind, extremes, make) in COLUMNS.items():
        # NULLs come in the first half only, so that stretches with and without them are both met.
        drawn = (maybe(r, make(r)) if row < rows // 2 else make(r) for row in range(len(extremes), rows))
        arrays[name] = pa.array([*extremes, *drawn], kind)
    return pa.table(arrays)


def declared(names: Iterable[str]) -> str:
    return ", ".join(f"{name} {'int' if name == 'id' else COLUMNS[name][0]}" for name in names)


def attach(session: Session, table: str, folder: Path, names: Iterable[str], stored: str) -> None:
    session.rows(f"DROP TABLE IF EXISTS {table}")
    head, _, properties = stored.partition("TBLPROPERTIES")
    tail = f"TBLPROPERTIES {properties}" if properties else ""
    session.rows(f"CREATE EXTERNAL TABLE {table} ({declared(names)}) {head} LOCATION '{folder}' {tail}")


def read_parquet(folder: Path) -> pa.Table:
    files = [file for file in folder.iterdir() if file.name[0] not in "._"]
    return pa.concat_tables(pyarrow.parquet.read_table(file, coerce_int96_timestamp_unit="us") for file in files)


def exported(session: Session, table: str, folder: Path, names: Iterable[str]) -> pa.Table:
    """What Skep reads in a table, by way of Parquet."""
    attach(session, "exported", folder, names, "STORED AS PARQUET")
    session.rows(f"INSERT OVERWRITE TABLE exported SELECT * FROM {table}")
    return read_parquet(folder)


def assert_same(found: pa.Table, expected: pa.Table) -> None:
    assert found.num_rows == expected.num_rows
    found = found.sort_by("id")
    for name in expected.column_names:
        if not found[name].cast(expected[name].type).equals(expected[name]):
            pairs = zip(found[name].to_pylist(), expected[name].to_pylist(), strict=True)
            raise AssertionError(
                f"{name}: {[(row, *pair) for row, pair in enumerate(pairs) if pair[0] != pair[1]][:3]}"
            )
