"""What the columns of a list with no header seem to be. Only bob's layouts are read on that alone."""

from itertools import combinations

import pandas as pd

from veinaudit.comparisons.scores.evidence import outranks
from veinaudit.comparisons.scores.labels import label_meaning, split_by_people
from veinaudit.datasets.labels import loose_id
from veinaudit.datasets.numbers import is_number, parse_numbers
from veinaudit.datasets.tables import Table
from veinaudit.errors import InputError

BOB_COLUMNS = {
    4: ("reference_subject", "probe_subject", "probe_key", "score"),
    5: ("reference_subject", "reference_key", "probe_subject", "probe_key", "score"),
}
OWNERS = 1.5  # of a probe's name, on average: one, and at times an attack that shares it
GLIMPSE = 10_000  # evenly spaced rows, from which a column's kind is judged


def glimpse(table: Table) -> pd.DataFrame:
    return table.cells.iloc[:: len(table.cells) // GLIMPSE + 1]


def kind(cells: pd.Series) -> str:
    """`label`, `score` or `name`. Whole numbers may be any of them, and are taken for names."""
    values = cells.unique()
    if len(values) <= 3 and {True, False} <= set(map(label_meaning, values)):
        return "label"
    numbers = [value for value in values if is_number(value)]
    if 2 * len(numbers) > len(values) and not all(loose_id(value).isdigit() for value in numbers):
        return "score"
    return "name"


def bob_columns(table: Table) -> tuple[str, ...]:
    """bob's names, if two columns hold the same subjects, and another names the probes."""
    names = BOB_COLUMNS.get(table.cells.shape[1], ())
    if not names or not ("spaces" in table.layout or "tabs" in table.layout):
        return ()
    cells = table.cells.set_axis(names, axis=1)
    references, probes = (set(cells[f"{side}_subject"].unique()) for side in ("reference", "probe"))
    keys = cells["probe_key"]
    names_probes = len(cells[["probe_key", "probe_subject"]].drop_duplicates()) < OWNERS * keys.nunique()
    has_scores = kind(cells["score"].head(GLIMPSE)) == "score" or all(
        map(is_number, cells["score"].head(GLIMPSE))
    )
    numbers_its_rows = len(references) == len(cells)
    fits = names_probes and kind(keys.head(GLIMPSE)) == "name" and has_scores and not numbers_its_rows
    return names if fits and references & probes else ()


def require_header(table: Table) -> None:
    if not table.has_header:
        roles = _guess(glimpse(table))
        guess = [roles.get(column, f"other{number}") for number, column in enumerate(table.cells, 1)]
        raise InputError(
            f"{table.name} has no header. Name its columns in their order, as in "
            f"--columns {','.join(guess)}. Check that guess. If it is a matrix, give --samples."
        )


def _guess(cells: pd.DataFrame) -> dict[str, str]:
    kinds = {column: kind(cells[column]) for column in cells}
    roles = {column: "label" for column in [column for column in cells if kinds[column] == "label"][:1]}
    values = {column: set(cells[column]) for column in cells if kinds[column] == "name"}
    names = [column for column in values if 1 < len(values[column]) < len(cells)] or list(values)
    genuine = None
    if len(names) > 1:
        # The two sides share the most values; failing that, they come first.
        reference, probe = max(combinations(names, 2), key=lambda two: len(values[two[0]] & values[two[1]]))
        roles |= {reference: "reference", probe: "probe"}
        genuine = (cells[reference] == cells[probe]).to_numpy()
        spare = [column for column in names if column not in roles]
        labels = [column for column in spare if split_by_people(cells[column], genuine) is not None]
        if labels and "label" not in roles.values():
            roles[labels[0]] = "label"
        elif len(spare) == 2 and values[spare[0]] & values[spare[1]]:
            roles |= dict(zip(spare, ("reference_other", "probe_other"), strict=True))

    def merit(column: str) -> tuple[float, bool]:
        """How well it parts equal subjects from others."""
        scores = parse_numbers(cells[column]).values
        chance = 0.5 if genuine is None else outranks(scores[genuine], scores[~genuine])
        return abs(chance - 0.5) if chance >= 0 else 0, kinds[column] == "score"

    if free := [column for column in cells if column not in roles]:
        roles[max(reversed(free), key=merit)] = "score"
    return roles
