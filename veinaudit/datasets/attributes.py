"""The values of one attribute, such as age or gender, and whether they are safe to publish."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from veinaudit.datasets.labels import loose_text, one_spelling
from veinaudit.datasets.numbers import NO_VALUE, parse_numbers
from veinaudit.errors import CONTROL, Problem, count, in_rows
from veinaudit.outcomes import Note

MAX_AGE = 120  # about the longest life on record
NO_AGE = (999, 9999)  # the usual codes, beside negative numbers
YEARS = r"(?i)^([\d.,]+) ?(y|yrs?|years?|years? old)$"
MAX_UNSHARED = 0.5  # the share of people who may be alone in their group; a rule of thumb
GENDER_WORDS = {
    "female": ("f", "fem", "female", "females", "feminine", "woman", "women"),
    "male": ("m", "masc", "male", "males", "masculine", "man", "men"),
}
GENDERS = {word: gender for gender, words in GENDER_WORDS.items() for word in words}
PERSONAL_COLUMN = re.compile(
    r"^((first|last|full|given|family|middle|sur|fore|nick|user|file|subject|participant|person)_?)?names?$"
    r"|(^|_)(id|e?mail|(tele)?phone|mobile|address|post_?code|zip|dob|date|birth(day|date)|born|initials"
    r"|passport|ssn|notes?|comments?|remarks?|path|url|folder|dir|directory)$|^date_|birth_year|year_of_birth"
)
PERSONAL_VALUE = r"\S@\S+\.\S|\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d\d"  # e-mail addresses and dates
PATH = re.compile(
    r"\\|^(/|~/|\.\.?/|[a-z]:/|\w+://)|\S/$|^(?=\S*[a-z])(?=\S*[\d_])\S+/\S+$"
    r"|\.(png|bmp|jpe?g|tiff?|p[gp]m|wav|flac|mp[34]|m4a|npy|mat|csv|txt)$",
    re.IGNORECASE,
)
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
SPREADSHEET_ERRORS = ("#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")


class Attribute(NamedTuple):
    values: pd.Series  # NA where none is stated. Ages in years are floats, and all else is text.
    problems: list[Problem]
    notes: list[Note]


def parse_attribute(cells: pd.Series) -> Attribute:
    """A column's values, by its name."""
    if cells.name == "age":
        years = cells.str.replace(YEARS, r"\1", regex=True)
        if _are_years(years):
            return _parse_years(years)
    errors = cells.index[cells.isin(SPREADSHEET_ERRORS)]
    problems = in_rows(errors, f"{cells.name} is a spreadsheet's error; mend it, or leave the cell blank")
    return Attribute(_parse_groups(cells), problems, [])


def is_personal(name: str, values: pd.Series) -> bool:
    """Whether a column is about individuals, by its name or by its content."""
    if PERSONAL_COLUMN.search(name):
        return True
    return bool(values.astype("str").str.contains(PERSONAL_VALUE).any())


def are_paths(labels: Iterable[object]) -> bool:
    """Whether any is a path or a file's name. `Asian/Pacific` and `20/20` are neither."""
    return any(PATH.search(str(label)) for label in labels)


def is_mostly_unshared(values: pd.Series) -> bool:
    return bool((~values.duplicated(keep=False)).mean() > MAX_UNSHARED)


def how_to_group(name: str, values: pd.Series) -> str:
    """A sentence for a column of numbers that makes no groups as it is, and "" for any other."""
    if parse_numbers(values.dropna().astype("str")).unreadable.any():
        return ""
    return f' To audit it in ranges, put `cuts = {{ "{name}" = [LIMIT] }}` in a file for --config.'


def _are_years(cells: pd.Series) -> bool:
    """Other ages are bands, such as 20-29 or thirties. Dates are neither, and are refused as years."""
    ages, unreadable, *_ = parse_numbers(cells)
    other_figures = unreadable & cells.str.contains(r"\d").to_numpy()
    are_dates = cells.str.contains(PERSONAL_VALUE).any()
    return bool(are_dates or (ages >= 0).sum() > other_figures.sum() or not unreadable.any())


def _parse_years(cells: pd.Series) -> Attribute:
    ages, unreadable, *_ = parse_numbers(cells)
    in_words = unreadable & ~cells.str.contains(r"\d").to_numpy()
    unstated = in_words | (ages < 0) | np.isin(ages, NO_AGE)
    invalid = (unreadable | (ages > MAX_AGE)) & ~unstated
    problems = []
    for row, cell in cells[invalid].items():
        cause = f"age {cell!r} is not a number of years from 0 to {MAX_AGE}"
        if re.fullmatch(r"(19|20)\d\d", cell):
            cause += "; if it is a year of birth, head the column birth_year"
        problems.append(Problem(row, cause))
    notes = []
    if unstated.any():
        cases = count(unstated.sum(), "row")
        notes.append(Note(f"The age is unknown in {cases} with words, a negative number or 999 for it."))
    ages[invalid | unstated] = np.nan
    return Attribute(pd.Series(ages, cells.index), problems, notes)


def _parse_groups(cells: pd.Series) -> pd.Series:
    plain = {cell: loose_text(_on_one_line(cell)).rstrip(".") for cell in cells.unique()}
    blanks = set(NO_VALUE)
    if cells.name not in ("age", "gender"):
        blanks -= {"na", "none"}  # NA is also North America and Namibia, and "none" answers many a question
    values = {cell: _on_one_line(cell) for cell, text in plain.items() if text not in blanks}
    # Beside `h`, `m` is the Spanish or Portuguese for a woman.
    if cells.name == "gender" and not ("h" in plain.values() and "f" not in plain.values()):
        values = {cell: _gender(plain[cell]) or value for cell, value in values.items()}
    return one_spelling(cells.map(values), _without_hyphens)


def _on_one_line(label: str) -> str:
    """Without the line breaks, padding and colour codes that other programs leave in text."""
    return " ".join(CONTROL.sub(" ", COLOUR_CODE.sub("", label)).split())


def _gender(text: str) -> str | None:
    """The one gender that all of the words name, as in `female_feminine` or `M (male)`."""
    named = {GENDERS.get(word) for word in re.findall(r"[^\W_]+", text)}
    return named.pop() if len(named) == 1 else None


def _without_hyphens(label: str) -> str:
    """`Non-European` and `non european` are one group, but `A-` and `A` are two."""
    return re.sub(r"(?<=[^\W\d_])[-_ ](?=[^\W\d_])", "", loose_text(label))
