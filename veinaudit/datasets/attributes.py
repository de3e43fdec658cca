"""The values of one attribute, such as age or gender, and whether they are safe to publish."""

import re

import numpy as np
import pandas as pd

from veinaudit.datasets.labels import loose_text, one_spelling
from veinaudit.datasets.tables import NO_VALUE, parse_numbers
from veinaudit.errors import Problem

MAX_AGE = 120  # about the longest life on record
MAX_UNSHARED = 0.5  # the share of people who may be alone in their group; a rule of thumb
GENDERS = {"f": "female", "female": "female", "woman": "female", "m": "male", "male": "male", "man": "male"}
PERSONAL_COLUMN = re.compile(
    r"^((first|last|full|given|family|middle|sur|fore|nick|user|file|subject|participant|person)_?)?names?$"
    r"|(^|_)(id|e?mail|(tele)?phone|mobile|address|post_?code|zip|dob|date|birth(day|date)|born|initials"
    r"|passport|ssn|notes?|comments?|remarks?|path|url)$|^date_|birth_year|year_of_birth"
)
PERSONAL_VALUE = r"\S@\S+\.\S|\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}"  # e-mail addresses and dates


def parse_attribute(cells: pd.Series) -> tuple[pd.Series, list[Problem]]:
    """A column's values, with NA where none is stated, and the cells that cannot be read."""
    if cells.name == "age":
        return _parse_ages(cells)
    return _parse_groups(cells), []


def singles_out(name: str, values: pd.Series) -> bool:
    """Whether a column is personal by its name or its content, or most people's value is theirs alone."""
    if PERSONAL_COLUMN.search(name):
        return True
    if values.str.contains(PERSONAL_VALUE).any():
        return True
    unshared = ~values.duplicated(keep=False)
    return bool(unshared.mean() > MAX_UNSHARED)


def _parse_ages(cells: pd.Series) -> tuple[pd.Series, list[Problem]]:
    ages, unreadable = parse_numbers(cells)
    invalid = unreadable | (ages < 0) | (ages > MAX_AGE)
    problems = []
    for row, cell in cells[invalid].items():
        cause = f"age {cell!r} is not a number of years from 0 to {MAX_AGE}"
        if re.fullmatch(r"(19|20)\d\d", cell):
            cause += "; it looks like a year of birth"
        problems.append(Problem(row, cause))
    ages[invalid] = np.nan
    return pd.Series(ages, cells.index), problems


def _parse_groups(cells: pd.Series) -> pd.Series:
    plain_spelling = {cell: loose_text(cell).rstrip(".") for cell in cells.unique()}
    plain = cells.map(plain_spelling)
    stated = ~plain.isin(NO_VALUE)
    if cells.name == "gender":
        cells = plain.map(GENDERS).fillna(cells)
    else:
        # NA is also North America and Namibia, and "none" answers many a question.
        stated |= plain.isin(["na", "none"])
    return one_spelling(cells.where(stated))
