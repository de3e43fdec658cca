"""Who is in the data: one row a person, one column an attribute."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from veinaudit.datasets.attributes import (
    GENDERS,
    how_to_group,
    is_mostly_unshared,
    is_personal,
    parse_attribute,
)
from veinaudit.datasets.headers import SYNONYMS, Expected, column_name, find_roles
from veinaudit.datasets.keys import KEY, match_rows, with_key
from veinaudit.datasets.labels import loose_id, loose_text, one_spelling
from veinaudit.datasets.limits import MAX_ATTRIBUTES
from veinaudit.datasets.tables import Source, Table, read_table
from veinaudit.errors import WHOLE_TABLE, InputError, Problem, count, refuse
from veinaudit.outcomes import Note

CORE = ("age", "gender", "region")  # attributes that are always used
MIN_PEOPLE = 3  # what is said of fewer would describe a person
FOR_LIFE = ("gender", "region")  # two values for one person are more likely a wrong subject than a change
ATTRIBUTE_SYNONYMS = {name: SYNONYMS[name] for name in ("gender", "age")}
KEY_SYNONYMS = {"subject": (*SYNONYMS["subject"], "*_id")}


class People(NamedTuple):
    """People's attributes, and what the user should be told about them."""

    table: pd.DataFrame  # indexed by subject: ages in years as floats, others as text, missing as NA
    notes: list[Note]


class Collected(NamedTuple):
    """The further columns of a table whose rows each have a subject."""

    people: People  # those that have one value for each person
    varying: pd.DataFrame  # the others, by row
    problems: list[Problem]

    @property
    def roles(self) -> dict[str, str]:
        roles = dict.fromkeys(self.people.table, "of the person")
        return roles | dict.fromkeys(self.varying, "of the sample")


def read_people(
    source: Source, subjects: Sequence[str], keep: Sequence[str] = (), key: str | None = None
) -> People:
    """Read the attributes of the people in the data.

    Parameters
    ----------
    source : Path, str or DataFrame
        A table with a row for each person, in any format of `read_table`.
    subjects : sequence of str
        The people in the data. The table may spell `001` as `1`, unless that is ambiguous.
    keep : sequence of str, optional
        Columns to use although they could single people out. Age, gender and region are always used.
    key : str, optional
        The column that names the people. By default, the one that holds the `subjects`.

    Returns
    -------
    People
        Its `table` is indexed by `subjects`. Its `notes` say how the table was read.

    Raises
    ------
    InputError
        If the table cannot be read, a subject has no row or conflicting ones, or an age is invalid.
    """
    everyone = list(dict.fromkeys(subjects))
    synonyms = {"subject": (column_name(key),)} if key else KEY_SYNONYMS
    table = read_table(source, Expected({**synonyms, **ATTRIBUTE_SYNONYMS}, ["subject"]))
    table = _keyed(table, everyone, key)
    owner, problems = match_rows(table.cells["subject"], everyone)
    cells = table.cells.assign(subject=owner)[owner.notna()]
    people, _, more_problems = collected = collect_people(cells, everyone, keep, per_sample=False)
    refuse(table.name, problems + more_problems)

    notes = [table.reading("People", {"subject": "subject"} | collected.roles), *people.notes]
    if others := table.cells["subject"][owner.isna()].nunique():
        notes.append(
            Note(f"The table of people lists {count(others, 'person', 'people')} with no data; left out.")
        )
    return People(people.table, notes)


def _keyed(table: Table, subjects: list[str], key: str | None) -> Table:
    """With its columns `subject`, `gender` and `age` under those names."""
    if key:
        if column_name(key) not in table.cells:
            raise table.lacks([key])
        return table.renamed({column_name(key): "subject"}).standard(ATTRIBUTE_SYNONYMS)
    table = table.standard(ATTRIBUTE_SYNONYMS)
    usual = find_roles(list(table.cells), {"subject": SYNONYMS["subject"]}).get("subject")
    table = with_key(table, subjects, "subject", usual, "Name the right one with --subject-column.")
    table = table.renamed({KEY: "subject"})
    if not table.has_header:
        # Genders are known by their words, as in Kaldi's spk2gender. Nothing else is.
        others = table.cells.drop(columns="subject")
        if others.shape[1] != 1 or not others.iloc[:, 0].str.lower().isin(GENDERS).all():
            raise table.lacks(["subject", "and the attributes"])
        return table.renamed({others.columns[0]: "gender"})
    if usual is None and loose_id(table.headers["subject"]) in map(loose_id, subjects):
        raise InputError(f"{table.name} has no header. Add a first row that names its columns.")
    return table


