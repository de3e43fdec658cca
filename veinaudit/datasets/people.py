"""Who is in the data: one row a person, one column an attribute."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from veinaudit.datasets.attributes import parse_attribute, singles_out
from veinaudit.datasets.headers import SYNONYMS, column_name
from veinaudit.datasets.labels import loose_id, loose_text, one_spelling
from veinaudit.datasets.tables import Source, blank_cells, read_table_and_headers, table_name
from veinaudit.errors import WHOLE_TABLE, Problem, count, refuse, some
from veinaudit.outcomes import Note

CORE = ("age", "gender", "region")  # attributes that are always used
PEOPLE_SYNONYMS = {**SYNONYMS, "subject": (*SYNONYMS["subject"], "*_id")}
IDENTIFIER_COLUMN = r"id$|_no$|number$|code$"


class People(NamedTuple):
    """People's attributes, and what the user should be told about them."""

    table: pd.DataFrame  # indexed by subject: `age` as floats, others as text, missing as NA
    notes: list[Note]


def read_people(source: Source, subjects: Sequence[str], keep: Sequence[str] = ()) -> People:
    """Read the attributes of the people in the data.

    Parameters
    ----------
    source : Path, str or DataFrame
        A table with a row for each person, in any format of `read_table`.
    subjects : sequence of str
        The people in the data. The table may spell `001` as `1`, unless that is ambiguous.
    keep : sequence of str, optional
        Columns to use although they could single people out. Age, gender and region are always used.

    Returns
    -------
    People
        Its `table` is indexed by `subjects`, with `age` as floats, other attributes as text, and NA where a
        value is missing. Its `notes` say which rows and columns were left out.

    Raises
    ------
    InputError
        If the table cannot be read, a subject has no row or conflicting ones, or an age is invalid.
    """
    table, headers = read_table_and_headers(source, ["subject"], PEOPLE_SYNONYMS)
    people, problems = collect_people(table, subjects, keep)
    problems += _rival_identifiers(table, headers, subjects)
    refuse(table_name(source), problems)
    return people


def collect_people(
    table: pd.DataFrame, subjects: Sequence[str], keep: Sequence[str] = (), per_sample: bool = False
) -> tuple[People, list[Problem]]:
    """`read_people` on a table already read, returning its problems instead of raising them.

    With `per_sample`, rows are images or trials, so a column may describe those and not a person.
    """
    everyone = pd.Index(list(dict.fromkeys(subjects)), dtype="str", name="subject")
    owner, problems = _match_rows(table["subject"], everyone)
    notes = _note_unmatched(table["subject"][owner.isna()])
    table = table[owner.notna()]

    wanted = {*CORE, *map(column_name, keep)}
    attributes = pd.DataFrame(index=everyone)
    for name in table.columns.drop("subject"):
        values, unreadable = parse_attribute(table[name])
        problems += unreadable
        values = values.dropna()
        if values.empty:
            continue
        by_person, conflicts = _first_values(values, owner)
        if name not in wanted and per_sample and len(conflicts):
            notes.append(Note(f"The column '{name}' varies within a person, so it is not an attribute."))
        elif name not in wanted and singles_out(name, by_person):
            notes.append(Note(f"The column '{name}' could single people out, so it is not an attribute."))
        else:
            attributes[name] = by_person
            problems += _describe_conflicts(name, conflicts, by_person)
            if (by_person == "NA").any():
                notes.append(Note(f"The {name} 'NA' is read as a group. A missing value is a blank cell."))
    return People(attributes, notes), problems


def merge_people(known: People, added: People, label: str) -> People:
    """The attributes in both, which must not disagree. `label` names the table that `added` is from."""
    refuse(label, _disagreements(known.table, added.table))
    merged = known.table.copy()
    for name, values in added.table.items():
        if name in known.table:
            values = values.fillna(known.table[name])
        if name != "age":
            values = one_spelling(values)
        merged[name] = values
    notes = dict.fromkeys(known.notes + added.notes)
    return People(merged, list(notes))


