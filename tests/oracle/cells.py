"""What the oracle may expect of a cell, besides one value or None for an empty cell."""

import math
from collections import namedtuple

Between = namedtuple("Between", "low high")
OneOf = namedtuple("OneOf", "choices")  # where there is a tie
Near = namedtuple("Near", "value within", defaults=[1e-6])  # from a search, or a far tail of a distribution
ANYTHING = object()


def agrees(found, expected):
    if expected is ANYTHING:
        return True
    if isinstance(expected, OneOf):
        return any(agrees(found, choice) for choice in expected.choices)
    if found is None or expected is None:
        return found is expected
    if isinstance(expected, Near):
        return math.isclose(found, expected.value, rel_tol=expected.within)
    if isinstance(expected, Between):
        return expected.low <= found <= expected.high
    if isinstance(expected, str | bool) or isinstance(found, str | bool):
        return found == expected and type(found) is type(expected)
    return math.isclose(found, expected, rel_tol=1e-9, abs_tol=1e-12)


def is_definite(expected):
    if isinstance(expected, OneOf):
        return len(expected.choices) == 1 and is_definite(*expected.choices)
    return expected is not None and expected is not ANYTHING and not isinstance(expected, Between)


def select(rows, **wanted):
    return [row for row in rows if all(row[name] == value for name, value in wanted.items())]


def published_row(rows, **wanted):
    found = select(rows, **wanted)
    assert len(found) == 1, f"{len(found)} rows for {wanted}"
    return found[0]
