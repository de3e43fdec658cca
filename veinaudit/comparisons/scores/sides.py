"""The samples that a list of scores compares, and the people they come from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from veinaudit.comparisons.scores.formats import Inputs, ScoreFormat
from veinaudit.comparisons.scores.identifiers import split_subjects
from veinaudit.datasets.keys import KEY, match_rows
from veinaudit.datasets.labels import join_hands, loose_id, one_spelling
from veinaudit.datasets.people import People, collect_people
from veinaudit.datasets.samples import Listing, read_sample_list, rounded_ids
from veinaudit.datasets.tables import Source, blank_cells, table_name
from veinaudit.errors import Problem, refuse
from veinaudit.outcomes import Note

IDENTITY = ["subject", "finger", "sample"]
NEARLY_NONE = 0.02
SPOOF = "spoof mark"  # no column's name has a space


@dataclass(frozen=True)
class Sides:
    """Which two samples each row of a list compares."""

    samples: pd.DataFrame  # distinct: `subject` and, where the file says, `finger` and `sample`
    columns: pd.DataFrame  # their attributes that vary within a person
    spoofs: np.ndarray  # the samples that their table marks so
    reference: np.ndarray  # for each row, a position in `samples`
    probe: np.ndarray
    people: People
    of_pairs: list[str]  # the attributes that belong neither to a person nor to a sample
    has_whole_names: bool  # whether a name alone tells a sample from all others, as a path does
    listings: list[Listing]  # the tables that gave identifiers their people

    def same(self, column: str) -> np.ndarray:
        """For each row, whether its two samples agree in a label or an attribute."""
        codes, _ = pd.factorize(self.samples[column] if column in self.samples else self.columns[column])
        return codes[self.reference] == codes[self.probe]

    def same_finger(self) -> np.ndarray:
        same = self.same("subject")
        return same & self.same("finger") if "finger" in self.samples else same

    def same_name(self) -> np.ndarray:
        return self.reference == self.probe if "sample" in self.samples else np.zeros(len(self.probe), bool)

    def named(self, positions: np.ndarray) -> bool:
        """Whether one side's samples have names that say more than their subject and finger."""
        if "sample" not in self.samples:
            return False
        samples = self.samples[np.bincount(positions, minlength=len(self.samples)) > 0]
        if samples.drop(columns="sample").duplicated().any():
            return True
        return any(map(_says_more, samples["sample"], samples.drop(columns="sample").to_numpy().tolist()))

    def apart(self) -> "Sides":
        """With the probes as other samples than the references of the same name."""
        size = len(self.samples)
        used, positions = np.unique(np.append(self.reference, self.probe + size), return_inverse=True)
        reference, probe = positions.reshape(2, -1)
        samples, columns = (
            each.iloc[used % size].reset_index(drop=True) for each in (self.samples, self.columns)
        )
        spoofs = self.spoofs[used % size]
        return replace(
            self, samples=samples, columns=columns, spoofs=spoofs, reference=reference, probe=probe
        )


def _says_more(name: str, labels: list[str]) -> bool:
    """Whether a name has a word or a number that the labels lack."""

    def words(text: str) -> set[str]:
        return set(map(loose_id, re.findall(r"[^\W\d_]+|\d+", text)))

    return not words(name) <= words(" ".join(labels))


def find_sides(
    cells: dict[str, pd.DataFrame],
    has_labels: bool,
    name: str,
    inputs: Inputs,
    format: ScoreFormat,
    keep: Sequence[str],
) -> Sides:
    """The distinct samples in a list.

    Parameters
    ----------
    cells : dict of DataFrame
        By side, with a column for each of its fields and attributes.
    has_labels : bool
        Whether a column says which rows are genuine.
    name : str
        The file's, for messages.
    inputs, format, keep
        As for `read_scores`.
    """
    problems = []
    for side, fields in cells.items():
        for field in fields.columns.intersection(["subject", "finger"]):
            problems += blank_cells(fields[field], f"{side}_{field} is blank")
    refuse(name, problems)
    cells = _with_sample_names(cells)
    # All further work is on distinct rows, which are far fewer.
    (references, reference), (probes, probe) = (_distinct(fields) for fields in cells.values())
    references, probes, listings = _look_up(references, probes, inputs)
    listed = pd.concat([references, probes]).fillna("")
    refuse(name, rounded_ids(listed["subject"]))
    listed = split_subjects(listed, format)
    listed["subject"], notes = _one_spelling(listed["subject"], len(references))
    if "finger" in listed:
        listed["finger"] = one_spelling(listed["finger"], loose_id)
    if "hand" in references and "hand" in probes and ("finger" in listed or not has_labels):
        hands, listed = listed["hand"], join_hands(listed)
        if "hand" not in listed:
            refuse(name, blank_cells(hands, "a hand is blank"))

    spoofs = (listed.pop(SPOOF) == "yes").to_numpy() if SPOOF in listed else np.zeros(len(listed), bool)
    labels = listed.filter(IDENTITY)
    attributes = listed.drop(columns=["finger", "sample"], errors="ignore")
    people, varying, problems = collect_people(attributes, listed["subject"].unique(), keep)
    refuse(name, problems)
    one_sided = references.columns.symmetric_difference(probes.columns)
    not_of_people = list(varying)
    varying = varying.drop(columns=one_sided, errors="ignore").reset_index(drop=True)
    labels = labels.reset_index(drop=True)

    # A name such as 1 or 2 needs all that is known of the sample to tell it from others.
    has_whole_names = "sample" in labels and labels.drop_duplicates()["sample"].is_unique
    first, sample = _distinct(labels if has_whole_names else labels.join(varying.astype("str").fillna("")))
    by_sample = varying.groupby(sample)
    of_the_sample = [column for column in varying if by_sample[column].nunique().max() < 2]
    return Sides(
        samples=labels.loc[first.index].reset_index(drop=True),
        columns=by_sample.first()[of_the_sample].reindex(range(len(first))),
        spoofs=spoofs[first.index],
        reference=sample[reference],
        probe=sample[len(references) + probe],
        people=People(people.table, notes + people.notes),
        of_pairs=[column for column in not_of_people if column not in of_the_sample],
        has_whole_names=has_whole_names,
        listings=listings,
    )