def _match_rows(identifiers: pd.Series, subjects: pd.Index) -> tuple[pd.Series, list[Problem]]:
    """The subject that each row is about (NA for other people's rows), and what prevents a match."""
    listed = set(identifiers) - {""}
    spellings = defaultdict(list)
    for identifier in sorted(listed):
        spellings[loose_id(identifier)].append(identifier)
    namesakes = Counter(map(loose_id, subjects))

    problems = blank_cells(identifiers, "the subject is blank")
    subject_of = {}
    absent = []
    for subject in subjects:
        key = loose_id(subject)
        alike = spellings[key]
        if subject in listed:
            subject_of[subject] = subject
        elif not alike:
            absent.append(subject)
        elif len(alike) == 1 and namesakes[key] == 1:
            subject_of[alike[0]] = subject
        else:
            cause = f"subject {subject} is ambiguous: it could be {' or '.join(alike)}, or someone else"
            problems.append(Problem(WHOLE_TABLE, f"{cause}. Spell identifiers as the data does."))
    if absent:
        unmatched = sorted(listed.difference(subject_of))
        problems.append(_describe_absent(absent, unmatched))
    return identifiers.map(subject_of), problems


def _describe_absent(absent: list[str], unmatched: list[str]) -> Problem:
    cause = f"no row for {count(len(absent), 'subject')} in the data: {some(absent)}"
    if unmatched:
        cause += f" (its unmatched rows are for {some(unmatched, 5)})"
    return Problem(WHOLE_TABLE, f"{cause}. A row with blank attributes counts a person as unknown.")


def _note_unmatched(identifiers: pd.Series) -> list[Note]:
    unmatched = set(identifiers) - {""}
    if not unmatched:
        return []
    people = count(len(unmatched), "person", "people")
    return [Note(f"The table of people lists {people} with no data; left out.")]


def _first_values(values: pd.Series, owner: pd.Series) -> tuple[pd.Series, pd.DataFrame]:
    """Each person's first value, and the (subject, value) of later rows that give another."""
    stated = pd.DataFrame({"subject": owner[values.index], "value": values})
    stated = stated.drop_duplicates()
    later = stated["subject"].duplicated()
    first = stated[~later].set_index("subject")
    return first["value"], stated[later]


def _describe_conflicts(name: str, conflicts: pd.DataFrame, by_person: pd.Series) -> list[Problem]:
    problems = []
    for row, subject, value in conflicts.itertuples():
        cause = f"subject {subject} has {name} {value!r} here and {by_person[subject]} in an earlier row"
        problems.append(Problem(row, cause))
    return problems


def _rival_identifiers(
    table: pd.DataFrame, headers: dict[str, str], subjects: Sequence[str]
) -> list[Problem]:
    """A column headed `ID` may only number the rows, so no other may name the subjects differently."""
    header = headers["subject"]
    if column_name(header) != "id":
        return []
    needed = set(map(loose_id, subjects))
    identifiers = table["subject"].map(loose_id)
    problems = []
    for name in table.columns[table.columns.str.contains(IDENTIFIER_COLUMN)]:
        rivals = table[name].map(loose_id)
        if needed.issubset(rivals) and (rivals != identifiers).any():
            cause = f"both {header!r} and {headers[name]!r} could name the people. Head one 'subject'."
            problems.append(Problem(WHOLE_TABLE, cause))
    return problems


def _disagreements(known: pd.DataFrame, added: pd.DataFrame) -> list[Problem]:
    problems = []
    for name in known.columns.intersection(added.columns):
        for subject, old, new in zip(known.index, known[name], added[name], strict=True):
            if pd.isna(old) or pd.isna(new):
                continue
            if loose_text(str(old)) != loose_text(str(new)):
                cause = f"subject {subject} has {name} {new} here, but {old} according to the data set"
                problems.append(Problem(WHOLE_TABLE, cause))
    return problems
