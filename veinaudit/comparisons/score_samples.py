"""The samples that a list of scores compares, and the people they come from."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from veinaudit.comparisons.score_formats import FIELDS, SIDES, ScoreFormat
from veinaudit.datasets.headers import SYNONYMS
from veinaudit.datasets.labels import loose_id
from veinaudit.datasets.people import People, collect_people
from veinaudit.datasets.tables import blank_cells
from veinaudit.errors import InputError, Problem, refuse
from veinaudit.outcomes import Note

# The endings of a side's columns: those that identify a sample, and other names for attributes.
IDENTIFIERS = set(FIELDS).union(*FIELDS.values())
ATTRIBUTE_NAMES = {other: name for name in ("gender", "age") for other in SYNONYMS[name]}


class Comparisons(NamedTuple):
    """Which two samples each row of a score file compares."""

    samples: pd.DataFrame  # distinct: `subject` and, where the file says, `finger` and `name`
    reference: np.ndarray  # for each row, a position in `samples`
    probe: np.ndarray

    def same(self, column: str) -> np.ndarray:
        """For each row, whether its two samples agree in a column."""
        codes, _ = pd.factorize(self.samples[column])
        return codes[self.reference] == codes[self.probe]


def find_samples(table: pd.DataFrame, format: ScoreFormat, file_name: str) -> tuple[Comparisons, list[Note]]:
    """The distinct samples in a table from `read_score_table`."""
    _check_sides(table, file_name)
    sides = [_side_samples(table, side) for side in SIDES]
    samples, positions = _distinct(pd.concat(sides, ignore_index=True))
    reference, probe = positions.reshape(2, -1)

    if format.subject_part or format.subject_pattern:
        paths = samples["subject"].str.replace("\\", "/")
        samples = samples.assign(**_labels_in_paths(paths, format))
        if "name" not in samples:
            samples["name"] = paths
    if "finger" in samples:
        loose_fingers = {finger: loose_id(finger) for finger in samples["finger"].unique()}
        samples["finger"] = samples["finger"].map(loose_fingers)

    notes = []
    subjects = samples["subject"]
    respelled = _reference_spellings(subjects, reference, probe)
    if respelled is None:
        text = "Some subjects differ only in case or in leading zeros. They are counted as different people."
        notes.append(Note(text))
    else:
        samples["subject"] = subjects.map(respelled).fillna(subjects)

    samples, merged = _distinct(samples)  # respelling may have made some equal
    return Comparisons(samples, merged[reference], merged[probe]), notes


def find_people(
    table: pd.DataFrame, comparisons: Comparisons, keep: Sequence[str], file_name: str
) -> People | None:
    """The attributes in columns such as probe_gender and bio_ref_gender, if there are any."""
    subjects = comparisons.samples["subject"].to_numpy(object)
    references = _side_attributes(table, "reference", subjects[comparisons.reference])
    probes = _side_attributes(table, "probe", subjects[comparisons.probe])
    # The two sides are stacked, and the probes' rows are numbered on from here to keep them apart.
    offset = table.index.max() + 1
    probes.index += offset
    sides = [side for side in (references, probes) if not side.empty]
    if not sides:
        return None

    stated = pd.concat(sides).fillna("").astype("str")
    everyone = stated["subject"].unique()
    people, problems = collect_people(stated, everyone, keep, per_sample=True)
    refuse(file_name, [Problem(row % offset, cause) for row, cause in problems])
    if people.table.columns.empty:
        return None
    return people


def _check_sides(table: pd.DataFrame, file_name: str) -> None:
    if ("reference_finger" in table) != ("probe_finger" in table):
        raise InputError(
            f"{file_name} names the finger on one side only. Give reference_finger and probe_finger."
        )
    problems = []
    for name in ("reference_subject", "reference_finger", "probe_subject", "probe_finger"):
        if name in table:
            problems += blank_cells(table[name], f"{name} is blank")
    refuse(file_name, problems)


def _side_samples(table: pd.DataFrame, side: str) -> pd.DataFrame:
    """Each row's reference, or its probe, in the columns of `Comparisons.samples`."""
    columns = {"subject": table[f"{side}_subject"]}
    if f"{side}_finger" in table:
        columns["finger"] = table[f"{side}_finger"]
    if "reference_sample" in table and "probe_sample" in table:
        columns["name"] = table[f"{side}_sample"]
    elif "probe_template" in table:
        columns["name"] = f"{side} " + table.get(f"{side}_template", "")
    return pd.DataFrame(columns)


def _side_attributes(table: pd.DataFrame, side: str, subjects: np.ndarray) -> pd.DataFrame:
    """What one side's columns say about each row's subject, without repeats. Empty if there are none."""
    columns: dict[str, pd.Series] = {}
    for column in table:
        for prefix in SIDES[side]:
            ending = column.removeprefix(f"{prefix}_")
            if ending != column and ending not in IDENTIFIERS:
                name = ATTRIBUTE_NAMES.get(ending, ending)
                columns.setdefault(name, table[column])
    if not columns:
        return pd.DataFrame()
    attributes = pd.DataFrame(columns).assign(subject=subjects)
    return attributes.drop_duplicates()


def _distinct(table: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """The distinct rows in order of appearance, and each row's position among them."""
    groups = table.groupby(list(table), sort=False)
    positions = groups.ngroup().to_numpy()
    _, first_rows = np.unique(positions, return_index=True)
    return table.iloc[first_rows].reset_index(drop=True), positions


def _labels_in_paths(paths: pd.Series, format: ScoreFormat) -> pd.DataFrame:
    """The subject, and perhaps the finger, that each path names."""
    if format.subject_pattern is not None:
        labels = _extract_groups(paths, format.subject_pattern)
    else:
        labels = _extract_part(paths, format.subject_part or 1)
    nameless = labels["subject"].isna() | (labels["subject"] == "")
    if nameless.any():
        example = paths[nameless].iloc[0]
        raise InputError(f"The subject's part or pattern finds no person in {example!r}.")
    return labels.fillna("")


def _extract_part(paths: pd.Series, part: int) -> pd.DataFrame:
    relative = paths.str.replace(r"^(\.?/)+", "", regex=True)
    parts = relative.str.split("/")
    position = part - 1 if part > 0 else part
    return pd.DataFrame({"subject": parts.str.get(position)})


def _extract_groups(paths: pd.Series, pattern: str) -> pd.DataFrame:
    try:
        groups = paths.str.extract(re.compile(pattern))
    except (re.error, ValueError) as error:
        raise InputError(f"The subject pattern must be a regular expression with a group: {error}") from None
    if "subject" not in groups:
        groups["subject"] = groups.get(0, "")  # the first group, if it has no name
    return groups.filter(["subject", "finger"])


def _reference_spellings(
    subjects: pd.Series, reference: np.ndarray, probe: np.ndarray
) -> dict[str, str] | None:
    """How the references spell each probe's subject, or None if either side has two alike.

    A spreadsheet may have turned 001 into 1 in one column and not in the other.
    """
    references = _by_loose_id(subjects, reference)
    probes = _by_loose_id(subjects, probe)
    if references is None or probes is None:
        return None
    return {subject: references.get(key, subject) for key, subject in probes.items()}


def _by_loose_id(subjects: pd.Series, positions: np.ndarray) -> dict[str, str] | None:
    """One side's subjects by their `loose_id`, or None if two share one."""
    spellings = subjects.iloc[np.unique(positions)].unique()
    by_key = {loose_id(subject): subject for subject in spellings}
    if len(by_key) < len(spellings):
        return None
    return by_key
