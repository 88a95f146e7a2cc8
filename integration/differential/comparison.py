"""Runs the same SQL on both servers."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from differential.accepted import is_accepted
from harness.session import Result, Session, SqlError, type_name

# Hive takes about as long to compile this many expressions as to compile one.
BATCH = 24


def ask(session: Session, sql: str) -> Result | str:
    """The answer, or the error's message."""
    try:
        operation = session.submit(sql, asynchronous=False)
        try:
            types = [type_name(column) for column in session.schema(operation)]
            return Result([], types, session.fetch_all(operation), [])
        finally:
            session.close_operation(operation)
    except SqlError as error:
        return re.sub(r"\s+", " ", error.message or "")[:300]


def alike(ours: Any, theirs: Any, ty: str) -> bool:
    if isinstance(ours, float) and isinstance(theirs, float):
        close = math.isclose(ours, theirs, rel_tol=1e-6 if ty == "float" else 1e-9, abs_tol=1e-12)
        return close or (math.isnan(ours) and math.isnan(theirs))
    return bool(ours == theirs)


def stand_ins(ty: str) -> list[str]:
    """Skep sends as strings the types that old clients cannot name, and an unpadded CHAR as a VARCHAR."""
    return [ty, "string" if ty.startswith(("interval", "union")) else re.sub("^char", "varchar", ty)]


@dataclass
class Comparison:
    """Skep may answer what Hive refuses. Any other difference is reported, unless it is an accepted one."""

    skep: Session
    hive: Session
    outcomes: Counter[str] = field(default_factory=Counter)
    differences: list[str] = field(default_factory=list)

    def on_both(self, sql: str) -> None:
        self.skep.rows(sql)
        self.hive.rows(sql)

    def load(self, name: str, definition: str, lines: Iterable[str], folder: Path) -> None:
        path = folder / name
        path.write_text("".join(f"{line}\n" for line in lines))
        self.on_both(f"CREATE TABLE {name} {definition}")
        self.on_both(f"LOAD DATA LOCAL INPATH '{path}' INTO TABLE {name}")

    def note(self, sql: str, difference: str | None) -> None:
        if difference is None:
            self.outcomes["the same"] += 1
        elif is_accepted(report := f"{sql}\n    {difference}"):
            self.outcomes["different on purpose"] += 1
        else:
            self.outcomes["different"] += 1
            self.differences.append(report)

    def expressions(self, expressions: list[str], select: str, inputs: dict[str, list[Any]]) -> None:
        """`select` has a `{}` for the expressions. `inputs` holds its rows' columns, to show with a difference."""
        ours = {expression: ask(self.skep, select.format(expression)) for expression in expressions}
        answered = [expression for expression in expressions if isinstance(ours[expression], Result)]
        waiting = [answered[start : start + BATCH] for start in range(0, len(answered), BATCH)]
        waiting += [[expression] for expression in expressions if expression not in answered]
        while waiting:
            batch = waiting.pop()
            theirs = ask(self.hive, select.format(", ".join(batch)))
            if isinstance(theirs, Result):
                for place, expression in enumerate(batch):
                    used = {name: values for name, values in inputs.items() if re.search(rf"\b{name}\b", expression)}
                    self.note(expression, column_difference(ours[expression], theirs, place, used))
            elif len(batch) > 1:
                waiting += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
            else:
                self.outcomes["refused by Hive alone" if batch[0] in answered else "refused by both"] += 1

    def query(self, sql: str) -> None:
        ours, theirs = ask(self.skep, sql), ask(self.hive, sql)
        if isinstance(theirs, str):
            self.outcomes["refused by both" if isinstance(ours, str) else "refused by Hive alone"] += 1
        elif isinstance(ours, str):
            self.note(sql, f"Skep refuses: {ours}")
        else:
            extra, missing = Counter(ours.rows) - Counter(theirs.rows), Counter(theirs.rows) - Counter(ours.rows)
            self.note(sql, f"only in Skep: {dict(extra)}; only in Hive: {dict(missing)}" if extra or missing else None)


def column_difference(ours: Result | str, theirs: Result, place: int, inputs: dict[str, list[Any]]) -> str | None:
    if isinstance(ours, str):
        return f"Skep refuses: {ours}"
    if len(ours.rows) != len(theirs.rows):
        return f"Skep gives {len(ours.rows)} rows, Hive {len(theirs.rows)}"
    # Hive gives a column that it folded to NULL whatever type comes to hand.
    if ours.types[0] not in stand_ins(theirs.types[place]) and any(row[place] is not None for row in theirs.rows):
        return f"Skep's type is {ours.types[0]}, Hive's {theirs.types[place]}"
    for number, (our_row, their_row) in enumerate(zip(ours.rows, theirs.rows, strict=True)):
        if not alike(our_row[0], their_row[place], ours.types[0]):
            given = ", ".join(f"{name} = {values[number]!r}" for name, values in inputs.items())
            return f"Skep gives {our_row[0]!r}, Hive {their_row[place]!r}" + (f" for {given}" if given else "")
    return None
