"""What became of every row of a score file."""

from typing import NamedTuple

import pandas as pd

from veinaudit.errors import count, some
from veinaudit.outcomes import Note, Topic


class Account(NamedTuple):
    """One method's rows or cells, and those of them that are no trials."""

    total: int
    unit: str
    spoofs: int = 0
    repeats: int = 0
    self_comparisons: int = 0
    contradictions: int = 0


def describe_accounts(accounts: dict[str, Account], performance: pd.DataFrame) -> list[Note]:
    """A sentence for each method, or one for all that agree. `performance` has the audit's own counts."""
    methods: dict[str, list[str]] = {}
    for row in performance[performance["method"].isin(accounts)].itertuples():
        total, unit, spoofs, repeats, selves, contradictions = accounts[row.method]
        scored = row.genuine + row.impostor + row.same_person_pairs
        parts = [f"{row.genuine:,} genuine", f"{row.impostor:,} impostor"]
        if row.same_person_pairs:
            parts.append(f"{row.same_person_pairs:,} of one person's different fingers")
        parts += [
            f"{total - scored - spoofs - repeats - selves - contradictions:,} failed",
            count(spoofs, "spoof"),
            count(repeats, "repeat"),
            count(selves, "self-comparison"),
        ]
        if contradictions:
            parts.append(f"{contradictions:,} left out because the label contradicts the subjects or fingers")
        methods.setdefault(f"{count(total, unit)}: {', '.join(parts)}.", []).append(row.method)
    if len(accounts) == 1:
        return [Note(f"Of the {text}", Topic.READING) for text in methods]
    return [Note(f"For {some(names)}, of {text}", Topic.READING) for text, names in methods.items()]
