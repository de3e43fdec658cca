"""Head counts."""

import numpy as np
import pandas as pd

from veinaudit.datasets.people import MIN_PEOPLE
from veinaudit.evaluation.cohort import ALL, OVERALL, Cohort

SMALL_SHARE = 0.1


def head_counts(cohort: Cohort, person: np.ndarray) -> pd.DataFrame:
    """A row for everybody, then one for each group of each attribute. `person` is that of each sample."""
    labels = cohort.labels
    counts = [(OVERALL, ALL, len(labels))]
    for attribute, groups in labels.items():
        counts += [(attribute, group, size) for group, size in groups.value_counts(sort=False).items()]
    for attribute, groups in cohort.sample_labels.items():
        sizes = pd.Series(person).groupby(groups).nunique()
        counts += [(attribute, group, size) for group, size in sizes.items()]
    table = pd.DataFrame(counts, columns=["attribute", "group", "subjects"])
    table["share"] = table["subjects"] / len(labels)
    table["under_10_percent"] = table["share"] < SMALL_SHARE
    table["has_rates"] = table["subjects"] >= MIN_PEOPLE
    return table.astype({"subjects": "Int64"})