def collect_people(
    cells: pd.DataFrame, subjects: Sequence[str], keep: Sequence[str], per_sample: bool = True
) -> Collected:
    """Sort a table's columns into those of a person, those of a sample, and those that cannot be used.

    Parameters
    ----------
    cells : DataFrame
        With a column `subject`, which holds only `subjects`. Its index numbers the rows for messages.
    subjects : sequence of str
    keep : sequence of str
        Columns that the user asked for.
    per_sample : bool
        Whether the rows are samples. If not, a column that varies within a person is left out.
    """
    asked = set(map(column_name, keep))
    asked |= set(find_roles(list(asked), ATTRIBUTE_SYNONYMS))
    names = list(cells.columns.drop("subject"))
    notes, problems = [], []
    if len(names) > MAX_ATTRIBUTES:
        if not asked:
            cause = (
                f"{len(names):,} attributes, and the limit is {MAX_ATTRIBUTES}. Pick some with --attribute."
            )
            problems.append(Problem(WHOLE_TABLE, cause))
        names = [name for name in names if name in asked or name in CORE]

    people = pd.DataFrame(index=pd.Index(subjects, dtype="str", name="subject"))
    varying = pd.DataFrame(index=cells.index)
    for name in names:
        values, unreadable, said = parse_attribute(cells[name])
        problems += unreadable
        notes += said
        by_person, conflicts = _first_values(values, cells["subject"])
        wanted = name in asked or name in CORE
        if by_person.empty:
            continue
        if not wanted and (
            is_personal(name, by_person) or (conflicts.empty and is_mostly_unshared(by_person))
        ):
            text = f"The column '{name}' could single people out, so it is not an attribute."
            notes.append(Note(text + ("" if name.endswith("id") else how_to_group(name, values))))
        elif conflicts.empty:
            people[name] = by_person
        elif per_sample and (name in asked or name not in FOR_LIFE):
            varying[name] = values
        elif wanted:
            problems += _describe_conflicts(name, conflicts, by_person, per_sample)
        else:
            text = f"The column '{name}' varies within a person. To audit it, give it beside the samples."
            notes.append(Note(text))
        if (name in people or name in varying) and cells["subject"][values == "NA"].nunique() >= MIN_PEOPLE:
            notes.append(Note(f"The {name} 'NA' is read as a group. A missing value is a blank cell."))
    return Collected(People(people, notes), varying, problems)


def merge_people(known: People, added: People, label: str) -> People:
    """The attributes in both, which must not disagree. `label` names the table that `added` is from."""
    refuse(label, _disagreements(known.table, added.table))
    merged = known.table.copy()
    for name, values in added.table.items():
        if name in known.table:
            values = values.fillna(known.table[name])
        if not pd.api.types.is_float_dtype(values):
            values = one_spelling(values)
        merged[name] = values
    notes = dict.fromkeys(known.notes + added.notes)
    return People(merged, list(notes))


def _first_values(values: pd.Series, owner: pd.Series) -> tuple[pd.Series, pd.DataFrame]:
    """Each person's first value, and the (subject, value) of later rows that give another."""
    stated = pd.DataFrame({"subject": owner, "value": values}).dropna().drop_duplicates()
    later = stated["subject"].duplicated()
    first = stated[~later].set_index("subject")
    return first["value"], stated[later]


def _describe_conflicts(
    name: str, conflicts: pd.DataFrame, by_person: pd.Series, per_sample: bool
) -> list[Problem]:
    problems = []
    for row, subject, value in conflicts.itertuples():
        cause = f"subject {subject} has {name} {value!r} here and {by_person[subject]} in an earlier row"
        if per_sample:
            cause += f"; if each sample has its own, add --attribute {name}"
        problems.append(Problem(row, cause))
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
