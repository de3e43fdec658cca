"""Finding a table's header, or that it has none, and the roles that its names give the columns."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from statistics import median
from typing import NamedTuple

import pandas as pd

from veinaudit.datasets.numbers import is_number

Synonyms = Mapping[str, Sequence[str]]

# Earlier spellings win. Case, spaces and punctuation do not matter, and * stands for any text.
SYNONYMS: Synonyms = {
    "subject": (
        "subject",
        "subject_id",
        "subject_no",
        "subject_number",
        "participant",
        "participant_id",
        "person",
        "person_id",
        "speaker",
        "speaker_id",
        "client_id",
        "user",
        "user_id",
        "identity",
        "id",
    ),
    "gender": ("gender", "sex", "*_m_f", "*_f_m", "*_male_female", "*_female_male"),
    "age": ("age", "age_years", "age_in_years", "age_yrs", "age_y", "age_at_*"),
}

# Both are rules of thumb.
HEADER_ROWS = 50  # how far down the header is looked for
MIN_HEADER_WIDTH = 0.6  # of the median row's filled cells; below 1, as a header may leave columns unnamed


class Expected(NamedTuple):
    """What a reader looks for in a header."""

    synonyms: Synonyms = SYNONYMS
    required: Sequence[str] = ()  # among the roles of `synonyms`
    columns: Sequence[str] = ()  # the user's names, in place of any header


class Merit(NamedTuple):
    """How well a row would serve as the header. An earlier field outweighs the later ones."""

    required_names: int = 0
    wide: bool = False  # a title above the header fills fewer cells
    known_names: int = 0
    covers: bool = False  # a legend above the header may have its names, but seldom its width


class Header(NamedTuple):
    names: list[str] | None  # None if the table has no header
    above: int  # the number of rows above the data, the header's included
    width: int
    merit: Merit


class Grid(NamedTuple):
    """A table's cells as text, before any column has a meaning."""

    cells: pd.DataFrame  # below the header, by their row's number in the file and their column's place
    names: list[str] | None
    layout: str  # for the user


def column_name(header: str) -> str:
    """`Skin Color` as `skin_color`. Apply it to column names that users give as options."""
    return re.sub(r"[\W_]+", "_", header.lower()).strip("_")


def find_roles(names: Sequence[str], synonyms: Synonyms) -> dict[str, str]:
    """For each role, the name with its best spelling. A name has one role, the first that takes it."""
    free = {name.replace("_", ""): name for name in reversed(names)}
    roles = {}
    for role, spellings in synonyms.items():
        for spelling in spellings:
            letters = spelling.replace("_", "")
            if "*" in spelling:
                letters = next((key for key in reversed(free) if fnmatchcase(free[key], spelling)), letters)
            if letters in free:
                roles[role] = free.pop(letters)
                break
    return roles


def find_header(rows: list[list[str]], expected: Expected) -> Header:
    """The row with the greatest merit; in a tie, the first. If that one holds data, there is no header."""
    rows = [[cell.strip() for cell in row] for row in rows]
    widths = [sum(map(bool, row)) for row in rows]
    if not any(widths):
        return Header([], len(rows), 0, Merit())
    usual_width = median(width for width in widths if width)
    occurrences = Counter(cell for row in rows for cell in enumerate(row))

    def holds_data(row: list[str], known_names: int) -> bool:
        """Names are unlike the cells below them."""
        recurs = any(cell and occurrences[place, cell] > 1 for place, cell in enumerate(row))
        return recurs or sum(map(is_number, row)) > known_names

    merits = []
    for row, width in zip(rows, widths, strict=True):
        roles = find_roles([column_name(cell) for cell in row if cell], expected.synonyms)
        required_names = len(roles.keys() & expected.required)
        known_names = len(roles) if required_names or not holds_data(row, len(roles)) else 0
        merit = Merit(
            required_names=required_names,
            wide=width >= min(2, usual_width) and width >= MIN_HEADER_WIDTH * usual_width,
            known_names=known_names,
            covers=known_names > 0 and width >= usual_width,
        )
        merits.append(merit)
    merit = max(merits)
    place = merits.index(merit)
    row = rows[place]
    has_corner = row[0] == ""  # as above a matrix, whose names may be numbers
    if merit.required_names or has_corner or not holds_data(row, merit.known_names):
        if not (expected.columns and any(map(is_number, row))):
            return Header(row, place + 1, len(row), merit)
        place = [each.wide for each in merits].index(True)
    return Header(None, place, len(rows[place]), Merit())


def describe_header(header: Header) -> str:
    if header.names is not None:
        return f"with its header in row {header.above}"
    if header.above:
        return f"with no header, from row {header.above + 1}"
    return "with no header"
