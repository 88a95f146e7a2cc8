"""Checks an engine's rows against DuckDB's."""

import math
from typing import Any

from benchmarks.engines import Rows

Cell = float | str | None


def cell(value: Any) -> Cell:
    if value is None:
        return None
    try:
        number = float(value)
    except (TypeError, ValueError):
        return str(value)
    # Dividing by zero gives NULL in Hive, and infinity or NaN in DuckDB.
    return number if math.isfinite(number) else None


def same_cell(left: Cell, right: Cell) -> bool:
    if isinstance(left, float) and isinstance(right, float):
        # Hive rounds a decimal quotient or average to six digits, where DuckDB computes a double.
        return math.isclose(left, right, rel_tol=1e-5, abs_tol=2e-6)
    return left == right


def difference(expected: Rows, actual: Rows) -> str | None:
    """What is wrong with the actual rows, in whatever order they came."""
    if len(expected) != len(actual):
        return f"{len(actual)} rows instead of {len(expected)}"

    def order(row: list[Cell]) -> list[str]:
        return [f"{value:.3f}" if isinstance(value, float) else str(value) for value in row]

    unmatched = sorted(([cell(value) for value in row] for row in actual), key=order, reverse=True)
    for row in sorted(([cell(value) for value in row] for row in expected), key=order):
        matches = (i for i in reversed(range(len(unmatched))) if all(map(same_cell, row, unmatched[i])))
        if (match := next(matches, None)) is None:
            return f"no row like {row}; the nearest is {unmatched[-1]}"
        del unmatched[match]
    return None