def _with_sample_names(cells: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """If no column is headed as the sample: the first that tells nearly all the rows of two fingers apart."""
    references, probes = cells.values()
    labels = ["subject", "finger", "hand"]
    shared = references.columns.intersection(probes.columns)
    candidates = shared.drop([*labels, "gender", "age"], errors="ignore")
    if "sample" in references or "sample" in probes or candidates.empty:
        return cells

    def repeats(*more: str) -> int:
        columns = [*shared.intersection(labels), *more]
        both = pd.concat([references[columns], probes[columns]], axis=1, ignore_index=True)
        return len(both) - len(_distinct(both)[0])

    allowed = NEARLY_NONE * repeats()
    for column in candidates:
        is_measure = references[column].head(100).str.fullmatch(r"-?\d*[.,]\d+").any()
        if not is_measure and repeats(column) < allowed:
            return {side: fields.assign(sample=fields[column]) for side, fields in cells.items()}
    return cells


def _distinct(table: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """The distinct rows in order of appearance, and each row's position among them."""
    positions = np.zeros(len(table), np.int64)
    for place, (_, column) in enumerate(table.items()):
        codes, values = pd.factorize(column)
        positions = pd.factorize(positions * len(values) + codes)[0] if place else codes
    is_first = np.diff(np.maximum.accumulate(positions), prepend=-1) > 0
    return table[is_first], positions


def _look_up(
    references: pd.DataFrame, probes: pd.DataFrame, inputs: Inputs
) -> tuple[pd.DataFrame, pd.DataFrame, list[Listing]]:
    """If the list's subjects are identifiers of samples, put what their tables say in their place."""
    if inputs.samples is None:
        return references, probes, []
    if inputs.probe_samples is None:
        both, listing = _joined(pd.concat([references, probes]).fillna(""), inputs.samples)
        return both.iloc[: len(references)], both.iloc[len(references) :], [listing]
    references, first = _joined(references, inputs.samples)
    probes, second = _joined(probes, inputs.probe_samples)
    return references, probes, [first, second]


def _joined(side: pd.DataFrame, source: Source) -> tuple[pd.DataFrame, Listing]:
    identifiers = list(side["subject"].unique())
    listing = read_sample_list(source, identifiers)
    table = listing.table.drop(columns=["path", "sample"], errors="ignore")
    table[SPOOF] = np.where(listing.spoofs, "yes", "")
    table["sample"], problems = match_rows(table.pop(KEY).rename("sample"), identifiers)
    table = table.dropna(subset="sample")

    # A template may have a row for each of its images. What differs among those is not the template's.
    varies = table.groupby("sample").nunique().max() > 1
    labels = table.filter(IDENTITY).drop_duplicates()
    for row, identifier in labels["sample"][labels["sample"].duplicated()].items():
        problems.append(Problem(row, f"{identifier} has another subject or finger in an earlier row"))
    refuse(table_name(source), listing.problems + problems)
    table = table.drop(columns=varies.index[varies].drop(SPOOF, errors="ignore")).drop_duplicates("sample")
    found = table.set_index("sample", drop=False).loc[side["subject"]].set_axis(side.index)
    return side.assign(**dict(found.items())), listing


def _one_spelling(subjects: pd.Series, references: int) -> tuple[pd.Series, list[Note]]:
    """The probes' subjects, spelled as the references' are, unless either side has two alike.

    A spreadsheet may have turned 001 into 1 in one column and not in the other.
    """
    sides = (subjects.iloc[:references].unique(), subjects.iloc[references:].unique())
    first, second = by_key = [{loose_id(subject): subject for subject in side} for side in sides]
    if list(map(len, by_key)) != list(map(len, sides)):
        text = "Some subjects differ only in case or in leading zeros. They are counted as different people."
        return subjects, [Note(text)]
    respelled = {subject: first[key] for key, subject in second.items() if first.get(key, subject) != subject}
    return (subjects.map(respelled).fillna(subjects) if respelled else subjects), []
