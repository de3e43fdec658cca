"""Picking rows from the tables, and writing their numbers and names as people read them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from veinaudit.config.audit import parse_point

UNDEFINED = "undefined"


def select(table: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    """The rows in which each named column has the given value, or one of the given values."""
    keep = np.ones(len(table), bool)
    for name, value in wanted.items():
        keep &= (
            table[name].isin(value) if isinstance(value, list | tuple) else table[name] == value
        ).to_numpy()
    return table[keep]


def number(value: float, digits: int = 3) -> str:
    if pd.isna(value):
        return UNDEFINED
    if np.isinf(value):
        return "infinity" if value > 0 else "-infinity"
    if abs(value) >= 10**digits:
        return f"{value:,.0f}"
    if 0 < abs(value) < 1e-5:
        return f"{value:.{digits}g}"
    return np.format_float_positional(value + 0.0, digits, unique=False, fractional=False, trim="-")


def percent(value: float, digits: int = 3) -> str:
    if pd.isna(value) or np.isinf(value):
        return number(value)
    while value < 1 and digits < 8 and number(100 * value, digits) == "100":  # nearly all is not all
        digits += 1
    return f"{number(100 * value, digits)}%"


def span(value: float, low: float, high: float, rate: bool = True) -> str:
    """A value with its interval: "1.2% (0.4% to 3.1%)"."""
    show = percent if rate else number
    return show(value) + ("" if pd.isna(value) or pd.isna(low) else f" ({show(low, 2)} to {show(high, 2)})")


def listing(items: Iterable[str], most: int = 6) -> str:
    names = list(dict.fromkeys(items))
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def point_name(point: str) -> str:
    kind, target = parse_point(point)
    if kind == "threshold":
        return f"the fixed threshold {point.partition('=')[2]}"
    if kind == "eer":
        return "the threshold where both kinds of error are equally common"
    what = "accepts at most {} of impostor pairs" if kind == "fmr" else "rejects at most {} of genuine pairs"
    return f"the threshold that {what.format(percent(target))}"
