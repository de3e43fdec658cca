"""Who is in the data: one row a person, one column an attribute."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from veinaudit.datasets.tables import (
    NO_VALUE,
    SYNONYMS,
    column_name,
    count,
    parse_numbers,
    read_table,
    refuse,
    some,
    table_name,
)

CORE = ("age", "gender", "region")
MAX_AGE = 120
GENDERS = {"f": "female", "female": "female", "woman": "female", "m": "male", "male": "male", "man": "male"}
PERSONAL_COLUMN = re.compile(
    r"^((first|last|full|given|family|middle|sur|fore|nick|user|file|subject|participant|person)_?)?names?$"
    r"|(^|_)(id|e?mail|(tele)?phone|mobile|address|post_?code|zip|dob|date|birth(day|date)|born|initials"
    r"|passport|ssn|notes?|comments?|remarks?|path|url)$|^date_|birth_year|year_of_birth"
)
PERSONAL_VALUE = r"\S@\S+\.\S|\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}"  # e-mail addresses and dates

Problems = list[tuple[int, str]]


def read_people(
    source: Path | str | pd.DataFrame, subjects: Sequence[str], keep: Sequence[str] = ()
) -> pd.DataFrame:
    """The attributes of `subjects`, indexed by them: `age` as floats, others as text, missing as NA.

    Columns that single people out are left out unless `keep` names them. What the user should be
    told is in `.attrs["notes"]`, as sentences that can be published.
    """
    table = read_table(source, ["subject"], {**SYNONYMS, "subject": (*SYNONYMS["subject"], "*_id")})
    people, problems = collect_people(table, subjects, keep)
    if column_name(header := table.attrs["headers"]["subject"]) == "id":  # it may only number the rows
        for name in table.columns[table.columns.str.contains(r"id$|_no$|number$|code$")]:
            others = table[name].map(loose_id)
            if (
                set(others) >= set(map(loose_id, subjects))
                and (others != table["subject"].map(loose_id)).any()
            ):
                rival = table.attrs["headers"][name]
                problems.append(
                    (0, f"both {header!r} and {rival!r} could name the people. Head one 'subject'.")
                )
    refuse(table_name(source), problems)
    return people


def collect_people(
    table: pd.DataFrame, subjects: Sequence[str], keep: Sequence[str] = (), per_sample: bool = False
) -> tuple[pd.DataFrame, Problems]:
    """`read_people` on a table already read, returning its problems instead of raising them.

    With `per_sample`, rows are images or trials, so a column may describe those and not a person.
    """
    index = pd.Index(list(dict.fromkeys(subjects)), dtype="str", name="subject")
    owner, problems = _join(table["subject"], index)
    notes = []
    if extra := table["subject"][owner.isna() & (table["subject"] != "")].nunique():
        notes.append(f"The table of people lists {count(extra, 'person', 'people')} with no data; left out.")
    table, owner = table[owner.notna()], owner.dropna()
    asked = {*CORE, *map(column_name, keep)}
    people = pd.DataFrame(index=index)
    for name in table.columns.drop("subject"):
        values = (_ages(table[name], problems) if name == "age" else _labels(table[name])).dropna()
        if values.empty:
            continue
        stated = pd.DataFrame({"subject": owner[values.index], "value": values}).drop_duplicates()
        again = stated["subject"].duplicated()
        first = stated[~again].set_index("subject")["value"]
        if name not in asked and per_sample and again.any():
            notes.append(f"The column '{name}' varies within a person, so it is not an attribute.")
        elif name not in asked and _singles_out(name, first):
            notes.append(f"The column '{name}' could single people out, so it is not an attribute.")
        else:
            people[name] = first
            problems += [
                (row, f"subject {subject} has {name} {value!r} here and {first[subject]} in an earlier row")
                for row, subject, value in stated[again].itertuples()
            ]
            if (first == "NA").any():
                notes.append(f"The {name} 'NA' is read as a group. A missing value is a blank cell.")
    people.attrs["notes"] = notes
    return people, problems


def loose_id(identifier: str) -> str:
    """An identifier without what spreadsheets change: `001`, `1` and `1.0` are alike, and so is case."""
    number = re.fullmatch(r"0*([0-9]+)(?:[.,]0+)?", identifier)
    return number[1] if number else loose_text(identifier)


def loose_text(label: str) -> str:
    """A label without its case, spacing and way of encoding accents."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def one_spelling(labels: pd.Series, key: Callable[[str], str] = loose_text) -> pd.Series:
    """Labels with equal keys all take their commonest spelling."""
    counts = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    chosen: dict[str, str] = {}
    spelling = {label: chosen.setdefault(key(label), label) for label in counts.index}
    return labels.map(spelling).astype("str")


def _join(cells: pd.Series, subjects: pd.Index) -> tuple[pd.Series, Problems]:
    """The subject that each row is about (NA for other people's rows)."""
    listed = set(cells) - {""}
    candidates = defaultdict(list)
    for identifier in sorted(listed):
        candidates[loose_id(identifier)].append(identifier)
    claims = Counter(map(loose_id, subjects))
    owners, absent = {}, []
    problems = [(row, "the subject is blank") for row in cells.index[cells == ""]]
    for subject in subjects:
        alike = candidates[loose_id(subject)]
        if subject in listed:
            owners[subject] = subject
        elif not alike:
            absent.append(subject)
        elif len(alike) == 1 and claims[loose_id(subject)] == 1:
            owners[alike[0]] = subject
        else:
            cause = f"subject {subject} is ambiguous: it could be {' or '.join(alike)}, or someone else"
            problems.append((0, f"{cause}. Spell identifiers as the data does."))
    if absent:
        unused = sorted(listed - set(owners))
        cause = f"no row for {count(len(absent), 'subject')} in the data: {some(absent)}"
        hint = f" (its unmatched rows are for {some(unused, 5)})" if unused else ""
        problems.append((0, f"{cause}{hint}. A row with blank attributes counts a person as unknown."))
    return cells.map(owners), problems


def _ages(cells: pd.Series, problems: Problems) -> pd.Series:
    ages, bad = parse_numbers(cells)
    bad = bad | (ages < 0) | (ages > MAX_AGE)
    for row, cell in cells[bad].items():
        hint = "; it looks like a year of birth" if re.fullmatch(r"(19|20)\d\d", cell) else ""
        problems.append((row, f"age {cell!r} is not a number of years from 0 to {MAX_AGE}{hint}"))
    return pd.Series(np.where(bad, np.nan, ages), cells.index)


def _labels(cells: pd.Series) -> pd.Series:
    lower = cells.map({cell: loose_text(cell).rstrip(".") for cell in cells.unique()})
    if cells.name == "gender":
        return one_spelling(lower.map(GENDERS).fillna(cells).where(~lower.isin(NO_VALUE)))
    # NA is also North America and Namibia, and "none" answers many a question.
    return one_spelling(cells.where(~lower.isin(NO_VALUE) | lower.isin(["na", "none"])))


def _singles_out(name: str, values: pd.Series) -> bool:
    """Whether a column is personal by its name or its content, or most people's value is theirs alone."""
    alone = ~values.duplicated(keep=False)
    return bool(
        PERSONAL_COLUMN.search(name) or values.str.contains(PERSONAL_VALUE).any() or alone.mean() > 0.5
    )
