"""The help of the built-ins: its examples are true, and docs/functions.md is made from it."""

import itertools
import re
from dataclasses import dataclass

import pytest

from differential import calls
from harness.server import ROOT
from harness.sql_file import cell_text

PAGE = ROOT / "docs" / "functions.md"
INTRODUCTION = """\
# Functions

<!-- scripts/function-docs writes this page from the help texts in src/functions. -->

`SHOW FUNCTIONS` lists these, and `DESCRIBE FUNCTION EXTENDED name` gives the same help. Most scalar functions answer
NULL if an argument is NULL.

- Regular expressions, date patterns and number formats are Java's. `hive.datetime.formatter` chooses between its two
  kinds of date pattern; names of months and days are English.
- Positions and lengths count characters.
- A text that a function builds may have up to 64 MB, and a batch of rows up to 1 GB of them. A regular expression that
  needs backtracking gets a million steps for each value. Beyond these limits the statement fails.
- Java UDFs, `reflect`, `reflect2`, `java_method`, the sketches `ds_*` and the geometry functions `st_*` are refused.
"""


@dataclass
class Help:
    name: str
    synonyms: list[str]
    usage: str
    text: str
    example: str
    answer: str
    family: str


@pytest.fixture(scope="module")
def helps(server):
    form = r"(a - b|.+?) - (.*)\n(?:Synonyms: (.*)\n)?Example:\n  > SELECT (.*);\n  ((?s:.*))\nFamily: (.*)\n"
    found = {}
    with server.connect() as session:
        for (name,) in session.rows("SHOW FUNCTIONS"):
            lines = "\n".join(line for (line,) in session.rows(f"DESCRIBE FUNCTION EXTENDED `{name}`"))
            usage, text, synonyms, example, answer, family = re.match(form, lines).groups()
            names = sorted(
                [name, *(synonyms.split(", ") if synonyms else [])], key=lambda it: (not says(usage, it), it)
            )
            found[names[0]] = Help(names[0], names[1:], usage, text, example, answer, family)
    return sorted(found.values(), key=lambda it: (it.family, it.name))


def says(sql, name):
    return re.search(rf"(?<![\w<>=!]){re.escape(name)}(?![\w<>=])", sql, re.IGNORECASE)


def code(text):
    return "<br>".join(f"`{line}`" for line in text.replace("|", r"\|").replace("\t", "  ").split("\n") if line)


def page(helps):
    lines = [INTRODUCTION]
    for family, members in itertools.groupby(helps, lambda it: it.family):
        lines += [f"## {family}", "", "| Function | Meaning | Example | Answer |", "|---|---|---|---|"]
        for it in members:
            also = f" Also {', '.join(map(code, it.synonyms))}." if it.synonyms else ""
            text = re.sub(r"([|*<$\[])", r"\\\1", it.text)
            lines.append(f"| {code(it.usage)} | {text}{also} | {code(it.example)} | {code(it.answer)} |")
        lines.append("")
    return "\n".join(lines)


def test_every_example_gives_its_answer(helps, session):
    def answer(example):
        return "\n".join("\t".join(map(cell_text, row)) for row in session.rows(f"SELECT {example}"))

    assert {it.example: answer(it.example) for it in helps} == {it.example: it.answer for it in helps}


def test_the_page_is_up_to_date(helps, request):
    if request.config.getoption("rewrite"):
        PAGE.write_text(page(helps))
    assert PAGE.read_text() == page(helps), "run scripts/function-docs"


def test_the_benchmark_and_the_differential_test_call_every_function(helps):
    lists = [calls.OPERATORS, calls.SCALARS, calls.UNREPEATABLE, calls.AGGREGATES, calls.ESTIMATES, calls.WINDOWS]
    called = " ".join(itertools.chain(*lists, calls.GENERATORS, calls.WRITTEN_OTHERWISE))
    assert [it.name for it in helps if not says(called, it.name)] == []
