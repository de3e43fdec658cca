"""The ways in which input can be bad, and the wording of messages about it."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

WHOLE_TABLE = 0  # in place of a row number, which counts from 1
CONTROL = re.compile(
    r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)  # the last ones turn text round
MAX_LISTED = 50  # problems spelled out in one message: about a screenful


class InputError(ValueError):
    """The user must fix something. The message names the cause, and the command exits with 2."""


class DamageError(InputError):
    """A file that we stored is not as we wrote it. Whoever can make it again may go on."""


class AcquisitionError(ValueError):
    """One image is unusable. It is counted as a failure to acquire, and the run goes on.

    The message is published as the reason, so it holds no path or subject.
    """


class Problem(NamedTuple):
    """One fault in a table. Readers collect them, so that the user can fix all at once."""

    row: int
    cause: str


def in_rows(rows: Iterable[int], cause: str) -> list[Problem]:
    """The same problem in each of several rows."""
    return [Problem(row, cause) for row in rows]


def refuse(label: str, problems: Iterable[tuple[int, str]]) -> None:
    """Raise one InputError for all the problems of the table called `label`, if there are any."""
    problems = list(problems)
    if problems:
        raise InputError(describe_problems(label, problems))


def describe_problems(label: str, problems: Iterable[tuple[int, str]]) -> str:
    """A message with one line for each problem, in the order of the rows."""
    problems = sorted(problems)
    lines = [f"{label} has {count(len(problems), 'problem')}:"]
    for row, cause in problems[:MAX_LISTED]:
        if row == WHOLE_TABLE:
            lines.append(f"  {cause}")
        else:
            lines.append(f"  row {row}: {cause}")
    unlisted = [row for row, _ in problems[MAX_LISTED:]]
    if unlisted:
        rows = some(dict.fromkeys(unlisted), MAX_LISTED)
        lines.append(f"  and {len(unlisted)} more, in rows {rows}")
    return "\n".join(lines)


def some(items: Iterable[object], most: int = 10) -> str:
    """The first few items, for a message."""
    shown = [str(item) for item in islice(items, most + 1)]
    if len(shown) > most:
        shown[most] = "..."
    return ", ".join(shown)


def printable(text: str) -> str:
    """With control characters spelled out, so that a label cannot command the terminal."""
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def count(number: int, one: str, many: str = "") -> str:
    """`1 image`, `1,200 images`."""
    plural = many or f"{one}s"
    noun = one if number == 1 else plural
    return f"{number:,} {noun}"
