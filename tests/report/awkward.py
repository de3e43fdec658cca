"""Studies that are awkward to write up: names that are markup in some format, and next to no data."""

import shutil

import numpy as np
import pandas as pd
import pytest
from evaluation.simulated import cohort

from veinaudit.comparisons.trials import matrix_trials
from veinaudit.outcomes import Note
from veinaudit.report import Context

LABELS = ["<b>bold</b>", "50%_a&b", "$x", "=1+1"]
METHOD = "[é$\\ 静|^"
CONTEXT = Context(
    dataset="<b>set</b> #1",
    synthetic=True,
    protocol="full",
    pipeline="default",
    notes=[Note("A <b>note</b>.")],
    extra_tables={"Why <b>images</b> failed": pd.DataFrame({"reason": ["=blank"], "images": [2]})},
)


def study():
    """Trials, and people whose genders are LABELS."""
    scores, samples, people = cohort(24, age_effect=2)
    people = people[["age"]].assign(gender=np.resize(LABELS, 24))
    return {METHOD: matrix_trials(scores, samples)}, people


def one_person():
    """Trials whose scores are all equal."""
    scores, samples, _ = cohort(1, fingers=3)
    return {METHOD: matrix_trials(scores * 0, samples)}


def program(*names):
    """The first of these that is installed. Without one, the test is skipped."""
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.skip(f"{names[0]} is not installed")
