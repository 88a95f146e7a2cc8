"""SQL files that hold their own expectations. README.md gives the format."""

import math
import re
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from harness.session import Session, SqlError

ROW, ERROR, COLUMNS, CONTAINS, LACKS = "-->", "--!", "--:", "--+", "--~"
MARKS = (ROW, ERROR, COLUMNS, CONTAINS, LACKS)
FILE, FILE_LINE = "--file ", "--|"
ESCAPES = str.maketrans(
    {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\0": r"\0", "\1": r"\001", "\2": r"\002", "\3": r"\003"}
)


@dataclass
class Step:
    """A statement, with the comments and data files above it and the expectations below."""

    line: int = 0
    preamble: list[str] = field(default_factory=list)
    statement: list[str] = field(default_factory=list)
    expectations: list[str] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        return bool(self.statement) and self.statement[-1].rstrip().endswith(";")

    @property
    def sql(self) -> str:
        return "\n".join(self.statement).rstrip().removesuffix(";")

    def expected(self, mark: str) -> list[str]:
        return [line[len(mark) + 1 :].rstrip() for line in self.expectations if line.startswith(mark)]


def parse(text: str) -> list[Step]:
    steps = [Step()]
    for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
        if line.startswith(MARKS):
            if not steps[-1].complete:
                raise ValueError(f"line {number}: an expectation must follow a statement's semicolon")
            steps[-1].expectations.append(line)
            continue
        if steps[-1].complete:
            steps.append(Step())
        step = steps[-1]
        if step.statement or (line.strip() and not line.startswith("--")):
            step.line = step.line or number
            step.statement.append(line)
        else:
            step.preamble.append(line)
    if steps[-1].statement and not steps[-1].complete:
        raise ValueError(f"line {steps[-1].line}: the statement lacks its semicolon")
    return steps


def write_files(preamble: list[str], folder: Path) -> None:
    path = None
    for line in preamble:
        if line.startswith(FILE):
            path = folder / line.removeprefix(FILE).strip()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"")
        elif line.startswith(FILE_LINE) and path:
            with path.open("ab") as file:
                file.write(line[len(FILE_LINE) + 1 :].encode().decode("unicode_escape").encode("latin-1") + b"\n")


def java_double(value: float) -> str:
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return repr(value)
    number = Decimal(repr(abs(value)))
    digits = "".join(map(str, number.as_tuple().digits)).rstrip("0")
    return f"{'-' * (value < 0)}{digits[0]}.{digits[1:] or 0}E{number.adjusted()}"


def cell_text(value: Any) -> str:
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).lower()
        case float():
            return java_double(value)
        case bytes():
            return value.decode(errors="backslashreplace").translate(ESCAPES)
    return str(value).translate(ESCAPES)


def is_ordered(sql: str) -> bool:
    """Whether the order of the rows is part of the answer: it is, unless a query lacks an outermost ORDER BY."""
    outermost = re.sub(r"'(?:\\.|[^'\\])*'|\"(?:\\.|[^\"\\])*\"|--.*", "''", sql).lower()
    is_query = re.match(r"[\s(]*(select|with|from|values|map|reduce)\b", outermost)
    while (reduced := re.sub(r"\([^()]*\)", "", outermost)) != outermost:
        outermost = reduced
    return not is_query or bool(re.search(r"\border\s+by\b", outermost))


class Runner:
    """Runs the steps of one file in one session."""

    def __init__(self, session: Session, tmp: Path, variables: dict[str, str]) -> None:
        self.session = session
        self.tmp = tmp
        self.variables = {"tmp": str(tmp), **variables}

    def substitute(self, sql: str) -> str:
        for name, value in self.variables.items():
            sql = sql.replace(f"${{{name}}}", value)
        return sql

    def generalize(self, text: str) -> str:
        """Puts the names of the folders that differ from run to run in place of their paths."""
        for name, value in self.variables.items():
            text = text.replace(value, f"${{{name}}}")
        return text.rstrip()

    def observe(self, step: Step) -> list[str]:
        """Runs the step. Returns its own expectations if they hold, and otherwise those that would."""
        write_files(step.preamble, self.tmp)
        try:
            result = self.session.execute(self.substitute(step.sql))
        except SqlError as error:
            message = self.generalize(error.message.translate(ESCAPES))
            if step.expected(ERROR) and all(part in message for part in step.expected(ERROR)):
                return step.expectations
            return [f"{ERROR} {message.split('FAILED: ', 1)[-1]}"]

        rows = [self.generalize(" | ".join(map(cell_text, row))) for row in result.rows]
        observed = []
        if step.expected(COLUMNS):
            observed.append(f"{COLUMNS} {' | '.join(map(' '.join, zip(result.columns, result.types, strict=True)))}")
        if step.expected(CONTAINS) or step.expected(LACKS):
            text = "\n".join([*rows, *map(self.generalize, result.log)])
            text = text.replace(self.substitute(step.sql), "")
            if all(it in text for it in step.expected(CONTAINS)) and not any(it in text for it in step.expected(LACKS)):
                observed += [line for line in step.expectations if line.startswith((CONTAINS, LACKS))]
                rows = rows if step.expected(ROW) else []
            else:
                raise AssertionError(f"line {step.line}: {step.sql}\n" + "\n".join([*step.expectations, "got:", text]))
        if not is_ordered(step.sql):
            rows = step.expected(ROW) if sorted(rows) == sorted(step.expected(ROW)) else sorted(rows)
        observed += [f"{ROW} {row}".rstrip() for row in rows]
        return step.expectations if by_mark(observed) == by_mark(step.expectations) else observed

    def run(self, path: Path, rewrite: bool) -> list[str]:
        """Returns a report for each step that did not meet its expectations."""
        steps = parse(path.read_text())
        failures = []
        for step in (step for step in steps if step.statement):
            try:
                observed = self.observe(step)
            except AssertionError as failure:
                failures.append(f"{path}: {failure}")
                continue
            if rewrite:
                step.expectations = observed
            elif observed != step.expectations:
                report = [f"{path}:{step.line}", step.sql, "expected:", *step.expectations, "got:", *observed]
                failures.append("\n".join(report))
        if rewrite:
            path.write_text(
                "".join(f"{line}\n" for it in steps for line in it.preamble + it.statement + it.expectations)
            )
        return failures


def by_mark(expectations: list[str]) -> list[str]:
    return sorted((line.rstrip() for line in expectations), key=lambda line: line[:3])
