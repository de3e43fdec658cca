"""Picking rows from the tables, and writing their numbers and names as people read them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from veinaudit.config.points import Fixed, OperatingPoint

UNDEFINED = "undefined"
SMALLEST_PLAIN = 1e-5  # smaller numbers get an exponent
MOST_DIGITS = 8


def select(table: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    """The rows in which each named column has the given value, or one of a list of values."""
    keep = np.ones(len(table), bool)
    for name, given in wanted.items():
        values = given if isinstance(given, list | tuple) else [given]
        cells = [str(value) if isinstance(value, OperatingPoint) else value for value in values]
        keep &= table[name].isin(cells).to_numpy()
    return table[keep]


def number(value: float, digits: int = 3) -> str:
    """To so many significant digits, but with every digit before the point."""
    if pd.isna(value):
        return UNDEFINED
    if np.isinf(value):
        return "infinity" if value > 0 else "-infinity"
    if abs(value) >= 10**digits:
        return f"{value:,.0f}"
    if 0 < abs(value) < SMALLEST_PLAIN:
        return f"{value:.{digits}g}"
    unsigned_zero = value + 0.0
    return np.format_float_positional(unsigned_zero, digits, unique=False, fractional=False, trim="-")


def percent(value: float, digits: int = 3) -> str:
    if pd.isna(value) or np.isinf(value):
        return number(value)
    while (
        value < 1 and digits < MOST_DIGITS and number(100 * value, digits) == "100"
    ):  # nearly all is not all
        digits += 1
    return f"{number(100 * value, digits)}%"


def span(value: float, low: float, high: float, rate: bool = True) -> str:
    """A value with its interval: "1.2% (0.4% to 3.1%)"."""
    show = percent if rate else number
    if pd.isna(value) or pd.isna(low):
        return show(value)
    return f"{show(value)} ({show(low, 2)} to {show(high, 2)})"


def listing(items: Iterable[str], most: int = 6) -> str:
    """Each item once, as in "a, b and c"."""
    names = list(dict.fromkeys(items))
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def point_name(point: OperatingPoint) -> str:
    if point.fixed is Fixed.THRESHOLD:
        return f"the fixed threshold {repr(point.target).removesuffix('.0')}"
    if point.fixed is Fixed.FMR:
        return f"the threshold that accepts at most {percent(point.target)} of impostor pairs"
    if point.fixed is Fixed.FNMR:
        return f"the threshold that rejects at most {percent(point.target)} of genuine pairs"
    return "the threshold where both kinds of error are equally common"
