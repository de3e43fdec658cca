"""Head counts."""

import pandas as pd

from veinaudit.evaluation.cohort import ALL, MIN_PEOPLE, OVERALL

SMALL_SHARE = 0.1


def head_counts(labels: pd.DataFrame) -> pd.DataFrame:
    """A row for everybody, then one for each group of each attribute."""
    counts = [(OVERALL, ALL, len(labels))]
    for attribute, groups in labels.items():
        counts += [(attribute, group, size) for group, size in groups.value_counts(sort=False).items()]
    table = pd.DataFrame(counts, columns=["attribute", "group", "subjects"])
    table["share"] = table["subjects"] / len(labels)
    table["under_10_percent"] = table["share"] < SMALL_SHARE
    table["has_rates"] = table["subjects"] >= MIN_PEOPLE
    return table.astype({"subjects": "Int64"})
