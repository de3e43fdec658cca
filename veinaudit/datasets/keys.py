"""Joining a table to the data. Its key is the column that holds the data's identifiers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from veinaudit.datasets.headers import column_name
from veinaudit.datasets.labels import loose_id
from veinaudit.datasets.tables import Table, blank_cells
from veinaudit.errors import WHOLE_TABLE, InputError, Problem, count, some

KEY = "the key"  # no column's own name has a space


def with_key(table: Table, identifiers: Sequence[str], role: str, usual: str | None, advice: str) -> Table:
    """The table, with its key named KEY.

    Parameters
    ----------
    table : Table
    identifiers : sequence of str
        Those that the data uses.
    role : str
        What they name.
    usual : str or None
        The column whose header suggests that it is the key.
    advice : str
        What to do if several columns could be.
    """
    wanted = set(map(loose_id, identifiers))
    candidates = table.cells.drop(columns=["age", "gender"], errors="ignore")
    held = {name: _held(cells, wanted) for name, cells in candidates.items()}
    most = max(held.values(), default=0)
    if 2 * most <= len(wanted):  # pandas leaves the header of an index blank
        for name, cells in table.unnamed.items():
            if _held(cells, wanted) == len(wanted):
                headers = {name: name} | table.headers
                unnamed = table.unnamed.drop(columns=name)
                table = replace(
                    table, cells=table.cells.assign(**{name: cells}), headers=headers, unnamed=unnamed
                )
                return table.renamed({name: KEY})
    if not most and usual is None:
        raise InputError(
            f"No column of {table.name} holds the data's {role}s, which are {some(identifiers, 5)}. "
            f"Its columns are: {some(table.headers.values())}."
        )

    rivals = [name for name in held if most and held[name] == most]
    if usual is not None and 2 * held[usual] >= most:
        # A column that only numbers the rows holds every small identifier, and `ID` may be that column.
        is_plain = column_name(table.headers[usual]) != "id"
        rivals = [usual] if is_plain else list(dict.fromkeys([usual, *rivals]))
    first = candidates[rivals[0]].map(loose_id) if len(rivals) > 1 else None
    if any((candidates[name].map(loose_id) != first).any() for name in rivals[1:]):
        both = " and ".join(repr(table.headers[name]) for name in rivals)
        raise InputError(f"In {table.name}, {both} could each name the {role}s, and disagree. {advice}")
    return table.renamed({rivals[0]: KEY})


def _held(cells: pd.Series, wanted: set[str]) -> int:
    return len(wanted.intersection(map(loose_id, cells.unique())))


def match_rows(keys: pd.Series, identifiers: Sequence[str]) -> tuple[pd.Series, list[Problem]]:
    """The identifier that each row is about (NA for other rows), and what prevents a match.

    The table may spell `001` as `1`, unless that is ambiguous. The name of `keys` says what they name.
    """
    role = str(keys.name)
    listed = set(keys) - {""}
    problems = blank_cells(keys, f"the {role} is blank")
    meaning = {identifier: identifier for identifier in listed.intersection(identifiers)}
    if len(meaning) == len(identifiers):
        return keys.map(meaning), problems

    spellings = defaultdict(list)
    for key in sorted(listed):
        spellings[loose_id(key)].append(key)
    namesakes = Counter(map(loose_id, identifiers))
    absent = []
    for identifier in identifiers:
        if identifier in listed:
            continue
        alike = spellings[loose_id(identifier)]
        if not alike:
            absent.append(identifier)
        elif len(alike) == 1 and namesakes[loose_id(identifier)] == 1:
            meaning[alike[0]] = identifier
        else:
            cause = f"{role} {identifier} is ambiguous: it could be {' or '.join(alike)}, or another"
            problems.append(Problem(WHOLE_TABLE, f"{cause}. Spell identifiers as the data does."))
    if absent:
        cause = f"no row for {count(len(absent), role)} in the data: {some(absent)}"
        if unmatched := sorted(listed.difference(meaning)):
            cause += f" (its unmatched rows are for {some(unmatched, 5)})"
        problems.append(Problem(WHOLE_TABLE, f"{cause}. Add a row for each; its attributes may be blank."))
    return keys.map(meaning), problems
