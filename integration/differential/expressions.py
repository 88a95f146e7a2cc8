"""A table with awkward values of every type, and random expressions over it."""

import re
from collections.abc import Iterator
from random import Random

from differential import calls

ROWS = 40
NULL = r"\N"

TEXTS = ["", "a", "B", "ab", " a b ", "aaa", "Bee hive", "a,b,,c", "a:1,b:2", "café", "ÉTÉ ß", "%a_"]
TEXTS += ["1", "-1.50", "007", "1e2", "true", "12 bees. 3 Wasps!", "ff", "YQ=="]
DATES = ["2024-02-29", "2023-12-31", "2021-01-03", "2019-12-30", "1970-01-01", "1969-12-31", "1901-03-31", "2037-11-01"]
TIMESTAMPS = [*(f"{date} 00:00:00" for date in DATES[:2]), *(f"{date} 23:59:58.125" for date in DATES[3:6])]
TIMESTAMPS += ["2024-03-10 02:30:00", "2024-11-03 01:30:00", "2000-01-31 12:00:00.000000001"]
JSONS = [
    '{"a": 1, "b": [1, 2.50, {"c": "x y"}], "d": {"e": null, "f": true}}',
    '{"a": "q", "b": [{"c": [1, 2]}, {"c": 3}, [4]]}',
    '[{"a": 1e3}, {"a": [2]}, []]',
    '{"a": {"a": -0.0}, "b": []}',
    '{"a": 1',
    "7",
]
URLS = ["https://u:p@example.org:8/a/b?x=1&q=bee#top", "http://example.org", "ftp://h/?q=", "h/a", "file:///a?qq=1"]
XMLS = ['<a><b n="1">2</b><b>3.5</b><c>x</c></a>', "<a/>", "<a><b>-7</b> <b><c>1</c></b></a>"]

# Each column's type, and the values that it draws from.
COLUMNS: dict[str, tuple[str, list[str]]] = {
    "bo": ("boolean", ["true", "false"]),
    "ti": ("tinyint", ["0", "1", "-1", "7", "127", "-128"]),
    "si": ("smallint", ["0", "1", "-1", "300", "32767", "-32768"]),
    "i": ("int", ["0", "1", "-1", "25", "65", "1000", "2147483647", "-2147483648"]),
    "n": ("int", ["-3", "-1", "0", "1", "2", "3", "5"]),
    "bi": ("bigint", ["0", "1", "-7", "1710000000", "4294967296", "9223372036854775807"]),
    "seconds": ("bigint", ["0", "-1", "86399", "1710064800", "1730622600", "-2000000000", "4102444800"]),
    "f": ("float", ["0", "1", "-1.5", "0.1", "2.5", "1e10", "123456.78"]),
    "d": ("double", ["0", "1", "-1.5", "0.1", "2.5", "1.005", "1e-5", "1e19", "-98765.4321"]),
    "de": ("decimal(9,2)", ["0", "1", "-1.5", "0.1", "2.5", "0.05", "9999999.99"]),
    "wide": ("decimal(38,10)", ["0", "1", "-0.0000000001", "2.5", "1234567890123456789.5"]),
    "s": ("string", TEXTS),
    "s2": ("string", TEXTS),
    "vc": ("varchar(8)", TEXTS),
    "ch": ("char(6)", TEXTS),
    "bin": ("binary", ["", "YQ==", "YmVlIGhpdmU=", "MTI="]),
    "da": ("date", DATES),
    "ts": ("timestamp", TIMESTAMPS),
    "st": ("string", [*DATES, *TIMESTAMPS, "2024-1-2 3:4:5", "2024-02-30", "2024-01-02T03:04:05", "soon"]),
    "ints": ("array<int>", ["", "1", "3;1;2", f"1;{NULL};1;0", "5;5;-1;2;3"]),
    "ints2": ("array<int>", ["", "1", "2;3", f"{NULL};5"]),
    "texts": ("array<string>", ["", "a", "b;a;B;a", f"a;{NULL}"]),
    "m": ("map<string,int>", ["", "a=1", f"b=2;a={NULL}"]),
    "json": ("string", JSONS),
    "url": ("string", URLS),
    "xml": ("string", XMLS),
}


def quoted(texts: str) -> list[str]:
    """String literals for texts that are parted by two spaces."""
    return ["'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'" for text in texts.split("  ")]


