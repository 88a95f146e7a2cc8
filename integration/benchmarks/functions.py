"""Times every built-in over a million rows in the column cache, slowest first.

    python -m benchmarks.functions [--only REGEX] [--runs N]

Each figure is the server's processor time for a whole statement, such as `SELECT count(upper(text)) FROM t`, so the
first line, which counts a bare column, is the floor.
"""

import argparse
import re
import tempfile
from pathlib import Path

import duckdb

from benchmarks import data
from differential import calls
from harness.server import Server
from harness.session import Session

ROWS = 1_000_000
WORDS = "['queen', 'worker', 'drone', 'honey', 'wax', 'a', 'swarm', 'of', 'bees,', 'nectar', 'comb', 'Hive:42']"

# Each column's Hive type, and how DuckDB makes it from the row's number `r` and a hash `h` of that.
COLUMNS = {
    "flag": ("boolean", "h % 2 = 0"),
    "n": ("int", "(h % 9)::INT"),
    "id": ("bigint", "(h % 1700000000)::BIGINT"),
    "d": ("double", "(h % 1000000) / 7e3"),
    "text": ("string", f"array_to_string([{WORDS}[(1 + hash(r, i) % 12)::INT] FOR i IN range(6)], ' ')"),
    "bytes": ("binary", "encode(h::VARCHAR)"),
    "ts": ("timestamp", "make_timestamp(1500000000000000 + (h % 200000000)::BIGINT * 1000000)"),
    "stamp": ("string", "ts::VARCHAR"),
    "ints": ("array<int>", "[(hash(r, i) % 9)::INT FOR i IN range(5)]"),
    "texts": ("array<string>", "string_split(text, ' ')"),
    "m": ("map<string,int>", "MAP {'x': n, 'ee': 2}"),
    "json": ("string", "json_object('a', id, 'b', [n, 2, 3], 'c', {'text': text, 'at': stamp})::VARCHAR"),
    "url": ("string", "'https://example.org/hives/' || id || '?x=1&q=' || n"),
    "xml": ("string", "'<a><b n=\"1\">' || n || '</b><b>2</b><c>' || text || '</c></a>'"),
}

TYPICAL = {
    "any": "id",
    "type": "string",
    "boolean": "flag",
    "integer": "id",
    "number": "d",
    "double": "d",
    "small": "n",
    "positive": "3",
    "places": "2",
    "base": "16",
    "seconds": "id",
    "text": "text",
    "word": "'ee'",
    "binary": "bytes",
    "charset": "'UTF-16'",
    "like": "'%bees%wax%'",
    "regex": r"'[A-Z]\\w+:\\d+'",
    "replacement": "'<$0>'",
    "double_format": "'%.2f'",
    "integer_format": "'%08d'",
    "number_pattern": "'#,##0.0#'",
    "url": "url",
    "url_part": "'HOST'",
    "time": "ts",
    "timestamp": "ts",
    "time_text": "stamp",
    "moment": "stamp",
    "interval": "interval '1' month",
    "unit": "'MM'",
    "weekday": "'MO'",
    "zone": "'Europe/Paris'",
    "date_pattern": "'yyyy-MM-dd HH:mm:ss'",
    "template": "'YYYY-MM-DD HH24:MI:SS'",
    "ints": "ints",
    "texts": "texts",
    "map": "m",
    "json": "json",
    "json_path": "'$.c.at'",
    "xml": "xml",
    "xpath": "'a/b'",
}


def write_table(folder: Path) -> None:
    columns = ", ".join(f'{made} AS "{name}"' for name, (_, made) in COLUMNS.items())
    source = f"(SELECT range AS r, hash(range) AS h FROM range({ROWS}))"
    duckdb.sql(f"COPY (SELECT {columns} FROM {source}) TO '{folder}/rows.parquet'")


def statements() -> dict[str, str]:
    """The statement that times each call."""
    groups = [
        (["{integer}", *calls.OPERATORS, *calls.SCALARS, *calls.UNREPEATABLE], "SELECT count({}) FROM t"),
        ([*calls.AGGREGATES, *calls.ESTIMATES], "SELECT count(x) FROM (SELECT {} AS x FROM t GROUP BY id % 1000) g"),
        (calls.WINDOWS, "SELECT count(x) FROM (SELECT {} OVER (PARTITION BY n ORDER BY id) AS x FROM t) w"),
        (calls.GENERATORS, "SELECT count(*) FROM t LATERAL VIEW {} g"),
    ]
    gap = re.compile(r"\{(\w+)(!same)?\}")
    filled = ((gap.sub(lambda it: TYPICAL[it[1]], call), form) for group, form in groups for call in group)
    return {call: form.format(call) for call, form in filled}


def processor_nanoseconds(server: Server) -> dict[Path, int]:
    return {it: int(it.read_text().split()[0]) for it in Path(f"/proc/{server.process.pid}/task").glob("*/schedstat")}


def cost(server: Server, session: Session, sql: str) -> float:
    """Nanoseconds a row, summed over the server's threads."""
    before = processor_nanoseconds(server)
    session.rows(sql)
    return sum(spent - before.get(thread, 0) for thread, spent in processor_nanoseconds(server).items()) / ROWS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", default="", help="time only the calls that match")
    parser.add_argument("--runs", type=int, default=2, help="the best of this many counts")
    given = parser.parse_args()
    folder = data.made_once(data.DATA / "functions", write_table)
    with tempfile.TemporaryDirectory() as home, Server(Path(home), "--allow-path", folder) as server:
        session = server.connect()
        columns = ", ".join(f"`{name}` {kind}" for name, (kind, _) in COLUMNS.items())
        session.rows(f"CREATE EXTERNAL TABLE t ({columns}) STORED AS PARQUET LOCATION '{folder}'")
        session.rows(f"SELECT {', '.join(f'count(`{name}`)' for name in COLUMNS)} FROM t")
        chosen = {call: sql for call, sql in statements().items() if call == "id" or re.search(given.only, call)}
        times = {call: min(cost(server, session, sql) for _ in range(given.runs)) for call, sql in chosen.items()}
    for call in sorted(times, key=lambda call: (call != "id", -times[call])):
        print(f"{times[call]:9.1f} ns a row  {call}")


if __name__ == "__main__":
    main()
