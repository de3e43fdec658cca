"""Finding a table's header, and giving its columns their standard names."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from statistics import median
from typing import NamedTuple

Synonyms = Mapping[str, Sequence[str]]

# Earlier spellings win. Case, spaces and punctuation do not matter, and * stands for any text.
SYNONYMS: Synonyms = {
    "subject": (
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
    "gender": ("sex", "*_m_f", "*_f_m", "*_male_female", "*_female_male"),
    "age": ("age_years", "age_in_years", "age_yrs", "age_y"),
}

# Both are rules of thumb.
HEADER_ROWS = 50  # how far down the header is looked for
MIN_HEADER_WIDTH = 0.6  # of the median row's filled cells; below 1, as a header may leave columns unnamed


class Merit(NamedTuple):
    """How well a row would serve as the header. An earlier field outweighs the later ones."""

    required_names: int
    wide: bool  # a title above the header fills fewer cells
    known_names: int


class Header(NamedTuple):
    cells: list[str]
    position: int  # among the rows, from 0
    merit: Merit


NO_HEADER = Header([], 0, Merit(0, False, 0))


def column_name(header: str) -> str:
    """`Skin Color` as `skin_color`. Apply it to column names that users give as options."""
    return re.sub(r"[\W_]+", "_", header.lower()).strip("_")


def standard_names(header: Sequence[str], synonyms: Synonyms) -> list[str]:
    """The name of each column: that of its synonym if it has one, and else its `column_name`."""
    names = [column_name(cell) for cell in header]
    for standard, others in synonyms.items():
        for position in _find_columns(names, [standard, *others]):
            names[position] = standard
    return names


def find_header(rows: list[list[str]], required: Sequence[str], synonyms: Synonyms) -> Header:
    """The row with the greatest merit; in a tie, the first."""
    widths = [_filled_cells(row) for row in rows]
    filled_widths = [width for width in widths if width]
    usual_width = median(filled_widths or [0])
    candidates = []
    for position, row in enumerate(rows):
        names = set(standard_names(row, synonyms))
        width = widths[position]
        merit = Merit(
            required_names=len(names.intersection(required)),
            wide=width > 1 and width >= MIN_HEADER_WIDTH * usual_width,
            known_names=len(names.intersection(synonyms)),
        )
        candidates.append(Header(row, position, merit))
    return max(candidates, key=lambda header: header.merit, default=NO_HEADER)


def _find_columns(names: list[str], spellings: list[str]) -> list[int]:
    """The positions of the names that fit the first spelling in use."""
    for spelling in spellings:
        letters = spelling.replace("_", "")
        positions = []
        for position, name in enumerate(names):
            if name.replace("_", "") == letters or fnmatchcase(name, spelling):
                positions.append(position)
        if positions:
            return positions
    return []


def _filled_cells(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip())