INTEGERS = ["ti", "si", "i", "n", "bi", "2", "3L"]
NUMBERS = [*INTEGERS, "f", "d", "de", "wide", "1.5", "0.1D"]
TEXT = ["s", "s", "s2", "vc", "ch"]
TYPES = [*dict.fromkeys(ty for ty, _ in COLUMNS.values() if "<" not in ty)]
KINDS = {
    "any": [*NUMBERS, *TEXT, "bo", "bin", "da", "ts", "st", "'1'", "NULL"],
    "type": TYPES,
    "boolean": ["bo", "n > 0", "s < s2"],
    "integer": INTEGERS,
    "number": NUMBERS,
    "double": ["d", "f", "de"],
    "small": ["n", "n", "1", "2", "-2"],
    "positive": ["1", "3", "12", "abs(n) + 1"],
    "places": ["0", "1", "-1", "3"],
    "base": ["2", "10", "16", "-10", "36"],
    "seconds": ["seconds", "i"],
    "text": TEXT,
    "word": ["s2", *quoted("a  b  ,  :  ee  é  a ")],
    "binary": ["bin"],
    "charset": quoted("UTF-8  UTF-16  UTF-16LE"),
    "like": ["s2", *quoted(r"a%  %a  %a%  _  %_b%  \%%  %e_h%e  caf_  %")],
    "regex": quoted(
        r"a  ,  \s+  \d+  \W  ^a  b$  [a-c]+  [^\w&&[^ ]]  (?i)b  a*  a|,  \b  "
        r"(?<=a).  (.)\1  a++b  \p{Alpha}{2}  \Q.\E"
    ),
    "replacement": quoted(r"-  <$0>  \$  "),
    "double_format": quoted("%f  %.1f  %,12.3f  %e  %.2g  %+08.2f  %(.0f  %-9s|"),
    "integer_format": quoted("%d  %5d  %,d  %05d  %x  %#o  %(d  %-4d|"),
    "number_pattern": quoted("#.##  0.00  #,##0.0  000  0.0%  0.00E0  ##0.#E0  $#;(#)  .#"),
    "url": ["url"],
    "url_part": quoted("HOST  PATH  QUERY  REF  PROTOCOL  AUTHORITY  FILE  USERINFO"),
    "time": ["da", "ts"],
    "timestamp": ["ts"],
    "time_text": ["st"],
    "moment": ["da", "ts", "st"],
    "interval": ["interval '1' month", "interval '-1-2' year to month", "interval '1 2:3:4.5' day to second"],
    "unit": quoted("MM  YEAR  Q  DD"),
    "weekday": quoted("MO  sun  Friday"),
    "zone": quoted("UTC  Asia/Kolkata  America/New_York  PST  GMT-3"),
    "date_pattern": quoted(
        "yyyy-MM-dd  yyyy-MM-dd HH:mm:ss  yyyyMMddHHmmssSSS  d/M/yy h:mm a  EEE, dd MMM yyyy HH:mm:ss Z  "
        "YYYY-ww-EEEE  yyyy-DDD kk  W F u K  yyyy-MM-dd'T'HH:mm:ssXXX  MMMM d, yyyy G  y-M-d H:m:s z"
    ),
    "template": quoted(
        "YYYY-MM-DD  YYYY-MM-DD HH24:MI:SS.FF  DD Mon RR HH12 a.m.  IYYY-IW-Dy  YYYY DDD SSSSS  FMMonth FMDD, YYYY  "
        "Q WW W D DAY FF3"
    ),
    "ints": ["ints", "ints2"],
    "texts": ["texts"],
    "map": ["m"],
    "json": ["json"],
    "json_path": quoted(
        "$  $.a  $.b[1]  $.b[*]  $.b.c  $.b[*].c  $.b[2].c  $.d  $.d.e  $[0].a  $[*].a  $.a.a  $.b[*][0]"
    ),
    "xml": ["xml"],
    "xpath": quoted("a/b  sum(a/b)  a/b/@n  count(//*)  a/b[2]  a/c = 'x'"),
}

TABLE = (
    f"(id int, {', '.join(f'`{name}` {ty}' for name, (ty, _) in COLUMNS.items())}) ROW FORMAT DELIMITED "
    r"FIELDS TERMINATED BY '\t' COLLECTION ITEMS TERMINATED BY '\073' MAP KEYS TERMINATED BY '='"
)


def rows(random: Random) -> Iterator[str]:
    """Lines in which each column takes all of its values, and NULL."""
    columns = [random.sample(([*values, NULL] * ROWS)[:ROWS], ROWS) for _, values in COLUMNS.values()]
    return ("\t".join([str(number), *cells]) for number, cells in enumerate(zip(*columns, strict=True)))


def fill(call: str, random: Random) -> str:
    """Every `{kind!same}` of one call gets the same value."""
    same = {kind: random.choice(values) for kind, values in KINDS.items()}

    def value(gap: re.Match[str]) -> str:
        chosen = same[gap[1]] if gap[2] else random.choice(KINDS[gap[1]])
        return f"({chosen})" if gap[1] in ("boolean", "positive") else f"`{chosen}`" if chosen in COLUMNS else chosen

    return re.sub(r"\{(\w+)(!same)?\}", value, call)


def sample(choices: list[str], count: int, random: Random) -> list[str]:
    """Goes through all of the calls before it takes one again."""
    order = random.sample(choices, len(choices))
    return [*dict.fromkeys(fill(order[index % len(order)], random) for index in range(count))]


def scalars(count: int, random: Random) -> list[str]:
    # Operators have the most pairs of types to try.
    return sample(calls.OPERATORS * 4 + calls.SCALARS, count, random)
